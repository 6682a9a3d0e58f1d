"""Which of the project's files can import which.

It errs towards too many edges: it only chooses what to walk.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from devlint.model.project import Project
from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Imported, Survey
from devlint.pipeline.survey.module_names import ModuleNames

_ALL_NAMES = Imported(0, "", ("*",))
"""What `%run` takes from a file."""


class ImportGraph:
    def __init__(self, project: Project, disk: Disk, is_library: Callable[[str], bool]) -> None:
        self._modules = ModuleNames(project, disk, is_library)
        self._users: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self._takers = cache(self._index_takers)
        self.importers: dict[str, dict[str, list[Imported | None]]] = defaultdict(dict)
        """For each file, the files that import it, and the names that each takes from it."""
        self.imported: dict[str, set[str]] = defaultdict(set)
        """For each file, the files that it names in an import."""
        self.libraries: dict[str, set[str]] = defaultdict(set)
        """For each top-level name, the files that import it."""

    def add(self, surveys: Mapping[str, Survey]) -> set[str]:
        """Add the imports of some files. Returns the files that they import."""
        for path, survey in surveys.items():
            if survey.path_words is not None:
                self._modules.add_path_editor(path, survey.path_words)
        reached: set[str] = set()
        for path, survey in surveys.items():
            folder = os.path.dirname(path)
            for line in survey.imports:
                if not line.level:
                    self.libraries[line.module.partition(".")[0]].add(path)
                for target, taken in self._modules.imported(folder, line):
                    if target != path:
                        self.importers[target].setdefault(path, []).append(taken)
                        reached.add(target)
                        if taken is not None:
                            self.imported[path].add(target)
            for target in (file for run in survey.runs for file in self._modules.run_by(folder, run)):
                if target != path:
                    self.importers[target].setdefault(path, []).append(_ALL_NAMES)
                    self.imported[path].add(target)
                    reached.add(target)
        return reached

    def is_imported(self, path: str) -> bool:
        """A script that notebooks only `%run` is still a program of its own."""
        return any(
            each is not _ALL_NAMES for lines in self.importers.get(path, {}).values() for each in lines
        )

    def movable_names(self) -> tuple[str, ...]:
        return tuple(sorted(self._modules.movable))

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

    def reached_from(self, path: str) -> set[str]:
        found, pending = set(), [path]
        while pending:
            if (each := pending.pop()) not in found:
                found.add(each)
                pending += self.imported.get(each, ())
        return found

    def users(self, path: str, name: str) -> list[tuple[str, str]]:
        """The files that can see a name that a file defines, and what each calls it."""
        if (path, name) in self._users:
            return self._users[path, name]
        found = {(path, name): None}
        pending = [(path, name)]
        while pending:
            source, known_as = pending.pop()
            takers = self._takers(source)
            found.update(((importer, f".{known_as}"), None) for importer, _ in takers.get(None, ()))
            for importer, alias in (*takers.get(known_as, ()), *takers.get("*", ())):
                if (importer, alias or known_as) not in found:
                    found[importer, alias or known_as] = None
                    pending.append((importer, alias or known_as))
        return self._users.setdefault((path, name), sorted(found, key=lambda user: (user[0] != path, user)))

    def _index_takers(self, path: str) -> dict[str | None, list[tuple[str, str]]]:
        """For each name, the files that take it from a file and their aliases. None is the whole module."""
        takers: dict[str | None, list[tuple[str, str]]] = defaultdict(list)
        for importer, lines in self.importers.get(path, {}).items():
            for line in filter(None, lines):
                for name, alias in (*line.aliases, *((name, "") for name in line.names or (None,))):
                    takers[name].append((importer, alias))
        return takers
