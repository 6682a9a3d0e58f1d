from collections.abc import Iterator

from devlint.rule_api import NoRepair, Problem, Severity, Step, rule

from ..libraries.ray.ray_core import Overcommit


@rule("DEV601", "ray-gpu-overcommit", Severity.ERROR)
def ray_gpu_overcommit(demand: Overcommit) -> Iterator[Problem]:
    """Ray is asked for more GPUs than `ray.init(num_gpus=...)` gave it.

    Nothing raises: the task, actor or trial stays PENDING for ever. The rule adds up a task with the live
    actors, the workers of a `ScalingConfig`, or one RLlib trial, on the old stack or the new. A demand that
    fits exactly is fine, and so are many tasks or trials that each fit, since they queue. So is work that
    waits for an actor which the program ends before it asks for the result.

    ## Bad

    ```python
    import ray

    ray.init(num_gpus=1)


    @ray.remote(num_gpus=1)
    class Server:
        pass


    servers = [Server.remote() for _ in range(2)]
    ```

    ## Good

    ```python
    import ray

    ray.init(num_gpus=1)


    @ray.remote(num_gpus=0.5)
    class Server:
        pass


    servers = [Server.remote() for _ in range(2)]
    ```

    ## Fix

    None: raising the count would invent hardware, and lowering a request changes the scheduling.
    """
    total = sum(gpus for _, gpus in demand.terms)
    terms = " + ".join(f"{gpus:g} for {what}" for what, gpus in demand.terms)
    cluster = demand.cluster.seen_from(demand.site)
    yield Problem(
        demand.site,
        f"this needs {_gpus(total)} ({terms}) and the cluster has {demand.capacity:g}, so it waits for ever",
        f"ask for fewer GPUs or for fractions of one, or raise num_gpus at {cluster} if the machine has more",
        (Step(demand.cluster, f"gives the cluster {_gpus(demand.capacity)}"), *demand.trace),
        NoRepair("only you know how many cards there are"),
    )


def _gpus(count: float) -> str:
    return "1 GPU" if count == 1 else f"{count:g} GPUs"
