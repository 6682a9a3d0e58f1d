"""What a walk knows of the job that a process belongs to. No branch undoes it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field

from devlint.model.entries import Launch
from devlint.model.events import Event
from devlint.model.facts import LOCAL_RANK
from devlint.model.placements import Placement
from devlint.model.ranks import CardShared
from devlint.model.sites import Site, Step, Trace
from devlint.model.values import Guard, Held, Value
from devlint.walk.core.process import Process
from devlint.walk.core.slots import Note

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


class Group(Struct, eq=False):
    """The group of all ranks, as one call joins it."""

    step: Step
    process: int
    path: Guard
    backends: frozenset[str]
    """The group's backends. Empty if a library chooses them."""
    is_backend_named: bool
    size: int | None
    per_machine: int | None
    """The ranks on each machine. It is also 1 where no machine is shown to have more."""
    is_on_one_machine: bool
    has_several_machines: bool
    has_own_masks: bool
    rank: Value | None = None
    """What the program gave as its rank."""
    spawned_as: str | None = None
    may_have_own_masks: bool = False
    """A scheduler that is not seen starts the ranks."""
    has_chosen_nccl: bool = False
    """The library that joined it takes NCCL for tensors on a card."""
    local_rank_variable: str | None = LOCAL_RANK
    """The variable that holds the local rank. None if the program's launchers use different ones."""
    is_rank_fixed: bool = False
    """The rank is a known constant in this walk, so ranks cannot be compared."""

    def alike(self) -> object:
        return self.step.site, self.backends, self.size

    @property
    def has_only_nccl(self) -> bool:
        return self.backends == {"nccl"}


class Sent(NamedTuple):
    """A tensor in a collective."""

    site: Site
    trace: Trace
    path: Guard
    group: Group
    shared: Placement | None
    """Its place, if that is the same card in every rank."""


class Load(Struct, eq=False):
    site: Site
    trace: Trace
    path: Guard
    file: int
    restored_at: Site | None = None


class Rank(Struct, eq=False):
    """One process."""

    process: Process
    groups: list[Group] = field(default_factory=list)
    sent: list[Sent] = field(default_factory=list)
    loads: dict[Site, Load] = field(default_factory=dict)
    card_by_rank: list[tuple[Guard, Event]] = field(default_factory=list)
    own_card_when: list[Guard] = field(default_factory=list)
    """The paths on which it is seen to take a card that may be its own."""
    fixed_cards: dict[int, Site] = field(default_factory=dict)
    """The constant card numbers that the process has made current, and where."""
    named_cards: dict[int | None, Site] = field(default_factory=dict)
    """The numbers of the cards that it hands to libraries. None stands for those that are not known."""
    may_name_fixed_card: bool = False
    """One of those is not known to follow from the rank."""
    may_have_selected: bool = False
    """The process may have made a card current that is not among `fixed_cards`."""
    placed_before: dict[Site, bool] = field(default_factory=dict)
    """The calls that may put something on the current card, and whether each always ran before that."""
    names_no_number: dict[Site, bool] = field(default_factory=dict)
    """The calls that are given a card, and whether that was always a bare `"cuda"`."""
    host_tensors: list[Event] = field(default_factory=list)


class Job:
    def __init__(self) -> None:
        self.launch: Launch | None = None
        self.may_have_variable = False
        """The program may have set `LOCAL_RANK` in a way that is not seen."""
        self.fallback: Step | None = None
        """Where the program takes a default for its local rank, since the launcher gives none that way."""
        self.ranks: dict[int, Rank] = {}
        self.spawned: dict[int, int | None] = {}
        """By the key of a worker's number: how many there are."""
        self.host_files: set[int] = set()
        """The keys of the paths to which tensors on the host are saved."""


GROUP = Note[Group]("group")


def rank_of(w: "Walker") -> Rank:
    """For noting what the running code does as a rank."""
    w.store.note_as_of_process()
    return record_of(w)


def record_of(w: "Walker") -> Rank:
    ranks, process = w.part(Job).ranks, w.process
    return ranks.get(process.id) or ranks.setdefault(process.id, Rank(process))


def groups(w: "Walker") -> Iterator[Group]:
    """The groups that this process can be in here, each with its conditions assumed meanwhile."""
    for _, held in w.cases(w.store.get(w.process.notes, GROUP)):
        group = held.content if isinstance(held, Held) else None
        if isinstance(group, Group) and group.process == w.process.id:
            yield group


def path_of(w: "Walker") -> Guard:
    return tuple(w.store.path.log)


def is_judged(w: "Walker") -> bool:
    return w.mode.is_reported and not w.mode.on_other_machine and not w.mode.reimports_script


def compares_ranks(w: "Walker") -> bool:
    """Whether this walk judges ranks. If not, a group is tracked only to answer the program's queries."""
    return not w.mode.in_uncalled_function and w.host.judges(CardShared)
