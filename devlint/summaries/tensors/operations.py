"""Apply an `[[operation]]` to a call, an operator, an attribute or an index."""

from collections.abc import Callable

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.facts import OperationFact
from devlint.model.placements import CUDA, HOST
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Given
from devlint.summaries.core.values import (
    NONE,
    ONE_TENSOR,
    Arguments,
    Const,
    Derived,
    Device,
    Either,
    Entries,
    Field,
    Form,
    Instance,
    Items,
    Layer,
    Library,
    Moved,
    Pending,
    Place,
    Symbol,
    Tensor,
    Unknown,
    Value,
    constant,
    is_plain,
    name_of,
    new_key,
    usual,
)
from devlint.summaries.python import access, assignment, calls
from devlint.summaries.tensors import hooks, layers, loaders, meetings, moves, places, suppliers, types

_MOST_SIZES = 2
"""A layer's further positional arguments may be options."""
_MOST_CHOICES = 2
"""With more operands that have alternatives, the place of each counts only if those agree."""
_KEEPS_DIMS = ("same", "widest", "more", "first")
_OF_ANY_ARRAY = ("shape", "dtype", "ndim")
_SIZES = ("size", "shape", "numel", "nelement")


def call(f: Frame, callee: Library, given: Arguments) -> Value | None:
    if found := _device(f, callee, given):
        return found
    fact = f.catalog.operation(callee.name)
    if fact is None:
        return loaders.dataset(f, callee, given) or loaders.transformed(f, callee, given)
    if not applies(fact, given):
        return calls.unseen(f, given) if fact.does in suppliers.OPERATIONS else None
    match fact.does:
        case "make" | "combine" if not all(map(is_plain, callee.options.values())):
            return _of_built_object(f, fact, callee, given)
        case "make":
            return _make(f, fact, given)
        case "follow" | "combine":
            return _compute(f, fact, given, callee.name.rpartition(".")[2])
        case "convert":
            _convert(
                f, fact, given, f"{callee.name.rpartition('.')[2] if '(' in callee.name else callee.name}()"
            )
            return types.host_data(f, callee.name, given)
        case "layer" | "contain" | "chain" | "wrap":
            return layers.build(f, fact, callee.name, given)
        case "same":
            return given.get(0, "module") or Unknown()
        case "hook":
            module = given.get(0, "module") or given.get(0, "model") or Unknown()
            hooks.add(f, module, given.site)
            return module if fact.gives == "same kind" else Unknown(name_of(callee))
        case "bundle":
            return _bundle(f, fact, given)
        case "batch":
            return loaders.prepared(f, fact, callee, given)
        case "collate":
            return loaders.collated(f, access.element(f, given.get(0) or Unknown(), None), given.site)
        case "set default":
            f.has_default_device = True
        case "place" | "drive":
            return suppliers.call(f, fact, callee, given)
        case "harmless" if callee.name.startswith("builtins."):
            return None
    return Unknown(name_of(callee))


def _of_built_object(f: Frame, fact: OperationFact, callee: Library, given: Arguments) -> Value | None:
    """An object that was built with tensors, such as a distribution, works where those are."""
    built = None if f.program.setting.has_device_blocks else places.built_on_host(callee)
    if built is None or fact.does == "make":
        return built and Tensor(built.place, built.dims)
    return _compute(f, fact, calls.with_first(given, built), name_of(callee))


def _device(f: Frame, callee: Library, given: Arguments) -> Value | None:
    fact = next((each for each in f.catalog.calls(callee.name) if each.result == "device"), None)
    if fact is None or (fact.device and all(each.name != fact.syntax for each in f.catalog.tensor_syntaxes)):
        return None
    named = given.get(0, fact.device.keyword) or given.keywords.get("type") if fact.device else Const(CUDA)
    place = moves.place_named(f, named, given.site, "names a device") if named else None
    if place and (index := given.get(1, "index")) and place.kind == "card":
        card = constant(index)
        place = replace(place, card=card if type(card) is int else None, is_current=False)
    return Device(place)


def applies(fact: OperationFact, given: Arguments) -> bool:
    if fact.needs:
        value = usual(given.get(fact.needs.position, fact.needs.keyword))
        if not (value in fact.equals if fact.equals else value):
            return False
    if fact.unless_given and (
        given.double_star or (fact.does == "layer" and len(given.positional) > _MOST_SIZES)
    ):
        return False
    return not any(name in given.keywords for name in fact.unless_given)


def is_operation_on_all(f: Frame, receiver: Either, name: str) -> bool:
    """A tensor's method is judged on all alternatives at once, so that each is seen beside the others."""
    fact = f.catalog.operation_method(name)
    kinds = {type(each) for _, each in receiver.options}
    return (
        bool(fact and fact.does != "move")
        and Tensor in kinds
        and kinds.isdisjoint((Items, Entries, Layer, Instance))
    )


def method(f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None) -> Value | None:
    if is_plain(receiver) or access.class_of(receiver) or isinstance(receiver, (Layer, Items, Entries)):
        return None
    fact = f.catalog.operation_method(name)
    in_place = name.endswith("_")
    if fact is None and in_place:
        fact = f.catalog.operation_method(name[:-1])
    if fact is None or fact.does == "set default" or not applies(fact, given):
        return Unknown(name) if type(receiver) is Tensor and receiver.form in ONE_TENSOR else None
    given = calls.with_first(given, receiver, written=written)
    if fact.does == "convert":
        places.note_tensor(f, receiver)
        _convert(f, fact, given, f".{name}()")
        return Unknown(name, "array" if getattr(receiver, "dims", 0) else "data")
    if f.catalog.looks_like("tensor_only", name):
        places.note_tensor(f, receiver)
    else:
        places.note_array(f, receiver)
    result = _compute(f, fact, given, name, is_method=True, in_place=in_place)
    if not in_place:
        return result
    if fact.does == "follow" and fact.dims == "any" and type(receiver) is Tensor:
        receiver = Tensor(receiver.place, 0, receiver.form)  # It may have lost its dimensions.
        assignment.rebind(f, written, receiver, given.site)
    return receiver


def _written(given: Arguments, only: tuple[str, ...] = ()) -> list[Given]:
    found = [Given(value, given.sites.get(at)) for at, value in enumerate(given.positional)]
    keywords = (name for name in given.keywords if (name in only if only else name != "device"))
    found += [Given(given.keywords[name], given.sites.get(name)) for name in keywords]
    return [*found, Given(given.star)] if given.star else found


def _convert(f: Frame, fact: OperationFact, given: Arguments, consumer: str) -> None:
    if fact.unless_reached and fact.unless_reached in f.program.setting.may_reach:
        return
    for operand in _written(given, fact.only)[: fact.operands]:
        if not (f.path and operand.value.is_symbolic and types.is_sorted_out(f, operand.expression)):
            meetings.need_on_host(f, operand, given.site, "conversion", consumer, fact.converts)


def _bundle(f: Frame, fact: OperationFact, given: Arguments) -> Value:
    """An object of tensors has a place only if they share one."""
    found = [tensor.place for each in given.values if (tensor := places.as_tensor(f, each))]
    kinds = {each and (each.kind, each.card, each.sources) for each in found}
    place = places.fixed(found[0]) if len(kinds) == 1 else None
    return Tensor(place and replace(place, is_made=False), types.given_operand(fact, 0), "tensors")


def on_each(f: Frame, values: list[Value], result: Callable[[list[Tensor]], Value]) -> Value:
    """The result for some operands, with one alternative for each of theirs."""
    chosen = [at for at, value in enumerate(values) if type(value) is Either]
    if not 0 < len(chosen) <= _MOST_CHOICES:
        return result([tensor for each in values if (tensor := places.as_tensor(f, each))])
    at = chosen[0]
    return guards.mapped(values[at], lambda each: on_each(f, [*values[:at], each, *values[at + 1 :]], result))


def _compute(
    f: Frame,
    fact: OperationFact,
    given: Arguments,
    name: str,
    *,
    is_method: bool = False,
    in_place: bool = False,
) -> Value:
    if fact.on_host and (value := given.get(fact.on_host.position, fact.on_host.keyword)):
        written = given.site_of(fact.on_host.position, fact.on_host.keyword)
        meetings.need_on_host(f, Given(value, written), given.site, "argument", reads="tensor")
    counted = _written(given, fact.only)[: 1 if fact.does == "follow" else fact.operands]
    operands = [each for each in counted if not is_plain(each.value) and type(each.value) is not Library]
    takes_number = fact.does == "combine" and fact.scalars_cross and fact.dims in ("same", "any")
    if not is_method and fact.gives != "same kind" and (fact.tensor_at or not takes_number):
        for each in operands[:1]:
            for inner in each.value.values if type(each.value) is Items else (each.value,):
                places.note_tensor(f, inner)
    if fact.tensor_at:  # The weights that follow the batches may be scalars.
        last = max(fact.tensor_at)
        operands[: last + 1] = [
            replace(each, value=types.not_scalar(each.value)) for each in operands[: last + 1]
        ]
    for at in fact.tensor_at:
        places.note_tensor(f, given.get(at) or NONE)
    if fact.does == "combine":
        meetings.meet(f, operands, given.site, "in place" if in_place else "operation", fact.scalars_cross)
    if fact.gives == "nothing":
        return _number(f, given, name)
    device = given.unless_none(fact.device)
    named = moves.place_named(f, device, given.site, "makes a tensor") if device else None

    def result(tensors: list[Tensor]) -> Value:
        if not tensors:
            return Unknown(name, "data" if is_method else "")
        best = places.deciding(f, tensors)
        dims = types.of_result(fact, given, given.positional[1:], [each.dims for each in tensors])
        place = named if device or (fact.device and given.double_star) else places.fixed(best.place)
        if fact.gives in ("parameter", "buffer") and place and not place.sources:
            place = replace(place, weights=new_key())
        is_sure = not is_method or f.catalog.looks_like("tensor_only", name)
        is_sure = (is_sure and fact.gives != "same kind") or tensors[0].form in ONE_TENSOR
        keeps = best.keeps_dims and fact.dims in _KEEPS_DIMS and not device
        return Tensor(
            place, dims, types.form_of(fact) if is_sure else "unsure", keeps, in_tuple=fact.in_tuple
        )

    made = on_each(f, [each.value for each in operands], result)
    return Items((made, Unknown()), True, "tuple") if fact.gives == "pair" else made


def usual_factory(f: Frame, library: Value, name: Value | None) -> str | None:
    """The default of a parameter that picks a factory, as in `getattr(torch, window)`. It stands for all."""
    parameters = f.function.parameters if f.function and type(library) is Library else ()
    default = next((each.default for each in parameters if f.symbols.get(each.name) is name), None)
    text = getattr(default, "value", None)
    fact = f.catalog.operation(f"{library.name}.{text}") if type(library) is Library and default else None
    return text if fact and fact.does == "make" and not fact.to else None


def _number(f: Frame, given: Arguments, name: str) -> Value:
    tensor = given.get(0)
    if type(tensor) is Tensor and tensor.is_empty and name in _SIZES:
        places.lose(f, tensor)  # An empty tensor whose size is looked at stands for "nothing yet".
    if name in ("size", "shape") and len(given.values) == 1:
        is_known = type(tensor) is Tensor and places.is_host(tensor.place)
        return Unknown(name, "shape", Const(tensor.dims) if type(tensor) is Tensor and is_known else None)
    return Unknown(name, "list" if name == "tolist" and types.dims_of_data(tensor) else "number")


def _make(f: Frame, fact: OperationFact, given: Arguments) -> Value:
    site, device, data = given.site, given.unless_none(fact.device), given.get(0, "data")
    dims = types.of_result(fact, given, given.positional, [])
    if device:
        place = moves.place_named(f, device, site, "makes a tensor", fact.to)
        is_made = place is not None and (
            place.kind in ("host", "named") or (place.kind == "card" and moves.is_spelled_out(given))
        )
        return Tensor(replace(place, is_made=True) if place and is_made else place, dims)
    if fact.device and given.double_star:
        return Tensor(None, dims)
    if fact.to and fact.unless_reached not in f.program.setting.may_reach:
        place = moves.place_named(f, None, site, "makes a tensor", fact.to)
        place = place and replace(place, is_made=True)
    else:
        place = moves.default_place(f, site, "makes a tensor")
    if (
        place
        and fact.dims in ("data", "array")
        and not dims
        and type(data) in (Unknown, Symbol, Derived, Pending)
        and getattr(data, "kind", "") != "number"
    ):
        place = replace(place, is_of_data=True)
    if fact.adopts and data and len(given.positional) < 2:
        return guards.mapped(data, lambda each: _adopted(f, fact, each, Tensor(place, dims), given))
    return Tensor(place, dims, is_empty=_is_empty(fact, given))


def _adopted(f: Frame, fact: OperationFact, data: Value, made: Tensor, given: Arguments) -> Tensor:
    """A tensor that is made of another stays where that is."""
    source = None if type(data) is Items else places.as_tensor(f, data)
    if source is None or (
        fact.adopts == "tensors" and source.form == "unsure" and type(data) not in (Tensor, Moved)
    ):
        place = made.place and replace(made.place, data=data if source and data.is_symbolic else None)
        return replace(made, place=place, is_empty=_is_empty(fact, given))
    if f.has_default_device and not fact.to:  # That takes the place of the argument `device`.
        return Tensor(None, max(made.dims, source.dims))
    if (
        data.is_symbolic
        and made.place
        and source.place
        and source.form == "unsure"
        and type(data) is not Moved
    ):
        place = replace(made.place, kind="like", sources=source.place.sources, is_default=False)
        return Tensor(place, made.dims, keeps_dims=True)
    return Tensor(places.fixed(source.place), max(made.dims, source.dims))


def _is_empty(fact: OperationFact, given: Arguments) -> bool:
    first = given.get(0, "size") or given.get(0, "data")
    sizes = first.values if type(first) is Items else given.positional
    if type(first) is Items and not first.values:
        return fact.dims != "sizes"
    # The 0 of `arange(0, n)` and of `full(shape, 0)` is no size.
    are_sizes = type(first) is Items or len(sizes) == 1 or fact.dims in ("sizes", "sizes or data")
    return (fact.dims != "data" and are_sizes and Const(0) in sizes) or not given.values


def check_operator(f: Frame, symbol: str, left: Value, right: Value, site: Site) -> None:
    if not (left.is_open and right.is_open) or is_plain(left) or is_plain(right):
        return
    if types.is_setting(f, left) or types.is_setting(f, right):
        return
    if isinstance(left, (Items, Entries, Layer)) or isinstance(right, (Items, Entries, Layer)):
        return
    if isinstance(site, nodes.AugmentedAssign):
        written = site.target, site.value
    else:
        written = (site.left, site.right) if isinstance(site, nodes.Binary) else (None, None)  # type: ignore[assignment]
    crosses = symbol != "MatrixMultiply"
    if not crosses:
        for each, other in ((left, right), (right, left)):
            if type(other) is Tensor:
                places.note_tensor(f, each)
    in_place = type(site) is nodes.AugmentedAssign and crosses
    operands = [Given(left, written[0]), Given(right, written[1])]
    meetings.meet(f, operands, site, "in place" if in_place else "operation", crosses)


def operator_result(f: Frame, symbol: str, left: Value, right: Value) -> Value:
    if not any(type(each) in (Tensor, Moved) for each in (left, right)):
        kinds = {getattr(each, "kind", "") for each in (left, right) if type(each) is Unknown}
        if kinds & {"array", "data"} and symbol not in ("==", "<", ">", "<=", ">="):
            return Unknown(kind="array" if "array" in kinds and symbol != "MatrixMultiply" else "data")
        if "shape" in kinds and symbol == "+":
            return Unknown(kind="shape")
        made = Derived(symbol, (left, right))
        if made.size <= access.LARGEST_TERM:
            return made
        if not made.is_symbolic or is_plain(made):
            return Unknown(name_of(left), "number" if is_plain(made) else "result")
    if any(type(each) is Const and not isinstance(each.value, (int, float)) for each in (left, right)):
        return Unknown()
    tensors = [
        tensor for each in (left, right) if type(each) is not Items and (tensor := places.as_tensor(f, each))
    ]
    if not tensors:
        return Unknown()
    best, keeps = places.deciding(f, tensors), symbol != "MatrixMultiply"
    is_sure = best.form in (*ONE_TENSOR, "batch") or (
        len(tensors) > 1 and best.place and best.place.kind != "like"
    )
    ranks = [each.dims for each in tensors]
    dims = max(ranks) if keeps else sum(each > 1 for each in ranks)
    form: Form = "tensor" if is_sure else "unsure"
    return Tensor(places.fixed(best.place), dims, form, keeps and best.keeps_dims, best.is_empty)


def device_of(f: Frame, value: Value) -> Value:
    tensor = places.as_tensor(f, value)
    return Device(places.fixed(tensor.place) if tensor else None, None if f.hooks.judges_places else tensor)


def attribute(f: Frame, owner: Value, name: str, site: Site | None) -> Value | None:
    if type(owner) is Layer:
        return layers.attribute(f, owner, name, site)
    if type(owner) is Device:
        kind = _kind_of(owner.place) if name == "type" else None
        return Const(kind) if kind else Derived("attribute", (owner,), name)
    if name in _OF_ANY_ARRAY:
        places.note_array(f, owner)
    if name == "shape" and not is_plain(owner):
        return _number(f, Arguments(site or nodes.Opaque(), [owner]), name)
    is_computed = type(owner) is Derived and owner.is_symbolic and owner.operator not in places.ACCESS
    if type(owner) not in (Tensor, Moved) and not (is_computed and name == "device"):
        # Any object may have a `device`, and it may be a string.
        is_in_question = name == "device" and (
            not f.hooks.judges_places or f.catalog.has_word("settings", name_of(owner))
        )
        if owner.is_symbolic and f.catalog.looks_like("tensor_only", name) and not is_in_question:
            places.note_tensor(f, owner)
        return None
    tensor = places.as_tensor(f, owner)
    if tensor is None:
        return None
    if name == "device":
        return device_of(f, owner)
    if name == "is_cuda":
        return (
            Const(kind == CUDA) if (kind := _kind_of(tensor.place)) else Derived("attribute", (tensor,), name)
        )
    for fact in f.catalog.operation_attribute(name):
        if fact.does == "field" and tensor.form not in ONE_TENSOR:
            return _member(tensor, name, types.given_operand(fact, tensor.dims), "unsure", is_field=True)
        if fact.does == "follow" and tensor.form != "tensors":
            form = "tensor" if tensor.form in ONE_TENSOR else tensor.form
            return Tensor(tensor.place, types.given_operand(fact, tensor.dims), form, tensor.keeps_dims)
    return Unknown(name)


def _kind_of(place: Place | None) -> str | None:
    return {"card": CUDA, "host": HOST}.get(place.kind) if place and not place.when else None


def of_library(f: Frame, owner: Library, name: str, site: Site | None) -> Value | None:
    return suppliers.device(f, owner, name, site) if owner.name.endswith(")") else None


def _member(whole: Tensor, key: object, dims: int, form: Form, *, is_field: bool = False) -> Tensor:
    """Each member of a batch can be moved, or forgotten, alone."""
    place = whole.place
    if place and places.is_host(place):
        place = replace(place, member=Field(place.member, str(key)) if is_field else (place.member, key))
    return Tensor(place, max(dims, 0), form)


def item(f: Frame, owner: Value, key: Value, site: Site | None) -> Value | None:
    if type(owner) not in (Tensor, Moved):
        is_sliced = owner.is_symbolic and type(key) is Items and not is_plain(owner)
        is_sliced |= type(key) is Tensor and key.dims > 0 and owner.is_symbolic
        if not is_sliced:
            return None
        if type(key) is Items and f.function and f.function.name in f.catalog.names("run_by_call"):
            places.note_tensor(f, owner)  # A module is not called with arrays.
    tensor = places.as_tensor(f, owner)
    if tensor is None:
        return None
    if tensor.form == "tensors":
        return _member(tensor, constant(key), tensor.dims, "tensor")
    is_field = type(constant(key)) is str or getattr(key, "kind", "") == "text"
    if tensor.form == "batch" and (is_field or type(key) is Const):
        return _member(tensor, constant(key), tensor.dims - (not is_field and site is not None), "batch")
    form = "tensor" if tensor.form in ONE_TENSOR else tensor.form
    place = places.fixed(tensor.place)
    if is_field and form == "unsure" and place and place.kind == "card":
        place = replace(place, is_believed=True)  # A model's dict may hold arrays and lists as well.
    made = Tensor(place, types.after_index(tensor.dims, key), form)
    if tensor.in_tuple == "nested" or (tensor.in_tuple != "never" and key is access.SLICE):
        made.in_tuple = "sometimes"
    return made


def check_index(f: Frame, owner: Value, key: Value, site: nodes.Subscript) -> None:
    """A tensor on the host takes no index from a card."""
    whole = Given(owner, site.owner)
    if (
        not key.is_open
        or not owner.is_open
        or isinstance(owner, (Items, Entries, Layer))
        or not f.catalog.operation_method("__getitem__")
    ):
        return
    is_tuple = type(key) is Items and key.kind == "tuple" and len(key.values) == len(site.key.children)
    parts = (
        zip(key.values, site.key.children, strict=True)
        if type(key) is Items and is_tuple
        else [(key, site.key)]
    )
    for part, written in parts:
        if part.is_open and type(part) is not Items:
            meetings.meet(f, [whole, Given(part, written)], site, "index")


def check_slice(f: Frame, owner: Value, key: Value, value: Value, site: Site) -> None:
    """An array reads a slice's values through NumPy. For one item it asks for a number, which works."""
    is_slice = access.SLICE in (key.values if type(key) is Items else (key,))
    if type(owner) is Unknown and owner.kind == "array" and is_slice:
        written = Given(value, getattr(site, "value", None))
        meetings.need_on_host(f, written, site, "conversion", "assignment to an array", "tensor")


def set_item(f: Frame, owner: Value, key: Value, value: Value, site: Site) -> bool:
    """Assignment through a tensor index needs the values where the tensor is, unless there is only one."""
    if type(owner) is not Tensor or owner.form in ("tensors", "batch"):
        return False
    if type(key) is Tensor and key.dims and type(value) is Tensor and value.dims > 1:
        target = next(iter(getattr(site, "targets", ())), None)
        whole = Given(owner, target.owner if type(target) is nodes.Subscript else None)
        meetings.meet(f, [whole, Given(value, getattr(site, "value", None))], site)
    return True
