"""Results that are kept between runs, each with the state of every file and folder that it was made from."""

import json
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from devlint.pipeline.cache import files
from devlint.pipeline.cache.codec import reader, to_json
from devlint.pipeline.cache.redaction import Redactor
from devlint.pipeline.disk import Disk

_IDLE_ENTRIES = 20_000
"""How many valid entries that a run did not use are kept for the next."""
_SPARE_STATES = 1_000
"""A table that has this many more stale states than current ones is begun afresh."""
_Table = tuple[tuple[str, str], ...]


class Cache:
    """One file of entries. An entry lists its dependencies as a set of bits over one table of states."""

    def __init__(self, folder: Path | None, name: str, disk: Disk) -> None:
        self._file = folder and folder / f"{name}{files.SUFFIX}"
        self._disk = disk
        self._redactor = Redactor(disk)
        self._table: list[tuple[str, str]] = []
        self._needs: dict[str, tuple[int, int]] = {}
        self._stored: dict[str, object] = {}
        """The valid entries, as the file has them or will."""
        self._outdated: list[object] = []
        self._values: dict[str, object] = {}
        """The entries that this run has used or made."""
        self._changed = False
        if self._file and (body := files.read(self._file)):
            with suppress(ValueError, TypeError, RecursionError):
                self._load(*json.loads(body))
        self._positions = {pair: position for position, pair in enumerate(self._table)}

    def _load(self, raw_table: object, entries: Any) -> None:
        table: _Table = reader(_Table)(raw_table)
        flags = "".join("0" if self._disk.state(dependency) == state else "1" for dependency, state in table)
        if flags.count("1") > flags.count("0") + _SPARE_STATES:
            return
        stale = int(flags[::-1] or "0", 2)
        needs, stored = {}, {}
        for key, first, text, data in entries:
            bits = int(text, 16)
            if not stale >> first & bits and first + bits.bit_length() <= len(table):
                needs[key], stored[key] = (first, bits), data
            else:
                self._outdated.append(data)
        self._table, self._needs, self._stored = list(table), needs, stored

    def get(self, key: str, kind: Any) -> Any:
        """The entry as a `kind`, or None if there is none that is still valid."""
        if key in self._stored and key not in self._values:
            with suppress(TypeError, ValueError):
                self._values[key] = self._redactor.restored(reader(kind)(self._stored[key]))
        return self._values.get(key)

    def outdated(self, kind: Any) -> list[Any]:
        """The entries of a `kind` that were valid once. They only hint at the work to come."""
        found = []
        for data in self._outdated:
            with suppress(TypeError, ValueError):
                found.append(reader(kind)(data))
        return found

    def put(self, key: str, value: object, dependencies: Mapping[str, str]) -> None:
        for pair in dependencies.items():
            if pair not in self._positions:
                self._positions[pair] = len(self._table)
                self._table.append(pair)
        positions = [self._positions[pair] for pair in dependencies.items()]
        first = min(positions, default=0)  # Most entries depend on one file, so the low zeros are left out.
        self._needs[key] = first, sum(1 << position - first for position in positions)
        self._values[key] = value
        if self._file and (redacted := self._redactor.redacted(value)) is not None:
            self._stored[key], self._changed = redacted, True
        else:
            self._stored.pop(key, None)

    def made_from(self, paths: Container[str]) -> Callable[[str], bool]:
        """A test of whether the entry with a key depends on one of these files."""
        mask = sum(1 << at for at, (dependency, _) in enumerate(self._table) if dependency in paths)

        def depends(key: str) -> bool:
            first, bits = self._needs.get(key, (0, 0))
            return bool(mask >> first & bits)

        return depends

    def used_dependencies(self) -> list[tuple[str, str]]:
        needs = 0
        for first, bits in map(self._needs.__getitem__, self._values):
            needs |= bits << first
        return [pair for pair, bit in zip(self._table, reversed(f"{needs:b}"), strict=False) if bit == "1"]

    def save(self) -> None:
        if self._file is None or not self._changed:
            return
        idle = [(key, data) for key, data in self._stored.items() if key not in self._values]
        used = [(key, self._stored[key]) for key in self._values if key in self._stored]
        kept = [*idle[-_IDLE_ENTRIES:], *used]
        entries = [(key, self._needs[key][0], f"{self._needs[key][1]:x}", value) for key, value in kept]
        body = json.dumps(
            [self._table, entries], default=to_json, separators=(",", ":"), check_circular=False
        )
        files.write(self._file, body.encode())
        self._changed = False
