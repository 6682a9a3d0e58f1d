"""Run a function on a stack that is deep enough for generated code."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from devlint.signals import interrupted

_T = TypeVar("_T")
_STACK_BYTES = 255 * 2**20
"""CPython on Windows refuses 256 MiB, and macOS wants whole pages."""
_RECURSION_LIMIT = 100_000
_FRAME_SLOTS = 2**17
"""CPython 3.11 and later keep frames in blocks of 16 KiB, and map or unmap one whenever a call crosses its
edge, which a walk does all the time. One frame this large gets a block with room for those above it."""
_one_at_a_time = threading.Lock()
"""The settings that are changed here belong to the whole process."""


def on_deep_stack(run: Callable[[], _T]) -> _T:
    results: list[_T] = []
    errors: list[BaseException] = []
    has_ended = threading.Event()  # `Thread.join` cannot be trusted once Ctrl-C has cut it short.

    def target() -> None:
        try:
            results.append(run())
            has_ended.set()
        except BaseException as error:
            errors.append(error)
            has_ended.set()

    target.__code__ = target.__code__.replace(co_stacksize=_FRAME_SLOTS)
    thread = threading.Thread(target=target, daemon=True)
    with _one_at_a_time:
        limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
        size = threading.stack_size(_STACK_BYTES)
        try:
            sys.setrecursionlimit(_RECURSION_LIMIT)
            gc.set_threshold(0)  # Collecting would take half of the time, so it is left to the caller.
            thread.start()
            while not has_ended.wait(0.1):  # On Windows, Ctrl-C does not end a wait.
                pass
            thread.join()
        finally:
            if thread.ident is not None and not has_ended.is_set():
                interrupted.set()
                while not has_ended.wait(0.1) and thread.is_alive():
                    pass
                interrupted.clear()
            threading.stack_size(size)
            gc.set_threshold(*thresholds)
            sys.setrecursionlimit(limit)
    if errors:
        raise errors[0]
    return results[0]


def _renew_lock() -> None:
    global _one_at_a_time
    _one_at_a_time = threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_renew_lock)  # Another thread may hold it at the fork.
