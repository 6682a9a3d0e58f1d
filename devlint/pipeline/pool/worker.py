"""One process that runs batches of tasks."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from devlint.pipeline.pool.deep_stack import on_deep_stack
from devlint.pipeline.pool.garbage import COLLECTOR
from devlint.pipeline.pool.tasks import Tasks
from devlint.signals import interrupted

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Call = tuple[Any, ...]
_SAFE_PATH = "PYTHONSAFEPATH"


class TaskFailed(Exception):
    """A task raised, or its process died."""


class Worker(NamedTuple):
    process: Any
    pipe: "Connection"

    def answers(self) -> list[Any] | None:
        """None if it has died."""
        try:
            return list(self.pipe.recv())
        except (EOFError, OSError):
            self.stop()
            return None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def start_worker(make_tasks: Callable[[], Tasks], siblings: list[Worker]) -> Worker:
    import multiprocessing  # A small run starts no worker.

    forks = sys.platform == "linux"
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    ours, theirs = context.Pipe()
    others = [ours, *(worker.pipe for worker in siblings)] if forks else []
    process = context.Process(target=_serve, args=(theirs, others, make_tasks), daemon=True)
    with theirs, nullcontext() if forks else _safe_path():
        process.start()
    return Worker(process, ours)


@contextmanager
def _safe_path() -> Iterator[None]:
    """A spawned Python starts with the working directory on its path, and would run a `pickle.py` there."""
    before = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        yield
    finally:
        os.environ.pop(_SAFE_PATH, None)
        if before is not None:
            os.environ[_SAFE_PATH] = before


def run_batch(tasks: Tasks, kind: str, batch: list[Call]) -> list[Any]:
    def attempt(arguments: Call) -> Any:
        if interrupted.is_set():
            raise KeyboardInterrupt
        try:
            return getattr(tasks, kind)(*arguments)
        except BaseException as error:  # A panic in libcst's parser is no Exception.
            if os.environ.get("DEVLINT_TRACEBACK") or isinstance(error, KeyboardInterrupt):
                raise
            return TaskFailed(f"{arguments[0]}: internal error: {type(error).__name__}: {error}")
        finally:
            COLLECTOR.after_task()

    return on_deep_stack(lambda: [attempt(arguments) for arguments in batch])


def _serve(pipe: "Connection", others: list["Connection"], make_tasks: Callable[[], Tasks]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for other in others:  # So that this process sees the end of its pipe if the parent dies.
        other.close()
    gc.freeze()
    tasks = make_tasks()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(run_batch(tasks, *pipe.recv()))
