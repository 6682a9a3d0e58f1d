"""Run tasks here or in worker processes, on a stack that is deep enough for generated code."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from devlint.model.project import Project
from devlint.pipeline.tasks import Tasks

_T = TypeVar("_T")
_STACK_BYTES = 256 * 2**20
_RECURSION_LIMIT = 100_000
_COLLECT_AFTER = 200_000
"""Allocations between garbage collections. At Python's default, collecting takes half of the parser's time."""
_BATCH = {"survey": 64, "mentions": 32, "walk": 1}
_WORTH_WORKERS = {"survey": 150, "mentions": 300, "walk": 24}
_MAX_DEFAULT_WORKERS = 8
_ONE_AT_A_TIME = threading.Lock()


class TaskFailed(Exception):
    """A task raised, or its process died."""


def on_deep_stack(run: Callable[[], _T]) -> _T:
    outcome: list[Any] = []

    def target() -> None:
        try:
            outcome.append(run())
        except BaseException as error:
            outcome.extend((None, error))

    with _ONE_AT_A_TIME:
        limit, thresholds, size = (
            sys.getrecursionlimit(),
            gc.get_threshold(),
            threading.stack_size(_STACK_BYTES),
        )
        try:
            sys.setrecursionlimit(_RECURSION_LIMIT)
            gc.set_threshold(_COLLECT_AFTER, 10, 10)
            thread = threading.Thread(target=target, daemon=True)
            thread.start()
            thread.join()
        finally:
            threading.stack_size(size)
            gc.set_threshold(*thresholds)
            if outcome:  # After Ctrl-C the thread still runs, deeper than the old limit allows.
                sys.setrecursionlimit(limit)
    if len(outcome) > 1:
        raise outcome[1]
    return outcome[0]  # type: ignore[no-any-return]


def _run_batch(tasks: Tasks, kind: str, batch: list[tuple[Any, ...]]) -> list[Any]:
    def attempt(arguments: tuple[Any, ...]) -> Any:
        try:
            return getattr(tasks, kind)(*arguments)
        except Exception as error:
            if os.environ.get("DEVLINT_TRACEBACK"):
                raise
            return TaskFailed(f"{arguments[0]}: internal error: {type(error).__name__}: {error}")

    return on_deep_stack(lambda: [attempt(arguments) for arguments in batch])


def _serve(
    pipe: Connection,
    others: list[Connection],
    project: Project,
    overlay: dict[Path, bytes],
    use_outline: bool,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for other in others:  # So that this process sees the end of its pipe if the parent dies.
        other.close()
    gc.freeze()
    tasks = Tasks(project, overlay, use_outline)
    try:
        while True:
            pipe.send(_run_batch(tasks, *pipe.recv()))
    except (EOFError, OSError):
        pass


class Runner:
    """Each task's first argument is a path. Neighbouring paths go to one worker, which then parses their imports once."""

    def __init__(
        self, project: Project, overlay: Mapping[Path, bytes], jobs: int | None, use_outline: bool
    ) -> None:
        self._setup = project, dict(overlay), use_outline
        self.tasks = Tasks(*self._setup)
        self._count = jobs or _default_workers()
        self._always = bool(jobs and jobs > 1)
        if multiprocessing.current_process().daemon:
            self._count = 1
        self._workers: list[tuple[Any, Connection]] = []
        self._ran_last: dict[str, int] = {}

    def close(self) -> None:
        for process, pipe in self._workers:
            process.kill()
            process.join()
            pipe.close()
        self._workers = []

    def run(self, kind: str, calls: list[tuple[Any, ...]], receive: Callable[[int, Any], None]) -> None:
        """Give `receive` the position and the result of each call, or a TaskFailed in its place."""
        order = sorted(range(len(calls)), key=lambda at: calls[at][0])
        size = _BATCH[kind]
        batches = [order[at : at + size] for at in range(0, len(order), size)]

        def take(batch: list[int], answers: list[Any]) -> None:
            for at, answer in zip(batch, answers, strict=True):
                receive(at, answer)

        worthwhile = (
            self._workers or len(calls) >= _WORTH_WORKERS[kind] or (self._always and len(batches) > 1)
        )
        if self._count > 1 and worthwhile and batches:
            self._share_out(kind, calls, batches, take)
        else:
            for batch in batches:
                take(batch, _run_batch(self.tasks, kind, [calls[at] for at in batch]))

    def _share_out(
        self,
        kind: str,
        calls: list[tuple[Any, ...]],
        batches: list[list[int]],
        take: Callable[[list[int], list[Any]], None],
    ) -> None:
        while len(self._workers) < self._count:
            self._workers.append(self._start())
        queues = self._queues(kind, [calls[batch[0]][0] for batch in batches], batches)
        running: dict[int, list[int]] = {}
        while running or any(queues):
            for number, (_, pipe) in enumerate(self._workers):
                if number not in running and any(queues):
                    running[number] = batch = (
                        queues[number].popleft() if queues[number] else max(queues, key=len).pop()
                    )
                    pipe.send((kind, [calls[at] for at in batch]))
                    if kind == "walk":
                        self._ran_last[calls[batch[0]][0]] = number
            ready = wait([self._workers[number][1] for number in running])
            for number in [number for number in running if self._workers[number][1] in ready]:
                batch = running.pop(number)
                try:
                    take(batch, self._workers[number][1].recv())
                except (EOFError, OSError):
                    take(
                        batch,
                        [
                            TaskFailed(f"{calls[at][0]}: internal error: a worker process died")
                            for at in batch
                        ],
                    )
                    self._workers[number][0].join()
                    self._workers[number] = self._start()

    def _queues(self, kind: str, paths: list[str], batches: list[list[int]]) -> list[deque[list[int]]]:
        queues: list[deque[list[int]]] = [deque() for _ in self._workers]
        known = sorted(self._ran_last) if kind == "walk" else []
        for position, (path, batch) in enumerate(zip(paths, batches, strict=True)):
            nearest = known[min(bisect_left(known, path), len(known) - 1)] if known else None
            queues[self._ran_last[nearest] if nearest else position * len(queues) // len(batches)].append(
                batch
            )
        return queues

    def _start(self) -> tuple[Any, Connection]:
        forks = sys.platform == "linux"
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        ours, theirs = context.Pipe()
        others = [ours, *(pipe for _, pipe in self._workers)] if forks else []
        process = context.Process(target=_serve, args=(theirs, others, *self._setup), daemon=True)
        process.start()
        theirs.close()
        return process, ours


def _default_workers() -> int:
    """Elsewhere than on Linux, workers would be spawned and import the caller's script again, so they are opt-in."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_DEFAULT_WORKERS)
