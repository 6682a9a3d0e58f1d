"""Imports and definitions that run only when their names are used, and then without any effect.

Type checkers' imports are always such. Others become so once a walk has loaded many modules.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.flow import imports
from devlint.flow.finder import SEARCH_PATH
from devlint.flow.objects import Class, Frame, Instance, Lazy, Module, Scope
from devlint.flow.process import Process
from devlint.flow.store import PathEnd
from devlint.ir import nodes
from devlint.ir.acting import may_act
from devlint.model.values import MISSING, Items, Mapping, Sequence, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_MAX_LAZY_STARS = 4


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
            module.lazy_stars += (Lazy(quietly, w, module, imports.source_of, w, module, node),)
        elif node.module is None:
            top = name if alias else name.partition(".")[0]
            w.store.set(
                w.frame.scope, alias or top, Lazy(quietly, w, module, imports.import_module, w, top, node)
            )
        else:
            w.store.set(
                w.frame.scope, alias or name, Lazy(quietly, w, module, _one_name, w, module, node, name)
            )


def _one_name(w: "Walker", module: Module, node: nodes.Import, name: str) -> Value:
    found = imports.import_name(w, imports.source_of(w, module, node), name, node)
    return found.load() if isinstance(found, Lazy) else found


def quietly(w: "Walker", importer: Module, load: Callable[..., Value], *arguments: object) -> Value:
    """Import for the sake of the names alone.

    The program did not import it now, so the process is not touched.
    """
    saved = w.process, w.frame, w.muted, w.guarded, w.handlers, w.quiet
    w.process, w.muted, w.guarded, w.handlers, w.quiet = Process(w.store.epoch), True, False, [], True
    w.process.notes.slots[SEARCH_PATH] = saved[0].notes.slots[SEARCH_PATH]
    w.frame = Frame(importer, importer, w.frame, None, "")
    try:
        return load(*arguments)
    except PathEnd:
        return w.unknown()
    finally:
        w.process, w.frame, w.muted, w.guarded, w.handlers, w.quiet = saved


def from_lazy_stars(w: "Walker", module: Module, name: str) -> Value | None:
    """Look for a name behind the star imports that were not run."""
    stars, module.lazy_stars = module.lazy_stars, ()  # Star imports may form a cycle.
    try:
        for source in (star.load() for star in stars[:_MAX_LAZY_STARS]):
            found = w.store.present(source, name) if isinstance(source, Module) else MISSING
            if found is not MISSING:
                return found.load() if isinstance(found, Lazy) else found
        return None
    finally:
        module.lazy_stars = stars


def name_to_put_off(w: "Walker", statement: nodes.Statement, is_lazy: bool) -> str | None:
    """The name that a top-level statement binds, if running it can wait until that name is used."""
    name = None
    if is_lazy and isinstance(statement, (nodes.FunctionDef, nodes.ClassDef)):
        name = statement.name if w.quiet or not may_act(statement) else None
    elif w.quiet and isinstance(statement, nodes.LongAssign):
        name = statement.name
    elif w.quiet and isinstance(statement, nodes.Assign) and len(statement.targets) == 1:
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
    """It outlives the branch that first used it, so that branch's writes to it must be undone."""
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
    module.slots[name] = Lazy(quietly, w, module, _define, w, module, statement, name, module.rebound[-1])
