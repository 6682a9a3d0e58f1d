"""Evaluate expressions."""

from itertools import chain
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.values import NONE, Arguments, Const, Items, Mapping, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import NotPlain, concatenate, lift, note_merged, plain, sequence
from devlint.walk.core.keys import key_of
from devlint.walk.core.tables import Table
from devlint.walk.core.truth import sides
from devlint.walk.python import assignment, attributes, calls, definitions, loops, names, operators

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

evaluates = Table()
_MAX_ENTRIES = 256


@evaluates(nodes.Constant)
def _constant(w: "Walker", node: nodes.Constant) -> Value:
    return Const(node.value, node)


@evaluates(nodes.Name)
def _name(w: "Walker", node: nodes.Name) -> Value:
    return names.read(w, node.name)


@evaluates(nodes.Attribute)
def _attribute(w: "Walker", node: nodes.Attribute) -> Value:
    return attributes.get(w, w.evaluate(node.owner), node.name, node)


@evaluates(nodes.Subscript)
def _subscript(w: "Walker", node: nodes.Subscript) -> Value:
    return attributes.item(w, w.evaluate(node.owner), w.evaluate(node.key), node)


@evaluates(nodes.Slice)
def _slice(w: "Walker", node: nodes.Slice) -> Value:
    bounds = [w.evaluate(bound) if bound else NONE for bound in node.bounds]
    try:
        return Const(slice(*(plain(w, bound) for bound in bounds)))
    except NotPlain:
        return w.unknown("slice")


@evaluates(nodes.Call)
def _call(w: "Walker", node: nodes.Call) -> Value:
    return evaluate_call(w, node)


def evaluate_call(w: "Walker", node: nodes.Call, discarded: bool = False) -> Value:
    callee = node.callee
    if isinstance(callee, nodes.Attribute):
        owner = w.evaluate(callee.owner)
        function = attributes.to_call(w, owner, callee.name, callee)
    else:
        function = w.evaluate(callee)
    arguments = Arguments(node, discarded=discarded)
    for keyword, star, expression in node.arguments:
        value = w.evaluate(expression)
        if keyword:
            arguments.keywords[keyword] = value
            arguments.sites[keyword] = expression
        elif star == "**":
            calls.spread_keywords(w, arguments, value)
        elif star:
            calls.spread(w, arguments, value)
        elif not arguments.more_positional:
            arguments.sites[len(arguments.positional)] = expression
            arguments.positional.append(value)
        else:
            arguments.hidden += (key_of(value),)
    return calls.call(w, function, arguments)


@evaluates(nodes.Starred)
def _starred(w: "Walker", node: nodes.Starred) -> Value:
    return w.evaluate(node.value)


@evaluates(nodes.Sequence)
def _sequence(w: "Walker", node: nodes.Sequence) -> Value:
    values: list[Value] = []
    complete = True
    for item in node.items:
        if isinstance(item, nodes.Starred):
            spread = loops.iterate(w, w.evaluate(item.value), item)
            values += spread.values
            complete &= spread.complete
        else:
            values.append(w.evaluate(item))
    return sequence(w, node.kind, values, complete, node)


@evaluates(nodes.Mapping)
def _mapping(w: "Walker", node: nodes.Mapping) -> Value:
    if len(node.entries) > _MAX_ENTRIES:
        for part in chain.from_iterable(node.entries):
            if part and not part.is_literal:
                w.evaluate(part)
        return w.unknown("dict")
    made = containers.new_mapping(w, node)
    for key_node, value_node in node.entries:
        if key_node is None:
            containers.update(w, made, w.evaluate(value_node))
        else:
            key, value = w.evaluate(key_node), w.evaluate(value_node)
            containers.put(w, made, key, value, containers.EntrySites(key_node, key_node, value_node))
    return made


@evaluates(nodes.Interpolation)
def _interpolation(w: "Walker", node: nodes.Interpolation) -> Value:
    return concatenate(
        w, [Const(part) if isinstance(part, str) else w.evaluate(part) for part in node.parts], node
    )


@evaluates(nodes.Binary)
def _binary(w: "Walker", node: nodes.Binary) -> Value:
    return operators.binary(w, node.operator, w.evaluate(node.left), w.evaluate(node.right), node)


@evaluates(nodes.Unary)
def _unary(w: "Walker", node: nodes.Unary) -> Value:
    operand = w.evaluate(node.operand)
    if node.operator == "not":
        return operators.negate(w, operand)
    if node.operator != "await" and (known := w.hooks.operation(w, node.operator, (operand,), node)):
        return known
    if node.operator == "-":
        return lift(w, "negative", lambda number: -number, [operand], node)
    return operand if node.operator == "await" else w.unknown()


@evaluates(nodes.Logical)
def _logical(w: "Walker", node: nodes.Logical) -> Value:
    operands = [left := w.evaluate(node.left)]

    def right() -> Value:
        operands.append(w.evaluate(node.right))
        return operands[-1]

    def decided() -> Value:
        keep = int(node.is_and)
        options = [(guard, option) for guard, option in w.cases(left) if sides(w, option)[keep] is not None]
        return w.store.merge(options) if len(options) > 1 else options[0][1] if options else left

    result = w.decide(left, *((right, decided) if node.is_and else (decided, right)))
    if type(result) is Unknown and len(operands) > 1 and w.process.is_rank:
        note_merged(w, result, operands)
    return result


@evaluates(nodes.Conditional)
def _conditional(w: "Walker", node: nodes.Conditional) -> Value:
    return w.decide(w.evaluate(node.test), lambda: w.evaluate(node.then), lambda: w.evaluate(node.otherwise))


@evaluates(nodes.Walrus)
def _walrus(w: "Walker", node: nodes.Walrus) -> Value:
    value = w.evaluate(node.value)
    assignment.assign(w, node.target, value, node, node.value)
    return value


@evaluates(nodes.Lambda)
def _lambda(w: "Walker", node: nodes.Lambda) -> Value:
    return definitions.make_function(w, node.definition)


@evaluates(nodes.Yield)
def _yield(w: "Walker", node: nodes.Yield) -> Value:
    value = w.evaluate(node.value) if node.value else NONE
    if w.frame.on_yield:
        w.frame.on_yield(loops.iterate(w, value, node) if node.delegates else Items((value,)))
    return w.unknown()


@evaluates(nodes.Opaque)
def _opaque(w: "Walker", node: nodes.Opaque) -> Value:
    for part in node.parts:
        w.evaluate(part)
    return w.unknown()


@evaluates(nodes.Comprehension)
def _comprehension(w: "Walker", node: nodes.Comprehension) -> Value:
    pairs = loops.comprehend(w, node)
    if node.kind != "dict":
        return pairs
    made: Mapping = containers.new_mapping(w, node)
    containers.update(w, made, pairs)
    return made
