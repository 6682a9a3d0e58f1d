"""What the stages of the pipeline hand each other, and the cache keeps: plain data only."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from devlint.model.findings import Finding, Fix, Severity
from devlint.sources.text.source import UnreadableFile

QualifiedName = tuple[str, ...]
"""A qualified name. Empty for a file's top level."""
JobKind = Literal["script", "package script", "module", "functions", "tests"]
Unit = tuple[str, QualifiedName]
"""A function in a file."""


@dataclass(frozen=True)
class Survey:
    """What can be told about a file without parsing it."""

    imports: tuple[str, ...] = ()
    """As `module name name ...`, with the dots of a relative import. A plain `import` has no names."""
    has_main_guard: bool = False
    does_work: bool = False
    """Its top level is more than imports and definitions."""
    only_assigns: bool = False
    """All of that work is `name = call()`."""
    path_words: tuple[str, ...] | None = None
    """If it edits `sys.path`: the names of folders that its strings may hold."""
    sites: tuple[tuple[int, QualifiedName], ...] = ()
    """The number of each trigger that matches, and the function in which it does."""
    hints: tuple[str, ...] = ()
    """A library, a space, and text that shows its release."""
    hinted_libraries: tuple[str, ...] = ()
    """The libraries with hints that it mentions."""
    fault: Finding | None = None


class Job(NamedTuple):
    """One entry point, or several functions of one file."""

    kind: JobKind
    path: str
    functions: tuple[QualifiedName, ...] = ()
    """For a test run: each file, and a second part if it launches anything."""
    hints: tuple[str, ...] = ()
    idle_triggers: tuple[int, ...] = ()
    caller_may_set_start_method: bool = False
    is_near_site: bool = True
    """Its file holds a site, or one that it imports does, directly or through one other module."""


@dataclass(frozen=True)
class Draft:
    """A finding as one entry point has it, with fixes that have not been tried."""

    finding: Finding
    fixes: tuple[Fix, ...] = ()
    no_fix: str = ""
    unless_read: str | None = None


@dataclass(frozen=True)
class Outcome:
    drafts: tuple[Draft, ...] = ()
    visited: tuple[Unit, ...] = ()
    objections: tuple[tuple[str, str, bool], ...] = ()
    """The file, the reason, and whether it is only a doubt."""
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    job: Job | None = None
    """What was walked, unless a fix was being tried."""


def unreadable_finding(path: Path, fault: UnreadableFile) -> Finding:
    return Finding(
        "DEV001",
        "unreadable-file",
        Severity.ERROR,
        f"cannot read this file: {fault.cause}",
        "mend the file, or leave it out with `exclude`; until then, faults in it or behind it may be missed",
        path,
        *fault.location,
        statement_lines=(fault.location.line, fault.location.line),
    )
