from collections.abc import Iterator

from devlint.rule_api import PlacesMet, Problem, Severity, rule

from .mixes import problem


@rule("DEV701", "mixed-devices", Severity.ERROR, replaces=("DEV705",))
def mixed_devices(met: PlacesMet) -> Iterator[Problem]:
    """Tensors from two places meet in an operation, a layer, a loss or a model.

    torch raises "Expected all tensors to be on the same device". The usual causes are an input that was never
    moved, a tensor that `forward` makes on the host, and a tensor or layer that a module keeps in a plain
    attribute or list, which `.to()` leaves behind. A tensor on the host takes no index from a GPU, and
    `pack_padded_sequence` takes its lengths only on the host.

    A GPU must be known to come; where it only may, the finding is DEV705. These may cross: a scalar on the
    host in arithmetic, an index on the host, `copy_` and slice assignment. Each cause is reported once.

    ## Bad

    ```python
    import torch

    model = torch.nn.Linear(4, 2).cuda()
    print(model(torch.ones(3, 4)))
    ```

    ## Good

    ```python
    import torch

    model = torch.nn.Linear(4, 2).cuda()
    print(model(torch.ones(3, 4).cuda()))
    ```

    ## Fix

    Unsafe, since either side may be the one to move. It makes a plain attribute a buffer and a plain list a
    `ModuleList`. Otherwise the tensor follows the other operand: `device=x.device` where it is made, or
    `.to(x.device)` where the two meet.
    """
    yield problem(met)
