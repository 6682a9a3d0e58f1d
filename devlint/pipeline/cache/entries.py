"""Results that are kept between runs, each with the state of every file and folder that it was made from."""

import json
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, convert

from devlint.ir.fingerprints import fingerprint
from devlint.model.bits import positions
from devlint.model.entries import Reading
from devlint.pipeline.cache import files
from devlint.pipeline.cache.codec import encoded, reader
from devlint.pipeline.cache.redaction import Redactor
from devlint.pipeline.disk import Disk, digest
from devlint.pipeline.records import mark_of

_IDLE_ENTRIES = 20_000
"""How many valid entries that a run did not use are kept for the next."""
_SPARE_STATES = 1_000
"""A table that has this many more stale states than current ones is begun afresh."""
_MOST_EDITED = 16
"""With more changed files, none is looked into."""
_Stored = tuple[str, dict[str, Raw], list[tuple[str, int, str, str | None, Raw]]]
"""The table, the fingerprints and the entries. The table is JSON of its own, which can spell any name."""
Touched = Callable[[str, str, Collection[str]], set[Reading] | None]
"""See `Tasks.touched`."""


class _Entry(Struct, frozen=True, gc=False):
    first: int
    bits: int
    """Its dependencies: positions in the table, from `first` on. Most entries have one, so that is short."""
    readings: str | None
    """If it can outlast an edit: the mark of each reading that it rests on."""
    data: Any
    """The `Raw` that the file has, or else what it will have. None if it may not be stored."""

    def among(self, positions: int) -> int:
        return positions >> self.first & self.bits


class Cache:
    """One file of entries. An entry lists its dependencies as a set of bits over one table of states."""

    def __init__(self, folder: Path | None, name: str, disk: Disk) -> None:
        self._file = folder and folder / f"{name}{files.SUFFIX}"
        self._disk = disk
        self._redactor = Redactor(disk)
        self._table: list[tuple[str, str]] = []
        self._stale = 0
        self._fingerprints: dict[str, Raw] = {}
        """By a file's state."""
        self._entries: dict[str, _Entry] = {}
        self._outdated: dict[str, _Entry] = {}
        self._values: dict[str, object] = {}
        """The entries that this run has used or made."""
        self._changed = False
        if self._file and (body := files.read(self._file)):
            with suppress(ValueError, TypeError, RecursionError):
                self._load(*reader(_Stored)(body))
        self._positions = {pair: position for position, pair in enumerate(self._table)}

    def _load(self, spelled: str, fingerprints: dict[str, Raw], entries: Any) -> None:
        table = convert(json.loads(spelled), list[tuple[str, str]])
        flags = "".join("0" if self._disk.state(dependency) == state else "1" for dependency, state in table)
        if flags.count("1") > flags.count("0") + _SPARE_STATES:
            return
        stale = int(flags[::-1] or "0", 2)
        valid, outdated = dict[str, _Entry](), dict[str, _Entry]()
        for key, first, bits, readings, data in entries:
            entry = _Entry(first, int(bits, 16), readings, data)
            if 0 <= first <= len(table) - entry.bits.bit_length():
                (outdated if entry.among(stale) else valid)[key] = entry
        self._fingerprints = fingerprints
        self._table, self._stale, self._entries, self._outdated = table, stale, valid, outdated

    def outlast_edits(self, touched_in: Touched) -> None:
        """Take back the entries that have read nothing that the edits of some files have touched."""
        hopeful = {key: each for key, each in self._outdated.items() if each.readings is not None}
        changed = list(positions(self._stale & _needed_by(hopeful.values())))
        paths = {path for path, _ in self._table if path.endswith(".py")}
        touched: dict[int, set[str]] = {}
        for at in changed if len(changed) <= _MOST_EDITED else ():
            path, state = self._table[at]
            before = self._fingerprints.get(state)
            if before and path in paths and (found := touched_in(path, bytes(before)[1:-1].decode(), paths)):
                touched[at] = set(map(mark_of, found))
        for key, entry in hopeful.items() if touched else ():
            own = [entry.first + at for at in positions(entry.among(self._stale))]
            readings = str(entry.readings).split()
            if all(at in touched and touched[at].isdisjoint(readings) for at in own):
                self._entries[key], self._changed = self._outdated.pop(key), True
        for at in touched:  # No entry that is kept needs the old state any more.
            path, state = self._table[at]
            self._positions.pop((path, state), None)
            self._table[at] = path, self._disk.state(path)
            self._positions[self._table[at]] = at

    def get(self, key: str, kind: Any) -> Any:
        """The entry as a `kind`, or None if there is none that is still valid."""
        if key not in self._values and (entry := self._entries.get(key)) and entry.data:
            with suppress(TypeError, ValueError):
                self._values[key] = self._redactor.restored(reader(kind)(entry.data))
        return self._values.get(key)

    def outdated(self, kind: Any) -> list[Any]:
        """The entries of a `kind` that were valid once. They only hint at the work to come."""
        found = []
        for entry in self._outdated.values():
            with suppress(TypeError, ValueError):
                found.append(reader(kind)(entry.data or b""))
        return found

    def put(
        self, key: str, value: object, dependencies: Mapping[str, str], readings: str | None = None
    ) -> None:
        found = list(map(self._position, dependencies.items()))
        first = min(found, default=0)
        stored = self._redactor.redacted(value) if self._file else None
        self._entries[key] = _Entry(first, sum(1 << at - first for at in found), readings, stored)
        self._values[key] = value
        self._changed |= stored is not None

    def _position(self, dependency: tuple[str, str]) -> int:
        if dependency not in self._positions:
            self._positions[dependency] = len(self._table)
            self._table.append(dependency)
        return self._positions[dependency]

    def made_from(self, paths: Container[str]) -> Callable[[str], bool]:
        """A test of whether the entry with a key depends on one of these files."""
        mask = sum(1 << at for at, (dependency, _) in enumerate(self._table) if dependency in paths)
        return lambda key: key in self._entries and bool(self._entries[key].among(mask))

    def used_dependencies(self) -> list[tuple[str, str]]:
        return [self._table[at] for at in positions(_needed_by(map(self._entries.__getitem__, self._values)))]

    def save(self) -> None:
        if self._file is None or not self._changed:
            return
        idle = [key for key in self._entries if key not in self._values][-_IDLE_ENTRIES:]
        kept = {key: each for key in (*idle, *self._values) if (each := self._entries[key]).data is not None}
        entries = [
            (key, each.first, f"{each.bits:x}", each.readings, data)
            for key, each in kept.items()
            if (data := each.data if type(each.data) is Raw else encoded(each.data))
        ]
        fingerprints = dict(
            self._fingerprints_for(each for each in kept.values() if each.readings is not None)
        )
        if body := encoded([json.dumps(self._table), fingerprints, entries]):
            files.write(self._file, memoryview(body))
        self._changed = False

    def _fingerprints_for(self, entries: Iterable[_Entry]) -> Iterator[tuple[str, Raw]]:
        for path, state in map(self._table.__getitem__, positions(_needed_by(entries))):
            if state not in self._fingerprints and path.endswith(".py"):
                data = self._disk.read_if_any(path)
                if digest(data) == state:
                    self._fingerprints[state] = Raw(f'"{fingerprint(data)}"'.encode())
            if state in self._fingerprints:
                yield state, self._fingerprints[state]


def _needed_by(entries: Iterable[_Entry]) -> int:
    return reduce(or_, (each.bits << each.first for each in entries), 0)
