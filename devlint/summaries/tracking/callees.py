"""Run a function of the project with its actual arguments, if it has to do with a tracked object."""

from typing import TYPE_CHECKING

from devlint.facts.training_sites import FOLLOWED, SAMPLES, SETS_EPOCH, WRAPS
from devlint.ir import nodes
from devlint.model.sites import Step
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, State
from devlint.summaries.core.scopes import Function, Scope, bound_by, statements_in
from devlint.summaries.core.values import NONE, Arguments, Defined, Entries, Instance, Items, Value
from devlint.summaries.python import assignment, calls, classes, expressions, statements
from devlint.summaries.tracking import conditions, effects, objects, reach
from devlint.summaries.tracking.objects import Batches, Optimizer, Sampler, Tracked, Weights, Wrapped

if TYPE_CHECKING:
    from devlint.summaries.tracking.tracker import Tracker

_FEW_WORDS = 40
"""So short a function is often a test, a getter or a default, whose result is worth having."""
_SOME_WORDS = 250
"""A longer function is not run only to learn the class of a model, or the default of an option."""
_MANY_WORDS = 2_000
_DEEPEST_STACK = 12
_MOST_SHORT_RUNS = 24
_MOST_RUNS = 8
_MOST_RUNS_OF_A_CALL = 2
"""Alternatives of objects multiply calls. Past these, the callee counts as code that is not seen."""


def call(
    t: "Tracker",
    f: Frame,
    function: Function,
    given: Arguments,
    closure: Defined | None = None,
    *,
    is_needed: bool = False,
) -> Value:
    receiver = given.get(0) if function.is_bound else None
    before = t.keeps_gradients, t.computing
    t.keeps_gradients &= not any(
        _stops_gradients(f, function, each) for each in function.definition.decorators
    )
    if receiver and not t.computing and not function.is_property:
        t.computing = effects.output(t, f, receiver, given.site)
    can_run = len(t.stack) < _DEEPEST_STACK and all(each.function is not function for each in t.stack)
    if can_run and (is_needed or _is_needed(t, f, function, given, receiver)) and function.definition.code:
        made = run(t, f, function, given, closure)
    else:
        made = _skip(t, f, function, given, receiver)
    t.keeps_gradients, t.computing = before
    conditions.note_name(t, function.name, made)
    return made


def _stops_gradients(f: Frame, function: Function, decorator: nodes.Expression) -> bool:
    named = decorator.callee if type(decorator) is nodes.Call else decorator
    callee = expressions.evaluate(Frame(f.program, function.outer), named)
    return f.catalog.looks_like("turns_off_autograd", getattr(callee, "name", ""))


def _is_needed(t: "Tracker", f: Frame, function: Function, given: Arguments, receiver: Value | None) -> bool:
    program = f.program
    cls = receiver.cls if type(receiver) is Instance else None
    is_model = receiver is not None and t.is_model(receiver)
    size = _MANY_WORDS if is_model else reach.text(program, function).size
    is_short = size <= _FEW_WORDS
    if is_short and t.runs[function] >= _MOST_SHORT_RUNS:
        return False
    if is_short and (function.is_property or reach.may_matter(program, function)):
        return True
    if not is_short and (
        t.runs[function] >= _MOST_RUNS or t.runs[function, given.site] >= _MOST_RUNS_OF_A_CALL
    ):
        return False
    values = (
        [*given.values[1:], *_used(t, f, function, receiver)] if type(receiver) is Instance else given.values
    )
    held = list(t.held(f, [*values, *_named_variables(t, function)]))
    if any(_must_be_followed(t, each) for each in held):
        return True
    if is_model and cls and not reach.may_name(program, cls, function.name, reach.site_words(program, cls)):
        return False
    if function in t.closed or _is_long_task(t, function, receiver):
        return False
    kinds = reach.kinds(program, function, cls, 0) if is_model else reach.kinds(program, function, cls)
    if not kinds.isdisjoint((WRAPS, SAMPLES, SETS_EPOCH)):
        return True
    if any(isinstance(each, Tracked) or t.is_model(each) for each in held) or is_model:
        return bool(kinds) or is_short or (size <= _SOME_WORDS and reach.may_matter(program, function))
    return bool(kinds - {FOLLOWED}) or (bool(kinds) and size <= _SOME_WORDS)


def _named_variables(t: "Tracker", function: Function) -> list[Value]:
    """The values of those of its module. It is parsed for its parameters only if there are any."""
    states = [frame.state for frame in t.stack if frame.scope.module is function.outer.module]
    named = reach.outer_names(t.program, function) if states else ()
    found = [(name, value) for state in states for name in named if (value := state.get(name))]
    own = {each.name for each in function.parameters} if found else ()
    return [value for name, value in found if name not in own]


def _is_long_task(t: "Tracker", method: Function, receiver: Value | None) -> bool:
    """Such as a library's `fit`, which is checked with its own class, and not again for each script."""
    if type(receiver) is not Instance or receiver is t.own or method.name == classes.CONSTRUCTOR:
        return False
    methods = reach.with_own_methods(t.program, method, receiver.cls)
    return sum(reach.text(t.program, each).size for each in methods) > _MANY_WORDS


def _must_be_followed(t: "Tracker", value: Value) -> bool:
    """Any use of it may be a fault, or may mend one."""
    if type(value) is Wrapped:
        return not value.fact.forwards
    if type(value) is Optimizer:
        return t.has_early_state(value)
    return type(value) in (Batches, Sampler, Weights)


def _skip(t: "Tracker", f: Frame, function: Function, given: Arguments, receiver: Value | None) -> Value:
    program, name = f.program, function.name
    is_model = receiver is not None and t.is_model(receiver)
    made = t.unseen(
        f, Arguments(given.site, given.values[1:] if type(receiver) is Instance else given.values), name
    )
    if type(receiver) is Instance:
        if not is_model:
            t.unseen(f, Arguments(given.site, _used(t, f, function, receiver)), name)
        elif reach.class_has(program, receiver.cls, r"\.(cuda|to)\(", {"cuda", "to"}, name):
            t.note(f, "escape", receiver, given.site, objects.MAY_BE_PLACED)
        if not is_model or reach.may_assign(program, receiver.cls, name, t.assigned(receiver)):
            for method in reach.with_own_methods(program, function, receiver.cls):
                for assigned in reach.text(program, method).assigned:
                    f.state.pop((receiver, assigned), None)
    fact = f.catalog.operation_method(f"module.{name}")
    if receiver and is_model and fact and fact.does in effects.KEEP_RECEIVER:
        return receiver
    if t.computing and t.keeps_gradients:
        return objects.result(name, [made, t.computing])
    t.note(f, "escape", made, given.site, objects.MAY_BE_PLACED)
    return made


def _used(t: "Tracker", f: Frame, method: Function, receiver: Instance) -> list[Value]:
    """The attributes that a method may use, or else the whole object."""
    if t.is_model(receiver) and not any(_must_be_followed(t, each) for each in t.held(f, [receiver])):
        return []
    names = reach.used_attributes(f.program, method, receiver.cls)
    return (
        [receiver] if names is None else [value for each in names if (value := f.state.get((receiver, each)))]
    )


def begin(t: "Tracker", scope: Scope, function: Function | None = None) -> Frame:
    frame = Frame(t.program, scope, function)
    frame.hooks, frame.is_alone = t, True
    t.stack.append(frame)
    t.scopes += (scope,)
    return frame


def run(
    t: "Tracker", f: Frame, function: Function, given: Arguments, closure: Defined | None = None
) -> Value:
    assert function.definition.code is not None
    values = calls.bind(f, function, given)
    for name, value in values.items():
        conditions.note_name(t, name, value)
    shared = _shared_names(t, function)
    state = {**(closure.captured if closure else {}), **_outer_variables(t, function, shared), **values}
    trace, first_draw = t.trace, len(t.acts["draw"])
    inner = begin(t, function.scope, function)
    inner.state, inner.path = _objects(f.state) | state, f.path
    inner.is_muted = (
        f.is_muted and reach.text(t.program, function).size <= _SOME_WORDS
    )  # Or it is no fallback.
    t.trace = (
        trace if given.site is function.definition else (*trace, Step(given.site, f"calls {function.name}()"))
    )
    t.runs.update([function, (function, given.site)])
    t.entered.append(f.path)
    t.note(inner, "enter", NONE, given.site)
    statements.run(inner, function.definition.code.body)
    t.entered.pop()
    t.stack.pop()
    t.trace, t.scopes = trace, t.scopes[:-1]

    exits = [*inner.exits, *[(inner.path, NONE, inner.state)] * inner.is_live]
    if not exits:  # An abstract method, which a subclass that is not seen overrides.
        return t.unseen(f, given, function.name)
    made = guards.either([(guards.without(guard, f.path), value) for guard, value, _ in exits])
    inner.path = f.path
    statements.join(inner, [(guards.without(guard, f.path), state) for guard, _, state in exits])
    _take_objects(f.state, _objects(inner.state))
    _hand_back(t, f, inner, shared, given, values)
    if not function.definition.code.is_generator:
        return made
    if kept := [each for each in t.held(f, inner.yields) if type(each) is Batches]:
        t.unseen(f, Arguments(given.site, [*kept]), "")  # Each turn of the caller's loop may get a new one.
    draws = t.acts["draw"][first_draw:]
    return Batches(draws[0].subject, True) if draws else Items(tuple(inner.yields), False, "iterator")


def _objects(state: State) -> State:
    """Copies and updates keep the order that `statements.join` likes, and hash no value."""
    found = dict(state)
    for name in [each for each in state if type(each) is str]:
        del found[name]
    return found


def _take_objects(state: State, objects: State) -> None:
    state.update(objects)
    if len(state) > len(objects) + [*map(type, state)].count(str):
        for key in _objects(state).keys() - objects.keys():
            del state[key]


def _shared_names(t: "Tracker", function: Function | None) -> frozenset[str]:
    """Those that it declares `global` or `nonlocal`."""

    def find() -> frozenset[str]:
        found = statements_in(function.scope.body) if function else ()
        return frozenset(name for each in found if type(each) is nodes.Declare for name in each.names)

    return t.program.memo(("shared names", function), find)


def _outer_variables(t: "Tracker", function: Function, shared: frozenset[str]) -> State:
    """Those of the scopes around a function that are running, as their latest users have left them."""
    around = set()
    scope: Scope | None = function.outer
    while scope:
        around.add(scope)
        scope = scope.outer
    found: State = {}
    for frame in (each for each in t.stack if each.scope.module is function.outer.module):
        is_around, theirs = frame.scope in around, _shared_names(t, frame.function)
        found |= {
            name: value
            for name, value in frame.state.items()
            if type(name) is str and (is_around or name in theirs or name not in frame.scope.bindings)
        }
    return {
        name: each for name, each in found.items() if name in shared or name not in function.scope.bindings
    }


def _hand_back(
    t: "Tracker", f: Frame, inner: Frame, shared: frozenset[str], given: Arguments, values: dict[str, Value]
) -> None:
    """Let the caller see the variables, and the lists and dicts, that the callee has changed."""
    for name in shared.intersection(inner.state) if inner.scope.module is f.scope.module else ():
        if name not in f.scope.bindings or f.function is None or name in _shared_names(t, f.function):
            f.state[name] = inner.state[name]
    for name, before in values.items():
        after = inner.state.get(name)
        if isinstance(before, (Items, Entries)) and after and after is not before:
            is_rebound = any(name in bound_by(each) for each in statements_in(inner.scope.body))
            places: list[tuple[int | str, Value]] = [*enumerate(given.positional), *given.keywords.items()]
            for key in (key for key, value in places if value is before and not is_rebound):
                assignment.rebind(f, given.sites.get(key), after, given.site)
