"""Choose the functions that are summarised for a machine without CUDA: those that lead to a site, by name."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import PurePath

from devlint.model.entries import Concern, Entry, OtherMachines, Proviso, QualifiedName, Setting, is_test_file
from devlint.model.findings import Finding
from devlint.pipeline.records import Draft, Job, MachineSigns, Outcome, Survey, Unit
from devlint.pipeline.survey import traits
from devlint.pipeline.survey.callers import Mentions, Question, callers_of
from devlint.pipeline.survey.import_graph import ImportGraph

_LEVELS = 4
"""Of callers above a site, among which the choice of device is looked for."""
_MANY_FILES = 12
_RUN_BY_THE_OBJECT = ("__init__", "__call__", "forward")
_Run = Callable[[list[Job]], dict[Job, Outcome]]


class _Search:
    def __init__(self, sites: set[Unit]) -> None:
        self.sites = sites
        self.callers: defaultdict[Unit, set[Unit]] = defaultdict(set)

    def above(self, units: set[Unit]) -> set[Unit]:
        """They and their callers, at any distance."""
        found = set(units)
        while units := self._callers_of(units) - found:
            found |= units
        return found

    def upwards(self, summarise: Callable[[set[Unit]], dict[Job, Outcome]]) -> dict[Job, Outcome]:
        """A caller is left out if each callee has been summarised, and was not exported."""
        outcomes: dict[Job, Outcome] = {}
        level, seen = self.sites, set(self.sites)
        while level:
            outcomes |= (found := summarise(level))
            asked = {(job.path, each) for job in found for each in job.entry.functions}
            exported = {
                (job.path, (each.name, *each.members)) for job in found for each in found[job].exported
            }
            level = self._callers_of(level - asked | exported) - seen
            seen |= level
        return outcomes

    def _callers_of(self, units: set[Unit]) -> set[Unit]:
        return {caller for each in units for caller in self.callers.get(each, ())}


class OtherMachineJobs:
    def __init__(self, surveys: Mapping[str, Survey], graph: ImportGraph, mentions: Mentions) -> None:
        self._surveys = {
            path: each for path, each in surveys.items() if not is_test_file(PurePath(path).name)
        }
        self._graph = graph
        self._mentions = mentions
        self._savers = cache(self._find_savers)
        self._saved: dict[str, tuple[str, ...]] = {}

    def check(self, files: set[str], run: _Run) -> dict[Job, Outcome]:
        near_mps = self._near({path for path, each in self._surveys.items() if each.machines.chooses_mps})
        searches = self._searches(near_mps)
        setting = OtherMachines(
            self._leads({unit for each in searches.values() for unit in each.above(each.sites)}),
            bool(near_mps),
            any(each.machines.numbers_cards for each in self._surveys.values()),
            tuple(sorted(each for each in self._graph.libraries if each.startswith("torch_"))),
        )

        def summarise(units: set[Unit], concern: Concern | None = None) -> dict[Job, Outcome]:
            by_file = groupby(sorted(each for each in units if each[0] in files), key=itemgetter(0))
            return run([_job(path, [name for _, name in own], setting, concern) for path, own in by_file])

        outcomes: dict[Job, Outcome] = {}
        for concern, search in searches.items():
            outcomes |= search.upwards(partial(summarise, concern=concern))
        outcomes = self._with_saves(outcomes, run)
        # A caller that offers nothing, or that fails in no way, may still clear a finding.
        doubted = {str(each.finding.path) for each in _drafts(outcomes) if each.open_at}
        callers = {
            unit
            for each in searches.values()
            for unit in each.above({site for site in each.sites if site[0] in doubted})
        }
        checked = {(job.path, each) for job in outcomes for each in outcomes[job].checked}
        return outcomes | self._with_saves(summarise(callers - checked), run)

    def _searches(self, near_mps: set[str]) -> dict[Concern, _Search]:
        helpers = near_mps.union(*(self._graph.imported.get(path, ()) for path in near_mps))
        wide = {unit for unit in self._units(lambda each: each.float64) if unit[0] in helpers}
        devices = _Search(wide | self._units(lambda each: each.local))
        self._add_callers(devices, self._units(lambda each: each.given), 1, self._surveys)
        self._add_callers(devices, wide, 1, near_mps)
        if not any(each.machines.has_fallback for each in self._surveys.values()):
            return {"device": devices}
        calls = _Search(self._units(lambda each: each.failing))
        loads = _Search(self._units(lambda each: each.loading))
        for each in (calls, loads):
            self._add_callers(each, each.sites, _LEVELS, self._surveys)
        return {"device": devices, "call": calls, "load": loads}

    def _with_saves(self, outcomes: dict[Job, Outcome], run: _Run) -> dict[Job, Outcome]:
        """What the project saves is looked at only if there is a load that would be a fault."""
        loading = {str(each.finding.path) for each in _drafts(outcomes) if each.provisos}
        if saving := {each for path in loading for each in self._savers(path)}:
            saves = run([_job(path, [], OtherMachines()) for path in sorted(saving)])
            self._saved |= {job.path: each.saved for job, each in saves.items()}
            outcomes |= saves
        return {job: self._without_cleared(each) for job, each in outcomes.items()}

    def _add_callers(self, search: _Search, level: set[Unit], levels: int, within: Container[str]) -> None:
        """The search ends at a function that asks for CUDA itself, but for the top level of its script."""
        seen = set(level)
        for _ in range(levels):
            open_ = (
                each for each in level if each[1] and each[1] not in self._surveys[each[0]].machines.asking
            )
            level = set()
            for unit, callers in callers_of(open_, self._calls, self._mentions).items():
                for path, name in (each for each in callers if each[0] in within):
                    if name or self._is_script(path):
                        search.callers[unit].add((path, name[:2]))
                        level.add((path, name[:2]))
                    if name and self._is_script(path):
                        search.callers[path, name[:2]].add((path, ()))
            level -= seen
            seen |= level

    def _leads(self, units: set[Unit]) -> tuple[str, ...]:
        """Their names, and those of the functions that may build an object of their classes."""
        classes = {(path, name[:1]) for path, name in units if name[1:]}
        builders = callers_of(classes, lambda path, name: self._uses(path, name[0]), self._mentions)
        names = (name for _, name in units.union(*builders.values()) if name)
        return tuple(sorted({each for name in names for each in (name[0], ".".join(name[:2]))}))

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


def _drafts(outcomes: dict[Job, Outcome]) -> Iterator[Draft]:
    return (draft for each in outcomes.values() for draft in each.drafts)


def _job(
    path: str, functions: list[QualifiedName], setting: OtherMachines, concern: Concern | None = None
) -> Job:
    entry = Entry("definitions", path, tuple(functions), concern=concern)
    return Job(entry, setting=Setting(other_machines=setting))
