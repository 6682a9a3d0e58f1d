"""Find the calls that a `try`, or a test or a loop that names the machine, may keep from raising.

A guard cannot tell: it has no loops, and a test may lose its names in a call that is not followed, or
to a caller's arguments.
"""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Step
from devlint.summaries.core.values import Condition, Probe, Unknown
from devlint.summaries.machines import choices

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
        value = getattr(node, "value", None)
        for part in (value, *value.children) if isinstance(value, Site) else ():
            if type(part) is nodes.Comprehension and _names_machine(f, part.clauses):
                yield part.element


def _sheltered_blocks(f: Frame, node: nodes.Statement) -> tuple[nodes.Block, ...]:
    if type(node) is nodes.Try:
        is_caught = any(not each.catches or _CATCH_IT.intersection(each.catches) for each in node.handlers)
        return (node.body, node.otherwise) if is_caught else ()
    if type(node) is nodes.With and not _CATCH_IT.isdisjoint(nodes.names_in(node.items)):
        return (node.body,)  # As under `suppress(RuntimeError)`.
    if type(node) is nodes.If and _names_machine(f, node.test):
        is_plain = type(node.test) is nodes.Call and not node.test.arguments  # Its guard says enough.
        return (node.then,) if is_plain else (node.then, node.otherwise)
    if type(node) is not nodes.For:
        return ()
    counts_cards = any(type(f.state.get(each)) is Probe for each in nodes.names_in(node.iterable))
    return (node.body,) if counts_cards or _names_machine(f, node.iterable) else ()


def _names_machine(f: Frame, part: object) -> bool:
    return any(f.catalog.has_word("machine_test", _name(each)) for each in nodes.walk(part))


def _name(node: Site) -> str:
    if type(node) is nodes.Constant:
        return node.value if isinstance(node.value, str) else ""
    return getattr(node, "name", "")
