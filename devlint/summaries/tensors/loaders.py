"""What a dataset, a loader or a tokenizer gives."""

from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.facts import LauncherFact, OperationFact
from devlint.model.placements import CUDA
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import Class, Function
from devlint.summaries.core.steps import Given, Meeting
from devlint.summaries.core.values import (
    NONE,
    ONE_TENSOR,
    Arguments,
    Bound,
    Const,
    Defined,
    Either,
    Entries,
    Instance,
    Items,
    Library,
    Loader,
    Moved,
    Tensor,
    Unknown,
    Value,
    options_of,
    usual,
)
from devlint.summaries.python import access, calls, classes
from devlint.summaries.tensors import meetings, moves, places, types

_GIVES = "the loader gives it"


def made_on_host(f: Frame, fact: OperationFact, site: Site) -> Tensor:
    is_default = fact.to is None
    place = moves.new_place(f, "host", site, "makes tensors", is_default=is_default)
    is_known = not (is_default and f.has_default_device)
    return Tensor(place if is_known else None, types.given_operand(fact, 0), types.form_of(fact))


def prepared(f: Frame, fact: OperationFact, callee: Library, given: Arguments) -> Tensor:
    """What a tokenizer or a processor gives. One that `adopts` leaves a tensor where that is."""
    made = made_on_host(f, fact, given.site)
    if not callee.options.keys().isdisjoint(fact.unless_built_with):
        return made.at(None)
    inputs = [each for value in given.values for each in places.holders_in(value)] if fact.adopts else []
    if any(map(_may_be_off_host, inputs)):
        return made.at(None)
    awaited = tuple([each for each in inputs if each.is_symbolic])
    return made.at(replace(made.place, data=Items(awaited))) if made.place and awaited else made


def _may_be_off_host(value: Value) -> bool:
    if type(value) is Library:  # As the frames of a decoder that was given a device are.
        return "device" in value.options
    return isinstance(value, (Tensor, Moved)) and not places.is_host(value.place)


def row(f: Frame, source: Library, site: Site | None) -> Value | None:
    fact = f.catalog.operation(f"{source.name}[]")
    if not (fact and site and _gives_host_rows(fact, source)):
        return None
    made = made_on_host(f, fact, site)
    return made.at(None) if moves_rows(f, source) else made


def _gives_host_rows(fact: OperationFact, source: Library) -> bool:
    return fact.does == "batch" and source.options.keys().isdisjoint(fact.unless_built_with)


def dataset(f: Frame, callee: Library, given: Arguments) -> Value | None:
    """A library's dataset that is made of tensors or of other datasets."""
    if not given.values:
        return None
    first = given.values[0]
    if (fact := f.catalog.operation(f"{callee.name}()[][]")) and fact.does == "rows":
        return Items((first,), False)
    fact = f.catalog.operation(f"{callee.name}()[]")
    if fact is None or fact.does != "rows":
        return None
    if fact.operands == 1:
        return access.element(f, first, given.site) if len(given.values) == 1 else first
    rows = [access.item(f, each, Unknown(kind="number"), None) for each in given.positional]
    return Unknown() if given.star else Loader(Items(tuple(rows), True, "tuple"))


def transformed(f: Frame, callee: Library, given: Arguments) -> Value | None:
    """A library's list of transforms gives the last tensor that one of them makes, if none may move it."""
    steps = callee.options.get("0") if callee.name.endswith(")") else None
    if (
        type(steps) is not Items
        or not f.catalog.looks_like("host_data", callee.name)
        or moves_rows(f, callee)
    ):
        return None
    value: Value | None = None
    for step in steps.values:
        fact = f.catalog.operation(step.name) if type(step) is Library else None
        code = step.options.get("0") if type(step) is Library and fact and fact.does == "chain" else step
        if fact and fact.does == "make":
            value = Tensor(moves.new_place(f, "host", given.site, "makes a tensor", is_made=True), 1)
        elif type(value) is Tensor and type(code) in (Defined, Instance) and code:
            value = calls.call(f, code, Arguments(given.site, [value]))
        elif not (fact and fact.does == "follow"):
            value = None
    return value if type(value) is Tensor else None


def loader(f: Frame, callee: Library, fact: LauncherFact, given: Arguments) -> Value:
    source, pins, workers = (given.at(each) for each in (fact.dataset, fact.pins, fact.count))
    # Neither pinning nor forked workers go with tensors on a card.
    is_on_host = any(each and not (type(each) is Const and not each.value) for each in (pins, workers))
    collate = next((given.at(each) for each in fact.functions if each.keyword == "collate_fn"), None)
    if source is None:
        return Unknown()
    if source.is_symbolic and collate in (None, NONE) and f.call_depth < calls.DEEPEST_PENDING:
        pending = calls.put_off(f, callee, given)
        return Loader(_fresh(f, given.site, 1)) if is_on_host else pending
    may_be_moved = moves_rows(f, source)
    is_on_host &= not may_be_moved
    first_step = len(f.steps)
    item = f.each(source, lambda each: _item(f, each, given.site))
    item = places.off_the_host(item) if may_be_moved and type(source) is Library else item
    stacks = given.at(fact.batch_size) != NONE

    def batch_of(function: Value) -> Value:
        if function == NONE:
            return collated(f, item, given.site, stacks=stacks, is_on_host=is_on_host)
        made = calls.call(f, function, Arguments(given.site, [Items((item,), False) if stacks else item]))
        if made.is_symbolic and not is_on_host:  # Only a caller can show what the batch holds.
            return made
        return collated(f, made, given.site, stacks=False, is_on_host=is_on_host)

    batch = f.each(collate or NONE, batch_of)
    # What a dataset and a collator cannot show to be on a card is on the host.
    f.steps[first_step:] = [each for each in f.steps[first_step:] if not _is_latent(each)]
    if fact.pins and usual(pins) is True:
        meetings.need_on_host(f, Given(batch), given.site, "pinning", fact.pins.keyword or "")
    return Loader(batch)


def of_subclass(f: Frame, cls: Class, given: Arguments) -> Value | None:
    """A subclass of a loader that names no device gives the batches of its base."""
    lineage = classes.lineage(f.program, cls)
    for name in lineage.libraries:
        fact = f.catalog.launcher(name)
        if fact and fact.dataset and not any(names_device(f, each) for each in lineage.classes):
            return loader(f, Library(name), fact, given)
    return None


def moves_rows(f: Frame, source: Value) -> bool:
    """Whether a dataset, or a transform in it, names a device anywhere in its code."""
    for _, each in options_of(source):
        inner = each.options if type(each) is Library else each.built_with if type(each) is Instance else {}
        parts = each.values if isinstance(each, (Items, Entries)) else inner.values()
        if any(moves_rows(f, part) for part in parts):
            return True
        code = each.callee if type(each) is Bound else each
        if type(code) is Defined and isinstance(code.what, Function) and any_names_device([code.what]):
            return True
        for cls in classes.lineage(f.program, each.cls).classes if type(each) is Instance else ():
            if names_device(f, cls):
                return True
    return False


def names_device(f: Frame, cls: Class) -> bool:
    return bool(f.program.once(("names a device", cls), partial(any_names_device, cls.methods.values())))


def any_names_device(functions: Iterable[Function]) -> bool:
    found = (node for each in functions for node in nodes.walk(each.scope.body))
    names = {node.name for node in found if isinstance(node, (nodes.Name, nodes.Attribute))}
    return not names.isdisjoint(("to", CUDA, "device"))


def _is_placed(value: Value) -> bool:
    place = value.place if isinstance(value, (Tensor, Moved)) else None
    return type(value) is Instance or (place is not None and place.kind in ("card", "named"))


def _is_latent(step: object) -> bool:
    return type(step) is Meeting and not any(
        type(each) is Tensor and each.place and each.place.kind == "card"
        for operand in step.operands
        for each in places.holders_in(operand.value)
    )


def _item(f: Frame, source: Value, site: Site) -> Value:
    if type(source) is Instance and not classes.method(f.program, source.cls, "__getitem__"):
        return access.element(f, source, site)
    return access.item(f, source, Unknown(kind="number"), site)


def _fresh(f: Frame, site: Site, dims: int, member: object = None, form: str = "batch") -> Tensor:
    return Tensor(replace(moves.new_place(f, "host", site, _GIVES, member=member), when=()), dims, form)  # type: ignore[arg-type]


def collated(
    f: Frame, item: Value, site: Site, *, stacks: bool = True, is_on_host: bool = False, member: object = None
) -> Value:
    """A batch of some items. With `is_on_host`, how it is loaded shows that none is on a card."""

    def inner(key: object, value: Value) -> Value:
        return collated(f, value, site, stacks=stacks, is_on_host=is_on_host, member=(member, key))

    match item:
        case Either() if is_on_host and not any(map(_is_placed, places.holders_in(item))):
            return _fresh(f, site, 1, member)
        case Either():
            return guards.mapped(item, lambda each: inner(None, each))
        case Items():
            return Items(tuple([inner(at, each) for at, each in enumerate(item.values)]), item.is_complete)
        case Entries() if not item.is_object:
            known = {key: inner(key, each) for key, each in item.known.items()}
            return Entries(known, item.rest and inner(None, item.rest))
        case Instance() | Entries():
            return Unknown()
    tensor = places.as_tensor(f, item)
    if tensor is None:
        is_number = type(usual(item)) in (int, float, bool) or getattr(item, "kind", "") == "number"
        is_data = getattr(item, "kind", "") in ("array", "data")
        is_made = stacks and (is_number or is_data)
        if not is_made or f.has_default_device:
            return Unknown()
        made = _fresh(f, site, 1, member, "tensor" if is_number else "batch")
        return made.at(made.place and replace(made.place, is_default=True))
    form = "tensor" if tensor.form in ONE_TENSOR else "tensors" if tensor.form == "tensors" else "batch"
    dims = max(tensor.dims + stacks, 1 if tensor.form not in ONE_TENSOR else 0)
    if places.is_host(tensor.place) or (is_on_host and (tensor.place is None or tensor.place.kind == "like")):
        return _fresh(f, site, dims, member, form)
    return Tensor(tensor.place, dims, form) if tensor.place else Unknown()  # type: ignore[arg-type]
