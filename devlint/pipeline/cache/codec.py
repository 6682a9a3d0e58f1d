"""Records to JSON and back. A cache can arrive with a cloned repository, so it is never pickled."""

import dataclasses
import types
import typing
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from pathlib import Path
from typing import Any


def to_json(value: object) -> object:
    """For `json.dumps(default=...)`."""
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be cached")


@cache
def reader(kind: Any) -> Callable[[Any], Any]:
    """A function that makes a `kind` from its JSON, and raises TypeError or ValueError for anything else."""
    arguments = typing.get_args(kind)
    if isinstance(kind, types.UnionType):
        present = reader(arguments[0])
        return lambda data: None if data is None else present(data)
    if typing.get_origin(kind) is typing.Literal:
        return lambda data: arguments[arguments.index(data)]
    if kind == tuple[str, ...]:
        return _texts
    if typing.get_origin(kind) is tuple and arguments[-1] is ...:
        item = reader(arguments[0])
        return lambda data: tuple(map(item, _checked(list, data)))
    if typing.get_origin(kind) is tuple or dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        parts = [reader(each) for each in arguments or typing.get_type_hints(kind).values()]
        build: Any = (lambda *values: values) if arguments else kind
        return lambda data: build(
            *[part(each) for part, each in zip(parts, _checked(list, data), strict=True)]
        )
    if kind is Path or issubclass(kind, Enum):
        return lambda data: kind(_checked(str, data))
    return partial(_checked, kind)


def _texts(data: Any) -> tuple[str, ...]:
    "".join(_checked(list, data))  # The quickest way to raise TypeError for any other item.
    return tuple(data)


def _checked(kind: type, data: Any) -> Any:
    if type(data) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return data
