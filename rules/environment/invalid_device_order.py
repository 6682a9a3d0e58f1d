import re
from collections.abc import Iterator
from difflib import get_close_matches

from devlint.rule_api import (
    MASK,
    ORDERINGS,
    EnvWrite,
    Help,
    NoRepair,
    Problem,
    Repair,
    Severity,
    Shape,
    intents,
    rule,
)

from ..literals import without_comment
from ..quoting import device_part

_ORDER = "CUDA_DEVICE_ORDER"
_USE_THE_MASK = f"put the number in {MASK}"


@rule("DEV103", "invalid-device-order", Severity.ERROR)
def invalid_device_order(write: EnvWrite) -> Iterator[Problem]:
    """`CUDA_DEVICE_ORDER` is given something other than an ordering.

    The variable says how cards are numbered, and selects none. It takes exactly `PCI_BUS_ID` or
    `FASTEST_FIRST`. With anything else, even an empty string, CUDA fails to start, so a program that asks
    `torch.cuda.is_available()` falls back to the CPU. To choose a card, set `CUDA_VISIBLE_DEVICES`. In a
    notebook, a comment after `%env` becomes part of the value.

    ## Bad

    ```python
    import os

    os.environ["CUDA_DEVICE_ORDER"] = "1"
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    ```

    ## Fix

    Unsafe: a near spelling of an ordering is corrected, and card numbers go to `CUDA_VISIBLE_DEVICES`. A
    program that fell back to the CPU then uses a card.
    """
    if write.name != _ORDER or write.restores:
        return
    for value in write.values:
        if _is_number(value):
            message = (
                f"{_ORDER} is given a card number, but it selects no card, and CUDA cannot start with it"
            )
            has_mask = MASK in write.other_names
            help_ = f'write "{ORDERINGS[0]}", and choose cards only in {MASK}' if has_mask else _USE_THE_MASK
            yield Problem(
                write.site, message, Help(help_), write.trace, _use_as_mask(write), kind="card number"
            )
        elif value.text is not None and value.text not in ORDERINGS:
            meant = _nearest_ordering(value.text)
            help_ = f'write "{meant}"' if meant else f'write "{ORDERINGS[0]}" or "{ORDERINGS[1]}"'
            if without_comment(value.text) != value.text and write.site.path.suffix == ".ipynb":
                help_ += ", with the comment on a line of its own: `%env` takes it for part of the value"
            message = f"{device_part(value.text)!r} is not a value of {_ORDER}, and CUDA cannot start with it"
            fix = _respell(value, meant)
            yield Problem(write.site, message, Help(help_), write.trace, fix, kind=repr(value.text))


def _nearest_ordering(text: str) -> str | None:
    spelling = re.sub(r"[\s-]+", "_", without_comment(text).strip().upper())
    return next(iter(get_close_matches(spelling, ORDERINGS, 1, 0.75)), None)


def _is_number(value: Shape) -> bool:
    if value.type == "int" or (value.source and value.source.type == "int"):
        return True
    return re.fullmatch(r"\s*-?\d+(?:\s*,\s*\d+)*\s*", without_comment(value.text or "")) is not None


def _use_as_mask(write: EnvWrite) -> Repair | NoRepair:
    if MASK in write.other_names:
        return NoRepair(f"the program sets {MASK} too")
    if write.name_site is None:
        return NoRepair("the name is not written out here")
    return Repair(_USE_THE_MASK, (intents.Respell(write.name_site.span, _ORDER, MASK),), safe=False)


def _respell(value: Shape, meant: str | None) -> Repair | NoRepair:
    if meant is None:
        return NoRepair("it is not clear which ordering is meant")
    if value.origin is None or not value.origin.is_literal:
        return NoRepair("the value is not a literal")
    return Repair(f'write "{meant}"', (intents.ReplaceString(value.origin.span, meant),), safe=False)
