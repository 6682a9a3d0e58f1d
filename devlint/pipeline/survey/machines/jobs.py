"""Choose the functions that are summarised for a machine without CUDA: those that lead to a site, by name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from devlint.model.entries import Entry, OtherMachines, Proviso, QualifiedName, Setting, is_test_file
from devlint.model.findings import Finding
from devlint.pipeline.records import Job, MachineSigns, Outcome, Survey, Unit
from devlint.pipeline.survey import traits
from devlint.pipeline.survey.callers import Mentions, Question
from devlint.pipeline.survey.import_graph import ImportGraph

_LEVELS = 4
"""Of callers above a site, among which the choice of device is looked for."""
_MANY_FILES = 12
_RUN_BY_THE_OBJECT = ("__init__", "__call__", "forward")


class OtherMachineJobs:
    def __init__(self, surveys: Mapping[str, Survey], graph: ImportGraph, mentions: Mentions) -> None:
        self._surveys = {
            path: each for path, each in surveys.items() if not is_test_file(PurePath(path).name)
        }
        self._graph = graph
        self._mentions = mentions
        self._saved: dict[str, tuple[str, ...]] = {}

    def check(self, files: set[str], run: Callable[[list[Job]], dict[Job, Outcome]]) -> dict[Job, Outcome]:
        """What the project saves is looked at only if there is a load that would be a fault."""
        near_mps = self._near({path for path, each in self._surveys.items() if each.machines.chooses_mps})
        roots = self._roots(near_mps)
        builders = self._found(each for path, name in roots if name[1:] for each in self._uses(path, name[0]))
        setting = OtherMachines(
            tuple(
                sorted({each for _, name in roots | builders if name for each in (name[0], ".".join(name))})
            ),
            bool(near_mps),
            any(each.machines.numbers_cards for each in self._surveys.values()),
            tuple(sorted(each for each in self._graph.libraries if each.startswith("torch_"))),
        )
        by_file: dict[str, list[QualifiedName]] = defaultdict(list)
        for path, name in sorted(roots):
            by_file[path].append(name)
        outcomes = run([_job(path, names, setting) for path, names in by_file.items() if path in files])
        drafts = (draft for each in outcomes.values() for draft in each.drafts)
        loading = {str(each.finding.path) for each in drafts if each.provisos}
        if saving := {each for path in loading for each in self._savers(path)}:
            saves = run([_job(path, [], OtherMachines()) for path in sorted(saving)])
            self._saved = {job.path: each.saved for job, each in saves.items()}
            outcomes |= saves
        return {job: self._without_cleared(each) for job, each in outcomes.items()}

    def _roots(self, near_mps: set[str]) -> set[Unit]:
        found = self._units(lambda each: each.local)
        found |= self._leading_to(self._units(lambda each: each.given), 1)
        if any(each.machines.has_fallback for each in self._surveys.values()):
            found |= self._leading_to(self._units(lambda each: each.failing), _LEVELS)
        helpers = near_mps.union(*(self._graph.imported.get(path, ()) for path in near_mps))
        wide = {unit for unit in self._units(lambda each: each.float64) if unit[0] in helpers}
        return found | wide | {unit for unit in self._leading_to(wide, 1) if unit[0] in near_mps}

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

    def _savers(self, path: str) -> list[str]:
        """A repository may hold many projects. Files of one share a package, a folder or an import."""
        related, folder = self._graph.reaching(self._graph.reached_from(path)), self._home(path)
        saving = (
            other
            for other, each in self._surveys.items()
            if each.machines.saves and self._may_have_card(other)
        )
        return [each for each in saving if each in related or self._home(each) == folder]

    def _may_have_card(self, path: str) -> bool:
        """A script that names no device, such as a converter, works on the host."""
        return traits.NAMES_DEVICE in self._surveys[path].traits or self._graph.is_imported(path)

    def _home(self, path: str) -> PurePath:
        """Its outermost package, or else its folder."""
        folder = PurePath(path).parent
        while folder.name and all(
            str(each / "__init__.py") in self._surveys for each in (folder, folder.parent)
        ):
            folder = folder.parent
        return folder

    def _units(self, chosen: Callable[[MachineSigns], Iterable[QualifiedName]]) -> set[Unit]:
        return {(path, name) for path, each in self._surveys.items() for name in chosen(each.machines)}

    def _leading_to(self, sites: set[Unit], levels: int) -> set[Unit]:
        """The search ends at a function that asks for CUDA itself."""
        found, level = set(sites), sites
        for _ in range(levels):
            open_ = (
                each for each in level if each[1] and each[1] not in self._surveys[each[0]].machines.asking
            )
            questions = {each for unit in open_ for each in self._calls(*unit)}
            level = self._found(questions) - found
            found |= level | {(path, ()) for path, _, _ in questions if self._is_script(path)}
        return found

    def _found(self, questions: Iterable[Question]) -> set[Unit]:
        asked = sorted(set(questions))
        answers = zip(asked, self._mentions(asked), strict=True)
        return {(path, each[:2]) for (path, _, _), functions in answers for each in functions}

    def _calls(self, path: str, function: QualifiedName) -> Iterator[Question]:
        """A name in lower case may be that of a class, or of a function around this one."""
        is_named = function[1:] and function[1] not in _RUN_BY_THE_OBJECT
        if is_named:
            holders = self._near({user for user, _, _ in self._uses(path, function[0])})
            yield from ((user, f".{function[1]}", "") for user in holders)
        if not is_named or function[0].islower():
            yield from self._uses(path, function[0])

    def _uses(self, path: str, name: str) -> Iterator[Question]:
        users = self._graph.users(path, name)
        kept = self._few({user for user, _ in users}) | {path}
        return ((user, alias, "") for user, alias in users if user in kept)

    def _near(self, files: set[str]) -> set[str]:
        """They and the files that import them, which may be handed what they make."""
        return files.union(*(self._few(self._graph.importers.get(path, ())) for path in files))

    def _few(self, files: Iterable[str]) -> set[str]:
        """Of the many users of a library's core, only a script or a file with a choice offers a path."""
        found = {path: self._surveys[path] for path in files if path in self._surveys}
        is_many = len(found) > _MANY_FILES
        return {
            path for path, each in found.items() if not is_many or each.has_main_guard or each.machines.asking
        }

    def _is_script(self, path: str) -> bool:
        return self._surveys[path].has_main_guard or not self._graph.is_imported(path)


def _job(path: str, functions: list[QualifiedName], setting: OtherMachines) -> Job:
    return Job(Entry("definitions", path, tuple(functions)), setting=Setting(other_machines=setting))
