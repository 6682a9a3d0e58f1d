"""Keep the finding for a load only if the project saves such a file from a GPU."""

from collections.abc import Callable, Mapping
from functools import cache
from os.path import dirname
from pathlib import PurePath

from msgspec.structs import replace

from devlint.model.entries import Entry, OtherMachines, Proviso, Setting
from devlint.model.findings import Finding
from devlint.pipeline.records import Job, Outcome, Survey
from devlint.pipeline.survey import traits
from devlint.pipeline.survey.import_graph import ImportGraph


class Savers:
    def __init__(self, surveys: Mapping[str, Survey], graph: ImportGraph) -> None:
        self._surveys = surveys
        self._graph = graph
        self._savers = cache(self._find_savers)
        self._home = cache(self._find_home)
        self._saved: dict[str, tuple[str, ...]] = {}

    def settle(
        self, outcomes: dict[Job, Outcome], run: Callable[[list[Job]], dict[Job, Outcome]]
    ) -> dict[Job, Outcome]:
        """What the project saves is looked at only if there is a load that would be a fault."""
        drafts = (draft for each in outcomes.values() for draft in each.drafts if draft.provisos)
        saving = {path for each in drafts for path in self._savers(str(each.finding.path))}
        setting = Setting(other_machines=OtherMachines())
        saves = run([Job(Entry("definitions", path), setting=setting) for path in sorted(saving)])
        self._saved |= {job.path: each.saved for job, each in saves.items()}
        return {job: self._without_cleared(each) for job, each in outcomes.items()} | saves

    def _without_cleared(self, outcome: Outcome) -> Outcome:
        """Or the first load of a cause would hide the others, though it is no fault."""
        kept = (
            each for each in outcome.drafts if all(self.holds(one, each.finding) for one in each.provisos)
        )
        return replace(outcome, drafts=tuple(kept))

    def holds(self, proviso: Proviso, load: Finding) -> bool:
        if proviso.kind not in ("saved", "saved nearby"):
            return True
        savers = (each for each in self._savers(str(load.path)) if proviso.name in self._saved.get(each, ()))
        return any(proviso.kind == "saved" or PurePath(each).parent == load.path.parent for each in savers)

    def _find_savers(self, path: str) -> list[str]:
        """A repository may hold many projects. Files of one share a package, a folder or an import."""
        related, folder = self._graph.reaching(self._graph.reached_from(path)), self._home(dirname(path))
        saving = (
            other
            for other, each in self._surveys.items()
            if each.machines.saves and self._may_have_card(other)
        )
        return [each for each in saving if each in related or self._home(dirname(each)) == folder]

    def _may_have_card(self, path: str) -> bool:
        """A script that names no device, such as a converter, works on the host."""
        return traits.NAMES_DEVICE in self._surveys[path].traits or self._graph.is_imported(path)

    def _find_home(self, start: str) -> PurePath:
        """The outermost package around a folder, or else that folder."""
        folder = PurePath(start)
        while folder.name and all(
            str(each / "__init__.py") in self._surveys for each in (folder, folder.parent)
        ):
            folder = folder.parent
        return folder
