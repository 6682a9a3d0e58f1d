from collections.abc import Iterator

from devlint.rule_api import CardShared, Help, NoRepair, Problem, Repair, Severity, Step, intents, rule

from .joining import LAUNCHERS_DIFFER, TRIGGERS, importing, local_rank


@rule("DEV801", "ranks-share-device", Severity.ERROR, triggers=TRIGGERS)
def ranks_share_device(shared: CardShared) -> Iterator[Problem]:
    """Under NCCL, every rank on a machine uses the same card.

    `.cuda()` and `"cuda"` mean card 0 until the process selects another, and joining the group selects none.
    NCCL then fails with "Duplicate GPU detected" at the first collective; old releases hang. Collectives of
    objects use the current card too, wherever the model is.

    The same happens where the program falls back on a default for its local rank: torchrun passes no
    `--local_rank`, and `srun` and `mpirun` set no `LOCAL_RANK`.

    Not reported for Gloo, for one rank on each machine, where each rank has a mask of its own, or after a
    call that may select a card.

    ## Bad

    ```python
    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl")
    dist.all_reduce(torch.ones(4).cuda())
    ```

    ## Good

    ```python
    import os

    import torch
    import torch.distributed as dist

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    dist.all_reduce(torch.ones(4).cuda())
    ```

    ## Fix

    Unsafe: the local rank's card is selected before the group is joined, from the variable that the
    launcher sets: `LOCAL_RANK`, `SLURM_LOCALID` under `srun`, or `OMPI_COMM_WORLD_LOCAL_RANK` under `mpirun`.
    There is none where the tensor's card is named by a number, or the script's launchers differ in that.
    """
    place, selected = shared.placement, shared.selected_at
    card = shared.spawned_as or (local_rank(shared.variable) if shared.variable else "")
    needed = () if shared.spawned_as else ("os",)
    call = f"torch.cuda.set_device({card})"
    action = f"select the local rank's card first, with `{call}`"
    fix: tuple[Repair | NoRepair, ...]
    if not place.is_current:
        action = "name the local rank's card instead" + f", `{card}`" * bool(shared.fallback and card)
        fix = (NoRepair("other tensors may be put on that card too"),)
    elif not shared.is_launched or not card:
        action = "select this rank's card first, with `torch.cuda.set_device`"
        unclear = "it is not clear which value numbers the ranks on one machine"
        fix = (NoRepair(unclear if card else LAUNCHERS_DIFFER),)
    elif selected and len(selected.children) == 2:
        edits = intents.Replace(selected.children[1].span, card), *importing(selected, *needed)
        fix = (Repair(action, edits, safe=False),)
    else:
        fix = tuple(
            Repair(
                action, (*importing(at, *needed, "torch"), intents.InsertBefore(at.span, call)), safe=False
            )
            for at in (shared.joined.site, place.site)
        )
    which = "the same card" if selected and place.is_current else f"card {place.card or 0}"
    steps = (Step(selected, "selects that card"),) if selected and place.is_current else ()
    cause = (shared.fallback,) if shared.fallback and (selected or not place.is_current) else ()
    trace = (*cause, shared.joined, *steps, place.step, *shared.trace)
    message = f'every rank uses {which}, which NCCL refuses with "Duplicate GPU detected"'
    yield Problem(shared.site, message, Help(action), trace, fix)
