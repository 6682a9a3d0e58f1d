"""What a module holds, and what moves with it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from devlint.index.effects import PLACES
from devlint.model.facts import OperationFact
from devlint.model.placements import CUDA, HOST, Holding, Placement
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Cell, Held, Mapping, Sequence, Unknown, Value
from devlint.walk.core.objects import Function, Instance
from devlint.walk.core.slots import PLACE, Note
from devlint.walk.python import attributes, calls
from devlint.walk.tensors import places
from devlint.walk.tensors.places import Side, Tensors

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MODULE = Note["Record"]("module", PLACES)
_MAX_OWNERS = 8


@dataclass(eq=False)
class Record:
    """No branch undoes it: what a module holds on any path moves with it, which errs on the quiet side."""

    cell: Unknown | Instance
    fact: OperationFact | None = None
    """How its library's class behaves."""
    parent: "Record | None" = None
    members: dict[Cell, None] = field(default_factory=dict)
    """Its children and parameters."""
    buffers: set[str] = field(default_factory=set)
    plain: list[tuple[Value, Holding]] = field(default_factory=list)
    """The tensors, lists and dicts that it has as ordinary attributes."""
    content: Sequence | Mapping | None = None
    """The children of a container."""
    wrapped: Value | None = None
    moves_inputs: bool = False
    moved_to: Placement | None = None


class _Holders:
    def __init__(self) -> None:
        self.of: dict[Placement, Record] = {}
        """The module that has something from there as an ordinary attribute."""


def record_of(value: Value | None) -> Record | None:
    held = value.slots.get(_MODULE) if isinstance(value, Cell) else None
    return held.content if isinstance(held, Held) and isinstance(held.content, Record) else None


def declare(w: "Walker", cell: Unknown | Instance, fact: OperationFact | None = None) -> Record:
    record = record_of(cell) or Record(cell)
    record.fact = fact or record.fact
    cell.slots[_MODULE] = Held(record)
    w.store.unrepeatable += 1
    return record


def adopt(w: "Walker", parent: Record, values: Iterable[Value]) -> None:
    """Register the modules and parameters among some values."""
    for cell in places.cells_in(w, values):
        child = record_of(cell)
        if child or places.is_among(cell, ("parameter",)):
            parent.members[cell] = None
            w.store.unrepeatable += 1
        elif parent.content is not None and places.form_of(cell):
            places.doubt(cell)  # A container makes a parameter of it.
        if child and child.parent is None and child is not _root(parent):
            child.parent = parent


def assign(w: "Walker", owner: Record, name: str | None, value: Value, statement: Site) -> None:
    """An attribute of a module is assigned."""
    for _, each in w.store.options(value):
        if isinstance(each, (Sequence, Mapping)):
            if name:
                owner.plain.append(
                    (each, Holding(statement, name, "dict" if isinstance(each, Mapping) else "list"))
                )
        elif record_of(each) or places.is_among(each, ("parameter",)):
            adopt(w, owner, [each])
        elif places.is_among(each, ("buffer",)) and name:
            owner.buffers.add(name)
        elif places.form_of(each) and name is None:
            places.doubt(each)
        elif places.form_of(each) and name and name not in owner.buffers:
            owner.plain.append((each, Holding(statement, name)))


def family(record: Record) -> list[Record]:
    """A module and all that are registered under it."""
    found = {record: None}
    pending = [record]
    while pending:
        for member in pending.pop().members:
            if (child := record_of(member)) and child not in found:
                found[child] = None
                pending.append(child)
    return list(found)


def weights(record: Record) -> Iterator[Cell]:
    """The layers and parameters under a module."""
    for each in family(record):
        if PLACE in each.cell.slots:
            yield each.cell
        yield from (member for member in each.members if record_of(member) is None)


def move(w: "Walker", record: Record, place: Value, site: Site) -> None:
    target = next(iter(places.placements(place)), None)
    w.store.unrepeatable += 1
    path = places.conditions(w)
    leaves_host = any(each.kind != HOST for each in places.placements(place))
    for cell in list(weights(record)):
        if leaves_host:
            places.note_left_host(cell, path)
        if not isinstance(cell.slots[PLACE], Cell):
            w.store.set(cell, PLACE, place)
    for each in family(record):
        each.moved_to = target
        for name in sorted(each.buffers):
            _move_buffer(w, each.cell, name, place)
        _note_left_behind(w, each)
        _run_move_hooks(w, each, site)


def _run_move_hooks(w: "Walker", record: Record, site: Site) -> None:
    """A class may override what a move runs, to take its plain attributes along."""
    if not isinstance(record.cell, Instance):
        return
    for name in w.catalog.names("run_by_move"):
        if method := attributes.find_method(w, record.cell, name):
            calls.call(w, method, calls.with_unknown_arguments(site))
            doubt_attributes(w, record)


def _move_buffer(w: "Walker", module: Cell, name: str, place: Value) -> None:
    """A buffer is replaced, so an earlier alias of it stays behind."""

    def moved(old: Value) -> Value:
        if not isinstance(old, Unknown):
            return old
        shape = places.form_of(old)
        return places.tensor(w, place, places.form("tensor", shape.dims if shape else 0))

    w.store.set(module, name, w.map(w.store.get(module, name), moved))


def _note_left_behind(w: "Walker", record: Record) -> None:
    holders = w.part(_Holders).of
    for value, holding in record.plain:
        for cell in places.cells_in(w, [value]):
            child = record_of(cell)
            for each in weights(child) if child else (cell,):
                for placement in places.placements(each):
                    if placement.kind == HOST and placement not in holders:
                        holders[placement], placement.holding = record, holding


def holder_place(w: "Walker", placement: Placement) -> Placement | None:
    """The card to which a module went, when it left these values behind."""
    holder = w.part(_Holders).of.get(placement)
    return holder.moved_to if holder and holder.moved_to and holder.moved_to.kind == CUDA else None


def doubt(record: Record) -> None:
    """Something that the walk cannot follow may have moved a module."""
    for cell in weights(record):
        places.doubt(cell)
    for each in family(record):
        for name in each.buffers:
            places.doubt(each.cell.slots.get(name, MISSING))


def unplace(w: "Walker", record: Record) -> None:
    """Its weights may have been replaced by tensors from anywhere."""
    for cell in weights(record):
        w.store.set(cell, PLACE, MISSING)


def doubt_attributes(w: "Walker", record: Record) -> None:
    for cell in places.cells_in(w, [value for value, _ in record.plain]):
        if child := record_of(cell):
            doubt(child)
        else:
            places.doubt(cell)


def lose_sight(w: "Walker", values: Iterable[Value]) -> None:
    """Unknown code may move the modules that it is given, and change a batch in place."""
    if not w.part(Tensors).clock:
        return
    for value in values:
        for cell in places.cells_in(w, [value]):
            if record := record_of(cell):
                doubt(record)
                set_mode(w, record, None)
        for _, each in w.store.options(value):
            if places.is_among(each, places.COLLECTIONS):
                places.doubt(each)


def not_followed(w: "Walker", function: Function, arguments: Arguments) -> None:
    """A call that may move things makes every place unknown, unless the walk has seen what it does."""
    given = (*arguments.positional, *arguments.keywords.values())
    lose_sight(w, given)
    if not arguments.hidden_effects & PLACES:
        return
    if (function.definition.path, function.qualified_name) not in w.visited:
        places.forget_all(w)
        if w.budget.is_of_program and w.mode.is_reported and w.part(Tensors).has_used_a_card:
            w.give_up(arguments.site, "the budget for tensors ran out", is_budget=True)
    places.forget_host(w)  # It may move what its object keeps, as a cache that follows its input does.
    for cell in places.cells_in(w, given):
        is_unchangeable = cell in given and places.is_among(cell, places.TENSORS)
        if places.form_of(cell) and not is_unchangeable:
            cell.slots[PLACE] = MISSING


def set_mode(w: "Walker", record: Record, is_training: Value | None) -> None:
    """Many a model gives host values only when it is evaluated. None forgets the mode."""
    for name in w.catalog.names("training_flag"):
        for each in family(record):
            if isinstance(each.cell, Instance) and (is_training or name in each.cell.slots):
                w.store.set(each.cell, name, is_training or MISSING)


def behind(value: Value | None) -> Record | None:
    """The module that an unknown value was taken from, as `model.features[0]` is."""
    for _ in range(_MAX_OWNERS):
        if record := record_of(value):
            return record
        if not isinstance(value, Unknown) or places.form_of(value):
            return None
        made_by: Arguments | None = value.made_by
        value = value.receiver or (made_by.receiver if made_by and made_by.method else None)
    return None


def forget_layers(w: "Walker") -> None:
    """A module was moved, and it could be any."""
    w.part(Tensors).layers_forgotten_before = w.part(Tensors).clock + 1


def may_have_moved(w: "Walker", side: Side) -> bool:
    """After a move of a module that could be any, no older layer is known to be on the host."""
    is_weight = record_of(side.cell) is not None or side.placement.is_of_weights
    return is_weight and side.placement.born < w.part(Tensors).layers_forgotten_before


def cause_of(side: Side) -> object:
    """All the layers of a model that was never moved have one cause, and so have those of one plain list."""
    placement, record = side.placement, record_of(side.cell)
    if placement.holding:
        return placement.holding.statement
    return _root(record) if record and _root(record).moved_to is None else (placement.site, placement.part)


def _root(record: Record) -> Record:
    while record.parent is not None:
        record = record.parent
    return record
