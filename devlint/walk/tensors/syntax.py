"""Operators, indexing and iteration on tensors and modules."""

from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.placements import CUDA, HOST
from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    Arguments,
    Const,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import type_of
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import ITEM, PLACE
from devlint.walk.process import placement
from devlint.walk.python import attributes
from devlint.walk.tensors import batches, dimensions, layers, meetings, modules, places
from devlint.walk.tensors.meetings import Given

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_INDEXING = "__getitem__"


def operation(
    w: "Walker", symbol: str, values: tuple[Value, ...], site: Site, loose: Value | None
) -> Value | None:
    """An operator. `loose` is the result that `devices/placement.py` gave, which says where it may live."""
    if (record := modules.record_of(values[0])) and record.content is not None and symbol == "+":
        if isinstance(site, nodes.AugmentedAssign):
            return layers.method(w, record, Arguments(site, [values[1]], method="extend"), record.cell)
        modules.lose_sight(w, values)  # A new container has them too.
    if not any(places.has_form(w, each) for each in values) or any(map(_is_no_number, values)):
        return loose
    in_place = isinstance(site, nodes.AugmentedAssign)
    written = _operands_of(site, len(values))
    operands = [
        meetings.given(w, value, expression, site)
        for value, expression in zip(values, written, strict=True)
        if not isinstance(value, Const) and type_of(value) is None
    ]
    crosses = symbol != "MatrixMultiply"
    # `+=` on a number makes a new value, and so may it on whatever is not known to be a tensor.
    changes_first = in_place and crosses and len(operands) == 2 and places.is_among(values[0], places.TENSORS)
    how: meetings.How = "in place" if changes_first else "operation"
    failed = meetings.meet(w, operands, site, scalars_cross=crosses, how=how) if len(operands) > 1 else None
    place, like = meetings.result_place(w, operands, scalars_cross=crosses)
    dims = dimensions.of_widest(operands) if crosses else 0
    made = places.tensor(w, failed or place, places.form("tensor", dims), like)
    made.key = hash((symbol, *map(key_of, values)))
    if isinstance(loose, Unknown):
        made.slots = loose.slots | made.slots
    return made


def _is_no_number(value: Value) -> bool:
    is_text = isinstance(value, Const) and not isinstance(value.value, (int, float))
    is_object = isinstance(value, (Sequence, Mapping, Instance)) or places.is_among(value, ("tensors",))
    return is_text or is_object or type_of(value) not in (None, "int", "float", "bool")


def _operands_of(site: Site, count: int) -> tuple[Site | None, ...]:
    if isinstance(site, nodes.Binary) and count == 2:
        return site.left, site.right
    return (site.target, site.value) if isinstance(site, nodes.AugmentedAssign) else (None,) * count


def item(w: "Walker", owner: Unknown | Instance, key: Value, site: Site) -> Value | None:
    if (record := modules.record_of(owner)) and record.content is not None:
        found = attributes.item(w, record.content, key, site)
        if isinstance(found, Sequence):  # A slice is a container of the same kind.
            part = modules.declare(w, w.unknown(), record.fact)
            part.content = found
            modules.adopt(w, part, [found])
            return part.cell
        if isinstance(found, Unknown) and not found.slots:
            found.receiver = owner
        return found
    shape = places.form_of(owner)
    if shape is None or not isinstance(owner, Unknown):
        return None
    if (
        shape.kind in places.COLLECTIONS
        and (stored := w.store.present(owner, ITEM.at(key_of(key)))) is not MISSING
    ):
        return stored
    if shape.kind == "tensors" or (shape.kind == "batch" and type_of(key) in ("str", "int")):
        return batches.member(w, owner, key_of(key), is_field=type_of(key) == "str")
    subscript = site if isinstance(site, nodes.Subscript) else None
    whole = meetings.given(w, owner, subscript and subscript.owner, site)
    failed = _index(w, whole, key, subscript and subscript.key, site)
    result = places.form_taken_from(shape, dimensions.after_index(w, shape.dims, key))
    made = places.tensor(w, failed or places.place_of(w, owner), result, owner)
    made.key = hash((_INDEXING, owner.key, key_of(key)))
    return made


def _index(w: "Walker", whole: Given, key: Value, written: Site | None, site: Site) -> Value | None:
    """An index on the host suits a tensor anywhere, and a single number on a card does too."""
    if not w.catalog.operation_method(_INDEXING):
        return None
    is_tuple = isinstance(key, Sequence) and key.kind == "tuple"
    parts = containers.known_items(w, key).values if is_tuple else (key,)
    expressions = written.children if is_tuple and written else (written,)
    on_host = Given([side for side in whole.sides if side.placement.kind == HOST], whole.expression)
    for at, part in enumerate(parts):
        found = meetings.given(w, part, None, site).sides
        on_card = [side for side in found if side.placement.kind == CUDA and side.dims and not side.is_item]
        index = Given(on_card, expressions[at] if len(expressions) == len(parts) else None)
        is_tensor = all(places.is_among(side.cell, places.TENSORS) for side in on_host.sides)
        if on_card and is_tensor and (failed := meetings.meet(w, [on_host, index], site, how="index")):
            return failed
    return None


def set_item(w: "Walker", owner: Unknown | Instance, key: Value, value: Value, site: Site) -> bool:
    if (record := modules.record_of(owner)) and record.content is not None:
        modules.adopt(w, record, [value])
        attributes.put_item(w, record.content, key, value, containers.EntrySites(site, None, None))
        return True
    shape = places.form_of(owner)
    if shape is None:
        if holder := modules.behind(owner):  # As in `model.classifier[6] = layer`.
            modules.adopt(w, holder, [value])
        elif isinstance(owner, Instance):
            modules.lose_sight(w, [value])
        return False
    if shape.kind not in places.TENSORS:
        if not isinstance(key, Const) or shape.kind == "moved":
            places.doubt(owner)  # On the other paths too: a loop may get to the item on any turn.
            w.store.set(owner, PLACE, MISSING)
        return False
    # Assignment through a tensor index needs the values where the tensor is, unless there is only one.
    index = places.form_of(key)
    if index and index.kind in places.TENSORS and index.dims:
        values = meetings.given(w, value, getattr(site, "value", None), site)
        several = Given(
            [side for side in values.sides if side.dims > 1 and not side.is_item], values.expression
        )
        meetings.meet(w, [meetings.given(w, owner, None, site), several], site)
    return True


def part(w: "Walker", whole: Unknown | Instance, at: int, site: Site) -> Value | None:
    shape = places.form_of(whole)
    if shape is None or not isinstance(whole, Unknown):
        return item(w, whole, Const(at), site)
    if shape.kind in places.COLLECTIONS:
        made = batches.member(w, whole, key_of(Const(at)), is_field=True)
    else:
        made = places.tensor(
            w, places.place_of(w, whole), places.form_taken_from(shape, shape.dims - 1), whole
        )
    if placement.LIVES_ON in whole.slots:
        made.slots[placement.LIVES_ON] = whole.slots[placement.LIVES_ON]
    return made


def iterate(w: "Walker", value: Unknown | Instance, site: Site) -> Items | None:
    if (record := modules.record_of(value)) and record.content is not None:
        is_chain = record.fact is not None and record.fact.does == "chain"
        if is_chain and isinstance(record.content, Mapping):
            return Items((w.unknown(),), False)
        return containers.known_items(w, record.content)
    shape = places.form_of(value)
    if shape is None or shape.kind == "tensors":  # A dict gives its keys.
        return None
    sample = part(w, value, -1, site)
    if shape.kind == "batch" and isinstance(sample, Unknown):
        places.give(sample, sample.slots[PLACE], places.form("batch", shape.dims - 1))
    return Items((sample,), False) if sample else None
