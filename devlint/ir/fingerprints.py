"""Find the lines that an edit has changed, without the old text: the cache holds no code."""

import base64
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

from devlint.ir.outline import NUMBER_LINE

_PRINT_BYTES = 3
_BLANK = 31
"""The low five bits of a line's fingerprint are its indentation, or this if it holds no code."""
_CONSTANT = re.compile(
    rb"\n(\w+)(?:: \w+)? = "
    rb"""(?:[-.,:()[\]{} \d_e]|True|False|None|"[^"\\\n]*"|'[^'\\\n]*')+(?:#.*)?\r?(?=\n)"""
)
"""A line that gives a name a literal."""
_NUMBER_LINE = re.compile(NUMBER_LINE.encode())
_MOST_LINES = 400
"""Between the first change and the last. A larger edit is not looked into."""


class Hunk(NamedTuple):
    first: int
    last: int
    """The range of the new lines, counted from 0."""
    least_indent: int
    """Of the lines that were removed. It is 0 if one may have begun or ended a string."""
    constants: tuple[str, ...] | None
    """If all of those that held code gave a global a literal: the `short_hash` of each."""
    numbers: int | None
    """How many lines were removed, if each was a `NUMBER_LINE`."""


def fingerprint(data: bytes) -> str:
    """The lines, and then the position, the name and the kind of each that defines a constant."""
    parts = [base64.b64encode(b"".join(map(_print_of, data.split(b"\n")))).decode()]
    line = counted = 0
    for found in _CONSTANT.finditer(text := b"\n" + data + b"\n"):
        line, counted = line + text.count(b"\n", counted, found.start()), found.start()
        is_number = bool(counted and _NUMBER_LINE.match(data, counted - 1))
        parts.append(f"{line}:{short_hash(found[1].decode())}:{is_number:d}")
    return " ".join(parts)


def short_hash(text: str) -> str:
    """Too short to give the text away."""
    return f"{crc32(text.encode(errors='surrogatepass')) & 0xFFFFE0:x}"


def _print_of(line: bytes) -> bytes:
    text = line.lstrip(b" ")
    may_reach_further = b'"""' in text or b"'''" in text or text.endswith((b"\\", b"\\\r"))
    has_code = text.strip() and not text.startswith(b"#")
    indent = 0 if may_reach_further else min(len(line) - len(text), _BLANK - 1) if has_code else _BLANK
    return (crc32(line) & 0xFFFFE0 | indent).to_bytes(_PRINT_BYTES, "big")


def _lines(prints: str) -> list[bytes]:
    data = base64.b64decode(prints)
    return [data[at : at + _PRINT_BYTES] for at in range(0, len(data), _PRINT_BYTES)]


def hunks(before: str, after: str) -> Iterator[Hunk]:
    lines, *listed = before.split(" ")
    old, new = _lines(lines), _lines(after.partition(" ")[0])
    fields = [each.split(":") for each in listed]
    constants = {int(line): name for line, name, _ in fields}
    numbers = {int(line) for line, _, is_number in fields if is_number == "1"}
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_LINES:
        yield Hunk(start, start + len(new), 0, None, None)  # It may have removed anything.
        return
    for tag, old_first, old_last, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag != "equal":
            indents = {start + at: old[at][-1] & _BLANK for at in range(old_first, old_last)}
            names = tuple(constants.get(at, "") for at in indents if indents[at] != _BLANK)
            least = min(indents.values(), default=_BLANK)
            is_numbers = numbers.issuperset(indents)
            yield Hunk(
                start + first,
                start + last,
                least,
                names if all(names) else None,
                len(indents) if is_numbers else None,
            )


def _shared(old: list[bytes], new: list[bytes]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))
