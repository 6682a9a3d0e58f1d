"""Find the functions with a site, and by name the callers above them."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

from devlint.model.entries import Concern, QualifiedName
from devlint.pipeline.records import Job, MachineSigns, Outcome, Survey, Unit
from devlint.pipeline.survey.callers import Mentions, Question, callers_of
from devlint.pipeline.survey.import_graph import ImportGraph

_LEVELS = 4
"""Of callers above a site, among which the choice of device is looked for."""
_MANY_FILES = 12
_RUN_BY_THE_OBJECT = ("__init__", "__call__", "forward")


class Search:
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


class Searches:
    def __init__(self, surveys: Mapping[str, Survey], graph: ImportGraph, mentions: Mentions) -> None:
        self._surveys = surveys
        self._graph = graph
        self._mentions = mentions
        self.near_mps = self._near({path for path, each in surveys.items() if each.machines.chooses_mps})

    def by_concern(self) -> dict[Concern, Search]:
        near_mps = self.near_mps
        helpers = near_mps.union(*(self._graph.imported.get(path, ()) for path in near_mps))
        wide = {unit for unit in self._units(lambda each: each.float64) if unit[0] in helpers}
        devices = Search(wide | self._units(lambda each: each.local))
        self._add_callers(devices, self._units(lambda each: each.given), 1, self._surveys)
        self._add_callers(devices, wide, 1, near_mps)
        if not any(each.machines.has_fallback for each in self._surveys.values()):
            return {"device": devices}
        calls = Search(self._units(lambda each: each.failing))
        loads = Search(self._units(lambda each: each.loading))
        for each in (calls, loads):
            self._add_callers(each, each.sites, _LEVELS, self._surveys)
        return {"device": devices, "call": calls, "load": loads}

    def _add_callers(self, search: Search, level: set[Unit], levels: int, within: Container[str]) -> None:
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

    def leads(self, units: set[Unit]) -> tuple[str, ...]:
        """Their names, and those of the functions that may build an object of their classes."""
        classes = {(path, name[:1]) for path, name in units if name[1:]}
        builders = callers_of(classes, lambda path, name: self._uses(path, name[0]), self._mentions)
        names = (name for _, name in units.union(*builders.values()) if name)
        return tuple(sorted({each for name in names for each in (name[0], ".".join(name[:2]))}))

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
