"""What a function's own text says of values whose code is not seen. Faults that rest on it are warnings.

A function that moves one member of a batch to a device believes that the batch is on the host. A model that
was moved needs its input there, and gives its result there.
"""

from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Given, Meeting
from devlint.summaries.core.values import (
    Arguments,
    Const,
    Derived,
    Either,
    Library,
    Moved,
    Place,
    Tensor,
    Unknown,
    Value,
    name_of,
)
from devlint.summaries.tensors import loaders, meetings, operations, places, types


def note_move(f: Frame, value: Value, place: Place | None, site: Site) -> None:
    if place is None or place.kind not in ("card", "named"):
        return
    f.working_device = place
    sources = value.place.sources if type(value) is Tensor and value.place else (value,)
    is_moved_by_hand = len(sources) == 1 and not f.program.setting.has_supplier
    if is_moved_by_hand and (batch := _batch_of(f, sources[0])):
        f.batches.setdefault(batch, site)


def _batch_of(f: Frame, member: Value) -> Value | None:
    """What one turn of a loop over a loader got, if this is a member of that."""
    if type(member) is not Derived or member.operator != "item" or type(member.parts[1]) is not Const:
        return None
    batch = member.parts[0]
    source = batch.parts[0] if type(batch) is Derived and batch.operator == "element" else None
    is_batch = source is None and f.program.has_word("batch", name_of(batch))
    return batch if is_batch or (source and f.program.has_word("loader", name_of(source))) else None


def unmoved_member(f: Frame, value: Value) -> Tensor | None:
    site = (
        f.batches.get(_batch_of(f, value) or value)
        if type(value) is Derived and value.operator == "item"
        else None
    )
    if site is None or type(value) is not Derived or type(key := value.parts[1]) is not Const:
        return None
    message = "moves another member of the batch, but not this one"
    return Tensor(Place("host", site, message, member=key.value, is_believed=True), 1, "batch")


def _callee_of(f: Frame, given: Arguments) -> Site | None:
    """The `model` of `model(x)`, `model.forward(x)` and `model.generate(x)`."""
    written = next(iter(given.site.children), None)
    is_run = written is not None and f.catalog.runs_model(getattr(written, "name", ""))
    return next(iter(written.children), written) if written and is_run else written


def _called(f: Frame, callee: Value, given: Arguments) -> str:
    return getattr(_callee_of(f, given), "name", "") or name_of(callee)


def _is_model(f: Frame, callee: Value, given: Arguments) -> bool:
    """A library's object that has been moved may be a pipeline, which takes and gives anything."""
    is_named = f.program.has_word("model", _called(f, callee, given))
    return is_named or (type(callee) is Moved and type(callee.inner) is not Library)


def tokens(f: Frame, callee: Value, given: Arguments) -> Value | None:
    """A tokenizer whose class is not seen is known by its name and by what it is asked for."""
    fact = f.catalog.operation_method(f"{_called(f, callee, given).rpartition('_')[2]}.__call__")
    return loaders.made_on_host(f, fact, given.site) if fact and operations.applies(fact, given) else None


def check_call(f: Frame, callee: Value, given: Arguments, *, is_pending: bool = False) -> None:
    """A call of what seems to be a model or a loss."""
    name, written = _called(f, callee, given), _callee_of(f, given)
    operands = [Given(each, given.sites.get(at)) for at, each in enumerate(given.positional)]
    operands += [Given(given.double_star, given.sites.get("**"))] if given.double_star else []
    operands += [Given(each, given.sites.get(key)) for key, each in given.keywords.items()]
    operands = [
        each
        for each in operands
        if not f.program.has_word("host_argument", getattr(each.expression, "name", ""))
        and all(not side.is_item and not side.is_module for side in meetings.sides(f, each.value))
    ]
    if f.program.has_word("loss", name):
        operands = operands[:2]
    elif (
        f.program.setting.has_wrapper or not operands or not _is_model(f, callee, given)
    ):  # A wrapper may move the model's inputs.
        return
    elif type(callee) is Moved and callee.place:
        operands = [Given(callee, written), operands[0]]
    elif f.working_device:
        operands = [Given(Moved(Unknown(), f.working_device), written), operands[0]]
    else:
        return
    operands = [each._replace(value=types.not_scalar(each.value)) for each in operands]
    step = Meeting(
        site=given.site, operands=(*operands,), scalars_cross=True, is_belief=True, is_pending=is_pending
    )
    meetings.add(f, step, is_new=True)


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
    is_layer |= f.program.has_word("model", name := _called(f, callee, given)) or f.program.has_word(
        "loss", name
    )
    first = next(iter(given.values), None)
    tensor = places.as_tensor(f, first) if first and is_layer and type(first) is not Either else None
    if tensor and tensor.place and not places.is_host(tensor.place):
        return Tensor(places.fixed(tensor.place), 0, "unsure")
    return Unknown(name_of(callee), "result")
