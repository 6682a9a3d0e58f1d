"""Which project a folder belongs to."""

import os
import re
from collections.abc import Container
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import tomli

from devlint.sources.project.config_text import read_config_or_nothing
from devlint.tree import tree

PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_MARKERS = (".git", "devlint.toml", *PACKAGING_FILES)
_BUILDS = re.compile(r"(?m)\b(?:setuptools|distutils|skbuild)\b|^(?:\w+\.)?setup\(\s*\w+\s*=")


class Reason(Enum):
    """Why a folder is a project's root, the strongest first."""

    MARKED = auto()
    """It has devlint settings or `.git`."""
    PACKAGED = auto()
    WORKING_DIRECTORY = auto()
    LOOSE = auto()
    """Nothing claims it, so it is a project of just the files directly in it."""


class Root(NamedTuple):
    path: Path
    reason: Reason


def root_below(above: Root | None, folder: Path, names: Container[str]) -> Root:
    """The root of `folder`, which holds `names`, given the root of its parent."""
    if ".git" in names or settings_file(folder, names):
        return Root(folder, Reason.MARKED)
    if above and above.reason in (Reason.MARKED, Reason.PACKAGED):
        return above
    if any(name in names and is_packaging_file(folder / name) for name in PACKAGING_FILES):
        return Root(folder, Reason.PACKAGED)
    if above and above.reason is Reason.WORKING_DIRECTORY:
        return above
    return Root(folder, Reason.WORKING_DIRECTORY if _is_working_directory(folder) else Reason.LOOSE)


def is_packaging_file(path: Path) -> bool:
    """A module that happens to be called `setup.py` has code, but none that builds a distribution."""
    if path.name != "setup.py":
        return path.name in PACKAGING_FILES
    text = read_config_or_nothing(path)
    return not text.strip() or _BUILDS.search(text) is not None


class Roots:
    """Finds the roots of folders, looking at each folder once."""

    def __init__(self) -> None:
        self._known: dict[Path, Root] = {}

    def of(self, folder: Path) -> Root:
        if folder not in self._known:
            above = None
            for step in (*reversed(folder.parents), folder):
                if step not in self._known:
                    self._known[step] = root_below(above, step, markers_in(step))
                above = self._known[step]
        return self._known[folder]


def markers_in(folder: Path) -> set[str]:
    return {name for name in _MARKERS if tree().exists(folder / name)}


def settings_file(folder: Path, names: Container[str]) -> Path | None:
    if "devlint.toml" in names:
        return folder / "devlint.toml"
    if "pyproject.toml" in names and _has_devlint_table(folder / "pyproject.toml"):
        return folder / "pyproject.toml"
    return None


def repository_of(folder: Path) -> Path | None:
    """The top of the git work tree that holds `folder`."""
    return next((above for above in (folder, *folder.parents) if tree().exists(above / ".git")), None)


def _has_devlint_table(pyproject: Path) -> bool:
    text = read_config_or_nothing(pyproject)
    if "devlint" not in text:
        return False
    try:
        tools = tomli.loads(text).get("tool")
    except (ValueError, RecursionError):
        # Broken settings must be reported, but a file that holds none is not ours to refuse.
        return bool(re.search(r"""tool["' ]*\.["' ]*devlint""", text))
    return isinstance(tools, dict) and "devlint" in tools


def _is_working_directory(folder: Path) -> bool:
    try:
        return os.path.samefile(folder, os.curdir)
    except OSError:
        return False
