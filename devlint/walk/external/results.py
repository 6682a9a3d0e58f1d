"""What a library call gives back, and where that lives."""

from typing import TYPE_CHECKING

from devlint.model.facts import CallFact
from devlint.model.placements import HOST
from devlint.model.values import (
    NONE,
    Arguments,
    Cell,
    Const,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import refined, sequence
from devlint.walk.core.keys import call_key, key_of
from devlint.walk.core.objects import Instance, Partial
from devlint.walk.process import milestones, placement
from devlint.walk.python.definitions import STANDS_FOR_DECORATED

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def result_of(w: "Walker", fact: CallFact, call: Arguments, made: Cell, kind: str | None) -> Value:
    is_kept = placement.KEPT_ON_HOST.kept(w.store, w.process.notes, fact.library)
    on_accelerator = kind not in (None, HOST) and not is_kept
    if (
        fact.result == "placed"
        and on_accelerator
        and not (fact.device is None and milestones.hides_every_card(milestones.mask_in_force(w)))
    ):
        w.store.set(made, placement.LIVES_ON, Const(kind))
    elif fact.result == "moved" and call.receiver is not None:
        return w.each(call.receiver, lambda receiver: _move(w, receiver, kind, call))
    elif fact.result == "carrier":
        _carry(w, call, made)
    elif fact.result in ("same", "host"):
        is_method = "(" in call.name or (fact.methods and call.name not in fact.names)
        subject = call.receiver if is_method else call.get(0)
        lives_on = subject and placement.holds_device_value(w, subject)
        if lives_on and fact.uses_device is not False:
            placement.operate(w, lives_on, call.site, "working on a value that lives there")
        if lives_on and fact.result == "same":
            w.store.set(made, placement.LIVES_ON, Const(lives_on))
        if isinstance(subject, Cell) and lives_on and fact.result == "host" and _moves_back(w, subject, call):
            placement.move_in_place(w, subject, HOST)
            return subject
    return made


def _moves_back(w: "Walker", subject: Cell, call: Arguments) -> bool:
    """`model.cpu()`: a method that is named after the host moves a model there in place."""
    return call.method == HOST and _is_model(w, subject, call)


def _is_model(w: "Walker", receiver: Value, call: Arguments) -> bool:
    """A model moves in place, and a tensor is copied. Only a model is moved for the effect alone."""
    if placement.is_tensor(w, receiver):
        return False
    return call.discarded or isinstance(receiver, Instance) or placement.is_module(w, receiver)


def _move(w: "Walker", receiver: Value, kind: str | None, call: Arguments) -> Value:
    before = placement.device_of(w, receiver)
    if before:
        placement.operate(w, before, call.site, "moving a value that lives there")
    target = call.get(0, "device")
    if kind is None and (
        target is None or (isinstance(target, Unknown) and target.name and "(" not in target.name)
    ):
        kind = before  # Only the data type changes.
    if isinstance(receiver, Cell) and _is_model(w, receiver, call):
        placement.move_in_place(w, receiver, kind or HOST)
        return receiver
    moved = w.unknown(key=call_key(hash(("moved", key_of(refined(w, receiver)), kind)), call))
    if isinstance(receiver, Unknown):
        moved.name, moved.carries, moved.made_by = receiver.name, receiver.carries, receiver.made_by
    if kind not in (None, HOST):
        moved.slots[placement.LIVES_ON] = Const(kind)
    return moved


def _carry(w: "Walker", call: Arguments, made: Cell) -> None:
    parts: list[Value] = []
    for value in (*call.positional, *call.keywords.values()):
        inner = containers.known_items(w, value).values if isinstance(value, Sequence) else ()
        parts += [value] if not inner or all(isinstance(each, Const) for each in inner) else inner
    kept = tuple(part for part in parts if not isinstance(part, Const))
    if call.name.endswith("()") and isinstance(call.receiver, Unknown) and len(call.receiver.carries) == 1:
        kept = (Partial(call.receiver.carries[0], tuple(call.positional), call.keywords, call.more_keywords),)
    if isinstance(made, Unknown):
        made.carries = kept
        made.slots[STANDS_FOR_DECORATED] = NONE
    else:
        w.store.set(made, containers.CARRIES, sequence(w, "tuple", kept))
