"""A parsed shell text, and the corrections that tree-sitter's trees need."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from devlint.shell.embedded import Embedded
from devlint.shell.respelling import Respelling

_DIRECTIVE = re.compile(r"(?m)^#(SBATCH|PBS|BSUB|\$)[ \t]+((?:-|hetjob|packjob)[^#\n]*)")
_ASKS_FOR_GPU = re.compile(
    r"(?:^|\s)(?:-G|--gpus|--ntasks-per-gpu|-gpu"
    r"|(?:--(?:gres|tres|partition|constraint)\S*?|-[pqlC])[= ]*\S*gpu)",
    re.IGNORECASE,
)
_ASSIGNED = re.compile(r"\b(\w+)(?:\[[^\[\]\n]*\])?\s*(?:[-+*/%:]?=(?!=)|\+\+|--)|(?:\+\+|--)(\w+)")
_LOOP_WITHOUT_DO = re.compile(
    rb"""[ \t]*for[ \t]+\w+[ \t]+in\b(?:[^\n;#'"`(]|"[^\n"`(]*"|'[^\n']*')*[;\n](?:\s|#.*\n)*(?!do\b)[\w$]"""
)
"""A sure syntax error. Where the parser fails for any other cause, the text may still be valid bash."""

Word = tuple[Node, ...]
"""tree-sitter cuts some words in two."""


class Unfollowable(Exception):
    """The tree does not say what bash would do."""


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _parse(data: bytes) -> Node:
    return Parser(_language()).parse(data + b"\n").root_node


@lru_cache(maxsize=16)  # Many launch files run or source the same few scripts.
def _read(data: bytes) -> tuple[Respelling, Node]:
    """bash runs the lines before a command that it rejects, and nothing else."""
    respelling = Respelling(data, lambda part: not _parse(part).has_error)
    spelled = bytes(respelling.spelled)
    whole = _parse(spelled)
    error = _first_error(whole)
    if error is None or not _LOOP_WITHOUT_DO.match(spelled, _line_start(spelled, error)):
        return respelling, whole
    return respelling, _parse(spelled[: _line_start(spelled, _first_broken(whole))])


def _first_error(node: Node) -> Node | None:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node if node.has_error else None


def _first_broken(node: Node) -> Node:
    """The outermost command with an error. The parser may put sound commands before it in an `ERROR` too."""
    found = next((each for each in node.children if each.has_error or is_stray_keyword(each)), node)
    return _first_broken(found) if found.is_error and found is not node else found


def _line_start(data: bytes, node: Node) -> int:
    return data.rfind(b"\n", 0, node.start_byte) + 1


def is_stray_keyword(node: Node) -> bool:
    """For a child of the root, which holds the pieces of a command that could not be put together."""
    return not node.is_named and node.type not in (";", "&")


class Script:
    def __init__(
        self, text: "str | Embedded", path: Path | None = None, within: "Extent | None" = None
    ) -> None:
        self.path = path
        """None for text that stands inside another language or in a string."""
        self.embedded = text if isinstance(text, Embedded) else None
        """Where it stands in a launch file that is not shell."""
        self.within = within
        """The command that runs it, if it is a string."""
        self.code = text.text if isinstance(text, Embedded) else text
        self._data = self.code.encode("utf-8", "replace")

    @cached_property
    def respelling(self) -> Respelling:
        return _read(self._data)[0]

    @cached_property
    def root(self) -> Node:
        return _read(self._data)[1]

    @cached_property
    def first_error(self) -> "Extent | None":
        error = _first_error(self.root)
        return error and self.at(error)

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self._data.split(b"\n")), initial=0))

    def position(self, byte: int) -> tuple[int, int]:
        """The line, from 1, and the column in characters."""
        starts = self._line_starts
        line = bisect_right(starts, min(byte, len(self._data)))
        start = starts[line - 1]
        return line, byte - start if self.code.isascii() else len(self.between(start, byte))

    def is_negated(self, node: Node) -> bool:
        """For a compound command, whose `!` is not in the tree."""
        return self._data.endswith(b"! ", 0, node.start_byte) and self.respelling.spelled.endswith(
            b"  ", 0, node.start_byte
        )

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self._data[start:end].decode("utf-8", "replace")

    def at(self, first: Node, last: Node | None = None) -> "Extent":
        return Extent(self, first.start_byte, (last or first).end_byte)

    def words(self, nodes: Iterable[Node]) -> list[Word]:
        found: list[Word] = []
        for node in nodes:
            gap = self.respelling.spelled[found[-1][-1].end_byte : node.start_byte] if found else b" "
            if b"\n" in gap:
                raise Unfollowable
            if not gap:
                found[-1] += (node,)
            else:
                found.append((node,))
        return found

    @cached_property
    def job(self) -> "BatchJob | None":
        """What the directives ask a scheduler for. It reads none after the first command."""
        header = re.match(r"(?:[ \t]*(?:#.*)?\n)*", self.code + "\n")
        found = list(_DIRECTIVE.finditer(header[0] if header else ""))
        if not found:
            return None
        words = " ".join(each[2] for each in found if each[1] == "SBATCH").split()
        if {"hetjob", "packjob"}.intersection(words):  # The job has several parts, each with its own numbers.
            words.append("--het-group")
        asking = [each for each in found if _ASKS_FOR_GPU.search(each[2])]
        line = (asking or found)[-1]
        start = len(self.code[: line.start()].encode("utf-8", "replace"))
        return BatchJob(tuple(words), bool(asking), Extent(self, start, start + len(line[1]) + 1))


class BatchJob(NamedTuple):
    words: tuple[str, ...]
    """Those of its `#SBATCH` lines."""
    has_gpus: bool
    at: "Extent"
    """Where it asks for them."""


class Extent(NamedTuple):
    """A stretch of a script, in bytes."""

    script: Script
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.script.between(self.start, self.end)

    @property
    def offset(self) -> int:
        """Of its start, in characters."""
        return len(self.script.between(0, self.start))


def extent_of(text: Embedded) -> Extent:
    """For what a finding points at in a launch file that is not shell. The text is never parsed."""
    return Extent(Script(text), 0, len(text.text.encode("utf-8", "replace")))


def assigned_in(text: str) -> list[str]:
    """The variables that some code may assign, from its text alone."""
    return [found[1] or found[2] for found in _ASSIGNED.finditer(text)]
