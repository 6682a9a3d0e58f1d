"""Choose which of a file's functions and classes to summarise."""

import re
from collections.abc import Iterable, Iterator
from typing import cast

from devlint.ir import nodes
from devlint.model.entries import Export, QualifiedName
from devlint.summaries import screen
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.python.classes import CONSTRUCTOR
from devlint.summaries.sites import SiteSearch

Unit = QualifiedName
"""A function or a method, with what is nested in it. A class alone stands for the rest of the class."""
TOP_LEVEL: Unit = ()
_SHOWS_GPU = re.compile(r"cuda(?<!\wcuda)\b|\.distributed\b")


def every(module: Module) -> set[Unit]:
    return {TOP_LEVEL}.union(*(whole(module, name) for name in module.bindings))


def whole(module: Module, name: str) -> set[Unit]:
    found = (each for each in definitions(module, (name,)) if isinstance(each, Class))
    return {(name,), *((name, method) for each in found for method in each.methods)}


def at(module: Module, offset: int) -> Unit:
    return module.outline.function_at(offset)[:2]


def definitions(module: Module, unit: Unit) -> Iterator[Function | Class]:
    for statement in module.bindings.get(unit[0], ()) if unit else ():
        if isinstance(statement, nodes.Definition):
            defined = module.defined(statement)
            yield (
                defined.methods.get(unit[-1], defined) if isinstance(defined, Class) and unit[1:] else defined
            )


def tests_without_gpu(module: Module) -> set[Unit] | None:
    """In a file of tests, those that show nothing of a GPU, nor share code that does. None for all of it."""
    showing = {at(module, each.start()) for each in _SHOWS_GPU.finditer(module.outline.code)}
    if not showing:
        return None
    tests = {name for name in module.outline.bodies if name[-1].startswith("test_")}
    return tests - showing if showing <= tests else set()


def with_sites(program: Program, module: Module, search: SiteSearch) -> set[Unit]:
    is_screened: dict[QualifiedName, bool] = {}
    for offset, mostly_harmless in search.sites(module.outline):
        name = module.outline.function_at(offset)
        is_screened[name] = is_screened.get(name, True) and mostly_harmless

    def passes(name: QualifiedName) -> bool:
        function = function_called(module, name) if is_screened[name] else None
        return function is None or screen.may_lead_to_fault(program, function)

    return {name[:2] for name in is_screened if passes(name)}


def function_called(module: Module, name: QualifiedName) -> Function | None:
    """None unless exactly one has that name."""
    found = list(definitions(module, name[:2]))
    if len(found) != 1 or not isinstance(function := found[0], Function):
        return None
    for inner in name[2 if function.owner else 1 :]:
        first, *others = function.scope.bindings.get(inner, [None])
        if others or type(first) is not nodes.FunctionDef:
            return None
        function = cast(Function, function.scope.defined(first))
    return function


def naming(module: Module, members: Iterable[str]) -> set[Unit]:
    return {at(module, each) for name in members for each in module.outline.uses(f".{name}")}


def using(module: Module, exports: Iterable[Export]) -> set[Unit]:
    masked = module.outline.masked
    found: set[Unit] = set()
    for name, members, concerns_holders, *_ in (each for each in exports if each.name in masked):
        found |= naming(module, members)
        for each in module.outline.uses(name) if concerns_holders else ():
            line = masked[masked.rfind("\n", 0, each) + 1 : each + len(name) + 2]
            if subclass := re.match(r"class (\w+)", line):
                found |= set() if members else whole(module, subclass[1])
            elif not re.match(r"\s*(?:from|import)\s", line) and not _is_annotation(module, each):
                found |= _with_keepers(module, at(module, each), line)
    return found


def _with_keepers(module: Module, unit: Unit, line: str) -> set[Unit]:
    """A method that names a class, and the others that may use the object that it keeps."""
    if unit[1:] and (kept := re.match(r"\s*self\.(\w+)", line)):
        return {unit, unit[:1], *(each for each in naming(module, [kept[1]]) if each[:1] == unit[:1])}
    return whole(module, unit[0]) if unit[1:] == (CONSTRUCTOR,) else {unit}


def _is_annotation(module: Module, offset: int) -> bool:
    bodies = module.outline.bodies.get(at(module, offset), ())
    is_in_header = bool(bodies) and not any(start <= offset < end for start, end in bodies)
    return is_in_header and not module.outline.masked[offset - 2 : offset].rstrip().endswith("=")
