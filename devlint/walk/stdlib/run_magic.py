"""IPython's `%run`, which runs a script or a notebook in the kernel's own process."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.ir.resolver import Found, find_in
from devlint.ir.run_magic import Run, read_run
from devlint.model.paths import as_on_linux
from devlint.model.shell import is_known
from devlint.model.sites import Site
from devlint.model.values import Arguments, Const, Value
from devlint.walk.core import containers
from devlint.walk.core.budget import MAX_DEPTH
from devlint.walk.core.computing import constant
from devlint.walk.core.objects import Frame, Module
from devlint.walk.core.tables import Table
from devlint.walk.launches import command_line
from devlint.walk.python import imports, statements
from devlint.walk.python.finder import SEARCH_PATH, find_module, search_path
from devlint.walk.stdlib.system import working_folder

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_EXPANDED_LATER = re.compile(r"[*?[]|^~")
"""IPython matches such an argument against the files of the machine."""


@native("*.run_line_magic")
def _line_magic(w: "Walker", call: Arguments) -> Value | None:
    """Any other magic is a call of unknown code."""
    line = call.get(1)
    if constant(w, call.get(0)) != "run" or line is None or w.mode.names_only or w.mode.reimports_script:
        return None
    return w.each(line, lambda text: _run(w, command_line.as_words(w, text), call.site))


def _run(w: "Walker", line: str, site: Site) -> None:
    run = read_run(line)
    path = run and _find(w, run)
    if run is None or path is None or any(f.statement and f.statement.path == path for f in _frames(w)):
        return
    if w.frame.depth > MAX_DEPTH or w.budget.is_spent:
        w.give_up(site, "the budget of steps ran out", is_budget=True)
        return
    kernel = [frame.module for frame in _frames(w) if frame.module.path][-1]
    is_notebook = path.suffix == ".ipynb"
    if is_notebook or run.shares_names:
        module = kernel
    else:
        module = imports.new_module(w, Found(path, ()), "__main__" if run.is_main else path.stem)
    if run.is_module and (
        package := run.target if path.stem == "__main__" else run.target.rpartition(".")[0]
    ):
        imports.import_module(w, package, site)
    with (
        _as_main(w, module, "__main__" if run.is_main or is_notebook else path.stem, path),
        _first_on_path(w, None if run.is_module else path.parent),
        nullcontext() if is_notebook else command_line.replaced(w, as_on_linux(path), _arguments(w, run)),
    ):
        _execute(w, module, path, site)
    if module is not kernel:
        _hand_back(w, module, kernel)


def _frames(w: "Walker") -> Iterator[Frame]:
    frame: Frame | None = w.frame
    while frame:
        yield frame
        frame = frame.parent


def _find(w: "Walker", run: Run) -> Path | None:
    if not is_known(run.target):
        return None
    if run.file_name:
        path = Path(os.path.normpath(w.program.folder / working_folder(w) / run.file_name))
        return path if w.files.code(path) else None
    parts = run.target.split(".")
    found = find_module(w, parts) if all(part.isidentifier() for part in parts) else None
    for part in parts[1:]:
        found = found and find_in(w.files.module_in, found.folders, part)
    if found and found.path and found.folders:
        found = find_in(w.files.module_in, found.folders, "__main__")
    return found.path if found else None


def _arguments(w: "Walker", run: Run) -> tuple[str, ...]:
    return tuple(
        command_line.as_words(w, w.unknown("str")) if _EXPANDED_LATER.search(word) else word
        for word in run.arguments
    )


@contextmanager
def _as_main(w: "Walker", module: Module, name: str, path: Path) -> Iterator[None]:
    lent = {"__name__": Const(name), "__file__": Const(as_on_linux(path))}
    before = {slot: w.store.get(module, slot) for slot in lent}
    for slot, text in lent.items():
        w.store.set(module, slot, text)
    script, w.program.script = w.program.script, module
    try:
        yield
    finally:
        w.program.script = script
    for slot, value in before.items():
        w.store.set(module, slot, value)


@contextmanager
def _first_on_path(w: "Walker", folder: Path | None) -> Iterator[None]:
    path = search_path(w)
    if folder is None or path.front[:1] == (folder,):
        yield
        return
    SEARCH_PATH.put(w.store, w.process.notes, path._replace(front=(folder, *path.front)))
    yield
    path = search_path(w)
    front = list(path.front)
    if folder in front:
        front.remove(folder)
    SEARCH_PATH.put(w.store, w.process.notes, path._replace(front=tuple(front)))


def _execute(w: "Walker", module: Module, path: Path, site: Site) -> None:
    summary = w.files.summary(path)
    if summary is None:
        return
    w.visit(path, ())
    w.budget.steps += len(summary.body)
    frame = Frame(module, module, w.frame, site, f"runs {summary.label}")
    frame.is_import = True

    def run_all() -> None:
        for statement in summary.body:
            frame.statement = statement
            w.execute((statement,))

    # The kernel goes on after `sys.exit()` or an error, with all that the file has done.
    with w.in_frame(frame):
        w.survive(partial(statements.run_to_any_end, w, run_all))


def _hand_back(w: "Walker", script: Module, kernel: Module) -> None:
    kernel.star_libraries += [each for each in script.star_libraries if each not in kernel.star_libraries]
    for name, value in containers.entries(w, script):
        if isinstance(name, str) and name not in ("__name__", "__file__"):
            w.store.set(kernel, name, value)
