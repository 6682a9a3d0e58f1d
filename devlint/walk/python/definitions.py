"""`def` and `class`, and their decorators."""

from copy import copy
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.values import NONE, Arguments, Choice, Const, Unknown, Value
from devlint.walk.core.objects import Class, Frame, Function, Instance, Lazy, Partial, Scope
from devlint.walk.core.slots import Slot
from devlint.walk.core.tables import Table
from devlint.walk.python import calls, names, skipping

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

executes = Table()

STANDS_FOR_DECORATED = Slot("stands for the decorated")
"""Marks a library decorator's result as one to keep, rather than the plain function."""


def make_function(w: "Walker", definition: nodes.FunctionDef) -> Function:
    frame = w.frame
    scope = frame.scope
    function = Function(w.store.epoch, definition, _enclosing(scope), frame.module)
    function.qualified_name = (*frame.qualified_name, definition.name)
    function.is_nested = function.scope is not frame.module or definition.name == "<lambda>"
    function.is_under_main_guard = w.mode.under_main_guard and frame.module is w.program.script
    function.owner = scope if isinstance(scope, Class) else frame.function.owner if frame.function else None
    frame.has_closures = True
    if definition.defaults_may_call or function.is_nested:
        code = w.files.body_of(definition)
        if code and (code.defaults_call or function.is_nested):
            function.defaults = {name: w.evaluate(default) for name, _, default in code.parameters if default}
    return function


def variant(function: Function, **changes: object) -> Function:
    made = copy(function)
    vars(made).update(changes)
    return made


def _enclosing(scope: Scope) -> Scope:
    while (isinstance(scope, Class) or scope.stands_for_module) and scope.parent is not None:
        scope = scope.parent
    return scope


@executes(nodes.FunctionDef)
def _function(w: "Walker", node: nodes.FunctionDef) -> None:
    decorators = _decorators(w, node)
    names.bind(w, node.name, _decorate(w, make_function(w, node), node.decorators, decorators))


def _decorators(w: "Walker", node: nodes.FunctionDef | nodes.ClassDef) -> list[Value]:
    """A decorator whose import was put off leaves the function callable, and is loaded only if it matters."""

    def evaluate(decorator: nodes.Expression) -> Value:
        callee = decorator.callee if isinstance(decorator, nodes.Call) else decorator
        found = w.frame.module.slots.get(callee.name) if isinstance(callee, nodes.Name) else None
        if isinstance(found, Lazy) and skipping.skips_decorator(w, found, decorator):
            return NONE
        return w.evaluate(decorator)

    return [evaluate(decorator) for decorator in node.decorators]


@executes(nodes.ClassDef)
def _class(w: "Walker", node: nodes.ClassDef) -> None:
    decorators = _decorators(w, node)
    outer = w.frame
    cls = Class(w.store.epoch)
    w.namespaces.append(cls)
    cls.name, cls.parent = node.name, _enclosing(outer.scope)
    cls.path, cls.qualified_name = node.path, (*outer.qualified_name, node.name)
    cls.importable = cls.parent is outer.module and not (
        w.mode.under_main_guard and outer.module is w.program.script
    )
    ancestors: list[Class] = [cls]
    for expression in node.bases:
        base: Value | None = w.evaluate(expression)
        base = base.options[0][1] if isinstance(base, Choice) else base
        base = base.receiver if isinstance(base, Unknown) and (base.name or "").endswith("[]") else base
        if isinstance(base, Class):
            ancestors = [each for each in ancestors if each not in base.ancestors] + list(base.ancestors)
            cls.fields = (*base.fields, *cls.fields)
            base = base.library_base
        if isinstance(base, Unknown) and _is_better_base(base, cls.library_base):
            cls.library_base = base
    cls.ancestors = tuple(ancestors)
    frame = Frame(cls, outer.module, outer, None, "")
    frame.function, frame.qualified_name = outer.function, cls.qualified_name
    frame.nesting, outer.has_closures = 1, True
    with w.in_frame(frame):
        w.execute(node.body)
    if cls.library_base and (cls.library_base.name or "").startswith("enum."):
        _make_members(w, cls)
    names.bind(w, node.name, _decorate(w, cls, node.decorators, decorators))


def _make_members(w: "Walker", enum: Class) -> None:
    """An enum's member is not its value, though it may compare equal to it."""
    for name, value in list(enum.slots.items()):
        if isinstance(value, Const):
            member = enum.slots[name] = w.unknown("object")
            member.slots.update({"value": value, "name": Const(name)})


def _is_better_base(base: Unknown, current: Unknown | None) -> bool:
    def says_nothing(each: Unknown) -> bool:
        return (each.name or "abc.").startswith(("abc.", "typing.", "builtins.object"))

    return (current is None and not base.name) or (
        not says_nothing(base) and (current is None or says_nothing(current))
    )


def _decorate(
    w: "Walker", value: Value, sites: tuple[nodes.Expression, ...], decorators: list[Value]
) -> Value:
    for site, decorator in zip(reversed(sites), reversed(decorators), strict=True):
        result = calls.call(w, decorator, Arguments(site, [value]))
        if (
            isinstance(result, (Function, Class, Instance, Partial))
            or (
                isinstance(result, Unknown)
                and (STANDS_FOR_DECORATED in result.slots or w.catalog.calls(f"{result.name}[]"))
            )
            or (
                isinstance(result, Choice)
                and all(isinstance(each, (Function, Class)) for _, each in result.options)
            )
        ):
            value = result
        elif isinstance(value, Function):
            value = variant(value, is_wrapped=True)
    return value
