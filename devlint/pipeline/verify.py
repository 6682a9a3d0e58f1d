"""Try each fix in memory, by walking the entry points that see the edited files again."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from devlint.model.findings import Applicability, Edit, Finding, Fix
from devlint.pipeline.merge import Merged, merge
from devlint.pipeline.records import Draft, Job, Outcome

_BYSTANDERS = 24
"""How many entry points without the finding a fix is tried on. With more than that, it is at best unsafe."""

Walk = Callable[[list[tuple[Job, tuple[Edit, ...]]]], list[Outcome]]


def with_tried_fixes(
    merged: list[Merged],
    outcomes: Mapping[Job, Outcome],
    walk: Walk,
    depends_on: Callable[[Job, Path], bool],
    is_cleared: Callable[[Draft], bool],
) -> list[Finding]:
    seeing = {
        path: [job for job in outcomes if depends_on(job, path)]
        for path in {edit.path for each in merged for fix in each.draft.fixes for edit in fix.edits}
    }
    verdicts: dict[int, Fix | str] = {at: each.draft.no_fix for at, each in enumerate(merged)}
    for attempt in range(max((len(each.draft.fixes) for each in merged), default=0)):
        trials = [
            _Trial(at, each, each.draft.fixes[attempt], seeing)
            for at, each in enumerate(merged)
            if attempt < len(each.draft.fixes) and not isinstance(verdicts[at], Fix)
        ]
        results = iter(walk([(job, trial.fix.edits) for trial in trials for job in trial.jobs]))
        for trial in trials:
            after = {job: next(results) for job in trial.jobs}
            verdict = trial.judge({job: outcomes[job] for job in trial.jobs}, after, is_cleared)
            verdicts[trial.at] = verdict if isinstance(verdict, Fix) else verdicts[trial.at] or verdict
    return [_finished(each.draft.finding, verdicts[at]) for at, each in enumerate(merged)]


class _Trial:
    def __init__(self, at: int, merged: Merged, fix: Fix, seeing: Mapping[Path, list[Job]]) -> None:
        self.at, self.fix, self._finding = at, fix, merged.draft.finding
        others = list(
            dict.fromkeys(job for edit in fix.edits for job in seeing[edit.path] if job not in merged.jobs)
        )
        others.sort(key=lambda job: (job.kind == "functions", job))
        self.jobs = [*merged.jobs, *others[:_BYSTANDERS]]
        self._is_partial = len(others) > _BYSTANDERS

    def judge(
        self, before: Mapping[Job, Outcome], after: Mapping[Job, Outcome], is_cleared: Callable[[Draft], bool]
    ) -> Fix | str:
        """The fix as it can be offered, or why it cannot."""
        old, new = (
            [each.draft for each in merge(side) if not is_cleared(each.draft)] for side in (before, after)
        )
        edited = {edit.path for edit in self.fix.edits}
        if any(draft.finding.code == "DEV001" and draft.finding.path in edited for draft in new):
            return "the file would not parse"
        if any(
            outcome.errors or (not outcome.visited and before[job].visited) for job, outcome in after.items()
        ):
            return "it could not be tried"
        had, has = (
            Counter((draft.finding.code, draft.finding.path) for draft in side) for side in (old, new)
        )
        own = self._finding.code, self._finding.path
        if has[own] >= had[own]:
            return (
                "it would not be enough, because of what runs before this file"
                if len(before) > 1 or self._finding.path != Path(self.jobs[0].path)
                else "it would not be enough"
            )
        safe = self.fix.applicability is Applicability.SAFE and not self._is_partial
        unchanged = {(draft.finding.code, draft.finding.path, draft.finding.statement) for draft in old}
        for draft in new:
            finding = draft.finding
            if (
                has[finding.code, finding.path] > had[finding.code, finding.path]
                and (finding.code, finding.path, finding.statement) not in unchanged
            ):
                if not draft.fixes:
                    return f"it would bring {finding.code} ({finding.name})"
                safe &= draft.fixes[0].applicability is Applicability.SAFE
        for job, outcome in after.items():
            for _, reason, is_doubt in sorted(set(outcome.objections) - set(before[job].objections)):
                if not is_doubt:
                    return reason
                safe = False
        return self.fix if safe else replace(self.fix, applicability=Applicability.UNSAFE)


def _finished(finding: Finding, verdict: Fix | str) -> Finding:
    if isinstance(verdict, Fix):
        flags = "--fix" if verdict.applicability is Applicability.SAFE else "--fix --unsafe-fixes"
        return replace(finding, fix=verdict, help=f"{finding.help} ({flags} does this)")
    return (
        replace(finding, help=f"{finding.help}. There is no automatic fix: {verdict}") if verdict else finding
    )
