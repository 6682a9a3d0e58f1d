"""Run tasks here or in worker processes."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

from devlint.model.project import Project
from devlint.pipeline.deep_stack import on_deep_stack
from devlint.pipeline.tasks import Tasks

_BATCH = {"survey": 64, "mentions": 32, "walk": 1}
_WORTH_WORKERS = {"survey": 150, "mentions": 300, "walk": 4}
_MAX_DEFAULT_WORKERS = 8

_Call = tuple[Any, ...]
_Batch = list[int]
"""The positions of some calls."""


class TaskFailed(Exception):
    """A task raised, or its process died."""


class _Worker(NamedTuple):
    process: Any
    pipe: Connection

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class Runner:
    """Each task's first argument is a path. Neighbours go to one worker, which parses their imports once."""

    def __init__(
        self, project: Project, overlay: Mapping[Path, bytes], jobs: int | None, use_outline: bool
    ) -> None:
        self._count = 1 if multiprocessing.current_process().daemon else jobs or _default_workers()
        self._make_tasks = partial(Tasks, project, dict(overlay), use_outline, self._count)
        self.tasks = self._make_tasks()
        self._were_asked_for = bool(jobs)
        self._workers: list[_Worker] = []
        self._ran_last: dict[str, int] = {}
        self._is_backwards = True
        """Each round of walks starts where the last one ended, whose summaries are still kept."""

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def run(self, kind: str, calls: list[_Call], receive: Callable[[int, Any], None]) -> None:
        """Give `receive` the position and the result of each call, or a TaskFailed in its place."""
        order = sorted(range(len(calls)), key=lambda at: calls[at][0])
        size = _BATCH[kind]
        self._is_backwards ^= kind == "walk" and bool(calls)
        batches = [order[at : at + size] for at in range(0, len(order), size)]
        if self._count > 1 and len(batches) > 1 and self._is_worth_workers(kind, calls):
            with suppress(OSError):  # The system may allow fewer processes, or none.
                while len(self._workers) < min(self._count, len(batches)):
                    self._start(len(self._workers))
        if self._workers:
            batches = self._share_out(kind, calls, batches, receive)
        for batch in reversed(batches) if self._is_backwards else batches:
            for at, answer in zip(batch, _run(self.tasks, kind, [calls[at] for at in batch]), strict=True):
                receive(at, answer)

    def _is_worth_workers(self, kind: str, calls: list[_Call]) -> bool:
        return self._were_asked_for or bool(self._workers) or len(calls) >= _WORTH_WORKERS[kind]

    def _share_out(
        self, kind: str, calls: list[_Call], batches: list[_Batch], receive: Callable[[int, Any], None]
    ) -> list[_Batch]:
        """Returns the batches that are left if a dead worker cannot be replaced."""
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
                    if kind == "walk":
                        self._ran_last[calls[batch[0]][0]] = number
            ready = wait([self._workers[number].pipe for number in running])
            for number in [number for number in running if self._workers[number].pipe in ready]:
                batch = running.pop(number)
                answers = self._answers(number)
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

    def _answers(self, number: int) -> list[Any] | None:
        """None if the worker has died."""
        try:
            return list(self._workers[number].pipe.recv())
        except (EOFError, OSError):
            self._workers[number].stop()
            return None

    def _death(self, number: int, path: str) -> TaskFailed:
        status = self._workers[number].process.exitcode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return TaskFailed(f"{path}: internal error: a worker process died ({cause})")

    def _queues(self, kind: str, calls: list[_Call], batches: list[_Batch]) -> list[deque[_Batch]]:
        """An even share for each worker, but a walk goes to the one that walked its neighbour."""
        queues: list[deque[_Batch]] = [deque() for _ in self._workers]
        known = sorted(self._ran_last) if kind == "walk" else []
        for position, batch in enumerate(batches):
            if known:
                nearest = known[min(bisect_left(known, calls[batch[0]][0]), len(known) - 1)]
                queues[self._ran_last[nearest]].append(batch)
            else:
                queues[position * len(queues) // len(batches)].append(batch)
        return [deque(reversed(queue)) for queue in queues] if self._is_backwards else queues

    def _start(self, number: int) -> None:
        """Start a worker, in place of the one that has this number if there is one."""
        forks = sys.platform == "linux"
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        ours, theirs = context.Pipe()
        others = [ours, *(worker.pipe for worker in self._workers)] if forks else []
        process = context.Process(target=_serve, args=(theirs, others, self._make_tasks), daemon=True)
        with theirs, _interrupts_held():
            process.start()
            self._workers[number : number + 1] = [_Worker(process, ours)]


def _run(tasks: Tasks, kind: str, batch: list[_Call]) -> list[Any]:
    def attempt(arguments: _Call) -> Any:
        try:
            return getattr(tasks, kind)(*arguments)
        except BaseException as error:  # A panic in libcst's parser is no Exception.
            if os.environ.get("DEVLINT_TRACEBACK") or isinstance(error, KeyboardInterrupt):
                raise
            return TaskFailed(f"{arguments[0]}: internal error: {type(error).__name__}: {error}")

    return on_deep_stack(lambda: [attempt(arguments) for arguments in batch])


def _serve(pipe: Connection, others: list[Connection], make_tasks: Callable[[], Tasks]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for other in others:  # So that this process sees the end of its pipe if the parent dies.
        other.close()
    gc.freeze()
    tasks = make_tasks()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_run(tasks, *pipe.recv()))


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new worker would answer Ctrl-C with a traceback until it has chosen to ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _default_workers() -> int:
    """Workers are opt-in where they would import the caller's script again, or be forked among threads."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_DEFAULT_WORKERS)
