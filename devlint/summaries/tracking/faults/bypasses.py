"""Training steps that run the model inside a wrapper, so that no gradient is averaged."""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.training import WrapperBypassed
from devlint.summaries.core import guards
from devlint.summaries.core.values import wholes
from devlint.summaries.reports import position
from devlint.summaries.tracking import conditions, objects
from devlint.summaries.tracking.faults.attributes import is_real
from devlint.summaries.tracking.objects import Act, Finding, Optimizer, Output, Weights, Wrapped
from devlint.summaries.tracking.tracker import Tracker


def find(t: Tracker) -> Iterator[Finding]:
    for backward in t.acts["backward"]:
        outputs = (each for each in objects.ingredients([backward.subject]) if type(each) is Output)
        for output in sorted(outputs, key=lambda each: each.at.order):
            for wrapper in t.wrappers[output.model]:
                if wrapper.fact.averages and _is_bypassed(t, wrapper, output, backward):
                    event = WrapperBypassed(
                        site=output.at.site,
                        trace=output.at.trace,
                        wrapper=wrapper.shown,
                        backward=backward.at.site,
                        through=_through(wrapper, output.at.site),
                    )
                    yield Finding(event, f"{position(wrapper.at.site)} {wrapper.position} bypassed")


def _is_bypassed(t: Tracker, wrapper: Wrapped, output: Output, backward: Act) -> bool:
    moments, model = (wrapper.at, output.at, backward.at), output.model
    if not wrapper.at.goes_with(*moments) or not is_real(t, wrapper):
        return False
    path = guards.both(guards.both(wrapper.at.path, output.at.path) or (), backward.at.path) or ()
    if not conditions.is_possible(t, path, wrapper, output.at):
        return False
    if any(each.at.site in (output.at.site, *output.at.site.children) for each in t.about("miss", [wrapper])):
        return False  # The call raises, and is reported for that.
    steps = [
        each
        for each in t.acts["step"]
        if each.at.order > backward.at.order and backward.at.is_in(each.at.loops) and _trains(t, each, output)
    ]
    if not steps or any(model in objects.bare(each.model) for each in t.subjects("reduce", Weights)):
        return False
    around = [each for each in t.wrappers[model] if each.fact.averages]
    uses = [each for each in t.about("run", around) if each.at.keeps_gradients] + t.about("escape", around)
    loops = steps[0].at.loops[: len(output.at.loops)]  # An inner loop may step each optimizer in turn.
    return not any(each.at.is_in(loops) and each.at.goes_with(*moments) for each in uses)


def _trains(t: Tracker, step: Act, output: Output) -> bool:
    if type(step.subject) is Optimizer:
        return any(output.model in wholes(each) for each in step.subject.models)
    is_only_optimizer = not t.subjects("step", Optimizer)
    return is_only_optimizer and not t.about("freeze", [output.model])


def _through(wrapper: Wrapped, call: Site) -> Site | None:
    callee = call.callee if type(call) is nodes.Call else None
    return callee.owner if type(callee) is nodes.Attribute and callee.name == wrapper.fact.holds_in else None
