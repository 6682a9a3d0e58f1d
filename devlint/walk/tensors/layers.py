"""Build and call a library's layers, containers and wrappers."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from devlint.model.facts import OperationFact
from devlint.model.placements import CUDA, HOST, Placement
from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    NONE,
    Arguments,
    Cell,
    Const,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, sequence
from devlint.walk.core.objects import Function, Instance
from devlint.walk.core.slots import PLACE
from devlint.walk.python import assignment, attributes, calls, loops
from devlint.walk.tensors import dimensions, meetings, modules, moves, places
from devlint.walk.tensors.meetings import Given
from devlint.walk.tensors.modules import Record

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MAX_NESTING = 3
_CONTAINER_METHODS = ("append", "extend", "insert", "update", "items", "values", "keys")


def is_of_known_class(w: "Walker", instance: Instance) -> bool:
    """An unknown base class may move the instance in any of its methods."""
    base = instance.cls.library_base
    return base is None or w.catalog.operation(base.name or "") is not None


def build(w: "Walker", fact: OperationFact, call: Arguments, result: Value) -> Value:
    for _, cell in w.store.options(call.builds or result):
        if isinstance(cell, (Unknown, Instance)):
            record = modules.declare(w, cell, fact)
            if fact.does == "layer":
                _build_layer(w, fact, call, record)
            elif fact.does == "wrap":
                _build_wrapper(w, fact, call, record)
            else:
                _build_container(w, fact, call, record)
    return result


def _build_layer(w: "Walker", fact: OperationFact, call: Arguments, record: Record) -> None:
    given = [*call.positional, *call.keywords.values()]
    tensors = [side for each in given for side in places.sides(w, each) if places.form_of(side.cell)]
    modules.adopt(w, record, given)
    place: Value | None = None
    if not fact.has_weights:  # A loss keeps the weights that it is given.
        place = meetings.joined(w, [each for each in tensors if each.dims and each.cell is tensors[0].cell])
        if place is MISSING:
            return
    elif device := call.keywords.get("device"):
        place = moves.named_place(w, fact, device, call.site, "makes a layer")
    elif call.more_keywords or tensors:
        place = MISSING
    place = place or moves.default_place(w, call.site, "makes a layer")
    record.cell.slots[PLACE] = w.map(place, lambda each: own_copy(w, each))


def own_copy(w: "Walker", place: Value) -> Value:
    """Weights move apart from the tensor that they were made of."""
    if not isinstance(place, Placement) or place.kind != HOST or not places.is_known(w, place):
        return place
    made = places.new(w, HOST, place.site, place.message)
    made.is_of_weights = True
    return made


def _build_wrapper(w: "Walker", fact: OperationFact, call: Arguments, record: Record) -> None:
    record.wrapped = call.get(0, "module") or call.get(0, "model")
    if record.wrapped is None:
        return
    modules.adopt(w, record, [record.wrapped])
    for name in fact.attributes:
        record.cell.slots[name] = record.wrapped
    cards = moves.device_argument(fact, call)
    is_given = bool(fact.device) and (call.more_keywords or not isinstance(cards or NONE, Const))
    record.moves_inputs = fact.to == CUDA or is_given
    if fact.to == CUDA:  # It moves the model if there is one card, and needs it there if there are more.
        place = moves.named_place(w, fact, NONE, call.site, "puts the model")
        modules.move(w, record, place or MISSING, call.site)


def _build_container(w: "Walker", fact: OperationFact, call: Arguments, record: Record) -> None:
    if fact.does == "contain" and fact.holds is None:
        return
    first = call.get(0)
    if isinstance(first, Mapping) or fact.holds == "dict":
        record.content = children = containers.new_mapping(w, call.site)
        if first is not None:
            w.each(first, lambda each: containers.update(w, children, each))
    elif fact.does == "chain":
        values = (*call.positional, *call.samples)
        is_whole = not call.more_positional and not (len(values) == 1 and _is_foreign(values[0]))
        record.content = sequence(w, "list", values, is_whole)
    else:
        items = loops.iterate(w, first, call.site) if first and first is not NONE else Items(())
        record.content = sequence(w, "list", items.values, items.complete)
    modules.adopt(w, record, [record.content, *call.positional])


def _is_foreign(value: Value) -> bool:
    """It may be a dict of layers."""
    return isinstance(value, Unknown) and modules.record_of(value) is None


def method(w: "Walker", record: Record, arguments: Arguments, result: Value) -> Value | None:
    """A method that a module inherits from its library. None if it is not known what it does."""
    name = arguments.method
    runs = name in w.catalog.names("run_by_call") or name == "__call__"
    if record.fact and (runs or name in record.fact.run_by):
        return call(w, record, arguments, result)
    if record.content is not None and name in _CONTAINER_METHODS:
        modules.adopt(w, record, arguments.positional)
        if name != "append" and isinstance(record.content, Sequence):
            more = [*places.cells_in(w, arguments.positional[-1:])]
            assignment.extend(w, record.content, Items(tuple(more), False))
            return record.cell
        own = attributes.get(w, record.content, name, arguments.site)
        return calls.call(w, own, replace(arguments))
    fact = w.catalog.operation_method(f"module.{name}")
    if name in w.catalog.names("run_by_move"):
        modules.doubt(record)
    if fact is None:
        return None
    if fact.does == "register":
        _register(w, fact, record, arguments)
    elif fact.does == "parameters":
        return sequence(w, "iterator", [_first_parameter(w, record)], complete=False)
    elif fact.does == "hook":
        record.moves_inputs = True
    elif fact.does in ("same", "train", "evaluate"):
        if fact.does != "same":
            mode = arguments.get(0, "mode") or Const(fact.does == "train")
            modules.set_mode(w, record, mode)
        if isinstance(visitor := arguments.get(0), Function):  # It may move what it visits.
            calls.call(w, visitor, Arguments(arguments.site, [record.cell]))
        return record.cell
    return result


def _first_parameter(w: "Walker", record: Record) -> Unknown:
    """Its place is the layer that it moves with."""
    if first := next(modules.weights(record), None):
        layer = first.slots[PLACE] if isinstance(first.slots[PLACE], Cell) else first
        made = places.tensor(w, layer, places.form("parameter", 1))
    else:
        made = w.unknown()
    made.receiver = record.cell
    return made


def _register(w: "Walker", fact: OperationFact, record: Record, call: Arguments) -> None:
    key, value = call.get(0, "name"), call.positional[1] if len(call.positional) > 1 else None
    value = value or next(
        (each for name, each in call.keywords.items() if name not in ("name", "persistent")), None
    )
    if key is None or value is None:
        return
    name = constant(w, key)
    if fact.registers == "buffer" and isinstance(name, str):
        record.buffers.add(name)
        value = w.map(value, lambda each: _as_buffer(w, each))
    attributes.set_by_name(w, record.cell, key, value, call.site)
    if fact.registers == "child" and isinstance(record.content, Sequence):
        assignment.extend(w, record.content, Items((value,)))
    elif fact.registers == "child" and isinstance(record.content, Mapping):
        containers.put(w, record.content, key, value)


def _as_buffer(w: "Walker", value: Value) -> Value:
    shape = places.form_of(value)
    if shape is None or not isinstance(value, Unknown):
        return value
    place = w.map(places.place_of(w, value), lambda each: own_copy(w, each))
    return places.tensor(w, place, places.form("tensor", shape.dims))


def call(w: "Walker", record: Record, arguments: Arguments, result: Value) -> Value:
    fact = record.fact
    if fact is None or w.active.count(record.cell) >= _MAX_NESTING:
        return result
    arguments = with_moved_inputs(w, record, arguments)
    if fact.does == "layer":
        return _call_layer(w, fact, record, arguments, result)
    w.active.append(record.cell)
    try:
        if fact.does == "chain" and record.content is not None:
            return _call_chain(w, record.content, arguments, result)
        if record.wrapped is not None and not containers.carried_by(w, record.cell):
            return calls.call(w, record.wrapped, replace(arguments, receiver=None, method=""))
    finally:
        w.active.pop()
    return result


def with_moved_inputs(w: "Walker", record: Record, arguments: Arguments) -> Arguments:
    if not record.moves_inputs:
        return arguments
    is_sure = record.wrapped is not None
    place = places.new(w, CUDA if is_sure else None, arguments.site, "the wrapper puts its inputs on a GPU")

    def moved(value: Value, depth: int = 0) -> Value:
        if isinstance(value, Unknown) and (shape := places.form_of(value)):
            made = copy(value)
            made.slots = {}
            places.give(made, place, shape)
            return made
        if isinstance(value, Sequence) and depth < _MAX_NESTING:
            items = containers.known_items(w, value)
            inner = [w.map(each, lambda one: moved(one, depth + 1)) for each in items.values]
            return sequence(w, value.kind, inner, items.complete)
        if isinstance(value, Mapping) and depth < _MAX_NESTING:
            other = containers.new_mapping(w, value.origin)
            other.slots.update(value.slots)
            for key, each in containers.entries(w, value):
                other.slots[key] = w.map(each, lambda one: moved(one, depth + 1))
            return other
        return value

    return replace(
        arguments,
        positional=[w.map(each, moved) for each in arguments.positional],
        keywords={name: w.map(each, moved) for name, each in arguments.keywords.items()},
        samples=(),
    )


def _call_layer(w: "Walker", fact: OperationFact, record: Record, call: Arguments, result: Value) -> Value:
    site = call.site
    given = [(value, call.sites.get(at)) for at, value in enumerate(call.positional)]
    named = [(name, value) for name, value in call.keywords.items() if not fact.only or name in fact.only]
    given = given[: fact.operands] + [(value, call.sites.get(name)) for name, value in named]
    given += [(value, None) for value in call.samples]
    inputs = [meetings.given(w, *each, site) for each in given if not isinstance(each[0], Const)]
    callee: Site | None = next(iter(site.children), None) if call.sites or call.samples else None
    if call.method and getattr(callee, "name", None) == call.method and callee is not None:
        callee = next(iter(callee.children), None)
    # A library's model runs the layers that were put in place of its own.
    parts = [record.cell, *(record.cell.slots[name] for name in fact.parts if name in record.cell.slots)]
    own = [Given(places.sides(w, each), callee if each is record.cell else None) for each in parts]
    operands = [each for each in own if each.sides] + inputs
    failed = meetings.meet(w, operands, site, scalars_cross=fact.scalars_cross)
    place, like = meetings.result_place(w, operands, scalars_cross=fact.scalars_cross)
    same = dimensions.of_first(inputs)
    shape = places.form(
        "moved" if call.method in fact.run_by else fact.gives, dimensions.given_operand(fact, same)
    )
    made = places.tensor(w, failed or place, shape, like)
    if isinstance(result, Unknown):
        made.slots = result.slots | made.slots
    return made


def _call_chain(w: "Walker", content: Sequence | Mapping, call: Arguments, result: Value) -> Value:
    """Where the layers are not all known, one of the others may move what passes through."""
    if isinstance(content, Mapping):
        children = Items(
            tuple(each for _, each in containers.entries(w, content)), containers.is_closed(content)
        )
    else:
        children = containers.known_items(w, content)
    value, sites = call.get(0) or w.unknown(), dict(call.sites)
    is_whole = children.complete or all(
        modules.record_of(each) for each in places.cells_in(w, children.values)
    )
    for child in children.values if is_whole else ():
        value = calls.call(w, child, Arguments(call.site, [value], sites=sites))
    if not is_whole or (not children.complete and not children.values):
        return result
    if isinstance(value, Unknown) and isinstance(result, Unknown) and value is not call.get(0):
        value.slots = result.slots | value.slots
    return value
