"""Summarise the functions that may offer another machine, or those that save a file."""

from collections.abc import Iterator
from pathlib import Path

from devlint.model.entries import Entry, Export, OtherMachines, mark
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Module
from devlint.summaries.core.steps import Summary
from devlint.summaries.core.values import Symbol, constant
from devlint.summaries.machines import callers, screen
from devlint.summaries.machines.notes import Note, notes_in
from devlint.summaries.machines.verdicts import Judge
from devlint.summaries.machines.watching import MachineHooks
from devlint.summaries.reports import Report
from devlint.summaries.roots import Checker
from devlint.summaries.units import Unit


class MachineChecker(Checker):
    def __init__(self, program: Program, setting: OtherMachines) -> None:
        super().__init__(program)
        self._numbers_cards = setting.numbers_cards
        program.hooks = MachineHooks(program, setting)

    def check(self, entry: Entry, **unused: object) -> Report:
        report = Report(module := self._module(Path(entry.path)))
        for unit in entry.functions:
            found = self._judge(module, unit, report) if self._is_needed(module, unit, entry) else []
            is_open = entry.concern and (
                not found or any(callers.share(*each, entry.concern) for each in found)
            )
            report.exported += [Export(unit[0], unit[1:])] if unit and is_open else []
        for unit in () if entry.functions else screen.saving(module):
            for _, summary in self._summaries(module, unit, report):
                steps = (each for each in notes_in(summary, Note.WRITE) if not each.trace)
                report.saved.update(mark(str(constant(kind))) for each in steps for kind in each.values)
        return report

    def _judge(self, module: Module, unit: Unit, report: Report) -> list[tuple[Frame, Summary]]:
        found = list(self._summaries(module, unit, report))
        for f, summary in found:
            judge = Judge(f, summary, self._numbers_cards)
            report.verdicts += judge.faults()
            report.answered.update(judge.cleared())
        return found

    def _summaries(self, module: Module, unit: Unit, report: Report) -> Iterator[tuple[Frame, Summary]]:
        report.checked.append(unit)
        for root in self._roots(module, unit):
            f = Frame(self.program, root.function.scope if root.function else module, root.function)
            own = next(iter(root.summary.symbols.values()), None)
            f.own = own if type(own) is Symbol and own.cls else None
            report.cut = report.cut or root.summary.cut
            yield f, root.summary

    def _is_needed(self, module: Module, unit: Unit, entry: Entry) -> bool:
        return screen.names_device(module, unit) and (
            entry.concern != "call" or screen.may_offer(self.program, module, unit)
        )
