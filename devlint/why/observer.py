"""Watch the summaries as they are made: note the values at some statements, and where places get lost."""

from collections.abc import Callable, Container, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from devlint.facts.names import top_level
from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.spans import Span
from devlint.summaries import Checker, Program
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.hooks import Hooks
from devlint.summaries.core.scopes import path_of, targets_of
from devlint.summaries.core.steps import Meeting, Observed, Summary
from devlint.summaries.core.values import (
    Derived,
    Either,
    Instance,
    Items,
    Layer,
    Library,
    Moved,
    Unknown,
    Value,
    is_plain,
)
from devlint.summaries.python.expressions import EVALUATORS
from devlint.summaries.python.statements import EXECUTORS
from devlint.summaries.tensors import places, types
from devlint.summaries.units import Unit

_Handler = Callable[[Frame, Any], Any]
_NOTED = (nodes.Name, nodes.Attribute, nodes.Subscript, nodes.Call)


class Cause(NamedTuple):
    """The call after which a value's place is unknown."""

    call: Site
    callee: str = ""
    """Its dotted name, if it is a library's."""
    may_move: bool = False
    """It was given the value, and did not make it."""


class Observer(Checker):
    def __init__(self, program: Program, path: Path, statements: Container[Span]) -> None:
        super().__init__(program)
        self.causes: dict[Value, Cause] = {}
        self._path, self._statements = path, statements
        self._operands: list[tuple[Value, bool]] = []
        """Those of the running node so far, each with whether it was a module with a place."""
        self._loops: dict[Site, tuple[nodes.For, list[tuple[Value, bool]]]] = {}
        """By the first statement of the body, which is where a loop's variables have their values."""
        program.hooks = Hooks(
            {kind: partial(self._run, run) for kind, run in (EVALUATORS | EXECUTORS).items()}
        )

    def observed(self, path: Path, unit: Unit) -> Iterator[tuple[Summary, Observed]]:
        for root in self._roots(self._module(path), unit):
            yield from ((root.summary, each) for each in root.summary.steps if type(each) is Observed)

    def undecided(self, path: Path, unit: Unit) -> Iterator[Meeting]:
        """The statements' meetings that would fail on a GPU, where the function shows none to come."""
        for root in self._roots(self._module(path), unit):
            for step in root.summary.steps:
                is_asked = step.site.path == self._path and step.site.statement in self._statements
                if type(step) is Meeting and is_asked and not step.trace:
                    is_open = not step.fault.is_shown if step.fault else step.how == "conversion"
                    yield from [step] * is_open

    def _run(self, run: _Handler, f: Frame, node: nodes.Node) -> object:
        if loop := self._loops.get(node):
            self._assigned(f, loop[0], [each for each, _ in loop[1][:1]])
        outer, self._operands = self._operands, []
        if type(node) is nodes.For and node.body:
            self._loops[node.body[0]] = node, self._operands
        result = run(f, node)
        operands, self._operands = self._operands, outer
        values = [each for each, _ in operands]
        call = node.value if type(node) is nodes.Evaluate else node
        cause = Cause(call, _library_callee(call, values)) if type(call) is nodes.Call else None
        for each, was_placed in operands:
            if cause and was_placed and not _is_placed_module(f, each):
                self.causes[each] = cause._replace(may_move=True)
        if isinstance(node, nodes.Expression):
            result = self._own_copy(result) if cause else result
            outer.append((result, _is_placed_module(f, result)))
            self._blame(f, result, values, cause)
            if isinstance(node, _NOTED):
                self._note(f, node, result, is_assigned=False)
        elif isinstance(node, (nodes.Assign, nodes.AugmentedAssign)):
            self._assigned(f, node, values)
        return result

    def _own_copy(self, value: Value) -> Value:
        """All calls of a function get the same unknown result, but each has its own cause."""
        if type(value) is Either:
            return guards.mapped(value, self._own_copy)
        if type(value) is Items:
            return Items(tuple(map(self._own_copy, value.values)), value.is_complete, value.kind)
        is_unexplained = type(value) is Unknown and not is_plain(value) and value not in self.causes
        return replace(value) if is_unexplained else value

    def _assigned(self, f: Frame, statement: nodes.Statement, sources: list[Value]) -> None:
        for target in targets_of(statement):
            owner, name = (None, None, *path_of(target))[-2:]
            is_simple = isinstance(target, (nodes.Name, nodes.Attribute)) and len(path_of(target)) in (1, 2)
            if is_simple and (value := f.state.get((f.state.get(owner), name) if owner else name)):
                self._blame(f, value, sources, None)
                self._note(f, target, value, is_assigned=True)

    def _blame(self, f: Frame, result: Value, operands: list[Value], call: Cause | None) -> None:
        """An unknown operand explains an unknown result, unless a library without facts was called too."""
        inherited = next((self.causes[each] for each in _parts(operands) if each in self.causes), None)
        is_stranger = call and call.callee and not f.catalog.knows(top_level(call.callee))
        is_first = not operands or operands[0] not in self.causes
        if cause := (call if is_stranger and is_first else inherited or call):
            for each in filter(partial(_is_unknown, f), _parts([result])):
                self.causes.setdefault(each, cause)

    def _note(self, f: Frame, node: Site, value: Value, *, is_assigned: bool) -> None:
        if node.path == self._path and node.statement in self._statements:
            if value.is_symbolic and value.key in f.state:  # A module that was moved in place.
                value = Moved(value, places.of_module(f, value))
            settled = places.settled(f, value)
            self._blame(f, settled, [value], None)
            f.emit(Observed(site=node, value=settled, is_assigned=is_assigned))


def _parts(values: list[Value]) -> Iterator[Value]:
    return (each for value in values for each in places.holders_in(value))


def _is_placed_module(f: Frame, value: Value) -> bool:
    return isinstance(value, (Layer, Instance)) and places.of_module(f, value) is not None


def _is_unknown(f: Frame, value: Value) -> bool:
    if type(value) is Library:
        return "()" in value.name
    if type(value) is Unknown:
        return value.kind in ("", "result")
    if type(value) is Derived:
        return not (value.is_symbolic or is_plain(value))
    if isinstance(value, (Layer, Instance)):
        return types.is_module(f, value) and not _is_placed_module(f, value)
    return getattr(value, "place", ...) is None


def _library_callee(call: nodes.Call, operands: list[Value]) -> str:
    """The first operand is the callee, or the object of a method."""
    if not operands or type(first := operands[0]) is not Library:
        return ""
    return f"{first.name}.{call.callee.name}" if type(call.callee) is nodes.Attribute else first.name
