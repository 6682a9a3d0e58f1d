"""Find the argument that a fact names, and decide whether the fact applies."""

from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from devlint.index.effects import USES_DEVICE
from devlint.model.facts import (
    CONTEXT,
    DRIVER,
    Argument,
    CallFact,
    Condition,
    ImportFact,
    LauncherFact,
    OverrideFact,
)
from devlint.model.values import (
    MISSING,
    NONE,
    Arguments,
    Const,
    Mapping,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import constant
from devlint.walk.process import milestones
from devlint.walk.python import skipping

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_Reaching = TypeVar("_Reaching", CallFact, ImportFact)


def argument(w: "Walker", call: Arguments, where: Argument | None) -> Value | None:
    value = call.get(where.position, where.keyword) if where else None
    if value is None or where is None or not where.keys:
        return value

    def entry(holder: Value) -> Value:
        if not isinstance(holder, Mapping):
            return w.unknown()
        found = (w.store.present(holder, key) for key in where.keys)
        return next(
            (each for each in found if each is not MISSING),
            NONE if containers.is_closed(holder) else w.unknown(),
        )

    return w.map(value, entry)


def when_it_applies(
    w: "Walker", fact: CallFact | ImportFact | LauncherFact, call: Arguments, run: Callable[[], Value | None]
) -> Value | None:
    """Run `run` on the paths where a fact's conditions are known to hold. None if there is no such path."""
    tests = [(condition, False) for condition in getattr(fact, "unless", ())]
    tests += [(fact.when, True)] if fact.when else []
    if not tests:
        return run()
    if asked := [condition.milestone for condition, _ in tests if condition.milestone]:
        note_dependence(w, fact, *asked)
    ran = False

    def check(at: int) -> Value | None:
        nonlocal ran
        if at == len(tests):
            ran = True
            return run()
        arms = (lambda: check(at + 1)), w.unknown
        return w.decide(holds(w, tests[at][0], call), *(arms if tests[at][1] else arms[::-1]))

    result = check(0)
    return result if ran else None


def as_overridden(
    w: "Walker",
    fact: _Reaching,
    call: Arguments,
    run: Callable[[_Reaching], Value | None],
    overrides: tuple[OverrideFact, ...] | None = None,
) -> Value | None:
    """Run what is left of a fact on each path, given its library's overrides."""
    if overrides is None:
        overrides = w.catalog.overrides(fact.library) if fact.reaches else ()
    for at, override in enumerate(overrides):
        if not any(each in override.withholds for each in _implied(fact.reaches)):
            continue
        applies = _applies(w, fact, override, call)
        if not (isinstance(applies, Const) and not applies.value):
            rest = overrides[at + 1 :]
            narrowed = partial(as_overridden, w, _without(fact, override.withholds), call, run, rest)
            return w.decide(applies, narrowed, partial(as_overridden, w, fact, call, run, rest))
    return run(fact)


def _implied(reaches: tuple[str, ...]) -> tuple[str, ...]:
    return (*reaches, DRIVER) if CONTEXT in reaches else reaches


def _without(fact: _Reaching, withheld: tuple[str, ...]) -> _Reaching:
    withheld = (*withheld, CONTEXT) if DRIVER in withheld else withheld
    left = tuple(each for each in _implied(fact.reaches) if each not in withheld)
    changes: dict[str, Any] = {"reaches": left}
    if isinstance(fact, CallFact) and DRIVER in withheld:
        changes |= {"returns": None, "uses_device": False}
    return replace(fact, **changes)


def _applies(w: "Walker", fact: CallFact | ImportFact, override: OverrideFact, call: Arguments) -> Value:
    def unless(so_far: Value, condition: Condition) -> Value:
        def otherwise(each: Value) -> Value:
            if not constant(w, each):
                return each
            return w.map(holds(w, condition, call), lambda held: Const(not constant(w, held)))

        return w.map(so_far, otherwise)

    if asked := [each.milestone for each in (override.when, *override.unless) if each.milestone]:
        note_dependence(w, fact, *asked)
    return reduce(unless, override.unless, holds(w, override.when, call))


def note_dependence(w: "Walker", fact: CallFact | ImportFact | LauncherFact, *asked: str) -> None:
    """What a fact does depends on some milestones, which matters only if that is asked about in turn."""
    w.consult(*asked)
    if isinstance(fact, CallFact) and not w.process.is_worker and not w.mode.names_only:
        if not (unsure := w.store.skipped.effects & w.vocabulary.milestones(*asked)):
            return
        reached = w.vocabulary.milestones(*fact.reaches, *[DRIVER] * (CONTEXT in fact.reaches))
        w.store.note_skipped(reached & ~skipping.passed(w)[0] | USES_DEVICE)
        w.demand.conditions |= unsure
    else:
        w.ask(*asked)


def holds(w: "Walker", condition: Condition, call: Arguments) -> Value:
    parts = [_has_value(w, name, wanted) for name, wanted in condition.env.items()]
    parts += [_has_other_value(w, name, usual) for name, usual in condition.env_other_than.items()]
    if condition.milestone:
        parts.append(milestones.has_reached(w, condition.milestone))
    if condition.distribution:
        parts.append(Const(w.catalog.is_required(condition.distribution)))
    if condition.argument:
        given = (
            argument(w, call, condition.argument) or argument_of_receiver(w, call, condition.argument) or NONE
        )
        parts.append(w.map(given, lambda value: Const(_is_among(w, value, condition.equals))))

    def both(first: Value, second: Value) -> Value:
        return w.map(first, lambda each: second if constant(w, each) else each)

    return reduce(both, [Const(True), *parts])


def _has_value(w: "Walker", variable: str, wanted: str) -> Value:
    return w.map(
        w.store.get(w.process.environment, variable), lambda value: Const(constant(w, value) == wanted)
    )


def _has_other_value(w: "Walker", variable: str, usual: str) -> Value:
    written = w.store.get(w.process.environment, variable)
    return w.map(written, lambda value: Const(value is not MISSING and constant(w, value) != usual))


def _is_among(w: "Walker", value: Value, wanted: tuple[object, ...]) -> bool:
    if isinstance(value, Unknown) and value.name:
        return value.name in wanted
    if isinstance(value, Sequence) and not wanted:
        return bool(containers.known_items(w, value).values)
    known = constant(w, value)
    return known in wanted if wanted else bool(known)


def argument_of_receiver(w: "Walker", call: Arguments, where: Argument | None) -> Value | None:
    """A keyword that was given to the call that made the receiver."""
    made_by = call.receiver.made_by if isinstance(call.receiver, Unknown) else None
    return argument(w, made_by, replace(where, position=None)) if made_by and where else None
