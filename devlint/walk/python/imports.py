"""Import statements, and running a module."""

import contextlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.ir.resolver import Found, find_in, folder_of, package_file
from devlint.model.entries import ALL_NAMES
from devlint.model.paths import as_on_linux
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Choice, Const, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.budget import MAX_DEPTH
from devlint.walk.core.computing import constant, refined
from devlint.walk.core.objects import Frame, Function, Lazy, Module
from devlint.walk.core.slots import Slot
from devlint.walk.core.store import PathEnd
from devlint.walk.core.tables import Table
from devlint.walk.python import attributes, calls, lazy_imports, names, skipping
from devlint.walk.python.finder import ImportMemory, find_module

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

executes = Table()
_REPLACED = Slot("replaced")


@executes(nodes.Import)
def _import(w: "Walker", node: nodes.Import) -> None:
    names_only = w.mode.names_only
    may_wait = w.frame.is_import and (names_only or w.budget.defers_imports(w.frame.depth))
    may_wait |= w.mode.on_other_machine and not w.budget.is_short
    if may_wait and _is_own(w, node) and (names_only or skipping.skips_import(w, node)):
        lazy_imports.bind_lazily(w, node)
    else:
        _import_now(w, node)


def _import_now(w: "Walker", node: nodes.Import) -> None:
    if node.module is None:
        for name, alias in node.names:
            module = import_module(w, name, node)
            top = name.partition(".")[0]
            names.bind(w, alias or top, module if alias or top == name else import_module(w, top, node))
        return
    source = source_of(w, w.frame.module, node)
    for name, alias in node.names:
        if name == "*":
            _import_all(w, source)
        else:
            names.bind(w, alias or name, import_name(w, source, name, node))


def _is_own(w: "Walker", node: nodes.Import) -> bool:
    """Whether a statement imports only the project's own modules."""
    dotted = [node.module] if node.module else [name for name, _ in node.names]
    return bool(node.level) or all(_top_level(w, name) is not None for name in dotted)


def _top_level(w: "Walker", dotted: str) -> Value | Found | None:
    top, *rest = dotted.split(".")
    return _loaded(w, top) or find_module(w, [top, *rest])


def source_of(w: "Walker", importer: Module, node: nodes.Import) -> Value:
    if not node.level:
        return import_module(w, node.module or "", node)
    folder = importer.path
    for _ in range(node.level):
        folder = None if folder is None or folder_of(folder) == folder else folder_of(folder)
    if folder is None:
        return w.unknown()
    if (known := w.part(ImportMemory).relative.get((folder, node.module))) and (loaded := _loaded(w, known)):
        return loaded
    package = import_path(w, package_file(folder), node)
    for part in node.module.split(".") if node.module else ():
        package = _submodule(w, package, part, node)
    if isinstance(package, Module):
        w.part(ImportMemory).relative[folder, node.module] = Found(package.path, package.folders)
    return package


def import_name(w: "Walker", source: Value, name: str, site: nodes.Import) -> Value:
    if isinstance(source, Module):
        if type(value := source.slots.get(name)) is Lazy:
            w.files.note_global(name)
            return value
        return member(w, source, name, site)
    if isinstance(source, Unknown) and source.name:
        w.hooks.import_library(w, f"{site.module}.{name}", site)
    imported = attributes.get(w, source, name, site)
    if isinstance(imported, Unknown) and imported.name:
        imported.optional = False
    return imported


def _import_all(w: "Walker", source: Value) -> None:
    module = w.frame.module
    if isinstance(source, Unknown) and source.name:
        module.star_libraries.append(source)
    if not isinstance(source, Module):
        return
    w.files.note_global(ALL_NAMES, source.path)
    module.has_lazy_stars |= source.has_lazy_stars
    module.star_libraries += [each for each in source.star_libraries if each not in module.star_libraries]
    listed = constant(w, w.store.present(source, "__all__"))
    for name, value in containers.entries(w, source):
        if isinstance(name, str) and (
            name in listed if isinstance(listed, (list, tuple)) else name[0] != "_"
        ):
            names.bind(w, name, value)


def member(w: "Walker", module: Module, name: str, site: Site) -> Value:
    w.files.note_global(name)
    value = w.store.present(module, name)
    if value is not MISSING:
        if w.process.started_by:
            w.hooks.read_global(w, module, name, value)
        return value.load() if isinstance(value, Lazy) else refined(w, value)
    if found := find_in(w.files.module_in, module.folders, name):
        load = partial(_load, w, found, f"{module.name}.{name}", site, module)
        return (
            load()
            if isinstance(site, nodes.Import)
            else _loaded(w, found) or lazy_imports.for_names_only(w, module, load)
        )
    if isinstance(fallback := module.slots.get("__getattr__"), Function) and not name.startswith("__"):
        mark = w.store.mark()
        with contextlib.suppress(PathEnd):
            return calls.call(w, fallback, Arguments(site, [Const(name)]))
        w.store.undo(mark)
    return lazy_imports.from_lazy_stars(w, module, name) or w.unknown(key=hash((module.name, name)))


def import_module(w: "Walker", dotted: str, site: Site) -> Value:
    """Import a module by its absolute name, from the project if it is there."""
    top, *rest = dotted.split(".")
    if _REPLACED.at(top) in w.program.modules.slots or _REPLACED.at(dotted) in w.program.modules.slots:
        return w.unknown()
    current = _loaded(w, top)
    if rest and isinstance(current, Module) and not current.folders:
        current = None
    if current is None and (found := find_module(w, [top, *rest])):
        current = _load(w, found, top, site, None)
        _register(w, top, current)
    if current is None:
        return w.hooks.import_library(w, dotted, site)
    for part in rest:
        current = _submodule(w, current, part, site)
    return current


def _submodule(w: "Walker", package: Value, name: str, site: Site) -> Value:
    if isinstance(package, Module) and (found := find_in(w.files.module_in, package.folders, name)):
        return _load(w, found, f"{package.name}.{name}", site, package)
    return w.unknown()


def import_path(w: "Walker", path: Path, site: Site | None) -> Value:
    """Import a file through the packages that it lies in."""
    is_package = path.name == "__init__.py"
    exists = path.suffix != ".py" or w.files.is_file(path)
    home = folder_of(path)
    found = Found(path if exists else None, (home,) if is_package else ())
    if (loaded := _loaded(w, found)) is not None:
        return loaded
    name, folder = (home.name, folder_of(home)) if is_package else (path.stem, home)
    parent = None
    if folder != folder_of(folder) and w.files.is_file(package_file(folder)) and (exists or is_package):
        before = w.budget.modules
        parent = import_path(w, package_file(folder), site)
        if site is None and not is_package:  # The packages around an entry point leave it its own allowance.
            w.budget.modules = before
    package = parent if isinstance(parent, Module) else None
    return _load(w, found, f"{package.name}.{name}" if package else name, site, package)


def _loaded(w: "Walker", key: str | Found) -> Value | None:
    value = w.store.present(w.program.modules, key)
    if value is MISSING and w.mode.names_only:
        value = w.part(ImportMemory).names_only.get(key, MISSING)
    return None if value is MISSING else value.options[0][1] if isinstance(value, Choice) else value


def _load(w: "Walker", found: Found, name: str, site: Site | None, package: Module | None) -> Value:
    if (loaded := _loaded(w, found)) is not None:
        return loaded
    module = new_module(w, found, name)
    _register(w, found, module)
    w.budget.modules += 1
    if site and w.frame.depth > MAX_DEPTH:
        w.give_up(site, f"imports are nested more than {MAX_DEPTH} deep")
    else:
        with w.budget.importing():
            run_module(w, module, site)
    if package is not None and not w.mode.names_only:
        w.store.set(package, name.rpartition(".")[2], module)
    return module


def _register(w: "Walker", key: str | Found, module: Value) -> None:
    if w.mode.names_only:
        w.part(ImportMemory).names_only[key] = module
    else:
        w.store.set(w.program.modules, key, module)


def new_module(w: "Walker", found: Found, name: str) -> Module:
    module = Module(w.store.epoch)
    w.namespaces.append(module)
    module.name, module.path, module.folders = name, found.path, found.folders
    module.slots.update(
        {"__name__": Const(name), "__file__": Const(as_on_linux(found.path) if found.path else None)}
    )
    return module


def run_module(w: "Walker", module: Module, site: Site | None) -> None:
    summary = w.files.summary(module.path) if module.path else None
    if summary is None or module.path is None:
        return
    module.is_notebook = summary.source.is_notebook
    w.visit(module.path, ())
    frame = Frame(module, module, w.frame, site, f"imports {module.name}")
    frame.is_import = True
    is_lazy = w.mode.names_only or (site is not None and w.budget.defers_definitions)
    is_idle = None
    with w.in_frame(frame):
        for statement in summary.body:
            frame.statement = statement
            if module.is_notebook:
                w.survive(partial(w.execute, (statement,)))
            elif name := lazy_imports.name_to_put_off(w, statement, is_lazy):
                lazy_imports.put_off(w, module, statement, name)
            elif site is not None and w.budget.is_past_values and _calls_own_function(module, statement):
                # Registering hundreds of entries is common, and their arguments cost more than the calls.
                is_idle = skipping.skips_top_level(w, statement) if is_idle is None else is_idle
                w.execute(() if is_idle else (statement,))
            else:
                w.execute((statement,))


def _calls_own_function(module: Module, statement: nodes.Statement) -> bool:
    call = statement.value if isinstance(statement, nodes.Evaluate) else None
    callee = call.callee if isinstance(call, nodes.Call) else None
    return isinstance(callee, nodes.Name) and isinstance(module.slots.get(callee.name), (Function, Lazy))


def mark_replaced(w: "Walker", name: str) -> None:
    """`sys.modules` was edited, so what importing a module will give is no longer known."""
    w.store.set(w.program.modules, _REPLACED.at(name), Const(True))
