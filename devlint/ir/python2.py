"""Respell Python 2 so that it parses, without moving any character."""

import re

from devlint.ir.limits import exceeded_limit
from devlint.ir.outline import STRINGS, quick_mask

_REPAIRS = [
    (re.compile(r"(?m)(?:^|(?<=[:;]))[ \t]*(print[ \t]*>>)"), "_ ="),
    (re.compile(rf"(?m)(?:^|(?<=[:;]))[ \t]*(print|exec)(?=[ \t]+[\w{STRINGS}-]|[{STRINGS}])"), "_ ="),
    (re.compile(r"\b(async)(?=[ \t]*[=,)])"), "asyn_"),
    (re.compile(r"(<>)"), "!="),
    (re.compile(r"\b(?:\d+|0[xX][\da-fA-F]+)(L)\b"), " "),
    (re.compile(r"(?<![\w.])(0+)(?=[1-7]+\b(?![.eEj]))"), " "),
    (re.compile(rf"\b([uU])(?=[rR][{STRINGS}])"), " "),
    (re.compile(r"(?m)^[ \t]*raise[ \t]+[\w.]+[ \t]*(,)"), ";"),
]
# Each begins with plain text, which is searched for many times faster than a word boundary.
_TELLTALES = [
    re.compile(rf"print(?<![\w.]print)(?:[ \t]+(?!(?:if|and|or|as|for|import|in|is)\b)\w|[ \t]*[{STRINGS}])"),
    re.compile(r"async(?<!\wasync)[ \t]*="),
]


def may_be_python2(masked: str) -> bool:
    """A quick test on masked text. The parser has the last word."""
    return any(telltale.search(masked) for telltale in _TELLTALES)


def as_python3(code: str) -> str:
    if exceeded_limit(code):
        return code
    masked = quick_mask(code)
    characters = list(code)
    for pattern, replacement in _REPAIRS:
        for found in pattern.finditer(masked):
            characters[found.start(1) : found.end(1)] = replacement.ljust(len(found[1]))
    return "".join(characters)
