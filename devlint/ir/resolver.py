"""Find the file for a module's name as Python does, for the walk, the import graph and the fixes."""

import os
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import NamedTuple

FOLDER = "/"
"""Ends the name of a folder in a listing."""
PACKAGE_FILE = "__init__.py"


class Found(NamedTuple):
    path: Path | None
    """None for a namespace package."""
    folders: tuple[Path, ...]
    """Where its submodules are."""


def locate(listing: Callable[[str], Container[str]], folder: str, name: str) -> tuple[str, str]:
    """A module's file in one folder, and the folder of its submodules. Either may be empty.

    Paths are strings here, since the import graph asks for every import of a project.
    """
    names = listing(folder)
    inner = folder.rstrip(os.sep) + os.sep + name
    has_folder = name + FOLDER in names
    if has_folder and PACKAGE_FILE in listing(inner):
        return inner + os.sep + PACKAGE_FILE, inner
    return (f"{inner}.py", "") if f"{name}.py" in names else ("", inner * has_folder)


def find_in(
    module_in: Callable[[Path, str], Found | None], folders: Iterable[Path], name: str
) -> Found | None:
    """The first module of a name on a search path, or else all the portions of a namespace package."""
    portions: list[Path] = []
    for folder in folders:
        found = module_in(folder, name)
        if found and found.path:
            return found
        portions += found.folders if found else ()
    return Found(None, tuple(portions)) if portions else None
