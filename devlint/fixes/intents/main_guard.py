"""Put a script's work under `if __name__ == "__main__":`, leaving out what a spawned child needs.

Nothing moves: work on both sides of a definition gets a guard on each side, so the parent runs as before.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from devlint.fixes.intents.blocks import indentable_lines
from devlint.fixes.text.changes import Changes
from devlint.fixes.text.document import Document
from devlint.fixes.text.names import bound_by, is_import, mentions, resolve, words
from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.statements import Statement
from devlint.model.intents import GuardMain
from devlint.sources.text.main_guard import main_test_of

_RECEIVER = re.compile(r"(?<![\w.])([^\W\d]\w*)\s*[.\[]")


@dataclass(eq=False)
class _Unit:
    """What must be guarded as one: a compound statement, or a line of simple ones."""

    document: Document
    statements: list[Statement]

    @cached_property
    def start(self) -> int:
        return self.statements[0].start

    @cached_property
    def end(self) -> int:
        return self.statements[-1].end

    @cached_property
    def run_now(self) -> list[Statement]:
        return [inner for outer in self.statements for inner in outer.walk() if not inner.scope]

    @cached_property
    def binds(self) -> set[str]:
        return {name for statement in self.run_now for name in bound_by(self.document, statement)}

    @cached_property
    def words(self) -> set[str]:
        return words(self.document, self.start, self.end)

    @cached_property
    def receivers(self) -> set[str]:
        """The variables whose methods or items it uses, and so may change."""
        return {name for s in self.run_now for name in _RECEIVER.findall(self.document.code_of(s))}

    @cached_property
    def is_definition(self) -> bool:
        return any(statement.keyword in ("def", "class") for statement in self.run_now)

    @cached_property
    def has_import(self) -> bool:
        return any(is_import(self.document, statement) for statement in self.run_now)

    @cached_property
    def is_guard(self) -> bool:
        header = self.document.text[self.start : self.statements[0].header_end]
        return main_test_of(header).guards

    def reads(self, names: set[str]) -> set[str]:
        """Which of these module-level names it uses, in its functions too."""
        return {name for name in names & self.words if self._reads(name)}

    def _reads(self, name: str) -> bool:
        document = self.document
        for at in mentions(document, name, self.start, self.end):
            statement = document.statement_at(at)
            is_label = re.compile(r"\s*=(?!=)").match(document.masked, at + len(name))
            is_parameter = statement.keyword == "def" and re.search(
                r"[(,*]\s*$", document.masked[statement.start : at]
            )
            if not is_label and not is_parameter and resolve(document, name, statement).scope is None:
                return True
        return False


def guard_main(changes: Changes, intent: GuardMain) -> None:
    document = changes.document
    if document.source.is_notebook:
        raise CannotFix("a notebook has no main guard")
    statement = document.statement_of(intent.statement)
    units = _units(document)
    index = next(index for index, unit in enumerate(units) if statement.start < unit.end)
    if statement.scope or units[index].statements[-1].keyword in ("def", "class"):
        raise CannotFix("it runs as part of a definition")
    guarded = _choose(units, index)
    for is_guarded, run in groupby(units[index:], key=lambda unit: unit in guarded):
        if is_guarded:
            _indent(changes, list(run))


def _units(document: Document) -> list[_Unit]:
    units: list[_Unit] = []
    for statement in document.top_level:
        if statement.continues or statement.line[0] is not statement:
            units[-1].statements.append(statement)
        else:
            units.append(_Unit(document, [statement]))
    return units


def _choose(units: list[_Unit], index: int) -> set[_Unit]:
    first, later = units[index], [unit for unit in units[index + 1 :] if not unit.is_guard]
    variables = {name for unit in units if not (unit.has_import or unit.is_definition) for name in unit.binds}
    needed = _needed_by_children(units, first, later, variables)
    if clash := first.binds & needed:
        raise CannotFix(f"it sets `{min(clash)}`, which workers may need at module level")
    # Above a later import, or in a script that has a guard already, other work is there on purpose.
    settled = max((unit.start for unit in units if unit.is_guard or unit.has_import), default=0)
    guarded, hidden, touched = {first}, set(first.binds), first.receivers & variables
    for unit in later:
        if unit.is_definition and not unit.binds & needed and not _runs_with(unit, hidden):
            continue
        missing = _runs_with(unit, hidden) if unit.is_definition else unit.reads(_with_users(units, hidden))
        depends = missing | (unit.receivers & touched)
        if unit.binds & needed or unit.is_definition or (unit.has_import and not depends):
            if depends:
                raise CannotFix(f"code that must stay at module level depends on `{min(depends)}`")
        elif depends or (unit.start > settled and not unit.receivers & needed & variables):
            guarded.add(unit)
            hidden |= unit.binds
            touched |= unit.receivers & variables
    return guarded


def _with_users(units: list[_Unit], names: set[str]) -> set[str]:
    """These names, and the functions and classes that cannot run without one of them."""
    names = set(names)
    while users := [u for u in units if u.is_definition and not u.binds <= names and u.reads(names)]:
        names = names.union(*(unit.binds for unit in users))
    return names


def _runs_with(definition: _Unit, names: set[str]) -> set[str]:
    """Which of these names a definition uses as it is made: in decorators, defaults and class bodies."""
    document = definition.document
    used: set[str] = set()
    for outer in definition.statements:
        for statement in outer.walk():
            if not any(scope.keyword == "def" for scope in statement.ancestors()):
                header = Statement(statement.start, statement.header_end, "", None, [], 0, [])
                used |= _Unit(document, [header]).reads(names)
    return used


def _needed_by_children(
    units: list[_Unit], first: _Unit, later: list[_Unit], variables: set[str]
) -> set[str]:
    """The module-level names that code which may run in a worker depends on."""
    names = {name for unit in units for name in unit.binds}
    pending = [unit for unit in units if unit.is_definition and not unit.is_guard and not _only_called(unit)]
    needed = {name for unit in pending for name in _defined(unit)}
    others = [unit for unit in units if unit not in pending and (unit.is_definition or unit in later)]
    while pending:
        needed |= pending.pop().reads(names)
        # `model.load_state_dict(state)` prepares `model`, unless it uses what the guarded statement made.
        preparable = (needed & variables) - first.receivers
        found = [
            unit
            for unit in others
            if unit.binds & needed or (unit.receivers & preparable and not unit.reads(first.binds))
        ]
        others = [unit for unit in others if unit not in found]
        pending += found
    return needed


def _defined(unit: _Unit) -> set[str]:
    definitions = [statement for statement in unit.run_now if statement.keyword in ("def", "class")]
    return {name for statement in definitions for name in bound_by(unit.document, statement)}


def _only_called(unit: _Unit) -> bool:
    """Whether it is a plain function that the file calls and never hands to anything."""
    document = unit.document
    if [statement.keyword for statement in unit.statements] != ["def"]:
        return False
    ends = [at + len(name) for name in unit.binds for at in mentions(document, name)]
    return len(ends) > 1 and all(document.masked.startswith("(", end) for end in ends)


def _indent(changes: Changes, run: list[_Unit]) -> None:
    document = changes.document
    first = run[0].statements[0]
    compound = next((unit.statements[0] for unit in run if unit.statements[0].body), first)
    step = document.indent_step(compound)
    line = document.comment_top(first)
    changes.insert_lines(line, [document.in_style('if __name__ == "__main__":', first.start)])
    for offset in indentable_lines(document, document.line_start(line), run[-1].end):
        changes.insert(offset, step, rank=-1)
