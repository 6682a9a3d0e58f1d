"""The library's counterpart of the command's flags."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Values that lie over each project's own settings, as flags do. None leaves the project's value.

    Each field means what the key of that name does. Relative paths start at the working directory.
    """

    select: Sequence[str] | None = None
    extend_select: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    per_file_ignores: Mapping[str, Sequence[str]] | None = None
    exclude: Sequence[str] | None = None
    extend_exclude: Sequence[str] | None = None
    force_exclude: bool | None = None
    affected: bool | None = None
    ignore_noqa: bool | None = None
    baseline: StrPath | None = None
    unsafe_fixes: bool | None = None
    extend_safe_fixes: Sequence[str] | None = None
    extend_unsafe_fixes: Sequence[str] | None = None
    jobs: int | None = None
    no_cache: bool | None = None
    cache_dir: StrPath | None = None
    source_roots: Sequence[StrPath] | None = None
    start_method: Literal["fork", "spawn", "forkserver"] | None = None
    versions: Mapping[str, str] | None = None
    extend_facts: Sequence[StrPath] | None = None
    config: StrPath | None = None
    """A settings file to read in place of each project's own."""
    isolated: bool = False
    """Read no settings file."""
    thorough: bool | None = None
    python: StrPath | None = None
