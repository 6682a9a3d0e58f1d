"""Tell cheaply that a callee's meeting is harmless at one call, since its operands are in one place.

Most are, and to fill in their guards and alternatives would be most of what a call costs.
"""

from collections.abc import Callable

from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import ON_HOST, Meeting
from devlint.summaries.core.values import (
    PARTS,
    Derived,
    Either,
    Items,
    Layer,
    Place,
    Tensor,
    Value,
    options_of,
)
from devlint.summaries.python import access
from devlint.summaries.tensors import meetings, places

_Spots = frozenset[object]
"""The places that a value may have, each as whatever tells it from the others."""
_NOWHERE: _Spots = frozenset()
_HOST: _Spots = frozenset(["host"])
_ANYWHERE: _Spots = frozenset(["here", "there"])


class Agreement:
    """What it learns holds until something moves."""

    def __init__(self, f: Frame, substitute: Callable[[Value], Value]) -> None:
        self._f = f
        self._substitute = substitute
        self._known: dict[int, _Spots] = {}

    def holds_for(self, step: Meeting) -> bool:
        found = _HOST if step.how in ON_HOST else _NOWHERE
        for each in step.operands:
            found |= self._spots(each.value)
        return len(found) < 2

    def _spots(self, value: Value) -> _Spots:
        if not value.is_open:
            return _NOWHERE
        if (found := self._known.get(id(value))) is None:
            found = self._known[id(value)] = self._find(value)
        return found

    def _find(self, value: Value) -> _Spots:
        place = value.place if type(value) is Tensor or type(value) is Layer else None
        if place and place.kind == "like" and not (place.is_made or place.data):
            parts = place.sources
        elif type(value) is Either:
            parts = tuple([each for _, each in value.options])
        elif type(value) is Items:
            parts = value.values
        elif type(value) is Derived and value.operator not in places.ACCESS:
            parts = value.parts
        elif self._may_run_code(value):
            return _ANYWHERE
        else:
            found = (each.tensor.place for each in meetings.sides(self._f, self._substitute(value)))
            return frozenset(map(_spot, filter(None, found)))
        return _NOWHERE.union(*map(self._spots, parts))

    def _may_run_code(self, value: Value) -> bool:
        """Such as a property, which may run only under the guard of the step."""
        if type(value) is not Derived:
            place = getattr(value, "place", None)
            return bool(place and (place.data or any(map(self._may_run_code, place.sources))))
        if any(map(self._may_run_code, value.parts)):
            return True
        owners = options_of(self._substitute(value.parts[0])) if value.operator in PARTS else ()
        return any(access.runs_code(self._f, each, value.name) for _, each in owners)


def _spot(place: Place) -> object:
    return place.identity if place.sources else "host" if place.kind == "host" else place.card
