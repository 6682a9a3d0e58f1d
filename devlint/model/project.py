"""What the analysis is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from devlint.model.cuts import CutEntry
from devlint.model.findings import Finding

CACHE_FOLDER = ".devlint_cache"
"""In a project's root, unless the settings name another."""


class ConsoleScript(NamedTuple):
    """A command that a packaging file declares. It imports `path`, and calls `function` without arguments."""

    path: Path
    function: tuple[str, ...]
    """A global of the module, which need not be defined there, and then attributes."""
    names: tuple[str, ...] = ()


class ScriptHeader(NamedTuple):
    """What a script's `# /// script` block asks for."""

    python: str = ""
    requirements: tuple[str, ...] = ()
    fault: str = ""
    """Why it cannot be read."""


@dataclass(frozen=True)
class Project:
    """A folder of code that is analysed as a whole. Paths are absolute."""

    root: Path
    files: tuple[Path, ...]
    """The scripts and notebooks that may be entry points. Other files are read only when imported."""
    source_roots: tuple[Path, ...] = ()
    """Folders that absolute imports resolve in, besides the root and the script's own folder."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """Normalised distribution name to a PEP 440 specifier such as `==2.1.0` or `>=1.12,<2`."""
    start_method: str = "fork"
    fact_files: tuple[Path, ...] = ()
    import_checkers: frozenset[str] = frozenset()
    """Which of `flake8`, `pylint` and `isort` the project configures: a hoist needs guards for them."""
    thorough: bool = False
    """Walks have no budgets."""
    console_scripts: tuple[ConsoleScript, ...] = ()
    package_folders: tuple[Path, ...] = ()
    """Where an environment's installed packages are. They are read, but never reported on."""
    pythons: Mapping[Path, tuple[str, ...]] = field(default_factory=dict)
    """The series, such as `3.12`, that the code under a folder may run on."""
    script_locks: Mapping[Path, tuple[str, ...]] = field(default_factory=dict)
    """The requirements that are locked for one script."""
    folder_requirements: Mapping[Path, tuple[str, ...]] = field(default_factory=dict)
    start_method_is_set: bool = False
    versions_set: frozenset[str] = frozenset()
    """What the settings or the platform give, no folder and no script overrides."""
    opted_in: tuple[str, ...] = ()
    """The codes of the rules that run although they are off by default."""

    def installed_in(self, path: Path) -> Path | None:
        """The package folder that a file lies in."""
        return next((folder for folder in self.package_folders if path.is_relative_to(folder)), None)


class Coverage(NamedTuple):
    """How much an analysis has looked at. docs/reference/output.md defines each number."""

    files: int = 0
    functions: int = 0
    entry_points: int = 0
    launch_lines: int = 0


@dataclass(frozen=True)
class Analysis:
    findings: tuple[Finding, ...] = ()
    cuts: tuple[CutEntry, ...] = ()
    in_doubt: tuple[Path, ...] = ()
    """The files asked about that may have more findings, because a walk that leads there was cut short."""
    errors: tuple[str, ...] = ()
    """Internal errors, each naming its file. The findings of the other files still stand."""
    warnings: tuple[str, ...] = ()
    """About the configuration files that could not be read."""
    may_suppress: tuple[Path, ...] = ()
    """No other file holds a suppression, so none has to be read again to look for unused ones."""
    coverage: Coverage = Coverage()  # noqa: RUF009 (A tuple.)
