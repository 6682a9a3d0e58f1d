"""Which stretches of a file run on import, which define what, and what each mentions. Nothing is parsed.

Where the text leaves doubt, more is said to run or to be mentioned, never less.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from keyword import iskeyword
from typing import NamedTuple

from devlint.ir.outline import COMPOUND, STRINGS, Chunk, Outline
from devlint.ir.outline_imports import ImportLine, read_import, scan_imports
from devlint.sources.text.main_guard import main_test_of

Stretch = tuple[int, int]
"""Offsets into the file's code."""

_SEPARATORS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) in "_.")}
_F_STRING = re.compile(rf"f[rR]?[{STRINGS}]+")
_FIELD = re.compile(r"\{([^{}]*)")
_OPENING = re.compile(r"[\w)] ?\(")
_DEFAULT = re.compile(r"=(?:[^(),]|\((?:[^()]|\([^()]*\))*\)(?!\s*(?:->|:)))*(?:\([^\n]*)?")
_BOUND = re.compile(r"\s*(?:for |with )?([\w\s,.()*]+?)\s*(?::[^=\n]*)?(?:[-+|]?=(?!=)| in )")
_BOUND_LATER = re.compile(r"(?:[=;:] *| as +)(\w+)(?= *(?:=(?!=)|[:,)]))")
_TYPE_CHECKING = re.compile(r"\s*(?:el)?if +(?:\w+\.)?TYPE_CHECKING(?: or (\w+))? *:")
_REPLACES_ITSELF = re.compile(r"modules\[__name__\] *=")
_IMPORT = re.compile(r"^ *(?:from [\w.]+ )?import (?:\([^()]*\)|[\w., ]+$)", re.MULTILINE)
_TYPE_TEST = re.compile(r"isinstance\(\s*([^,()]*),\s*(?:[\w.]+|\([\w.,\s]*\))\s*\)")
_LAMBDA = re.compile(r"lambda\b")
_LINE_END = re.compile(r"\n")
_PARAMETER = re.compile(r"[(,]\s*\**(\w+)|[()]")
_WRAPPER = re.compile(r"\n( +)(?:async )?def (\w+)\([^()]*\*\w")
_EXPORTS = re.compile(r"__all__ = [\[(]([\s\w\"',]*)[\])]\n")
_ITERATES = re.compile(r"\s*(?:async +)?(?:for|with)\b")


class ImportedName(NamedTuple):
    """What an import binds to a name."""

    level: int
    dotted: str
    is_member: bool
    """The last part was taken with `from`, so it need not be a module."""


class Block:
    """Statements of one scope that run together."""

    __slots__ = ("decorators", "definitions", "imports", "inert", "running")

    def __init__(self) -> None:
        self.running: list[Stretch] = []
        """Those that can run other code."""
        self.inert: list[Stretch] = []
        """Those that only name things."""
        self.imports: list[ImportLine] = []
        self.definitions: list[Chunk] = []
        self.decorators: list[Stretch] = []


class Layout:
    def __init__(self, outline: Outline) -> None:
        self.on_import = Block()
        self.under_main_guard = Block()
        self.definitions: dict[str, list[Chunk]] = {}
        self.variables: defaultdict[str, list[Stretch]] = defaultdict(list)
        """For a name, the top-level statements that bind or change it on import.

        What a main guard binds exists only in a walk of that script, which has the value itself.
        """
        self.renamed: defaultdict[str, list[Stretch]] = defaultdict(list)
        self.bindings: dict[str, list[ImportedName]] = {}
        self.stars: list[ImportedName] = []
        self.eager_flags: set[str] = set()
        """With `if TYPE_CHECKING or FLAG:` a lazy package offers, for debugging, to import all of itself."""
        self.is_sure = all(outline.is_sure(start, end) for start, end in outline.blocks)
        """If not, the whole file is taken to run on import, and to be behind any of its names."""
        for start, end in outline.blocks:
            if self.is_sure:
                self._add_statements(outline, start, end, self.on_import)
            else:
                self.on_import.running.append((start, end))
                self._add_imports(scan_imports(outline.code[start:end]), self.on_import)

    def _add_statements(self, outline: Outline, start: int, end: int, block: Block) -> None:
        masked = outline.masked
        for chunk in outline.statements(start, end, join_clauses=False):
            if chunk.keyword:
                self.definitions.setdefault(chunk.name, []).append(chunk)
                block.definitions.append(chunk)
                continue
            body = (
                outline.body_start(chunk) if COMPOUND.match(masked, chunk.head + len(chunk.indent)) else None
            )
            text = masked[chunk.start : body or chunk.end]
            if "import" in text:
                line = read_import(text)
                self._add_imports([line] if line else scan_imports(text), block)
                if line:
                    # A site can be the import of a class under another name, which then stands for it.
                    for alias in filter(None, (alias for _, alias in line.names)):
                        self.renamed[alias].append((chunk.start, chunk.end))
                    continue
            if not outline.is_only_text(chunk):
                self._add_simple(outline, (chunk.start, body or chunk.end), text, block)
            if body is not None:
                self._add_statements(outline, body, chunk.end, self._block_under(outline, chunk, body, block))

    def _block_under(self, outline: Outline, chunk: Chunk, body: int, outer: Block) -> Block:
        found = _TYPE_CHECKING.match(outline.masked, chunk.head)
        if found and (not found[1] or _REPLACES_ITSELF.search(outline.code)):
            self.eager_flags.update(filter(None, found.groups()))
            return Block()  # It binds its names, and never runs.
        header = outline.code[chunk.head : body].strip()
        if "__name__" in header and main_test_of(re.sub(r":\s*#.*$", ":", header)).guards:
            return self.under_main_guard
        return outer

    def _add_simple(self, outline: Outline, stretch: Stretch, text: str, block: Block) -> None:
        runs = _ITERATES.match(text) or has_call(outline, *stretch)
        (block.running if runs else block.inert).append(stretch)
        targets = _BOUND.match(text, 0, 300)
        names = (
            [*targets[1].translate(_SEPARATORS).split()]
            if targets
            else text[:100].translate(_SEPARATORS).split()[:1]
        )
        is_bound = targets and "(" not in targets[1].partition(",")[0].lstrip("( ")
        for name in {*names, *_BOUND_LATER.findall(text if " as " in text else text.partition("(")[0])}:
            head, dot, _ = name.partition(".")
            # Changing what was imported, as `os.environ[...] = ...` does, does not put code behind its name.
            if not iskeyword(head) and (head not in self.bindings or (is_bound and not dot)):
                self.variables[head] += [] if block is self.under_main_guard else [stretch]

    def _add_imports(self, lines: Iterable[ImportLine], block: Block) -> None:
        for line in lines:
            block.imports.append(line)
            for name, binding in bindings_of(line):
                (self.stars if name == "*" else self.bindings.setdefault(name, [])).append(binding)


def bindings_of(line: ImportLine) -> Iterator[tuple[str, ImportedName]]:
    for name, alias in line.names:
        if line.module is None:
            top = name.partition(".")[0]
            yield alias or top, ImportedName(0, name if alias else top, False)
        elif name == "*":
            yield name, ImportedName(line.level, line.module, False)
        else:
            yield (
                alias or name,
                ImportedName(line.level, f"{line.module}.{name}" if line.module else name, True),
            )


def members_of(outline: Outline, chunk: Chunk) -> list[Chunk]:
    body = outline.body_start(chunk)
    return [] if body is None else outline.statements(body, chunk.end)


def add_defining(outline: Outline, chunk: Chunk, block: Block) -> None:
    """Add what a `def` or a `class` statement runs: decorators, defaults and the body of a class."""
    if chunk.start < chunk.head:
        block.decorators.append((chunk.start, chunk.head))
    body = outline.body_start(chunk)
    if body is None or (chunk.keyword == "class" and outline.masked.count("(", chunk.head, body) > 1):
        opening = outline.masked.find("(", chunk.head, chunk.end) + 1
        if has_call(outline, opening or chunk.head, body or chunk.end):
            block.running.append((opening or chunk.head, body or chunk.end))
    if body is not None and chunk.keyword == "def":
        if outline.masked.count("(", chunk.head, body) > 1:
            block.running += [
                each for each in _defaults(outline, chunk.head, body) if has_call(outline, *each)
            ]
    elif body is not None:
        for member in outline.statements(body, chunk.end):
            if member.keyword:
                add_defining(outline, member, block)
            elif (
                has_call(outline, member.start, member.end)
                or "import " in outline.masked[member.start : member.end]
            ):
                block.running.append((member.start, member.end))
            else:
                block.inert.append((member.start, member.end))


def function_text(outline: Outline, chunk: Chunk) -> list[Stretch]:
    """A function's decorators, defaults and body. Its name and its annotations call nothing."""
    body = outline.body_start(chunk)
    if body is None:
        return [(chunk.start, chunk.end)]
    return [(chunk.start, chunk.head), *_defaults(outline, chunk.head, body), (body, chunk.end)]


def parameter_names(outline: Outline, chunk: Chunk) -> Iterator[str]:
    """Within a function's body, these hide the globals of the same names."""
    depth, header = 0, outline.masked[chunk.head : outline.body_start(chunk) or chunk.head]
    for found in _PARAMETER.finditer(header.partition("lambda ")[0]):
        depth += (found[0][0] == "(") - (found[0] == ")")
        if not depth:
            return
        if depth == 1 and found[1]:
            yield found[1]


def decorator_text(outline: Outline, chunk: Chunk) -> list[Stretch]:
    """What runs when a function is applied as a decorator: not the wrappers that it only returns."""
    *stretches, (start, end) = function_text(outline, chunk)
    masked = outline.masked
    while wrapper := _WRAPPER.search(masked, start, end):
        after = outline.statements(wrapper.start() + 1, end)[0].end
        outdented = re.compile(rf"\n {{0,{len(wrapper[1]) - 1}}}[^ \n)]").search(masked, wrapper.end(), after)
        after = outdented.start() if outdented else after
        is_called = masked.count(f"{wrapper[2]}(", chunk.head, chunk.end) > masked.count(
            f"def {wrapper[2]}(", chunk.head, chunk.end
        )
        stretches.append((start, after if is_called else wrapper.start()))
        start = after
    return [*stretches, (start, end)]


def inner_texts(outline: Outline, name: str, start: int, end: int) -> Iterator[Stretch]:
    """Each function of a name within some statements. A `<lambda>` goes on to the end of its statement."""
    masked = outline.masked
    if name != "<lambda>":
        for found in re.compile(rf"def\s+{name}\b").finditer(masked, start, end):
            line = masked.rfind("\n", 0, found.start()) + 1
            indent = len(masked[line : found.end()]) - len(masked[line : found.end()].lstrip())
            outdents = re.compile(rf"\n[ \t]{{0,{indent}}}[^ \t\n)]").finditer(masked, found.end(), end)
            yield line, _first_outside_brackets(masked, line, outdents, end)
        return
    while keyword := _LAMBDA.search(masked, start, end):
        start = _first_outside_brackets(masked, start, _LINE_END.finditer(masked, keyword.end(), end), end)
        yield keyword.start(), start


def _first_outside_brackets(masked: str, start: int, breaks: Iterator[re.Match[str]], end: int) -> int:
    depth = 0
    for found in breaks:
        depth += masked.count("(", start, found.start()) - masked.count(")", start, found.start())
        start = found.start()
        if depth <= 0 and masked[start - 1] != "\\":
            return start
    return end


def _defaults(outline: Outline, head: int, body: int) -> list[Stretch]:
    return [found.span() for found in _DEFAULT.finditer(outline.masked, head, body)]


def has_call(outline: Outline, start: int, end: int) -> bool:
    """Masked text has only round brackets, so the code says which of them were."""
    code, masked = outline.code, outline.masked
    for found in _OPENING.finditer(masked, start, end):
        if code[found.end() - 1] == "(":
            return True
    return any("(" in code[found.start() : found.end()] for found in _F_STRING.finditer(masked, start, end))


def mentioned(outline: Outline, stretches: Iterable[Stretch]) -> set[str]:
    """Each dotted name in some code, the fields of its f-strings included.

    Those in imports, and the classes in type tests, are left out. One that begins with a dot continues
    something that is no name.
    """
    texts = []
    for start, end in stretches:
        texts.append(outline.masked[start:end])
        for found in _F_STRING.finditer(outline.masked, start, end):
            texts += _FIELD.findall(outline.code, found.start(), found.end())
    text = "\n".join(texts)
    text = _TYPE_TEST.sub(r"(\1)", text) if "isinstance(" in text else text
    return set((_IMPORT.sub("", text) if "import " in text else text).translate(_SEPARATORS).split())


def listed_exports(code: str) -> list[str] | None:
    """The names in a file's one plain `__all__`, which is much quicker to find than its layout."""
    found = _EXPORTS.match(code, at) if (at := code.find("\n__all__") + 1) else None
    return re.findall(r"\w+", found[1]) if found and code.count("__all__") == 1 else None
