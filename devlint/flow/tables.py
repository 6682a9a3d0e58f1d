"""The tables in which each part of the walk registers what it knows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from devlint.model.values import Arguments, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_F = TypeVar("_F", bound=Callable[..., Any])
Native = Callable[["Walker", Arguments], Value | None]

EVALUATORS: dict[type, Callable[["Walker", Any], Value]] = {}
EXECUTORS: dict[type, Callable[["Walker", Any], None]] = {}
NATIVES: dict[str, Native] = {}
"""The standard library, by dotted name. A native that returns None leaves the result unknown."""


def evaluates(kind: type) -> Callable[[_F], _F]:
    return _registrar(EVALUATORS, kind)


def executes(kind: type) -> Callable[[_F], _F]:
    return _registrar(EXECUTORS, kind)


def native(*names: str) -> Callable[[_F], _F]:
    return _registrar(NATIVES, *names)


def _registrar(table: dict[Any, Any], *keys: object) -> Callable[[_F], _F]:
    def register(function: _F) -> _F:
        assert table.keys().isdisjoint(keys), f"registered twice: {keys}"
        table.update(dict.fromkeys(keys, function))
        return function

    return register
