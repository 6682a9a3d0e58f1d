"""Read the device that a call names, and move a tensor or a module there."""

from copy import copy
from typing import TYPE_CHECKING

from devlint.model.facts import OperationFact
from devlint.model.placements import CUDA, HOST, Form, Placement
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Cell, Choice, Const, Guard, Unknown, Value
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import PLACE, Note
from devlint.walk.process import milestones, placement
from devlint.walk.tensors import meetings, modules, places

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

DEVICE_OF = Note[Value]("device of")
"""Marks what `.device` gave, with the place of its owner."""
_DEFAULT = Note[Value]("default place")
_WHERE = {HOST: "on the host", CUDA: "on a GPU"}


def device_argument(fact: OperationFact, call: Arguments) -> Value | None:
    return call.get(fact.device.position, fact.device.keyword) if fact.device else None


def named_place(w: "Walker", fact: OperationFact, value: Value, site: Site, what: str) -> Value | None:
    """Where a device argument points. None if it names no device, as a data type does."""
    options: list[tuple[Guard, Value]] = []
    for guard, option in w.cases(value):
        if (one := _one_place(w, fact, option, site, what, is_choice=type(value) is Choice)) is not None:
            options += [(guard + own, each) for own, each in w.store.options(one)]
        elif type(value) is Choice:
            options.append((guard, places.new(w, None, site, "")))
    if len(options) < 2:
        return options[0][1] if options else None
    placed = [(guard, each) for guard, each in options if isinstance(each, Placement)]
    on_cards = [(guard, each) for guard, each in placed if each.kind == CUDA]
    if not on_cards:
        is_known = any(each.kind for _, each in placed)
        return places.choice(list(placed)) if is_known else places.new(w, None, site, "")
    first = on_cards[0][1]
    if any((each.card, each.is_current) != (first.card, first.is_current) for _, each in on_cards):
        first = places.new(w, CUDA, first.site, first.message)
    if len(on_cards) == len(options):
        return first
    return places.choice([(w.store.path.either([guard for guard, _ in on_cards]), first)])


def _one_place(
    w: "Walker", fact: OperationFact, value: Value, site: Site, what: str, *, is_choice: bool
) -> Value | None:
    def there(kind: str | None, card: object = None, *, is_current: bool = False) -> Value:
        # The host, as one of several devices, is the fallback for a machine without a card.
        known = kind if kind == CUDA or (kind == HOST and not is_choice) else None
        if known == CUDA and milestones.hides_every_card(milestones.mask_in_force(w)):
            known = None
        message = f"{what} {_WHERE[known]}" if known else ""
        made = places.new(w, known, site, message, card if type(card) is int and known == CUDA else None)
        made.is_current = is_current and known == CUDA
        return made

    if isinstance(value, Const) and value.value is None:
        return there(fact.to, is_current=True) if fact.to else None
    if isinstance(value, Cell):
        taken = DEVICE_OF.kept(w.store, value, 0)
        if not taken and PLACE in value.slots:  # As in `x.to(other_tensor)`.
            taken = [places.place_of(w, value)]
        if taken:
            return there(None) if taken[0] is MISSING else taken[0]
    if is_data_type(w, value):
        return None
    syntax = w.catalog.syntax(fact.syntax) if fact.syntax else None
    device = placement.read_device(w, value, syntax)
    if device.is_copied:  # It is the device of a value that only may be on a card.
        return there(fact.to)
    if device.kind == HOST and not fact.to and _is_fallback(w, value):
        return there(None)
    if device.kind or fact.to:
        is_default = device.index is not None and device.index.is_default
        card = device.index.value if device.index and not is_default else None
        has_no_number = bool(device.named_by and device.named_by.text == CUDA)
        return there(device.kind or fact.to, card, is_current=has_no_number)
    default = placement.read_default(w, value, syntax)
    if default and default.kind == CUDA and isinstance(value, Unknown) and value.example:
        return places.choice([(value.example.when, there(CUDA))])
    return there(None)


def _is_fallback(w: "Walker", value: Value) -> bool:
    """A host that a test or an option about devices leads to is for another machine than the assumed one."""
    if not w.part(places.Tensors).device_options.isdisjoint(w.store.path.about):
        return True
    return isinstance(value, Unknown) and placement.described(value) is None and value.name is None


def is_data_type(w: "Walker", value: Value) -> bool:
    return isinstance(value, Unknown) and w.catalog.looks_like(
        "data_type", value.name or value.attribute or ""
    )


def default_place(w: "Walker", site: Site, what: str) -> Value:
    """Where a factory makes its result when it is given no device."""
    chosen = w.store.get(w.process.notes, _DEFAULT)
    is_whole_walk = w.budget.is_of_program and not w.budget.has_skipped
    if chosen is MISSING:
        kind = HOST if is_whole_walk or not w.host.may_set_default_device else None
        return places.new(w, kind, site, f"{what} on the host")
    found = [
        each.kind for held in _DEFAULT.kept(w.store, w.process.notes) for each in places.placements(held)
    ]
    kind = found[0] if len(found) == 1 and type(chosen) is not Choice else None
    return places.new(w, kind, site, f"{what} {_WHERE[kind]}, the default device" if kind else "")


def set_default(w: "Walker", fact: OperationFact, device: Value | None, site: Site) -> None:
    place = device and named_place(w, fact, device, site, "")
    _DEFAULT.put(w.store, w.process.notes, place)


def enter_default(
    w: "Walker", fact: OperationFact | None, manager: Unknown, site: Site, *, entering: bool
) -> None:
    """`with device:`. Without a fact, it is some tensor's device."""
    notes = w.process.notes
    if entering:
        w.store.set(manager, _DEFAULT, w.store.get(notes, _DEFAULT))
        if fact:
            set_default(w, fact, manager, site)
        else:
            _DEFAULT.put(w.store, notes, DEVICE_OF.kept(w.store, manager, 0)[0])
    else:
        w.store.set(notes, _DEFAULT, w.store.get(manager, _DEFAULT))


def move(w: "Walker", fact: OperationFact, call: Arguments, receiver: Value, result: Value) -> Value:
    """A module moves in place. A tensor is copied."""
    device = device_argument(fact, call)
    place = named_place(w, fact, device or Const(None), call.site, "puts it")
    if device is None and not fact.to and call.may_hide(0):
        place = places.new(w, None, call.site, "")
    elif device is None and not fact.to and not call.keywords:  # It only asks, as for the name of a type.
        return result if modules.record_of(receiver) is None else receiver
    for each in places.placements(place):
        each.is_copy |= each.site is call.site
    if record := _as_module(w, receiver):
        if place is not None:
            modules.move(w, record, place, call.site)
        return receiver
    if not isinstance(receiver, Unknown):
        modules.lose_sight(w, [receiver])
        return result
    shape = places.form_of(receiver)
    if shape is None:
        return _move_unknown(w, fact, call, receiver, place, result)
    copied = places.form_taken_from(shape, shape.dims)
    if place is None:
        return _placed(w, result, receiver, places.place_of(w, receiver), copied, receiver)
    if shape.kind == "tensors":  # A tokenizer's output moves in place.
        w.store.set(receiver, PLACE, place)
        return receiver
    if call.discarded:
        _drop_copy(w, call, receiver, place)
    _note_leaving(w, receiver, place)
    return _placed(w, result, receiver, place, copied)


def _as_module(w: "Walker", receiver: Value) -> modules.Record | None:
    if isinstance(receiver, Instance) and receiver.cls.library_base is not None:
        return modules.declare(w, receiver)
    return modules.record_of(receiver)


def _move_unknown(
    w: "Walker", fact: OperationFact, call: Arguments, receiver: Unknown, place: Value | None, result: Value
) -> Value:
    """The receiver may be a tensor, a part of a module, or another library's object."""
    if place is None:
        return result
    if record := modules.behind(receiver):
        modules.doubt(record)
    elif call.discarded:
        modules.forget_layers(w)
    others = (f"import:{name}" for name in w.catalog.names("own_device_names"))
    if call.discarded or f"import:{fact.library}" not in w.process.milestones.slots:
        return result
    if any(name in w.process.milestones.slots for name in others):
        return result
    return _placed(w, result, receiver, place, places.form("moved"))


def _drop_copy(w: "Walker", call: Arguments, receiver: Unknown, place: Value) -> None:
    """Nothing keeps the result of a move."""
    if not places.is_among(receiver, places.TENSORS):  # It may be something that moves in place.
        places.doubt(receiver)
        w.store.set(receiver, PLACE, MISSING)
    elif _would_change(w, receiver, place) and (written := meetings.receiver_site(call)):
        meetings.DISCARDED.put(w.store, receiver, (call.site, written, call.method), 0)
        places.doubt(receiver)  # What goes wrong for lack of the move is told at the move.


def _would_change(w: "Walker", tensor: Unknown, place: Value) -> bool:
    """A move that leaves a tensor where it is does no harm, and may be a warm-up."""
    now = [each.placement for each in places.sides(w, tensor) if places.is_known(w, each.placement)]
    changes = {(old.kind, new.kind) for old in now for new in places.placements(place)}
    return any(old != new for old, new in changes) and (CUDA, None) not in changes


def _note_leaving(w: "Walker", tensor: Unknown, place: Value) -> None:
    """Where a value is moved on one side of a condition, the other side may be for another machine."""
    if not (path := places.conditions(w)):
        return
    if all(each.kind == HOST for each in places.placements(place)):
        places.left_when_from_now(tensor).append(path)
    else:
        places.note_left_host(tensor, path)


def _placed(
    w: "Walker", result: Value, receiver: Value, place: Value, shape: Form, like: Cell | None = None
) -> Value:
    result = _as_one(w, result, receiver)
    for _, each in w.store.options(result):
        if isinstance(each, Unknown) and each is not receiver:
            places.give(each, place, shape)
            if like is not None:
                places.inherit(each, like)
    return result


def _as_one(w: "Walker", copies: Value, original: Value) -> Value:
    """A move to one of several devices gives a copy for each. One value for all is much quicker to walk."""
    options = [(guard, each) for guard, each in w.store.options(copies) if isinstance(each, Unknown)]
    if len(options) < 2 or any(each is original for _, each in options):
        return copies
    made = copy(options[0][1])
    lives_on = ((guard, each.slots.get(placement.LIVES_ON, MISSING)) for guard, each in options)
    made.slots, made.birth = {placement.LIVES_ON: w.store.merge(lives_on)}, w.store.epoch
    return made
