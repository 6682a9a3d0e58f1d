"""Match the entries of a folder walk against `.gitignore` files, for where git cannot be asked."""

import fnmatch
import os
import re
import string
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from devlint.sources.project.config_text import read_config_or_nothing

_Part = Callable[[str], object] | None
"""Tests one name of a path. None is `**`, which stands for any number of them."""
_CLASSES = {
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:alpha:]": "a-zA-Z",
    "[:alnum:]": "a-zA-Z0-9",
    "[:xdigit:]": string.hexdigits,
}
"""`fnmatch` does not know them."""
_SPELT_OTHERWISE = re.compile(r"\\(.)|\[([!^]?)(\]?(?:\\.|[^\\\]])*)\]|[\[\\]")
"""An escape, a set, or the start of either that never ends."""
_NAME = re.compile(r"((?:\\[^/]|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\\\]])*\]|[^/])*?)\\?/")
"""Up to the next slash that is in no set."""


class _Pattern(NamedTuple):
    folders: tuple[_Part, ...]
    name: Callable[[str], object]
    ignores: bool
    only_folders: bool
    line: int


class IgnoreFile:
    """One file's patterns. They are matched against the entry alone: the walk has judged its parents."""

    def __init__(self, folder: Path, file: Path) -> None:
        self.file = file
        self._prefix = len(os.path.join(folder, ""))
        lines = enumerate(_by_byte(read_config_or_nothing(file)).split("\n"), 1)
        self._patterns = [pattern for number, line in lines if (pattern := _compile(line, number))][::-1]

    def last_match(self, path: str, is_folder: bool) -> _Pattern | None:
        *folders, name = _by_byte(path[self._prefix :]).split(os.sep)
        for each in self._patterns:
            if (is_folder or not each.only_folders) and each.name(name) and _matches(each.folders, folders):
                return each
        return None


def ignoring_line(files: Sequence[IgnoreFile], path: str, is_folder: bool) -> str | None:
    """The `file:line` that ignores an entry, if any does. `files` runs from the outermost folder inwards."""
    for file in reversed(files):
        if pattern := file.last_match(path, is_folder):
            return f"{file.file}:{pattern.line}" if pattern.ignores else None
    return None


def ignore_files_in(folder: Path) -> tuple[IgnoreFile, ...]:
    files = (folder / name for name in (".git/info/exclude", ".gitignore"))
    return tuple(IgnoreFile(folder, file) for file in files if os.path.isfile(file))


def _by_byte(text: str) -> str:
    """To git, `?` is one byte."""
    return text.encode("utf-8", "replace").decode("latin-1")


def _matches(parts: Sequence[_Part], names: Sequence[str]) -> bool:
    taken = {0}
    for part in parts:
        if part is None:
            taken = set(range(min(taken), len(names) + 1))
        elif not (taken := {count + 1 for count in taken if count < len(names) and part(names[count])}):
            return False
    return len(names) in taken


def _compile(line: str, number: int) -> _Pattern | None:
    glob = re.sub(r"(?<!\\) +$", "", line.removeprefix("!"))
    body = glob.removesuffix("/")
    names = _NAME.findall(body.removeprefix("/") + "/") if "/" in body else ["**", body]
    if line.startswith("#") or "" in names:
        return None
    try:
        *folders, last = (None if re.fullmatch(r"\*\*+", name) else _name_test(name) for name in names)
    except (ValueError, re.error):
        return None  # git passes over a malformed pattern too
    if last is None:  # `runs/**` is all that is inside, and not `runs` itself.
        folders.append(None)
    return _Pattern(tuple(folders), last or bool, not line.startswith("!"), glob.endswith("/"), number)


@lru_cache(maxsize=1024)
def _name_test(glob: str) -> Callable[[str], object]:
    """Raises ValueError or re.error."""
    if not re.search(r"[*?[\\]", glob):
        return glob.__eq__
    for name, members in _CLASSES.items():
        glob = glob.replace(name, members)
    return re.compile(fnmatch.translate(_SPELT_OTHERWISE.sub(_for_fnmatch, glob))).match


def _for_fnmatch(found: re.Match[str]) -> str:
    escaped, negation, members = found.groups()
    if escaped:
        return f"[{escaped}]" if escaped in "*?[" else escaped
    if not members:
        raise ValueError(found[0])
    return f"[{'!' if negation else ''}" + re.sub(r"\\(.)", r"\1", members) + "]"
