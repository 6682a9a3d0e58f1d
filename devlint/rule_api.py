"""What a rule, or the model of a library, is written against. See `docs/reference/writing-rules.md`."""

import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

from msgspec import Struct

from devlint.model import intents
from devlint.model.configs import Config, Setting
from devlint.model.events import (
    UNKNOWN_WORD,
    CardPreallocated,
    Command,
    ContextOption,
    DeviceNamed,
    DeviceUse,
    EnvWrite,
    Event,
    FailsInSpawnedChild,
    Reached,
    StartMethodRefused,
    VariableAssigned,
    WorkersStarted,
)
from devlint.model.facts import CONTEXT, DRIVER, HPU, MPI, TPU
from devlint.model.findings import Help, Severity
from devlint.model.masks import MASK, ORDERINGS, ContainerMask, JobMask, visible_cards
from devlint.model.placements import (
    ConvertedOnDevice,
    CudaNeeded,
    DeviceIgnored,
    DeviceNeverEqual,
    DeviceNotFollowed,
    Float64OnMps,
    LoadedOntoMissingCard,
    Mix,
    MoveDiscarded,
    Operand,
    PinnedOnDevice,
    PlacesMet,
)
from devlint.model.ranks import (
    CardShared,
    CollectiveMissed,
    FileShared,
    HostTensorSent,
    LoadedWhereSaved,
    RankNamesCard,
    ValueMissing,
)
from devlint.model.shell import (
    APPLICATION,
    CardsAsked,
    CommandLine,
    LauncherInJob,
    MaskInContainer,
    MaskNotPassed,
    MaskSplit,
    SetInOwnShell,
)
from devlint.model.sites import Site, Step, Trace
from devlint.model.training import (
    GraphBuiltInVain,
    GraphKept,
    KeysMismatched,
    OrderRepeated,
    ReadOnWrapper,
    ReadWithoutWrapper,
    StateLeftOnHost,
    WrapperBypassed,
)
from devlint.model.values import Shape, Value

if TYPE_CHECKING:
    from devlint.walk.external.library_call import LibraryCall, Signature

__all__ = [
    "APPLICATION",
    "CONTEXT",
    "DRIVER",
    "HPU",
    "MASK",
    "MPI",
    "ORDERINGS",
    "TPU",
    "UNKNOWN_WORD",
    "CardPreallocated",
    "CardShared",
    "CardsAsked",
    "CollectiveMissed",
    "Command",
    "CommandLine",
    "Config",
    "ContainerMask",
    "ContextOption",
    "ConvertedOnDevice",
    "CudaNeeded",
    "DeviceIgnored",
    "DeviceNamed",
    "DeviceNeverEqual",
    "DeviceNotFollowed",
    "DeviceUse",
    "EnvWrite",
    "Event",
    "FailsInSpawnedChild",
    "FileShared",
    "Float64OnMps",
    "GraphBuiltInVain",
    "GraphKept",
    "Help",
    "HostTensorSent",
    "JobMask",
    "KeysMismatched",
    "LauncherInJob",
    "LibraryCall",
    "LoadedOntoMissingCard",
    "LoadedWhereSaved",
    "MaskInContainer",
    "MaskNotPassed",
    "MaskSplit",
    "Mix",
    "MoveDiscarded",
    "NoRepair",
    "Objection",
    "Operand",
    "OrderRepeated",
    "PinnedOnDevice",
    "PlacesMet",
    "Problem",
    "RankNamesCard",
    "Reached",
    "ReadOnWrapper",
    "ReadWithoutWrapper",
    "Repair",
    "SetInOwnShell",
    "Setting",
    "Severity",
    "Shape",
    "Signature",
    "Site",
    "StartMethodRefused",
    "StateLeftOnHost",
    "Step",
    "Trace",
    "Trigger",
    "Value",
    "ValueMissing",
    "VariableAssigned",
    "WorkersStarted",
    "WrapperBypassed",
    "intents",
    "model",
    "rule",
    "visible_cards",
]


class Trigger(Struct, frozen=True):
    """Text that makes a place worth walking to. Code that leads to no trigger is never parsed."""

    words: tuple[str, ...]
    """Whole identifiers, in code or in a string. The file must hold one of them."""
    pattern: str | None = None
    """A regular expression for the place itself. By default, the words."""
    only_with: tuple[str, ...] = ()
    """The file, or one near it in the import graph, must import one of these top-level modules."""
    needs_callers: bool = True
    """Whether the functions that call this one, and that nothing is seen to call, are entry points too."""
    screen: str | None = None
    """A quick part of a slow `pattern`, which is tried only on its line, with that of the text before it."""
    needs_program: bool = False
    """It is a site only in a program that imports one of `only_with`. For text that is all over a library."""


class Repair(Struct, frozen=True):
    """A fix, before it has been turned into edits and tried."""

    message: str
    """What it does, as advice. It leads the help, so make it the `action` of the problem's `Help`."""
    edits: tuple[intents.Intent, ...]
    safe: bool
    """Only for a statement that always raises, and for a hoist, which must then be proved."""


class NoRepair(Struct, frozen=True):
    reason: str
    """A clause for the help: why there is no fix."""


class Problem(Struct, frozen=True):
    site: Site
    message: str
    help: str | Help
    trace: Trace = ()
    fix: Repair | NoRepair | tuple[Repair | NoRepair, ...] = ()
    """Of several, the first that works is offered."""
    unless_read: str | None = None
    """A name that clears the problem if any file of the project reads it."""
    kind: str | None = None
    """Which of the rule's faults this is, in words that hold no position."""
    unless_launched_with: tuple[str, ...] = ()
    """Variables that clear the problem if any launch file of the project names one."""


class Objection(Struct, frozen=True):
    """Not a finding, but a fix that brings it about is withheld or, if it is only a doubt, unsafe."""

    site: Site
    reason: str
    is_doubt: bool = False


Check = Callable[[Any], Iterable[Problem | Objection]]


class Rule(Struct, frozen=True):
    code: str
    name: str
    severity: Severity
    manual: str
    check: Check
    events: tuple[type, ...]
    replaces: tuple[str, ...]
    triggers: tuple[Trigger, ...]
    in_test_runs: bool
    on_by_default: bool = True

    @property
    def summary(self) -> str:
        return " ".join(self.manual.split("\n\n")[0].split())


class Model(Struct, frozen=True):
    run: "Callable[[LibraryCall], Value | None]"
    names: tuple[str, ...]
    methods: tuple[str, ...]
    triggers: tuple[Trigger, ...]
    only_values: bool = False


def rule(
    code: str,
    name: str,
    severity: Severity,
    *,
    replaces: tuple[str, ...] = (),
    triggers: tuple[Trigger, ...] = (),
    in_test_runs: bool = False,
    on_by_default: bool = True,
) -> Callable[[Check], Rule]:
    """Make a rule of a function. Its docstring is its manual page, and its parameter's type picks its events.

    `replaces` names the rules that it silences on the same statement. With `in_test_runs`, it also sees the
    events of a whole pytest run. Without `on_by_default`, it runs only when the settings select it.
    """

    def make(check: Check) -> Rule:
        hints = [hint for parameter, hint in get_type_hints(check).items() if parameter != "return"]
        events = (get_args(hints[0]) or (hints[0],)) if hints else ()
        manual = inspect.getdoc(check) or ""
        return Rule(
            code, name, severity, manual, check, events, replaces, triggers, in_test_runs, on_by_default
        )

    return make


def model(
    *names: str, methods: tuple[str, ...] = (), triggers: tuple[Trigger, ...] = (), only_values: bool = False
) -> "Callable[[Callable[[LibraryCall], Value | None]], Model]":
    """Have a function called for each call of these library names, or of these methods on any receiver.

    `*` in a name stands for anything. What the function returns, unless it is None, is the call's result.
    With `only_values`, it does nothing but make values, so a long walk may skip code that calls it.
    """
    return lambda run: Model(run, names, methods, triggers, only_values)


def __getattr__(name: str) -> object:
    if name not in ("LibraryCall", "Signature"):
        raise AttributeError(name)
    from devlint.walk.external import (
        library_call,  # The walker is not loaded for a run that is wholly cached.
    )

    return getattr(library_call, name)
