"""Judge the meetings in a finished summary, as if nothing were known of the function's callers."""

from collections.abc import Iterator

from devlint.model.placements import HOST, DeviceNotFollowed, Mix, PlacesMet
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import ON_HOST, Fault, Given, Meeting, Step
from devlint.summaries.core.values import ONE_TENSOR, Place
from devlint.summaries.tensors import conversions, faults, machine, meetings, paths, places, types
from devlint.summaries.tensors.evidence import ITS_INPUT, Evidence, Witness
from devlint.summaries.tensors.meetings import Side


def judge(f: Frame, steps: list[Step]) -> None:
    at_end = Frame(f.program, f.scope, f.function)  # The operands have the places of their own time.
    at_end.own, at_end.stage, at_end.tensors, at_end.on_host = f.own, f.stage, f.tensors, f.on_host
    at_end.symbols, at_end.arrays = f.symbols, f.arrays
    verdicts = _Verdicts(at_end)
    for step in steps:
        if type(step) is Meeting:
            step.fault = verdicts.of(step)


class _Verdicts:
    def __init__(self, f: Frame) -> None:
        self._f = f
        self._witness = Witness(f)

    def of(self, step: Meeting) -> Fault | None:
        found = [(side, given) for given in step.operands for side in meetings.sides(self._f, given.value)]
        placed = [pair for pair in found if pair[0].tensor.place]
        if step.how in ON_HOST:
            return next(conversions.judge(self._f, self._witness, step, placed), None)
        own = max(self._mixed(step, placed), key=lambda each: each.weight, default=None)
        inherited = None if own and own.is_shown else self._inherited(step, [side for side, _ in found])
        return max(filter(None, (own, inherited)), key=lambda each: each.weight, default=None)

    def _inherited(self, step: Meeting, found: list[Side]) -> Fault | None:
        """A callee's warning stands where this function cannot say what it passes.

        If it had no evidence, it gains some where a module's `forward` is the caller.
        """
        fault, witness = step.fault, self._witness
        if fault is None or type(fault.event) is not DeviceNotFollowed or witness.prepares_data:
            return None
        if machine.may_rule_out_gpu(self._f, step.guard):
            return None
        stray = fault.event.stray.placement
        placed = [side.tensor.place for side in found if side.tensor.place]
        sources = {each for place in placed for each in place.sources}
        if all(each.site is not stray.site for each in placed) or not sources.isdisjoint(self._f.on_host):
            return None
        if stray.kind == HOST:
            passes_host = any(places.is_host(each) and each.site is not stray.site for each in placed)
            is_open = not passes_host and not (witness.is_in_module and witness.builds)
        else:
            is_open = bool(sources) or len(placed) < len(found)
        return fault._replace(is_shown=fault.is_shown or witness.runs_module) if is_open else None

    def _mixed(self, step: Meeting, found: list[tuple[Side, Given]]) -> Iterator[Fault]:
        for stray, given in found:
            for other, other_given in found if _may_stray(step, stray, given) else ():
                if other is stray or (other_given is given and not (stray.is_item and other.is_item)):
                    continue
                if step.how == "index" and (types.may_be_scalar(other.tensor) or other.is_item):
                    continue
                kind, evidence = self._mix(step, stray, other)
                if evidence and evidence.kind == "argument" and self._is_size(other_given):
                    continue
                if kind and paths.can_happen(self._f, step, stray, other):
                    yield faults.of_mix(self._f, kind, step, (stray, given), (other, other_given), evidence)

    def _is_size(self, given: Given) -> bool:
        """Callers keep those on the host, whatever they call them."""
        return self._f.catalog.has_word("host_argument", getattr(given.expression, "name", ""))

    def _mix(self, step: Meeting, stray: Side, other: Side) -> tuple[type[Mix] | None, Evidence | None]:
        place, there = stray.tensor.place, other.tensor.place
        assert place is not None and there is not None
        is_guess = step.is_belief or place.is_believed
        if is_guess and (self._witness.prepares_data or not _bears_belief(step, stray, other)):
            return None, None
        if there.kind == "card":
            are_numbered = place.card is not None and there.card is not None and place.card != there.card
            kind = DeviceNotFollowed if is_guess else PlacesMet
            return (kind if place.kind == "host" or are_numbered else None), None
        evidence = self._witness.of(other.tensor)
        is_left = evidence and self._is_left_behind(step, place, stray, evidence)
        return (DeviceNotFollowed if is_left else None), evidence

    def _is_left_behind(self, step: Meeting, place: Place, stray: Side, evidence: Evidence) -> bool:
        """Whether a fixed place looks like an oversight, and not like what the other side is expected in."""
        is_in_module = self._witness.is_in_module
        if place.kind == "card":
            # A plain caller that passes a fixed card has chosen that for the callee too.
            is_passed = step.trace and not step.fault and not is_in_module
            is_needed = place.when or self._f.program.setting.has_chosen_cuda
            return place.is_made and not (is_passed or is_needed) and evidence.follows != ITS_INPUT
        # A function that brings one tensor to the host may well expect its arguments there.
        is_kept = bool(place.holding and place.holding.is_in_module) or (stray.is_module and is_in_module)
        return evidence.kind != "argument" or place.is_made or place.is_believed or is_kept


def _may_stray(step: Meeting, side: Side, given: Given) -> bool:
    """Whether an operand has a fixed place, from which torch does not take it along."""
    tensor, place = side.tensor, side.tensor.place
    assert place is not None
    if place.sources or (tensor.is_empty and step.guard):  # The latter stands for "nothing yet".
        return False
    if (
        place.kind == "host"
        and step.scalars_cross
        and not (tensor.dims or faults.is_target(step, side, given))
    ):
        return False
    is_table = given is step.operands[0] and tensor.form in ONE_TENSOR and not side.is_item
    return step.how != "index" or (is_table and place.kind == "host")


def _bears_belief(step: Meeting, stray: Side, other: Side) -> bool:
    """Whether an operand is plainly enough on the host for a guess about the rest to be worth a warning."""
    place = stray.tensor.place
    if place is None or place.kind != "host" or (step.is_belief and stray.is_module):
        return False
    is_loaded = place.member is not None or stray.tensor.form != "tensor"
    return is_loaded or (place.is_made and not other.is_module)  # An unseen layer may have no weights.
