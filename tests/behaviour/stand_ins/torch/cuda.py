"""The driver reads its variables once, and cannot be used in a child that was forked after that."""

import os
import re

CARDS = (0, 1, 2, 3)
settings = None
"""The environment as the driver saw it."""
_owner = None


def _visible():
    global settings, _owner
    if settings is None:
        settings, _owner = dict(os.environ), os.getpid()
    if "CUDA_VISIBLE_DEVICES" not in settings:
        return CARDS
    numbers = re.match(r"(\d+(,\d+)*)?", settings["CUDA_VISIBLE_DEVICES"])[0]
    return [int(number) for number in numbers.split(",") if number]


def is_available():
    return bool(_visible())


def card_at(index):
    visible = _visible()
    if _owner != os.getpid():
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")
    if index >= len(visible):
        raise RuntimeError("invalid device ordinal")
    return visible[index]
