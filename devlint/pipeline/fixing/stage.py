"""Give findings their fixes, or say why they have none."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path

from msgspec import Struct, structs

from devlint.model.entries import Entry
from devlint.model.findings import HOW_TO_APPLY, Applicability, Edit, Finding
from devlint.model.paths import label_of
from devlint.pipeline.fixing.plans import Ask, Plans
from devlint.pipeline.fixing.trials import Offer, Trials
from devlint.pipeline.judge.cuts import Cuts
from devlint.pipeline.judge.merge import Merged
from devlint.pipeline.records import Draft, Job, Outcome
from devlint.pipeline.survey.entry_points import EntryPoints
from devlint.pipeline.survey.launches import LikeLines

_MAY_APPLY = "(--fix --unsafe-fixes may do this)"


def untried(merged: Merged, caution: str = "") -> Finding:
    """The finding with what can be said of its fix at no cost. A `caution` makes that fix unsafe."""
    draft, drafts = merged.draft, [each for _, each in merged.reports] or [merged.draft]
    if without := [each for each in drafts if not each.repairs]:
        return _refused(draft, draft.refusal or without[0].refusal)
    may_be_safe = not caution and any(repair.safe for each in drafts for repair in each.repairs)
    draft = _cautioned(draft, caution)
    action = draft.repairs[0].message
    return replace(
        draft.finding,
        help=f"{action} {_MAY_APPLY}{_rest(draft, action)}",
        untried_fix=Applicability.SAFE if may_be_safe else Applicability.UNSAFE,
    )


class FixStage(Struct, frozen=True):
    """What the findings' stage leaves behind."""

    root: Path
    targets: Set[str]
    """A fix that would write to any other file is described, but not offered."""
    outcomes: Mapping[Job, Outcome]
    entry_points: EntryPoints
    like_lines: LikeLines
    cuts: Cuts
    is_cleared: Callable[[Draft], bool]
    ask: Ask
    walk: Callable[[list[Job]], list[Outcome]]
    """On the files as they are."""

    def fixed(self, wanted: Sequence[tuple[Merged, Applicability]]) -> list[Finding]:
        """With `SAFE`, a fix stays untried once it is known to be unsafe."""
        plans = Plans(self.ask)
        plans.prove(merged for merged, _ in wanted)
        chosen = {
            at: merged
            for at, (merged, level) in enumerate(wanted)
            if level is Applicability.UNSAFE or plans.may_be_safe(merged)
        }
        findings = list(chosen.values())
        candidates = plans.candidates(findings)
        edited = {str(edit.path) for each in candidates for fix in each.fixes for edit in fix.edits}
        bystanders = [job for job in self.entry_points.bystanders(edited) if job not in self.outcomes]
        before = {**self.outcomes, **dict(zip(bystanders, self.walk(bystanders), strict=True))}
        trials = Trials(
            before, lambda walks: self._walk_edited(before, walks), self.is_cleared, self.cuts, self.ask
        )
        verdicts = dict(zip(chosen, trials.verdicts(findings, candidates), strict=True))
        return [
            self._finished(merged.draft, verdicts[at], plans.caution(merged))
            if at in verdicts
            else replace(untried(merged, plans.caution(merged)), untried_fix=Applicability.UNSAFE)
            for at, (merged, _) in enumerate(wanted)
        ]

    def _finished(self, draft: Draft, verdict: Offer | str, caution: str) -> Finding:
        if isinstance(verdict, str):
            return _refused(draft, verdict)
        fix, action = verdict.fix, verdict.fix.message
        finding, rest = draft.finding, _rest(_cautioned(draft, caution), action)
        if outside := {str(edit.path) for edit in fix.edits} - self.targets:
            names = ", ".join(sorted(label_of(path, self.root) for path in outside))
            return replace(
                finding, help=f"{action}{rest} (to fix it automatically, give devlint {names} too)"
            )
        why = f". Check first: {verdict.doubt}" if verdict.doubt else ""
        return replace(finding, fix=fix, help=f"{action} {HOW_TO_APPLY[fix.applicability]}{rest}{why}")

    def _walk_edited(
        self, before: Mapping[Job, Outcome], walks: list[tuple[Job, tuple[Edit, ...]]]
    ) -> list[Outcome]:
        """Where a fix changes what a launch line starts, what that brings counts as part of the outcome."""
        calls = [(job.path, job, edits, before[job].followed) for job, edits in walks]
        outcomes: list[Outcome] = self.ask("walk", Outcome, Outcome(), list(calls))
        for at, (job, _) in enumerate(walks):
            old = set(map(_without_places, before[job].launched))
            changed = (each for each in outcomes[at].launched if _without_places(each) not in old)
            if lines := self.entry_points.launched(self.like_lines.chosen(changed)[0], only_wanted=False):
                known = set(map(_fault, _drafts(before.values())))
                brought = (draft for draft in _drafts(self.walk(lines)) if _fault(draft) not in known)
                outcomes[at] = structs.replace(outcomes[at], drafts=(*outcomes[at].drafts, *brought))
        return outcomes


def _refused(draft: Draft, why: str) -> Finding:
    finding = draft.finding
    return replace(finding, help=f"{finding.help}. There is no automatic fix: {why}") if why else finding


def _cautioned(draft: Draft, caution: str) -> Draft:
    if not caution or not draft.help:
        return draft
    return replace(draft, help=replace(draft.help, rest=f"{draft.help.rest}. Check first: {caution}"))


def _rest(draft: Draft, action: str) -> str:
    """The help after a fix's message. Only that message is ever said to be what `--fix` does."""
    return draft.help.rest if draft.help and draft.help.action == action else f"; or {draft.help}"


def _drafts(outcomes: Iterable[Outcome]) -> Iterator[Draft]:
    return (draft for outcome in outcomes for draft in outcome.drafts)


def _without_places(entry: Entry) -> Entry:
    return entry._replace(launch=entry.launch and entry.launch._replace(steps=(), asked_at=None))


def _fault(draft: Draft) -> tuple[str, Path, int | None, int]:
    return draft.finding.code, draft.finding.path, draft.finding.cell, draft.finding.line
