"""Find the lines that an edit has changed, without the old text: the cache holds no code."""

import base64
import re
from array import array
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

from devlint.ir.outline import NUMBER_LINE

_PRINT_BYTES = 3
_BLANK = 31
"""The low five bits of a line's fingerprint are its indentation, or this if it holds no code."""
_HIGH_BITS = bytes(byte & ~_BLANK for byte in range(256))
_START = re.compile(rb"\n(?:(?! *#|[ \t\r\f\v]*(?![^\n]))( {0,30}.))?")
"""If a line holds code: its indentation, and one character more."""
_INDENTS = bytes([_BLANK, *range(255)])
_MAY_REACH_FURTHER = (b'"""', b"'''", b"\\\n", b"\\\r\n")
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
    text = b"\n" + data + b"\n"
    parts = [base64.b64encode(_prints(text)).decode()]
    line = counted = 0
    for found in _CONSTANT.finditer(text):
        line, counted = line + text.count(b"\n", counted, found.start()), found.start()
        is_number = bool(counted and _NUMBER_LINE.match(data, counted - 1))
        parts.append(f"{line}:{short_hash(found[1].decode())}:{is_number:d}")
    return " ".join(parts)


def short_hash(text: str) -> str:
    """Too short to give the text away."""
    return f"{crc32(text.encode(errors='surrogatepass')) & 0xFFFFE0:x}"


def _prints(text: bytes) -> bytes:
    """Of each line between the line breaks at both ends. No step goes line by line, for speed."""
    hashes = array("I", map(crc32, text[1:-1].split(b"\n"))).tobytes()
    indents = bytearray(map(len, _START.findall(text, 0, len(text) - 1))).translate(_INDENTS)
    for mark in _MAY_REACH_FURTHER:
        line = -1
        for before in text.split(mark)[:-1]:
            line += before.count(b"\n")
            indents[line] = 0
            line += mark.count(b"\n")
    prints = bytearray(_PRINT_BYTES * len(indents))
    prints[::3], prints[1::3] = hashes[::4], hashes[1::4]
    last = int.from_bytes(hashes[2::4].translate(_HIGH_BITS), "big") | int.from_bytes(indents, "big")
    prints[2::3] = last.to_bytes(len(indents), "big")
    return bytes(prints)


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
