"""Paths, the import system and leaving the process."""

import posixpath
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from devlint.model.paths import as_on_linux, spelled_from
from devlint.model.values import NONE, Arguments, Const, Unknown, Value
from devlint.walk.core import containers, inheritance
from devlint.walk.core.computing import concatenate, constant, lift, usual_or_other
from devlint.walk.core.keys import call_key, key_of
from devlint.walk.core.slots import Slot
from devlint.walk.core.store import PathEnd
from devlint.walk.core.tables import Table
from devlint.walk.process import milestones
from devlint.walk.python import imports
from devlint.walk.python.finder import SEARCH_PATH, search_path

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_WORKING_FOLDER = Slot("working folder")
_PURE: dict[str, Callable[..., object]] = {
    "os.path.dirname": posixpath.dirname,
    "os.path.basename": posixpath.basename,
    "os.path.normpath": posixpath.normpath,
    "os.path.split": posixpath.split,
    "os.fspath": str,
    "pathlib.Path": PurePosixPath,
    "pathlib.PurePath": PurePosixPath,
    "builtins.path.joinpath": PurePosixPath.joinpath,
    "builtins.path.with_name": PurePosixPath.with_name,
    "builtins.path.as_posix": str,
    "shlex.quote": str,
}


def _operands(call: Arguments) -> list[Value]:
    return (
        [call.receiver, *call.positional]
        if call.name.startswith("builtins.") and call.receiver
        else call.positional
    )


@native(*_PURE)
def _pure(w: "Walker", call: Arguments) -> Value | None:
    if call.more_positional:
        return None
    return lift(w, call.name, _PURE[call.name], _operands(call), call.site)


@native("os.path.join")
def _join(w: "Walker", call: Arguments) -> Value:
    if call.more_positional:
        return w.unknown("str", call_key(hash(call.name), call))
    made = lift(w, call.name, posixpath.join, call.positional, call.site, "str")
    if isinstance(made, Unknown) and len(call.positional) > 1:
        return concatenate(
            w, [part for each in call.positional for part in (Const("/"), each)][1:], call.site
        )
    return made


def working_folder(w: "Walker") -> str:
    return constant(w, w.store.get(w.process.notes, _WORKING_FOLDER)) or as_on_linux(w.program.folder)


@native("os.getcwd", "pathlib.Path.cwd")
def _getcwd(w: "Walker", call: Arguments) -> Value:
    return Const(working_folder(w) if call.name == "os.getcwd" else PurePosixPath(working_folder(w)))


@native("os.chdir")
def _chdir(w: "Walker", call: Arguments) -> Value:
    if isinstance(folder := constant(w, call.get(0)), (str, PurePosixPath)):
        w.store.set(
            w.process.notes,
            _WORKING_FOLDER,
            Const(posixpath.normpath(posixpath.join(working_folder(w), folder))),
        )
        _extend_path(w, [Const(".")], front=False)
    return NONE


@native("os.path.abspath", "os.path.realpath", "builtins.path.resolve", "builtins.path.absolute")
def _absolute(w: "Walker", call: Arguments) -> Value:
    def absolute(path: str | PurePosixPath) -> object:
        return type(path)(posixpath.normpath(posixpath.join(working_folder(w), path)))

    return lift(w, "absolute", absolute, _operands(call)[:1], call.site)


@native("sys.path.insert", "sys.path.append", "site.addsitedir")
def _add_to_path(w: "Walker", call: Arguments) -> Value:
    _extend_path(w, call.positional[-1:], front=call.name.endswith("insert"))
    return NONE


@native("sys.path.extend", "sys.path.__setitem__")
def _add_several(w: "Walker", call: Arguments) -> Value:
    added = containers.known_items(w, call.positional[-1] if call.positional else NONE)
    _extend_path(w, list(added.values), front=call.method != "extend")
    return NONE


def _extend_path(w: "Walker", values: list[Value], front: bool) -> None:
    added: list[Path] = []
    for _, value in (option for each in values for option in w.store.options(each)):
        if isinstance(text := constant(w, value), (str, PurePosixPath)) and "\0" not in str(text):
            # The working folder is the script's own or the project's root, and either may be meant.
            folder = w.program.folder / posixpath.normpath(posixpath.join(working_folder(w), text))
            folder = spelled_from(w.host.project.root, folder)
            added.append(folder)
            if folder.is_relative_to(w.program.folder):
                added.append(w.host.project.root / folder.relative_to(w.program.folder))
    path = search_path(w)
    changed = (
        path._replace(front=(*added, *path.front)) if front else path._replace(back=(*path.back, *added))
    )
    if any(folder not in (path.front[: len(added)] if front else path.back) for folder in added):
        SEARCH_PATH.put(w.store, w.process.notes, changed)


@native("builtins.__import__", "importlib.import_module")
def _import(w: "Walker", call: Arguments) -> Value | None:
    def load(name: Value) -> Value:
        dotted = constant(w, name)
        if not isinstance(dotted, str) or not all(part.isidentifier() for part in dotted.split(".")):
            chosen = w.unknown()
            chosen.name = inheritance.CHOSEN_MODULE if dotted is None else None
            return chosen
        module = imports.import_module(w, dotted, call.site)
        whole = call.name.endswith("module") or call.get(3, "fromlist")
        return module if whole else imports.import_module(w, dotted.partition(".")[0], call.site)

    return w.each(usual_or_other(w, call.get(0, "name") or NONE, str), load)


@native("sys.modules.__setitem__", "sys.modules.pop", "sys.modules.setdefault")
def _replace_module(w: "Walker", call: Arguments) -> Value:
    name = constant(w, call.get(0))
    if isinstance(name, str) and name != w.frame.module.name:
        imports.mark_replaced(w, name)
        milestones.forget_import(w, name)
    elif name is None and call.method == "pop":
        milestones.expect_fresh_imports(w)
    return w.unknown()


@native("sys.exit", "builtins.exit", "builtins.quit")
def _exit(w: "Walker", call: Arguments) -> Value:
    raise w.throw("SystemExit")


@native("os._exit", "os.abort")
def _exit_at_once(w: "Walker", call: Arguments) -> Value:
    raise PathEnd


@native("sys.version_info.__getitem__")
def _version_part(w: "Walker", call: Arguments) -> Value:
    part = call.get(0) or NONE
    if isinstance(part, Const) and isinstance(part.value, slice) and not part.value.start:
        return w.library("sys.version_info")
    return Const(3) if constant(w, part) == 0 else w.unknown(key=hash(("version", key_of(part))))


@native("platform.system")
def _system(w: "Walker", call: Arguments) -> Value:
    return Const("Linux", assumed=True)


@native("os.cpu_count", "multiprocessing.cpu_count")
def _cpu_count(w: "Walker", call: Arguments) -> Value:
    return w.unknown("int", hash(("cpu_count",)))
