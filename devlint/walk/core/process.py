"""The state of one process: its milestones, its environment and what else the walk notes about it."""

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.index.effects import Effects
from devlint.model.entries import Launch
from devlint.model.events import DeviceUse, EnvWrite, Reached, WorkersStarted
from devlint.model.values import Cell, Guard, Value
from devlint.walk.core.objects import Module
from devlint.walk.core.slots import Note

if TYPE_CHECKING:
    pass


WRITE = Note[EnvWrite]("write")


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
        """Those that have been imported, by top-level name and by file."""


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
        """What is followed in this process, whatever the walk's demand."""
        self.is_worker = False
        self.generation = 0
        self.branch_depth = 0
        """How many branches were running when it started."""
        self.started_by: WorkersStarted | None = None
        self.inherited: dict[object, Value] = {}
        """The parent's milestones when it started this process."""
        self.shares_driver = False
        self.uses: list[DeviceUse] = []
        self.ever_reached: dict[str, Reached] = {}
        """On any path, even one that has ended."""
        self.last_assumed: Guard = ()
        """For a worker: the conditions of the path on which it ended."""
        self.assigned_globals: set[tuple[int, str]] = set()

    def state(self) -> Hashable:
        """Equal as long as nothing has happened to the process."""
        cells = (self.milestones, self.environment, self.writes, self.notes)
        return self.is_worker, *(tuple(cell.slots.items()) for cell in cells)
