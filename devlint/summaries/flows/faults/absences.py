"""Find the uses, by a rank, of a value that only other ranks have."""

from collections.abc import Iterator

from devlint.model.ranks import ValueMissing
from devlint.model.sites import Step
from devlint.summaries.collectives.scenarios import Scenario
from devlint.summaries.core import guards
from devlint.summaries.core.values import NONE, Const, Derived, Guard, Value
from devlint.summaries.flows import attributes
from devlint.summaries.flows.gradients import Gradients
from devlint.summaries.flows.ranks import Ranks
from devlint.summaries.flows.terms import UNBOUND, Fault, Flow, Store, Use


def faults(ranks: Ranks) -> Iterator[Fault]:
    flow = ranks.flow
    for use in flow.uses:
        for guard, option in () if use.context.is_caught else use.value.options:
            is_none = option == NONE or option in flow.placeholders or _is_cleared(flow, option)
            fails = use.rejects_none if is_none else _is_missing(flow, use, option)
            if not (fails and ranks.tests(guard)):
                continue
            left_out = (each for each in ranks.job if not _is_assigned_on(flow, each, option))
            lacking = next((each for each in left_out if _lacks_alone(ranks, each, use, guard)), None)
            if lacking and (origin := _origin(ranks, use)):
                trace = (Step(origin.site, "gives it a value on some ranks only"), *use.context.trace)
                event = ValueMissing(site=use.site, trace=trace, rank=lacking.rank, is_none=is_none)
                held_in = ((str(origin.name), origin.site),) if origin.owner is flow.own else ()
                needs_caller = bool(held_in) and not (
                    ranks.sign_of_all(use.context) or Gradients(flow).backwards
                )
                yield Fault(event, origin.site, is_open=True, needs_caller=needs_caller, held_in=held_in)


def _is_assigned_on(flow: Flow, rank: Scenario, option: Value) -> bool:
    """By an earlier turn of the loop."""
    variable = flow.placeholders.get(option)
    stores = (each for each in flow.stores if (each.owner, each.name) == variable and each.new != NONE)
    return any(rank.rest(each.guard) is not None for each in stores) if variable else False


def _unassigned(flow: Flow, option: Value) -> str:
    """The name of the attribute that this stands for as it was before its only assignment."""
    if type(option) is not Derived or option.operator != "attribute" or option.parts[0] is not flow.own:
        return ""
    cls = flow.own and flow.own.cls
    return option.name if cls and attributes.only_writer(flow.program, cls, option.name) else ""


def _is_cleared(flow: Flow, option: Value) -> bool:
    cls, name = flow.own and flow.own.cls, _unassigned(flow, option)
    return bool(cls and name and attributes.writers(flow.program, cls, name).clearing)


def _is_missing(flow: Flow, use: Use, option: Value) -> bool:
    return not use.rejects_none and (
        option is UNBOUND or _unassigned(flow, option) == getattr(use.site, "name", None)
    )


def _lacks_alone(ranks: Ranks, rank: Scenario, use: Use, absent: Guard) -> bool:
    """This rank comes to the use without the value, where under the same options another has it."""
    path, own = rank.rest(use.guard), rank.rest(absent)
    if path is None or own is None or rank.rest(ranks.tests(use.guard)) != ():
        return False
    if (rest := guards.both(path, own)) is None or ranks.may_part(rest, use.context):
        return False
    if any(type(each) is Derived and each.parts[1:] == (Const(1),) for each in guards.subjects(rest)):
        return False  # It may be a test for a job of one rank.
    others = [each.rest(absent) for each in ranks.job]
    if not own:
        return any(each != () for each in others)
    # The first rank does more, and some of that may return early.
    return rank.rank > 0 and any(each is None or guards.both(rest, each) is None for each in others)


def _origin(ranks: Ranks, use: Use) -> Store | None:
    """The assignment that makes the value on some ranks."""
    flow = ranks.flow
    present = {
        each for _, each in use.value.options if each not in (NONE, UNBOUND) and not _unassigned(flow, each)
    }
    stores = (store for each in (*flow.consulted, flow) for store in each.stores)
    return next(
        (
            each
            for each in stores
            if each.new == use.value or (each.new in present and ranks.tests(each.guard))
        ),
        None,
    )
