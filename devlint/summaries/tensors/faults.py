"""Describe a fault for the rules: its operands, its cause, and the device that a fix can name."""

from devlint.ir import nodes
from devlint.model.placements import CUDA, HOST, Mix, Operand, Placement
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Fault, Given, Meeting, Step
from devlint.summaries.core.values import ONE_TENSOR, Field, Place, Symbol, Tensor, Value
from devlint.summaries.tensors.evidence import Evidence
from devlint.summaries.tensors.meetings import Side


def placement(place: Place, fallback: Step | None = None, follows: str = "") -> Placement:
    kind = {"host": HOST, "card": CUDA}.get(place.kind)
    site = place.site or (fallback and fallback.site)
    assert site
    message = place.message if place.site else ""
    return Placement(kind, site, message, place.card, place.is_current, place.holding, follows)


def operand(step: Meeting, side: Side, given: Given, evidence: Evidence | None = None) -> Operand:
    assert side.tensor.place is not None
    where = placement(side.tensor.place, step, evidence.follows if evidence else "")
    is_item = side.is_item or side.tensor.form == "tensors"
    return Operand(where, given.expression, side.is_module, is_item, given.device)


def held_in(*found: Side) -> tuple[tuple[str, Site], ...]:
    return tuple([(side.holding.name, side.holding.statement) for side in found if side.holding])


def is_target(step: Meeting, side: Side, given: Given) -> bool:
    """Whether it is the tensor that an operation changes in place."""
    return step.how == "in place" and given is step.operands[0] and side.tensor.form in ONE_TENSOR


def of_mix(
    f: Frame,
    kind: type[Mix],
    step: Meeting,
    stray: tuple[Side, Given],
    other: tuple[Side, Given],
    evidence: Evidence | None,
) -> Fault:
    place = stray[0].tensor.place
    assert place is not None
    earlier = step.fault.event if step.fault else None
    event = kind(
        site=step.site,
        trace=step.trace,
        stray=operand(step, *stray),
        other=operand(step, *other, evidence),
        how="in place" if is_target(step, *stray) else "index" if step.how == "index" else "operation",
        device_where_made=earlier.device_where_made
        if isinstance(earlier, Mix) and earlier.stray.placement.site is place.site
        else _device_where_made(f, step, place, other[0].tensor, other[1]),
    )
    cause = (
        place.holding.statement
        if place.holding and place.holding.container
        else place.chosen_at or place.site
    )
    options = tuple(each for each in stray[0].guard if _is_about_options(each.subject))
    member = place.member.whole if type(place.member) is Field else place.member
    is_shown = evidence is None or evidence.is_shown
    return Fault(event, (cause or step.site, str(member)), held_in(stray[0], other[0]), options, is_shown)


def _is_about_options(subject: Value) -> bool:
    return any(getattr(each, "operator", "") == "built with" for each in guards.leaves(subject))


def _device_where_made(f: Frame, step: Meeting, place: Place, other: Tensor, given: Given) -> str:
    site = place.site
    if (
        step.trace
        or site is None
        or not (place.is_default and place.is_made)
        or place.holding
        or site.piece is not step.site.piece
    ):
        return ""
    if site.statement == step.site.statement:
        return given.device
    if f.function is None or not any(each is site for each in nodes.walk(f.scope.body)):
        return ""
    sources = other.place.sources if other.place else ()
    sources = tuple(f.symbols.values())[1:2] if f.own in sources else sources
    for each in (each for each in sources if type(each) is Symbol):
        if each in f.tensors:
            return f"{each.name}.device"
        if other.place and other.place.kind == "named" and f.catalog.has_word("machine_test", each.name):
            return each.name
    return ""
