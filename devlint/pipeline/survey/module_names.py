"""Which of the project's files an import may stand for, in any process.

The walk knows one process's `sys.path`. This must cover all that it could find, and be quick.
"""

import fnmatch
import glob
import os
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from devlint.ir.resolver import FOLDER, locate
from devlint.ir.run_magic import Run
from devlint.model.entries import mark
from devlint.model.project import Project
from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Imported

_INIT = f"{os.sep}__init__.py"
_MAX_GUESSES = 8

_Module = tuple[str, str]
"""A module's file and, for a package, its folder. Either may be empty."""
_Modules = tuple[_Module, ...]
_NO_MODULE = ("", "")
_PARENT = "parent"
"""In place of a folder: the module is only imported on the way."""


class Edge(NamedTuple):
    """An edge of the import graph: a file that an import can run."""

    file: str
    taken: Imported | None
    """What the import takes from the file. None for a package that is only on the way to its submodule."""


WHOLE_MODULE = Imported(0, "")


class ModuleNames:
    def __init__(self, project: Project, disk: Disk, is_library: Callable[[str], bool]) -> None:
        self._root = str(project.root)
        self._source_roots = [str(folder) for folder in project.source_roots]
        self._disk = disk
        self._is_library = is_library
        self._homes: dict[str, set[str]] = defaultdict(set)
        """For each name, the folders that hold a module or a package of that name."""
        self._files = list(map(str, project.files))
        for path in self._files:
            folder, _, name = path.removesuffix(_INIT).rpartition(os.sep)
            above, _, package = folder.rpartition(os.sep)
            self._homes[name.removesuffix(".py")].add(folder)
            self._homes[package].add(above)
        self.movable: set[str] = set()
        """The names seen so far, but no library's, that an edit of `sys.path` may give another meaning."""
        self._path_editors: dict[str, frozenset[str]] = {}
        self._edges = cache(self._find_edges)
        self._package = cache(self._package_above)
        self._descend = cache(self._modules_on_the_way)
        self._starts = cache(self._on_search_path)
        self._guesses = cache(self._on_edited_path)
        self._search_path = cache(self._folders_to_search)

    def close(self) -> None:
        """Its memos refer back to it, so without this they would stay until a collection."""
        vars(self).clear()

    def add_path_editor(self, path: str, words: Iterable[str]) -> None:
        """A file edits `sys.path`, and its strings hold the words with these marks."""
        self._path_editors[path] = frozenset(words)
        self._guesses.cache_clear()

    def imported(self, folder: str, line: Imported) -> list[Edge]:
        """The files that an import in `folder` may run."""
        if line.level:
            return self._edges((self._package(folder, line.level),), (), line.module, line)
        top, _, rest = line.module.partition(".")
        starts, guesses = self._starts(folder, top), self._guesses(top)
        if guesses and guesses != starts[:1] and not self._is_taken(top):
            self.movable.add(top)
        return self._edges(starts, guesses, rest, line)

    def run_by(self, folder: str, run: Run) -> list[str]:
        """The files that a `%run` in `folder` may run, whichever the working folder has become."""
        if run.file_name is None:
            return [edge.file for edge in self.imported(folder, Imported(0, run.target, ("__main__",)))]
        near = os.path.normpath(os.path.join(folder, run.file_name))
        # A field such as `{name}` may be anything, and the way up may start from any folder.
        tail = re.sub(r"^(?:\.\./|\{[^{}]*\}/)+", "", posixpath.normpath(run.file_name))
        parts = re.split(r"\{[^{}]*\}", os.sep + os.path.normpath(tail))
        pattern = "*" + "*".join(map(glob.escape, parts))
        found = fnmatch.filter(self._files, pattern)
        is_near = near in self._files or os.path.basename(near) in self._disk.listing(os.path.dirname(near))
        return list(dict.fromkeys([near] * is_near + found))

    def _is_taken(self, name: str) -> bool:
        return self._is_library(name) or name in sys.stdlib_module_names

    def _find_edges(self, starts: _Modules, guesses: _Modules, dotted: str, line: Imported) -> list[Edge]:
        edges: list[Edge] = []
        for file, package in self._resolve(starts, guesses, dotted):
            if file:
                edges.append(Edge(file, None if package == _PARENT else line))
            for name in line.names if package not in ("", _PARENT) else ():
                if submodule := self._step(package, name)[0]:
                    edges.append(Edge(submodule, WHOLE_MODULE))
        return edges

    def _package_above(self, folder: str, level: int) -> _Module:
        for _ in range(level - 1):
            folder = os.path.dirname(folder)
        return folder + _INIT if self._is_package(folder) else "", folder

    def _resolve(self, starts: _Modules, guesses: _Modules, dotted: str) -> list[_Module]:
        """The modules that a name can stand for, each after the `__init__.py` of its parents."""
        found: list[_Module] = []
        for start in starts:
            found += (modules := self._descend(start, dotted))
            if modules and modules[-1][0]:
                return found
        return found + [each for start in guesses for each in self._descend(start, dotted)]

    def _modules_on_the_way(self, module: _Module, dotted: str) -> list[_Module]:
        found = []
        for part in dotted.split(".") if dotted else ():
            if module[0]:
                found.append((module[0], _PARENT))
            module = self._step(module[1], part) if module[1] else _NO_MODULE
        return found if module == _NO_MODULE else [*found, module]

    def _on_search_path(self, folder: str, name: str) -> _Modules:
        """The top-level modules of a name that a file in `folder` may find, the likeliest first."""
        names = {f"{name}.py", name + FOLDER}
        if name not in self._homes and all(
            names.isdisjoint(self._disk.listing(at)) for at in (folder, self._root)
        ):
            return ()
        starts = self._search_path(folder, self._is_library(name))
        return tuple([self._step(at, name) for at in starts if not names.isdisjoint(self._disk.listing(at))])

    def _on_edited_path(self, name: str) -> _Modules:
        """The top-level modules of a name that an edit of `sys.path` may bring in.

        A subpackage's modules, and a package's own `torch.py`, are not what the rest of a project means by
        those names, unless some file spells out the way to them.
        """
        is_taken = self._is_taken(name)

        def is_likely(folder: str) -> bool:
            return not self._is_package(folder) or not (is_taken or self._is_package(os.path.dirname(folder)))

        homes = sorted(self._homes.get(name, ())) if self._path_editors else []
        homes = [folder for folder in homes if is_likely(folder) or self._is_spelled_out(folder)]
        homes[_MAX_GUESSES:] = filter(self._is_spelled_out, homes[_MAX_GUESSES:])
        return tuple(self._step(folder, name) for folder in homes)

    def _is_spelled_out(self, folder: str) -> bool:
        for editor, words in self._path_editors.items():
            rest = folder
            while mark((parts := rest.rpartition(os.sep))[2]) in words:
                rest = parts[0]
            if editor.startswith(rest + os.sep):
                return True
        return False

    def _folders_to_search(self, folder: str, for_library: bool) -> list[str]:
        above = [folder]
        while above[-1].startswith(self._root + os.sep):
            above.append(os.path.dirname(above[-1]))
        if for_library:
            above = [each for each in above if not self._is_package(each)]
        return [
            *above,
            *self._source_roots,
            os.path.dirname(self._root) if self._is_package(self._root) else self._root,
        ]

    def _step(self, folder: str, name: str) -> _Module:
        return locate(self._disk.listing, folder, name)

    def _is_package(self, folder: str) -> bool:
        return "__init__.py" in self._disk.listing(folder)
