"""The slots in which the walk keeps what it knows about a cell, beside the program's attributes and keys."""

from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, cast

from devlint.index.effects import Effects
from devlint.model.values import MISSING, Cell, Held

if TYPE_CHECKING:
    from devlint.walk.core.store import Store

_T = TypeVar("_T")


class Slot:
    """Holds a value of the program, or only marks its cell. No key of the program equals a slot."""

    __slots__ = ("effects", "name")

    def __init__(self, name: str, effects: Effects = 0) -> None:
        self.name = name
        self.effects = effects
        """What code may do with a cell that has this slot, although its text does not show it."""

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def at(self, key: object) -> "KeyedSlot":
        """One of a family of slots."""
        return KeyedSlot(self, key)

    def keys_in(self, cell: Cell) -> list[object]:
        return [slot.key for slot in cell.slots if type(slot) is KeyedSlot and slot.family is self]


class KeyedSlot(NamedTuple):
    family: Slot
    key: object


class Note(Slot, Generic[_T]):
    """A slot that holds an object of the walk's own. With a key, it is one of a family."""

    __slots__ = ()

    def put(self, store: "Store", cell: Cell, content: _T | None, key: object = None) -> None:
        """None empties the slot."""
        store.set(cell, self if key is None else self.at(key), MISSING if content is None else Held(content))

    def kept(self, store: "Store", cell: Cell, key: object = None) -> list[_T]:
        """Each object that the slot can hold on the current path."""
        value = cell.slots.get(self if key is None else self.at(key))
        if value is None:
            return []
        return [cast(_T, option.content) for _, option in store.options(value) if type(option) is Held]


def is_program_key(slot: object) -> bool:
    return not isinstance(slot, (Slot, KeyedSlot))


ITEMS = Slot("items")
"""The content of a sequence."""
OPEN = Slot("open")
"""Marks a dict or an object as having content that the walk has not seen."""
WRAPPED = Slot("wrapped")
"""What a library's object passes on when it is iterated."""
SUPPLIED = Slot("supplied")
"""By a parameter's name: what a library's decorator passes to a function."""
ITEM = Slot("item")
"""By the key of an index: what the program stored there in a library's object."""


FIRST_PART_ONLY = Note[bool]("first part only")
"""If an unknown value with this note is unpacked, what is known of it holds only for the first part."""
