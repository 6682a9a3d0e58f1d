from collections.abc import Iterator

from devlint.rule_api import Help, NoRepair, Problem, RankNamesCard, Repair, Severity, intents, rule

from .joining import LAUNCHERS_DIFFER, TRIGGERS, importing, local_rank


@rule("DEV804", "global-rank-as-device", Severity.WARNING, triggers=TRIGGERS)
def global_rank_as_device(named: RankNamesCard) -> Iterator[Problem]:
    """The rank in the whole job is used as the number of a card.

    `RANK` and `get_rank()` count across machines, so on the second machine they name cards that it lacks.
    Only the first such use in a program is reported.

    Not reported where the job is seen to have one machine: a launch line for one, ranks that the program
    spawns, a rendezvous on `localhost`, or a comparison of the job's size with the number of cards.

    ## Bad

    ```python
    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl")
    torch.cuda.set_device(dist.get_rank())
    ```

    ## Good

    ```python
    import os

    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl")
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    ```

    ## Fix

    Unsafe: the card is taken from the variable that the launcher sets, as for DEV801. Where nothing shows
    the launcher, that is torchrun's `LOCAL_RANK`.
    """
    action, written, variable = "use the local rank", named.written, named.variable
    fix: Repair | NoRepair = NoRepair("the number is not written out here" if variable else LAUNCHERS_DIFFER)
    if written and variable:
        text = f'"cuda:" + os.environ["{variable}"]' if named.is_text else local_rank(variable)
        text = f"[{text}]" if written.text.startswith("[") else text
        fix = Repair(action, (intents.Replace(written.span, text), *importing(written, "os")), safe=False)
    where = "the second machine" if named.has_several_machines else "a second machine"
    message = f"this rank counts across machines, so on {where} it names a card that is not there"
    help_ = Help(action, f", `{local_rank(variable)}`" if variable else "")
    yield Problem(named.site, message, help_, named.trace, fix)
