"""What would surely stop forked workers if they were spawned, with a fresh import and pickled arguments."""

from typing import TYPE_CHECKING

from devlint.model.events import Shared, WorkersStarted
from devlint.model.values import Cell, Held, Mapping, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.objects import Class, Function, Instance, Module, Partial
from devlint.walk.core.slots import Note

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

SHARED = Note[Shared]("shared")
_MAX_DEPTH = 4
_CHOOSE_STATE = ("__getstate__", "__reduce__", "__reduce_ex__")


def note_assignment(w: "Walker", module: Module, name: str) -> None:
    if w.process.is_worker:
        w.process.assigned_globals.add((module.key, name))
    elif w.mode.under_main_guard and not (
        w.frame.is_import and w.frame.module is module and module is not w.program.script
    ):
        module.late_names.add(name)


def note_global(w: "Walker", module: Module, name: str, value: Value) -> None:
    """A worker reads a global."""
    event = w.process.started_by
    if event is None or (module.key, name) in w.process.assigned_globals:
        return
    if name in module.late_names:
        _refuse(event, f"the workers read `{name}`, which a spawned process would not have set")
    elif isinstance(value, Cell) and SHARED in value.slots:
        _refuse(event, f"the workers inherit `{name}`, and a spawned process would make its own")
    else:
        return
    w.store.note_as_of_process()


def note_handed(w: "Walker", event: WorkersStarted, value: Value, depth: int = 0) -> None:
    """A worker is handed a value, which spawning would pickle."""
    for _, option in w.store.options(value):
        inner = _check(w, event, option)
        for each in inner if depth < _MAX_DEPTH else ():
            note_handed(w, event, each, depth + 1)


def _check(w: "Walker", event: WorkersStarted, value: Value) -> tuple[Value, ...]:
    """Judge one value, and return those that it holds."""
    if isinstance(value, Function):
        _check_definition(
            event, value.definition.name, not value.is_nested and not value.is_under_main_guard, value.module
        )
    elif isinstance(value, (Class, Instance)):
        cls = value if isinstance(value, Class) else value.cls
        _check_definition(
            event, cls.name, cls.importable, cls.parent if isinstance(cls.parent, Module) else None
        )
        is_whole = isinstance(value, Instance) and not cls.defines_any(_CHOOSE_STATE)
        return tuple(each for _, each in containers.entries(w, value)) if is_whole else ()
    elif isinstance(value, Partial):
        return value.function, *value.positional, *value.keywords.values()
    elif isinstance(value, Sequence):
        return containers.known_items(w, value).values
    elif isinstance(value, Mapping):
        return tuple(each for _, each in containers.entries(w, value))
    elif isinstance(value, Unknown) and isinstance(shared := value.slots.get(SHARED), Held):
        if isinstance(shared.content, Shared) and shared.content not in event.shared:
            event.shared.append(shared.content)
    elif isinstance(value, Unknown):
        return value.carries
    return ()


def _check_definition(event: WorkersStarted, name: str, importable: bool, module: Module | None) -> None:
    if name == "<lambda>":
        _refuse(event, "a lambda cannot be sent to a spawned process")
    elif module is not None and module.is_notebook:
        _refuse(event, f"a spawned process cannot import `{name}` from a notebook")
    elif not importable:
        _refuse(event, f"a spawned process cannot import `{name}`, which is not defined at the top level")


def _refuse(event: WorkersStarted, reason: str) -> None:
    event.cannot_spawn = event.cannot_spawn or reason
