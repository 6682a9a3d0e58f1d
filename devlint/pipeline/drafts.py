"""Turn a rule's problem into a finding with positions, and its repairs into edits."""

from devlint.fixes import CannotFix, plan_edits
from devlint.model.findings import Applicability, Finding, Fix, TraceStep
from devlint.model.project import Project
from devlint.model.sites import Trace
from devlint.pipeline.records import Draft
from devlint.pipeline.workspace import Workspace
from devlint.rule_api import NoRepair, Problem, Repair, Rule


class Drafter:
    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace

    def draft(self, rule: Rule, problem: Problem) -> Draft:
        site = problem.site
        statement = site.piece.locate(site.statement)
        finding = Finding(
            rule.code,
            rule.name,
            rule.severity,
            problem.message,
            problem.help,
            site.path,
            *site.location,
            trace=_steps(problem.trace),
            statement=site.piece.text(site.statement),
            statement_lines=(statement.line, statement.end_line),
        )
        fixes, reasons = [], []
        for option in problem.fix if isinstance(problem.fix, tuple) else (problem.fix,):
            try:
                fixes.append(self._fix(option))
            except CannotFix as refusal:
                reasons.append(str(refusal))
        return Draft(finding, tuple(fixes), next(iter(reasons), ""), problem.unless_read)

    def _fix(self, repair: Repair | NoRepair) -> Fix:
        if isinstance(repair, NoRepair):
            raise CannotFix(repair.reason)
        edits = plan_edits(repair.edits, self._workspace.source, self._project.import_checkers)
        return Fix(Applicability.SAFE if repair.safe else Applicability.UNSAFE, repair.message, edits)


def _steps(trace: Trace) -> tuple[TraceStep, ...]:
    """A trace that joins two paths has their common start once."""
    steps = (TraceStep(step.site.path, *step.site.location[:3], step.message) for step in trace)
    return tuple(dict.fromkeys(steps))
