"""Where a walk starts."""

from typing import Literal, NamedTuple

QualifiedName = tuple[str, ...]
"""Of a function within its file. Empty for the file's top level."""
EntryKind = Literal["script", "package script", "module", "functions", "tests"]
"""A package script is run as with `python -m`, and a module is imported."""


class CollectedFile(NamedTuple):
    """One file of a pytest run."""

    path: str
    launches: bool
    """It can start another program."""


class Entry(NamedTuple):
    kind: EntryKind
    path: str
    functions: tuple[QualifiedName, ...] = ()
    """For `functions`: those of the file that are called, each in a process of its own."""
    test_files: tuple[CollectedFile, ...] = ()
    argv: tuple[str, ...] | None = None
    """The arguments after the script's name, if they are known."""
    environment: tuple[tuple[str, str], ...] = ()
    """The variables that the process is known to start with."""
    ranks: int = 1
    """How many copies of the process are started."""
