"""The content of a configuration file, and places in it."""

from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from devlint.model.sites import Place, Site
from devlint.model.spans import Location, Span

UNREAD = Ellipsis
"""The value of a setting that only the program can work out, such as one with a tag of its own."""


class ConfigFile(Struct, eq=False):
    """What the sites of a configuration file were parsed from. A site's number is its line."""

    path: Path
    label: str
    code: str

    def place(self, index: int) -> Place:
        line = self._line(index)
        span = Span(self.path, index, len(line) - len(line.lstrip()), index, len(line))
        return Place(span, span, span)

    def locate(self, span: Span) -> Location:
        return Location(None, span.line, span.column + 1, span.end_line, span.end_column + 1)

    def text(self, span: Span) -> str:
        return self._line(span.line)[span.column : span.end_column]

    def _line(self, number: int) -> str:
        return "".join(self.code.split("\n", number)[number - 1 : number])


class Setting(NamedTuple):
    """A constant, a list of plain data, or `...` if its value is not known."""

    value: object
    file: ConfigFile | None = None
    line: int = 1
    declared: str = ""
    """The annotation that a schema gives it, which its value may be converted to."""

    @property
    def site(self) -> Site | None:
        if self.file is None:
            return None
        site = Site()
        site.piece, site.index = self.file, self.line
        return site


Config: TypeAlias = dict[object, "Setting | Config"]
"""A parsed configuration. Walks share it, so it is never changed."""


class UnreadableConfig(Exception):
    """A configuration file cannot be read. The message is a clause that says why."""
