"""Which of the project's files can import which.

It errs towards too many edges: it only chooses what to walk.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from devlint.model.project import Project
from devlint.pipeline.disk import FOLDER, Disk
from devlint.pipeline.records import Survey

_INIT = f"{os.sep}__init__.py"
_WHOLE_MODULE: tuple[str, ...] = ()
_ON_THE_WAY = ("",)
"""What is taken from a package that is only imported on the way to its submodule."""


class ImportGraph:
    def __init__(self, project: Project, disk: Disk, is_library: Callable[[str], bool]) -> None:
        self._root = str(project.root)
        self._source_roots = [str(folder) for folder in project.source_roots]
        self._disk = disk
        self._is_library = is_library
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in map(str, project.files):
            folder, name = os.path.split(path.removesuffix(_INIT))
            self._by_name[name.removesuffix(".py")].append(folder)
            self._by_name[os.path.basename(folder)].append(os.path.dirname(folder))
        self._users: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self._resolved: dict[tuple[str, str, bool], list[tuple[str, str]]] = {}
        self.importers: dict[str, dict[str, list[tuple[str, ...]]]] = defaultdict(dict)
        """For each file, the files that import it, and the names that each takes from it."""
        self.imported: dict[str, set[str]] = defaultdict(set)
        """For each file, the files that it names in an import."""
        self.libraries: dict[str, set[str]] = defaultdict(set)
        """For each top-level name, the files that import it."""
        self.paths_are_edited = False

    def add(self, surveys: Mapping[str, Survey]) -> set[str]:
        """Add the imports of some files. Returns the files that they import."""
        reached: set[str] = set()
        for path, survey in surveys.items():
            folder = os.path.dirname(path)
            for text in survey.imports:
                module, *names = text.split(" ")
                self.libraries[module.partition(".")[0]].add(path)
                for target, taken in self._targets(folder, module, tuple(names)):
                    if target != path:
                        self.importers[target].setdefault(path, []).append(taken)
                        reached.add(target)
                        if taken != _ON_THE_WAY:
                            self.imported[path].add(target)
        return reached

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """The files whose import can lead to one of these, and these themselves."""
        found = set(paths)
        pending = list(found)
        while pending:
            for importer in self.importers.get(pending.pop(), ()):
                if importer not in found:
                    found.add(importer)
                    pending.append(importer)
        return found

    def users(self, path: str, name: str) -> list[tuple[str, str]]:
        """The files that can see a name that a file defines, and what each calls it."""
        if (path, name) in self._users:
            return self._users[path, name]
        found = {(path, name): None}
        pending = [(path, name)]
        while pending:
            source, known_as = pending.pop()
            for importer, lines in self.importers.get(source, {}).items():
                for taken in lines:
                    if taken == _WHOLE_MODULE:
                        found[importer, f".{known_as}"] = None
                    for original, _, alias in (each.partition("=") for each in taken):
                        if original in (known_as, "*") and (importer, alias or known_as) not in found:
                            found[importer, alias or known_as] = None
                            pending.append((importer, alias or known_as))
        return self._users.setdefault((path, name), list(found))

    def _targets(
        self, folder: str, module: str, names: tuple[str, ...]
    ) -> Iterator[tuple[str, tuple[str, ...]]]:
        key = folder, module, self.paths_are_edited
        if key not in self._resolved:
            self._resolved[key] = list(self._resolve(folder, module))
        for file, package in self._resolved[key]:
            if package == "parent":
                yield file, _ON_THE_WAY
                continue
            if file:
                yield file, names
            for name in names if package else ():
                if submodule := self._step(package, name.partition("=")[0])[0]:
                    yield submodule, _WHOLE_MODULE

    def _resolve(self, folder: str, module: str) -> Iterator[tuple[str, str]]:
        """The file and the package folder of a module, after the `__init__.py` of each parent."""
        parts = module.lstrip(".").split(".") if module.strip(".") else []
        if module.startswith("."):
            for _ in range(len(module) - len(module.lstrip(".")) - 1):
                folder = os.path.dirname(folder)
            yield from self._descend((folder + _INIT if self._is_package(folder) else "", folder), parts)
            return
        if parts[0] not in self._by_name and not any(
            self._step(each, parts[0]) != ("", "") for each in (folder, self._root)
        ):
            return
        for start in self._search_path(folder, parts[0]):
            if found := list(self._descend(self._step(start, parts[0]), parts[1:])):
                yield from found
                if found[-1][0]:
                    return
        if self.paths_are_edited:
            for start in sorted(set(self._by_name[parts[0]]))[:8]:
                yield from self._descend(self._step(start, parts[0]), parts[1:])

    def _descend(self, module: tuple[str, str], parts: list[str]) -> Iterator[tuple[str, str]]:
        for part in parts:
            if module[0]:
                yield module[0], "parent"
            module = self._step(module[1], part) if module[1] else ("", "")
        if module != ("", ""):
            yield module

    def _search_path(self, folder: str, name: str) -> list[str]:
        above = [folder]
        while above[-1].startswith(self._root + os.sep):
            above.append(os.path.dirname(above[-1]))
        if self._is_library(name):
            above = [each for each in above if not self._is_package(each)]
        return [
            *above,
            *self._source_roots,
            os.path.dirname(self._root) if self._is_package(self._root) else self._root,
        ]

    def _step(self, folder: str, name: str) -> tuple[str, str]:
        listing = self._disk.listing(folder)
        inner = folder + os.sep + name if name + FOLDER in listing else ""
        if inner and self._is_package(inner):
            return inner + _INIT, inner
        return (f"{folder}{os.sep}{name}.py", "") if f"{name}.py" in listing else ("", inner)

    def _is_package(self, folder: str) -> bool:
        return "__init__.py" in self._disk.listing(folder)
