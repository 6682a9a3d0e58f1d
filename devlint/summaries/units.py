"""Choose which of a file's functions and classes to summarise."""

import re
from collections.abc import Iterable, Iterator

from devlint.ir import nodes
from devlint.model.entries import Export, QualifiedName
from devlint.summaries import screen
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.python.classes import CONSTRUCTOR
from devlint.summaries.sites import SiteSearch

Unit = QualifiedName
"""A function, a whole class, or one method. What is nested in it belongs to it."""
TOP_LEVEL: Unit = ()


def every(module: Module) -> set[Unit]:
    return {TOP_LEVEL, *((name,) for name in module.bindings)}


def at(module: Module, offset: int) -> Unit:
    return module.outline.function_at(offset)[:2]


def definitions(module: Module, unit: Unit) -> Iterator[Function | Class]:
    for statement in module.bindings.get(unit[0], ()) if unit else ():
        if isinstance(statement, nodes.Definition):
            defined = module.defined(statement)
            yield (
                defined.methods.get(unit[-1], defined) if isinstance(defined, Class) and unit[1:] else defined
            )


def with_sites(program: Program, module: Module, search: SiteSearch) -> set[Unit]:
    is_screened: dict[QualifiedName, bool] = {}
    for offset, mostly_harmless in search.sites(module.outline):
        name = module.outline.function_at(offset)
        is_screened[name] = is_screened.get(name, True) and mostly_harmless

    def passes(name: QualifiedName) -> bool:
        found = list(definitions(module, name[:2]))
        only = found[0] if len(found) == 1 else None
        if not is_screened[name] or not isinstance(only, Function) or len(name) > 1 + bool(only.owner):
            return True
        return screen.may_lead_to_fault(program, only)

    return {name[:2] for name in is_screened if passes(name)}


def naming(module: Module, members: Iterable[str]) -> set[Unit]:
    masked = module.outline.masked
    uses = (each for name in members if name in masked for each in re.finditer(rf"\.{name}\b", masked))
    return {at(module, each.start()) for each in uses}


def using(module: Module, exports: Iterable[Export]) -> set[Unit]:
    masked = module.outline.masked
    found: set[Unit] = set()
    for name, members, concerns_holders in (each for each in exports if each.name in masked):
        found |= naming(module, members)
        pattern = rf"{name}\b(?<!\w{name})(?<!def {name})(?<!class {name})"
        for each in re.finditer(pattern, masked) if concerns_holders else ():
            line = masked[masked.rfind("\n", 0, each.start()) + 1 : each.end() + 2]
            if subclass := re.match(r"class (\w+)", line):
                found.update(() if members else [(subclass[1],)])
            elif not re.match(r"\s*(?:from|import)\s", line):
                unit = at(module, each.start())
                is_kept = unit[1:] == (CONSTRUCTOR,) or re.match(r"\s*self\.", line)
                found.add(unit[:1] if is_kept else unit)  # Any method may use an object that one keeps.
    return found
