"""The conditions under which the current path runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from devlint.model.values import AnyOf, Assumption, Guard, Test

_MAX_DISJUNCTIONS = 8
_MAX_OPTIONS = 6


class Assumptions:
    def __init__(self) -> None:
        self.log: list[Assumption | AnyOf] = []
        self.about: dict[int, list[Assumption]] = {}
        self._disjunctions: list[AnyOf] = []

    def assume(self, guard: Iterable[Assumption | AnyOf]) -> None:
        for item in guard:
            if isinstance(item, AnyOf):
                self._disjunctions.append(item)
            elif item in self.about.get(item.subject, ()):
                continue
            else:
                self.about.setdefault(item.subject, []).append(item)
            self.log.append(item)

    def restore(self, length: int) -> None:
        log = self.log
        while len(log) > length:
            item = log.pop()
            if isinstance(item, AnyOf):
                self._disjunctions.pop()
            elif len(self.about[item.subject]) == 1:
                del self.about[item.subject]
            else:
                self.about[item.subject].pop()

    def possible(self, guard: Guard) -> bool:
        plain = True
        for item in guard:
            if isinstance(item, AnyOf):
                plain = False
            elif item.subject in self.about and self._denies(item):
                return False
        if plain and not self._disjunctions:
            return True
        length = len(self.log)
        self.assume(guard)
        result = all(
            any(not any(map(self._denies, option)) for option in disjunction.options)
            for disjunction in self._disjunctions[-_MAX_DISJUNCTIONS:]
        )
        self.restore(length)
        return result

    def equal_constant(self, subject: int) -> Test | None:
        """The `==` test that the subject is assumed to pass."""
        for known in self.about.get(subject, ()):
            if known.outcome and known.test.operator == "==":
                return known.test
        return None

    def _denies(self, claim: Assumption) -> bool:
        return any(_contradict(known, claim) for known in self.about.get(claim.subject, ()))


def _contradict(first: Assumption, second: Assumption) -> bool:
    if first.test == second.test:
        return first.outcome != second.outcome
    for one, other in ((first, second), (second, first)):
        if not one.outcome:
            continue
        if one.test.operator in ("==", "in"):
            candidates: Any = (one.test.operand,) if one.test.operator == "==" else one.test.operand
            if all(_passes(other.test, value) is (not other.outcome) for value in candidates):
                return True
        elif ">" in one.test.operator and not other.outcome:
            bound: Any = one.test.operand
            if ">" in other.test.operator and _passes(other.test, bound):
                return True
            if (
                other.test.operator == "truth"
                and isinstance(bound, int)
                and bound + (one.test.operator == ">") > 0
            ):
                return True
    return False


def _passes(test: Test, value: Any) -> bool | None:
    operand: Any = test.operand
    try:
        if test.operator == "truth":
            return bool(value)
        if test.operator == "in":
            return value in operand
        return bool(
            value == operand
            if test.operator == "=="
            else value > operand
            if test.operator == ">"
            else value >= operand
        )
    except TypeError:
        return None


def common(guards: Sequence[Guard]) -> Guard:
    """What all the guards say."""
    return tuple(item for item in guards[0] if all(item in other for other in guards[1:]))


def either(guards: Sequence[Guard]) -> Guard:
    """A guard that holds whenever one of these does."""
    if len(guards) == 1:
        return guards[0]
    shared = common(guards)
    options = {
        tuple(item for item in guard if isinstance(item, Assumption) and item not in shared): None
        for guard in guards
    }
    if () in options or len(options) > _MAX_OPTIONS or _exhaustive(list(options)):
        return shared
    return (*shared, AnyOf(tuple(options)))


def _exhaustive(options: list[tuple[Assumption, ...]]) -> bool:
    """Whether the options are the leaves of a whole tree of `if`s."""
    if not options or () in options:
        return bool(options)
    first = options[0][0]
    return all(
        _exhaustive([option[1:] for option in options if option[0] == side])
        for side in (first, first.negated())
    )
