"""Refuse text that would overflow the parser's stack, which kills the process, or exhaust its memory."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, islice

from msgspec import Struct

from devlint.ir.outline import STRINGS, quick_mask

MAX_CHAIN = 10_000
"""Operators, calls and attributes that are applied to one another."""
MAX_BRANCHES = 3_000
"""Of one `if`, with those of the `if`s around it."""
MAX_NESTING = 200
"""Brackets inside one another. Python's own limit is the same."""
MAX_ITEMS = 100_000
"""Items and arguments in one statement. libcst takes some kilobytes for each."""
MAX_ADJACENT_STRINGS = 3_000
"""libcst's own limit."""

_Excess = tuple[int, str]
_FILLED = f"[{STRINGS}]"
_LINK_MARKS = (*"-+*/%&|^@~.(", "<<", ">>")
_LINK_WORDS = ("and", "or", "not", "if", "lambda", "await", "for")
_LINK = re.compile("|".join([*map(re.escape, _LINK_MARKS), rf"\b(?:{'|'.join(_LINK_WORDS)})\b"]))
_BRACKET = re.compile(r"[()]")
_BOUNDARY = re.compile(r"[(),;:]|\blambda\b|(?<!\\)\n")
_BRANCH = re.compile(r"^([ \t]*)(el)?if\b", re.MULTILINE)
_STRING_END = re.compile(rf"{_FILLED}(?!{_FILLED})(?=([\s\\]*[A-Za-z]{{0,2}}{_FILLED})?)")
_LONG_FORMAT_STRING = re.compile(rf"[fFtT](?:(?<!\w.)|(?<=\b[rR].))[rR]?({_FILLED}{{{MAX_NESTING},}})")
"""It looks behind for the prefix's start, since a search for a first letter is much quicker."""
_BRACE = re.compile(r"[{}]")


@lru_cache(maxsize=2)  # A text that is refused is asked about several times.
def exceeded_limit(code: str) -> _Excess | None:
    """The offset at which a limit is passed, and the cause."""
    if len(code) < 3 * MAX_ADJACENT_STRINGS and sum(map(code.count, "([{")) <= MAX_NESTING:
        return None
    masked = quick_mask(code)
    return (
        _deep_brackets(masked)
        or _many_branches(masked)
        or _large_expression(masked)
        or _many_adjacent_strings(code, masked)
        or next(_within_format_strings(code, masked), None)
    )


def _deep_brackets(masked: str) -> _Excess | None:
    depths = list(accumulate(1 if bracket == "(" else -1 for bracket in _BRACKET.findall(masked)))
    if MAX_NESTING + 1 not in depths:
        return None
    deepest = next(islice(_BRACKET.finditer(masked), depths.index(MAX_NESTING + 1), None))
    return deepest.start(), f"brackets are nested more than {MAX_NESTING} deep"


def _many_branches(masked: str) -> _Excess | None:
    if masked.count("elif") <= MAX_BRANCHES:
        return None
    above: dict[int, int] = {}  # By indentation: the branches so far, with those of the `if`s around.
    for branch in _BRANCH.finditer(masked):
        width = len(branch[1])
        above = {each: count for each, count in above.items() if each < width + bool(branch[2])}
        above[width] = max(above.values(), default=0) + 1
        if above[width] > MAX_BRANCHES:
            return branch.end(1), f"one `if` has more than {MAX_BRANCHES:,} branches"
    return None


class _Level(Struct):
    """A statement, or a bracket in it."""

    links: int = 0
    """In the current item, outside its brackets."""
    inner: int = 0
    """The longest chain inside the current item's brackets."""
    longest: int = 0
    open_lambdas: int = 0
    """Commas between their parameters end no item."""

    def end_item(self) -> int:
        self.longest = max(self.longest, self.links + self.inner)
        self.links = self.inner = 0
        return self.longest


def _large_expression(masked: str) -> _Excess | None:
    if len(masked) <= MAX_CHAIN or (
        masked.count(",") <= MAX_ITEMS and sum(map(masked.count, _LINK_MARKS + _LINK_WORDS)) <= MAX_CHAIN
    ):
        return None
    levels = [_Level()]
    start = done = items = 0
    for boundary in _BOUNDARY.finditer(masked + "\n"):
        level, mark = levels[-1], boundary[0]
        level.links += len(_LINK.findall(masked, done, boundary.end()))
        done = boundary.end()
        items += mark == ","
        if level.links + level.inner > MAX_CHAIN:
            return start, f"one expression has more than {MAX_CHAIN:,} operators"
        if items > MAX_ITEMS:
            return start, f"one statement has more than {MAX_ITEMS:,} items"
        if mark == "(":
            levels.append(_Level())
        elif mark == ")" and len(levels) > 1:
            levels.pop()
            levels[-1].inner = max(levels[-1].inner, level.end_item())
        elif mark in ("lambda", ":"):
            level.open_lambdas = max(level.open_lambdas + (1 if mark == "lambda" else -1), 0)
        elif mark == "," and not level.open_lambdas:
            level.end_item()
        elif mark in ";\n" and len(levels) == 1:
            levels, start, items = [_Level()], done, 0
    return None


def _many_adjacent_strings(code: str, masked: str) -> _Excess | None:
    if code.count('"') + code.count("'") <= 2 * MAX_ADJACENT_STRINGS:
        return None
    count = 0
    for string in _STRING_END.finditer(masked):
        count = count + 1 if string[1] else 0
        if count >= MAX_ADJACENT_STRINGS:
            return string.start(), f"more than {MAX_ADJACENT_STRINGS:,} strings stand next to one another"
    return None


def _within_format_strings(code: str, masked: str) -> Iterator[_Excess]:
    """The mask hides their fields, but the parser reads them."""
    for string in _LONG_FORMAT_STRING.finditer(masked):
        depth = start = 0
        for brace in _BRACE.finditer(code, *string.span(1)):
            if brace[0] == "{":
                start = start if depth else brace.start()
                depth += 1
            elif depth:
                depth -= 1
                is_field = not depth and code[start + 1] != "{"
                if is_field and (excess := exceeded_limit(code[start : brace.end()])):
                    yield start, excess[1]
