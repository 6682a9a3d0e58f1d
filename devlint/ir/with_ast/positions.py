"""The positions that libcst would give to the nodes of Python's own parser."""

import ast
import re
from functools import cached_property
from itertools import accumulate
from typing import Any

from devlint.ir.lowering import Range, Ranges, header_end
from devlint.ir.outline import quick_mask
from devlint.ir.with_ast.expressions import Node, Part

_DEF = re.compile(r"def[\s\\]+")
_OPERATOR_AFTER = re.compile(r"(?:[\s\\]*\))*")
_DEL = re.compile(r"del[\s\\]*")


class Positions:
    def __init__(self, code: str) -> None:
        self._code = code
        self._lines = code.split("\n")

    def of(self, node: Node, statement: Node) -> Ranges:
        span = self._header(node)
        shown = span
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            _, _, line, end = self._whole(node.func)
            shown = (line, end - len(node.func.attr), *span[2:]) if line > span[0] else span
        return span, self._header(statement), shown

    def _header(self, node: Node) -> Range:
        if isinstance(node, Part):
            return self._part(node)
        span = self._whole(node)
        if isinstance(node, ast.Tuple | ast.GeneratorExp):
            return self._without_parentheses(span)
        if not isinstance(node, ast.stmt) or not (body := getattr(node, "body", None)):
            return span
        first = next(iter(getattr(body[0], "decorator_list", ())), body[0])
        line, column, _, _ = self._whole(first)
        if first is body[0] and self._lines[line - 1][:column].strip():  # `if a: b`
            return span
        return *span[:2], *header_end(self._lines, span[0], line)

    def _whole(self, node: Any) -> Range:
        line, end_line = node.lineno, node.end_lineno
        return (
            line,
            self._column(line, node.col_offset),
            end_line,
            self._column(end_line, node.end_col_offset),
        )

    def _column(self, line: int, byte: int) -> int:
        text = self._lines[line - 1]
        return byte if text.isascii() else len(text.encode()[:byte].decode(errors="replace"))

    def _part(self, part: Part) -> Range:
        start, end = self._offsets(self._whole(part.whole))
        if part.kind == "operands":
            end = _end_of(_OPERATOR_AFTER, self._masked, self._offsets(self._whole(part.last))[1])
        elif part.kind == "targets":
            start = _end_of(_DEL, self._code, start)
        else:
            start = _end_of(_DEF, self._code, start)
            end = start + len(part.whole.name)
        return *self._point(start), *self._point(end)

    def _without_parentheses(self, span: Range) -> Range:
        start, end = self._offsets(span)
        if self._code[start] != "(":
            return span
        text = quick_mask(self._code[start:end])  # By itself, since it may lie in an f-string.
        depths = accumulate((mark == "(") - (mark == ")") for mark in text[:-1])
        if 0 in depths or not (inner := text[1:-1]).strip():  # `(a), (b)`
            return span
        start += 1
        return *self._point(end - 1 - len(inner.lstrip())), *self._point(start + len(inner.rstrip()))

    def _offsets(self, span: Range) -> tuple[int, int]:
        return self._starts[span[0] - 1] + span[1], self._starts[span[2] - 1] + span[3]

    def _point(self, offset: int) -> tuple[int, int]:
        return self._code.count("\n", 0, offset) + 1, offset - self._code.rfind("\n", 0, offset) - 1

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    @cached_property
    def _masked(self) -> str:
        """Without comments, but with the brackets as they are."""
        return "".join(
            old if new == ")" else new for old, new in zip(self._code, quick_mask(self._code), strict=True)
        )


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.search(text, start)
    return found.end() if found else start
