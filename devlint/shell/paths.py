"""Find the file that a word names. A script does not say where it is started, so several places are tried."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from devlint.model.paths import spelled_from
from devlint.model.shell import UNKNOWN_PART, is_known

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell

_T = TypeVar("_T")
_MAX_LENGTH = 4096
"""Linux has no longer path."""


def first_folders(file: Path, root: Path) -> tuple[Path, ...]:
    """A file's own folder, and those around it in the project."""
    return tuple(folder for folder in file.parents if folder.is_relative_to(root))


def after_cd(shell: "Shell", word: str) -> tuple[Path, ...]:
    if word == "-" or not is_known(word[:1]):
        return _places(shell, word) if "/" in word else shell.first_folders
    return _places(shell, word)


def find(shell: "Shell", word: str, look: Callable[[Path], _T | None]) -> _T | None:
    """Where several folders have the file, only the script's own is likely enough."""
    places = _places(shell, word)
    found = [(place, result) for place in places if (result := look(place)) is not None]
    is_clear = len(found) == 1 or (found and found[0][0] == places[0] and is_known(word))
    return found[0][1] if is_clear else None


def _places(shell: "Shell", word: str) -> tuple[Path, ...]:
    folders = shell.state.folders
    if not is_known(word):  # `$ROOT/tools/train.py`
        *before, word = UNKNOWN_PART.split(word)
        if len(before) != 2 or before[0] or not word.startswith("/"):
            return ()
        folders, word = shell.first_folders, word.lstrip("/")
    if len(word) > _MAX_LENGTH or "\0" in word:
        return ()
    if word.startswith("/"):
        folders = (shell.around.root,)  # On Windows, that gives the drive.
    places = (spelled_from(shell.around.root, Path(os.path.normpath(folder / word))) for folder in folders)
    return tuple(dict.fromkeys(place for place in places if place.is_relative_to(shell.around.root)))
