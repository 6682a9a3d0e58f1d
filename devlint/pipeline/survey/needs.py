"""Whether a rule could fire in an entry point: that takes a site, and its cause within reach."""

import sys

from devlint.facts.names import top_level
from devlint.model.entries import Prospect
from devlint.model.facts import Library
from devlint.model.project import Project
from devlint.pipeline.survey.site_search import NEAR_MISS
from devlint.pipeline.survey.triggers import (
    COMPUTED_WRITE,
    judged_in_place,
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
        self._starting = set() if judges_every_start else starting_processes(libraries)

    def are_met(self, prospect: Prospect) -> bool:
        return any(self._has_cause(number, prospect) for number in prospect.triggers)

    def may_hinder_launch(self, prospect: Prospect) -> bool:
        return prospect.holds_something or plugins().has_other_packages

    def only_starts_workers(self, prospect: Prospect) -> bool:
        triggers = (self.triggers[number] for number in prospect.triggers if number != NEAR_MISS)
        return not self._starting.isdisjoint(triggers) and not self.are_met(prospect)

    def _has_cause(self, number: int, prospect: Prospect) -> bool:
        if number == NEAR_MISS:
            return True
        trigger = self.triggers[number]
        if trigger is COMPUTED_WRITE:
            return False  # The text that names the variable is a site too.
        if trigger.only_with and set(trigger.only_with).isdisjoint(prospect.libraries):
            return False
        return trigger not in self._starting or prospect.starts_device or prospect.chooses_start_method
