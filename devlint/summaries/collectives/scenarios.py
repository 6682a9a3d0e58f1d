"""Work out a guard for one rank of a job of some size."""

from collections.abc import Iterator
from typing import Any

from devlint.model.entries import Launch
from devlint.model.ranks import quantities_of
from devlint.summaries.core import guards
from devlint.summaries.core.program import Program
from devlint.summaries.core.values import (
    AnyOf,
    Condition,
    Const,
    Derived,
    Guard,
    Library,
    Pending,
    Symbol,
    Unknown,
    Value,
    name_of,
)
from devlint.summaries.python import expressions

_LIKELY_SIZES = (2, 3, 4, 8)
_FIRST_RANKS = 4
"""In a larger job, only this many of the first ranks are tried, and the last."""
_NOT_KNOWN = (ArithmeticError, LookupError, TypeError, ValueError)
_VARYING = ("rank", "local rank", "is first", "is locally first")


def meaning(program: Program, value: Value) -> str | None:
    """What a value says of the job: by where it comes from or, if that is not seen, by its whole name."""
    if type(value) is Derived and value.operator == "rank":
        return value.name
    is_part = type(value) is Derived and value.operator in ("attribute", "built with", "item")
    is_named = is_part or type(value) in (Symbol, Unknown, Library, Pending)
    return program.catalog.rank_meaning(name_of(value)) if is_named else None


def varies(program: Program, subject: Value) -> bool:
    """Whether a condition is seen to ask about the rank."""
    key = subject.key, "varies"
    if key not in program.answers:
        program.answers[key] = any(meaning(program, each) in _VARYING for each in guards.leaves(subject))
    return program.answers[key]


def is_about_real_rank(program: Program, guard: Guard) -> bool:
    """Whether a guard tests the process's rank, and not just a value that is called `rank`.

    A check of such a value that raises is mostly about the rank of an adapter or a matrix.
    """
    found = (each for condition in guard for each in guards.leaves(condition.subject))
    return any(
        meaning(program, each) in _VARYING
        and (name_of(each) != "rank" or getattr(each, "operator", "") == "rank")
        for each in found
    )


def _asks_about_job(program: Program, subject: Value) -> bool:
    key = subject.key, "asks about the job"
    if key not in program.answers:
        program.answers[key] = any(meaning(program, each) for each in guards.leaves(subject))
    return program.answers[key]


def may_part(program: Program, subject: Value) -> bool:
    """Whether it asks about the rank, or about an argument that a caller may make the rank."""
    return _is_about_argument(subject) or varies(program, subject)


def _is_about_argument(subject: Value) -> bool:
    is_comparison = type(subject) is Derived and subject.operator in ("==", "in", "<", ">", "<=", ">=")
    return type(subject) is Symbol or (
        type(subject) is Derived and is_comparison and type(subject.parts[0]) is Symbol
    )


def is_shared(program: Program, subject: Value) -> bool:
    key = subject.key, "is shared"
    if key not in program.answers:
        program.answers[key] = _is_shared(program, subject)
    return program.answers[key]


def _is_shared(program: Program, subject: Value) -> bool:
    """Whether all ranks can be taken to agree about a condition: it rests on options and counters alone."""
    return not _is_about_argument(subject) and not any(
        type(each) is Pending
        or (type(each) is Unknown and each.kind == "result")
        or (type(each) is Library and each.name.endswith(")"))
        or meaning(program, each) in _VARYING
        or program.catalog.has_word("per_rank_option", name_of(each))
        for each in guards.leaves(subject)
    )


class Scenario:
    def __init__(self, program: Program, rank: int, size: int, per_machine: int) -> None:
        self._program = program
        self.rank = rank
        self._quantities = quantities_of(rank, size, per_machine) | {"is joined": True}
        self._rests: dict[Guard, Guard | None] = {(): ()}

    def rest(self, guard: Guard) -> Guard | None:
        """What is left of a guard that the rank does not decide. None if it rules the guard out."""
        if guard not in self._rests:
            if not any(_asks_about_job(self._program, each.subject) for each in guard):
                self._rests[guard] = guard
            elif len(guard) == 1:
                self._rests[guard] = self._of_condition(guard[0])
            else:
                start, last = self.rest(guard[:-1]), self.rest(guard[-1:])
                self._rests[guard] = None if start is None or last is None else start + last
        return self._rests[guard]

    def _of_condition(self, condition: Condition) -> Guard | None:
        if type(condition.subject) is AnyOf:
            return guards.any_of(map(self.rest, condition.subject.guards))
        try:
            return () if bool(self._value(condition.subject)) == condition.outcome else None
        except _NOT_KNOWN:
            return (condition,)

    def _value(self, value: Value) -> Any:
        if type(value) is Const:
            return value.value
        if (name := meaning(self._program, value)) is not None:
            return self._quantities[name]
        if type(value) is not Derived or value.name:
            raise LookupError
        return expressions.OPERATORS[value.operator](*map(self._value, value.parts))


def worlds(program: Program, size: int | None, launch: Launch | None) -> Iterator[list[Scenario]]:
    """The ranks of each job that this may be. A fault must show in all that come to it."""
    per_machine = launch.ranks if launch and launch.machines != "unknown" else None
    sizes: tuple[int, ...] = _LIKELY_SIZES
    if launch and per_machine:
        sizes = (per_machine,) if launch.machines == "one" else (2 * per_machine, 4 * per_machine)
    for each in (size,) if size else sizes:
        local = per_machine if per_machine and launch and launch.machines == "several" else each
        ranks = sorted({*range(min(each, _FIRST_RANKS)), each - 1})
        yield [Scenario(program, rank, each, local) for rank in ranks]
