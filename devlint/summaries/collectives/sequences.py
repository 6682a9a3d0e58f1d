"""Compare the ranks' sequences of collectives.

A rank hangs if the collectives that it surely enters cannot be found, in order, among those that another rank
may enter. To avoid false alarms, the other rank is assumed to match wherever it could: a condition that the
ranks are not known to share may hold there, unseen code may hold any collective, and a loop that only it runs
may repeat any number of times.
"""

from functools import partial
from itertools import takewhile
from typing import NamedTuple

from devlint.model.entries import Launch
from devlint.model.ranks import CollectiveMissed
from devlint.model.sites import Step as TraceStep
from devlint.summaries.collectives import scenarios
from devlint.summaries.core import guards
from devlint.summaries.core.program import Program
from devlint.summaries.core.steps import BACKWARD, FORWARD, Collective, Fault, Join, Raise, Step
from devlint.summaries.core.values import Guard, constant, name_of


class _View(NamedTuple):
    """The path on which one rank reaches each step. None for a step that it never reaches."""

    scenario: "scenarios.Scenario"
    paths: list[Guard | None]


class _Turn(NamedTuple):
    at: int
    kind: str | None
    is_own: bool
    """The other rank never enters it."""
    is_sure: bool = True
    repeats: bool = False


def judge(program: Program, steps: list[Step], launch: Launch | None = None) -> None:
    log = [each for each in steps if type(each) is Collective and each.kind != ""]
    suspects = [at for at, each in enumerate(log) if each.is_counted and _is_suspect(program, each.guard)]
    raises = [each for each in steps if type(each) is Raise and any(step.is_counted for step in log)]
    if not suspects and not raises:
        return
    joins = [each for each in steps if type(each) is Join]
    sizes = {constant(each.size) for each in joins if each.size}
    size = next(iter(sizes)) if len(sizes) == 1 and not any(each.guard for each in joins) else None
    worlds = scenarios.worlds(program, size if type(size) is int and size > 0 else None, launch)
    views = [[_View(each, [each.rest(step.guard) for step in log]) for each in world] for world in worlds]
    joined = TraceStep(joins[-1].site, "starts the ranks, or joins their group") if joins else None
    abandoned: set[Collective] = set()
    for raised in raises:
        in_other_branch = (each for each in log if any(-test in each.guard for test in raised.guard))
        later = {*steps[steps.index(raised) :], *in_other_branch} - abandoned
        abandoned |= _judge_raise(raised, log, later, views, joined)
    for at in suspects:
        entered = log[at]
        coming = [world for world in views if any(each.paths[at] is not None for each in world)]
        coming = [] if entered in abandoned else coming
        faults = list(takewhile(bool, (_fault(program, log, at, world) for world in coming)))
        entered.fault = None
        if faults and faults[0] and len(faults) == len(coming):
            event = CollectiveMissed(
                site=entered.site,
                trace=entered.trace,
                joined=joined,
                name=entered.name,
                entering=faults[0][0],
                missing=faults[0][1],
                is_forward=entered.kind == FORWARD,
            )
            entered.fault = Fault(event, (entered.site, "entered"))


def _judge_raise(
    raised: Raise,
    log: list[Collective],
    later: set[Step],
    views: list[list[_View]],
    joined: TraceStep | None,
) -> set[Collective]:
    """Blame an exception that some ranks surely raise. Returns the collectives that others wait in."""
    raised.fault, found = None, []
    awaiting = [at for at, each in enumerate(log) if each.is_counted and each.members is None]
    for at in awaiting:
        pairs = [_parted_by(raised, at, world) for world in views]
        if all(pairs) and pairs[0] and log[at] in later:
            found.append((log[at], pairs[0]))
    for entered, (entering, missing) in found[:1]:
        event = CollectiveMissed(
            site=raised.site,
            trace=raised.trace,
            joined=joined,
            name=entered.name,
            entering=entering,
            missing=missing,
            is_forward=entered.kind == FORWARD,
            waits_at=entered.site,
        )
        raised.fault = Fault(event, (raised.site, "raised"))
    return {entered for entered, _ in found}


def _parted_by(raised: Raise, at: int, world: list[_View]) -> tuple[int, int] | None:
    """A rank that enters a collective, and one that raises whenever it does."""
    rests = [(each, each.scenario.rest(raised.guard)) for each in world]
    for first in (each for each, rest in rests if rest is None):
        for second, rest in rests:
            if rest is not None and (path := first.paths[at]) is not None and not guards.without(rest, path):
                return first.scenario.rank, second.scenario.rank
    return None


def _is_suspect(program: Program, guard: Guard) -> bool:
    """A model that one rank runs alone has been put in the mode that has no collectives."""
    if not any(scenarios.varies(program, each.subject) for each in guard):
        return False
    names = {name_of(each) for subject in guards.subjects(guard) for each in guards.leaves(subject)}
    return names.isdisjoint(program.catalog.names("training_flag"))


def _fault(program: Program, log: list[Collective], at: int, world: list[_View]) -> tuple[int, int] | None:
    """A rank that enters a collective, and one that has no partner for it."""
    members = log[at].members
    tried = set()
    for first in (each for each in world if each.paths[at] is not None):
        for second in (each for each in world if each.paths[at] is None):
            likeness = tuple([each is None for each in (*first.paths, *second.paths)])
            if likeness not in tried and (members is None or second.scenario.rank in members):
                tried.add(likeness)
                pair = _sequences(program, log, at, first, second)
                if _forward_waits(at, *pair) if log[at].kind == FORWARD else _waits(log, at, *pair):
                    return first.scenario.rank, second.scenario.rank
    return None


def _sequences(
    program: Program, log: list[Collective], at: int, first: _View, second: _View
) -> tuple[list[_Turn], list[_Turn]]:
    """What the first rank surely enters on a path through `at`, and what the second may enter then."""
    here = first.paths[at] or ()
    there = tuple([each for each in here if scenarios.is_shared(program, each.subject)])
    sure: list[_Turn] = []
    possible: list[_Turn] = []
    counted = set()
    for index, (each, mine, theirs) in enumerate(zip(log, first.paths, second.paths, strict=True)):
        may_be_theirs = theirs is not None and guards.both(there, theirs) is not None
        is_mine = mine is not None and not guards.without(mine, here)
        if (
            mine == theirs
            and not is_mine
            and all(scenarios.is_shared(program, c.subject) for c in mine or ())
        ):
            continue  # Both enter it, or neither.
        is_common = mine is not None and guards.both(there, mine) is not None
        if not each.kind:  # The second rank may run unseen code alone, where the first has a choice.
            is_common &= is_mine or mine == theirs
        if each.members is not None and index != at and not (is_common and may_be_theirs):
            is_mine = False
        if is_mine and (each.is_counted or (each.kind and may_be_theirs)):
            if each.site not in counted:
                sure.append(_Turn(index, each.kind, not may_be_theirs))
            if _is_own_loop(each, second):
                counted.add(each.site)
        if theirs is not None and may_be_theirs and (each.kind or not is_common):
            repeats = each.kind is None or _is_own_loop(each, first)
            is_sure = not guards.without(theirs, there) or (is_mine and mine == theirs)
            possible.append(_Turn(index, each.kind, not is_mine, is_sure, repeats))
    return sure, possible


def _is_own_loop(entered: Collective, other: _View) -> bool:
    return entered.loop is not None and other.scenario.rest(entered.loop) is None


def _waits(log: list[Collective], at: int, sure: list[_Turn], possible: list[_Turn]) -> bool:
    """Whether the sequences differ, and this is a collective to blame."""
    sure, possible = (
        [each for each in turns if each.kind not in (FORWARD, BACKWARD)] for turns in (sure, possible)
    )
    if _fits(sure, possible):
        return False
    alone = _without_partner(log, sure, possible)
    blamed = [
        one
        for one in alone
        if not _fits([each for each in sure if each is one or each not in alone], possible)
    ]
    return any(log[each.at].site is log[at].site for each in blamed or alone[:1])


def _fits(sure: list[_Turn], possible: list[_Turn]) -> bool:
    """Unseen code is no partner across a collective that both ranks enter, unless that has the same kind."""
    own_kinds = {each.kind for each in sure if each.is_own}
    common = {each.at for each in possible if each.is_sure and each.kind not in own_kinds}
    start = 0
    for turn in sure:
        kinds = (turn.kind,) if turn.at in common else (None, turn.kind)
        found = (at for at in range(start, len(possible)) if possible[at].kind in kinds)
        if (at := next(found, None)) is None:
            return False
        start = at + 1
        if possible[at].repeats:  # Its loop may go round again.
            while start and possible[start - 1].repeats:
                start -= 1
    return True


def _without_partner(log: list[Collective], sure: list[_Turn], possible: list[_Turn]) -> list[_Turn]:
    """The first rank's own collectives that the second cannot match between the same common ones."""
    common = [each.at for each in sure if not each.is_own]
    alone: list[_Turn] = []
    for after, before in zip([-1, *common], [*common, float("inf")], strict=True):
        partners = [each for each in possible if after < each.at < before]
        paired: list[_Turn] = []
        own = [each for each in sure if after < each.at < before]
        for turn in sorted(own, key=partial(_distance_to_partner, log, partners)):
            (paired if _fits(sorted([*paired, turn]), partners) else alone).append(turn)
    return sorted(alone)


def _distance_to_partner(log: list[Collective], partners: list[_Turn], turn: _Turn) -> tuple[bool, int]:
    """Collectives that are meant as a pair are mostly in one call of one function, and close together."""
    distances = (
        (log[each.at].trace != log[turn.at].trace, abs(each.at - turn.at))
        for each in partners
        if each.kind == turn.kind
    )
    return min(distances, default=(True, len(log)))


def _forward_waits(at: int, sure: list[_Turn], possible: list[_Turn]) -> bool:
    """The other rank's next call of the model would be a partner, so it must come to something else first."""
    before = [each for each in sure if each.at < at and each.kind in (FORWARD, BACKWARD)]
    last = before[-1] if before else None
    if last and last.kind == FORWARD:
        return False
    anchor = max((each.at for each in sure if each.at < at and not each.is_own), default=-1)
    for each in (each for each in possible if each.at > anchor and each.kind != BACKWARD):
        if each.kind in (FORWARD, None, "broadcast") or each.is_sure:
            return each.kind not in (FORWARD, None, "broadcast")
    return True
