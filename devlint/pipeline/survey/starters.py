"""Which files can run which: by an import, or by naming a script or a module in a string."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from devlint.ir.resolver import PACKAGE_FILE
from devlint.model.entries import mark
from devlint.model.project import Project
from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Survey
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.sources.text.unreadable import UnreadableFile

_MOST_NEIGHBOURS = 200
"""A file with more imports and importers than this is taken to know the way to any folder."""


class Starters:
    def __init__(
        self, project: Project, surveys: Mapping[str, Survey], graph: ImportGraph, disk: Disk
    ) -> None:
        self._surveys, self._graph, self._disk = surveys, graph, disk
        self._roots = list(map(str, project.source_roots))
        self._by_mark: dict[str, list[str]] = defaultdict(list)
        for path, survey in surveys.items():
            for each in survey.started:
                self._by_mark[each].append(path)
        self._neighbourhoods: dict[str, tuple[set[str], bytes | None]] = {}

    def is_named(self, name: str) -> bool:
        return mark(name) in self._by_mark

    def leading_to(self, wanted: Iterable[str]) -> set[str]:
        """The files that can run one of these, and these themselves."""
        found: set[str] = set()
        while added := self._graph.reaching(wanted) - found:
            found |= added
            wanted = set()
            for folder, name in map(_place_of, added):
                starters = (each for each in self._by_mark.get(mark(name), ()) if each not in found)
                wanted.update(each for each in starters if self._may_mean(each, folder, name))
        return found

    def _may_mean(self, starter: str, folder: str, name: str) -> bool:
        """Of the many `train.py` in a repository, a program runs one near itself or spells the way to one."""
        near, text = self._around(starter) if self._namesakes[name] > 1 else (set(), None)
        while text is not None and folder not in near and folder not in self._on_any_path:
            folder, step = os.path.split(folder)
            if not step or (os.fsencode(step) not in text and mark(step) not in self._path_words):
                return not step
        return True

    def _around(self, starter: str) -> tuple[set[str], bytes | None]:
        """The folders around the programs that hold a file, and its text with that of its neighbours."""
        if starter not in self._neighbourhoods:
            graph, texts = self._graph, []
            neighbours = {starter, *graph.importers.get(starter, ()), *graph.imported.get(starter, ())}
            if len(neighbours) > _MOST_NEIGHBOURS:
                return set(), None
            for path in neighbours:
                with suppress(UnreadableFile):
                    texts.append(self._disk.consult(path))
            self._neighbourhoods[starter] = _folders_around(graph.reaching([starter])), b"\n".join(texts)
        return self._neighbourhoods[starter]

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(name for _, name in map(_place_of, self._surveys))

    @cached_property
    def _on_any_path(self) -> set[str]:
        editors = (path for path, survey in self._surveys.items() if survey.path_words is not None)
        return _folders_around(editors).union(self._roots)

    @cached_property
    def _path_words(self) -> set[str]:
        return {word for survey in self._surveys.values() for word in survey.path_words or ()}


def _place_of(path: str) -> tuple[str, str]:
    """The folder in which a module is found, and its name there."""
    folder, _, name = path.removesuffix(os.sep + PACKAGE_FILE).rpartition(os.sep)
    return folder, name.rpartition(".")[0] or name


def _folders_around(paths: Iterable[str]) -> set[str]:
    found = set()
    for path in paths:
        while (path := path.rpartition(os.sep)[0]) and path not in found:
            found.add(path)
    return found
