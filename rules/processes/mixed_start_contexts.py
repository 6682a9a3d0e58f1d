from collections.abc import Iterator

from devlint.rule_api import Help, Problem, Repair, Severity, Step, WorkersStarted, intents, rule


@rule("DEV205", "mixed-start-contexts", Severity.ERROR)
def mixed_start_contexts(workers: WorkersStarted) -> Iterator[Problem]:
    """A queue, lock or value from a fork context is handed to spawned workers.

    Its semaphore has no name that a spawned process could open. Recent Pythons raise a `RuntimeError` when
    the workers start, and older ones crash in the child.

    ## Bad

    ```python
    import multiprocessing


    def report(queue):
        queue.put("done")


    if __name__ == "__main__":
        context = multiprocessing.get_context("spawn")
        queue = multiprocessing.Queue()
        context.Process(target=report, args=(queue,)).start()
    ```

    ## Good

    ```python
    import multiprocessing


    def report(queue):
        queue.put("done")


    if __name__ == "__main__":
        context = multiprocessing.get_context("spawn")
        queue = context.Queue()
        context.Process(target=report, args=(queue,)).start()
    ```

    ## Fix

    Unsafe: it is made from the workers' own context, for its other users too.
    """
    forked = [shared for shared in workers.shared if shared.method == "fork"]
    if forked and workers.method in ("spawn", "forkserver"):
        method, first = workers.method or "", forked[0]
        module = workers.context_option.module if workers.context_option else "multiprocessing"
        edits = tuple(
            intents.UseContext(shared.site.span, shared.constructor, method, module) for shared in forked
        )
        advice = f'make it with get_context("{method}").{first.constructor}(...)'
        yield Problem(
            workers.site,
            f"the {first.constructor} made at {first.site.seen_from(workers.site)} comes from a fork "
            f"context, and cannot be handed to workers that are started with {method}",
            Help(advice),
            (Step(first.site, f"makes a {first.constructor} in the fork context"), *workers.trace),
            Repair(advice, edits, safe=False),
            kind=f"{first.constructor} under {method}",
        )
