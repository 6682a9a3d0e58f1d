"""A project's files as one run sees them: unsaved contents first, then the disk."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from devlint.ir.resolver import FOLDER
from devlint.sources.text.source import check_file_size
from devlint.sources.text.unreadable import UnreadableFile
from devlint.tree import Listed, tree

EVERY_NAME = "/*" + FOLDER
"""Ends the name of a folder where a result depends on all that is in it, and not only on its modules."""


def digest(data: bytes | memoryview) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:24]


class Disk:
    def __init__(self, overlay: Mapping[Path, bytes]) -> None:
        self.overlay = {str(path): data for path, data in overlay.items()}
        self.tree = tree()
        self._digests: dict[str, str] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._consulted: set[tuple[str, str]] = set()
        self._unsaved: defaultdict[str, set[str]] = defaultdict(set)
        for module in (path for path in overlay if path.suffix == ".py"):
            self._unsaved[str(module.parent)].add(module.name)
            for folder in module.parents:
                if _is_importable(folder.name):
                    self._unsaved[str(folder.parent)].add(folder.name + FOLDER)

    def read(self, path: str) -> bytes:
        """Raises UnreadableFile."""
        if path in self.overlay:
            return self.overlay[path]
        try:
            found = self.tree.locate(path)
            if isinstance(found, bytes):
                check_file_size(path, len(found))
                return found
            status = os.stat(found)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableFile("it is not a regular file")
            check_file_size(path, status.st_size)
            with open(found, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            raise UnreadableFile((error.strerror or str(error)).lower()) from error

    def read_if_any(self, path: str) -> bytes:
        try:
            return self.read(path)
        except UnreadableFile:
            return b""

    def consult(self, path: str) -> bytes:
        """Read a file for a result that no task records the dependencies of. Raises UnreadableFile."""
        data = self.read(path)
        self._consulted.add((path, digest(data)))
        return data

    def listing(self, folder: str) -> frozenset[str]:
        """The modules and folders in a folder that an import can find."""
        if folder not in self._listings:
            names = set(self._unsaved.get(folder, ()))
            with suppress(OSError, ValueError):
                names.update(filter(None, map(_listed_name, self.tree.entries(folder))))
            self._listings[folder] = frozenset(names)
        return self._listings[folder]

    def names_in(self, folder: str) -> list[str]:
        with suppress(OSError, ValueError):
            return sorted(each.name for each in self.tree.entries(folder))
        return []

    def state(self, dependency: str) -> str:
        """A digest of a file's content or, if the name ends in `FOLDER`, of a folder's listing.

        Sizes and times are never trusted.
        """
        if dependency not in self._digests:
            if dependency.endswith(EVERY_NAME):
                data = os.fsencode("\0".join(self.names_in(dependency.removesuffix(EVERY_NAME))))
            elif dependency.endswith(FOLDER):
                data = os.fsencode("\0".join(sorted(self.listing(dependency[:-1]))))
            else:
                try:
                    data = self.read(dependency)
                except UnreadableFile as error:
                    data = f"\0unreadable: {error.cause}".encode()
            self._digests[dependency] = digest(data)
        return self._digests[dependency]

    def dependencies(self) -> list[tuple[str, str]]:
        """The folders that were listed and the files that were consulted, each with its state."""
        return [
            *((folder + FOLDER, self.state(folder + FOLDER)) for folder in self._listings),
            *sorted(self._consulted),
        ]

    def agrees_with(self, states: Mapping[str, str]) -> bool:
        """Whether nothing was seen here in another state."""
        return all(states.get(dependency, state) == state for dependency, state in self._digests.items())


def _is_importable(folder_name: str) -> bool:
    return folder_name.isidentifier() and folder_name != "__pycache__"


def _listed_name(entry: Listed) -> str | None:
    try:
        if entry.name.endswith(".py"):
            return entry.name if entry.is_file() else None
        return entry.name + FOLDER if _is_importable(entry.name) and entry.is_dir() else None
    except OSError:  # a link that leads to itself
        return None
