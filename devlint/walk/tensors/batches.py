"""What a loader or a tokenizer gives, and what is taken from that."""

from typing import TYPE_CHECKING

from devlint.model.facts import OperationFact
from devlint.model.placements import HOST, PinnedOnDevice, Placement
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Choice, Const, Mapping, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import sequence, type_of
from devlint.walk.core.keys import key_of
from devlint.walk.core.slots import OPEN, PLACE
from devlint.walk.process import placement
from devlint.walk.tensors import meetings, places

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_NUMBERS = ("int", "float", "bool")
_MAX_DEPTH = 3
_MAX_SOURCES = 24
_GIVES = "the loader gives it on the host"


def may_be_derived(w: "Walker", value: Value) -> bool:
    """It comes of an unknown call on tensors."""
    derived = w.part(places.Tensors).derived
    return any(each.key in derived for each in _sources(value))


def _sources(value: Value | None) -> list[Unknown]:
    """A value, the object whose attribute, item or method it came of, and so on."""
    found: list[Unknown] = []
    while isinstance(value, Unknown) and not places.form_of(value) and len(found) < _MAX_SOURCES:
        found.append(value)
        value = value.receiver or (value.made_by.receiver if value.made_by else value.computed_from)
    return found


def is_host_data(w: "Walker", value: Value) -> bool:
    """It comes of a library that knows only the host's memory, or it is a number."""
    if type(value) is Choice:
        return all(is_host_data(w, each) for _, each in w.store.options(value))
    is_of_library = any(
        each.name and w.catalog.looks_like("host_data", each.name) for each in _sources(value)
    )
    is_of_library = is_of_library and not placement.device_of(w, value) and not may_be_derived(w, value)
    return is_of_library or type_of(value) in _NUMBERS


def is_array(w: "Walker", value: Value) -> bool:
    return isinstance(value, Unknown) and w.catalog.looks_like("array", value.name or "")


def may_be_on_a_card(w: "Walker", value: Value) -> bool:
    return isinstance(value, Unknown) and value.type is None and not is_host_data(w, value)


def collated(
    w: "Walker", item: Value, site: Site, *, stacks: bool, is_on_host: bool, depth: int = 0
) -> Value:
    """A new batch of some items. With `is_on_host`, how it is loaded shows that none is on a card."""

    def inner(value: Value) -> Value:
        return collated(w, value, site, stacks=stacks, is_on_host=is_on_host, depth=depth + 1)

    def fresh(place: Value) -> Value:
        is_host = isinstance(place, Placement) and place.kind == HOST and places.is_known(w, place)
        is_unknown = not isinstance(place, Placement) or not places.is_known(w, place)
        return places.new(w, HOST, site, _GIVES) if is_host or (is_on_host and is_unknown) else place

    def one(value: Value) -> Value:
        if isinstance(value, Sequence) and depth < _MAX_DEPTH:
            items = containers.known_items(w, value)
            return sequence(w, "list", map(inner, items.values), items.complete)
        if isinstance(value, Mapping) and depth < _MAX_DEPTH:
            made = containers.new_mapping(w, site)
            made.slots.update((key, inner(each)) for key, each in containers.entries(w, value))
            if not containers.is_closed(value):
                made.slots[OPEN] = Const(True)
            return made
        if isinstance(value, Unknown) and (shape := places.form_of(value)):
            dims = shape.dims + 1 if stacks else shape.dims
            stacked = (
                places.form("batch", dims) if shape.kind == "moved" else places.form_taken_from(shape, dims)
            )
            found = [each.placement for each in places.sides(w, value)]
            place = places.place_of(w, value) if len(found) > 1 else fresh(found[0] if found else MISSING)
            return places.tensor(w, place, stacked)
        if stacks and type_of(value) in _NUMBERS:
            return places.tensor(w, places.new(w, HOST, site, _GIVES), places.form("tensor", 1))
        is_unknown = isinstance(value, Unknown) and value.type is None
        if is_unknown and (is_on_host or (stacks and is_host_data(w, value))):
            return places.tensor(w, places.new(w, HOST, site, _GIVES), places.form("batch", int(stacks)))
        return w.unknown() if isinstance(value, (Unknown, Const, Sequence, Mapping)) else value

    return w.map(item, one)


def made_on_host(w: "Walker", fact: OperationFact, site: Site) -> Unknown:
    return places.tensor(w, places.new(w, HOST, site, "makes tensors on the host"), places.form(fact.gives))


def pin(w: "Walker", batch: Value, loader: Site, keyword: str) -> None:
    if side := meetings.on_card(w, meetings.Given(places.sides(w, batch))):
        event = PinnedOnDevice(site=loader, trace=w.trace(), tensor=side.placement, keyword=keyword)
        meetings.report(w, event, loader, places.conditions(w, side.guard))


def member(w: "Walker", whole: Unknown, key: object, *, is_field: bool) -> Unknown:
    """A field keeps its dimensions. Any other item may be a row, which has one less."""
    shape = places.form_of(whole)
    assert shape is not None
    kind = "tensor" if shape.kind == "tensors" else shape.kind
    dims = shape.dims - 1 if shape.kind == "batch" and not is_field else shape.dims
    place = places.place_of(w, whole)
    if isinstance(place, Placement) and place.kind == HOST:  # Each part can be moved, or forgotten, alone.
        own = places.new(w, HOST, place.site, place.message)
        own.whole, own.part = place, key
        place = own
    return places.tensor(w, place, places.form(kind, dims), key=hash(("member", whole.key, key)))


def method(w: "Walker", whole: Unknown, call: Arguments) -> Value | None:
    """What a dict's methods give."""
    if call.method in ("pop", "get") and len(call.positional) == 1:
        return member(w, whole, key_of(call.positional[0]), is_field=True)
    if call.method in ("values", "items"):
        value = member(w, whole, call.method, is_field=True)
        sample = sequence(w, "tuple", [w.unknown("str"), value]) if call.method == "items" else value
        return sequence(w, "iterator", [sample], complete=False)
    if call.method == "update":
        w.store.set(whole, PLACE, MISSING)
    return None
