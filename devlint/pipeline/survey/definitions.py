"""Choose the files whose functions and classes are summarised."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import PurePath

from devlint.facts.training_sites import RESTORES, STARTS, TRANSFERS
from devlint.ir.resolver import PACKAGE_FILE
from devlint.model.entries import (
    Entry,
    Export,
    Launch,
    Proviso,
    QualifiedName,
    Setting,
    Tracking,
    is_among_tests,
    is_test_file,
)
from devlint.model.project import Project
from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Job, Outcome, Survey
from devlint.pipeline.survey import checkpoints, traits
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.pipeline.survey.release_hints import ReleaseHints
from devlint.pipeline.survey.runtimes import runtime_of
from devlint.sources.text.unreadable import UnreadableFile

_Run = Callable[[list[Job]], dict[Job, Outcome]]


class Definitions:
    def __init__(
        self,
        project: Project,
        surveys: Mapping[str, Survey],
        graph: ImportGraph,
        disk: Disk,
        launches: Mapping[str, Launch],
        variables: Mapping[str, bool],
    ) -> None:
        """`variables` are those that turn an operation off, each with whether a launch file may set it."""
        self._project = project
        self._surveys = surveys
        self._graph = graph
        self._disk = disk
        self._launches = launches
        self._sharded = {path for path, launch in launches.items() if launch.is_sharded}
        self._hints = ReleaseHints(surveys, graph)
        self._with: dict[str, set[str]] = defaultdict(set)
        for path, survey in surveys.items():
            for trait in survey.traits:
                self._with[trait].add(path)
        setters = (
            each for each in self._with[traits.SETS_DEFAULT_DEVICE] if not is_test_file(PurePath(each).name)
        )
        self._under_default = self._run_with(setters) | self._with[traits.SETS_DEFAULT_DEVICE]
        self._under_blocks = graph.reaching(self._run_with(self._with[traits.HAS_DEVICE_BLOCK]))
        self._with_wrapper = self._run_with(self._with[traits.HAS_WRAPPER])
        self._may_reach = tuple(sorted(self._with.keys() - traits.ALL - variables.keys()))
        self._may_set = tuple(name for name, is_set in variables.items() if is_set or name in self._with)
        self._settings = cache(self._setting_for)
        self._changed: dict[Proviso, bool] = {}
        self._answered: set[str] = set()

    def setting(self, path: str) -> Setting:
        return self._settings(
            path in self._under_default, path in self._under_blocks, path in self._with_wrapper
        )

    def _setting_for(self, sets_default_device: bool, has_device_blocks: bool, has_wrapper: bool) -> Setting:
        return Setting(
            sets_default_device=sets_default_device,
            has_device_blocks=has_device_blocks,
            has_wrapper=has_wrapper,
            has_supplier=bool(self._with[traits.HAS_SUPPLIER]),
            is_meant_for_gpu=bool(self._with[traits.NAMES_DEVICE]),
            has_chosen_cuda=bool(self._with[traits.NEEDS_CUDA]),
            may_reach=self._may_reach,
            may_set=self._may_set,
        )

    def check(self, wanted: Iterable[str], run: _Run) -> dict[Job, Outcome]:
        """First the definitions with a site, then those that use one that turns out to concern its users."""
        files = self._run_with(wanted)
        holding = self._with[traits.MAY_HOLD_TENSORS]
        helpers = {each for path in holding for each in self._graph.imported.get(path, ())}
        starts = files & (holding | (helpers & self._with[traits.MAY_CONVERT]))
        return self._with_users(starts, files, run) | self._track(files, run)

    def _track(self, files: set[str], run: _Run) -> dict[Job, Outcome]:
        """Track the objects of training runs. Loads are compared with the saves of the whole project."""
        if not any(self._with[each] for each in STARTS):
            return {}
        is_apart = cache(lambda folder: is_among_tests(PurePath(folder, PACKAGE_FILE), self._project.root))
        code = {path for path in self._surveys if not is_apart(path.rpartition(os.sep)[0])}
        files = code if files & self._with[RESTORES] else files & code

        def start(kinds: tuple[str, ...], done: Mapping[Job, Outcome]) -> dict[Job, Outcome]:
            starts = files.intersection(path for each in kinds for path in self._with[each])
            return self._with_users(starts, files, run, Tracking(kinds), done)

        outcomes = start(STARTS, {})
        if checkpoints.may_mismatch(outcomes.values()):
            outcomes |= start(TRANSFERS, outcomes)
            outcomes |= run(checkpoints.jobs_to_report(outcomes))
        return outcomes

    def _with_users(
        self,
        starts: set[str],
        files: set[str],
        run: _Run,
        tracking: Tracking | None = None,
        done: Mapping[Job, Outcome] | None = None,
    ) -> dict[Job, Outcome]:
        outcomes: dict[Job, Outcome] = {}
        checked: dict[str, set[QualifiedName]] = defaultdict(set)
        for job, outcome in (done or {}).items():
            checked[job.path].update(outcome.checked)
        asked: set[tuple[str, Export]] = set()
        jobs = [self._job(path, (), checked[path], tracking) for path in sorted(starts)]
        while jobs:
            found = run(jobs)
            outcomes |= found
            for job, outcome in found.items():
                checked[job.path].update(outcome.checked)
                self._answered.update(outcome.answered)
            uses = {
                (
                    user,
                    export
                    if (name := alias.removeprefix(".")) == export.name
                    else export._replace(name=name),
                )
                for job, outcome in found.items()
                for export in outcome.exported
                if export.question not in self._answered
                for user, alias in self._graph.users(job.path, export.name)
                if user != job.path and user in files
            }
            by_file = defaultdict(list)
            for user, export in sorted(uses - asked):
                by_file[user].append(export)
            asked |= uses
            tracking = tracking and Tracking()
            jobs = [self._job(path, exports, checked[path], tracking) for path, exports in by_file.items()]
        return outcomes

    def _run_with(self, paths: Iterable[str]) -> set[str]:
        """The files that can be in one program with one of these."""
        return self._graph.reached_from(*self._graph.reaching(paths))

    def job(self, path: str) -> Job:
        return self._job(path, (), (), None)

    def _job(
        self, path: str, uses: Iterable[Export], checked: Iterable[QualifiedName], tracking: Tracking | None
    ) -> Job:
        if tracking and self._sharded:
            scripts = self._graph.reaching([path]).intersection(self._launches)
            # A script without a launch line is taken to be started as the others are.
            tracking = tracking._replace(is_sharded=self._sharded.issuperset(scripts or self._launches))
        entry = Entry(
            "definitions",
            path,
            tuple(sorted(checked)),
            launch=self._launches.get(path),
            uses=tuple(uses),
            tracking=tracking,
        )
        runtime = runtime_of(entry, self._project, self._surveys)
        return Job(
            entry,
            self._hints.of(path),
            setting=self.setting(path),
            runtime=runtime,
            is_imported=bool(self._graph.importers.get(path)),
        )

    def holds(self, proviso: Proviso) -> bool:
        if proviso.kind == "unchanged" and proviso not in self._changed:
            self._changed[proviso] = self._is_changed(proviso.name, proviso.path)
        return (
            proviso.name in self._answered if proviso.kind == "answered" else not self._changed.get(proviso)
        )

    def _is_changed(self, name: str, path: str) -> bool:
        """Whether code outside its class may change an attribute."""
        move = r"\.(?:to|cuda|cpu|type_as)\("
        from_outside = rf"(?<!\bself)\.{name}(?:\s*=(?!=)|{move}.*\)\s*$)"
        by_subclass = rf"\bself\.{name}\s*=\s*self\.{name}\b.*{move}"
        pattern = re.compile(f"{from_outside}|{by_subclass}".encode(), re.MULTILINE)
        for file in sorted(self._graph.reaching([path])):
            try:
                data = self._disk.consult(file)
            except UnreadableFile:
                continue
            if f".{name}".encode() in data and pattern.search(data):
                return True
        return False
