from collections.abc import Iterator

from devlint.rule_api import Help, Problem, Repair, Severity, StartMethodRefused, intents, rule


@rule("DEV203", "start-method-too-late", Severity.ERROR)
def start_method_too_late(call: StartMethodRefused) -> Iterator[Problem]:
    """`set_start_method` is called after the start method was fixed.

    It raises "context has already been set". The method is fixed by an earlier call, by a pool, queue or lock
    of the default context, by a started process, and by `get_start_method()` without `allow_none`. A call
    whose error is caught is not reported; the old method then stays, and devlint goes on with that one.

    ## Bad

    ```python
    import multiprocessing

    if __name__ == "__main__":
        results = multiprocessing.Queue()
        multiprocessing.set_start_method("spawn")
    ```

    ## Good

    ```python
    import multiprocessing

    if __name__ == "__main__":
        multiprocessing.set_start_method("spawn")
        results = multiprocessing.Queue()
    ```

    ## Fix

    Unsafe: `force=True`. Whatever was made before the call keeps the old method.
    """
    where = call.fixed_by[-1].site.seen_from(call.site) if call.fixed_by else "start-up"
    yield Problem(
        call.site,
        f"set_start_method raises RuntimeError here: the start method was fixed at {where}",
        Help("pass force=True", "; or call it once, first thing under the main guard"),
        call.fixed_by + call.trace,
        Repair("pass force=True", (intents.SetKeyword(call.site.span, "force", "True"),), safe=False),
        kind="already fixed",
    )
