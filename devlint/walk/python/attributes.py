"""Attributes and items of every kind of value."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING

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
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, lift, refined, with_default
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Class, Function, Instance, Lazy, Module, Partial, Super
from devlint.walk.core.slots import ITEM, ITEMS, OPEN
from devlint.walk.python import calls, imports

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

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
    "sys.executable": Const("python"),
    "typing.TYPE_CHECKING": Const(False),
}


def get(w: "Walker", owner: Value, name: str, site: Site) -> Value:
    if type(owner) is Unknown:
        if name in owner.slots and (own := w.store.present(owner, name)) is not MISSING:
            return w.map(own, lambda value: refined(w, value))
        if owner.table and not hasattr(dict, name) and (found := containers.setting(w, owner, name)):
            return found
        if owner.slots and (known := w.hooks.attribute(w, owner, name)):
            return known
        member = library_member(w, owner, name)
        if member.name in w.catalog.constants:
            return Const(w.catalog.constants[member.name])
        return _CONSTANTS.get(member.name or "") or refined(w, w.provided.get(member.name or "", member))
    if type(owner) is not Choice:
        return _get(w, owner, name, site)
    may_run_code = any(isinstance(each, (Instance, Module, Super)) for _, each in owner.options)
    return (w.each if may_run_code else w.map)(owner, lambda each: _get(w, each, name, site))


def to_call(w: "Walker", owner: Value, name: str, site: Site) -> Value:
    """An attribute that is about to be called."""
    has_members = isinstance(owner, (Unknown, Module, Class, Super))
    return (None if has_members else w.hooks.method(w, owner, name)) or get(w, owner, name, site)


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
        found = inherited(w, owner.ancestors, name)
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


def find_method(w: "Walker", instance: Instance, name: str) -> Value | None:
    """A method that the project defines for an instance, bound to it."""
    found = inherited(w, instance.cls.ancestors, name)
    return (
        None
        if found is MISSING
        else w.map(found, lambda value: _bound(w, value, instance, instance.cls, None))
    )


def inherited(w: "Walker", classes: tuple[Class, ...], name: str) -> Value:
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
    found = inherited(w, instance.cls.ancestors, name)
    if found is MISSING:
        return w.hooks.attribute(w, instance, name) or refined(w, library_member(w, instance, name))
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
    found = inherited(w, after, name)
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
            w.hooks.write_global(w, owner, name)
        elif isinstance(owner, (Unknown, Instance)):
            w.hooks.set_attribute(w, owner, name, value, site)

    w.each(owner, write)


def item(w: "Walker", owner: Value, key: Value, site: Site) -> Value:
    if type(owner) is not Choice:
        return _item(w, owner, key, site)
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
        return w.hooks.item(w, owner, key, site) or w.unknown(key=hash(("item", owner.key, key_of(key))))
    if not isinstance(owner, Unknown):
        return w.unknown()
    if (
        owner.table
        and isinstance(key, Const)
        and not is_slice
        and (found := containers.setting(w, owner, key.value))
    ):
        return found
    if special := w.language.natives.get(f"{owner.name}.__getitem__"):
        return special(w, Arguments(site, [key], receiver=owner)) or w.unknown()
    if owner.attribute == "__dict__" and owner.receiver and isinstance(name := constant(w, key), str):
        return get(w, owner.receiver, name, site)
    if (owner.slots or owner.carries) and (known := w.hooks.item(w, owner, key, site)):
        return known
    if (slot := ITEM.at(key_of(key))) in owner.slots and (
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
            w.change(owner, ITEMS, Items(tuple(values) if exact else (value,), exact))
        elif isinstance(owner, Unknown) and owner.table:
            set_by_name(w, owner, key, value, sites.statement)
        elif isinstance(owner, Unknown) and (special := w.language.natives.get(f"{owner.name}.__setitem__")):
            located = {at: site for at, site in enumerate((sites.key, sites.value)) if site}
            special(w, Arguments(sites.statement, [key, value], sites=dict(located.items()), discarded=True))
        elif (
            isinstance(owner, Unknown) and owner.attribute == "__dict__" and isinstance(owner.receiver, Cell)
        ):
            set_by_name(w, owner.receiver, key, value, sites.statement)
        elif isinstance(owner, Unknown) and not w.catalog.looks_like("copies_items", owner.name or ""):
            w.change(owner, ITEM.at(key_of(key)), value)

    w.each(owner, write)


def set_by_name(w: "Walker", owner: Value, name: Value, value: Value, site: Site) -> None:
    if isinstance(known := constant(w, name), str):
        put(w, owner, known, value, site)
    elif isinstance(owner, (Instance, Unknown, Class, Module)):
        if OPEN not in owner.slots:
            containers.blur(w, owner)
        if isinstance(owner, (Instance, Unknown)):
            w.hooks.set_attribute(w, owner, None, value, site)
