"""Assign to variables, attributes and items.

Lists and dicts are values too, so a change makes a new one and assigns that to the same expression.
"""

from collections.abc import Iterable

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    NONE,
    ONE_TENSOR,
    Const,
    Entries,
    Items,
    Layer,
    Library,
    Unknown,
    Value,
    is_plain,
    name_of,
    options_of,
)
from devlint.summaries.python import access, classes, expressions
from devlint.summaries.tensors import modules, operations, places

_MOST_SAMPLES = 8
"""Of a longer list, the rest are unknown."""


def assign(f: Frame, target: nodes.Expression, value: Value, statement: Site) -> None:
    if type(target) is nodes.Name:
        is_result = type(value) is Unknown and value.kind == "result"  # Its name may say what it is.
        f.state[target.name] = (
            Unknown(target.name, "result") if is_result and target.name != name_of(value) else value
        )
    elif type(target) is nodes.Attribute:
        store(f, expressions.evaluate(f, target.owner), target.name, value, statement)
    elif type(target) is nodes.Subscript:
        _set_item(f, target, value, statement)
    elif type(target) is nodes.Sequence:
        is_exact = nodes.Starred not in map(type, target.items)
        for at, each in enumerate(target.items):
            if type(each) is nodes.Starred:
                assign(f, each.value, Unknown(), statement)
            elif is_exact or nodes.Starred not in map(type, target.items[:at]):
                assign(f, each, access.part(f, value, at), statement)
            else:
                assign(f, each, access.part(f, value, at - len(target.items)), statement)


def rebind(f: Frame, written: Site | None, value: Value, statement: Site) -> None:
    """Make an expression give another value from here on."""
    if isinstance(written, (nodes.Name, nodes.Attribute, nodes.Subscript)):
        was_muted, f.is_muted = f.is_muted, True
        assign(f, written, value, statement)
        f.is_muted = was_muted


def store(f: Frame, owner: Value, name: object, value: Value, statement: Site) -> None:
    if f.hooks.store(f, owner, name, value, statement):
        return
    for _, each in options_of(owner):
        if not is_plain(each) and not (type(each) is Library and not each.name.endswith(")")):
            f.state[each, name] = modules.assigned(f, each, name, value, statement)


def sampled(values: Iterable[Value], kind: str = "list") -> Items:
    """A list of which only the kinds of item are known."""
    samples: dict[object, Value] = {}
    for each in values:
        known = samples.setdefault(guards.likeness(each), each)
        if known is not each:
            samples[guards.likeness(each)] = guards.one_of([known, each])
    kept = tuple(samples.values())
    return Items(kept if len(kept) <= _MOST_SAMPLES else (*kept[-_MOST_SAMPLES:], Unknown()), False, kind)


def extended(f: Frame, holder: Value, more: Iterable[Value]) -> Value:
    if type(holder) is Layer:
        return modules.extended(f, holder, list(more))
    if type(holder) is Items:
        values = [*holder.values, *more]
        return sampled(values, holder.kind) if values else holder
    return holder


def shrunk(holder: Items | Entries, is_emptied: bool = False) -> Value:
    if isinstance(holder, Items):
        return Items((), True, holder.kind) if is_emptied else sampled(holder.values, holder.kind)
    return Entries({}) if is_emptied else Entries({}, guards.one_of(holder.values))


def expose(f: Frame, owner: Value) -> None:
    """Any attribute of an object may be assigned, under a name that is computed."""
    f.state[owner, classes.ANY] = NONE
    for key, value in list(f.state.items()):
        if type(key) is tuple and key[0] == owner:
            f.state[key] = places.off_the_host(places.settled(f, value))


def with_entry(holder: Entries, key: Value, value: Value) -> Entries:
    if type(key) is Const:
        return Entries({**holder.known, key.value: value}, holder.rest)
    return Entries({}, guards.one_of([value, *map(places.off_the_host, holder.values)]))


def _set_item(f: Frame, target: nodes.Subscript, value: Value, statement: Site) -> None:
    owner, key = expressions.evaluate(f, target.owner), expressions.evaluate(f, target.key)
    if type(table := target.owner) is nodes.Attribute and classes.is_table(f.program, table.name):
        whole = expressions.evaluate(f, table.owner)
        modules.adopt(f, whole, [value])
        expose(f, whole)
    operations.check_slice(f, owner, key, value, statement)

    def changed(holder: Value) -> Value:
        if type(holder) is Layer:
            return modules.extended(f, holder, [value])
        if isinstance(holder, (Entries, Items)):
            if not places.has_host_tensor(value):  # Another name for the container sees the change too.
                places.lose(f, access.item(f, holder, key, target))
            if isinstance(holder, Entries):
                return with_entry(holder, key, value)
            made = sampled([value, *map(places.off_the_host, holder.values)], holder.kind)
            if type(key) is Const and made.is_open:
                f.state[made, key] = value
            return made
        if type(key) is Unknown and is_plain(value) and getattr(holder, "form", "") not in ONE_TENSOR:
            f.state[holder, key] = value  # As in `results[at] = results[at].cpu().numpy()`.
        is_stored = f.hooks.store(f, holder, key, value, statement)
        if not (is_stored or operations.set_item(f, holder, key, value, statement)):
            if type(key) is Const or f.is_alone:
                f.state[holder, key] = value
            modules.hand_over(f, [holder, value], statement, replaces=value)
        return holder

    if (result := guards.mapped(owner, changed)) != owner or isinstance(result, Layer):
        rebind(f, target.owner, result, statement)
