from collections.abc import Iterator

from devlint.rule_api import DRIVER, TPU, Objection, Problem, Severity, WorkersStarted, rule

from . import spawning


@rule("DEV201", "fork-after-init", Severity.ERROR, replaces=("DEV202", "DEV503"))
def fork_after_init(workers: WorkersStarted) -> Iterator[Problem | Objection]:
    """A process forks after the device runtime has started, and the child uses the device.

    A forked child inherits a runtime that it cannot use or start again. torch raises "Cannot re-initialize
    CUDA in forked subprocess", and other libraries fail with an initialization error or hang. A probe such as
    `torch.cuda.is_available()` is enough to start the runtime. The child may use the device through its
    target, initializer, dataset, transform or `collate_fn`, or by being handed a tensor or a model that lives
    there.

    Workers that stay on the CPU, as an ordinary `DataLoader`'s do, are not reported by this rule.

    ## Bad

    ```python
    import multiprocessing

    import torch


    def norm(size):
        return torch.ones(size).cuda().norm().item()


    if __name__ == "__main__":
        print(torch.cuda.is_available())
        with multiprocessing.Pool(2) as pool:
            print(pool.map(norm, [8, 16]))
    ```

    ## Good

    ```python
    import multiprocessing

    import torch


    def norm(size):
        return torch.ones(size).cuda().norm().item()


    if __name__ == "__main__":
        print(torch.cuda.is_available())
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            print(pool.map(norm, [8, 16]))
    ```

    ## Fix

    Unsafe: that one pool, process or loader gets a spawn context, along with the queues and locks that it is
    handed. Its workers then import the script again, and get their arguments by pickling. There is none for
    lambdas, nested functions, workers defined in a notebook, workers that read a global which only the parent
    sets, and test-tube.
    """
    if workers.method == "spawn" and workers.context_option:
        if workers.cannot_spawn:
            yield Objection(workers.site, workers.cannot_spawn)
        return
    for device, use in workers.child_reached.items():
        if device == DRIVER and workers.needs == TPU:
            continue  # Workers that are launched for a TPU do not take their code's branches for CUDA.
        if workers.method == "fork" or device == DRIVER:
            start = workers.held[device]
            name = "CUDA" if device == DRIVER else f"the {device.upper()}"
            started_at, used_at = start.site.seen_from(workers.site), use[-1].site.seen_from(workers.site)
            yield Problem(
                workers.site,
                f"{spawning.subject(workers)} forks after {name} was started at {started_at}, "
                f"so the child's use of it at {used_at} fails",
                spawning.advice(workers, start.site),
                start.trace + workers.trace + use,
                spawning.repair(workers),
                kind=f"{workers.label} after {device}",
            )
