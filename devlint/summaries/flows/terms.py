"""A flow, and the terms in it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct, field

from devlint.ir import nodes
from devlint.model.events import Event
from devlint.model.sites import Site, Trace
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.core.values import (
    AnyOf,
    Defined,
    Derived,
    Either,
    Entries,
    Guard,
    Instance,
    Items,
    Library,
    Pending,
    Symbol,
    Unknown,
    Value,
    constant,
    name_of,
    wholes,
)

ARITHMETIC, CONTAINER, MERGE, TEXT = map(Library, ("<arithmetic>", "<container>", "<merge>", "<text>"))
"""The callees of terms that are no calls. `MERGE` stands for any of its arguments."""
UNBOUND = Unknown("<unbound>")
ITEMS, IN_PLACE = "<items>", "<in place>"
"""The names of what is added to a container, and of what a tensor's own method adds to it."""
_FEW_TURNS = 16


class Loop(Struct, eq=False):
    node: nodes.For | nodes.While | None
    """None for a comprehension."""
    iterable: Value | None = None

    @property
    def is_short(self) -> bool:
        """It goes through a few parts of one step."""
        source = self.iterable
        while type(source) is Pending and library_name(source.callee) in (
            "builtins.enumerate",
            "builtins.zip",
        ):
            source = source.arguments.get(0)
        if type(source) is not Pending:
            return type(source) is Items and source.is_complete
        if library_name(source.callee) == "builtins.range":
            count = constant(source.arguments.get(1) or source.arguments.get(0))
            return type(count) is int and count <= _FEW_TURNS
        return source.callee is CONTAINER and bool(source.arguments.positional or source.arguments.keywords)


class Context(NamedTuple):
    """What surrounds a statement, in its function and in the callers."""

    loops: tuple[Loop, ...] = ()
    managers: tuple[Value, ...] = ()
    """The subjects of `with`, and decorators."""
    trace: Trace = ()
    is_caught: bool = False
    """A handler would swallow an error."""
    function: Function | None = None

    def encloses(self, inner: "Context") -> bool:
        """The other is in the same run of the function, or in a callee."""
        return [each.site for each in self.trace] == [each.site for each in inner.trace[: len(self.trace)]]


class Action(NamedTuple):
    """A call, an operator or a display."""

    term: Pending
    guard: Guard
    context: Context
    is_followed: bool = False
    """The callee was run, so the call's value is not this term."""

    @property
    def site(self) -> Site:
        return self.term.arguments.site


class Store(NamedTuple):
    site: Site
    owner: Value
    """For a variable, something that stands for one run of its function."""
    name: object
    old: Value | None
    new: Value
    guard: Guard
    context: Context
    written: Site | None = None
    """The expression for `new`."""


class Use(NamedTuple):
    """A value with alternatives is read, or is used as None cannot be."""

    site: Site
    value: Either
    guard: Guard
    context: Context
    rejects_none: bool


class Break(NamedTuple):
    site: Site
    guard: Guard
    context: Context


class Flow(Struct, eq=False):
    program: Program
    module: Module
    function: Function | None
    """None for a top level."""
    own: Symbol | None = None
    parameters: dict[str, Symbol] = field(default_factory=dict)
    actions: dict[Value, Action] = field(default_factory=dict)
    """By their terms, in order."""
    stores: list[Store] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    runs: dict[Value, Context] = field(default_factory=dict)
    """The owners of variables, each with the context of its call."""
    result: Value = field(default_factory=Unknown)
    attributes: dict[object, Value] = field(default_factory=dict)
    """What it leaves in `self`."""
    consulted: "list[Flow]" = field(default_factory=list)
    """Those of the methods whose attributes it has read."""
    evaluations: list[Pending] = field(default_factory=list)
    """The calls that put a model in eval mode."""
    refused: set[tuple[str, bool]] = field(default_factory=set)
    """The options, and their values, that an assertion under a test of the rank rules out for a job."""
    placeholders: dict[Value, tuple[Value, str]] = field(default_factory=dict)
    """What stands for a variable that is None before a loop which assigns it: its owner and its name."""
    statements: int = 0


class Fault(NamedTuple):
    event: Event
    cause: Site
    is_open: bool = False
    """A caller may rule it out."""
    needs_caller: bool = False
    held_in: tuple[tuple[str, Site], ...] = ()


def parts(value: Value) -> Iterable[Value]:
    match value:
        case Pending():
            return value.callee, *value.arguments.values
        case Derived():
            return value.parts
        case Either():
            return [each for _, each in value.options]
        case Items() | Entries():
            return value.values
        case AnyOf():
            return [each.subject for guard in value.guards for each in guard]
    return ()


def ancestors(values: Iterable[Value], step: Callable[[Value], Iterable[Value]] = parts) -> dict[Value, None]:
    """The values and all that they are made of, nearest first."""
    found = dict.fromkeys(values)
    pending = list(found)
    for value in pending:  # The list grows.
        for each in step(value):
            if each not in found:
                found[each] = None
                pending.append(each)
    return found


def receiver(call: Pending) -> Value | None:
    callee = call.callee
    return callee.parts[0] if type(callee) is Derived and callee.operator == "attribute" else None


def whole(value: Value) -> Value:
    return wholes(value)[-1]


def called(value: Value) -> str:
    """The name of a value, or of the callee that made it."""
    if type(value) is Pending:
        return called(value.callee)
    return getattr(value.what, "name", "") if type(value) is Defined else name_of(value)


def library_name(value: Value) -> str:
    """The name that the facts have for it, if it comes of a library."""
    suffix = ""
    while True:
        if type(value) is Pending:
            value, suffix = value.callee, f"(){suffix}"
        elif type(value) is Derived and value.operator == "attribute":
            suffix, value = f".{value.name}{suffix}", value.parts[0]
        else:
            return value.name + suffix if type(value) is Library else ""


def class_of(value: Value) -> Class | None:
    if type(value) is Pending and type(value.callee) is Defined and isinstance(value.callee.what, Class):
        return value.callee.what
    return value.cls if isinstance(value, (Symbol, Instance)) else None
