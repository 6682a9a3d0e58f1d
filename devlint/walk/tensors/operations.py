"""Apply an `[[operation]]` to a library's call."""

from typing import TYPE_CHECKING

from devlint.model.facts import OperationFact
from devlint.model.placements import HOST, Form, Placement
from devlint.model.sites import Site
from devlint.model.values import MISSING, NONE, Arguments, Cell, Const, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, type_of
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import FORM, PLACE
from devlint.walk.python import loops
from devlint.walk.tensors import batches, dimensions, layers, meetings, modules, moves, places

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_Written = list[tuple[Value, Site | None]]
_BUILDS_MODULE = ("layer", "chain", "contain", "wrap")
_MAX_SIZES = 2
"""A layer's further positional arguments may be options."""


def after_call(w: "Walker", callee: Unknown, call: Arguments, result: Value) -> Value:
    """`result` is what the other facts make of the call. It gets its place here."""
    if record := modules.record_of(callee):
        return layers.call(w, record, call, result)
    receiver = call.receiver if call.method else None
    if (record := modules.record_of(receiver)) and (own := layers.method(w, record, call, result)):
        return own
    fact, is_method, in_place = _find(w, call, receiver)
    if fact is None or not _applies(w, fact, call):
        return _unknown_call(w, call, result)
    if fact.does == "move" and receiver is not None:
        return moves.move(w, fact, call, receiver, result)
    if fact.does in _BUILDS_MODULE:
        return layers.build(w, fact, call, result)
    if fact.does in ("combine", "follow"):
        return _compute(w, fact, call, result, is_method=is_method, in_place=in_place)
    if fact.does == "make":
        _make(w, fact, call, result)
    elif fact.does == "convert":
        _convert(w, fact, call, is_method, result)
    elif fact.does == "same":
        return call.get(0) or result
    elif fact.does == "collate" and call.positional:
        item = loops.sample(w, containers.known_items(w, call.positional[0]))
        return batches.collated(w, item, call.site, stacks=True, is_on_host=False)
    elif fact.does == "set default":
        moves.set_default(w, fact, call.get(0, fact.device.keyword if fact.device else None), call.site)
    elif fact.does == "batch":
        made = batches.made_on_host(w, fact, call.site)
        _give(w, result, made.slots[PLACE], places.form(fact.gives, dimensions.given_operand(fact, 0)))
    return result


def _find(w: "Walker", call: Arguments, receiver: Value | None) -> tuple[OperationFact | None, bool, bool]:
    """The entry, whether the receiver is an operand, and whether it changes in place."""
    method = call.method
    if not places.form_of(receiver):
        if fact := call.name and w.catalog.operation(call.name):
            return fact, False, False
        fact = w.catalog.operation_method(method) if method else None
        is_of_library = isinstance(receiver, Unknown) and receiver.birth < 0
        is_move = fact is not None and fact.does == "move" and not is_of_library
        return fact if is_move else None, True, False
    if fact := w.catalog.operation_method(method):
        return fact, True, False
    return (w.catalog.operation_method(method[:-1]) if method.endswith("_") else None), True, True


def _applies(w: "Walker", fact: OperationFact, call: Arguments) -> bool:
    if fact.needs:
        value = constant(w, call.get(fact.needs.position, fact.needs.keyword))
        if not (value in fact.equals if fact.equals else value):
            return False
    if fact.unless_reached in w.process.milestones.slots:
        return False
    may_hide_option = call.more_keywords or (fact.does == "layer" and len(call.positional) > _MAX_SIZES)
    if fact.unless_given and may_hide_option:
        return False
    return not any(name in call.keywords for name in fact.unless_given)


def _written(call: Arguments, is_method: bool) -> _Written:
    found: _Written = [(value, call.sites.get(at)) for at, value in enumerate(call.positional)]
    found += [(value, call.sites.get(name)) for name, value in call.keywords.items()]
    if is_method and call.receiver is not None:
        found.insert(0, (call.receiver, meetings.receiver_site(call)))
    return found


def _convert(w: "Walker", fact: OperationFact, call: Arguments, is_method: bool, result: Value) -> None:
    consumer = f".{call.method}()" if is_method or "(" in call.name else f"{call.name}()"
    for value, expression in _written(call, is_method)[: fact.operands]:
        operand = meetings.given(w, value, expression, call.site)
        sides = [
            each for each in operand.sides if fact.converts in ("both", "list" if each.is_item else "tensor")
        ]
        meetings.need_on_host(w, operand._replace(sides=sides), call.site, consumer)
        if sides and isinstance(result, Unknown):
            w.part(places.Tensors).converted.add(result.key)


def _unknown_call(w: "Walker", call: Arguments, result: Value) -> Value:
    if not w.part(places.Tensors).clock:
        return result
    receiver = call.receiver
    if places.is_among(receiver, places.COLLECTIONS) and call.method and isinstance(receiver, Unknown):
        return batches.method(w, receiver, call) or result
    if call.method and (wrapper := modules.record_of(receiver)) and wrapper.wrapped is not None:
        # A wrapper may pass the call on to a method of the program's, which may replace what it keeps.
        for module in modules.family(wrapper):
            modules.doubt_attributes(w, module)
    given = (*call.positional, *call.keywords.values(), *call.samples)
    inherits = isinstance(receiver, Instance) and not layers.is_of_known_class(w, receiver)
    modules.lose_sight(w, (*given, receiver) if inherits and receiver else given)
    for each in call.positional:
        if isinstance(each, Unknown) and each.slots:
            meetings.note_use(w, each, call.site)
    if places.form_of(receiver) and isinstance(receiver, Unknown):
        meetings.note_use(w, receiver, call.site)
    places.note_derived(w, (*given, receiver or NONE), result)
    return result


def _compute(
    w: "Walker", fact: OperationFact, call: Arguments, result: Value, *, is_method: bool, in_place: bool
) -> Value:
    given = _written(call, is_method)
    if fact.on_host and (on_host := call.get(fact.on_host.position, fact.on_host.keyword)):
        expression = call.site_of(fact.on_host.position, fact.on_host.keyword)
        meetings.need_on_host(w, meetings.given(w, on_host, expression, call.site), call.site)
    counted = given[: 1 if fact.does == "follow" else fact.operands]
    operands = [meetings.given(w, *each, call.site) for each in counted if _may_be_tensor(each[0])]
    failed = None
    has_several = len(operands) > 1 or any(side.is_item for each in operands for side in each.sides)
    if fact.does == "combine" and has_several:
        how: meetings.How = "in place" if in_place else "operation"
        failed = meetings.meet(w, operands, call.site, scalars_cross=fact.scalars_cross, how=how)
    if in_place and call.receiver is not None:
        shape = places.form_of(call.receiver)
        if fact.does == "follow" and fact.dims == "any" and shape and isinstance(call.receiver, Cell):
            w.store.set(call.receiver, FORM, places.form(shape.kind))  # It may have lost its dimensions.
        return call.receiver
    if fact.gives == "nothing" or not given:
        places.note_size_asked(call.receiver)
        return result
    place, like = meetings.result_place(w, operands, scalars_cross=fact.scalars_cross)
    if device := moves.device_argument(fact, call):
        place = moves.named_place(w, fact, device, call.site, "makes a tensor") or place
    elif fact.device and call.more_keywords:
        place = MISSING
    dims = dimensions.of_result(
        w, fact, call, call.positional if is_method else call.positional[1:], operands
    )
    if fact.gives == "parameter":
        place = w.map(place, lambda each: layers.own_copy(w, each))
    is_sure = not call.method or not places.is_among(call.receiver, ("moved", "batch"))
    _give(w, result, failed or place, places.form(fact.gives if is_sure else "moved", dims), like)
    return result


def _may_be_tensor(value: Value) -> bool:
    return not isinstance(value, Const) and type_of(value) not in ("int", "float", "bool", "str")


def _give(w: "Walker", result: Value, place: Value, shape: Form, like: Cell | None = None) -> None:
    for _, each in w.store.options(result):
        if isinstance(each, Unknown):
            each.optional = False
            places.give(each, place, shape)
            if like is not None:
                places.inherit(each, like)


def _make(w: "Walker", fact: OperationFact, call: Arguments, result: Value) -> None:
    device = moves.device_argument(fact, call)
    place = device and moves.named_place(w, fact, device, call.site, "makes a tensor")
    data = call.get(0, "data")
    if place is None and fact.device and call.more_keywords:
        place = MISSING
    if place is None and fact.adopts and data is not None:
        place = _adopted(w, fact, data)
    if place is None and fact.to:
        place = moves.named_place(w, fact, Const(None), call.site, "makes a tensor")
    place = place or moves.default_place(w, call.site, "makes a tensor")
    if isinstance(place, Placement) and place.kind == HOST and place.site is call.site:
        place.is_empty = _has_no_elements(w, fact, call)
    _give(w, result, place, places.form("tensor", dimensions.of_result(w, fact, call, call.positional, [])))


def _has_no_elements(w: "Walker", fact: OperationFact, call: Arguments) -> bool:
    first = call.get(0, "size") or call.get(0, "data")
    given = (
        constant(w, first) if isinstance(first, Sequence) else [constant(w, each) for each in call.positional]
    )
    if not isinstance(given, (list, tuple)):
        return False
    has_size_zero = fact.dims != "data" and 0 in given
    return has_size_zero or not (given or call.more_positional)


def _adopted(w: "Walker", fact: OperationFact, data: Value) -> Value | None:
    """A tensor that is made of another stays where that is. None if the data is no tensor."""
    if places.has_form(w, data):
        return meetings.joined(w, [each for each in places.sides(w, data) if not each.is_item])
    unsure = [each for _, each in w.store.options(data) if batches.may_be_on_a_card(w, each)]
    is_idiom = fact.adopts == "always" or w.mode.in_uncalled_function
    return MISSING if any(is_idiom or batches.may_be_derived(w, each) for each in unsure) else None
