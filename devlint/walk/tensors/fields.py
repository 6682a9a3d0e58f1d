"""Read and assign the attributes of tensors, batches and modules."""

from typing import TYPE_CHECKING

from devlint.model.placements import CUDA, HOST
from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    Cell,
    Const,
    Held,
    Unknown,
    Value,
)
from devlint.walk.core.computing import type_of
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import PLACE
from devlint.walk.process import placement
from devlint.walk.tensors import batches, dimensions, modules, moves, places
from devlint.walk.tensors.places import Tensors

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def attribute(w: "Walker", owner: Cell, name: str) -> Value | None:
    if PLACE not in owner.slots or not isinstance(owner, (Unknown, Instance)):
        return None
    shape, record = places.form_of(owner), modules.record_of(owner)
    if name == "shape":
        places.note_size_asked(owner)
    if name in ("device", "is_cuda") and any(each.kind == HOST for each in places.placements(owner)):
        asked = hash((owner.key, name))
        w.part(places.Tensors).device_questions.update((asked, hash((asked, "type"))))
    if name == "device":
        return _device_of(w, owner)
    if name == "is_cuda" and shape:
        found = places.sides(w, owner)
        is_sure = len(found) == 1 and not found[0].guard and found[0].placement.kind == CUDA
        return Const(True) if is_sure else w.unknown("bool", hash((owner.key, name)))
    for fact in w.catalog.operation_attribute(name):
        if record and fact.does == "parameters":
            made = places.tensor(w, owner, places.form("parameter", 1), key=hash((owner.key, name)))
            made.receiver, made.optional = owner, True
            return made
        if shape and shape.kind in places.COLLECTIONS and fact.does == "field" and isinstance(owner, Unknown):
            member = batches.member(w, owner, name, is_field=True)
            places.give(
                member, member.slots[PLACE], places.form("moved", dimensions.given_operand(fact, shape.dims))
            )
            return member
        if shape and shape.kind not in places.COLLECTIONS and fact.does == "follow":
            result = places.form_taken_from(shape, dimensions.given_operand(fact, shape.dims))
            made = places.tensor(w, places.place_of(w, owner), result, owner, hash((owner.key, name)))
            made.receiver, made.optional = owner, True
            return made
    return None


def _device_of(w: "Walker", owner: Cell) -> Value:
    loose = placement.attribute(w, owner, "device")
    made = loose if isinstance(loose, Unknown) else w.unknown("object", hash((owner.key, "device")))
    made.slots[moves.DEVICE_OF.at(0)] = Held(places.place_of(w, owner))
    return made


def set_attribute(w: "Walker", owner: Unknown | Instance, name: str | None, value: Value, site: Site) -> None:
    record = modules.record_of(owner)
    if record is None and isinstance(owner, Instance) and owner.cls.library_base is not None:
        is_holder = any(
            modules.record_of(each) or places.form_of(each) for each in places.cells_in(w, [value])
        )
        record = modules.declare(w, owner) if is_holder else None
    if record is not None:
        modules.assign(w, record, name, value, site)
        if PLACE in owner.slots and _may_replace_weights(w, owner, name, value):
            w.store.set(owner, PLACE, MISSING)  # The layer has other weights now.
    elif isinstance(owner, Unknown) and places.form_of(owner):
        if name and w.catalog.operation_attribute(name):
            _replace_data(w, owner, value)
    elif isinstance(owner, Unknown) and w.part(Tensors).clock:
        if holder := modules.behind(owner):
            modules.adopt(w, holder, [value])
            if name is None or w.catalog.operation_attribute(name):  # As in `layer.weight_hh.data = other`.
                modules.unplace(w, holder)
        else:
            modules.lose_sight(w, [value])
        if name and not owner.slots.keys() - {name}:
            w.part(Tensors).reassigned.add(name)


def _may_replace_weights(w: "Walker", layer: Cell, name: str | None, value: Value) -> bool:
    """A subclass has attributes of its own. A library's layer has little but its weights and children."""
    if isinstance(layer, Instance):
        return name is not None and bool(w.catalog.operation_attribute(name))
    return any(
        modules.record_of(each) is None and type_of(each) is None for each in places.cells_in(w, [value])
    )


def _replace_data(w: "Walker", tensor: Unknown, value: Value) -> None:
    """`tensor.data = other` takes a tensor to where the other is."""
    before = {each.kind for each in places.placements(tensor)}
    if before == {each.kind for each in places.placements(value)}:
        return
    layer = tensor.slots[PLACE]
    if (record := modules.record_of(tensor.receiver)) is not None:
        modules.doubt(record)
    w.store.set(layer if isinstance(layer, Cell) else tensor, PLACE, MISSING)
