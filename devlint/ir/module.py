"""The summary of one file: its top level at once, and each function when it is first called."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from keyword import iskeyword
from typing import TypeVar

from devlint.ir import nodes
from devlint.ir.nodes import Definition
from devlint.ir.outline import STRINGS, Chunk, Outline
from devlint.ir.outline_imports import read_import
from devlint.ir.pieces import ParsedPiece, Piece
from devlint.ir.python2 import may_be_python2
from devlint.ir.validity import first_fault, has_valid_statements
from devlint.model.sites import Site
from devlint.sources.text.source import Source
from devlint.sources.text.unreadable import UnreadableFile

_SiteT = TypeVar("_SiteT", bound=Site)
_DOTTED = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_CLASS_HEADER = re.compile(r"\s*class[ \t]+\w+[ \t]*(?:\(([\w\s.,]*)\))?[ \t]*:")
_DEF = re.compile(r"def\b")
_CALL = re.compile(r"[\w)][ \t]*\(")
_TABLE = re.compile(rf"\s*([^\W\d]\w*)\s*=\s*\((?![\s(]{{64}})[-.,:()\s{STRINGS}\deE]*")
_LARGE_TABLE = 20_000
"""Characters. A table of literals this long is far past what the walk keeps of a list or a dict."""
_ASSIGNED = re.compile(r"([^\W\d]\w*) = ")
_LONG = 400
_PARSED_WHOLE = 50_000
"""Characters. The tree of a longer file would take too much memory at once."""
_BRACKETS = re.compile(r"[\[\]{}]")


class ModuleSummary:
    def __init__(self, source: Source, label: str, *, use_outline: bool = True) -> None:
        self.source = source
        self.label = label
        self.original: ModuleSummary | None = None
        """The file before a fix that is being tried."""
        self._use_outline = use_outline
        self._unlisted: list[tuple[int, int]] = []
        self._parsed_functions: set[tuple[str, ...]] = set()
        self._definitions: dict[tuple[Definition, ...], dict[str, list[Definition]]] = {}

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.source.code, self.source.blocks)

    @cached_property
    def body(self) -> nodes.Block:
        outline = self.outline
        body: list[nodes.Statement] = []
        for start, end in outline.blocks:
            sure = outline.is_sure(start, end)
            if not (sure and self._use_outline):
                block, valid = self._lower(start, end, "")
                if block is not None and valid:
                    body += block
                    continue
            if not sure or may_be_python2(outline.masked[start:end]):
                body.append(self._unreadable(start))
            body += self._outlined(outline, start, end)
        return tuple(body)

    @cached_property
    def fault(self) -> UnreadableFile | None:
        """The first syntax error in the file."""
        before = self.original.outline if self.original and not self.original.fault else None
        by_statement = self._use_outline and (before or len(self.source.code) > _PARSED_WHOLE)
        return (
            None if by_statement and has_valid_statements(self.outline, before) else first_fault(self.source)
        )

    def parsed_functions(self) -> set[tuple[str, ...]]:
        """The top-level functions and methods whose bodies were parsed with the code around them."""
        while self._unlisted:
            self._parsed_functions.update(self.functions_in(*self._unlisted.pop()))
        return self._parsed_functions

    def functions_in(self, start: int, end: int) -> Iterator[tuple[str, ...]]:
        headers = _DEF.finditer(self.outline.masked, start, end)
        return (self.outline.function_at(each.end()) for each in headers)

    def release(self) -> None:
        """Definitions that wait to be parsed refer back to this. Without them, it is freed at once."""
        vars(self).pop("body", None)
        self._definitions.clear()

    def functions(self, qualified_name: tuple[str, ...]) -> list[tuple[Definition, ...]]:
        """Each function of that name, after the definitions that it is nested in."""
        chains: list[tuple[Definition, ...]] = [()]
        for name in qualified_name:
            chains = [(*chain, found) for chain in chains for found in self._defined_in(chain).get(name, ())]
        return [chain for chain in chains if isinstance(chain[-1], nodes.FunctionDef)]

    def _defined_in(self, chain: tuple[Definition, ...]) -> dict[str, list[Definition]]:
        if chain not in self._definitions:
            by_name = self._definitions[chain] = {}
            for found in _definitions(_body_of(chain[-1]) if chain else self.body):
                by_name.setdefault(found.name, []).append(found)
        return self._definitions[chain]

    def _block(self, start: int, end: int) -> nodes.Block:
        return tuple(self._outlined(self.outline, start, end))

    def _outlined(self, outline: Outline, start: int, end: int) -> list[nodes.Statement]:
        body: list[nodes.Statement] = []
        waiting: list[Chunk] = []
        for chunk in outline.statements(start, end):
            made = self._without_parsing(outline, chunk)
            if made is None:
                waiting.append(chunk)
            else:
                body += self._parsed(waiting)
                body += made
                waiting = []
        return body + self._parsed(waiting)

    def _without_parsing(self, outline: Outline, chunk: Chunk) -> nodes.Block | None:
        if chunk.keyword == "def":
            return self._function(outline, chunk)
        if chunk.keyword == "class":
            return self._class(outline, chunk)
        if outline.is_only_text(chunk):
            return ()
        if chunk.end - chunk.start > _LARGE_TABLE and (
            table := _TABLE.fullmatch(outline.masked, chunk.start, chunk.end)
        ):
            piece = self._trimmed(outline, chunk.start, chunk.end)
            return (
                _sited(
                    nodes.Assign((_sited(nodes.Name(table[1]), piece),), _sited(nodes.Opaque(), piece)), piece
                ),
            )
        assigned = _ASSIGNED.match(outline.masked, chunk.start) if chunk.end - chunk.start > _LONG else None
        if assigned and not any(mark in outline.masked[assigned.end() : chunk.end] for mark in (";", " = ")):
            piece = self._trimmed(outline, chunk.start, chunk.end)
            made = nodes.LongAssign(assigned[1], lambda: tuple(self._parsed([chunk])))
            return (_sited(made, piece),)
        text = outline.masked[chunk.start : chunk.end]
        if "import" in text and (line := read_import(text)):
            return (_sited(nodes.Import(*line), self._trimmed(outline, chunk.start, chunk.end)),)
        return None

    def _parsed(self, chunks: list[Chunk]) -> list[nodes.Statement]:
        """Neighbouring statements are parsed together, unless one of them is broken."""
        if not chunks:
            return []
        block, valid = self._lower(chunks[0].start, chunks[-1].end, chunks[0].indent)
        if block is None and len(chunks) > 1:
            return [statement for chunk in chunks for statement in self._parsed([chunk])]
        return [*([] if valid else [self._unreadable(chunks[0].start)]), *(block or ())]

    def _function(self, outline: Outline, chunk: Chunk) -> nodes.Block | None:
        body = outline.body_start(chunk)
        decorators = self._decorators(outline, chunk)
        if body is None or decorators is None:
            return None
        parameters = outline.masked[chunk.head : body].partition("(")[2]
        may_call = "=" in parameters and _CALL.search(
            _BRACKETS.sub(" ", outline.code[body - len(parameters) : body])
        )
        load = partial(self._code, chunk.head, chunk.end, chunk.indent)
        made = nodes.FunctionDef(chunk.name, decorators, load, bool(may_call))
        return (_sited(made, self._trimmed(outline, chunk.head, body)),)

    def _code(self, start: int, end: int, indent: str) -> nodes.Code | None:
        piece = ParsedPiece(self.source, self.label, start, end, bool(indent))
        block, valid = piece.lower(may_be_quick=self._use_outline)
        code = block[0].code if block and isinstance(block[0], nodes.FunctionDef) else None
        if code is not None and not valid:
            code.body = (self._unreadable(start), *code.body)
        return code

    def _class(self, outline: Outline, chunk: Chunk) -> nodes.Block | None:
        body = outline.body_start(chunk)
        decorators = self._decorators(outline, chunk)
        if body is None or decorators is None:
            return None
        piece = self._trimmed(outline, chunk.head, body)
        header = _CLASS_HEADER.fullmatch(outline.code, chunk.head, piece.end)
        bases = (
            _names([base.strip() for base in (header[1] or "").split(",") if base.strip()], piece)
            if header
            else None
        )
        if bases is None:
            block, _ = self._lower(chunk.head, body, chunk.indent, f"{chunk.indent} pass\n")
            if not block or not isinstance(block[0], nodes.ClassDef):
                return None
            bases = block[0].bases
        members = partial(self._block, body, chunk.end)
        return (_sited(nodes.ClassDef(chunk.name, decorators, bases, members), piece),)

    def _decorators(self, outline: Outline, chunk: Chunk) -> tuple[nodes.Expression, ...] | None:
        if chunk.start == chunk.head:
            return ()
        if outline.masked.count("\n", chunk.start, chunk.head) == 1:
            piece = self._trimmed(outline, chunk.start, chunk.head)
            piece.start += 1
            if plain := _names([outline.code[piece.start : piece.end]], piece):
                return plain
        block, _ = self._lower(chunk.start, chunk.head, chunk.indent, f"{chunk.indent}class _:0\n")
        return block[0].decorators if block and isinstance(block[0], nodes.ClassDef) else None

    def _lower(self, start: int, end: int, indent: str, suffix: str = "") -> tuple[nodes.Block | None, bool]:
        self._unlisted.append((start, end))
        piece = ParsedPiece(self.source, self.label, start, end, bool(indent), suffix)
        return piece.lower(may_be_quick=self._use_outline)

    def _trimmed(self, outline: Outline, start: int, end: int) -> Piece:
        text = outline.masked[start:end]
        return Piece(self.source, self.label, end - len(text.lstrip()), start + len(text.rstrip()))

    def _unreadable(self, offset: int) -> nodes.Statement:
        return _sited(nodes.Unreadable(), Piece(self.source, self.label, offset, offset))


def _definitions(block: nodes.Block) -> Iterator[Definition]:
    """The functions and classes of one scope, whatever conditions they stand under."""
    for statement in block:
        if isinstance(statement, (nodes.FunctionDef, nodes.ClassDef)):
            yield statement
        for nested in nodes.nested_blocks(statement):
            yield from _definitions(nested)


def _body_of(definition: Definition) -> nodes.Block:
    holder = definition if isinstance(definition, nodes.ClassDef) else definition.code
    return holder.body if holder else ()


def _sited(made: _SiteT, piece: Piece) -> _SiteT:
    made.piece = piece
    made.index = 0
    return made


def _names(texts: list[str], piece: Piece) -> tuple[nodes.Expression, ...] | None:
    """Dotted names need no parser. None if any text is something else."""
    made = []
    for text in texts:
        first, *rest = text.split(".")
        if not _DOTTED.fullmatch(text) or iskeyword(first):
            return None
        name: nodes.Expression = _sited(nodes.Name(first), piece)
        for attribute in rest:
            name = _sited(nodes.Attribute(name, attribute), piece)
        made.append(name)
    return tuple(made)
