"""What a project's names surely stand for. It shares no code with devlint, so it shares no blind spot."""

import ast
import sys
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

Roots = tuple[Path, ...]
"""Where absolute imports resolve."""
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_HOOKS = ("__new__", "__getattribute__", "__init_subclass__", "__getitems__")


class Function(NamedTuple):
    path: Path
    node: ast.FunctionDef
    owner: ast.ClassDef | None = None


@cache
def text(path: Path) -> str:
    """As it was before anything was planted. Empty unless it is UTF-8."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        return ""


@cache
def body(path: Path) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(record=True):
            return ast.parse(text(path)).body
    except (SyntaxError, ValueError, RecursionError):
        return []


def own_nodes(block: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Without the insides of nested functions and classes."""
    pending = list(block)
    while pending:
        yield (node := pending.pop())
        pending += () if isinstance(node, _SCOPES) else ast.iter_child_nodes(node)


def bindings(block: Iterable[ast.AST]) -> list[str]:
    """Each name that a block binds, as often as it does."""
    names = []
    for node in own_nodes(block):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.append(node.id)
        elif isinstance(node, ast.alias):
            names.append(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.append(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.append(node.name)
    return names


@cache
def _globals(path: Path) -> list[str]:
    return bindings(body(path))


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


@cache
def files_of(name: str, roots: Roots) -> list[Path]:
    """The files that importing a dotted name runs, outermost first. None unless all of it resolves."""
    for root in roots:
        found, place = [], root
        for part in filter(None, name.split(".")):
            place /= part
            if (place / "__init__.py").is_file():
                found.append(place / "__init__.py")
            elif place.with_suffix(".py").is_file():
                return [*found, place.with_suffix(".py")] if name.endswith(part) else []
        if found:
            return found if found[-1].parent == place else []
    return []


def imported(statement: ast.stmt, path: Path, roots: Roots) -> list[Path]:
    if isinstance(statement, ast.ImportFrom) and statement.level:
        folders = tuple(path.parents)[statement.level - 1 : statement.level]
        return files_of(statement.module or "", folders)
    if isinstance(statement, ast.Import | ast.ImportFrom):
        names = [statement.module] if hasattr(statement, "module") else [a.name for a in statement.names]
        own = (name for name in names if name.partition(".")[0] not in sys.stdlib_module_names)
        return [file for name in own for file in files_of(name, roots)]
    return []


def surely_imported(path: Path, block: list[ast.stmt], roots: Roots) -> list[Path]:
    """The other files that a block of `path` runs through imports which are under no condition."""
    seen, pending = {path: None}, [(path, block)]
    while pending:
        importer, statements = pending.pop()
        for file in (file for each in statements for file in imported(each, importer, roots)):
            if file not in seen:
                seen[file] = None
                pending.append((file, body(file)))
    return list(seen)[1:]


def module_name(path: Path, roots: Roots) -> str | None:
    """A name under which a file's globals can be imported."""
    if "sys.modules[" in text(path):  # It may put another object in its place.
        return None
    for root in filter(path.is_relative_to, roots):
        parts = (path.parent if path.name == "__init__.py" else path.with_suffix("")).relative_to(root).parts
        is_own = parts and parts[0] not in sys.stdlib_module_names and all(map(str.isidentifier, parts))
        if is_own and files_of(".".join(parts), roots)[-1:] == [path]:
            return ".".join(parts)
    return None


@cache
def definition(name: str, path: Path, roots: Roots, hops: int = 4) -> tuple[Path, ast.stmt] | None:
    """The undecorated function or class that a global stands for, if it is bound only once."""
    if _globals(path).count(name) != 1:
        return None
    for statement in reversed(body(path)):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) and statement.name == name:
            return None if statement.decorator_list else (path, statement)
        for alias in statement.names if isinstance(statement, ast.ImportFrom) else ():
            if alias.name == "*":
                return None
            if (alias.asname or alias.name) == name and hops and (files := imported(statement, path, roots)):
                return definition(alias.name, files[-1], roots, hops - 1)
    return None


def has_hooks(owner: ast.ClassDef) -> bool:
    """Whether a class has a say in how it is built, or in which of its methods is called."""
    return bool(owner.keywords or owner.decorator_list) or not set(bindings(owner.body)).isdisjoint(_HOOKS)


def method(path: Path, owner: ast.ClassDef, name: str) -> Function | None:
    """One that the class itself defines, and whose body a call runs."""
    if has_hooks(owner) or bindings(owner.body).count(name) != 1 or f"self.{name} =" in text(path):
        return None
    found = (each for each in owner.body if isinstance(each, ast.FunctionDef) and each.name == name)
    return next((Function(path, node, owner) for node in found if _is_plain(node)), None)


def called(name: str, path: Path, roots: Roots) -> Function | None:
    """The function or the constructor that calling a global runs."""
    file, node = definition(name, path, roots) or (path, None)
    if isinstance(node, ast.ClassDef):
        return method(file, node, "__init__")
    return Function(file, node) if isinstance(node, ast.FunctionDef) and _is_plain(node) else None


def _is_plain(node: ast.FunctionDef) -> bool:
    yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(node.body))
    return not yields and not node.decorator_list


def forget() -> None:
    """Drop what was read of one project."""
    for function in (text, body, _globals, files_of, definition):
        function.cache_clear()
