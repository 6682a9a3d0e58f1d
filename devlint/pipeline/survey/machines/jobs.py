"""Choose the functions that are summarised for a machine without CUDA."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from operator import itemgetter

from devlint.model.entries import Concern, Entry, OtherMachines, Setting, is_test_file
from devlint.pipeline.records import Job, Outcome, Survey, Unit
from devlint.pipeline.survey.callers import Mentions
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.pipeline.survey.machines.savers import Savers
from devlint.pipeline.survey.machines.searches import Searches


class OtherMachineJobs:
    def __init__(self, surveys: Mapping[str, Survey], graph: ImportGraph, mentions: Mentions) -> None:
        code = {path: each for path, each in surveys.items() if not is_test_file(os.path.basename(path))}
        self.savers = Savers(code, graph)
        searches = Searches(code, graph, mentions)
        self._searches = searches.by_concern()
        self._machines = OtherMachines(
            searches.leads({unit for each in self._searches.values() for unit in each.above(each.sites)}),
            bool(searches.near_mps),
            any(each.machines.numbers_cards for each in code.values()),
            tuple(sorted(each for each in graph.libraries if each.startswith("torch_"))),
        )

    def check(self, files: set[str], run: Callable[[list[Job]], dict[Job, Outcome]]) -> dict[Job, Outcome]:
        def summarise(units: set[Unit], concern: Concern | None = None) -> dict[Job, Outcome]:
            by_file = groupby(sorted(each for each in units if each[0] in files), key=itemgetter(0))
            entries = (
                Entry("definitions", path, tuple([name for _, name in own]), concern=concern)
                for path, own in by_file
            )
            return run([Job(each, setting=Setting(other_machines=self._machines)) for each in entries])

        outcomes: dict[Job, Outcome] = {}
        for concern, search in self._searches.items():
            outcomes |= search.upwards(partial(summarise, concern=concern))
        outcomes = self.savers.settle(outcomes, run)
        return outcomes | self.savers.settle(summarise(self._may_clear(outcomes)), run)

    def _may_clear(self, outcomes: dict[Job, Outcome]) -> set[Unit]:
        """A caller that was left out has no fault of its own, but may still clear one that was found."""
        findings = [draft.finding for each in outcomes.values() for draft in each.drafts if draft.open_at]
        files = {str(path) for each in findings for path in (each.path, *(step.path for step in each.trace))}
        found = (
            each.above({site for site in each.sites if site[0] in files}) for each in self._searches.values()
        )
        checked = {(job.path, each) for job in outcomes for each in outcomes[job].checked}
        return set[Unit]().union(*found) - checked
