"""What the check of a file's definitions hands to the pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, cast
from zlib import crc32

from devlint.ir.pieces import Piece
from devlint.model.entries import Export, Proviso, QualifiedName, Transfer
from devlint.model.events import Event
from devlint.model.sites import Site
from devlint.summaries.core.scopes import Module


class Verdict(NamedTuple):
    event: Event
    cause: str
    open_at: str = ""
    """The function and the step. It is void if a caller has answered that."""
    provisos: tuple[Proviso, ...] = ()
    cause_at: Site | None = None
    """Given if a finding of another rule on the cause itself may replace this one."""


@dataclass
class Report:
    module: Module
    is_imported: bool = True
    verdicts: list[Verdict] = field(default_factory=list)
    answered: set[str] = field(default_factory=set)
    exported: list[Export] = field(default_factory=list)
    checked: list[QualifiedName] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    saved: set[str] = field(default_factory=set)
    cut: tuple[Site, str] | None = None
    is_unreadable: bool = False
    """Some of what was to be checked could not be parsed."""

    @property
    def functions(self) -> list[QualifiedName]:
        """What was checked, without the top level and the rest of each class."""
        file = self.module.file
        return [each for each in self.checked if file and each in file.outline.bodies]


def position(site: Site) -> str:
    return f"{site.path}:{site.span.line}:{site.span.column}:{site.span.end_line}:{site.span.end_column}"


def step_name(within: str, site: Site) -> str:
    """It has no line number, so that it outlasts an edit further up the file."""
    piece = cast(Piece, site.piece)
    text = piece.code[piece.start : piece.end].encode(errors="replace")
    return f"{within} {site.path} {crc32(text)} {site.index}"


def unchanged(held_in: Iterable[tuple[str, Site]]) -> tuple[Proviso, ...]:
    """For a fault that rests on some attributes, each with the statement that fills it."""
    return tuple([Proviso("unchanged", name, str(statement.path)) for name, statement in held_in])
