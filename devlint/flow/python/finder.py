"""Find the project's file for a module name, as Python would."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from devlint.flow.core.slots import Note
from devlint.ir.resolver import Found, find_in
from devlint.model.values import Value

if TYPE_CHECKING:
    from devlint.flow.core.walker import Walker

_PATHS_KEPT = 8192
_ALREADY_LOADED = frozenset(
    {"os", "sys", "builtins", "time", "__future__", "abc", "io", "site", "codecs", "itertools"}
)
_STANDARD = frozenset(
    [
        "argparse",
        "asyncio",
        "collections",
        "concurrent",
        "contextlib",
        "copy",
        "dataclasses",
        "functools",
        "importlib",
        "json",
        "logging",
        "math",
        "multiprocessing",
        "pathlib",
        "platform",
        "queue",
        "random",
        "re",
        "shlex",
        "subprocess",
        "threading",
        "types",
        "typing",
        "unittest",
    ]
)


class SearchPath(NamedTuple):
    front: tuple[Path, ...]
    back: tuple[Path, ...] = ()
    """Folders that come after the installed libraries."""


SEARCH_PATH = Note[SearchPath]("sys.path")


class ImportMemory:
    """What a walk has found out about imports, on whichever path."""

    def __init__(self) -> None:
        self.names_only: dict[str | Found, Value] = {}
        """The modules that were loaded for their names alone."""
        self.relative: dict[tuple[Path, str | None], Found] = {}
        self.unshadowed: dict[str, SearchPath] = {}
        """For a library, the last search path on which the project had no module of its name."""


def search_path(w: "Walker") -> SearchPath:
    options = SEARCH_PATH.kept(w.store, w.process.notes)
    if len(options) == 1:
        return options[0]
    front = dict.fromkeys(folder for option in options for folder in option.front)
    return SearchPath(
        tuple(front), tuple(dict.fromkeys(folder for option in options for folder in option.back))
    )


def find_top_level(w: "Walker", name: str, rest: list[str]) -> Found | None:
    if name in _ALREADY_LOADED:
        return None
    path = search_path(w)
    if w.part(ImportMemory).unshadowed.get(name) is path:
        return None
    is_library = name in _STANDARD or w.catalog.knows(name)
    importer = w.frame.module.path
    folders = path.front
    if not is_library:
        # A script is often run from a folder above it, or with a path that the walk cannot compute.
        folders += (*path.back, *(folders_within(importer, w.host.project.root) if importer else ()))
    found = find_in(w.files.module_in, dict.fromkeys(folders), name)
    if is_library and not found:
        w.part(ImportMemory).unshadowed[name] = path
    # A plain module has no submodules and hardly imports itself, so the program must be run from elsewhere.
    if found and (rest or found.path == importer) and not found.folders:
        packages = (
            each
            for folder in folders
            if (each := find_in(w.files.module_in, (folder,), name)) and each.folders
        )
        found = next(packages, found)
    if is_library and found and found.path == importer and w.frame.module is w.program.script:
        return None  # A script named after a library cannot have meant itself.
    if (
        found
        and found.path is None
        and is_library
        and not (rest and find_in(w.files.module_in, found.folders, rest[0]))
    ):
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
