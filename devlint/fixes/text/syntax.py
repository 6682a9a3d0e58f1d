"""libcst trees of single statements, with positions that hold in the real text.

Only what a fix looks at is parsed, so code that libcst cannot handle elsewhere in the file is harmless.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property
from weakref import WeakKeyDictionary

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from devlint.fixes.text.document import Document
from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.statements import Statement
from devlint.model.spans import Span

# What goes before and after a clause's header so that it parses alone.
_COMPLETIONS = {
    "": ("", ""),
    "@": ("", "\ndef _(): pass"),
    "elif": ("if _: pass\n", " pass"),
    "else": ("if _: pass\n", " pass"),
    "try": ("", " pass\nfinally: pass"),
    "except": ("try: pass\n", " pass"),
    "finally": ("try: pass\n", " pass"),
    "match": ("", "\n case _: pass"),
    "case": ("match _:\n ", " pass"),
}
_MAX_TOKENS = 4000  # libcst's parser overflows the stack on long chains of operators.
_TOKEN = re.compile(r'\w+|"+|[^\s#]')
_TREES: "WeakKeyDictionary[Document, dict[Statement, Tree]]" = WeakKeyDictionary()


class Tree:
    def __init__(self, document: Document, statement: Statement) -> None:
        self.statement = statement
        before, after = _COMPLETIONS.get(statement.keyword, ("", " pass"))
        self._text = f"{before}{document.text[statement.start : statement.header_end]}{after}\n"
        self._shift = statement.start - len(before)
        where = f"line {document.source.locate(_point(document, statement)).line}"
        if len(_TOKEN.findall(document.code_of(statement))) > _MAX_TOKENS:
            raise CannotFix(f"the statement on {where} is too long to rewrite")
        try:
            self._module = cst.parse_module(self._text)
        except (cst.ParserSyntaxError, cst.CSTValidationError):
            raise CannotFix(f"the statement on {where} cannot be parsed") from None
        first = self._module.body[0]
        self.root: cst.CSTNode = first.body[0] if isinstance(first, cst.SimpleStatementLine) else first

    def range(self, node: cst.CSTNode) -> tuple[int, int]:
        """Offsets in the document, without the node's own parentheses."""
        found = self._positions[node]
        start = self._printed_starts[found.start.line - 1] + found.start.column
        end = self._printed_starts[found.end.line - 1] + found.end.column
        if self._printed != self._text:
            # Printing drops some whitespace, so count the other characters to find the real place.
            printed, real = _ink(self._printed), _ink(self._text)
            if len(printed) != len(real):
                raise CannotFix("the statement's layout cannot be followed")
            start, end = real[bisect_left(printed, start)], real[bisect_left(printed, end) - 1] + 1
        return start + self._shift, end + self._shift

    def outer_range(self, node: cst.BaseExpression) -> tuple[int, int]:
        """Offsets with the node's own parentheses."""
        if node.lpar:
            return self.range(node.lpar[0])[0], self.range(node.rpar[-1])[1]
        return self.range(node)

    def expression_at(self, start: int, end: int) -> cst.BaseExpression:
        for node in walk(self.root):
            if isinstance(node, cst.BaseExpression) and (start, end) in (
                self.range(node),
                self.outer_range(node),
            ):
                return node
        raise CannotFix("the code is not where it was expected")

    @cached_property
    def _positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return MetadataWrapper(self._module, unsafe_skip_copy=True).resolve(PositionProvider)

    @cached_property
    def _printed(self) -> str:
        return self._module.code

    @cached_property
    def _printed_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self._printed))]


def parse(document: Document, statement: Statement) -> Tree:
    trees = _TREES.setdefault(document, {})
    if statement not in trees:
        trees[statement] = Tree(document, statement)
    return trees[statement]


def find_expression(document: Document, span: Span) -> tuple[Tree, cst.BaseExpression]:
    if document.is_magic(span.line):
        raise CannotFix("it is written as a notebook magic")
    tree = parse(document, document.statement_of(span))
    return tree, tree.expression_at(*document.offsets(span))


def find_call(document: Document, span: Span) -> tuple[Tree, cst.Call]:
    tree, node = find_expression(document, span)
    if not isinstance(node, cst.Call):
        raise CannotFix("it is not written as a plain call")
    return tree, node


def walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def dotted_name(node: cst.CSTNode | None) -> str:
    """`a.b.c`, or nothing for any other expression."""
    parts = []
    while isinstance(node, cst.Attribute):
        parts.append(node.attr.value)
        node = node.value
    return ".".join([node.value, *reversed(parts)]) if isinstance(node, cst.Name) else ""


def string_value(node: cst.CSTNode) -> str | None:
    """The value of a plain string literal."""
    if not isinstance(node, cst.SimpleString) or "b" in node.prefix:
        return None
    if "\\" in node.raw_value and "r" not in node.prefix:
        return None
    return node.raw_value


def _ink(text: str) -> list[int]:
    return [found.start() for found in re.finditer(r"[^\s\\]", text)]


def _point(document: Document, statement: Statement) -> Span:
    line = document.first_line(statement)
    return Span(document.source.path, line, 0, line, 0)
