"""Find the lines that an edit has changed, without the old text: the cache holds no code."""

import base64
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

_PRINT_BYTES = 3
_BLANK = 31
"""The low five bits of a line's fingerprint are its indentation, or this."""
_MOST_LINES = 400
"""Between the first change and the last. A larger edit is not looked into."""


class Hunk(NamedTuple):
    first: int
    last: int
    """The range of the new lines, counted from 0."""
    least_indent: int
    """Of the lines that were removed. It is 0 if one may have begun or ended a string."""


def fingerprint(data: bytes) -> str:
    return base64.b64encode(b"".join(map(_print_of, data.split(b"\n")))).decode()


def _print_of(line: bytes) -> bytes:
    text = line.lstrip(b" ")
    may_reach_further = b'"""' in text or b"'''" in text or text.endswith((b"\\", b"\\\r"))
    indent = 0 if may_reach_further else min(len(line) - len(text), _BLANK - 1) if text.strip() else _BLANK
    return (crc32(line) & 0xFFFFE0 | indent).to_bytes(_PRINT_BYTES, "big")


def _lines(prints: str) -> list[bytes]:
    data = base64.b64decode(prints)
    return [data[at : at + _PRINT_BYTES] for at in range(0, len(data), _PRINT_BYTES)]


def hunks(before: str, after: str) -> Iterator[Hunk]:
    old, new = _lines(before), _lines(after)
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) <= _MOST_LINES:
        for tag, old_first, old_last, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
            if tag != "equal":
                indents = (line[-1] & _BLANK for line in old[old_first:old_last])
                yield Hunk(start + first, start + last, min(indents, default=_BLANK))


def _shared(old: list[bytes], new: list[bytes]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))
