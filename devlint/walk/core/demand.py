"""Which effects a walk follows, and whether it has skipped one that turns out to matter.

Most code that may start a device is never followed by anything that asks whether it did. So a walk skips such
code and notes what it may have done. If something then asks, the walk starts over, and follows that effect.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from devlint.index.effects import Effects
from devlint.walk.core.store import Skipped

_CALLS_AFTER_A_QUESTION = 60


class StartOver(BaseException):
    """Restarts the walk with a wider demand.

    It is not an `Exception`, since it may pass through a rule, and a rule's exceptions are caught.
    """

    def __init__(self, demand: "Demand") -> None:
        self.demand = demand


class Demand:
    def __init__(
        self,
        wanted: Effects = 0,
        insists: Effects = 0,
        makers: frozenset[Hashable] = frozenset(),
        likely: Effects = 0,
        methods: int = 0,
    ) -> None:
        self.wanted = wanted
        self.insists = insists
        """The effects that are followed until every path has had them. For others, one path is enough."""
        self.makers = makers
        """The functions that are followed, with all that they call, for what they put on a device."""
        self.likely = likely
        """Those that are followed before any question, except on import: most of a library may have them."""
        self.methods = methods
        """The names' bits of the methods that were called on lost objects. Their classes are now kept."""
        self.consulted: Effects = 0
        """What has been asked about, or gone by, within the innermost `consulting`."""
        self.conditions: Effects = 0
        """The skipped effects on which others have depended."""
        self._missed = 0
        self._calls_left = -1
        self._bits: dict[Hashable, int] = {}

    def ask(self, skipped: Skipped, effects: Effects, unseen: Effects = 0) -> None:
        """Note that a result depends on `effects`. Raises StartOver if skipped code may have had one.

        `unseen` is the effects among them that no path to here is seen to have had.
        """
        self.consulted |= effects
        on_other_paths = unseen & skipped.again
        if effects & skipped.effects or on_other_paths:
            wanted = self.wanted | effects | self.conditions
            insists = self.insists | skipped.again * bool(on_other_paths)
            raise self._again(wanted, insists, self.methods)

    def ask_about_method(self, bit: int) -> None:
        """Raises StartOver unless this pass keeps the objects that may have that method."""
        if bit & ~self.methods:
            raise self._again(self.wanted, self.insists, self.methods | bit)

    @contextmanager
    def consulting(self) -> Iterator[None]:
        outside, self.consulted = self.consulted, 0
        try:
            yield
        finally:
            self.consulted |= outside

    def bit_of(self, function: Hashable) -> int:
        return self._bits.setdefault(function, 1 << len(self._bits))

    def ask_about_calls(self, bits: int) -> None:
        """Note that these skipped calls matter. More are likely to, so the restart waits a while."""
        if bits & ~self._missed and not self.makers:
            self._calls_left = _CALLS_AFTER_A_QUESTION
        self._missed |= bits

    def count_call(self) -> None:
        """The first pass starts over once the questions have stopped. A later one goes on to `finish`."""
        self._calls_left -= 1
        if not self._calls_left:
            self.finish()

    def finish(self) -> None:
        """Raises StartOver if a worker was given something from a skipped call."""
        if self._next_makers() != self.makers:
            raise self._again(self.wanted, self.insists, self.methods)

    def _again(self, wanted: Effects, insists: Effects, methods: int) -> StartOver:
        return StartOver(Demand(wanted, insists, self._next_makers(), self.likely, methods))

    def _next_makers(self) -> frozenset[Hashable]:
        return self.makers.union(function for function, bit in self._bits.items() if bit & self._missed)
