from collections.abc import Iterator

from devlint.rule_api import NoRepair, Problem, Severity, rule

from ..libraries.ray.ray_core import UnrequestedGpu


@rule("DEV602", "ray-gpu-not-requested", Severity.WARNING)
def ray_gpu_not_requested(work: UnrequestedGpu) -> Iterator[Problem]:
    """A Ray task, actor or Tune trainable uses CUDA and requests no GPU.

    Up to Ray 2.55.1 it sees no card at all, and its first CUDA call fails. From 2.56.0 it sees every card,
    and uses one that Ray may have reserved for other work. Code that falls back to the CPU is left alone.

    It counts as a use to be sent a tensor that is on a card, and to build a vLLM or SGLang engine.

    ## Bad

    ```python
    import ray
    import torch


    @ray.remote
    def norm(size):
        return torch.ones(size).cuda().norm().item()


    print(ray.get(norm.remote(8)))
    ```

    ## Good

    ```python
    import ray
    import torch


    @ray.remote(num_gpus=1)
    def norm(size):
        return torch.ones(size).cuda().norm().item()


    print(ray.get(norm.remote(8)))
    ```

    ## Fix

    None: a request changes how many of them run at once.
    """
    effect = (
        "Ray hides every card from it"
        if work.is_hidden
        else "it sees no card before Ray 2.56, and an unreserved one after"
    )
    yield Problem(
        work.site,
        f"this {work.what} uses CUDA at {work.use[-1].site.seen_from(work.site)} "
        f"but requests no GPU, so {effect}",
        f"request one with {work.request}",
        work.use,
        NoRepair("a request changes how many of them run at once"),
    )
