"""The engine's front door: a project in, findings out."""

import json
import os
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from devlint.model.findings import Applicability, Finding
from devlint.model.project import CACHE_FOLDER, Analysis, Project
from devlint.pipeline.cache.entries import Cache
from devlint.pipeline.cache.files import delete_earlier
from devlint.pipeline.disk import Disk, digest
from devlint.plugins import plugins

_WITHOUT_OUTLINE = "DEVLINT_NO_OUTLINE"
"""Set to parse whole files and walk every script, which is slow and must give the same findings."""

Wanted = Mapping[Finding, Applicability]
"""The findings whose fixes are to be worked out. With `SAFE`, only as long as the fix may be safe."""


def analyse(
    project: Project,
    targets: Collection[Path],
    *,
    overlay: Mapping[Path, bytes] | None = None,
    causes: Collection[Path] = (),
    everywhere: bool = False,
    to_fix: Callable[[Analysis], Wanted] = lambda analysis: {},
    saves_before_choice: bool = False,
    jobs: int | None = None,
    cache_dir: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Analysis:
    """The findings in `targets` and those that depend on `causes`; with `everywhere`, all of them.

    `to_fix` chooses among them once they are known. Fixes are offered only in `targets`.
    `saves_before_choice` is for a choice that analyses the commit before, and so can reuse the results.
    `overlay` holds unsaved contents. Nothing is ignored or suppressed here.
    """
    for folder in filter(None, {cache_dir, project.root / CACHE_FOLDER}):
        delete_earlier(folder)
    disk = Disk(overlay or {})
    use_outline = not os.environ.get(_WITHOUT_OUTLINE)
    context = _context(project, use_outline) if cache_dir else ""
    wanted, leading = set(map(str, targets)), set(map(str, causes))
    files = list(map(str, project.files))
    question: list[object] = [context, files, sorted(wanted), sorted(leading), everywhere]
    if cache_dir and not (overlay or leading) and (everywhere or wanted == set(files)):
        # Each state of a whole project has its own answer, since the hook's next run asks for this one again.
        question = [context, files, list(map(disk.state, files))]
    answers = Cache(cache_dir, f"answer-{digest(json.dumps(question).encode())}", disk)
    if isinstance(known := answers.get("analysis", Analysis), Analysis):
        if not (chosen := to_fix(known)):
            return known
        if isinstance(fixed := answers.get(_key(known, chosen, wanted), Analysis), Analysis):
            return fixed

    from devlint.pipeline.run import Run  # With all that it imports, it is not needed for a cached answer.

    results = _results(cache_dir, context, disk)

    def save_results() -> bool:
        """Not if a fact file has changed meanwhile."""
        if may_keep := cache_dir is not None and context == _context(project, use_outline):
            results.save()
        return may_keep

    with Run(project, overlay or {}, disk, results, jobs, use_outline, progress) as run:
        found = analysis = run.analyse(wanted, leading, everywhere)
        if saves_before_choice:
            save_results()
        if chosen := to_fix(found):
            analysis = run.with_fixes(found, chosen)
    if not save_results():  # That takes much memory, so it waits until the workers have ended.
        return analysis
    seen = {*results.used_dependencies(), *disk.dependencies()}
    states = dict(sorted(seen))
    nothing_changed_meanwhile = len(states) == len(seen) and disk.agrees_with(states)
    if nothing_changed_meanwhile and not analysis.errors:
        answers.put("analysis", found, states)
        if chosen:
            answers.put(_key(found, chosen, wanted), analysis, states)
        answers.save()
    return analysis


def kept_results(project: Project, cache_dir: Path | None, disk: Disk) -> Cache:
    """What earlier runs have worked out."""
    return _results(cache_dir, _context(project, True) if cache_dir else "", disk)


def _results(cache_dir: Path | None, context: str, disk: Disk) -> Cache:
    return Cache(cache_dir, f"results-{context}", disk)


def _key(analysis: Analysis, chosen: Wanted, targets: set[str]) -> str:
    return digest(ascii([list(map(chosen.get, analysis.findings)), sorted(targets)]).encode())


def _context(project: Project, use_outline: bool) -> str:
    """All that a result depends on besides the project's code: settings, pins, facts, plugins and devlint."""
    disk = Disk({})
    parts = (
        _installation(),
        project.root,
        project.source_roots,
        sorted(project.versions.items()),
        project.start_method,
        (project.pythons, sorted(project.script_locks.items()), sorted(project.folder_requirements.items())),
        (project.start_method_is_set, sorted(project.versions_set)),
        project.thorough,
        project.opted_in,
        project.package_folders,
        project.console_scripts,
        sorted(project.import_checkers),
        [(file, disk.state(str(file))) for file in project.fact_files],
        use_outline,
    )
    return digest(ascii(parts).encode())


@cache
def _installation() -> str:
    """Taken once: a language server that outlives an upgrade still runs the old code."""
    own = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(Path(__file__).parents[1])
        for name in names
        if name.endswith(".py")
    )
    files = [*own, *map(str, (*plugins().code_files, *plugins().fact_files))]
    return ascii((sys.version_info[:2], version("libcst"), list(map(Disk({}).state, files))))
