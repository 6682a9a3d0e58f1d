"""Built-in functions that convert, collect and iterate."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.values import (
    NONE,
    Arguments,
    Const,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, convert, lift, sequence, type_of, usual_or_other
from devlint.walk.core.keys import call_key, items_key, key_of, name_items
from devlint.walk.core.objects import Function
from devlint.walk.core.slots import ITEMS
from devlint.walk.core.tables import Table
from devlint.walk.core.truth import claim
from devlint.walk.process import placement
from devlint.walk.python import calls, loops, names
from devlint.walk.python.operators import negate

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_CONVERSIONS = {"builtins.str": str, "builtins.repr": str, "builtins.int": int, "builtins.float": float}

_CONSUMERS = {
    "builtins.sum": 0, "builtins.frozenset": 0, "collections.Counter": 0, "collections.deque": 0,
    "functools.reduce": 1, "heapq.nlargest": 1, "heapq.nsmallest": 1, "math.fsum": 0, "math.prod": 0,
    "statistics.fmean": 0, "statistics.mean": 0, "statistics.median": 0,
}  # fmt: skip
"""Functions that take all the items of an argument at once, with its position."""


@native(*_CONVERSIONS)
def _convert(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 1 or (
        call.name == "builtins.repr" and type_of(call.positional[0]) in ("str", None)
    ):
        return w.unknown(_CONVERSIONS[call.name].__name__)
    given = w.map(call.positional[0], placement.as_written)
    return convert(w, _CONVERSIONS[call.name], given, call.site)


@native("builtins.format")
def _format(w: "Walker", call: Arguments) -> Value | None:
    spec = constant(w, call.get(1) or Const(""))
    if not call.positional or call.more_positional or spec not in ("", "d", "s"):
        return None
    return convert(w, str, call.positional[0], call.site)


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
            return w.map(w.store.get(value, ITEMS), count)
        made = lift(w, "len", len, [value], call.site, "int")
        if isinstance(made, Unknown) and isinstance(value, Unknown):
            made.answers = claim(value)
        return made

    def count(items: Value) -> Value:
        if isinstance(items, Items) and items.complete:
            return Const(len(items.values))
        made = w.unknown("int", hash(("len", key_of(items))))
        made.answers = claim(w.unknown(key=key_of(items)))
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
        key = items_key(value)
        if name in ("sorted", "set", "reversed"):
            key = call_key(hash((name, key)), replace(call, positional=[]))
        if name in ("sorted", "set") and len(values) > 1:
            sortable = known and len({type(each) for each in known}) == 1 and isinstance(known[0], (int, str))
            if not sortable or call.keywords:
                made = sequence(w, kind, values, complete=False)
                name_items(made, key)
                return made
            values = tuple(map(Const, sorted(set(known) if name == "set" else known)))
        made = sequence(w, kind, values[::-1] if name == "reversed" else values, items.complete, call.site)
        name_items(made, key)
        return made

    return w.each(call.positional[0], collect)


@native(*_CONSUMERS)
def _consume(w: "Walker", call: Arguments) -> None:
    """The result is that of any unknown call."""
    loops.consume(w, call.get(_CONSUMERS.get(call.name, 0), "iterable") or NONE, call.site)


@native("itertools.cycle", "itertools.islice")
def _some_items(w: "Walker", call: Arguments) -> Value:
    return sequence(w, "iterator", loops.iterate(w, call.get(0) or NONE, call.site).values, complete=False)


@native("builtins.next", "builtins.list.next", "builtins.list.__next__")
def _next(w: "Walker", call: Arguments) -> Value:
    source = call.get(0) if call.name == "builtins.next" else call.receiver
    items = loops.iterate(w, source, call.site) if source else Items(())
    # How far an iterator has come is not kept, so its item is known only if one stands for them all.
    is_known = not isinstance(source, Sequence) or (len(items.values) == 1 and not items.complete)
    return loops.sample(w, Items(items.values[:1])) if is_known else w.unknown()


@native("builtins.dict", "collections.OrderedDict")
def make_dict(w: "Walker", call: Arguments) -> Value:
    made = containers.new_mapping(w, call.site)
    fill(w, made, call)
    return made


def fill(w: "Walker", mapping: Mapping, call: Arguments) -> None:
    """What `dict(...)` and `dict.update(...)` do with their arguments."""
    if call.positional:
        loops.consume(w, call.positional[0], call.site)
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
        name_items(made, items_key(value))
        return made

    if call.more_positional:
        return counted(w.unknown(key=call_key(hash(call.name), call)))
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
        name_items(made, hash(("map", key_of(function), items_key(each))))
        return made

    return w.each(usual_or_other(w, source, list, tuple), mapped)


@native("builtins.min", "builtins.max")
def _extreme(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) == 1:
        loops.consume(w, call.positional[0], call.site)
    kind = "int" if any(type_of(value) == "int" for value in call.positional) else None
    return (
        None
        if call.keywords or call.more_positional
        else lift(w, call.name, min if call.name.endswith("n") else max, call.positional, call.site, kind)
    )


@native("builtins.any", "builtins.all")
def _fold(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) != 1:
        return None
    items = loops.iterate(w, call.positional[0], call.site)
    if not items.complete:
        return w.unknown("bool", hash((call.name, _search_key(w, call))))
    fold = any if call.name.endswith("any") else all
    return lift(w, call.name, lambda *values: fold(values), list(items.values), call.site, "bool")


def _search_key(w: "Walker", call: Arguments) -> int:
    """A search that is written out in the call gives the same answer while its variables stay the same."""
    search = call.sites.get(0)
    if isinstance(search, nodes.Comprehension):
        given = [names.read(w, name) for name in nodes.names_in(search)]
        if all(isinstance(each, (Const, Unknown, Function)) for each in given):
            return hash((search, *map(key_of, given)))
    return key_of(call.positional[0])
