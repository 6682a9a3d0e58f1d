"""The conditions under which the current path runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from devlint.model.values import AnyOf, Assumption, Guard, Test

_MAX_CHECKED = 24
"""How many of the latest assumptions about one value count, so that a long `elif` chain stays linear."""
_NOTHING: list[Assumption | AnyOf] = []
_MAX_OPTIONS = 4
_MAX_ASSUMPTIONS = 8
"""The size of a disjunction that is worth keeping. Without one, only what its options share is known."""


class Assumptions:
    def __init__(self) -> None:
        self.log: list[Assumption | AnyOf] = []
        self.about: dict[int, list[Assumption | AnyOf]] = {}

    def assume(self, guard: Iterable[Assumption | AnyOf]) -> None:
        about = self.about
        for item in guard:
            if type(item) is AnyOf:
                for subject in item.subjects:
                    about.setdefault(subject, []).append(item)
            elif (known := about.get(item[0])) is None:  # type: ignore[arg-type]
                about[item[0]] = [item]  # type: ignore[index]
            elif item in known[-_MAX_CHECKED:]:
                continue
            else:
                known.append(item)
            self.log.append(item)

    def restore(self, length: int) -> None:
        log, about = self.log, self.about
        while len(log) > length:
            item = log.pop()
            for subject in item.subjects if isinstance(item, AnyOf) else (item.subject,):
                if len(known := about[subject]) == 1:
                    del about[subject]
                else:
                    known.pop()

    def possible(self, guard: Guard) -> bool:
        about = self.about
        disjunctions: list[AnyOf] = []
        for item in guard:
            if isinstance(item, AnyOf):
                if not about.keys().isdisjoint(item.subjects):
                    disjunctions.append(item)
                continue
            for known in about.get(item.subject, _NOTHING)[-_MAX_CHECKED:]:
                if isinstance(known, AnyOf):
                    disjunctions.append(known)
                elif _contradict(known, item):
                    return False
        if not disjunctions:
            return True
        length = len(self.log)
        self.assume(guard)
        result = all(any(map(self._allows, each.options)) for each in disjunctions)
        self.restore(length)
        return result

    def equal_constant(self, subject: int) -> Test | None:
        """The `==` test that the subject is assumed to pass."""
        for known in self.about.get(subject, _NOTHING)[-_MAX_CHECKED:]:
            if isinstance(known, Assumption) and known.outcome and known.test.operator == "==":
                return known.test
        return None

    def _allows(self, claims: tuple[Assumption, ...]) -> bool:
        for claim in claims:
            for known in self.about.get(claim.subject, _NOTHING)[-_MAX_CHECKED:]:
                if isinstance(known, Assumption) and _contradict(known, claim):
                    return False
        return True


def subjects_of(guards: Iterable[Guard]) -> frozenset[int]:
    found: set[int] = set()
    for guard in guards:
        for item in guard:
            if isinstance(item, AnyOf):
                found |= item.subjects
            else:
                found.add(item.subject)
    return frozenset(found)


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
    shared = guards[0]
    for other in guards[1:]:
        if not shared:
            break
        shared = tuple([item for item in shared if item in other])
    return shared


def either(guards: Sequence[Guard]) -> Guard:
    """A guard that holds whenever one of these does."""
    shared = common(guards)
    if not 1 < len(guards) <= _MAX_OPTIONS:
        return shared
    options = [
        tuple([item for item in guard if type(item) is Assumption and item not in shared]) for guard in guards
    ]
    if () in options or sum(map(len, options)) > _MAX_ASSUMPTIONS or _exhaustive(options):
        return shared
    return (*shared, AnyOf(tuple(options), subjects_of(options)))


def _exhaustive(options: list[tuple[Assumption, ...]]) -> bool:
    """Whether the options are the leaves of a whole tree of `if`s."""
    if not options or () in options:
        return bool(options)
    first = options[0][0]
    return all(
        _exhaustive([option[1:] for option in options if option[0] == side])
        for side in (first, first.negated())
    )
