"""Compare each state dict that a project loads with those that it saves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from devlint.model.entries import Tracking, Transfer
from devlint.pipeline.records import Job, Outcome


def may_mismatch(outcomes: Iterable[Outcome]) -> bool:
    """A load is matched with a save by the file's name or by the model's class."""
    transfers = (each for outcome in outcomes for each in outcome.transfers)
    return any(any(each.prefixes) and (each.file or each.model) for each in transfers)


def jobs_to_report(outcomes: Mapping[Job, Outcome]) -> list[Job]:
    """The jobs that have a load with the wrong prefix, to be run again for its finding."""
    every = _merged(each for outcome in outcomes.values() for each in outcome.transfers)
    saves = [each for each in every.values() if not each.is_load]
    known = {each.call for each in saves if each.prefixes}
    saves = [each for each in saves if each.prefixes or each.call not in known]  # Its caller shows the model.
    jobs = []
    for job, outcome in outcomes.items():
        loads = dict.fromkeys(every[each.bare] for each in outcome.transfers if each.is_load)
        if found := tuple(filter(None, (_mismatch(each, saves) for each in loads))):
            tracking = (job.entry.tracking or Tracking())._replace(mismatches=found)
            jobs.append(job._replace(entry=job.entry._replace(tracking=tracking)))
    return jobs


def _merged(transfers: Iterable[Transfer]) -> dict[Transfer, Transfer]:
    """One for all the paths that lead to a call."""
    alike: dict[Transfer, set[str]] = defaultdict(set)
    for each in transfers:
        alike[each.bare].update(each.prefixes)
    return {key: key._replace(prefixes=tuple(sorted(found))) for key, found in alike.items()}


def _agree(first: str, second: str) -> bool:
    return first == second or not first or not second


def _writers(load: Transfer, saves: list[Transfer]) -> list[Transfer]:
    """Those that name the file alike. If the user names it, those that save the same class."""
    fitting = [each for each in saves if each.keys == load.keys and _agree(each.model, load.model)]
    if load.file:
        return [each for each in fitting if each.file == load.file and _agree(each.folder, load.folder)]
    is_shown = load.model and not load.may_be_foreign and any(each.model for each in fitting)
    return fitting if is_shown else []


def _mismatch(load: Transfer, saves: list[Transfer]) -> tuple[Transfer, Transfer] | None:
    """The load and a save, each with one prefix, if the keys of no writer always fit."""
    writers = sorted(_writers(load, saves), key=lambda each: each.call)
    # Two conditional wrappers may go by one flag.
    if not all(each.prefixes and min(len(each.prefixes), len(load.prefixes)) == 1 for each in writers):
        return None
    for expected in load.prefixes if writers else ():
        if all(each.prefixes != (expected,) for each in writers):
            saved = next(each for each in writers[0].prefixes if each != expected)
            return load._replace(prefixes=(expected,)), writers[0]._replace(prefixes=(saved,))
    return None
