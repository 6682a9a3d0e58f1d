"""Close sets of bits over a graph that is found as it is searched."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache
from operator import or_
from typing import Generic, NamedTuple, TypeVar
from zlib import crc32

_Node = TypeVar("_Node", bound=Hashable)
_ATTRIBUTE_BITS = 2048


class Reach(NamedTuple):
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
        return Reach._make(map(or_, self, other))


class Closure(Generic[_Node]):
    """Each node is expanded once. Nodes in a circle get one answer, as in Tarjan's algorithm."""

    def __init__(self, expand: Callable[[_Node], tuple[Reach, Iterable[_Node]]]) -> None:
        self._expand = expand
        self._closed: dict[_Node, Reach] = {}
        self._shared: dict[Reach, Reach] = {}
        self._bit_sets: dict[int, int] = {}
        """Both keep one copy of what many nodes have alike."""

    def of(self, node: _Node) -> Reach:
        return self._closed.get(node) or self._visit(node, {})[0]

    def _visit(self, node: _Node, open_: dict[_Node, int]) -> tuple[Reach, int]:
        """What has been found from a node, and the earliest open node that it leads back to."""
        earliest = position = open_[node] = len(open_)
        (effects, imports, variables, files, classes, attributes), edges = self._expand(node)
        for other in edges:
            found = self._closed.get(other)
            if found is None:
                if other in open_:
                    earliest = min(earliest, open_[other])
                    continue
                found, back = self._visit(other, open_)
                earliest = min(earliest, back)
            effects |= found[0]
            imports |= found[1]
            variables |= found[2]
            files |= found[3]
            classes |= found[4]
            attributes |= found[5]
        whole = Reach(effects, imports, variables, files, classes, attributes)
        if earliest == position:
            if (known := self._shared.get(whole)) is None:
                known = Reach._make(map(self._bit_sets.setdefault, whole, whole))
                self._shared[known] = known
            whole = known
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
