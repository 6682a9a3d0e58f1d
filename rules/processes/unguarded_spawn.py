from collections.abc import Iterator

from devlint.rule_api import FailsInSpawnedChild, Help, NoRepair, Problem, Repair, Severity, intents, rule

_GUARD = '`if __name__ == "__main__":`'


@rule("DEV204", "unguarded-spawn", Severity.ERROR, replaces=("DEV203",))
def unguarded_spawn(failure: FailsInSpawnedChild) -> Iterator[Problem]:
    """Code outside the main guard fails in every spawned child.

    A spawned child imports the script again, and runs all of it that is not under
    `if __name__ == "__main__":`. If that starts processes, or calls `set_start_method` without `force`, the
    child dies with a `RuntimeError`. A pool then replaces it for ever.

    Not reported in a module that pytest collects, or in a snippet whose top level reads a name that nothing
    binds.

    ## Bad

    ```python
    import multiprocessing

    with multiprocessing.get_context("spawn").Pool(2) as pool:
        print(pool.map(abs, [-1, -2]))
    ```

    ## Good

    ```python
    import multiprocessing

    if __name__ == "__main__":
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            print(pool.map(abs, [-1, -2]))
    ```

    ## Fix

    Unsafe: the statement, and the work that depends on it, goes under a main guard.
    """
    what = "sets the start method" if failure.sets_start_method else "starts processes"
    fix: Repair | NoRepair
    if failure.in_entry_script:
        advice = f"put it under {_GUARD}"
        fix = Repair(advice, (intents.GuardMain(failure.site.span),), safe=False)
    else:
        advice = f"put it in a function, and call that from under the script's {_GUARD}"
        fix = NoRepair("the statement is in an imported module, where a main guard would switch it off")
    message = f"this {what} outside the main guard, so each spawned child runs it again and fails"
    yield Problem(failure.site, message, Help(advice), failure.trace, fix, kind=what)
