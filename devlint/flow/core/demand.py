"""Which effects a walk follows, and whether it has skipped one that turned out to matter.

Most code that may start a device is never followed by anything that asks whether it did. So a walk skips such
code and notes what it may have done. If something then asks, the walk is done again, following that effect
for as long as it is asked about.
"""

from collections import Counter
from collections.abc import Hashable

from devlint.flow.index.effects import Effects

_TARGETED_PASSES = 2


class Demand:
    def __init__(
        self, wanted: Effects = 0, until: dict[Hashable, int] | None = None, number: int = 0
    ) -> None:
        self.wanted = wanted
        self.skipped: Effects = 0
        self._wanted_at_first = wanted
        self._missed: Effects = 0
        self._until = dict(until or {})
        """The questions that the last pass could not answer, and how often each had been asked by then."""
        self._unanswered = dict(until or {})
        self._asked = Counter[Hashable]()
        self._number = number

    def ask(self, effects: Effects, question: Hashable) -> None:
        """A result depends on whether these effects have happened."""
        self._asked[question] += 1
        if effects & self.skipped:
            self._missed |= effects & self.skipped
            self._unanswered[question] = self._asked[question]
        if self._until.get(question) == self._asked[question]:
            del self._until[question]
            self.wanted = self.wanted if self._until else 0

    def again(self) -> "Demand | None":
        """That of the next pass, if this one was not enough."""
        if not self._missed:
            return None
        number = self._number + 1
        until = self._unanswered if number < _TARGETED_PASSES else None
        return Demand(self._wanted_at_first | self._missed, until, number)
