"""A summary, and the steps in it: what a function does that its callers must know."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct, field

from devlint.model.events import Event
from devlint.model.placements import DeviceNotFollowed
from devlint.model.sites import Site, Trace
from devlint.summaries.core.values import Guard, Pending, Place, Symbol, Value


class Given(Struct, frozen=True):
    """An operand."""

    value: Value
    expression: Site | None = None
    device: str = ""
    """An expression for its device, which can be repeated where it stands."""


class Fault(NamedTuple):
    event: Event
    cause: tuple[Site, str]
    """Faults with one cause are one finding."""
    held_in: tuple[tuple[str, Site], ...] = ()
    """The attributes through which the places are known, each with the statement that fills it."""
    options: Guard = ()
    """What its object must be built with. A caller that builds it otherwise says nothing of the fault."""
    is_shown: bool = True
    """If not, nothing shows yet that a GPU comes: a caller must, unless there is none."""

    @property
    def weight(self) -> tuple[bool, bool]:
        """Of two faults with one cause, the weightier is kept."""
        return type(self.event) is not DeviceNotFollowed, self.is_shown


class Step(Struct, eq=False, kw_only=True):
    site: Site
    guard: Guard = ()
    trace: Trace = ()
    """The calls that lead to it from the summarised function."""
    fault: Fault | None = None
    """What is wrong with it, as far as this function or a callee shows."""


How = Literal["operation", "in place", "index", "argument", "conversion", "pinning"]
ON_HOST = ("argument", "conversion", "pinning")


class Meeting(Step, kw_only=True):
    """The operands must be in one place. For the ways in `ON_HOST`, the only one must be on the host."""

    operands: tuple[Given, ...]
    how: How = "operation"
    scalars_cross: bool = False
    detail: str = ""
    """What reads host memory, or the keyword that pins."""
    reads: Literal["tensor", "list", "both"] = "both"
    is_belief: bool = False
    """The callee is not seen, and is only taken for a model or a loss."""
    is_pending: bool = False
    """That holds until a caller shows the callee."""


class Move(Step, kw_only=True):
    """A module moves in place."""

    target: Value
    place: Place | None
    is_seen: bool = True
    """If not, the target was handed to code that may have moved it, or what it holds."""
    dropped: tuple[Site, Site, str] | None = None
    """If nothing keeps the result: the receiver, its next use, and the method."""
    adds_hook: bool = False
    """From here on, a call of it may move what goes in and what comes out."""


class Call(Step, kw_only=True):
    pending: Pending


class Pause(Step, kw_only=True):
    """The `yield` of a context manager."""


class Join(Step, kw_only=True):
    size: Value | None


class Raise(Step, kw_only=True):
    """An exception under a test of the rank."""


class Noted(Step, kw_only=True):
    """A step that hooks have added. A call fills in its values, and hands it back."""

    kind: int
    values: tuple[Value, ...] = ()


class Observed(Step, kw_only=True):
    """The value of an expression, which only `why/` asks for. A call fills it in."""

    value: Value
    is_assigned: bool = False


FORWARD = "forward"
"""The kind of a wrapped model's call, which sends its buffers if the last call was followed by `BACKWARD`."""
BACKWARD = "backward"


class Collective(Step, kw_only=True):
    kind: str | None
    """None for code that is not seen, which may hold any."""
    name: str = ""
    is_counted: bool = False
    """Every rank must enter it. Otherwise it can only be another's partner."""
    loop: Guard | None = None
    """The conditions of the innermost loop around it."""
    members: tuple[int, ...] | None = None
    """The ranks that must enter it, if not all."""
    tensor: Given | None = None


class Summary(Struct, eq=False):
    symbols: Mapping[str, Symbol]
    result: Value
    steps: list[Step]
    stores: list[tuple[Value, object, Value]] = field(default_factory=list)
    """The attributes that it leaves assigned: the object, the name and the value."""
    tensors: list[Value] = field(default_factory=list)
    """The symbolic values that it uses as tensors."""
    calls_unseen: bool = False
    answered: frozenset[tuple[str, Site]] = frozenset()
    """The faults of its callees that it has judged again, each by the callee's name and the site."""
    cut: tuple[Site, str] | None = None
    own_names: frozenset[str] = frozenset()
    """What it looks up on `self`."""
