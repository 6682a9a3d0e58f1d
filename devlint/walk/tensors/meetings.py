"""Find where values from two places meet, and tell the rules once for each cause."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from devlint.model.events import Event
from devlint.model.placements import (
    CUDA,
    HOST,
    ConvertedOnDevice,
    MoveDiscarded,
    Operand,
    Placement,
    PlacesMet,
)
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Assumption, Cell, Guard, Value
from devlint.walk.core.assumptions import subjects_of
from devlint.walk.core.slots import Note
from devlint.walk.tensors import modules, places
from devlint.walk.tensors.places import Side

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

How = Literal["operation", "index", "in place", "argument"]
DISCARDED = Note[tuple[Site, Site, str]]("discarded move")
"""Of a tensor: the call that made a moved copy which nothing kept, its receiver, and the method."""


class Given(NamedTuple):
    """An operand."""

    sides: list[Side]
    expression: Site | None = None
    is_tensor: bool = False
    """It is one tensor on every path."""


class _Report(NamedTuple):
    event: Event
    cause: object
    path: Guard
    excused_when: list[list[Guard]]


class _Reports:
    def __init__(self) -> None:
        self.waiting: list[_Report] = []


def given(w: "Walker", value: Value | None, expression: Site | None, site: Site) -> Given:
    """Read an operand, which is a use of it."""
    found = places.sides(w, value)
    for side in found:
        note_use(w, side.cell, site)
    is_tensor = value is not None and all(
        places.is_among(each, places.TENSORS) for _, each in w.store.options(value)
    )
    return Given(found, expression, is_tensor)


def receiver_site(call: Arguments) -> Site | None:
    """The `x` of `x.method()`."""
    callee = next(iter(call.site.children), None)
    return next(iter(callee.children), None) if callee else None


def note_use(w: "Walker", tensor: Cell, site: Site) -> None:
    """A move whose copy was dropped is a fault only if the tensor is used afterwards."""
    for move, receiver, method in DISCARDED.kept(w.store, tensor, 0):
        if move is not site:
            event = MoveDiscarded(site=move, trace=(), tensor=receiver, used_at=site, method=method)
            report(w, event, move, ())


def meet(
    w: "Walker", operands: list[Given], site: Site, *, scalars_cross: bool = False, how: How = "operation"
) -> Placement | None:
    """If the operation fails, the placement of its result."""
    known = [(side, each) for each in operands for side in each.sides if places.is_known(w, side.placement)]
    on_cards = [pair for pair in known if pair[0].placement.kind == CUDA]
    for side, operand in known if on_cards else ():
        is_target = how == "in place" and operand is operands[0]
        if scalars_cross and not side.dims and not is_target:
            continue
        for other, other_operand in on_cards:
            if _differ(w, side, other) and _can_both_hold(w, side.guard, other.guard):
                return _fail(
                    w, site, (side, operand), (other, other_operand), "in place" if is_target else how
                )
    return None


def _differ(w: "Walker", side: Side, on_card: Side) -> bool:
    if side.cell is on_card.cell:
        return False
    if side.placement.kind == HOST:
        return not modules.may_have_moved(w, side)
    first, second = side.placement.card, on_card.placement.card
    return first is not None and second is not None and first != second


def _can_both_hold(w: "Walker", first: Guard, second: Guard) -> bool:
    path = w.store.path
    length = len(path.log)
    path.assume(first)
    is_possible = path.possible(second)
    path.restore(length)
    return is_possible


def _fail(
    w: "Walker", site: Site, stray: tuple[Side, Given], other: tuple[Side, Given], how: How
) -> Placement:
    placement = stray[0].placement
    if how == "in place" and stray[1].expression is None:
        how = "operation"
    event = PlacesMet(
        site=site,
        trace=w.trace(),
        stray=_operand_of(*stray),
        other=_operand_of(*other),
        how=how,
        stayed_in=modules.holder_place(w, placement),
    )
    excuses = [placement.moved_when, places.left_when(other[0].cell)]
    if not DISCARDED.kept(w.store, stray[0].cell, 0):
        report(
            w,
            event,
            modules.cause_of(stray[0]),
            places.conditions(w, stray[0].guard, other[0].guard),
            excuses,
        )
    result = places.new(w, None, site, "")
    result.failed = placement
    return result


def _operand_of(side: Side, operand: Given) -> Operand:
    return Operand(side.placement, operand.expression, modules.record_of(side.cell) is not None, side.is_item)


def on_card(w: "Walker", operand: Given) -> Side | None:
    found = (each for each in operand.sides if each.placement.kind == CUDA and places.form_of(each.cell))
    return next((each for each in found if places.is_known(w, each.placement)), None)


def need_on_host(w: "Walker", operand: Given, site: Site, consumer: str | None = None) -> None:
    """With a `consumer`, it is converted for that. Otherwise it is an argument that the host reads."""
    side = on_card(w, operand)
    if side is None or DISCARDED.kept(w.store, side.cell, 0):
        return
    tensor, trace = _operand_of(side, operand), w.trace()
    if consumer:
        event: Event = ConvertedOnDevice(
            site=site, trace=trace, tensor=tensor, consumer=consumer, is_always_tensor=operand.is_tensor
        )
    else:
        event = PlacesMet(site=site, trace=trace, stray=tensor, other=None, how="argument")
    report(w, event, site, places.conditions(w, side.guard), [places.left_when_from_now(side.cell)])


def report(
    w: "Walker", event: Event, cause: object, path: Guard, excused_when: Iterable[list[Guard]] = ()
) -> None:
    """The event waits for the end of the walk, since a later branch may show that this one is a fallback."""
    tests = w.part(places.Tensors).host_type_tests
    if any(type(each) is Assumption and each.outcome and each.subject in tests for each in path):
        return  # That branch is for callers who work on the host, and this one may never take it.
    if not w.part(places.Tensors).device_questions.isdisjoint(subjects_of([path])):
        return
    if w.is_heard(event) and not w.mode.on_other_machine and not w.handles_wrong_values():
        event.may_be_caught = w.catches_wrong_values()
        w.part(_Reports).waiting.append(_Report(event, (type(event), cause), path, list(excused_when)))


def settle(w: "Walker") -> list[Event]:
    """The first event of each cause, unless its value is moved on the other side of some condition."""
    events: dict[object, Event] = {}
    waiting = w.part(_Reports).waiting
    for each in waiting:
        denied = {item.negated() for item in each.path if type(item) is Assumption}
        if all(denied.isdisjoint(guard) for guards in each.excused_when for guard in guards):
            events.setdefault(each.cause, each.event)
    waiting.clear()
    return list(events.values())


def result_place(w: "Walker", operands: list[Given], *, scalars_cross: bool) -> tuple[Value, Cell | None]:
    """Where the result of an operation that succeeds lives, and the operand that it takes after."""
    failed = (side for each in operands for side in each.sides if side.placement.failed)
    if side := next(failed, None):
        return side.placement, None
    groups = [group for each in operands for group in _by_item(each.sides)]
    ranked = [(_say_in_result(w, each, scalars_cross and len(operands) > 1), each) for each in groups]
    say, best = max(ranked, key=lambda pair: pair[0], default=(0, []))
    if not best or (not say and not all(each.sides for each in operands)):
        return MISSING, None  # A scalar goes along with an operand whose place is unknown.
    return joined(w, best), best[0].cell


def _say_in_result(w: "Walker", group: list[Side], scalars_cross: bool) -> int:
    """A card outranks the host, then comes an unknown place, and last a scalar. Sure outranks unsure."""
    kinds = {side.placement.kind for side in group}
    is_sure = len(group) == 1 and not group[0].guard and places.is_known(w, group[0].placement)
    if CUDA in kinds:
        return 5 if is_sure else 4
    if None in kinds:
        return 1
    if scalars_cross and not all(side.dims for side in group):
        return 0
    return 3 if is_sure else 2


def _by_item(found: list[Side]) -> list[list[Side]]:
    if not any(side.is_item for side in found):
        return [found] if found else []
    groups: dict[Cell, list[Side]] = {}
    for side in found:
        groups.setdefault(side.cell, []).append(side)
    return list(groups.values())


def joined(w: "Walker", found: list[Side]) -> Value:
    """One value for some alternatives. On a path that none of them covers, it has no place."""
    if not found:
        return MISSING
    if len(found) == 1 and not found[0].guard:
        return found[0].placement
    return places.choice([(side.guard, side.placement) for side in found])
