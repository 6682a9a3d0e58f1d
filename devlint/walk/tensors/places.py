"""Give a value a place, and read it again.

`devices/placement.py` says where a value *may* live, which is what a fork needs. This says where it is
*known* to live, which is what a finding about a tensor needs. So whatever the walk cannot follow casts a
doubt here, and a doubted place counts as unknown.
"""

from collections.abc import Iterable, Iterator, Sized
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from devlint.model.placements import CUDA, HOST, Form, Placement
from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    Assumption,
    Cell,
    Choice,
    Guard,
    Held,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.assumptions import subjects_of
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import FORM, ITEMS, PLACE, Note, is_program_key

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

TENSORS = ("tensor", "parameter", "buffer")
"""The forms that are surely one tensor."""
COLLECTIONS = ("tensors", "batch")
"""The forms that are, or may be, several."""
_LEFT_WHEN = Note[list[Guard]]("left when")
"""Of one tensor on a card: the paths on which a copy was taken to the host."""
_MAX_DIMS = 4
_MAX_DEPTH = 3
_MAX_PLACES = 4


class Tensors:
    """What a walk knows of places that no branch undoes."""

    def __init__(self) -> None:
        self.clock = 0
        """How many placements have been made. Each is `born` at a reading of it."""
        self.has_used_a_card = False
        self.forgotten_before = 0
        """Placements that were born earlier count as unknown."""
        self.host_forgotten_before = 0
        self.layers_forgotten_before = 0
        """The same, for weights on the host."""
        self.plain_options: set[int] = set()
        """The keys of the options whose names say nothing of devices."""
        self.device_options: set[int] = set()
        """The keys of the others."""
        self.derived: set[int] = set()
        """The keys of what unknown calls made of tensors, which may be tensors anywhere."""
        self.converted: set[int] = set()
        """The keys of the arrays that were made of tensors."""
        self.host_type_tests: set[int] = set()
        """The keys of the answers to whether some unknown value is an array or a number."""
        self.device_questions: set[int] = set()
        """The keys of the answers to where a tensor on the host lives. Code that asks has cared for both."""
        self.reassigned: set[str] = set()
        """Attributes that were assigned on an object that may be any."""


class Side(NamedTuple):
    """One place that a value, or an item of it, can have."""

    guard: Guard
    placement: Placement
    cell: Cell
    is_item: bool = False
    """The value is a list, tuple or dict, and `cell` is in it."""

    @property
    def dims(self) -> int:
        shape = form_of(self.cell)
        return shape.dims if shape else _MAX_DIMS


@cache
def form(kind: str, dims: int = 0) -> Form:
    usable = min(max(dims, 0), _MAX_DIMS)
    return Form(kind, dims) if dims == usable else form(kind, usable)


def form_taken_from(shape: Form, dims: int) -> Form:
    """A copy or an item of a parameter or a buffer is a plain tensor."""
    return form("tensor" if shape.kind in TENSORS else shape.kind, dims)


def form_of(value: Value | None) -> Form | None:
    found = value.slots.get(FORM) if isinstance(value, Cell) else None
    return found if isinstance(found, Form) else None


def is_among(value: Value | None, kinds: tuple[str, ...]) -> bool:
    found = form_of(value)
    return found is not None and found.kind in kinds


def has_form(w: "Walker", value: Value | None) -> bool:
    if type(value) is Choice:
        return any(form_of(each) for _, each in w.store.options(value))
    return type(value) is Unknown and FORM in value.slots


def new(w: "Walker", kind: str | None, site: Site, message: str, card: int | None = None) -> Placement:
    state = w.part(Tensors)
    if not state.clock:
        w.store.see_alternatives = partial(_weigh_alternatives, state, w.store.path.log)
    state.clock += 1
    state.has_used_a_card |= kind == CUDA
    return Placement(kind, site, message, state.clock, card, depth=len(w.store.path.log))


def give(cell: Cell, place: Value, shape: Form) -> None:
    """Only for a cell that was just made."""
    cell.slots[PLACE], cell.slots[FORM] = place, shape


def tensor(
    w: "Walker", place: Value, shape: Form, like: Cell | None = None, key: int | None = None
) -> Unknown:
    made = w.unknown(key=key)
    made.optional = False
    give(made, place, shape)
    if like is not None:
        inherit(made, like)
    return made


def note_left_host(value: Value, path: Guard) -> None:
    """Where a value is moved on one side of a condition, the other side may be for another machine."""
    for each in placements(value) if path else ():
        if each.kind == HOST:
            each.moved_when.append(path)


def inherit(made: Cell, source: Cell) -> None:
    if left := left_when(source):
        made.slots[_LEFT_WHEN.at(0)] = Held(list(left))


def left_when(cell: Cell) -> list[Guard]:
    """The paths on which a tensor on a card was copied to the host."""
    held = cell.slots.get(_LEFT_WHEN.at(0))
    return held.content if isinstance(held, Held) and isinstance(held.content, list) else []


def left_when_from_now(cell: Cell) -> list[Guard]:
    """The list itself, to which later moves add."""
    if _LEFT_WHEN.at(0) not in cell.slots:
        cell.slots[_LEFT_WHEN.at(0)] = Held([])
    return left_when(cell)


def choice(options: list[tuple[Guard, Value]]) -> Value:
    """Unlike a merge, this casts no doubt, and a single option keeps its guard."""
    unique = list(dict.fromkeys(options))[:_MAX_PLACES]
    return Choice((*unique, ((), MISSING)))


def place_of(w: "Walker", cell: Cell) -> Value:
    """A `Placement`, `MISSING`, or a choice of those."""
    place = w.store.get(cell, PLACE)
    if type(place) is Choice and any(isinstance(each, Cell) for _, each in place.options):
        return MISSING
    return w.store.get(place, PLACE) if isinstance(place, Cell) else place


def is_known(w: "Walker", placement: Placement) -> bool:
    state = w.part(Tensors)
    return (
        placement.kind is not None
        and not placement.is_doubted
        and placement.born >= state.forgotten_before
        and (placement.kind != HOST or placement.born >= state.host_forgotten_before)
        and not (placement.holding and placement.holding.name in state.reassigned)
        and (placement.whole is None or is_known(w, placement.whole))
    )


def sides(w: "Walker", value: Value | None, depth: int = 0) -> list[Side]:
    """Each place that a value can have on the current path, looking into lists, tuples and dicts."""
    found: list[Side] = []
    for guard, option in w.cases(value) if value is not None else ():
        if isinstance(option, (Unknown, Instance)):
            if PLACE in option.slots:
                places = w.store.options(place_of(w, option))
                found += [Side(guard + own, each, option) for own, each in places if type(each) is Placement]
        elif isinstance(option, (Sequence, Mapping)) and depth < _MAX_DEPTH:
            inner = _sides_of_items(w, option, depth + 1)
            found += [each._replace(guard=guard + each.guard, is_item=True) for each in inner]
    return found


def _sides_of_items(w: "Walker", holder: Sequence | Mapping, depth: int) -> Iterator[Side]:
    if isinstance(holder, Mapping):
        for _, value in containers.entries(w, holder):
            yield from sides(w, value, depth)
        return
    for guard, items in w.cases(w.store.get(holder, ITEMS)):
        if isinstance(items, Items):
            found = [sides(w, each, depth) for each in items.values]
            if items.complete or _are_alike(found):
                yield from (side._replace(guard=guard + side.guard) for each in found for side in each)


def _are_alike(samples: list[list[Side]]) -> bool:
    """Samples have lost the conditions under which each is in the list, so they count only if they agree."""
    every = [side for each in samples for side in each]
    kinds = {side.placement.kind for side in every} - {None}
    return all(samples) and len(kinds) < 2 and not any(left_when(side.cell) for side in every)


def cells_in(w: "Walker", values: Iterable[Value], depth: int = 0) -> Iterator[Unknown | Instance]:
    """The objects that some values can be or hold, on any path."""
    for value in values:
        if isinstance(value, (Unknown, Instance)):
            yield value
        elif type(value) is Choice:
            yield from cells_in(w, [each for _, each in value.options], depth)
        elif type(value) is Items:
            yield from cells_in(w, value.values, depth)
        elif isinstance(value, (Sequence, Mapping)) and depth < _MAX_DEPTH:
            is_list = isinstance(value, Sequence)
            inner = [each for key, each in value.slots.items() if is_list or is_program_key(key)]
            yield from cells_in(w, inner, depth + 1)


def placements(value: Value | None) -> list[Placement]:
    """Every placement that a value has, on any path."""
    if isinstance(value, Cell):
        return placements(value.slots.get(PLACE))
    if isinstance(value, Choice):
        return [each for _, option in value.options for each in placements(option)]
    return [value] if isinstance(value, Placement) else []


def doubt(value: Value) -> None:
    """What was on the host may be there no longer."""
    for each in placements(value):
        each.is_doubted |= each.kind == HOST


def note_size_asked(value: Value | None) -> None:
    """An empty tensor whose size is looked at stands for "nothing yet", and is then left out."""
    for each in placements(value):
        each.is_doubted |= each.is_empty


def forget_host(w: "Walker") -> None:
    state = w.part(Tensors)
    state.host_forgotten_before = state.clock + 1


def forget_all(w: "Walker") -> None:
    state = w.part(Tensors)
    state.forgotten_before = state.clock + 1


def note_derived(w: "Walker", given: Iterable[Value], result: Value) -> None:
    """What an unknown call makes of a tensor may be a tensor on any device."""
    if any(FORM in each.slots for each in cells_in(w, given)):
        made = (each for _, each in w.store.options(result) if isinstance(each, Unknown))
        w.part(Tensors).derived.update(each.key for each in made)


def conditions(w: "Walker", *more: Guard) -> Guard:
    """What is assumed here and could be about the machine."""
    plain = w.part(Tensors).plain_options
    assumed = (each for guard in (w.store.path.log, *more) for each in guard)
    return tuple([each for each in assumed if type(each) is Assumption and each.subject not in plain])


def _weigh_alternatives(state: Tensors, path: Sized, alternatives: list[tuple[Guard, Value]]) -> None:
    """A value that is on a card on one path and on the host on another may be meant for two machines.

    Programs test for a card in many ways, such as `args.cuda` here and `args.gpu >= 0` there, which agree
    when they run. So the host's side is doubted, unless only options about something else choose it.
    """
    found = [(guard, each) for guard, value in alternatives for each in placements(value)]
    moved = [guard for guard, each in found if each.kind in (CUDA, None) and not each.failed]
    _note_host_copies(state, alternatives)
    moved += [guard for guard, each in alternatives if type(each) is Unknown and each.key in state.derived]
    for guard, each in found if moved else ():
        if guard and subjects_of([guard]) <= state.plain_options:
            continue
        if each.kind == HOST:
            each.is_doubted = True
        elif each.failed and each.failed.depth > len(path):  # It was made for this path alone.
            each.failed.moved_when += [own for own in moved if own != guard]


def _note_host_copies(state: Tensors, alternatives: list[tuple[Guard, Value]]) -> None:
    """Likewise, a tensor that is replaced by a copy on the host on some paths may be read only on those."""
    on_cards = [(each, value) for _, value in alternatives for each in placements(value) if each.kind == CUDA]
    for guard, copy in alternatives if on_cards else ():
        assumed = tuple([each for each in guard if type(each) is Assumption])
        if subjects_of([assumed]) <= state.plain_options:
            continue
        is_array = type(copy) is Unknown and copy.key in state.converted
        born = max((each.born for each in placements(copy) if each.kind == HOST and each.is_copy), default=0)
        for placement, value in on_cards:
            if (is_array or born > placement.born) and isinstance(value, Cell) and value is not copy:
                left_when_from_now(value).append(assumed)
