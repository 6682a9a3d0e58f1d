"""What kind of thing a value is, and at least how many dimensions a result has."""

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.facts import OperationFact
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    FALSE,
    NONE,
    ONE_TENSOR,
    TRUE,
    Arguments,
    Const,
    Defined,
    Derived,
    Entries,
    Form,
    Instance,
    Items,
    Layer,
    Library,
    Symbol,
    Tensor,
    Unknown,
    Value,
    constant,
    name_of,
    options_of,
)
from devlint.summaries.python import classes

_CONTAINERS = {Items: ("list", "tuple", "Sequence", "Iterable"), Entries: ("dict", "Dict", "Mapping")}


def is_module(f: Frame, value: Value) -> bool:
    cls = value.cls if type(value) is Instance or type(value) is Symbol else None
    return classes.lineage(f.program, cls).is_module if cls else type(value) is Layer


def is_setting(f: Frame, value: Value) -> bool:
    is_attribute = type(value) is Derived and value.operator == "attribute"
    return (
        type(value) is Derived
        and is_attribute
        and value.parts[0] is not f.own
        and f.catalog.has_word("settings", name_of(value.parts[0]))
    )


def is_instance(f: Frame, value: Value, tested: Value) -> Value:
    wanted = tested.values if type(tested) is Items else (tested,)
    names = [each.name for each in wanted if type(each) is Library]
    wants_tensor = any(f.catalog.looks_like("tensor_type", each) for each in names)
    if type(value) is Tensor and value.in_tuple != "never":
        is_sure = value.in_tuple != "sometimes" and value.form in ONE_TENSOR and len(names) == len(wanted)
        is_tuple = any(name_of(each) in ("tuple", "Sequence", "Iterable") for each in wanted)
        return Const(is_tuple) if is_sure else Unknown()
    if type(value) is Tensor and value.form in ONE_TENSOR and len(names) == len(wanted):
        is_of_one_type = any(each.endswith("Tensor") for each in names)  # As `torch.cuda.FloatTensor` is.
        return Unknown() if is_of_one_type and not wants_tensor else Const(wants_tensor)
    is_host_type = any(f.catalog.looks_like("host_type", each) for each in names)
    if isinstance(value, (Items, Entries)) and not getattr(value, "is_object", False):
        if any(name_of(each) in _CONTAINERS[type(value)] for each in wanted):
            is_sure = type(value) is Entries or any(name_of(each) == value.kind for each in wanted)  # type: ignore[union-attr]
            return TRUE if is_sure else Unknown()
        return FALSE if len(names) == len(wanted) else Unknown()
    if type(value) is Const and len(names) == len(wanted) and (wants_tensor or is_host_type):
        return Const(type(value.value).__name__ in map(name_of, wanted))
    if type(value) is Instance and any(
        type(each) is Defined and each.what in classes.lineage(f.program, value.cls).classes
        for each in wanted
    ):
        return TRUE
    is_container = all(name_of(each) in ("dict", "list", "tuple") for each in wanted)
    if type(value) is Instance and is_container and not classes.lineage(f.program, value.cls).libraries:
        return FALSE
    if type(value) is Layer and value.fact.does == "wrap" and value.fact in map(f.catalog.operation, names):
        return TRUE
    if type(value) is Layer and value.fact.does in ("layer", "chain") and not names and wanted:
        return FALSE if all(type(each) is Defined for each in wanted) else Unknown()
    # A branch for arrays or numbers is for callers who work on the host.
    return Derived("isinstance", (value, tested), "cpu" if is_host_type else "")


def has_attribute(f: Frame, value: Value, name: str) -> Value:
    """Only a tensor is known to have one, as in `x.cpu() if hasattr(x, "cpu") else x`."""
    if not f.catalog.operation_method(name):
        return Unknown(name)
    if type(value) is Tensor and value.form in ONE_TENSOR and value.in_tuple == "never":
        return TRUE
    return Derived("hasattr", (value,), name) if value.is_symbolic else Unknown(name)


def is_sorted_out(f: Frame, written: Site | None) -> bool:
    """A test that is not understood, as `type(x) is list`, may send tensors down another branch."""
    names = set(nodes.names_in(written))
    tests = (
        each.test for each in nodes.walk(f.scope.body) if isinstance(each, (nodes.If, nodes.Conditional))
    )
    asking = (each for test in tests for each in nodes.walk(test) if type(each) is nodes.Call)
    return any(
        not names.isdisjoint(nodes.names_in(each.children[1:])) and not _is_understood(f, each)
        for each in asking
    )


def _is_understood(f: Frame, test: nodes.Call) -> bool:
    owner, _, name = nodes.dotted_name(test.callee).rpartition(".")
    if name == "isinstance":
        return nodes.Binary not in map(type, test.children)
    is_operation = bool(owner) and f.catalog.operation_method(name) is not None
    return is_operation or name in ("len", "hasattr") or f.catalog.looks_like("tensor_test", name)


def host_data(f: Frame, name: str, given: Arguments) -> Value:
    """The result of a library that knows only the host's memory."""
    is_wrapped = f.catalog.looks_like("wraps_number", f"{name}()") and given.positional
    has_dims = dims_of_data(given.positional[0]) if is_wrapped else f.catalog.looks_like("array", f"{name}()")
    return Unknown(name.rpartition(".")[2], "array" if has_dims else "data")


def dims_of_data(data: Value | None) -> int:
    if data is None:
        return 0
    found = []
    for _, each in options_of(data):
        if type(each) is Items:
            found.append(1 + (dims_of_data(each.values[0]) if each.values else 0))
        else:
            found.append(
                each.dims if type(each) is Tensor else getattr(each, "kind", "") in ("array", "list", "shape")
            )
    return int(min(found))


def may_be_scalar(tensor: Tensor) -> bool:
    """A whole argument is taken to have a dimension, unlike an item or a total of one."""
    sources = tensor.place.sources if tensor.place and tensor.keeps_dims else ()
    return not tensor.dims and not (sources and all(type(each) is Symbol for each in sources))


def not_scalar(value: Value) -> Value:
    """Where a batch is expected, data that is not seen is more than one number."""
    is_unsure = type(value) is Tensor and not value.dims and value.place and value.place.is_of_data
    return replace(value, dims=1) if type(value) is Tensor and is_unsure else value


def form_of(fact: OperationFact) -> Form:
    return "tensor" if fact.gives in ("nothing", "same kind", "pair") else fact.gives


def given_operand(fact: OperationFact, dims: int) -> int:
    """The result's, where they depend on no more than an operand's."""
    return {"some": 1, "two": 2, "same": dims, "widest": max(dims, 1), "more": dims + 1}.get(fact.dims, 0)


def of_result(fact: OperationFact, given: Arguments, rest: list[Value], operands: list[int]) -> int:
    """`rest` is the positional arguments, without the tensor that the call works on."""
    first, size, widest = next(iter(rest), None), given.keywords.get("size"), max(operands, default=0)
    match fact.dims:
        case "first":
            return next(iter(operands), 0)
        case "reduced":
            if constant(given.keywords.get("keepdim")):
                return widest
            dim = constant(given.keywords.get("dim") or first)  # The operand has that one too.
            return max(widest - 1, dim, -dim - 1) if type(dim) is int else 0
        case "sizes":
            return _count_sizes(rest or ([size] if size else []), given)
        case "listed sizes":
            listed = [each for each in (*rest, size) if each and _is_listed(each)]
            return _count_sizes(listed[:1], given) if listed else 0
        case "sizes or data":
            if type(first) is Tensor:
                return first.dims
            if getattr(first, "kind", "") == "shape" and getattr(first, "default", None):
                return _count_sizes(rest, given)
            return max(dims_of_data(first), 1) if len(rest) == 1 else max(len(rest), 1)
        case "array":
            return 0 if first and name_of(first) in ("array", "asarray") and not dims_of_data(first) else 1
        case "equation":
            return sum(map(str.isalpha, str(constant(given.get(0)) or "").partition("->")[2]))
        case "data":
            return dims_of_data(first or given.keywords.get("data"))
    return given_operand(fact, widest)


def _is_listed(value: Value) -> bool:
    return type(value) is Items or getattr(value, "kind", "") == "shape" or name_of(value) == "shape"


def _count_sizes(sizes: list[Value], given: Arguments) -> int:
    if sizes and type(listed := sizes[0]) is Items:
        return len(listed.values) if listed.is_complete else 1
    if len(sizes) == 1 and type(only := sizes[0]) is Unknown and only.kind == "shape" and only.default:
        return int(constant(only.default))  # type: ignore[call-overload,no-any-return]
    if len(sizes) == 1 and type(sizes[0]) is Library:  # A data type.
        return 0
    return max(len(sizes), given.star is not None)


def after_index(dims: int, key: Value) -> int:
    parts = key.values if type(key) is Items and key.kind == "tuple" else (key,)
    kept = lost = added = 0
    for each in parts:
        kind = getattr(each, "kind", "")
        if kind == "slice":
            is_ellipsis = name_of(each) == "..."
            kept, lost = kept + (not is_ellipsis), lost + (not is_ellipsis)
        elif kind in ("list", "array") or (type(each) is Tensor and each.dims):
            kept, lost = kept or 1, lost + dims
        elif each == NONE:
            added += 1
        else:
            lost += dims if type(each) is Tensor else 1
    return max(dims - lost, 0) + kept + added
