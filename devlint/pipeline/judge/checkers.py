"""Keep the summaries of a project from one job to the next."""

import gc

from devlint.facts.catalog import Catalog
from devlint.model.entries import Setting
from devlint.model.findings import Edit
from devlint.model.project import Project
from devlint.pipeline.judge.workspace import Workspace
from devlint.summaries import Checker, Program

_KEPT = 100_000_000
"""Bytes of summaries that are kept. Past that they are all dropped, and made again on demand."""
_KEPT_BESIDE_WALKS = 20_000_000
"""A walk needs few of them, and has the effect index to keep."""


class Checkers:
    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace
        self._by_edits: dict[tuple[Edit, ...], dict[tuple[Catalog, Setting], Checker]] = {(): {}}
        self._edits: tuple[Edit, ...] = ()
        self._garbage = 0

    def start_job(self, edits: tuple[Edit, ...], *, is_walk: bool) -> None:
        """A fix that is tried has summaries of its own."""
        before, unedited = self._size(), self._by_edits[()]
        if self._size(()) > (_KEPT_BESIDE_WALKS if is_walk else _KEPT):
            unedited = {}
        self._edits, self._by_edits = edits, {edits: self._by_edits.get(edits, {}), (): unedited}
        self._garbage += before - self._size()
        if self._garbage > _KEPT_BESIDE_WALKS:  # It has cycles, and a job collects only what it made itself.
            self._garbage = 0
            gc.collect()

    def _size(self, *edits: tuple[Edit, ...]) -> int:
        return sum(
            each.program.size for key in edits or self._by_edits for each in self._by_edits[key].values()
        )

    def get(self, catalog: Catalog, setting: Setting) -> Checker:
        kept = self._by_edits[self._edits]
        if (catalog, setting) not in kept:
            kept[catalog, setting] = Checker(Program(self._project, self._workspace, catalog, setting))
        return kept[catalog, setting]
