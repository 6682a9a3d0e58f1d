"""Start methods, contexts and what is made from them; and `os.fork`."""

from typing import TYPE_CHECKING

from devlint.index.effects import USES_CONTEXT, USES_DEVICE
from devlint.model.events import Shared, StartMethodRefused
from devlint.model.values import MISSING, NONE, Arguments, Cell, Const, Held, Unknown, Value
from devlint.walk.core.computing import constant, sequence
from devlint.walk.core.process import FixedMethod
from devlint.walk.core.slots import Slot
from devlint.walk.core.tables import Table
from devlint.walk.external import workers
from devlint.walk.process import forks, placement, start_methods
from devlint.walk.process.spawnability import SHARED
from devlint.walk.process.start_methods import CONTEXT_METHOD

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
SHARED_OBJECTS = [
    "Queue",
    "JoinableQueue",
    "SimpleQueue",
    "Lock",
    "RLock",
    "Semaphore",
    "BoundedSemaphore",
    "Condition",
    "Event",
    "Barrier",
    "Value",
    "Array",
]
_WAITING = Slot("in the queue")


def context_of(call: Arguments) -> Value | None:
    """The context object that a constructor was taken from, if any."""
    receiver = call.receiver
    return receiver if isinstance(receiver, Cell) and CONTEXT_METHOD in receiver.slots else None


@native("multiprocessing.set_start_method")
def _set_start_method(w: "Walker", call: Arguments) -> Value:
    slot, force = start_methods.DEFAULT.at(call.family), call.get(1, "force") or Const(call.more_keywords)
    w.ask(effects=USES_CONTEXT)
    method = call.get(0, "method") or w.unknown()
    if isinstance(method, Unknown) and method.optional:  # From here on there is a method, whichever it is.
        given, method = method, w.unknown("str", method.key)
        method.example = given.example

    def attempt(state: Value) -> None:
        fixed = state.content if isinstance(state, Held) else None
        if not isinstance(fixed, FixedMethod) or not (isinstance(force, Const) and not force.value):
            if w.mode.admits:  # A call that succeeds has no event, but it has run all the same.
                w.mode.admits(call.site)
            now = Held(FixedMethod(method, w.trace(call.site, "sets the start method")))
            w.store.set(
                w.process.notes, slot, MISSING if isinstance(method, Const) and method.value is None else now
            )
        elif w.would_catch("RuntimeError"):
            raise w.throw("RuntimeError")
        elif w.mode.reimports_script:
            start_methods.fail_bootstrap(w, call.site, "sets the start method again", sets_start_method=True)
        else:
            w.emit(StartMethodRefused(site=call.site, trace=w.trace(), fixed_by=fixed.trace))

    if context_of(call) is None:
        w.each(w.store.get(w.process.notes, slot), attempt)
    return NONE


@native("multiprocessing.get_start_method")
def _get_start_method(w: "Walker", call: Arguments) -> Value:
    if context_of(call) is None and constant(w, call.get(0, "allow_none")):
        return start_methods.current(w, call.family, NONE)
    return start_methods.of_context(w, context_of(call), call.family, call.site, "get_start_method()")


@native("multiprocessing.get_context")
def _get_context(w: "Walker", call: Arguments) -> Value:
    context = w.unknown("object")
    context.name, context.made_by = "multiprocessing", call
    named = call.get(0, "method") or context_of(call)
    context.slots[CONTEXT_METHOD] = start_methods.of_context(
        w, named, call.family, call.site, "get_context()"
    )
    return context


@native("multiprocessing.current_process")
def _current_process(w: "Walker", call: Arguments) -> Value:
    current = w.unknown("object", hash(("current_process",)))
    current.slots["name"] = Const(
        "Process-1" if w.mode.reimports_script or w.process.is_worker else "MainProcess"
    )
    return current


@native("multiprocessing.parent_process")
def _parent_process(w: "Walker", call: Arguments) -> Value:
    """`multiprocessing.parent_process()`, which is still None while a spawned child imports the script."""
    return w.unknown("object") if w.process.is_worker else NONE


@native("multiprocessing.get_all_start_methods")
def _all_start_methods(w: "Walker", call: Arguments) -> Value:
    return sequence(w, "list", map(Const, start_methods.METHODS))


@native(*(f"multiprocessing.{name}" for name in SHARED_OBJECTS))
def _shared(w: "Walker", call: Arguments) -> Value:
    constructor = call.name.rpartition(".")[2]
    made = w.unknown("object")
    made.name = "multiprocessing.Queue()" if constructor.endswith("Queue") else None
    lock = call.keywords.get("lock")
    if isinstance(lock, Cell) and SHARED in lock.slots:
        made.slots[SHARED] = lock.slots[SHARED]
    elif constant(w, lock) is not False:
        method = start_methods.of_context(w, context_of(call), call.family, call.site, f"{constructor}()")
        made.slots[SHARED] = w.map(
            method, lambda each: Held(Shared(call.site, constructor, start_methods.name_of(w, each)))
        )
    return made


@native(*(f"multiprocessing.Queue().{method}" for method in ("put", "put_nowait", "get", "get_nowait")))
def _through_queue(w: "Walker", call: Arguments) -> Value | None:
    """Only a value that lives on a device is followed through a queue."""
    queue, sent = call.receiver, call.get(0)
    if not isinstance(queue, Cell):
        return None
    if call.method.startswith("get"):
        waiting = w.store.present(queue, _WAITING)
        return None if waiting is MISSING else waiting
    if sent is not None and placement.holds_device_value(w, sent):
        w.store.set(queue, _WAITING, sent)
    return NONE


@native("multiprocessing.Manager")
def _manager(w: "Walker", call: Arguments) -> Value:
    method = start_methods.of_context(w, context_of(call), call.family, call.site, "Manager()")
    if start_methods.name_of(w, method) in ("spawn", "forkserver"):
        workers.start(
            w,
            workers.Origin(call.site, "manager", data_workers=True),
            start_methods.name_of(w, method),
            call.site,
        )
    return w.unknown("object")


@native("os.fork")
def _fork(w: "Walker", call: Arguments) -> Value:
    pid = w.unknown("int")
    birth = workers.start(
        w,
        workers.Origin(call.site, "os.fork()", cannot_spawn="os.fork() has no spawn form"),
        "fork",
        call.site,
    )
    if birth.event is not None:
        w.process.wanted |= USES_DEVICE * bool(birth.event.held)
        running = [*forks.raw_forks(w)[-4:], forks.RawFork(pid.key, birth.event, birth.milestones)]
        forks.RAW_FORKS.put(w.store, w.process.notes, running)
    return pid
