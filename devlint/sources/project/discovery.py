"""Walk a folder for the files of one project."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from devlint.model.entries import BATCH_SUFFIXES, LAUNCH_SUFFIXES
from devlint.sources.project.config_text import cause_of
from devlint.sources.project.ignoring import Ignoring
from devlint.sources.project.projects import PACKAGING_FILES, Root, root_below
from devlint.sources.text.launch_files import describes_containers, named_format
from devlint.tree import Listed, tree

PYTHON_SUFFIXES = (".py", ".ipynb")
CODE_SUFFIXES = (*PYTHON_SUFFIXES, *LAUNCH_SUFFIXES)

_SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".bzr"),
        *(".venv", "venv", ".tox", ".nox", ".eggs", ".pixi", ".direnv", "__pypackages__"),
        *("site-packages", "dist-packages", "node_modules"),
        *(".ipynb_checkpoints", "__pycache__", "__MACOSX"),
        *(".devlint_cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
    }
)
_YAML_START = 2**20
"""Bytes. A file of data may be far longer than any manifest."""
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.py|setup\.cfg|(uv|poetry|pdm|pixi|Pipfile|.+\.py)\.lock|Pipfile"
    r"|(pylock|pixi)\.toml|\.python-version"
    r"|(?i:(.*requirements?|constraints).*\.(txt|in))|(environment.*|env([-_.].*)?|.*[-_.]env(ironment)?|conda.*)\.ya?ml"
)


class Listing(Struct):
    """What a walk found. It stops at the folders where other projects begin."""

    files: list[Path] = field(default_factory=list)
    manifests: list[Path] = field(default_factory=list)
    """Packaging, requirements and lock files."""
    nested: list[Root] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The files of code, and the folders, that git's rules left out."""
    excluded: list[str] = field(default_factory=list)
    """The same for the settings."""
    environments: list[Path] = field(default_factory=list)
    """Those that are known by what they hold, and not by their name."""


def list_folder(start: Path, root: Root, is_excluded: Callable[[str], bool]) -> Listing:
    """Walk `start`, a folder of the project at `root`. Links to folders are not followed, as in git."""
    found = Listing()
    ignoring = Ignoring(start, root.path, _SKIPPED_FOLDERS)
    pending = [start]
    while pending:
        folder = pending.pop()
        try:
            entries = {entry.name: entry for entry in tree().entries(folder)}
        except OSError as error:
            found.warnings.append(f"{folder}: skipped this folder: {cause_of(error)}")
            continue
        if folder is not start:
            if _is_environment(entries.__contains__):
                found.environments.append(folder)
                continue
            if (own := root_below(root, folder, entries)) != root:
                found.nested.append(own)
                continue
        in_requirements = folder.name == "requirements"
        for name in sorted(entries):
            entry = entries[name]
            is_folder = _is_real_folder(entry)
            # A lock file that git ignores still says what is installed.
            if not is_folder and (_MANIFEST.fullmatch(name) or (in_requirements and name.endswith(".txt"))):
                found.manifests.append(folder / name)
            wanted = name not in _SKIPPED_FOLDERS if is_folder else _is_code_file(entry)
            if not wanted:
                continue
            if is_excluded(entry.path):
                found.excluded.append(entry.path)
            elif ignoring.ignores(folder, entry.path, is_folder):
                found.ignored += [entry.path] * (not is_folder or _holds_anything(entry.path))
            elif is_folder:
                pending.append(folder / name)
            else:
                found.files.append(folder / name)
    return found


def ignored_code(start: Path, root: Root, found: Listing) -> str | None:
    """Says which rule hid code from a walk, by one example."""
    for entry in map(Path, found.ignored):
        inside = (Path(each.path) for each in every_file(entry) if _is_code_file(each))
        if code := next(inside, None) if os.path.isdir(entry) else entry:
            ignoring = Ignoring(start, root.path, _SKIPPED_FOLDERS)
            if rule := ignoring.reason(entry) or ignoring.reason(code):
                return f"{rule} ignores {code}"
    return next((f"{each} is taken for a virtual or conda environment" for each in found.environments), None)


def every_file(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Of any kind, and whatever the settings and git say, but not those of environments and caches."""
    pending = [str(folder)]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as listing:
            entries = list(listing)
            if not _is_environment({entry.name for entry in entries}.__contains__):
                inner = (entry for entry in entries if _is_real_folder(entry))
                pending += (entry.path for entry in inner if entry.name not in _SKIPPED_FOLDERS)
                yield from (entry for entry in entries if entry.is_file())


def is_in_skipped_folder(path: Path, root: Path) -> bool:
    """Whether a walk from `root` would stop before `path` whatever the settings say."""
    return any(
        folder.name in _SKIPPED_FOLDERS or _is_environment(partial(_holds, folder))
        for folder in (path, *path.parents)[: len(path.parts) - len(root.parts)]
    )


def _is_environment(holds: Callable[[str], bool]) -> bool:
    """A project in which someone ran `virtualenv .` is still a project."""
    return any(map(holds, _ENVIRONMENT_MARKS)) and not any(map(holds, PACKAGING_FILES))


def _holds(folder: Path, name: str) -> bool:
    return os.path.exists(folder / name)


def _holds_anything(folder: str) -> bool:
    """git lists no empty folder, though no rule ignores it."""
    with suppress(OSError), os.scandir(folder) as listing:
        return any(listing)
    return True


def _is_real_folder(entry: Listed) -> bool:
    """To Python, a junction is a folder and no link, though it can form a loop."""
    is_folder = entry.is_dir(follow_symlinks=False)
    if sys.platform == "win32" and is_folder and isinstance(entry, os.DirEntry):
        return entry.stat(follow_symlinks=False).st_reparse_tag != stat.IO_REPARSE_TAG_MOUNT_POINT
    return is_folder


def _is_code_file(entry: Listed) -> bool:
    try:
        if entry.name.endswith(CODE_SUFFIXES):
            return entry.is_file()
        may_be_one = entry.name.endswith(BATCH_SUFFIXES) or named_format(entry.name) is not None
        return may_be_one and entry.is_file() and is_other_launch_file(entry.path)
    except OSError:  # a link that leads to itself
        return False


def is_other_launch_file(path: str | Path) -> bool:
    """Whether it is one, though it has none of the usual suffixes of shell."""
    is_batch = os.fspath(path).endswith(BATCH_SUFFIXES)
    if (found := named_format(os.path.basename(path))) != "yaml" and not is_batch:
        return found is not None
    try:
        if not isinstance(data := tree().locate(path), bytes):
            with open(data, "rb") as file:
                data = file.read(_YAML_START)
    except OSError:
        return False
    return b"\n#SBATCH" in data[:_YAML_START] if is_batch else describes_containers(data[:_YAML_START])
