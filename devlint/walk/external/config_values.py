"""A configuration as a value. Its options are made when they are read, so a large one costs little."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.model.configs import Config, Setting
from devlint.model.values import Cell, Unknown, Value

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

Read = Callable[[str, Setting], Value]
"""Gives the value of a setting, from its dotted name."""


class ConfigTable:
    def __init__(
        self, w: "Walker", content: Config, read: Read, read_copy: Read | None, prefix: str, birth: int
    ) -> None:
        """An inner table is as old as the whole, so that a branch's writes to it are undone."""
        self._w, self._read, self._read_copy, self._prefix, self._birth = w, read, read_copy, prefix, birth
        self.content = content
        self._tables: dict[object, Unknown] = {}

    def find(self, key: object) -> Value | None:
        entry = self.content.get(key)
        if not isinstance(entry, dict):
            return entry and self._read(f"{self._prefix}{key}", entry)
        if key not in self._tables:
            prefix = f"{self._prefix}{key}."
            inner = ConfigTable(self._w, entry, self._read, self._read_copy, prefix, self._birth)
            self._tables[key] = inner.new_value(self._birth)
        return self._tables[key]

    def new_value(self, birth: int) -> Unknown:
        made = Unknown(birth)
        made.name, made.type, made.optional, made.table = "configuration()", "object", False, self
        return made

    def copy(self, owner: Unknown, *, is_deep: bool) -> Unknown:
        table, now = self, self._w.store.epoch
        if is_deep or self._read_copy:
            read = self._read_copy or self._read
            table = ConfigTable(self._w, self.content, read, self._read_copy, self._prefix, now)
            table._tables = {
                key: inner.table.copy(inner, is_deep=True)
                for key, inner in self._tables.items()
                if inner.table
            }
        made = table.new_value(now)
        made.slots.update(owner.slots)
        return made

    def is_intact(self) -> bool:
        return all(intact_content(each) is not None for each in self._tables.values())


def intact_content(value: Value | None) -> Config | None:
    """What a configuration was made from, unless the program has changed it."""
    table = value.table if isinstance(value, Unknown) else None
    is_changed = isinstance(value, Cell) and bool(value.slots)
    return table.content if table and not is_changed and table.is_intact() else None
