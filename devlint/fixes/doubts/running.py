"""A rough view, from the text alone, of what runs with some statements: their callees and local imports.

It sees code that the walk has no reason to enter, such as a helper that only loads a `.env` file.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from devlint.fixes.text.document import Document
from devlint.fixes.text.names import imported, is_import
from devlint.fixes.text.statements import Statement
from devlint.sources.text.main_guard import main_test_of
from devlint.sources.text.source import Source

FindModule = Callable[[Path, str], Iterable[Source]]
"""The project's files that a file's import of a dotted name runs."""

_CALLED = re.compile(r"(\w+)\s*\(|^@(\w+)")
_DEFINED = re.compile(r"(?:def|class)\s+(\w+)")
_STAR_IMPORT = re.compile(r"from\s+([\w.]+)\s+import\s*\*")
_MAX_FILES = 16

document_of = lru_cache(maxsize=2 * _MAX_FILES)(Document)


class Running(NamedTuple):
    document: Document
    statement: Statement

    @property
    def code(self) -> str:
        """With strings and comments masked."""
        return self.document.code_of(self.statement)

    @property
    def text(self) -> str:
        return self.document.text[self.statement.start : self.statement.header_end]

    def seen_from(self, path: Path) -> str:
        source, line = self.document.source, self.document.first_line(self.statement)
        if source.is_notebook:
            return f"`{source.lines[line - 1].strip()[:60]}`"
        return f"line {line}" if source.path == path else f"{source.path.name}:{line}"


def at_top_level(document: Document, start: int = 0, end: int | None = None) -> list[Running]:
    """The statements between two offsets that are in no function."""
    return [
        Running(document, statement)
        for statement in document.statements
        if start <= statement.start < (len(document.text) if end is None else end)
        and all(outer.keyword != "def" for outer in statement.ancestors())
    ]


def on_import(document: Document) -> list[Running]:
    return [
        each
        for each in at_top_level(document)
        if not any(main_test_of(Running(document, outer).text).guards for outer in each.statement.ancestors())
    ]


def local_imports(statements: Iterable[Running], find_module: FindModule) -> list[Document]:
    """The nearest of the project's files that these statements import, directly or not."""
    found: dict[Path, Document] = {}
    pending = list(statements)
    for each in pending:
        for name in _imported_modules(each):
            for source in find_module(each.document.source.path, name):
                if len(found) == _MAX_FILES:
                    return list(found.values())
                if source.path not in found:
                    found[source.path] = document_of(source)
                    pending += on_import(found[source.path])
    return list(found.values())


def with_callees(statements: Iterable[Running], documents: Iterable[Document]) -> list[Running]:
    """These statements, and those of the functions that they call by a name that the documents define."""
    bodies: dict[str, list[Running]] = defaultdict(list)
    for document in dict.fromkeys(documents):
        for name, function in _functions(document):
            bodies[name] += (Running(document, inner) for inner in function.walk())
    found = list(statements)
    for each in found:
        if each.statement.keyword not in ("def", "class"):
            for call in _CALLED.finditer(each.code):
                found += bodies.pop(call[1] or call[2], ())
    return found


def is_star_import(each: Running) -> bool:
    return _STAR_IMPORT.match(each.code) is not None


def _imported_modules(each: Running) -> list[str]:
    if star := _STAR_IMPORT.match(each.code):
        return [star[1]]
    if not is_import(each.document, each.statement):
        return []
    modules = []
    for item in imported(each.document, each.statement):
        keyword, module, *rest = item.text.split()
        if keyword == "from":  # The name may be a submodule.
            module += rest[1] if module.endswith(".") else f".{rest[1]}"
        modules.append(module)
    return modules


def _functions(document: Document) -> Iterator[tuple[str, Statement]]:
    """Each function under the name that calls it, which for `__init__` is its class's."""
    for statement in document.statements:
        if statement.keyword == "def" and (name := _DEFINED.search(document.code_of(statement))):
            if name[1] == "__init__" and statement.scope:
                name = _DEFINED.search(document.code_of(statement.scope)) or name
            yield name[1], statement
