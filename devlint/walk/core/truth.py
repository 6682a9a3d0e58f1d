"""Whether a value is true, and what follows if it is."""

from typing import TYPE_CHECKING

from devlint.model.values import (
    MISSING,
    TRUTH,
    Assumption,
    Choice,
    Const,
    Guard,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import ITEMS, OPEN, is_program_key

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def sides(w: "Walker", value: Value) -> tuple[Guard | None, Guard | None]:
    """The guards under which a value is true and false. None where it cannot be."""
    if type(value) is Const:
        return ((), None) if value.value else (None, ())
    if isinstance(value, Choice):
        found: tuple[list[Guard], list[Guard]] = ([], [])
        for guard, option in w.cases(value):
            for side, own in zip(found, sides(w, option), strict=True):
                if own is not None:
                    side.append(guard + own)
        either = w.store.path.either
        if found[0] and found[1]:
            true, false = _exclusive(w, value, either(found[0]), either(found[1]))
            possible = w.store.path.possible
            return (true if possible(true[-1:]) else None), (false if possible(false[-1:]) else None)
        return (either(found[0]) if found[0] else None), (either(found[1]) if found[1] else None)
    if isinstance(value, Unknown):
        return _unknown_sides(w, value)
    if isinstance(value, Sequence):
        return sides(w, w.map(w.store.get(value, ITEMS), lambda items: _has_items(w, items)))
    if isinstance(value, Mapping):
        entries = [entry for key, entry in value.slots.items() if is_program_key(key) or key is OPEN]
        if OPEN not in value.slots and not any(isinstance(entry, Choice) for entry in entries):
            return sides(w, Const(any(entry is not MISSING for entry in entries)))
        return sides(w, w.unknown(key=key_of(value)))
    if isinstance(value, Instance) and any(
        "__len__" in cls.slots or "__bool__" in cls.slots for cls in value.cls.ancestors
    ):
        return sides(w, w.unknown(key=value.key))
    return (), None


def _exclusive(w: "Walker", value: Choice, true: Guard, false: Guard) -> tuple[Guard, Guard]:
    """Where the guards are too weak to exclude each other, the condition as a whole is the question."""
    path, length = w.store.path, len(w.store.path.log)
    path.assume(true)
    overlap = path.possible(false)
    path.restore(length)
    if not overlap or not all(guard for guard, _ in value.options):
        return true, false
    whole = Assumption(key_of(value), TRUTH, True)
    return (*true, whole), (*false, whole.negated())


def claim(value: Unknown) -> Assumption:
    """What must hold for an unknown value to be true."""
    return value.answers or Assumption(value.key, TRUTH, True)


def _has_items(w: "Walker", items: Value) -> Value:
    if isinstance(items, Items) and (items.complete or items.is_filled):
        return Const(bool(items.values))
    return w.unknown(key=key_of(items))


def _unknown_sides(w: "Walker", value: Unknown) -> tuple[Guard | None, Guard | None]:
    if value.type == "object":
        return (), None
    true = claim(value)
    guards: list[Guard] = [(true,), (true.negated(),)]
    if value.example and len(value.example.when) == 1 and value.example.when[0].subject != true.subject:
        guards[bool(value.example.value)] += (value.example.when[0].negated(),)
    possible = w.store.path.possible
    return (guards[0] if possible(guards[0]) else None), (guards[1] if possible(guards[1]) else None)
