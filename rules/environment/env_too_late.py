from collections.abc import Iterator

from devlint.rule_api import CONTEXT, DRIVER, EnvWrite, Help, Problem, Severity, rule

from . import hoisting

_SEVERAL_CARDS = "To use several cards, show them all and pick one by index, or give each its own process"


@rule("DEV102", "env-too-late", Severity.ERROR, replaces=("DEV101", "DEV401"))
def env_too_late(write: EnvWrite) -> Iterator[Problem]:
    """A variable is set after its reader has already read it.

    The driver reads its variables when CUDA starts, which `torch.cuda.is_available()` is enough for. Others
    have their own deadline: `CUDA_LAUNCH_BLOCKING` is read when the first context is made,
    `TF_CPP_MIN_LOG_LEVEL` when TensorFlow 2 is imported, and `XLA_FLAGS` at JAX's first computation. A later
    write changes `os.environ` and nothing else, so one process cannot switch cards this way.
    `docs/reference/frameworks.md` lists every deadline.

    Left alone: a write meant for a child process, a restored value, the value that the reader already saw,
    a setting that a loop reads and writes again, and a write in a worker that has not started CUDA itself. A
    write counts as meant for a vLLM or SGLang engine if, on every path, the engine starts before this process
    next uses a device.

    ## Bad

    ```python
    import os

    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "1"

    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    ```

    ## Fix

    As for DEV101. Where the write cannot go above the imports, an unsafe fix moves it above the call that
    comes too early, if both are in one block.
    """
    read, fact = write.deadline, write.deadline_fact
    if read is None or fact is None or write.read_later or hoisting.is_exempt(write):
        return
    where = read.site.seen_from(write.site)
    if fact.value_pattern:
        message = f"this value of {write.name} comes too late: {fact.reader} chose that setting at {where}"
    elif read.milestone == CONTEXT:
        message = f"{write.name} has no effect here: a CUDA context was made at {where}"
    elif read.milestone == DRIVER:
        message = f"{write.name} has no effect here: CUDA was started at {where}"
    else:
        message = f"{write.name} has no effect here: {fact.reader} read it at {where}"
    switching = write.name in read.environment and fact.role == "mask"
    help_ = hoisting.advice(write, write.framework, read)
    if switching:
        help_ = Help(help_.action, f"{help_.rest}. {_SEVERAL_CARDS}")
    yield Problem(
        write.site,
        message,
        help_,
        read.trace + write.trace,
        hoisting.repairs(write, write.framework, read),
        kind=write.name,
    )
