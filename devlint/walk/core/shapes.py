"""Freeze values for the rules."""

from dataclasses import replace
from typing import TYPE_CHECKING

from devlint.model.sites import Site, Trace
from devlint.model.values import MISSING, Const, Items, Sequence, Shape, Unknown, Value
from devlint.walk.core.computing import refined, type_of
from devlint.walk.core.keys import key_of
from devlint.walk.core.slots import ITEMS

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def shapes(w: "Walker", value: Value) -> tuple[Shape, ...]:
    """Everything that a value can be on the current path, an option's default included."""
    found: list[Shape] = []
    for _, option in w.cases(value):
        if option is MISSING:
            continue
        if isinstance(option, Sequence):
            found += [_collection(w, option, items, 0) for _, items in w.cases(option.slots[ITEMS])]
            continue
        found.append(shape(w, option))
        if (default := default_shape(w, option)) is not None:
            found.append(default)
    return tuple(found)


def shape(w: "Walker", value: Value, depth: int = 0) -> Shape:
    """A single value. A choice is unknown."""
    value = refined(w, value)
    if depth > 4:
        return Shape(key=key_of(value))
    if isinstance(value, Sequence):
        return _collection(w, value, w.store.get(value, ITEMS), depth)
    if not isinstance(value, (Const, Unknown)):
        return Shape(key=key_of(value))
    source = shape(w, value.source, depth + 1) if value.source else None
    if isinstance(value, Const):
        return _constant(value.value, value.origin, source)
    parts = tuple(shape(w, part, depth + 1) for part in value.parts)
    items = (shape(w, value.element, depth + 1),) if value.element else ()
    return Shape(
        type=value.type,
        key=value.key,
        origin=value.origin,
        source=source,
        parts=parts,
        items=items,
        given_at=_given_at(w, value),
    )


def _given_at(w: "Walker", value: Unknown) -> Trace:
    if not w.given_at:
        return ()
    keys = (value.key, *(each.subject for each in (value.example.when if value.example else ())))
    return tuple(w.given_at[key] for key in dict.fromkeys(keys) if key in w.given_at)


def default_shape(w: "Walker", value: Value) -> Shape | None:
    if not isinstance(value, Unknown) or not value.example or not w.store.path.possible(value.example.when):
        return None
    formulas = (w.formulas.get(each.subject) for each in value.example.when)
    if any(each and each.quantity == "local rank" for each in formulas):  # A launcher gives another.
        return None
    source = default_shape(w, value.source) if value.source else None
    found = _constant(value.example.value, None, source, is_default=True)
    return replace(found, given_at=_given_at(w, value)) if w.given_at else found


def _constant(
    value: object, origin: Site | None, source: Shape | None = None, is_default: bool = False
) -> Shape:
    items: tuple[Shape, ...] = ()
    if isinstance(value, (list, tuple, range)):
        items = tuple(_constant(item, None) for item in value[:64])
    complete = isinstance(value, (list, tuple, range)) and not value[64:]
    return Shape(
        True, value, type(value).__name__, hash(repr(value)), origin, source, (), items, complete, is_default
    )


def _collection(w: "Walker", value: Sequence, items: Value, depth: int) -> Shape:
    content = items if isinstance(items, Items) else Items((), False)
    members = tuple(shape(w, item, depth + 1) for item in content.values)
    return Shape(
        type=type_of(value), key=key_of(value), origin=value.origin, items=members, complete=content.complete
    )
