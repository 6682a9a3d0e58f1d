"""Places in the code, and the paths that lead to them.

Working out a position costs three times as much as parsing, so a site only knows its number within the piece
of text that it was parsed from. The position is resolved when something is reported.
"""

from pathlib import Path
from typing import NamedTuple, Protocol

from devlint.model.spans import Location, Span


class Place(NamedTuple):
    span: Span
    statement: Span
    """The statement around it; the header, for a compound one."""
    shown: Span
    """What a report points at: in a chain of calls over several lines, only the last."""


class Parsed(Protocol):
    """The text that sites were parsed from."""

    @property
    def path(self) -> Path: ...

    @property
    def label(self) -> str:
        """The file's path within its project."""

    @property
    def code(self) -> str:
        """The whole file's Python."""

    def place(self, index: int) -> Place: ...

    def locate(self, span: Span) -> Location: ...

    def text(self, span: Span) -> str: ...

    def __hash__(self) -> int: ...


class Site:
    """An expression or a statement."""

    __slots__ = ("index", "piece")
    index: int
    piece: Parsed

    @property
    def path(self) -> Path:
        return self.piece.path

    @property
    def span(self) -> Span:
        return self.piece.place(self.index).span

    @property
    def statement(self) -> Span:
        return self.piece.place(self.index).statement

    @property
    def text(self) -> str:
        return self.piece.text(self.span)

    @property
    def brief(self) -> str:
        """How a message names it: `embed(...).weight`. Unlike `text`, it holds no argument and no string."""
        return "..."

    @property
    def location(self) -> Location:
        return self.piece.locate(self.piece.place(self.index).shown)

    @property
    def is_literal(self) -> bool:
        return False

    @property
    def children(self) -> "tuple[Site, ...]":
        """A call's callee and arguments, a list's items, or the object of an attribute or an index."""
        return ()

    def seen_from(self, other: "Site") -> str:
        """How a message about `other` refers to this site: `config.py:4`, or `cell 1, line 2`."""
        cell, line = self.location[:2]
        if cell is None:
            return f"{self.piece.label}:{line}"
        within = f"cell {cell}, line {line}"
        return within if self.path == other.path else f"{self.piece.label}, {within}"


class Step(NamedTuple):
    site: Site
    message: str
    is_import: bool = False
    top_level: bool = False
    """The site is outside every function."""


Trace = tuple[Step, ...]
"""From the entry point inwards."""
