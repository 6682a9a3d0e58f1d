"""Judge the flows of a file, and answer for the callers of a function whose faults they may rule out."""

from collections.abc import Callable, Iterable, Iterator

from devlint.model.entries import Export, Proviso, QualifiedName
from devlint.summaries import units
from devlint.summaries.collectives import entering, scenarios
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function, Module
from devlint.summaries.core.values import Arguments, Defined, Either, options_of, wholes
from devlint.summaries.flows import graph_sites, models, rank_sites, recording, sites, terms, texts
from devlint.summaries.flows.faults import absences, departures, graphs, inference, statistics, writes
from devlint.summaries.flows.gradients import Gradients
from devlint.summaries.flows.ranks import Ranks
from devlint.summaries.flows.recording import Recorder
from devlint.summaries.flows.terms import Action, Fault, Flow
from devlint.summaries.python.classes import CONSTRUCTOR
from devlint.summaries.reports import Report, Verdict, position, unchanged

_GRAPHS, _RANKS = "graphs", "ranks"
_FARTHEST_CALLER = 3
"""In calls. Methods are matched by name, so each level more asks much more of a library."""


def _called(question: str) -> str:
    """Among the answers, it says that the function has a caller."""
    return f"{question} is called"


def check(program: Program, module: Module, starts: sites.Starts, report: Report) -> None:
    for name, flow in _flows(program, module, starts.of_graphs, _concerns_graphs):
        gradients = Gradients(flow)
        runs = models.idle_runs(gradients)
        kept = list(graphs.kept(gradients, runs))
        found = [*(fault for _, fault in kept), *statistics.faults(gradients)]
        found += inference.faults(gradients, runs, dict(kept)) if starts.judges_inference else ()
        _report(flow, name, _GRAPHS, found, report)
    for name, flow in _flows(program, module, starts.of_ranks, _concerns_ranks):
        ranks = Ranks(flow)
        found = [*absences.faults(ranks), *writes.faults(ranks), *departures.faults(ranks)]
        if any(not each.context.trace for each in ranks.common_collectives):  # No caller can keep a rank out.
            found = [each._replace(is_open=False, needs_caller=False) for each in found]
        _report(flow, name, _RANKS, found, report)


def _flows(
    program: Program, module: Module, names: Iterable[QualifiedName], follows: recording.Follows
) -> Iterator[tuple[QualifiedName, Flow]]:
    for name in sorted(names):
        function = units.function_called(module, name) if name else None
        if function or not name:
            yield name, recording.of(program, module, function, follows)


def _concerns_graphs(f: Recorder, function: Function, given: Arguments) -> bool:
    """It trains, or it may update a module's statistics, or run a model that is in eval mode."""
    is_own, root = f.own is not None and given.get(0) is f.own, f.flow.function
    text = function.masked
    if root and root.name in f.catalog.names("run_by_call"):
        return is_own or texts.is_short(text)
    if graph_sites.may_keep_or_freeze(text) or (f.context.loops and texts.is_short(text)):
        return True
    if graph_sites.trains(f.program, function):
        return True
    sources = terms.ancestors(f.flow.evaluations, lambda each: [models.bare(f.flow, each), *wholes(each)])
    is_given = not sources.keys().isdisjoint(models.bare(f.flow, each) for each in given.values)
    return is_given and Gradients(f.flow).is_off(f.context) is False


def _concerns_ranks(f: Recorder, function: Function, given: Arguments) -> bool:
    if recording.only_getters(f, function, given):
        return True
    if entering.on_rank(f, f.path):
        return False
    is_given_choice = any(type(each) is Either and scenarios.varies(f.program, each) for each in given.values)
    return is_given_choice or rank_sites.matters(f.program, function)


def _report(flow: Flow, name: QualifiedName, topic: str, found: list[Fault], report: Report) -> None:
    question = f"{topic} {flow.module.prefix}{'.'.join(name)}"
    if not name:
        report.answered.add(_called(question))
    elif any(each.is_open for each in found):
        _ask_callers(flow, name, question, report, 0)
    for each in found:
        cause, open_at = f"{position(each.cause)} {type(each.event).__name__}", question * each.is_open
        awaited = [Proviso("answered", _called(open_at))] * each.needs_caller
        report.verdicts.append(Verdict(each.event, cause, open_at, (*awaited, *unchanged(each.held_in))))


def _ask_callers(flow: Flow, name: QualifiedName, question: str, report: Report, distance: int) -> None:
    is_method = flow.function is not None and flow.function.owner is not None
    export = Export(name[0], name[1:2]) if is_method else Export(name[-1])
    export = export._replace(question=question, distance=distance)
    if export not in report.exported:
        report.exported.append(export)
        answer(flow.program, flow.module, export, report)


def answer(program: Program, module: Module, export: Export, report: Report) -> None:
    """If each call in this file rules the faults out, the question is answered. Otherwise it is passed on."""
    name = next((each for each in export.members if each != CONSTRUCTOR), export.name)
    rules_out, outline = _RULES_OUT[export.question.partition(" ")[0]], module.outline
    callers = {outline.function_at(at) for at in outline.uses(name, "(")}
    verdicts = []
    for caller in sorted(callers):
        if (flow := _of_caller(program, module, caller)) is None:
            continue
        calls = [rules_out(flow, each) for each in flow.actions.values() if _may_call(each, export, name)]
        verdicts += calls
        if caller and not all(calls) and export.distance + 1 < _FARTHEST_CALLER:
            _ask_callers(flow, caller, export.question, report, export.distance + 1)
    if verdicts:
        report.answered.add(export.question if all(verdicts) else _called(export.question))


def _of_caller(program: Program, module: Module, name: QualifiedName) -> Flow | None:
    def find() -> Flow | None:
        return dict(_flows(program, module, [name], recording.only_getters)).get(name)

    return program.once(("caller's flow", module, name), find)


def _may_call(action: Action, export: Export, name: str) -> bool:
    callee = action.term.callee.what if type(action.term.callee) is Defined else None
    if isinstance(callee, Function) and callee.owner and callee.owner.name != export.name:
        return False
    written, owner = next(iter(action.site.children), None), terms.receiver(action.term)
    is_foreign = any(terms.library_name(each) for _, each in options_of(owner or action.term.callee))
    return getattr(written, "name", "") == name and not action.context.trace and not is_foreign


def _may_need_no_graph(flow: Flow, call: Action) -> bool:
    gradients = Gradients(flow)
    if gradients.is_off(call.context) is not False or models.may_be_switched_off(flow):
        return True
    frozen = terms.ancestors(models.freezing(flow))
    is_frozen = any(models.bare(flow, each) in frozen for each in call.term.arguments.values)
    return is_frozen or call.term in gradients.differentiated


_RULES_OUT: dict[str, Callable[[Flow, Action], bool]] = {
    _GRAPHS: _may_need_no_graph,
    _RANKS: lambda flow, call: Ranks(flow).may_part(call.guard, call.context),
}
