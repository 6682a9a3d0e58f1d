"""Share tasks out among worker processes, or run them here."""

import os
import signal
import sys
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from devlint.model.entries import Reading
from devlint.model.project import Project
from devlint.pipeline.pool.garbage import COLLECTOR
from devlint.pipeline.pool.tasks import Tasks
from devlint.pipeline.pool.worker import Call, TaskFailed, Worker, run_batch, start_worker
from devlint.signals import signals_held
from devlint.tree import tree

_BATCH = {"survey": 64, "mentions": 32, "plan": 8}
"""The other tasks are sent one by one."""
_WORTH_WORKERS = {
    "survey": 150, "mentions": 300, "distribution": 8, "loaded": 8, "prospects": 16, "walk": 4, "prove": 4,
    "plan": 64,
}  # fmt: skip
_NEAR_THEIR_NEIGHBOURS = ("prospects", "walk", "prove")
"""These go to the worker that has the summaries and the effect index of the files around them."""
_MAX_DEFAULT_WORKERS = 8
_MOST_PIPES_ON_WINDOWS = 60
"""It waits for at most 63 things at once."""

_Batch = list[int]
"""The positions of some calls."""


class Runner:
    """Each task's first argument is a path. Neighbours go to one worker, which parses their imports once."""

    def __init__(
        self, project: Project, overlay: Mapping[Path, bytes], jobs: int | None, use_outline: bool
    ) -> None:
        self._count = min(jobs or _default_workers(), _most_workers())
        self._make_tasks = partial(Tasks, project, dict(overlay), use_outline, self._count, tree())
        self.tasks = self._make_tasks()
        self._were_asked_for = bool(jobs)
        self._workers: list[Worker] = []
        self._ahead: tuple[Worker, list[Call]] | None = None
        self._walked_ahead: dict[Call, Any] = {}
        self._ran_last: dict[str, int] = {}

    def close(self) -> None:
        if self._ahead:
            self._workers.append(self._ahead[0])
            self._ahead = None
        while self._workers:
            self._workers.pop().stop()

    def touched(self, *call: Any) -> set[Reading] | None:
        (answer,) = run_batch(self.tasks, "touched", [call])
        return answer if isinstance(answer, set) else None

    def walk_ahead(self, calls: list[Call], files: int) -> None:
        """Start the few walks that an edit has outdated, on a core that would idle while they are chosen."""
        is_few = 0 < len(calls) < _WORTH_WORKERS["walk"]
        if is_few and self._count > 1 and (self._were_asked_for or files >= _WORTH_WORKERS["survey"]):
            with suppress(OSError):
                self._start(0)
                self._ahead = self._workers.pop(), calls
                self._ahead[0].pipe.send(("walk", calls))

    def run(self, kind: str, calls: list[Call], receive: Callable[[int, Any], None]) -> None:
        """Give `receive` the position and the result of each call, or a TaskFailed in its place."""
        done = self._done_ahead(calls) if kind == "walk" else {}
        for at, answer in done.items():
            receive(at, answer)
        order = sorted((at for at in range(len(calls)) if at not in done), key=lambda at: calls[at][0])
        size = _BATCH.get(kind, 1)
        batches = [order[at : at + size] for at in range(0, len(order), size)]
        if self._count > 1 and len(batches) > 1 and self._is_worth_workers(kind, calls):
            with suppress(OSError):  # The system may allow fewer processes, or none.
                while len(self._workers) < min(self._count, len(batches)):
                    self._start(len(self._workers))
        if self._workers:
            batches = self._share_out(kind, calls, batches, receive)
        if batches:
            COLLECTOR.before_tasks()
        for batch in batches:
            answers = run_batch(self.tasks, kind, [calls[at] for at in batch])
            for at, answer in zip(batch, answers, strict=True):
                receive(at, answer)

    def _done_ahead(self, calls: list[Call]) -> dict[int, Any]:
        """The answers by position. They are waited for only once one of them is wanted."""
        if self._ahead and any(call in self._ahead[1] for call in calls):
            (worker, begun), self._ahead = self._ahead, None
            if (answers := worker.answers()) is not None:
                self._walked_ahead = dict(zip(begun, answers, strict=True))
                if self._workers:
                    worker.stop()
                else:  # It has the summaries that the next walks will need.
                    self._workers.append(worker)
        known = self._walked_ahead
        return {at: known[call] for at, call in enumerate(calls) if known and call in known}

    def _is_worth_workers(self, kind: str, calls: list[Call]) -> bool:
        return self._were_asked_for or bool(self._workers) or len(calls) >= _WORTH_WORKERS[kind]

    def _share_out(
        self, kind: str, calls: list[Call], batches: list[_Batch], receive: Callable[[int, Any], None]
    ) -> list[_Batch]:
        """Returns the batches that are left if a dead worker cannot be replaced."""
        from multiprocessing.connection import wait

        queues = self._queues(kind, calls, batches)
        running: dict[int, _Batch] = {}
        suspects: set[int] = set()
        while running or any(queues):
            for number, worker in enumerate(self._workers):
                if number not in running and any(queues):
                    own = queues[number]
                    running[number] = batch = own.popleft() if own else max(queues, key=len).pop()
                    with suppress(OSError):  # If it has died, that shows when it is read from.
                        worker.pipe.send((kind, [calls[at] for at in batch]))
                    if kind in _NEAR_THEIR_NEIGHBOURS:
                        self._ran_last[calls[batch[0]][0]] = number
            ready = wait([self._workers[number].pipe for number in running])
            for number in [number for number in running if self._workers[number].pipe in ready]:
                batch = running.pop(number)
                answers = self._workers[number].answers()
                if answers is not None:
                    for at, answer in zip(batch, answers, strict=True):
                        receive(at, answer)
                    continue
                if batch[0] not in suspects:  # Again, one by one: at most the file that is to blame is lost.
                    suspects.update(batch)
                    queues[number].extendleft([at] for at in batch)
                else:
                    receive(batch[0], self._death(number, calls[batch[0]][0]))
                try:
                    self._start(number)
                except OSError:
                    self.close()
                    self._count = 1
                    return [*running.values(), *(each for queue in queues for each in queue)]
        return []

    def _death(self, number: int, path: str) -> TaskFailed:
        status = self._workers[number].process.exitcode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return TaskFailed(f"{path}: internal error: a worker process died ({cause})")

    def _queues(self, kind: str, calls: list[Call], batches: list[_Batch]) -> list[deque[_Batch]]:
        """An even share for each worker, but a walk goes to the one that walked its neighbour."""
        queues: list[deque[_Batch]] = [deque() for _ in self._workers]
        known = sorted(self._ran_last) if kind in _NEAR_THEIR_NEIGHBOURS else []
        for position, batch in enumerate(batches):
            if known:
                nearest = known[min(bisect_left(known, calls[batch[0]][0]), len(known) - 1)]
                queues[self._ran_last[nearest]].append(batch)
            else:
                queues[position * len(queues) // len(batches)].append(batch)
        return queues

    def _start(self, number: int) -> None:
        """Start a worker, in place of the one that has this number if there is one."""
        # A new worker would answer Ctrl-C with a traceback until it has chosen to ignore it.
        with signals_held("SIGINT"):
            self._workers[number : number + 1] = [start_worker(self._make_tasks, self._workers)]


def _most_workers() -> int:
    if (multiprocessing := sys.modules.get("multiprocessing")) and multiprocessing.current_process().daemon:
        return 1
    if sys.platform != "linux" and sys.version_info < (3, 11):
        return 1  # A spawned worker could not be kept from importing the checked project's `pickle.py`.
    return _MOST_PIPES_ON_WINDOWS if sys.platform == "win32" else sys.maxsize


def _default_workers() -> int:
    """Workers are opt-in where they would import the caller's script again, or be forked among threads."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_DEFAULT_WORKERS)
