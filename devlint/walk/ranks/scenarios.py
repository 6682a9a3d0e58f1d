"""Work out the conditions of a path for one rank of a job of some size."""

from collections.abc import Iterator, Mapping
from typing import Any

from devlint.model.ranks import Formula, quantities_of
from devlint.model.values import AnyOf, Assumption, Const, Guard, Items, Sequence, Unknown, Value
from devlint.walk.core.assumptions import Assumptions, passes, subjects_of
from devlint.walk.core.slots import ITEMS
from devlint.walk.ranks.job import Group

Formulas = Mapping[int, Formula]
_LIKELY_SIZES = (2, 3, 4, 8)
_MAX_SIZE = 16
_NOT_KNOWN = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Scenario:
    def __init__(self, formulas: Formulas, rank: int, size: int, per_machine: int) -> None:
        self.rank = rank
        self._formulas = formulas
        self._quantities = quantities_of(rank, size, per_machine)
        self._outcomes: dict[Assumption, bool | None] = {}

    def rest(self, guard: Guard) -> Guard | None:
        """What is left of a guard that the rank does not decide. None if it rules the guard out."""
        left: list[Assumption | AnyOf] = []
        for item in guard:
            if isinstance(item, AnyOf):
                options = [each for each in map(self.rest, item.options) if each is not None]
                if not options:
                    return None
                if len(options) == 1:
                    left += options[0]
                elif all(options):
                    left.append(item if tuple(options) == item.options else AnyOf(tuple(options)))  # type: ignore[arg-type]
            elif (outcome := self._outcome(item)) is None:
                left.append(item)
            elif not outcome:
                return None
        return tuple(left)

    def _outcome(self, claim: Assumption) -> bool | None:
        if claim not in self._outcomes:
            self._outcomes[claim] = None
            # Whether a variable is set at all depends on the launcher.
            if claim.test != ("==", None) and claim.test.operator != "default":
                try:
                    passed = passes(claim.test, self._of_key(claim.subject))
                except (*_NOT_KNOWN, RecursionError):
                    return None
                self._outcomes[claim] = None if passed is None else passed == claim.outcome
        return self._outcomes[claim]

    def _of_key(self, key: int) -> Any:
        formula = self._formulas[key]
        if formula.function:
            return formula.function(*map(self._of_value, formula.operands))
        value = self._quantities[formula.quantity or ""]
        return str(value) if formula.is_text else value

    def _of_value(self, value: Value) -> Any:
        if isinstance(value, Const):
            return value.value
        if isinstance(value, Unknown):
            return self._of_key(value.key)
        if isinstance(value, Sequence) and isinstance(items := value.slots[ITEMS], Items) and items.complete:
            return tuple(map(self._of_value, items.values))
        raise LookupError


def worlds(formulas: Formulas, group: Group) -> Iterator[list[Scenario]]:
    """The ranks of each job that the group may be. A fault must show in all that come to it."""
    known = group.per_machine
    if group.size:
        sizes: tuple[int, ...] = (group.size,)
    elif known and group.is_on_one_machine:
        sizes = (known,)
    else:
        sizes = (known * 2, known * 4) if known and group.has_several_machines else _LIKELY_SIZES
    for size in sizes:
        per_machine = known if known and not group.is_on_one_machine and group.has_several_machines else size
        ranks = sorted({*range(min(size, _MAX_SIZE)), size - 1})
        yield [Scenario(formulas, rank, size, per_machine) for rank in ranks]


def varies(formulas: Formulas, guard: Guard) -> bool:
    """Whether a guard is seen to ask about the rank."""
    return any(key in formulas and formulas[key].varies for key in subjects_of([guard]))


def assuming(*guards: Guard) -> Assumptions:
    """What contradicts an earlier guard is left out."""
    known = Assumptions()
    for item in (item for guard in guards for item in guard):
        if known.possible((item,)):
            known.assume((item,))
    return known


def taken_by_all(formulas: Formulas, group: Group, guard: Guard) -> bool:
    """Whether several ranks can take a path, and nothing is seen to keep any of them from it."""
    for world in worlds(formulas, group):
        rests = [each.rest((*group.path, *guard)) for each in world]
        if any(each is not None for each in rests):
            return len(world) > 1 and all(each is not None and _is_open(formulas, each) for each in rests)
    return False


def _is_open(formulas: Formulas, rest: Guard) -> bool:
    known = assuming(rest)
    asked = tuple([item for item in rest if isinstance(item, Assumption) and item.test != ("==", None)])
    return known.possible(rest) and not varies(formulas, asked)


def taken_by_any(formulas: Formulas, group: Group, guard: Guard) -> bool:
    rests = (each.rest((*group.path, *guard)) for world in worlds(formulas, group) for each in world)
    return any(rest is not None and assuming(rest).possible(rest) for rest in rests)
