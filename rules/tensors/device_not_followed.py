from collections.abc import Iterator

from devlint.rule_api import DeviceNotFollowed, Problem, Severity, rule

from .mixes import problem


@rule("DEV705", "device-not-followed", Severity.WARNING)
def device_not_followed(met: DeviceNotFollowed) -> Iterator[Problem]:
    """Code works on one device only, though its caller or its module chooses the device.

    A tensor that is made on the host or on a fixed card, a plain tensor attribute, or a plain list of layers
    meets an argument, a parameter, a buffer or a layer's result. On any other device, torch raises "Expected
    all tensors to be on the same device". Where a GPU is known to come, the finding is DEV701.

    It judges the methods of a module. In a project that names a device, it also judges a function that takes
    a device, is called from a `forward`, or is not called at all. Not reported:
    host scalars and indexes; datasets, transforms and collators; an argument that may not be a tensor; a
    function whose callers all pass host tensors; and a fixed card in a project that needs CUDA anyway.

    ## Bad

    ```python
    import torch


    class Positions(torch.nn.Module):
        def forward(self, x):
            return x + torch.arange(x.size(-1))
    ```

    ## Good

    ```python
    import torch


    class Positions(torch.nn.Module):
        def forward(self, x):
            return x + torch.arange(x.size(-1), device=x.device)
    ```

    ## Fix

    Unsafe, and the same as DEV701's: `device=x.device`, a buffer, or a `ModuleList`.
    """
    yield problem(met)
