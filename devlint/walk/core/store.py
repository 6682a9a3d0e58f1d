"""The state of a walk, and how paths part and meet again.

There is one heap. A branch runs on it, is undone from a trail of writes, and its results are written back as
choices, each guarded by the conditions of its path. So the cost grows with the code, not with the number of
paths, and values from branches that exclude each other are never combined.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import filterfalse
from typing import cast

from msgspec import Struct

from devlint.model.values import (
    MISSING,
    NONE,
    AnyOf,
    Assumption,
    Cell,
    Choice,
    Const,
    Guard,
    Items,
    Unknown,
    Value,
)
from devlint.walk.core.assumptions import Assumptions, common, guard_key, subjects_of

_MAX_CHOICES = 8
_MAX_COARSE_CHOICES = 3
_MANY_ARMS = 16
_MAX_GUARD = 10
_MAX_STICKY_GUARD = 24
_PLAIN = (str, int, type(None))

_Alternative = tuple[Guard, Guard, Value]
"""The guard of a path, that of the option on it, and the value."""


class PathEnd(Exception):
    """The current path goes no further from here."""


Mark = tuple[int, int]
"""The lengths of the trail and of the assumptions. A plain tuple, since every call and branch makes one."""


class Skipped(Value, Struct, frozen=True):
    """What the code that a path has skipped may have done. Where paths meet, theirs are added up."""

    effects: int = 0
    again: int = 0
    """Those that some path had already had."""


class Watch:
    """What some code has looked at."""

    def __init__(self, since: int) -> None:
        self.since = since
        """The epoch in which the code began. Younger cells are its own."""
        self.asked = 0
        """The effects that it asked about."""
        self.effects = 0
        """Its milestones, its uses of a device in a child, and all that the code it skipped may do."""
        self.reads: dict[tuple[Cell, object], Value] = {}
        """What each slot held when it was first read."""
        self.subjects: set[int] = set()
        """The unknown values whose assumptions decided something."""
        self.is_of_process = False
        """It has done something that is noted for each process by itself."""
        self.runs_unseen_code = False


class Store:
    def __init__(self) -> None:
        self.path = Assumptions()
        self.watch: Watch | None = None
        self.epoch = 0
        self.is_coarse = False
        """Values that take many forms become unknown sooner. The state of the process is never coarse."""
        self.forgotten: list[Value] = []
        """The alternatives that only a coarse merge has lost, until the walk has looked at them."""
        self.unrepeatable = 0
        """Counts what was made or noted outside the trail. A call that adds to it cannot be reused."""
        self.trail: list[tuple[Cell, object, Value]] = []
        self.skips = Cell(-1)
        self.skips.exact, self.skips.slots[Skipped] = True, Skipped()

    @property
    def skipped(self) -> Skipped:
        return cast(Skipped, self.skips.slots[Skipped])

    def note_skipped(self, effects: int, again: int = 0) -> None:
        old = self.skipped
        if effects & ~old.effects or again & ~old.again:
            self.set(self.skips, Skipped, Skipped(old.effects | effects, old.again | again))

    def set(self, cell: Cell, slot: object, value: Value) -> None:
        if cell.birth < self.epoch:  # No undo can concern a cell that is younger than the last branch.
            self.trail.append((cell, slot, cell.slots.get(slot, MISSING)))
        cell.slots[slot] = value

    @contextmanager
    def watching(self) -> Iterator[Watch]:
        outer, inner = self.watch, Watch(self.tick())
        self.watch, self.path.deciding = inner, inner.subjects
        try:
            yield inner
        finally:
            self.watch, self.path.deciding = outer, outer.subjects if outer else None
            if outer:
                for place, value in inner.reads.items():
                    if place[0].birth < outer.since:
                        outer.reads.setdefault(place, value)
                outer.asked |= inner.asked
                outer.effects |= inner.effects
                outer.subjects |= inner.subjects
                outer.is_of_process |= inner.is_of_process
                outer.runs_unseen_code |= inner.runs_unseen_code

    def note_read(self, cell: Cell, slot: object) -> None:
        """Call it only while there is a `watch`."""
        assert self.watch is not None
        if cell.birth < self.watch.since:
            self.watch.reads.setdefault((cell, slot), cell.slots.get(slot, MISSING))

    def note_effects(self, effects: int) -> None:
        if self.watch is not None:
            self.watch.effects |= effects

    def note_as_of_process(self) -> None:
        """The running code does something that is noted for each process by itself."""
        if self.watch is not None:
            self.watch.is_of_process = True

    def get(self, cell: Cell, slot: object) -> Value:
        if self.watch is not None:
            self.note_read(cell, slot)
        value = cell.slots.get(slot, MISSING)
        return self.narrow(value) if type(value) is Choice else value

    def present(self, cell: Cell, slot: object) -> Value:
        """A slot's content on the paths where it has any."""
        if self.watch is not None:
            self.note_read(cell, slot)
        value = cell.slots.get(slot, MISSING)
        if type(value) is not Choice:
            return value
        return self._chosen(value, tuple([each for each in self.options(value) if each[1] is not MISSING]))

    def options(self, value: Value) -> tuple[tuple[Guard, Value], ...]:
        """What a value can be on the current path."""
        if type(value) is not Choice:
            return (((), value),)
        path = self.path
        if value.seen_on is None or not path.still_has(value.seen_on):
            if value.subjects is None:
                value.subjects = subjects_of([guard for guard, _ in value.options])
            value.seen_on, value.possible = path.basis(value.subjects), value.options
            if value.seen_on[0]:
                value.possible = tuple([option for option in value.options if path.allows(option[0])])
        return value.possible

    def narrow(self, value: Choice) -> Value:
        return self._chosen(value, self.options(value))

    def _chosen(self, whole: Choice, options: tuple[tuple[Guard, Value], ...]) -> Value:
        if len(options) == len(whole.options):
            return whole
        if len(options) > 1:
            return Choice(options, whole.subjects, whole.seen_on, options)
        return options[0][1] if options else MISSING

    def merge(self, arms: Iterable[tuple[Guard, Value]]) -> Value:
        grouped = _grouped(arms)
        if len(grouped) == 1:
            return self._one_of(grouped[0])
        is_sticky = any(group[0][2].sticky for group in grouped)
        if len(grouped) > (_MAX_COARSE_CHOICES if self.is_coarse else _MAX_CHOICES) and not is_sticky:
            if len(grouped) <= _MAX_CHOICES:
                self.forgotten += [first for (_, _, first), *_ in grouped]
            lists = [first for (_, _, first), *_ in grouped if type(first) is Items]
            return Items(lists[0].values[:_MAX_CHOICES], complete=False) if lists else Unknown(self.epoch)
        # A condition is known by its guards, which must be the same each time that it is worked out.
        is_exact = is_sticky or not self.is_coarse or any(_is_flag(group[0][2]) for group in grouped)
        combine = self.path.either if is_exact else common
        limit = _MAX_STICKY_GUARD if is_sticky else _MAX_GUARD
        options = []
        for group in grouped:
            if len(group) == 1:
                guard, value = _guard_of(group[0]), group[0][2]
            else:
                guard, value = combine(list(map(_guard_of, group))), self._one_of(group)
            options.append((guard if len(guard) <= limit else _shortened(guard, limit), value))
        if len(options) > _MAX_CHOICES:
            options = sorted(options, key=lambda option: option[1].sticky)[:_MAX_CHOICES]
        return Choice(tuple(options)) if options else Unknown(self.epoch)

    def _one_of(self, group: list[_Alternative]) -> Value:
        """The value for alternatives that there is no use in telling apart."""
        first = group[0][2]
        if type(first) is not Unknown or len(group) == 1:
            return first
        keys = [value.key for _, _, value in group if isinstance(value, Unknown)]
        if keys.count(first.key) == len(keys):
            return first
        made = Unknown(self.epoch)
        made.slots.update(first.slots)
        made.key = hash(("one of", *keys, *[guard_key(outer + inner) for outer, inner, _ in group]))
        made.type, made.computed_from = first.type, first
        return made

    def mark(self) -> Mark:
        return len(self.trail), len(self.path.log)

    def written_since(self, mark: Mark) -> list[tuple[Cell, object, Value]]:
        """Each slot that was set, with what it held before."""
        return self.trail[mark[0] :]

    def held_at(self, mark: Mark) -> dict[tuple[Cell, object], Value]:
        """What each slot that has been set since a mark held there."""
        held: dict[tuple[Cell, object], Value] = {}
        for cell, slot, old in self.written_since(mark):
            held.setdefault((cell, slot), old)
        return held

    def tick(self) -> int:
        self.epoch += 1
        return self.epoch

    def undo(self, mark: Mark, keep_born_since: int | None = None) -> None:
        trail = self.trail
        limit = self.epoch + 1 if keep_born_since is None else keep_born_since
        writes, assumptions = mark
        while len(trail) > writes:
            cell, slot, old = trail.pop()
            if cell.birth >= limit:
                continue
            if old is MISSING:
                cell.slots.pop(slot, None)
            else:
                cell.slots[slot] = old
        self.path.restore(assumptions)


def _grouped(arms: Iterable[tuple[Guard, Value]]) -> list[list[_Alternative]]:
    """The alternatives that their paths allow, with those that are alike together."""
    grouped: dict[object, list[_Alternative]] = {}
    for guard, value in arms:
        if type(value) is not Choice:
            grouped.setdefault(_identity(value), []).append((guard, (), value))
            continue
        denied = {item.negated() for item in guard if type(item) is Assumption}
        for inner, option in value.options:
            if not denied or denied.isdisjoint(inner):
                grouped.setdefault(_identity(option), []).append((guard, inner, option))
    return list(grouped.values())


def _pooled(
    arms: list[tuple[Guard, Value]], known: dict[tuple[int, ...], Guard]
) -> list[tuple[Guard, Value]]:
    """Make one arm of many that hold the very same value. A handler can have hundreds, for each slot."""
    holding: dict[int, list[tuple[Guard, Value]]] = {}
    for arm in arms:
        holding.setdefault(id(arm[1]), []).append(arm)
    pooled = []
    for alike in holding.values():
        if len(alike) <= _MANY_ARMS:
            pooled += alike
            continue
        key = tuple([id(guard) for guard, _ in alike])
        if key not in known:
            known[key] = common([guard for guard, _ in alike])
        pooled.append((known[key], alike[0][1]))
    return pooled


def _guard_of(alternative: _Alternative) -> Guard:
    outer, inner, _ = alternative
    return outer + tuple(filterfalse(outer.__contains__, inner)) if inner else outer


def _is_flag(value: Value) -> bool:
    return (
        type(value.value) is bool if type(value) is Const else type(value) is Unknown and value.type == "bool"
    )


def _shortened(guard: Guard, limit: int) -> Guard:
    """Keep both ends: the outermost conditions are those that a caller's other branches deny."""
    plain = {item for item in guard if type(item) is Assumption}
    kept = tuple(
        [item for item in guard if type(item) is not AnyOf or not any(map(plain.issuperset, item.options))]
    )
    return kept if len(kept) <= limit else kept[: limit // 2] + kept[-limit // 2 :]


def is_featureless(value: Unknown) -> bool:
    return not (
        value.slots
        or value.is_notable
        or value.hidden_calls
        or value.example
        or value.answers
        or value.parts
        or value.carries
        or value.source
    )


def _identity(value: Value) -> object:
    if type(value) is Const and value.source is None and isinstance(value.value, _PLAIN):
        return type(value.value), value.value, value.assumed
    if type(value) is Unknown and is_featureless(value):
        return ("unknown", value.type) if value.attribute is None else value
    return value


class _Arm(Struct, eq=False):
    guard: Guard
    changes: dict[tuple[Cell, object], Value]
    result: Value
    epoch: int


class Junction:
    """A point where paths meet: the end of an `if`, a loop or a function, or an exception handler."""

    __slots__ = ("arms", "mark", "store")

    def __init__(self, store: Store) -> None:
        self.store = store
        self.mark = store.mark()
        self.arms: list[_Arm] = []

    def arrive(self, result: Value = NONE, own_since: int | None = None) -> None:
        """Record the current path. Cells born since `own_since` are its own, and need no merging."""
        store = self.store
        limit = store.epoch + 1 if own_since is None else own_since
        writes, assumptions = self.mark
        changes = {
            (cell, slot): cell.slots.get(slot, MISSING)
            for cell, slot, _ in store.trail[writes:]
            if cell.birth < limit
        }
        self.arms.append(_Arm(tuple(store.path.log[assumptions:]), changes, result, store.epoch))
        store.tick()

    def join(self, *, exact: bool = False, ignore: Cell | None = None) -> Value:
        """Go on with all the recorded paths at once. With `exact`, remember which paths those are."""
        store, arms = self.store, self.arms
        if not arms:
            raise PathEnd
        store.undo(self.mark)
        guards = [arm.guard for arm in arms]
        shared = common(guards)
        store.path.assume(store.path.either(guards) if exact else shared)
        if shared:
            guards = [tuple(filterfalse(shared.__contains__, guard)) for guard in guards]
        paths = list(zip(guards, arms, strict=True))
        places: dict[tuple[Cell, object], Value] = {}
        for arm in arms:
            places |= arm.changes
        pooled_guards: dict[tuple[int, ...], Guard] = {}
        for place in places:
            cell, slot = place
            if cell is ignore:
                continue
            if cell is store.skips:
                for skipped in cast(
                    "list[Skipped]", [arm.changes[place] for arm in arms if place in arm.changes]
                ):
                    store.note_skipped(skipped.effects, skipped.again)
                continue
            before = cell.slots.get(slot, MISSING)
            values = [
                (guard, arm.changes.get(place, before)) for guard, arm in paths if cell.birth <= arm.epoch
            ]
            if cell.is_local:
                values = [each for each in values if each[1] is not MISSING] or [((), MISSING)]
            if len(values) > _MANY_ARMS:
                values = _pooled(values, pooled_guards)
            store.set(cell, slot, values[0][1] if len(values) == 1 else store.merge(values))
        for arm in arms:
            if arm.result is not arms[0].result:
                return store.merge([(guard, each.result) for guard, each in paths])
        return arms[0].result
