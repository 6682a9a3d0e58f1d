"""Which of the project's files can import which.

It errs towards too many edges: it only chooses what to walk.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache

from devlint.model.project import Project
from devlint.pipeline.disk import Disk, digest
from devlint.pipeline.records import Imported, Links, Survey, read_import_line
from devlint.pipeline.survey.module_names import WHOLE_MODULE, ModuleNames

_WHOLE_MODULE, _ALL_NAMES = -1, -2
"""In place of a line's position: what `from package import module` takes, and what `%run` does."""
_TAKEN = {_WHOLE_MODULE: WHOLE_MODULE, _ALL_NAMES: Imported(0, "", ("*",))}
_USERS_KEPT = 256

Surveys = dict[str, Survey]


def link(
    project: Project,
    disk: Disk,
    is_library: Callable[[str], bool],
    surveys: Surveys,
    survey: Callable[[list[str]], Surveys],
) -> tuple[Surveys, Links]:
    """Resolve the imports of some files. The excluded files that they import are surveyed and linked too."""
    modules = ModuleNames(project, disk, is_library)
    importers: dict[str, dict[int, None]] = defaultdict(dict)
    takings: dict[str, list[int]] = defaultdict(list)
    libraries: dict[str, dict[int, None]] = defaultdict(dict)
    imported: list[dict[str, None]] = []
    really_imported: set[str] = set()
    found, surveys = surveys, {}
    while found:
        for path, each in found.items():
            if each.path_words is not None:
                modules.add_path_editor(path, each.path_words)
        for number, (path, each) in enumerate(found.items(), len(surveys)):
            for line in each.imports:
                if not line.level:
                    libraries[line.module.partition(".")[0]][number] = None
            imported.append({})
            for target, taken in _edges(modules, os.path.dirname(path), each):
                if target != path:
                    importers[target][number] = None
                    if taken != _ALL_NAMES:
                        really_imported.add(target)
                    if taken is not None:
                        takings[target] += number, taken
                        imported[number][target] = None
        surveys |= found
        found = survey(sorted(importers.keys() - surveys.keys()))
    movable = tuple(sorted(modules.movable))
    modules.close()
    numbers = {path: number for number, path in enumerate(surveys)}
    return surveys, Links(
        tuple(surveys),
        tuple(tuple(importers.get(path, ())) for path in surveys),
        tuple(tuple(map(numbers.__getitem__, targets)) for targets in imported),
        tuple(tuple(takings.get(path, ())) for path in surveys),
        tuple(numbers[path] for path in importers if path not in really_imported),
        tuple((name, tuple(users)) for name, users in libraries.items()),
        movable,
        fingerprint(project, surveys),
    )


def _edges(modules: ModuleNames, folder: str, survey: Survey) -> Iterator[tuple[str, int | None]]:
    for position, line in enumerate(survey.imports):
        for target, taken in modules.imported(folder, line):
            yield target, None if taken is None else _WHOLE_MODULE if taken is WHOLE_MODULE else position
    yield from ((file, _ALL_NAMES) for run in survey.runs for file in modules.run_by(folder, run))


def fingerprint(project: Project, surveys: Surveys) -> str:
    parts = list(map(str, project.files))
    for path, survey in surveys.items():
        parts += "", path, *survey.import_lines
        if survey.runs or survey.path_words is not None:
            parts.append(ascii((survey.runs, survey.path_words)))
    return digest("\0".join(parts).encode(errors="surrogatepass"))


class ImportGraph:
    def __init__(self, links: Links, surveys: Mapping[str, Survey]) -> None:
        file = links.files.__getitem__
        self._links, self._surveys = links, surveys
        self._takings = dict(zip(links.files, links.takings, strict=True))
        self._only_run = set(map(file, links.only_run))
        self.users = lru_cache(_USERS_KEPT)(self._find_users)
        self._takers = cache(self._index_takers)
        self.importers = {file(at): list(map(file, each)) for at, each in enumerate(links.importers) if each}
        """For each file, the files that import it."""
        self.imported = {file(at): set(map(file, each)) for at, each in enumerate(links.imported) if each}
        """For each file, the files that it names in an import."""
        self.libraries = {name: set(map(file, users)) for name, users in links.libraries}
        """For each top-level name, the files that import it."""

    def is_imported(self, path: str) -> bool:
        """A script that notebooks only `%run` is still a program of its own."""
        return path in self.importers and path not in self._only_run

    def movable_names(self) -> tuple[str, ...]:
        return self._links.movable

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """The files whose import can lead to one of these, and these themselves."""
        return _closed(paths, self.importers)

    def reached_from(self, *paths: str) -> set[str]:
        return _closed(paths, self.imported)

    def _find_users(self, path: str, name: str) -> list[tuple[str, str]]:
        """The files that can see a name that a file defines, and what each calls it."""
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
        return sorted(found, key=lambda user: (user[0] != path, user))

    def _index_takers(self, path: str) -> dict[str | None, list[tuple[str, str]]]:
        """For each name, the files that take it from a file and their aliases. None is the whole module."""
        takers: dict[str | None, list[tuple[str, str]]] = defaultdict(list)
        takings = self._takings.get(path, ())
        for number, position in zip(takings[::2], takings[1::2], strict=True):
            importer = self._links.files[number]
            line = _TAKEN.get(position) or read_import_line(self._surveys[importer].import_lines[position])
            for name, alias in line.aliases:
                takers[name].append((importer, alias))
            unaliased = importer, ""
            for each in line.names or (None,):
                takers[each].append(unaliased)
        return takers


def _closed(starts: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    found = set(starts)
    level = found
    while level := set[str]().union(*filter(None, map(edges.get, level))) - found:
        found |= level
    return found
