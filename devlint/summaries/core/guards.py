"""Conditions, and values that depend on them."""

from collections.abc import Callable, Iterable, Iterator
from operator import neg
from typing import cast

from devlint.summaries.core.values import (
    NONE,
    AnyOf,
    Bound,
    Condition,
    Const,
    Defined,
    Derived,
    Either,
    Guard,
    Kind,
    Layer,
    Pending,
    Tensor,
    Unknown,
    Value,
    constant,
    number_of,
)

GUESS = "<guess>"
"""The name of the condition under which a value is one of several that it may be."""
_MOST_OPTIONS = 8
"""A value with more alternatives is unknown."""
_LARGEST_CONDITION = 80
"""In nodes. A larger one is replaced by an unknown condition that has the same names."""


def assuming(test: Value, outcome: bool) -> Guard | None:
    """What must hold for a test to have an outcome. None if it cannot."""
    if type(test) is Const:
        return () if bool(test.value) == outcome else None
    if type(test) in (Defined, Bound) or (type(test) is Layer and test.content is None):
        return () if outcome else None
    if type(test) is Derived and test.operator == "not":
        return assuming(test.parts[0], not outcome)
    if type(test) is Either:
        ways = ((guard, assuming(value, outcome)) for guard, value in test.options)
        found = [None if more is None else both(guard, more) for guard, more in ways]
        is_sure = all(way == guard for way, (guard, _) in zip(found, test.options, strict=True))
        return () if is_sure else any_of(found)
    return (Condition(test, outcome),)


def both(first: Guard, second: Guard) -> Guard | None:
    if not first or not second:
        return first or second
    joined = first
    for each in second:
        if each not in first:
            if -each in first or (each.may_clash and _is_ruled_out(each, first)):
                return None
            joined += (each,)
    return joined


def _is_ruled_out(true: Condition, known: Guard) -> bool:
    subject = true.subject
    if type(subject) is AnyOf:
        return not any(map(set(map(neg, known)).isdisjoint, subject.guards))
    if true.pinned is not None:
        for each in known:
            if each.pinned == true.pinned and _constant_of(each) != _constant_of(true):
                return True
    elif type(subject) is Derived and subject.operator == "is" and subject.parts[1].key == NONE.key:
        return number_of(subject.parts[0]) in known
    return False


def _constant_of(pinning: Condition) -> object:
    return constant(cast(Derived, pinning.subject).parts[1])


def leaves_no_choice(guard: Guard) -> bool:
    """Whether it rules out every constant that it allows a value, as `x == "a"` and `x not in ("a", "b")` do.

    `both` does not look for this, which would cost too much there.
    """
    allowed: dict[Value, list[object]] = {}
    for each in sorted(guard, key=lambda each: not each.outcome):
        test = each.subject
        if type(test) is not Derived or test.operator not in ("==", "in") or type(test.parts[1]) is not Const:
            continue
        value, listed = test.parts[0], [test.parts[1].value] if test.operator == "==" else test.parts[1].value
        if isinstance(listed, (list, tuple)) and (each.outcome or value in allowed):
            allowed[value] = [one for one in allowed.get(value, listed) if (one in listed) == each.outcome]
    return not all(allowed.values())


def any_of(guards: Iterable[Guard | None]) -> Guard | None:
    found: list[Guard] = []
    for guard in guards:
        while guard and (opposite := (*guard[:-1], -guard[-1])) in found:
            found.remove(opposite)  # type: ignore[arg-type]
            guard = guard[:-1]
        if guard is not None and guard not in found:
            found.append(guard)
    if len(found) < 2:
        return found[0] if found else None
    shared = set(found[0]).intersection(*found)
    common = tuple([each for each in found[0] if each in shared])
    rests = tuple([without(guard, common) for guard in found])
    if not all(rests) or _covers_all([set(each) for each in rests]):
        return common
    subject: Value = AnyOf(rests)
    if subject.size > _LARGEST_CONDITION:
        # By words, or the name of one such condition would be repeated in the next, without end.
        distinct = {abs(each): each.subject for guard in rests for each in guard}
        names = " ".join(dict.fromkeys([getattr(each, "name", "") for each in leaves(*distinct.values())]))
        subject = Unknown(" ".join(dict.fromkeys(names.split())), "result")
    return (*common, Condition(subject, True))


def _covers_all(guards: list[set[int]]) -> bool:
    """Whether one of them must hold, as with `a and b`, `not a` and `not b`."""
    if not guards or not all(guards):
        return bool(guards)
    if sum(0.5 ** len(each) for each in guards) < 1:
        return False
    chosen = min(sorted(guards, key=len)[0])
    return all(
        _covers_all([each - {side} for each in guards if -side not in each]) for side in (-chosen, chosen)
    )


def without(guard: Guard, known: Guard) -> Guard:
    return tuple([each for each in guard if each not in known]) if known else guard


def either(options: Iterable[tuple[Guard | None, Value]]) -> Value:
    """One value for some alternatives, which between them cover every path."""
    alike: dict[object, list[tuple[Guard, Value]]] = {}
    for guard, value in options:
        if guard is None:
            continue
        if type(value) is not Either:
            alike.setdefault(likeness(value), []).append((guard, value))
            continue
        for own, inner in value.options:
            if (joined := both(guard, own)) is not None:
                alike.setdefault(likeness(inner), []).append((joined, inner))
    if len(alike) == 1:
        return _common(*alike.values())
    if not alike or len(alike) > _MOST_OPTIONS:
        return Unknown(kind="result")
    return Either(tuple([each[0] if len(each) == 1 else _joined(each) for each in alike.values()]))


def _joined(group: list[tuple[Guard, Value]]) -> tuple[Guard, Value]:
    return any_of([guard for guard, _ in group]) or (), _common(group)


def one_of(values: Iterable[Value], why: str = GUESS, kind: Kind = "") -> Value:
    """Alternatives that nothing is known to choose between."""
    return either([((Condition(Unknown(why, kind), True),), each) for each in values])


def likeness(value: Value) -> object:
    if type(value) is Tensor:
        return value.place and value.place.identity, value.form
    return value.kind if type(value) is Unknown and value.kind in ("number", "result", "array") else value.key


def _common(group: list[tuple[Guard, Value]]) -> Value:
    first = group[0][1]
    if len(group) == 1 or all(each is first for _, each in group):
        return first
    if type(first) is Unknown:
        return Unknown(first.name, first.kind, first.default)
    if type(first) is not Tensor:
        return first
    tensors = [each for _, each in group if type(each) is Tensor]
    dims, keeps = min([each.dims for each in tensors]), all(each.keeps_dims for each in tensors)
    in_tuple = first.in_tuple if all(each.in_tuple == first.in_tuple for each in tensors) else "sometimes"
    return Tensor(first.place, dims, first.form, keeps, any(each.is_empty for each in tensors), in_tuple)


def narrowed(value: Value, path: Guard) -> Value:
    """Without the alternatives that a path rules out."""
    if type(value) is not Either or not path:
        return value
    left = [option for option in value.options if both(path, option[0]) is not None]
    if len(left) == len(value.options) or not left:
        return value
    return left[0][1] if len(left) == 1 else Either(tuple(left))


def present(value: Either) -> Value:
    """Without the alternative None, for a use that would raise on it."""
    left = tuple([option for option in value.options if option[1].key != NONE.key])
    return value if len(left) in (0, len(value.options)) else left[0][1] if len(left) == 1 else Either(left)


def mapped(value: Value, change: Callable[[Value], Value]) -> Value:
    if type(value) is not Either:
        return change(value)
    return either([(guard, change(each)) for guard, each in value.options])


def leaves(*values: Value) -> list[Value]:
    """The subjects of some conditions, and all that they are made of."""
    found = list(values)
    for each in found:  # The list grows.
        if type(each) is Derived:
            found += each.parts
        elif type(each) is AnyOf:
            found += [condition.subject for guard in each.guards for condition in guard]
        elif type(each) is Either:
            for guard, option in each.options:
                found += option, *[condition.subject for condition in guard]
        elif type(each) is Pending:
            found.append(each.callee)
    return found


def subjects(guard: Guard) -> Iterator[Value]:
    """Those of the simple conditions in it."""
    for condition in guard:
        if type(condition.subject) is AnyOf:
            for each in condition.subject.guards:
                yield from subjects(each)
        else:
            yield condition.subject
