"""Compare the ranks' sequences of collectives.

A rank waits for good if the collectives that it surely enters cannot be found, in order, among those that
another rank may enter. Every doubt goes to the second: a condition that the ranks are not known to share may
hold there, unseen code may hold any collective, and a loop of its own may turn any number of times.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from devlint.model.ranks import CollectiveMissed
from devlint.model.values import Guard
from devlint.walk.ranks import scenarios
from devlint.walk.ranks.job import Entered, Group, Rank
from devlint.walk.ranks.scenarios import Formulas, Scenario

FORWARD = "forward"
"""The kind of a wrapped model's call, which sends its buffers if the last call was followed by `BACKWARD`."""
BACKWARD = "backward"
_MAX_SUSPECTS = 24


class _View(NamedTuple):
    """The log as one rank has it. None where it never comes."""

    scenario: Scenario
    paths: list[Guard | None]


class _Turn(NamedTuple):
    at: int
    kind: str | None
    is_own: bool
    """The other rank never enters it."""
    is_sure: bool = True
    repeats: bool = False


def missed(formulas: Formulas, rank: Rank, lasting: Guard) -> Iterator[CollectiveMissed]:
    """`lasting` is what is still assumed when the process ends, such as its assertions."""
    log = rank.entered
    suspects: dict[object, int] = {}
    for at, each in enumerate(log):
        if each.group and not each.group.is_rank_fixed and scenarios.varies(formulas, each.path):
            suspects.setdefault((each.site, each.trace), at)
    views: dict[Group, list[list[_View]]] = {}
    for at in list(suspects.values())[:_MAX_SUSPECTS]:
        entered = log[at]
        assert entered.group is not None
        if entered.group not in views:
            views[entered.group] = [_views(world, log) for world in scenarios.worlds(formulas, entered.group)]
        coming = [
            world for world in views[entered.group] if any(each.paths[at] is not None for each in world)
        ]
        faults = [_fault(formulas, log, at, world, lasting) for world in coming]
        if faults and faults[0] and all(faults):
            yield CollectiveMissed(
                site=entered.site,
                trace=entered.trace,
                joined=entered.group.step,
                name=entered.name,
                entering=faults[0][0],
                missing=faults[0][1],
                is_forward=entered.kind == FORWARD,
            )


def _views(world: list[Scenario], log: list[Entered]) -> list[_View]:
    return [_View(scenario, [scenario.rest(each.path) for each in log]) for scenario in world]


def _fault(
    formulas: Formulas, log: list[Entered], at: int, world: list[_View], lasting: Guard
) -> tuple[int, int] | None:
    """A rank that enters a collective, and one that has no partner for it."""
    members = log[at].members
    tried = set()
    for first in (each for each in world if each.paths[at] is not None):
        for second in world:
            if second is first or (members is not None and second.scenario.rank not in members):
                continue
            likeness = tuple([each is None for each in (*first.paths, *second.paths)]), second.paths[at]
            if likeness not in tried:
                tried.add(likeness)
                pair = _sequences(formulas, log, at, first, second, lasting)
                if pair and (
                    _forward_waits(at, *pair) if log[at].kind == FORWARD else _waits(log, at, *pair)
                ):
                    return first.scenario.rank, second.scenario.rank
    return None


def _sequences(
    formulas: Formulas, log: list[Entered], at: int, first: _View, second: _View, lasting: Guard
) -> tuple[list[_Turn], list[_Turn]] | None:
    """What the first rank surely enters on a path through `at`, and what the second may enter then."""
    group, own = log[at].group, first.paths[at]
    assert group is not None
    assert own is not None
    joins = first.scenario.rest(group.path), second.scenario.rest(group.path)
    if joins[0] is None or joins[1] is None:
        return None
    here = scenarios.assuming(joins[0], own, first.scenario.rest(lasting) or ())
    there = scenarios.assuming(joins[1], tuple([item for item in own if scenarios.is_shared(formulas, item)]))
    if not here.possible(own) or ((other := second.paths[at]) is not None and there.possible(other)):
        return None
    sure: list[_Turn] = []
    possible: list[_Turn] = []
    counted = set()
    for index, (each, mine, theirs) in enumerate(zip(log, first.paths, second.paths, strict=True)):
        may_be_mine = mine is not None and here.possible(mine)
        may_be_theirs = theirs is not None and there.possible(theirs)
        is_mine = mine is not None and may_be_mine and scenarios.is_sure(here, mine)
        if mine == theirs and not is_mine and all(scenarios.is_shared(formulas, item) for item in mine or ()):
            continue  # Both enter it, or neither.
        is_common = mine is not None and there.possible(mine)
        if each.members is not None and index != at and not (is_common and may_be_theirs):
            is_mine = False
        if is_mine and (each.group or (each.kind and may_be_theirs)):
            if each.site not in counted:
                sure.append(_Turn(index, each.kind, not may_be_theirs))
            if _is_own_loop(each, second):
                counted.add(each.site)
        if theirs is not None and may_be_theirs and (each.kind or not is_common):
            repeats = each.kind is None or _is_own_loop(each, first)
            is_sure = scenarios.is_sure(there, theirs) or (is_mine and mine == theirs)
            possible.append(_Turn(index, each.kind, not is_mine, is_sure, repeats))
    return sure, possible


def _is_own_loop(entered: Entered, other: _View) -> bool:
    return entered.loop_path is not None and other.scenario.rest(entered.loop_path) is None


def _waits(log: list[Entered], at: int, sure: list[_Turn], possible: list[_Turn]) -> bool:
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
    start = 0
    for turn in sure:
        found = (at for at in range(start, len(possible)) if possible[at].kind in (None, turn.kind))
        if (at := next(found, None)) is None:
            return False
        start = at + 1
        if possible[at].repeats:  # Its loop may go round again.
            while start and possible[start - 1].repeats:
                start -= 1
    return True


def _without_partner(log: list[Entered], sure: list[_Turn], possible: list[_Turn]) -> list[_Turn]:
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


def _distance_to_partner(log: list[Entered], partners: list[_Turn], turn: _Turn) -> tuple[bool, int]:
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
