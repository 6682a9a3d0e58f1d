"""Text out of a launch file that is not shell. However it is cut and expanded, it keeps its positions."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from msgspec import Struct


class Embedded(Struct, frozen=True, eq=False):
    """A string that knows where in a file each of its characters comes from."""

    text: str
    path: Path
    code: str
    """The whole file."""
    starts: Sequence[int]
    ends: Sequence[int]
    """For each character, the stretch of `code` that it stands for."""
    place: tuple[int, int]
    """The stretch that the whole stands for, even if it is empty."""

    @classmethod
    def whole(cls, path: Path, code: str) -> "Embedded":
        return cls(code, path, code, range(len(code)), range(1, len(code) + 1), (0, len(code)))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "Embedded":
        starts, ends = self.starts[part], self.ends[part]
        if starts:
            place = starts[0], max(ends[-1], starts[0])
        else:
            before = self.ends[: part.start or 0]
            place = (before[-1] if before else self.place[0],) * 2
        return Embedded(self.text[part], self.path, self.code, starts, ends, place)

    @property
    def written(self) -> str:
        """This text as the file spells it, before any expansion."""
        return self.code[slice(*self.place)]

    def replaced(self, text: str) -> "Embedded":
        """Other text that stands for all of this, as a value does for the reference to it."""
        start, end = self.place
        return Embedded(text, self.path, self.code, [start] * len(text), [end] * len(text), self.place)

    def joined(self, parts: Iterable["Embedded"]) -> "Embedded":
        """These parts of the same file, end to end, in place of this."""
        found = list(parts)
        starts = list(chain.from_iterable(part.starts for part in found))
        ends = list(chain.from_iterable(part.ends for part in found))
        return Embedded("".join(part.text for part in found), self.path, self.code, starts, ends, self.place)

    def sub(self, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> "Embedded":
        parts, done = [], 0
        for found in pattern.finditer(self.text):
            parts += [self[done : found.start()], self[found.start() : found.end()].replaced(new(found))]
            done = found.end()
        return self.joined([*parts, self[done:]]) if parts else self

    def position(self, offset: int) -> tuple[int, int]:
        """Of an offset in the file: the line, from 1, and the column."""
        return self.code.count("\n", 0, offset) + 1, offset - self.code.rfind("\n", 0, offset) - 1
