"""As much of torch as the behaviour tests need, on a machine with four cards."""

import re

from . import cuda


def device(name):
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise RuntimeError(f"Invalid device string: {name!r}")
    return name


class Tensor:
    card = None
    """The machine's own number for the card that holds it."""

    def cuda(self, index=0):
        moved = Tensor()
        moved.card = cuda.card_at(index)
        return moved

    def to(self, name):
        return self.cuda(int(device(name).partition(":")[2] or 0))


def ones(size):
    return Tensor()
