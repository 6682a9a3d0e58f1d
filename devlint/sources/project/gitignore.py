"""Match the entries of a folder walk against `.gitignore` files."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from devlint.sources.project.config_text import read_config_or_nothing
from devlint.sources.project.projects import repository_of


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    by_name: bool
    """It has no slash, so it is matched against the entry's name at any depth."""
    slashes: int | None
    """How many slashes a matching path has, where the pattern fixes that."""


class IgnoreFile:
    """One file's patterns. They are matched against the entry alone: the walk has judged its parents."""

    def __init__(self, folder: Path, text: str) -> None:
        self._prefix = len(os.path.join(folder, ""))
        self._patterns = [pattern for line in reversed(text.split("\n")) if (pattern := _compile(line))]
        # Most entries match nothing, and two searches say so far sooner than one for each pattern.
        self._any_name = _union(p.regex for p in self._patterns if p.by_name)
        self._any_path = _union(p.regex for p in self._patterns if not p.by_name)

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Whether the entry is ignored, or None if no pattern speaks of it."""
        relative = path[self._prefix :].replace(os.sep, "/")
        end = "/" if is_folder else ""
        if not (self._any_name.match(name + end) or self._any_path.match(relative + end)):
            return None
        for pattern in self._patterns:
            subject = name if pattern.by_name else relative
            if pattern.slashes in (None, subject.count("/")) and pattern.regex.search(subject + end):
                return pattern.ignores
        return None


def is_ignored(files: Sequence[IgnoreFile], path: str, name: str, is_folder: bool) -> bool:
    """`files` runs from the outermost folder inwards."""
    for file in reversed(files):
        if (verdict := file.verdict(path, name, is_folder)) is not None:
            return verdict
    return False


def ignore_files_in(folder: Path) -> tuple[IgnoreFile, ...]:
    texts = (read_config_or_nothing(folder / name) for name in (".git/info/exclude", ".gitignore"))
    return tuple(IgnoreFile(folder, text) for text in texts if re.search(r"^[^#\s]", text, re.MULTILINE))


def ignore_files_above(folder: Path, project_root: Path) -> tuple[IgnoreFile, ...]:
    top = repository_of(folder) or project_root
    above = (parent for parent in reversed(folder.parents) if parent.is_relative_to(top))
    return tuple(file for parent in above for file in ignore_files_in(parent))


def _compile(line: str) -> _Pattern | None:
    from pathspec import GitIgnoreSpec

    if line.startswith("#"):
        return None
    glob = re.sub(r"(?<!\\) +$", "", line.removeprefix("!"))
    glob = re.sub(r"^/?\*\*/(?=[^/]+/?$)", "", glob)
    if not glob.strip("/ "):
        return None
    by_name = "/" not in glob.rstrip("/")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # `re` warns of sets such as `[[a]`
            patterns = GitIgnoreSpec.from_lines(["/" + glob.lstrip("/")]).patterns
    except (ValueError, re.error):
        return None  # git passes over a malformed pattern too
    regex = getattr(next(iter(patterns), None), "regex", None)
    slashes = None if "**" in glob else glob.strip("/").count("/")
    return _Pattern(regex, not line.startswith("!"), by_name, slashes) if regex else None


def _union(regexes: Iterable[re.Pattern[str]]) -> re.Pattern[str]:
    parts = (re.sub(r"(?<!\\)\(\?P<\w+>", "(?:", regex.pattern) for regex in regexes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return re.compile("|".join(p if p.startswith("^") else f".*{p}" for p in parts) or "(?!)", re.DOTALL)
