"""Apply the facts about one library call."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.model.facts import (
    CONTEXT,
    DRIVER,
    HPU,
    TPU,
    CallFact,
)
from devlint.model.masks import visible_cards
from devlint.model.placements import CUDA, HOST
from devlint.model.values import (
    MISSING,
    NONE,
    Arguments,
    Assumption,
    Cell,
    Const,
    Test,
    Value,
)
from devlint.walk.core.computing import lift, sequence
from devlint.walk.core.slots import WRAPPED
from devlint.walk.external import conditions, device_arguments, results
from devlint.walk.process import allocators, milestones, placement, unseen_starts
from devlint.walk.process.placement import Device
from devlint.walk.python import calls, names
from devlint.walk.ranks import cards

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def apply_call(
    w: "Walker", facts: tuple[CallFact, ...], call: Arguments, made: Cell, entering: bool = False
) -> Value:
    result: Value = made
    for fact in facts:
        if fact.enters and not entering:
            device_arguments.on_each_device(w, fact, call, lambda device: None)
            continue
        apply = partial(conditions.as_overridden, w, fact, call, lambda left: _apply(w, left, call, made))
        outcome = conditions.when_it_applies(w, fact, call, apply)
        if outcome is not None and outcome is not made and result is made:
            result = outcome
    return result


def _apply(w: "Walker", fact: CallFact, call: Arguments, made: Cell) -> Value:
    for milestone in fact.leaves:
        w.store.set(w.process.milestones, milestone, MISSING)
    if fact.iterates and (wrapped := conditions.argument(w, call, fact.iterates)):
        w.store.set(made, WRAPPED, wrapped)
    if fact.calls or fact.calls_global:
        function = conditions.argument(w, call, fact.calls) or (
            names.read(w, fact.calls_global) if fact.calls_global else NONE
        )
        calls.call(w, function, calls.with_unknown_arguments(call.site))
    if fact.device or fact.default_device != HOST:
        return device_arguments.on_each_device(
            w, fact, call, lambda device: _act(w, fact, call, made, device)
        )
    return _act(w, fact, call, made, None)


def _act(w: "Walker", fact: CallFact, call: Arguments, made: Cell, device: Device | None) -> Value:
    kind = (
        device.kind
        if device
        else CUDA
        if CONTEXT in fact.reaches
        else next((m for m in fact.reaches if m in (HPU, TPU)), None)
    )
    cause = f"{_short_name(call, fact)}()"
    if fact.result == "device":
        described = replace(device or Device(kind), first_site=(device and device.first_site) or call.site)
        if device is None:
            _reach(w, fact, call, cause)
        description = placement.description(w, described, made.key)
        description.made_by = call
        return description
    if device is None or kind == CUDA:
        _reach(w, fact, call, cause, follows_a_use=bool(device and device.is_copied and w.process.uses))
        allocators.note_call(w, fact, call.site, cause, device)
    elif kind in (HPU, TPU) and fact.reaches:
        milestones.reach(w, kind, call.site, cause, f"{cause} takes the {kind.upper()}")
        milestones.use_device(w, call.site, cause, kind)
    if fact.returns_milestone:
        w.ask(fact.returns_milestone)
        return milestones.has_reached(w, fact.returns_milestone)
    if fact.returns_worker:
        return w.unknown("object") if w.process.is_worker else NONE
    if fact.returns_card_count:
        return w.map(milestones.mask_in_force(w), lambda mask: _card_count(w, mask, call))
    if fact.returns_cards:
        has_none = DRIVER not in fact.reaches
        return w.map(
            milestones.mask_in_force(w),
            lambda mask: sequence(w, "list", ()) if has_none or milestones.hides_every_card(mask) else made,
        )
    if fact.returns is True:
        return w.map(
            milestones.mask_in_force(w),
            lambda mask: Const(not milestones.hides_every_card(mask), assumed=mask is MISSING),
        )
    if fact.returns is not None:
        return Const(fact.returns, assumed=True)
    result = results.result_of(w, fact, call, made, kind)
    if device and fact.result in ("placed", "moved"):
        cards.note_placed(w, result, device)
    return result


def _card_count(w: "Walker", mask: Value, call: Arguments) -> Value:
    if mask is MISSING:  # The assumed machine has at least one.
        count = w.unknown("int", milestones.CARD_COUNT)
        w.store.path.assume((Assumption(count.key, Test(">", 0), True),))
        return count
    return lift(w, "cards", lambda text: len(visible_cards(text)), [mask], call.site, "int")


def _short_name(call: Arguments, fact: CallFact) -> str:
    if call.name and (fact.names or not fact.methods) and "(" not in call.name:
        return call.name
    if call.method == "__post_init__" and call.name:  # It is part of building the object.
        return call.name.removesuffix("().__post_init__")
    return f".{call.method}" if call.method else call.name.removesuffix("()")


def _reach(w: "Walker", fact: CallFact, call: Arguments, cause: str, follows_a_use: bool = False) -> None:
    uses_device = fact.uses_device or (fact.uses_device is None and CONTEXT in fact.reaches)
    if uses_device and not placement.KEPT_ON_HOST.kept(w.store, w.process.notes, fact.library):
        named = fact.device is not None or fact.default_device != HOST
        if named or not milestones.hides_every_card(milestones.mask_in_force(w)) or not w.process.started_by:
            needs_gpu = CONTEXT in fact.reaches and not follows_a_use
            milestones.use_device(w, call.site, cause, library=fact.library, needs_gpu=needs_gpu)
    for milestone in () if unseen_starts.is_assumed(w) else fact.reaches:
        if milestone in (DRIVER, CONTEXT):
            milestones.start_cuda(w, milestone, call.site, cause)
        elif milestone in (HPU, TPU):
            milestones.reach(w, milestone, call.site, cause, f"{cause} takes the {milestone.upper()}")
            milestones.use_device(w, call.site, cause, milestone)
        else:
            milestones.reach(w, milestone, call.site, cause, f"calls {cause}")
