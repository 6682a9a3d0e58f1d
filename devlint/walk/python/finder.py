"""Find the project's file for a module name, as Python would."""

from pathlib import Path
from typing import TYPE_CHECKING

from devlint.index.effects import MAY_EDIT_IMPORTS
from devlint.ir.resolver import Found, SearchPath, find_in, find_top_level
from devlint.model.values import Value
from devlint.walk.core.slots import Note

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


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
    back = dict.fromkeys(folder for option in options for folder in option.back)
    return SearchPath(tuple(front), tuple(back), w.host.installed)


def find_module(w: "Walker", dotted: list[str]) -> Found | None:
    """The project's module for the first part of a name, as the running code would import it."""
    path, unshadowed, name = search_path(w), w.part(ImportMemory).unshadowed, dotted[0]
    if unshadowed.get(name) is path:
        return None
    if name in w.host.movable_names:
        w.ask(effects=MAY_EDIT_IMPORTS)
    is_known, module_in = w.catalog.knows(name), w.files.module_in
    found = find_top_level(module_in, path, w.host.project.root, w.frame.module.path, dotted, is_known)
    if is_known and not found and not find_in(module_in, path.front, name):
        unshadowed[name] = path
    return found
