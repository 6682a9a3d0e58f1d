"""Tell, from one function alone, whether its sites can lead to a fault.

Most cannot: the tensor is a scalar, becomes a buffer, or is moved at once to where another is. A summary
costs all that the function calls, so the function is first run with its calls and attributes left symbolic.
It passes the screen if a place that it has chosen itself meets anything, or leaves it.
"""

from collections.abc import Iterator

from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.steps import ON_HOST, Call, Collective, Join, Meeting, Move, Step
from devlint.summaries.core.values import Derived, Entries, Items, Pending, Place, Symbol, Tensor, Value
from devlint.summaries.python import functions
from devlint.summaries.tensors import places, types


def may_lead_to_fault(program: Program, function: Function) -> bool:
    if function.definition.code is None:
        return True
    f = functions.begin(program, function, function.owner, Stage.BUILDING)
    f.is_alone = True
    result = functions.run(f, function.definition.code)
    stored = [value for key, value in f.state.items() if type(key) is tuple]
    return (
        any(_is_open(f, step) for step in f.steps)
        or any(_has_chosen_place(f, value) for value in (result, *stored))
        or (_is_in_module(f) and any(_may_list_layers(each) or places.built_on_host(each) for each in stored))
    )


def _is_open(f: Frame, step: Step) -> bool:
    match step:
        case Meeting():
            has_scalars = step.how == "in place" or not step.scalars_cross
            values = (each.value for each in step.operands)
            return step.how in ON_HOST or any(
                _has_chosen_place(f, each, scalars=has_scalars) for each in values
            )
        case Call():
            called = step.pending.callee
            receiver = called.parts[0] if type(called) is Derived else called
            return any(_has_chosen_place(f, each) for each in (receiver, *step.pending.arguments.values))
        case Move():
            return step.is_seen and bool(step.dropped or step.place is None or step.place.kind == "card")
        case Collective():
            return step.is_counted
    return type(step) is Join


def _has_chosen_place(f: Frame, value: Value, *, scalars: bool = True) -> bool:
    """Whether it holds something whose place need not be that of the function's other operands."""
    return any(_is_own_choice(f, place) for place in _places(f, value, scalars))


def _places(f: Frame, value: Value, scalars: bool) -> Iterator[Place]:
    for each in places.holders_in(value) if value.is_open else ():
        place = places.of_module(f, each) if types.is_module(f, each) else getattr(each, "place", None)
        is_scalar = type(each) is Tensor and not each.dims and places.is_host(place)
        if (place := places.current(f, place)) and (scalars or not is_scalar or place.is_of_data):
            yield place


def _is_own_choice(f: Frame, place: Place) -> bool:
    if place.kind != "named":
        return place.kind != "like" or place.is_made
    device = place.sources[-1]
    if type(device) is Derived and device.name == "device" and device.parts[0] is not f.own:
        return not _is_in_module(f) and device.parts[0] not in f.tensors
    is_optional = type(device) is Symbol and device.is_optional
    return not _is_in_module(f) or (place.is_made and (is_optional or type(device) is not Pending))


def _is_in_module(f: Frame) -> bool:
    return f.own is not None and types.is_module(f, f.own)


def _may_list_layers(value: Value) -> bool:
    return isinstance(value, (Items, Entries)) and Pending in map(type, places.holders_in(value))
