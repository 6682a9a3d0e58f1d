"""Results that are kept between runs, each with the state of every file and folder that it was made from."""

import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from devlint.pipeline.codec import reader, to_json
from devlint.pipeline.disk import Disk, digest

MAX_FILES = 64
MAX_BYTES = 256 * 2**20
_IDLE_ENTRIES = 20_000
"""How many valid entries that a run did not use are kept for the next."""
_MARKERS = {
    ".gitignore": "# Made by devlint.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n# devlint's cache: safe to delete.\n",
}
_SUFFIX = ".devlint.json"


class Cache:
    """One file of entries. An entry lists its dependencies as a set of bits over one table of states."""

    def __init__(self, folder: Path | None, name: str, disk: Disk) -> None:
        self._file = folder and folder / f"{name}{_SUFFIX}"
        self._disk = disk
        self._table: list[tuple[str, str]] = []
        self._entries: dict[str, Any] = {}
        self._load()
        self._positions = {pair: position for position, pair in enumerate(self._table)}
        self._used: set[str] = set()
        self._changed = False

    def _load(self) -> None:
        if self._file is None:
            return
        with suppress(OSError, ValueError, TypeError, RecursionError):
            if not self._file.is_file() or self._file.stat().st_size > MAX_BYTES:
                return
            checksum, _, body = self._file.read_bytes().partition(b"\n")
            if checksum.decode() != digest(body):
                return
            table, entries = json.loads(body)
            stale = sum(
                1 << at
                for at, (dependency, state) in enumerate(table)
                if self._disk.state(dependency) != state
            )
            self._entries = {
                key: (needs, data) for key, (needs, data) in dict(entries).items() if not _bits(needs) & stale
            }
            self._table = [(dependency, state) for dependency, state in table]

    def get(self, key: str, kind: Any) -> Any:
        """The entry as a `kind`, or None if there is none that is still valid."""
        if key not in self._entries:
            return None
        try:
            value = self._entries[key][1]
            value = reader(kind)(value) if isinstance(value, list) else value
        except (TypeError, ValueError):
            return None
        self._used.add(key)
        return value

    def put(self, key: str, value: object, dependencies: Mapping[str, str]) -> None:
        needs = 0
        for pair in dependencies.items():
            if pair not in self._positions:
                self._positions[pair] = len(self._table)
                self._table.append(pair)
            needs |= 1 << self._positions[pair]
        self._entries[key] = _text(needs), value
        self._used.add(key)
        self._changed = True

    def depends_on(self, key: str, path: str) -> bool:
        position = self._positions.get((path, self._disk.state(path)))
        return (
            position is not None
            and key in self._entries
            and bool(_bits(self._entries[key][0]) >> position & 1)
        )

    def used_dependencies(self) -> list[tuple[str, str]]:
        needs = 0
        for key in self._used:
            needs |= _bits(self._entries[key][0])
        return [pair for pair, bit in zip(self._table, bin(needs)[:1:-1], strict=False) if bit == "1"]

    def save(self) -> None:
        """A cache that cannot be written costs only time."""
        if self._file is None or not self._changed:
            return
        idle = [key for key in self._entries if key not in self._used][-_IDLE_ENTRIES:]
        entries = {key: self._entries[key] for key in (*idle, *sorted(self._used))}
        is_cluttered = len(self._table) > 2 * len({dependency for dependency, _ in self._table}) + 1000
        body = json.dumps(
            [[], {}] if is_cluttered else [self._table, entries], default=to_json, separators=(",", ":")
        ).encode()
        with suppress(OSError):
            _write(self._file, digest(body).encode() + b"\n" + body)
            _trim(self._file.parent)


def _text(needs: int) -> str:
    """Most entries depend on one file, so the low zeros are counted rather than written."""
    shift = max((needs & -needs).bit_length() - 1, 0)
    return f"{shift}:{needs >> shift:x}"


def _bits(needs: str) -> int:
    shift, _, rest = str(needs).partition(":")
    return int(rest, 16) << min(int(shift), 10**7)


def _write(file: Path, data: bytes) -> None:
    folder = file.parent
    folder.mkdir(parents=True, exist_ok=True)
    if all(name in _MARKERS or _SUFFIX in name or name.startswith("flake8") for name in os.listdir(folder)):
        for name, text in _MARKERS.items():  # Never hide a folder that holds anything of the user's from git.
            with suppress(FileExistsError), open(folder / name, "x", encoding="ascii") as marker:
                marker.write(text)
    handle, scratch = tempfile.mkstemp(dir=folder, prefix=file.name)
    try:
        with open(handle, "wb") as output:
            output.write(data)
        os.replace(scratch, file)
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def _trim(folder: Path) -> None:
    files = [(entry.stat(), entry.path) for entry in os.scandir(folder) if _SUFFIX in entry.name]
    total = 0
    for count, (status, path) in enumerate(sorted(files, key=lambda file: -file[0].st_mtime), 1):
        total += status.st_size
        if count > MAX_FILES or total > MAX_BYTES:
            os.unlink(path)
