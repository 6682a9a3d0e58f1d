"""What a function's text shows without parsing it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from devlint.sources.outline import Outline

_USED_NAME = re.compile(r"[^\W\d]\w*(?=[(.,)\n ])")

FindSites = Callable[[Outline], Iterable[tuple[int, int]]]
"""The number and the offset of each trigger that matches."""


class Glance(NamedTuple):
    names: frozenset[str]
    triggers: frozenset[int]


class Glances:
    """For the functions at a file's top level and in its classes.

    It is the same however the file is parsed.
    """

    def __init__(self, outline: Outline, find_sites: FindSites) -> None:
        self._masked = outline.masked
        self._extents: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        self._known: dict[tuple[str, ...], Glance] = {}
        self._sites = list(find_sites(outline))
        for start, end in outline.blocks:
            self._index(outline, start, end, ())

    def of(self, function: tuple[str, ...]) -> Glance | None:
        if function not in self._known and function in self._extents:
            extents = self._extents[function]
            text = "".join(self._masked[start:end] for start, end in extents)
            self._known[function] = Glance(
                frozenset(_USED_NAME.findall(text)),
                frozenset(
                    number for number, at in self._sites if any(start <= at < end for start, end in extents)
                ),
            )
        return self._known.get(function)

    def _index(self, outline: Outline, start: int, end: int, within: tuple[str, ...]) -> None:
        for chunk in outline.statements(start, end):
            if chunk.keyword == "def":
                self._extents.setdefault((*within, chunk.name), []).append((chunk.head, chunk.end))
            elif chunk.keyword and (body := outline.body_start(chunk)):
                self._index(outline, body, chunk.end, (*within, chunk.name))
