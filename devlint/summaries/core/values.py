"""The values in a summary. None is ever changed, and two with one `key` are the same value.

A *symbolic* value depends on what the function is given, and is worked out again at each call.

`isinstance` and `match` are five times slower than `type(x) is` to refuse a `Struct`, so hot code has few.
"""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec import Struct, field

from devlint.model.facts import Argument, InTuple, OperationFact
from devlint.model.placements import Holding
from devlint.model.sites import Site

if TYPE_CHECKING:
    from devlint.summaries.core.scopes import Class, Function, Scope

new_key = count(1).__next__


class Value(Struct, eq=False, kw_only=True):
    key: int = 0
    is_symbolic: bool = False
    is_open: bool = False
    """A call may change it, or something in it."""
    size: int = 1

    def _identify(
        self, key: int, parts: "Iterable[Value]" = (), is_open: bool = False, is_symbolic: bool = False
    ) -> None:
        size = 1
        for part in parts:
            size += part.size
            is_open = is_open or part.is_open
        self.key, self.is_open, self.size, self.is_symbolic = key, is_open, size, is_symbolic

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self.key == other.key

    def __ne__(self, other: object) -> bool:
        """A `Struct` does not derive it from `__eq__`."""
        return not isinstance(other, Value) or self.key != other.key

    def __hash__(self) -> int:
        return self.key


class Condition(int):
    """A subject and its outcome. For fast comparison it is a number, and its opposite the negative."""

    subject: Value
    outcome: bool
    pinned: int | None = None
    """If it says that a value equals a constant: that value's key."""
    may_clash = False
    """Other conditions than its opposite may rule it out."""

    def __new__(cls, subject: Value, outcome: bool) -> "Condition":
        number = number_of(subject)
        made = int.__new__(cls, number if outcome else -number)
        made.subject, made.outcome = subject, outcome
        if outcome and type(subject) is AnyOf:
            made.may_clash = True
        elif outcome and type(subject) is Derived and subject.operator in ("==", "is"):
            made.may_clash = type(subject.parts[1]) is Const
            made.pinned = subject.parts[0].key if made.may_clash and subject.operator == "==" else None
        return made


def number_of(subject: Value) -> int:
    """It equals the condition that a subject is true."""
    return 2 * abs(subject.key) + (subject.key < 0) + 1


Guard = tuple[Condition, ...]
"""Conditions that all hold."""


class Place(Struct, frozen=True):
    """Where something lives. `None`, in place of one, is a place that is not known."""

    kind: Literal["host", "card", "like", "named"]
    """`like`: with a tensor or module among `sources`. `named`: on the device that its last source names."""
    site: Site | None = None
    message: str = ""
    sources: tuple[Value, ...] = ()
    card: int | None = None
    is_current: bool = False
    """It is whichever card was the current one."""
    is_made: bool = False
    """A factory made the tensor there, or it was moved there straight from one."""
    is_believed: bool = False
    """It is not seen, but follows from how the function treats such values."""
    is_of_data: bool = False
    """It was made of data that is not seen, so it may have any number of dimensions."""
    data: Value | None = None
    """The symbolic data that it was made of. If a caller shows that to be a tensor, it is where that is."""
    is_default: bool = False
    """It was made on the default device, which is taken for the host."""
    weights: int = 0
    """For what a module takes along when it moves: the key under which its moves are kept."""
    is_part: bool = False
    """They are only some of those weights."""
    when: Guard = ()
    """The conditions about the machine under which it was moved there."""
    chosen_at: Site | None = None
    """The call that named the host for it, or left the device out."""
    holding: Holding | None = None
    member: object = None
    """Tells one member of a batch from the others."""

    @property
    def identity(self) -> object:
        if self.sources:
            return tuple([each.key for each in self.sources])
        origin = (self.is_made, self.is_current) if self.kind == "card" else self.site
        return self.kind, self.card, origin, self.member, self.weights


class Field(NamedTuple):
    """A member of an object that moves as a whole, so that one move mends all its members."""

    whole: object
    name: str


class Const(Value):
    value: object
    site: Site | None = None
    """Where it is written, if it is."""

    def __post_init__(self) -> None:
        self.key = hash((type(self.value), repr(self.value)))


Kind = Literal["", "number", "shape", "slice", "list", "array", "data", "text", "option", "result"]
"""`data` comes of a library that knows only host memory, and `result` of a call that is not followed."""


class Unknown(Value):
    name: str = ""
    """That of the attribute, option or function that it came from."""
    kind: Kind = ""
    default: Value | None = None

    def __post_init__(self) -> None:
        self.key = new_key()


class Symbol(Value):
    """A parameter, or a variable of the enclosing function."""

    name: str
    cls: "Class | None" = None
    """For `self`."""
    is_optional: bool = False

    def __post_init__(self) -> None:
        self.key, self.is_open, self.is_symbolic = new_key(), True, True


class Derived(Value):
    """An operation that has to wait until more is known of its operands."""

    operator: str
    parts: tuple[Value, ...]
    name: str = ""

    def __post_init__(self) -> None:
        key, size, is_open, is_symbolic = hash((self.operator, self.name)), 1, False, False
        for part in self.parts:  # One pass, since no value is made more often.
            key, size = hash((key, part.key)), size + part.size
            is_open, is_symbolic = is_open or part.is_open, is_symbolic or part.is_symbolic
        self.key, self.size, self.is_open, self.is_symbolic = key, size, is_open, is_symbolic


class Arguments(Struct, eq=False):
    site: Site
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    sites: Mapping[int | str, Site] = field(default_factory=dict)
    """Where each is written, by position or keyword."""
    star: Value | None = None
    double_star: Value | None = None
    """What follows `*` and `**`, if it could not be spread out."""
    is_statement: bool = False
    """Nothing keeps the result."""

    def get(self, position: int | None, keyword: str | None = None) -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword or "")

    def at(self, where: Argument | None) -> Value | None:
        """The argument that a fact points to, if it points to one."""
        return self.get(where.position, where.keyword) if where else None

    def unless_none(self, where: Argument | None) -> Value | None:
        """The same, for an argument that counts as left out if it is `None`."""
        value = self.at(where)
        return None if value == NONE else value

    def site_of(self, position: int | None, keyword: str | None = None) -> Site | None:
        return self.sites.get(-1 if position is None else position) or self.sites.get(keyword or "")

    @property
    def values(self) -> list[Value]:
        rest = [each for each in (self.star, self.double_star) if each]
        return [*self.positional, *self.keywords.values(), *rest]


class Pending(Value):
    """The result of a call whose callee is symbolic."""

    callee: Value
    arguments: Arguments
    depth: int = 0
    """How many callers have had to pass it on."""

    def __post_init__(self) -> None:
        self.key, self.is_open, self.is_symbolic = new_key(), True, True


class Moved(Value):
    """Something that was moved, and may be a tensor, a batch or a module."""

    inner: Value
    place: Place | None

    def __post_init__(self) -> None:
        self._identify(
            hash((self.inner.key, self.place and self.place.identity)),
            (self.inner,),
            True,
            is_symbolic=self.inner.is_symbolic,
        )


class Device(Value):
    place: Place | None
    named: Value | None = None
    """Only in `machines/`: what it was made of, or the tensor that it belongs to."""

    def __post_init__(self) -> None:
        identity = self.named.key if self.named else self.place.identity if self.place else new_key()
        self._identify(hash(("device", identity)), is_open=True)


class Probe(Value):
    """Only in `machines/`: whether the machine has a type of device, or how many of them."""

    name: str
    site: Site

    def __post_init__(self) -> None:
        self._identify(hash((self.name, self.site)))


Form = Literal["tensor", "parameter", "buffer", "tensors", "batch", "unsure"]
"""`tensors`: a dict, tuple or object of them. `batch`: one, or any nest of them. `unsure`: perhaps none."""
ONE_TENSOR = ("tensor", "parameter", "buffer")


class Tensor(Value):
    place: Place | None
    dims: int = 0
    """It has at least this many dimensions. With none, it may be a scalar."""
    form: Form = "tensor"
    keeps_dims: bool = False
    """It also has as many as the source of its place."""
    is_empty: bool = False
    in_tuple: InTuple = "never"
    """It stands for a tuple of tensors that are alike, such as the pieces of a split."""

    def __post_init__(self) -> None:
        self.key, self.is_open = new_key(), True

    def at(self, place: Place | None) -> "Tensor":
        return Tensor(place, self.dims, self.form, self.keeps_dims, self.is_empty, self.in_tuple)


class Items(Value):
    """A list, a tuple or an iterator. If it is not complete, its values are samples."""

    values: tuple[Value, ...]
    is_complete: bool = True
    kind: str = "list"

    def __post_init__(self) -> None:
        self._identify(hash((self.is_complete, *[each.key for each in self.values])), self.values)


class Entries(Value):
    """A dict, or an object that is no more than its fields."""

    known: Mapping[Any, Value]
    rest: Value | None = None
    """A sample of the values under other keys."""
    is_object: bool = False
    identity: int = 0

    def __post_init__(self) -> None:
        self.identity = self.identity or new_key()
        self._identify(self.identity if self.is_object else new_key(), self.values)

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.known.values(), self.rest) if self.rest else tuple(self.known.values())


class Instance(Value):
    """An object of one of the project's classes. Its attributes follow from the class's summary."""

    cls: "Class"
    built_with: Mapping[str, Value]
    place: Place | None
    identity: int

    def __post_init__(self) -> None:
        self._identify(self.identity, self.built_with.values(), True)


class Layer(Value):
    """A library's module."""

    fact: OperationFact
    place: Place | None
    identity: int
    content: Value | None = None
    """The children of a container, or the model in a wrapper."""
    moves_inputs: bool = False
    has_buffers: bool = False
    sends_buffers: bool = False

    def __post_init__(self) -> None:
        self._identify(self.identity, (self.content,) if self.content else (), True)


class Loader(Value):
    batch: Value

    def __post_init__(self) -> None:
        self._identify(new_key(), (self.batch,))


class Library(Value):
    """Something outside the project, under the name that the facts give it."""

    name: str
    options: Mapping[str, Value] = field(default_factory=dict)
    """The arguments of the call that made the object, by keyword or position."""

    def __post_init__(self) -> None:
        self._identify(new_key() if self.name.endswith(")") else hash(self.name))


class Defined(Value):
    """A function, a class or a module of the project."""

    what: "Function | Class | Scope"
    captured: Mapping[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._identify(id(self.what), self.captured.values())


class Bound(Value):
    """A callable with some of its arguments: a method and its object, or a `partial`."""

    callee: Value
    positional: tuple[Value, ...]
    keywords: Mapping[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._identify(new_key(), (self.callee, *self.positional, *self.keywords.values()))


class AnyOf(Value):
    """The subject of a condition that is only ever true: one of these guards holds."""

    guards: tuple[Guard, ...]

    def __post_init__(self) -> None:
        self._identify(hash(self.guards), [each.subject for guard in self.guards for each in guard])


class Either(Value):
    """Alternatives, each with the conditions under which it is the value."""

    options: tuple[tuple[Guard, Value], ...]

    def __post_init__(self) -> None:
        key, size, is_open, is_symbolic = 0, 1, False, False
        for guard, value in self.options:
            key, size = hash((key, guard, value.key)), size + value.size
            is_open, is_symbolic = is_open or value.is_open, is_symbolic or value.is_symbolic
            for each in guard:
                size, is_open = size + each.subject.size, is_open or each.subject.is_open
        self.key, self.size, self.is_open, self.is_symbolic = key, size, is_open, is_symbolic


PARTS = ("attribute", "item", "element")
HIDDEN_OPTIONS = "**"
"""Among a `Library`'s options: those that could not be spread out."""
NONE, TRUE, FALSE = Const(None), Const(True), Const(False)
_PLAIN_TYPES = frozenset((Const, Device, Defined))
_PLAIN_RESULTS = frozenset(("int", "str", "float", "len", "rank", "is", "in", "not", "isinstance", "hasattr"))


def options_of(value: Value) -> tuple[tuple[Guard, Value], ...]:
    return value.options if type(value) is Either else (((), value),)


def wholes(value: Value) -> list[Value]:
    """A value, what it is an attribute, an item or an element of, and so on."""
    found = [value]
    while type(value) is Derived and value.operator in PARTS:
        found.append(value := value.parts[0])
    return found


def constant(value: Value | None) -> object:
    return value.value if type(value) is Const else None


def usual(value: Value | None) -> object:
    """A constant, or the default of an option."""
    return constant(value.default if type(value) is Unknown else value)


def name_of(value: Value | None) -> str:
    """What the program calls it, as far as that is kept."""
    if type(value) is Derived:
        return (
            key if value.operator == "item" and type(key := constant(value.parts[1])) is str else value.name
        )
    if type(value) is Unknown or type(value) is Symbol or type(value) is Probe:
        return value.name
    if type(value) is Pending:
        return name_of(value.callee)
    return value.name.rpartition(".")[2].removesuffix("()") if type(value) is Library else ""


def is_plain(value: Value) -> bool:
    """It is surely neither a tensor nor a holder of one."""
    if type(value) is Derived:
        return value.operator in _PLAIN_RESULTS or all(map(is_plain, value.parts))
    if type(value) is Unknown:
        return value.kind not in ("", "result")
    return type(value) in _PLAIN_TYPES
