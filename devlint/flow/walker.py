"""The walker: what every part of a walk shares, and the ways to run code on several paths."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from devlint.facts.catalog import Catalog
from devlint.flow.budget import Budget
from devlint.flow.finder import Found, SearchPath
from devlint.flow.host import Files, Models
from devlint.flow.objects import Frame, Module
from devlint.flow.process import Process, State
from devlint.flow.store import Junction, PathEnd, Store
from devlint.flow.tables import EVALUATORS, EXECUTORS
from devlint.flow.truth import sides
from devlint.ir import nodes
from devlint.model.events import Event
from devlint.model.project import Project
from devlint.model.sites import Site, Step, Trace
from devlint.model.values import NONE, Cell, Choice, Guard, Unknown, Value

Arm = Callable[[], Value | None]


class Walker:
    frame: Frame

    def __init__(self, project: Project, files: Files, catalog: Catalog, models: Models) -> None:
        self.project = project
        self.files = files
        self.catalog = catalog
        self.models = models
        self.store = Store()
        self.budget = Budget()
        self.process = Process(0)
        self.modules = State(0)
        self.quiet = False
        """Modules are being loaded for their names alone."""
        self.quiet_modules: dict[object, Value] = {}
        self.relative_imports: dict[tuple[Path, str | None], Found] = {}
        self.unshadowed: dict[str, SearchPath] = {}
        """For a library, the last search path on which the project had no module of its name."""
        self.libraries: dict[str, Unknown] = {}
        self.namespaces: list[Cell] = []
        """Every module, class and instance that was made."""
        self.judge: Callable[[Event], None] = lambda event: None
        self.deferred: list[Event] = []
        """Events that what happens later can change."""
        self.visited: set[tuple[Path, tuple[str, ...]]] = set()
        self.handlers: list[tuple[tuple[str, ...], Junction]] = []
        self.active: list[Any] = []
        """The functions that are running."""
        self.moves: list[tuple[Cell, Value]] = []
        """Each model that was moved in place, and where it lived before."""
        self.idle_triggers: frozenset[int] = frozenset()
        """Those that need a library which the project does not import."""
        self.caller_may_set_start_method = False
        """The entry point is no script, and some file of the project chooses a start method."""
        self.folder = project.root
        """The entry script's folder."""
        self.script: Module | None = None
        self.guarded = False
        """A spawned process would not run the current code again."""
        self.in_uncalled_function = False
        self.other_machine = False
        """The current code runs only on a machine other than the assumed one."""
        self.branch_depth = 0
        self.doubtful_turns = 0
        """How many running loops are in a turn that they may not have."""
        self.muted = False
        """The current code is walked only to see what it reaches."""
        self.spawned_with: str | None = None
        """The default start method that the script's spawned children get, once it has spawned any."""
        self.bootstrapping = False
        """This is a spawned child that imports the script again."""

    def close(self) -> None:
        """Cut the cycles among the walk's values. Freed at once, they cost less than a collection does."""
        for holder in (*self.namespaces, *self.libraries.values(), self):
            vars(holder).clear()

    def evaluate(self, node: nodes.Expression) -> Value:
        return EVALUATORS[type(node)](self, node)

    def execute(self, block: nodes.Block) -> None:
        if self.frame.function is not None or self.frame.loop_depth:
            self.budget.steps += len(block)
        for statement in block:
            EXECUTORS[type(statement)](self, statement)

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
        cell.changed_late |= self.guarded and not self.process.is_worker
        self.store.set(cell, slot, value)

    def emit(self, event: Event) -> None:
        if not self.other_machine and not self.muted:
            self.judge(event)

    def defer(self, event: Event) -> None:
        if not self.muted:
            self.deferred.append(event)

    def visit(self, path: Path, function: tuple[str, ...]) -> None:
        if not self.other_machine and not self.muted:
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
        store.is_coarse = self.budget.is_past_values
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
        saved = frame.exits, frame.loop, frame.cleanups, self.handlers
        mark, start = store.mark(), store.tick()
        frame.exits, frame.loop, frame.cleanups, self.handlers = Junction(store), None, (), []
        frame.open += 1
        try:
            yield
        except PathEnd:
            pass
        finally:
            frame.open -= 1
            frame.exits, frame.loop, frame.cleanups, self.handlers = saved
            store.undo(mark, start)
            store.tick()

    def survive(self, run: Callable[[], object]) -> None:
        """Run code whose failure would not end the current path, such as a thread or a notebook's cell."""
        mark, handlers, self.handlers = self.store.mark(), self.handlers, []
        self.store.tick()
        try:
            run()
        except PathEnd:
            self.store.undo(mark)
        finally:
            self.handlers = handlers

    def would_catch(self, exception: str) -> Junction | None:
        for catches, junction in reversed(self.handlers):
            broad = "BaseException" in catches or ("Exception" in catches and exception != "SystemExit")
            if not catches or broad or exception in catches:
                return junction
        return None

    def throw(self, exception: str) -> PathEnd:
        """Take the path to the handler that catches an exception. The caller raises the result."""
        if handler := self.would_catch(exception):
            handler.arrive()
        return PathEnd()
