"""The state of a walk, and how paths part and meet again.

There is one heap. A branch runs on it, is undone from a trail of writes, and its results are written back as
choices, each guarded by the conditions of its path. So the cost grows with the code, not with the number of
paths, and values from branches that exclude each other are never combined.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from devlint.flow.assumptions import Assumptions, common, either, subjects_of
from devlint.model.values import MISSING, NONE, Assumption, Cell, Choice, Const, Guard, Items, Unknown, Value

_MAX_CHOICES = 8
_MAX_COARSE_CHOICES = 3
_MAX_GUARD = 10


class PathEnd(Exception):
    """The current path goes no further from here."""


class Mark(NamedTuple):
    writes: int
    assumptions: int


class Store:
    def __init__(self) -> None:
        self.path = Assumptions()
        self.epoch = 0
        self.is_coarse = False
        """Values that take many forms become unknown sooner. The state of the process is never coarse."""
        self.trail: list[tuple[Cell, object, Value]] = []

    def set(self, cell: Cell, slot: object, value: Value) -> None:
        if cell.birth < self.epoch:  # No undo can concern a cell that is younger than the last branch.
            self.trail.append((cell, slot, cell.slots.get(slot, MISSING)))
        cell.slots[slot] = value

    def get(self, cell: Cell, slot: object) -> Value:
        value = cell.slots.get(slot, MISSING)
        return self.narrow(value) if type(value) is Choice else value

    def present(self, cell: Cell, slot: object) -> Value:
        """A slot's content on the paths where it has any."""
        value = cell.slots.get(slot, MISSING)
        if type(value) is not Choice:
            return value
        return _chosen(value, [option for option in self.options(value) if option[1] is not MISSING])

    def options(self, value: Value) -> Sequence[tuple[Guard, Value]]:
        """What a value can be on the current path."""
        if type(value) is not Choice:
            return (((), value),)
        if value.subjects is None:
            value.subjects = subjects_of(guard for guard, _ in value.options)
        if self.path.about.keys().isdisjoint(value.subjects):
            return value.options
        possible = self.path.possible
        return [option for option in value.options if possible(option[0])]

    def narrow(self, value: Choice) -> Value:
        return _chosen(value, self.options(value))

    def merge(self, arms: Iterable[tuple[Guard, Value]]) -> Value:
        grouped: dict[object, list[tuple[Guard, Value]]] = {}
        for guard, value in arms:
            if type(value) is not Choice:
                grouped.setdefault(_identity(value), []).append((guard, value))
                continue
            denied = {(item[0], item[1], not item[2]) for item in guard if type(item) is Assumption}
            for inner, option in value.options:
                if denied.isdisjoint(inner):
                    both = guard + tuple([item for item in inner if item not in guard])
                    grouped.setdefault(_identity(option), []).append((both, option))
        if len(grouped) == 1:
            return self._one_of(*grouped.values())
        limit = _MAX_COARSE_CHOICES if self.is_coarse else _MAX_CHOICES
        is_sticky = any(group[0][1].sticky for group in grouped.values())
        if len(grouped) > limit and not is_sticky:
            lists = [group[0][1] for group in grouped.values() if type(group[0][1]) is Items]
            return Items(lists[0].values[:_MAX_CHOICES], complete=False) if lists else Unknown(self.epoch)
        combine = either if is_sticky or not self.is_coarse else common
        options = [
            (combine([guard for guard, _ in group])[-_MAX_GUARD:], self._one_of(group))
            for group in grouped.values()
        ]
        if len(options) > _MAX_CHOICES:
            options = sorted(options, key=lambda option: option[1].sticky)[:_MAX_CHOICES]
        return Choice(tuple(options)) if options else Unknown(self.epoch)

    def _one_of(self, group: list[tuple[Guard, Value]]) -> Value:
        """The value for alternatives that there is no use in telling apart."""
        first = group[0][1]
        if type(first) is not Unknown or all(
            type(value) is Unknown and value.key == first.key for _, value in group
        ):
            return first
        made = Unknown(self.epoch)
        made.key = hash(tuple([value.key for _, value in group if isinstance(value, Unknown)]))
        made.type = first.type
        return made

    def mark(self) -> Mark:
        return Mark(len(self.trail), len(self.path.log))

    def tick(self) -> int:
        self.epoch += 1
        return self.epoch

    def undo(self, mark: Mark, keep_born_since: int | None = None) -> None:
        trail = self.trail
        limit = self.epoch + 1 if keep_born_since is None else keep_born_since
        while len(trail) > mark.writes:
            cell, slot, old = trail.pop()
            if cell.birth >= limit:
                continue
            if old is MISSING:
                cell.slots.pop(slot, None)
            else:
                cell.slots[slot] = old
        self.path.restore(mark.assumptions)


def _identity(value: Value) -> object:
    if type(value) is Const and value.source is None and isinstance(value.value, str | int | None):
        return type(value.value), value.value, value.assumed
    if type(value) is Unknown and not (
        value.slots
        or value.is_notable
        or value.example
        or value.answers
        or value.parts
        or value.carries
        or value.source
    ):
        return ("unknown", value.type) if value.attribute is None else value
    return value


def _chosen(whole: Choice, options: Sequence[tuple[Guard, Value]]) -> Value:
    if len(options) == len(whole.options):
        return whole
    return Choice(tuple(options)) if len(options) > 1 else options[0][1] if options else MISSING


class _Arm(NamedTuple):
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
        changes = {
            (cell, slot): cell.slots.get(slot, MISSING)
            for cell, slot, _ in store.trail[self.mark.writes :]
            if cell.birth < limit
        }
        self.arms.append(_Arm(tuple(store.path.log[self.mark.assumptions :]), changes, result, store.epoch))
        store.tick()

    def join(self, *, exact: bool = False, ignore: Cell | None = None) -> Value:
        """Go on with all the recorded paths at once. With `exact`, remember which paths those are."""
        store, arms = self.store, self.arms
        if not arms:
            raise PathEnd
        store.undo(self.mark)
        guards = [arm.guard for arm in arms]
        shared = common(guards)
        store.path.assume(either(guards) if exact else shared)
        if shared:
            guards = [tuple(item for item in guard if item not in shared) for guard in guards]
        for place in {place: None for arm in arms for place in arm.changes}:
            cell, slot = place
            if cell is ignore:
                continue
            before = cell.slots.get(slot, MISSING)
            values = [
                (guard, arm.changes.get(place, before))
                for guard, arm in zip(guards, arms, strict=True)
                if cell.birth <= arm.epoch
            ]
            store.set(cell, slot, values[0][1] if len(values) == 1 else store.merge(values))
        if all(arm.result is arms[0].result for arm in arms):
            return arms[0].result
        return store.merge(zip(guards, (arm.result for arm in arms), strict=True))
