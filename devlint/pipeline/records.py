"""What the stages of the pipeline hand each other, and the cache keeps: plain data only."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from devlint.fixes.stored import StoredIntent
from devlint.ir.run_magic import Run
from devlint.model.cuts import Cut
from devlint.model.entries import (
    ALL_WORDS,
    Entry,
    EntryKind,
    Export,
    Followed,
    Proviso,
    QualifiedName,
    Reading,
    Setting,
    Transfer,
    lines_before,
)
from devlint.model.findings import Edit, Finding, Help, Severity, TraceStep
from devlint.model.project import ScriptHeader
from devlint.sources.text.unreadable import UnreadableFile

Unit = tuple[str, QualifiedName]
"""A function in a file."""
_FILE_AND_LINE = re.compile(r"(\w+\.py):(\d{1,9})")


def mark_of(reading: Reading) -> str:
    """It is short, since two that are alike cost only time."""
    text = ":".join((reading.path, *reading.function, reading.word, reading.name, str(reading.lines or "")))
    return f"{crc32(text.encode(errors='surrogatepass')) >> 8:06x}"


class Imported(NamedTuple):
    """One module that a file imports."""

    level: int
    """The dots of a relative import."""
    module: str
    names: tuple[str, ...] = ()
    """What is taken from it. A plain `import` takes none."""
    aliases: tuple[tuple[str, str], ...] = ()
    """Those of the names that are bound to another, each with that."""


def import_line(level: int, module: str, names: Iterable[tuple[str, str | None]] = ()) -> str:
    """An import as text, which the cache reads back many times quicker than a record."""
    return " ".join([str(level), module, *(f"{name}:{alias}" if alias else name for name, alias in names)])


@lru_cache(maxsize=8192)
def read_import_line(line: str) -> Imported:
    level, module, *names = line.split(" ")
    if ":" not in line:
        return Imported(int(level), module, tuple(names))
    pairs = [name.partition(":")[::2] for name in names]
    return Imported(
        int(level), module, tuple(name for name, _ in pairs), tuple(each for each in pairs if each[1])
    )


class Triggered(NamedTuple):
    trigger: int
    """Its number."""
    function: QualifiedName


class Hint(NamedTuple):
    library: str
    text: str
    """Code that shows the library's release."""


class MachineSigns(NamedTuple):
    """What a file's text says about a machine without CUDA."""

    failing: tuple[QualifiedName, ...] = ()
    """The functions with a call that may raise there."""
    loading: tuple[QualifiedName, ...] = ()
    given: tuple[QualifiedName, ...] = ()
    """Those that may misread a device which a caller passes."""
    local: tuple[QualifiedName, ...] = ()
    """Those that may misread or ignore a device."""
    float64: tuple[QualifiedName, ...] = ()
    asking: tuple[QualifiedName, ...] = ()
    """Those that choose CUDA if it is available."""
    has_fallback: bool = False
    chooses_mps: bool = False
    numbers_cards: bool = False
    saves: bool = False


class Survey(Struct, frozen=True, omit_defaults=True):
    """What can be told about a file without parsing it."""

    import_lines: tuple[str, ...] = ()
    has_main_guard: bool = False
    path_words: tuple[str, ...] | None = None
    """If it edits `sys.path`: a `mark` of each folder's name that its strings may hold."""
    sites: tuple[Triggered, ...] = ()
    hints: tuple[Hint, ...] = ()
    hinted_libraries: tuple[str, ...] = ()
    """The libraries with hints that it mentions."""
    names_device: bool = False
    runs: tuple[Run, ...] = ()
    """Its `%run` lines, without their arguments."""
    fault: Finding | None = None
    started: tuple[str, ...] = ()
    """A `mark` of the last name of each script and module that it may start, serve or import by a string."""
    header: ScriptHeader | None = None
    traits: tuple[str, ...] = ()
    """See `survey/traits.py`."""
    machines: MachineSigns = MachineSigns()
    may_suppress: bool = False
    may_choose_start_method: bool = False

    @property
    def imports(self) -> Iterator[Imported]:
        return map(read_import_line, self.import_lines)


class Links(NamedTuple):
    """The import graph. A number is a position in `files`, and the next three fields go file by file."""

    files: tuple[str, ...]
    importers: tuple[tuple[int, ...], ...]
    imported: tuple[tuple[int, ...], ...]
    takings: tuple[tuple[int, ...], ...]
    """Pairs, end to end: an importer that takes names from the file, and the position of its line."""
    only_run: tuple[int, ...]
    """The files that nothing but `%run` leads to."""
    libraries: tuple[tuple[str, tuple[int, ...]], ...]
    movable: tuple[str, ...]
    fingerprint: str
    """Of all that it was made from, apart from the listings of folders."""


class Distribution(NamedTuple):
    """What one installed package imports."""

    imports: tuple[str, ...] = ()
    """The top-level names, from anywhere in its files."""
    requires: tuple[str, ...] = ()
    """Those of them that its metadata requires, without any extra."""
    common: tuple[str, ...] = ()
    """Those that a tenth of its files import. Research code often declares no requirement."""
    files: int = 0
    looks_at_modules: bool = False
    """It mentions `sys.modules`."""


class Runtime(NamedTuple):
    """Where what an entry point runs on differs from its project."""

    start_method: str | None = None
    versions: tuple[tuple[str, str], ...] = ()


class Job(NamedTuple):
    """An entry point, with what the rest of the project says about its walk."""

    entry: Entry
    hints: tuple[str, ...] = ()
    """Text that shows which releases the code is written for."""
    idle_triggers: tuple[int, ...] = ()
    caller_may_set_start_method: bool = False
    movable_names: tuple[str, ...] = ()
    installed: tuple[tuple[str, Path], ...] = ()
    setting: Setting = Setting()
    runtime: Runtime = Runtime()
    is_imported: bool = False
    """An import in another file leads to the entry point's own."""
    may_be_loaded_unseen: bool = False
    """A string names its file, or that lies in a package and has no main guard, as a plug-in does."""
    listing: str = ""
    """For a manifest, whose script may lie anywhere: a digest of the names of the project's files."""

    @property
    def path(self) -> str:
        return self.entry.path

    @property
    def kind(self) -> EntryKind:
        return self.entry.kind

    @property
    def is_launched(self) -> bool:
        return self.entry.launch is not None and bool(self.entry.launch.steps)


class Proposal(NamedTuple):
    """A rule's repair, or its reason for giving none."""

    message: str = ""
    intents: tuple[StoredIntent, ...] = ()
    safe: bool = False
    refusal: str = ""


class Proof(NamedTuple):
    doubt: str = ""
    """Why a repair is not shown to be safe."""


@dataclass(frozen=True)
class Plan:
    """The edits of a repair, or why it has none."""

    edits: tuple[Edit, ...] = ()
    refusal: str = ""


@dataclass(frozen=True)
class Draft:
    """A finding as one entry point has it."""

    finding: Finding
    proposals: tuple[Proposal, ...] = ()
    kind: str | None = None
    help: Help | None = None
    """The finding's help, in its parts."""
    cause: str = ""
    """Drafts with one cause are one finding."""
    open_at: str = ""
    """The function and the step that it was found at. It is void if a caller has `answered` that."""
    provisos: tuple[Proviso, ...] = ()
    cause_at: tuple[Path, int, int] | None = None
    """Where a finding on the cause itself would stand, which may replace this one."""

    @property
    def repairs(self) -> list[Proposal]:
        return [each for each in self.proposals if not each.refusal]

    @property
    def refusal(self) -> str:
        return next((each.refusal for each in self.proposals if each.refusal), "")


class Outcome(Struct, frozen=True, omit_defaults=True):
    drafts: tuple[Draft, ...] = ()
    visited: tuple[Unit, ...] = ()
    objections: tuple[tuple[str, str, bool], ...] = ()
    """The file, the reason, and whether it is only a doubt."""
    cuts: tuple[Cut, ...] = ()
    errors: tuple[str, ...] = ()
    job: Job | None = None
    """What was walked, unless a fix was being tried."""
    followed: Followed = ()
    warnings: tuple[str, ...] = ()
    launched: tuple[Entry, ...] = ()
    """What the shell text that it read starts."""
    answered: tuple[str, ...] = ()
    exported: tuple[Export, ...] = ()
    checked: tuple[QualifiedName, ...] = ()
    """The definitions that were summarised for their own faults."""
    transfers: tuple[Transfer, ...] = ()
    saved: tuple[str, ...] = ()
    """A `mark` of each kind of file that the job's file saves from a GPU."""

    def cited(self, files: Iterable[str]) -> Iterator[Reading]:
        """Of some files, all up to each position that it gives, as data or in a message."""
        whole: list[object] = [path for path, _, _ in self.objections]
        lines: list[tuple[str, int]] = []
        texts = [*self.warnings, *self.answered, *(reason for _, reason, _ in self.objections)]
        for cut in self.cuts:
            whole.append(cut.path)
            texts.append(cut.reason)
        for draft in self.drafts:
            finding = draft.finding
            steps: list[Finding | TraceStep] = [finding, *finding.trace]
            lines += ((str(each.path), each.line) for each in steps)
            lines.append((str(finding.path), max(finding.end_line, *finding.statement_lines)))
            whole += (each.path for each in steps if each.cell is not None)
            whole += (intent.path for each in draft.proposals for intent in each.intents)
            texts += (draft.cause, draft.open_at, finding.help, *(each.message for each in steps))
            texts += (each.message + each.refusal for each in draft.proposals)
        whole += (each.at.path for each in self.transfers if each.at)
        whole += (step.path for each in self.launched if each.launch for step in each.launch.steps)
        lines += ((label, int(line)) for label, line in _FILE_AND_LINE.findall("\n".join(texts)))
        exact, labels = set(map(str, whole)), tuple({label for label, _ in lines})
        for path in files:
            if path in exact:
                yield Reading(path, word=ALL_WORDS)
            elif path.endswith(labels):
                yield from lines_before(path, max(line for label, line in lines if path.endswith(label)) + 1)


def unreadable_finding(path: Path, fault: UnreadableFile) -> Finding:
    message = f"cannot read this file: {fault.cause}"
    help_ = (
        "mend the file, or leave it out with `exclude`; until then, faults in it or behind it may be missed"
    )
    if fault.location.cell is not None:
        message = f"cannot read this cell: {fault.cause}; the rest of the notebook was checked"
        help_ = "mend or remove the cell; until then, faults in it or behind it may be missed"
    return Finding(
        "DEV001",
        "unreadable-file",
        Severity.ERROR,
        message,
        help_,
        path,
        *fault.location,
        statement_lines=(fault.location.line, fault.location.line),
    )
