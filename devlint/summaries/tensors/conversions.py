"""Judge the meetings whose only operand must be on the host, as for NumPy."""

from collections.abc import Iterator

from msgspec.structs import replace

from devlint.model.events import Event
from devlint.model.placements import ConvertedOnDevice, Operand, PinnedOnDevice, PlacesMet
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Fault, Given, Meeting
from devlint.summaries.core.values import ONE_TENSOR, Condition, Derived, Items, Tensor
from devlint.summaries.tensors import faults, paths, places
from devlint.summaries.tensors.evidence import Evidence, Witness
from devlint.summaries.tensors.meetings import Side


def judge(f: Frame, witness: Witness, step: Meeting, found: list[tuple[Side, Given]]) -> Iterator[Fault]:
    for side, given in found:
        place = side.tensor.place
        assert place is not None
        if side.is_module or step.reads not in ("both", "list" if side.is_item else "tensor"):
            continue
        evidence = None if place.kind == "card" else _off_host(f, witness, step, side.tensor)
        if (place.kind == "card" or evidence) and _is_read(f, step, side, found):
            event = _event(step, faults.operand(step, side, given, evidence))
            yield Fault(event, (step.site, "read"), faults.held_in(side))


def _off_host(f: Frame, witness: Witness, step: Meeting, tensor: Tensor) -> Evidence | None:
    """Enough for an error. To read an argument on the host says no more than that it is there.

    So does a `forward` that reads its module's results there: such a module never runs on a GPU.
    """
    if step.how != "conversion" or not f.program.setting.is_meant_for_gpu:
        return None
    found = witness.of(tensor)
    is_forward = f.function is not None and f.function.name in f.catalog.names("run_by_call")
    enough = ("device",) if is_forward else ("device", "module")
    return found if found and found.is_shown and found.kind in enough else None


def _is_read(f: Frame, step: Meeting, side: Side, found: list[tuple[Side, Given]]) -> bool:
    form, place = side.tensor.form, side.tensor.place
    is_by_function = step.how == "conversion" and not step.detail.startswith(".")
    may_be_no_tensor = side.is_item or form == "tensors" or not place or place.sources or place.is_believed
    if is_by_function and form not in (*ONE_TENSOR, "batch") and may_be_no_tensor:
        return False
    if is_for_other_values(f, step):
        return False
    if form == "unsure" and not is_by_function and not step.fault and _may_be_of_another_framework(f, step):
        return False
    on_host = [each for each, _ in found if places.is_host(each.tensor.place)]
    if step.how != "pinning" and side.is_sample and any(each.is_sample for each in on_host):
        return False
    if step.fault and not on_host:  # A path on which this caller loses track does not clear its callee.
        side = replace(side, is_contested=False)
    return paths.can_happen(f, step, side)


def is_for_other_values(f: Frame, step: Meeting) -> bool:
    """Its branch is for callers that pass no tensors."""
    return any(_denies_tensor(f, each) for each in step.guard)


def _may_be_of_another_framework(f: Frame, step: Meeting) -> bool:
    """Paddle's tensors have `.cuda()` and `.numpy()` too, and the latter makes a copy."""
    fact = f.catalog.operation_method(step.detail.strip(".()")) if step.how == "conversion" else None
    return fact is not None and not f.scope.module.has_match(fact.library, fact.library)


def _denies_tensor(f: Frame, condition: Condition) -> bool:
    test = condition.subject
    if condition.outcome or type(test) is not Derived or test.operator != "isinstance":
        return False
    tested = test.parts[1].values if type(test.parts[1]) is Items else test.parts[1:]
    return any(f.catalog.looks_like("tensor_type", getattr(each, "name", "")) for each in tested)


def _event(step: Meeting, tensor: Operand) -> Event:
    if step.how == "pinning":
        return PinnedOnDevice(site=step.site, trace=step.trace, tensor=tensor.placement, keyword=step.detail)
    if step.how == "conversion":
        return ConvertedOnDevice(site=step.site, trace=step.trace, tensor=tensor, consumer=step.detail)
    return PlacesMet(site=step.site, trace=step.trace, stray=tensor, other=None, how="argument")
