"""Which start method a process uses, and when that was fixed."""

from typing import TYPE_CHECKING

from devlint.model.events import FailsInSpawnedChild
from devlint.model.sites import Site
from devlint.model.values import MISSING, Cell, Const, Held, Unknown, Value
from devlint.walk.core.computing import constant
from devlint.walk.core.process import FixedMethod
from devlint.walk.core.slots import Note, Slot

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

STANDARD = "multiprocessing"
CONTEXT_METHOD = Slot("start method")
"""The start method of a `multiprocessing` context object."""
METHODS = ("fork", "spawn", "forkserver")


DEFAULT = Note[FixedMethod]("default start method")
"""A process's default start method once it is fixed, for each copy of `multiprocessing`."""


class Spawns:
    def __init__(self) -> None:
        self.method: str | None = None
        """The default start method that the script's spawned children get, once it has spawned any."""
        self.variables: dict[object, Value] = {}
        """The constants that the script had put in their environment."""


def current(w: "Walker", family: str, unset: Value | None = None) -> Value:
    fallback: Value = unset or Const(w.host.project.start_method if family == STANDARD else "fork")

    if unset is None and w.host.caller_may_set_start_method:
        fallback = w.unknown("str", hash("start method"))

    def method(state: Value) -> Value:
        return (
            state.content.method
            if isinstance(state, Held) and isinstance(state.content, FixedMethod)
            else fallback
        )

    return w.map(w.store.get(w.process.notes, DEFAULT.at(family)), method)


def fix_default(w: "Walker", family: str, site: Site, what: str) -> Value:
    """Use the default context, after which `set_start_method` refuses to change it."""
    state = w.store.get(w.process.notes, DEFAULT.at(family))
    if not isinstance(state, Held):
        now = Held(FixedMethod(current(w, family), w.trace(site, f"{what} fixes the start method")))
        w.store.set(
            w.process.notes, DEFAULT.at(family), w.map(state, lambda old: now if old is MISSING else old)
        )
    return current(w, family)


def pass_on(w: "Walker", notes: Cell, method: str, site: Site) -> None:
    """A new child's default is the method that started it, whatever its parent's default was."""
    if method in METHODS:
        trace = w.trace(site, f"a child that is started by {method} has that as its start method")
        notes.slots[DEFAULT.at(STANDARD)] = Held(FixedMethod(Const(method), trace))


def of_context(w: "Walker", context: Value | None, family: str, site: Site, what: str) -> Value:
    """The method of a context, of a method's name, or of the default context if there is neither."""

    def method(given: Value) -> Value:
        if isinstance(given, Const):
            return given if given.value is not None else fix_default(w, family, site, what)
        if isinstance(given, Unknown) and CONTEXT_METHOD in given.slots:
            return given.slots[CONTEXT_METHOD]
        if isinstance(given, Unknown) and given.name and "(" not in given.name:  # The module itself.
            return fix_default(w, family, site, what)
        return given

    return w.each(Const(None) if context is None else context, method)


def name_of(w: "Walker", method: Value) -> str | None:
    """A single value as a start method: an option counts with its default."""
    known = constant(w, method)
    if (
        known is None
        and isinstance(method, Unknown)
        and method.example
        and w.store.path.possible(method.example.when)
    ):
        known = method.example.value
    return known if known in METHODS else None


def fail_bootstrap(w: "Walker", site: Site, message: str, *, sets_start_method: bool) -> None:
    """In a spawned child that is still importing the script, the call at `site` raises."""
    frame = w.frame
    while not frame.is_import and frame.parent is not None:
        frame = frame.parent
    if frame.statement is not None and not (frame.module.reads_unbound or w.would_catch("RuntimeError")):
        failure = FailsInSpawnedChild(
            site=frame.statement,
            trace=w.trace(site, message),
            sets_start_method=sets_start_method,
            in_entry_script=frame.module is w.program.script,
        )
        w.emit(failure)
