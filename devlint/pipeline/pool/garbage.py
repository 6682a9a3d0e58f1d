"""Collect garbage between tasks, and only to keep the process from growing."""

import gc
import sys
from contextlib import suppress

_FIRST_GROWTH = 1_000_000
"""Blocks of memory, or about 70 MB. Most projects need less, and so pay for no collection."""
_LATER_GROWTH = 300_000
_OBJECTS_BETWEEN_LOOKS = 30_000
"""Counting the blocks takes longer than a small task."""


class _Collector:
    def __init__(self) -> None:
        self._most_blocks = 0
        self._most_after_young = 0
        self._objects = 0

    def after_task(self) -> None:
        """All that a walk makes is garbage at its end, so mostly a young collection is enough."""
        objects = gc.get_count()[0]
        if self._most_blocks and abs(objects - self._objects) < _OBJECTS_BETWEEN_LOOKS:
            return
        self._objects, blocks = objects, sys.getallocatedblocks()
        self._most_blocks = self._most_blocks or blocks + _FIRST_GROWTH
        if blocks > self._most_blocks:
            gc.collect(0)
            self._objects, blocks = 0, sys.getallocatedblocks()
            self._most_after_young = self._most_after_young or self._most_blocks
            if blocks > self._most_after_young:  # Summaries and indexes that were dropped leave old cycles.
                gc.collect()
                blocks = sys.getallocatedblocks()
                self._most_after_young = max(self._most_after_young, blocks + _LATER_GROWTH)
            self._most_blocks = max(self._most_blocks, blocks + _LATER_GROWTH)
            _return_free_pages()


def _return_free_pages() -> None:
    """glibc keeps the pages of freed texts, which come to a fifth of a large process."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)


COLLECTOR = _Collector()
