"""Choose the entry points to walk: scripts and modules first, then the functions that those never reached."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from devlint.pipeline.import_graph import ImportGraph
from devlint.pipeline.records import Function, Job, JobKind, Survey, Unit
from devlint.pipeline.survey import NEAR_MISS
from devlint.pipeline.triggers import COMPUTED_WRITE, SETS_START_METHOD, names_a_variable
from devlint.rule_api import Trigger

_CALLER_LEVELS = 3
_CALLERS_PER_SITE = 6
_TOPS_PER_SITE = 3
_FUNCTION_ROUNDS = 2
_COMMON_HINT = 4
"""A release that one in this many of a library's users shows is taken for the whole project."""
_RUN_BY_THE_INSTANCE = ("run", "forward", "call")

Mentions = Callable[[list[tuple[str, str, str]]], list[tuple[Function, ...]]]


class EntryPoints:
    """`wanted` is the files whose findings are asked for.

    Entry points that cannot lead to one are left out.
    """

    def __init__(
        self,
        surveys: Mapping[str, Survey],
        files: list[str],
        wanted: set[str],
        graph: ImportGraph,
        triggers: tuple[Trigger, ...],
        mentions: Mentions,
    ) -> None:
        self._surveys = surveys
        self._files = files
        self._graph = graph
        self._mentions = mentions
        self._triggers = triggers
        self._relevant = graph.reaching(wanted) if len(wanted) < len(files) else set(surveys)
        active = {
            number
            for number, each in enumerate(triggers)
            if not each.only_with or graph.libraries.keys() & each.only_with
        }
        self._active = active | {NEAR_MISS}
        self._idle = tuple(number for number in range(len(triggers)) if number not in active)
        self._sites = {
            (path, function)
            for path, survey in surveys.items()
            for number, function in survey.sites
            if number in self._active
            and (number == NEAR_MISS or self._is_near_its_cause(path, triggers[number]))
        }
        self._sets_start_method = any(
            triggers[number] is SETS_START_METHOD for survey in surveys.values() for number, _ in survey.sites
        )
        self._own = set(files)
        self._tried: set[Unit] = set()
        self._callers: dict[Unit, list[Unit]] = {}

    def _is_near_its_cause(self, path: str, trigger: Trigger) -> bool:
        """Whether a file, or one within two imports of it, has what a trigger needs to mean anything."""
        if trigger is COMPUTED_WRITE:
            sites = (
                site
                for near in (path, *self._graph.imported[path], *self._graph.importers.get(path, ()))
                for site in self._surveys[near].sites
            )
            return any(number == NEAR_MISS or names_a_variable(self._triggers[number]) for number, _ in sites)
        if not trigger.only_with:
            return True
        near = self._nearby(path).union(self._graph.importers.get(path, ()))
        return any(
            not near.isdisjoint(self._graph.libraries.get(library, ())) for library in trigger.only_with
        )

    def rounds(
        self, visited: set[Unit], test_triggers: set[Trigger], exhaustive: bool
    ) -> Iterable[list[Job]]:
        """Each round is walked, and `visited` brought up to date, before the next is chosen."""
        reach = self._graph.reaching(path for path, _ in self._sites)
        candidates = [
            path for path in self._files if path in self._relevant and (exhaustive or path in reach)
        ]
        on_import = self._graph.reaching(
            path for path, function in self._sites if not function or self._surveys[path].does_work
        )
        programs = dict.fromkeys(job for path in candidates for job in self._program(path, reach, on_import))
        yield [*programs, *self._test_run(test_triggers)]
        stranded = [path for path in candidates if (path, ()) in self._sites and (path, ()) not in visited]
        yield [self._job("module", path) for path in stranded]
        self._find_callers()
        for round_ in range(_FUNCTION_ROUNDS + 1):
            chosen = self._uncalled(visited, round_)
            self._tried |= chosen
            by_file = defaultdict(list)
            for path, function in sorted(chosen):
                by_file[path].append(function)
            yield [self._job("functions", path, tuple(functions)) for path, functions in by_file.items()]

    def _program(self, path: str, reach: set[str], on_import: set[str]) -> list[Job]:
        survey, name = self._surveys[path], os.path.basename(path)
        is_relative = any(text.startswith(".") for text in survey.imports)
        if name == "__main__.py" or (survey.has_main_guard and is_relative):
            return [self._job("package script", path)]
        if survey.has_main_guard or not path.endswith(".py"):
            return [self._job("script", path)]
        if self._graph.importers.get(path):
            return []
        if not survey.does_work and (path, ()) not in self._sites:
            if path not in on_import and not any(
                self._surveys[each].does_work for each in self._graph.imported[path]
            ):
                return []
            if package := self._package_in(
                reach, path
            ):  # Importing the file would do little but import its package.
                return [self._job("module", package)]
        return [self._job("module" if is_relative or name == "__init__.py" else "script", path)]

    def _package_in(self, files: set[str], path: str) -> str | None:
        """The outermost of the packages around a file whose `__init__.py` is among `files`."""
        folder, outermost = os.path.dirname(path), None
        while (init := os.path.join(folder, "__init__.py")) in self._surveys:
            folder, outermost = os.path.dirname(folder), init if init in files else outermost
        return outermost

    def _test_run(self, test_triggers: set[Trigger]) -> list[Job]:
        """The test files that launch something, with those that may take a device first."""
        numbers = {
            number for number, each in enumerate(self._triggers) if each in test_triggers
        } & self._active
        launching = {
            path
            for path, survey in self._surveys.items()
            if any(number in numbers for number, _ in survey.sites)
        }
        needed = {library for number in numbers for library in self._triggers[number].only_with}
        holding = {path for library in needed for path in self._graph.libraries.get(library, ())}
        collected = [path for path in self._files if _is_collected(os.path.basename(path))]
        launchers = [path for path in collected if not launching.isdisjoint(self._nearby(path))]
        if not launchers or not self._relevant.intersection(collected):
            return []
        tests = {*launchers, *(path for path in collected if not holding.isdisjoint(self._nearby(path)))}
        tests.update(path for path in collected if path.endswith("conftest.py"))
        job = self._job(
            "tests",
            launchers[0],
            tuple((path,) for path in sorted(tests, key=lambda path: path.split(os.sep))),
        )
        return [job._replace(idle_triggers=tuple(sorted({*range(len(self._triggers))} - numbers)))]

    def _nearby(self, path: str) -> set[str]:
        """A file, and those within two imports of it."""
        imported = self._graph.imported
        return {path, *imported[path], *(second for first in imported[path] for second in imported[first])}

    def _job(self, kind: JobKind, path: str, functions: tuple[Function, ...] = ()) -> Job:
        hints = tuple(hint for hint, files in self._hinted_files.items() if files is None or path in files)
        return Job(
            kind,
            path,
            functions,
            hints,
            self._idle,
            self._sets_start_method and kind in ("functions", "module"),
        )

    @cached_property
    def _hinted_files(self) -> dict[str, set[str] | None]:
        """One hint for each library, with the files that it holds for. None for all of them."""
        showing, using = defaultdict(list), defaultdict[str, int](int)
        for path, survey in sorted(self._surveys.items()):
            for library in survey.hinted_libraries:
                using[library] += 1
            for hint in survey.hints:
                showing[hint.partition(" ")[0]].append((path, hint.partition(" ")[2]))
        return {
            min(hint for _, hint in found): (
                None
                if len(found) * _COMMON_HINT >= using[library]
                else self._around(path for path, _ in found)
            )
            for library, found in sorted(showing.items())
        }

    def _around(self, paths: Iterable[str]) -> set[str]:
        """The files that import these, and their neighbours."""
        reaching = self._graph.reaching(paths)
        folders = {os.path.dirname(path) for path in reaching}
        return {path for path in self._surveys if os.path.dirname(path) in folders}

    def _find_callers(self) -> None:
        """Climb from each site to the functions that name it, level by level."""
        sites = sorted(unit for unit in self._sites if unit[1] and unit[0] in self._own)
        found: dict[Unit, list[Unit]] = {site: [site] for site in sites}
        level = dict(found)
        for _ in range(_CALLER_LEVELS):
            self._look_up({unit for units in level.values() for unit in units} - set(self._callers))
            for site, units in level.items():
                callers = dict.fromkeys(caller for unit in units for caller in self._callers[unit])
                level[site] = [each for each in callers if each not in found[site]][
                    : _CALLERS_PER_SITE + 1 - len(found[site])
                ]
                found[site] = found[site] + level[site]
        self._climbed = found

    def _look_up(self, units: set[Unit]) -> None:
        questions = [(unit, question) for unit in sorted(units) for question in self._questions(*unit)]
        self._callers.update((unit, []) for unit in units)
        answers = self._mentions([question for _, question in questions])
        for (unit, (path, _, _)), functions in zip(questions, answers, strict=True):
            self._callers[unit] += [(path, function) for function in functions if (path, function) != unit]

    def _questions(self, path: str, function: Function) -> list[tuple[str, str, str]]:
        """Where to look for callers: a file, the name to find, and another that the file must hold."""
        name, outermost = function[-1], function[0]
        if len(function) > 1 and (name.startswith("__") or name in _RUN_BY_THE_INSTANCE):
            name, function = function[-2], function[:-1]
        if len(function) > 2:
            return [(path, name, "")]
        users = [user for user in self._graph.users(path, outermost) if user[0] in self._own]
        if len(function) == 1:
            return [(user, known_as, "") for user, known_as in users]
        return [(path, name, ""), *((user, f".{name}", known_as) for user, known_as in users if user != path)]

    def _uncalled(self, visited: set[Unit], round_: int) -> set[Unit]:
        chosen: set[Unit] = set()
        for site, climbed in self._climbed.items():
            if round_ and (site in visited or site in self._tried):
                continue
            waiting = [unit for unit in climbed if unit not in visited and unit not in self._tried]
            if round_ == _FUNCTION_ROUNDS:
                tops = [site]
            elif round_ == 0:
                tops = [unit for unit in waiting if self._callers.get(unit) == []][:_TOPS_PER_SITE]
            else:
                tops = [
                    unit for unit in waiting if not set(self._callers.get(unit, ())).intersection(waiting)
                ][:1] or [site]
            chosen.update(unit for unit in tops if unit[0] in self._relevant)
        return chosen


def _is_collected(name: str) -> bool:
    return name == "conftest.py" or (
        name.endswith(".py") and (name.startswith("test_") or name.endswith("_test.py"))
    )
