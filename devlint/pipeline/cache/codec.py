"""Records to JSON and back. A cache can arrive with a cloned repository, so it is never pickled."""

import dataclasses
import types
import typing
from collections.abc import Callable
from enum import Enum
from functools import cache, lru_cache, partial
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
    if kind == tuple[int, ...]:
        return _numbers
    if typing.get_origin(kind) is tuple and arguments[-1] is ...:
        item = reader(arguments[0])
        return lambda data: tuple(map(item, _checked(list, data)))
    if typing.get_origin(kind) is tuple:
        return _record_reader(lambda *values: values, arguments)
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return _record_reader(kind, tuple(typing.get_type_hints(kind).values()))
    if kind is Path or issubclass(kind, Enum):
        made = lru_cache(maxsize=4096)(kind)
        return lambda data: made(_checked(str, data))
    return partial(_checked, kind)


def _record_reader(build: Any, kinds: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Most fields are plain or empty, and those cost no call."""
    fields = [(kind, typing.get_args(kind)[-1:] == (...,), reader(kind)) for kind in kinds]

    def read(data: Any) -> Any:
        return build(*[
            each if type(each) is kind else () if is_sequence and each == [] else part(each)
            for (kind, is_sequence, part), each in zip(fields, _checked(list, data), strict=True)
        ])  # fmt: skip

    return read


def _numbers(data: Any) -> tuple[int, ...]:
    _checked(int, sum(_checked(list, data)))
    return tuple(data)


def _texts(data: Any) -> tuple[str, ...]:
    "".join(_checked(list, data))  # The quickest way to raise TypeError for any other item.
    return tuple(data)


def _checked(kind: type, data: Any) -> Any:
    if type(data) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return data
