"""How the rules about tensors name an operand and its place."""

from devlint.rule_api import Operand, Trace

_LONGEST_NAME = 60


def name_of(operand: Operand) -> str:
    """As it is written or, failing that, by the line that gave it its place."""
    text = operand.expression.brief if operand.expression else "..."
    holding, kind = operand.placement.holding, "layer" if operand.is_module else "tensor"
    if not text.startswith("...") and len(text) <= _LONGEST_NAME:
        return f"a {kind} in `{text}`" if operand.is_item else f"`{text}`"
    if holding:
        return f"the {kind} in `{holding.name}`"
    if operand.placement.message:
        return f"the {kind} from line {operand.placement.site.location.line}"
    return f"the {kind} that it meets"


def where(operand: Operand) -> str:
    place = operand.placement
    if place.kind is None:
        return f"follows {place.follows}"
    if place.kind == "cpu":
        return "is on the host"
    return "is on a GPU" if place.card is None else f"is on cuda:{place.card}"


def origins(*operands: Operand | None) -> Trace:
    """Where each got its place."""
    return tuple(each.placement.step for each in operands if each and each.placement.message)
