"""Walk one job, and let the rules judge its events."""

import os
from dataclasses import fields, replace
from pathlib import Path

from msgspec import structs

from devlint.facts.catalog import Catalog
from devlint.fixes.stored import StoredIntent, restore
from devlint.index.edits import Others, Rewrite
from devlint.model.cuts import Cut
from devlint.model.entries import Followed, Prospect
from devlint.model.events import Event
from devlint.model.findings import Edit
from devlint.model.placements import Operand
from devlint.model.project import Project
from devlint.model.shell import site_of
from devlint.model.sites import Site, Step
from devlint.pipeline.judge.checkers import Checkers
from devlint.pipeline.judge.drafts import draft_of
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import Draft, Job, Outcome, unreadable_finding
from devlint.pipeline.survey.triggers import (
    OWN_PROCESSES,
    SETS_START_METHOD,
    judged_in_place,
    starting_processes,
)
from devlint.plugins import Plugins
from devlint.rule_api import Objection, Problem, Repair, Rule, Shape, Trigger
from devlint.walk import entries


class JobRunner:
    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        catalog: Catalog,
        plugins: Plugins,
        triggers: tuple[Trigger, ...],
    ) -> None:
        self._project = project
        self._workspace = workspace
        self._catalog = catalog
        self._rules = plugins.rules
        self._judged = {kind for rule in self._rules for kind in rule.events}
        self._models = entries.Models(
            ((name, model.run) for model in plugins.models for name in model.names),
            ((method, model.run) for model in plugins.models for method in model.methods),
            {model.run for model in plugins.models if model.only_values},
        )
        self._triggers = triggers
        self._local_triggers = judged_in_place(triggers, catalog.libraries)
        starting = starting_processes(catalog.libraries) - {SETS_START_METHOD}
        self._worker_triggers = frozenset(number for number, each in enumerate(triggers) if each in starting)
        self._process_triggers = frozenset(map(triggers.index, OWN_PROCESSES))
        self._indexes: dict[Catalog, entries.Indexes] = {}
        self._checkers = Checkers(project, workspace)
        self._problems: dict[tuple[str, object], tuple[Rule, Problem]] = {}
        self._objections: set[tuple[str, str, bool]] = set()
        self._errors: list[str] = []

    def run(self, job: Job, edits: tuple[Edit, ...], followed: Followed) -> Outcome:
        try:
            return self._run(job, edits, followed)
        finally:
            self._problems = {}  # They hold the walk's heap, which the next collection should free.

    def _run(self, job: Job, edits: tuple[Edit, ...], followed: Followed) -> Outcome:
        self._start_over()
        self._workspace.start_job(edits)
        self._checkers.start_job(edits, is_walk=job.entry.kind != "definitions")
        try:
            if job.kind == "definitions":
                return self._check_definitions(job, edits)
            report = entries.walk(job.entry, self._host(job), followed)
            drafts = [draft_of(rule, _launched(problem, job)) for rule, problem in self._problems.values()]
        except Exception as error:
            if os.environ.get("DEVLINT_TRACEBACK"):
                raise
            return Outcome(errors=(f"{job.path}: internal error: {type(error).__name__}: {error}",))
        for path in sorted(self._workspace.unreadable):
            if fault := self._workspace.fault(path):
                drafts.append(Draft(unreadable_finding(path, fault)))
        return Outcome(
            tuple(drafts),
            tuple(sorted((str(path), function) for path, function in report.visited)),
            tuple(sorted(self._objections)),
            (*self._workspace.cuts, *report.cuts.values()),
            tuple(self._errors),
            None if edits else job,
            report.followed,
            warnings=tuple(sorted(self._workspace.warnings)),
            launched=report.launched,
        )

    def _check_definitions(self, job: Job, edits: tuple[Edit, ...]) -> Outcome:
        path, checker = Path(job.path), self._checkers.get(self._catalog_of(job), job.setting)
        is_whole = not self._workspace.use_outline
        report = checker.check(job.entry, is_whole=is_whole, is_imported=job.is_imported, judged=self._judged)
        checker.program.note_dependencies()
        if self._indexes and self._checkers.are_large:  # The walks are over. Only a fix could need it again.
            self._indexes.clear()
            self._workspace.forget_indexed()
        drafts = [
            replace(
                draft,
                cause=each.cause,
                open_at=each.open_at,
                provisos=draft.provisos + each.provisos,
                cause_at=(at.path, at.location.line, at.location.column) if (at := each.cause_at) else None,
            )
            for each in report.verdicts
            for draft in self._drafts(each.event)
        ]
        if (report.is_unreadable or edits) and (fault := self._workspace.fault(path)):
            drafts.append(Draft(unreadable_finding(path, fault)))
        return Outcome(
            tuple(drafts),
            tuple((job.path, each) for each in ((), *report.functions)) if report.checked or edits else (),
            cuts=tuple(Cut(site.path, *site.location[:2], why) for site, why in filter(None, [report.cut])),
            errors=tuple(self._errors),
            answered=tuple(sorted(report.answered)),
            exported=tuple(report.exported),
            checked=tuple(report.checked),
            transfers=tuple(report.transfers),
            saved=tuple(sorted(report.saved)),
        )

    def _drafts(self, event: Event) -> list[Draft]:
        rules = (rule for rule in self._rules if isinstance(event, rule.events))
        found = ((rule, each) for rule in rules for each in self._check(rule, event))
        return [draft_of(rule, each) for rule, each in found if isinstance(each, Problem)]

    def prove(self, job: Job, edits: tuple[Edit, ...], intents: tuple[StoredIntent, ...]) -> str:
        """Why a repair is not shown to be safe for this entry point, or nothing."""
        from devlint.fixes.proofs.proving import find_doubt

        self._workspace.start_job(edits)
        self._checkers.start_job(edits, is_walk=True)
        host = self._host(job)
        return next(filter(None, (find_doubt(job.entry, host, restore(each)) for each in intents)), "")

    def _sent(self, job: Job, call: Site) -> Operand | None:
        checker = self._checkers.get(self._catalog_of(job), job.setting)
        found = checker.sent(Path(job.path), call)
        checker.program.note_dependencies()
        return found

    def _catalog_of(self, job: Job) -> Catalog:
        return self._catalog.with_versions(job.runtime.versions).with_hints("\n".join(job.hints))

    def prospects(self, jobs: tuple[Job, ...]) -> tuple[Prospect, ...]:
        self._workspace.start_job(())
        found = []
        for job in jobs:
            found.append(entries.prospect(job.entry, self._host(job)))
            self._workspace.trim()
        for indexes in self._indexes.values():
            indexes.note_dependencies()
        return tuple(found)

    def _start_over(self) -> None:
        self._problems, self._objections, self._errors = {}, set(), []

    def edit(self, path: Path, others: Others) -> Rewrite | None:
        self._workspace.start_job(())
        indexes, summary = self._indexes_for(self._catalog), self._workspace.summary(path)
        return Rewrite(indexes.shared.file(path), summary, indexes.vocabulary, others) if summary else None

    def _indexes_for(self, catalog: Catalog) -> entries.Indexes:
        if catalog not in self._indexes:
            watched = {library for trigger in self._triggers for library in trigger.only_with}
            self._indexes[catalog] = entries.new_indexes(
                self._project.root, self._workspace, catalog, self._models, len(self._triggers), watched
            )
        return self._indexes[catalog]

    def _host(self, job: Job) -> entries.Host:
        rules = tuple(rule for rule in self._rules if rule.in_test_runs or job.kind != "tests")
        catalog = self._catalog_of(job)
        method = job.runtime.start_method
        return entries.Host(
            replace(self._project, start_method=method) if method else self._project,
            self._workspace,
            catalog,
            self._models,
            self._indexes_for(catalog),
            lambda event: self._judge(event, rules),
            self._start_over,
            self._local_triggers,
            frozenset(job.idle_triggers),
            job.caller_may_set_start_method,
            job.installed,
            frozenset(job.movable_names),
            lambda site: self._sent(job, site),
            self._worker_triggers,
            tuple(kind for rule in rules for kind in rule.events) if job.kind == "tests" else (Event,),
            self._process_triggers,
        )

    def _judge(self, event: Event, rules: tuple[Rule, ...]) -> None:
        for rule in rules:
            for found in self._check(rule, event) if isinstance(event, rule.events) else ():
                if isinstance(found, Objection):
                    self._objections.add((str(found.site.path), found.reason, found.is_doubt))
                    continue
                found = _in_doubt(found) if event.may_be_caught else found
                found = _with_settings(found, event)
                known = self._problems.get((rule.code, found.site))
                if known is None or _caution(found) > _caution(known[1]):
                    self._problems[rule.code, found.site] = rule, found

    def _check(self, rule: Rule, event: Event) -> list[Problem | Objection]:
        """A rule that raises costs only its own findings."""
        try:
            return list(rule.check(event))
        except Exception as error:
            if os.environ.get("DEVLINT_TRACEBACK"):
                raise
            where = f"rule {rule.code} ({rule.check.__module__})"
            self._errors.append(
                f"{event.site.path}: internal error in {where}: {type(error).__name__}: {error}"
            )
            return []


def _launched(problem: Problem, job: Job) -> Problem:
    """The trace begins in the shell. One launch line does not show that a change to Python is safe."""
    if job.entry.launch is None or not job.entry.launch.steps:
        return problem
    steps = (Step(site_of(step), step.message) for step in job.entry.launch.steps)
    trace = (*(step for step in steps if step.site != problem.site), *problem.trace)
    return _in_doubt(structs.replace(problem, trace=trace))


def _with_settings(problem: Problem, event: Event) -> Problem:
    """The trace begins at the lines of configuration files that the event's values come from."""
    held = (getattr(event, each.name) for each in fields(event))
    values = (value for each in held for value in (each if type(each) is tuple else (each,)))
    steps = [step for value in values if isinstance(value, Shape) for step in value.given_at]
    return structs.replace(problem, trace=(*dict.fromkeys(steps), *problem.trace)) if steps else problem


def _caution(problem: Problem) -> tuple[int, int]:
    """Of two reports of one site, the one with the more cautious fix wins, and then the shorter trace."""
    options = problem.fix if isinstance(problem.fix, tuple) else (problem.fix,)
    return -max((1 + getattr(option, "safe", -1) for option in options), default=0), -len(problem.trace)


def _in_doubt(problem: Problem) -> Problem:
    """A program that catches the error may be working, through its handler."""
    options = problem.fix if isinstance(problem.fix, tuple) else (problem.fix,)
    unsafe = (structs.replace(each, safe=False) if isinstance(each, Repair) else each for each in options)
    return structs.replace(problem, fix=tuple(unsafe))
