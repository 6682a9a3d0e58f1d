"""Note, while a function is summarised, what it does about the machine."""

import re
from collections.abc import Sequence
from typing import cast

from devlint.ir import nodes
from devlint.model.entries import OtherMachines
from devlint.model.facts import CONTEXT, NamingRole
from devlint.model.placements import CUDA, HOST, MPS
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.hooks import Handlers, Hooks
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function, path_of
from devlint.summaries.core.steps import Call, Noted, Step
from devlint.summaries.core.values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Condition,
    Const,
    Derived,
    Device,
    Entries,
    Guard,
    Items,
    Layer,
    Library,
    Probe,
    Tensor,
    Unknown,
    Value,
    constant,
    name_of,
    usual,
)
from devlint.summaries.machines import choices, comparisons, loads, notes, precision, saves, screen, shelter
from devlint.summaries.machines.notes import Note
from devlint.summaries.python import access, classes, expressions, statements
from devlint.summaries.tensors import machine, moves, places, types

_MAY_CHOOSE = re.compile(
    rf"""is_available|device_count|add_argument|(?:return|device =) .*["'](?:{HOST}|{MPS})["']"""
)
_NAMES_MACHINE = re.compile(rf"(?i){CUDA}|gpu|device|world|rank|distributed")
_PINS = "pin_memory"
"""A tensor's method, and a factory's keyword. A loader only warns."""
_MOST_NOTES = 1_000
_NEVER_RAISE = (Note.OFFER, Note.TAKE, Note.STOP, Note.WRITE, Note.COMPARISON)


class MachineHooks(Hooks):
    judges_places = False

    def __init__(self, program: Program, setting: OtherMachines) -> None:
        own: Handlers = {nodes.Binary: _binary, nodes.Raise: _raise, nodes.Assert: _assert}
        super().__init__({**expressions.EVALUATORS, **statements.EXECUTORS, **own})
        self._leads = frozenset(setting.leads)
        self._methods = {each.rpartition(".")[2] for each in setting.leads}
        self._program, self._setting = program, setting

    def follows(self, function: Function) -> bool:
        def find() -> bool:
            code = function.code
            return bool(
                _MAY_CHOOSE.search(code) or (len(code) <= screen.SHORT and _NAMES_MACHINE.search(code))
            )

        is_lead = ".".join(function.qualified_name) in self._leads
        return is_lead or not function.bodies or self._program.memo(("may choose", function), find)

    def passed(self, f: Frame, given: Arguments) -> None:
        call = cast(nodes.Call, given.site)
        for each in given.values:
            notes.offer(f, each, call)
        saves.note_call(f, "".join(path_of(call.callee)[-1:]), given)

    def call(self, f: Frame, callee: Value, given: Arguments) -> Value | None:
        if type(callee) is not Library:
            return None
        catalog, name = f.catalog, callee.name
        if catalog.looks_like("asks_for_cuda", name) or catalog.looks_like("asks_for_mps", name):
            return Probe(CUDA if catalog.looks_like("asks_for_cuda", name) else MPS, given.site)
        if catalog.looks_like("ends_program", name):
            _stop(f, given.site)
        count = given.unless_none(launcher.count) if (launcher := catalog.launcher(name)) else None
        if count and Probe in map(type, guards.leaves(count)):  # It starts a worker for each card.
            return Unknown()
        if _needs_cuda(f, name, given):
            notes.add(f, Note.NEED, given.site)
        for part, _, package in (each.partition(":") for each in catalog.names("added_by_package")):
            if name.startswith(f"{part}.") and package not in self._setting.packages:
                notes.add(f, Note.NEED, given.site, Const(package))
        device = None
        for fact in catalog.calls(name):
            if (
                fact.result == "device"
                and fact.syntax == "torch"
                and (named := given.unless_none(fact.device))
            ):
                return _device(f, named, given)
            if CONTEXT in fact.reaches and fact.default_device != CUDA and fact.syntax == "torch":
                device = given.unless_none(fact.device)
            elif fact.reaches and fact.when and any(map(choices.kind_of, fact.when.equals)):
                named = given.unless_none(
                    fact.when.argument
                )  # A type of tensor, but not what autocast takes.
                device = named if type(named) is Library or "." in str(constant(named)) else device
        if device:
            notes.add(f, Note.USE, given.site, device, FALSE)
        loads.note_call(f, name, given)
        return precision.call(f, name, given, device) if self._setting.names_mps else None

    def call_method(
        self, f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None
    ) -> Value | None:
        if name == "add_argument" and type(receiver) is Entries:
            _declare_device(f, given)
        if name in ("error", "exit") and type(receiver) is Entries:
            _stop(f, given.site)  # Of a parser.
        cls = access.class_of(receiver)
        if cls and classes.method(f.program, cls, name):
            return None
        if name == _PINS:
            notes.add(f, Note.NEED, given.site)
        fact, device = f.catalog.operation_method(name), None
        is_module = type(receiver) is Library and not receiver.name.endswith(")")
        if (
            fact
            and fact.does == "move"
            and fact.syntax
            and not is_module
            and not _is_empty(f, receiver, written)
        ):
            device = Const(CUDA) if fact.to == CUDA else given.unless_none(fact.device)
            if device:
                is_model = types.is_module(f, receiver) or _is_called(f, "model", receiver, written)
                notes.add(f, Note.USE, given.site, device, Const(is_model))
        if name.endswith("_") and (fact or f.catalog.operation_method(name[:-1])):
            places.note_tensor(f, receiver)
        found = saves.weights(f, receiver, name)
        if self._setting.names_mps and not found and not is_module:
            return precision.method(f, receiver, name, given, written, device)
        return found

    def store(self, f: Frame, owner: Value, name: object, value: Value, statement: Site) -> bool:
        """A program that replaces such a call with its own has seen to the machines that lack CUDA."""
        if type(owner) is Library and (
            name == CUDA or f.catalog.looks_like("needs_cuda", f"{owner.name}.{name}")
        ):
            _stop(f, statement)
        return False

    def replay(self, f: Frame, step: Noted, values: Sequence[Value]) -> None:
        notes.add(f, Note(step.kind), step.site, *values)

    def finished(self, f: Frame) -> list[Step]:
        kept = [each for each in f.steps if type(each) is Noted or self._may_lead(each)]
        if len(kept) > _MOST_NOTES:
            f.cut = f.cut or (kept[_MOST_NOTES].site, "it leads to too many uses of a device")
        shelter.mark(f, [each for each in kept if getattr(each, "kind", None) not in _NEVER_RAISE])
        return kept[:_MOST_NOTES]

    def _may_lead(self, step: Step) -> bool:
        if type(step) is not Call:
            return False
        callee = step.pending.callee
        return type(callee) is not Derived or callee.operator != "method" or callee.name in self._methods


def _stop(f: Frame, site: Site) -> None:
    if machine.conditions(f, f.path):
        notes.add(f, Note.STOP, site)


def _raise(f: Frame, node: nodes.Raise) -> None:
    _stop(f, node)
    f.is_live = False


def _assert(f: Frame, node: nodes.Assert) -> None:
    if (failing := guards.assuming(expressions.evaluate(f, node.test), False)) is not None:
        path, f.path = f.path, f.path + failing
        _stop(f, node)
        f.path = path


def _binary(f: Frame, node: nodes.Binary) -> Value:
    left, right = expressions.evaluate(f, node.left), expressions.evaluate(f, node.right)
    comparisons.note(f, left, right, node)
    return expressions.operate(f, node.operator, left, right, None)


def _device(f: Frame, named: Value, given: Arguments) -> Value:
    """Only a constant has a place, so that no test of a chosen device's type is decided here."""
    if (index := given.get(1, "index")) and type(named) is Const:
        named = Derived("str", (Const(f"{named.value}:"), index), "joined")
    return Device(moves.place_named(f, named, given.site, "names") if type(named) is Const else None, named)


def _needs_cuda(f: Frame, name: str, given: Arguments) -> bool:
    if (fact := f.catalog.rank(name)) and fact.does == "join":
        return f.catalog.looks_like("cuda_backend", str(constant(given.unless_none(fact.backend))))
    operation = f.catalog.operation(name)
    if operation and operation.does == "make" and given.keywords.get(_PINS) == TRUE:
        return True
    if not f.catalog.looks_like("needs_cuda", name):
        return False
    for condition in (each for fact in f.catalog.calls(name) for each in fact.unless):
        value = given.unless_none(
            condition.argument
        )  # An unknown number may be the one that selects no card.
        if value and not choices.fallback(f, value) and usual(value) in (None, *condition.equals):
            return False
    return True


def _is_empty(f: Frame, moved: Value, written: Site | None) -> bool:
    """A module without weights has nothing to move, and most losses have none."""
    if type(moved) is Layer and not moved.fact.has_weights:
        return True
    return type(moved) is not Tensor and _is_called(f, "loss", moved, written)


def _is_called(f: Frame, role: NamingRole, value: Value, written: Site | None) -> bool:
    called = path_of(written)[-1:] if isinstance(written, nodes.Expression) else ()
    return any(f.catalog.has_word(role, each) for each in (*called, name_of(value)))


def _declare_device(f: Frame, given: Arguments) -> None:
    """Give an option that names a device a default with an alternative for each type that it lists."""
    flags = (str(constant(each)).strip("-").replace("-", "_") for each in given.positional)
    if not any(f.catalog.looks_like("requested_device", each) for each in flags):
        return
    default, listed = given.keywords.get("default", NONE), given.keywords.get("choices")
    if type(default) is not Const:
        return
    texts = [constant(each) for each in (default, *(listed.values if type(listed) is Items else ()))]
    texts += re.findall(r"\w+", str(constant(given.keywords.get("help"))).lower())
    others = [kind for kind in (HOST, MPS) if kind in map(choices.kind_of, texts)]
    probe = Probe(CUDA, given.site)
    options: list[tuple[Guard, Value]] = [((Condition(probe, False),), Const(each)) for each in others]
    if not others:
        notes.add(f, Note.TAKE, given.site)
    rest = options or [((Condition(probe, False),), Unknown())]
    given.keywords["default"] = guards.either([((Condition(probe, True),), Const(CUDA)), *rest])
