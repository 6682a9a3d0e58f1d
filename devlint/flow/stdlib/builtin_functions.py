"""Built-in functions."""

import builtins
from typing import TYPE_CHECKING

from devlint.flow import attributes, calls, containers, loops, placement
from devlint.flow.computing import constant, convert, key_of, lift, sequence, type_of
from devlint.flow.objects import Class, Function, Instance, Module, Super
from devlint.flow.operators import negate
from devlint.flow.tables import NATIVES, native
from devlint.flow.truth import OPEN, claim
from devlint.model.values import (
    MISSING,
    NONE,
    Arguments,
    Cell,
    Const,
    Example,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_CONVERSIONS = {"builtins.str": str, "builtins.repr": str, "builtins.int": int, "builtins.float": float}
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


@native(*_CONVERSIONS)
def _convert(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 1 or (
        call.name == "builtins.repr" and type_of(call.positional[0]) in ("str", None)
    ):
        return w.unknown(_CONVERSIONS[call.name].__name__)
    given = w.map(call.positional[0], placement.as_written)
    return convert(w, _CONVERSIONS[call.name], given, call.site)


@native("builtins.bool")
def _bool(w: "Walker", call: Arguments) -> Value:
    return negate(w, negate(w, call.get(0) or NONE))


@native("builtins.print")
def _print(w: "Walker", call: Arguments) -> Value:
    return NONE


@native("builtins.len")
def _len(w: "Walker", call: Arguments) -> Value:
    def length(value: Value) -> Value:
        if isinstance(value, Sequence):
            return w.map(w.store.get(value, "items"), lambda items: count(value, items))
        made = lift(w, "len", len, [value], call.site, "int")
        if isinstance(made, Unknown) and isinstance(value, Unknown):
            made.answers = claim(value)
        return made

    def count(whole: Sequence, items: Value) -> Value:
        if isinstance(items, Items) and items.complete:
            return Const(len(items.values))
        made = w.unknown("int", hash(("len", whole.key)))
        made.answers = claim(w.unknown(key=whole.key))
        return made

    return w.map(call.get(0) or NONE, length)


@native(
    "builtins.list", "builtins.tuple", "builtins.set", "builtins.sorted", "builtins.reversed", "builtins.iter"
)
def _collect(w: "Walker", call: Arguments) -> Value:
    name = call.name.removeprefix("builtins.")
    kind = {"sorted": "list", "reversed": "iterator", "iter": "iterator"}.get(name, name)
    if not call.positional:
        return sequence(w, kind, (), origin=call.site)
    if len(call.positional) > 1:
        return w.unknown()

    def collect(value: Value) -> Value:
        items = loops.iterate(w, value, call.site)
        values, known = items.values, constant(w, sequence(w, "list", items.values, items.complete))
        if name in ("sorted", "set") and len(values) > 1:
            sortable = known and len({type(each) for each in known}) == 1 and isinstance(known[0], int | str)
            if not sortable or call.keywords:
                return sequence(w, kind, values, complete=False)
            values = tuple(map(Const, sorted(set(known) if name == "set" else known)))
        made = sequence(w, kind, values[::-1] if name == "reversed" else values, items.complete, call.site)
        made.key = hash((name, key_of(value)))
        return made

    return w.each(call.positional[0], collect)


@native("builtins.next")
def _next(w: "Walker", call: Arguments) -> Value:
    return (
        containers.any_of(w, loops.iterate(w, call.get(0) or NONE, call.site).values[:1])
        if call.get(0) and not isinstance(call.get(0), Sequence)
        else w.unknown()
    )


@native("builtins.dict", "collections.OrderedDict")
def _dict(w: "Walker", call: Arguments) -> Value:
    made = containers.new_mapping(w, call.site)
    fill(w, made, call)
    return made


def fill(w: "Walker", mapping: Mapping, call: Arguments) -> None:
    """What `dict(...)` and `dict.update(...)` do with their arguments."""
    if call.positional:
        w.each(call.positional[0], lambda other: containers.update(w, mapping, other))
    if call.more_keywords or call.more_positional:
        containers.blur(w, mapping)
    for name, value in call.keywords.items():
        given = call.sites.get(name)
        containers.put(
            w,
            mapping,
            Const(name),
            value,
            containers.EntrySites(call.site, call.site, given) if given else None,
        )


@native("builtins.range")
def _range(w: "Walker", call: Arguments) -> Value:
    def counted(value: Value) -> Value:
        if isinstance(value, Const) and isinstance(value.value, range) and not value.value[16:]:
            return value
        start = call.positional[0] if len(call.positional) > 1 else Const(0)
        made = sequence(w, "range", [_counter(w, start)], complete=False, origin=call.site)
        made.key = key_of(value)
        return made

    return w.map(lift(w, "range", range, call.positional, call.site), counted)


def _counter(w: "Walker", start: Value) -> Unknown:
    counter = w.unknown("int")
    counter.slots[loops.COUNTS_FROM] = start
    return counter


@native("builtins.enumerate")
def _enumerate(w: "Walker", call: Arguments) -> Value:
    items, start = loops.iterate(w, call.get(0) or NONE, call.site), call.get(1, "start") or Const(0)
    first = constant(w, start)
    numbers = (
        Const(first + at)
        if items.complete and isinstance(first, int)
        else _counter(w, start)
        if len(items.values) == 1
        else w.unknown("int")
        for at in range(len(items.values))
    )
    pairs = [sequence(w, "tuple", pair) for pair in zip(numbers, items.values, strict=True)]
    return sequence(w, "iterator", pairs, items.complete)


@native("builtins.zip")
def _zip(w: "Walker", call: Arguments) -> Value:
    columns = [loops.iterate(w, value, call.site) for value in call.positional]
    if call.more_positional or not columns:
        return w.unknown()
    if all(column.complete for column in columns):
        rows = zip(*(column.values for column in columns), strict=False)
        return sequence(w, "iterator", [sequence(w, "tuple", row) for row in rows])
    row = [
        column.values[0] if len(column.values) == 1 else containers.any_of(w, column.values)
        for column in columns
    ]
    return sequence(w, "iterator", [sequence(w, "tuple", row)], complete=False)


@native("builtins.map")
def _map(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 2:
        return None
    function, source = call.positional

    def mapped(each: Value) -> Value:
        items = loops.iterate(w, each, call.site)
        results = [calls.call(w, function, Arguments(call.site, [item])) for item in items.values]
        made = sequence(w, "iterator", results, items.complete, call.site)
        made.key = hash(("map", key_of(function), key_of(each)))
        return made

    return w.each(loops.with_usual_items(w, source), mapped)


@native("builtins.min", "builtins.max")
def _extreme(w: "Walker", call: Arguments) -> Value | None:
    kind = "int" if any(type_of(value) == "int" for value in call.positional) else None
    return (
        None
        if call.keywords
        else lift(w, call.name, min if call.name.endswith("n") else max, call.positional, call.site, kind)
    )


@native("builtins.any", "builtins.all")
def _fold(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 1:
        return None
    items = loops.iterate(w, call.positional[0], call.site)
    if not items.complete:
        return w.unknown("bool", hash((call.name, key_of(call.positional[0]))))
    fold = any if call.name.endswith("any") else all
    return lift(w, call.name, lambda *values: fold(values), list(items.values), call.site, "bool")


def _types_of(cls: Value) -> tuple[str, ...]:
    """The built-in types that are instances of a class of the standard library."""
    module, _, name = (cls.name or "").rpartition(".") if isinstance(cls, Unknown) else ("", "", "")
    if module == "builtins":
        return (name,) if name in _TYPES else ()
    return _ABSTRACT.get(name, ()) if module in ("collections", "collections.abc", "numbers", "typing") else ()


@native("builtins.isinstance")
def _isinstance(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 2:
        return None
    subject, wanted = call.positional
    classes = containers.known_items(w, wanted).values if isinstance(wanted, Sequence) else (wanted,)
    named = [_types_of(each) for each in classes]
    builtin = {name for names in named for name in names}
    all_known = all(names or isinstance(each, Class) for names, each in zip(named, classes, strict=True))

    def matches(kind: str) -> bool:
        return kind in builtin or (kind == "bool" and "int" in builtin)

    def test(value: Value) -> Value:
        kind = "dict" if isinstance(value, Mapping) else type_of(value)
        if isinstance(value, Instance):
            if any(each in value.cls.ancestors for each in classes) or (
                all_known and value.cls.library_base is None
            ):
                return Const(any(each in value.cls.ancestors for each in classes))
        elif placement.device_of(w, value) and (answer := placement.is_among_types(classes)) is not None:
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
        return made

    return w.map(subject, test)


@native("*.is_tensor")
def _is_tensor(w: "Walker", call: Arguments) -> Value | None:
    return Const(True) if placement.device_of(w, call.get(0) or NONE) else None


@native("builtins.getattr")
def _getattr(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) < 2:
        return None
    owner = call.positional[0]
    return w.each(
        call.positional[1],
        lambda name: (
            attributes.get(w, owner, name.value, call.site)
            if isinstance(name, Const) and isinstance(name.value, str)
            else w.unknown()
        ),
    )


@native("builtins.hasattr")
def _hasattr(w: "Walker", call: Arguments) -> Value | None:
    owner, name = call.get(0), constant(w, call.get(1))
    if isinstance(owner, Const | Sequence) and isinstance(name, str) and type_of(owner) in _TYPES:
        return Const(hasattr(getattr(builtins, type_of(owner) or ""), name))
    if isinstance(owner, Instance | Class | Module | Function) and name in owner.slots:
        return w.map(
            w.store.get(owner, name),
            lambda value: (
                w.unknown("bool", hash((owner.key, "has", name))) if value is MISSING else Const(True)
            ),
        )
    if isinstance(owner, Unknown) and (
        f"{owner.name}.{name}" in NATIVES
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
    return attributes.library_member(w, owner, "__dict__") if isinstance(owner, Instance | Unknown) else None


@native("builtins.globals")
def _globals(w: "Walker", call: Arguments) -> Value:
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
        return _dict(w, Arguments(call.site, call.positional[:1]))
    if isinstance(original, Sequence):
        items = containers.known_items(w, original)
        return sequence(w, original.kind, items.values, items.complete)
    if isinstance(original, Unknown) and original.type == "object" and original.name is None:  # Options.
        made = w.unknown("object", original.key)
        made.slots.update(original.slots)
        return made
    return original if isinstance(original, Const) else None


@native("argparse.Namespace", "types.SimpleNamespace")
def _namespace(w: "Walker", call: Arguments) -> Value:
    made = call.builds or w.unknown("object")
    for name, value in call.keywords.items():
        w.store.set(made, name, value)
    return made
