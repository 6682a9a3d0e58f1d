"""Lists, tuples and dicts: their content, and indexing."""

import operator
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    Arguments,
    Assumption,
    Cell,
    Choice,
    Const,
    Example,
    Items,
    Mapping,
    Sequence,
    Test,
    Unknown,
    Value,
    fresh_key,
)
from devlint.walk.core.computing import MAX_ITEMS, constant, lift, refined, sequence, with_default
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Class, Function, Instance
from devlint.walk.core.slots import ITEM, ITEMS, OPEN, Note, Slot, is_program_key

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

FROM_ENVIRON = Slot("from os.environ")
"""Marks a dict as a copy of the environment."""
CARRIES = Slot("carries")
"""What an instance gave to a library's base class, which calls or indexes it."""
_UNKNOWN_KEY = Slot("unknown key")
_COPIED = Slot("copied from")
"""Stands for a dict's unseen content. Two copies of one dict have equal entries."""
SAMPLES = 6
_MAX_SETTINGS = 256
_SHORTEST_VARIABLE = 7
"""Where an entry was written is kept only if its key is long enough to name a variable that a rule knows."""


class EntrySites(NamedTuple):
    """Where a dict's entry was written."""

    statement: Site
    key: Site | None
    value: Site | None


ENTRY_SITES = Note[EntrySites]("entry sites")
"""Where each entry of a dict was written, by the entry's key."""


def known_items(w: "Walker", value: Value) -> Items:
    """What iterating a value gives, as far as that can be told without running anything."""
    if isinstance(value, Sequence):
        value = w.store.get(value, ITEMS)
    if isinstance(value, Items):
        return value
    if isinstance(value, Choice):
        options = [known_items(w, option) for _, option in w.cases(value)]
        if len(options) == 1:
            return options[0]
        samples = {id(item): item for items in options for item in items.values}
        return Items(tuple(samples.values())[:MAX_ITEMS], False)
    if isinstance(value, Const) and isinstance(value.value, (str, range)):
        return Items(tuple(map(Const, value.value[:MAX_ITEMS])), not value.value[MAX_ITEMS:])
    if isinstance(value, Mapping):
        keys = [key for key, _ in entries(w, value)]
        return Items((*map(Const, keys), *([] if is_closed(value) else [w.unknown()])), is_closed(value))
    return Items((value.element if isinstance(value, Unknown) and value.element else w.unknown(),), False)


def any_of(w: "Walker", values: tuple[Value, ...], selector: int | None = None) -> Value:
    """One of the values. An unknown that merely stands for all the items is a new one each time."""
    if selector is None:
        selector = fresh_key()
        values = tuple(_another(w, value) for value in values[:SAMPLES])
    if len(values) < 2:
        return values[0] if values else w.unknown()
    return w.store.merge(
        ((Assumption(selector, Test("==", index), True),), value)
        for index, value in enumerate(values[:SAMPLES])
    )


def some_item(w: "Walker", holder: Unknown) -> Unknown:
    """Of a library's object, whose facts may know its items by name."""
    item = w.unknown()
    item.name, item.receiver = f"{holder.name}[]", holder
    return item


def _another(w: "Walker", value: Value) -> Value:
    if not isinstance(value, Unknown) or value.slots or value.carries or value.parts:
        return value
    if isinstance(holder := value.receiver, Unknown) and value.name == f"{holder.name}[]":
        return some_item(w, holder)
    return value if value.name else w.unknown(value.type)


def new_mapping(w: "Walker", origin: Site | None) -> Mapping:
    made = Mapping(w.store.epoch)
    made.origin = origin
    return made


def entries(w: "Walker", mapping: Cell) -> list[tuple[object, Value]]:
    found = ((key, w.store.present(mapping, key)) for key in mapping.slots if is_program_key(key))
    return [(key, value) for key, value in found if value is not MISSING]


def setting(w: "Walker", config: Unknown, key: object) -> Value | None:
    """What a configuration holds under a key, if that is known."""
    found = w.store.present(config, key)
    if found is MISSING and config.table and OPEN not in config.slots:
        found = config.table.find(key) or MISSING
    return None if found is MISSING else w.map(found, lambda value: refined(w, value))


def settings(w: "Walker", config: Value) -> dict[str, Value]:
    """The known settings, if the value is a configuration and is not a large one."""
    if not isinstance(config, Unknown) or not config.table or len(config.table.content) > _MAX_SETTINGS:
        return {}
    names = (key for key in config.table.content if isinstance(key, str))
    return {name: found for name in names if (found := setting(w, config, name))}


def is_closed(mapping: Mapping) -> bool:
    return OPEN not in mapping.slots


def blur(w: "Walker", cell: Cell) -> None:
    """Unseen content may have replaced any constant, which is then only a default."""
    for key, value in entries(w, cell):
        if isinstance(value, (Const, Choice, Sequence)):
            w.change(
                cell,
                key,
                with_default(w, w.unknown(), value) if constant(w, value) is not None else w.unknown(),
            )
    w.change(cell, OPEN, Const(True))


def put(w: "Walker", mapping: Mapping, key: Value, value: Value, sites: EntrySites | None = None) -> None:
    key = refined(w, key)
    if not isinstance(key, Const):
        if is_closed(mapping):
            blur(w, mapping)
        w.change(mapping, _UNKNOWN_KEY.at(key_of(key)), value)
        return
    w.change(mapping, key.value, value)
    if sites and isinstance(key.value, str) and len(key.value) >= _SHORTEST_VARIABLE:
        ENTRY_SITES.put(w.store, mapping, sites, key.value)


def present_or(fallback: Value, value: Value) -> Value:
    return fallback if value is MISSING else value


def update(w: "Walker", mapping: Mapping, other: Value) -> None:
    if isinstance(other, Mapping):
        if not is_closed(other):
            blur(w, mapping)
            _note_copied(w, mapping, _unseen_key(w, other))
        for key in [key for key in other.slots if key is not _COPIED]:
            value, before = w.store.get(other, key), w.store.get(mapping, key)
            w.change(mapping, key, w.map(value, partial(present_or, before)))
    elif isinstance(other, Sequence):
        items = known_items(w, other)
        if not items.complete:
            blur(w, mapping)
        for pair in items.values:
            both = known_items(w, pair).values
            put(w, mapping, *(both if len(both) == 2 else (w.unknown(), w.unknown())))
    else:
        blur(w, mapping)
        _note_copied(w, mapping, key_of(other))
        for name, value in settings(w, other).items():
            w.change(mapping, name, value)
        if isinstance(other, Unknown) and other.name == "os.environ":
            w.store.set(mapping, FROM_ENVIRON, Const(True))


def _note_copied(w: "Walker", mapping: Mapping, source: int) -> None:
    earlier = w.store.get(mapping, _COPIED)
    key = source if earlier is MISSING else hash(("update", key_of(earlier), source))
    w.store.set(mapping, _COPIED, w.unknown(key=key))


def _unseen_key(w: "Walker", mapping: Mapping) -> int:
    source = w.store.present(mapping, _COPIED)
    return mapping.key if source is MISSING else key_of(source)


def look_up(w: "Walker", mapping: Mapping, key: Value, default: Value | None = None) -> Value:
    def compute(key: Value) -> Value:
        key = refined(w, key)
        slot = key.value if isinstance(key, Const) else _UNKNOWN_KEY.at(key_of(key))
        found = w.store.present(mapping, slot) if default is None else w.store.get(mapping, slot)
        return w.map(found, lambda value: absent(key) if value is MISSING else value)

    def absent(key: Value) -> Value:
        if isinstance(key, Const) and is_closed(mapping) and default is not None:
            return default
        values = tuple(value for _, value in entries(w, mapping))
        whole = (
            _unseen_key(w, mapping) if isinstance(key, Const) or not is_closed(mapping) else key_of(mapping)
        )
        identity = hash(("entry", whole, key_of(key)))
        if (
            not isinstance(key, Const)
            and is_closed(mapping)
            and default is None
            and 0 < len(values) <= SAMPLES
        ):
            return any_of(w, values, identity)
        usual = _likely_key(w, mapping, key) if isinstance(key, Unknown) and default is None else None
        if usual and len(usual.when) == 1 and isinstance(usual.value, str) and usual.value in mapping.slots:
            entry = w.store.present(mapping, usual.value)
            if isinstance(entry, (Class, Function)) and w.store.path.possible(
                usual.when
            ):  # As in a table of models.
                return w.store.merge(
                    [(usual.when, entry), ((usual.when[0].negated(),), w.unknown(key=identity))]
                )
        return w.unknown(key=identity)

    return w.map(key, compute)


def _likely_key(w: "Walker", mapping: Mapping, key: Unknown) -> Example | None:
    """An option's default, or else the first key of a table that is known whole."""
    first = next((each for each in mapping.slots if isinstance(each, str)), None)
    if key.example or first is None or not is_closed(mapping):
        return key.example
    return Example(first, (Assumption(key.key, Test("==", first), True),))


def contains(w: "Walker", container: Value, item: Value, site: Site) -> Value | None:
    if isinstance(container, Mapping) and isinstance(item, Const):
        absent = (
            Const(False)
            if is_closed(container)
            else w.unknown("bool", hash(("in", _unseen_key(w, container), key_of(item))))
        )
        return w.map(
            w.store.get(container, item.value), lambda value: absent if value is MISSING else Const(True)
        )
    if isinstance(container, Unknown) and (
        special := w.language.natives.get(f"{container.name}.__contains__")
    ):
        return special(w, Arguments(site, [item]))
    if isinstance(container, Unknown) and isinstance(item, Const) and isinstance(item.value, str):
        stored = w.store.get(container, item.value if container.table else ITEM.at(key_of(item)))
        if all(each is not MISSING for _, each in w.store.options(stored)):
            return Const(True)
    return None


def index(w: "Walker", owner: Sequence | Const, key: Value, site: Site) -> Value:
    if isinstance(owner, Const):
        return lift(
            w, "index", operator.getitem, [owner, key], site, "str" if isinstance(owner.value, str) else None
        )

    def compute(content: Value, key: Value) -> Value:
        items, position = known_items(w, content), constant(w, key)
        if items.complete and isinstance(position, slice):
            try:
                return sequence(w, owner.kind, items.values[position], origin=site)
            except (TypeError, ValueError):
                return w.unknown()
        if items.complete and isinstance(position, int):
            return (
                items.values[position] if -len(items.values) <= position < len(items.values) else w.unknown()
            )
        if isinstance(position, slice) or (isinstance(key, Unknown) and key.type == "slice"):
            return sequence(w, owner.kind, items.values, complete=False)
        identity = hash(("item", key_of(owner), key_of(key)))
        if items.complete or any(isinstance(item, Cell) and item.slots for item in items.values):
            return any_of(w, items.values, identity)
        kinds = {item.type if isinstance(item, Unknown) else None for item in items.values}
        made = w.unknown(kinds.pop() if len(kinds) == 1 else None, identity)
        made.computed_from = next(iter(items.values), None)
        return made

    return w.map(w.store.get(owner, ITEMS), lambda content: w.map(key, lambda each: compute(content, each)))


def path_attribute(w: "Walker", path: PurePosixPath, name: str) -> Value | None:
    if name == "parents":
        return sequence(w, "tuple", map(Const, path.parents))
    return Const(getattr(path, name)) if name in ("parent", "name", "stem", "suffix") else None


def carried_by(w: "Walker", value: Unknown | Instance) -> tuple[Value, ...]:
    if isinstance(value, Unknown):
        return value.carries
    return known_items(w, value.slots[CARRIES]).values if CARRIES in value.slots else ()
