"""Summarise the functions that may offer another machine, or those that save a file."""

import re
from collections.abc import Container, Iterator
from pathlib import Path

from devlint.model.entries import Entry, OtherMachines
from devlint.summaries import units
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Module
from devlint.summaries.core.steps import Summary
from devlint.summaries.core.values import Symbol, constant
from devlint.summaries.machines.notes import Note, notes_in
from devlint.summaries.machines.verdicts import Judge
from devlint.summaries.machines.watching import MachineHooks
from devlint.summaries.python.classes import CONSTRUCTOR
from devlint.summaries.reports import Report, mark
from devlint.summaries.roots import Checker
from devlint.summaries.units import Unit

_SAVES = re.compile(r"save\w*\(")
_OPTION = re.compile(r"--[\w-]*(?:device|cuda|cpu|gpu)")
_MAY_OFFER = re.compile(
    r"""(?ix) device | \bdev\b | torch\.load | cpu\b(?!\() | \bmps\b | is_available | use_?(?:cuda|gpu)
    | (?:args|opt)\.(?:no_)?cuda | [ (]["']cuda"""
)
"""Or may clear a callee's offer."""


class MachineChecker(Checker):
    def __init__(self, program: Program, setting: OtherMachines) -> None:
        super().__init__(program)
        self._numbers_cards = setting.numbers_cards
        program.hooks = MachineHooks(setting)

    def check(self, entry: Entry, *, is_whole: bool = False, judged: Container[type] = ()) -> Report:
        report = Report(module := self._module(Path(entry.path)))
        if not entry.functions:
            saving = {units.at(module, each.start()) for each in _SAVES.finditer(module.outline.masked)}
            for _, summary in self._summaries(module, sorted(saving), report):
                steps = (each for each in notes_in(summary, Note.WRITE) if not each.trace)
                report.saved.update(mark(str(constant(kind))) for each in steps for kind in each.values)
            return report
        chosen = [each for each in entry.functions if _may_offer(module, each)]
        for f, summary in self._summaries(module, chosen, report):
            judge = Judge(f, summary, self._numbers_cards)
            report.verdicts += judge.faults()
            report.answered.update(judge.cleared())
        return report

    def _summaries(
        self, module: Module, chosen: list[Unit], report: Report
    ) -> Iterator[tuple[Frame, Summary]]:
        for unit in chosen:
            report.checked.append(unit)
            for root in self._roots(module, unit):
                f = Frame(self.program, root.function.scope if root.function else module, root.function)
                own = next(iter(root.summary.symbols.values()), None)
                f.own = own if type(own) is Symbol and own.cls else None
                report.cut = report.cut or root.summary.cut
                yield f, root.summary


def _may_offer(module: Module, unit: Unit) -> bool:
    """By its text. For a method, that of its class's constructor counts too."""
    outline = module.outline
    if unit == units.TOP_LEVEL:
        outside = (
            each for each in _MAY_OFFER.finditer(outline.code) if not outline.function_at(each.start())
        )
        return any(not outline.is_prose(each.start()) for each in outside) or bool(
            _OPTION.search(outline.code)
        )
    spans = [span for name in (unit, (*unit[:1], CONSTRUCTOR)) for span in outline.bodies.get(name, ())]
    if not spans or (unit[1:] and unit not in outline.bodies):
        return bool(_MAY_OFFER.search(outline.code))
    return any(
        _MAY_OFFER.search(outline.code, outline.masked.rfind("def ", 0, start), end) for start, end in spans
    )
