"""Refuse text that would overflow the parser's stack, which kills the process."""

import re
from itertools import accumulate

from devlint.sources.outline import mask

MAX_CHAIN = 10_000
"""Operators, calls and attributes in one expression; `elif`s in one piece of code."""
MAX_NESTING = 200
"""Brackets inside one another. Python's own limit is the same."""

_LINK = re.compile(r"[-+*/%&|^@~.(]|<<|>>|\b(?:and|or|not|if|lambda|await|for)\b")
_BRACKET = re.compile(r"[()]")
_BOUNDARY = re.compile(r"[(),;]|(?<!\\)\n")
_ELIF = re.compile(r"^[ \t]*elif\b", re.MULTILINE)


def exceeded_limit(code: str) -> tuple[int, str] | None:
    """The offset at which a limit is passed, and the cause."""
    if len(code) < MAX_CHAIN and sum(map(code.count, "([{")) <= MAX_NESTING:
        return None
    masked = mask(code)
    brackets = _BRACKET.findall(masked)
    if max(accumulate(1 if bracket == "(" else -1 for bracket in brackets), default=0) > MAX_NESTING:
        return masked.index("("), f"brackets are nested more than {MAX_NESTING} deep"
    if masked.count("elif") > MAX_CHAIN and (first := _ELIF.search(masked)):
        return first.start(), f"it has more than {MAX_CHAIN:,} elif branches"
    if (
        len(masked) > MAX_CHAIN
        and len(_LINK.findall(masked)) > MAX_CHAIN
        and (at := _long_chain(masked)) is not None
    ):
        return at, f"one expression has more than {MAX_CHAIN:,} operators"
    return None


def _long_chain(masked: str) -> int | None:
    """Counts the links of each expression, apart from those inside its brackets."""
    chains = [(0, 0)]
    done = 0
    for boundary in _BOUNDARY.finditer(masked):
        start, links = chains.pop()
        links += len(_LINK.findall(masked, done, boundary.end()))
        done = boundary.end()
        if links > MAX_CHAIN:
            return start
        if boundary[0] == "(":
            chains += [(start, links), (done, 0)]
        elif boundary[0] == "\n" and chains:
            chains.append((start, links))
        elif boundary[0] != ")" or not chains:
            chains.append((done, 0))
    return None
