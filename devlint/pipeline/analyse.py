"""The engine's front door: a project in, findings out."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from importlib.metadata import version
from pathlib import Path

from devlint.model.project import Analysis, Project
from devlint.pipeline.cache import Cache
from devlint.pipeline.disk import Disk, digest
from devlint.pipeline.registry import plugins

_WITHOUT_OUTLINE = "DEVLINT_NO_OUTLINE"
"""Set to parse whole files and walk every script, which is slow and must give the same findings."""


def analyse(
    project: Project,
    targets: Collection[Path],
    *,
    overlay: Mapping[Path, bytes] | None = None,
    affected: bool = False,
    jobs: int | None = None,
    cache_dir: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Analysis:
    """The findings in `targets`; with `affected`, also those whose trace passes through them.

    `overlay` holds unsaved contents. Nothing is selected or suppressed here.
    """
    disk = Disk(overlay or {})
    use_outline = not os.environ.get(_WITHOUT_OUTLINE)
    context = _context(project, disk, use_outline) if cache_dir else ""
    wanted = set(map(str, targets))
    question = json.dumps([list(map(str, project.files)), sorted(wanted), affected])
    answers = Cache(cache_dir, f"{context}-{digest(question.encode())}", disk)
    if isinstance(known := answers.get("analysis", Analysis), Analysis):
        return known

    from devlint.pipeline.run import Run  # With all that it imports, it is not needed for a cached answer.

    results = Cache(cache_dir, context, disk)
    with Run(project, overlay or {}, disk, results, jobs, use_outline, progress) as run:
        analysis = run.analyse(wanted, affected)
    results.save()
    seen = [*results.used_dependencies(), *disk.listings_read()]
    states = dict(seen)
    if not analysis.errors and len(states) == len(set(seen)):  # Otherwise a file changed during the run.
        answers.put("analysis", analysis, states)
        answers.save()
    return analysis


def _context(project: Project, disk: Disk, use_outline: bool) -> str:
    """All that a result depends on besides the project's code: settings, pins, facts, plugins and devlint itself."""
    package = Path(__file__).parents[1]
    own = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(package)
        for name in names
        if name.endswith(".py")
    )
    files = [*own, *map(str, (*plugins().code_files, *plugins().fact_files, *project.fact_files))]
    parts = (
        project.root,
        project.source_roots,
        sorted(project.versions.items()),
        project.start_method,
        sorted(project.import_checkers),
        use_outline,
        version("libcst"),
        [disk.state(file) for file in files],
    )
    return digest(ascii(parts).encode())
