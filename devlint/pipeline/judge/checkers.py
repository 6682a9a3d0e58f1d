"""Keep the summaries of a project from one job to the next."""

from devlint.facts.catalog import Catalog
from devlint.model.entries import Setting
from devlint.model.findings import Edit
from devlint.model.project import Project
from devlint.pipeline.judge.workspace import Workspace
from devlint.summaries import Checker, Program

_KEPT = 150_000_000
"""Bytes of summaries that are kept. Past that they are all dropped, and made again on demand."""


class Checkers:
    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace
        self._by_edits: dict[tuple[Edit, ...], dict[tuple[Catalog, Setting], Checker]] = {(): {}}
        self._edits: tuple[Edit, ...] = ()

    def start_job(self, edits: tuple[Edit, ...]) -> None:
        """A fix that is tried has summaries of its own."""
        unedited = self._by_edits[()]
        if sum(each.program.size for each in unedited.values()) > _KEPT:
            unedited = {}
        self._edits, self._by_edits = edits, {edits: self._by_edits.get(edits, {}), (): unedited}

    def get(self, catalog: Catalog, setting: Setting) -> Checker:
        kept = self._by_edits[self._edits]
        if (catalog, setting) not in kept:
            kept[catalog, setting] = Checker(Program(self._project, self._workspace, catalog, setting))
        return kept[catalog, setting]
