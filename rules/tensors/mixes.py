"""The message and the repair for two places that meet, whether or not a GPU is known to come."""

from devlint.rule_api import Help, Mix, NoRepair, Operand, Problem, Repair, Step, intents

from .wording import name_of, origins, where

_Repairs = tuple[Repair | NoRepair, ...]


def problem(mix: Mix) -> Problem:
    stray = mix.stray
    holding = stray.placement.holding
    trace = origins(stray)
    if holding and holding.is_in_module:
        trace += (Step(holding.statement, f"keeps it in a plain {holding.container or 'attribute'}"),)
    action, fix = _repair(mix)
    trace += (*origins(mix.other), *mix.trace)
    return Problem(mix.site, _message(mix), Help(action), trace, fix, kind=stray.placement.site.text)


def _message(mix: Mix) -> str:
    stray, other = mix.stray, mix.other
    if other is None:
        return f"{name_of(stray)} is on a GPU, but this argument must be on the host"
    first, second = f"{name_of(stray)} {where(stray)}", f"{name_of(other)} {where(other)}"
    if other.placement.follows == name_of(other):
        second = f"{name_of(other)} is wherever the caller put it"
    message = f"{first}, but its index {second}" if mix.how == "index" else f"{first}, but {second}"
    holding = stray.placement.holding
    if holding and holding.is_in_module:
        held = f"a plain {holding.container}" if holding.container else "no buffer"
        return f"{message}: `{holding.name}` is {held}, so it does not move with its module"
    return message


def _repair(mix: Mix) -> tuple[str, _Repairs]:
    stray, other = mix.stray, mix.other
    place, holding = stray.placement, stray.placement.holding
    if other is None:
        return _move(stray, "move it with `.cpu()`", ".cpu()")
    if (
        holding
        and holding.is_in_module
        and place.kind == "cpu"
        and (stray.is_module or not holding.container)
    ):
        made = f"`nn.Module{holding.container.title()}`" if holding.container else "buffer"
        action = f"make `{holding.name}` a {made}"
        edit = intents.Register(holding.statement.span, holding.container)
        is_set_once = holding.is_in_constructor
        return action, (Repair(action, (edit,), False) if is_set_once else NoRepair("a method assigns it"),)
    if stray.is_module:
        return "move it to the same device, with `.to(device)`", (NoRepair("it is made somewhere else"),)
    if mix.device_where_made:
        action = f"make it with `device={mix.device_where_made}`"
        return action, (
            Repair(action, (intents.SetKeyword(place.site.span, "device", mix.device_where_made),), False),
        )
    if mix.how == "in place":
        return "make it on the same device, or add a number from `.item()`", (
            NoRepair("it is changed in place"),
        )
    return _move(stray, "move it to the same device", f".to({other.device})" if other.device else "")


def _move(stray: Operand, action: str, call: str) -> tuple[str, _Repairs]:
    if stray.expression is None or stray.is_item or not call:
        return action, (NoRepair("one of the two has no name here"),)
    return action, (Repair(action, (intents.Wrap(stray.expression.span, "", call),), False),)
