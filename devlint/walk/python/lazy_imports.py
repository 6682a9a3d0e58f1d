"""Imports and definitions that run only when their names are used, and then without any effect.

Imports under `if TYPE_CHECKING` are always lazy. Others become lazy once a walk has loaded many modules.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.values import MISSING, Items, Mapping, Sequence, Value
from devlint.walk.core.objects import Class, Frame, Instance, Lazy, Module, Scope
from devlint.walk.core.process import Process
from devlint.walk.core.store import PathEnd
from devlint.walk.python import imports, skipping
from devlint.walk.python.finder import SEARCH_PATH, search_path

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def bind_for_type_checkers(w: "Walker", block: nodes.Block) -> None:
    for node in block:
        for nested in nodes.nested_blocks(node):
            bind_for_type_checkers(w, nested)
        if isinstance(node, nodes.Import):
            bind_lazily(w, node)


def bind_lazily(w: "Walker", node: nodes.Import) -> None:
    """Bind an import's names without running it."""
    module = w.frame.module
    for name, alias in node.names:
        if name == "*":
            module.has_lazy_stars = True
        elif node.module is None:
            top = name if alias else name.partition(".")[0]
            w.store.set(
                w.frame.scope,
                alias or top,
                Lazy(module, alias or top, for_names_only, w, module, imports.import_module, w, top, node),
            )
        else:
            w.store.set(
                w.frame.scope,
                alias or name,
                Lazy(module, alias or name, for_names_only, w, module, _one_name, w, module, node, name),
            )


def _one_name(w: "Walker", module: Module, node: nodes.Import, name: str) -> Value:
    found = imports.import_name(w, imports.source_of(w, module, node), name, node)
    return found.load() if isinstance(found, Lazy) else found


def for_names_only(w: "Walker", importer: Module, load: Callable[..., Value], *arguments: object) -> Value:
    """Load a module only for its names, in a scratch process, since the program does not import it now."""
    scratch = Process(w.store.epoch, w.program)
    scratch.notes.slots[SEARCH_PATH] = w.process.notes.slots[SEARCH_PATH]
    mode = w.mode._replace(catchers=(), is_reported=False, names_only=True, under_main_guard=False)
    try:
        with w.in_process(scratch), w.in_mode(mode), w.in_frame(Frame(importer, importer, w.frame, None, "")):
            return load(*arguments)
    except PathEnd:
        return w.unknown()


def from_lazy_stars(w: "Walker", module: Module, name: str) -> Value | None:
    """Look for a name behind the star imports that were not run. The index says which module to load."""
    if not module.has_lazy_stars or module.path is None:
        return None
    w.files.note_global(name)
    for source in w.host.indexes.on(search_path(w)).star_sources(module.path, name):
        loaded = for_names_only(w, module, imports.import_path, w, source.path, None)
        found = w.store.present(loaded, name) if isinstance(loaded, Module) else MISSING
        if found is not MISSING:
            return found.load() if isinstance(found, Lazy) else found
    return None


def name_to_put_off(w: "Walker", statement: nodes.Statement, is_lazy: bool) -> str | None:
    """The name that a top-level statement binds, if running it can wait until that name is used."""
    name = None
    if is_lazy and isinstance(statement, (nodes.FunctionDef, nodes.ClassDef)):
        can_wait = w.mode.names_only or skipping.skips_definition(w, statement)
        name = statement.name if can_wait else None

    elif w.mode.names_only and isinstance(statement, nodes.LongAssign):
        name = statement.name
    elif w.mode.names_only and isinstance(statement, nodes.Assign) and len(statement.targets) == 1:
        name = statement.targets[0].name if isinstance(statement.targets[0], nodes.Name) else None
    return None if name in w.frame.scope.slots or name == "__all__" else name


def _define(
    w: "Walker", module: Module, statement: nodes.Statement, name: str, earlier: dict[object, Value]
) -> Value:
    w.frame.is_import = True
    w.frame.scope = scope = Scope(w.store.epoch)
    scope.parent, scope.stands_for_module = module, True
    scope.slots.update(item for item in earlier.items() if item[0] != name)
    with w.budget.importing():
        w.execute((statement,))
    value = scope.slots.get(name) or w.unknown()
    _backdate(value)
    return value


def _backdate(value: Value) -> None:
    """Make a lazily loaded value look older than the running branch.

    The value outlives the branch that first used it, so that branch's writes to it must be undone.
    """
    pending = [value]
    for each in pending:
        if isinstance(each, Items):
            pending += each.values
        elif isinstance(each, (Mapping, Sequence, Instance, Class)) and each.birth >= 0:
            each.birth = -1
            pending += each.slots.values()


def put_off(w: "Walker", module: Module, statement: nodes.Statement, name: str) -> None:
    if not module.rebound or module.rebound[-1]:
        module.rebound.append({})
    module.slots[name] = Lazy(
        module, name, for_names_only, w, module, _define, w, module, statement, name, module.rebound[-1]
    )
