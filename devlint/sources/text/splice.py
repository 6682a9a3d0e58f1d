"""Edits, which count lines and columns, applied to text with any line ends."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from devlint.model.findings import Edit

_LINE_END = re.compile(r"\r\n?|\n")


class Splice(NamedTuple):
    start: int
    end: int
    content: str


def splices_for(text: str, edits: Iterable[Edit], *, open_ended: bool) -> list[Splice]:
    """Turn edits into offsets, in order. Raises ValueError if two overlap.

    Text that is `open_ended` is edited as if one more line end followed, and is left without it again.
    """
    ends = list(_LINE_END.finditer(text))
    starts = [0, *(end.end() for end in ends)]
    stops = [*(end.start() for end in ends), len(text)]
    beyond = len(text) + open_ended

    def offset(line: int, column: int) -> int:
        return min(starts[line - 1] + column - 1, stops[line - 1]) if line <= len(starts) else beyond

    splices: list[Splice] = []
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.column, edit.end_line, edit.end_column)):
        start, end = offset(edit.line, edit.column), offset(edit.end_line, edit.end_column)
        if end < start or (splices and start < splices[-1].end):
            raise ValueError(f"edits overlap at line {edit.line} of {edit.path}")
        newline = ends[min(edit.line, len(ends)) - 1][0] if ends else "\n"
        content = edit.content.replace("\n", newline)
        if splices and splices[-1].end == start:
            start, _, earlier = splices.pop()
            content = earlier + content
        splices.append(Splice(start, end, content))
    if splices and splices[-1].end > len(text):
        _drop_last_line_end(text, splices, ends[-1][0] if ends else "\n")
    return splices


def spliced(text: str, splices: Sequence[Splice]) -> str:
    parts, position = [], 0
    for start, end, content in splices:
        parts += [text[position:start], content]
        position = end
    return "".join(parts) + text[position:]


def _drop_last_line_end(text: str, splices: list[Splice], newline: str) -> None:
    start, _, content = splices.pop()
    if start > len(text):
        start, content = len(text), newline + content
    if content:
        content = content.removesuffix("\n").removesuffix("\r")
    else:
        kept = len(text[:start].removesuffix("\n").removesuffix("\r"))
        start = max(kept, splices[-1].end if splices else 0)
    splices.append(Splice(start, len(text), content))
