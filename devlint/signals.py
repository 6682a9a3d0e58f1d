"""Put signals off during a step that must not be cut short, and pass Ctrl-C on to another thread."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

interrupted = threading.Event()
"""Ctrl-C reaches only the main thread, which sets this until the thread that does the work has stopped."""


@contextmanager
def signals_held(*names: str) -> Iterator[None]:
    """They are given by name, since Windows lacks some, and cannot hold any."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.Signals[name] for name in names})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
