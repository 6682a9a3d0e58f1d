"""The answers to the interpreter's questions. This module is the walker's `Hooks`."""

from devlint.walk.external.dispatch import call, describes, import_library
from devlint.walk.external.dispatch import modelled_method as method
from devlint.walk.external.protocols import (
    attribute,
    call_instance,
    enter,
    item,
    iterate,
    may_give_settings,
    not_followed,
    operation,
    ran_unseen_code,
    set_attribute,
)
from devlint.walk.process.environment import note_assigned as assigned
from devlint.walk.process.placement import equals
from devlint.walk.process.spawnability import note_assignment as write_global
from devlint.walk.process.spawnability import note_global as read_global

__all__ = [
    "assigned",
    "attribute",
    "call",
    "call_instance",
    "describes",
    "enter",
    "equals",
    "import_library",
    "item",
    "iterate",
    "may_give_settings",
    "method",
    "not_followed",
    "operation",
    "ran_unseen_code",
    "read_global",
    "set_attribute",
    "write_global",
]
