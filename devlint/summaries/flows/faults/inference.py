"""Find the loops that run a model in eval mode with autograd on."""

from collections.abc import Container, Iterator, Mapping

from devlint.model.placements import HOST
from devlint.model.sites import Step
from devlint.model.training import GraphBuiltInVain
from devlint.summaries.core.values import Value, name_of, usual
from devlint.summaries.flows import models, terms
from devlint.summaries.flows.gradients import Gradients
from devlint.summaries.flows.terms import Fault, Flow


def faults(gradients: Gradients, runs: Mapping[Value, models.Run], kept: Container[Value]) -> Iterator[Fault]:
    """One for each loop, unless it is reported for keeping a result."""
    reported = {run.action.context.loops[-1:] for term, run in runs.items() if term in kept}
    for term, run in runs.items():
        site, context = run.action.site, run.action.context
        if (
            not run.evaluated_at
            or context.loops[-1:] in reported
            or all(each.is_short for each in context.loops)
        ):
            continue
        if (term not in gradients.returned or models.reads_data(run)) and _is_off_the_host(
            gradients.flow, term
        ):
            reported.add(context.loops[-1:])
            loop = context.loops[-1]
            trains = any(loop in each.context.loops for each in gradients.backwards)
            mode = Step(
                run.evaluated_at.arguments.site, "puts the model in eval mode, which leaves autograd on"
            )
            is_alone = sum(each.action.context.loops[-1:] == (loop,) for each in runs.values()) == 1
            block = site if is_alone else None if trains else loop.node
            event = GraphBuiltInVain(site=site, trace=(mode, *context.trace), block=block)
            yield Fault(event, site, is_open=True, needs_caller=True)


def _is_off_the_host(flow: Flow, call: Value) -> bool:
    """The model or its input is moved."""
    sources = terms.ancestors([call])
    moves = (
        each
        for one in (flow, *flow.consulted)
        for each in one.actions.values()
        if terms.receiver(each.term) in sources
    )
    for move in moves:
        fact = flow.program.catalog.operation_method(name_of(move.term))
        if fact and fact.does == "move" and fact.syntax and usual(move.term.arguments.get(0)) != HOST:
            return True
    return False
