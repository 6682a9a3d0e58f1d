"""Find a `break` that only some ranks can take, out of a loop in which the ranks wait for each other."""

from collections.abc import Iterator

from devlint.model.ranks import CollectiveMissed
from devlint.summaries.core import guards
from devlint.summaries.flows import terms
from devlint.summaries.flows.ranks import Ranks
from devlint.summaries.flows.terms import Fault


def faults(ranks: Ranks) -> Iterator[Fault]:
    breaks = ranks.flow.breaks
    for site, guard, context in breaks:
        loop = context.loops[-1:]
        # With no other condition, the sequences of collectives show the fault.
        leaving = next((each for each in ranks.job if each.rest(guard)), None)
        staying = next((each for each in ranks.job if each.rest(guard) is None), None)
        if not (loop and leaving and staying) or sum(each.context.loops[-1:] == loop for each in breaks) > 1:
            continue  # The others may leave by another.
        inside = [each for each in ranks.collectives if loop[0] in each.context.loops]
        if any(not guards.without(guard, each.guard) for each in inside):
            continue  # It may tell them.
        common = (each for each in inside if each in ranks.common_collectives)
        if awaited := next((each for each in common if "group" not in each.term.arguments.keywords), None):
            event = CollectiveMissed(
                site=site,
                trace=context.trace,
                joined=None,
                name=f"{terms.called(awaited.term)}()",
                entering=staying.rank,
                missing=leaving.rank,
                is_forward=False,
                waits_at=awaited.site,
                leaves_loop=True,
            )
            yield Fault(event, site)
