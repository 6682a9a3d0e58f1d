"""Find the project's file for a module name, as Python would."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from devlint.flow.host import Files
from devlint.flow.paths import folders_within
from devlint.flow.process import held

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

SEARCH_PATH = "sys.path"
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


class Found(NamedTuple):
    path: Path | None
    """None for a namespace package."""
    folders: tuple[Path, ...]


class SearchPath(NamedTuple):
    front: tuple[Path, ...]
    back: tuple[Path, ...] = ()
    """Folders that come after the installed libraries."""


def search_path(w: "Walker") -> SearchPath:
    options = held(w, w.process.notes, SEARCH_PATH, SearchPath)
    if len(options) == 1:
        return options[0]
    front = dict.fromkeys(folder for option in options for folder in option.front)
    return SearchPath(
        tuple(front), tuple(dict.fromkeys(folder for option in options for folder in option.back))
    )


def find_in(files: Files, folders: Iterable[Path], name: str) -> Found | None:
    portions: list[Path] = []
    for folder in folders:
        found = files.module_in(folder, name)
        if found and found[0]:
            return Found(*found)
        portions += found[1] if found else ()
    return Found(None, tuple(portions)) if portions else None


def find_top_level(w: "Walker", name: str, rest: list[str]) -> Found | None:
    if name in _ALREADY_LOADED:
        return None
    path = search_path(w)
    if w.unshadowed.get(name) is path:
        return None
    is_library = name in _STANDARD or w.catalog.knows(name)
    importer = w.frame.module.path
    folders = path.front
    if not is_library:
        # A script is often run from a folder above it, or with a path that the walk cannot compute.
        folders += (*path.back, *(folders_within(importer, w.project.root) if importer else ()))
    found = find_in(w.files, dict.fromkeys(folders), name)
    if is_library and not found:
        w.unshadowed[name] = path
    # A plain module has no submodules and hardly imports itself, so the program must be run from elsewhere.
    if found and (rest or found.path == importer) and not found.folders:
        packages = (
            each for folder in folders if (each := find_in(w.files, (folder,), name)) and each.folders
        )
        found = next(packages, found)
    if is_library and found and found.path == importer and w.frame.module is w.script:
        return None  # A script named after a library cannot have meant itself.
    if (
        found
        and found.path is None
        and is_library
        and not (rest and find_in(w.files, found.folders, rest[0]))
    ):
        return None  # A folder without __init__.py yields to an installed package.
    return found
