from collections.abc import Iterator

from devlint.rule_api import (
    EnvWrite,
    Help,
    NoRepair,
    Problem,
    Repair,
    Severity,
    intents,
    rule,
)


@rule("DEV106", "misspelled-env", Severity.ERROR)
def misspelled_env(write: EnvWrite) -> Iterator[Problem]:
    """A variable is set whose name is a near miss of a device variable.

    Nothing reads it, so the setting is silently ignored. A name that any file of the project reads is left
    alone, and so are other programs' own variables, such as `NVIDIA_VISIBLE_DEVICES`.

    ## Bad

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICE"] = "1"
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    ```

    ## Fix

    Unsafe: the name is corrected, so the program starts to run with a setting that it never had. Another
    program may read the old name.
    """
    if meant := write.near_miss_of:
        fix: Repair | NoRepair = NoRepair("the name is not written out here")
        if write.name_site:
            respell = intents.Respell(write.name_site.span, write.name, meant)
            fix = Repair(f"write {meant}", (respell,), safe=False)
        message = f"nothing reads {write.name}: the variable is called {meant}"
        yield Problem(
            write.site,
            message,
            Help(f"write {meant}"),
            write.trace,
            fix,
            unless_read=write.name,
            kind=write.name,
        )
