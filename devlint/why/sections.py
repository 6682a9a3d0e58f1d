"""The parts of an answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.pipeline.records import Job
from devlint.summaries.core.steps import Meeting
from devlint.why.arrivals import arrivals
from devlint.why.inquiry import Inquiry, place_of
from devlint.why.observer import Cause
from devlint.why.wording import Whereabouts

_MOST_NAMED = 4
_FOLLOWS = "the result lives where the first argument does", "operation", 'does = "follow"'
_LEAVES = "the call moves nothing", "naming", 'role = "moves_nothing"'
Seen = dict[tuple[Site, bool], dict[Whereabouts, list[str]]]
"""By expression, and whether it is assigned: each place, with the calls that lead to it."""


def tensors(seen: Seen) -> Iterator[str]:
    """Expressions of which the same is said share their lines."""
    alike: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for (site, is_assigned), where in seen.items():
        said = tuple(f"called at {_few(calls)}: " * bool(calls) + each.text for each, calls in where.items())
        name = site.brief + " (as assigned here)" * is_assigned
        alike[tuple(dict.fromkeys(said)) or ("nothing is known of it",)][name] = None
    for said, names in alike.items():
        whole = (
            name
            for name in names
            if "(" not in name or not any(each.startswith(f"{name}.") for each in names)
        )
        yield f"  {', '.join(whole)}"
        yield from (f"    {each}" for each in said)


def undecided(meetings: Iterable[Meeting]) -> Iterator[str]:
    """Own up to the faults that are left to the callers."""
    for is_read in sorted({each.how == "conversion" for each in meetings}):
        if is_read:
            yield "  This line reads host memory, and its function does not show that a GPU comes here."
            yield "  So DEV703 is reported only if a caller shows one."
        else:
            yield "  This line works on one device only, and its function does not show that another comes."
            yield "  So it is reported only if a caller shows one, or if nothing can be calling the function."


def entry_points(
    inquiry: Inquiry, statement: nodes.Statement, jobs: Sequence[Job], calling: set[Path], imported: set[str]
) -> Iterator[str]:
    """The summaries have seen `calling` come there. `imported` is filled with libraries without facts."""
    is_reached = False
    for job in jobs:
        ways, strangers, cut = arrivals(inquiry, job, statement)
        name = place_of(job.path) + "".join(f", calling {'.'.join(each)}()" for each in job.entry.functions)
        if not ways and Path(job.path) in calling:
            ways = {None: ["its calls lead here, but CUDA's state is not followed that far"]}
        is_reached |= bool(ways)
        imported |= strangers
        if ways:
            lines = (
                each.launch.steps[-1]
                for each in inquiry.launched()
                if each.path == job.path and each.launch and each.launch.steps
            )
            launches = [place_of(each.path, *each.location[:2]) for each in lines]
            yield f"  {name}" + f", launched at {_few(launches)}" * bool(launches)
        yield from (f"    {line}" for way in ways.values() for line in way)
        if cut:
            yield f"{'   ' if ways else f'  {name}:'} its analysis was cut short, because {cut}"
    if not is_reached:
        yield "  None is seen to reach this line, so whether CUDA has started is unknown."


def teaching(causes: Sequence[Cause], imported: Sequence[str]) -> Iterator[str]:
    how = "with a fact file (docs/reference/fact-files.md), named in the setting `extend-facts`"
    if imported:
        yield from ("", f"Libraries without facts are taken not to start CUDA: {_few(imported)}.")
        yield f"If one does, teach devlint {how}."
    if causes:
        claim, table, entry = _LEAVES if causes[0].may_move else _FOLLOWS
        yield from ("", f"devlint has no facts for {_few([each.callee for each in causes])}.")
        yield from (f"Teach it {how}.", f"For example, if {claim}:")
        yield from ("  format = 1", f"  [[{table}]]", f"  {entry}", f'  names = ["{causes[0].callee}"]')


def _few(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (
        len(names) > _MOST_NAMED
    )
