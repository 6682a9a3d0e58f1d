from collections.abc import Iterator

from devlint.rule_api import DeviceNeverEqual, Help, Problem, Repair, Severity, intents, rule


@rule("DEV406", "device-never-equal", Severity.ERROR)
def device_never_equal(test: DeviceNeverEqual) -> Iterator[Problem]:
    """A device is compared with something that it never equals.

    A `torch.device` equals no string. And a tensor on a GPU has a device with an index, such as `cuda:0`,
    which differs from a bare `torch.device("cuda")` and does not print as `"cuda"` or `"mps"`. So the branch
    for that device never runs, and nothing says so.

    Not reported: a value that may be a string, a test that also tries another spelling, and one that would
    only spare a needless move.

    ## Bad

    ```python
    import torch

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if device == "cuda":
        torch.backends.cudnn.benchmark = True
    ```

    ## Good

    ```python
    import torch

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True
    ```

    ## Fix

    Unsafe, since the other branch then runs: it compares the device's `type`. There is none where a caller
    passes the device, since another may pass a string.
    """
    outcome = "always true" if test.is_negated else "never true"
    if test.differs_in == "type":
        message = f"this test is {outcome}: `{test.device.brief}` is a `torch.device`, which equals no string"
    else:
        message = f"this test is {outcome}: a tensor's device has an index, as in `cuda:0`"
    action, edits = "compare the device's `type`", _edits(test)
    yield Problem(
        test.site, message, Help(action), test.trace, Repair(action, edits, safe=False) if edits else ()
    )


def _edits(test: DeviceNeverEqual) -> tuple[intents.Intent, ...]:
    device, compared = test.device, test.compared
    if test.trace or not test.is_whole_type or " is " in test.site.text:
        return ()
    if device.brief == "str(...)":
        return (intents.Replace(device.span, f"{device.children[1].text}.type"),)
    by_type = intents.Wrap(device.span, "", ".type")
    if test.differs_in == "type":
        return (by_type,)
    is_spelled_out = compared.brief.endswith("device(...)")
    return (by_type, intents.Replace(compared.span, compared.children[1].text)) if is_spelled_out else ()
