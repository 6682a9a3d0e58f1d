"""Count what an analysis has looked at. Only outcomes count, so the cache changes no number."""

from collections.abc import Mapping, Set

from devlint.model.project import Coverage
from devlint.pipeline.records import Job, Outcome


def coverage(wanted: Set[str], outcomes: Mapping[Job, Outcome]) -> Coverage:
    functions = {
        (path, name)
        for outcome in outcomes.values()
        for path, name in outcome.visited
        if name and path in wanted
    }
    starts = {
        job.path
        for job, outcome in outcomes.items()
        if outcome.cuts or job.kind not in ("definitions", "launch file")
    }
    walked = {unit for job, each in outcomes.items() if job.kind != "definitions" for unit in each.visited}
    starts |= {
        job.path for job, each in outcomes.items() if () in each.checked and (job.path, ()) not in walked
    }
    lines = {
        (step.path, step.location.cell, step.location.line)
        for outcome in outcomes.values()
        for entry in outcome.launched
        for step in (entry.launch.steps[-1:] if entry.launch else ())
        if step.path in wanted or entry.path in wanted
    }
    return Coverage(len(wanted), len(functions), len(starts), len(lines))
