from collections.abc import Iterator

from devlint.rule_api import CONTEXT, TPU, Problem, Severity, WorkersStarted, rule

from . import spawning


@rule("DEV202", "fork-with-live-device", Severity.WARNING)
def fork_with_live_device(workers: WorkersStarted) -> Iterator[Problem]:
    """A pool, a process or `os.fork` forks while a CUDA context exists.

    The children are not seen to use the device, so this may work today. But each is a copy of a process that
    holds a context: the first CUDA call that anyone adds to them fails, and JAX warns of a deadlock on any
    such fork. A probe alone makes no context, and a library's data workers (`DataLoader`, `datasets`) are
    never reported.

    ## Bad

    ```python
    import multiprocessing

    import torch

    if __name__ == "__main__":
        model = torch.nn.Linear(4, 4).cuda()
        with multiprocessing.Pool(2) as pool:
            print(pool.map(abs, [-1, -2]))
    ```

    ## Good

    ```python
    import multiprocessing

    import torch

    if __name__ == "__main__":
        with multiprocessing.Pool(2) as pool:
            model = torch.nn.Linear(4, 4).cuda()
            print(pool.map(abs, [-1, -2]))
    ```

    ## Fix

    Unsafe: the workers are spawned, as for DEV201.
    """
    context = workers.needs != TPU and workers.held.get(CONTEXT)
    if context and workers.method == "fork" and not workers.data_workers and not workers.child_reached:
        yield Problem(
            workers.site,
            f"{spawning.subject(workers)} forks while a CUDA context exists (made at "
            f"{context.site.seen_from(workers.site)}), so any use of the device in a child will fail",
            spawning.advice(workers, context.site),
            context.trace + workers.trace,
            spawning.repair(workers),
            kind=workers.label,
        )
