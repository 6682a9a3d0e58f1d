"""Stretches of a file that summaries were made from, and the positions of their sites."""

from collections.abc import Callable
from pathlib import Path

from devlint.ir import nodes
from devlint.ir.lowering import Ranges
from devlint.ir.with_ast import parser as quick_parser
from devlint.model.sites import Place
from devlint.model.spans import Location, Span
from devlint.sources.text.source import Source

_INDENT_OPENER = "if 1:\n"


class Piece:
    """One statement that the outline read by itself. All of its sites share the statement's position."""

    __slots__ = ("end", "label", "source", "start")

    def __init__(self, source: Source, label: str, start: int, end: int) -> None:
        self.source = source
        self.label = label
        self.start = start
        self.end = end

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def code(self) -> str:
        return self.source.code

    def place(self, index: int) -> Place:
        span = Span(self.path, *self.source.position(self.start), *self.source.position(self.end))
        return Place(span, span, span)

    def locate(self, span: Span) -> Location:
        return self.source.locate(span)

    def text(self, span: Span) -> str:
        lines = list(self.source.lines[span.line - 1 : span.end_line])
        if span.line in self.source.magic_lines:
            return "\n".join(lines).strip()
        lines[-1] = lines[-1][: span.end_column]
        lines[0] = lines[0][span.column :]
        return "\n".join(lines)


class ParsedPiece(Piece):
    """Whole lines that are parsed on their own. `suffix` completes a header that was cut from its body."""

    __slots__ = ("_indented", "_is_quick", "_ranges", "_suffix")

    def __init__(
        self, source: Source, label: str, start: int, end: int, indented: bool, suffix: str = ""
    ) -> None:
        super().__init__(source, label, start, end)
        self._indented = indented
        self._suffix = suffix
        self._is_quick = False
        self._ranges: Callable[[int], Ranges] | None = None

    def lower(self, *, may_be_quick: bool) -> tuple[nodes.Block | None, bool]:
        """The statements, if they can be had, and whether the text was valid as it stood."""
        block = quick_parser.lower(self._code(), self) if may_be_quick else None
        self._is_quick = valid = block is not None
        if block is None:
            from devlint.ir.with_libcst import parser  # Slow to import, and most runs do not need it.

            block, valid = parser.lower(self._code(), self)
        if block and self._indented:
            opener = block[0]
            assert isinstance(opener, nodes.If)
            block = (*opener.then, *block[1:])
        return block, valid

    def place(self, index: int) -> Place:
        code = self._code() if self._ranges is None else ""
        if code and (not self._is_quick or quick_parser.may_misplace(code)):
            from devlint.ir.with_libcst import parser

            self._ranges = parser.ranges(code, self)
        if self._ranges is None:  # libcst also rejects a few things that Python accepts.
            self._ranges = quick_parser.ranges(code, self)
        shift = self.source.position(self.start)[0] - 1 - self._indented
        spans = (Span(self.path, a + shift, b, c + shift, d) for a, b, c, d in self._ranges(index))
        return Place(*spans)

    def _code(self) -> str:
        return _INDENT_OPENER * self._indented + self.source.code[self.start : self.end] + self._suffix
