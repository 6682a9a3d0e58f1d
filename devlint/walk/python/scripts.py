"""Run or import the file that a process starts from."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.ir.resolver import Found, SearchPath, folder_of, package_file
from devlint.model.values import Arguments, Value
from devlint.walk.core.host import Host
from devlint.walk.core.objects import Frame, Module
from devlint.walk.core.store import PathEnd
from devlint.walk.python import attributes, calls, imports
from devlint.walk.python.finder import SEARCH_PATH

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def begin(w: "Walker", path: Path, as_script: bool) -> None:
    """Set the folder and the search path with which a file is run or imported."""
    found = first_search_path(w.host, path, as_script)
    w.program.folder = found.front[0]
    SEARCH_PATH.put(w.store, w.process.notes, found)


def first_search_path(host: Host, path: Path, as_script: bool) -> SearchPath:
    outside = folder_of(packages[-1].parent) if (packages := packages_around(host, path)) else folder_of(path)
    folders = (
        folder_of(path) if as_script else outside,
        *host.project.source_roots,
        outside,
        host.project.root,
    )
    return SearchPath(tuple(dict.fromkeys(folders)), installed=host.installed)


def packages_around(host: Host, path: Path) -> list[Path]:
    """The `__init__.py` of each, innermost first."""
    found, folder = [], folder_of(path)
    while folder != folder_of(folder) and host.files.is_file(package_file(folder)):
        found.append(package_file(folder))
        folder = folder_of(folder)
    return found


def run_script(w: "Walker", path: Path, through_package: bool) -> None:
    """`python path`, or `python -m` of it."""
    name = "__mp_main__" if w.mode.reimports_script else "__main__"
    script = w.program.script = imports.new_module(w, Found(path, ()), name)
    with suppress(PathEnd):
        if through_package:
            imports.import_path(w, path.parent / "__init__.py", None)
        imports.run_module(w, script, None)


def import_file(w: "Walker", path: Path) -> Module | None:
    try:
        module = imports.import_path(w, path, None)
    except PathEnd:
        return None
    return module if isinstance(module, Module) else None


def run_console_script(w: "Walker", path: Path, function: tuple[str, ...]) -> None:
    """As an installed command does: import a module, and call a function of it under a main guard."""
    module, summary = import_file(w, path), w.files.summary(path)
    if module is None or summary is None or not summary.body:
        return
    launcher, site = Frame(module, module, w.frame, None, ""), summary.body[0]
    launcher.is_entry = True
    with w.in_frame(launcher), w.in_mode(w.mode._replace(under_main_guard=True)), suppress(PathEnd):
        callee: Value = module
        for name in function:
            callee = attributes.get(w, callee, name, site)
        calls.call(w, callee, Arguments(site))
