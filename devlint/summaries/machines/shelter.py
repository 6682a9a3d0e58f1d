"""Find the calls that a `try`, or a test or a loop that names the machine, may keep from raising.

A guard cannot tell: it has no loops, and a test may lose its names in a call that is not followed, or
to a caller's arguments.
"""

from collections.abc import Iterator
from typing import TypeVar

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import statements_in, targets_of
from devlint.summaries.core.steps import Step
from devlint.summaries.core.values import Condition, Probe, Unknown
from devlint.summaries.machines import choices
from devlint.summaries.python import classes

_Side = TypeVar("_Side")
SHELTERED = Condition(Unknown("device"), True)
"""In a step's guard. Its name makes it a test of the machine."""
_CATCH_IT = {"AssertionError", "AttributeError", "BaseException", "Exception", "RuntimeError", "TypeError"}


def mark(f: Frame, steps: list[Step]) -> None:
    waiting = [each for each in steps if SHELTERED not in each.guard]
    sheltered = set(nodes.walk(tuple(_sheltered(f, f.scope.body)))) if waiting else ()
    for step in waiting:
        is_inside = (step.trace[0].site if step.trace else step.site) in sheltered
        if is_inside or not choices.is_open_without_cuda(f, step.guard):
            step.guard += (SHELTERED,)


def _sheltered(f: Frame, block: nodes.Block) -> Iterator[object]:
    for node in block:
        whole = _sheltered_blocks(f, node)
        yield from whole
        for each in nodes.nested_blocks(node):
            yield from () if each in whole else _sheltered(f, each)
        for part in nodes.walk(getattr(node, "value", None)):
            if type(part) is nodes.Comprehension and _names_machine(f, part.clauses):
                yield part.element
            elif type(part) is nodes.Conditional and _names_machine(f, part.test):
                yield _sides(part.test, part.then, part.otherwise)
            elif type(part) is nodes.Logical and _names_machine(f, part.left):
                yield part.right


def _sheltered_blocks(f: Frame, node: nodes.Statement) -> tuple[nodes.Block, ...]:
    if type(node) is nodes.Try:
        is_caught = any(not each.catches or _CATCH_IT.intersection(each.catches) for each in node.handlers)
        return (node.body, node.otherwise) if is_caught else ()
    if type(node) is nodes.With and not _CATCH_IT.isdisjoint(nodes.names_in(node.items)):
        return (node.body,)  # As under `suppress(RuntimeError)`.
    if type(node) is nodes.If and _names_machine(f, node.test):
        return _sides(node.test, node.then, node.otherwise)
    if type(node) is nodes.While and _names_machine(f, node.test):
        return (node.body,)
    if type(node) is not nodes.For:
        return ()
    counts_cards = any(type(f.state.get(each)) is Probe for each in nodes.names_in(node.iterable))
    return (node.body,) if counts_cards or _names_machine(f, node.iterable) else ()


def _sides(test: Site, then: _Side, otherwise: _Side) -> tuple[_Side, ...]:
    is_plain = type(test) is nodes.Call and not test.arguments  # Its guard says enough.
    return (then,) if is_plain else (then, otherwise)


def _names_machine(f: Frame, part: object) -> bool:
    return _has_word(f, part) or not _decided_by_machine(f).isdisjoint(_members(part))


def _has_word(f: Frame, part: object) -> bool:
    return any(f.catalog.has_word("machine_test", _name(each)) for each in nodes.walk(part))


def _members(part: object) -> set[str]:
    """The attributes and keys in some code, without those that only lead to another."""
    found = list(nodes.walk(part))
    owners = {each.owner for each in found if type(each) is nodes.Attribute}
    return {_name(each) for each in found if type(each) is not nodes.Name and each not in owners} - {""}


def _decided_by_machine(f: Frame) -> set[str]:
    """The members that the constructor sets, or refuses, by asking about the machine."""
    cls = f.own.cls if f.own else None
    constructor = cls and classes.method(f.program, cls, classes.CONSTRUCTOR)

    def find() -> set[str]:
        decided: list[object] = []
        for node in statements_in(constructor.scope.body) if constructor else ():
            if type(node) is nodes.If and _asks(f, node.test):
                inside = list(statements_in((node,)))
                targets = [target for each in inside for target in targets_of(each)]
                decided += [node.test] if nodes.Raise in map(type, inside) else targets
            elif type(node) is nodes.Assert and _asks(f, node.test):
                decided.append(node.test)
            elif type(node) is nodes.Assign and _asks(f, node.value):
                is_setting = any(each.keyword for each in getattr(node.value, "arguments", ()))
                decided += () if is_setting else node.targets  # A loader is there, whether or not it pins.
        return _members(tuple(decided)) - {"type"}

    return f.program.memo(("decided by the machine", constructor), find)


def _asks(f: Frame, part: object) -> bool:
    """It has a probe, or compares something of the machine. A move does neither."""
    return any(
        _has_word(f, each)
        for each in nodes.walk(part)
        if (type(each) is nodes.Binary and each.operator in ("==", "!=", "in"))
        or (type(each) is nodes.Call and _name(each.callee) in ("is_available", "device_count"))
    )


def _name(node: Site) -> str:
    if type(node) is nodes.Constant:
        return node.value if isinstance(node.value, str) else ""
    return getattr(node, "name", "")
