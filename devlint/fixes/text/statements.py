"""The statements of a file and their nesting, found without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_CODE = re.compile(r"[^\s#\\]")
_STRUCTURE = re.compile(r"[()\[\]{};\n]|:(?!=)|\\\n|\blambda\b")
_KEYWORD = re.compile(
    r"@|(?:async\s+)?(if|elif|else|for|while|try|except|finally|with|def|class|match|case)\b"
)
_CONTINUING = ("elif", "else", "except", "finally")


@dataclass(eq=False)
class Statement:
    """A simple statement, a decorator, or one clause of a compound statement. Offsets leave out comments."""

    start: int
    header_end: int
    keyword: str
    """`@` for a decorator, and empty for a simple statement."""
    parent: Statement | None
    block: list[Statement]
    index: int
    line: list[Statement]
    """Everything on its logical line: more than itself in `a; b` and in `if a: b`."""
    body: list[Statement] = field(default_factory=list)

    @property
    def end(self) -> int:
        statement = self
        while statement.body:
            statement = statement.body[-1]
        return statement.header_end

    @property
    def previous(self) -> Statement | None:
        return self.block[self.index - 1] if self.index else None

    @property
    def continues(self) -> bool:
        """Whether it is part of the same compound statement as the one before."""
        return self.previous is not None and (self.keyword in _CONTINUING or self.previous.keyword == "@")

    @property
    def clauses(self) -> list[Statement]:
        """The whole compound statement, with its decorators."""
        first, stop = self, self.index + 1
        while first.continues:
            first = self.block[first.index - 1]
        while stop < len(self.block) and self.block[stop].continues:
            stop += 1
        return self.block[first.index : stop]

    @property
    def scope(self) -> Statement | None:
        """The function or class that it runs in."""
        return next((outer for outer in self.ancestors() if outer.keyword in ("def", "class")), None)

    @property
    def outermost(self) -> Statement:
        """The first clause or decorator of the top-level statement that it is part of."""
        return [self, *self.ancestors()][-1].clauses[0]

    def ancestors(self) -> Iterator[Statement]:
        outer = self.parent
        while outer:
            yield outer
            outer = outer.parent

    def walk(self) -> Iterator[Statement]:
        pending = [self]
        while pending:
            statement = pending.pop()
            yield statement
            pending += reversed(statement.body)


def add_statements(masked: str, position: int, stop: int, top_level: list[Statement]) -> None:
    """Add those between two offsets of text whose strings and comments are masked."""
    open_clauses: list[tuple[int, Statement]] = []
    while found := _CODE.search(masked, position, stop):
        start = found.start()
        depth = len(masked[masked.rfind("\n", 0, start) + 1 : start].rpartition("\f")[2].expandtabs())
        while open_clauses and open_clauses[-1][0] >= depth:
            open_clauses.pop()
        parent = open_clauses[-1][1] if open_clauses else None
        colon, breaks = _punctuation(masked, start, stop)
        line: list[Statement] = []
        keyword = _keyword(masked, start, colon, breaks[0], parent)
        if keyword:
            end = colon + 1 if colon else _code_end(masked, start, breaks[0])
            parent = _add(start, end, keyword, parent, top_level, line)
            open_clauses.append((depth, parent))
            start = end
        for end in breaks:
            if found := _CODE.search(masked, start, end):
                _add(found.start(), _code_end(masked, start, end), "", parent, top_level, line)
            start = end + 1
        position = start


def _add(
    start: int, end: int, keyword: str, parent: Statement | None, top: list[Statement], line: list[Statement]
) -> Statement:
    block = parent.body if parent else top
    statement = Statement(start, end, keyword, parent, block, len(block), line)
    block.append(statement)
    line.append(statement)
    return statement


def _punctuation(masked: str, start: int, stop: int) -> tuple[int | None, list[int]]:
    """A logical line's first colon, and its semicolons followed by its end."""
    depth = lambdas = 0
    colon = None
    breaks: list[int] = []
    for found in _STRUCTURE.finditer(masked, start, stop):
        token = found[0]
        depth += (token in "([{") - (token in ")]}")
        if depth > 0:
            continue
        if token == "\n":
            return colon, [*breaks, found.start()]
        if token == ";":
            breaks.append(found.start())
        elif token == "lambda":
            lambdas += 1
        elif token == ":" and lambdas:
            lambdas -= 1
        elif token == ":" and colon is None:
            colon = found.start()
    return colon, [*breaks, stop - 1]


def _keyword(masked: str, start: int, colon: int | None, end: int, parent: Statement | None) -> str:
    found = _KEYWORD.match(masked, start)
    if not found or found[0] == "@":
        return "@" if found else ""
    if colon is None or (found[1] == "match" and _CODE.search(masked, colon + 1, end)):
        return ""
    return "" if found[1] == "case" and (not parent or parent.keyword != "match") else found[1]


def _code_end(masked: str, start: int, end: int) -> int:
    return start + len(masked[start:end].rstrip(" \t\f\n#\\"))
