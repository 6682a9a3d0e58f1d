"""Turn a rule's problem into a finding with positions, and its repairs into edits."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from devlint.fixes import plan_edits
from devlint.fixes.text.refusal import CannotFix
from devlint.model.findings import Applicability, Finding, Fix, Help, TraceStep
from devlint.model.intents import Hoist, Intent
from devlint.model.project import Project
from devlint.model.sites import Trace
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import Draft, Job, mark
from devlint.rule_api import NoRepair, Problem, Repair, Rule


class Drafter:
    """For one job. `find_doubt` says why an edit is not shown to be safe."""

    def __init__(
        self, project: Project, workspace: Workspace, job: Job, find_doubt: Callable[[Intent], str | None]
    ) -> None:
        self._project = project
        self._workspace = workspace
        self._find_doubt = find_doubt
        self._job = job

    def draft(self, rule: Rule, problem: Problem) -> Draft:
        fixes, reasons, caution = [], [], ""
        for option in problem.fix if isinstance(problem.fix, tuple) else (problem.fix,):
            try:
                fix, doubt = self._fix(option)
            except CannotFix as refusal:
                reasons.append(str(refusal))
                continue
            fixes.append(fix)
            if doubt:
                caution = f". Check first: {doubt}"
        help_ = problem.help if isinstance(problem.help, Help) else Help(problem.help)
        help_ = replace(help_, rest=help_.rest + caution)
        site = problem.site
        statement = site.piece.locate(site.statement)
        finding = Finding(
            rule.code,
            rule.name,
            rule.severity,
            problem.message,
            str(help_),
            site.path,
            *site.location,
            trace=_steps(problem.trace),
            statement=site.piece.text(site.statement),
            statement_lines=(statement.line, statement.end_line),
        )
        no_fix = next(iter(reasons), "")
        kind = problem.kind and mark(problem.kind)
        return Draft(finding, tuple(fixes), no_fix, problem.unless_read, kind, help_)

    def _fix(self, repair: Repair | NoRepair) -> tuple[Fix, str | None]:
        """The fix, and what makes it unsafe although its rule holds it to be safe."""
        if isinstance(repair, NoRepair):
            raise CannotFix(repair.reason)
        source_of = self._workspace.source
        unimported = None if self._job.is_imported or self._job.may_be_loaded_unseen else Path(self._job.path)
        edits = plan_edits(repair.edits, source_of, self._project.import_checkers, unimported)
        if any(self._project.installed_in(edit.path) for edit in edits):
            raise CannotFix("it would have to change an installed package")
        doubts = (self._find_doubt(intent) for intent in repair.edits if repair.safe)
        doubt = next(filter(None, doubts), None)
        if repair.safe and self._job.may_be_loaded_unseen and not any(type(e) is Hoist for e in repair.edits):
            doubt = f"other code may load {Path(self._job.path).name} by its name, and catch the error"
        applicability = Applicability.SAFE if repair.safe and not doubt else Applicability.UNSAFE
        return Fix(applicability, repair.message, edits), doubt


def _steps(trace: Trace) -> tuple[TraceStep, ...]:
    """A trace that joins two paths has their common start once."""
    steps = (TraceStep(step.site.path, *step.site.location[:3], step.message) for step in trace)
    return tuple(dict.fromkeys(steps))
