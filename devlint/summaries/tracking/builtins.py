"""Python's own functions and containers, where they meet a tracked object."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Const,
    Defined,
    Derived,
    Either,
    Entries,
    Instance,
    Items,
    Library,
    Unknown,
    Value,
    constant,
    name_of,
    new_key,
    wholes,
)
from devlint.summaries.python import access, assignment, calls, classes, natives, options
from devlint.summaries.tracking import conditions, objects, wrapping
from devlint.summaries.tracking.conditions import TEST
from devlint.summaries.tracking.objects import Batches, LibraryModel, Loaded, Sampler, StateDict, Wrapped

if TYPE_CHECKING:
    from devlint.summaries.tracking.tracker import Tracker

PATH = "path"
_EXITS = ("sys.exit", "builtins.exit", "builtins.quit", "os._exit")
_JOINS_PATH = ("os.path.join", "pathlib.Path")
_KEEPS_PATH = ("builtins.open", "os.fspath", "os.path.abspath", "os.path.expanduser")
_ITERATES = ("builtins.enumerate", "builtins.iter", "builtins.zip", "itertools.chain", "itertools.islice")


def call(t: "Tracker", f: Frame, callee: Library, given: Arguments) -> Value | None:
    name, first = callee.name, given.get(0)
    if name in _EXITS:
        t.leave(f, given.site)
        return NONE
    if first and name in _OWN:
        return _OWN[name](t, f, first, given)
    if first and name in _JOINS_PATH:
        return Derived(PATH, tuple(given.positional))
    if first and name in _KEEPS_PATH:
        return first
    sources = [each for each in given.positional if _has_batches(each)]
    if name in _ITERATES and sources:
        return guards.one_of([started(t, f, each, given.site) for each in sources])
    for fact in f.catalog.calls(name):
        if fact.iterates and (source := given.get(fact.iterates.position, fact.iterates.keyword)):
            return source
    if name == "builtins.dict" or name.startswith("collections."):
        _edit(t, f, given.positional, given.site)
    return options.new_parser(f, name) or natives.call(f, callee, given)


def method(
    t: "Tracker", f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None
) -> Value:
    """One of a list, a dict or a string."""
    if type(text := constant(receiver)) is str and name == "format":
        return Derived("%", (Const(text), *given.values))
    if (
        type(receiver) is Entries
        and name == "update"
        and all(type(each) is Entries for each in given.positional)
    ):
        known = {key: value for each in given.positional for key, value in each.known.items()}  # type: ignore[attr-defined]
        assignment.rebind(
            f, written, Entries({**receiver.known, **known, **given.keywords}, receiver.rest), given.site
        )
        return NONE
    return natives.method(f, receiver, name, given, written) or t.unseen(f, given, name)


def _has_batches(value: Value) -> bool:
    return any(isinstance(each, (Batches, Sampler)) for each in objects.alternatives(value))


def _edit(t: "Tracker", f: Frame, values: list[Value], site: Site) -> None:
    for each in t.held(f, values):
        if isinstance(each, (Loaded, StateDict)):
            t.note(f, "edit", each, site)


def started(t: "Tracker", f: Frame, source: Value, site: Site) -> Value:
    """What `iter` gives."""

    def start(each: Value) -> Value:
        if type(each) is Sampler or (type(each) is Batches and not each.is_started):
            sampler = each.sampler if type(each) is Batches else each
            t.note(f, "pass", sampler, site)
            return Batches(sampler, True)
        if type(each) is Instance and classes.method(f.program, each.cls, "__iter__"):
            return calls.call_method(f, each, "__iter__", Arguments(site))
        return each

    _edit(
        t,
        f,
        [each for each in objects.alternatives(source) if not isinstance(each, (Items, Entries, Instance))],
        site,
    )
    return f.each(source, start)


def drawn(t: "Tracker", f: Frame, source: Value, site: Site) -> Value:
    """What `next` gives."""

    def draw(each: Value) -> Value:
        if type(each) is Batches:
            t.note(f, "draw", each.sampler, site)
            return Unknown()
        if type(each) is Instance:
            return calls.call_method(f, each, "__next__", Arguments(site))
        if type(each) is Items and each.is_complete and each.values:  # Each has its turn, so none is a guess.
            return guards.one_of(each.values, conditions.EACH_IN_TURN)
        return access.element(f, each, site)

    return f.each(source, draw)


def _has(t: "Tracker", f: Frame, owner: Value, name: str) -> Value:
    if (owner, name) in f.state:
        return TRUE
    if type(owner) is Wrapped and wrapping.is_own(f, owner, name):
        return TRUE
    if type(owner) is Wrapped and not owner.cls:
        return (
            guards.mapped(owner.inner, lambda each: _has(t, f, each, name)) if owner.fact.forwards else FALSE
        )
    if wrapping.holds_model(f, name) and wrapping.is_surely_bare(t, owner):
        return FALSE
    return Derived(TEST, (owner,), name)


def _hasattr(t: "Tracker", f: Frame, owner: Value, given: Arguments) -> Value:
    name = constant(given.get(1))
    return (
        conditions.tested(t, owner, lambda each: _has(t, f, each, name)) if type(name) is str else Unknown()
    )


def _getattr(t: "Tracker", f: Frame, owner: Value, given: Arguments) -> Value:
    name, default = constant(given.get(1)), given.get(2)
    if type(name) is not str:
        return t.unseen(f, given, "")
    if default is None:
        return access.attribute(f, owner, name, given.site)
    return f.each(
        owner,
        lambda each: default if _has(t, f, each, name) == FALSE else access.attribute(f, each, name, None),
    )


def _setattr(t: "Tracker", f: Frame, owner: Value, given: Arguments) -> Value:
    name = constant(given.get(1))
    t.store(f, owner, name if type(name) is str else classes.ANY, given.get(2) or Unknown(), given.site)
    return NONE


def _is_instance(t: "Tracker", f: Frame, value: Value, tested: Value) -> Value:
    wanted = tested.values if type(tested) is Items else (tested,)
    facts = [f.catalog.training(each.name) if type(each) is Library else None for each in wanted]
    are_wrappers = all(each and each.does == "wrap" for each in facts)
    if type(value) is Wrapped:
        if value.fact in facts or (value.cls and Defined(value.cls) in wanted):
            return TRUE
        if are_wrappers:
            return FALSE
    elif are_wrappers and t.is_model(value):
        return FALSE
    elif type(value) is Instance and any(
        Defined(each) in wanted for each in classes.lineage(f.program, value.cls).classes
    ):
        return TRUE
    return Derived(TEST, (value, tested))


def _isinstance(t: "Tracker", f: Frame, value: Value, given: Arguments) -> Value:
    return conditions.tested(t, value, lambda each: _is_instance(t, f, each, given.get(1) or Unknown()))


def _type(t: "Tracker", f: Frame, value: Value, given: Arguments) -> Value:
    return conditions.tested(t, value, lambda each: Derived(TEST, (each,), "__class__"))


def _copied(t: "Tracker", f: Frame, value: Value, given: Arguments) -> Value:
    if type(value) is Either:
        return guards.mapped(value, lambda each: _copied(t, f, each, given))
    if type(value) is Wrapped:
        return wrapping.noted(t, replace(value, inner=_copied(t, f, value.inner, given)))
    if isinstance(value, (StateDict, Entries)) or type(wholes(value)[-1]) is Loaded:
        return value
    made = objects.result(name_of(value))
    if type(value) is LibraryModel:
        made = replace(value)
    elif type(value) is Instance and t.is_model(value):
        made = Instance(value.cls, {}, None, new_key())
    t.note(f, "escape", made, given.site, objects.MAY_BE_PLACED)
    return made


_OWN: dict[str, Callable[["Tracker", Frame, Value, Arguments], Value]] = {
    "builtins.getattr": _getattr,
    "builtins.hasattr": _hasattr,
    "builtins.setattr": _setattr,
    "builtins.isinstance": _isinstance,
    "builtins.type": _type,
    "builtins.len": lambda t, f, value, given: access.derived("len", (value,)),
    "builtins.next": lambda t, f, value, given: drawn(t, f, value, given.site),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _copied),
}
