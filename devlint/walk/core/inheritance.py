"""Whether a write to the environment is meant for a child process, path by path.

A path without a child is no fault in itself: a launcher may have nothing to start, give up, or only print its
plan. It counts once this process does there what it would have left to a child.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from devlint.model.events import EnvWrite
from devlint.model.values import MISSING, NONE, Choice, Guard, Sequence, Value
from devlint.walk.core import containers
from devlint.walk.core.objects import Function, Partial
from devlint.walk.core.process import WRITE, History

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

CHOSEN_MODULE = "<module chosen at run time>"
"""The name of such a module. Its code counts as a child's job: no launcher needs it just to print."""
_HAS_CHILD = History[None]("has a child")
"""By the write."""
_HAS_PLACED_CHILD = History[None]("has placed a child")
"""By the write."""
_MAX_PATHS = 4


class _Work:
    def __init__(self) -> None:
        self.jobs: set[object] = {CHOSEN_MODULE}
        """The definitions of the functions that children are given to run."""
        self.childless: defaultdict[EnvWrite, dict[object, list[Guard]]] = defaultdict(dict)
        """What this process has run while no child had inherited a write, and on which paths."""

    def awaits(self, held: Value, code: object) -> EnvWrite | None:
        """The write, if running this code could still change the verdict on it."""
        write: EnvWrite | None = getattr(held, "content", None)
        if write is None or not (write.deadline or write.framework) or write.used_here:
            return None
        return write if len(self.childless[write].get(code, ())) < _MAX_PATHS else None

    def judge(self, write: EnvWrite) -> None:
        ran = self.childless[write]
        write.works_without_child = any(ran.get(job) for job in self.jobs)


def standing_writes(w: "Walker") -> list[EnvWrite]:
    """The writes whose values can be in the environment now."""
    writes = w.process.writes
    return [write for name in WRITE.keys_in(writes) for write in WRITE.kept(w.store, writes, name)]


def note_child(w: "Walker") -> None:
    """A child starts now, with this process's environment."""
    work, possible = w.part(_Work), w.store.path.possible
    for write in standing_writes(w):
        write.inherited = True
        if write.deadline or write.framework:
            w.store.set(w.process.notes, _HAS_CHILD.at(write), NONE)
        for paths in work.childless[write].values():
            paths[:] = [path for path in paths if not possible(path)]  # The others get a child after all.
        work.judge(write)


def note_placed_child(w: "Walker") -> None:
    """The child that was just started takes its cards from the driver's variables alone."""
    for write in standing_writes(w):
        # A worker whose imports started the driver meant the write for itself too.
        is_for_worker = write.in_worker and write.deadline and write.deadline.on_import
        if write.deadline_fact and write.deadline_fact.driver and not is_for_worker:
            write.places_child = True
            w.store.set(w.process.notes, _HAS_PLACED_CHILD.at(write), NONE)


def note_use(w: "Walker") -> None:
    """This process uses a device."""
    if not any(map(_awaits_use, w.process.writes.slots.values())):  # Much quicker than asking which can hold.
        return
    for write in standing_writes(w):
        if write.inherited and _prepares_next_child(w, write):
            continue
        write.used_here = True
        if write.deadline and not write.used_before_child:
            placed = w.store.get(w.process.notes, _HAS_PLACED_CHILD.at(write))
            for _, held in w.cases(w.store.get(w.process.writes, WRITE.at(write.name))):
                if getattr(held, "content", None) is write:
                    write.used_before_child |= any(each is MISSING for _, each in w.store.options(placed))


def _prepares_next_child(w: "Walker", write: EnvWrite) -> bool:
    """A launcher's loop looks at the cards again, above the write that it made for the last child."""
    frame = w.frame
    while not (frame.loop_depth and frame.statement and frame.statement.piece is write.site.piece):
        if frame.parent is None:
            return False
        frame = frame.parent
    return frame.statement.span < write.site.statement


def _awaits_use(standing: Value) -> bool:
    if type(standing) is Choice:
        return any(_awaits_use(held) for _, held in standing.options)
    write: EnvWrite | None = getattr(standing, "content", None)
    return write is not None and not (write.used_here and (write.used_before_child or not write.deadline))


def note_jobs(w: "Walker", given: Iterable[Value]) -> None:
    """A child is given these to run, or as the arguments of what it runs."""
    work = w.part(_Work)
    added = set()
    for value in given:
        for item in containers.known_items(w, value).values if isinstance(value, Sequence) else (value,):
            for _, each in w.store.options(item):
                while isinstance(each, Partial):
                    each = each.function
                if isinstance(each, Function) and each.definition not in work.jobs:
                    added.add(each.definition)
    work.jobs |= added
    for write, ran in work.childless.items() if added else ():
        write.works_without_child |= any(map(ran.get, added))


def note_run(w: "Walker", code: object) -> None:
    """This process runs a function's definition, or `CHOSEN_MODULE`."""
    if w.mode.on_other_machine or w.mode.in_unsure_turn:
        return
    work, process = w.part(_Work), w.process
    for name in WRITE.keys_in(process.writes):
        standing = process.writes.slots[WRITE.at(name)]
        every = standing.options if type(standing) is Choice else (((), standing),)
        if not any(work.awaits(held, code) for _, held in every):  # Much quicker than asking which can hold.
            continue
        for _, held in w.cases(standing):
            if not (write := work.awaits(held, code)):
                continue
            child = process.notes.slots.get(_HAS_CHILD.at(write), MISSING)
            for _, each in w.cases(child):
                if each is MISSING and len(paths := work.childless[write].setdefault(code, [])) < _MAX_PATHS:
                    paths.append(tuple(w.store.path.log))
                    write.works_without_child |= code in work.jobs
