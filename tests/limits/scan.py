"""Find the numbers in the source that could be limits."""

import ast
from collections.abc import Iterator
from pathlib import Path

_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_BOUNDING = ("range", "islice", "min", "deque", "nlargest", "nsmallest", "_replace")


def numbers_in(file: Path) -> set[str]:
    """Each constant that holds a number, and as `name()` each function with a bare bound."""
    return set(_in_block(ast.parse(file.read_text("utf-8")).body))


def _in_block(block: list[ast.stmt], least: int = 1) -> Iterator[str]:
    for node in block:
        if isinstance(node, ast.ClassDef):
            yield from _in_block(node.body, least=3)
        elif isinstance(node, ast.FunctionDef) and any(map(_is_bound, ast.walk(node))):
            yield f"{node.name}()"
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if _is_number(node.value, least) or _has_numbers(node.value):
                yield from (each.id for each in ast.walk(target) if isinstance(each, ast.Name))


def _is_number(node: ast.AST | None, least: int = 3) -> bool:
    """Code compares with 0, 1 and 2 all the time, to tell one from several."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        return True
    if isinstance(node, ast.BinOp):
        return _is_number(node.left, least) or _is_number(node.right, least)
    if isinstance(node, ast.UnaryOp):
        return _is_number(node.operand, least)
    return isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value >= least


def _has_numbers(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return any(map(_is_number, (*node.args, *(each.value for each in node.keywords))))
    return any(map(_is_number, getattr(node, "elts", None) or getattr(node, "values", ())))


def _is_bound(node: ast.AST) -> bool:
    match node:
        case ast.Compare() if any(isinstance(each, _ORDER) for each in node.ops):
            return any(map(_is_number, (node.left, *node.comparators)))
        case ast.Slice():
            return _is_number(node.lower) or _is_number(node.upper)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _BOUNDING:
            return _has_numbers(node)
        case ast.arguments():
            return any(map(_is_number, (*node.defaults, *node.kw_defaults)))
    return False
