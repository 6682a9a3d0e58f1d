"""What the rules about tensors share."""

from devlint.rule_api import Operand, Trace, Trigger

_WITH_TORCH = ("torch", "transformers")
TRIGGERS = (
    Trigger(("cuda",), r"""\.cuda\(|["']cuda[:"']|cuda\.\w+Tensor""", _WITH_TORCH, needs_callers=False),
    Trigger(
        ("DataParallel", "Accelerator", "current_accelerator"),
        r"(?:DataParallel|Accelerator|current_accelerator)\(",
        _WITH_TORCH,
        needs_callers=False,
    ),
    # A script may get its device from a number or from a configuration file.
    Trigger(("__main__",), r"\.to\(", _WITH_TORCH, needs_callers=False),
)
"""No tensor is known to be on a card unless the text names one."""


def name_of(operand: Operand, otherwise: str) -> str:
    """How a message refers to an operand."""
    text = operand.expression.brief if operand.expression else "..."
    if text.startswith("...") or len(text) > 30:
        return otherwise
    return f"a tensor in `{text}`" if operand.is_item else f"`{text}`"


def origins(*operands: Operand | None) -> Trace:
    """Where each got its place, the earliest first."""
    placements = {each.placement.born: each.placement for each in operands if each}
    return tuple(placements[born].step for born in sorted(placements))
