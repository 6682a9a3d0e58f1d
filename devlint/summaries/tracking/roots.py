"""Run the definitions of a file that have a site, and then their users."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from devlint.facts.training_sites import SAMPLES, TRAINS, WRAPS
from devlint.model.entries import Entry, Export, Tracking
from devlint.summaries import units
from devlint.summaries.core.frame import Frame, State
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Condition,
    Const,
    Derived,
    Instance,
    Unknown,
    Value,
    new_key,
    wholes,
)
from devlint.summaries.python import classes, statements
from devlint.summaries.reports import Report, Verdict
from devlint.summaries.tracking import callees, objects, reach
from devlint.summaries.tracking.faults import attributes, bypasses, checkpoints, optimizers, samplers
from devlint.summaries.tracking.objects import Batches, Loaded, Optimizer, Sampler, StateDict, Wrapped
from devlint.summaries.tracking.tracker import Tracker
from devlint.summaries.units import TOP_LEVEL, Unit


def check(program: Program, module: Module, entry: Entry) -> Report:
    """Each unit is a top-level function, a whole class or the top level."""
    tracking, report = entry.tracking or Tracking(), Report(module)
    starts = (at for at, kind in reach.starts(program, module) if kind in tracking.starts_at)
    pending = _users(module, entry.uses).union(_unit_at(module, each) for each in starts)
    closed: set[Function] = set()
    while pending := pending.difference(report.checked, entry.functions):
        report.checked.append(unit := min(pending, key=lambda each: (each == TOP_LEVEL, each)))
        if not _check(Tracker(program, closed, tracking.is_sharded), module, unit, tracking, report):
            closed.update(each for each in units.definitions(module, unit) if isinstance(each, Function))
        else:
            report.exported.append(Export(unit[0]))
            pending |= _users(module, report.exported[-1:])
    return report


def _users(module: Module, exports: Iterable[Export]) -> set[Unit]:
    return {
        each for export in exports for each in module.outline.users(export.name, partial(_unit_at, module))
    }


def _unit_at(module: Module, offset: int) -> Unit:
    masked = module.outline.masked
    header = re.match(r"class (\w+)", masked[masked.rfind("\n", 0, offset) + 1 : offset])
    return (header[1],) if header else units.at(module, offset)[:1]


def _check(t: Tracker, module: Module, unit: Unit, tracking: Tracking, report: Report) -> bool:
    """Returns whether its users need a check."""
    f, roots, is_open = callees.begin(t, module), list(units.definitions(module, unit)), False
    if unit == TOP_LEVEL:
        statements.run(f, module.body)
    for root in roots:
        is_open |= _run_function(t, f, root) if isinstance(root, Function) else _run_class(t, f, root)
    t.stack.clear()  # Its frames refer back to it, and a cycle would wait for the collector.
    name = f"{module.prefix}{''.join(unit)}"
    for at in (each.at for each in t.acts["enter"]):
        callers = {_name_of_unit(each) for each in at.stack[1:]} - {name}
        report.answered.update(f"tracked {each} {at.scope.prefix}" for each in callers)
    report.cut = report.cut or t.cut
    found = (each.find(t) for each in (attributes, bypasses, optimizers, samplers) if not t.cut)
    for each in (*(one for part in found for one in part), *checkpoints.find(t, tracking.mismatches)):
        open_at = f"tracked {name} {each.open_at.scope.prefix}" if each.open_at else ""
        report.verdicts.append(Verdict(each.event, each.cause, open_at))
    report.transfers += dict.fromkeys(transfer for transfer, _ in checkpoints.transfers(t))
    return is_open


def _name_of_unit(scope: Scope) -> str:
    return scope.module.prefix + scope.prefix.removeprefix(scope.module.prefix).partition(".")[0]


def _unknown_arguments(function: Function, *first: Value) -> Arguments:
    named = [each.name for each in function.parameters[len(first) :] if each.kind not in ("*", "**")]
    return Arguments(
        function.definition, [*first], {name: Unknown(name) for name in named}, {}, Unknown(), Unknown()
    )


def _run(t: Tracker, f: Frame, function: Function, given: Arguments) -> Value:
    return callees.call(t, f, function, given, is_needed=True)


def _run_function(t: Tracker, f: Frame, function: Function) -> bool:
    given = _unknown_arguments(function)
    made = _run(t, f, function, given)
    variables = [value for name, value in f.state.items() if type(name) is str]
    states = {each for each in t.held(f, [made]) if isinstance(each, (Loaded, StateDict))}
    return bool(states - checkpoints.changed(t)) or _concerns_users(
        t, f, [made, *given.values, *variables], given.values
    )


def _concerns_users(t: Tracker, f: Frame, kept: list[Value], given: list[Value]) -> bool:
    """It leaves an object with its caller, or does something with a model that only the caller knows."""
    for each in t.held(f, kept):
        if isinstance(each, (Batches, Sampler, Wrapped)):
            return True
        if type(each) is Optimizer and t.has_early_state(each):
            return True
    changed = checkpoints.changed(t)
    loads = [each for each in t.acts["restore"] if each.other and changed.isdisjoint(wholes(each.other))]
    used = [each.subject for each in (*loads, *t.acts["save"])] + [each.other for each in loads if each.other]
    used += [each.subject for each in t.acts["take out"] if not each.at.path]
    used += t.wrappers if loads or t.acts["save"] else ()
    for each in list(t.held(f, used)):
        used += each.models if type(each) is Optimizer else [each.model] if type(each) is StateDict else ()
    return any(wholes(model)[-1] in given for each in used for model in objects.bare(each))


def _run_class(t: Tracker, f: Frame, cls: Class) -> bool:
    """Build an object, and call each method that the class itself does not call."""
    program = t.program
    if any(map(program.catalog.training, classes.lineage(program, cls).libraries)):
        return True
    own = Instance(cls, {}, None, new_key())
    t.own = own
    given: list[Value] = [own]
    kept: list[Value] = []

    def run(method: Function) -> None:
        arguments = _unknown_arguments(method, *[own] * method.takes_self)
        given.extend(arguments.values)
        kept.extend(t.held(f, [_run(t, f, method, arguments), own]))

    if constructor := classes.method(program, cls, classes.CONSTRUCTOR):
        run(constructor)
    entries = [each for each in _entries(program, cls) if each is not constructor]
    built, in_constructor, changes = f.state, set(t.ran), []
    setups = [each for each in entries if _is_setup(program, each, cls)]
    for method in setups:
        f.state = _settled(t, own, built, method, in_constructor)
        before = dict(f.state)
        run(method)
        changes += [(key, value) for key, value in f.state.items() if before.get(key) is not value]
    counts, which = Counter(key for key, _ in changes), Unknown()
    holds_something = any(isinstance(each, objects.Tracked) for each in kept)
    for method in (each for each in entries if each not in setups):
        if holds_something or reach.kinds(program, method, cls, 0):
            is_later = TRAINS in reach.kinds(program, method, cls, 0)
            f.state = _settled(t, own, built, method, in_constructor) | {
                key: value
                for key, value in changes
                if counts[key] == 1 and (is_later or built.get(key, NONE) == NONE)
            }
            f.path = (Condition(Derived("==", (which, Const(entries.index(method)))), True),)
            run(method)
    return _concerns_users(t, f, kept, given)


def _entries(program: Program, cls: Class) -> Iterator[Function]:
    methods = classes.methods(program, cls)
    called = {name for each in methods for name in reach.text(program, each).own_names if name != each.name}
    return (
        each
        for each in methods
        if each.name not in called and classes.method(program, cls, each.name) is each
    )


def _is_setup(program: Program, method: Function, cls: Class) -> bool:
    """It makes objects for the other methods, which it does not itself train with."""
    found = reach.kinds(program, method, cls)
    return TRAINS not in found and not found.isdisjoint((WRAPS, SAMPLES))


def _settled(t: Tracker, own: Instance, built: State, method: Function, ran: set[Function]) -> State:
    """What a method can count on, whichever others were called before it."""
    program = t.program
    others = set(classes.methods(program, own.cls)).difference(
        ran, reach.with_own_methods(program, method, own.cls)
    )
    others = {each for each in others if each.name != classes.CONSTRUCTOR}
    changed = {(own, name) for each in others for name in reach.text(program, each).assigned}
    return {key: value for key, value in built.items() if key not in changed}
