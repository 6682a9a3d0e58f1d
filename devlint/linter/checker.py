"""From the engine's findings to the ones that the user sees."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from devlint.linter.baseline import Baseline
from devlint.linter.gaps import left_out
from devlint.linter.plan import Notes, ProjectPlan
from devlint.model.cuts import TEMPLATE
from devlint.model.errors import DevlintError
from devlint.model.findings import HOW_TO_APPLY, Applicability, Finding
from devlint.model.project import Analysis
from devlint.reports.report import printable
from devlint.sources.text.suppressions import OUR_SUPPRESSION
from devlint.tree import tree

_ANY_SUPPRESSION = re.compile(rb"(?i:noqa|devlint)")


class Checker:
    """Lints one project's targets, as often as fixing needs."""

    def __init__(
        self,
        plan: ProjectPlan,
        notes: Notes,
        unsaved: Mapping[Path, bytes],
        progress: Callable[[int, int], None] | None = None,
        *,
        fixes: Applicability | None,
    ) -> None:
        """`fixes` says which are worked out: none, the `SAFE` ones, or the `UNSAFE` ones too.

        The setting `unsafe-fixes` turns the second into the third.
        """
        self._fixes = fixes
        self.plan = plan
        self.notes = notes
        self._unsaved = unsaved
        self._progress = progress
        self._everywhere = plan.everywhere or not plan.causes.isdisjoint(plan.common_inputs)
        self._baseline = Baseline.read(plan.options.baseline) if plan.options.baseline else None
        self.tally = Counter[str]()
        """For the summary: what was checked and hidden, before any fix."""
        self._hidden: dict[str, int] = {}

    def read(self, path: Path) -> bytes:
        return self._unsaved[path] if path in self._unsaved else path.read_bytes()

    def check(self, changed: Mapping[Path, bytes] | None = None) -> list[Finding]:
        """What is left to report when the files in `changed` hold that content."""
        overlay = {**self._unsaved, **(changed or {})}
        analysis = self._analyse(overlay)
        findings = self._shown(analysis, overlay, audits=True)
        if not changed:
            unread = {each.path for each in analysis.findings if each.code == "DEV001" and each.cell is None}
            count = len(
                unread.intersection(self.plan.project.files if self._everywhere else self.plan.targets)
            )
            self.tally = Counter({**analysis.coverage._asdict(), **self._hidden, "unreadable": count})
        return [_as_chosen(finding, self.plan.options.applicability(finding.code)) for finding in findings]

    def _to_fix(self, analysis: Analysis, overlay: Mapping[Path, bytes]) -> dict[Finding, Applicability]:
        """Only a finding that is shown needs its fix."""
        wanted = {each: level for each in analysis.findings if (level := self._wanted_fix(each))}
        shown = self._shown(analysis, overlay, audits=False) if wanted else ()
        return {each: wanted[each] for each in shown if each in wanted}

    def _wanted_fix(self, finding: Finding) -> Applicability | None:
        if not finding.untried_fix or not self._fixes:
            return None
        chosen = self.plan.options.applicability(finding.code)
        if (
            self._fixes is Applicability.UNSAFE
            or self.plan.options.unsafe_fixes
            or chosen is Applicability.SAFE
        ):
            return Applicability.UNSAFE
        return Applicability.SAFE if (chosen or finding.untried_fix) is Applicability.SAFE else None

    def _shown(self, analysis: Analysis, overlay: Mapping[Path, bytes], *, audits: bool) -> list[Finding]:
        """With `audits`, unused suppressions are among them."""
        options = self.plan.options
        findings = list(analysis.findings)
        if options.affected:
            shown = set(self.plan.project.files)
            findings = [finding for finding in findings if finding.path in shown]
        selected = sum(options.reports(each.code, each.path) for each in findings)
        if not options.ignore_noqa:
            # After an internal error or a cut, a suppression that seems idle may be one that is needed.
            whole = frozenset(self.plan.project.files) if self._everywhere else self.plan.targets
            marked = analysis.may_suppress if audits and not analysis.errors else ()
            audited = whole.intersection(marked).difference(analysis.in_doubt)
            gap = cache(lambda: left_out(self.plan.project, whole, analysis))
            findings = self._without_suppressed(findings, overlay, audited, gap)
        findings = in_order(finding for finding in findings if options.reports(finding.code, finding.path))
        new = self._baseline.new_findings(findings, self.plan.project.root) if self._baseline else findings
        unsuppressed = sum(each.code != "DEV002" for each in findings)
        self._hidden = {"suppressed": selected - unsuppressed, "baselined": len(findings) - len(new)}
        return new

    def _analyse(self, overlay: Mapping[Path, bytes]) -> Analysis:
        from devlint.pipeline.analyse import analyse

        plan = self.plan
        try:
            analysis = analyse(
                plan.project,
                plan.targets,
                overlay=overlay,
                causes=() if self._everywhere else plan.causes,
                everywhere=self._everywhere,
                to_fix=lambda analysis: self._to_fix(analysis, overlay),
                saves_before_choice=plan.options.affected,
                jobs=plan.options.jobs,
                cache_dir=plan.cache_dir,
                progress=self._progress,
            )
        except DevlintError:
            raise
        except Exception as error:  # the other projects' findings still stand
            if os.environ.get("DEVLINT_TRACEBACK"):
                raise
            analysis = Analysis(errors=(f"{plan.project.root}: internal error: {error!r}",))
        for entry in analysis.cuts:
            if entry.cut.reason == TEMPLATE:
                self.notes.templates.add(entry.path)
            else:
                self.notes.cuts[entry.path] = entry
        for warning in analysis.warnings:
            self.notes.warn(printable(warning))
        for failure in analysis.errors:
            self.notes.fail(failure)
        return analysis

    def _without_suppressed(
        self,
        findings: Iterable[Finding],
        overlay: Mapping[Path, bytes],
        audited: frozenset[Path],
        gap: Callable[[], str],
    ) -> list[Finding]:
        by_path: defaultdict[Path, list[Finding]] = defaultdict(list)
        for finding in findings:
            by_path[finding.path].append(finding)
        kept = []
        for path in audited.union(by_path):
            own = by_path.get(path, [])
            data = overlay[path] if path in overlay else _read_or_nothing(path)
            if (_ANY_SUPPRESSION if own else OUR_SUPPRESSION).search(data):
                from devlint.linter.suppress import apply_suppressions

                own = apply_suppressions(path, data, own, self.plan.options, gap, audit=path in audited)
            kept += own
        return kept


def _as_chosen(finding: Finding, chosen: Applicability | None) -> Finding:
    if finding.fix is None or chosen is None:
        return finding
    help_ = finding.help.replace(HOW_TO_APPLY[finding.fix.applicability], HOW_TO_APPLY[chosen], 1)
    return replace(finding, help=help_, fix=replace(finding.fix, applicability=chosen))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings, key=lambda f: (f.path.as_posix(), f.cell or 0, f.line, f.column, f.code, f.message)
    )


def _read_or_nothing(path: Path) -> bytes:
    try:
        return tree().read(path)
    except OSError:
        return b""  # the engine reports the files that it needs and cannot read
