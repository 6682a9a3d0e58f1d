"""A launch file, and the servers that one starts. A model named `program:NAME` acts for that server."""

from pathlib import Path
from typing import TYPE_CHECKING

from devlint.ir.resolver import Found
from devlint.model.entries import Entry
from devlint.model.shell import site_of
from devlint.model.values import Arguments
from devlint.walk.core.objects import Frame
from devlint.walk.external.library_call import LibraryCall
from devlint.walk.python import imports

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def read_file(w: "Walker", entry: Entry) -> None:
    from devlint.walk.launches import reading  # It imports tree-sitter.

    reading.read_file(w, Path(entry.path))


def serve(w: "Walker", entry: Entry) -> None:
    name = f"program:{entry.launch.launcher}" if entry.launch else ""
    if entry.launch is None or (model := w.host.models.by_name.get(name)) is None:
        return
    main = imports.new_module(w, Found(Path(entry.path), ()), "__main__")
    server = Frame(main, main, w.frame, None, "")
    server.is_entry = True
    call = LibraryCall(w, Arguments(site_of(entry.launch.steps[-1]), name=name), w.unknown())
    with w.in_frame(server), w.in_mode(w.mode._replace(under_main_guard=True)):
        w.survive(lambda: model(call))
