"""Whether a rule could fire in an entry point: that takes a site, and its cause within reach."""

import sys
from collections.abc import Iterator, Mapping

from devlint.facts.names import top_level
from devlint.model.entries import Prospect
from devlint.model.facts import Library
from devlint.model.project import Project
from devlint.pipeline.records import Survey, Unit
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.pipeline.survey.site_search import NEAR_MISS
from devlint.pipeline.survey.triggers import (
    COMPUTED_WRITE,
    judged_in_place,
    names_a_variable,
    starting_processes,
)
from devlint.plugins import plugins
from devlint.rule_api import Trigger


class Needs:
    def __init__(
        self, project: Project, triggers: tuple[Trigger, ...], libraries: tuple[Library, ...]
    ) -> None:
        self.triggers = triggers
        self.judged_in_place = judged_in_place(triggers, libraries)
        # Another package's rule may object to any pool, and so may ours where the default is not to fork.
        judges_every_start = plugins().has_other_packages or project.start_method != "fork"
        self.device_libraries = {
            top_level(name)
            for library in libraries
            for name in (
                *(name for fact in library.imports for name in fact.modules),
                *(name for fact in library.calls if fact.reaches for name in fact.names),
            )
        } - sys.stdlib_module_names
        launchers = (fact for library in libraries for fact in library.launchers if not fact.command)
        copies = (fact for library in libraries for fact in library.aliases if fact.own_start_method)
        self.process_libraries = {"multiprocessing", "concurrent"}.union(
            *(map(top_level, fact.names) for fact in launchers),
            *(map(top_level, fact.names) for fact in copies),
        )
        """Those through which a start method can be chosen."""
        self._starting = set() if judges_every_start else starting_processes(libraries)

    def needs_cause(self, number: int) -> bool:
        """Whether a trigger only starts workers, which is a fault beside a device or a choice of method."""
        return number != NEAR_MISS and self.triggers[number] in self._starting

    def are_met(self, prospect: Prospect) -> bool:
        return any(self._has_cause(number, prospect) for number in prospect.triggers)

    def may_hinder_launch(self, prospect: Prospect) -> bool:
        return prospect.holds_something or plugins().has_other_packages

    def only_starts_workers(self, prospect: Prospect) -> bool:
        return any(map(self.needs_cause, prospect.triggers)) and not self.are_met(prospect)

    def _has_cause(self, number: int, prospect: Prospect) -> bool:
        if number == NEAR_MISS:
            return True
        trigger = self.triggers[number]
        if trigger is COMPUTED_WRITE:
            return False  # The text that names the variable is a site too.
        if trigger.only_with and set(trigger.only_with).isdisjoint(prospect.libraries):
            return False
        return trigger not in self._starting or prospect.starts_device or prospect.chooses_start_method


class LiveSites:
    """A project's sites, without those of *idle* triggers, which lack a library or a variable to matter."""

    def __init__(
        self, surveys: Mapping[str, Survey], graph: ImportGraph, triggers: tuple[Trigger, ...]
    ) -> None:
        every = [((path, function), number) for path in surveys for number, function in surveys[path].sites]
        is_variable_named = any(
            number == NEAR_MISS or names_a_variable(triggers[number]) for _, number in every
        )
        self.idle = {
            number
            for number, each in enumerate(triggers)
            if (each.only_with and not graph.libraries.keys() & each.only_with)
            or (each is COMPUTED_WRITE and not is_variable_named)
        }
        self.sites: list[tuple[Unit, int]] = [each for each in every if each[1] not in self.idle]
        self._of_programs = {number for number, each in enumerate(triggers) if each.needs_program}
        needed = {name for number in self._of_programs for name in triggers[number].only_with}
        self._programs = graph.reaching(path for name in needed for path in graph.libraries.get(name, ()))
        """The files whose imports lead to a library that those triggers need."""
        self._graph = graph

    def idle_in(self, program: str | None) -> tuple[int, ...]:
        """For a walk from that file's top level, or else from a function."""
        return tuple(sorted(self.idle if program in self._programs else self.idle | self._of_programs))

    def without_program(self) -> Iterator[tuple[Unit, int]]:
        """Those that count in any walk."""
        return (each for each in self.sites if each[1] not in self._of_programs)

    def reached_by(self) -> set[str]:
        """The files whose imports can lead to a site that counts for them."""
        found = self._graph.reaching(path for (path, _), _ in self.sites) & self._programs
        return found | self._graph.reaching(path for (path, _), _ in self.without_program())
