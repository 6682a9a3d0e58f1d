"""Names, attributes, items, operators and displays."""

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.collectives import entering, scenarios
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Stage
from devlint.summaries.core.scopes import Class
from devlint.summaries.core.values import (
    Arguments,
    Const,
    Defined,
    Derived,
    Either,
    Entries,
    Items,
    Library,
    Pending,
    Symbol,
    Unknown,
    Value,
    constant,
    options_of,
)
from devlint.summaries.flows import attributes, terms
from devlint.summaries.flows.recording.recorder import Recorder, follow, handles, is_followed, of_method
from devlint.summaries.flows.terms import ITEMS, UNBOUND, Loop, Store, Use
from devlint.summaries.python import access, assignment, classes, expressions, names

_COMPARISONS = ("==", "!=", "is", "is not", "in", "not in", "<", "<=", ">", ">=")


def present(f: Recorder, value: Value, site: Site) -> Value:
    """A value that is used as None cannot be."""
    if type(value) is not Either:
        return value
    f.flow.uses.append(Use(site, value, f.path, f.context, rejects_none=True))
    return guards.present(value)


@handles(nodes.Name)
def _name(f: Recorder, node: nodes.Name) -> Value:
    value = expressions.EVALUATORS[nodes.Name](f, node)
    options = options_of(value)
    bound = [option for option in options if option[1] is not UNBOUND]
    if len(bound) == len(options):
        return value
    if type(value) is Either:
        f.flow.uses.append(Use(node, value, f.path, f.context, rejects_none=False))
    return guards.either(bound) if bound else Unknown(node.name)


@handles(nodes.Attribute)
def _attribute(f: Recorder, node: nodes.Attribute) -> Value:
    value = attribute_of(f, present(f, expressions.evaluate(f, node.owner), node.owner), node.name, node)
    if type(value) is Either:
        f.flow.uses.append(Use(node, value, f.path, f.context, rejects_none=False))
    return value


def attribute_of(f: Recorder, owner: Value, name: str, site: Site | None) -> Value:
    """Without a `site`, no property is run."""
    if (stored := f.state.get((owner, name))) is not None:
        return guards.narrowed(stored, f.path)
    if type(owner) is Library:
        return names.member(f.program, owner, name)
    if isinstance(owner, (Defined, Entries)):
        return access.attribute(f, owner, name, None)
    cls = terms.class_of(owner)
    if cls and site and (method := classes.method(f.program, cls, name)):
        if not method.is_property:
            return access.bound(method, owner, cls)
        if is_followed(f, method, given := Arguments(site, [owner])):
            return follow(f, Defined(method), method, given)
    assigned = _assigned_elsewhere(f, cls, name) if cls and owner is f.own else None
    return guards.narrowed(assigned, f.path) if assigned else Derived("attribute", (owner,), name)


def _assigned_elsewhere(f: Recorder, cls: Class, name: str) -> Value | None:
    """What the only method that assigns it leaves there. A constant is there for other code to change."""
    writer = attributes.only_writer(f.program, cls, name) if f.knows > Stage.BUILDING else None
    if (
        writer is None
        or writer is f.flow.function
        or (f.knows is Stage.BUILT and writer.name != classes.CONSTRUCTOR)
    ):
        return None
    if (other := of_method(f.program, cls, writer)) is None:
        return None
    f.flow.consulted += [other] * (other not in f.flow.consulted)
    value = other.attributes.get(name)
    return None if value is None or isinstance(value, (Const, Symbol)) else value


@handles(nodes.Subscript)
def _subscript(f: Recorder, node: nodes.Subscript) -> Value:
    return item(
        f, present(f, expressions.evaluate(f, node.owner), node.owner), expressions.evaluate(f, node.key)
    )


def item(f: Recorder, owner: Value, key: Value) -> Value:
    if (stored := f.state.get((owner, key))) is not None:
        return guards.narrowed(stored, f.path)
    if type(owner) is Library and (found := entering.variable(f, owner, key)):
        return found
    if type(owner) is Items and owner.is_complete and type(key) is Const:
        return access.item(f, owner, key, None)
    if type(owner) is Either and any(type(each) is Items for _, each in owner.options):
        return guards.mapped(owner, lambda each: item(f, each, key))
    if type(owner) is Pending and owner.callee is terms.CONTAINER and isinstance(name := constant(key), str):
        return owner.arguments.keywords.get(name) or Derived("item", (owner, key))
    return Derived("item", (owner, key))


def term_of(f: Recorder, callee: Value, site: Site, *operands: nodes.Expression) -> Pending:
    values = [
        present(f, expressions.evaluate(f, each), each)
        if callee is terms.ARITHMETIC
        else expressions.evaluate(f, each)
        for each in operands
    ]
    return f.note(callee, Arguments(site, values, sites=dict(enumerate(operands))))


@handles(nodes.Binary)
def _binary(f: Recorder, node: nodes.Binary) -> Value:
    if node.operator in _COMPARISONS:
        left = expressions.evaluate(f, node.left)
        right = (
            expressions.EVALUATORS[nodes.Sequence](f, node.right)
            if type(node.right) is nodes.Sequence
            else expressions.evaluate(f, node.right)
        )
        if node.operator[0] in "<>":
            left, right = present(f, left, node.left), present(f, right, node.right)
        return expressions.operate(f, node.operator, left, right, None)
    term = term_of(f, terms.ARITHMETIC, node, node.left, node.right)
    left, right = term.arguments.positional
    is_worked_out = type(left) is type(right) is Const or (
        node.operator == "%" and scenarios.meaning(f.program, left)
    )
    return expressions.operate(f, node.operator, left, right, None) if is_worked_out else term


@handles(nodes.Unary)
def _unary(f: Recorder, node: nodes.Unary) -> Value:
    if node.operator in ("not", "await") or type(node.operand) is nodes.Constant:
        return expressions.EVALUATORS[nodes.Unary](f, node)
    return term_of(f, terms.ARITHMETIC, node, node.operand)


@handles(nodes.Logical)
def _logical(f: Recorder, node: nodes.Logical) -> Value:
    value = expressions.EVALUATORS[nodes.Logical](f, node)
    is_default = not node.is_and and type(node.right) is not nodes.Constant and type(value) is Either
    return guards.present(value) if type(value) is Either and is_default else value


@handles(nodes.Sequence)
def _sequence(f: Recorder, node: nodes.Sequence) -> Value:
    """A list or a dict has an identity, since code adds to it."""
    if node.kind == "tuple":
        return expressions.EVALUATORS[nodes.Sequence](f, node)
    return term_of(
        f,
        terms.CONTAINER,
        node,
        *[each.value if type(each) is nodes.Starred else each for each in node.items],
    )


@handles(nodes.Mapping)
def _mapping(f: Recorder, node: nodes.Mapping) -> Value:
    given = Arguments(node)
    for key, value in node.entries:
        if type(key) is nodes.Constant and isinstance(key.value, str):
            given.keywords[key.value] = expressions.evaluate(f, value)
        else:
            given.positional.append(expressions.evaluate(f, value))
    return f.note(terms.CONTAINER, given)


@handles(nodes.Comprehension)
def _comprehension(f: Recorder, node: nodes.Comprehension) -> Value:
    """That of a list is a loop which fills a new one."""
    if node.kind != "list" or len(node.clauses) > 1:
        return expressions.EVALUATORS[nodes.Comprehension](f, node)
    (clause,), path, state = node.clauses, f.path, dict(f.state)
    source, made = expressions.evaluate(f, clause.iterable), f.note(terms.CONTAINER, Arguments(node))
    with f.inside(loops=(*f.context.loops, Loop(None, source))):
        assignment.assign(f, clause.target, Derived("element", (source,)), node)
        for test in clause.tests:
            f.path = guards.both(f.path, guards.assuming(expressions.evaluate(f, test), True) or ()) or f.path
        added = made.arguments.star = expressions.evaluate(f, node.element)
        f.flow.stores.append(Store(node, made, ITEMS, None, added, f.path, f.context, node.element))
    f.path, f.state = path, state
    return made


@handles(nodes.Interpolation)
def _interpolation(f: Recorder, node: nodes.Interpolation) -> Value:
    return term_of(f, terms.TEXT, node, *[each for each in node.parts if not isinstance(each, str)])
