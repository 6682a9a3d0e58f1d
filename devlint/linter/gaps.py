"""What a run left out. A suppression that seems idle may be needed for that."""

from collections.abc import Set
from pathlib import Path

from devlint.linter.given_files import is_code
from devlint.model.paths import label_of
from devlint.model.project import Analysis, Project
from devlint.sources.project.discovery import every_file


def left_out(project: Project, checked: Set[Path], analysis: Analysis) -> str:
    """A clause that names one gap, or nothing after a complete run."""
    if analysis.cuts:
        return f"the analysis of {label_of(analysis.cuts[0].path, project.root)} was cut short"
    if analysis.warnings:
        return "a configuration file could not be read"
    if unread := next((each.path for each in analysis.findings if each.code == "DEV001"), None):
        return f"{label_of(unread, project.root)} could not be read"
    if skipped := min(set(project.files) - checked, default=None) or _unlisted(project.root, checked):
        return f"{label_of(skipped, project.root)} was not checked"
    return ""


def _unlisted(root: Path, checked: Set[Path]) -> Path | None:
    """Code that is excluded, that git ignores, that has no suffix, or that belongs to an inner project."""
    paths = (Path(entry.path) for entry in every_file(root))
    return min((path for path in paths if path not in checked and is_code(path)), default=None)
