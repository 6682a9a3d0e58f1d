"""What the reader is given, and what it finds."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from devlint.facts.catalog import Catalog
from devlint.model.configs import Config
from devlint.model.entries import EntryKind, LaunchFormat, QualifiedName
from devlint.model.masks import Cards
from devlint.model.project import ConsoleScript
from devlint.model.shell import JobNumbers
from devlint.shell.embedded import Embedded
from devlint.shell.script import BatchJob, Extent
from devlint.shell.slurm import Allocation
from devlint.shell.state import Assignment, Variable

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell


class Surroundings(NamedTuple):
    catalog: Catalog
    root: Path
    read: Callable[[Path], str | None]
    """The text of one of the project's launch files."""
    is_file: Callable[[Path], bool]
    """For Python files."""
    is_thorough: bool = False
    read_settings: Callable[[Path], Config | None] = lambda _: None
    """The content of a launcher's YAML file."""
    read_text: Callable[[Path], str | None] = lambda _: None
    """A file that is no launch file, such as a launcher's list of machines."""
    read_as: Callable[[Path, LaunchFormat], Embedded | None] = lambda *_: None
    """A launch file that is not shell. As with `read`, it is then judged only as part of this reading."""
    read_variables: Callable[[Path], Config | None] = lambda _: None
    """The content of a `.env` file."""
    run_docker: "Callable[[Shell, list[str], Extent], None]" = lambda shell, *_: shell.note_passed()
    run_make: "Callable[[Shell, list[str], Extent], None]" = lambda shell, *_: shell.note_passed()
    consult: Callable[[Path, LaunchFormat], Embedded | None] = lambda *_: None
    """For a `make` or `docker compose` line. The file is still judged by itself too."""
    names_in: Callable[[Path], Sequence[str]] = lambda _: ()
    """For make's `$(wildcard ...)`."""
    commands: Mapping[str, ConsoleScript] = {}
    """Those that installing the project adds."""
    files_named: Callable[[str], Sequence[Path]] = lambda _: ()
    """The project's files with a name. For a manifest or a batch script, which may be started anywhere."""


class Mount(NamedTuple):
    """A file or folder of the project, as a container sees it."""

    inside: str
    place: Path


class Recipe(NamedTuple):
    """How an image is built. Where the working directory is not known, each path has several readings."""

    files: tuple[Path, ...]
    contexts: tuple[Path, ...]
    target: str
    arguments: tuple[tuple[str, str], ...]


class Ranks(NamedTuple):
    """What the commands in front of a program say about its copies."""

    launcher: str = "python"
    each_machine: int | None = 1
    flag: str = ""
    machines: Literal["one", "several", "unknown"] = "unknown"
    has_own_masks: bool = False
    asked_at: Extent | None = None
    job: BatchJob | None = None
    local_rank_variable: str = ""
    lacks_variable: bool = False
    lacks_argument: bool = False
    allocation: Allocation | None = None
    allocated_at: Extent | None = None
    has_unseen_variables: bool = False
    is_sharded: bool = False


class Start(NamedTuple):
    """A line that runs Python."""

    path: Path | None
    """None if it is no file of the project."""
    kind: EntryKind
    arguments: tuple[str, ...]
    environment: Mapping[str, Variable]
    ranks: Ranks
    steps: tuple[tuple[Extent, str], ...]
    """The lines that lead to it, each with the name of what it runs."""
    cards: Cards
    function: QualifiedName
    """Of a console script."""


class Demand(NamedTuple):
    """A command that needs a number of cards, under a known mask, and runs no file of the project."""

    at: Extent
    name: str
    flags: tuple[str, ...]
    cards: int
    mask: str
    starts_ranks: bool = False


class InJob(NamedTuple):
    """A launcher of ranks in a Slurm job."""

    at: Extent
    allocated_at: Extent
    numbers: JobNumbers


class Lost(NamedTuple):
    assignment: Assignment
    launch: Extent


class Split(NamedTuple):
    """A mask with a space in it that is not quoted."""

    assignment: Assignment
    value: Extent


class Contained(NamedTuple):
    """A mask that a program gets in a container."""

    assignment: Assignment
    mask: str
    cards: Cards
    given_at: Extent
    chooses_cards: bool
    """The same text names the container's cards on the host."""


class Gap(NamedTuple):
    """Where shell that could matter was not followed."""

    at: Extent
    is_budget: bool


@dataclass
class Calls:
    """What those of one shell function have done so far."""

    steps_in_vain: int = 0
    changed: dict[str, None] = field(default_factory=dict)


@dataclass
class Reading:
    starts: list[Start] = field(default_factory=list)
    demands: list[Demand] = field(default_factory=list)
    in_jobs: dict[InJob, None] = field(default_factory=dict)
    commands: list[tuple[str, ...]] = field(default_factory=list)
    """The words of each command that is no part of the shell."""
    assigned: dict[Assignment, None] = field(default_factory=dict)
    passed: dict[tuple[Assignment, str], None] = field(default_factory=dict)
    """Each assignment that a program gets, with its value."""
    lost: dict[Assignment, Lost] = field(default_factory=dict)
    unused: dict[Assignment, None] = field(default_factory=dict)
    """The device variables that embedded shell sets, and then ends without running anything."""
    contained: dict[Contained, None] = field(default_factory=dict)
    images: dict[str, Recipe] = field(default_factory=dict)
    """What has been built, by its tag."""
    settled: set[Hashable] = field(default_factory=set)
    """The parts that took no default."""
    splits: dict[Split, None] = field(default_factory=dict)
    gaps: dict[str, Gap] = field(default_factory=dict)
    """For each reason, the first."""
