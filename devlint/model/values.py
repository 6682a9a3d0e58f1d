"""What the walk knows about a value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Protocol

from msgspec import Struct

from devlint.model.configs import Config
from devlint.model.intents import DeclaredOption
from devlint.model.sites import Site, Trace

fresh_key = count(1).__next__


class Test(NamedTuple):
    """A question about a value: `truth`, or `==`, `>`, `>=` or `in` against a constant."""

    operator: str
    operand: object = None


TRUTH = Test("truth")


class Assumption(Struct, frozen=True, cache_hash=True, gc=False):
    subject: int
    """The key of an unknown value."""
    test: Test
    outcome: bool

    def negated(self) -> "Assumption":
        return Assumption(self.subject, self.test, not self.outcome)


class AnyOf:
    """Compared by identity, which is quick: a walk makes one for each set of options."""

    __slots__ = ("options", "subjects")

    def __init__(self, options: tuple[tuple[Assumption, ...], ...]) -> None:
        self.options = options
        self.subjects = frozenset([item.subject for option in options for item in option])


Guard = tuple[Assumption | AnyOf, ...]
"""What must all be true on a path."""


Basis = tuple[int, object, frozenset[int]]
"""What a verdict on some guards rests on: a path's length and state, and the subjects that could alter it."""


class Value:
    __slots__ = ()
    sticky = False
    """Too many alternatives of such a value are thinned out, never merged into an unknown."""


MISSING = Value()
"""The content of a slot that was never set."""


class Const(Value, Struct, eq=False):
    value: object
    origin: Site | None = None
    """The expression that made it."""
    source: Value | None = None
    """The value that it is a conversion of, as with `str(x)`."""
    assumed: bool = False
    """It follows from the assumed machine, not from the program."""


NONE = Const(None)


class Choice(Value, Struct, eq=False):
    """Different values on different paths. Never nested."""

    options: tuple[tuple[Guard, Value], ...]
    subjects: frozenset[int] | None = None
    """What its guards are about, once that has been worked out."""
    seen_on: Basis | None = None
    possible: tuple[tuple[Guard, Value], ...] = ()
    """The options that are left on `seen_on`."""


class Items(Value, Struct, eq=False):
    """The content of a sequence. If incomplete, `values` are samples and the length is unknown."""

    values: tuple[Value, ...]
    complete: bool = True
    is_filled: bool = False
    """Although its length is unknown, it is not empty."""
    key: int = 0
    """Stands for unseen content, once it has been asked for. A change makes new `Items`, and so a new key."""


class Held(Value, Struct, eq=False):
    """Any Python object that the walk keeps in a slot."""

    content: object
    sticky = True


class Cell(Value):
    """Something mutable. Slots are written only through the store, so that a branch can be undone."""

    exact = False
    """Loops never blur its content."""
    is_local = False
    """It holds a function's variables. To read an unbound one is an error, so no choice allows for that."""
    hidden_calls = 0
    """A bit for each skipped function that made it or was given it, and that may use a device."""

    def __init__(self, birth: int) -> None:
        self.slots: dict[object, Value] = {}
        self.birth = birth
        self.key = fresh_key()


class Example(NamedTuple):
    """One concrete value that an unknown really takes, and when."""

    value: object
    when: tuple[Assumption, ...]


class Table(Protocol):
    """The settings of a configuration, which are both its items and its attributes."""

    content: Config

    def find(self, key: object) -> Value | None: ...

    def copy(self, owner: "Unknown", *, is_deep: bool) -> "Unknown":
        """A copy of the value that has this table, with what the program has written to it."""

    def is_intact(self) -> bool:
        """Nothing has been written to a table within it."""


class Unknown(Cell):
    """A value from outside the project, or one that the walk cannot compute. Equal keys mean equal values."""

    name: str | None = None
    """Its dotted path in a library, with `()` for the result of a call."""
    type: str | None = None
    optional = True
    """It may be None."""
    example: Example | None = None
    origin: Site | None = None
    source: Value | None = None
    computed_from: Value | None = None
    """Its first unknown operand, or what it is a part or an alternative of."""
    varies = False
    """It is a loop's item, or the result of a call that gives another each time."""
    parts: tuple[Value, ...] = ()
    """The pieces of a string."""
    element: Value | None = None
    answers: Assumption | None = None
    """It is true exactly when this holds."""
    receiver: Value | None = None
    attribute: str | None = None
    made_by: "Arguments | None" = None
    carries: tuple[Value, ...] = ()
    """What it calls or indexes when it is called or indexed."""
    is_notable = False
    """Something is known about its methods."""
    declaration: DeclaredOption | None = None
    """It is this option, as it was parsed."""
    members: "dict[object, Unknown] | None" = None
    table: Table | None = None
    class_name: str | None = None
    """The library's class that it really has, although it acts as its built-in `type`."""
    effects_of_method: Callable[[str], int] | None = None
    """For the result of a skipped call: what a method may do, in the classes that the call could get at."""


class Sequence(Cell):
    """A list, tuple, set or iterator. Its one slot holds its `Items`."""

    kind = "list"
    origin: Site | None = None


class Mapping(Cell):
    """A dict. Constant keys are its slots."""

    origin: Site | None = None


class Arguments(Struct, eq=False):
    """One call."""

    site: Site
    positional: list[Value] = []
    keywords: dict[str, Value] = {}
    sites: dict[int | str, Site] = {}
    """The expression of each argument that is written out in the call."""
    more_positional: bool = False
    more_keywords: bool = False
    receiver: Value | None = None
    name: str = ""
    method: str = ""
    """The callee's attribute name, if it was taken from an object or a module."""
    discarded: bool = False
    """The call is a statement of its own."""
    builds: Cell | None = None
    """The instance, when the call is a base class's `__init__`."""
    family: str = "multiprocessing"
    """Which copy of `multiprocessing` the callee belongs to."""
    hidden_calls: int = 0
    effects_of_method: Callable[[str], int] | None = None
    """Both are its result's, if it was skipped."""
    hidden: tuple[object, ...] = ()
    """The keys of what `more_positional` and `more_keywords` stand for, where it is known what was spread."""

    def get(self, position: int | None, keyword: str | None = None) -> Value | None:
        if keyword in self.keywords:
            return self.keywords[keyword]
        return self.positional[position] if position is not None and position < len(self.positional) else None

    def may_hide(self, position: int | None) -> bool:
        """Whether `*` or `**` of an unknown value could hold an argument that `get` does not find."""
        return self.more_keywords or (self.more_positional and position is not None)

    def site_of(self, position: int | None, keyword: str | None = None) -> Site | None:
        return self.sites.get(keyword or "") or (None if position is None else self.sites.get(position))


@dataclass(frozen=True)
class Shape:
    """One thing that a value can be, frozen for the rules to judge."""

    known: bool = False
    value: object = None
    """The constant, if `known`."""
    type: str | None = None
    key: int = 0
    origin: Site | None = None
    source: "Shape | None" = None
    """What it is a conversion of."""
    parts: "tuple[Shape, ...]" = ()
    """The pieces of a partly known string."""
    items: "tuple[Shape, ...]" = ()
    """A collection's items: all of them if `complete`, else samples."""
    complete: bool = False
    is_default: bool = False
    """It is what the value is when an option is left at its default."""
    given_at: Trace = field(default=(), compare=False)
    """The lines of configuration files that it comes from."""

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def root(self) -> "Shape":
        """The value before any conversion."""
        return self.source.root if self.source else self
