"""What a function's own text says of values whose code is not seen. Faults that rest on it are warnings.

A function that moves one member of a batch to a device believes that the batch is on the host. A model that
was moved needs its tensors there, and gives its result there.
"""

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.steps import Given, Meeting
from devlint.summaries.core.values import (
    Arguments,
    Const,
    Derived,
    Entries,
    Items,
    Layer,
    Library,
    Moved,
    Place,
    Tensor,
    Unknown,
    Value,
    constant,
    name_of,
    options_of,
)
from devlint.summaries.tensors import hooks, loaders, meetings, operations, places, types


def note_move(f: Frame, value: Value, place: Place | None, site: Site) -> None:
    if place is None or place.kind not in ("card", "named"):
        return
    f.working_device = place
    sources = value.place.sources if type(value) is Tensor and value.place else (value,)
    is_moved_by_hand = len(sources) == 1 and not f.program.setting.has_supplier
    if is_moved_by_hand and (batch := _whole_of(sources[0])):
        f.batches.setdefault(batch, {}).setdefault(sources[0], site)


def _whole_of(member: Value) -> Value | None:
    is_member = type(member) is Derived and member.operator == "item" and type(member.parts[1]) is Const
    return member.parts[0] if type(member) is Derived and is_member else None


def _source_of(turn: Value) -> Value | None:
    """What a loop runs over, if this is what one turn got."""
    return turn.parts[0] if type(turn) is Derived and turn.operator == "element" else None


def unmoved_member(f: Frame, value: Value) -> Tensor | None:
    """A loader has made tensors of all members. Of anything else, one may still be a number."""
    whole = _whole_of(value)
    moved = f.batches.get(whole) if whole else None
    if whole is None or not moved or type(value) is not Derived:
        return None
    source = _source_of(whole)
    is_batch = f.catalog.has_word("loader" if source else "batch", name_of(source or whole))
    if not (is_batch or source or len(moved) > 1):
        return None
    message = "moves another member of the batch, but not this one"
    member, data = constant(value.parts[1]), value if value.is_symbolic else None
    place = Place("host", next(iter(moved.values())), message, member=member, is_believed=True, data=data)
    return Tensor(place, int(is_batch), "batch" if is_batch else "unsure", keeps_dims=not is_batch)


def with_members(f: Frame, value: Value) -> Value:
    """With what is believed written into it, for use outside this function."""
    if not f.batches:
        return value
    if type(value) is Items:
        return Items(tuple([with_members(f, each) for each in value.values]), value.is_complete, value.kind)
    if type(value) is Entries and not value.is_object:
        return Entries({key: with_members(f, each) for key, each in value.known.items()}, value.rest)
    return unmoved_member(f, value) or value


def first_input(f: Frame, given: Arguments) -> Tensor | None:
    """If it is moved only on a machine with a card, that is where it is."""
    first = next(iter(given.values), None)
    found = [places.as_tensor(f, each) for _, each in options_of(first)] if first else []
    moved = (each for each in found if each and each.place and each.place.when and each.place.kind != "host")
    return next(moved, None) or (places.as_tensor(f, first) if first else None)


def runs_model(f: Frame, method: str) -> bool:
    return f.catalog.runs_model(method) or f.catalog.looks_like("runs_part", method)


def _callee_of(f: Frame, given: Arguments) -> Site | None:
    """The `model` of `model(x)`, `model.forward(x)` and `model.generate(x)`."""
    written = next(iter(given.site.children), None)
    is_run = written is not None and runs_model(f, getattr(written, "name", ""))
    return next(iter(written.children), written) if written and is_run else written


def _called(f: Frame, callee: Value, given: Arguments) -> str:
    return getattr(_callee_of(f, given), "name", "") or name_of(callee)


def _is_model(f: Frame, callee: Value, given: Arguments) -> bool:
    """A library's object that has been moved may be a pipeline, which takes and gives anything."""
    is_named = f.catalog.has_word("model", _called(f, callee, given))
    return is_named or (type(callee) is Moved and type(callee.inner) is not Library)


def tokens(f: Frame, callee: Value, given: Arguments) -> Value | None:
    """A tokenizer whose class is not seen is known by its name and by what it is asked for."""
    fact = f.catalog.operation_method(f"{_called(f, callee, given).rpartition('_')[2]}.__call__")
    return loaders.made_on_host(f, fact, given.site) if fact and operations.applies(fact, given) else None


def _inputs(operands: list[Given]) -> list[Given]:
    """A model's first input is no scalar. Of the others, a loader's may well be meant for the host."""
    first, *others = operands
    if type(first.value) is Tensor and first.value.form == "batch" and not first.value.dims:
        first = replace(first, value=replace(first.value, dims=1))
    return [first, *(each for each in others if _is_chosen(each.value))]


def _is_chosen(value: Value) -> bool:
    place = value.place if type(value) is Tensor and value.form == "tensor" else None
    return place is not None and (place.is_made or not places.is_host(place))


def _may_move_inputs(f: Frame, callee: Value, given: Arguments) -> bool:
    """A wrapper may, and so may a model that is told the device or is given a whole batch."""
    names = (getattr(each, "name", "") for each in given.sites.values())
    first = given.get(0)
    batch = first.place if type(first) is Tensor and first.form in ("batch", "tensors") else None
    return (
        f.program.setting.has_wrapper
        or hooks.has_any(f, callee)
        or any(f.catalog.looks_like("machine_test", each) for each in (*names, *given.keywords))
        or (batch is not None and batch.member is None)
    )


def check_call(f: Frame, callee: Value, given: Arguments, *, is_pending: bool = False) -> None:
    """A call of what seems to be a model or a loss."""
    name, written = _called(f, callee, given), _callee_of(f, given)
    operands = [Given(each, given.sites.get(at)) for at, each in enumerate(given.positional)]
    operands += [Given(given.double_star, given.sites.get("**"))] if given.double_star else []
    operands += [Given(each, given.sites.get(key)) for key, each in given.keywords.items()]
    operands = [
        each
        for each in operands
        if not f.catalog.has_word("host_argument", getattr(each.expression, "name", ""))
        and all(not side.is_item and not side.is_module for side in meetings.sides(f, each.value))
    ]
    if f.catalog.has_word("loss", name):
        operands = operands[:2]
    elif not operands or not _is_model(f, callee, given) or _may_move_inputs(f, callee, given):
        return
    elif type(callee) is Moved and callee.place:
        operands = [Given(callee, written), *_inputs(operands)]
    elif f.working_device and type(callee) not in (Library, Layer):  # Or its move would have been seen.
        operands = [Given(Moved(Unknown(), f.working_device), written), *_inputs(operands)]
    else:
        operands = _inputs(operands)
    operands = [replace(each, value=types.not_scalar(each.value)) for each in operands]
    step = Meeting(
        site=given.site, operands=(*operands,), scalars_cross=True, is_belief=True, is_pending=is_pending
    )
    meetings.add(f, step, is_new=True)


def call_layer(f: Frame, callee: Library, given: Arguments) -> Value | None:
    """An object of an unseen class that a module keeps and calls is one of its layers. None for any other."""
    written, first = _callee_of(f, given), given.get(0)
    if f.own is None or first is None or type(written) is not nodes.Attribute or f.stage is Stage.BUILDING:
        return None
    is_own = type(written.owner) is nodes.Name and f.state.get(written.owner.name) is f.own
    is_object = callee.name.endswith(")") and name_of(callee)[:1].isupper()
    is_for_data = any(f.catalog.has_word("host_code", each) for each in (written.name, name_of(callee)))
    if not (is_own and is_object and types.is_module(f, f.own)) or is_for_data:
        return None
    if first.is_symbolic:
        operands = Given(f.own, written), Given(first, given.sites.get(0))
        step = Meeting(site=given.site, operands=operands, scalars_cross=True, is_belief=True)
        meetings.add(f, step, is_new=True)
    return made if f.hooks.judges_places and type(made := result(f, callee, given)) is Tensor else None


def result(f: Frame, callee: Value, given: Arguments, *, is_layer: bool = False) -> Value:
    """A layer that is given a tensor off the host gives its result there too."""
    takes_tensor = given.star or any(type(each) in (Tensor, Moved) for each in given.values)
    if (
        type(callee) is Moved
        and takes_tensor
        and not places.is_host(callee.place)
        and _is_model(f, callee, given)
    ):
        return Tensor(callee.place, 0, "unsure")
    is_layer |= f.own is not None and types.is_module(f, f.own)
    is_layer |= f.catalog.has_word("model", name := _called(f, callee, given)) or f.catalog.has_word(
        "loss", name
    )
    tensor = first_input(f, given) if is_layer else None
    if tensor and tensor.place and not places.is_host(tensor.place):
        return Tensor(places.fixed(tensor.place), 0, "unsure")
    return Unknown(name_of(callee), "result")
