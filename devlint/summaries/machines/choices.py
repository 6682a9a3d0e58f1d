"""Which devices a value can name, and which paths a machine without CUDA can take."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from devlint.model.placements import CUDA, HOST, MPS
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    AnyOf,
    Condition,
    Const,
    Derived,
    Device,
    Guard,
    Instance,
    Library,
    Probe,
    Unknown,
    Value,
    constant,
    name_of,
    options_of,
)
from devlint.summaries.tensors import machine

_SPELLING = re.compile(rf"({HOST}|{CUDA}|{MPS})(?::.*)?|torch\.({CUDA})\.\w+Tensor")
_JOINS = ("joined", "+", "%")


class Alternative(NamedTuple):
    guard: Guard
    kind: str
    """The type of device. Empty if it is not known."""
    site: Site | None = None


def kind_of(text: object) -> str:
    found = _SPELLING.fullmatch(text) if isinstance(text, str) else None
    return found[1] or found[2] if found else ""


def alternatives(device: Value) -> Iterator[Alternative]:
    for guard, each in options_of(device):
        if inner := _inside(each):
            yield from (found._replace(guard=guard + found.guard) for found in alternatives(inner))
        elif type(each) is Library:
            yield Alternative(guard, kind_of(each.name))
        else:
            start = (
                each.parts[0] if type(each) is Derived and (each.name or each.operator) in _JOINS else each
            )
            yield Alternative(guard, kind_of(constant(start)), getattr(start, "site", None))


def _inside(device: Value) -> Value | None:
    if type(device) is Device:
        return device.named
    if type(device) is Derived and device.operator == "str" and not device.name:
        return device.parts[0]
    is_declared = type(device) is Unknown and device.kind == "option" and type(device.default) is not Const
    return device.default if type(device) is Unknown and is_declared else None


def is_fixed_card(f: Frame, device: Value) -> bool:
    return all(kind == CUDA and not machine.may_concern(f, guard) for guard, kind, _ in alternatives(device))


def fallback(f: Frame, device: Value) -> Alternative | None:
    """What a choice of device gives without CUDA. Offloading to the host is no such choice."""
    found = list(alternatives(device))
    kinds = {each.kind for each in found}
    if len(kinds) < 2 or kinds.isdisjoint((CUDA, MPS)):
        return None
    others = (each for each in found if each.kind in (HOST, MPS) and not is_on_cuda(each.guard))
    return next((each for each in others if any(_is_about_cards(f, test) for test in each.guard)), None)


def _is_about_cards(f: Frame, condition: Condition) -> bool:
    return wants_cuda(f, condition) is not None or any(
        type(each) is Probe or f.catalog.has_word("about_cards", name_of(each))
        for each in guards.leaves(condition.subject)
    )


def probe_in(guard: Guard) -> Site | None:
    """Where the program asks the machine, or the user, what decides a guard."""
    found = (each for condition in guard for each in guards.leaves(condition.subject) if type(each) is Probe)
    return next((each.site for each in found), None)


def is_open_without_cuda(f: Frame, guard: Guard) -> bool:
    """Any test of the machine may be there to keep such a machine out, unless it plainly lets one in."""
    return all(_is_open(f, each) for each in guard)


def _is_open(f: Frame, condition: Condition) -> bool:
    if type(subject := condition.subject) is AnyOf:
        return any(is_open_without_cuda(f, each) for each in subject.guards)
    if not condition.outcome and (type(subject) is Instance or getattr(subject, "is_object", False)):
        return False
    if any(
        type(each) is Library and f.catalog.looks_like("data_type", each.name)
        for each in guards.leaves(subject)
    ):
        return False  # Half precision is mostly for cards.
    if wants_cuda(f, condition) is False or _is_first_rank(f, condition):
        return True
    is_about_ranks = any(getattr(each, "operator", "") == "rank" for each in guards.leaves(subject))
    return not is_about_ranks and not machine.may_concern(f, (condition,))


def _is_first_rank(f: Frame, condition: Condition) -> bool:
    """A lone process passes `rank == 0` and `rank in (-1, 0)`."""
    test = condition.subject
    if type(test) is not Derived or test.operator not in ("==", "in") or not condition.outcome:
        return False
    listed = constant(test.parts[1])
    is_rank = f.catalog.rank_meaning(name_of(test.parts[0])) == "rank"
    return is_rank and 0 in (listed if isinstance(listed, tuple) else (listed,))


def wants_cuda(f: Frame, condition: Condition) -> bool | None:
    """Whether a condition plainly asks for CUDA, or plainly for its absence. None if it does neither."""
    subject, outcome = condition.subject, condition.outcome
    if type(subject) is AnyOf:
        ways = [{wants_cuda(f, each) for each in guard} for guard in subject.guards]
        return True if all(True in each for each in ways) else False if {False} in ways else None
    if (answer := _answer(condition)) is not None:
        return answer
    if type(subject) is Probe:  # It asks for MPS.
        return False
    if type(subject) is Derived and subject.operator == "==":
        kind = kind_of(constant(subject.parts[1]))
        return outcome if kind == CUDA else False if kind and outcome else None
    if f.catalog.looks_like("wants_gpu", name_of(subject)):
        return outcome
    return not outcome if f.catalog.looks_like("wants_host", name_of(subject)) else None


def _answer(condition: Condition) -> bool | None:
    """What it says of a probe for CUDA. A count is compared with 0 or 1."""
    subject = condition.subject
    if type(subject) is Probe:
        return condition.outcome if subject.name == CUDA else None
    if type(subject) is Derived and len(subject.parts) == 2 and type(subject.parts[0]) is Probe:
        test = subject.operator, constant(subject.parts[1])
        is_for_cuda = {(">", 0): True, (">=", 1): True, ("==", 0): False, ("<", 1): False}.get(test)  # type: ignore[arg-type]
        return None if is_for_cuda is None else is_for_cuda == condition.outcome
    return None


def is_on_cuda(guard: Guard) -> bool:
    return any(map(_answer, guard))
