"""A class's summary: its bases, and what each attribute holds after any of its methods."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from devlint.ir import nodes
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, bound_by, path_of, statements_in, targets_of
from devlint.summaries.core.steps import Move
from devlint.summaries.core.values import (
    Const,
    Defined,
    Derived,
    Entries,
    Kind,
    Library,
    Symbol,
    Tensor,
    Unknown,
    Value,
    options_of,
)
from devlint.summaries.python import applying, expressions, functions
from devlint.summaries.tensors import loaders, modules, moves, places

CONSTRUCTOR = "__init__"
ANY = "*"
"""Stands for an attribute whose name is computed."""
_HANDED = "handed over: "
"""Before the name of an attribute that a method only passes to other code, or changes a part of."""
_NEUTRAL_BASES = ("builtins.", "abc.", "typing.")


class Lineage(NamedTuple):
    classes: tuple[Class, ...]
    """The class and its bases in the project, in the order in which methods are looked for."""
    libraries: tuple[str, ...]
    """The other bases. One that cannot be found has an empty name."""
    is_module: bool
    is_opaque: bool
    """Code that is not seen may change its attributes."""


def lineage(program: Program, cls: Class) -> Lineage:
    def find() -> Lineage:
        classes, frame = [cls], Frame(program, cls.outer)
        libraries: list[str] = []
        for node in cls.definition.bases:
            base = expressions.evaluate(frame, node.owner if type(node) is nodes.Subscript else node)
            if type(base) is Defined and isinstance(base.what, Class) and base.what is not cls:
                inherited = lineage(program, base.what)
                classes = [each for each in classes if each not in inherited.classes] + [*inherited.classes]
                libraries += inherited.libraries
            else:
                libraries.append(base.name if type(base) is Library else "")
        others = [each for each in libraries if not each.startswith(_NEUTRAL_BASES)]
        described = [each for each in others if modules.is_module_class(program.catalog, each)]
        is_foreign = any(not program.catalog.looks_like("dataset", each) for each in others)
        hooks = ("__setattr__", *program.catalog.names("run_by_move"))
        has_hooks = any(name in each.methods for each in classes for name in hooks)
        return Lineage(
            tuple(classes), (*libraries,), bool(described), has_hooks or is_foreign > bool(described)
        )

    return program.once(("lineage", cls), find) or Lineage((cls,), ("",), False, True)


def method(program: Program, cls: Class, name: str, after: Class | None = None) -> Function | None:
    classes = lineage(program, cls).classes
    start = classes.index(after) + 1 if after in classes else 0
    return next((each.methods[name] for each in classes[start:] if name in each.methods), None)


def methods(program: Program, cls: Class) -> list[Function]:
    """With those of its bases, overridden or not."""
    return [each for owner in lineage(program, cls).classes for each in owner.methods.values()]


def own_symbol(program: Program, cls: Class) -> Symbol:
    """`self`, in every method of a class."""
    return program.once(("self", cls), lambda: Symbol("self", cls)) or Symbol("self", cls)


def fields(program: Program, cls: Class) -> list[str]:
    """Those of a dataclass or a named tuple, in order."""
    return list(
        dict.fromkeys(
            target.name
            for each in reversed(lineage(program, cls).classes)
            for statement in each.definition.body
            if type(statement) is nodes.Assign and statement.annotated
            for target in statement.targets
            if type(target) is nodes.Name
        )
    )


def built(program: Program, cls: Class) -> dict[object, Value]:
    """The attributes that the constructor leaves."""

    def find() -> dict[object, Value]:
        own, constructor = own_symbol(program, cls), method(program, cls, CONSTRUCTOR)
        if constructor is None:
            return {name: Derived("built with", (own,), name) for name in fields(program, cls)}
        summary = functions.summary(program, constructor, cls, Stage.BUILDING)
        if summary is None:
            return {modules.IS_PLACED: Const(True)}
        given: dict[Value, Value] = {
            each: Derived("built with", (own,), name) for name, each in summary.symbols.items()
        }
        frame = Frame(program, cls.outer)
        frame.own, frame.stage = own, Stage.BUILDING
        theirs = next(iter(summary.symbols.values()))
        rename = applying.Substitution(frame, {**given, theirs: own})
        stored = {name: value for owner, name, value in summary.stores if owner == theirs}
        stored = modules.with_weights_attached(theirs, stored)
        return {
            name: rename(_when_set(value, Derived("attribute", (theirs,), str(name))))
            for name, value in stored.items()
        }

    return program.once(("built", cls), find) or {}


def _when_set(value: Value, unset: Value) -> Value:
    return guards.either([option for option in options_of(value) if option[1] != unset])


def attribute(program: Program, cls: Class, name: str, stage: Stage) -> Value | None:
    """What an attribute of `self` holds. None if nothing is seen to assign it, or not at this stage."""
    if stage <= Stage.BUILDING or (stage is Stage.BUILT and _changers(program, cls, name)):
        return None
    return program.once(("attribute", cls, name), lambda: _attribute(program, cls, name))


def _attribute(program: Program, cls: Class, name: str) -> Value | None:
    own, constructed = own_symbol(program, cls), built(program, cls)
    first = constructed.get(name) or class_attribute(program, cls, name)
    names = (name, _HANDED + name) if first and places.has_host_holder(first) else (name,)
    changers = dict.fromkeys(each for key in names for each in _changers(program, cls, key))
    later = list(
        _later_values(program, cls, name, changers, type(first) is Tensor and first.form == "tensor")
    )
    if getattr(first, "form", "") == "parameter":  # torch refuses a plain tensor in its place.
        later = [each for each in later if getattr(each, "form", "") != "tensor"]
    found = options_of(first) if first else ()
    if not found and not later:
        return None
    if modules.is_buffer(constructed, name):
        return modules.as_buffer(own, first)
    value = guards.either(found) if not later else places.after_changes([each for _, each in found], later)
    if type(value) is Const and value.value in (None, True, False):
        kind: Kind = "number" if type(value.value) is float else ""
        return Unknown(name, kind)  # A flag or a placeholder is there for other code to set.
    if type(value) is Entries and not value.is_object:
        value = Entries(value.known, value.rest or Unknown())
    if program.setting.has_device_blocks:
        value = places.rewritten(
            value, lambda each: None if each.place and each.place.is_default else each.place
        )
    by_any_name = _changers(program, cls, ANY)
    if value.is_symbolic and loaders.any_names_device(by_any_name):
        return Unknown(name)  # As in a batch whose `to` moves all that it was given.
    is_in_doubt = lineage(program, cls).is_opaque or ANY in constructed or by_any_name
    return places.off_the_host(value) if is_in_doubt else value


def inherits(program: Program, cls: Class, base: Class, name: str, stage: Stage) -> bool:
    """Whether an attribute holds the same in a class as in its base."""
    own, inherited = (attribute(program, each, name, stage) for each in (cls, base))
    if own is None or inherited is None:
        return own is inherited
    if not (own.is_open or inherited.is_open):
        return _outline_of(own) == _outline_of(inherited)
    symbols: dict[Value, Value] = {own_symbol(program, base): own_symbol(program, cls)}
    return applying.Substitution(Frame(program, cls.outer), symbols)(inherited) == own


def _outline_of(value: Value) -> set[object]:
    """What can be told of plain data. Each unknown value is new, so two summaries never share one."""
    return {each.key if type(each) in (Const, Defined) else type(each) for each in places.holders_in(value)}


def class_attribute(program: Program, cls: Class, name: str) -> Value | None:
    for each in lineage(program, cls).classes:
        statement = each.scope.bindings.get(name, [None])[-1]
        if isinstance(statement, nodes.ClassDef):
            return Defined(each.outer.defined(statement))
        if type(statement) is nodes.Assign and statement.value and type(statement.targets[0]) is nodes.Name:
            value = expressions.evaluate(Frame(program, each.outer), statement.value)
            is_member = any(base.startswith("enum.") for base in lineage(program, cls).libraries)
            return Unknown(name) if type(value) is Const and not is_member else value
    return None


def _later_values(
    program: Program, cls: Class, name: str, changers: Iterable[Function], is_tensor: bool
) -> Iterator[Value]:
    own = own_symbol(program, cls)
    for changer in changers:
        if plain := _plain_values(changer, name):
            yield from plain
            continue
        is_followed = program.hooks.follows(changer)
        summary = functions.summary(program, changer, cls, Stage.BUILT) if is_followed else None
        if summary is None:
            yield Unknown(name)
            continue
        frame = Frame(program, cls.outer)
        frame.own, frame.stage = own, Stage.BUILT
        theirs = next(iter(summary.symbols.values()))
        unset = Derived("attribute", (theirs,), name)
        forget = applying.Substitution(frame, {theirs: own, unset: Unknown(name)})
        moved = [each for each in summary.steps if type(each) is Move and unset in guards.leaves(each.target)]
        if is_tensor and any(each.dropped for each in moved):
            continue  # That moves no tensor, and is reported where it stands.
        for value in (value for owner, key, value in summary.stores if owner == theirs and key == name):
            yield from (forget(each) for _, each in options_of(value) if each != unset)
        if any(each.adds_hook for each in moved):
            yield Unknown(name)
        if not all(each.is_seen and each.target == unset for each in moved):
            yield places.HANDED_OVER


def _plain_values(method: Function, name: str) -> list[Value]:
    """What a method assigns, if that shows at a glance and it does no more. That spares summarising it."""
    path = method.parameters[0].name, name
    found: list[Value] = []
    for statement in statements_in(method.scope.body):
        value = getattr(statement, "value", None)
        if any(path_of(each)[:2] == path for each in targets_of(statement)):
            if type(value) is nodes.Constant:
                found.append(
                    Const(value.value) if type(statement) is nodes.Assign else Unknown(name, "number")
                )
            elif type(value) is nodes.Call and path_of(value.callee) == ("len",):
                found.append(Unknown("len", "number"))
            elif type(value) is nodes.Name and _is_only_given(method, value.name):
                found.append(Unknown(value.name))
            else:
                return []
        elif type(value) is nodes.Call and path_of(value)[:2] == path:
            return []
    return found


def _is_only_given(method: Function, name: str) -> bool:
    rebound = (each for statement in statements_in(method.scope.body) for each in bound_by(statement))
    return any(each.name == name for each in method.parameters[1:]) and name not in rebound


def _changers(program: Program, cls: Class, name: str) -> list[Function]:
    """The methods, but for constructors, that may assign an attribute or move it."""
    return [each for owner in lineage(program, cls).classes for each in _own_changers(program, owner, name)]


def _own_changers(program: Program, cls: Class, name: str) -> list[Function]:
    def find() -> list[Function]:
        tables = ("setattr", "vars", "__dict__", *program.catalog.names("attribute_table"))
        words = tables if name == ANY else (name.removeprefix(_HANDED),)
        naming = (each for each in cls.methods_naming(words) if each.name != CONSTRUCTOR)
        found = [each for each in naming if each.takes_self and name in _changed_by(program, each)]
        for each in found:
            each.note_reading()
        return found

    return program.once(("changers", cls, name), find) or []


def _changed_by(program: Program, method: Function) -> set[str]:
    """It notes no reading: an edit that makes the method change an attribute touches that word."""

    def find() -> set[str]:
        own, code = method.parameters[0].name, method.definition.code
        lines = statements_in(code.body if code else ())
        return {name for line in lines for name in _changed(program, line, own)}

    return program.once(("changed", method), find) or set()


def _changed(program: Program, statement: nodes.Statement, own: str) -> Iterator[str]:
    touched = [path_of(each) for each in targets_of(statement)]
    call = getattr(statement, "value", None)
    if type(call) is nodes.Call:
        callee, given = path_of(call.callee), [each.value for each in call.arguments]
        fact = program.catalog.operation_method(f"module.{callee[-1]}") if callee[:1] == (own,) else None
        if callee == ("setattr",) and given[1:] and path_of(given[0]) == (own,):
            yield str(given[1].value) if type(given[1]) is nodes.Constant else ANY
        elif fact and fact.does == "register" and given and type(given[0]) is nodes.Constant:
            yield str(given[0].value)
        elif callee and program.catalog.adds_hook(callee[-1]):
            touched += [each[:2] for each in (callee[:-1], *map(path_of, given[:1]))]
        elif type(statement) is nodes.Evaluate and callee and modules.changes_receiver(program, callee[-1]):
            touched.append(callee[:-1])
        elif callee[:1] != (own,) or len(callee) > 1:
            paths = [path_of(each) for each in given if type(each) is nodes.Attribute]
            yield from (
                _HANDED + each[1] for each in paths if each[:1] == (own,) and _may_move(program, callee)
            )
    elif type(statement) is nodes.For and any(
        _is_move(program, each) for each in statements_in(statement.body)
    ):
        visited = (path_of(each) for each in nodes.walk(statement.iterable) if type(each) is nodes.Attribute)
        yield from (_HANDED + each[1] for each in visited if each[:1] == (own,))
    for path in touched:
        yield from (ANY,) if path == ("vars",) else ()
        if len(path) > 1 and path[0] == own:
            yield ANY if is_table(program, path[1]) else path[1] if len(path) == 2 else _HANDED + path[1]


def _is_move(program: Program, statement: nodes.Statement) -> bool:
    call = statement.value if type(statement) is nodes.Evaluate else None
    return type(call) is nodes.Call and moves.is_move(program, getattr(call.callee, "name", ""))


def is_table(program: Program, attribute: str) -> bool:
    """It holds an object's other attributes by name."""
    return attribute == "__dict__" or program.catalog.looks_like("attribute_table", attribute)


def _may_move(program: Program, callee: tuple[str, ...]) -> bool:
    """A callee that is named like one of a tensor's operations takes tensors, and moves no module."""
    return bool(callee) and program.catalog.operation_method(callee[-1]) is None and callee != ("len",)
