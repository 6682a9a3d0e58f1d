"""Tell what an edit touches, and whether all that the index says of the file stays true."""

import re
from collections.abc import Iterable
from typing import Protocol

from devlint.index.effects import Vocabulary
from devlint.index.texts import FileText
from devlint.ir.fingerprints import Hunk, short_hash
from devlint.ir.layout import Stretch, has_call, mentioned
from devlint.ir.module import ModuleSummary
from devlint.ir.outline import STRINGS, Chunk
from devlint.ir.with_ast.parser import is_plainly_valid
from devlint.model.entries import ALL_NAMES, ALL_WORDS, INDEX, QualifiedName, Reading, blocks_around

_WORD = re.compile(r"\w+")
_TELLING = frozenset({"self", "super", "getattr", "globals", "yield"})
"""Naming one of these changes what a function may reach, or what calling it does."""
_INDIRECT = re.compile(r"import|\bdef |\bclass |getattr")
"""In such a function the index goes by more than the names that it mentions."""
_CONSTANT = re.compile(rf"(\w+)(?:: \w+)? *=(?:[-.,:()\s{STRINGS}]|\b(?:\d\w*|True|False|None)\b)+")
_ABOUT_MODULE = re.compile(r"__all__|import \*|modules\[")
"""The index looks for these even in comments."""


class Others(Protocol):
    """The project's Python files."""

    def may_define(self, name: str) -> bool:
        """As a function, a method or a class."""

    def may_mention(self, name: str) -> bool:
        """Apart from the edited file."""


class Rewrite:
    def __init__(
        self, file: FileText, summary: ModuleSummary, vocabulary: Vocabulary, others: Others
    ) -> None:
        self._file = file
        self._outline = summary.outline
        self._vocabulary = vocabulary
        self._others = others
        self._starts = summary.source.line_starts

    def touched(self, hunks: Iterable[Hunk]) -> set[Reading] | None:
        """None unless the edit is only to the bodies of functions, and to what has no effect between them."""
        if not self._file.layout.is_sure:
            return None
        added: dict[tuple[QualifiedName, Stretch], list[Stretch]] = {}
        path = str(self._file.path)
        found = {Reading(path)}
        for hunk in hunks:
            stretch = self._offset(hunk.first), self._offset(hunk.last)
            if not self._is_unsearched(stretch, hunk):
                found |= {Reading(path, word=ALL_WORDS), *self._words_in([stretch])}
                found.update(blocks_around(path, hunk.first))
            if home := self._home_of(stretch, hunk.least_indent):
                added.setdefault(home, []).append(stretch)
            elif (outside := self._outside_functions(stretch, hunk.constants)) is not None:
                found |= outside
            else:
                return None
        for (name, body), stretches in added.items():
            changed = self._statements_at(body, stretches)
            found |= self._words_in(changed) | self._function(name)
            found |= set() if self._is_plain(body, stretches, changed) else {INDEX}
        return found

    def _is_unsearched(self, stretch: Stretch, hunk: Hunk) -> bool:
        """Whether `Outline.searched` has the same words on the same lines as before."""
        text, (start, end) = self._outline.searched.code, stretch
        moves_nothing = hunk.numbers == hunk.last - hunk.first or not self._outline.code[end:].strip()
        return hunk.numbers is not None and moves_nothing and not text[start:end].strip()

    def _home_of(self, stretch: Stretch, least_indent: int) -> tuple[QualifiedName, Stretch] | None:
        """The function within which both the new and the removed lines lie."""
        home = self._body_around(stretch)
        if not home or least_indent < len(self._outline.statements(*home[1])[0].indent):
            return None
        # A string of several lines may hide code, or hold some in its fields.
        return None if STRINGS[1] in self._outline.masked[slice(*stretch)] else home

    def _function(self, name: QualifiedName) -> set[Reading]:
        path = str(self._file.path)
        return {Reading(path, name), Reading(path, name[-2:])}  # A summary names no outer class.

    def _words_in(self, stretches: Iterable[Stretch]) -> set[Reading]:
        words = {word for each in stretches for word in _WORD.findall(self._outline.code, *each)}
        return {Reading(str(self._file.path), word=each) for each in words}

    def _outside_functions(self, stretch: Stretch, removed: tuple[str, ...] | None) -> set[Reading] | None:
        """Comments, constants and new functions touch only the code that looks up their names."""
        outline, (start, end) = self._outline, stretch
        is_line_start = not start or (outline.masked[start - 1] == "\n" and outline.code[start - 2] != "\\")
        if removed is None or not is_line_start or _ABOUT_MODULE.search(outline.code, start, end):
            return None
        chunks = self._whole_statements(stretch) if removed or outline.masked[start:end].strip() else []
        if chunks is None or self._file.marks_in([stretch]):
            return None
        names = list(map(self._bound_without_effect, chunks))
        words = set(_WORD.findall(outline.code)) if removed else ()
        former = [word for word in words if short_hash(word) in removed]
        if not all(names) or not set(removed) <= set(map(short_hash, former)):
            return None
        found = {Reading(str(self._file.path), name=ALL_NAMES)}
        for name in {*names, *former}:
            homes = [self._body_around(each) for each in self._mentions(name) if not start <= each[0] < end]
            if None in homes or name.startswith("__") or name in self._vocabulary.called_globals:
                return None
            found.add(Reading("", name=name))
            found.update(each for home in homes if home for each in self._function(home[0]))
            # A literal leads to no code, so the index says the same of those who name it.
            if name in self._file.layout.definitions and (homes or self._others.may_mention(name)):
                found.add(INDEX)
        return found

    def _whole_statements(self, stretch: Stretch) -> list[Chunk] | None:
        """Those of the top level that make up a stretch. None if it begins or ends within one."""
        masked, (start, end) = self._outline.masked, stretch
        found = []
        for chunk in self._outline.statements(0, len(masked)):
            last = chunk.start + len(masked[chunk.start : chunk.end].rstrip())
            if start <= chunk.start and last <= end:
                found.append(chunk)
            elif chunk.start < end and start < last:
                return None
        return found

    def _bound_without_effect(self, chunk: Chunk) -> str:
        """The name of a constant or of a plain function. Empty for any other statement."""
        outline = self._outline
        if not is_plainly_valid(outline.code[chunk.start : chunk.end]):
            return ""
        if chunk.keyword == "def":
            body, parameters = outline.body_start(chunk), outline.masked.find("(", chunk.head) + 1
            is_plain = body and chunk.start == chunk.head and not has_call(outline, parameters, body)
            return chunk.name if is_plain else ""
        constant = _CONSTANT.fullmatch(outline.masked, chunk.start, chunk.end)
        return constant[1] if constant and not has_call(outline, chunk.start, chunk.end) else ""

    def _mentions(self, name: str) -> list[Stretch]:
        """Those in strings count, as an f-string has fields. A line that gives it a number does not."""
        outline = self._outline.searched
        found = re.finditer(rf"{name}\b(?<!\w{name})", outline.code)
        return [each.span() for each in found if outline.masked[each.start()] != " "]

    def _statements_at(self, body: Stretch, added: list[Stretch]) -> list[Stretch]:
        """A line can change what the others of its statement mean, and a removed one those next to it."""
        near = [(start, end) if start < end else (start - 1, end + 1) for start, end in added]
        found = ((each.start, each.end) for each in self._outline.statements(*body))
        return [each for each in found if any(each[0] < end and start < each[1] for start, end in near)]

    def _offset(self, line: int) -> int:
        """A hunk may hold the empty line after the last line break."""
        return self._starts[min(line, len(self._starts) - 1)]

    def _body_around(self, stretch: Stretch) -> tuple[QualifiedName, Stretch] | None:
        start, end = stretch
        bodies = ((name, body) for name, found in self._outline.bodies.items() for body in found)
        return next((each for each in bodies if each[1][0] <= start and end <= each[1][1]), None)

    def _is_plain(self, body: Stretch, added: list[Stretch], changed: list[Stretch]) -> bool:
        outline = self._outline
        if self._file.marks_in(changed) or any(_INDIRECT.search(outline.masked, *each) for each in changed):
            return False
        ends = [body[0], *(offset for stretch in added for offset in stretch), body[1]]
        known = mentioned(outline, zip(ends[::2], ends[1::2], strict=True))
        new = {name for name in mentioned(outline, added) - known if not name[0].isdigit()}
        if _INDIRECT.search(outline.masked, *body):
            return not new and not any(STRINGS[0] in outline.masked[start:end] for start, end in added)
        attributes = {word for name in known for word in name.split(".")[1:]}
        return all(self._is_idle(name, attributes) for name in new)

    def _is_idle(self, dotted: str, attributes: set[str]) -> bool:
        """Whether a function reaches nothing more by a new name: a local's, or an operation on tensors."""
        layout, vocabulary = self._file.layout, self._vocabulary
        head, *rest = words = dotted.split(".")
        if head in _TELLING or not vocabulary.by_word.keys().isdisjoint(words):
            return False
        if head in layout.definitions or head in layout.variables or (layout.stars and head.isidentifier()):
            return False
        for binding in layout.bindings.get(head, ()):
            name = ".".join([binding.dotted, *rest])
            fact = vocabulary.catalog.operation(vocabulary.catalog.canonical(name))
            if (
                binding.level
                or not fact
                or fact.does not in ("follow", "combine")
                or vocabulary.of_name(name)
            ):
                return False
        return not any(
            word not in attributes and word.isidentifier() and self._others.may_define(word) for word in rest
        )
