"""Statements: what they store, and the loops and blocks that they open."""

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.collectives import entering, scenarios
from devlint.summaries.core import guards
from devlint.summaries.core.scopes import bound_by, statements_in
from devlint.summaries.core.values import NONE, Arguments, Const, Derived, Either, Unknown, Value
from devlint.summaries.flows import terms
from devlint.summaries.flows.recording.operands import attribute_of, item, present, term_of
from devlint.summaries.flows.recording.recorder import Recorder, handles
from devlint.summaries.flows.terms import Break, Loop, Store
from devlint.summaries.python import expressions, statements

_MOST_OPTIONS = 4
"""A variable with more becomes one term, which keeps its sources and forgets its conditions."""


def store(
    f: Recorder, owner: Value, name: str | Value, value: Value, site: Site, written: Site | None
) -> None:
    if isinstance(name, Value):
        old: Value | None = item(f, owner, name)
    else:
        old = f.state.get(name) if owner is f.variables else attribute_of(f, owner, name, None)
        is_worked_out = (
            type(value) is Const or not f.catalog.rank_meaning(name) or scenarios.varies(f.program, value)
        )
        value = value if is_worked_out else Unknown(name)  # Its name says more than its source.
    f.flow.stores.append(Store(site, owner, name, old, value, f.path, f.context, written))
    if not isinstance(name, Value) or type(name) is Const:
        f.state[name if owner is f.variables else (owner, name)] = value


def _assign_to(f: Recorder, target: nodes.Expression, value: Value, site: Site, written: Site | None) -> None:
    match target:
        case nodes.Name():
            store(f, f.variables, target.name, value, site, written)
        case nodes.Attribute():
            store(
                f,
                present(f, expressions.evaluate(f, target.owner), target.owner),
                target.name,
                value,
                site,
                written,
            )
        case nodes.Subscript():
            owner = present(f, expressions.evaluate(f, target.owner), target.owner)
            store(f, owner, expressions.evaluate(f, target.key), value, site, written)
        case nodes.Starred():
            _assign_to(f, target.value, value, site, None)
        case nodes.Sequence():
            value = present(f, value, written or site)
            is_exact = nodes.Starred not in map(type, target.items)
            for at, each in enumerate(target.items):
                _assign_to(
                    f, each, item(f, value, Const(at) if is_exact or not at else Unknown()), site, None
                )


@handles(nodes.Assign)
def _assign(f: Recorder, node: nodes.Assign) -> None:
    f.flow.statements += 1
    if node.value is not None:
        value = expressions.evaluate(f, node.value)
        for target in node.targets:
            _assign_to(f, target, value, node, node.value)


@handles(nodes.AugmentedAssign)
def _augment(f: Recorder, node: nodes.AugmentedAssign) -> None:
    _assign_to(f, node.target, term_of(f, terms.ARITHMETIC, node, node.target, node.value), node, None)


@handles(nodes.Evaluate)
def _evaluate(f: Recorder, node: nodes.Evaluate) -> None:
    f.flow.statements += 1
    expressions.evaluate(f, node.value)


@handles(nodes.If)
def _if(f: Recorder, node: nodes.If) -> None:
    statements.EXECUTORS[nodes.If](f, node)
    for key, value in f.state.items():
        if type(value) is Either and len(value.options) > _MOST_OPTIONS:
            f.state[key] = f.note(terms.MERGE, Arguments(node, [each for _, each in value.options]))


@handles(nodes.For, nodes.While)
def _loop(f: Recorder, node: nodes.For | nodes.While) -> None:
    loop = Loop(
        node,
        present(f, expressions.evaluate(f, node.iterable), node.iterable)
        if type(node) is nodes.For
        else None,
    )
    for name in {name for each in statements_in(node.body) for name in bound_by(each)}:
        if f.state.get(name) == NONE:
            f.state[name] = Unknown(name)
            f.flow.placeholders[f.state[name]] = f.variables, name
    with f.inside(loops=(*f.context.loops, loop)):
        statements.repeat(f, node, loop.iterable and Derived("element", (loop.iterable,)))
    statements.run(f, node.otherwise)


@handles(nodes.With)
def _with(f: Recorder, node: nodes.With) -> None:
    managers = list(f.context.managers)
    for expression, target in node.items:
        managers.append(present(f, expressions.evaluate(f, expression), expression))
        if target:
            _assign_to(f, target, managers[-1], node, None)
    with f.inside(managers=tuple(managers)):
        statements.run(f, node.body)


@handles(nodes.Try)
def _try(f: Recorder, node: nodes.Try) -> None:
    swallows = any(nodes.Raise not in map(type, each.body) for each in node.handlers)
    with f.inside(is_caught=f.context.is_caught or swallows):
        statements.EXECUTORS[nodes.Try](f, node)


@handles(nodes.Assert)
def _assert(f: Recorder, node: nodes.Assert) -> None:
    """The other ranks are not meant to come here."""
    test = expressions.evaluate(f, node.test)
    if entering.on_rank(f, f.path):
        f.flow.refused.update(
            (terms.called(each.subject), each.outcome) for each in guards.assuming(test, False) or ()
        )
    if scenarios.varies(f.program, test):
        f.path = guards.both(f.path, guards.assuming(test, True) or ()) or f.path


@handles(nodes.Jump)
def _jump(f: Recorder, node: nodes.Jump) -> None:
    if node.is_break:
        f.flow.breaks.append(Break(node, f.path, f.context))
    statements.EXECUTORS[nodes.Jump](f, node)


@handles(nodes.Delete)
def _delete(f: Recorder, node: nodes.Delete) -> None:
    if type(node.target) is nodes.Subscript:
        f.note(Derived("attribute", (expressions.evaluate(f, node.target.owner),), "pop"), Arguments(node))
