"""What a forked child inherits, and `os.fork` itself.

After `os.fork()` both processes run the same code. The walk keeps them apart as it does any two paths: by
what is assumed about the returned pid.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from devlint.model.events import Reached, WorkersStarted
from devlint.model.facts import CONTEXT, DRIVER, HPU, TPU
from devlint.model.sites import Trace
from devlint.model.values import MISSING, Assumption, Held, Test, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

RAW_FORKS = "raw forks"
DEVICES = (DRIVER, CONTEXT, HPU, TPU)
_SOME_PID = 4242


@dataclass(frozen=True)
class RawFork:
    pid: int
    event: WorkersStarted
    inherited: Mapping[object, Value]


def raw_forks(w: "Walker") -> list[RawFork]:
    options = w.store.options(w.process.notes.slots.get(RAW_FORKS, MISSING))
    lists = [value.content for _, value in options if isinstance(value, Held)]
    return list({id(fork): fork for forks in lists if isinstance(forks, list) for fork in forks}.values())


def in_raw_child(w: "Walker") -> bool:
    return any(not _pid_can_be(w, fork, _SOME_PID) for fork in raw_forks(w))


def note_use_after_raw_forks(w: "Walker", device: str, trace: Trace) -> None:
    for fork in raw_forks(w):
        if _pid_can_be(w, fork, 0):
            note_child_use(w, fork.event, fork.inherited, device, trace)


def note_child_use(
    w: "Walker", event: WorkersStarted, inherited: Mapping[object, Value], device: str, trace: Trace
) -> None:
    """Record the first use of a device that the parent had started on this same path."""
    if device in event.child_reached or device not in event.held:
        return
    for _, start in w.store.options(inherited.get(device, MISSING)):
        if isinstance(start, Reached):
            event.held[device] = start
            event.child_reached[device] = trace
            return


def _pid_can_be(w: "Walker", fork: RawFork, pid: int) -> bool:
    return w.store.path.possible((Assumption(fork.pid, Test("==", pid), True),))
