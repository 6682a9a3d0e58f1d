"""The walker: what every part of a walk shares, and the ways to run code on several paths."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from devlint.index.effects import ACTS, EDITS_IMPORTS, Effects
from devlint.ir import nodes
from devlint.model.cuts import Cut
from devlint.model.events import Event
from devlint.model.ranks import Formula
from devlint.model.sites import Site, Step, Trace
from devlint.model.values import MISSING, NONE, Cell, Choice, Guard, Unknown, Value
from devlint.walk.core.budget import PROGRAM, UNLIMITED, Allowance, Budget
from devlint.walk.core.demand import Demand
from devlint.walk.core.hooks import Hooks
from devlint.walk.core.host import Host
from devlint.walk.core.mode import Mode
from devlint.walk.core.objects import Frame
from devlint.walk.core.process import Process, Program
from devlint.walk.core.store import Junction, PathEnd, Store
from devlint.walk.core.tables import Language
from devlint.walk.core.truth import sides

_T = TypeVar("_T")
Arm = Callable[[], Value | None]
_OF_WRONG_VALUES = ("TypeError", "ValueError", "RuntimeError")


class _Scoped:
    """Gives a field of the walker a value for the length of a `with`. A class is quicker than a generator."""

    __slots__ = ("_field", "_other", "_walker")

    def __init__(self, walker: "Walker", field: str, value: object) -> None:
        self._walker, self._field, self._other = walker, field, value

    def __enter__(self) -> None:
        before = getattr(self._walker, self._field)
        setattr(self._walker, self._field, self._other)
        self._other = before

    def __exit__(self, *_: object) -> None:
        setattr(self._walker, self._field, self._other)


class Walker:
    """No other file assigns a field. The mode, frame, process and budget change only for a `with` block."""

    def __init__(self, host: Host, language: Language, hooks: Hooks, demand: Demand) -> None:
        self.host = host
        self.files = host.files
        self.catalog = host.catalog
        self.language = language
        self.hooks = hooks
        self._evaluators, self._executors = language.evaluators, language.executors
        self.store = Store()
        self.mode = Mode()
        self.frame = Frame.outermost()
        self.process = Process(0, Program(0, host.project.root))
        self.budget = Budget(self._granted(PROGRAM))
        self.demand = demand
        self.vocabulary = host.indexes.vocabulary
        passed_by = host.idle_triggers | host.local_triggers
        self._wanted_if_reported = self.vocabulary.sites(without=passed_by) | ACTS | EDITS_IMPORTS
        self._wanted_if_not = (
            self.vocabulary.sites(without=passed_by | host.worker_triggers) | ACTS | EDITS_IMPORTS
        )
        self.cuts: dict[str, Cut] = {}
        """For each reason why code that could matter was left out, the first place where that happened."""
        self._heeds_questions = host.judges(Event)
        """False if only some kinds of event are judged. Only their rules' questions then restart the walk."""
        self.branch_depth = 0
        self.active: list[Value] = []
        """The functions, and other callables, that are running."""
        self.libraries: dict[str, Unknown] = {}
        self.provided: dict[str, Value] = {}
        """What models have put in their libraries' attributes, by dotted name."""
        self.given_at: dict[int, Step] = {}
        """By an option's key: the line of a configuration file that sets it."""
        self.formulas: dict[int, Formula] = {}
        """By an unknown value's key: how it follows from the rank, or from what all ranks share."""
        self.namespaces: list[Cell] = []
        """Every module, class and instance that was made."""
        self.deferred: list[Event] = []
        """Events that are held back, because later code can still change them."""
        self.visited: set[tuple[Path, tuple[str, ...]]] = set()
        self._parts: dict[type, Any] = {}

    @property
    def program(self) -> Program:
        return self.process.program

    @property
    def always_wanted(self) -> Effects:
        return self._wanted_if_reported if self.mode.is_reported else self._wanted_if_not

    def part(self, kind: type[_T]) -> _T:
        """This walk's one instance of a class, where other packages keep state that no branch undoes."""
        found: _T = self._parts.get(kind) or self._parts.setdefault(kind, kind())
        return found

    def in_mode(self, mode: Mode) -> _Scoped:
        return _Scoped(self, "mode", mode)

    def in_frame(self, frame: Frame) -> _Scoped:
        return _Scoped(self, "frame", frame)

    def in_process(self, process: Process) -> _Scoped:
        return _Scoped(self, "process", process)

    def on_budget(self, allowance: Allowance) -> _Scoped:
        return _Scoped(self, "budget", Budget(self._granted(allowance)))

    def _granted(self, allowance: Allowance) -> Allowance:
        return UNLIMITED if self.host.project.thorough else allowance

    def ask(self, *milestones: str, effects: Effects = 0) -> None:
        """Say that a result depends on whether these have happened, so that none is skipped in silence."""
        if self._heeds_questions and not self.mode.names_only and not self.mode.reimports_script:
            bits, passed = self.vocabulary.milestones, self.process.milestones
            unseen = (name for name in milestones if self.store.present(passed, name) is MISSING)
            if self.store.watch is not None:
                self.store.watch.asked |= bits(*milestones) | effects
                for name in milestones:
                    self.store.note_read(passed, name)
            self.demand.ask(
                self.store.skipped,
                bits(*milestones) | effects,
                bits(*unseen) if self.store.skipped.again else 0,
            )

    def consult(self, *milestones: str) -> None:
        """Say that the running code goes by these. Unlike `ask`, this never starts the walk over."""
        self.demand.consulted |= self.vocabulary.milestones(*milestones)

    def ask_about_calls(self, hidden_calls: int) -> None:
        """The same, for what skipped calls have put on a device."""
        if not self.mode.names_only and not self.mode.reimports_script:
            self.demand.ask_about_calls(hidden_calls)

    def ask_about_method(self, bit: int) -> None:
        """The same, for a method that matters and is called on an object that the walk may have lost."""
        if self._heeds_questions and self.mode.is_reported and not self.mode.reimports_script:
            self.demand.ask_about_method(bit)

    def give_up(self, site: Site, reason: str, *, is_budget: bool = False) -> None:
        """Code that could matter is left out here. `is_budget` says that `--thorough` would follow it."""
        if not self.mode.names_only and reason not in self.cuts:
            self.cuts[reason] = Cut(site.path, site.location.cell, site.location.line, reason, is_budget)

    def close(self) -> None:
        """Break the reference cycles among the walk's values, which is cheaper than a garbage collection."""
        for holder in (*self.namespaces, *self.libraries.values(), self):
            vars(holder).clear()

    def evaluate(self, node: nodes.Expression) -> Value:
        return self._evaluators[type(node)](self, node)

    def execute(self, block: nodes.Block) -> None:
        if self.frame.function is not None or self.frame.loop_depth:
            self.budget.steps += len(block)
        for statement in block:
            self._executors[type(statement)](self, statement)

    def unknown(self, type_: str | None = None, key: int | None = None) -> Unknown:
        made = Unknown(self.store.epoch)
        if type_:
            made.type, made.optional = type_, False
        if key is not None:
            made.key = key
        return made

    def library(self, name: str) -> Unknown:
        """The one object that stands for a library's module or member."""
        found = self.libraries.get(name)
        if found is None:
            found = self.libraries[name] = Unknown(-1)
            found.name, found.key, found.optional, found.is_notable = name, hash(name), False, True
        return found

    def change(self, cell: Cell, slot: object, value: Value) -> None:
        """A write that the program itself makes to an object."""
        self.store.set(cell, slot, value)

    def emit(self, event: Event) -> None:
        if not self.mode.on_other_machine and self.is_heard(event):
            event.may_be_caught = self.may_be_caught()
            with _Scoped(self, "_heeds_questions", True):
                self.host.judge(event)

    def defer(self, event: Event) -> None:
        if self.is_heard(event):
            event.may_be_caught = self.may_be_caught()
            self.deferred.append(event)

    def is_heard(self, event: Event) -> bool:
        return self.mode.is_reported and (self.mode.admits is None or self.mode.admits(event.site))

    def may_be_caught(self) -> bool:
        """Whether the program might outlive an error here. Any `try`, `with` or unseen caller counts."""
        if self.mode.catchers or self.mode.in_uncalled_function or self.process.is_worker:
            return True
        frame = self.frame
        while not frame.cleanups and frame.is_called_by_name:
            if frame.parent is None:
                return False
            frame = frame.parent
        return True

    def catches_wrong_values(self) -> bool:
        return bool(self.mode.catchers) and any(map(self.would_catch, _OF_WRONG_VALUES))

    def handles_wrong_values(self) -> bool:
        """Like `catches_wrong_values`, but only for the short `try` blocks of the running function."""
        own = tuple(each for each in self.mode.catchers[self.frame.catchers_outside :] if each.is_narrow)
        with self.in_mode(self.mode._replace(catchers=own)):
            return self.catches_wrong_values()

    def visit(self, path: Path, function: tuple[str, ...]) -> None:
        if self.mode.is_reported and not self.mode.on_other_machine:
            self.visited.add((path, function))

    def trace(self, site: Site | None = None, message: str = "", *, is_import: bool = False) -> Trace:
        """How the entry point gets to the running code, and then to `site`."""
        frame = self.frame
        steps = [Step(site, message, is_import, frame.function is None)] if site else []
        while frame.parent is not None:
            if frame.site is not None and not frame.parent.is_entry:
                text = f"{frame.message} {frame.parent.in_worker}".rstrip()
                steps.append(Step(frame.site, text, frame.is_import, frame.parent.function is None))
            frame = frame.parent
        return tuple(reversed(steps))

    def branch(self, arms: Sequence[tuple[Guard, Arm]]) -> Value:
        """Run each arm under its guard, and go on with those that come back."""
        store, frame = self.store, self.frame
        junction = Junction(store)
        self.budget.steps += len(arms) if frame.function else 0
        store.is_coarse = self.budget.is_past_values and not self.demand.methods
        frame.open += 1
        self.branch_depth += 1
        try:
            for guard, run in arms:
                start = store.tick()
                store.path.assume(guard)
                try:  # noqa: SIM105 (`suppress` costs more than the rest of the loop)
                    junction.arrive(run() or NONE, start)
                except PathEnd:
                    pass
                store.undo(junction.mark, start)
        finally:
            frame.open -= 1
            self.branch_depth -= 1
        narrowed = len(junction.arms) < len(arms) or any(
            len(arrived.guard) > len(guard) for arrived, (guard, _) in zip(junction.arms, arms, strict=True)
        )
        return junction.join(exact=narrowed)

    def decide(self, test: Value, then: Arm, otherwise: Arm = lambda: None) -> Value:
        when_true, when_false = sides(self, test)
        if when_true is not None and when_false is not None:
            return self.branch(((when_true, then), (when_false, otherwise)))
        return (otherwise if when_true is None else then)() or NONE

    def each(self, value: Value, run: Callable[[Value], Value | None]) -> Value:
        """Run code that may have effects on each thing that a value can be."""
        if type(value) is not Choice:
            return run(value) or NONE
        options = self.store.options(value)
        if len(options) < 2:
            return run(options[0][1] if options else self.unknown()) or NONE
        return self.branch([(guard, partial(run, option)) for guard, option in options])

    def map(self, value: Value, compute: Callable[[Value], Value]) -> Value:
        """Like `each`, for code that changes nothing."""
        if type(value) is not Choice:
            return compute(value)
        return self.store.merge([(guard, compute(option)) for guard, option in self.cases(value)])

    def cases(self, value: Value) -> Iterator[tuple[Guard, Value]]:
        """Each thing that a value can be, with its guard assumed while the caller looks at it."""
        path = self.store.path
        length = len(path.log)
        for guard, option in self.store.options(value):
            path.assume(guard)
            try:
                yield guard, option
            finally:
                path.restore(length)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Run code whose effects are then undone, and whose exceptions reach no handler outside it."""
        store, frame = self.store, self.frame
        saved = frame.exits, frame.loop, frame.cleanups
        mark, start = store.mark(), store.tick()
        frame.exits, frame.loop, frame.cleanups = Junction(store), None, ()
        frame.open += 1
        try:
            with self.in_mode(self.mode._replace(catchers=())):
                yield
        except PathEnd:
            pass
        finally:
            frame.open -= 1
            frame.exits, frame.loop, frame.cleanups = saved
            store.undo(mark, start)
            store.tick()

    def survive(self, run: Callable[[], object]) -> None:
        """Run code whose failure would not end the current path, such as a thread or a notebook's cell."""
        mark = self.store.mark()
        self.store.tick()
        try:
            with self.in_mode(self.mode._replace(catchers=())):
                run()
        except PathEnd:
            self.store.undo(mark)

    def would_catch(self, exception: str) -> Junction | None:
        for catches, junction, _ in reversed(self.mode.catchers):
            broad = "BaseException" in catches or ("Exception" in catches and exception != "SystemExit")
            if not catches or broad or exception in catches:
                return junction
        return None

    def throw(self, exception: str) -> PathEnd:
        """Take the path to the handler that catches an exception. The caller raises the result."""
        if handler := self.would_catch(exception):
            handler.arrive()
        return PathEnd()
