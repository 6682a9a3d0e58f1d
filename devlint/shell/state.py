"""What a shell holds on one path. Where two paths meet, whatever differs becomes unknown."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import isqrt
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from tree_sitter import Node

from devlint.model.shell import FIRST_UNKNOWN, LAST_UNKNOWN
from devlint.shell.options import command_name
from devlint.shell.script import Extent, Script

Content = str | tuple[str, ...]
Form = Literal["plain", "local", "prefix", "array", "set", "exported"]
Body = tuple[Script, Node]
_T = TypeVar("_T")
_FEW_CHANGES = 16


class TooLong(Exception):
    """The script has used up its budget."""


class TooManyUnknowns(Exception):
    """Each unknown value needs a placeholder character, and none is left."""


class Unknowns:
    """Hands out the characters that stand for unknown text."""

    def __init__(self, taken: int) -> None:
        self._next = FIRST_UNKNOWN + taken
        self._inputs: dict[str, str] = {}
        self._input_marks: set[str] = set()
        self.computed: set[str] = set()
        """The placeholders for a command's output, which may depend on anything that the script has set."""

    def new(self, *, computed: bool = False) -> str:
        if self._next > LAST_UNKNOWN:
            raise TooManyUnknowns
        made, self._next = chr(self._next), self._next + 1
        if computed:
            self.computed.add(made)
        return made

    def input(self, name: str) -> str:
        """An argument of the script, or a variable that it inherits."""
        if name not in self._inputs:
            self._input_marks.add(self._inputs.setdefault(name, self.new()))
        return self._inputs[name]

    def is_input(self, text: str) -> bool:
        return text in self._input_marks


class Assignment(NamedTuple):
    name: str
    form: Form
    at: Extent
    statement: Extent
    literal: Extent | None
    """The value, if it is written out."""


class Variable(NamedTuple):
    content: Content | None
    """None if it is unset."""
    is_exported: bool | None = False
    """None if the variable is exported on some paths only, or that is not known."""
    assignment: Assignment | None = None


class Table(Generic[_T]):
    """Values by name. Copies share all but their latest changes, so a branch stays cheap."""

    def __init__(self, values: dict[str, _T] | None = None) -> None:
        self._shared: dict[str, _T | None] = dict(values or {})
        self._own: dict[str, _T | None] = {}

    def get(self, name: str) -> _T | None:
        return self._own[name] if name in self._own else self._shared.get(name)

    def __setitem__(self, name: str, value: _T | None) -> None:
        """None removes the name."""
        self._own[name] = value

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def among(self, names: Iterable[str]) -> dict[str, _T]:
        return {name: value for name in names if (value := self.get(name)) is not None}

    def all(self) -> dict[str, _T]:
        return self.among(self._shared | self._own)

    def copy(self) -> "Table[_T]":
        if len(self._own) > _FEW_CHANGES + isqrt(len(self._shared)):
            self._shared, self._own = self._shared | self._own, {}
        made: Table[_T] = Table()
        made._shared, made._own = self._shared, dict(self._own)
        return made

    def differences(self, other: "Table[_T]") -> list[tuple[str, _T | None, _T | None]]:
        names = self._own | other._own
        if self._shared is not other._shared:
            names = self._shared | other._shared | names
        found = ((name, self.get(name), other.get(name)) for name in names)
        return [each for each in found if each[1] is not each[2] and each[1] != each[2]]


@dataclass
class State:
    variables: Table[Variable] = field(default_factory=Table)
    """A variable that is not here is inherited from the environment, if it is set at all."""
    functions: Table[tuple[Body, ...]] = field(default_factory=Table)
    """Each has a body for every way in which it may have been defined."""
    arguments: tuple[str, ...] | int = 0
    """The positional arguments or, if they are unknown, how many have been shifted away."""
    folders: tuple[Path, ...] = ()
    """The likeliest working directories."""
    exports_all: bool | None = False
    lost: dict[str, Assignment] = field(default_factory=dict)
    """The masks that were set for one command that had no use for them."""

    def copy(self) -> "State":
        return replace(
            self, variables=self.variables.copy(), functions=self.functions.copy(), lost=dict(self.lost)
        )


def _either(one: Content | None, other: Content | None, unknown: str) -> Content:
    """A command that is built in steps keeps its first words, and the path of a program keeps its name."""
    if isinstance(one, tuple) and isinstance(other, tuple) and (shared := _shared_start(one, other)):
        return (*shared, unknown)
    if isinstance(one, str) and isinstance(other, str):
        start = " ".join(_shared_start(one.split(" "), other.split(" "))).strip()
        if start and not any(start.count(quote) % 2 for quote in "'\""):
            return f"{start} {unknown}"
        if " " not in one + other and command_name(one) == command_name(other) == "python":
            return f"{unknown}/python"
    return unknown


def _shared_start(one: Iterable[str], other: Iterable[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]


def joined(first: State | None, second: State | None, unknowns: Unknowns) -> State | None:
    """None stands for a path that has ended."""
    if first is None or second is None:
        return first or second
    variables, functions = first.variables.copy(), first.functions.copy()
    for name, bodies, others in first.functions.differences(second.functions):
        functions[name] = tuple(dict.fromkeys((*(bodies or ()), *(others or ()))))
    for name, one, other in first.variables.differences(second.variables):
        exported = {each.is_exported for each in (one, other) if each}
        is_exported = (
            None if len(exported) > 1 or (True in exported and not (one and other)) else exported.pop()
        )
        if one and other and one.content == other.content:
            variables[name] = Variable(one.content, is_exported, one.assignment)
        else:
            kept = one.assignment if one and one.assignment else other and other.assignment
            is_lost = kept is not None and is_exported is False
            content = _either(one and one.content, other and other.content, unknowns.new(computed=True))
            variables[name] = Variable(content, is_exported, kept if is_lost else None)
    return State(
        variables,
        functions,
        first.arguments if first.arguments == second.arguments else ord(unknowns.new()),
        first.folders if first.folders == second.folders else (),
        first.exports_all if first.exports_all == second.exports_all else None,
        {name: each for name, each in first.lost.items() if name in second.lost},
    )
