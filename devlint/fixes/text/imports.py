"""Find, add and drop imports in the file's own manner."""

import re
import sys
from collections.abc import Iterator

import libcst as cst

from devlint.fixes.text.changes import Changes, CommaList
from devlint.fixes.text.comma_lists import item_at
from devlint.fixes.text.document import Document
from devlint.fixes.text.names import (
    Imported,
    import_target,
    imported,
    is_import,
    mentions,
    resolve,
    run_before,
)
from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.statements import Statement
from devlint.fixes.text.syntax import parse

_MODULE = re.compile(r"(?:lazy\s+)?(import|from)[\s\\]*([\w.]+)")
_DOCSTRING = re.compile(r'[\s(]*(?:[rRuU]?"+[\s\\#]*)+[\s)]*')


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def imports_before(document: Document, at: Statement, package: str) -> Iterator[tuple[Statement, Imported]]:
    """The imports from a top-level package whose names are sure to work at a statement."""
    for statement in run_before(at):
        if is_import(document, statement) and package in document.code_of(statement):
            for item in imported(document, statement):
                if item.target.partition(".")[0] == package and import_target(document, item.name, at):
                    yield statement, item


def spelling(document: Document, dotted: str, at: Statement) -> str | None:
    """How to write a dotted name with the imports that the file has."""
    options = [
        item.name + dotted.removeprefix(item.target)
        for _, item in imports_before(document, at, dotted.partition(".")[0])
        if f"{dotted}.".startswith(f"{item.target}.")
    ]
    return min(options, key=lambda option: option.count("."), default=None)


def import_module(changes: Changes, module: str, at: Statement) -> None:
    """Make `module` usable at a statement under its own name."""
    document = changes.document
    root = module.partition(".")[0]
    if resolve(document, root, at).statements and import_target(document, root, at) != root:
        raise CannotFix(f"the name `{root}` means something else here")
    top = at.outermost.line[0]
    if any(text == f"import {module}" and offset <= top.start for offset, text in changes.added_imports):
        return
    changes.added_imports.add((top.start, f"import {module}"))
    if not is_standard(module):
        # Importing a framework any earlier than the program does could put it ahead of a write.
        top = at.clauses[0].line[0]
        changes.insert_lines(document.comment_top(top), [f"{document.indent_at(top.start)}import {module}"])
    elif not add_to_leading_imports(changes, [f"import {module}"], top):
        first = next(s for s in statements_of_part(document, top) if not is_preamble(document, s))
        if first.line[0] is not first:
            raise CannotFix("there is no line of its own for an import")
        line = document.comment_top(first)
        changes.insert_lines(line, [*gap_above(document, line), f"import {module}", *gap_below(first)])


def add_to_leading_imports(changes: Changes, lines: list[str], before: Statement) -> bool:
    """Sort a standard import into those that head the file or cell. False if none is above `before`."""
    document = changes.document
    leading = []
    for statement in statements_of_part(document, before):
        if statement.start >= before.start:
            break
        if is_import(document, statement) and not is_preamble(document, statement):
            leading.append(statement)
        elif leading or not (is_preamble(document, statement) or _is_magic(document, statement)):
            break
    if not leading or leading[0].line[0] is not leading[0]:
        return False
    key = _sort_key(next(line for line in lines if not line.startswith("#")))
    earlier = None
    for statement in leading:
        other = _sort_key(document.code_of(statement))
        if not is_standard(other[1]) or other > key:
            break
        earlier = statement
    if earlier and earlier.line[-1] in leading:
        changes.insert_lines(document.last_line(earlier.line[-1]) + 1, lines)
    else:
        same_group = is_standard(_sort_key(document.code_of(leading[0]))[1])
        changes.insert_lines(document.comment_top(leading[0]), lines if same_group else [*lines, ""])
    return True


def names_of(changes: Changes, statement: Statement) -> CommaList:
    """An import's names, to be changed."""
    if statement.start not in changes.lists:
        tree = parse(changes.document, statement)
        aliases = [node for node in tree.root.children if isinstance(node, cst.ImportAlias)]
        items = [
            item_at(
                changes.document, tree.range(a.name)[0], tree.range(a.asname.name if a.asname else a.name)[1]
            )
            for a in aliases
        ]
        changes.lists[statement.start] = CommaList(items[0].start, items, [], statement=statement)
    return changes.lists[statement.start]


def drop_released_imports(changes: Changes) -> None:
    """Drop the imports whose last use this fix has replaced."""
    document = changes.document
    if document.source.path.name == "__init__.py":
        return  # What a package imports, it exports.
    added = " ".join(
        [*(text for *_, text in changes.replaced), *(t for c in changes.lists.values() for t in c.added)]
    )
    for name, at in changes.released.items():
        binders = resolve(document, name, at).statements
        # A name in a string may be an export or an annotation.
        quoted = re.search(rf"""['"\[]{name}['"\[\].]""", document.text)
        if quoted or re.search(rf"(?<![\w.]){name}\b", added) or not import_target(document, name, at):
            continue
        if all(
            is_import(document, document.statement_at(use))
            or any(start <= use < end for start, end, _ in changes.replaced)
            for use in mentions(document, name)
        ):
            for binder in binders:
                unused = {item.position for item in imported(document, binder) if item.name == name}
                names_of(changes, binder).removed |= unused


def statements_of_part(document: Document, member: Statement) -> list[Statement]:
    """The top-level statements of the script or cell that holds `member`."""
    first, last = document.part_of(document.first_line(member))
    start, stop = document.line_start(first), document.line_start(last + 1)
    return [statement for statement in document.top_level if start <= statement.start < stop]


def is_preamble(document: Document, statement: Statement) -> bool:
    """Whether nothing may come above it: the docstring, a `__future__` import, or a cell's magic."""
    code = document.code_of(statement)
    if document.source.lines[document.first_line(statement) - 1].lstrip().startswith("%%"):
        return True
    if is_import(document, statement):
        return _sort_key(code)[1] == "__future__"
    return statement is document.top_level[0] and bool(_DOCSTRING.fullmatch(code))


def gap_above(document: Document, line: int) -> list[str]:
    """The blank line that parts new code at `line` from code directly above."""
    if line == document.part_of(line)[0]:
        return []
    above = document.source.lines[line - 2].strip()
    return [""] if above and not above.startswith(("#", "%%")) else []


def gap_below(following: Statement) -> list[str]:
    """The blank lines that part new code from the top-level statement that follows it."""
    return [""] * (2 if following.keyword in ("def", "class", "@") else 1)


def _is_magic(document: Document, statement: Statement) -> bool:
    return document.is_magic(document.first_line(statement)) and "environ" not in document.code_of(statement)


def _sort_key(code: str) -> tuple[bool, str]:
    found = _MODULE.match(code)
    return (found[1] == "from", found[2].lower()) if found else (True, "")
