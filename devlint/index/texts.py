"""What each part of a file mentions and does by itself. It does not depend on where imports lead."""

import os
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from devlint.index.effects import CHOOSES_START_METHOD, REFLECTS, Effects, Vocabulary
from devlint.ir.layout import (
    Block,
    Layout,
    Stretch,
    add_defining,
    decorator_text,
    function_text,
    listed_exports,
    members_of,
    mentioned,
    parameter_names,
)
from devlint.ir.outline import Chunk, Outline
from devlint.ir.outline_imports import ImportLine, scan_imports
from devlint.ir.resolver import Found
from devlint.ir.run_magic import scan_runs

_IMPORTED_BY_NAME = re.compile(r"""(?:import_module|__import__)\(\s*(?:["']([\w.]+)["']\s*[,)])?""")
_TAKES_SELF = re.compile(r"[^(]*\(\s*self\b")
_BUILDING = ("__init__", "__new__", "__post_init__", "__init_subclass__")
_WORD_IN_QUOTES = re.compile(r"""["'](\w+)["']""")
APPLIED = ".@"
"""A suffix that marks a name as mentioned in a decorator."""
_LAYOUTS_KEPT = 300
"""How many files keep their layout. It is larger than what the index takes from it, and quick to rebuild."""
_ANY_IMPORT = frozenset({"import_module", "__import__"})


class Texts(Protocol):
    """The project's files as they are before any fix."""

    def code(self, path: Path) -> str:
        """Empty if it cannot be read."""

    def outline(self, path: Path) -> Outline | None: ...

    def sites(self, path: Path) -> Sequence[tuple[int, int]]:
        """The number and the offset of each trigger that matches."""

    def module_in(self, folder: Path, name: str) -> Found | None: ...

    def modules_in(self, folder: Path) -> Collection[str]:
        """The names for which `module_in` finds something."""

    def recording(self, seen: dict[str, str]) -> AbstractContextManager[None]:
        """Note in `seen`, and not for the running job, what is looked at."""

    def depend_on(self, seen: Mapping[str, str]) -> None: ...


PartKind = Literal[
    "definition", "defining", "variable", "on import", "under main guard", "inner", "object", "decorator"
]


class Part(NamedTuple):
    """Some code of one file."""

    kind: PartKind
    """A `definition` is a function or a class when it is called, and `defining` is its statement. `object` is
    what an instance of a class can do without any method being named."""
    name: tuple[str, ...] = ()
    """A top-level name, or a class's and its member's. For `inner` code, the names that it mentions."""


class Text(NamedTuple):
    effects: Effects
    names: Collection[str]
    """The dotted names that it mentions."""
    imports: Sequence[ImportLine] = ()
    parts: Sequence[Part] = ()
    """Other parts of the file that count as this code's own."""
    attributes: Collection[str] = ()
    """The attributes that it names in strings."""


class FileText:
    def __init__(
        self, path: Path, number: int, texts: Texts, vocabulary: Vocabulary, laid_out: "deque[FileText]"
    ) -> None:
        """`laid_out` is the files that keep their layouts, the oldest first."""
        self.path = path
        self.number = number
        self._laid_out = laid_out
        self.seen: dict[str, str] = {}
        """The files and listings that were looked at for this file, with their states."""
        self._texts = texts
        self._vocabulary = vocabulary
        self._members: dict[str, list[Chunk]] = {}
        self._attributes: dict[tuple[str, ...], frozenset[str] | None] = {}

    @cached_property
    def layout(self) -> Layout:
        self._laid_out.append(self)
        if len(self._laid_out) > _LAYOUTS_KEPT:
            oldest = self._laid_out.popleft()
            vars(oldest).pop("layout", None)
            oldest._members.clear()
        return Layout(self._outline())

    @property
    def listed_exports(self) -> list[str] | None:
        """None for a file that takes them from star imports of its own."""
        return self._for_stars[0]

    @property
    def runs(self) -> list[Path]:
        """The files that its `%run` lines name. Their names come back, as from a star import."""
        return self._for_stars[1]

    @cached_property
    def _for_stars(self) -> tuple[list[str] | None, list[Path]]:
        """From one reading, since the files behind a library's stars do not all fit in memory."""
        with self._texts.recording(self.seen):
            code = self._texts.code(self.path)
        names = filter(None, (run.file_name for run in scan_runs(code)))
        runs = [Path(os.path.normpath(self.path.parent / name)) for name in names]
        return None if "import *" in code else listed_exports(code), runs

    @cached_property
    def _marks(self) -> list[tuple[int, Effects]]:
        """The offset of each site, and of each string that names an accelerator or a card."""
        with self._texts.recording(self.seen):
            found = [(at, self._vocabulary.site(number)) for number, at in self._texts.sites(self.path)]
        outline = self._outline()
        for pattern, effects in self._vocabulary.spellings.items():
            starts = (each.start() for each in pattern.finditer(outline.code))
            found += [(at, effects) for at in starts if outline.masked[at] != " "]  # Not in a comment.
        return sorted(found)

    def read(self, part: Part) -> Text:
        layout = self.layout
        if not layout.is_sure and part.kind != "on import":
            return Text(0, (), parts=[Part("on import")])
        if part.kind == "inner":
            return Text(self._of_words(part.name), part.name)
        if part.kind == "variable":
            return self._scan(layout.variables[part.name[0]])
        if part.kind == "on import":
            return self._of_block(layout.on_import)
        if part.kind == "under main guard":
            return self._of_block(layout.under_main_guard)
        outline, chunks = self._outline(), self.chunks(part.name)
        if part.kind == "defining":
            block = Block()
            block.definitions += chunks
            return self._of_block(block)
        stretches: list[Stretch] = []
        parts = []
        if part.kind == "object":
            unnamed = filter(self._is_unnamed, sorted(self.members(part.name[0])))
            return Text(0, (), parts=[Part("definition", (part.name[0], name)) for name in unnamed])
        for chunk in chunks:
            if chunk.keyword == "def":
                stretches += (decorator_text if part.kind == "decorator" else function_text)(outline, chunk)
            elif len(part.name) > 1:
                stretches.append((chunk.start, chunk.end))
            else:
                stretches.append((chunk.start, outline.body_start(chunk) or chunk.end))
                members = self._members_of(chunk.name)
                stretches += [(each.start, each.end) for each in members if not each.keyword]
                parts += [
                    Part("definition", (chunk.name, each.name)) for each in members if each.name in _BUILDING
                ]
                parts.append(Part("object", part.name))
        text = self._scan(stretches)
        if len(chunks) == 1 and chunks[0].keyword == "def":
            return text._replace(names=self._without_parameters(text.names, chunks[0], stretches))
        return text._replace(parts=parts)

    def _without_parameters(
        self, names: Collection[str], function: Chunk, stretches: list[Stretch]
    ) -> Collection[str]:
        """A parameter is not the global of that name. The attributes that are taken from it still count."""
        outline, layout = self._outline(), self.layout
        hidden = {
            name
            for name in parameter_names(outline, function)
            if name in layout.definitions or name in layout.variables or name in layout.bindings
        }
        if not hidden or "global " in outline.masked[function.head : function.end]:
            return names
        body = outline.body_start(function) or function.end
        return mentioned(outline, (each for each in stretches if each[0] < body)).union(
            name.removeprefix(head) if (head := name.partition(".")[0]) in hidden else name for name in names
        )

    def bound_among(self, names: Collection[str], local: Collection[str]) -> Collection[str]:
        """Without most of a function's own variables, which lead nowhere."""
        layout = self.layout
        if layout.stars or self.runs or not layout.is_sure:
            return names
        return [
            each
            for each in names
            if (head := each.partition(".")[0]) in layout.bindings
            or head in layout.definitions
            or head in layout.variables
            or head in local
            or head == "globals"
        ]

    def calls_own_path_editor(self, names: Iterable[str]) -> bool:
        """Whether any of some names is a function of this file that mentions `sys.path`."""
        own = [chunk for name in self.layout.definitions.keys() & names for chunk in self.chunks((name,))]
        masked = self._outline().masked if own else ""
        return any(masked.find("sys.path", chunk.start, chunk.end) >= 0 for chunk in own)

    def _is_unnamed(self, method: str) -> bool:
        """Python or a library calls it."""
        is_special = method.startswith("__") and method.endswith("__") and method not in _BUILDING
        return is_special or method in self._vocabulary.run_by_libraries

    def exports(self) -> Iterable[str]:
        """The names that a star import may take from it, without those of its own star imports."""
        return self.listed_exports or {
            *self.layout.definitions,
            *self.layout.variables,
            *self.layout.bindings,
        }

    def members(self, cls: str) -> set[str]:
        return {each.name for each in self._members_of(cls) if each.keyword}

    def receiver_attributes(self, method: tuple[str, ...]) -> frozenset[str] | None:
        """The attributes of its object that a method names. None if it may use any."""
        if method not in self._attributes:
            chunks = self.chunks(method) if len(method) == 2 and self.layout.is_sure else []
            outline = self._outline()
            stretches = [each for chunk in chunks for each in function_text(outline, chunk)]
            names = mentioned(outline, stretches)
            is_plain = all(_TAKES_SELF.match(outline.masked, chunk.head) for chunk in chunks)
            escapes = (
                not chunks
                or not is_plain
                or not names.isdisjoint(("self", "self.__dict__", "self.__class__"))
            )
            starts = ("self.", ".") if "super" in names else "self."
            used = frozenset(name.split(".")[1] for name in names if name.startswith(starts))
            self._attributes[method] = None if escapes else used
        return self._attributes[method]

    def sites_of(self, function: tuple[str, ...]) -> Effects:
        """The sites in a function's own text."""
        chunks = (self.chunks(function[:2]) or self.chunks(function[:1])) if self._marks else []
        return self.marks_in((chunk.start, chunk.end) for chunk in chunks)

    def chunks(self, name: tuple[str, ...]) -> list[Chunk]:
        if len(name) == 1:
            return self.layout.definitions.get(name[0], [])
        return [member for member in self._members_of(name[0]) if member.name == name[1]]

    def _members_of(self, name: str) -> list[Chunk]:
        if name not in self._members:
            classes = [chunk for chunk in self.chunks((name,)) if chunk.keyword == "class"]
            self._members[name] = [
                member for chunk in classes for member in members_of(self._outline(), chunk)
            ]
        return self._members[name]

    def _outline(self) -> Outline:
        """It is asked for each time, since the texts of all files would not fit in memory."""
        with self._texts.recording(self.seen):
            return self._texts.outline(self.path) or Outline("", ())

    def _of_block(self, block: Block) -> Text:
        defining, outline = Block(), self._outline()
        for chunk in block.definitions:
            add_defining(outline, chunk, defining)
        text = self._scan(block.running + defining.running)
        applied = self._scan(defining.decorators)
        names = [*text.names, *(name + APPLIED for name in applied.names)]
        # A site that calls nothing can still act, as a write to the environment does.
        effects = text.effects | applied.effects | self.marks_in(block.inert + defining.inert)
        return text._replace(effects=effects, names=names, imports=[*block.imports, *text.imports])

    def _scan(self, stretches: Sequence[Stretch]) -> Text:
        if not stretches:
            return Text(0, ())
        outline = self._outline()
        names, effects = mentioned(outline, stretches), self.marks_in(stretches)
        effects |= self._of_words(names)
        imports: list[ImportLine] = []
        for start, end in stretches:
            if outline.masked.find("import", start, end) >= 0:
                imports += scan_imports(outline.masked[start:end] + "\n")
        for start, end in stretches if effects & REFLECTS else ():
            for module in _IMPORTED_BY_NAME.findall(outline.code, start, end):
                imports += [ImportLine(None, 0, ((module, None),))] if module and module[0] != "." else []
        quoted = (_WORD_IN_QUOTES.findall(outline.code, *each) for each in stretches if "getattr" in names)
        return Text(effects, names, imports, attributes=[word for words in quoted for word in words])

    def _of_words(self, names: Collection[str]) -> Effects:
        effects, text = 0, f" {' '.join(names)} "
        words = set(text.replace(".", " ").split())
        for alias in self.layout.renamed.keys() & words if self._marks else ():
            effects |= self.marks_in(self.layout.renamed[alias])
        for word in words.intersection(self._vocabulary.by_word):
            is_attribute = f".{word} " in text or f".{word}." in text  # `type(x)` is not `x.type()`.
            effects |= self._vocabulary.by_word[word] & (-1 if is_attribute else CHOOSES_START_METHOD)
        return effects if words.isdisjoint(_ANY_IMPORT) else effects | REFLECTS

    def marks_in(self, stretches: Iterable[Stretch]) -> Effects:
        effects, marks = 0, self._marks
        for start, end in stretches if marks else ():
            for _, marked in marks[bisect_left(marks, (start,)) : bisect_left(marks, (end,))]:
                effects |= marked
        return effects
