"""Which entry points run on another Python, or with other releases, than the rest of their project."""

from collections.abc import Mapping
from pathlib import Path

from devlint.model.entries import Entry
from devlint.model.project import Project
from devlint.pipeline.records import Runtime, Survey
from devlint.sources.project.manifests import Manifest
from devlint.sources.project.pins import versions_in
from devlint.sources.project.pythons import ANY_PYTHON, admitted_by, narrowed, start_method_of

_AS_THE_PROJECT = Runtime()


def runtime_of(entry: Entry, project: Project, surveys: Mapping[str, Survey]) -> Runtime:
    survey = surveys.get(entry.path) if entry.kind not in ("tests", "console script") else None
    header = survey.header if survey else None
    versions = _of_service(Path(entry.path), project) if entry.kind == "served" else {}
    if header is None and len(project.pythons) <= 1 and not versions:
        return _AS_THE_PROJECT
    path = Path(entry.path)
    pythons = next((project.pythons[each] for each in path.parents if each in project.pythons), ANY_PYTHON)
    if header is not None:
        pythons = narrowed([admitted_by(header.python), pythons])
        lock = Manifest(Path(f"{path}.lock"), list(project.script_locks.get(path, ())))
        versions = versions_in([lock, Manifest(path, list(header.requirements))], pythons)
    method = project.start_method if project.start_method_is_set else start_method_of(pythons)
    return Runtime(
        method if method != project.start_method else None,
        tuple(sorted(pin for pin in versions.items() if pin[0] not in project.versions_set)),
    )


def _of_service(path: Path, project: Project) -> dict[str, str]:
    """Each service has an image of its own, so its folder settles a pin that the project leaves open."""
    folder = next((each for each in path.parents if each in project.folder_requirements), None)
    own = versions_in([Manifest(path, list(project.folder_requirements[folder]))]) if folder else {}
    return {name: pin for name, pin in own.items() if pin and not project.versions.get(name)}


def header_warnings(surveys: Mapping[str, Survey], wanted: set[str]) -> list[str]:
    return [
        f"{path}: cannot read the pins of its `# /// script` block: {survey.header.fault}"
        for path, survey in surveys.items()
        if survey.header and survey.header.fault and path in wanted
    ]
