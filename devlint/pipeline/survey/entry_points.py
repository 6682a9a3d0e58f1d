"""Choose the entry points to walk: scripts and modules first, then the functions that those never reached."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping

from devlint.model.entries import CollectedFile, Entry, EntryKind, QualifiedName
from devlint.pipeline.records import Job, Survey, Unit
from devlint.pipeline.survey.callers import ROUNDS, Callers, Mentions
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.pipeline.survey.release_hints import ReleaseHints
from devlint.pipeline.survey.site_search import NEAR_MISS
from devlint.pipeline.survey.triggers import COMPUTED_WRITE, SETS_START_METHOD, names_a_variable
from devlint.rule_api import Trigger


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
        self._site_files = {path for path, _ in self._sites}
        self._hints = ReleaseHints(surveys, graph)
        own = set(files)
        functions = {site: self._needs_callers(*site) for site in self._sites if site[1] and site[0] in own}
        self._callers = Callers(functions, own, graph, mentions)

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
        near = self._close(path).union(self._graph.importers.get(path, ()))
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
        programs = dict.fromkeys(
            job for path in candidates for job in self._program(path, reach, on_import, exhaustive)
        )
        yield [*programs, *self._test_run(test_triggers)]
        stranded = [path for path in candidates if (path, ()) in self._sites and (path, ()) not in visited]
        yield [self._job("module", path) for path in stranded]
        for round_ in range(ROUNDS):
            chosen = {unit for unit in self._callers.uncalled(visited, round_) if unit[0] in self._relevant}
            by_file = defaultdict(list)
            for path, function in sorted(chosen):
                by_file[path].append(function)
            yield [self._job("functions", path, tuple(names)) for path, names in by_file.items()]

    def _needs_callers(self, path: str, function: QualifiedName) -> bool:
        numbers = (number for number, where in self._surveys[path].sites if where == function)
        return any(number == NEAR_MISS or self._triggers[number].needs_callers for number in numbers)

    def _program(self, path: str, reach: set[str], on_import: set[str], exhaustive: bool) -> list[Job]:
        survey, name = self._surveys[path], os.path.basename(path)
        is_program = name == "__main__.py" or survey.has_main_guard or not path.endswith(".py")
        if not is_program and self._graph.importers.get(path):
            return []
        is_relative = any(line.level for line in survey.imports)
        if name == "__main__.py" or (survey.has_main_guard and is_relative):
            return [self._job("package script", path)]
        if is_program:
            return [self._job("script", path)]
        in_package = os.path.join(os.path.dirname(path), "__init__.py") in self._surveys
        if in_package and not exhaustive and self._close(path).isdisjoint(self._site_files):
            return []  # A library's module, whose top level is not likely to call anything that far away.
        if in_package and is_relative and not exhaustive and self._only_builds_constants(path):
            return []
        if not survey.does_work and (path, ()) not in self._sites:
            if path not in on_import and not any(
                self._surveys[each].does_work for each in self._graph.imported[path]
            ):
                return []
            # Importing the file would do little but import its package.
            if package := self._package_in(reach, path):
                return [self._job("module", package)]
        return [self._job("module" if is_relative or name == "__init__.py" else "script", path)]

    def _only_builds_constants(self, path: str) -> bool:
        """No top level near it holds a site, or runs what is seen to lead to one.

        Two imports away, a file that itself only builds constants is passed over.
        """
        if not self._surveys[path].only_assigns:
            return False
        near, direct = self._close(path), {path, *self._graph.imported[path]}
        running = near & self._callers.used_on_import
        return not any((each, ()) in self._sites for each in near) and all(
            each not in direct and self._surveys[each].only_assigns for each in running
        )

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
        launchers = [path for path in collected if not launching.isdisjoint(self._close(path))]
        if not launchers or not self._relevant.intersection(collected):
            return []
        tests = {*launchers, *(path for path in collected if not holding.isdisjoint(self._close(path)))}
        tests.update(path for path in collected if path.endswith("conftest.py"))
        ordered = sorted(tests, key=lambda path: path.split(os.sep))
        files = tuple(CollectedFile(path, path in launchers) for path in ordered)
        idle = tuple(sorted({*range(len(self._triggers))} - numbers))
        entry = Entry("tests", launchers[0], test_files=files)
        return [self._job("tests", entry.path)._replace(entry=entry, idle_triggers=idle)]

    def _close(self, path: str) -> set[str]:
        """A file and those within two imports of it; not through an `__init__.py`, which may import all."""
        imported = self._graph.imported
        modules = (each for each in imported[path] if not each.endswith("__init__.py"))
        return {path, *imported[path], *(second for first in modules for second in imported[first])}

    def _job(self, kind: EntryKind, path: str, functions: tuple[QualifiedName, ...] = ()) -> Job:
        return Job(
            Entry(kind, path, functions),
            self._hints.of(path),
            self._idle,
            self._sets_start_method and kind in ("functions", "module"),
            not self._close(path).isdisjoint(self._site_files),
        )


def _is_collected(name: str) -> bool:
    return name == "conftest.py" or (
        name.endswith(".py") and (name.startswith("test_") or name.endswith("_test.py"))
    )
