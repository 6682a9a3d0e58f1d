"""Start a walk from each kind of entry point."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.flow import attributes, calls, definitions, environment, imports, loops, start_methods
from devlint.flow.budget import SET_UP, Budget
from devlint.flow.finder import SEARCH_PATH, Found, SearchPath
from devlint.flow.objects import Class, Frame, Function, Generator, Instance, Lazy, Module, Scope
from devlint.flow.process import Process, State
from devlint.flow.store import PathEnd
from devlint.ir import nodes
from devlint.ir.nodes import Definition
from devlint.model.events import Reached
from devlint.model.sites import Site
from devlint.model.values import MISSING, Const, Held, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker


def begin(w: "Walker", path: Path, as_script: bool) -> None:
    """Set up the process in which a file is run or imported."""
    root = Module(0)
    w.frame = Frame(root, root, None, None, "")
    outside = _outside_packages(w, path)
    w.folder = path.parent if as_script else outside
    folders = (w.folder, *w.project.source_roots, outside, w.project.root)
    w.store.set(w.process.notes, SEARCH_PATH, Held(SearchPath(tuple(dict.fromkeys(folders)))))


def _outside_packages(w: "Walker", path: Path) -> Path:
    folder = path.parent
    while folder != folder.parent and w.files.is_file(folder / "__init__.py"):
        folder = folder.parent
    return folder


def run_script(w: "Walker", path: Path, through_package: bool, site: Site | None = None) -> None:
    """`python path`, or `python -m` of it."""
    script = w.script = imports.new_module(
        w, Found(path, ()), "__mp_main__" if w.bootstrapping else "__main__"
    )
    try:
        if through_package:
            imports.import_path(w, path.parent / "__init__.py", site)
        imports.run_module(w, script, site)
    except PathEnd:
        pass


def rerun_in_spawned_child(w: "Walker", path: Path, through_package: bool, method: str) -> None:
    w.bootstrapping = True
    fixed = Held(start_methods.Fixed(Const(method), ()))
    w.store.set(w.process.notes, start_methods.slot(start_methods.STANDARD), fixed)
    run_script(w, path, through_package)


def import_file(w: "Walker", path: Path) -> Module | None:
    try:
        module = imports.import_path(w, path, None)
    except PathEnd:
        return None
    return module if isinstance(module, Module) else None


def call_unseen(w: "Walker", module: Module, chain: tuple[Definition, ...]) -> None:
    """Call a function that nothing is seen to call, with unknown arguments."""
    w.guarded = w.in_uncalled_function = True
    root = w.frame
    w.frame = Frame(module, module, root, None, "")
    try:
        function, receiver = _function_of(w, module, chain)
        arguments = calls.with_unknown_arguments(chain[-1])
        arguments.positional += [receiver] if receiver else []
        w.frame.is_entry = True
        result = calls.call(w, function, arguments)
        if isinstance(result, Generator):
            loops.iterate(w, result, chain[-1])
    finally:
        w.frame = root


def _function_of(w: "Walker", module: Module, chain: tuple[Definition, ...]) -> tuple[Function, Value | None]:
    *outer, definition = chain
    assert isinstance(definition, nodes.FunctionDef)
    frame, holder = w.frame, _class_of(w, module, outer)
    for enclosing in outer:
        if isinstance(enclosing, nodes.FunctionDef):
            _stand_in_for_closure(w, enclosing)
    frame.qualified_name = tuple(each.name for each in outer)
    function = definitions.make_function(w, definition)
    decorators = {getattr(decorator, "name", "") for decorator in definition.decorators}
    if holder is None or "staticmethod" in decorators:
        return function, None
    function.owner = holder
    if "classmethod" in decorators:
        return function, holder
    instance = Instance(w.store.epoch, holder, definition)
    if definition.name != "__init__":
        frame.is_entry = True
        budget, w.budget = w.budget, Budget(SET_UP)
        try:
            for name in ("__init__", "setUp"):
                if prepare := attributes.find_method(w, instance, name):
                    w.survive(partial(calls.call, w, prepare, calls.with_unknown_arguments(definition)))
        finally:
            budget.has_skipped, w.budget = w.budget.has_skipped, budget
    _forget_constants(w, instance)
    return function, instance


def _forget_constants(w: "Walker", instance: Instance) -> None:
    """Other methods may have run since the constructor, and filled in its placeholders."""
    for name, value in list(instance.slots.items()):
        if isinstance(name, str) and (isinstance(value, Const) and not value.value):
            w.store.set(instance, name, w.unknown())


def _class_of(w: "Walker", module: Module, outer: list[Definition]) -> Class | None:
    holder: Value = module
    for definition in outer:
        holder = w.store.present(holder, definition.name) if isinstance(holder, (Module, Class)) else MISSING
        holder = holder.load() if isinstance(holder, Lazy) else holder
    return holder if isinstance(holder, Class) else None


def _stand_in_for_closure(w: "Walker", enclosing: nodes.FunctionDef) -> None:
    """An enclosing function's parameters are unknown, and only its imports and definitions are run."""
    code = enclosing.code
    scope = Scope(w.store.epoch)
    scope.parent, w.frame.scope = w.frame.scope, scope
    if code is not None:
        scope.slots.update((parameter.name, w.unknown()) for parameter in code.parameters)
        w.execute(tuple(each for each in code.body if isinstance(each, nodes.Import) and _is_standard(each)))


def _is_standard(statement: nodes.Import) -> bool:
    names = [statement.module] if statement.module is not None else [name for name, _ in statement.names]
    return all(
        name.partition(".")[0] in ("os", "sys", "subprocess", "multiprocessing", "concurrent")
        for name in names
    )


def run_as_child(w: "Walker", path: Path, site: Site) -> dict[str, Reached]:
    """The milestones that a script can reach when it is started as a program of its own."""
    saved = w.process, w.modules, w.script, w.muted, w.guarded, w.frame, w.folder
    if w.muted:
        return {}
    with w.aside():
        child = w.process = Process(w.store.epoch)
        w.modules, w.muted, w.guarded = State(w.store.epoch), True, False
        try:
            begin(w, path, as_script=True)
            run_script(w, path, through_package=False)
        finally:
            w.process, w.modules, w.script, w.muted, w.guarded, w.frame, w.folder = saved
    return child.ever_reached


def finish(w: "Walker") -> None:
    """Give the rules the events that had to wait for the end of the walk."""
    events = [event for event in w.deferred if not event.withdrawn]
    w.deferred = []
    environment.settle(events)
    for event in events:
        w.judge(event)
