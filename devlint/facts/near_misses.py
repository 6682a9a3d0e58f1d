"""Tell a misspelled device variable from another program's variable."""

import re
from functools import lru_cache

_MIN_LENGTH = 10
_SEPARATORS = re.compile(r"[\s_.-]+")


@lru_cache(maxsize=8192)
def near_miss(name: str, known: frozenset[str]) -> str | None:
    """The one known name that `name` is a slip of the keyboard for."""
    if name in known or not _MIN_LENGTH <= len(name) <= 64 or name.startswith("_") or name.endswith("_"):
        return None
    words = _SEPARATORS.split(name.strip().upper())
    matches = [
        candidate
        for candidate in known
        if abs(len(candidate) - len(name)) <= 4 and _is_slip(words, candidate.split("_"))
    ]
    return matches[0] if len(matches) == 1 else None


def _is_slip(words: list[str], wanted: list[str]) -> bool:
    if "".join(words) == "".join(wanted):
        return True
    if len(words) != len(wanted) or (words[0][:1] != wanted[0][:1] and sorted(words[0]) != sorted(wanted[0])):
        return False
    slips = 0
    for word, right in zip(words, wanted, strict=True):
        if word == right:
            continue
        # A short word that differs is another vendor or another setting: MLU for XLA, MAX for MIN.
        is_lengthened = len(right) >= 4 and word.startswith(right)
        may_slip = (
            len(right) >= 4 or sorted(word) == sorted(right) or (len(wanted) > 4 and right != wanted[0])
        )
        allowed = 2 if len(right) >= 7 or is_lengthened else int(may_slip)
        distance = _distance(word, right) if abs(len(word) - len(right)) <= allowed else allowed + 1
        if distance > allowed or any(character.isdigit() for character in set(word) ^ set(right)):
            return False
        slips += distance
    return slips <= 3


def _distance(first: str, second: str) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours."""
    rows = [list(range(len(second) + 1))]
    for i, a in enumerate(first, 1):
        row = [i]
        for j, b in enumerate(second, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (a != b)))
            if i > 1 and j > 1 and a == second[j - 2] and first[i - 2] == b:
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]
