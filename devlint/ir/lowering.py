"""What the two front ends share."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from devlint.ir import nodes
from devlint.model.sites import Parsed, Site

_SiteT = TypeVar("_SiteT", bound=Site)
_Node = TypeVar("_Node")
_MAX_BITS = 4096

Range = tuple[int, int, int, int]
"""A line and a column, and the same for the end."""
Ranges = tuple[Range, Range, Range]
"""Those of a `Place`."""


class Lowering(Generic[_Node]):
    """Numbers each site in the order in which it is made, which is the same every time for the same text.

    `record` is given each site's node, and the statement around it.
    """

    def __init__(self, piece: Parsed, record: list[tuple[_Node, _Node]] | None) -> None:
        self._piece = piece
        self._record = record
        self._count = 0
        self._statement: _Node | None = None
        self._calls = 0
        self._yields = False

    def site(self, made: _SiteT, node: _Node) -> _SiteT:
        made.piece = self._piece
        made.index = self._count
        self._count += 1
        if self._record is not None:
            self._record.append((node, self._statement or node))
        return made

    def code(
        self, parameters: Iterable[nodes.Parameter], body: Callable[[], nodes.Block], name: _Node
    ) -> nodes.Code:
        """`parameters` lowers each default as it is iterated."""
        calls, yields = self._calls, self._yields
        lowered = tuple(parameters)
        defaults_call, calls = self._calls > calls, self._calls
        statement, self._yields = self._statement, False
        block = body()
        self._statement = statement
        made = self.site(nodes.Code(lowered, block, self._yields, defaults_call), name)
        self._calls, self._yields = calls, yields
        return made


def literal(value: object) -> nodes.Expression:
    is_huge = type(value) is int and value.bit_length() > _MAX_BITS
    return nodes.Opaque() if is_huge or value is ... or type(value) is complex else nodes.Constant(value)


def text(parts: Iterable[str | nodes.Expression]) -> nodes.Expression:
    """An f-string, or strings that stand next to one another."""
    joined: list[str | nodes.Expression] = []
    for part in filter(None, parts):
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        else:
            joined.append(part)
    if all(isinstance(part, str) for part in joined):
        return nodes.Constant(joined[0] if joined else "")
    return nodes.Interpolation(tuple(joined))


def header_end(lines: Sequence[str], line: int, body_line: int) -> tuple[int, int]:
    """Where the header of a compound statement ends, given the lines that it and its body start on."""
    end = max(line, body_line - 1)
    while end > line and lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return end, len(re.sub(r":\s*#.*", ":", lines[end - 1]).rstrip())
