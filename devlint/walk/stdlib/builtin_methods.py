"""Methods of strings, lists and dicts."""

from typing import TYPE_CHECKING

from devlint.model.values import MISSING, NONE, Arguments, Const, Items, Mapping, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import concatenate, lift, sequence, type_of
from devlint.walk.core.keys import items_key, key_of
from devlint.walk.core.slots import ITEMS
from devlint.walk.core.tables import Table
from devlint.walk.python import assignment, loops, operators
from devlint.walk.stdlib.builtin_functions import fill

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_TEXT_METHODS = {
    **dict.fromkeys(
        ("lower", "upper", "strip", "lstrip", "rstrip", "replace", "removeprefix", "removesuffix"), "str"
    ),
    **dict.fromkeys(("startswith", "endswith", "isdigit", "isnumeric", "isdecimal", "isalpha"), "bool"),
    **dict.fromkeys(("casefold", "title", "capitalize"), "str"),
    **dict.fromkeys(("split", "rsplit", "splitlines"), "list"),
}


@native(*(f"{owner}.{name}" for name in _TEXT_METHODS for owner in ("builtins.str", "*")))
def _text_method(w: "Walker", call: Arguments) -> Value | None:
    name, text = call.method, call.receiver
    if text is None or name not in _TEXT_METHODS or call.keywords or call.may_hide(0):
        return None
    is_text = type_of(text) == "str" or (isinstance(text, Unknown) and text.example is not None)
    if not is_text and (name in ("split", "replace") or getattr(text, "slots", None)):
        return None  # Tensors and tables have these too.
    kind = _TEXT_METHODS[name]
    made = lift(w, name, getattr(str, name), [text, *call.positional], call.site, kind)
    if isinstance(made, Unknown) and kind == "list":
        made.element = w.unknown("str")
    return made


@native("builtins.str.count", "builtins.str.find", "*.count", "*.find")
def _search_text(w: "Walker", call: Arguments) -> Value | None:
    if call.receiver is None or type_of(call.receiver) != "str":
        return None
    operands = [call.receiver, *call.positional]
    return lift(w, call.method, getattr(str, call.method), operands, call.site, "int")


@native("builtins.str.format")
def _format(w: "Walker", call: Arguments) -> Value | None:
    template = call.receiver
    return (
        operators.brace_format(w, template.value, call)
        if isinstance(template, Const) and isinstance(template.value, str)
        else None
    )


@native("builtins.str.join")
def _join(w: "Walker", call: Arguments) -> Value | None:
    separator = call.receiver
    if not isinstance(separator, Const) or not call.positional:
        return None

    def joined(source: Value) -> Value:
        if isinstance(source, Unknown):
            loops.consume(w, source, call.site)
            return lift(w, "join", str.join, [separator, source], call.site, "str")
        contents = (
            w.store.get(source, ITEMS)
            if isinstance(source, Sequence)
            else loops.iterate(w, source, call.site)
        )
        return w.map(contents, lambda content: interleaved(source, containers.known_items(w, content)))

    def interleaved(source: Value, items: Items) -> Value:
        if not items.complete:
            return w.unknown("str", hash(("join", key_of(separator), items_key(source))))
        made = concatenate(w, [part for item in items.values for part in (separator, item)][1:], call.site)
        return Const(made.value, call.site, made.source) if isinstance(made, Const) else made

    return w.each(call.positional[0], joined)


@native("builtins.list.append", "builtins.list.add", "builtins.list.extend", "builtins.list.update")
def _append(w: "Walker", call: Arguments) -> Value:
    if isinstance(call.receiver, Sequence) and call.positional:
        several = call.method in ("extend", "update")
        more = loops.iterate(w, call.positional[0], call.site) if several else Items((call.positional[0],))
        assignment.extend(w, call.receiver, Items(more.values, more.complete and call.receiver.kind != "set"))
    return NONE


@native(
    *(f"builtins.list.{name}" for name in ("insert", "pop", "remove", "discard", "sort", "reverse", "clear"))
)
def _rearrange(w: "Walker", call: Arguments) -> Value:
    if not isinstance(call.receiver, Sequence):
        return w.unknown()
    values = containers.known_items(w, call.receiver).values
    added = tuple(call.positional[1:]) if call.method == "insert" else ()
    w.change(call.receiver, ITEMS, Items(values + added, False))
    return containers.any_of(w, values) if call.method == "pop" else NONE


@native("builtins.list.copy")
def _copy_list(w: "Walker", call: Arguments) -> Value:
    items = containers.known_items(w, call.receiver or NONE)
    return sequence(w, type_of(call.receiver or NONE) or "list", items.values, items.complete)


@native("builtins.dict.get", "builtins.dict.pop", "builtins.dict.setdefault")
def _get(w: "Walker", call: Arguments) -> Value | None:
    mapping, key, name = call.receiver, call.get(0), call.method
    if not isinstance(mapping, Mapping) or key is None:
        return None
    found = containers.look_up(w, mapping, key, call.get(1) or NONE)
    if name == "setdefault":
        containers.put(
            w, mapping, key, found, containers.EntrySites(call.site, call.sites.get(0), call.sites.get(1))
        )
    elif name != "get":
        containers.put(w, mapping, key, MISSING)
    return found


@native("builtins.dict.update")
def _update(w: "Walker", call: Arguments) -> Value:
    if isinstance(call.receiver, Mapping):
        fill(w, call.receiver, call)
    return NONE


@native("builtins.dict.copy")
def _copy_dict(w: "Walker", call: Arguments) -> Value:
    made = containers.new_mapping(w, call.site)
    containers.update(w, made, call.receiver or NONE)
    return made


@native("builtins.dict.items", "builtins.dict.keys", "builtins.dict.values")
def _view(w: "Walker", call: Arguments) -> Value | None:
    mapping, name = call.receiver, call.method
    if not isinstance(mapping, Mapping):
        return None
    pairs: list[tuple[Value, Value]] = [(Const(key), value) for key, value in containers.entries(w, mapping)]
    if not containers.is_closed(mapping):
        pairs.append((w.unknown(), w.unknown()))
    values = [sequence(w, "tuple", pair) if name == "items" else pair[name == "values"] for pair in pairs]
    return sequence(w, "view", values, containers.is_closed(mapping))
