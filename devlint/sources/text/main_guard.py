"""Whether the condition of an `if` asks if its file is run as a script."""

import ast
import warnings
from enum import Enum


class MainTest(Enum):
    NONE = "none"
    GUARD = "guard"
    """`__name__ == "__main__"`, either way round, or with `is` or `in`."""
    NARROWED = "narrowed"
    """A guard `and` some other condition."""
    OTHER = "other"
    """It asks, but its block can run on import too, as with `!=` or `or`."""

    @property
    def guards(self) -> bool:
        return self is MainTest.GUARD or self is MainTest.NARROWED


def main_test(condition: ast.expr) -> MainTest:
    if isinstance(condition, ast.Compare):
        sides = (condition.left, condition.comparators[0])
        if any(isinstance(side, ast.Name) and side.id == "__name__" for side in sides) and _names_main(
            condition
        ):
            return (
                MainTest.GUARD if isinstance(condition.ops[0], (ast.Eq, ast.Is, ast.In)) else MainTest.OTHER
            )
    elif isinstance(condition, ast.BoolOp):
        if parts := [part for part in map(main_test, condition.values) if part is not MainTest.NONE]:
            narrows = isinstance(condition.op, ast.And) and any(part.guards for part in parts)
            return MainTest.NARROWED if narrows else MainTest.OTHER
    elif isinstance(condition, ast.UnaryOp) and main_test(condition.operand) is not MainTest.NONE:
        return MainTest.OTHER
    return MainTest.NONE


def main_test_of(header: str) -> MainTest:
    """The same for the text of a statement's header, up to and with its colon."""
    if "__name__" not in header or not header.startswith("if"):
        return MainTest.NONE
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statement = ast.parse(f"{header.rstrip()} pass").body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return MainTest.NONE
    return main_test(statement.test) if isinstance(statement, ast.If) else MainTest.NONE


def _names_main(condition: ast.expr) -> bool:
    return any(isinstance(node, ast.Constant) and node.value == "__main__" for node in ast.walk(condition))
