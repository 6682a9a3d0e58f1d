"""Which files a hint about a library's release holds for."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache

from devlint.pipeline.records import Survey
from devlint.pipeline.survey.import_graph import ImportGraph

_COMMON = 4
"""A release that one in this many of a library's users shows is taken for the whole project."""


class ReleaseHints:
    def __init__(self, surveys: Mapping[str, Survey], graph: ImportGraph) -> None:
        users = Counter(library for survey in surveys.values() for library in survey.hinted_libraries)
        showing: dict[str, dict[str, str]] = defaultdict(dict)
        for path, survey in surveys.items():
            for library, text in survey.hints:
                showing[library][path] = text
        self._in_folder = cache(self._find_in)
        self._folders: dict[str, set[str] | None] = {}
        """One hint for each library, with the folders that it holds in. None for all of them."""
        for library, texts in sorted(showing.items()):
            is_common = len(texts) * _COMMON >= users[library]
            folders = None if is_common else {each.rpartition(os.sep)[0] for each in graph.reaching(texts)}
            self._folders[min(texts.values())] = folders

    def of(self, path: str) -> tuple[str, ...]:
        return self._in_folder(path.rpartition(os.sep)[0])

    def _find_in(self, folder: str) -> tuple[str, ...]:
        return tuple(text for text, folders in self._folders.items() if folders is None or folder in folders)
