"""Path arithmetic that every import repeats, and that `pathlib` is slow at."""

from functools import lru_cache
from pathlib import Path

_KEPT = 8192


@lru_cache(maxsize=_KEPT)
def folder_of(path: Path) -> Path:
    return path.parent


@lru_cache(maxsize=_KEPT)
def package_file(folder: Path) -> Path:
    return folder / "__init__.py"


@lru_cache(maxsize=_KEPT)
def folders_within(path: Path, root: Path) -> tuple[Path, ...]:
    """The folders around a path, innermost first, as far out as `root`."""
    folder = folder_of(path)
    if folder == path or not folder.is_relative_to(root):
        return ()
    return folder, *folders_within(folder, root)
