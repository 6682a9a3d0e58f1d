"""Tell from text alone that a call has nothing to do with tensors or ranks, so that it needs no summary.

In a large library most of what a model's code calls is of that kind: logging, files, settings and text.
"""

import re
import sys
from typing import NamedTuple

from devlint.facts.names import top_level
from devlint.ir import nodes
from devlint.model.facts import NamingRole
from devlint.summaries.collectives import entering
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.core.values import Arguments, Defined, Instance, Library, Value
from devlint.summaries.python import classes, names, options
from devlint.summaries.tensors import places, types

_FEW_CALLS = 4
"""A function with so few is quickly summarised, and often computes with what it is given, or hands it on."""
_OF_CONTAINERS = frozenset(name for each in (str, list, dict, set) for name in dir(each))
_OF_MACHINE: tuple[NamingRole, ...] = ("machine_test", "wants_gpu")
_TAKE_TENSORS: tuple[NamingRole, ...] = ("model", "loss")
_CALLED = re.compile(r"(\.?)\b(\w+)\(")
_QUOTED = re.compile(r"""["'](\w+)(?=["':])""")
_Code = tuple[Function, Class | None]
"""A function, with the class of its `self`."""


class _Text(NamedTuple):
    is_relevant: bool
    callees: tuple[_Code, ...] = ()
    is_short: bool = False


def can_be_passed_over(f: Frame, function: Function, given: Arguments) -> bool:
    program = f.program
    if function.name.startswith("__") or entering.on_rank(f, f.path):
        return False
    if any(_may_be_placed(f, each) for value in given.values for each in places.holders_in(value)):
        return False
    receiver = given.get(0) if function.owner else None
    cls = getattr(receiver, "cls", None) or function.owner
    if receiver and types.is_module(f, receiver) and any(each.is_symbolic for each in given.values[1:]):
        return False
    return bool(
        program.once(("passed over", function, cls), lambda: _is_irrelevant(program, (function, cls)))
    )


def _may_be_placed(f: Frame, value: Value) -> bool:
    if type(value) is Instance and not types.is_module(f, value):
        held = (each for given in value.built_with.values() for each in places.holders_in(given))
        return any(_may_be_placed(f, each) for each in held)
    return hasattr(value, "place") or hasattr(value, "batch") or value in f.tensors


def _is_irrelevant(program: Program, start: _Code) -> bool:
    seen, pending = {start}, [start]
    for code in pending:  # The list grows.
        text = program.once(("text", *code), lambda: _read(program, *code))  # noqa: B023 (It runs at once.)
        if text is None or text.is_relevant or (text.is_short and code is start):
            return False
        pending += [each for each in text.callees if each not in seen]
        seen.update(text.callees)
    return True


def _read(program: Program, function: Function, cls: Class | None) -> _Text:
    module, owner = function.outer.module, function.owner
    outline, spans = function.outline, function.bodies
    if not spans:
        return _Text(True)
    calls = 0
    for call in (each for span in spans for each in _CALLED.finditer(outline.masked, *span)):
        if outline.code[call.end() - 1] == "(":
            calls += 1
            if _is_on_tensors(program, *call.groups()):
                return _Text(True)
    dotted = function.dotted
    words = {word for name in dotted for word in name.split(".")}.union(_QUOTED.findall(function.code))
    if any(_is_about_machine(program, each) for each in words):
        return _Text(True)
    callees: list[_Code] = []
    for name in dotted:
        head, *rest = name.split(".")
        if cls and rest and head in ("self", "cls", ""):
            method = classes.method(program, cls, rest[0], None if head else owner)
            holder = None if method or not rest[1:] else classes.method(program, cls, classes.CONSTRUCTOR)
            callees += [(each, cls) for each in (method, holder) if each]
        elif (found := _named(program, module, head, rest)).is_relevant:
            return found
        else:
            callees += found.callees
    return _Text(False, tuple(callees), calls <= _FEW_CALLS)


def _is_about_machine(program: Program, word: str) -> bool:
    catalog = program.catalog
    is_about_ranks = word in catalog.rank_variables or catalog.rank_meaning(word) is not None
    return (
        is_about_ranks or word in options.CALLS or any(catalog.looks_like(role, word) for role in _OF_MACHINE)
    )


def _is_on_tensors(program: Program, dot: str, called: str) -> bool:
    catalog = program.catalog
    is_known = (
        dot
        and called not in _OF_CONTAINERS
        and (catalog.operation_method(called) or catalog.rank_method(called))
    )
    return bool(is_known) or any(catalog.looks_like(role, called) for role in _TAKE_TENSORS)


def _named(program: Program, module: Module, head: str, rest: list[str]) -> _Text:
    statement = next(iter(module.bindings.get(head, ())), None)
    if statement is None or type(statement) in (nodes.Assign, nodes.LongAssign):
        is_starred = statement is None and "*" in module.bindings
        if not is_starred:  # A library may be imported in the function, and a table may hold classes.
            return _Text(
                _has_facts(program, ".".join([head, *rest]))
                or (statement is not None and _is_table(module, statement))
            )
    value, rest = names.along(program, names.of_module(program, module, head), rest)
    if type(value) is Library:
        return _Text(_has_facts(program, ".".join([value.name, *rest])))
    if type(value) is Defined and isinstance(value.what, Function):
        return _Text(False, ((value.what, None),))
    if type(value) is Defined and isinstance(cls := value.what, Class):
        lineage = classes.lineage(program, cls)
        method = classes.method(program, cls, rest[0] if rest else classes.CONSTRUCTOR)
        is_relevant = any(_has_facts(program, each) for each in lineage.libraries)
        return _Text(is_relevant, ((method, cls),) if method else ())
    return _Text(False)


def _is_table(module: Module, statement: nodes.Statement) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value, (nodes.Mapping, nodes.Sequence)) and any(nodes.names_in(value))


def _has_facts(program: Program, dotted: str) -> bool:
    catalog = program.catalog
    name = catalog.canonical(dotted)
    return top_level(name) not in sys.stdlib_module_names and bool(
        catalog.operation(name)
        or catalog.rank(name)
        or catalog.launcher(name)
        or catalog.looks_like("host_data", name)
    )
