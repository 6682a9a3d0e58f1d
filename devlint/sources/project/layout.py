"""Where a project's imports resolve, and which tools check them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from devlint.sources.project.config_text import read_config_or_nothing
from devlint.sources.project.manifests import Manifest
from devlint.sources.project.projects import Reason, Root, is_packaging_file, repository_of
from devlint.tree import tree

# pycodestyle and autopep8 act on E402, so they need flake8's guard.
_CHECKERS = {"flake8": "flake8|pycodestyle|autopep8", "pylint": "pylint", "isort": "isort"}
_OWN_FILES = {
    "flake8": (".flake8", ".pycodestyle"),
    "pylint": (".pylintrc", "pylintrc", ".pylintrc.toml", "pylintrc.toml"),
    "isort": (".isort.cfg",),
}
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", ".pre-commit-config.yaml")


def source_roots(root: Root, manifests: Sequence[Manifest]) -> list[Path]:
    """The folders besides the root that absolute imports resolve in, the outermost first."""
    found = [_src_layout(root.path)]
    if root.reason is Reason.LOOSE and _is_package(root.path):
        found.append(next((folder for folder in root.path.parents if not _is_package(folder)), root.path))
    for manifest in sorted(manifests, key=lambda manifest: (len(manifest.path.parts), manifest.path)):
        folder = manifest.path.parent
        # Inside a package, `setup.py` builds at most an extension.
        is_inner = manifest.path.name == "setup.py" and folder != root.path and _is_package(folder)
        if not is_inner and is_packaging_file(manifest.path):
            found += [Path(os.path.normpath(folder / name)) for name in manifest.package_folders]
            found += [folder, _src_layout(folder)]
    return [folder for folder in dict.fromkeys(found) if folder != root.path and tree().is_dir(folder)]


def import_checkers(root: Path) -> frozenset[str]:
    """Which of flake8, pylint and isort the project, or the repository around it, configures."""
    folders = {root, repository_of(root) or root}
    shared = "\n".join(read_config_or_nothing(folder / name) for folder in folders for name in _SHARED_FILES)
    return frozenset(
        checker
        for checker, tools in _CHECKERS.items()
        if re.search(rf"""^[ \t]*(\[(tool[.:])?({tools})[].]|(- +)?id: *["']?({tools})\b)""", shared, re.M)
        or any(tree().exists(folder / name) for folder in folders for name in _OWN_FILES[checker])
    )


def _src_layout(folder: Path) -> Path:
    """`src`, unless it is itself the package."""
    return folder if _is_package(folder / "src") else folder / "src"


def _is_package(folder: Path) -> bool:
    return tree().exists(folder / "__init__.py")
