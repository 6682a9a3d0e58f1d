import re
from collections.abc import Iterator

from devlint.rule_api import DeviceNamed, NoRepair, Problem, Repair, Severity, Shape, Step, intents, rule

from ..masks import MASK, visible_cards


@rule("DEV401", "hidden-device-index", Severity.ERROR)
def hidden_device_index(named: DeviceNamed) -> Iterator[Problem]:
    """A device index is used that the mask has renumbered away.

    `CUDA_VISIBLE_DEVICES` numbers the cards that it shows from 0. Under `"2,3"` they are `cuda:0` and `cuda:1`,
    and `cuda:2` is an "invalid device ordinal"; TensorFlow 2 silently runs such work on the CPU. One id that is
    used both as the mask and as the index works only when it is 0.

    ## Bad

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "2,3"

    import torch

    weights = torch.ones(4).to("cuda:2")
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "2,3"

    import torch

    weights = torch.ones(4).to("cuda:0")
    ```

    ## Fix

    Unsafe: the index is renumbered. The mask may be what is wrong.
    """
    mask, index = named.mask, named.index
    if mask is None or index is None:
        return
    cards = visible_cards(mask.text or "")
    trace = (Step(named.mask_site, f"sets {MASK}"), *named.trace) if named.mask_site else named.trace
    if not mask.known and not index.known and mask.root.key == index.root.key:
        message = (
            f"this id is also the value of {MASK}, which makes its card number 0, so any other id fails here"
        )
        yield Problem(
            named.site,
            message,
            "use index 0 once the mask has chosen the card",
            trace,
            _renumber(named, {None: 0}),
        )
    elif cards and isinstance(index.value, int) and index.value >= len(cards):
        numbers = "card 0" if len(cards) == 1 else f"cards 0 to {len(cards) - 1}"
        when = ", the option's default," if mask.is_default else ""
        yield Problem(
            named.site,
            f"there is no card {index.value} here: {MASK}={mask.text}{when} leaves only {numbers}",
            f"count the visible cards from 0, or add the card to {MASK}",
            trace,
            _renumber(named, {int(card): at for at, card in enumerate(cards) if card.isdigit()}),
        )


def _renumber(named: DeviceNamed, numbers: dict[int | None, int]) -> tuple[Repair | NoRepair, ...]:
    def new(index: Shape | None) -> int | None:
        return numbers.get(index.value if index and isinstance(index.value, int) else None)

    device, argument, number = named.device, named.argument_site, new(named.index)
    if number is None or any(new(each) is None for each in named.among):
        return (NoRepair("the mask does not name that card"),)
    options: list[intents.Intent] = []
    if device.type == "str":
        text = re.sub(
            r"\d*$", str(number), device.text or "".join(part.text or "" for part in device.parts), count=1
        )
        origin = device.origin if device.origin and (device.origin.is_literal or not device.known) else None
        options += [
            intents.ReplaceString(site.span, text) for site in dict.fromkeys((origin, argument)) if site
        ]
    elif argument:
        options.append(intents.Replace(argument.span, str([new(each) for each in named.among] or number)))
    repairs = tuple(Repair("renumber the card", (option,), safe=False) for option in options)
    return repairs or (NoRepair("the index is not written out here"),)
