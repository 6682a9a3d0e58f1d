"""Hand library calls to the Python models of those libraries."""

from typing import TYPE_CHECKING

from devlint.flow import attributes
from devlint.flow.library_call import LibraryCall
from devlint.flow.objects import Class, Instance, Module
from devlint.model.values import Arguments, Cell, Unknown, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker


def run(w: "Walker", arguments: Arguments, result: Cell) -> Value | None:
    model = (arguments.name and w.models.for_name(arguments.name)) or w.models.by_method.get(arguments.method)
    return model(LibraryCall(w, arguments, result)) if model else None


def method_stand_in(w: "Walker", owner: Value, name: str) -> Unknown | None:
    """A modelled method's name is evidence enough, unless the receiver's own class defines it."""
    if name not in w.models.by_method or isinstance(owner, (Unknown, Module, Class)):
        return None
    if any(
        isinstance(each, Instance) and attributes.find_method(w, each, name)
        for _, each in w.store.options(owner)
    ):
        return None
    method = w.unknown()
    method.receiver, method.attribute = owner, name
    return method
