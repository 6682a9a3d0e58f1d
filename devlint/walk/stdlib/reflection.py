"""Built-in functions that look into, copy or make objects."""

import builtins
from typing import TYPE_CHECKING

from devlint.model.entries import ALL_NAMES
from devlint.model.values import (
    MISSING,
    NONE,
    Arguments,
    Cell,
    Choice,
    Const,
    Example,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, sequence, type_of, usual_or_other
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Class, Function, Instance, Module, Super
from devlint.walk.core.slots import OPEN
from devlint.walk.core.tables import Table
from devlint.walk.process import placement, unseen_starts
from devlint.walk.python import attributes
from devlint.walk.stdlib.builtin_functions import fill, make_dict

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_ABSTRACT: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("Iterable", "Collection", "Sized"), ("str", "list", "tuple", "range", "set", "dict")),
    **dict.fromkeys(("Number", "Real"), ("int", "float")),
    **dict.fromkeys(("Mapping", "Dict"), ("dict",)),
    "Sequence": ("str", "list", "tuple", "range"),
    "Integral": ("int",),
    "List": ("list",),
    "Tuple": ("tuple",),
}
_TYPES = {"str", "int", "float", "bool", "list", "tuple", "dict", "set"}
_COPY_HOOKS = ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")


def _types_of(cls: Value) -> tuple[str, ...]:
    """The built-in types that are instances of a class of the standard library."""
    module, _, name = (cls.name or "").rpartition(".") if isinstance(cls, Unknown) else ("", "", "")
    if module == "builtins":
        return (name,) if name in _TYPES else ()
    return (
        _ABSTRACT.get(name, ()) if module in ("collections", "collections.abc", "numbers", "typing") else ()
    )


@native("builtins.isinstance")
def _isinstance(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 2:
        return None
    subject, wanted = call.positional
    classes = containers.known_items(w, wanted).values if isinstance(wanted, Sequence) else (wanted,)
    named = [_types_of(each) for each in classes]
    builtin = {name for names in named for name in names}
    all_known = all(names or isinstance(each, Class) for names, each in zip(named, classes, strict=True))

    last_names = [each.name.rpartition(".")[2] for each in classes if isinstance(each, Unknown) and each.name]

    def matches(kind: str) -> bool:
        return kind in builtin or (kind == "bool" and "int" in builtin)

    def test(value: Value) -> Value:
        kind = "dict" if isinstance(value, Mapping) else type_of(value)
        if isinstance(value, (Class, Function)) and wanted is w.library("builtins.type"):
            return Const(isinstance(value, Class))
        if isinstance(value, Unknown) and value.class_name in last_names:
            return Const(True)
        if isinstance(value, Instance):
            if any(each in value.cls.ancestors for each in classes) or (
                all_known and value.cls.library_base is None
            ):
                return Const(any(each in value.cls.ancestors for each in classes))
        elif placement.is_tensor(w, value) and all_known:
            return Const(False)
        elif (placement.device_of(w, value) or placement.is_tensor(w, value)) and (
            answer := placement.is_among_types(w, classes)
        ) is not None:
            return Const(answer)
        elif kind == "NoneType":
            return Const(False)
        elif kind and kind != "object" and (all_known or matches(kind)):
            may_be_none = isinstance(value, Unknown) and value.optional
            if not (matches(kind) and may_be_none):
                return Const(matches(kind))
        made = w.unknown("bool", hash(("isinstance", key_of(value), key_of(wanted))))
        if isinstance(value, Unknown) and value.example and all_known:
            made.example = Example(matches(type(value.example.value).__name__), value.example.when)
        return unseen_starts.test_for(w, classes, made)

    return w.map(subject, test)


@native("builtins.issubclass")
def _issubclass(w: "Walker", call: Arguments) -> Value | None:
    cls, base = call.get(0), call.get(1)
    if cls is not None and base is not None and unseen_starts.may_be_device_array(w, base):

        def test(each: Value) -> Value:
            answer = w.unknown("bool", hash(("issubclass", key_of(each), key_of(base))))
            if isinstance(each, Unknown) and each.name and "(" not in each.name:  # A class, named as such.
                return answer if unseen_starts.may_be_device_array(w, each) else Const(False)
            return unseen_starts.test_for(w, (base,), answer)

        return w.map(cls, test)
    return Const(base in cls.ancestors) if isinstance(cls, Class) and isinstance(base, Class) else None


@native("builtins.getattr")
def _getattr(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) < 2:
        return None
    owner = call.positional[0]
    return w.each(
        usual_or_other(w, call.positional[1], str)
        if isinstance(owner, (Module, Choice))
        else call.positional[1],
        lambda name: (
            attributes.get(w, owner, name.value, call.site)
            if isinstance(name, Const) and isinstance(name.value, str)
            else w.unknown()
        ),
    )


@native("builtins.hasattr")
def _hasattr(w: "Walker", call: Arguments) -> Value | None:
    owner, name = call.get(0), constant(w, call.get(1))
    if isinstance(owner, (Const, Sequence)) and isinstance(name, str) and type_of(owner) in _TYPES:
        return Const(hasattr(getattr(builtins, type_of(owner) or ""), name))
    if isinstance(owner, Module) and isinstance(name, str):
        w.files.note_global(name)
    if isinstance(owner, (Instance, Class, Module, Function)) and name in owner.slots:
        return w.map(
            w.store.get(owner, name),
            lambda value: (
                w.unknown("bool", hash((owner.key, "has", name))) if value is MISSING else Const(True)
            ),
        )
    if isinstance(name, str) and placement.is_tensor(w, owner) and w.catalog.operation_method(name):
        return Const(True)
    if isinstance(owner, Unknown) and (
        f"{owner.name}.{name}" in w.language.natives
        or (isinstance(name, str) and w.catalog.methods(name) and placement.device_of(w, owner))
    ):
        return Const(True)
    return None


@native("builtins.setattr")
def _setattr(w: "Walker", call: Arguments) -> Value:
    if len(call.positional) == 3:
        owner, name, value = call.positional
        attributes.set_by_name(w, owner, name, value, call.site)
    return NONE


@native("builtins.vars")
def _vars(w: "Walker", call: Arguments) -> Value | None:
    owner = call.get(0)
    return attributes.library_member(w, owner, "__dict__") if isinstance(owner, (Instance, Unknown)) else None


@native("builtins.globals")
def _globals(w: "Walker", call: Arguments) -> Value:
    w.files.note_global(ALL_NAMES, w.frame.module.path)
    view = w.unknown()
    view.receiver, view.attribute = w.frame.module, "__dict__"
    return view


@native("*.update")
def _update_attributes(w: "Walker", call: Arguments) -> Value | None:
    """`self.__dict__.update(...)`."""
    view = call.receiver
    if not (isinstance(view, Unknown) and view.attribute == "__dict__" and isinstance(view.receiver, Cell)):
        return None
    given = containers.new_mapping(w, call.site)
    fill(w, given, call)
    if OPEN in given.slots:
        containers.blur(w, view.receiver)
    for name, value in containers.entries(w, given):
        w.change(view.receiver, name, value)
    return NONE


@native("*.get")
def _get_attribute(w: "Walker", call: Arguments) -> Value | None:
    """`vars(options).get(...)`."""
    view, name = call.receiver, constant(w, call.get(0))
    owner = view.receiver if isinstance(view, Unknown) and view.attribute == "__dict__" else None
    if isinstance(owner, Cell) and isinstance(name, str) and name in owner.slots:
        return attributes.get(w, owner, name, call.site)
    return None


@native("builtins.super")
def _super(w: "Walker", call: Arguments) -> Value:
    frame = w.frame
    cls = call.get(0) or (frame.function and frame.function.owner)
    instance = call.get(1) or frame.first_argument
    return Super(cls, instance) if isinstance(cls, Class) and instance is not None else w.unknown()


@native("copy.copy", "copy.deepcopy")
def _copy(w: "Walker", call: Arguments) -> Value | None:
    original = call.get(0)
    if isinstance(original, Mapping) or getattr(original, "name", None) == "os.environ":
        return make_dict(w, Arguments(call.site, call.positional[:1]))
    if isinstance(original, Sequence):
        items = containers.known_items(w, original)
        return sequence(w, original.kind, items.values, items.complete)
    if isinstance(original, Unknown) and original.table:
        return original.table.copy(original, is_deep=call.name == "copy.deepcopy")
    if isinstance(original, Unknown) and original.type == "object" and original.name is None:  # Options.
        made = w.unknown("object", original.key)
        made.slots.update(original.slots)
        return made
    if isinstance(original, Instance) and _is_record(original.cls):
        return _copy_record(w, original, call)
    return original if isinstance(original, Const) else None


def _is_record(cls: Class) -> bool:
    """A class of fields, such as a dataclass of settings, that leaves copying to Python."""
    return bool(cls.fields) and cls.library_base is None and not cls.defines_any(_COPY_HOOKS)


def _copy_record(w: "Walker", original: Instance, call: Arguments) -> Instance:
    """A deep copy shares nothing that can change, so such a field is unknown in it."""
    made = Instance(w.store.epoch, original.cls, call.site)
    made.hidden_calls = original.hidden_calls
    w.namespaces.append(made)
    for name in list(original.slots):
        held = w.store.get(original, name)
        may_change = any(type(each) in (Instance, Mapping, Sequence) for _, each in w.store.options(held))
        is_apart = may_change and isinstance(name, str) and call.name == "copy.deepcopy"
        w.store.set(made, name, w.unknown() if is_apart else held)
    return made


@native("argparse.Namespace", "types.SimpleNamespace")
def _namespace(w: "Walker", call: Arguments) -> Value:
    made = call.builds or w.unknown("object")
    for name, value in call.keywords.items():
        w.store.set(made, name, value)
    return made
