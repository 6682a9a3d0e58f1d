"""Assignment, to every kind of target."""

from functools import partial
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Cell, Items, Mapping, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import bounded, sequence
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Class, Generator
from devlint.walk.core.slots import FIRST_PART_ONLY, ITEMS
from devlint.walk.core.tables import Table
from devlint.walk.python import attributes, loops, names, operators
from devlint.walk.python.value_effects import Globals

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

executes = Table()


def assign(
    w: "Walker", target: nodes.Expression, value: Value, statement: Site, value_site: Site | None = None
) -> None:
    if isinstance(target, nodes.Name):
        names.bind(w, target.name, value)
        if w.frame.scope is w.frame.module or target.name in w.frame.global_names:
            w.part(Globals).assigned.append((w.frame.module, target.name))
    elif isinstance(target, nodes.Attribute):
        attributes.put(w, w.evaluate(target.owner), target.name, value, statement)
    elif isinstance(target, nodes.Subscript):
        owner, key = w.evaluate(target.owner), w.evaluate(target.key)
        attributes.put_item(w, owner, key, value, containers.EntrySites(statement, target.key, value_site))
    elif isinstance(target, nodes.Sequence):
        _unpack(w, target.items, value, statement)
    elif isinstance(target, nodes.Starred):
        assign(w, target.value, value, statement)


def _unpack(w: "Walker", targets: tuple[nodes.Expression, ...], value: Value, statement: Site) -> None:
    if isinstance(value, Generator):
        value = loops.iterate(w, value, statement)
    star = next((at for at, target in enumerate(targets) if isinstance(target, nodes.Starred)), None)

    def part(whole: Value, at: int) -> Value:
        items = containers.known_items(w, whole)
        count = len(items.values)
        if items.complete and star is None and count == len(targets):
            return items.values[at]
        if items.complete and star is not None and count >= len(targets) - 1:
            if at == star:
                return sequence(w, "list", items.values[at : count - (len(targets) - at - 1)])
            return items.values[at if at < star else at - len(targets)]
        if isinstance(whole, Unknown) and whole.slots and not (at and FIRST_PART_ONLY in whole.slots):
            return whole
        made = w.unknown(key=hash(("part", key_of(whole), at, star, len(targets))))
        made.computed_from = whole
        made.hidden_calls = whole.hidden_calls if isinstance(whole, Cell) else 0
        return made

    parts = [w.map(value, partial(part, at=at)) for at in range(len(targets))]
    for target, each in zip(targets, parts, strict=True):
        assign(w, target, each, statement)


@executes(nodes.Assign)
def _assign(w: "Walker", node: nodes.Assign) -> None:
    scope, first = w.frame.scope, node.targets[0]
    if node.annotated and isinstance(scope, Class) and isinstance(first, nodes.Name):
        scope.fields += (first.name,)
        scope.field_sites += ((first.name, node),)
    if node.value is None:
        return
    frame = w.frame
    frame.assigning = first.name if isinstance(first, (nodes.Name, nodes.Attribute)) else None
    value = _unconsumed(w, node.value) if _is_lazy(node.value) else w.evaluate(node.value)
    frame.assigning = None
    for target in node.targets:
        assign(w, target, value, node, node.value)
    if isinstance(first, nodes.Name):
        w.hooks.assigned(w, node, first.name, value)


def _is_lazy(node: nodes.Expression) -> bool:
    if isinstance(node, nodes.Call):
        return isinstance(node.callee, nodes.Name) and node.callee.name == "map"
    return isinstance(node, nodes.Comprehension) and node.kind == "iterator"


def _unconsumed(w: "Walker", node: nodes.Expression) -> Value:
    """An iterator that is only stored has its items, but none of their effects yet."""
    value: Value = w.unknown()
    with w.aside():
        value = w.evaluate(node)
    return value


@executes(nodes.AugmentedAssign)
def _augmented(w: "Walker", node: nodes.AugmentedAssign) -> None:
    current, value = w.evaluate(node.target), w.evaluate(node.value)
    if isinstance(current, Unknown) and current.name == "os.environ":
        w.language.natives["os.environ.update"](
            w, Arguments(node, [value], sites={0: node.value}, discarded=True)
        )
    elif isinstance(current, Unknown) and current.name == "sys.path":
        w.language.natives["sys.path.extend"](w, Arguments(node, [value], method="extend"))
    elif isinstance(current, Mapping) and node.operator == "|":
        containers.update(w, current, value)
    elif isinstance(current, Sequence) and current.kind == "list" and node.operator == "+":
        extend(w, current, loops.iterate(w, value, node))
    else:
        assign(w, node.target, operators.binary(w, node.operator, current, value, node), node)


def extend(w: "Walker", target: Sequence, more: Items) -> None:
    def longer(content: Value) -> Value:
        items = containers.known_items(w, content)
        made = bounded(items.values + more.values, items.complete and more.complete)
        made.is_filled = items.is_filled or (more.complete and bool(more.values))
        return made

    w.change(target, ITEMS, w.map(w.store.get(target, ITEMS), longer))


@executes(nodes.Delete)
def _delete(w: "Walker", node: nodes.Delete) -> None:
    _forget(w, node.target)


def _forget(w: "Walker", target: nodes.Expression) -> None:
    if isinstance(target, nodes.Sequence):
        for item in target.items:
            _forget(w, item)
    elif isinstance(target, nodes.Name):
        names.bind(w, target.name, MISSING)
    elif isinstance(target, nodes.Attribute):
        if isinstance(owner := w.evaluate(target.owner), Cell):
            w.change(owner, target.name, MISSING)
    elif isinstance(target, nodes.Subscript):
        owner, key = w.evaluate(target.owner), w.evaluate(target.key)
        if isinstance(owner, (Unknown, Mapping, Sequence)):
            remove = attributes.get(w, owner, "pop", target)
            if isinstance(remove, Unknown) and (special := w.language.natives.get(remove.name or "")):
                special(w, Arguments(target, [key], receiver=owner, name=remove.name or "", method="pop"))
