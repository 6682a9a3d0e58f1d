"""The answers to the interpreter's questions. This module is the walker's `Hooks`."""

from devlint.flow.devices.environment import note_assigned as assigned
from devlint.flow.devices.milestones import set_attribute
from devlint.flow.devices.placement import attribute, equals, operation
from devlint.flow.devices.spawnability import note_assignment as write_global
from devlint.flow.devices.spawnability import note_global as read_global
from devlint.flow.libraries.dispatch import call, describes, import_library
from devlint.flow.libraries.dispatch import modelled_method as method
from devlint.flow.libraries.protocols import call_instance, enter, item, iterate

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
    "method",
    "operation",
    "read_global",
    "set_attribute",
    "write_global",
]
