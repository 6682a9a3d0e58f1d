"""Summarise a function, with a symbol for each of its parameters."""

from typing import NamedTuple

from devlint.ir import nodes
from devlint.summaries.collectives import entering, sequences
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.core.steps import Call, Summary
from devlint.summaries.core.values import (
    NONE,
    Defined,
    Derived,
    Either,
    Entries,
    Guard,
    Items,
    Library,
    Symbol,
    Value,
    is_plain,
    options_of,
)
from devlint.summaries.python import classes, expressions, pruning, statements
from devlint.summaries.tensors import machine, places, verdicts

_HALVES_OF_A_BLOCK = ("__enter__", "__exit__", "__aenter__", "__aexit__")
"""A collective in one may have its partner in the other, so they are judged where the block is."""


class Decoration(NamedTuple):
    guard: Guard = ()
    """The conditions on the rank or the machine under which the decorators run the function."""
    changes_arguments: bool = False


def summary(
    program: Program, function: Function, cls: Class | None, stage: Stage, *, even_in_cycle: bool = False
) -> Summary | None:
    """`cls` is that of `self`, which may be a subclass of the method's own."""
    if cls and function.owner and cls is not function.owner and not even_in_cycle:
        shared = summary(program, function, function.owner, stage)
        if shared and _holds_for(program, shared, function.owner, cls, stage):
            return shared
    key = function, cls, stage if cls else None
    return program.once(key, lambda: _of_function(program, function, cls, stage), even_in_cycle=even_in_cycle)


def _holds_for(program: Program, shared: Summary, base: Class, cls: Class, stage: Stage) -> bool:
    """A base class's method is summarised again only for a subclass that changes something that it uses."""
    own, inherited = classes.lineage(program, cls), classes.lineage(program, base)
    added = (each for each in own.classes if each not in inherited.classes)
    return (
        own.is_module == inherited.is_module
        and all(shared.own_names.isdisjoint(each.methods) for each in added)
        and all(classes.inherits(program, cls, base, name, stage) for name in sorted(shared.own_names))
    )


def of_top_level(program: Program, module: Module) -> Summary | None:
    """A file as it runs when it is the script."""

    def find() -> Summary:
        frame = Frame(program, module)
        statements.run(frame, module.body)
        return _finished(frame, NONE)

    return program.once(("top level", module), find, even_in_cycle=True)


def _of_function(program: Program, function: Function, cls: Class | None, stage: Stage) -> Summary | None:
    if function.definition.code is None:
        return None
    frame = begin(program, function, cls, stage)
    if function.definition.decorators:
        frame.path = decoration(program, function).guard
    return _finished(frame, run(frame, function.definition.code))


def begin(program: Program, function: Function, cls: Class | None, stage: Stage) -> Frame:
    frame, parameters = Frame(program, function.scope, function), function.parameters
    frame.symbols = {name: Symbol(name, None, default is not None) for name, _, default in parameters}
    frame.symbols |= {name: Symbol(name) for name in function.free_names if _is_captured(function, name)}
    if cls and function.takes_self:
        frame.own = frame.symbols[parameters[0].name] = classes.own_symbol(program, cls)
        frame.stage, frame.is_muted = stage, stage is Stage.BUILT
    frame.state.update(frame.symbols)
    return frame


def run(frame: Frame, code: nodes.Code) -> Value:
    gate = frame.path
    statements.run(frame, code.body)
    if frame.is_live:
        frame.exits.append((frame.path, NONE, frame.state))
    frame.path = ()
    result = guards.either([(guards.without(guard, gate), value) for guard, value, _ in frame.exits])
    statements.join(frame, [(guard, state) for guard, _, state in frame.exits], only_objects=True)
    return Items(tuple(frame.yields), False, "iterator") if code.is_generator else result


def _is_captured(function: Function, name: str) -> bool:
    scope = function.outer
    while scope.outer is not None and name not in scope.bindings:
        scope = scope.outer
    first = scope.bindings[name][0] if scope.outer is not None else None
    is_static = isinstance(first, nodes.Import) or (
        isinstance(first, (nodes.FunctionDef, nodes.ClassDef)) and first.name == name
    )
    return first is not None and not is_static


def _finished(frame: Frame, result: Value) -> Summary:
    result = places.settled(frame, result)
    returned = set(_objects_in(result))
    stores = [
        (key[0], key[1], places.settled(frame, value))
        for key, value in list(frame.state.items())
        if type(key) is tuple and (key[0].is_symbolic or key[0] in returned)
    ]
    if (steps := frame.hooks.finished(frame)) is None:
        verdicts.judge(frame, frame.steps)
        if not (frame.function and frame.function.name in _HALVES_OF_A_BLOCK):
            sequences.judge(frame.program, frame.steps)
        steps = pruning.pruned(frame)
    return Summary(
        frame.symbols,
        result,
        steps,
        stores,
        list(frame.tensors),
        frame.calls_unseen,
        frozenset(frame.answered),
        frame.cut,
        frozenset(frame.own_names),
    )


def _objects_in(value: Value) -> list[Value]:
    found = [each for _, each in options_of(value)]
    return found + [inner for each in found if isinstance(each, (Items, Entries)) for inner in each.values]


def decoration(program: Program, function: Function) -> Decoration:
    """A decorator is taken to run its function. This says when, and whether with other arguments."""

    def find() -> Decoration:
        guard: Guard = ()
        changes = False
        for node in function.definition.decorators:
            frame = Frame(program, function.outer)
            callee = expressions.evaluate(frame, node.callee if type(node) is nodes.Call else node)
            if type(callee) is Library:
                guard += entering.gate(frame, callee.name)
            elif type(callee) is Defined and isinstance(callee.what, Function):
                for call in _calls_of_wrapped(program, callee.what)[:1]:
                    guard += entering.on_rank(frame, call.guard) or machine.conditions(frame, call.guard)
                    changes |= not all(map(_is_passed_on, call.pending.arguments.values))
        return Decoration(guard, changes)

    return program.once(("decoration", function), find) or Decoration()


def _calls_of_wrapped(program: Program, decorator: Function) -> list[Call]:
    """The calls of a captured variable in the functions that are nested in a decorator."""
    nested = [each[0] for each in decorator.scope.bindings.values()]
    found: list[Call] = []
    for definition in nested:
        if type(definition) is nodes.FunctionDef and definition is not decorator.definition:
            inner = decorator.scope.defined(definition)
            assert isinstance(inner, Function)
            made = summary(program, inner, None, Stage.WHOLE)
            calls = [each for each in made.steps if type(each) is Call] if made else []
            own = [
                each
                for each in calls
                if type(each.pending.callee) is Symbol and each.pending.callee.name in inner.free_names
            ]
            if own:  # A wrapper that calls it on several paths runs it on any of them.
                found.append(Call(site=own[0].site, pending=own[-1].pending))
                found[-1].guard = guards.any_of(each.guard for each in own) or ()
            found += _calls_of_wrapped(program, inner)
    return found


def _is_passed_on(value: Value) -> bool:
    if isinstance(value, (Either, Entries, Items)):
        return all(map(_is_passed_on, places.holders_in(value)))
    is_part = type(value) is Derived and all(map(_is_passed_on, value.parts[:1]))
    return type(value) is Symbol or is_part or is_plain(value)
