"""Workers may be spawned only if importing the script again gives them all that a fork did, and no more.

So what runs on import must be repeatable, and what runs under the main guard must leave no state behind,
other than in objects that the workers do not read.
"""

import sys
from enum import Enum, auto

from devlint.facts.names import top_level
from devlint.fixes.proofs import callees
from devlint.fixes.proofs.callees import shown
from devlint.fixes.proofs.witness import Verdict, Witness
from devlint.ir import nodes
from devlint.model.events import Event, WorkersStarted
from devlint.model.sites import Site
from devlint.model.values import Arguments, Cell, Sequence, Unknown, Value
from devlint.walk.core.hooks import Hooks
from devlint.walk.core.host import Host
from devlint.walk.core.objects import Class, Frame, Function, Generator
from devlint.walk.core.tables import Language
from devlint.walk.process import placement

_OWN_LOGGER = "getLogger(__name__)"


class _Phase(Enum):
    IMPORT = auto()
    MAIN = auto()
    WORKER = auto()


class SpawnWitness(Witness):
    def __init__(self, host: Host, language: Language, hooks: Hooks, workers: Site) -> None:
        super().__init__(host, language, hooks, workers)
        self._workers = workers
        self.has_started = False
        self._waiting: str | None = None
        """A doubt from under the main guard. It counts if the workers start after it."""
        self._has_met_guard = False
        self._changed: set[Cell] = set()
        self._changed_at_start: set[Cell] = set()
        self._read_on_import: set[str] = set()
        self._written_on_import: set[str] = set()

    def phase(self) -> _Phase | None:
        if self.process.is_worker:
            started_by = self.process.started_by
            return _Phase.WORKER if started_by and started_by.site is self._workers else None
        return _Phase.MAIN if self.mode.under_main_guard and not self._is_importing() else _Phase.IMPORT

    def _is_importing(self) -> bool:
        frame: Frame | None = self.frame
        while frame and not (frame.is_import and frame.module is not self.program.script):
            frame = frame.parent
        return frame is not None

    def defer(self, event: Event) -> None:
        if isinstance(event, WorkersStarted) and event.site is self._workers:
            if self._waiting:
                raise Verdict(self._waiting)
            self.has_started, self._changed_at_start = True, set(self._changed)

    def see_statement(self, statement: nodes.Statement) -> None:
        frame = self.frame
        is_in_script = frame.module is self.program.script and frame.is_import
        if is_in_script and isinstance(statement, nodes.If) and statement.main_test.guards:
            self._has_met_guard = True
            if statement.otherwise:
                self.doubt(statement, "has an `else`, which only a spawned worker would run")
        elif is_in_script and self._has_met_guard and self.phase() is _Phase.IMPORT:
            self.doubt(statement, "comes after the main guard, so a spawned worker would run it first")
        elif self.phase() is _Phase.MAIN and isinstance(statement, nodes.ClassDef):
            self.see_unseen(statement, "defines a class")
        elif isinstance(statement, nodes.Delete) and self.phase() is not _Phase.WORKER:
            self.see_unseen(statement, "deletes something")
        elif self.phase() is _Phase.MAIN and frame.function and _keeps_state(frame.function, statement):
            self.see_unseen(statement, "is in a function that keeps something between its calls")

    def see_value(self, node: nodes.Expression, value: Value) -> None:
        phase, statement = self.phase(), self._statement
        if isinstance(value, Sequence) and value.kind == "set" and phase is not _Phase.MAIN:
            self.see_unseen(node, "makes a set, whose order differs between spawned processes")
        elif phase is not _Phase.MAIN and _differs_by_process(node):
            self.see_unseen(node, "gives a value that differs between spawned processes")
        elif isinstance(node, nodes.Call) and isinstance(value, Cell) and _OWN_LOGGER in node.text:
            self._changed.add(value)  # It has another name in a worker.
        elif isinstance(node, nodes.Name) and node.name == "__name__" and phase is not _Phase.MAIN:
            is_guard = isinstance(statement, nodes.If) and statement.main_test.guards
            is_for_a_logger = _OWN_LOGGER in statement.text
            if self.frame.module is self.program.script and not (
                phase is _Phase.IMPORT and (is_guard or is_for_a_logger)
            ):
                self.see_unseen(node, "reads `__name__`, which differs in a spawned process")

    def see_call(self, name: str, callee: Unknown, arguments: Arguments) -> None:
        phase = self.phase()
        if phase is None:
            return
        is_managing = self.is_known_as(name, "manages_workers") or bool(self.catalog.launcher(name))
        if phase is _Phase.MAIN and is_managing:
            return
        is_known = self.is_known_as(name, "pure", "holds_code")
        if phase is _Phase.IMPORT:
            is_known |= self.is_known_as(name, "sets_option", "makes_class")
        else:
            is_known |= self.is_known_as(name, "stateless") or self._works_on_device(name, callee)
        if phase is _Phase.WORKER and not is_managing:
            # No library's state was changed under the guard, so only Python's own can tell the difference.
            is_known |= top_level(name) not in sys.stdlib_module_names and bool(name or callee.attribute)
        is_known |= phase is _Phase.WORKER and name.startswith("multiprocessing.Queue().")
        if not is_known or self.hands_over_code(name, arguments):
            self.see_unseen(arguments.site, f"calls {shown(name, arguments)}")

    def _works_on_device(self, name: str, callee: Unknown) -> bool:
        facts = self.catalog.calls(name) or self.catalog.methods(callee.attribute or "")
        is_operation = callee.receiver is not None and placement.device_of(self, callee.receiver)
        return bool(is_operation) or any(fact.result in ("placed", "moved", "host", "same") for fact in facts)

    def see_variable(self, name: str, site: Site, *, reads: bool, writes: bool) -> None:
        """A spawned worker inherits the environment as it is at the start, and imports the script in that."""
        phase = self.phase()
        if phase is _Phase.IMPORT and reads and not writes:
            self._read_on_import.add(name)
        if writes and phase is not _Phase.WORKER:
            is_overwritten = phase is _Phase.MAIN and name in self._written_on_import
            if name in self._read_on_import or is_overwritten or (reads and phase is _Phase.IMPORT):
                self.see_unseen(site, f"changes {name}, which is used on import too")
            self._written_on_import.update([name] * (phase is _Phase.IMPORT))

    def see_change(self, cell: Cell) -> None:
        is_library_object = isinstance(cell, Unknown) and cell.birth < 0
        name = getattr(cell, "name", None) or ""
        if self.mode.under_main_guard and not self.process.is_worker:
            self._changed.add(cell)
            if is_library_object or isinstance(cell, (Class, Function)):
                self.see_unseen(self._statement, f"changes `{name or 'a function'}`")
        elif is_library_object and top_level(name) == "sys" and not self.process.is_worker:
            self.see_unseen(self._statement, f"changes `{name}`")

    def see_global(self, module: Cell, name: str, value: Value) -> None:
        held = callees.contents([value], into_objects=True) if self.phase() is _Phase.WORKER else ()
        if any(each in self._changed_at_start or _is_used_up_by_reading(each) for each in held):
            self.doubt(self._statement, f"reads `{name}`, which may be changed after the import")

    def see_unseen(self, site: Site, what: str) -> None:
        phase = self.phase()
        if phase is _Phase.MAIN:
            self._waiting = self._waiting or self.told(
                site, f"{what}, which a spawned worker would not repeat"
            )
        elif phase is _Phase.IMPORT:
            self.doubt(site, f"{what}, and each worker would do that again")
        elif phase is _Phase.WORKER:
            self.doubt(site, f"{what}, and may act otherwise in a spawned worker")


def _keeps_state(function: Function, statement: nodes.Statement) -> bool:
    """Through a cache, a variable of an outer function, or a default that can be changed."""
    defaults = (
        (default for _, _, default in function.definition.code.parameters) if function.definition.code else ()
    )
    has_mutable_default = any(
        isinstance(each, (nodes.Sequence, nodes.Mapping, nodes.Call)) for each in defaults
    )
    is_nonlocal = isinstance(statement, nodes.Declare) and not statement.is_global
    return function.is_cached or has_mutable_default or is_nonlocal


def _differs_by_process(node: nodes.Expression) -> bool:
    """The script's own name, or the set that an operator makes of a dict's keys."""
    if isinstance(node, nodes.Binary) and node.operator in ("-", "|", "&", "^"):
        called = (each.callee for each in (node.left, node.right) if isinstance(each, nodes.Call))
        return any(getattr(each, "name", "") in ("keys", "items") for each in called)
    return isinstance(node, nodes.Attribute) and node.name == "__module__"


def _is_used_up_by_reading(value: Value) -> bool:
    return isinstance(value, Generator) or (isinstance(value, Sequence) and value.kind == "iterator")
