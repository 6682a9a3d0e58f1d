"""The error for a file that cannot be loaded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.model.spans import Location

if TYPE_CHECKING:
    from devlint.sources.text.source import Source

_START = Location(None, 1, 1, 1, 1)


class UnreadableFile(Exception):
    """`cause` is a clause for the user. `salvaged` is the file, where the rest of it is sound to analyse."""

    def __init__(self, cause: str, location: Location = _START, salvaged: Source | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.location = location
        self.salvaged = salvaged

    def __reduce__(self) -> tuple[type[UnreadableFile], tuple[str, Location, Source | None]]:
        return type(self), (self.cause, self.location, self.salvaged)


def location_of_byte(data: bytes, offset: int, encoding: str = "utf-8") -> Location:
    """Where an editor shows the byte at `offset`."""
    ends = data.count(b"\n", 0, offset) + data.count(b"\r", 0, offset) - data.count(b"\r\n", 0, offset)
    start = max(data.rfind(b"\n", 0, offset), data.rfind(b"\r", 0, offset)) + 1
    column = len(data[start:offset].decode(encoding, "replace").removeprefix("\ufeff")) + 1
    return Location(None, ends + 1, column, ends + 1, column + 1)
