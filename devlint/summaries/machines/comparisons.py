"""Find the tests of a device that have one outcome on every machine."""

from devlint.ir import nodes
from devlint.model.placements import HOST, DeviceNeverEqual
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import bound_by, statements_in
from devlint.summaries.core.steps import Noted
from devlint.summaries.core.values import (
    ONE_TENSOR,
    Const,
    Derived,
    Device,
    Items,
    Symbol,
    Tensor,
    Value,
    constant,
    name_of,
    options_of,
)
from devlint.summaries.machines import choices, notes
from devlint.summaries.machines.notes import Note
from devlint.summaries.tensors import types

_TESTS = ("==", "!=", "in", "not in", "is", "is not")


def note(f: Frame, left: Value, right: Value, site: nodes.Binary) -> None:
    if site.operator not in _TESTS:
        return
    is_reversed = "in" not in site.operator and bool(_spellings(left)) and type(site.left) is nodes.Constant
    device, other = (right, left) if is_reversed else (left, right)
    if type(device) is Derived and device.name == "type":  # That is a string.
        return
    if type(device) is Symbol and any(device.name in bound_by(each) for each in statements_in(f.scope.body)):
        return  # A function that replaces the parameter takes a string as well.
    written = site.right if is_reversed else site.left
    if type(written) is nodes.Name and device.is_symbolic and written.name not in f.symbols:
        return  # It is taken from something whose other callers may fill it with strings.
    is_listed = type(other) is Items
    if (
        _spellings(other)
        and is_listed == ("in" in site.operator)
        and not (_has_second_try(f, site, is_reversed) or _only_spares_a_move(f, site))
    ):
        notes.add(f, Note.COMPARISON, site, device, other, Const(is_reversed))


def _spellings(value: Value) -> list[str]:
    """Those of a string, a device or a list of them, if each is written out. A type of tensor is none."""
    listed = value.values if type(value) is Items and value.is_complete else (value,)
    texts = [constant(each.named if type(each) is Device else each) for each in listed]
    return (
        list(map(str, texts)) if all(choices.kind_of(each) and "." not in str(each) for each in texts) else []
    )


def _has_second_try(f: Frame, test: nodes.Binary, is_reversed: bool) -> bool:
    """As in `device == "cpu" or device == torch.device("cpu")`, where one or the other holds."""
    tested = (test.right if is_reversed else test.left).brief
    for node in nodes.walk(f.scope.body):
        if type(node) is nodes.Logical and test in (parts := list(nodes.walk(node))):
            found = [each for each in parts if isinstance(each, nodes.Expression) and each.brief == tested]
            plain = [
                each for each in parts if type(each) is nodes.Binary and type(each.right) is type(test.right)
            ]
            return len(found) > sum(each.left.brief == tested for each in plain)
    return False


def _only_spares_a_move(f: Frame, test: nodes.Binary) -> bool:
    """As in `if x.device != card: x = x.to(card)`. A needless move does nothing."""
    for node in statements_in(f.scope.body) if test.operator == "!=" else ():
        if type(node) is nodes.If and node.test is test and not node.otherwise:
            callees = (getattr(getattr(each, "value", None), "callee", None) for each in node.then)
            facts = (f.catalog.operation_method(getattr(each, "name", "")) for each in callees)
            return all(each and each.does == "move" for each in facts)
    return False


def judge(f: Frame, step: Noted, tensors: list[Value]) -> DeviceNeverEqual | None:
    """`tensors` are the symbolic values that the function uses as such."""
    device, other, is_reversed = step.values
    site, spellings = step.site, _spellings(other)
    assert type(site) is nodes.Binary
    asks_for_type = any(getattr(each, "operator", "") == "isinstance" for each in guards.subjects(step.guard))
    options = [each for _, each in options_of(guards.narrowed(device, step.guard))]
    listed = other.values if type(other) is Items else (other,)
    is_text = type(options[0]) is Derived and options[0].operator == "str" and not options[0].name
    if is_text:
        options = [each.parts[0] if type(each) is Derived else each for each in options]
    has_indexes = all(_is_of_tensor(f, each, tensors) for each in options)
    if not is_text and all(type(each) is Const for each in listed):
        differs_in = "type" if has_indexes or all(type(each) is Device for each in options) else None
    else:
        is_comparable = all(type(each) is (Const if is_text else Device) for each in listed)
        is_bare = all(":" not in each and each != HOST for each in spellings)
        differs_in = "index" if has_indexes and is_comparable and is_bare else None
    kinds = {each.kind for each in choices.alternatives(device)}
    is_moot = step.trace and "" not in kinds and kinds.isdisjoint(map(choices.kind_of, spellings))
    if step.trace and has_indexes and differs_in == "type":  # The caller may pass only tensors on a card.
        return None
    if differs_in is None or asks_for_type or is_moot:
        return None
    written = (site.right, site.left) if constant(is_reversed) else (site.left, site.right)
    return DeviceNeverEqual(
        site=site,
        trace=step.trace,
        device=written[0],
        compared=written[1],
        differs_in=differs_in,  # type: ignore[arg-type]
        is_negated=site.operator in ("!=", "not in", "is not"),
        is_whole_type=all(":" not in each for each in spellings),
    )


def _is_of_tensor(f: Frame, device: Value, tensors: list[Value]) -> bool:
    if type(device) is Device:
        return type(device.named) is Tensor and device.named.form in ONE_TENSOR
    if type(device) is not Derived or device.operator != "attribute" or device.name != "device":
        return False
    owner = device.parts[0]
    is_chosen = f.catalog.has_word("settings", name_of(owner)) or types.is_module(f, owner)
    is_run = (
        f.function and f.function.name in f.catalog.names("run_by_call") and len(f.function.parameters) > 1
    )
    is_input = f.function and is_run and type(owner) is Symbol and owner.name == f.function.parameters[1].name
    return bool(owner in tensors or is_input) and not is_chosen
