"""The state of one process: its milestones, its environment and what else the walk notes about it."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from devlint.index.effects import Effects
from devlint.ir.resolver import SearchPath
from devlint.model.entries import Launch
from devlint.model.events import DeviceUse, EnvWrite, Reached, WorkersStarted
from devlint.model.facts import CONTEXT, DRIVER, HPU, TPU
from devlint.model.masks import MASK
from devlint.model.sites import Trace
from devlint.model.values import MISSING, Cell, Const, Guard, Held, Unknown, Value
from devlint.walk.core.objects import Module
from devlint.walk.core.slots import KeyedSlot, Note
from devlint.walk.core.store import Store

DEVICES = (DRIVER, CONTEXT, HPU, TPU)
_T = TypeVar("_T")
WRITE = Note[EnvWrite]("write")


class History(Note[_T]):
    """A note of where something first happened to a process. It changes no verdict on what comes later."""

    __slots__ = ()


class FixedMethod(NamedTuple):
    """A default start method that can no longer be changed."""

    method: Value
    trace: Trace

    def alike(self) -> object:
        return _alike(self.method)


class State(Cell):
    exact = True


class Program:
    """What a process shares with the workers that it starts."""

    def __init__(self, epoch: int, folder: Path) -> None:
        self.folder = folder
        """The entry script's folder."""
        self.script: Module | None = None
        self.launch: Launch | None = None
        """How a line of shell started it, if one did."""
        self.modules = State(epoch)
        """The modules that have been imported, by top-level name and by file."""


class Process:
    def __init__(self, epoch: int, program: Program) -> None:
        self.program = program
        self.milestones = State(epoch)
        self.environment = State(epoch)
        self.writes = State(epoch)
        """Under `WRITE`, the write that each variable's value came from."""
        self.notes = State(epoch)
        self.id = self.notes.key
        self.wanted: Effects = 0
        """The effects that are always followed in this process, besides those in the walk's `Demand`."""
        self.is_worker = False
        self.is_rank = False
        """It has joined a group whose ranks are compared, so it matters which values depend on the rank."""
        self.generation = 0
        self.branch_depth = 0
        """How many branches were running when it started."""
        self.started_by: WorkersStarted | None = None
        self.inherited: dict[object, Value] = {}
        """The parent's milestones when it started this process."""
        self.shares_driver = False
        self.uses: list[DeviceUse] = []
        self.ever_reached: dict[str, Reached] = {}
        """The milestones that were reached on any path, even one that has ended."""
        self.last_assumed: Guard = ()
        """For a worker: the conditions of the path on which it ended."""
        self.assigned_globals: set[tuple[int, str]] = set()

    @property
    def cells(self) -> tuple[State, ...]:
        return self.milestones, self.environment, self.writes, self.notes

    def state(self, store: Store) -> Hashable:
        """A key for the state that rules read without a call of `Demand.ask`.

        Two paths that lead to the same state give the same key.
        """
        found: set[object] = {name for name in DEVICES if store.present(self.milestones, name) is not MISSING}
        for name in WRITE.keys_in(self.writes):
            standing = WRITE.kept(store, self.writes, name)
            for each in standing:
                if (each.deadline or each.framework) and not each.used_here:  # A child may yet excuse it.
                    found.add((each.site, each.inherited, each.works_without_child))
                elif name == MASK:
                    found.add(each.site)
        for slot, value in self.notes.slots.items():
            if not _is_history(slot):
                found.update((slot, _alike(each)) for _, each in store.options(value) if each is not MISSING)
        start = self.started_by
        birth = start and (*start.held, None, *start.child_reached)
        kind = self.is_worker, start and start.data_workers
        return kind, self.shares_driver, birth, frozenset(found)

    def has_changed(
        self, store: Store, before: Mapping[tuple[Cell, object], Value], *, or_passed_more: bool = False
    ) -> bool:
        """Whether a device variable, a note or, if asked, a milestone can be what it was not `before`."""
        return any(
            not state_of_slot(store, cell.slots.get(slot, MISSING)) <= state_of_slot(store, old)
            for (cell, slot), old in before.items()
            if cell is self.writes
            or (cell is self.notes and not _is_history(slot))
            or (or_passed_more and cell is self.milestones)
        )


def state_of_slot(store: Store, value: Value) -> frozenset[object]:
    return frozenset([_alike(option) for _, option in store.options(value)])


def _is_history(slot: object) -> bool:
    return type(slot) is KeyedSlot and type(slot.family) is History


def _alike(value: Value) -> object:
    if isinstance(value, Held):
        content = value.content
        if hasattr(content, "alike"):
            return content.alike()
        return content if isinstance(content, (bool, SearchPath)) else value
    if isinstance(value, Reached):
        return Reached
    return repr(value.value) if isinstance(value, Const) else None if isinstance(value, Unknown) else value
