"""The tracked objects, and the acts that are noted about them."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from devlint.ir import nodes
from devlint.model.events import Event
from devlint.model.facts import TrainingFact
from devlint.model.sites import Site, Trace
from devlint.model.training import Wrapper
from devlint.summaries.core import guards
from devlint.summaries.core.scopes import Class, Scope
from devlint.summaries.core.values import (
    Derived,
    Either,
    Entries,
    Guard,
    Items,
    Unknown,
    Value,
    new_key,
)

RESULT = "result"
"""The operator of what a call gives whose code is not run."""
MAY_BE_PLACED = "may be placed"
"""The name of an escape that can do no more than move a model."""


class Loop(NamedTuple):
    node: nodes.For | nodes.While
    began: int
    """A value that is made in it has a greater key."""


class Moment(Struct, eq=False):
    site: Site
    stack: tuple[Scope, ...]
    path: Guard
    trace: Trace
    loops: tuple[Loop, ...]
    order: int
    keeps_gradients: bool
    is_muted: bool

    @property
    def scope(self) -> Scope:
        return self.stack[-1]

    def is_in(self, loops: tuple[Loop, ...]) -> bool:
        return self.loops[: len(loops)] == loops

    def goes_with(self, *others: "Moment") -> bool:
        """Whether one path can lead through them all."""
        path: Guard | None = self.path
        for each in others:
            path = None if path is None else guards.both(path, each.path)
        return path is not None


Verb = Literal[
    "assign", "backward", "draw", "edit", "enter", "escape", "freeze", "look inside", "make", "miss", "move",
    "pass", "reduce", "refuse", "restore", "run", "save", "set epoch", "step", "take out", "thaw",
    "use as model",
]  # fmt: skip
"""`miss` reads what a wrapper lacks, and `take out` reads `.module` on anything else.

An object that is handed to code which is not seen makes an `escape`.
"""


class Act(Struct, eq=False):
    subject: Value
    at: Moment
    name: str = ""
    other: Value | None = None
    written: Site | None = None


class Finding(NamedTuple):
    event: Event
    cause: str
    open_at: Moment | None = None
    """It is void if a caller comes to the same function, and so judges it again with what it passes."""


class Tracked(Value):
    def __post_init__(self) -> None:
        self._identify(new_key(), is_open=True)  # So is all that holds it.


class Wrapped(Tracked):
    inner: Value
    fact: TrainingFact
    at: Moment
    cls: Class | None = None
    """The project's subclass of the wrapper."""
    prepared_by: str = ""
    """With such a library, `inner` may be anything that was prepared."""
    position: int = 0

    @property
    def origin(self) -> tuple[Site, int]:
        """The same each time that the call is run."""
        return self.at.site, self.position

    @property
    def shown(self) -> Wrapper:
        name = self.cls.name if self.cls else self.fact.names[0].rpartition(".")[2]
        return Wrapper(name, self.at.site, self.fact.holds_in, self.prepared_by)


class LibraryModel(Tracked):
    kind: str | Site
    """Its class or, for a container, where it is made."""
    is_pretrained: bool
    """Then its class is chosen by the checkpoint, and may have any attribute."""


class Sampler(Tracked):
    at: Moment
    dataset: Value | None
    seed: Value | None


class Batches(Tracked):
    """A loader, or an iterator over one."""

    sampler: Value
    is_started: bool = False


class Weights(Tracked):
    model: Value


class Optimizer(Tracked):
    models: tuple[Value, ...]
    has_state: bool
    starts_with_state: bool


class Output(Tracked):
    """What the model inside a wrapper has computed."""

    model: Value
    at: Moment


class StateDict(Tracked):
    model: Value
    at: Moment


class Loaded(Tracked):
    file: Value


def alternatives(value: Value) -> list[Value]:
    return [each for _, each in value.options] if type(value) is Either else [value]


def layers(value: Value) -> Iterator[Value]:
    """All that a value may be, and all that is under those wrappers."""
    for each in alternatives(value):
        yield each
        if type(each) is Wrapped:
            yield from layers(each.inner)


def bare(value: Value) -> list[Value]:
    if not isinstance(value, (Either, Wrapped)):
        return [value]
    return list(dict.fromkeys(each for each in layers(value) if type(each) is not Wrapped))


def ingredients(values: Iterable[Value]) -> list[Value]:
    """The tracked objects that some values are, hold in containers, or are computed from."""
    pending = list(values)
    found: dict[Value, None] = {}
    seen: set[int] = set()
    for each in pending:  # The list grows.
        if each.is_open and each.key not in seen:
            seen.add(each.key)
            if isinstance(each, Tracked):
                found[each] = None
            elif type(each) is Derived:
                pending += each.parts
            elif type(each) is Either:
                pending += alternatives(each)
            elif isinstance(each, (Items, Entries)):
                pending += each.values
    return list(found)


def result(name: str, inputs: Iterable[Value] = ()) -> Value:
    """A new value, which keeps the weights and the outputs that it was computed from."""
    kept = [each for each in ingredients(inputs) if isinstance(each, (Output, Weights))]
    return Derived(RESULT, (Unknown(), *kept), name)
