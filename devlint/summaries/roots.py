"""Summarise the chosen definitions of a file, and collect the faults in their summaries."""

import re
from collections.abc import Container, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from devlint.ir import nodes
from devlint.ir.resolver import PACKAGE_FILE, Found
from devlint.model.entries import Entry, Export, Launch, Proviso, is_among_tests, is_test_file
from devlint.model.placements import DeviceNotFollowed, Operand
from devlint.model.ranks import CollectiveMissed
from devlint.model.sites import Site
from devlint.model.training import GraphBuiltInVain
from devlint.summaries import concerns, units
from devlint.summaries.collectives import sequences
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope, statements_in
from devlint.summaries.core.steps import Collective, Fault, Step, Summary
from devlint.summaries.core.values import Instance, is_plain
from devlint.summaries.flows import sites as flow_sites
from devlint.summaries.python import classes, functions
from devlint.summaries.reports import Report, Verdict, position, step_name, unchanged
from devlint.summaries.sites import SiteSearch
from devlint.summaries.tensors import machine, meetings, places
from devlint.summaries.tensors.faults import placement
from devlint.summaries.units import TOP_LEVEL, Unit


class _Root(NamedTuple):
    name: str
    summary: Summary
    member: str = ""
    """The method of a top-level class that it is, or is nested in."""
    function: Function | None = None


_Found = tuple[_Root, Step, Fault]


class Checker:
    def __init__(self, program: Program) -> None:
        self.program = program

    @cached_property
    def _search(self) -> SiteSearch:
        return SiteSearch(self.program.catalog)

    def check(
        self, entry: Entry, *, is_whole: bool = False, is_imported: bool = True, judged: Container[type] = ()
    ) -> Report:
        """The definitions that name one of its `uses` or else those with a site; then their users.

        Work that only a rule which is off by default needs is done if its event is among those `judged`.
        """
        path, uses = Path(entry.path), entry.uses
        report = Report(module := self._module(path), is_imported)
        if module.file is None:
            return report
        if entry.tracking:
            from devlint.summaries.tracking import roots  # Most projects have nothing to track.

            return roots.check(self.program, module, entry)
        outline = module.file.outline
        may_be_test = is_test_file(path.name) or is_among_tests(path, self.program.project.root)
        is_test = may_be_test and re.search(r"def test_|class Test|import (py|unit)test", outline.masked)
        idle = units.tests_without_gpu(module) if is_test else set()
        if idle is None:
            return report
        if uses:
            pending = units.using(module, (each for each in uses if not each.question))
        else:
            pending = (
                units.every(module) if is_whole else units.with_sites(self.program, module, self._search)
            )
        faults: list[_Found] = []
        while pending := pending.difference(report.checked, entry.functions, idle):
            chosen, pending = sorted(pending), set()
            for unit in chosen:
                pending |= self._check(module, unit, entry.launch, report, faults)
        report.is_unreadable = any(_is_unreadable(module, unit) for unit in report.checked)
        if is_test:  # A test runs on the host what is meant for any device.
            report.answered.clear()
        report.verdicts = [
            _verdict(root, step, fault)
            for root, step, fault in faults
            if not (is_test and _is_warning(fault))
            and (fault.is_shown or _is_open_to_any_caller(root.function, step, fault))
            and not _is_half(root, step, faults)
        ]
        if not is_test:
            self._check_flows(module, uses, report, judges_inference=GraphBuiltInVain in judged)
        return report

    def _check_flows(
        self, module: Module, uses: tuple[Export, ...], report: Report, *, judges_inference: bool
    ) -> None:
        questions = [each for each in uses if each.question]
        starts = None if uses else flow_sites.starts(self.program, module, judges_inference=judges_inference)
        if not (questions or starts):
            return
        from devlint.summaries.flows import checks  # Many runs never need it.

        for each in questions:
            checks.answer(self.program, module, each, report)
        if starts:
            checks.check(self.program, module, starts, report)

    def _module(self, path: Path) -> Module:
        return self.program.module(Found(path, (path.parent,) if path.name == PACKAGE_FILE else ()))

    def _check(
        self, module: Module, unit: Unit, launch: Launch | None, report: Report, faults: list[_Found]
    ) -> set[Unit]:
        """Returns the other units of the file that turn out to need a check."""
        report.checked.append(unit)
        exports: list[Export] = []
        siblings: set[Unit] = set()
        for root in self._roots(module, unit):
            steps = root.summary.steps
            if unit == TOP_LEVEL and launch and launch.ranks:
                steps = list(map(copy, steps))
                sequences.judge(self.program, steps, launch)
            first: dict[object, _Found] = {}
            for step in steps:
                known = first.get(step.fault.cause) if step.fault else None
                if step.fault and (known is None or known[2].weight < step.fault.weight):
                    first[step.fault.cause] = root, step, step.fault
            faults += first.values()
            report.answered.update(step_name(name, site) for name, site in root.summary.answered)
            report.cut = report.cut or root.summary.cut
            if unit != TOP_LEVEL:
                concern = concerns.of(Frame(self.program, module), unit[0], root.member, root.summary)
                if root.member:
                    siblings |= {
                        each for each in units.naming(module, concern.in_class) if each[:1] == unit[:1]
                    }
                    siblings |= {unit[:1]} if concern.is_for_bases else set()
                exports += [concern.export] if concern.export else []
        if unit == TOP_LEVEL:
            exports += concerns.of_variables(self.program, module, is_imported=report.is_imported)
        exports = [each for each in dict.fromkeys(exports) if each not in report.exported]
        report.exported += exports
        return siblings | units.using(module, exports)

    def _roots(self, module: Module, unit: Unit) -> Iterator[_Root]:
        if unit == TOP_LEVEL and (summary := functions.of_top_level(self.program, module)):
            yield _Root(module.prefix, summary)
        for defined in units.definitions(module, unit):
            yield from self._of_definition(defined, defined.owner if isinstance(defined, Function) else None)

    def _of_definition(
        self, defined: Function | Class, cls: Class | None = None, *, is_nested: bool = False
    ) -> Iterator[_Root]:
        program = self.program
        if isinstance(defined, Class):
            runs = (classes.method(program, defined, name) for name in program.catalog.names("run_by_call"))
            methods = [each for each in runs if each and each.owner is not defined]
            methods += defined.methods.values() if is_nested else ()
            for method in methods:
                yield from self._of_definition(method, defined)
            yield from self._nested(defined.outer, defined.definition.body, (nodes.ClassDef,))
            return
        is_constructor = defined.name == classes.CONSTRUCTOR
        stage = Stage.BUILDING if is_constructor else Stage.WHOLE
        own, member = cls if defined.takes_self else None, defined.name if cls else ""
        if summary := functions.summary(program, defined, own, stage, even_in_cycle=True):
            yield _Root(defined.full_name, summary, member, defined)
        if defined.owner is cls:
            nested = self._nested(defined.scope, defined.scope.body, (nodes.FunctionDef, nodes.ClassDef))
            yield from (each._replace(member=member) for each in nested)

    def _nested(
        self, scope: Scope, body: nodes.Block, kinds: tuple[type[nodes.Definition], ...]
    ) -> Iterator[_Root]:
        for statement in statements_in(body):
            if isinstance(statement, kinds):
                yield from self._of_definition(scope.defined(statement), is_nested=True)

    def sent(self, script: Path, call: Site) -> Operand | None:
        """The place of the tensor or model that a collective is given, if it is the same on every path."""
        home = self._module(call.path)
        alone = self._sent_in(home, units.at(home, _offset_of(call)), call)
        if alone and all(alone):  # Its callers, who cost far more to summarise, cannot change that.
            found = alone
        else:
            found = self._sent_in(self._module(script), TOP_LEVEL, call) or alone
        on_host = (each for each in found if each and each.placement.kind == "cpu")
        return next(on_host, None) or next(iter(found), None)

    def _sent_in(self, module: Module, unit: Unit, call: Site) -> list[Operand | None]:
        steps = (step for root in self._roots(module, unit) for step in root.summary.steps)
        found = (each for each in steps if type(each) is Collective and each.tensor)
        own = (each for each in found if each.site.path == call.path and each.site.span == call.span)
        return [_sent(Frame(self.program, module), each) for each in own]


def _is_unreadable(module: Module, unit: Unit) -> bool:
    chosen = (each.definition for each in units.definitions(module, unit))
    return nodes.Unreadable in map(type, module.body) or any(map(_is_broken, chosen))


def _is_broken(definition: nodes.Definition) -> bool:
    holder = definition if isinstance(definition, nodes.ClassDef) else definition.code
    if holder is None or nodes.Unreadable in map(type, holder.body):
        return True
    return any(_is_broken(each) for each in statements_in(holder.body) if isinstance(each, nodes.Definition))


def _offset_of(site: Site) -> int:
    return sum(len(line) + 1 for line in site.piece.code.split("\n")[: site.span.line - 1]) + site.span.column


def _sent(f: Frame, step: Collective) -> Operand | None:
    found = meetings.sides(f, step.tensor.value) if step.tensor else []
    place = found[0].tensor.place if len(found) == 1 and not found[0].is_item else None
    if step.tensor is None or place is None or place.sources or place.when or found[0].guard:
        return None
    if places.is_host(place) and machine.conditions(f, step.guard):
        return None
    sent = step.tensor.value
    if type(sent) is Instance and not all(map(is_plain, sent.built_with.values())):
        from devlint.summaries.tracking import reach  # Most runs never need it.

        if not reach.has_weights(f.program, sent.cls):
            return None  # Its weights are those that it was given, wherever they are.
    return Operand(placement(place), step.tensor.expression, found[0].is_module)


def _is_warning(fault: Fault) -> bool:
    return type(fault.event) is DeviceNotFollowed


def _is_half(root: _Root, step: Step, faults: list[_Found]) -> bool:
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


def _verdict(root: _Root, step: Step, fault: Fault) -> Verdict:
    site, detail = fault.cause
    event = replace(fault.event, trace=step.trace)
    provisos = unchanged(fault.held_in)
    if root.function and not fault.is_shown:
        path = root.function.outer.module.found.path
        provisos += (Proviso("unused", root.function.qualified_name[0], str(path)),)
    return Verdict(event, f"{position(site)} {detail}", step_name(root.name, step.site), provisos, site)


def _is_open_to_any_caller(function: Function | None, step: Step, fault: Fault) -> bool:
    """The fault rests on the function's own arguments, and nothing in its file uses it or its class.

    A base class may call any method, and a file that names NumPy or matplotlib may be for the host. The
    pipeline looks at the other files.
    """
    is_inherited = len(fault.event.trace) < len(step.trace)
    if function is None or function.outer is not function.outer.module or is_inherited:
        return False
    (name, *method), outline = function.qualified_name, function.outer.module.outline
    words = (name, "numpy", "matplotlib", *(f".{each}" for each in method))
    aliases = re.findall(rf"(?m)^(\w+) = {name}$", outline.masked)  # Only the use of one is a use.
    uses = sum(1 for word in (*words, *aliases) for _ in outline.uses(word))
    return uses <= 2 * len(aliases) and not (function.owner and function.owner.definition.bases)
