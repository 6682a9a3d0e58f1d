from collections.abc import Iterator

from devlint.rule_api import Help, LoadedWhereSaved, Problem, Repair, Severity, Step, intents, rule

from .joining import TRIGGERS


@rule("DEV805", "load-onto-saved-device", Severity.WARNING, replaces=("DEV902",), triggers=TRIGGERS)
def load_onto_saved_device(loaded: LoadedWhereSaved) -> Iterator[Problem]:
    """Every rank loads a checkpoint without `map_location`.

    `torch.load` puts each tensor back on the card that saved it, even after `set_device`. If rank 0 saved it,
    every rank takes a context and a copy on card 0, which may then run out of memory.

    Not reported for a file of each rank's own, one that the program saves from the host, one whose path has
    a word such as `pretrained`, a load on one rank, ranks that are not seen to take cards of their own, or
    where each rank has a mask of its own.

    ## Bad

    ```python
    import os

    import torch
    import torch.distributed as dist

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    model = torch.nn.Linear(8, 8).cuda()
    model.load_state_dict(torch.load("latest.pt"))
    ```

    ## Good

    ```python
    import os

    import torch
    import torch.distributed as dist

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    model = torch.nn.Linear(8, 8).cuda()
    model.load_state_dict(torch.load("latest.pt", map_location="cpu"))
    ```

    ## Fix

    Unsafe: it adds `map_location="cpu"`. Other uses of the result may expect its tensors on a card.
    """
    action = 'pass `map_location="cpu"`'
    edit = intents.SetKeyword(loaded.site.span, "map_location", '"cpu"')
    yield Problem(
        loaded.site,
        "if these tensors were saved from a card, every rank loads them onto it, and keeps a context there",
        Help(action),
        (loaded.joined, *loaded.trace, Step(loaded.restored_at, "copies them from there")),
        Repair(action, (edit,), safe=False),
    )
