from collections.abc import Iterator

from devlint.rule_api import DeviceIgnored, Problem, Severity, Step, rule


@rule("DEV407", "device-ignored", Severity.WARNING)
def device_ignored(ignored: DeviceIgnored) -> Iterator[Problem]:
    """Code is asked for a device, and picks one of its own.

    A function never reads its `device` parameter, but moves something to a fixed card, chooses a device
    itself, or sets `self.device` to another. Or it takes a `map_location` and loads without one. Or the
    project's `--device` takes a card's number, but the code only tells it from `"cpu"` and then uses
    `cuda:0`. Nothing says that the request had no effect: the work runs on another card, or on a GPU where
    the CPU was asked for.

    Not reported: an unread parameter of a function that picks no device.

    ## Bad

    ```python
    import torch


    class Speaker:
        def __init__(self, model, device="cpu"):
            self.model = model.to("cuda" if torch.cuda.is_available() else "cpu")
    ```

    ## Good

    ```python
    import torch


    class Speaker:
        def __init__(self, model, device="cpu"):
            self.model = model.to(device)
    ```

    ## Fix

    None. Callers may rely on the device that the code picks today.
    """
    if ignored.is_number:
        message = f"this is the first card, whichever number `{ignored.asked}` gives"
        help_, shown = f"make the device of `{ignored.asked}`", "only tells it from the CPU"
    else:
        message = f"this ignores the parameter `{ignored.asked}`, which is never read"
        help_, shown = f"use `{ignored.asked}` here, or remove the parameter", f"takes `{ignored.asked}`"
    yield Problem(ignored.site, message, help_, (Step(ignored.asked_at, shown),))
