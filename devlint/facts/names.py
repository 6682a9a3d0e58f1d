"""Finds the entries that a dotted name selects."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Generic, TypeVar

T = TypeVar("T")

_BOUNDARY = re.compile(r"[.(\[]")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words_of(text: str) -> list[str]:
    """The words of its names, in lower case: `use_gpu` and `useGPU` both have `use` and `gpu`."""
    return [each.lower() for each in _WORD.findall(text)]


class NameTable(Generic[T]):
    """Entries by name or pattern. An exact name wins over a pattern, and a longer pattern over a shorter."""

    def __init__(self, entries: Iterable[T], names_of: Callable[[T], Iterable[str]]) -> None:
        self._entries: dict[str, tuple[T, ...]] = {}
        for entry in entries:
            for name in dict.fromkeys(names_of(entry)):
                self._entries[name] = (*self._entries.get(name, ()), entry)
        patterns = sorted((name for name in self._entries if "*" in name), key=len, reverse=True)
        self._patterns = [(pattern.partition("*")[0], pattern) for pattern in patterns]
        self._starts = tuple(start for start, _ in self._patterns)
        self._found = dict(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def find(self, name: str) -> tuple[T, ...]:
        found = self._found.get(name)
        if found is None:
            found = self._found[name] = self._by_pattern(name)
        return found

    def _by_pattern(self, name: str) -> tuple[T, ...]:
        for start, pattern in self._patterns if name.startswith(self._starts) else ():
            if name.startswith(start) and matches(pattern, name):
                return self._entries[pattern]
        return ()


def matches(pattern: str, name: str) -> bool:
    """`*` stops at dots and brackets, so `torch.nn.*` names the classes and not calls of their instances."""
    return _compiled(pattern).fullmatch(name) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(pattern).replace(r"\*\*", ".+").replace(r"\*", r"\w*"))


@cache
def prefixes(name: str) -> tuple[str, ...]:
    """The name, then each shorter name that it extends."""
    return name, *(name[: found.start()] for found in reversed(list(_BOUNDARY.finditer(name))))


@cache
def top_level(name: str) -> str:
    return _BOUNDARY.split(name, maxsplit=1)[0]
