"""Try each fix in memory, by walking the entry points that see the edited files again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from devlint.model.findings import HOW_TO_APPLY, Applicability, Edit, Finding, Fix
from devlint.model.paths import label_of
from devlint.pipeline.judge.cuts import Cuts
from devlint.pipeline.judge.merge import Merged, merge
from devlint.pipeline.records import Draft, Job, Outcome

_BYSTANDERS = 24
"""How many entry points without the finding a fix is tried on. With more than that, it is at best unsafe."""
_BYSTANDERS_IF_UNSAFE = 3
_MANY = 4
_TRIED_LINES = 10_000
"""For one rule in one file: the fixes that are tried one by one, times the length of the file."""
_TOO_MANY = "this long file has too many to try at once; --fix comes to it after the earlier ones"

Walk = Callable[[list[tuple[Job, tuple[Edit, ...]]]], list[Outcome]]


class _Offer(NamedTuple):
    fix: Fix
    doubt: str = ""
    """What the help is to say of why the fix is not safe."""


def with_tried_fixes(
    merged: list[Merged],
    outcomes: Mapping[Job, Outcome],
    walk: Walk,
    is_cleared: Callable[[Draft], bool],
    cuts: Cuts,
    targets: Set[str],
    root: Path,
) -> list[Finding]:
    """A fix that would write to a file outside `targets` is described, but not offered."""
    seeing: dict[str, list[Job]] = defaultdict(list)
    for job, outcome in outcomes.items():
        for path in {path for path, _ in outcome.visited}:
            seeing[path].append(job)
    verdicts: dict[int, _Offer | str] = {}
    for attempt in range(max((len(each.draft.fixes) for each in merged), default=0)):
        trials = [
            _Trial(at, each, each.draft.fixes[attempt], seeing, cuts)
            for at, each in enumerate(merged)
            if attempt < len(each.draft.fixes) and not isinstance(verdicts.get(at), _Offer)
        ]
        passed = _passed_together(trials, outcomes, walk, is_cleared)
        verdicts.update((trial.at, offer) for trial, offer in passed.items())
        trials, put_off = _affordable([trial for trial in trials if trial not in passed])
        verdicts.update((trial.at, _TOO_MANY) for trial in put_off)
        results = iter(walk([(job, trial.fix.edits) for trial in trials for job in trial.jobs]))
        for trial in trials:
            after = {job: next(results) for job in trial.jobs}
            verdict = trial.judge({job: outcomes[job] for job in trial.jobs}, after, is_cleared)
            if isinstance(verdict, _Offer) or trial.at not in verdicts:
                verdicts[trial.at] = verdict
    return [
        _finished(each.draft, verdicts.get(at, each.draft.no_fix), targets, root)
        for at, each in enumerate(merged)
    ]


class _Trial:
    def __init__(
        self, at: int, merged: Merged, fix: Fix, seeing: Mapping[str, list[Job]], cuts: Cuts
    ) -> None:
        self._cuts = cuts
        self.at, self.fix, self._finding = at, fix, merged.draft.finding
        self.rule_and_file, own = _rule_and_file(self._finding), set(merged.jobs)
        others = list(
            dict.fromkeys(job for edit in fix.edits for job in seeing[str(edit.path)] if job not in own)
        )
        others.sort(key=lambda job: (job.kind == "functions", job.is_launched, job.entry[:4]))
        self._is_partial = len(others) > _BYSTANDERS
        can_be_safe = fix.applicability is Applicability.SAFE and not self._is_partial
        self.jobs = [*merged.jobs, *others[: _BYSTANDERS if can_be_safe else _BYSTANDERS_IF_UNSAFE]]

    def judge(
        self, before: Mapping[Job, Outcome], after: Mapping[Job, Outcome], is_cleared: Callable[[Draft], bool]
    ) -> _Offer | str:
        """The fix as it can be offered, or why it cannot."""
        old, new = _drafts(before, is_cleared), _drafts(after, is_cleared)
        edited = {edit.path for edit in self.fix.edits}
        if any(draft.finding.code == "DEV001" and draft.finding.path in edited for draft in new):
            return "the file would not parse"
        for job, outcome in after.items():
            if outcome.errors or (before[job].visited and not outcome.visited):
                return "it could not be tried"
        if not self._is_mended(old, new):
            is_own_entry = all(Path(job.path) == self._finding.path for job in before)
            return "it would not be enough" + (
                "" if is_own_entry else ", because of what runs before this file"
            )
        safe = True
        for draft in _brought(old, new):
            if not draft.fixes:
                return f"it would bring {draft.finding.code} ({draft.finding.name})"
            safe &= draft.fixes[0].applicability is Applicability.SAFE
        for job, outcome in after.items():
            for _, reason, is_doubt in sorted(set(outcome.objections) - set(before[job].objections)):
                if not is_doubt:
                    return reason
                safe = False
        return self.offer(before, after, safe)

    def offer(self, before: Mapping[Job, Outcome], after: Mapping[Job, Outcome], safe: bool) -> _Offer:
        walks = [(job, side[job]) for side in (before, after) for job in self.jobs]
        doubt = self._cuts.doubt((edit.path for edit in self.fix.edits), walks)
        if safe and not self._is_partial and not doubt:
            return _Offer(self.fix)
        return _Offer(replace(self.fix, applicability=Applicability.UNSAFE), doubt)

    def _is_mended(self, old: list[Draft], new: list[Draft]) -> bool:
        own = _rule_and_file(self._finding)
        had = [draft for draft in old if _rule_and_file(draft.finding) == own]
        has = [draft for draft in new if _rule_and_file(draft.finding) == own]
        if len(has) < len(had):
            return True
        # One statement can hold several faults of a rule, and shows the next when one is mended.
        known = {draft.kind for draft in had}
        uncovered = [draft for draft in has if draft.kind not in known]
        in_place = all("\n" not in edit.content for edit in self.fix.edits)
        return in_place and len(has) == len(had) and bool(uncovered) and all(each.fixes for each in uncovered)


def _passed_together(
    trials: list[_Trial], outcomes: Mapping[Job, Outcome], walk: Walk, is_cleared: Callable[[Draft], bool]
) -> dict[_Trial, _Offer]:
    """Many like fixes in one file are tried in one walk, or a long file would cost its length squared.

    Where that shows anything but each finding gone, they are left to be tried one by one.
    """
    alike: dict[object, list[_Trial]] = defaultdict(list)
    for trial in trials:
        alike[trial.rule_and_file, trial.fix.applicability, tuple(trial.jobs)].append(trial)
    groups = [(group, edits) for group in alike.values() if len(group) >= _MANY and (edits := _joined(group))]
    results = iter(walk([(job, edits) for group, edits in groups for job in group[0].jobs]))
    passed: dict[_Trial, _Offer] = {}
    for group, _ in groups:
        after = {job: next(results) for job in group[0].jobs}
        old, new = _drafts({job: outcomes[job] for job in after}, is_cleared), _drafts(after, is_cleared)
        had, has = (
            sum(_rule_and_file(draft.finding) == group[0].rule_and_file for draft in side)
            for side in (old, new)
        )
        is_quiet = all(
            outcome.visited
            and not outcome.errors
            and set(outcome.objections) <= set(outcomes[job].objections)
            for job, outcome in after.items()
        )
        if had - has == len(group) and is_quiet and not _brought(old, new):
            passed.update((trial, trial.offer(outcomes, after, safe=True)) for trial in group)
    return passed


def _affordable(trials: list[_Trial]) -> tuple[list[_Trial], list[_Trial]]:
    """Those that are tried one by one now, and those that must wait until these have been applied."""
    alike: dict[object, list[_Trial]] = defaultdict(list)
    for trial in trials:
        alike[trial.rule_and_file].append(trial)
    now: list[_Trial] = []
    later: list[_Trial] = []
    for group in alike.values():
        length = max(edit.line for trial in group for edit in trial.fix.edits)
        count = max(1, _TRIED_LINES // length)
        now += group[:count]
        later += group[count:]
    return now, later


def _joined(trials: list[_Trial]) -> tuple[Edit, ...]:
    """The edits of several fixes, or none if any two touch."""
    edits = sorted(
        {edit for trial in trials for edit in trial.fix.edits},
        key=lambda edit: (edit.path, edit.cell or 0, edit.line, edit.column),
    )
    touching = (
        (first.path, first.cell) == (second.path, second.cell)
        and (first.end_line, first.end_column) >= (second.line, second.column)
        for first, second in pairwise(edits)
    )
    return () if any(touching) else tuple(edits)


def _drafts(outcomes: Mapping[Job, Outcome], is_cleared: Callable[[Draft], bool]) -> list[Draft]:
    return [each.draft for each in merge(outcomes) if not is_cleared(each.draft)]


def _rule_and_file(finding: Finding) -> tuple[str, Path]:
    return finding.code, finding.path


def _brought(old: list[Draft], new: list[Draft]) -> list[Draft]:
    """The new findings. Edits move lines and change statements, so a rule's count in a file must grow too."""
    grown = Counter(_rule_and_file(draft.finding) for draft in new) - Counter(
        _rule_and_file(draft.finding) for draft in old
    )
    unchanged = {(_rule_and_file(draft.finding), draft.finding.statement) for draft in old}
    return [
        draft
        for draft in new
        if _rule_and_file(draft.finding) in grown
        and (_rule_and_file(draft.finding), draft.finding.statement) not in unchanged
    ]


def _finished(draft: Draft, verdict: _Offer | str, targets: Set[str], root: Path) -> Finding:
    """Only the fix's own message is ever said to be what `--fix` does."""
    finding = draft.finding
    if isinstance(verdict, str):
        why = f". There is no automatic fix: {verdict}" if verdict else ""
        return replace(finding, help=finding.help + why)
    fix, action = verdict.fix, verdict.fix.message
    rest = draft.help.rest if draft.help and draft.help.action == action else f"; or {finding.help}"
    if outside := {str(edit.path) for edit in fix.edits} - targets:
        names = ", ".join(sorted(label_of(path, root) for path in outside))
        return replace(finding, help=f"{action}{rest} (to fix it automatically, give devlint {names} too)")
    why = f". Check first: {verdict.doubt}" if verdict.doubt else ""
    return replace(finding, fix=fix, help=f"{action} {HOW_TO_APPLY[fix.applicability]}{rest}{why}")
