"""How to use a baseline that was just written."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from devlint.linter.plan import ProjectPlan
from devlint.model.paths import label_of
from devlint.reports.report import display_path
from devlint.settings.files import read_settings
from devlint.sources.project.ignoring import Ignoring
from devlint.sources.project.projects import markers_in, repository_of, settings_file


def baseline_advice(
    baseline: Path, plans: Sequence[ProjectPlan], config: Path | None, isolated: bool
) -> Iterator[str]:
    """A line if git would leave it out of a commit, and one for each settings file that does not name it."""
    if rule := _ignoring_rule(baseline):
        yield f"git ignores it, because of {rule}. Add it with `git add --force`."
    flag = f"pass --baseline {shlex.quote(display_path(baseline, Path.cwd()))}"
    if isolated:
        yield f"To use it, {flag}."
        return
    for base in [Path.cwd()] if config else [plan.project.root for plan in plans]:
        markers = markers_in(base)
        file = config or settings_file(base, markers)
        named = read_settings(file, base).get("baseline") if file else None
        if named and os.path.realpath(named) == os.path.realpath(baseline):
            continue
        file = file or base / ("pyproject.toml" if "pyproject.toml" in markers else "devlint.toml")
        table = "under [tool.devlint] " if file.name == "pyproject.toml" else ""
        value = json.dumps(label_of(baseline, base), ensure_ascii=False)
        yield f"To use it, set `baseline = {value}` {table}in {file}, or {flag}."


def _ignoring_rule(file: Path) -> str | None:
    if (top := repository_of(file.parent)) is None:
        return None
    ignoring = Ignoring(top, top, frozenset())
    return ignoring.reason(file) if ignoring.ignores(file.parent, str(file), is_folder=False) else None
