"""Look up the names that a function does not bind: imports, definitions and a module's variables."""

import builtins
from collections import defaultdict
from copy import copy
from pathlib import Path

from devlint.ir import nodes
from devlint.ir.resolver import Found, SearchPath, find_in, find_top_level, folder_of, package_file
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Module, Scope, bound_by, path_of, targets_of
from devlint.summaries.core.values import Defined, Library, Unknown, Value
from devlint.summaries.python import statements
from devlint.summaries.tensors import places

_STATIC = (nodes.Import, nodes.FunctionDef, nodes.ClassDef)
_MOST_STAR_IMPORTS = 32
"""A package with more, such as the front of a large library, gives unknown values for their names."""


def look_up(program: Program, scope: Scope, name: str) -> Value:
    while scope.outer is not None:
        if name in scope.bindings:
            return _static(program, scope, name) or Unknown(name)
        scope = scope.outer
    found = of_module(program, scope.module, name)
    return found or (Library(f"builtins.{name}") if hasattr(builtins, name) else Unknown(name))


def of_module(program: Program, module: Module, name: str) -> Value | None:
    def find() -> Value | None:
        if name in module.bindings:
            return _static(program, module, name) or _variable(program, module, name)
        return _starred(program, module, name)

    return program.once((module, name), find)


def _starred(program: Program, module: Module, name: str) -> Value | None:
    """The last star import that has the name counts, unless branches choose between several."""
    stars, in_branch = module.bindings.get("*", ()), None
    for star in reversed(stars) if len(stars) <= _MOST_STAR_IMPORTS else ():
        assert isinstance(star, nodes.Import)
        is_certain = star in module.body
        found = None if in_branch and is_certain else _given_by(program, module, star, name)
        if found and is_certain:
            return found
        if found and in_branch and found != in_branch:
            return Unknown(name)
        in_branch = in_branch or found
    return in_branch


def _given_by(program: Program, module: Module, star: nodes.Import, name: str) -> Value | None:
    source = _source_of(program, module, star)
    if type(source) is Defined and isinstance(source.what, Module):
        source.what.note_global(name)
        return of_module(program, source.what, name)
    is_known = type(source) is Library and program.catalog.operation(f"{source.name}.{name}")
    return member(program, source, name) if is_known else None


def _static(program: Program, scope: Scope, name: str) -> Value | None:
    """Of several imports the first counts, since the others are fallbacks."""
    found = [each for each in scope.bindings[name] if isinstance(each, _STATIC)]
    if not found or getattr(found[0], "name", name) != name:
        return None
    if isinstance(found[0], nodes.Import):
        return imported(program, scope.module, found[0], name)
    last = found[-1]
    if isinstance(last, nodes.Import) or last is not scope.bindings[name][-1]:
        return Unknown(name)
    return Defined(scope.defined(last))


def _variable(program: Program, module: Module, name: str) -> Value:
    """Run those statements of a top level that assign a variable or call its methods."""
    if module.has_match(name, rf"global .*\b{name}\b"):
        return Unknown(name)
    frame = Frame(program, module)
    about = program.memo(("by variable", module), lambda: _by_variable(module.body))
    statements.run(frame, tuple(about.get(name, ())))
    value = places.settled(frame, frame.state.get(name) or Unknown(name))
    if type(value) is Unknown and not value.name:
        return Unknown(name, value.kind)
    # A function may run before the last assignment, and any function may move what the variable holds.
    is_changed = len(module.bindings[name]) > 1
    moved = rf"[(,=\s]{name}\s*[,)]|\b{name}\.(to|cuda)\("
    if is_changed or (value.is_open and module.has_match(name, moved)):
        return places.off_the_host(value, only_modules=not is_changed)
    return value


def _by_variable(block: nodes.Block) -> dict[str, list[nodes.Statement]]:
    """For each variable, the statements that are about it, inside copies of the blocks that hold them."""
    found = defaultdict(list)
    for statement in block:
        inner = [_by_variable(each) for each in nodes.nested_blocks(statement)]
        for name in set(_subjects(statement)).union(*inner):
            part = copy(statement) if inner else statement
            if isinstance(part, nodes.If):
                part.then, part.otherwise = (tuple(each.get(name, ())) for each in inner)
            elif isinstance(part, (nodes.For, nodes.While, nodes.With, nodes.Try)):
                part.body = tuple(inner[0].get(name, ()))
            found[name].append(part)
    return found


def _subjects(statement: nodes.Statement) -> list[str]:
    used = (statement.value,) if type(statement) is nodes.Evaluate else targets_of(statement)
    return bound_by(statement) + [name for each in used for name in path_of(each)[:1]]


def imported(program: Program, module: Module, line: nodes.Import, bound: str) -> Value:
    """What an import gives to one of the names that it binds."""
    name, alias = next(each for each in line.names if (each[1] or each[0].partition(".")[0]) == bound)
    if line.module is None:
        return by_name(program, module, name, whole=bool(alias))
    source = _source_of(program, module, line)
    if type(source) is Defined and source.what is module:  # `from . import part` in a package's own file.
        return _submodule(program, module, name) or Unknown(name)
    return member(program, source, name)


def member(program: Program, owner: Value, name: str) -> Value:
    if type(owner) is Library:
        return Library(program.catalog.canonical(f"{owner.name}.{name}"), owner.options)
    if type(owner) is Defined and isinstance(owner.what, Module):
        owner.what.note_global(name)
        return of_module(program, owner.what, name) or _submodule(program, owner.what, name) or Unknown(name)
    return Unknown(name)


def along(program: Program, value: Value | None, path: list[str]) -> tuple[Value | None, list[str]]:
    """Follow attributes through the project's modules. Also gives those that are left."""
    while path and type(value) is Defined and isinstance(value.what, Module):
        value, path = member(program, value, path[0]), path[1:]
    return value, path


def by_name(program: Program, importer: Module, dotted: str, *, whole: bool = True) -> Value:
    parts, path, project = dotted.split("."), importer.found.path, program.project
    search = program.memo(("search path", importer), lambda: _search_path(program, path))
    is_known = program.catalog.knows(parts[0])
    found = find_top_level(program.module_in, search, project.root, path, parts, is_known)
    if found is None:
        return Library(program.catalog.canonical(dotted if whole else parts[0]))
    return _descend(program, found, parts[1:] if whole else [])


def _search_path(program: Program, importer: Path | None) -> SearchPath:
    project = program.project
    folder = folder_of(importer) if importer else project.root
    while folder != project.root and folder != folder.parent and _is_package(program, folder):
        folder = folder_of(folder)
    return SearchPath((folder, *project.source_roots, project.root))


def _is_package(program: Program, folder: Path) -> bool:
    return program.module_in(folder, "__init__") is not None


def _source_of(program: Program, module: Module, line: nodes.Import) -> Value:
    if not line.level or module.found.path is None:
        return by_name(program, module, line.module or "")
    folder = module.found.path
    for _ in range(line.level):
        folder = folder_of(folder)
    package = Found(package_file(folder) if _is_package(program, folder) else None, (folder,))
    return _descend(program, package, line.module.split(".") if line.module else [])


def _descend(program: Program, package: Found, parts: list[str]) -> Value:
    found: Found | None = package
    for part in parts:
        found = found and find_in(program.module_in, found.folders, part)
    return Defined(program.module(found)) if found else Unknown()


def _submodule(program: Program, package: Module, name: str) -> Value | None:
    found = find_in(program.module_in, package.found.folders, name)
    return Defined(program.module(found)) if found else None
