"""Samplers that give every epoch the same order."""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.training import OrderRepeated
from devlint.summaries.core import guards
from devlint.summaries.core.scopes import statements_in
from devlint.summaries.core.values import Const, Derived, Value
from devlint.summaries.reports import position
from devlint.summaries.tracking.objects import Act, Finding, Loop, Sampler
from devlint.summaries.tracking.tracker import Tracker


def find(t: Tracker) -> Iterator[Finding]:
    if any(type(each.subject) not in (Sampler, Const) for each in t.acts["set epoch"]):
        return  # A sampler may have been lost on its way there.
    for sampler in t.subjects("make", Sampler):
        told = t.about("set epoch", [sampler])
        if t.about("escape", [sampler]) or any(
            each.at.loops and type(each.other) is not Const for each in told
        ):
            continue
        repeated = next((each for each in t.about("pass", [sampler]) if _is_repeated(sampler, each)), None)
        if repeated and any(_is_trained_on(t, each) for each in t.about("draw", [sampler])):
            event = OrderRepeated(
                site=sampler.at.site,
                trace=repeated.at.trace,
                passed_at=repeated.at.site,
                set_at=told[0].at.site if told else None,
                repair=None if told else _repair(sampler, repeated),
            )
            way = " ".join(map(position, (*(each.site for each in event.trace), event.passed_at)))
            yield Finding(event, f"{way} same order", repeated.at)


def _is_repeated(sampler: Sampler, start: Act) -> bool:
    """One that is rebuilt for each pass repeats its order only with the same data and the same seed."""
    loops = [each for each in start.at.loops if not _runs_once(each)]
    if any(each not in sampler.at.loops for each in loops):
        return True
    inputs = [each for each in (sampler.dataset, sampler.seed) if each]
    return bool(loops) and all(_is_older(each, loops[-1]) for each in inputs)


def _runs_once(loop: Loop) -> bool:
    return type(loop.node) is nodes.For and loop.node.iterable.text == "range(1)"


def _is_older(value: Value, loop: Loop) -> bool:
    if "element" in (getattr(each, "operator", "") for each in guards.leaves(value)):
        return False
    made = (each for each in guards.leaves(value) if not isinstance(each, (Const, Derived)))
    return all(0 < each.key < loop.began for each in made)


def _is_trained_on(t: Tracker, draw: Act) -> bool:
    """The order of an evaluation does not matter."""
    backwards = (each.at for each in t.acts["backward"])
    return bool(draw.at.loops) and any(
        each.is_in(draw.at.loops) and each.goes_with(draw.at) for each in backwards
    )


def _repair(sampler: Sampler, start: Act) -> tuple[Site, str] | None:
    """If one function has the sampler in a variable, and the loops over epochs and over batches."""
    scope, epochs = start.at.scope, start.at.loops[-1].node
    body = list(statements_in(scope.body))
    made = next((each for each in body if type(each) is nodes.Assign and each.value is sampler.at.site), None)
    is_counted = (
        type(epochs) is nodes.For and nodes.dotted_name(getattr(epochs.iterable, "callee", epochs)) == "range"
    )
    if not (made and is_counted and epochs in body) or guards.without(sampler.at.path, start.at.path):
        return None
    name, epoch = nodes.dotted_name(made.targets[0]), nodes.dotted_name(epochs.target)  # type: ignore[union-attr]
    is_kept = len(scope.bindings.get(name, ())) == 1 and start.at.loops[-1] not in sampler.at.loops
    return (start.at.site, f"{name}.set_epoch({epoch})") if is_kept and epoch else None
