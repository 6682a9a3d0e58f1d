"""The work that can be handed to another process. Arguments and results are plain data."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.facts.catalog import Catalog
from devlint.facts.load import load_library
from devlint.fixes import CannotFix, plan_edits
from devlint.fixes.stored import StoredIntent, restore
from devlint.ir.fingerprints import fingerprint, hunks
from devlint.ir.outline import Outline
from devlint.model.entries import ALL_NAMES, ALL_WORDS, INDEX, Followed, Prospect, QualifiedName, Reading
from devlint.model.facts import Library
from devlint.model.findings import Edit
from devlint.model.project import Project
from devlint.pipeline.disk import Disk, digest
from devlint.pipeline.judge.workspace import Workspace
from devlint.pipeline.records import (
    Distribution,
    Job,
    Outcome,
    Plan,
    Proof,
    Survey,
    mark_of,
    unreadable_finding,
)
from devlint.pipeline.survey.distributions import loaded_with, read_distribution
from devlint.pipeline.survey.surveyor import Surveyor
from devlint.pipeline.survey.triggers import all_triggers
from devlint.plugins import plugins
from devlint.rule_api import Trigger
from devlint.sources.text.source import load_source
from devlint.sources.text.unreadable import UnreadableFile
from devlint.tree import Tree, reading

if TYPE_CHECKING:
    from devlint.pipeline.judge.jobs import JobRunner

Dependencies = dict[str, str]


@lru_cache(maxsize=1)
def _shipped_libraries(paths: tuple[Path, ...]) -> tuple[Library, ...]:
    return tuple(load_library(path, is_trusted=not plugins().has_other_packages) for path in paths)


@lru_cache(maxsize=1)
def _shipped_catalog(paths: tuple[Path, ...], versions: tuple[tuple[str, str], ...]) -> Catalog:
    """The language server and each pass of `--fix` check one project again and again."""
    return Catalog(_shipped_libraries(paths), dict(versions))


class _Others:
    """See `index/edits.py`."""

    def __init__(self, disk: Disk, files: Collection[str], edited: str) -> None:
        self._disk, self._files, self._edited = disk, files, edited
        self._defined: dict[str, bool] = {}

    def may_define(self, name: str) -> bool:
        if name not in self._defined:
            pattern = re.compile(rf"(?:def|class)\s+{name}\b".encode())
            texts = map(self._disk.read_if_any, self._files)
            self._defined[name] = any(name.encode() in each and pattern.search(each) for each in texts)
        return self._defined[name]

    def may_mention(self, name: str) -> bool:
        others = (each for each in self._files if each != self._edited)
        return any(name.encode() in each for each in map(self._disk.read_if_any, others))


class Tasks:
    """Each returns its result, and the state of every file and folder that the result depends on.

    One that can outlast an edit also returns its readings.
    """

    def __init__(
        self,
        project: Project,
        overlay: Mapping[Path, bytes],
        use_outline: bool,
        processes: int = 1,
        files: Tree | None = None,
    ) -> None:
        self._project = project
        with reading(files or Tree()):
            self._disk = Disk(overlay)
            own_libraries = tuple(map(load_library, project.fact_files))
        self._workspace = Workspace(
            project,
            self._disk,
            lambda file: self._surveyor.search.sites(file),
            use_outline=use_outline,
            processes=processes,
        )
        shipped = _shipped_catalog(plugins().fact_files, tuple(project.versions.items()))
        libraries = (*shipped.libraries, *own_libraries)
        self.catalog = Catalog(libraries, project.versions) if own_libraries else shipped
        self._plugins = plugins().running(project.opted_in)
        self.triggers: tuple[Trigger, ...] = all_triggers(self._plugins, libraries)

    def survey(self, path: str) -> tuple[Survey, Dependencies]:
        try:
            data = self._disk.read(path)
        except UnreadableFile as fault:
            return Survey(fault=unreadable_finding(Path(path), fault)), {path: self._disk.state(path)}
        return self._surveyor.survey(Path(path), data), {path: digest(data)}

    def mentions(
        self, path: str, asked: tuple[tuple[str, str], ...]
    ) -> tuple[tuple[tuple[QualifiedName, ...], ...], Dependencies]:
        """For each pair of names: the functions that use the first, if the file holds the second too."""
        try:
            data = self._disk.read(path)
            present = [name.encode() in data and also.encode() in data for name, also in asked]
            source = load_source(Path(path), data) if any(present) else None
        except UnreadableFile:
            return (), {path: self._disk.state(path)}
        outline = source and Outline(source.code, source.blocks)
        found = (
            tuple(sorted(outline.users(name))) if outline and is_there else ()
            for (name, _), is_there in zip(asked, present, strict=True)
        )
        return tuple(found), {path: digest(data)}

    def distribution(self, package: str, record: str) -> tuple[Distribution, Dependencies]:
        """An installed package is taken to be unchanged for as long as its `record` is."""
        return read_distribution(package, record), {record: self._disk.state(record)}

    def loaded(
        self, package: str, record: str, modules: tuple[str, ...]
    ) -> tuple[tuple[str, ...], Dependencies]:
        return loaded_with(package, modules), {record: self._disk.state(record)}

    def prospects(self, path: str, jobs: tuple[Job, ...]) -> tuple[tuple[Prospect, ...], Dependencies, str]:
        """What each of some entry points near `path` may do."""
        return self._runner.prospects(jobs), self._workspace.looked_at, mark_of(INDEX)

    def walk(
        self, path: str, job: Job, edits: tuple[Edit, ...], followed: Followed = ()
    ) -> tuple[Outcome, Dependencies, str | None]:
        """Walk a job, on files as they would be after some edits."""
        outcome, workspace = self._runner.run(job, edits, followed), self._workspace
        if edits or not workspace.use_outline:
            return outcome, workspace.looked_at, None
        readings = {*workspace.readings, *(Reading(each, name=ALL_NAMES) for each in job.entry.test_files)}
        if job.kind == "definitions":
            readings.add(Reading(path, word=ALL_WORDS))
        else:
            readings |= {INDEX, *workspace.parsed_functions()}
        readings.update(outcome.cited(workspace.looked_at))  # An edit may move a line that it gives.
        return outcome, workspace.looked_at, " ".join(map(mark_of, readings))

    def touched(self, path: str, before: str, others: Collection[str]) -> set[Reading] | None:
        """See `index/edits.py`. `before` is the file's last fingerprint, and `others` the project's files."""
        data = self._disk.read_if_any(path)
        has_plain_lines = data.count(b"\r") == data.count(b"\r\n")
        edit = self._runner.edit(Path(path), _Others(self._disk, others, path)) if has_plain_lines else None
        return edit.touched(hunks(before, fingerprint(data))) if edit else None

    def prove(
        self, path: str, job: Job, edits: tuple[Edit, ...], intents: tuple[StoredIntent, ...]
    ) -> tuple[Proof, Dependencies]:
        return Proof(self._runner.prove(job, edits, intents)), self._workspace.looked_at

    def plan(
        self, path: str, edits: tuple[Edit, ...], intents: tuple[StoredIntent, ...], unimported: Path | None
    ) -> tuple[Plan, Dependencies]:
        """The edits of a repair, on files as they would be after some others."""
        project, workspace = self._project, self._workspace
        workspace.start_job(edits)
        try:
            plan = Plan(
                plan_edits(map(restore, intents), workspace.source, project.import_checkers, unimported)
            )
        except CannotFix as refusal:
            plan = Plan(refusal=str(refusal))
        if any(project.installed_in(edit.path) for edit in plan.edits):
            plan = Plan(refusal="it would have to change an installed package")
        return plan, workspace.looked_at

    @cached_property
    def _surveyor(self) -> Surveyor:
        return Surveyor(self.triggers, self.catalog.libraries, self.catalog.variable_names)

    @cached_property
    def _runner(self) -> "JobRunner":
        from devlint.pipeline.judge.jobs import JobRunner

        return JobRunner(self._project, self._workspace, self.catalog, self._plugins, self.triggers)
