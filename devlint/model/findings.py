"""What devlint reports. Paths are absolute; cells, lines and columns count from 1; ends are exclusive."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"


class Applicability(str, Enum):
    SAFE = "safe"
    UNSAFE = "unsafe"


HOW_TO_APPLY = {
    Applicability.SAFE: "(--fix does this)",
    Applicability.UNSAFE: "(--fix --unsafe-fixes does this)",
}
"""What a finding's help says of its fix."""


@dataclass(frozen=True)
class TraceStep:
    """One step on the way to a finding."""

    path: Path
    cell: int | None
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class Edit:
    """Put `content` in place of a stretch of text. Its line ends are `\\n`, whatever the file uses."""

    path: Path
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    content: str


@dataclass(frozen=True)
class Fix:
    """Edits that apply together or not at all."""

    applicability: Applicability
    message: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Help:
    """Advice in two parts, so that "--fix does this" can stand between them."""

    action: str
    """What to do first. It is said to be what `--fix` does if it equals the fix's message."""
    rest: str = ""
    """What follows, with its own punctuation: `"; or drop the mask"`."""

    def __str__(self) -> str:
        return self.action + self.rest


@dataclass(frozen=True)
class Finding:
    """One fault at one site."""

    code: str
    name: str
    severity: Severity
    message: str
    help: str
    path: Path
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    trace: tuple[TraceStep, ...] = ()
    fix: Fix | None = None
    statement: str = ""
    """The text of the reported statement; of its header, for a compound one."""
    statement_lines: tuple[int, int] = (0, 0)
    """The first and last line of `statement`."""
    untried_fix: Applicability | None = None
    """The best that its fix can turn out to be, if the run had no need to work that out."""
