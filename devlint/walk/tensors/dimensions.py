"""At least how many dimensions a result has. A tensor that has none may meet one from anywhere."""

from typing import TYPE_CHECKING

from devlint.model.facts import OperationFact
from devlint.model.values import Arguments, Items, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, sequence, type_of
from devlint.walk.tensors import batches, moves, places
from devlint.walk.tensors.meetings import Given

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def of_widest(operands: list[Given]) -> int:
    return max((of_first([each]) for each in operands), default=0)


def of_first(operands: list[Given]) -> int:
    return min((side.dims for each in operands[:1] for side in each.sides), default=0)


def given_operand(fact: OperationFact, dims: int) -> int:
    """The result's, where they depend on no more than an operand's."""
    return {"some": 1, "two": 2, "same": dims, "widest": max(dims, 1), "more": dims + 1}.get(fact.dims, 0)


def of_result(
    w: "Walker", fact: OperationFact, call: Arguments, rest: list[Value], operands: list[Given]
) -> int:
    """`rest` is the positional arguments, without the tensor that the call works on."""
    first, size = next(iter(rest), None), call.keywords.get("size")
    match fact.dims:
        case "first":
            return of_first(operands)
        case "reduced":
            if constant(w, call.keywords.get("keepdim")):
                return of_widest(operands)
            axis = call.keywords.get("dim") or first
            return of_widest(operands) - 1 if axis and type_of(axis) == "int" else 0
        case "sizes":
            return _count_sizes(w, rest or [size or sequence(w, "tuple", ())], call)
        case "listed sizes":
            listed = next((each for each in (*rest, size) if isinstance(each, Sequence)), None)
            return _count_sizes(w, [listed], call) if listed else 0
        case "sizes or data":
            if shape := places.form_of(first):
                return shape.dims
            return 1 if len(rest) != 1 or isinstance(first, Sequence) else _count_sizes(w, rest, call)
        case "array":
            return _of_array(w, first)
        case "data":
            return _of_data(w, first or call.keywords.get("data"))
    return given_operand(fact, of_widest(operands))


def _count_sizes(w: "Walker", sizes: list[Value], call: Arguments) -> int:
    listed = next((each for each in sizes if isinstance(each, Sequence)), None)
    if listed is not None:
        items = containers.known_items(w, listed)
        return len(items.values) if items.complete else 1
    if len(sizes) == 1 and isinstance(sizes[0], Unknown):
        if moves.is_data_type(w, sizes[0]):
            return 0
        taken_from = sizes[0].receiver or (sizes[0].made_by.receiver if sizes[0].made_by else None)
        is_whole_shape = sizes[0].attribute or (sizes[0].made_by and not sizes[0].made_by.positional)
        if is_whole_shape and (shape := places.form_of(taken_from)):
            return shape.dims
    return max(len(sizes), call.more_positional)


def _of_array(w: "Walker", array: Value | None) -> int:
    """Only an array that is made of one number has no dimension."""
    if (
        isinstance(array, Unknown)
        and array.made_by
        and w.catalog.looks_like("wraps_number", array.name or "")
    ):
        data = array.made_by.get(0)
        return _of_data(w, data) if data else 1
    return 1


def _of_data(w: "Walker", data: Value | None) -> int:
    if shape := places.form_of(data):
        return shape.dims
    if isinstance(data, Sequence):
        first = next(iter(containers.known_items(w, data).values), None)
        return 1 + _of_data(w, first) if isinstance(first, Sequence) and first is not data else 1
    return int(
        data is not None and (type_of(data) in ("list", "tuple", "range") or batches.is_array(w, data))
    )


def after_index(w: "Walker", dims: int, key: Value) -> int:
    is_tuple = isinstance(key, Sequence) and key.kind == "tuple"
    items = containers.known_items(w, key) if is_tuple else Items((key,))
    kept = lost = added = 0
    for each in items.values:
        shape = places.form_of(each)
        if type_of(each) in ("slice", "list") or (shape and shape.dims):
            kept += type_of(each) == "slice" or not kept
            lost += 1 if type_of(each) == "slice" else dims
        elif type_of(each) == "NoneType":
            added += 1
        elif type_of(each) != "ellipsis":
            lost += 1 if type_of(each) == "int" or not shape else dims
    return max(dims - lost, 0) + kept + added if items.complete else 0
