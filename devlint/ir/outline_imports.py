"""Read import statements from text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from devlint.ir.outline import quick_mask

_NAME = r"[^\W\d]\w*"
_DOTTED = rf"{_NAME}(?:\.{_NAME})*"
_ITEM = re.compile(rf"\s*({_DOTTED}|\*)(?:\s+as\s+({_NAME}))?\s*")
_STATEMENT = re.compile(
    rf"\s*(?:from\b[ \t]*(\.*)[ \t]*({_DOTTED})?[ \t]*)?\bimport\b[ \t]*(?:\(([^()]*)\)|((?:[^\n;\\]|\\\n)*))"
)
_PLAIN_LINE = re.compile(r" *((?:from [\w.]+ )?import [\w., ]+)\n")
_KEYWORD = re.compile(r"import\b")
_BRACKETED = re.compile(r"\((?:[^)#]|#[^\n]*\n)*\)")
_COMMENTED_QUOTES = re.compile(r'#[^\n]*"""')
_COMMENT = re.compile(r"#[^\n]*")


class ImportLine(NamedTuple):
    module: str | None
    """What follows `from`, without its dots. None for a plain `import`."""
    level: int
    names: tuple[tuple[str, str | None], ...]
    """Each name with its alias."""


def read_import(masked: str) -> ImportLine | None:
    """The import that is all of this masked text, if it is a plain one."""
    found = _STATEMENT.match(masked)
    return _read_line(found[0]) if found and not masked[found.end() :].strip() else None


def scan_imports(code: str) -> Iterator[ImportLine]:
    """Every import in a file, at any depth.

    Masking every file would double the cost of a cold run, so docstrings are told by counting their quotes
    wherever that is sound.
    """
    if "'''" in code or code.count('"""') % 2 or '\'"""' in code or _COMMENTED_QUOTES.search(code):
        code = quick_mask(code)
    quotes = counted = 0
    for keyword in _KEYWORD.finditer(code):
        at = keyword.start()
        quotes += code.count('"""', counted, at)
        counted = at
        line = code.rfind("\n", 0, at) + 1
        if not quotes % 2 and (plain := _PLAIN_LINE.match(code, line)) and code[line - 2 : line] != "\\\n":
            yield from filter(None, [_read_line(plain[1])])
            continue
        while code[line - 2 : line] == "\\\n":
            line = code.rfind("\n", 0, line - 1) + 1
        before = code[line:at]
        if quotes % 2 or "#" in before:
            continue
        start = line + max(before.rfind(";"), before.rfind(":")) + 1
        end = code.find("\n", at)
        while end > 0 and code[end - 1] == "\\":
            end = code.find("\n", end + 1)
        text = code[start:end].partition("#")[0].replace("\\\n", "  ")
        if "(" in text and (bracketed := _BRACKETED.match(code, start + text.index("("))):
            text = _COMMENT.sub("", code[start : bracketed.end()]).replace("\\\n", "  ")
        if parsed := _read_line(text):
            yield parsed


@lru_cache(maxsize=4096)
def _read_line(text: str) -> ImportLine | None:
    found = _STATEMENT.match(text)
    return _parse(found) if found else None


def _parse(found: re.Match[str]) -> ImportLine | None:
    dots, module, bracketed, bare = found.groups()
    listed = bare.replace("\\\n", " ") if bracketed is None else bracketed.strip().removesuffix(",")
    names = []
    for text in listed.split(","):
        item = _ITEM.fullmatch(text)
        if item is None:
            return None
        names.append((item[1], item[2]))
    return ImportLine(None if dots is None else module or "", len(dots or ""), tuple(names))
