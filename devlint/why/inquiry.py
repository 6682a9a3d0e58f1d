"""Set up both analyses for questions about one file. The cache is read, and never written."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.ir.module import ModuleSummary
from devlint.linter.plan import ProjectPlan
from devlint.model.entries import Entry
from devlint.model.errors import DevlintError
from devlint.model.sites import Site
from devlint.pipeline.analyse import kept_results
from devlint.pipeline.disk import Disk
from devlint.pipeline.judge.jobs import JobRunner
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import Job
from devlint.pipeline.run import Run
from devlint.pipeline.survey.site_search import Sites
from devlint.pipeline.survey.surveyor import Surveyor
from devlint.plugins import plugins
from devlint.reports.report import display_path
from devlint.rule_api import Trigger
from devlint.summaries import Program
from devlint.walk import entries


class Inquiry(JobRunner):
    """It takes the statement in question for a site, so that no walk skips the way there."""

    def __init__(self, plan: ProjectPlan, path: Path, unsaved: Mapping[Path, bytes]) -> None:
        self.path, self.project = path, plan.project
        self.statement: nodes.Statement | None = None
        disk = Disk(unsaved)
        cache = kept_results(plan.project, plan.cache_dir, disk)
        with Run(plan.project, unsaved, disk, cache, plan.options.jobs, True, None) as run:
            self.surveyed = run.survey({str(path)}, set(), False)
        catalog, triggers = run.tasks.catalog, run.tasks.triggers
        self._search = Surveyor(triggers, catalog.libraries, catalog.variable_names).search
        self._own_trigger = len(triggers)
        workspace = Workspace(plan.project, disk, self._sites, use_outline=True, processes=1)
        super().__init__(plan.project, workspace, catalog, plugins(), (*triggers, Trigger(())))

    @property
    def file(self) -> ModuleSummary:
        if file := self._workspace.summary(self.path):
            return file
        fault = self._workspace.fault(self.path)
        raise DevlintError(f"{self.path}: cannot read this file" + (f": {fault.cause}" if fault else ""))

    def statements(self) -> Iterator[nodes.Statement]:
        """Those of the file that run, in the order of the text."""
        return _statements(self.file.body)

    def offset(self, site: Site) -> int:
        return self.file.source.line_starts[site.statement.line - 1] + site.statement.column

    def _sites(self, file: ModuleSummary) -> Sites:
        own = self.statement if file.source.path == self.path else None
        return (*self._search.sites(file), *([(self._own_trigger, self.offset(own))] if own else ()))

    def candidates(self) -> list[Job]:
        """The entry points that the effect index cannot rule out, with the nearest programs first."""
        surveys, found = self.surveyed.surveys, []
        for job in self.surveyed.entry_points.every():
            (may,) = self.prospects((job,))
            is_program = job.kind == "console script" or surveys[job.path].has_main_guard
            # The index looks for no site in an import statement.
            is_named = self._own_trigger in may.triggers or type(self.statement) is nodes.Import
            if is_named or surveys[job.path].runs or (is_program and (may.reflects or may.edits_imports)):
                found.append(
                    ((not is_named, job.path != str(self.path), not is_program, job.path.count("/")), job)
                )
        return [job for _, job in sorted(found, key=lambda pair: pair[0])]

    def host(self, job: Job, start_over: Callable[[], None]) -> entries.Host:
        return replace(self._host(job), judge=lambda event: None, start_over=start_over)

    def program(self, path: Path) -> Program:
        """With no summary made yet."""
        job = self.surveyed.definitions.job(str(path))
        return Program(self.project, self._workspace, self._catalog_of(job), job.setting)

    def launched(self) -> list[Entry]:
        return [entry for outcome in self.surveyed.outcomes.values() for entry in outcome.launched]


def place_of(path: str | Path, cell: int | None = None, line: int | None = None) -> str:
    parts = (display_path(Path(path), Path.cwd()), cell and f"cell {cell}", line)
    return ":".join(str(each) for each in parts if each)


def at(site: Site) -> str:
    return place_of(site.path, *site.location[:2])


def _statements(block: nodes.Block) -> Iterator[nodes.Statement]:
    for each in block:
        if isinstance(each, nodes.FunctionDef):
            yield from _statements(each.code.body if each.code else ())
        elif isinstance(each, nodes.ClassDef):
            yield from _statements(each.body)
        elif isinstance(each, nodes.LongAssign):
            yield from each.load()
        elif not isinstance(each, nodes.Unreadable):
            yield each
            for inner in nodes.nested_blocks(each):
                yield from _statements(inner)
