"""Evaluate expressions."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Pause
from devlint.summaries.core.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Derived,
    Either,
    Entries,
    Guard,
    Items,
    Layer,
    Library,
    Moved,
    Pending,
    Symbol,
    Tensor,
    Unknown,
    Value,
)
from devlint.summaries.python import access, assignment, calls, names, statements
from devlint.summaries.tensors import operations

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "is": operator.is_, "in": lambda item, holder: item in holder, "not": operator.not_,
    "int": int, "str": str, "float": float,
}  # fmt: skip
"""Those that can be worked out on constants."""
_NEGATED = {"!=": "==", "is not": "is", "not in": "in"}
_NUMBERS = (int, float, bool)
_UNROLLED = 6
"""A comprehension over at most so many known items runs for each."""
_LONGEST_LITERAL = 64
"""A longer list or dict is a table of data, and is unknown."""


def evaluate(f: Frame, node: nodes.Expression) -> Value:
    run = (f.hooks.handlers or EVALUATORS).get(type(node))
    return run(f, node) if run else Unknown()


def _name(f: Frame, node: nodes.Name) -> Value:
    value = f.state.get(node.name)
    if value is not None:
        return guards.narrowed(value, f.path) if type(value) is Either else value
    return Const("__main__") if node.name == "__name__" else names.look_up(f.program, f.scope, node.name)


def negation(value: Value) -> Value:
    if type(value) is Const:
        return FALSE if value.value else TRUE
    return guards.mapped(value, negation) if type(value) is Either else Derived("not", (value,))


def operate(f: Frame, symbol: str, left: Value, right: Value, site: Site | None) -> Value:
    """Without a `site`, it has been checked before and only its value is wanted."""
    if f.hooks.judges_places and site and symbol not in ("is", "is not", "in", "not in"):
        operations.check_operator(f, symbol, left, right, site)
    if symbol in _NEGATED:
        return negation(operate(f, _NEGATED[symbol], left, right, None))
    if type(left) is Either or type(right) is Either:
        return guards.mapped(left, lambda a: guards.mapped(right, lambda b: _operate(f, symbol, a, b)))
    return _operate(f, symbol, left, right)


def _operate(f: Frame, symbol: str, left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const:
        is_cheap = symbol in ("==", "is", "in", "+") or (
            type(left.value) in _NUMBERS and type(right.value) in _NUMBERS and abs(left.value) < 2**64  # type: ignore[arg-type]
        )
        with suppress(ArithmeticError, TypeError, KeyError):
            if is_cheap and len(str(left.value)) < _LONGEST_LITERAL:
                return Const(OPERATORS[symbol](left.value, right.value))
        return Unknown(kind="text" if isinstance(left.value, str) else "number")
    if symbol == "is" and right == NONE and _is_surely_something(left):
        return FALSE
    if symbol in ("is", "in"):
        return access.contains(f, right, left) if symbol == "in" else Derived(symbol, (left, right))
    if symbol == "+" and (type(left) is Layer or (type(left) is Items and type(right) is not Tensor)):
        if type(left) is Items and type(right) is Items and left.is_complete and right.is_complete:
            return _listed([*left.values, *right.values], True, left.kind)
        return assignment.extended(f, left, [access.element(f, right, None)])
    if symbol == "*" and type(left) is Items and type(right) is not Tensor:
        return Items(left.values, False, left.kind)
    return operations.operator_result(f, symbol, left, right)


def _is_surely_something(value: Value) -> bool:
    if type(value) is Derived:
        return value.operator == "rank"
    if type(value) is Library:
        return False
    return type(value) is Moved or not isinstance(value, (Unknown, Symbol, Pending))


def _subscript(f: Frame, node: nodes.Subscript) -> Value:
    owner, key = evaluate(f, node.owner), evaluate(f, node.key)
    operations.check_index(f, owner, key, node)
    return access.item(f, owner, key, node)


def _unary(f: Frame, node: nodes.Unary) -> Value:
    value = evaluate(f, node.operand)
    if node.operator == "not":
        return negation(value)
    return value if node.operator == "await" else operate(f, "*", value, Const(-1), None)


def _choose(f: Frame, test: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    path, found = f.path, []
    for outcome, run in ((True, then), (False, otherwise)):
        guard = guards.assuming(test, outcome)
        if guard is not None and (joined := guards.both(path, guard)) is not None:
            f.path = joined
            found.append((guard, run()))
    f.path = path
    return guards.either(found)


def _logical(f: Frame, node: nodes.Logical) -> Value:
    left = evaluate(f, node.left)

    def right() -> Value:
        return evaluate(f, node.right)

    if node.is_and:
        return _choose(f, left, right, lambda: FALSE)
    is_test = isinstance(node.left, (nodes.Binary, nodes.Unary))
    return _choose(f, left, lambda: TRUE if is_test else guards.narrowed(left, f.path), right)


def _conditional(f: Frame, node: nodes.Conditional) -> Value:
    test = evaluate(f, node.test)
    return _choose(f, test, lambda: evaluate(f, node.then), lambda: evaluate(f, node.otherwise))


def _listed(values: list[Value], is_complete: bool, kind: str) -> Value:
    if len(values) > _LONGEST_LITERAL:
        return Unknown(kind="list")
    return Items(tuple(values), True, kind) if is_complete else assignment.sampled(values, kind)


def _sequence(f: Frame, node: nodes.Sequence) -> Value:
    values, is_complete = [], True
    for each in node.items[: _LONGEST_LITERAL + 1]:
        if type(each) is not nodes.Starred:
            values.append(evaluate(f, each))
        elif type(inner := evaluate(f, each.value)) is Items and inner.is_complete:
            values += inner.values
        else:
            values.append(access.element(f, inner, each))
            is_complete = False
    return _listed(values, is_complete, node.kind)


def _mapping(f: Frame, node: nodes.Mapping) -> Value:
    if len(node.entries) > _LONGEST_LITERAL:
        return Unknown()
    known, others = {}, []
    for key_node, value_node in node.entries:
        key, value = key_node and evaluate(f, key_node), evaluate(f, value_node)
        if type(key) is Const:
            known[key.value] = value
        elif key is None and type(value) is Entries:
            known.update(value.known)
            others += [value.rest] if value.rest else []
        else:
            others.append(value if key else access.item(f, value, Unknown(), None))
    return Entries(known, guards.one_of(others) if others else None)


def _comprehension(f: Frame, node: nodes.Comprehension) -> Value:
    hidden = {name: f.state.get(name) for clause in node.clauses for name in nodes.names_in(clause.target)}
    path = f.path
    values, is_complete = _turns(f, node, 0)
    f.path = path
    for name, value in hidden.items():
        f.state.pop(name, None)
        f.state.update({name: value} if value else {})
    if node.kind != "dict":
        return _listed(values, is_complete, node.kind)
    pairs = [each.values for each in values if type(each) is Items]
    others = [value for key, value in pairs if type(key) is not Const]
    known = {key.value: value for key, value in pairs if type(key) is Const}
    return Entries(known, guards.one_of(others) if others else None)


def _turns(f: Frame, node: nodes.Comprehension, at: int) -> tuple[list[Value], bool]:
    """The elements that the clauses from one on give, and whether those are all."""
    if at == len(node.clauses):
        return [evaluate(f, node.element)], True
    clause, outer = node.clauses[at], f.path
    source = evaluate(f, clause.iterable)
    is_known = type(source) is Items and source.is_complete and len(source.values) <= _UNROLLED and not at
    values, is_complete = [], is_known and not clause.tests
    for item in source.values if type(source) is Items and is_known else [access.element(f, source, node)]:
        assignment.assign(f, clause.target, item, node)
        guard: Guard | None = outer
        for test in clause.tests:
            more = guards.assuming(evaluate(f, test), True)
            guard = None if more is None or guard is None else guards.both(guard, more)
        if guard is not None:
            f.path = guard
            found, are_all = _turns(f, node, at + 1)
            values += found
            f.path, is_complete = outer, is_complete and are_all
    return values, is_complete


def interpolation(f: Frame, node: nodes.Interpolation, *, keeps_parts: bool = False) -> Value:
    parts = [Const(each) if isinstance(each, str) else evaluate(f, each) for each in node.parts]
    if all(type(each) is Const for each in parts):
        return Const("".join(str(each.value) for each in parts if type(each) is Const))
    if keeps_parts:
        return Derived("str", tuple(parts), "joined")
    return (
        Derived("str", (parts[0], parts[-1]), "joined") if type(parts[0]) is Const else Unknown(kind="text")
    )


def _walrus(f: Frame, node: nodes.Walrus) -> Value:
    value = evaluate(f, node.value)
    assignment.assign(f, node.target, value, node)
    return value


def _yield(f: Frame, node: nodes.Yield) -> Value:
    value = evaluate(f, node.value) if node.value else NONE
    f.yields.append(access.element(f, value, node) if node.delegates else value)
    if f.function and "contextmanager" in f.function.decorators:
        if entering.on_rank(f, f.path):  # The body of the `with` runs here, on some ranks.
            entering.note_unseen(f, node)
        f.emit(Pause(site=node))
    return Unknown()


def _opaque(f: Frame, node: nodes.Opaque) -> Value:
    for each in node.parts:
        evaluate(f, each)
    return Unknown(kind="result") if node.parts else Unknown("...", "slice")  # Or a rare literal.


EVALUATORS: dict[type, Callable[[Frame, Any], Value]] = {
    nodes.Name: _name,
    nodes.Constant: lambda f, node: Const(node.value, node),
    nodes.Attribute: lambda f, node: access.attribute(f, evaluate(f, node.owner), node.name, node),
    nodes.Subscript: _subscript,
    nodes.Slice: lambda f, node: access.SLICE,
    nodes.Call: lambda f, node: calls.evaluate(f, node),
    nodes.Binary: lambda f, node: operate(
        f, node.operator, evaluate(f, node.left), evaluate(f, node.right), node
    ),
    nodes.Unary: _unary,
    nodes.Logical: _logical,
    nodes.Conditional: _conditional,
    nodes.Sequence: _sequence,
    nodes.Mapping: _mapping,
    nodes.Comprehension: _comprehension,
    nodes.Interpolation: interpolation,
    nodes.Walrus: _walrus,
    nodes.Yield: _yield,
    nodes.Lambda: lambda f, node: statements.definition(f, node.definition),
    nodes.Opaque: _opaque,
}
