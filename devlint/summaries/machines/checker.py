"""Summarise the functions that may offer another machine, or those that save a file."""

from collections.abc import Container, Iterator
from pathlib import Path

from devlint.ir import nodes
from devlint.model.entries import Entry, Export, OtherMachines
from devlint.model.placements import CUDA
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Module
from devlint.summaries.core.steps import Call, Noted, Step, Summary
from devlint.summaries.core.values import Bound, Defined, Instance, Symbol, Value, constant
from devlint.summaries.machines import choices, precision, screen
from devlint.summaries.machines.notes import Note, is_awaited, notes_in
from devlint.summaries.machines.shelter import SHELTERED
from devlint.summaries.machines.verdicts import Judge
from devlint.summaries.machines.watching import MachineHooks
from devlint.summaries.python import classes
from devlint.summaries.reports import Report, mark
from devlint.summaries.roots import Checker
from devlint.summaries.tensors import places
from devlint.summaries.units import Unit


class MachineChecker(Checker):
    def __init__(self, program: Program, setting: OtherMachines) -> None:
        super().__init__(program)
        self._numbers_cards = setting.numbers_cards
        self._hooks = program.hooks = MachineHooks(program, setting)

    def check(self, entry: Entry, *, is_whole: bool = False, judged: Container[type] = ()) -> Report:
        report = Report(module := self._module(Path(entry.path)))
        if not entry.functions:
            saving = (
                each for unit in screen.saving(module) for each in self._summaries(module, unit, report)
            )
            for _, summary in saving:
                steps = (each for each in notes_in(summary, Note.WRITE) if not each.trace)
                report.saved.update(mark(str(constant(kind))) for each in steps for kind in each.values)
            return report
        for unit in entry.functions:
            is_needed = screen.names_device(module, unit) and (
                not entry.needs_offer or screen.may_offer(self.program, module, unit)
            )
            found = list(self._summaries(module, unit, report)) if is_needed else []
            for f, summary in found:
                judge = Judge(f, summary, self._numbers_cards)
                report.verdicts += judge.faults()
                report.answered.update(judge.cleared())
            concerns = self._may_fail if entry.needs_offer else _may_misread
            if unit and (not found or any(concerns(*each) for each in found)):
                report.exported.append(Export(unit[0], unit[1:]))
        return report

    def _summaries(self, module: Module, unit: Unit, report: Report) -> Iterator[tuple[Frame, Summary]]:
        report.checked.append(unit)
        for root in self._roots(module, unit):
            f = Frame(self.program, root.function.scope if root.function else module, root.function)
            own = next(iter(root.summary.symbols.values()), None)
            f.own = own if type(own) is Symbol and own.cls else None
            report.cut = report.cut or root.summary.cut
            yield f, root.summary

    def _may_fail(self, f: Frame, summary: Summary) -> bool:
        """A step may fail on a caller's path, or the caller gets a card or something that leads to a site."""
        defaults = tuple([each.default for each in f.function.parameters]) if f.function else ()
        left = (summary.result, *(value for _, _, value in summary.stores))
        return (
            any(map(_may_fail_for_caller, summary.steps))
            or any(choices.kind_of(getattr(each, "value", None)) == CUDA for each in nodes.walk(defaults))
            or any(self._may_lead(each) for value in left for each in places.holders_in(value))
        )

    def _may_lead(self, value: Value) -> bool:
        if type(value) is Instance:
            return any(
                self._hooks.is_lead(each.name) for each in classes.lineage(self.program, value.cls).classes
            )
        return isinstance(value, (Bound, Defined)) or any(
            each.kind == CUDA for each in choices.alternatives(value)
        )


def _may_misread(f: Frame, summary: Summary) -> bool:
    """It compares a device that a caller passes, or puts float64 on one, or hands float64 to its caller."""
    left = (summary.result, *(value for _, _, value in summary.stores))
    wide = (each for each in notes_in(summary, Note.FLOAT64) if precision.may_be_float64(f, each.values[1]))
    return any(is_awaited(each.values[0]) for each in (*wide, *notes_in(summary, Note.COMPARISON))) or any(
        precision.may_be_float64(f, each) for each in left
    )


def _may_fail_for_caller(step: Step) -> bool:
    if type(step) is Call:  # Of a method, it is kept only if that has the name of a lead.
        return SHELTERED not in step.guard and getattr(step.pending.callee, "operator", "") == "method"
    assert type(step) is Noted
    is_own_file = step.kind == Note.LOAD and bool(constant(step.values[1]))
    return SHELTERED not in step.guard and (is_own_file or step.kind in (Note.MOVE, Note.NEED))
