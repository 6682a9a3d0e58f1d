"""Turn a rule's problem into a finding with positions, and its repairs into edits."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from devlint.fixes import find_doubt, plan_edits
from devlint.fixes.text.refusal import CannotFix
from devlint.ir.resolver import find_in
from devlint.model.findings import Applicability, Finding, Fix, Help, TraceStep
from devlint.model.intents import UseSpawn
from devlint.model.project import Project
from devlint.model.sites import Trace
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import Draft
from devlint.rule_api import NoRepair, Problem, Repair, Rule
from devlint.sources.text.source import Source
from devlint.sources.text.unreadable import UnreadableFile


class Drafter:
    """For one job: it remembers what it has seen of the files."""

    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace
        self._doubts: dict[object, str | None] = {}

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
        help_ = problem.help if isinstance(problem.help, Help) else _in_parts(problem.help, fixes)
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
        return Draft(finding, tuple(fixes), next(iter(reasons), ""), problem.unless_read, problem.kind, help_)

    def _fix(self, repair: Repair | NoRepair) -> tuple[Fix, str | None]:
        """The fix, and what makes it unsafe although its rule holds it to be safe."""
        if isinstance(repair, NoRepair):
            raise CannotFix(repair.reason)
        source_of = self._workspace.source
        edits = plan_edits(repair.edits, source_of, self._project.import_checkers)
        doubt = self._doubt(repair) if repair.safe else None
        applicability = Applicability.SAFE if repair.safe and not doubt else Applicability.UNSAFE
        return Fix(applicability, repair.message, edits), doubt

    def _doubt(self, repair: Repair) -> str | None:
        """Spawning is in doubt for a whole script, however many pools it has."""
        key = tuple(intent.script if isinstance(intent, UseSpawn) else intent for intent in repair.edits)
        if key not in self._doubts:
            self._doubts[key] = find_doubt(repair.edits, self._workspace.source, self._imported_files)
        return self._doubts[key]

    def _imported_files(self, importer: Path, dotted: str) -> Iterator[Source]:
        name = dotted.lstrip(".")
        level = len(dotted) - len(name)
        roots = (importer.parent, self._project.root, *self._project.source_roots)
        folders = importer.parents[level - 1 : level] if level else roots
        for part in name.split("."):
            file, folders = find_in(self._workspace.module_in, folders, part) or (None, ())
            if file:
                with suppress(UnreadableFile):
                    yield self._workspace.source(file)


def _in_parts(text: str, fixes: list[Fix]) -> Help:
    """Rule packages may write their help as one string that begins with a repair's message."""
    for fix in fixes:
        if re.match(rf"{re.escape(fix.message)}(?![\w:])", text):
            return Help(fix.message, text.removeprefix(fix.message))
    return Help(text)


def _steps(trace: Trace) -> tuple[TraceStep, ...]:
    """A trace that joins two paths has their common start once."""
    steps = (TraceStep(step.site.path, *step.site.location[:3], step.message) for step in trace)
    return tuple(dict.fromkeys(steps))
