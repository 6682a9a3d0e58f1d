"""Find the file for a module's name as Python does, for the walk, the import graph and the fixes."""

import os
import sys
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

FOLDER = "/"
"""Ends the name of a folder in a listing."""
PACKAGE_FILE = "__init__.py"
_PATHS_KEPT = 8192
_ALREADY_LOADED = frozenset(
    {"os", "sys", "builtins", "time", "__future__", "abc", "io", "site", "codecs", "itertools"}
)
"""Python has imported these before it looks at the project."""
_STANDARD = frozenset({
    "argparse", "asyncio", "collections", "concurrent", "contextlib", "copy", "dataclasses", "functools",
    "importlib", "json", "logging", "math", "multiprocessing", "pathlib", "platform", "queue", "random",
    "re", "shlex", "subprocess", "threading", "types", "typing", "unittest",
})  # fmt: skip


class Found(NamedTuple):
    path: Path | None
    """None for a namespace package."""
    folders: tuple[Path, ...]
    """Where its submodules are."""


class SearchPath(NamedTuple):
    front: tuple[Path, ...]
    back: tuple[Path, ...] = ()
    """Folders that come after the installed libraries."""
    installed: tuple[tuple[str, Path], ...] = ()
    """The installed packages that are followed, each with the folder that holds it."""


ModuleIn = Callable[[Path, str], Found | None]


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


def find_in(module_in: ModuleIn, folders: Iterable[Path], name: str) -> Found | None:
    """The first module of a name on a search path, or else all the portions of a namespace package."""
    portions: list[Path] = []
    for folder in folders:
        found = module_in(folder, name)
        if found and found.path:
            return found
        portions += found.folders if found else ()
    return Found(None, tuple(portions)) if portions else None


def find_top_level(
    module_in: ModuleIn,
    path: SearchPath,
    root: Path,
    importer: Path | None,
    dotted: list[str],
    is_known: bool,
) -> Found | None:
    """The project's module for the first part of a name. `is_known` says that a library has that name."""
    name, *rest = dotted
    if name in _ALREADY_LOADED:
        return None
    is_library = is_known or name in _STANDARD
    folders = path.front
    home = next((folder for own, folder in path.installed if own == name), None)
    if home or (importer and any(importer.is_relative_to(folder) for _, folder in path.installed)):
        local = find_in(module_in, folders, name)
        if local is None or local.path is None:
            return module_in(home, name) if home else None
    if not is_library:
        # A script is often run from a folder above it, or with a path that the walk cannot compute.
        around = folders_within(importer, root) if importer else ()
        if name in sys.stdlib_module_names:  # A package's `inspect.py` is not what its other modules mean.
            around = tuple(folder for folder in around if not module_in(folder, "__init__"))
        folders += (*path.back, *around)
    found = find_in(module_in, dict.fromkeys(folders), name)
    # A plain module has no submodules and hardly imports itself, so the program must be run from elsewhere.
    if found and (rest or found.path == importer) and not found.folders:
        packages = (each for folder in folders if (each := module_in(folder, name)) and each.folders)
        found = next(packages, found)
    if not found or not is_library:
        return found
    if found.path == importer and not found.folders:
        return None  # A module named after a library cannot have meant itself.
    if found.path is None and not (rest and find_in(module_in, found.folders, rest[0])):
        return None  # A folder without __init__.py yields to an installed package.
    return found


# Every import repeats this arithmetic, and `pathlib` is slow at it.
@lru_cache(maxsize=_PATHS_KEPT)
def folder_of(path: Path) -> Path:
    return path.parent


@lru_cache(maxsize=_PATHS_KEPT)
def package_file(folder: Path) -> Path:
    return folder / "__init__.py"


@lru_cache(maxsize=_PATHS_KEPT)
def folders_within(path: Path, root: Path) -> tuple[Path, ...]:
    """The folders around a path, innermost first, as far out as `root`."""
    folder = folder_of(path)
    if folder == path or not folder.is_relative_to(root):
        return ()
    return folder, *folders_within(folder, root)
