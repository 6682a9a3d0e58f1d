"""What a rank gives to the collectives of a group that uses NCCL."""

from typing import TYPE_CHECKING

from devlint.model.facts import RankFact
from devlint.model.placements import CUDA, HOST, Placement
from devlint.model.ranks import HostTensorSent
from devlint.model.values import Arguments
from devlint.walk.core.computing import constant
from devlint.walk.process import milestones
from devlint.walk.ranks import cards, groups, job, scenarios

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def enter(w: "Walker", fact: RankFact, call: Arguments) -> None:
    is_switched_off = any(_may_be(w, call, name, value) for name, value in fact.unless_given.items())
    if not job.is_judged(w) or not groups.is_whole(w, fact, call) or is_switched_off:
        return
    if call.name.partition(".")[0] == fact.library and fact.kind:
        cards.communicate(w, call.site)
    given = groups.given(call, fact.tensor)
    for group in job.groups(w) if given and job.compares_ranks(w) else ():
        # The summaries' answer is costly, and can show no fault in a tensor that is on the rank's own card.
        is_in_doubt = given and "nccl" in group.backends and not cards.is_on_own_card(w, given)
        tensor = w.host.sent(call.site) if is_in_doubt else None
        is_on_host = tensor is not None and tensor.placement.kind == HOST and group.has_only_nccl
        if tensor and is_on_host and scenarios.taken_by_any(w.formulas, group, job.path_of(w)):
            event = HostTensorSent(
                site=call.site,
                trace=w.trace(),
                joined=group.step,
                tensor=tensor,
                is_backend_named=group.is_backend_named,
            )
            job.rank_of(w).host_tensors += [] if w.handles_wrong_values() else [event]
        if "nccl" in group.backends and fact.kind:
            place = tensor.placement if tensor else None
            if place is None or place.kind is None or (place.kind == CUDA and not place.is_current):
                place = cards.place_by_default(w, given) or cards.place_by_option(w, group, place)
            cards.note_sent(w, group, place, call.site)
    if any(True for _ in job.groups(w)):
        w.each(w.store.get(w.process.notes, job.GROUP), lambda _: _use_nccl(w, fact, call))


def _use_nccl(w: "Walker", fact: RankFact, call: Arguments) -> None:
    """In an NCCL-only group, every collective uses a card: the current one, if it is given no tensor."""
    for group in [each for each in job.groups(w) if each.has_only_nccl]:
        for milestone in fact.reaches:
            milestones.reach(w, milestone, call.site, f"{call.name}()", f"{call.name}() starts NCCL")
        if fact.does == "object collective" and "device" not in call.keywords and len(call.positional) < 4:
            place = Placement(CUDA, call.site, "sends the objects through the current card", is_current=True)
            cards.note_sent(w, group, place, call.site)


def _may_be(w: "Walker", call: Arguments, keyword: str, value: object) -> bool:
    given = call.keywords.get(keyword)
    return given is not None and constant(w, given) in (None, value)
