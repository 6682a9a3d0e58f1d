"""Read an attribute or an item, and iterate. Without a `site`, only the value is wanted."""

from devlint.model.sites import Site
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.scopes import Class, Function
from devlint.summaries.core.values import (
    Arguments,
    Bound,
    Condition,
    Const,
    Defined,
    Derived,
    Device,
    Either,
    Entries,
    Instance,
    Items,
    Kind,
    Layer,
    Library,
    Loader,
    Moved,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_plain,
    options_of,
)
from devlint.summaries.python import applying, calls, classes, names
from devlint.summaries.tensors import loaders, modules, moves, operations, places, types

SLICE: Value = Unknown(kind="slice")
_KIND_OF_ITEM: dict[Kind, Kind] = {"shape": "number", "array": "data", "data": "data", "text": "text"}
LARGEST_TERM = 24
"""In nodes. A longer chain of attributes, items and operators is unknown."""


def derived(operator: str, parts: tuple[Value, ...], name: str = "") -> Value:
    made = Derived(operator, parts, name)
    return made if made.size <= LARGEST_TERM else Unknown(name, "result")


def class_of(value: Value) -> Class | None:
    return value.cls if type(value) is Instance or type(value) is Symbol else None


def attribute(f: Frame, owner: Value, name: str, site: Site | None) -> Value:
    if type(owner) is Either:
        return f.each(guards.present(owner), lambda each: attribute(f, each, name, site))
    stored = f.state.get((owner, name))
    if stored is not None:
        return modules.read(f, guards.narrowed(stored, f.path))
    if hooked := f.hooks.attribute(f, owner, name, site):
        return hooked
    if site and isinstance(owner, (Instance, Layer)) and moves.is_move(f.program, name):
        modules.hand_over(f, [owner], site)  # The method is kept, to be called later.
    if name == "__name__" and not owner.is_symbolic and type(owner) in (Layer, Defined):
        return Unknown(name, "text")
    if cls := class_of(owner):
        return _of_object(f, owner, cls, name, site)
    if type(owner) is Library:
        return operations.of_library(f, owner, name, site) or names.member(f.program, owner, name)
    if type(owner) is Defined:
        return of_definition(f, owner, name)
    if type(owner) is Entries and (owner.is_object or name in owner.known):
        return owner.known.get(name) or derived("attribute", (Unknown(),), name)
    if type(owner) is Unknown and owner.kind in ("array", "data"):
        return Unknown(name, "shape" if name == "shape" else "data")
    return operations.attribute(f, owner, name, site) or derived("attribute", (owner,), name)


def setting(f: Frame, owner: Either, name: str) -> Value:
    """An attribute that a callee reads. If nothing can change it, it is worked out once for all paths."""
    owners = (moves.innermost(each) for _, each in owner.options)
    may_change = any((each, name) in f.state or runs_code(f, each, name) for each in owners)
    if may_change or not f.hooks.judges_places:
        return attribute(f, owner, name, None)
    if (found := f.settings.get((owner.key, name))) is None:
        found = guards.mapped(guards.present(owner), lambda each: attribute(f, each, name, None))
        if not any(each.is_open and type(each) is not Derived for _, each in options_of(found)):
            f.settings[owner.key, name] = found
    return found


def runs_code(f: Frame, owner: Value, name: str) -> bool:
    """Whether to read an attribute may, as with a property. Without a name, an item is read."""
    cls = class_of(moves.innermost(owner))
    return cls is not None and not (name and classes.method(f.program, cls, name) is None)


def unassigned(f: Frame, owner: Value, name: object) -> Value | None:
    """What an attribute or an item held before this function assigned it."""
    if isinstance(name, Const):
        return item(f, owner, name, None)
    return attribute(f, owner, name, None) if isinstance(name, str) and name.isidentifier() else None


def _of_object(f: Frame, owner: Value, cls: Class, name: str, site: Site | None) -> Value:
    if name == "__class__":
        return Defined(cls)
    note_own(f, owner, name)
    if method := classes.method(f.program, cls, name):
        if method.is_property:
            return calls.call_function(f, method, Arguments(site or method.definition, [owner]))
        return bound(method, owner, cls)
    own = classes.own_symbol(f.program, cls)
    value = classes.attribute(f.program, cls, name, f.stage if owner is f.own else Stage.WHOLE)
    if value is None:
        if found := modules.inherited_attribute(f, owner, cls, name, site):
            return found
        is_early = (
            owner is f.own
            and f.function
            and (f.stage is not Stage.WHOLE or name in f.catalog.names("training_flag"))
        )
        return Derived("attribute", (owner,), name) if is_early else derived("attribute", (Unknown(),), name)
    if owner is not own:
        value = _for_object(f, value, own, owner)
        if (owner, classes.ANY) in f.state and not types.is_module(f, owner):
            return modules.in_doubt(f, value)
    return modules.read(f, value)


def _for_object(f: Frame, held: Value, own: Symbol, owner: Value) -> Value:
    """What a class's attribute holds in one object. A child is costly, with all that it was built with."""
    key = id(held), id(owner), places.of_module(f, owner), f.has_default_device
    if key not in f.members:
        f.members[key] = owner, applying.Substitution(f, {own: owner}, salt=owner.key)(held)
    return f.members[key][1]


def note_own(f: Frame, owner: Value, *names: str) -> None:
    if owner is f.own:
        f.own_names.update(names)


def bound(method: Function, owner: Value, cls: Class) -> Value:
    if "staticmethod" in method.decorators:
        return Defined(method)
    return Bound(Defined(method), (Defined(cls) if "classmethod" in method.decorators else owner,))


def of_definition(f: Frame, owner: Defined, name: str) -> Value:
    if isinstance(owner.what, Class):
        if method := classes.method(f.program, owner.what, name):
            return bound(method, owner, owner.what) if not method.takes_self else Defined(method)
        return classes.class_attribute(f.program, owner.what, name) or Unknown(name)
    return names.member(f.program, owner, name)


def item(f: Frame, owner: Value, key: Value, site: Site | None) -> Value:
    if type(owner) is Either:
        return f.each(guards.present(owner), lambda each: item(f, each, key, site))
    if type(key) in (Const, Unknown) and (stored := f.state.get((owner, key))) is not None:
        return stored
    if type(owner) is Items:
        return _of_items(owner, key)
    if type(owner) is Loader:
        return owner.batch
    if type(owner) is Entries:
        return _of_entries(f, owner, key)
    if type(owner) is Layer:
        return modules.child(f, owner, key)
    if type(owner) is Library:
        return entering.variable(f, owner, key) or loaders.row(f, owner, site) or _of_library(f, owner)
    if type(owner) is Unknown and owner.kind not in ("", "result", "option"):
        is_whole = key is SLICE and owner.kind in ("shape", "list")
        return owner if is_whole else Unknown(kind=_KIND_OF_ITEM.get(owner.kind, ""))
    if cls := class_of(owner):
        note_own(f, owner, "__getitem__")
        if method := classes.method(f.program, cls, "__getitem__"):
            return calls.call(f, Defined(method), Arguments(site or method.definition, [owner, key]))
        listed = classes.fields(f.program, cls) if type(key) is Const else []
        is_field = type(key) is Const and type(key.value) is int and 0 <= key.value < len(listed)
        return attribute(f, owner, listed[key.value], site) if is_field else Unknown()  # type: ignore[attr-defined]
    return operations.item(f, owner, key, site) or derived("item", (owner, key))


def _of_library(f: Frame, owner: Library) -> Value:
    if f.catalog.looks_like("host_data", owner.name):
        return Unknown(kind="data")
    has_objects = owner.name.endswith((")", ")[]")) or f.catalog.looks_like("holds_objects", owner.name)
    return Library(f"{owner.name}[]") if has_objects else Unknown()


def _of_items(owner: Items, key: Value) -> Value:
    if key is SLICE:
        return Items(owner.values, False, owner.kind)
    if type(key) is Const and type(key.value) is int and owner.is_complete:
        return owner.values[key.value] if -len(owner.values) <= key.value < len(owner.values) else Unknown()
    return guards.one_of(owner.values) if owner.values else Unknown()


def _of_entries(f: Frame, owner: Entries, key: Value) -> Value:
    if type(key) is Const:
        return owner.known.get(key.value) or owner.rest or Unknown(str(key.value))
    if not owner.values:
        return Unknown()
    is_by_machine = any(f.catalog.has_word("machine_test", str(each)) for each in owner.known)
    if owner.rest or not (is_by_machine or (key.is_symbolic and not is_plain(key))):
        is_registry = all(type(each) is Defined for each in owner.values)  # Its user picks any of them.
        return guards.one_of(owner.values, kind="option" if is_registry else "")
    return guards.either(
        [((Condition(Derived("==", (key, Const(k))), True),), v) for k, v in owner.known.items()]
    )


def part(f: Frame, whole: Value, at: int) -> Value:
    """One of the values that an assignment unpacks."""
    if type(whole) is Either:
        return guards.mapped(guards.present(whole), lambda each: part(f, each, at))
    if type(whole) is Unknown and whole.kind == "shape":
        return Unknown(kind="number")
    return item(f, whole, Const(at), None)


def element(f: Frame, source: Value, site: Site | None) -> Value:
    """What one turn of a loop gets."""
    if type(source) is Either:
        return f.each(guards.present(source), lambda each: element(f, each, site))
    if site and (found := f.hooks.element(f, source, site)):
        return found
    if type(source) is Loader:
        return source.batch
    if type(source) is Layer:
        return modules.child(f, source, Unknown())
    if type(source) is Items:
        return _of_items(source, Unknown())
    if type(source) is Entries or (type(source) is Tensor and source.form == "tensors"):
        return Unknown(kind="text")
    if (cls := class_of(source)) and (method := classes.method(f.program, cls, "__iter__")):
        made = calls.call(f, Defined(method), Arguments(site or method.definition, [source]))
        return Unknown() if class_of(made) else element(f, made, site)
    if type(source) is Moved:
        return places.moved(element(f, source.inner, site), source.place)
    if not cls and (source.is_symbolic or (type(source) in (Unknown, Derived) and not is_plain(source))):
        return derived("element", (source,))
    return item(f, source, Unknown(kind="number"), None)


def contains(f: Frame, holder: Value, key: Value) -> Value:
    if type(holder) is Library and entering.variable(f, holder, key):
        return entering.quantity("is joined")
    is_listed = type(holder) is Items and holder.is_complete and holder.values
    if type(holder) is Items and is_listed and all(type(each) is Const for each in holder.values):
        holder = Const(tuple([each.value for each in holder.values if type(each) is Const]))
        if type(key) is Const:
            return Const(key.value in holder.value)  # type: ignore[operator]
    return derived("in", (key, Unknown("device") if type(holder) is Device else holder))
