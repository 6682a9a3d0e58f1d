"""A library's objects that hold the program's own functions or data, and use them when they are used."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.model.sites import Site
from devlint.model.values import Arguments, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import sequence
from devlint.walk.core.objects import Class, Function, Instance, Partial
from devlint.walk.process import placement
from devlint.walk.python import attributes, calls

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MAX_NESTING = 40


def call(w: "Walker", carrier: Unknown | Instance, arguments: Arguments) -> Value | None:
    """Call a library's wrapper: a pipeline of transforms, a compiled function or a delayed call."""
    parts = containers.carried_by(w, carrier)
    if not parts or carrier in w.active:
        return None
    w.active.append(carrier)
    try:
        results = [
            calls.call(w, part, replace(arguments))
            for part in parts
            if isinstance(part, (Function, Partial, Instance, Class))
            or (isinstance(part, Unknown) and part.carries)
            or placement.device_of(w, part)
        ]
    finally:
        w.active.pop()
    return results[-1] if len(parts) == len(results) == 1 else None


def index(w: "Walker", owner: Unknown | Instance, key: Value, site: Site) -> Value | None:
    """Take an item from a library's container: it indexes its data and calls its transforms."""
    parts = containers.carried_by(w, owner)
    if not parts or owner in w.active:
        return None
    if sum(not isinstance(each, Function) for each in w.active) > _MAX_NESTING:
        w.give_up(site, f"wrapped data is nested more than {_MAX_NESTING} deep")
        return None
    w.active.append(owner)
    try:
        results = [w.each(part, lambda each: _use_carried(w, each, key, site)) for part in parts]
    finally:
        w.active.pop()
    built = owner.made_by.name if isinstance(owner, Unknown) and owner.made_by else _base_name(owner)
    fact = w.catalog.operation(f"{built}()[]")
    if fact and fact.does == "rows":
        return results[0] if fact.operands == 1 else sequence(w, "tuple", results)
    on_device = next((result for result in results if placement.device_of(w, result)), None)
    return on_device or w.unknown()


def _base_name(owner: Unknown | Instance) -> str | None:
    return owner.cls.library_base.name if isinstance(owner, Instance) and owner.cls.library_base else None


def _use_carried(w: "Walker", part: Value, key: Value, site: Site) -> Value:
    if isinstance(part, Instance) and attributes.find_method(w, part, "__getitem__"):
        return attributes.item(w, part, key, site)
    if isinstance(part, (Function, Partial, Instance)):
        return calls.call(w, part, Arguments(site, [w.unknown()]))
    return attributes.item(w, part, key, site) if isinstance(part, Unknown) else w.unknown()
