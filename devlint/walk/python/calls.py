"""Calling: the project's functions and classes, and the way to everything else."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.values import MISSING, NONE, Arguments, Choice, Const, Items, Mapping, Unknown, Value
from devlint.walk.core import containers, inheritance
from devlint.walk.core.budget import MAX_DEPTH
from devlint.walk.core.computing import sequence
from devlint.walk.core.keys import call_key, items_key, key_of
from devlint.walk.core.objects import Class, Frame, Function, Generator, Instance, Partial, Scope
from devlint.walk.core.slots import OPEN, SUPPLIED, Slot
from devlint.walk.core.store import Junction, PathEnd
from devlint.walk.python import attributes, loops, repeats, skipping

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


_CACHED_RESULT = Slot("cached result")
_DEEP = 60


class Returned(Exception):
    """A function returns on its only path, so that there is nothing to merge."""

    def __init__(self, value: Value) -> None:
        self.value = value


def call(w: "Walker", callee: Value, arguments: Arguments) -> Value:
    w.budget.steps += w.frame.function is not None
    if isinstance(callee, Unknown):
        if callee.attribute and not callee.name and type(callee.receiver) is Unknown:
            skipping.ask_about_method(w, callee.receiver, callee.attribute)
        return w.hooks.call(w, callee, arguments)
    if isinstance(callee, Function):
        return _call_function(w, callee, arguments)
    if isinstance(callee, Partial):
        return call(w, callee.function, _with_leading(arguments, callee))
    if isinstance(callee, Class):
        return instantiate(w, callee, arguments)
    if isinstance(callee, Choice):
        return w.each(callee, lambda each: call(w, each, replace(arguments)))
    if isinstance(callee, Instance):
        return _call_instance(w, callee, arguments)
    return w.unknown()


def with_unknown_arguments(site: Site) -> Arguments:
    return Arguments(site, more_positional=True, more_keywords=True)


def spread(w: "Walker", arguments: Arguments, value: Value) -> None:
    items = loops.iterate(w, value, arguments.site)
    if items.complete and not arguments.more_positional:
        arguments.positional += items.values
    else:
        arguments.more_positional = True
        arguments.hidden += (("*", items_key(value)),)


def spread_keywords(w: "Walker", arguments: Arguments, value: Value) -> None:
    if isinstance(value, Unknown) and value.attribute == "__dict__" and isinstance(value.receiver, Unknown):
        owner = value.receiver  # `**vars(options)`.
        named = ((key, w.store.present(owner, key)) for key in owner.slots if isinstance(key, str))
        arguments.keywords.update((key, each) for key, each in named if each is not MISSING)
    arguments.keywords.update(containers.settings(w, value))
    if isinstance(value, Mapping):
        arguments.keywords.update(
            (key, each) for key, each in containers.entries(w, value) if isinstance(key, str)
        )
    if not (isinstance(value, Mapping) and containers.is_closed(value)):
        arguments.more_keywords = True
        arguments.hidden += (("**", key_of(value)),)


def _with_leading(arguments: Arguments, given: Partial) -> Arguments:
    shift, hidden = len(given.positional), arguments.hidden
    if given.more_keywords and (hidden or not arguments.may_hide(0)):
        hidden += (key_of(given),)
    return Arguments(
        arguments.site,
        [*given.positional, *arguments.positional],
        {**given.keywords, **arguments.keywords},
        {at + shift if isinstance(at, int) else at: site for at, site in arguments.sites.items()},
        arguments.more_positional,
        arguments.more_keywords or given.more_keywords,
        discarded=arguments.discarded,
        hidden=hidden,
    )


def _call_function(w: "Walker", function: Function, arguments: Arguments) -> Value:
    if w.process.writes.slots:
        inheritance.note_run(w, function.definition)
    if w.frame.in_worker and not (w.process.started_by and w.process.started_by.data_workers):
        inheritance.note_jobs(w, (function,))
    if function.is_cached:
        slot = _CACHED_RESULT.at(_identity(function, arguments))
        if isinstance(known := w.store.get(function, slot), Choice) or known is MISSING:
            known = run(w, function, arguments) or w.unknown()
            w.store.set(function, slot, known)
        return known
    result = run(w, function, arguments)
    if result is None:
        w.hooks.not_followed(w, function, arguments)
        result = w.unknown(key=_identity(function, arguments))
        result.hidden_calls, result.effects_of_method = arguments.hidden_calls, arguments.effects_of_method
        if not arguments.hidden_calls:
            result.computed_from = next(
                (each for each in arguments.positional if type(each) is Unknown), None
            )
    return result


def _identity(function: Function | Class, arguments: Arguments) -> int:
    return call_key(function.key, arguments)


def run(
    w: "Walker", function: Function, arguments: Arguments, on_yield: Callable[[Items], None] | None = None
) -> Value | None:
    """Walk a function's body. None if it is not followed."""
    if w.active.count(function) > 1 or _recurs_through_closures(w, function, arguments.site):
        return None
    if w.frame.depth > MAX_DEPTH:
        w.give_up(arguments.site, f"calls are nested more than {MAX_DEPTH} deep")
        return None
    if not w.mode.follows_devices and skipping.makes_for_worker(w, function, arguments):
        with w.in_mode(w.mode._replace(follows_devices=True)):
            return run(w, function, arguments, on_yield)
    if w.budget.is_short:
        return _run_body(w, function, arguments, on_yield)
    if skipping.skips_call(w, function, arguments):
        return None
    run_body = partial(_run_body, w, function, arguments, on_yield)
    if w.budget.is_past_values and _is_first_visit_to_site(w, function):
        with w.budget.at_site():
            return run_body()
    return run_body() if on_yield else repeats.run_if_new(w, function, arguments, run_body)


def _recurs_through_closures(w: "Walker", function: Function, site: Site) -> bool:
    """Each turn of such a recursion makes a new function, so only its text shows that it is the same."""
    frame: Frame | None = w.frame if function.is_nested and w.frame.depth > _DEEP else None
    turns = 0
    while frame is not None:
        turns += (
            frame.site is site
            and frame.function is not None
            and frame.function.definition is function.definition
        )
        frame = frame.parent
    return turns > _DEEP // 3


def _is_first_visit_to_site(w: "Walker", function: Function) -> bool:
    is_first = w.mode.is_reported and (function.definition.path, function.qualified_name) not in w.visited
    return is_first and not function.is_nested and skipping.holds_site(w, function)


def _run_body(
    w: "Walker", function: Function, arguments: Arguments, on_yield: Callable[[Items], None] | None
) -> Value | None:
    caller, definition = w.frame, function.definition
    code = w.files.body_of(definition)
    if code is None:
        w.files.note_unreadable(definition.path)
        return None
    if code.is_generator and on_yield is None:
        return Generator(function, arguments)
    w.files.check_interrupt()
    w.visit(definition.path, function.qualified_name)
    scope = Scope(w.store.epoch)
    scope.parent, scope.is_local = function.scope, True
    frame = Frame(scope, function.module, caller, arguments.site, f"calls {_display_name(function)}")
    frame.function, frame.on_yield, frame.qualified_name = function, on_yield, function.qualified_name
    frame.first_argument = arguments.get(0)
    exits = frame.exits = Junction(w.store)
    w.active.append(function)
    try:
        with w.in_frame(frame):
            _bind_parameters(w, function, code, arguments)
            w.execute(code.body)
        if not exits.arms:
            return NONE
        exits.arrive()
    except Returned as returned:
        return returned.value
    except PathEnd:
        pass
    finally:
        w.active.pop()
    return exits.join(ignore=None if frame.has_closures else scope)


def _display_name(function: Function) -> str:
    names = function.qualified_name
    return f"{names[-2]}()" if names[-1] == "__init__" and len(names) > 1 else f"{names[-1]}()"


def _bind_parameters(w: "Walker", function: Function, code: nodes.Code, arguments: Arguments) -> None:
    slots = w.frame.scope.slots
    keywords = dict(arguments.keywords)
    supplied_elsewhere = function.is_wrapped and not (arguments.positional or keywords)
    if function.slots and not keywords and (supplied_elsewhere or arguments.more_keywords):
        supplied = (
            (name, w.store.present(function, SUPPLIED.at(name))) for name in SUPPLIED.keys_in(function)
        )
        keywords = {str(name): value for name, value in supplied if value is not MISSING}
    taken = 0
    for name, kind, default in code.parameters:
        if kind == "*":
            slots[name] = sequence(w, "tuple", arguments.positional[taken:], not arguments.more_positional)
        elif kind == "**":
            slots[name] = rest = containers.new_mapping(w, arguments.site)
            rest.slots.update(keywords.items())
            if arguments.more_keywords or supplied_elsewhere:
                rest.slots[OPEN] = Const(True)
        elif kind != "keyword-only" and taken < len(arguments.positional):
            slots[name] = arguments.positional[taken]
            taken += 1
        elif name in keywords:
            slots[name] = keywords.pop(name)
        elif (
            default is None or supplied_elsewhere or arguments.may_hide(None if kind == "keyword-only" else 0)
        ):
            slots[name] = w.unknown()
        elif function.defaults is not None:
            slots[name] = function.defaults[name]
        else:
            slots[name] = default_value(w, function, default)


def default_value(w: "Walker", function: Function, default: nodes.Expression) -> Value:
    """A default without a call has no effects, so it is evaluated only when it is needed."""
    frame = w.frame
    scope, frame.scope = frame.scope, function.owner or function.scope
    try:
        return w.evaluate(default)
    finally:
        frame.scope = scope


def instantiate(w: "Walker", cls: Class, arguments: Arguments) -> Value:
    instance = Instance(w.store.epoch, cls, arguments.site)
    w.namespaces.append(instance)
    if not arguments.more_positional and not arguments.more_keywords:
        instance.likeness = _identity(cls, arguments)
    if initializer := attributes.find_method(w, instance, "__init__"):
        result = call(w, initializer, arguments)
        if isinstance(
            result, Unknown
        ):  # It was not followed, so the class's defaults may not be the instance's.
            w.store.set(instance, OPEN, Const(True))
    elif cls.fields:
        _set_fields(w, instance, arguments)
    elif cls.library_base is not None:
        call(w, attributes.library_member(w, instance, "__init__"), arguments)
    return instance


def _set_fields(w: "Walker", instance: Instance, arguments: Arguments) -> None:
    """A dataclass, or anything else that is built from annotated fields."""
    fields = list(dict.fromkeys(instance.cls.fields))
    for name, value in (*zip(fields, arguments.positional, strict=False), *arguments.keywords.items()):
        w.store.set(instance, name, value)
    if arguments.more_keywords or arguments.more_positional or instance.cls.library_base is not None:
        w.store.set(instance, OPEN, Const(True))
    if finish := attributes.find_method(w, instance, "__post_init__"):
        call(w, finish, Arguments(arguments.site))
    elif (base := instance.cls.library_base) and f"{base.name}().__post_init__" in w.host.models.by_name:
        call(w, attributes.library_member(w, instance, "__post_init__"), Arguments(arguments.site))


def _call_instance(w: "Walker", instance: Instance, arguments: Arguments) -> Value:
    def run_method(name: str) -> Value | None:
        method = attributes.find_method(w, instance, name)
        return method and _call_method(w, instance, method, arguments)

    return w.hooks.call_instance(w, instance, arguments, run_method)


def _call_method(w: "Walker", instance: Instance, method: Value, arguments: Arguments) -> Value:
    """`__call__` may be any callable, even one that leads back to the instance without a function between."""
    if isinstance(method, Partial) and isinstance(method.function, Function):
        return call(w, method, arguments)
    if instance in w.active:
        return w.unknown()
    w.active.append(instance)
    try:
        return call(w, method, arguments)
    finally:
        w.active.pop()
