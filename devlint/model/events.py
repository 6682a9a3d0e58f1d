"""What the walk tells the rules."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from devlint.model.facts import LOCAL_RANK, DeviceSyntax, VariableFact
from devlint.model.intents import DeclaredOption
from devlint.model.sites import Site, Trace
from devlint.model.values import Shape, Value


class Reached(Value, Struct, eq=False):
    """A milestone that a process has passed."""

    milestone: str
    trace: Trace
    cause: str
    """The module or call that reached it."""
    environment: Mapping[object, Value]
    process: int
    on_import: bool
    """A spawned child, which imports the script again, reaches it too."""
    sticky = True

    @property
    def site(self) -> Site:
        return self.trace[-1].site


class DeviceUse(Struct, frozen=True):
    trace: Trace
    library: str
    """Whose fact says so. Empty for an operation on a value that lives on the device."""
    is_certain: bool
    """It needs a card, under no condition, and the process can see none."""


@dataclass(eq=False, kw_only=True)
class Event:
    site: Site
    trace: Trace
    """How the entry point gets to the site, without the site itself."""
    withdrawn: bool = False
    """It was a guess that the rest of the walk made needless."""
    may_be_caught: bool = False
    """If it raises, the program may go on: a handler is around it, or may be."""


@dataclass(eq=False, kw_only=True)
class EnvWrite(Event):
    """A variable is written to the environment, or to a dict that becomes a child's.

    Judged after the walk.
    """

    name: str
    values: tuple[Shape, ...]
    name_site: Site | None
    value_site: Site | None
    facts: tuple[VariableFact, ...]
    """Empty if it is no device variable."""
    near_miss_of: str | None = None
    deadline: Reached | None = None
    """The read that this write comes after, unless the reader saw this same value."""
    deadline_fact: VariableFact | None = None
    framework: Reached | None = None
    """The framework import that it comes after, unless the value has been the same since."""
    in_worker: bool = False
    in_uncalled_function: bool = False
    restores: bool = False
    inherited: bool = False
    """A child process was started while the value stood."""
    used_here: bool = False
    """This process used a device while the value stood."""
    read_later: bool = False
    """Another library read the value in time."""
    position: Literal["module", "block", "conditional"] = "conditional"
    """`block`: unconditionally, in a main guard or a function."""
    is_constant: bool = False
    is_only_write: bool = True
    differs_by_rank: bool = False
    """The value, or whether it is written, is seen to depend on the rank."""
    local_rank_variable: str = LOCAL_RANK
    """Where the program's launcher puts the local rank."""
    overwrites: "tuple[EnvWrite, ...]" = ()
    """The writes whose value can stand when this one runs."""
    other_names: frozenset[str] = frozenset()
    """The other device variables that the walk saw written."""
    options: Mapping[str, DeclaredOption] = field(default_factory=dict)
    """For a late write: the expressions in view, such as `args.card`, that hold an option as parsed."""
    has_plain_callers: bool = False
    """Only the conditions that it is written under decide whether it runs."""
    under_main_guard: bool = False
    card_named_at: Site | None = None
    """Where the process picks a card by a number other than 0."""
    works_without_child: bool = False
    """On a path where no child inherits the value, this process runs a child's job itself."""
    places_child: bool = False
    """A child that takes its cards from nothing else was started while the value stood."""
    used_before_child: bool = False
    """On some path, this process used a device before any such child had started."""

    @property
    def is_for_child(self) -> bool:
        if self.places_child and not self.used_before_child:
            return True
        return self.inherited and not self.used_here and not self.works_without_child

    def alike(self) -> object:
        """Equal for two runs of a write that are late in the same way."""
        return self.site, bool(self.deadline), bool(self.framework)


@dataclass(eq=False, kw_only=True)
class VariableAssigned(Event):
    """A Python variable has the name of a device variable."""

    name: str


@dataclass(eq=False, kw_only=True)
class Command(Event):
    """Another program is started."""

    words: tuple[str, ...]
    """The command line, with `UNKNOWN_WORD` for each part that is not known."""
    script: str | None
    """The text given to a shell, if there is one."""
    inherits_environment: bool
    needs: str | None
    """A device that a library's launcher is known to need."""
    is_statement: bool
    device_variables: frozenset[str]
    reached: Callable[[str], Reached | None]
    child_reaches: Callable[[str], Reached | None]
    """Walks the project's script that the command runs, if it names one."""


UNKNOWN_WORD = "\ufffc"


class Shared(Struct, frozen=True):
    """A queue, lock or value of `multiprocessing`."""

    site: Site
    constructor: str
    method: str | None


class ContextOption(Struct, frozen=True):
    """How the call that built some workers could be given another start method."""

    call: Site
    constructor: str | None = None
    keyword: str | None = None
    keyword_takes: Literal["context", "name"] = "context"
    module: str = "multiprocessing"
    count: Site | None = None
    """The number of workers, if the call rejects a start method where that is 0."""


@dataclass(eq=False, kw_only=True)
class WorkersStarted(Event):
    """A process gets children that run the program's own code. Judged after the walk."""

    label: str
    method: str | None
    """None if it is not known."""
    data_workers: bool = False
    needs: str | None = None
    """A device that the launch itself needs to be free."""
    held: dict[str, Reached] = field(default_factory=dict)
    """The devices that the parent had started at that moment, by milestone."""
    child_reached: dict[str, Trace] = field(default_factory=dict)
    """Which of those the child goes on to use, and where. For CUDA, only on a path where it was inherited."""
    shared: list[Shared] = field(default_factory=list)
    context_option: ContextOption | None = None
    spawn_advice: str | None = None
    """How to have them spawned, where no argument does it."""
    cannot_spawn: str | None = None
    """Why the workers would not run if they were spawned."""
    start_method_from: Literal["call", "base class", "nowhere"] = "call"
    """Where another start method could be given."""
    default_set_by: str | None = None
    """The copy of `multiprocessing` whose `set_start_method` these workers follow."""


@dataclass(eq=False, kw_only=True)
class StartMethodRefused(Event):
    """`set_start_method` raises, and nothing catches it."""

    fixed_by: Trace


@dataclass(eq=False, kw_only=True)
class FailsInSpawnedChild(Event):
    """A spawned child fails while it imports the script again. The site is the top-level statement."""

    sets_start_method: bool
    in_entry_script: bool


@dataclass(eq=False, kw_only=True)
class DeviceNamed(Event):
    """A library is handed a device for the first time."""

    syntax: DeviceSyntax
    device: Shape
    is_valid: bool
    index: Shape | None
    """The number of the CUDA card, if one is named."""
    mask: Shape | None
    """The value of `CUDA_VISIBLE_DEVICES` that is in force, if the program set it."""
    mask_site: Site | None
    argument_site: Site | None
    among: tuple[Shape, ...]
    """The whole list, if the device is one of several."""
    variable: str | None = None
    """The variable of the environment whose number it is, still as a string."""


@dataclass(eq=False, kw_only=True)
class CardPreallocated(Event):
    """The first GPU work of a framework that preallocates, in a process where another allocates too."""

    milestone: str
    """The framework's, which has the role `preallocates`."""
    other: Reached
    variables: set[str]
    milestones: Container[str]
    """Those that the process sets and reaches, at any time and on any path."""
    names_other_card: bool = False
    """The process works on a card with an index above 0."""
