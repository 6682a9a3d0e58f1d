"""Tell from a summary which other code may have a fault because of the function, or may clear one."""

from collections.abc import Iterator
from typing import NamedTuple

from devlint.ir import nodes
from devlint.model.entries import Export
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Module
from devlint.summaries.core.steps import ON_HOST, Call, Collective, Meeting, Step, Summary
from devlint.summaries.core.values import Entries, Instance, Items, Loader, Place, Symbol, Tensor, Value
from devlint.summaries.python import classes, names
from devlint.summaries.tensors import conversions, places, types


class Concern(NamedTuple):
    export: Export | None
    in_class: set[str]
    """Members of the class. The methods that use one of them must be checked too."""
    is_for_bases: bool
    """Whether the methods that the class inherits must be checked too."""


def of(f: Frame, name: str, member: str, summary: Summary) -> Concern:
    """`name` is a top-level definition's, and `member` is empty unless that is a class."""
    is_latent = any(_depends_on_caller(f, each) for each in summary.steps)
    has_collective = any(type(each) is Collective and each.is_counted for each in summary.steps)
    is_shown = has_collective or _is_fixed(summary.result) or any(each.fault for each in summary.steps)
    objects = (each for each in places.holders_in(summary.result) if type(each) is Instance)
    is_wrapped = any(_is_fixed(value) for each in objects for value in each.built_with.values())
    in_class = {member} if member and (is_shown or is_latent or is_wrapped) else set()
    outside = {member} if member and is_shown else set()
    for owner, attribute, value in summary.stores:
        if type(owner) is Symbol and owner.cls and type(attribute) is str and attribute.isidentifier():
            outside.update([attribute] if _stays_behind(value) else ())
            if _has_own_place(f, owner, value):
                in_class.add(attribute)
    own = next(iter(summary.symbols.values()), None)
    is_for_bases = bool(in_class and type(own) is Symbol and own.cls and _inherits_run(f.program, own.cls))
    is_plain_constructor = member == classes.CONSTRUCTOR and not (own and types.is_module(f, own))
    is_run = not member or is_plain_constructor or member in ("__call__", *f.catalog.names("run_by_call"))
    if (is_shown and (is_run or member.startswith("__"))) or (is_latent and is_run):
        return Concern(Export(name), in_class, is_for_bases)
    # An object with a collective is often handed to code that does not name its class.
    is_handed_on = has_collective and f".{member}" not in f.scope.module.outline.masked
    export = Export(name, tuple(sorted(outside)), is_handed_on) if outside else None
    return Concern(export, in_class, is_for_bases)


def _inherits_run(program: Program, cls: Class) -> bool:
    runs = (classes.method(program, cls, name) for name in program.catalog.names("run_by_call"))
    return any(each and each.owner is not cls for each in runs)


def of_variables(program: Program, module: Module, *, is_imported: bool) -> Iterator[Export]:
    """A value costs the calls that make it, and only a script's top level uses most of its variables."""
    assigned = (name for name, found in module.bindings.items() if type(found[0]) is nodes.Assign)
    outline = module.outline
    used = (name for name in assigned if is_imported or any(map(outline.function_at, outline.uses(name))))
    return (Export(name) for name in used if _is_fixed(names.of_module(program, module, name)))


def _is_fixed(value: Value | None, *, scalars: bool = True) -> bool:
    """Whether the value holds a tensor on a fixed device, or on one that a caller need not choose."""
    tensors = [each for each in places.holders_in(value) if type(each) is Tensor] if value else []
    found = (each.place for each in tensors if scalars or each.dims or not places.is_host(each.place))
    return any(
        each and (each.is_made or each.kind == "card") and (not each.sources or _is_optional(each))
        for each in found
    )


def _is_optional(place: Place) -> bool:
    """Whether the place comes from a parameter that a caller may leave out."""
    return place.kind == "named" and getattr(place.sources[-1], "is_optional", False)


def _depends_on_caller(f: Frame, step: Step) -> bool:
    if type(step) is Call:  # It may run a model that the caller never moved on a tensor that is on a card.
        given = filter(None, map(_place, step.pending.arguments.values))
        return type(step.pending.callee) is Symbol and any(each.kind == "card" for each in given)
    if type(step) is not Meeting:
        return False
    if step.how in ON_HOST:
        return not conversions.is_for_other_values(f, step)
    has_scalars = step.how == "in place" or not step.scalars_cross
    operands = step.operands[:1] if step.how == "index" else step.operands
    return any(_is_fixed(each.value, scalars=has_scalars) for each in operands)


def _stays_behind(value: Value) -> bool:
    """An attribute of a module that does not move with it, which a subclass may use."""
    found = (getattr(each, "place", None) for each in places.holders_in(value))
    is_plain = type(value) is Tensor and value.form == "tensor" and value.dims > 0
    return (is_plain or isinstance(value, (Items, Entries))) and any(
        each and each.holding and each.holding.is_in_module for each in found
    )


def _has_own_place(f: Frame, owner: Value, value: Value) -> bool:
    """An attribute that does not simply follow its module."""
    if not types.is_module(f, owner):
        return any(type(each) is Instance or _place(each) for each in _held(value))
    found = (_place(places.built_on_host(each) or each) for each in _held(value))
    return any(place and place.kind != "like" for place in found)


def _held(value: Value) -> Iterator[Value]:
    for each in places.holders_in(value):
        yield from _held(each.batch) if type(each) is Loader else (each,)


def _place(value: Value) -> Place | None:
    return getattr(value, "place", None)
