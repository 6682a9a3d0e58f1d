"""Reads that fail because a model is wrapped, or because it is not."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from devlint.ir import nodes
from devlint.model.training import Read, ReadOnWrapper, ReadWithoutWrapper
from devlint.summaries.core import guards
from devlint.summaries.core.scopes import Scope
from devlint.summaries.core.values import Instance, Value, name_of, wholes
from devlint.summaries.python import classes
from devlint.summaries.reports import position
from devlint.summaries.tracking import conditions, objects, reach, wrapping
from devlint.summaries.tracking.objects import Act, Finding, LibraryModel, Optimizer, Wrapped
from devlint.summaries.tracking.tracker import Tracker


def find(t: Tracker) -> Iterator[Finding]:
    yield from _on_wrappers(t)
    yield from _without_wrappers(t)


def is_real(t: Tracker, wrapper: Wrapped) -> bool:
    """A library that prepares objects wraps only a model, and only one with something to train."""
    if not wrapper.prepared_by:
        return True
    alike = [each for each in t.subjects("make", Wrapped) if each.origin == wrapper.origin]
    models = {model for each in alike for model in objects.bare(each)}
    is_built_here = any(
        type(each) is LibraryModel or (type(each) is Instance and reach.has_weights(t.program, each.cls))
        for each in models
    )
    trained = {model for each in t.subjects("step", Optimizer) for model in each.models}
    if is_built_here or t.about("use as model", models):  # A tensor can be thawed too.
        trained.update(each.subject for each in t.acts["thaw"])
    if is_built_here or t.about("run", alike):  # Anything else that has models as parts may be a mere dict.
        trained = {whole for each in trained for whole in wholes(each)}
    if models & trained:
        return True
    if t.about("freeze", models) or any(
        t.program.catalog.has_word("frozen", name_of(each)) for each in models
    ):
        return False
    return bool(t.about("use as model", models)) or (
        is_built_here and not _has_escaped(t, models, wrapper.at.order)
    )


def _has_escaped(t: Tracker, models: set[Value], before: int) -> bool:
    return any(
        each.name != objects.MAY_BE_PLACED and each.at.order < before for each in t.about("escape", models)
    )


def _is_asked_for(act: Act) -> bool:
    """Its function tests for that very attribute, which holds even where conditions are too long to keep."""
    for node in nodes.walk(act.at.scope.body) if act.written else ():
        given = [each.value for each in node.arguments] if type(node) is nodes.Call else []
        is_test = given and (nodes.dotted_name(node.children[0]), len(given)) in (
            ("hasattr", 2),
            ("getattr", 3),
        )
        if (
            is_test
            and act.written
            and (given[0].brief, getattr(given[1], "value", "")) == (act.written.brief, act.name)
        ):
            return True
    return False


def _reads(acts: list[Act]) -> tuple[Read, ...]:
    return tuple(dict.fromkeys(Read(each.at.site, each.written, each.name) for each in acts))


def _on_wrappers(t: Tracker) -> Iterator[Finding]:
    assigned = {
        (each.subject.origin, each.name) for each in t.acts["assign"] if type(each.subject) is Wrapped
    }
    real: dict[object, bool] = {}
    groups: dict[tuple[Value, Path], list[Act]] = defaultdict(list)  # Each file has its own to mend.
    for act in t.acts["miss"]:
        wrapper = act.subject
        assert type(wrapper) is Wrapped
        if wrapper.origin not in real:
            real[wrapper.origin] = is_real(t, wrapper)
        if act.at.is_muted or not real[wrapper.origin]:
            continue
        if assigned.isdisjoint([(wrapper.origin, act.name), (wrapper.origin, classes.ANY)]):
            path = guards.both(act.at.path, wrapper.at.path)
            if (
                path is not None
                and conditions.is_possible(t, path, wrapper, act.at)
                and not _is_asked_for(act)
            ):
                groups[objects.bare(wrapper)[0], act.at.site.path].append(act)
    for (_, file), acts in groups.items():
        first, wrapper = acts[0], acts[0].subject
        assert type(wrapper) is Wrapped
        event = ReadOnWrapper(
            site=first.at.site,
            trace=first.at.trace,
            wrapper=wrapper.shown,
            reads=_reads(acts),
            is_always_wrapped=not wrapper.at.path and not any(each.at.trace for each in acts),
        )
        yield Finding(event, f"{position(wrapper.at.site)} {wrapper.position} read in {file}")


def _without_wrappers(t: Tracker) -> Iterator[Finding]:
    groups: dict[tuple[Value, Scope], list[Act]] = defaultdict(list)
    for act in t.acts["take out"]:
        if not act.at.is_muted and _is_bare(t, act) and not _is_asked_for(act):
            groups[act.subject, act.at.scope].append(act)
    for acts in groups.values():
        first, wrapper = acts[0], next((each.shown for each in _holding(t, acts[0])), None)
        event = ReadWithoutWrapper(
            site=first.at.site, trace=first.at.trace, wrapper=wrapper, reads=_reads(acts)
        )
        yield Finding(event, f"{position(first.at.site)} not wrapped", first.at)


def _holding(t: Tracker, act: Act) -> list[Wrapped]:
    """The wrappers that would have the attribute."""
    return [each for each in t.wrappers.get(act.subject, ()) if each.fact.holds_in == act.name]


def _is_bare(t: Tracker, act: Act) -> bool:
    model, path, wrappers = act.subject, act.at.path, _holding(t, act)
    if act.name not in reach.search(t.program).hiding:
        return False
    if not wrapping.is_surely_bare(t, model) or t.about("assign", [model]):
        return False
    if not conditions.is_possible(t, path, model, act.at):
        return False
    elsewhere = [each for each in wrappers if conditions.is_contradictory((*path, *each.at.path))]
    if elsewhere:
        return all(conditions.is_choice(t, guards.without(each.at.path, path)) for each in elsewhere)
    if t.own and type(act.written) is not nodes.Name:  # Which may put a wrapper in the attribute.
        return False
    is_known = type(model) is Instance or (type(model) is LibraryModel and not model.is_pretrained)
    return is_known and not _has_escaped(t, {model}, act.at.order)
