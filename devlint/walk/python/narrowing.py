"""Narrow a variable inside a branch: drop the alternatives that the branch's condition rules out.

Each alternative's guard usually does that, but guards are truncated where many paths led to a value.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.values import Cell, Choice, Const, Value
from devlint.walk.python import names, operators

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_COMPARISONS = ("==", "!=", "is", "is not", "in", "not in")


def after(w: "Walker", test: nodes.Expression, outcome: bool) -> None:
    if isinstance(test, nodes.Unary) and test.operator == "not":
        after(w, test.operand, not outcome)
    elif isinstance(test, nodes.Logical):
        for part in (test.left, test.right) if test.is_and == outcome else ():
            after(w, part, outcome)
    elif not isinstance(test, nodes.Binary):
        _keep(w, test, outcome, lambda value: value)
    elif test.operator in _COMPARISONS and _is_literal(test.right):
        symbol, right = test.operator, test.right
        _keep(w, test.left, outcome, lambda left: operators.binary(w, symbol, left, w.evaluate(right), test))


def _is_literal(node: nodes.Expression) -> bool:
    parts = node.items if isinstance(node, nodes.Sequence) else (node,)
    return all(isinstance(part, nodes.Constant) for part in parts)


def _keep(w: "Walker", place: nodes.Expression, outcome: bool, answer: Callable[[Const], Value]) -> None:
    holder: Value = w.frame.scope
    if isinstance(place, nodes.Attribute) and isinstance(place.owner, nodes.Name):
        holder = names.read(w, place.owner.name)
    elif not isinstance(place, nodes.Name):
        return
    if not isinstance(holder, Cell) or not isinstance(value := w.store.get(holder, place.name), Choice):
        return
    # What only this path rules out would come back after the join, once its guard is truncated.
    value = whole if isinstance(whole := holder.slots.get(place.name), Choice) else value

    def is_ruled_out(option: Value) -> bool:
        result = answer(option) if isinstance(option, Const) else None
        return isinstance(result, Const) and bool(result.value) != outcome

    kept = tuple(each for each in value.options if not is_ruled_out(each[1]))
    if 0 < len(kept) < len(value.options):
        w.store.set(holder, place.name, Choice(kept) if len(kept) > 1 else kept[0][1])
