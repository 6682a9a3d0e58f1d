"""The tables that say how each kind of node, and each function of the standard library, is run."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from devlint.model.values import Arguments, Value

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_F = TypeVar("_F", bound=Callable[..., Any])
Native = Callable[["Walker", Arguments], Value | None]
"""A function of the standard library. Returning None leaves the call to the facts and the models."""


class Table:
    """One module's functions, each listed under some keys by using the table as its decorator."""

    def __init__(self) -> None:
        self.entries: list[tuple[object, Callable[..., Any]]] = []

    def __call__(self, *keys: object) -> Callable[[_F], _F]:
        def add(function: _F) -> _F:
            self.entries += [(key, function) for key in keys]
            return function

        return add


def joined(tables: Iterable[Table]) -> dict[Any, Any]:
    entries = [entry for table in tables for entry in table.entries]
    whole = dict(entries)
    assert len(whole) == len(entries), "a key is listed twice"
    return whole


class Language(NamedTuple):
    evaluators: Mapping[type, Callable[["Walker", Any], Value]]
    executors: Mapping[type, Callable[["Walker", Any], None]]
    natives: Mapping[str, Native]
    """By dotted name. `*.name` is a method of any receiver."""
