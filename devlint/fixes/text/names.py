"""Where a file binds and uses a name. Uses are found in the text and err on the side of too many."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import libcst as cst

from devlint.fixes.text.document import Document
from devlint.fixes.text.statements import Statement
from devlint.fixes.text.syntax import dotted_name, parse, walk

_WORD = re.compile(r"(?<!\w)[^\W\d]\w*")
_FORMATTED = re.compile(r'(?<!\w)(?:[ft]r?|r[ft])("+)', re.IGNORECASE)
_IMPORT = re.compile(r"(?:lazy\s+)?(?:import|from)\b")
_MAY_BIND = re.compile(r"=|\b(?:import|def|class|for|as|del|global|nonlocal|case)\b")
_MUTATORS = "append|extend|insert|remove|pop|clear|sort|reverse|update|add|discard|setdefault"

_Binders = dict[Statement | None, list[Statement]]
_BINDERS: "WeakKeyDictionary[Document, dict[str, _Binders]]" = WeakKeyDictionary()


class Imported(NamedTuple):
    name: str
    target: str
    """What `name` stands for: `os` for `import os.path`, `os.environ` for `from os import environ`."""
    position: int
    text: str
    """A statement that imports this alone."""


def is_import(document: Document, statement: Statement) -> bool:
    return bool(_IMPORT.match(document.masked, statement.start))


def imported(document: Document, statement: Statement) -> list[Imported]:
    root = parse(document, statement).root if is_import(document, statement) else None
    if not isinstance(root, (cst.Import, cst.ImportFrom)) or isinstance(root.names, cst.ImportStar):
        return []
    found = []
    for index, alias in enumerate(root.names):
        path = dotted_name(alias.name)
        renamed = dotted_name(alias.asname.name) if alias.asname else ""
        text = f"import {path} as {renamed}" if renamed else f"import {path}"
        name = renamed or path.partition(".")[0]
        if isinstance(root, cst.ImportFrom):
            module = "." * len(root.relative) + dotted_name(root.module)
            found.append(Imported(name, f"{module}.{path}", index, f"from {module} {text}"))
        else:
            found.append(Imported(name, path if renamed else name, index, text))
    return found


def mentions(document: Document, name: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    """The offsets at which `name` stands other than as an attribute, in code or in an f-string."""
    pattern = re.compile(rf"{re.escape(name)}(?!\w)")
    for found in pattern.finditer(document.text, start, len(document.text) if end is None else end):
        at = found.start()
        before = document.text[at - 1 : at]
        if before == "." or (before and f"_{before}".isidentifier()) or document.masked[at] == "#":
            continue
        if document.masked[at] != '"' or _in_field(document, at):
            yield at


def is_mentioned(document: Document, name: str, start: int, end: int | None) -> bool:
    return next(mentions(document, name, start, end), None) is not None


def words(document: Document, start: int, end: int) -> set[str]:
    """Every name that `mentions` finds between two offsets."""
    candidates = set(_WORD.findall(document.text, start, end))
    return {word for word in candidates if is_mentioned(document, word, start, end)}


def unused_name(document: Document, name: str, scope: Statement | None) -> str:
    start, end = (scope.start, scope.end) if scope else (0, None)
    while is_mentioned(document, name, start, end):
        name += "_"
    return name


def is_changed(document: Document, name: str, start: int, end: int) -> bool:
    """Whether the object that `name` holds is plainly changed in place between two offsets."""
    change = re.compile(rf"\s*\.\s*(?:{_MUTATORS})\s*\(|(?:\.\w+|\[[^\n=]*\])+\s*[-+*/|&%]?=(?!=)")
    return any(change.match(document.masked, at + len(name)) for at in mentions(document, name, start, end))


def bound_by(document: Document, statement: Statement) -> set[str]:
    """The names that a statement, or a clause's header, binds in the scope where it stands."""
    code = document.code_of(statement)
    if is_import(document, statement):
        return {item.name for item in imported(document, statement)}
    if statement.keyword in ("def", "class"):
        return set(re.findall(r"(?:def|class)[\s\\]+(\w+)", code)[:1])
    if statement.keyword == "case":
        return words(document, statement.start, statement.header_end)
    if not _MAY_BIND.search(code):
        return set()
    names: set[str] = set()
    for node in walk(parse(document, statement).root):
        if isinstance(
            node, (cst.AssignTarget, cst.AugAssign, cst.AnnAssign, cst.For, cst.NamedExpr, cst.Del)
        ):
            names |= _targets(node.target)
        elif isinstance(node, cst.AsName):
            names |= _targets(node.name)
    return names


def read_by(node: cst.CSTNode) -> set[str]:
    """The names that an expression or a simple statement needs from outside."""
    names, inner = set(), set()
    labels: set[cst.CSTNode] = set()
    for part in walk(node):
        if isinstance(part, cst.Attribute):
            labels.add(part.attr)
        elif isinstance(part, cst.Arg) and part.keyword:
            labels.add(part.keyword)
        elif isinstance(part, (cst.CompFor, cst.Param)):
            inner |= _targets(part.target if isinstance(part, cst.CompFor) else part.name)
        elif isinstance(part, cst.Name) and part not in labels:
            names.add(part.value)
    return names - inner - {"True", "False", "None"}


class Binding(NamedTuple):
    """A name as seen from one statement. A parameter is bound by its `def`."""

    scope: Statement | None
    statements: list[Statement]


def resolve(document: Document, name: str, at: Statement) -> Binding:
    known = _BINDERS.setdefault(document, {})
    if name not in known:
        known[name] = _binders_by_scope(document, name)
    binders, scope = known[name], at.scope
    while scope and not (binders.get(scope) and (scope is at.scope or scope.keyword == "def")):
        scope = scope.scope
    return Binding(scope, binders.get(scope, []))


def _binders_by_scope(document: Document, name: str) -> _Binders:
    binders: _Binders = {}
    shared: dict[Statement | None, str] = {}
    for statement in dict.fromkeys(_possible_binders(document, name)):
        if declared := re.match(r"global\b|nonlocal\b", document.code_of(statement)):
            shared[statement.scope] = declared[0]
        elif name in bound_by(document, statement):
            binders.setdefault(statement.scope, []).append(statement)
        if statement.keyword == "def" and name in _parameters(document, statement):
            binders.setdefault(statement, []).append(statement)
    for scope, kind in shared.items():
        if scope:
            binders.setdefault(None if kind == "global" else scope.scope, []).extend(binders.pop(scope, []))
    return binders


def import_target(document: Document, name: str, at: Statement) -> str:
    """What `name` stands for, if only imports of one thing bind it."""
    targets = {
        next((item.target for item in imported(document, statement) if item.name == name), "")
        for statement in resolve(document, name, at).statements
        if not re.match(r"\w+\s*\|=", document.code_of(statement))  # `environ |= ...` keeps the object.
    }
    return targets.pop() if len(targets) == 1 else ""


def qualified_name(document: Document, node: cst.CSTNode, at: Statement) -> str:
    root, dot, rest = dotted_name(node).partition(".")
    target = import_target(document, root, at) if root else ""
    return target + dot + rest if target else ""


def assigned_value(document: Document, statement: Statement) -> cst.BaseExpression | None:
    """The value of `name = value`."""
    root = None if statement.keyword else parse(document, statement).root
    if isinstance(root, cst.Assign) and len(root.targets) == 1:
        return root.value if isinstance(root.targets[0].target, cst.Name) else None
    return root.value if isinstance(root, cst.AnnAssign) and isinstance(root.target, cst.Name) else None


def run_before(statement: Statement) -> Iterator[Statement]:
    """The statements that have certainly been passed on reaching this one, nearest first."""
    for inner in (statement, *statement.ancestors()):
        if inner.scope is statement.scope or not inner.scope or inner.scope.keyword == "def":
            yield from reversed(inner.block[: inner.index])


def _possible_binders(document: Document, name: str) -> Iterator[Statement]:
    """Most uses are `name.x`, `name[i]` or `name()`, which need no parsing to rule out."""
    for at in mentions(document, name):
        statement = document.statement_at(at)
        is_use = document.masked[at + len(name)] in ".[("
        if not is_use or statement.keyword in ("def", "class") or is_import(document, statement):
            yield statement


def _targets(node: cst.CSTNode) -> set[str]:
    if isinstance(node, (cst.Tuple, cst.List)):
        return {name for element in node.elements for name in _targets(element.value)}
    return {node.value} if isinstance(node, cst.Name) else set()


def _parameters(document: Document, function: Statement) -> set[str]:
    return {node.name.value for node in walk(parse(document, function).root) if isinstance(node, cst.Param)}


def _in_field(document: Document, offset: int) -> bool:
    line_start = document.masked.rfind("\n", 0, offset) + 1
    for found in _FORMATTED.finditer(document.masked, line_start, offset + 1):
        if found.end() > offset:
            before = document.text[found.start(1) : offset]
            return before.count("{") > before.count("}")
    return False
