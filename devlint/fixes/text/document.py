"""A source's text as fixes see it: offsets, lines, comments and the author's habits."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.statements import Statement, add_statements
from devlint.model.spans import Span
from devlint.sources.text.lexing import exact_mask
from devlint.sources.text.source import Source

# Comments that act on what follows them, or mark a place, rather than explain one statement.
_LANDMARK = re.compile(
    r"#(?:!|.*coding[:=]|\s*(?:%%|In\s?\[|@title|<codecell>|///|COMMAND -|(?:end)?region\b"
    r"|(?:isort|fmt|yapf|flake8|ruff|mypy|pyright|autopep8)\s*:|pylint\s*:\s*(?:disable|enable)\s*="
    r"|devlint\s*:\s*ignore-file))"
)


class Document:
    """Offsets are into `text`, which is the source's `code`. Lines count from 1."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.code
        self._starts = source.line_starts
        parts = [(self.line_start(first), self.line_start(last + 1)) for first, last in source.blocks]
        self.masked = "".join(exact_mask(self.text[start : stop - 1]) + "\n" for start, stop in parts)
        self.top_level: list[Statement] = []
        for start, stop in parts:
            add_statements(self.masked, start, stop, self.top_level)
        self.statements = [inner for outer in self.top_level for inner in outer.walk()]
        self._statement_starts = [statement.start for statement in self.statements]

    def line_start(self, line: int) -> int:
        return self._starts[line - 1]

    def line_end(self, offset: int) -> int:
        return self.text.index("\n", offset)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def offsets(self, span: Span) -> tuple[int, int]:
        if not 0 < span.line <= span.end_line < len(self._starts):
            raise CannotFix("the code is not where it was expected")
        return self.line_start(span.line) + span.column, self.line_start(span.end_line) + span.end_column

    def statement_at(self, offset: int) -> Statement:
        index = bisect_right(self._statement_starts, offset) - 1
        if index < 0 or offset >= self.statements[index].header_end:
            raise CannotFix("the code is not where it was expected")
        return self.statements[index]

    def statement_of(self, span: Span) -> Statement:
        start = self.offsets(span)[0]
        if self.is_magic(span.line):
            start = self.line_start(span.line) + len(self.indent_at(self.line_start(span.line)))
        return self.statement_at(start)

    def code_of(self, statement: Statement) -> str:
        """Its masked text; of the header alone, for a compound statement."""
        return self.masked[statement.start : statement.header_end]

    def first_line(self, statement: Statement) -> int:
        return self.line_of(statement.start)

    def last_line(self, statement: Statement) -> int:
        line = self.line_of(statement.end)
        return self.source.magic_end(line) or line

    def part_of(self, line: int) -> tuple[int, int]:
        """The first and last line of the script or cell."""
        return self.source.blocks[bisect_right(self.source.blocks, line, key=lambda part: part[0]) - 1]

    def is_magic(self, line: int) -> bool:
        """Whether the line's code is ours. That of `%time f()` and of an indented cell is the user's."""
        if line not in self.source.magic_lines:
            return False
        code = self.text[self.line_start(line) : self.line_start(line + 1)].strip()
        return not code or not self.source.lines[line - 1].rstrip().endswith(code)

    def is_blank(self, line: int) -> bool:
        return not self.source.lines[line - 1].strip(" \t")

    def indent_at(self, offset: int) -> str:
        start = self.line_start(self.line_of(offset))
        line = self.text[start : self.line_end(start)]
        return line[: len(line) - len(line.lstrip())].rpartition("\f")[2]

    def begins_line(self, offset: int) -> bool:
        return not self.text[self.line_start(self.line_of(offset)) : offset].strip()

    def comments(self, start: int, end: int) -> list[str]:
        return [
            self.text[found.start() : found.end()]
            for found in re.compile("#+").finditer(self.masked, start, end)
        ]

    def comment_top(self, statement: Statement) -> int:
        """The first line of the comments directly above a statement that are about it; else its own."""
        own = line = self.first_line(statement)
        first = self.part_of(line)[0]
        while line > first:
            start, stop = self.line_start(line - 1), self.line_start(line)
            if not self.masked[start:stop].lstrip().startswith("#"):
                return line
            if _LANDMARK.match(self.text[start:stop].lstrip()):
                break
            line -= 1
        heads_file = statement is self.top_level[0] and not self.source.is_notebook
        return own if heads_file else line

    def continuation_starts(self, start: int, end: int) -> Iterator[int]:
        """Where lines begin between two offsets, other than inside a string."""
        return (found.end() for found in re.compile("\n").finditer(self.masked, start, end))

    def indent_step(self, near: Statement) -> str:
        """One level of indentation, as used in or around a statement, or else anywhere in the file."""
        for outer in (*near.clauses, *near.ancestors(), *self.top_level):
            if outer.body and outer.body[0].line is not outer.line:
                return self.indent_at(outer.body[0].start).removeprefix(self.indent_at(outer.start)) or "    "
        return "    "

    def quote_at(self, offset: int) -> str:
        """The quote for a new string: the file's usual one, or in an f-string the one that it leaves free."""
        start = offset
        while start and self.masked[start - 1] == '"' == self.masked[offset]:
            start -= 1
        if start < offset:
            return "'" if self.text[start] == '"' else '"'
        return self._usual_quote

    def in_style(self, code: str, offset: int) -> str:
        """Code that a rule wrote with double quotes, in the quotes that suit `offset`."""
        return code if "'" in code or "\\" in code else code.replace('"', self.quote_at(offset))

    @cached_property
    def _usual_quote(self) -> str:
        starts = [found.start() for found in re.finditer('"+', self.masked)]
        quotes = [
            self.text[start]
            for start in starts
            if not self.text.startswith(('"""', "'''"), start) and not self.is_magic(self.line_of(start))
        ]
        return "'" if quotes.count("'") > quotes.count('"') else '"'


def string_literal(value: str, quote: str) -> str:
    escaped = "".join(f"\\{c}" if c == quote else repr(c)[1:-1] for c in value)
    return quote + escaped + quote
