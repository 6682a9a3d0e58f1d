from collections.abc import Iterator

from devlint.rule_api import EnvWrite, Problem, Severity, rule

from . import hoisting


@rule("DEV101", "env-after-import", Severity.WARNING)
def env_after_import(write: EnvWrite) -> Iterator[Problem]:
    """A variable that the GPU driver reads is set after a framework was imported.

    The driver reads `CUDA_VISIBLE_DEVICES`, `CUDA_DEVICE_ORDER` and its other variables once, when it starts.
    After torch, TensorFlow, JAX or CuPy has been imported, directly or through another module, the write
    works only while nothing has started CUDA. Some releases start it on import, and so does one new
    `torch.cuda.is_available()` in any helper. Then the job runs on the wrong card, and nothing says so.

    Left alone: a write meant for a child process, a restored value, a value that has been the same since the
    import, and a write in a worker. In a function that nothing is seen to call, only masks and the device
    order are reported.

    ## Bad

    ```python
    import os

    import torch

    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "1"

    import torch
    ```

    ## Fix

    The write moves above the first import that reaches a framework. That is safe for the only write of a
    constant at module level, if it crosses no `try`, `if` or loop, and all the code that it passes is seen
    and cannot tell. Any other move is unsafe. So is the fix of a write from an argparse option, or under a
    condition on one: it is made above the imports, behind a small parser of that option.
    """
    imported = write.framework
    if imported is None or write.deadline or write.in_worker or hoisting.is_exempt(write):
        return
    if write.in_uncalled_function and all(fact.role == "other" for fact in write.facts):
        return
    framework = imported.cause.partition(".")[0]
    yield Problem(
        write.site,
        f"{write.name} is set after {framework} was imported ({imported.site.seen_from(write.site)}): "
        "this works today, but is ignored once anything starts the device sooner",
        hoisting.advice(write, imported),
        imported.trace + write.trace,
        hoisting.repairs(write, imported),
        kind=f"{write.name} after {framework}",
    )
