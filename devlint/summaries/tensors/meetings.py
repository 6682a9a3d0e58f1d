"""Note where operands must be in one place. Only what could fail for some caller goes into a summary."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.placements import Holding
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import path_of
from devlint.summaries.core.steps import ON_HOST, Given, How, Meeting
from devlint.summaries.core.values import (
    ONE_TENSOR,
    Either,
    Entries,
    Guard,
    Items,
    Layer,
    Tensor,
    Unknown,
    Value,
)
from devlint.summaries.tensors import beliefs, places, types


class Side(Struct, frozen=True):
    """One tensor or module that an operand can be, or hold."""

    tensor: Tensor
    guard: Guard = ()
    is_module: bool = False
    is_item: bool = False
    is_sample: bool = False
    """It is in a list on some path, which is no longer known."""
    is_contested: bool = False
    """On another path, the operand is somewhere else."""

    @property
    def holding(self) -> Holding | None:
        return self.tensor.place.holding if self.tensor.place else None

    @property
    def is_made(self) -> bool:
        return self.tensor.place is not None and self.tensor.place.is_made


def sides(f: Frame, value: Value) -> list[Side]:
    if type(value) is Either:
        found = [(guard, side) for guard, each in value.options for side in sides(f, each)]
        kinds = {side.tensor.place and side.tensor.place.kind for _, side in found}
        has_array = any(type(each) is Unknown and each.kind in ("array", "data") for _, each in value.options)
        is_contested = len(kinds) > 1 or has_array
        return [
            replace(side, guard=guard + side.guard, is_contested=is_contested or side.is_contested)
            for guard, side in found
        ]
    if type(value) is Items or type(value) is Entries:
        is_sample = not value.is_complete if isinstance(value, Items) else value.rest is not None
        inner = (side for each in value.values if each.is_open for side in sides(f, each))
        return [replace(side, is_item=True, is_sample=is_sample or side.is_sample) for side in inner]
    tensor = places.as_tensor(f, value)
    return [Side(tensor, is_module=types.is_module(f, value))] if tensor else []


def meet(
    f: Frame, operands: list[Given], site: Site, how: How = "operation", scalars_cross: bool = False
) -> None:
    operands = [each for operand in operands for each in _spread(operand)]
    if len(operands) > 1 or (operands and type(operands[0].value) in (Items, Either)):
        add(
            f, Meeting(site=site, operands=tuple(operands), how=how, scalars_cross=scalars_cross), is_new=True
        )


def _spread(given: Given) -> Iterator[Given]:
    """The items of a list that is written out have names of their own."""
    value, written = given.value, given.expression
    is_listed = type(written) is nodes.Sequence and nodes.Starred not in map(type, written.items)
    if type(value) is Items and written and is_listed and len(value.values) == len(written.children):
        yield from map(Given, value.values, written.children)
    else:
        yield given


def need_on_host(
    f: Frame,
    operand: Given,
    site: Site,
    how: How,
    detail: str = "",
    reads: Literal["tensor", "list", "both"] = "both",
) -> None:
    if operand.value.is_open:
        add(f, Meeting(site=site, operands=(operand,), how=how, detail=detail, reads=reads), is_new=True)


def add(f: Frame, step: Meeting, *, is_new: bool = False) -> None:
    if f.is_muted:
        return
    found = [sides(f, each.value) for each in step.operands]
    known = [side.tensor for each in found for side in each if side.tensor.place]
    identities = {(each.place.identity, each.dims > 0) for each in known if each.place}
    has_unknown = any(side.tensor.place is None for each in found for side in each)
    if step.how in ON_HOST:
        if all(places.is_host(each.place) for each in known):
            return
        if is_new and step.detail.startswith("."):
            f.on_host.update(source for each in known if each.place for source in each.place.sources)
        likeness: object = step.site, frozenset(identities)
    else:
        if not _may_differ(step, found, known) and not (step.fault and has_unknown):
            return
        likeness = step.how, step.scalars_cross, step.is_belief, frozenset(identities)
    step.operands = tuple([_kept(f, each, is_new) for each in step.operands])
    f.emit(step, likeness)


def _may_differ(step: Meeting, found: list[list[Side]], known: list[Tensor]) -> bool:
    kinds = {each.place.kind for each in known if each.place}
    if kinds <= {"host"} or len({each.place.identity for each in known if each.place}) < 2:
        return False
    if kinds == {"card"}:
        return len({each.place.card for each in known if each.place} - {None}) > 1
    if step.how == "index":
        return any(side.tensor.place and side.tensor.place.kind != "card" for side in found[0])
    return True


def _kept(f: Frame, given: Given, is_new: bool) -> Given:
    value = given.value
    device = next(_devices(f, given), "") if is_new else given.device
    if type(value) is Layer:  # Its children are of no more use, and may be many.
        value = Layer(value.fact, places.of_module(f, value), value.identity)
    value = beliefs.with_members(f, value)
    return Given(guards.narrowed(places.settled(f, value), f.path), given.expression, device)


def _devices(f: Frame, given: Given) -> Iterator[str]:
    """Expressions for an operand's device that run nothing again."""
    written = given.expression
    if not isinstance(written, nodes.Expression) or isinstance(given.value, (Entries, Either)):
        return
    if type(given.value) is not Items and _is_dotted(written):
        text = ".".join(path_of(written))
        yield f"next({text}.parameters()).device" if types.is_module(f, given.value) else f"{text}.device"
    tensor = places.as_tensor(f, given.value)
    for name in _names(written) if tensor and tensor.place else ():
        value = f.state.get(name)
        named = places.as_tensor(f, value) if value and type(value) not in (Items, Entries, Either) else None
        if named and named.place and named.form in ONE_TENSOR and tensor and tensor.place:
            shares = set(named.place.sources) & set(tensor.place.sources)
            if shares or named.place.identity == tensor.place.identity:
                yield f"{name}.device"


def _is_dotted(node: Site) -> bool:
    return type(node) is nodes.Name or (type(node) is nodes.Attribute and _is_dotted(node.owner))


def _names(node: Site) -> Iterator[str]:
    if type(node) is nodes.Name:
        yield node.name
    for child in (node.left, node.right) if type(node) is nodes.Binary else node.children:
        yield from _names(child)
