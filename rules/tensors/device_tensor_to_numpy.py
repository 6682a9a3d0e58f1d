from collections.abc import Iterator

from devlint.rule_api import ConvertedOnDevice, Help, NoRepair, Problem, Repair, Severity, intents, rule

from .wording import name_of, origins, where


@rule("DEV703", "device-tensor-to-numpy", Severity.ERROR)
def device_tensor_to_numpy(converted: ConvertedOnDevice) -> Iterator[Problem]:
    """A tensor on a GPU is handed to NumPy, or to a library that reads it through NumPy.

    It raises "can't convert cuda:0 device type tensor to numpy", and so does a list of such tensors, such as
    losses that were kept without `.item()`. `.detach()` does not help. pandas, scikit-learn, SciPy and
    matplotlib all read through NumPy. Outside `forward`, a module's own results count as being on a GPU,
    since its user may move it there. So does what is moved to a `device` argument.

    ## Bad

    ```python
    import torch

    scores = torch.rand(8, device="cuda")
    print(scores.numpy())
    ```

    ## Good

    ```python
    import torch

    scores = torch.rand(8, device="cuda")
    print(scores.cpu().numpy())
    ```

    ## Fix

    Unsafe: it adds `.cpu()`, though another caller may pass something that is no tensor. For a list, move
    each tensor as it is added.
    """
    tensor = converted.tensor
    action = "move each to the host, with `.cpu()` or `.item()`"
    fix: Repair | NoRepair = NoRepair("the tensors are put there somewhere else")
    if not tensor.is_item:
        action = "move it to the host with `.cpu()`"
        if tensor.expression:
            edit = intents.Wrap(tensor.expression.span, "", ".cpu()")
            fix = Repair(action, (edit,), safe=False)
    message = f"{name_of(tensor)} {where(tensor)}, and {converted.consumer} reads only host memory"
    kind = tensor.expression.text if tensor.expression else ""
    yield Problem(converted.site, message, Help(action), (*origins(tensor), *converted.trace), fix, kind=kind)
