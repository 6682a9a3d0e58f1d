"""One analysis, stage by stage: survey, choose entry points, walk, merge, and fix on demand."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct

from devlint.model.entries import Entry, Prospect, QualifiedName, may_start_anywhere
from devlint.model.findings import Applicability, Finding
from devlint.model.project import Analysis, Project
from devlint.pipeline.cache.codec import key_of
from devlint.pipeline.cache.entries import Cache
from devlint.pipeline.disk import Disk, digest
from devlint.pipeline.fixing.stage import FixStage, untried
from devlint.pipeline.judge.coverage import coverage
from devlint.pipeline.judge.cuts import Cuts
from devlint.pipeline.judge.merge import Merged, merge
from devlint.pipeline.judge.unused import without_used
from devlint.pipeline.pool.parallel import Runner
from devlint.pipeline.pool.worker import TaskFailed
from devlint.pipeline.records import Distribution, Draft, Job, Links, Outcome, Survey, Unit
from devlint.pipeline.survey.definitions import Definitions
from devlint.pipeline.survey.entry_points import EntryPoints
from devlint.pipeline.survey.import_graph import ImportGraph, fingerprint, link
from devlint.pipeline.survey.installed import InstalledPackages
from devlint.pipeline.survey.launches import LikeLines, outermost, read_with, usual_launches
from devlint.pipeline.survey.machines.jobs import OtherMachineJobs
from devlint.pipeline.survey.needs import Needs
from devlint.pipeline.survey.overriding_variables import set_in_launch_files
from devlint.pipeline.survey.reads import ProjectReads
from devlint.pipeline.survey.runtimes import header_warnings
from devlint.pipeline.survey.starters import Starters
from devlint.plugins import all_rules
from devlint.sources.project.discovery import CODE_SUFFIXES
from devlint.sources.text.launch_files import launch_format
from devlint.sources.text.unreadable import UnreadableFile

_IMPORT_GRAPH = "import graph"
"""Its key in the cache. Most edits leave every import as it was."""


class Surveyed(Struct, frozen=True, kw_only=True):
    """What is known before any Python is followed."""

    surveys: dict[str, Survey]
    graph: ImportGraph
    launch_files: list[str]
    outcomes: dict[Job, Outcome]
    """Of the launch files."""
    definitions: Definitions
    entry_points: EntryPoints
    wanted: set[str]
    causes: set[str]


class Run:
    def __init__(
        self,
        project: Project,
        overlay: Mapping[Path, bytes],
        disk: Disk,
        cache: Cache,
        jobs: int | None,
        use_outline: bool,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._project = project
        self._disk = disk
        self._cache = cache
        self._use_outline = use_outline
        self._runner = Runner(project, overlay, jobs, use_outline)
        self.tasks = self._runner.tasks
        self._progress = progress or (lambda done, total: None)
        self._done = self._total = 0
        self._errors: list[str] = []
        self._merged: dict[Finding, Merged] = {}

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.close()

    def survey(self, targets: set[str], causes: set[str], everywhere: bool) -> Surveyed:
        every = sorted({*map(str, self._project.files), *targets})
        launch_files = list(filter(self._is_launch_file, every))
        files = sorted(set(every).difference(launch_files))
        wanted = set(every) if everywhere else targets
        self._cache.outlast_edits(self._runner.touched)
        stale = [outcome.job for outcome in self._cache.outdated(Outcome) if outcome.job]
        self._runner.walk_ahead([(job.path, job, ()) for job in stale], len(files))
        surveys, graph = self._survey(files)
        catalog = self._runner.tasks.catalog
        needs = Needs(self._project, self._runner.tasks.triggers, catalog.libraries)
        packages = InstalledPackages(
            self._project.package_folders, self._disk, self._distributions, self._loaded
        )
        imports = (line for survey in surveys.values() for line in survey.imports)
        installed = packages.worth_following(imports, catalog.knows, needs.device_libraries)
        listing = digest(ascii(files).encode())
        readings = [
            Job(
                Entry("launch file", path), listing=listing * may_start_anywhere(self._disk.read_if_any(path))
            )
            for path in launch_files
        ]
        outcomes = outermost(self._outcomes(readings))
        causes = causes | read_with(causes, outcomes)
        launches = usual_launches(_launched(outcomes.values()), catalog)
        variables = set_in_launch_files(catalog.libraries, launch_files, self._disk)
        definitions = Definitions(self._project, surveys, graph, self._disk, launches, variables)
        entry_points = EntryPoints(
            self._project,
            surveys,
            files,
            # Any walk may read a file that is not code.
            wanted.union(causes, read_with(wanted, outcomes)) if causes <= {*surveys, *every} else set(every),
            graph,
            Starters(self._project, surveys, graph, self._disk),
            needs,
            self._mentions,
            self._prospects,
            self._walk_unedited,
            installed,
            launches,
            definitions.setting,
        )
        return Surveyed(
            surveys=surveys,
            graph=graph,
            launch_files=launch_files,
            outcomes=outcomes,
            definitions=definitions,
            entry_points=entry_points,
            wanted=wanted,
            causes=causes,
        )

    def analyse(self, targets: set[str], causes: set[str], everywhere: bool) -> Analysis:
        """The findings, with their fixes untried."""
        surveyed = self.survey(targets, causes, everywhere)
        surveys, graph, entry_points = surveyed.surveys, surveyed.graph, surveyed.entry_points
        wanted, causes = surveyed.wanted, surveyed.causes
        outcomes = surveyed.outcomes | self._walk_entry_points(entry_points)
        like_lines = LikeLines(self.tasks.catalog, self._disk, graph, is_thorough=self._project.thorough)
        lines, no_room = like_lines.chosen(_launched(outcomes.values()))
        outcomes |= self._outcomes(entry_points.launched(lines))
        unwalked = {job: Outcome(cuts=(no_room[job.entry],)) for job in entry_points.launched(no_room)}
        outcomes |= surveyed.definitions.check(wanted | causes, self._outcomes)
        outcomes |= without_used(outcomes, graph, self._mentions, self._project.root)
        machines = OtherMachineJobs(surveys, graph, self._mentions)
        outcomes |= machines.check(graph.reaching(wanted | causes), self._outcomes)
        faults = [Draft(survey.fault) for survey in surveys.values() if survey.fault]
        reads = ProjectReads(self._disk, list(surveys), surveyed.launch_files)

        dependent = self._depending_on(causes, outcomes, graph)

        def is_cleared(draft: Draft) -> bool:
            return not all(
                reads.holds(each, draft.finding)
                and surveyed.definitions.holds(each)
                and machines.savers.holds(each, draft.finding)
                for each in draft.provisos
            )

        def is_shown(each: Merged) -> bool:
            finding = each.draft.finding
            depends = not dependent.isdisjoint(each.jobs) or any(str(s.path) in causes for s in finding.trace)
            depends &= not self._project.installed_in(finding.path)
            return (str(finding.path) in wanted or depends) and not is_cleared(each.draft)

        merged = [each for each in merge(outcomes, faults) if is_shown(each)]
        cuts = Cuts(self._project, outcomes | unwalked, graph.importers)
        self._merged = {untried(each): each for each in merged}
        self._fixes = FixStage(
            self._project.root,
            targets,
            outcomes,
            entry_points,
            like_lines,
            cuts,
            is_cleared,
            self._ask,
            self._walk_unedited,
        )
        warnings = {text for outcome in outcomes.values() for text in outcome.warnings}
        errors = [*self._errors, *(text for outcome in outcomes.values() for text in outcome.errors)]
        return Analysis(
            tuple(sorted(self._merged, key=lambda f: (f.path, f.cell or 0, f.line, f.column, f.code))),
            cuts.entries,
            tuple(map(Path, sorted(wanted & cuts.in_doubt.keys()))),
            tuple(dict.fromkeys(errors)),
            warnings=tuple(sorted(warnings.union(header_warnings(surveys, wanted)))),
            may_suppress=tuple(
                map(Path, (*surveyed.launch_files, *(at for at in surveys if surveys[at].may_suppress)))
            ),
            coverage=coverage(wanted, outcomes | unwalked),
        )

    def with_fixes(self, analysis: Analysis, wanted: Mapping[Finding, Applicability]) -> Analysis:
        """What `analyse` gave, with the fixes of some findings worked out."""
        found = self._fixes.fixed([(self._merged[each], level) for each, level in wanted.items()])
        fixed = dict(zip(wanted, found, strict=True))
        findings = tuple(fixed.get(each, each) for each in analysis.findings)
        return replace(
            analysis, findings=findings, errors=tuple(dict.fromkeys((*analysis.errors, *self._errors)))
        )

    def _depending_on(
        self, causes: set[str], outcomes: Mapping[Job, Outcome], graph: ImportGraph
    ) -> set[Job]:
        """The jobs with a draft that import one of the files or read one, and what such jobs launch."""
        if not causes:
            return set()
        importers, has_read = graph.reaching(causes), self._cache.made_from(causes)
        telling = (job for job, outcome in outcomes.items() if outcome.drafts or outcome.launched)
        own = {
            job for job in telling if job.path in importers or has_read(key_of("walk", (job.path, job, ())))
        }
        programs = {entry.path for entry in _launched(outcomes[job] for job in own)}
        return own.union(job for job in outcomes if job.path in programs)

    def _survey(self, files: list[str]) -> tuple[dict[str, Survey], ImportGraph]:
        """The project's files, and then the excluded ones that they import."""
        own = self._surveys(files)
        if links := self._cache.get(_IMPORT_GRAPH, Links):
            surveys = own | self._surveys([path for path in links.files[len(own) :] if path not in own])
            if links.fingerprint == fingerprint(self._project, surveys):
                return surveys, ImportGraph(links, surveys)
        surveys, links = link(self._project, self._disk, self._runner.tasks.catalog.knows, own, self._surveys)
        self._cache.put(_IMPORT_GRAPH, links, dict(self._disk.dependencies()))
        return surveys, ImportGraph(links, surveys)

    def _surveys(self, files: list[str]) -> dict[str, Survey]:
        return dict(
            zip(files, self._ask("survey", Survey, Survey(), [(path,) for path in files]), strict=True)
        )

    def _walk_entry_points(self, entry_points: EntryPoints) -> dict[Job, Outcome]:
        outcomes: dict[Job, Outcome] = {}
        visited: set[Unit] = set()
        test_triggers = {trigger for rule in all_rules() if rule.in_test_runs for trigger in rule.triggers}
        for jobs in entry_points.rounds(visited, test_triggers, exhaustive=not self._use_outline):
            for job, outcome in zip(jobs, self._walk_unedited(jobs), strict=True):
                outcomes[job] = outcome
                visited.update(outcome.visited)
        return outcomes

    def _mentions(self, questions: list[tuple[str, str, str]]) -> list[tuple[QualifiedName, ...]]:
        by_file: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
        for path, name, also in questions:
            by_file[path][name, also] = None
        calls = [(path, tuple(asked)) for path, asked in by_file.items()]
        answers = self._ask("mentions", tuple[tuple[QualifiedName, ...], ...], (), list(calls))
        found = {
            (path, *question): functions
            for (path, asked), answer in zip(calls, answers, strict=True)
            for question, functions in zip(asked, answer, strict=False)
        }
        return [found.get(question, ()) for question in questions]

    def _distributions(self, packages: list[tuple[str, str]]) -> list[Distribution]:
        return self._ask("distribution", Distribution, Distribution(), list(packages))

    def _loaded(self, package: str, record: str, modules: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self._ask("loaded", tuple[str, ...], (), [(package, record, modules)])[0])

    def _prospects(self, groups: list[tuple[Job, ...]]) -> list[tuple[Prospect, ...]]:
        return self._ask("prospects", tuple[Prospect, ...], (), [(group[0].path, group) for group in groups])

    def _walk_unedited(self, jobs: list[Job]) -> list[Outcome]:
        return self._ask("walk", Outcome, Outcome(), [(job.path, job, ()) for job in jobs])

    def _outcomes(self, jobs: list[Job]) -> dict[Job, Outcome]:
        return dict(zip(jobs, self._walk_unedited(jobs), strict=True))

    def _is_launch_file(self, path: str) -> bool:
        start = b""
        if not path.endswith(CODE_SUFFIXES):
            with suppress(UnreadableFile):
                start = self._disk.consult(path)
        return launch_format(os.path.basename(path), start) is not None

    def _ask(self, kind: str, result: Any, fallback: object, calls: list[tuple[Any, ...]]) -> list[Any]:
        """The results of tasks, from the cache where it has them."""
        keys = [key_of(kind, call) for call in calls]
        known = {key: value for key in keys if (value := self._cache.get(key, result)) is not None}
        missing = {key: call for key, call in zip(keys, calls, strict=True) if key not in known}
        self._total += len(missing)

        def take(key: str, answer: Any) -> None:
            if isinstance(answer, TaskFailed):
                self._errors.append(str(answer))
                answer = fallback, None
            known[key] = answer[0]
            if answer[1] is not None and not getattr(answer[0], "errors", ()):
                self._cache.put(key, *answer)
            self._done += 1
            self._progress(self._done, self._total)

        order = list(missing)
        self._runner.run(kind, list(missing.values()), lambda at, answer: take(order[at], answer))
        return [known[key] for key in keys]


def _launched(outcomes: Iterable[Outcome]) -> Iterator[Entry]:
    return (entry for outcome in outcomes for entry in outcome.launched)
