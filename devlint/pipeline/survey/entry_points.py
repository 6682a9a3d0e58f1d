"""Choose the entry points to walk: scripts and modules first, then the functions that those never reached."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

from devlint.ir.resolver import PACKAGE_FILE
from devlint.model.entries import (
    Entry,
    EntryKind,
    Launch,
    Prospect,
    QualifiedName,
    Setting,
    is_test_file,
)
from devlint.model.project import Project
from devlint.pipeline.records import Job, Outcome, Survey, Unit
from devlint.pipeline.survey.callers import ROUNDS, Callers, Mentions
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.pipeline.survey.needs import LiveSites, Needs
from devlint.pipeline.survey.release_hints import ReleaseHints
from devlint.pipeline.survey.runtimes import runtime_of
from devlint.pipeline.survey.site_search import NEAR_MISS
from devlint.pipeline.survey.starters import Starters
from devlint.pipeline.survey.triggers import SETS_START_METHOD
from devlint.rule_api import Trigger

Prospects = Callable[[list[tuple[Job, ...]]], list[tuple[Prospect, ...]]]
"""Asks the effect index about some groups of entry points. Each group is cached as one."""
Probe = Callable[[list[Job]], list[Outcome]]
"""Walks some modules only to see what they reach."""
_GROUP_DEPTH = 2


class EntryPoints:
    """`wanted` is the files whose findings are asked for. What cannot lead to one is left out."""

    def __init__(
        self,
        project: Project,
        surveys: Mapping[str, Survey],
        files: list[str],
        wanted: set[str],
        graph: ImportGraph,
        starters: Starters,
        needs: Needs,
        mentions: Mentions,
        prospects: Prospects,
        probe: Probe,
        installed: tuple[tuple[str, Path], ...],
        launches: Mapping[str, Launch],
        setting: Callable[[str], Setting],
    ) -> None:
        self._setting = setting
        self._launches = launches
        self._wanted = wanted
        self._probe = probe
        self._installed = installed
        self._project = project
        self._surveys = surveys
        self._files = files
        self._graph = graph
        self._starters = starters
        self._needs = needs
        self._prospects = prospects
        self._relevant = set(surveys) if wanted.issuperset(files) else starters.leading_to(wanted)
        triggers = needs.triggers
        self._live = live = LiveSites(surveys, graph, triggers)
        self._ordered_sites = {unit for unit, number in live.sites if number not in needs.judged_in_place}
        self._sets_start_method = triggers.index(SETS_START_METHOD) in {number for _, number in live.sites}
        self._has_devices = (
            bool(installed)
            or not needs.device_libraries.isdisjoint(graph.libraries)
            or any(survey.names_device for survey in surveys.values())
        )
        self._movable = graph.movable_names() if self._has_devices else ()
        self._harmless: list[Job] = []
        self._hints = ReleaseHints(surveys, graph)
        own = set(files)
        functions: dict[Unit, bool] = defaultdict(bool)
        for unit, number in live.without_program():
            if unit[1] and unit[0] in own:
                functions[unit] |= number == NEAR_MISS or triggers[number].needs_callers
        self._callers = Callers(functions, own, graph, mentions)

    def rounds(
        self, visited: set[Unit], test_triggers: set[Trigger], exhaustive: bool
    ) -> Iterable[list[Job]]:
        """Each round is walked, and `visited` brought up to date, before the next is chosen."""
        reach = self._live.reached_by()
        candidates = [path for path in self._files if exhaustive or path in reach]
        programs = [*filter(None, map(self._program, candidates))]
        yield [*self._worth_walking(programs, exhaustive), *self._test_run(test_triggers)]
        commands = [
            job
            for job in self._console_scripts(set(candidates))
            # Its file's main guard mostly makes the same call.
            if not (self._surveys[job.path].has_main_guard and (job.path, *job.entry.functions) in visited)
        ]
        yield self._worth_walking(commands, exhaustive)
        unreached = {unit for unit, _ in self._live.sites} - visited
        stranded = [path for path in candidates if (path, ()) in unreached]
        yield self._worth_walking([self._job("module", path) for path in stranded], exhaustive)
        for round_ in range(ROUNDS):
            chosen = sorted(self._callers.uncalled(visited, round_))
            one_by_one = [self._job("functions", path, (function,)) for path, function in chosen]
            by_file: dict[str, list[QualifiedName]] = defaultdict(list)
            for job in self._worth_walking(one_by_one, exhaustive):
                by_file[job.path] += job.entry.functions
            yield [self._job("functions", path, tuple(names)) for path, names in by_file.items()]

    def every(self) -> list[Job]:
        """The programs and modules that can lead to a wanted file, whether or not a rule could fire."""
        programs = map(self._program, filter(self._relevant.__contains__, self._files))
        return [*filter(None, programs), *self._console_scripts(self._relevant)]

    def launched(self, entries: Iterable[Entry], *, only_wanted: bool = True) -> list[Job]:
        def is_wanted(entry: Entry) -> bool:
            steps = entry.launch.steps if entry.launch else ()
            return entry.path in self._relevant or any(step.path in self._wanted for step in steps)

        return [
            self._job("script", entry.path)._replace(
                entry=entry, runtime=runtime_of(entry, self._project, self._surveys)
            )
            for entry in entries
            if self._has_devices and entry.path in self._surveys and (is_wanted(entry) or not only_wanted)
            if entry.kind != "served" or self._may_serve_devices(entry.path)
            if entry.kind != "console script" or self._installed or entry.path in self._reaching_devices
        ]

    def _may_serve_devices(self, path: str) -> bool:
        """A server also loads settings and tasks by name, from anywhere under its application's folder."""
        folder = os.path.dirname(path)
        while os.path.join(folder, PACKAGE_FILE) in self._surveys and folder != str(self._project.root):
            folder = os.path.dirname(folder)
        return bool(self._installed) or any(
            each.startswith(folder + os.sep) for each in self._reaching_devices
        )

    @cached_property
    def _reaching_devices(self) -> set[str]:
        libraries = (self._graph.libraries.get(name, ()) for name in self._needs.device_libraries)
        naming = (path for path, survey in self._surveys.items() if survey.names_device)
        return self._graph.reaching(chain(naming, *libraries))

    def bystanders(self, edited: set[str]) -> list[Job]:
        """Those that start workers without fault and so were not walked. A fix must not break them."""
        reach = self._graph.reaching(edited)
        return [job for job in dict.fromkeys(self._harmless) if job.path in reach]

    def _program(self, path: str) -> Job | None:
        survey, name = self._surveys[path], os.path.basename(path)
        is_program = name == "__main__.py" or survey.has_main_guard or not path.endswith(".py")
        if not is_program and self._graph.is_imported(path):
            return None
        is_relative = any(line.level for line in survey.imports)
        if name == "__main__.py" or (survey.has_main_guard and is_relative):
            return self._job("package script", path)
        is_collected = is_test_file(name) and self._is_in_package(path)  # pytest imports it through that.
        is_module = not is_program and (is_relative or is_collected or name == PACKAGE_FILE)
        return self._job("module" if is_module else "script", path)

    def _is_in_package(self, path: str) -> bool:
        return os.path.join(os.path.dirname(path), PACKAGE_FILE) in self._surveys

    def _console_scripts(self, candidates: set[str]) -> list[Job]:
        scripts = (each for each in self._project.console_scripts if str(each.path) in candidates)
        return [self._job("console script", str(each.path), (each.function,)) for each in scripts]

    def _worth_walking(self, jobs: list[Job], exhaustive: bool) -> list[Job]:
        """A group is the same whichever files are wanted, so that its answer is found in the cache."""
        if exhaustive:
            return [job for job in jobs if job.path in self._relevant]
        by_place = defaultdict(list)
        for job in filter(self._may_have_cause, jobs):
            by_place[self._group_of(job)].append(job)
        groups = [
            tuple(group) for group in by_place.values() if any(job.path in self._relevant for job in group)
        ]
        answers = zip(groups, self._prospects(groups), strict=True)
        # Where the index failed, the walk is tried all the same.
        found = [pair for group, prospects in answers for pair in zip_longest(group, prospects)]
        if not self._has_devices:
            found = [(job, each and each._replace(starts_device=False)) for job, each in found]
        self._harmless += [job for job, each in found if each and self._needs.only_starts_workers(each)]
        found = [(job, each) for job, each in found if each is None or self._may_fire(job, each)]
        chosen = [
            (self._job("module", each.package) if each and each.package else job, each) for job, each in found
        ]
        waiting = [(job, each.through if each else ()) for job, each in chosen if job.path in self._relevant]
        real = self._reaching_sites({path for _, through in waiting for path in through})
        return list(
            dict.fromkeys(job for job, through in waiting if not through or real.intersection(through))
        )

    def _may_have_cause(self, job: Job) -> bool:
        """By the import graph alone, which spares a project without devices most of the index."""
        return self._has_devices or job.path in self._with_cause or job.runtime.start_method is not None

    @cached_property
    def _with_cause(self) -> set[str]:
        """The files that lead to a choice of start method, or to a site that needs none."""
        found = {path for (path, _), number in self._live.sites if not self._needs.needs_cause(number)}
        imported = self._needs.process_libraries.intersection(self._graph.libraries)
        # The root is on every search path, so a package there is the project's own code and no library.
        if any(
            os.path.join(self._project.root, each, PACKAGE_FILE) not in self._surveys for each in imported
        ):
            found.update(path for path, survey in self._surveys.items() if survey.may_choose_start_method)
        return self._starters.leading_to(found)

    def _reaching_sites(self, modules: set[str]) -> set[str]:
        """The index says that these may reach a site when they are imported. A walk of each shows which do.

        That spares a walk of each of their importers, which in a library are hundreds.
        """
        paths = sorted(modules)
        real = set()
        for path, outcome in zip(
            paths, self._probe([self._job("module", path) for path in paths]), strict=True
        ):
            is_unsure = (
                outcome.cuts or outcome.errors or self._surveys.get(path, Survey()).path_words is not None
            )
            if is_unsure or not self._ordered_sites.isdisjoint(outcome.visited):
                real.add(path)
        return real

    def _may_fire(self, job: Job, prospect: Prospect) -> bool:
        if self._surveys[job.path].runs and job.kind != "functions":
            return True  # The index does not see into what `%run` runs.
        is_program = job.kind == "console script" or self._surveys[job.path].has_main_guard
        may_run_unseen = prospect.edits_imports or (prospect.reflects and is_program)
        if not self._has_devices:
            # No unseen module can start a device, but one may clash with this file's start method.
            may_run_unseen &= self._surveys[job.path].path_words is not None and prospect.chooses_start_method
        if job.runtime.start_method == "forkserver" and self._needs.only_starts_workers(prospect):
            return True
        return self._needs.are_met(prospect) or (may_run_unseen and job.kind != "functions")

    def _group_of(self, job: Job) -> tuple[str, bool]:
        """A library's modules are many, and depend on much the same files. Others go file by file."""
        if job.kind == "functions" or self._surveys[job.path].has_main_guard:
            return job.path, False
        depth = len(self._project.root.parts) + _GROUP_DEPTH
        return os.sep.join(os.path.dirname(job.path).split(os.sep)[:depth]), True

    def _test_run(self, test_triggers: set[Trigger]) -> list[Job]:
        """The test files that can launch something, with those that may take a device first."""
        triggers = self._needs.triggers
        numbers = {number for number, each in enumerate(triggers) if each in test_triggers} - self._live.idle
        needed = {library for number in numbers for library in triggers[number].only_with}
        launching = self._graph.reaching(
            path
            for path, survey in self._surveys.items()
            if any(each.trigger in numbers for each in survey.sites)
        )
        collected = [path for path in self._files if is_test_file(os.path.basename(path))]
        if launching.isdisjoint(collected) or self._relevant.isdisjoint(collected):
            return []
        holding = self._graph.reaching(
            path for name in needed for path in self._graph.libraries.get(name, ())
        )
        asked = [path for path in collected if path in launching or path in holding]
        answers = self._prospects([(self._job("tests", path),) for path in asked])
        found = {path: each for path, answer in zip(asked, answers, strict=True) for each in answer}
        launchers = [path for path, each in found.items() if numbers.intersection(each.triggers)]
        if not launchers or not any(map(self._needs.may_hinder_launch, found.values())):
            return []
        tests = {*launchers, *(path for path, each in found.items() if needed.intersection(each.libraries))}
        tests.update(path for path in collected if path.endswith("conftest.py"))
        ordered = tuple(sorted(tests, key=lambda path: path.split(os.sep)))
        entry, idle = Entry("tests", launchers[0], test_files=ordered), {*range(len(triggers))} - numbers
        return [self._job("tests", entry.path)._replace(entry=entry, idle_triggers=tuple(sorted(idle)))]

    def _job(self, kind: EntryKind, path: str, functions: tuple[QualifiedName, ...] = ()) -> Job:
        has_unseen_caller = kind in ("functions", "module")
        entry = Entry(kind, path, functions, launch=None if has_unseen_caller else self._launches.get(path))
        may_set_start_method = self._sets_start_method and has_unseen_caller
        is_module = self._is_in_package(path) and not self._surveys[path].has_main_guard
        return Job(
            entry,
            self._hints.of(path),
            self._live.idle_in(None if kind == "functions" else path),
            may_set_start_method,
            self._movable,
            self._installed,
            self._setting(path),
            runtime=runtime_of(entry, self._project, self._surveys),
            is_imported=bool(self._graph.importers.get(path)),
            may_be_loaded_unseen=is_module or self._starters.is_named(Path(path).stem),
        )
