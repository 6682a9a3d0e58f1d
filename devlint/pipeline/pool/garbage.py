"""Collect garbage between tasks, and only to keep the process from growing."""

import gc
import sys
from contextlib import suppress

_FIRST_GROWTH = 2_000_000
"""Blocks of memory, or about 140 MB. Most projects need less, and so pay for no collection."""
_YOUNG_GROWTH = 100_000
_OLD_GROWTH = 250_000
_OBJECTS_BETWEEN_LOOKS = 30_000
"""Counting the blocks takes longer than a small task."""


class _Collector:
    def __init__(self) -> None:
        self._most_blocks = 0
        self._most_after_young = 0
        self._objects = self._blocks = 0

    def before_tasks(self) -> None:
        """What the process has gained since its last task, such as cached results, is no garbage."""
        if self._most_blocks and (gained := self._growth()) > 0:
            self._most_blocks += gained
            self._most_after_young += gained

    def after_task(self) -> None:
        """All that a walk makes is garbage at its end, so mostly a young collection is enough."""
        if not self._most_blocks:
            self._most_blocks = self._most_after_young = self._count() + _FIRST_GROWTH
        elif self._growth() and self._blocks > self._most_blocks:
            gc.collect(0)
            if self._count() > self._most_after_young:  # Dropped summaries and indexes leave old cycles.
                gc.collect()
                self._most_after_young = max(self._most_after_young, self._count() + _OLD_GROWTH)
            self._most_blocks = max(self._most_blocks, self._blocks + _YOUNG_GROWTH)
            _return_free_pages()

    def _growth(self) -> int:
        """In blocks, since they were last counted."""
        before = self._blocks
        is_due = abs(gc.get_count()[0] - self._objects) >= _OBJECTS_BETWEEN_LOOKS
        return self._count() - before if is_due else 0

    def _count(self) -> int:
        self._objects, self._blocks = gc.get_count()[0], sys.getallocatedblocks()
        return self._blocks


def _return_free_pages() -> None:
    """glibc keeps the pages of freed texts, which come to a fifth of a large process."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)


COLLECTOR = _Collector()
