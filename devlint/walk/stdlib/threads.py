"""Threads and their pools, which run in the process that starts them."""

from typing import TYPE_CHECKING

from devlint.index.effects import ACTS
from devlint.model.values import NONE, Arguments, Cell, Value
from devlint.walk.core.slots import Note
from devlint.walk.core.tables import Table
from devlint.walk.python import calls
from devlint.walk.stdlib.pools import run_target, task_arguments

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_BUILT_BY = Note[Arguments]("built by", ACTS)
_THREAD_POOLS = (
    "concurrent.futures.ThreadPoolExecutor",
    "multiprocessing.pool.ThreadPool",
    "multiprocessing.dummy.Pool",
)


@native("threading.Thread", "multiprocessing.dummy.Process")
def _thread(w: "Walker", call: Arguments) -> Value:
    if (made := call.builds) is None:
        made = w.unknown("object")
        made.name = "threading.Thread()"
    _BUILT_BY.put(w.store, made, call)
    return made


@native("threading.Thread().start")
def _start_thread(w: "Walker", call: Arguments) -> Value:
    thread = call.receiver
    if isinstance(thread, Cell):
        built = next(iter(_BUILT_BY.kept(w.store, thread)), None)
        w.survive(lambda: run_target(w, thread, built, call.site))
    return NONE


@native(
    *(
        f"{pool}().{method}"
        for pool in _THREAD_POOLS
        for method in ("submit", "map", "imap", "imap_unordered", "starmap", "apply", "apply_async")
    )
)
def _in_thread(w: "Walker", call: Arguments) -> Value:
    function = call.get(0) or NONE
    for _ in range(2 if "map" in call.method else 1):  # Threads share the process, so a second task counts.
        w.survive(lambda: calls.call(w, function, task_arguments(w, call)))
    return w.unknown()
