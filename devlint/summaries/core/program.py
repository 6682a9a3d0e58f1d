"""All that has been worked out about a project, and the files that each result was read from."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from devlint.facts.catalog import Catalog
from devlint.ir import nodes
from devlint.ir.module import ModuleSummary
from devlint.ir.resolver import Found
from devlint.model.bits import positions
from devlint.model.entries import Reading, Setting
from devlint.model.project import Project
from devlint.summaries.core.hooks import Hooks
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.core.steps import Summary

_T = TypeVar("_T")
_BYTES_OF_A_RESULT = 500
_BYTES_OF_A_SUMMARY = 20_000
"""With the parsed function."""
_FADING = 0.9
"""What is left of a file's worth each time that results are dropped."""


class Files(Protocol):
    def summary(self, path: Path) -> ModuleSummary | None: ...

    def module_in(self, folder: Path, name: str) -> Found | None: ...

    def recording(self, seen: dict[str, str]) -> AbstractContextManager[None]: ...

    def depend_on(self, seen: Mapping[str, str]) -> None: ...

    def note_readings(self, readings: Iterable[Reading]) -> None: ...

    def check_interrupt(self) -> None: ...


class _Result(Struct, eq=False):
    depth: int
    """Its place on the stack while it is being worked out."""
    value: Any = None
    files: int = 0
    """A set of bits over `Program._states`."""
    sources: "tuple[Reading | _Result, ...]" = ()
    """What it has read inside functions, and the results that it needs which have read some."""
    size: int = _BYTES_OF_A_RESULT
    is_done: bool = False
    cycle: "_Result | None" = None
    """The outermost result that it needs and that needs it."""

    def rests_on(self, files: int) -> bool:
        """A cycle is dropped whole, or what is made again would not know that it is in one."""
        head = self.cycle
        return bool(self.files & files) or (head is not None and head is not self and head.rests_on(files))


class Program:
    def __init__(self, project: Project, files: Files, catalog: Catalog, setting: Setting) -> None:
        self.project = project
        self.catalog = catalog
        self.setting = setting
        self.hooks = Hooks()
        """Those that each frame begins with."""
        self.size = 0
        """Roughly how many bytes it holds."""
        self.answers: dict[tuple[int, str], bool] = {}
        """What has been asked of conditions, by their key and the question."""
        self._files = files
        self._results: dict[Hashable, _Result] = {}
        self._stack = [_Result(0)]
        self._sources: set[Reading | _Result] = set()
        """Those of the result on top of the stack."""
        self._states: dict[tuple[str, str], int] = {}
        self._pairs: list[tuple[str, str]] = []
        """The keys of `_states`, by position."""
        self._worth = defaultdict[int, float](float)
        """By a file's position: how much the jobs that have needed it rested on, the latest above all."""
        self._held = Counter[int]()
        """The bytes of the results, each under the `bit_length` of its files: the last that was read."""
        self._modules: dict[Hashable, Module] = {}

    def once(self, key: Hashable, work: Callable[[], _T], *, even_in_cycle: bool = False) -> _T | None:
        """The result of some work, which is done the first time.

        None for work that needs itself through other work, wherever the cycle was entered. So no result
        depends on the order in which files are checked.
        """
        result = self._results.get(key)
        if result is not None and result.is_done and result.cycle is None:
            self._stack[-1].files |= result.files
            if result.sources:
                self._sources.add(result)
            return result.value  # type: ignore[no-any-return]
        if result is None:
            result = self._results[key] = _Result(len(self._stack))
            self._stack.append(result)
            for part in key if type(key) is tuple else ():
                if isinstance(part, (Function, Class)):
                    result.files |= part.outer.module.files
                elif type(part) is Module:
                    result.files |= part.files
            outer, self._sources = self._sources, set()
            try:
                result.value, result.is_done = work(), True
            finally:
                result.sources, self._sources = tuple(self._sources), outer
                self._stack.pop()
            result.size += _BYTES_OF_A_SUMMARY * (type(result.value) is Summary)
            self.size += result.size
            self._held[result.files.bit_length()] += result.size
        head = result
        while head.is_done and head.cycle and head.cycle is not head:
            head = head.cycle
        if not head.is_done and (head is not self._stack[-1] or head is not result):
            for each in self._stack[head.depth :]:
                each.cycle = head if each.cycle is None or head.depth < each.cycle.depth else each.cycle
        self._stack[-1].files |= result.files | head.files
        if result.sources or result.cycle:
            self._sources |= {result, head}
        return None if result.cycle and not even_in_cycle else result.value

    def memo(self, key: Hashable, work: Callable[[], _T]) -> _T:
        """The same for work that never needs itself."""
        return self.once(key, work, even_in_cycle=True)  # type: ignore[return-value]

    def module(self, found: Found) -> Module:
        def load() -> Module:
            self._files.check_interrupt()
            file = self._recorded(lambda: self._files.summary(found.path) if found.path else None)
            self._stack[-1].size += 3 * sys.getsizeof(file.source.code) if file else 0
            made = Module(found, file, self._stack[-1].files, self._note_reading)
            if file is None or nodes.Unreadable in map(type, made.body):  # Any edit may mend it.
                made.note_reading()
            return self._modules.setdefault(found.path or found, made)

        return self.once(found.path or found, load) or Module(found, None)

    def module_in(self, folder: Path, name: str) -> Found | None:
        return self.once((folder, name), lambda: self._recorded(lambda: self._files.module_in(folder, name)))

    def note_dependencies(self) -> None:
        """Tell the cache of every file behind the results that were asked for since the last time."""
        files, self._stack[0].files = self._stack[0].files, 0
        sources, self._sources = self._sources, set()
        used, readings = list(positions(files)), list(_readings(sources))
        for at in used:
            self._worth[at] += len(readings)
        self._files.depend_on(dict(self._pairs[at] for at in used))
        self._files.note_readings(readings)

    def _note_reading(self, reading: Reading) -> None:
        self._sources.add(reading)

    def shrink(self, size: int) -> None:
        """Forget all that rests on the files of least worth.

        So a library's long loop, which a few jobs far apart need, outlasts the many models between them.
        """
        excess, lost = self.size - size, 0
        for at in sorted((length - 1 for length in +self._held if length), key=self._worth.__getitem__):
            if excess > 0:
                excess, lost = excess - self._held[at + 1], lost | 1 << at
        for key in [key for key, each in self._results.items() if each.rests_on(lost)]:
            result = self._results.pop(key)
            self.size -= result.size
            self._held[result.files.bit_length()] -= result.size
            result.cycle, result.sources = None, ()
        for key in self._modules.keys() - self._results.keys():
            self._modules.pop(key).release()
        for at in self._worth:
            self._worth[at] *= _FADING
        self.answers.clear()

    def _recorded(self, read: Callable[[], _T]) -> _T:
        seen: dict[str, str] = {}
        with self._files.recording(seen):
            value = read()
        for pair in seen.items():
            if pair not in self._states:
                self._states[pair] = len(self._pairs)
                self._pairs.append(pair)
            self._stack[-1].files |= 1 << self._states[pair]
        return value


def _readings(sources: set[Reading | _Result]) -> Iterator[Reading]:
    seen = set(sources)
    while sources:
        yield from [each for each in sources if type(each) is Reading]
        sources = set().union(*[each.sources for each in sources if type(each) is _Result]) - seen
        seen |= sources
