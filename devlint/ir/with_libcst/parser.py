"""The one place that gives text to libcst."""

import re
from collections.abc import Callable
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from devlint.ir import nodes
from devlint.ir.limits import exceeded_limit
from devlint.ir.lowering import Range, Ranges, header_end
from devlint.ir.python2 import as_python3
from devlint.ir.with_libcst.statements import Lowerer
from devlint.model.sites import Parsed

_NOISE = re.compile(r"^(?:parser|tokenizer) error: | at byte range \d+\.\.\d+$")


class SyntaxFault(NamedTuple):
    line: int
    column: int
    cause: str


def syntax_fault(code: str) -> SyntaxFault | None:
    tree = _parse(code)
    if isinstance(tree, cst.Module):
        return None
    repaired = as_python3(code)
    still = tree if repaired == code else _parse(repaired)
    if isinstance(still, cst.Module) or still.line > tree.line:
        return tree._replace(
            cause="it uses syntax that Python 3.7 and later reject (Python 2, or `async` as a name)"
        )
    return tree


def lower(code: str, piece: Parsed) -> tuple[nodes.Block | None, bool]:
    """The summary of a text, if it can be had, and whether the text was valid as it stood."""
    tree, valid = _parse_or_repair(code)
    return None if tree is None else Lowerer(piece, None).block(tree.body), valid


def ranges(code: str, piece: Parsed) -> Callable[[int], Ranges] | None:
    """The ranges of a site, by its number. None if `lower` would give no summary."""
    tree, _ = _parse_or_repair(code)
    if tree is None:
        return None
    record: list[tuple[cst.CSTNode, cst.CSTNode]] = []
    Lowerer(piece, record).block(tree.body)
    positions = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
    lines = code.split("\n")

    def point(line: int, column: int) -> tuple[int, int]:
        """libcst does not count a form feed before a statement."""
        text = lines[line - 1]
        return line, column + (len(text) - len(text.lstrip("\f")) if text.strip() else 0)

    def whole(node: cst.CSTNode) -> Range:
        if isinstance(node, cst.Tuple) and not node.elements:  # Without its parentheses, nothing is left.
            return *whole(node.lpar[-1])[:2], *whole(node.rpar[0])[2:]
        found = positions[node]
        return *point(found.start.line, found.start.column), *point(found.end.line, found.end.column)

    def header(node: cst.CSTNode) -> Range:
        line, column, end_line, end_column = whole(node)
        body = node.cases[0] if isinstance(node, cst.Match) else getattr(node, "body", None)
        if not isinstance(node, cst.BaseCompoundStatement) or not isinstance(
            body, cst.IndentedBlock | cst.MatchCase
        ):
            return line, column, end_line, end_column
        first = body.body[0] if isinstance(body, cst.IndentedBlock) else body
        first = next(iter(getattr(first, "decorators", ())), first)
        return line, column, *header_end(lines, line, whole(first)[0])

    def shown(node: cst.CSTNode, span: Range) -> Range:
        if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
            line, column, _, _ = whole(node.func.attr)
            return (line, column, *span[2:]) if line > span[0] else span
        return span

    headers = {statement: header(statement) for statement in {statement for _, statement in record}}
    own = [headers.get(node) or whole(node) for node, _ in record]
    return [
        (span, headers[statement], shown(node, span))
        for span, (node, statement) in zip(own, record, strict=True)
    ].__getitem__


def _parse_or_repair(code: str) -> tuple[cst.Module | None, bool]:
    tree = _parse(code)
    if isinstance(tree, cst.Module):
        return tree, True
    tree = _parse(as_python3(code))
    return tree if isinstance(tree, cst.Module) else None, False


def _parse(code: str) -> cst.Module | SyntaxFault:
    if limit := exceeded_limit(code):
        return SyntaxFault(code.count("\n", 0, limit[0]) + 1, 0, f"{limit[1]}, which is past devlint's limit")
    try:
        return cst.parse_module(code)
    except cst.ParserSyntaxError as error:
        return SyntaxFault(error.raw_line, error.raw_column, f"syntax error: {_NOISE.sub('', error.message)}")
    except (cst.CSTValidationError, ValueError) as error:
        return SyntaxFault(1, 0, f"syntax error: {error}")
