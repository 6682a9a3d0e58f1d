from collections.abc import Iterator

from devlint.rule_api import Help, PinnedOnDevice, Problem, Repair, Severity, intents, rule


@rule("DEV704", "pin-device-tensor", Severity.ERROR)
def pin_device_tensor(pinned: PinnedOnDevice) -> Iterator[Problem]:
    """A loader with `pin_memory=True` gives batches that are already on a GPU.

    Only host memory can be pinned, so the first batch raises "cannot pin 'torch.cuda.FloatTensor'". What
    counts is the batch after `collate_fn`, through its dicts, tuples and lists.

    ## Bad

    ```python
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    rows = TensorDataset(torch.rand(64, 4, device="cuda"))
    for batch in DataLoader(rows, batch_size=8, pin_memory=True):
        print(batch)
    ```

    ## Good

    ```python
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    rows = TensorDataset(torch.rand(64, 4, device="cuda"))
    for batch in DataLoader(rows, batch_size=8):
        print(batch)
    ```

    ## Fix

    Unsafe: it stops the pinning. Keeping the data on the host may be the better repair.
    """
    action = f"pass `{pinned.keyword}=False`"
    fix = Repair(action, (intents.SetKeyword(pinned.site.span, pinned.keyword, "False"),), False)
    message = "this loader pins its batches, but they hold a tensor that is on a GPU"
    help_ = Help(action, "; or keep the data on the host, and move each batch")
    yield Problem(pinned.site, message, help_, (pinned.tensor.step, *pinned.trace), fix, kind="pinned")
