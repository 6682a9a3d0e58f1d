"""Keep the summaries of a project from one job to the next."""

from devlint.facts.catalog import Catalog
from devlint.model.entries import Setting
from devlint.model.findings import Edit
from devlint.model.project import Project
from devlint.pipeline.judge.workspace import Workspace
from devlint.summaries import Checker, Program

_KEPT = 80_000_000
"""Bytes of summaries that are kept. Past that they are dropped, and made again on demand."""
_KEPT_BESIDE_WALKS = 12_000_000
"""A walk needs few of them, and has the effect index to keep."""


class Checkers:
    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace
        self._unedited: dict[tuple[Catalog, Setting], Checker] = {}
        self._current = self._unedited
        self._edits: tuple[Edit, ...] = ()

    def start_job(self, edits: tuple[Edit, ...], *, is_walk: bool) -> None:
        """A fix that is tried has summaries of its own."""
        if edits != self._edits:
            self._edits, self._current = edits, {} if edits else self._unedited
        limit = _KEPT_BESIDE_WALKS if is_walk else _KEPT
        if (size := self._size) > limit:
            for each in self._unedited.values():
                each.program.shrink(each.program.size * limit * 9 // (10 * size))

    @property
    def _size(self) -> int:
        return sum(each.program.size for each in self._unedited.values())

    @property
    def are_large(self) -> bool:
        return self._size > _KEPT_BESIDE_WALKS

    def get(self, catalog: Catalog, setting: Setting) -> Checker:
        if (catalog, setting) not in self._current:
            program = Program(self._project, self._workspace, catalog, setting)
            self._current[catalog, setting] = _checker(program)
        return self._current[catalog, setting]


def _checker(program: Program) -> Checker:
    if program.setting.other_machines is None:
        return Checker(program)
    from devlint.summaries.machines import MachineChecker  # Most runs never need it.

    return MachineChecker(program, program.setting.other_machines)
