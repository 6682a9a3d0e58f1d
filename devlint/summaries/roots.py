"""Choose which of a file's definitions to summarise, and collect the faults in their summaries."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from devlint.ir import nodes
from devlint.ir.resolver import PACKAGE_FILE, Found
from devlint.model.entries import Launch, is_test_file
from devlint.model.events import Event
from devlint.model.placements import DeviceNotFollowed, Operand
from devlint.model.ranks import CollectiveMissed
from devlint.model.sites import Site
from devlint.summaries.collectives import sequences
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope, statements_in
from devlint.summaries.core.steps import ON_HOST, Call, Collective, Fault, Meeting, Step, Summary
from devlint.summaries.core.values import Entries, Items, Place, Symbol, Tensor, Value
from devlint.summaries.python import classes, functions, names
from devlint.summaries.sites import SiteSearch
from devlint.summaries.tensors import machine, meetings, places, verdicts

TOP_LEVEL = ""
"""Stands for a file's own statements among the names of its definitions."""
_WHOLE = "*"


class Verdict(NamedTuple):
    event: Event
    cause: str
    open_at: str
    """The function and the step. It is void if a caller has answered that."""
    held_in: tuple[tuple[str, str], ...]
    """The attributes through which the places are known, each with the file that fills it."""


@dataclass
class Report:
    verdicts: list[Verdict] = field(default_factory=list)
    answered: set[str] = field(default_factory=set)
    exported: list[str] = field(default_factory=list)
    """The definitions whose users may have a fault because of them, or may clear one.

    If only some members of a class are the reason, their names follow its own, after spaces.
    """
    checked: list[str] = field(default_factory=list)
    cut: tuple[Site, str] | None = None
    is_unreadable: bool = False
    """Some of what was to be checked could not be parsed."""


class _Root(NamedTuple):
    name: str
    summary: Summary
    is_public: bool = True
    """Whoever has the definition runs it: a function, or what builds or calls an object."""


class Checker:
    def __init__(self, program: Program) -> None:
        self.program = program

    @cached_property
    def _search(self) -> SiteSearch:
        return SiteSearch(self.program.catalog)

    def check(
        self, path: Path, uses: Iterable[str], launch: Launch | None, *, is_whole: bool = False
    ) -> Report:
        """The definitions that name one of `uses` or, without any, those with a site; then their users."""
        module, report = self._module(path), Report()
        if module.file is None:
            return report
        outline = module.file.outline
        is_among_tests = (
            is_test_file(path.name) or "tests" in path.parts[len(self.program.project.root.parts) :]
        )
        is_test = is_among_tests and re.search(r"def test_|class Test|import (py|unit)test", outline.masked)
        if is_test and not re.search(
            r"\bcuda\b|\.distributed\b", outline.code
        ):  # It shows nothing of any GPU.
            return report
        with_sites = {self._unit_at(module, at) for at in self._search.offsets(outline)}
        with_sites |= {TOP_LEVEL, *module.bindings} if is_whole else set()
        done = set(with_sites) if uses else set()
        pending = self._naming(module, uses) if uses else with_sites
        faults: list[tuple[_Root, Step, Fault]] = []
        while pending := pending - done:
            done |= pending
            exported = [
                name for unit in sorted(pending) for name in self._check(module, unit, launch, report, faults)
            ]
            report.exported += exported
            pending = self._naming(module, exported) if exported else set()
        report.is_unreadable = any(_is_unreadable(module, unit) for unit in report.checked)
        if is_test:  # A test runs on the host what is meant for any device.
            report.answered.clear()
        report.verdicts = [
            _verdict(root, step, fault)
            for root, step, fault in faults
            if not (is_test and _is_warning(fault)) and not _is_half(root, step, faults)
        ]
        return report

    def _module(self, path: Path) -> Module:
        return self.program.module(Found(path, (path.parent,) if path.name == PACKAGE_FILE else ()))

    def _unit_at(self, module: Module, offset: int) -> str:
        assert module.file is not None
        return "".join(module.file.outline.function_at(offset)[:1])

    def _naming(self, module: Module, uses: Iterable[str]) -> set[str]:
        masked = module.file.outline.masked if module.file else ""
        units: set[str] = set()
        for name, *members in (each for each in map(str.split, uses) if each[0] in masked):
            may_inherit = not members or re.search(rf"\.(?:{'|'.join(members)})\b", masked)
            for each in re.finditer(rf"{name}\b(?<!\w{name})(?<!def {name})(?<!class {name})", masked):
                line = masked[masked.rfind("\n", 0, each.start()) + 1 : each.end() + 2]
                if subclass := re.match(r"class (\w+)", line):
                    units.update([subclass[1]] if may_inherit else ())
                elif not re.match(r"\s*(?:from|import)\s", line):
                    units.add(self._unit_at(module, each.start()))
        return units

    def _check(
        self,
        module: Module,
        unit: str,
        launch: Launch | None,
        report: Report,
        faults: list[tuple[_Root, Step, Fault]],
    ) -> Iterator[str]:
        """Yields the names that it finds to be of concern to their users."""
        members: set[str] = set()
        report.checked.append(unit)
        for root in self._roots(module, unit):
            steps = root.summary.steps
            if unit == TOP_LEVEL and launch and launch.ranks:
                steps = [replace(each) for each in steps]
                sequences.judge(self.program, steps, launch)
            first: dict[object, tuple[_Root, Step, Fault]] = {}
            for step in steps:
                known = first.get(step.fault.cause) if step.fault else None
                if step.fault and (known is None or _is_warning(known[2]) > _is_warning(step.fault)):
                    first[step.fault.cause] = root, step, step.fault
            faults += first.values()
            report.answered.update(_step_name(name, site) for name, site in root.summary.answered)
            report.cut = report.cut or root.summary.cut
            members.update(_of_concern(root))
        if unit == TOP_LEVEL:
            assigned = (name for name, found in module.bindings.items() if type(found[0]) is nodes.Assign)
            yield from (name for name in assigned if _is_fixed(names.of_module(self.program, module, name)))
        elif members:
            yield unit if _WHOLE in members else " ".join([unit, *sorted(members)])

    def _roots(self, module: Module, unit: str) -> Iterator[_Root]:
        if unit == TOP_LEVEL and (summary := functions.of_top_level(self.program, module)):
            yield _Root(module.prefix, summary)
        for statement in module.bindings.get(unit, ()):
            if isinstance(statement, (nodes.FunctionDef, nodes.ClassDef)):
                yield from self._of_definition(module.defined(statement))

    def _of_definition(self, defined: Function | Class, cls: Class | None = None) -> Iterator[_Root]:
        program = self.program
        if isinstance(defined, Class):
            runs = (classes.method(program, defined, name) for name in program.catalog.names("run_by_call"))
            for method in dict.fromkeys([*defined.methods.values(), *filter(None, runs)]):
                yield from self._of_definition(method, defined)
            yield from self._nested(defined.outer, defined.definition.body, (nodes.ClassDef,))
            return
        is_constructor = defined.name == classes.CONSTRUCTOR
        stage = Stage.BUILDING if is_constructor else Stage.WHOLE
        own = cls if defined.takes_self else None
        if summary := functions.summary(program, defined, own, stage, even_in_cycle=True):
            is_public = cls is None or defined.name in ("__call__", *program.catalog.names("run_by_call"))
            is_public |= is_constructor and cls is not None and not classes.lineage(program, cls).is_module
            yield _Root(defined.full_name, summary, is_public)
        if defined.owner is cls:
            yield from self._nested(defined.scope, defined.scope.body, (nodes.FunctionDef, nodes.ClassDef))

    def _nested(
        self, scope: Scope, body: nodes.Block, kinds: tuple[type[nodes.Definition], ...]
    ) -> Iterator[_Root]:
        for statement in statements_in(body):
            if isinstance(statement, kinds):
                yield from (
                    each._replace(is_public=False) for each in self._of_definition(scope.defined(statement))
                )

    def sent(self, script: Path, call: Site) -> Operand | None:
        """The place of the tensor or model that a collective is given, if it is the same on every path."""
        for path in dict.fromkeys((script, call.path)):
            module = self._module(path)
            unit = TOP_LEVEL
            if path == call.path and not self._collectives(module, unit, call):
                unit = self._unit_at(module, _offset_of(call))
            if found := self._collectives(module, unit, call):
                operands = [_sent(Frame(self.program, module), each) for each in found]
                on_host = (each for each in operands if each and each.placement.kind == "cpu")
                return next(on_host, None) or operands[0]
        return None

    def _collectives(self, module: Module, unit: str, call: Site) -> list[Collective]:
        steps = (step for root in self._roots(module, unit) for step in root.summary.steps)
        found = (
            each for each in steps if type(each) is Collective and each.tensor and each.site.path == call.path
        )
        return [each for each in found if each.site.span == call.span]


def _is_unreadable(module: Module, unit: str) -> bool:
    def has_gap(block: nodes.Block, is_deep: bool) -> bool:
        for each in statements_in(block):
            is_wanted = is_deep or getattr(each, "name", None) == unit
            if type(each) is nodes.ClassDef and is_wanted and has_gap(each.body, True):
                return True
            if (
                type(each) is nodes.FunctionDef
                and is_wanted
                and (not each.code or has_gap(each.code.body, True))
            ):
                return True
        return nodes.Unreadable in map(type, block)

    return has_gap(module.body, False)


def _offset_of(site: Site) -> int:
    return sum(len(line) + 1 for line in site.piece.code.split("\n")[: site.span.line - 1]) + site.span.column


def _sent(f: Frame, step: Collective) -> Operand | None:
    found = meetings.sides(f, step.tensor.value) if step.tensor else []
    place = found[0].tensor.place if len(found) == 1 and not found[0].is_item else None
    if step.tensor is None or place is None or place.sources or place.when or found[0].guard:
        return None
    if places.is_host(place) and machine.conditions(f, step.guard):
        return None
    return Operand(verdicts.placement(place), step.tensor.expression, found[0].is_module)


def _is_warning(fault: Fault) -> bool:
    return type(fault.event) is DeviceNotFollowed


def _is_fixed(value: Value | None) -> bool:
    """It holds a tensor whose place follows nothing, or need not."""
    found = (each.place for each in places.holders_in(value) if type(each) is Tensor) if value else ()
    return any(
        each and (each.is_made or each.kind == "card") and (not each.sources or _is_optional(each))
        for each in found
    )


def _is_optional(place: Place) -> bool:
    """A parameter names it, which a caller may leave out."""
    return place.kind == "named" and getattr(place.sources[-1], "is_optional", False)


def _concerns_callers(root: _Root) -> bool:
    for step in root.summary.steps:
        if step.fault or (type(step) is Collective and step.is_counted):
            return True
        if root.is_public and type(step) is Meeting and _depends_on_caller(step):
            return True
        if root.is_public and type(step) is Call and _runs_on_card(step):
            return True
    return _is_fixed(root.summary.result)


def _of_concern(root: _Root) -> Iterator[str]:
    """The members through which a root concerns the users of its definition."""
    if _concerns_callers(root):
        name = root.name.rpartition(".")[2]
        yield _WHOLE if root.is_public or name.startswith("__") or not name.isidentifier() else name
    for owner, attribute, value in root.summary.stores:
        if type(owner) is Symbol and owner.cls and str(attribute).isidentifier() and _stays_behind(value):
            yield str(attribute)


def _stays_behind(value: Value) -> bool:
    """An attribute of a module that does not move with it, which a subclass may use."""
    found = (getattr(each, "place", None) for each in places.holders_in(value))
    is_plain = type(value) is Tensor and value.form == "tensor" and value.dims > 0
    return (is_plain or isinstance(value, (Items, Entries))) and any(
        each and each.holding and each.holding.is_in_module for each in found
    )


def _runs_on_card(step: Call) -> bool:
    """It gives a tensor on a card to an argument, which may be a model that its caller never moved."""
    found = (getattr(each, "place", None) for each in step.pending.arguments.values)
    return type(step.pending.callee) is Symbol and any(each and each.kind == "card" for each in found)


def _depends_on_caller(step: Meeting) -> bool:
    return step.how in ON_HOST or any(_is_fixed(each.value) for each in step.operands)


def _is_half(root: _Root, step: Step, faults: list[tuple[_Root, Step, Fault]]) -> bool:
    """Another function of the file has what this collective lacks, and whoever calls the two is not seen."""

    def missed(each: Step) -> CollectiveMissed | None:
        return each.fault.event if each.fault and type(each.fault.event) is CollectiveMissed else None

    own = missed(step)
    return own is not None and any(
        all(each.site is not seen.site for seen in root.summary.steps)
        and (other := missed(each))
        and getattr(each, "kind", "") == getattr(step, "kind", "")
        and (other.entering == 0) != (own.entering == 0)
        for _, each, _ in faults
    )


def _step_name(function: str, site: Site) -> str:
    return f"{function} {_position(site)}"


def _position(site: Site) -> str:
    return f"{site.path}:{site.span.line}:{site.span.column}:{site.span.end_line}:{site.span.end_column}"


def _verdict(root: _Root, step: Step, fault: Fault) -> Verdict:
    site, detail = fault.cause
    event = replace(fault.event, trace=step.trace)
    held_in = tuple([(name, str(statement.path)) for name, statement in fault.held_in])
    return Verdict(event, f"{_position(site)} {detail}", _step_name(root.name, step.site), held_in)
