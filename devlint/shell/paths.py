"""Find the file that a word names. A script does not say where it is started, so several places are tried.

A path outside the checkout, or under an unknown variable, is taken for one on another machine. It means the
project's file whose path it ends with.
"""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from devlint.model.paths import as_on_linux, is_within, spelled_from
from devlint.model.shell import is_known

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell

_T = TypeVar("_T")
_MAX_LENGTH = 4096
"""Linux has no longer path."""
_INSTALLED = frozenset(("site-packages", "dist-packages"))


def first_folders(file: Path, root: Path) -> tuple[Path, ...]:
    """A file's own folder, and those around it in the project."""
    return tuple(folder for folder in file.parents if is_within(folder, root))


def after_cd(shell: "Shell", word: str) -> tuple[Path, ...]:
    way = re.sub(r"^(?:\.\.?/)+", "", word)
    if word == "-" or not (is_known(way[:1]) or "/" in way):
        return shell.first_folders
    return _places(shell, word)


def find(shell: "Shell", word: str, look: Callable[[Path], _T | None]) -> _T | None:
    """Where several folders have the file, only the script's own is likely enough."""

    def among(places: Iterable[Path]) -> dict[Path, _T]:
        return {place: result for place in dict.fromkeys(places) if (result := look(place)) is not None}

    places, root = _places(shell, word), shell.around.root
    if mounted := next(filter(None, (among([each]) for each in _mounted(shell, places))), None):
        return next(iter(mounted.values()))
    near = [place for place in places if is_within(place, root)]
    found = among(place for place in near if is_known(str(place)))
    if found and near[0] in found:
        return found[near[0]]
    for place in (each for each in places if each not in near):
        found = found or among(_under_unknown(shell, place)) or among(_endings(shell, place, word))
    return next(iter(found.values())) if len(found) == 1 else None


def anywhere(shell: "Shell", word: str) -> Path | None:
    """The one file that shares the longest ending with a path, which is a folder and a name at least.

    A name alone will do if nothing has said where the command runs.
    """
    parts = tuple(posixpath.normpath(word).lstrip("/").split("/"))
    root, found = shell.around.root, list(shell.around.files_named(parts[-1]))
    is_unplaced = shell.state.folders == shell.first_folders and not word.startswith("/")
    if not (parts[1:] or is_unplaced) or not _INSTALLED.isdisjoint(parts):
        return None
    for count in range(2, len(parts) + 1):
        found = [each for each in found if each.parts[len(root.parts) :][-count:] == parts[-count:]]
        if len(found) < 2:
            break
    return found[0] if len(found) == 1 else None


def in_project(shell: "Shell", word: str) -> tuple[Path, ...]:
    """What a word may name, likeliest first, without looking at any file."""
    root = shell.around.root
    found = (each for place in _places(shell, word) for each in (place, *_under_unknown(shell, place)))
    return tuple(each for each in found if is_within(each, root) and is_known(str(each)))


def _mounted(shell: "Shell", places: Iterable[Path]) -> Iterator[Path]:
    """What a container has at these places. That which was put there last hides the rest."""
    for place in (posixpath.normpath(as_on_linux(each)) + "/" for each in places if shell.mounts):
        for inside, source in reversed(shell.mounts):
            if place.startswith(inside.rstrip("/") + "/") and is_known(rest := place[len(inside) :]):
                yield _normal(source, rest.strip("/"))


def _places(shell: "Shell", word: str) -> tuple[Path, ...]:
    """Those outside the project are on another machine. A way that climbs out of it leads nowhere."""
    root, folders = shell.around.root, shell.state.folders
    if len(word) > _MAX_LENGTH or "\0" in word:
        return ()
    if not is_known(word[:1]):
        return (root / f"/{word}",)  # On Windows, the root gives the drive.
    if word.startswith("/"):
        place = _joined(root, root, word)
        return (place,) if is_within(place, root) or not word.startswith(f"{as_on_linux(root)}/") else ()
    near = (_joined(root, folder, word) for folder in folders if is_within(folder, root))
    far = (folder / word for folder in folders if not is_within(folder, root))
    return tuple(dict.fromkeys((*(place for place in near if is_within(place, root)), *far)))


def _joined(root: Path, folder: Path, word: str) -> Path:
    return spelled_from(root, _normal(folder, word))


@lru_cache(maxsize=4096)
def _normal(folder: Path, word: str) -> Path:
    return Path(os.path.normpath(folder / word))


def _from_first_folders(shell: "Shell", parts: Iterable[str]) -> Iterator[Path]:
    root, way = shell.around.root, "/".join(parts)
    places = (_joined(root, folder, way) for folder in shell.first_folders if is_known(way))
    return (place for place in places if is_within(place, root))


def _under_unknown(shell: "Shell", place: Path) -> Iterator[Path]:
    """In `$ROOT/tools/train.py`, the variable is most likely the script's folder or one around it."""
    _, top, *rest = (*place.parts, "")
    return _from_first_folders(shell, rest) if len(top) == 1 and not is_known(top) else iter(())


def _endings(shell: "Shell", place: Path, word: str) -> Iterator[Path]:
    """Each holds all of a relative word, so that `python -m other.train` never means `train.py`."""
    parts = _normal(place, "").parts[1:]
    is_relative = is_known(word[:1]) and not word.startswith("/")
    shortest = len([part for part in Path(word).parts if part != ".."]) if is_relative else 1
    if not is_relative and len(parts) > 2 and not is_known(parts[-2]):
        return  # `$ROOT/experiments/$NAME/train.py` is one of many.
    if _INSTALLED.isdisjoint(parts):
        for start in range(len(parts) - shortest + 1):
            yield from _from_first_folders(shell, parts[start:])
