"""A unified diff of bytes that `git apply` accepts."""

import io
import os
import re
from difflib import Match, SequenceMatcher

_CONTEXT = 3
_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f\x7f"\\]')


def unified_diff(display_path: str, old: bytes, new: bytes) -> bytes:
    """Empty if nothing differs. As in git, only `\\n` ends a line."""
    if old == new:
        return b""
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    parts = [b"--- " + _name("a", display_path), b"+++ " + _name("b", display_path)]
    for hunk in _Matcher(before, after).get_grouped_opcodes(_CONTEXT):
        old_range = _range(hunk[0][1], hunk[-1][2])
        new_range = _range(hunk[0][3], hunk[-1][4])
        parts.append(f"@@ -{old_range} +{new_range} @@\n".encode())
        for kind, old_start, old_end, new_start, new_end in hunk:
            parts += _marked(b" " if kind == "equal" else b"-", before[old_start:old_end])
            if kind != "equal":
                parts += _marked(b"+", after[new_start:new_end])
    return b"".join(parts)


class _Matcher(SequenceMatcher[bytes]):
    """Searches only between the equal head and tail: matching is slow, and a notebook is mostly outputs."""

    def __init__(self, before: list[bytes], after: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self._before, self._after
        head = _equal_count(before, after)
        tail = _equal_count(before[head:][::-1], after[head:][::-1])
        middle = SequenceMatcher(None, before[head : len(before) - tail], after[head : len(after) - tail])
        blocks = [Match(a + head, b + head, size) for a, b, size in middle.get_matching_blocks()[:-1]]
        ends = [Match(len(before) - tail, len(after) - tail, tail), Match(len(before), len(after), 0)]
        return [Match(0, 0, head), *blocks, *ends]


def _equal_count(a: list[bytes], b: list[bytes]) -> int:
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _marked(mark: bytes, lines: list[bytes]) -> list[bytes]:
    return [
        mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n") for line in lines
    ]


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _name(side: str, display_path: str) -> bytes:
    path = display_path.replace(os.sep, "/").removeprefix("./").lstrip("/")
    name = os.fsencode(f"{side}/{path}")
    if _NEEDS_QUOTING.search(name) or not path.isprintable() or path.endswith(" "):
        escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
        return b'"' + escaped + b'"\n'
    return name + (b"\t\n" if b" " in name else b"\n")
