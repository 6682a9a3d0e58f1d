"""Walk one job, and let the rules judge its events."""

import gc
import os

from devlint.facts.catalog import Catalog
from devlint.flow import entries
from devlint.model.cuts import Cut
from devlint.model.events import Event
from devlint.model.findings import Edit
from devlint.model.project import Project
from devlint.model.sites import Site
from devlint.pipeline.judge.drafts import Drafter
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import Draft, Job, Outcome, unreadable_finding
from devlint.plugins import Plugins
from devlint.rule_api import Objection, Problem, Rule


class JobRunner:
    def __init__(self, project: Project, workspace: Workspace, catalog: Catalog, plugins: Plugins) -> None:
        self._project = project
        self._workspace = workspace
        self._catalog = catalog
        self._rules = plugins.rules
        self._models = entries.Models(
            ((name, model.run) for model in plugins.models for name in model.names),
            ((method, model.run) for model in plugins.models for method in model.methods),
        )
        self._problems: dict[tuple[str, object], tuple[Rule, Problem]] = {}
        self._objections: set[tuple[str, str, bool]] = set()
        self._errors: list[str] = []

    def run(self, job: Job, edits: tuple[Edit, ...]) -> Outcome:
        """All that a walk makes is garbage at its end, so one young collection then is enough."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return self._run(job, edits)
        finally:
            self._problems = {}
            gc.collect(0)
            if was_collecting:
                gc.enable()

    def _run(self, job: Job, edits: tuple[Edit, ...]) -> Outcome:
        self._problems, self._objections, self._errors = {}, set(), []
        self._workspace.start_job(edits)
        try:
            report = self._walk(job)
            drafter = Drafter(self._project, self._workspace)
            drafts = [drafter.draft(rule, problem) for rule, problem in self._problems.values()]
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
            tuple(_cut(site, "the budget of steps ran out") for site in report.ran_out_at),
            tuple(self._errors),
            None if edits else job,
        )

    def _walk(self, job: Job) -> entries.WalkReport:
        rules = tuple(rule for rule in self._rules if rule.in_test_runs or job.kind != "tests")
        host = entries.Host(
            self._project,
            self._workspace,
            self._catalog.with_hints("\n".join(job.hints)),
            self._models,
            lambda event: self._judge(event, rules),
            frozenset(job.idle_triggers),
            job.caller_may_set_start_method,
            job.is_near_site,
        )
        return entries.walk(job.entry, host)

    def _judge(self, event: Event, rules: tuple[Rule, ...]) -> None:
        for rule in rules:
            for found in self._check(rule, event) if isinstance(event, rule.events) else ():
                if isinstance(found, Objection):
                    self._objections.add((str(found.site.path), found.reason, found.is_doubt))
                    continue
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


def _cut(site: Site, reason: str) -> Cut:
    return Cut(site.path, site.location.cell, site.location.line, reason)


def _caution(problem: Problem) -> tuple[int, int]:
    """Of two reports of one site, the one with the more cautious fix wins, and then the shorter trace."""
    options = problem.fix if isinstance(problem.fix, tuple) else (problem.fix,)
    return -max((1 + getattr(option, "safe", -1) for option in options), default=0), -len(problem.trace)
