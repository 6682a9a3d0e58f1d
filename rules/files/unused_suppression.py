from collections.abc import Iterator

from devlint.rule_api import Problem, Severity, rule


@rule("DEV002", "unused-suppression", Severity.WARNING)
def unused_suppression(event: None) -> Iterator[Problem]:
    """A comment suppresses a DEV code that is not reported there.

    A stale suppression hides the next real fault on its line. Other tools' codes, a bare `# noqa`, and codes
    that are not selected are left alone. So is a file that an entry point which was cut short could reach.

    ## Bad

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "0"  # noqa: DEV101
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    ```

    ## Fix

    The code is removed, and the comment too if nothing is left of it. Safe in Python, after a run on the
    whole project that left no file and no launch line out. Unsafe after any other run, in shell text, on a
    notebook's magic, and for a code that names no rule.
    """
    yield from ()  # It is reported where suppressions are applied, after every other rule.
