"""One finding for each rule and site, out of what all the entry points have."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePath

from msgspec import Struct

from devlint.model.entries import is_test_file
from devlint.model.findings import Finding, Severity
from devlint.pipeline.records import Draft, Job, Outcome
from devlint.plugins import all_rules


class Merged(Struct, frozen=True):
    draft: Draft
    reports: tuple[tuple[Job, Draft], ...]
    """What each entry point that has it says, beginning with `draft`."""
    jobs: tuple[Job, ...]

    @property
    def finding(self) -> Finding:
        return self.draft.finding


def merge(outcomes: Mapping[Job, Outcome], others: Iterable[Draft] = ()) -> list[Merged]:
    by_site: dict[tuple[object, ...], list[tuple[Job | None, Draft]]] = defaultdict(list)
    answered = {each for outcome in outcomes.values() for each in outcome.answered}
    drafts = ((job, draft) for job, outcome in outcomes.items() for draft in outcome.drafts)
    found = _first_of_each_cause([each for each in drafts if each[1].open_at not in answered])
    for job, draft in (*found, *((None, draft) for draft in others)):
        by_site[_statement(draft.finding, draft.finding.code)].append((job, draft))
    replaces = {rule.code: rule.replaces for rule in all_rules()}
    firsts = (draft.finding for (_, draft), *_ in by_site.values())
    replacing = [(each, code) for each in firsts for code in replaces.get(each.code, ())]
    replaced = {_statement(each, code) for each, code in replacing}
    causes = {(code, (each.path, each.line, each.column)) for each, code in replacing}
    merged = []
    for key, reports in by_site.items():
        first = reports[0][1]
        if key not in replaced and (first.finding.code, first.cause_at) not in causes:
            # What is wrong however the program is started has nothing to do with a launch line.
            reports = [each for each in reports if not (each[0] and each[0].is_launched)] or reports
            jobs = tuple(dict.fromkeys(job for job, _ in reports if job))
            best = _clearest(reports)
            own = sorted(
                ((job, draft) for job, draft in reports if job), key=lambda each: each[1] is not best
            )
            merged.append(Merged(best, tuple(own), jobs))
    return merged


def _first_of_each_cause(found: list[tuple[Job, Draft]]) -> list[tuple[Job, Draft]]:
    """An error comes before a warning, and then the line that is nearest to the cause."""

    def rank(draft: Draft) -> tuple[object, ...]:
        finding = draft.finding
        is_elsewhere = not draft.cause.startswith(f"{finding.path}:")
        return (
            finding.severity is not Severity.ERROR,
            any(each.kind == "answered" for each in draft.provisos),
            is_elsewhere,
            finding.path,
            finding.cell or 0,
            finding.line,
        )

    first: dict[str, tuple[object, ...]] = {}
    for draft in sorted((draft for _, draft in found if draft.cause), key=rank):
        first.setdefault(draft.cause, rank(draft))
    return [(job, draft) for job, draft in found if not draft.cause or first[draft.cause] == rank(draft)]


def _statement(finding: Finding, code: str) -> tuple[object, ...]:
    return code, finding.path, finding.cell, finding.statement_lines[0], finding.statement


def _is_real_program(job: Job | None) -> bool:
    if job is None:
        return False
    return job.kind not in ("functions", "tests") and not is_test_file(PurePath(job.path).name)


def _clearest(reports: list[tuple[Job | None, Draft]]) -> Draft:
    """The shortest trace, a real program's if there is one."""
    drafts = [draft for _, draft in reports]
    return min(
        [draft for job, draft in reports if _is_real_program(job)] or drafts,
        key=lambda draft: (
            len(draft.finding.trace),
            draft.finding.column,
            draft.finding.message,
            str(draft.finding.trace),
        ),
    )
