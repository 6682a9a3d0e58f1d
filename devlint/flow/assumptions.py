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
        self.states = [object()]
        """One for each length of the log. While the last is the same object, so are the assumptions."""
        self._disjunctions: dict[object, Guard] = {}

    def assume(self, guard: Iterable[Assumption | AnyOf]) -> None:
        about = self.about
        for item in guard:
            if type(item) is AnyOf:
                for subject in item.subjects:
                    about.setdefault(subject, []).append(item)
            elif (known := about.get(item[0])) is None:  # type: ignore[index]
                about[item[0]] = [item]  # type: ignore[index]
            elif item in known[-_MAX_CHECKED:]:
                continue
            else:
                known.append(item)
            self.log.append(item)
            self.states.append(object())

    def restore(self, length: int) -> None:
        log, about = self.log, self.about
        if len(log) <= length:
            return
        for item in log[length:]:
            for subject in item.subjects if type(item) is AnyOf else (item[0],):  # type: ignore[index]
                known = about[subject]
                known.pop()
                if not known:
                    del about[subject]
        del log[length:], self.states[length + 1 :]

    def possible(self, guard: Guard) -> bool:
        about = self.about
        disjunctions: list[AnyOf] = []
        for item in guard:
            if isinstance(item, AnyOf):
                if not about.keys().isdisjoint(item.subjects):
                    disjunctions.append(item)
            elif item[0] in about:
                for known in about[item[0]][-_MAX_CHECKED:]:
                    if isinstance(known, AnyOf):
                        disjunctions.append(known)
                    elif known is not item and _contradict(known, item):
                        return False
        if not disjunctions:
            return True
        own: dict[int, list[Assumption]] = {}
        for item in guard:
            if isinstance(item, Assumption):
                own.setdefault(item[0], []).append(item)
        for each in set(disjunctions):
            for claims in each.options:
                if not self._denies_any(claims, own):
                    break
            else:
                return False
        return True

    def either(self, guards: Sequence[Guard]) -> Guard:
        """A guard that holds whenever one of these does."""
        shared = common(guards)
        if not 1 < len(guards) <= _MAX_OPTIONS:
            return shared
        options = []
        for guard in guards:
            options.append(tuple([item for item in guard if type(item) is Assumption and item not in shared]))
            if not options[-1] or sum(map(len, options)) > _MAX_ASSUMPTIONS:
                return shared
        key = tuple(options)
        disjunction = self._disjunctions.get(key)
        if disjunction is None:
            disjunction = self._disjunctions[key] = () if _exhaustive(options) else (AnyOf(key),)
        return shared + disjunction

    def equal_constant(self, subject: int) -> Test | None:
        """The `==` test that the subject is assumed to pass."""
        for known in self.about.get(subject, _NOTHING)[-_MAX_CHECKED:]:
            if isinstance(known, Assumption) and known.outcome and known.test.operator == "==":
                return known.test
        return None

    def _denies_any(self, claims: tuple[Assumption, ...], own: dict[int, list[Assumption]]) -> bool:
        """`own` is what is assumed besides the path."""
        for claim in claims:
            for known in self.about.get(claim[0], _NOTHING)[-_MAX_CHECKED:]:
                if isinstance(known, Assumption) and _contradict(known, claim):
                    return True
            for known in own.get(claim[0], ()):
                if _contradict(known, claim):
                    return True
        return False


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


def _exhaustive(options: list[tuple[Assumption, ...]]) -> bool:
    """Whether the options are the leaves of a whole tree of `if`s."""
    if not options or () in options:
        return bool(options)
    first = options[0][0]
    return all(
        _exhaustive([option[1:] for option in options if option[0] == side])
        for side in (first, first.negated())
    )
