"""Close sets of bits over a graph that is found as it is searched."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache
from typing import Generic, TypeVar
from zlib import crc32

from msgspec import Struct
from msgspec.structs import astuple

_Node = TypeVar("_Node", bound=Hashable)
_ATTRIBUTE_BITS = 2048


class Reach(Struct, frozen=True, gc=False):
    """What some code may do. Each field is a set of bits."""

    effects: int = 0
    imports: int = 0
    """The project's modules that it may import."""
    variables: int = 0
    """The globals that it may use."""
    files: int = 0
    """The files that this was read from."""
    classes: int = 0
    """Those whose objects it may have."""
    attributes: int = 0
    """The names that it may take from an object. Several names share each bit."""

    def __or__(self, other: "Reach") -> "Reach":
        return union((self, other))


def union(reaches: Iterable[Reach]) -> Reach:
    effects = imports = variables = files = classes = attributes = 0
    for each in reaches:
        effects |= each.effects
        imports |= each.imports
        variables |= each.variables
        files |= each.files
        classes |= each.classes
        attributes |= each.attributes
    return Reach(effects, imports, variables, files, classes, attributes)


class Closure(Generic[_Node]):
    """Each node is expanded once. Nodes in a circle get one answer, as in Tarjan's algorithm."""

    def __init__(self, expand: Callable[[_Node], tuple[Reach, Iterable[_Node]]]) -> None:
        self._expand = expand
        self._closed: dict[_Node, Reach] = {}
        self.bit_sets: dict[int, int] = {}
        """One copy of each set that many answers have alike. It may be cleared."""

    def of(self, node: _Node) -> Reach:
        return self._closed.get(node) or self._visit(node, {})[0]

    def _visit(self, node: _Node, open_: dict[_Node, int]) -> tuple[Reach, int]:
        """What has been found from a node, and the earliest open node that it leads back to."""
        earliest = position = open_[node] = len(open_)
        own, edges = self._expand(node)
        parts = {id(own): own}  # Many edges lead into one circle.
        for other in edges:
            found = self._closed.get(other)
            if found is None:
                if other in open_:
                    earliest = min(earliest, open_[other])
                    continue
                found, back = self._visit(other, open_)
                earliest = min(earliest, back)
            parts[id(found)] = found
        whole = union(parts.values())
        if earliest == position:
            sets = astuple(whole)
            whole = Reach(*map(self.bit_sets.setdefault, sets, sets))
            while len(open_) > position:
                self._closed[open_.popitem()[0]] = whole
        return whole, earliest


@lru_cache(maxsize=2**13)
def attribute_bit(name: str) -> int:
    return _bit(crc32(name.encode(errors="replace")) % _ATTRIBUTE_BITS)


@cache
def _bit(position: int) -> int:
    """One copy of each."""
    return 1 << position
