"""Tell whether some run on a machine with a GPU brings the sides of a meeting together."""

from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Meeting
from devlint.summaries.core.values import Derived, name_of
from devlint.summaries.tensors import machine, places
from devlint.summaries.tensors.meetings import Side


def can_happen(f: Frame, step: Meeting, *found: Side) -> bool:
    known = step.guard
    placed = [side.tensor.place for side in found if side.tensor.place]
    shown = tuple([each for place in placed if not places.is_host(place) for each in place.when])
    if any(guards.without(place.when, shown) for place in placed if places.is_host(place)):
        return False  # It was put on the host for another machine.
    if machine.may_rule_out_gpu(f, known, shown):
        return False
    is_shown = step.fault and not any(side.guard or side.holding for side in found)
    if not is_shown and places.ASSIGNED_ELSEWHERE in map(name_of, guards.subjects(known)):
        return False  # The method that sets one attribute may also set or move another.
    sources = {each for place in placed for source in place.sources for each in guards.leaves(source)}
    for each in (each for guard in (known, *(side.guard for side in found)) for each in guard):
        if (
            each.outcome
            and type(each.subject) is Derived
            and each.subject.operator == "is"
            and each.subject.parts[0] in sources
        ):
            return False  # What is None meets nothing.
    for side in found:
        own = guards.without(guards.without(side.guard, step.guard), shown)
        alone = guards.without(own, sum((each.guard for each in found if each is not side), ()))
        if machine.conditions(f, own) or (side.is_contested and not machine.is_free(f, alone)):
            return False
        are_samples = len(found) > 1 and all(each.is_sample for each in found)
        if are_samples and places.is_host(side.tensor.place) and not side.is_made:
            return False
    for guard in (shown, *(side.guard for side in found)):
        if (joined := guards.both(known, guard)) is None:
            return False
        known = joined
    return not guards.leaves_no_choice(known)
