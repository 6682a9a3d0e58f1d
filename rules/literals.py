"""What a statement's own text shows, whoever runs it. A safe fix may rest on nothing else."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from devlint.rule_api import Site

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_RUN_LATER = (ast.GeneratorExp, ast.AsyncFunctionDef)
"""What these raise comes out where they are consumed, which may be under a handler."""


def without_comment(text: str) -> str:
    """A value without the comment that `%env` keeps in it."""
    return re.split(r"\s#", text, maxsplit=1)[0].rstrip() if "#" in text else text


def taker_of(literal: Site) -> str:
    """The imported name that a literal is written straight into, such as `torch.device`, or nothing.

    It is an argument of that function, an entry of a dict that is one, or is assigned to an item of it.
    """
    parents = _parents(literal.piece.code)
    node = _node_at(literal)
    if node is None or any(isinstance(each, (ast.Name, ast.Call)) for each in ast.walk(node)):
        return ""
    if any(isinstance(each, _RUN_LATER) for each in _around(literal, node)):
        return ""
    taker = parents[node]
    if isinstance(taker, ast.keyword) or (isinstance(taker, ast.Dict) and None not in taker.keys):
        taker = parents[taker]
    match taker:
        case ast.Call(func=named) | ast.Assign(targets=[ast.Subscript(value=named)]):
            root, dot, rest = ast.unparse(named).partition(".")
            meanings = {meaning for each in parents for meaning in _bound_by(each, root)}
            return meanings.pop() + dot + rest if len(meanings) == 1 and "" not in meanings else ""
    return ""


def is_called_on_parameter(call: Site) -> bool:
    """Then each caller chooses whose method it is."""
    node, root = _node_at(call), re.split(r"\W", call.text, maxsplit=1)[0]
    if node is None:
        return True
    signatures = (each.args for each in _around(call, node) if isinstance(each, _FUNCTIONS))
    return any(_bound_by(each, root) for signature in signatures for each in ast.walk(signature))


def _around(site: Site, node: ast.AST) -> Iterator[ast.AST]:
    parents = _parents(site.piece.code)
    while node in parents:
        yield (node := parents[node])


@lru_cache(maxsize=1)
def _parents(code: str) -> dict[ast.AST, ast.AST]:
    """Empty for syntax that is newer than the running Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def _node_at(site: Site) -> ast.AST | None:
    span, code = site.span, site.piece.code
    # Python counts a column in bytes.
    column = len(
        site.piece.text(span._replace(column=0, end_line=span.line, end_column=span.column)).encode()
    )
    starting = (
        each
        for each in _parents(code)
        if isinstance(each, ast.expr) and (each.lineno, each.col_offset) == (span.line, column)
    )
    return next((each for each in starting if ast.get_source_segment(code, each) == site.text), None)


def _bound_by(node: ast.AST, name: str) -> list[str]:
    """What a node makes the name stand for: a dotted name for an import, and "" for anything else."""
    match node:
        case ast.Import(names=names):
            bound = (
                (each.asname, each.name) if each.asname else (each.name.partition(".")[0],) * 2
                for each in names
            )
            return [module for alias, module in bound if alias == name]
        case ast.ImportFrom(module=module, names=names, level=level):
            taken = (each.name for each in names if (each.asname or each.name) == name)
            return [f"{'.' * level}{module}.{each}" for each in taken]
        case (
            ast.Name(id=other, ctx=ast.Store())
            | ast.arg(arg=other)
            | ast.FunctionDef(name=other)
            | ast.ClassDef(name=other)
        ):
            return [""] if other == name else []
    return []
