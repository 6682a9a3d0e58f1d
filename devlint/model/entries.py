"""Where a walk starts."""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import PurePath
from typing import Literal, NamedTuple

from devlint.model.masks import Cards
from devlint.model.spans import Location

QualifiedName = tuple[str, ...]
"""Of a function within its file. Empty for the file's top level."""
EntryKind = Literal[
    "script", "package script", "console script", "module", "functions", "tests", "launch file", "served",
    "definitions",
]  # fmt: skip
"""A package script is run as with `python -m`, a module is imported, and a server loads what is served.

`definitions` is no walk: the functions and classes of the file are summarised.
"""
Concern = Literal["call", "load", "device"]
"""A call that needs CUDA, a load of what a GPU has saved, or a device that may be misread."""
LaunchFormat = Literal["shell", "make", "dockerfile", "yaml"]
SpelledEffects = tuple[int, tuple[str, ...]]
"""Effects in a form that every process reads alike: the fixed bits, and the names of the milestones."""
Followed = tuple[SpelledEffects, ...]
"""The effects that a walk came to want, and those that it insisted on. Empty if it needed few passes."""
LAUNCH_SUFFIXES = (".sh", ".bash", ".sbatch", ".slurm")
BATCH_SUFFIXES = (".job", ".sub", ".slrm", ".sl", ".sb", ".sbat", ".batch", ".srun", ".SLURM", ".SBATCH")
"""These are also used for other things, so such a file is taken only if it has an `#SBATCH` line."""
SCRIPT_SUFFIXES = (*LAUNCH_SUFFIXES, *BATCH_SUFFIXES)


def may_start_anywhere(launch_file: bytes) -> bool:
    """A manifest or a batch script. Its paths are looked for among all the files of the project."""
    return b"apiVersion" in launch_file or b"#SBATCH" in launch_file


def is_among_tests(path: PurePath, root: PurePath) -> bool:
    """A script called `test_net.py` mostly evaluates a model, so only its folders count."""
    words = (
        word
        for folder in path.parent.parts[len(root.parts) :]
        for word in folder.replace("-", "_").split("_")
    )
    return not {"test", "testing", "tests"}.isdisjoint(words)


def is_test_file(name: str) -> bool:
    """Whether pytest collects a file of this name by default."""
    return name == "conftest.py" or (
        name.endswith(".py") and (name.startswith("test_") or name.endswith("_test.py"))
    )


class LaunchStep(NamedTuple):
    """A line of shell on the way to a program. It begins the trace of what is found there."""

    path: str
    label: str
    location: Location
    text: str
    message: str


class Launch(NamedTuple):
    """How a line of shell starts an entry point."""

    launcher: str = "python"
    """As a fact file names it: `torchrun`, `accelerate launch`, `srun` and so on."""
    ranks: int | None = 1
    """On each machine. None if it is not known."""
    machines: Literal["one", "several", "unknown"] = "one"
    has_own_masks: bool = False
    """Each rank may be given a mask of its own, by the launcher or by a wrapper script."""
    steps: tuple[LaunchStep, ...] = ()
    """The last is the launch line."""
    asked_at: LaunchStep | None = None
    """The line with the launcher of ranks, if there is one. Its message is the flag that gives `ranks`."""
    local_rank_variables: tuple[str, ...] = ()
    """Where its launcher puts the local rank. There are several if it stands for lines that disagree."""
    lacks_variable: bool = False
    """It is known that nothing sets `LOCAL_RANK`."""
    lacks_argument: bool = False
    """It is known that no argument gives the local rank."""
    cards: Cards = ()
    """Those of its container."""
    has_job_mask: bool = False
    """Its mask is the one that Slurm sets."""
    has_unseen_variables: bool = False
    """Its container has variables that the project does not show, so no default of a variable stands."""
    is_sharded: bool = False
    """Each line, or the settings file of its launcher, names a library that shards the model."""


class Export(NamedTuple):
    """A definition whose users may have a fault because of it, or may clear one."""

    name: str
    members: tuple[str, ...] = ()
    """Those of a class that are the reason, if it is not the whole."""
    concerns_holders: bool = True
    """So code that has an object of the class counts even if it names none of those members."""
    question: str = ""
    """If given, its callers are only asked whether they rule out the faults of its flow."""
    distance: int = 0
    """How many calls lie between it and the function that the question is about."""


def mark(text: str) -> str:
    """Stands for text that is only ever compared, so that the cache holds no string of the user's code."""
    return text and hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


class Proviso(NamedTuple):
    """What must be true of the whole project for a finding to stand."""

    kind: Literal["answered", "saved", "saved nearby", "unchanged", "unread", "unused", "not launched with"]
    name: str
    """A question to callers, a kind of file that a GPU saves, an attribute, a variable or a definition."""
    path: str = ""
    """For an attribute: the file that fills it. For a definition: its file."""


class Transfer(NamedTuple):
    """A model's state dict on its way to a file, or from one. Text of the checked code is only a digest."""

    is_load: bool
    call: str
    """Tells it from the project's other calls."""
    at: LaunchStep | None
    """Only for a save whose prefixes are known."""
    file: str
    """Empty if nothing is known of its name."""
    folder: str
    keys: str
    """What leads to the state dict in the file. Empty if it is the whole."""
    model: str
    """Its class, if that is known."""
    prefixes: tuple[str, ...]
    """Those that the model's keys can have. Empty if they are not known."""
    may_be_foreign: bool = False
    """The name suggests that the project has not written it."""

    @property
    def bare(self) -> "Transfer":
        """The same on every path."""
        return self._replace(prefixes=())


class Tracking(NamedTuple):
    """Asks for the objects of a training run to be tracked through a file's definitions."""

    starts_at: tuple[str, ...] = ()
    """The kinds of site."""
    mismatches: tuple[tuple[Transfer, Transfer], ...] = ()
    """Loads that are to be reported, each with a save."""
    is_sharded: bool = False
    """The scripts that lead to the file are launched so."""


class Entry(NamedTuple):
    kind: EntryKind
    path: str
    functions: tuple[QualifiedName, ...] = ()
    """For `functions`: those of the file that are called, each in a process of its own.

    For a console script, the one that its launcher calls. For `definitions`, those that are checked already.
    """
    test_files: tuple[str, ...] = ()
    argv: tuple[str, ...] | None = None
    """The arguments after the script's name, if they are known. `model/shell.py` has the unknown parts."""
    environment: tuple[tuple[str, str], ...] = ()
    """The variables that the process is known to start with."""
    launch: Launch | None = None
    """None if nothing is seen to start it."""
    uses: tuple[Export, ...] = ()
    """For `definitions`: what other files define, under the names that it has here."""
    tracking: Tracking | None = None
    concern: Concern | None = None
    """Why its `functions` are summarised for another machine. Those that leave it open are exported."""

    @property
    def is_run_from_its_folder(self) -> bool:
        return self.kind == "script" or not self.path.endswith(".py")


class OtherMachines(NamedTuple):
    """What the rest of the project says about a machine without CUDA."""

    leads: tuple[str, ...] = ()
    """The functions and methods that may lead to a site."""
    names_mps: bool = False
    numbers_cards: bool = False
    """An option takes the number of a card as its device."""
    packages: tuple[str, ...] = ()
    """Those that it imports and that may add a kind of device to the framework."""


class Setting(NamedTuple):
    """What the rest of the project says about the tensors in a file."""

    sets_default_device: bool = False
    has_device_blocks: bool = False
    """A `with` sets the default device somewhere, so an attribute may have been made under it."""
    has_wrapper: bool = False
    """A model that is not seen may be in a wrapper that moves its inputs."""
    has_supplier: bool = False
    """A library may have put a batch on its device already."""
    is_meant_for_gpu: bool = True
    has_chosen_cuda: bool = False
    """Some file needs CUDA whatever the machine, so a fixed card here loses nothing."""
    may_reach: tuple[str, ...] = ()
    """Those of the milestones that turn an operation off which the project may reach."""
    may_set: tuple[str, ...] = ()
    """The same for environment variables, which its code or its launch files may set."""
    other_machines: OtherMachines | None = None
    """If given, the entry's `functions` are summarised for such a machine; without any, its saves are."""


class Prospect(NamedTuple):
    """What an entry point may do, as far as the effect index shows."""

    triggers: tuple[int, ...] = ()
    libraries: tuple[str, ...] = ()
    """Those that it may import, of the ones that some trigger needs."""
    starts_device: bool = False
    chooses_start_method: bool = False
    edits_imports: bool = False
    """So it may run modules that the index could not find."""
    reflects: bool = False
    """It may run code whose name it works out as it runs."""
    package: str | None = None
    """For a module that reaches no site beyond those of the packages around it: the one to walk for it."""
    through: tuple[str, ...] = ()
    """For a module that reaches sites only by importing others: those whose top levels may reach one."""
    holds_something: bool = False
    """It may take a device, or start MPI, in a way that hinders the programs that it launches."""


class Reading(NamedTuple):
    """A part of a file that a cached result rests on. With only a path, it is all of it."""

    path: str
    function: QualifiedName = ()
    """The body of this top-level function or method."""
    word: str = ""
    """Which of the file's statements hold this word."""
    name: str = ""
    """What the top level binds to this name, if anything. Without a path, that of any file."""
    lines: tuple[int, int] | None = None
    """A block of lines: the power of two that is its length, and its number among those of that length."""


def lines_before(path: str, end: int) -> Iterator[Reading]:
    """The blocks that make up the start of a file. An edit at a line within them touches just one."""
    return (Reading(path, lines=(bit, end >> bit ^ 1)) for bit in range(end.bit_length()) if end >> bit & 1)


def blocks_around(path: str, line: int) -> Iterator[Reading]:
    """Lines are counted from 0."""
    return (Reading(path, lines=(bit, line >> bit)) for bit in range(sys.maxsize.bit_length()))


INDEX = Reading("")
"""What the effect index says of any file."""
ALL_NAMES = "*"
"""As a reading's `name`: all of a file's top level."""
ALL_WORDS = "*"
"""As a reading's `word`: all of `Outline.searched`, with its positions."""
