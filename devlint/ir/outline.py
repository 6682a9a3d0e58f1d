"""Cut Python text into statements without parsing it.

The outline only tells the parser what it may skip. Where the text defeats it, it says so, and the whole block
is parsed.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, lru_cache

_STRING_OR_COMMENT = re.compile(
    r'''("""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'''
    r"""|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"""
    r'''|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'''
    r"""|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
    r"|#[^\n]*)",
    re.DOTALL,
)
_SHORT_STRING, _LONG_STRING = "`", "\x01"
STRINGS = _SHORT_STRING + _LONG_STRING
"""What fills strings in masked text: one of a line, and one of several. Spaces fill a comment."""
_ROUND = str.maketrans("[{]}", "(())")
_DEFINITION = re.compile(r"(?:async[ \t]+)?(def|class)[ \t]+(\w+)")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
COMPOUND = re.compile(r"(?:async|class|def|elif|else|except|finally|for|if|try|while|with|match|case)\b")
_COLON_AT_LINE_END = re.compile(r":[ \t]*\n")
_WORD = re.compile(r"\w")
_NO_USE = re.compile(r"(?:\w|\b(?:def|class)[ \t]+)\Z")
_INDENT = re.compile(r"^[ \t\f]*(?=[^ \t\f\n])", re.MULTILINE)
NUMBER_LINE = r"\n(\w+(?:: \w+)? = (?:-?\d[\w.]*(?:-\d+)?|True|False|None) *(?:#.*)?)(?=\r?\n)"
"""One that gives a global a number, a truth value or None."""
_NUMBER_LINE = re.compile(NUMBER_LINE)


def quick_mask(code: str) -> str:
    """The same text with strings and comments filled in, and every bracket made round.

    One regular expression, for speed: it misreads an f-string that nests its own quotes, and leaves the
    quote of a string that never closes. `lexing.exact_mask` has other fillers.
    """
    parts = _STRING_OR_COMMENT.split(code)
    parts[1::2] = [
        (" " if part[0] == "#" else _LONG_STRING if "\n" in part else _SHORT_STRING) * len(part)
        for part in parts[1::2]
    ]
    return "".join(parts).translate(_ROUND)


@lru_cache(maxsize=64)
def _line_starts(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n\f*{indent}(?=[^ \t\f\n)])")


def header_start(text: str, offset: int) -> int:
    """Where the last `def` before an offset stands, or 0."""
    while (offset := text.rfind("def ", 0, offset)) > 0 and not text[offset - 1].isspace():
        pass  # It ends a name, as in `typedef `.
    return max(offset, 0)


class Chunk:
    """One statement with all that it holds. Offsets are into the outline's text."""

    __slots__ = ("end", "head", "indent", "keyword", "name", "start")

    def __init__(self, start: int, head: int, end: int, indent: str, keyword: str, name: str) -> None:
        self.start = start
        """The start of its first line."""
        self.head = head
        """The start of the first line after its decorators."""
        self.end = end
        self.indent = indent
        self.keyword = keyword
        """`def`, `class` or empty."""
        self.name = name


class Outline:
    def __init__(self, code: str, blocks: tuple[tuple[int, int], ...]) -> None:
        self.code = code
        self.masked = quick_mask(code) if len(blocks) <= 1 else "".join(map(quick_mask, _cut(code, blocks)))
        self.blocks = list(_offsets(code, blocks))
        self._members: dict[int, list[Chunk]] = {}

    def is_sure(self, start: int, end: int) -> bool:
        """Whether strings close and brackets balance, so that statement boundaries can be trusted."""
        masked = self.masked
        if masked.find('"', start, end) >= 0 or masked.find("'", start, end) >= 0:
            return False
        first = _INDENT.search(masked, start, end)
        flush = first is None or not first[0].strip("\f")
        return flush and masked.count("(", start, end) == masked.count(")", start, end)

    def statements(self, start: int, end: int, *, join_clauses: bool = True) -> list[Chunk]:
        """The statements of the block between two line starts."""
        masked = self.masked
        first = _INDENT.search(masked, start, end)
        if first is None:
            return []
        indent = first[0].rpartition("\f")[2]
        lines = [(first.start(), first.end())]
        depth, counted = 0, first.end()
        for found in _line_starts(indent).finditer(masked, counted, end):
            at = found.start()
            depth += masked.count("(", counted, at) - masked.count(")", counted, at)
            counted = at
            if (
                depth <= 0
                and masked[at - 1] != "\\"
                and not (join_clauses and _CLAUSE.match(masked, found.end()))
            ):
                lines.append((at + 1, found.end()))
        chunks: list[Chunk] = []
        decorated: int | None = None
        for (line, word), (stop, _) in zip(lines, [*lines[1:], (end, end)], strict=True):
            if masked[word] == "@" and stop < end:
                decorated = line if decorated is None else decorated
                continue
            named = _DEFINITION.match(masked, word)
            keyword, name = named.groups() if named else ("", "")
            chunks.append(Chunk(line if decorated is None else decorated, line, stop, indent, keyword, name))
            decorated = None
        return chunks

    def body_start(self, chunk: Chunk) -> int | None:
        """Where the indented body of a compound statement starts."""
        masked = self.masked
        depth, counted = 0, chunk.head
        for colon in _COLON_AT_LINE_END.finditer(masked, chunk.head, chunk.end):
            depth += masked.count("(", counted, colon.start()) - masked.count(")", counted, colon.start())
            counted = colon.start()
            if depth == 0:
                return colon.end()
        return None

    def is_prose(self, offset: int) -> bool:
        """Whether the word at an offset lies in a comment, or in a string of several lines."""
        return self.masked[offset] in (" ", _LONG_STRING)

    def is_only_text(self, chunk: Chunk) -> bool:
        """Whether a statement is a docstring, or a string used as a comment."""
        return not self.masked[chunk.start : chunk.end].lstrip().lstrip("rRuU").strip(f"{STRINGS} \t\n")

    def uses(self, name: str, following: str = "") -> Iterator[int]:
        """Where the code has a name, or with a dot before it an attribute, other than to define it."""
        masked, at = self.masked, -1
        while (at := masked.find(name + following, at + 1)) >= 0:
            is_whole = not _WORD.match(masked, at + len(name))
            if is_whole and (name[0] == "." or not _NO_USE.search(masked, max(0, at - 12), at)):
                yield at

    def users(
        self, name: str, unit_at: Callable[[int], tuple[str, ...]] | None = None
    ) -> set[tuple[str, ...]]:
        """The functions with a use. A bare name at the top level is mostly in an import, so it is none."""
        found = (((unit_at or self.function_at)(at), at + len(name)) for at in self.uses(name))
        return {each for each, end in found if each or self.masked.startswith(("(", "."), end)}

    def function_at(self, offset: int) -> tuple[str, ...]:
        """The qualified name of the innermost function around an offset.

        Empty for code that runs on import.
        """
        names: list[str] = []
        function = 0
        chunks = self._top_level
        while (index := bisect_right(chunks, offset, key=lambda chunk: chunk.start) - 1) >= 0:
            chunk = chunks[index]
            compound = chunk.keyword or COMPOUND.match(self.masked[chunk.head : chunk.head + 200].lstrip())
            if offset >= chunk.end or offset < chunk.head or not compound:
                break
            body = self.body_start(chunk)
            if chunk.keyword:
                names.append(chunk.name)
                function = len(names) if chunk.keyword == "def" else function
            if body is None or offset < body:
                break
            chunks = self._inside(body, chunk)
        return tuple(names[:function])

    @cached_property
    def bodies(self) -> dict[tuple[str, ...], list[tuple[int, int]]]:
        """Where the body of each top-level function and method lies, by its qualified name."""
        found: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        pending: list[tuple[tuple[str, ...], list[Chunk]]] = [((), self._top_level)]
        for outer, chunks in pending:  # The list grows.
            for chunk in chunks:
                is_compound = chunk.keyword or COMPOUND.match(self.masked, chunk.head + len(chunk.indent))
                body = self.body_start(chunk) if is_compound else None
                name = (*outer, chunk.name) if chunk.keyword else outer
                if body is not None and chunk.keyword == "def":
                    found.setdefault(name, []).append((body, chunk.end))
                elif body is not None:
                    pending.append((name, self._inside(body, chunk)))
        return found

    @property
    def searched(self) -> "Outline":
        """The same with each `NUMBER_LINE` left blank, so that a search outlasts edits to those."""
        return self._without_numbers or self

    @cached_property
    def _without_numbers(self) -> "Outline | None":
        spans = [each.span(1) for each in _NUMBER_LINE.finditer(self.masked)]
        if not spans:
            return None
        _ = self.bodies  # The copy shares what this works out.
        made = copy(self)
        made.code, made.masked = _blanked(self.code, spans), _blanked(self.masked, spans)
        return made

    @cached_property
    def outside_functions(self) -> list[tuple[int, int]]:
        """The stretches between their definitions."""
        found, done = [], 0
        for start, end in sorted(span for spans in self.bodies.values() for span in spans):
            found.append((done, header_start(self.masked, start)))
            done = end
        return [*found, (done, len(self.masked))]

    def _inside(self, body: int, chunk: Chunk) -> list[Chunk]:
        if body not in self._members:
            self._members[body] = self.statements(body, chunk.end, join_clauses=False)
        return self._members[body]

    @cached_property
    def _top_level(self) -> list[Chunk]:
        return [
            chunk for start, end in self.blocks for chunk in self.statements(start, end, join_clauses=False)
        ]


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    parts, done = list[str](), 0
    for start, end in spans:
        parts += text[done:start], " " * (end - start)
        done = end
    return "".join(parts) + text[done:]


def _offsets(code: str, blocks: tuple[tuple[int, int], ...]) -> Iterator[tuple[int, int]]:
    if len(blocks) <= 1:
        yield 0, len(code)
        return
    starts = [0, *(found.end() for found in re.finditer("\n", code))]
    for first, last in blocks:
        yield starts[first - 1], starts[min(last, len(starts) - 1)]


def _cut(code: str, blocks: tuple[tuple[int, int], ...]) -> Iterator[str]:
    """The text in parts that end with each block, so that an open string cannot run into the next cell."""
    done = 0
    for _, end in _offsets(code, blocks):
        yield code[done:end]
        done = max(done, end)
    yield code[done:]
