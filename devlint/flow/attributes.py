"""Attributes and items of every kind of value."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from devlint.flow import calls, containers, imports, placement, process, spawnability
from devlint.flow.computing import constant, key_of, lift, refined, with_default
from devlint.flow.objects import Class, Function, Instance, Lazy, Module, Partial, Super
from devlint.flow.tables import NATIVES
from devlint.flow.truth import OPEN
from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    Arguments,
    Cell,
    Choice,
    Const,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_MAX_NAME = 160
_CONSTANTS = {
    "sys.platform": Const("linux", assumed=True),
    "os.name": Const("posix", assumed=True),
    "os.sep": Const("/"),
    "os.path.sep": Const("/"),
    "os.pardir": Const(".."),
    "os.path.pardir": Const(".."),
    "os.curdir": Const("."),
    "sys.version_info.major": Const(3),
    "six.PY2": Const(False),
    "six.PY3": Const(True),
    "sys.executable": Const("python"),
    "typing.TYPE_CHECKING": Const(False),
    "typing_extensions.TYPE_CHECKING": Const(False),
}


def get(w: "Walker", owner: Value, name: str, site: Site) -> Value:
    if type(owner) is Unknown:
        if name in owner.slots and (own := w.store.present(owner, name)) is not MISSING:
            return w.map(own, lambda value: refined(w, value))
        if name == "device" and (device := placement.describe(w, owner)):
            return device
        if name == "is_cuda" and placement.device_of(w, owner) == placement.CUDA:
            return Const(True)
        member = library_member(w, owner, name)
        return _CONSTANTS.get(member.name or "") or refined(w, member)
    if type(owner) is not Choice:
        return _get(w, owner, name, site)
    may_run_code = any(isinstance(each, (Instance, Module, Super)) for _, each in owner.options)
    return (w.each if may_run_code else w.map)(owner, lambda each: _get(w, each, name, site))


def _get(w: "Walker", owner: Value, name: str, site: Site) -> Value:
    if isinstance(owner, Unknown):
        return get(w, owner, name, site)
    if isinstance(owner, Instance):
        return _of_instance(w, owner, name, site)
    if isinstance(owner, Module):
        return imports.member(w, owner, name, site)
    if isinstance(owner, Class):
        if name == "__name__":
            return Const(owner.name)
        found = _inherited(w, owner.ancestors, name)
        if found is MISSING:
            return library_member(w, owner.library_base or w.unknown(key=owner.key), name)
        return w.map(found, lambda value: _bound(w, value, None, owner, site))
    if isinstance(owner, Super):
        return _of_super(w, owner, name, site)
    if isinstance(owner, Function):
        if owner.binding == "property":
            return Partial(w.library("builtins.property.setter"), (owner,))
        found = w.store.present(owner, name)
        return w.unknown() if found is MISSING else found
    if isinstance(owner, Const) and isinstance(owner.value, PurePosixPath):
        return containers.path_attribute(w, owner.value, name) or _method(w, owner, "path", name)
    if isinstance(owner, Const) and not isinstance(owner.value, str):
        return w.unknown()
    kind = "list" if isinstance(owner, Sequence) else "dict" if isinstance(owner, Mapping) else "str"
    return _method(w, owner, kind, name)


def _method(w: "Walker", receiver: Value, kind: str, name: str) -> Unknown:
    made = w.unknown(key=hash((key_of(receiver), name)))
    made.name, made.receiver, made.attribute = f"builtins.{kind}.{name}", receiver, name
    return made


def library_member(w: "Walker", owner: Unknown | Instance, name: str) -> Unknown:
    """An attribute that the project does not define. Asking again gives the same object."""
    if owner.members is None:
        owner.members = {}
    member = owner.members.get(name)
    if member is None:
        member = owner.members[name] = Unknown(owner.birth)
        member.key, member.receiver, member.attribute = hash((owner.key, name)), owner, name
        if isinstance(owner, Instance):
            base = owner.cls.library_base
            prefix = base and base.name and f"{base.name}()"
            member.key = hash((owner.likeness, name))
        else:
            prefix = owner.name
        if prefix and len(prefix) < _MAX_NAME:
            member.name = w.catalog.canonical(f"{prefix}.{name}")
            if "(" not in prefix and "[" not in prefix:
                member.key = hash(member.name)
    return member


def is_described(w: "Walker", name: str) -> bool:
    return bool(
        w.catalog.calls(name) or w.catalog.launcher(name) or name in w.models.by_name or name == "os.environ"
    )


def find_method(w: "Walker", instance: Instance, name: str) -> Value | None:
    """A method that the project defines for an instance, bound to it."""
    found = _inherited(w, instance.cls.ancestors, name)
    return (
        None
        if found is MISSING
        else w.map(found, lambda value: _bound(w, value, instance, instance.cls, None))
    )


def _inherited(w: "Walker", classes: tuple[Class, ...], name: str) -> Value:
    for cls in classes:
        if name in cls.slots and (found := w.store.present(cls, name)) is not MISSING:
            return found
    return MISSING


def _of_instance(w: "Walker", instance: Instance, name: str, site: Site) -> Value:
    own = w.store.present(instance, name)
    if own is not MISSING:
        return w.map(own, lambda value: refined(w, value))
    if name == "__class__":
        return instance.cls
    found = _inherited(w, instance.cls.ancestors, name)
    if found is MISSING:
        return (name == "device" and placement.describe(w, instance)) or refined(
            w, library_member(w, instance, name)
        )
    if OPEN in instance.slots and isinstance(found, (Const, Sequence)):
        return with_default(w, w.unknown(key=hash((instance.key, name))), found)
    return w.each(found, lambda value: _bound(w, value, instance, instance.cls, site))


def _of_super(w: "Walker", proxy: Super, name: str, site: Site) -> Value:
    instance = proxy.instance
    cls = (
        instance.cls
        if isinstance(instance, Instance)
        else instance
        if isinstance(instance, Class)
        else proxy.after
    )
    after = cls.ancestors[cls.ancestors.index(proxy.after) + 1 :] if proxy.after in cls.ancestors else ()
    found = _inherited(w, after, name)
    if found is not MISSING:
        return w.each(found, lambda value: _bound(w, value, None if instance is cls else instance, cls, site))
    if not isinstance(instance, Instance):
        return w.unknown()
    return library_member(w, instance, name)


def _bound(w: "Walker", value: Value, instance: Value | None, cls: Class, site: Site | None) -> Value:
    if isinstance(value, Lazy):
        return value.load()
    if not isinstance(value, Function) or value.binding == "static":
        return value
    if value.binding == "class":
        return Partial(value, (cls,))
    if instance is None:
        return value
    if value.binding == "property" and site is not None:
        return calls.call(w, value, Arguments(site, [instance]))
    return Partial(value, (instance,))


def put(w: "Walker", owner: Value, name: str, value: Value, site: Site) -> None:
    def write(owner: Value) -> None:
        if not isinstance(owner, Cell) or isinstance(owner, (Mapping, Sequence)):
            return
        if name == "__dict__":
            containers.blur(w, owner)
            return
        w.change(owner, name, value)
        if isinstance(owner, Module):
            spawnability.note_assignment(w, owner, name)
        if isinstance(owner, Unknown) and owner.name and "(" not in owner.name and isinstance(value, Const):
            setting = f"{owner.name}.{name}={value.value!r}"
            process.reach(w, f"set:{setting}", site, setting, f"sets {setting}")
            if w.libraries.get(owner.name, owner) is not owner:
                w.change(w.libraries[owner.name], name, value)

    w.each(owner, write)


def item(w: "Walker", owner: Value, key: Value, site: Site) -> Value:
    return w.each(owner, lambda each: _item(w, each, key, site))


def _item(w: "Walker", owner: Value, key: Value, site: Site) -> Value:
    if isinstance(owner, (Sequence, Const)):
        return containers.index(w, owner, key, site)
    is_slice = isinstance(key, Const) and isinstance(key.value, slice)
    if isinstance(owner, Mapping):
        return w.unknown() if is_slice else containers.look_up(w, owner, key)
    if isinstance(owner, Class):
        return owner
    if isinstance(owner, Instance):
        if method := find_method(w, owner, "__getitem__"):
            return calls.call(w, method, Arguments(site, [key]))
        return index_carried(w, owner, key, site) or w.unknown(key=hash((owner.key, key_of(key))))
    if not isinstance(owner, Unknown):
        return w.unknown()
    if special := NATIVES.get(f"{owner.name}.__getitem__"):
        return special(w, Arguments(site, [key], receiver=owner)) or w.unknown()
    if owner.attribute == "__dict__" and owner.receiver and isinstance(name := constant(w, key), str):
        return get(w, owner.receiver, name, site)
    if device := placement.device_of(w, owner):
        return placement.operate(w, device, site, "indexing a value that lives there")
    if (
        owner.carries
        and not w.catalog.calls(f"{owner.name}[]")
        and (carried := index_carried(w, owner, key, site))
    ):
        return carried
    if (slot := ("item", key_of(key))) in owner.slots and (
        stored := w.store.present(owner, slot)
    ) is not MISSING:
        return stored
    made = lift(w, "index", lambda whole, at: whole[at], [owner, key], site)
    if isinstance(made, Unknown):
        made.type = owner.type if is_slice or owner.type == "str" else getattr(owner.element, "type", None)
        made.element = owner.element if is_slice else None
        made.receiver, made.made_by = owner, Arguments(site, [key])
        if owner.name and len(owner.name) < _MAX_NAME:
            made.name = f"{owner.name}[]"
    return refined(w, made)


def index_carried(w: "Walker", owner: Unknown | Instance, key: Value, site: Site) -> Value | None:
    """Take an item from a library's container: it indexes its data and calls its transforms."""
    parts = placement.carried_by(w, owner)
    if not parts or len(w.active) > 40 or owner in w.active:
        return None
    w.active.append(owner)
    try:
        results = [w.each(part, lambda each: _use_carried(w, each, key, site)) for part in parts]
    finally:
        w.active.pop()
    return next((result for result in results if placement.device_of(w, result)), w.unknown())


def _use_carried(w: "Walker", part: Value, key: Value, site: Site) -> Value:
    if isinstance(part, Instance) and find_method(w, part, "__getitem__"):
        return _item(w, part, key, site)
    if isinstance(part, (Function, Partial, Instance)):
        return calls.call(w, part, Arguments(site, [w.unknown()]))
    return _item(w, part, key, site) if isinstance(part, Unknown) else w.unknown()


def put_item(w: "Walker", owner: Value, key: Value, value: Value, sites: containers.EntrySites) -> None:
    def write(owner: Value) -> None:
        if isinstance(owner, Mapping):
            usable = w.unknown() if isinstance(key, Const) and isinstance(key.value, slice) else key
            containers.put(w, owner, usable, value, sites)
        elif isinstance(owner, Sequence):
            items, position = containers.known_items(w, owner), constant(w, key)
            values = list(items.values)
            exact = items.complete and isinstance(position, int) and -len(values) <= position < len(values)
            if exact:
                values[position] = value
            w.change(owner, "items", Items(tuple(values) if exact else (value,), exact))
        elif isinstance(owner, Unknown) and (special := NATIVES.get(f"{owner.name}.__setitem__")):
            located = {at: site for at, site in enumerate((sites.key, sites.value)) if site}
            special(w, Arguments(sites.statement, [key, value], sites=dict(located.items()), discarded=True))
        elif (
            isinstance(owner, Unknown) and owner.attribute == "__dict__" and isinstance(owner.receiver, Cell)
        ):
            set_by_name(w, owner.receiver, key, value, sites.statement)
        elif isinstance(owner, Unknown) and not _copies_items(owner):
            w.change(owner, ("item", key_of(key)), value)

    w.each(owner, write)


def _copies_items(owner: Unknown) -> bool:
    """An array takes the numbers of what is written into it, and stays where it is."""
    return re.fullmatch(r"\w+\.(zeros|ones|empty|full)(_like)?\(\)", owner.name or "") is not None


def set_by_name(w: "Walker", owner: Value, name: Value, value: Value, site: Site) -> None:
    if isinstance(known := constant(w, name), str):
        put(w, owner, known, value, site)
    elif isinstance(owner, (Instance, Unknown, Class, Module)) and OPEN not in owner.slots:
        containers.blur(w, owner)
