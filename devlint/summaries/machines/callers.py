"""Tell from a summary whether the function's callers may have a fault because of it."""

from devlint.ir import nodes
from devlint.model.entries import Concern
from devlint.model.placements import CUDA
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Call, Noted, Step, Summary
from devlint.summaries.core.values import Bound, Defined, Instance, Symbol, Value, constant, name_of
from devlint.summaries.machines import choices, precision
from devlint.summaries.machines.notes import Note, is_awaited, notes_in
from devlint.summaries.machines.shelter import SHELTERED
from devlint.summaries.python import classes
from devlint.summaries.tensors import places


def share(f: Frame, summary: Summary, concern: Concern) -> bool:
    left = [summary.result, *(value for _, _, value in summary.stores)]
    if concern == "device":
        wide = (
            each for each in notes_in(summary, Note.FLOAT64) if precision.may_be_float64(f, each.values[1])
        )
        is_given = any(_is_given(f, each) for each in (*wide, *notes_in(summary, Note.COMPARISON)))
        return is_given or any(precision.may_be_float64(f, each) for each in left)
    held = [each for value in left for each in places.holders_in(value)]
    return (
        any(SHELTERED not in each.guard and _may_fail(each, concern) for each in summary.steps)
        or any(_may_lead(f, each) for each in held)
        or (concern == "call" and _names_card(f, held))
    )


def _is_given(f: Frame, step: Noted) -> bool:
    """A caller may show its device. For a callee's step, that must be a parameter or a `device`."""
    device = step.values[0]
    name = name_of(getattr(device, "named", None) or device)
    is_handed_down = type(device) is Symbol or f.catalog.looks_like("requested_device", name)
    return is_awaited(device) and (is_handed_down or not step.trace)


def _may_fail(step: Step, concern: Concern) -> bool:
    if type(step) is Call:  # That of a method is kept only if it has the name of a lead.
        return getattr(step.pending.callee, "operator", "") == "method"
    assert type(step) is Noted
    if concern == "load":
        return step.kind == Note.LOAD and bool(constant(step.values[1]))
    return step.kind in (Note.MOVE, Note.NEED)


def _may_lead(f: Frame, value: Value) -> bool:
    if type(value) is not Instance:
        return isinstance(value, (Bound, Defined))
    machines = f.program.setting.other_machines
    return bool(
        machines
        and any(each.name in machines.leads for each in classes.lineage(f.program, value.cls).classes)
    )


def _names_card(f: Frame, held: list[Value]) -> bool:
    """In what it leaves to its caller, or in a parameter's default."""
    defaults = tuple([each.default for each in f.function.parameters]) if f.function else ()
    kinds = [choices.kind_of(getattr(each, "value", None)) for each in nodes.walk(defaults)]
    return CUDA in kinds or any(each.kind == CUDA for value in held for each in choices.alternatives(value))
