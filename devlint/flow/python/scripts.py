"""Run or import the file that a process starts from."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.flow.core.objects import Module
from devlint.flow.core.store import PathEnd
from devlint.flow.python import imports
from devlint.flow.python.finder import SEARCH_PATH, SearchPath
from devlint.ir.resolver import Found

if TYPE_CHECKING:
    from devlint.flow.core.walker import Walker


def begin(w: "Walker", path: Path, as_script: bool) -> None:
    """Set the folder and the search path with which a file is run or imported."""
    project, outside = w.host.project, _outside_packages(w, path)
    w.program.folder = path.parent if as_script else outside
    folders = (w.program.folder, *project.source_roots, outside, project.root)
    SEARCH_PATH.put(w.store, w.process.notes, SearchPath(tuple(dict.fromkeys(folders))))


def _outside_packages(w: "Walker", path: Path) -> Path:
    folder = path.parent
    while folder != folder.parent and w.files.is_file(folder / "__init__.py"):
        folder = folder.parent
    return folder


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
