"""A project's files as one run sees them: unsaved contents first, then the disk."""

import hashlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from devlint.sources.source import MAX_NOTEBOOK_BYTES, UnreadableFile

FOLDER = "/"
"""Ends the name of a folder in a listing, and the key of a dependency on a folder's listing."""


def digest(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:24]


class Disk:
    def __init__(self, overlay: Mapping[Path, bytes]) -> None:
        self.overlay = {str(path): data for path, data in overlay.items()}
        self._digests: dict[str, str] = {}
        self._listings: dict[str, frozenset[str]] = {}

    def read(self, path: str) -> bytes:
        """Raises UnreadableFile."""
        if path in self.overlay:
            return self.overlay[path]
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableFile("it is not a regular file")
            if status.st_size > MAX_NOTEBOOK_BYTES:
                raise UnreadableFile(f"it is larger than the limit of {MAX_NOTEBOOK_BYTES // 2**20} MiB")
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            raise UnreadableFile((error.strerror or str(error)).lower()) from error

    def listing(self, folder: str) -> frozenset[str]:
        """The modules and folders in a folder."""
        if folder not in self._listings:
            names = {os.path.basename(path) for path in self.overlay if os.path.dirname(path) == folder}
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if entry.name.endswith(".py"):
                            names.add(entry.name)
                        elif (
                            entry.name.isidentifier() and entry.name != "__pycache__" and os.path.isdir(entry)
                        ):
                            names.add(entry.name + FOLDER)
            except (OSError, ValueError):
                pass
            self._listings[folder] = frozenset(names)
        return self._listings[folder]

    def state(self, dependency: str) -> str:
        """A digest of a file's content or of a folder's listing. Sizes and times are never trusted."""
        if dependency not in self._digests:
            if dependency.endswith(FOLDER):
                data = "\0".join(sorted(self.listing(dependency[:-1]))).encode(errors="surrogateescape")
            else:
                try:
                    data = self.read(dependency)
                except UnreadableFile as error:
                    data = f"\0unreadable: {error.cause}".encode()
            self._digests[dependency] = digest(data)
        return self._digests[dependency]

    def listings_read(self) -> list[tuple[str, str]]:
        return [(folder + FOLDER, self.state(folder + FOLDER)) for folder in self._listings]
