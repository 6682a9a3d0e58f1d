"""Turn a rule's problem into a finding with positions, and its repairs into plain data."""

from devlint.fixes.stored import store
from devlint.model.entries import Proviso, mark
from devlint.model.findings import Finding, Help, TraceStep
from devlint.model.sites import Trace
from devlint.pipeline.records import Draft, Proposal
from devlint.rule_api import NoRepair, Problem, Repair, Rule


def draft_of(rule: Rule, problem: Problem) -> Draft:
    help_ = problem.help if isinstance(problem.help, Help) else Help(problem.help)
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
    proposals = tuple(map(_proposal, problem.fix if isinstance(problem.fix, tuple) else (problem.fix,)))
    provisos = [Proviso("not launched with", each) for each in problem.unless_launched_with]
    provisos += [Proviso("unread", problem.unless_read)] if problem.unless_read else []
    cause_at = next(((each.path, each.line, each.column) for each in finding.trace), None)
    kind = problem.kind and mark(problem.kind)
    return Draft(finding, proposals, kind, help_, provisos=tuple(provisos), cause_at=cause_at)


def _proposal(repair: Repair | NoRepair) -> Proposal:
    if isinstance(repair, NoRepair):
        return Proposal(refusal=repair.reason)
    return Proposal(repair.message, tuple(map(store, repair.edits)), repair.safe)


def _steps(trace: Trace) -> tuple[TraceStep, ...]:
    """A trace that joins two paths has their common start once."""
    steps = (TraceStep(step.site.path, *step.site.location[:3], step.message) for step in trace)
    return tuple(dict.fromkeys(steps))
