"""Walk one job, and let the rules judge its events."""

import fnmatch
import gc
import os
import re
from pathlib import Path

from devlint.facts.catalog import Catalog
from devlint.flow import entries, test_runs
from devlint.flow.budget import DISTANT_PROGRAM, FUNCTION, PROGRAM, Budget
from devlint.flow.host import Models
from devlint.flow.walker import Walker
from devlint.model.events import Event, FailsInSpawnedChild
from devlint.model.findings import Edit
from devlint.model.project import Project
from devlint.pipeline.judge.drafts import Drafter
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import Draft, Job, Outcome, Unit, unreadable_finding
from devlint.plugins import Plugins
from devlint.rule_api import Objection, Problem, Rule


class JobRunner:
    def __init__(self, project: Project, workspace: Workspace, catalog: Catalog, plugins: Plugins) -> None:
        self._project = project
        self._workspace = workspace
        self._catalog = catalog
        self._rules = plugins.rules
        self._models = _index(plugins)
        self._problems: dict[tuple[str, object], tuple[Rule, Problem]] = {}
        self._objections: set[tuple[str, str, bool]] = set()
        self._warnings: list[str] = []
        self._visited: set[Unit] = set()
        self._errors: list[str] = []
        self._walkers: list[Walker] = []

    def run(self, job: Job, edits: tuple[Edit, ...]) -> Outcome:
        """All that a walk makes is garbage at its end, so one young collection then is enough."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return self._run(job, edits)
        finally:
            self._problems = {}
            while self._walkers:
                self._walkers.pop().close()
            gc.collect(0)
            if was_collecting:
                gc.enable()

    def _run(self, job: Job, edits: tuple[Edit, ...]) -> Outcome:
        self._problems, self._objections, self._warnings, self._visited = {}, set(), [], set()
        self._errors = []
        self._workspace.start_job(edits)
        try:
            self._walk(job)
            drafter = Drafter(self._project, self._workspace)
            drafts = [drafter.draft(rule, problem) for rule, problem in self._problems.values()]
        except Exception as error:
            if os.environ.get("DEVLINT_TRACEBACK"):
                raise
            return Outcome(errors=(f"{job.path}: internal error: {type(error).__name__}: {error}",))
        for path in sorted(self._workspace.unreadable):
            if fault := self._workspace.fault(path):
                drafts.append(Draft(unreadable_finding(path, fault)))
        return Outcome(
            tuple(drafts),
            tuple(sorted(self._visited)),
            tuple(sorted(self._objections)),
            tuple(self._warnings),
            tuple(self._errors),
            None if edits else job,
        )

    def _walk(self, job: Job) -> None:
        path = Path(job.path)
        w = self._walker(job)
        if job.kind == "functions":
            self._walk_functions(w, job)
            return
        if job.kind == "tests":
            rules = tuple(rule for rule in self._rules if rule.in_test_runs)
            w.judge = lambda event: self._judge(event, rules)
            test_runs.run(w, {Path(file): bool(launches) for file, *launches in job.functions})
            entries.finish(w)
            return
        allowance = PROGRAM if job.is_near_site else DISTANT_PROGRAM
        w.budget = Budget(allowance._replace(modules=FUNCTION.modules) if job.kind == "module" else allowance)
        if job.kind == "module":
            entries.import_file(w, path)
        else:
            entries.run_script(w, path, job.kind == "package script")
        self._finish(w, job.path)
        if w.spawned_with and job.kind != "module" and path.suffix == ".py" and path.name != "__main__.py":
            child = self._walker(job)
            child.judge = lambda event: (
                self._judge(event, self._rules) if isinstance(event, FailsInSpawnedChild) else None
            )
            entries.rerun_in_spawned_child(child, path, job.kind == "package script", w.spawned_with)

    def _walk_functions(self, w: Walker, job: Job) -> None:
        path = Path(job.path)
        w.budget = Budget(FUNCTION)
        w.muted = True  # What the import does by itself is judged at its own entry points.
        module = entries.import_file(w, path)
        w.muted = False
        summary = self._workspace.summary(path)
        for function in job.functions if module and summary else ():
            for chain in summary.functions(function) if module and summary else ():
                w.budget = Budget(FUNCTION)
                with w.aside():
                    entries.call_unseen(w, module, chain)  # type: ignore[arg-type]
                self._finish(w, job.path)

    def _walker(self, job: Job) -> Walker:
        w = Walker(
            self._project, self._workspace, self._catalog.with_hints("\n".join(job.hints)), self._models
        )
        self._walkers.append(w)
        w.judge = lambda event: self._judge(event, self._rules)
        w.caller_may_set_start_method = job.caller_may_set_start_method
        w.idle_triggers = frozenset(job.idle_triggers)
        entries.begin(w, Path(job.path), as_script=job.kind == "script" or not job.path.endswith(".py"))
        return w

    def _finish(self, w: Walker, entry: str) -> None:
        entries.finish(w)
        self._visited |= {(str(path), function) for path, function in w.visited}
        w.visited.clear()
        if site := w.budget.ran_out_at:
            start = Path(os.path.relpath(entry, self._project.root)).as_posix()
            where = site.seen_from(site)
            self._warnings.append(
                f"{where}: the analysis budget for {start} ran out; later calls were not followed"
            )

    def _judge(self, event: Event, rules: tuple[Rule, ...]) -> None:
        for rule in rules:
            for found in self._check(rule, event) if isinstance(event, rule.events) else ():
                if isinstance(found, Objection):
                    self._objections.add((str(found.site.path), found.reason, found.is_doubt))
                    continue
                known = self._problems.get((rule.code, found.site))
                if known is None or _caution(found) > _caution(known[1]):
                    self._problems[rule.code, found.site] = rule, found

    def _check(self, rule: Rule, event: Event) -> list[Problem | Objection]:
        """A rule that raises costs only its own findings."""
        try:
            return list(rule.check(event))
        except Exception as error:
            if os.environ.get("DEVLINT_TRACEBACK"):
                raise
            where = f"rule {rule.code} ({rule.check.__module__})"
            self._errors.append(
                f"{event.site.path}: internal error in {where}: {type(error).__name__}: {error}"
            )
            return []


def _caution(problem: Problem) -> tuple[int, int]:
    """Of two reports of one site, the one with the more cautious fix wins, and then the shorter trace."""
    options = problem.fix if isinstance(problem.fix, tuple) else (problem.fix,)
    return -max((1 + getattr(option, "safe", -1) for option in options), default=0), -len(problem.trace)


def _index(plugins: Plugins) -> Models:
    names = [(name, model.run) for model in plugins.models for name in model.names]
    patterns = [(name.replace("[", "[[]"), run) for name, run in names if "*" in name]
    return Models(
        {name: run for name, run in names if "*" not in name},
        {method: model.run for model in plugins.models for method in model.methods},
        tuple((re.compile(fnmatch.translate(pattern)).match, run) for pattern, run in patterns),
    )
