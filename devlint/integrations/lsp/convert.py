"""Findings in the protocol's terms."""

import re
import tokenize
from collections.abc import Callable, Mapping
from pathlib import Path

from lsprotocol import types

from devlint import Finding


class Converter:
    """For findings that were made on `texts`, and on the saved content of every other file."""

    def __init__(
        self, texts: Mapping[Path, str], uris: Mapping[Path, str], units: Callable[[str], int]
    ) -> None:
        """`units` measures text as the client does, which is in UTF-16 unless it said otherwise."""
        self._texts = dict(texts)
        self._uris = uris
        self._units = units
        self._lines: dict[Path, list[str]] = {}

    def uri(self, path: Path) -> str:
        """The client's own spelling for a file that it has open."""
        return self._uris.get(path) or path.as_uri()

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = []
        for step in finding.trace:
            line, column = (step.line, step.column) if step.cell is None else (1, 1)
            at = self._position(step.path, line, column)
            location = types.Location(self.uri(step.path), types.Range(at, at))
            related.append(types.DiagnosticRelatedInformation(location, step.message))
        levels = types.DiagnosticSeverity
        return types.Diagnostic(
            range=self._range(
                finding.path, finding.line, finding.column, finding.end_line, finding.end_column
            ),
            message=finding.message + (f"\nhelp: {finding.help}" if finding.help else ""),
            severity=levels.Error if finding.severity == "error" else levels.Warning,
            code=finding.code,
            source="devlint",
            related_information=related,
        )

    def quick_fix(self, finding: Finding) -> types.CodeAction | None:
        fix = finding.fix
        if fix is None or any(edit.cell is not None for edit in fix.edits):
            return None
        changes: dict[str, list[types.TextEdit]] = {}
        for edit in fix.edits:
            replaced = self._range(edit.path, edit.line, edit.column, edit.end_line, edit.end_column)
            line_end = re.search(r"\r\n|\r|\n", self._text(edit.path))
            content = edit.content.replace("\n", line_end[0]) if line_end else edit.content
            changes.setdefault(self.uri(edit.path), []).append(types.TextEdit(replaced, content))
        is_safe = fix.applicability == "safe"
        return types.CodeAction(
            title=f"{finding.code}: {fix.message}" + ("" if is_safe else " (unsafe)"),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[self.diagnostic(finding)],
            is_preferred=is_safe,
            edit=types.WorkspaceEdit(changes=changes),
        )

    def _range(self, path: Path, line: int, column: int, end_line: int, end_column: int) -> types.Range:
        return types.Range(self._position(path, line, column), self._position(path, end_line, end_column))

    def _position(self, path: Path, line: int, column: int) -> types.Position:
        if path not in self._lines:
            self._lines[path] = re.split(r"\r\n|\r|\n", self._text(path))
        lines = self._lines[path]
        if line > len(lines):
            return types.Position(len(lines) - 1, self._units(lines[-1]))
        text = lines[line - 1]
        # A byte order mark that the client sent takes up a place for it, and none for devlint.
        return types.Position(line - 1, self._units(text[: column - 1 + text.startswith("\ufeff")]))

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            try:
                with tokenize.open(path) as file:
                    self._texts[path] = file.read()
            except (OSError, SyntaxError, UnicodeError, LookupError):
                self._texts[path] = ""
        return self._texts[path]
