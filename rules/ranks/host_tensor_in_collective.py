import re
from collections.abc import Iterator

from devlint.rule_api import Help, HostTensorSent, NoRepair, Problem, Repair, Severity, intents, rule

from ..tensors.wording import name_of
from .joining import TRIGGERS

_TAKES_DEVICE = re.compile(r"\w+\.(?:tensor|as_tensor|zeros|ones|empty|full|arange|rand|randn|randint)")
_TAKES_NONE = re.compile(r"\w+\.(?:\w*Tensor|from_numpy)")


@rule("DEV803", "host-tensor-in-collective", Severity.ERROR, triggers=TRIGGERS)
def host_tensor_in_collective(sent: HostTensorSent) -> Iterator[Problem]:
    """A tensor on the host is given to a group that has only NCCL.

    It raises "No backend type associated with device type cpu", even for a single number. So does wrapping a
    model that is still on the host. From torch 2.6, a group with no backend named has only NCCL too.

    Not reported for `"cpu:gloo,cuda:nccl"`, for a call with a `group=`, or for collectives of objects.

    ## Bad

    ```python
    import os

    import torch
    import torch.distributed as dist

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    seen = torch.tensor([64])
    dist.all_reduce(seen)
    ```

    ## Good

    ```python
    import os

    import torch
    import torch.distributed as dist

    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    seen = torch.tensor([64], device="cuda")
    dist.all_reduce(seen)
    ```

    ## Fix

    Unsafe: the tensor is made on the card, which its other uses may not expect. A copy that is moved only for
    the call would lose the result.
    """
    tensor = sent.tensor
    made = tensor.placement.site
    callee = made.children[0].text if made.children else ""
    action = "make it on the card"
    fix: Repair | NoRepair = NoRepair("it is not made by a call that can take a device")
    if tensor.is_module:
        action, fix = "move the model to this rank's card first", NoRepair("its inputs may have to move too")
    elif _TAKES_DEVICE.fullmatch(callee):
        fix = Repair(action, (intents.SetKeyword(made.span, "device", '"cuda"'),), safe=False)
    elif _TAKES_NONE.fullmatch(callee):
        fix = Repair(action, (intents.Wrap(made.span, "", ".cuda()"),), safe=False)
    name = name_of(tensor)
    group = (
        "the group has only NCCL" if sent.is_backend_named else "a group with no backend named has only NCCL"
    )
    yield Problem(
        sent.site,
        f"{name} is on the host, and {group}",
        Help(action, "" if tensor.is_module else '; or join with the backend "cpu:gloo,cuda:nccl"'),
        (sent.joined, tensor.placement.step, *sent.trace),
        fix,
    )
