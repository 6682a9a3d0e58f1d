"""Share an effect index among all the walks whose search paths give its imports the same meaning."""

from pathlib import Path

from devlint.index.effects import Vocabulary
from devlint.index.graph import EffectIndex, Shared
from devlint.index.texts import Texts
from devlint.ir.resolver import Found, SearchPath

_KEPT = 32
"""How many indexes are kept. Each round of entry points needs them again, and one takes seconds to build."""
_RECENT = 4
"""This many of the most recent indexes are always kept, however small they are."""
_LARGE = 100
"""Files. Such an index is not lent to a program that has no use for it, whose imports could spoil it."""
_Sightings = dict[str, tuple[tuple[Found, bool], ...]]
"""For each top-level name on a search path: its modules in order, and whether each is in the front."""


class Indexes:
    def __init__(self, root: Path, texts: Texts, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.shared = Shared(root, texts, vocabulary)
        self._texts = texts
        self._recent: list[EffectIndex] = []
        self._sightings: dict[SearchPath, tuple[_Sightings, dict[str, str]]] = {}
        self._current: EffectIndex | None = None

    def on(self, path: SearchPath) -> EffectIndex:
        if self._current is None or (
            self._current.search_path is not path and self._current.search_path != path
        ):
            self.note_dependencies()
            new = self._visible(path)
            self._texts.depend_on(self._sightings[path][1])
            index = next((each for each in self._recent if self._serves(each, path, new)), None)
            index = self._current = index or EffectIndex(self.shared, path)
            index.search_path = path
            self._recent = [index, *(each for each in self._recent if each is not index)]
            for idle in self._recent[2:3]:
                idle.rest()
            if len(self._recent) > _KEPT:  # The many small ones of scripts must not push out a library's.
                self._recent.remove(min(self._recent[_RECENT:], key=lambda each: each.size))
        return self._current

    def note_dependencies(self) -> None:
        """Make the running job depend on all that the answers so far were read from."""
        if self._current:
            for seen in self._current.dependencies():
                self._texts.depend_on(seen)
            self._current.used, self._current = 0, None

    def _serves(self, index: EffectIndex, path: SearchPath, new: _Sightings) -> bool:
        old = self._visible(index.search_path)
        return old is new or (
            index.search_path.installed == path.installed
            and all(old.get(name) == new.get(name) for name in index.looked_up & {*old, *new})
            and (
                index.size < _LARGE
                or not index.homes.isdisjoint((*path.front, *path.back, *path.front[0].parents))
                or any(index.covers(module) for modules in new.values() for module, _ in modules)
            )
        )

    def _visible(self, path: SearchPath) -> _Sightings:
        if path not in self._sightings:
            found: _Sightings = {}
            with self._texts.recording(seen := dict[str, str]()):
                for folder in dict.fromkeys((*path.front, *path.back)):
                    for name in self._texts.modules_in(folder):
                        if module := self._texts.module_in(folder, name):
                            found[name] = (*found.get(name, ()), (module, folder in path.front))
            self._sightings[path] = found, seen
        return self._sightings[path][0]
