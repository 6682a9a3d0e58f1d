"""Put a model in a wrapper, and tell what the wrapper has itself."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.model.facts import TrainingFact
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import Class
from devlint.summaries.core.values import (
    FALSE,
    NONE,
    Arguments,
    Condition,
    Either,
    Instance,
    Items,
    Unknown,
    Value,
    is_plain,
    name_of,
    options_of,
)
from devlint.summaries.python import classes
from devlint.summaries.tracking import objects, reach
from devlint.summaries.tracking.objects import Optimizer, Tracked, Wrapped

if TYPE_CHECKING:
    from devlint.summaries.tracking.tracker import Tracker


def holds_model(f: Frame, name: str) -> bool:
    """Whether it is the attribute in which some wrapper has its model."""
    return name in reach.search(f.program).holding


def is_own(f: Frame, wrapper: Wrapped, name: str) -> bool:
    if name.startswith("_") and name != wrapper.fact.holds_in:  # torch has many of its own, which change.
        return True
    if wrapper.cls and reach.class_has(f.program, wrapper.cls, rf"self\.{name}\b", {name}):
        return True
    return name in (wrapper.fact.holds_in, *wrapper.fact.attributes) or name in f.catalog.training_attributes(
        "module"
    )


def is_surely_bare(t: "Tracker", value: Value) -> bool:
    """It is a model that has no attribute like a wrapper's."""
    if type(value) is not Instance:
        return t.is_model(value)
    program, holding = t.program, reach.search(t.program).holding
    names = "|".join(sorted(holding))
    lineage = classes.lineage(program, value.cls)
    is_known = (
        lineage.is_module and not lineage.is_opaque and not classes.method(program, value.cls, "__getattr__")
    )
    return is_known and not reach.class_has(
        program, value.cls, rf"""self\.({names})\b|["']({names})["']""", holding
    )


def forwards(f: Frame, wrapper: Wrapped) -> bool:
    ways = ("__getattr__", "__getattribute__")
    return wrapper.fact.forwards or any(
        wrapper.cls and classes.method(f.program, wrapper.cls, each) for each in ways
    )


def of_subclass(t: "Tracker", f: Frame, cls: Class, given: Arguments) -> Value | None:
    """The project's own wrapper, if it takes its model as its base does."""
    constructor = classes.method(f.program, cls, classes.CONSTRUCTOR)
    for name in classes.lineage(f.program, cls).libraries:
        fact = f.catalog.training(name)
        if fact and fact.does == "wrap":
            own = (
                [each.name for each in constructor.parameters[1:2] if each.kind != "*"] if constructor else []
            )
            is_usual = all(each == fact.holds_in or f.catalog.has_word("model", each) for each in own)
            overrides = any(
                classes.method(f.program, cls, each) for each in reach.search(f.program).state_methods
            )
            return (
                wrap(t, f, fact, given, cls) if is_usual and not overrides else t.unseen(f, given, cls.name)
            )
    return None


def noted(t: "Tracker", wrapper: Wrapped) -> Wrapped:
    for each in objects.bare(wrapper):
        t.wrappers[each].append(wrapper)
    return wrapper


def wrap(t: "Tracker", f: Frame, fact: TrainingFact, given: Arguments, cls: Class | None = None) -> Value:
    model = given.at(fact.takes)
    is_function = model and any(is_plain(each) and each != NONE for each in objects.alternatives(model))
    if model is None or model == NONE or is_function:
        return model or Unknown()
    if any(given.keywords.get(each, FALSE) != FALSE for each in fact.unless_given):
        return t.unseen(f, given, name_of(model))
    if type(model) is Instance and not classes.lineage(f.program, model.cls).libraries:
        return t.unseen(f, given, "")  # It is no module, so the program gets no further.
    if (
        fact.forwards
        and not all(map(t.is_model, objects.bare(model)))
        and not f.catalog.has_word("model", getattr(given.site_of(0), "name", ""))
    ):
        return t.unseen(f, given, name_of(model))  # It takes functions too.
    # Of two tests that each wrap a model, such as `n_gpu > 1` and `local_rank != -1`, only one holds.
    left = [
        (guard, each) for guard, each in options_of(model) if type(each) is not Wrapped or each.fact.forwards
    ]
    model = guards.either(left) if left and not fact.forwards else model
    made = noted(t, Wrapped(model, fact, t.now(f, given.site), cls))
    t.note(f, "make", made, given.site)
    return made


def prepare(t: "Tracker", f: Frame, fact: TrainingFact, owner: Value, given: Arguments) -> Value | None:
    wrapper, built_with = f.catalog.training(fact.wraps_in), getattr(owner, "options", {})
    options = {**built_with, **given.keywords}
    is_other = any(
        {NONE, FALSE}.isdisjoint(objects.alternatives(options.get(each, NONE))) for each in fact.unless_given
    )
    imports = (
        each
        for each in f.catalog.names("sharded")
        if f.scope.module.has_match(each, rf"(?m)^ *(?:from|import) {each}\b")
    )
    said = [
        given.site.path.stem,
        *imports,
        *(name_of(each) for each in guards.subjects(tuple([each for each in f.path if each.outcome]))),
    ]
    is_sharded = t.is_sharded or any(f.catalog.has_word("sharded", each) for each in said)
    if wrapper is None or given.star or is_other or is_sharded:
        return None
    several = Condition(t.several, True)

    def prepared(value: Value, position: int) -> Value:
        found = objects.alternatives(value)
        if any(isinstance(each, Tracked) and not t.is_model(each) for each in map(_under_compile, found)):
            t.unseen(f, Arguments(given.site, [value]), "")
            return value if Optimizer in map(type, found) else objects.result(name_of(value))
        is_named_otherwise = f.catalog.has_word("no_model", getattr(given.site_of(position), "name", ""))
        if all(map(is_plain, found)) or Items in map(type, found) or is_named_otherwise:
            return value
        t.note(f, "escape", value, given.site, objects.MAY_BE_PLACED)
        at = replace(t.now(f, given.site), path=guards.both(f.path, (several,)) or f.path)
        inner = guards.present(value) if type(value) is Either else value
        made = noted(t, Wrapped(inner, wrapper, at, None, fact.library, position))
        t.note(f, "make", made, given.site)
        absent = [(guard, each) for guard, each in options_of(value) if each == NONE]
        return guards.either([((several,), made), ((Condition(t.several, False),), value), *absent])

    values = [model] if (model := given.at(fact.takes)) else given.positional
    made = [prepared(each, at) for at, each in enumerate(values)]
    return made[0] if len(made) == 1 else Items(tuple(made), True, "tuple")


def _under_compile(value: Value) -> Value:
    return objects.bare(value)[0] if type(value) is Wrapped and value.fact.forwards else value


def unwrapped(value: Value) -> Value:
    """Without the wrappers that hide attributes. Whether the others stay depends on the release."""
    if type(value) is not Wrapped:
        return value
    return objects.result("") if value.fact.forwards else guards.mapped(value.inner, unwrapped)
