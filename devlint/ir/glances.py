"""What a function's text shows without parsing it."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from devlint.ir.outline import Chunk, Outline

_USED_NAME = re.compile(r"\b[^\W\d]\w*(?=[(.,)\n ])")


class Glance:
    def __init__(self, masked: str, chunks: list[Chunk], triggers: frozenset[int]) -> None:
        self._masked = masked
        self._chunks = chunks
        self.triggers = triggers

    @cached_property
    def names(self) -> frozenset[str]:
        found = (_USED_NAME.findall(self._masked, chunk.head, chunk.end) for chunk in self._chunks)
        return frozenset(chain.from_iterable(found))


class Glances:
    """For the functions at a file's top level and in its classes.

    It is the same however the file is parsed.
    """

    def __init__(self, outline: Outline, sites: Iterable[tuple[int, int]]) -> None:
        """`sites` is the number and the offset of each trigger that matches."""
        self._outline = outline
        self._sites = sorted((at, number) for number, at in sites)
        self._members: dict[tuple[str, ...], dict[str, list[Chunk]]] = {}
        self._known: dict[tuple[str, ...], Glance | None] = {}

    def of(self, function: tuple[str, ...]) -> Glance | None:
        if function not in self._known:
            chunks = self._definitions(function, "def") if function else []
            self._known[function] = self._glance(chunks) if chunks else None
        return self._known[function]

    def _glance(self, chunks: list[Chunk]) -> Glance:
        sites = self._sites
        within = (sites[bisect_left(sites, (c.head,)) : bisect_left(sites, (c.end,))] for c in chunks)
        return Glance(
            self._outline.masked, chunks, frozenset(number for each in within for _, number in each)
        )

    def _definitions(self, name: tuple[str, ...], keyword: str) -> list[Chunk]:
        scope = name[:-1]
        if scope not in self._members:
            outline = self._outline
            classes = self._definitions(scope, "class") if scope else []
            bodies = [(outline.body_start(each), each.end) for each in classes]
            members = self._members[scope] = {}
            for start, end in bodies if scope else outline.blocks:
                for chunk in () if start is None else outline.statements(start, end):
                    members.setdefault(chunk.name, []).append(chunk)
        return [chunk for chunk in self._members[scope].get(name[-1], ()) if chunk.keyword == keyword]
