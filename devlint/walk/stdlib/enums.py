"""Members of an enumeration that take their value from `auto()`."""

from typing import TYPE_CHECKING

from devlint.model.values import NONE, Arguments, Value
from devlint.walk.core.tables import Table
from devlint.walk.python.operators import ENUM_MEMBER

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()


@native("enum.auto")
def _auto(w: "Walker", call: Arguments) -> Value:
    made = w.unknown()
    made.optional = False
    made.slots[ENUM_MEMBER] = NONE
    return made
