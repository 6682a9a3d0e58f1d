"""Read and change the places in a value."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    ONE_TENSOR,
    Bound,
    Const,
    Defined,
    Derived,
    Device,
    Either,
    Entries,
    Guard,
    Instance,
    Items,
    Layer,
    Library,
    Loader,
    Moved,
    Place,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_plain,
    name_of,
    options_of,
)
from devlint.summaries.tensors import beliefs, machine, types

HANDED_OVER = Unknown()
"""Among an attribute's later values: a method gives it to code that is not seen."""
ASSIGNED_ELSEWHERE = "<assigned elsewhere>"
"""The condition under which an attribute has the value that one of several methods gives it."""
ACCESS = ("attribute", "item", "element", "built with", "method")
"""The operators that reach into a value. The others are arithmetic."""
_SOME_TENSOR = Unknown()
_MOST_SOURCES = 3
"""Of the symbolic operands that may decide a result's place, the first few are kept."""
_DEEPEST_MODULE = 32
"""Modules that seem to be nested more deeply hold one another."""
Holder = Tensor | Layer | Instance


def rewritten(value: Value, change: Callable[[Holder], Place | None]) -> Value:
    """A value with another place for each tensor and module in it."""
    if not value.is_open or type(value) in (Symbol, Derived):
        return value
    match value:
        case Tensor():
            return value if (place := change(value)) is value.place else value.at(place)
        case Layer():
            content = value.content and rewritten(value.content, change)
            return replace(value, place=change(value), content=content)
        case Instance():
            given = {name: rewritten(each, change) for name, each in value.built_with.items()}
            return Instance(value.cls, given, change(value), value.identity)
        case Items():
            return Items(
                tuple([rewritten(each, change) for each in value.values]), value.is_complete, value.kind
            )
        case Entries():
            known = {key: rewritten(each, change) for key, each in value.known.items()}
            return Entries(
                known, value.rest and rewritten(value.rest, change), value.is_object, value.identity
            )
        case Either():
            options = [(guard, rewritten(each, change)) for guard, each in value.options]
            is_same = all(new[1] is old[1] for new, old in zip(options, value.options, strict=True))
            return value if is_same else guards.either(options)
        case Loader():
            return Loader(rewritten(value.batch, change))
        case Defined():
            return Defined(
                value.what, {name: rewritten(each, change) for name, each in value.captured.items()}
            )
        case Bound():
            first = tuple([rewritten(each, change) for each in value.positional])
            keywords = {name: rewritten(each, change) for name, each in value.keywords.items()}
            return Bound(rewritten(value.callee, change), first, keywords)
    return value


def holders_in(value: Value) -> Iterator[Value]:
    """The values that one can be, or hold in lists, tuples and dicts."""
    for _, each in options_of(value):
        if type(each) is Items or type(each) is Entries:
            for inner in each.values if each.is_open else ():
                yield from holders_in(inner)
        else:
            yield each


def is_host(place: Place | None) -> bool:
    return place is not None and place.kind == "host"


def is_placed(value: Value) -> bool:
    """It is known to be on the host on all paths, or off it on one."""
    found = [each.place if isinstance(each, (Tensor, Moved)) else None for _, each in options_of(value)]
    return all(map(is_host, found)) or any(each and each.kind in ("card", "named") for each in found)


def built_on_host(value: Value) -> Tensor | None:
    """A tensor with dimensions that a library's object was built with, if all of those stay on the host."""
    given = [each for each in value.options.values() if not is_plain(each)] if type(value) is Library else []
    tensors = [
        each for each in given if type(each) is Tensor and each.form == "tensor" and is_host(each.place)
    ]
    return next((each for each in tensors if each.dims), None) if len(tensors) == len(given) else None


def has_host_tensor(value: Value) -> bool:
    return any(type(each) is Tensor and is_host(each.place) for each in holders_in(value))


def has_host_holder(value: Value) -> bool:
    """Whether a callee could move something in it off the host: a module, or a tensor in a container."""
    found = (each for each in holders_in(value) if isinstance(each, Holder) and is_host(each.place))
    return any(
        type(each) is not Tensor or all(each is not own for _, own in options_of(value)) for each in found
    )


def off_the_host(value: Value, *, only_modules: bool = False) -> Value:
    """What was on the host may be there no longer."""

    def change(each: Holder) -> Place | None:
        is_copied_by_moves = (
            type(each) is Tensor
            and each.form in ONE_TENSOR
            and any(each is own for _, own in options_of(value))
        )
        return None if is_host(each.place) and not (only_modules and is_copied_by_moves) else each.place

    return rewritten(value, change)


def lose(f: Frame, value: Value) -> None:
    """The same, under every name that the tensors in it have."""
    found = (each.place for each in holders_in(value) if type(each) is Tensor)
    for site in {each.site for each in found if each and is_host(each)}:
        f.lost.setdefault(site, []).append(f.path)


def after_changes(first: list[Value], later: list[Value]) -> Value:
    """An attribute that several methods assign. It is on the host only if none of them may move it."""
    values = [*first, *(each for each in later if each is not HANDED_OVER)]
    found = [each for value in later if value is not HANDED_OVER for each in holders_in(value)]
    value = guards.one_of(values, ASSIGNED_ELSEWHERE) if values else Unknown()
    if any(not is_plain(each) and not is_host(getattr(each, "place", None)) for each in found):
        kept = [each for each in values if not is_host(getattr(each, "place", None))]
        return off_the_host(guards.one_of(kept or values, ASSIGNED_ELSEWHERE))
    return off_the_host(value, only_modules=True) if HANDED_OVER in later else value


def of_module(f: Frame, module: Value, depth: int = 0) -> Place | None:
    """Where a module's weights are now. The state has its last move, or the module that it has joined."""
    if type(module) is Layer and module.fact.does == "wrap":
        return of_module(f, module.content, depth) if module.content else None
    if type(module) is Moved:
        return module.place
    if module.key in f.state:
        return _after_move(f, module.key, depth)
    if isinstance(module, (Layer, Instance)):
        return current(f, module.place, depth)
    return Place("like", sources=(module,), weights=module.key) if module.is_symbolic else None


def _after_move(f: Frame, weights: int, depth: int) -> Place | None:
    moved = f.state[weights]
    if type(moved) is Device:
        return moved.place and replace(moved.place, weights=weights, is_part=False)
    return as_part(of_module(f, moved, depth + 1)) if depth < _DEEPEST_MODULE else None


def as_part(place: Place | None) -> Place | None:
    return place and replace(place, is_part=True)


def current(f: Frame, place: Place | None, depth: int = 0) -> Place | None:
    if place is None:
        return None
    if place.weights and place.weights in f.state:
        found = _after_move(f, place.weights, depth)
        return as_part(found) if place.is_part else found
    lost_on = f.lost.get(place.site) if place.kind == "host" else None
    return None if lost_on and any(guards.both(f.path, each) is not None for each in lost_on) else place


def fixed(place: Place | None) -> Place | None:
    """A result stays where it is when the weights that it was computed from move."""
    return replace(place, weights=0, is_part=False) if place and place.weights else place


def settled(f: Frame, value: Value) -> Value:
    """With the moves so far written into it, for use outside this state."""
    return rewritten(
        value, lambda each: current(f, each.place) if type(each) is Tensor else of_module(f, each)
    )


def joined_moves(f: Frame, ends: list[tuple[Guard, Value | None]]) -> Value:
    """A module that is moved on some paths counts as moved, if the others look meant for another machine."""
    found = [(guard, each) for guard, each in ends if each is not None]
    if parent := next((each for _, each in found if type(each) is not Device), None):
        return parent
    targets = [each.place for _, each in found if type(each) is Device]
    is_whole = len(found) == len(ends)
    if is_whole and len({each and each.identity for each in targets}) == 1:
        return found[0][1]
    away = [each for each in targets if each and not is_host(each)]
    is_chosen = len(away) == len(ends) or any(machine.may_concern(f, guard) for guard, _ in found)
    if not away or not is_chosen or None in targets:
        return Device(None)
    return Device(away[0] if len(away) == 1 else replace(away[-1], card=None, is_current=False, when=()))


def obeys_default(place: Place) -> bool:
    """A factory without a device put it there, whatever that was given."""
    return place.is_default or (place.is_made and place.kind == "like")


def sets_default_device(f: Frame, manager: Value) -> bool:
    return any(_sets_default_device(f, each) for _, each in options_of(manager))


def _sets_default_device(f: Frame, manager: Value) -> bool:
    if type(manager) is Device:
        return not is_host(manager.place)
    fact = f.catalog.operation(manager.name) if type(manager) is Library else None
    fact = fact or f.catalog.operation_method(name_of(manager))
    if fact and fact.does == "set default":
        return True
    is_harmless = type(manager) is Library and f.catalog.looks_like("moves_nothing", manager.name)
    return name_of(manager).rpartition("_")[2] == "device" and not is_harmless


def moved(value: Value, place: Place | None) -> Value:
    """A copy of something, with all that it holds in one place."""
    match value:
        case Tensor():
            return Tensor(place, value.dims, "tensor" if value.form in ONE_TENSOR else value.form)
        case Layer() if value.fact.does == "wrap" and value.content:
            return replace(value, content=moved(value.content, place))
        case Layer() | Instance():
            return replace(value, place=place and replace(place, weights=value.identity))
        case Moved():
            return Moved(value.inner, place)
        case Either():
            return guards.mapped(value, lambda each: moved(each, place))
        case Items():
            return Items(tuple([moved(each, place) for each in value.values]), value.is_complete, value.kind)
        case Entries() if not value.is_object:
            known = {key: moved(each, place) for key, each in value.known.items()}
            return Entries(known, value.rest and moved(value.rest, place))
        case Loader():
            return Loader(moved(value.batch, place))
    return value if type(value) is Const or is_plain(value) else Moved(value, place)


def note_tensor(f: Frame, value: Value) -> None:
    """It is used as only a tensor can be."""
    for each in _only_sources(f, value):
        f.tensors[each] = None


def note_array(f: Frame, value: Value) -> None:
    """It is used as a tensor or a NumPy array is, and no number."""
    f.arrays.update(_only_sources(f, value))


def _only_sources(f: Frame, value: Value) -> Sequence[Value]:
    """The symbolic value that decides what kind of thing each alternative is, if just one does."""
    found: Sequence[Value] = ()
    if type(value) is Either:
        return [source for _, each in value.options for source in _only_sources(f, each)]
    if type(value) is Tensor:
        found = value.place.sources if value.place and value.place.kind == "like" else ()
        found = found if value.form == "unsure" else ()
    elif value.is_symbolic and value is not f.own and not is_plain(value):
        found = _sources(value)
    return found if len(found) == 1 else ()


def _sources(value: Value) -> list[Value]:
    if type(value) is Derived and value.operator not in ACCESS:
        return [each for part in value.parts if not is_plain(part) for each in _sources(part)]
    return [value] if value.is_symbolic else []


def as_tensor(f: Frame, value: Value) -> Tensor | None:
    """How a value counts as an operand. None if it is surely no tensor."""
    if type(value) is Tensor:
        return value if (place := current(f, value.place)) is value.place else value.at(place)
    if is_plain(value):
        return None
    if type(value) is Moved:
        return Tensor(value.place, 0, "unsure")
    if type(value) in (Items, Entries, Either):
        inner = [each for holder in holders_in(value) if (each := as_tensor(f, holder))]
        if type(value) is Either and len({each.place and each.place.identity for each in inner}) > 1:
            return Tensor(None, 0, "unsure")
        return deciding(f, inner) if inner else None
    if type(value) in (Layer, Instance) or (type(value) is Symbol and value.cls):
        return Tensor(of_module(f, value) if types.is_module(f, value) else None, 1, "unsure")
    if f.batches and (member := beliefs.unmoved_member(f, value)):
        return member
    found = _sources(value)
    sources = tuple(dict.fromkeys(found) if len(found) > 1 else found)[:_MOST_SOURCES]
    is_sure = not f.tensors.keys().isdisjoint(sources)
    return Tensor(
        Place("like", sources=sources) if sources else None, 0, "tensor" if is_sure else "unsure", True
    )


def _say(f: Frame, tensor: Tensor) -> int:
    """How much an operand has to say about where a result lives."""
    place = tensor.place
    if place is None:
        return 1
    if place.kind == "host":
        return 3 if tensor.dims else 0
    if place.kind != "like":
        return 6 if place.kind == "card" else 5
    if f.own in place.sources:
        return 5
    if all(types.is_setting(f, each) for each in place.sources):
        return -1
    if all(f.catalog.has_word("host_argument", name_of(each)) for each in place.sources):
        return 2
    return 4 if tensor.form != "unsure" or any(each in f.tensors for each in place.sources) else 2


def deciding(f: Frame, operands: list[Tensor]) -> Tensor:
    """The operand whose place the result has. Where that is not yet known, it has the sources of several."""
    if len(operands) == 1:
        return operands[0]
    best = max(operands, key=lambda each: _say(f, each))
    if best.place and best.place.kind == "like" and _say(f, best) < 5:
        others = [each.place for each in operands if each.place and each.place.kind == "like"]
        sources = dict.fromkeys([*best.place.sources, *(each for place in others for each in place.sources)])
        if best.form == "unsure" and any(not each.place and each.form in ONE_TENSOR for each in operands):
            sources[_SOME_TENSOR] = None  # That the result is a tensor says nothing of the others.
        if len(sources) > len(best.place.sources):
            return best.at(Place("like", sources=tuple(sources)[:_MOST_SOURCES]))
    return best


def like(f: Frame, template: Tensor, sources: list[Value]) -> Value:
    """A tensor of a summary, given what its place follows at one call."""
    assert template.place is not None
    if either := next((each for each in sources if type(each) is Either), None):
        rest = [each for each in sources if each is not either]
        return guards.mapped(either, lambda each: like(f, template, [each, *rest]))
    found = [each for source in sources if (each := as_tensor(f, source))]
    if not found and template.place.is_made and not f.has_default_device:
        dims = types.dims_of_data(sources[0]) if template.keeps_dims else 0
        return Tensor(replace(template.place, kind="host", sources=()), max(dims, template.dims))
    if not found:
        is_data = any(getattr(each, "kind", "") in ("array", "data") for each in sources)
        return Unknown(kind="data" if is_data else "") if template.form == "unsure" else template.at(None)
    best = deciding(f, found)
    dims = max(template.dims, *(each.dims for each in found)) if template.keeps_dims else template.dims
    form = "tensor" if template.form == "unsure" and best.form in (*ONE_TENSOR, "batch") else template.form
    keeps_dims = template.keeps_dims and best.keeps_dims
    return Tensor(
        _followed(template.place, best.place), dims, form, keeps_dims, best.is_empty, template.in_tuple
    )


def of_sources(f: Frame, place: Place, sources: Iterable[Value]) -> Place | None:
    found = [each for source in sources if (each := as_tensor(f, source))]
    return _followed(place, deciding(f, found).place) if found else None


def _followed(template: Place, place: Place | None) -> Place | None:
    if place and template.is_made and place.kind == "like":
        return replace(template, sources=place.sources)
    return as_part(place) if template.weights else fixed(place)
