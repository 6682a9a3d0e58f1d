"""Find the graphs that are kept from step to step."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from devlint.ir import nodes
from devlint.model.sites import Site, Step
from devlint.model.training import GraphKept
from devlint.summaries.core import guards
from devlint.summaries.core.values import Const, Pending, Value, name_of, options_of, wholes
from devlint.summaries.flows import models, terms
from devlint.summaries.flows.gradients import Gradients, Graph
from devlint.summaries.flows.terms import IN_PLACE, ITEMS, Context, Fault, Flow, Loop, Store

_EMPTIES = ("clear", "pop", "popleft")
_KEEP_ALL = (
    "<container>()",
    "builtins.list()",
    "builtins.dict()",
    "collections.defaultdict()",
    "collections.OrderedDict()",
)
_ONLY_READ = ("append", "float", "format", "len", "print")
_ENDS_STEP = ("step", "zero_grad")
_KEEPS_FOR_LATER = ("retain_graph", "create_graph")


class Addition(NamedTuple):
    store: Store
    graph: Graph
    written: Site | None
    """The expression that is added."""


def kept(gradients: Gradients, runs: Mapping[Value, models.Run]) -> Iterator[tuple[Value, Fault]]:
    """Each with the call that builds the graph."""
    flow = gradients.flow
    keywords = {name for each in gradients.backwards for name in each.term.arguments.keywords}
    # A graph that is retained on purpose is that of one step, whose parts a loop goes through.
    trained = gradients.trained if keywords.isdisjoint(_KEEPS_FOR_LATER) else ()
    reported: list[Value] = []
    for addition in additions(gradients, [*trained, *runs]):
        store, source = addition.store, terms.whole(addition.graph.source)
        holder, run = store.owner if store.name in (ITEMS, IN_PLACE) else store.new, runs.get(source)
        if holder in gradients.differentiated:
            continue
        if run and not models.reads_data(run) and (holder in gradients.returned or _is_in_self(flow, store)):
            continue
        if run and not run.evaluated_at and holder in _handed_on(gradients):
            continue
        # A total that is reported is the cause, wherever it is kept in turn.
        is_known = not terms.ancestors([store.new], gradients.operands).keys().isdisjoint(reported)
        if not is_known and _outlives_turn(gradients, addition, is_step=run is None):
            reported += [store.new] * (store.name not in (ITEMS, IN_PLACE))
            yield source, _fault(gradients, addition, is_backpropagated=run is None)


def _handed_on(gradients: Gradients) -> dict[Value, None]:
    """What is given to code that is not seen, which may differentiate it."""
    calls = (each.term for each in gradients.flow.actions.values() if not each.is_followed)
    unseen = (each for each in calls if not (gradients.operands(each) or name_of(each) in _ONLY_READ))
    return gradients.feeding(
        value for each in unseen if each.callee is not terms.TEXT for value in each.arguments.values
    )


def additions(gradients: Gradients, sources: list[Value]) -> Iterator[Addition]:
    graphs = gradients.graphs(sources) if sources else {}
    for store in (each for each in gradients.flow.stores if each.new in graphs):
        if _is_new_entry(store):
            store = store._replace(name=ITEMS)
        added = [(store.new, store.written)] if store.name in (ITEMS, IN_PLACE) else _added(gradients, store)
        for value, written in added:
            if value in graphs and graphs[value].is_sure and gradients.is_off(store.context) is not True:
                yield Addition(store, graphs[value], written)
                break


def _is_new_entry(store: Store) -> bool:
    """Its key in a dict counts the turns of the loop."""
    is_dict = type(store.owner) is Pending and store.owner.callee is terms.CONTAINER
    counted = terms.whole(store.name) if isinstance(store.name, Value) else None
    is_counter = counted and terms.library_name(counted) in ("builtins.range()", "builtins.enumerate()")
    return bool(
        is_dict and is_counter and store.context.loops and store.context.loops[-1].iterable == counted
    )


def _added(gradients: Gradients, store: Store) -> list[tuple[Value, Site | None]]:
    """If the new value is computed from the old, the operands that do not come of the old."""
    old = {each for _, each in options_of(store.old)} if store.old else set()
    tree = terms.ancestors([store.new], lambda each: () if each in old else gradients.operands(each))
    if old.isdisjoint(tree):
        return []
    carried = {each for each in old if type(each) is not Const}
    found: list[tuple[Value, Site | None]] = []
    pending = [store.new]
    for value in pending:  # The list grows.
        given = value.arguments if type(value) is Pending else None
        written = {each: given.sites.get(at) for at, each in enumerate(given.positional)} if given else {}
        for operand in () if value in old else gradients.operands(value):
            if not old.isdisjoint(terms.ancestors([operand], gradients.operands)):
                pending += [operand] * (operand not in pending)
            elif carried.isdisjoint(terms.ancestors([operand])):
                found.append((operand, written.get(operand)))
    return found


def _is_in_self(flow: Flow, store: Store) -> bool:
    owner = terms.whole(store.owner)
    return owner is flow.own or any(owner in each.attributes.values() for each in flow.consulted)


def _outlives_turn(gradients: Gradients, addition: Addition, *, is_step: bool) -> bool:
    """A loop, or the caller of a training step, makes a new graph and adds it, and nothing starts afresh."""
    flow, store = gradients.flow, addition.store
    owner = terms.whole(store.owner)
    if store.name == ITEMS and _may_be_bounded(flow, store):
        return False
    made = flow.actions.get(terms.whole(addition.graph.source))
    born = flow.runs.get(owner) or (flow.actions[owner].context if owner in flow.actions else None)
    afresh = [*_resets(gradients, store), *([born] if born else [])]
    left = [each.context.loops[-1:] for each in flow.breaks if not guards.without(each.guard, store.guard)]
    shared = [
        each for each in store.context.loops if made and each in made.context.loops and (each,) not in left
    ]
    growing = (each for each in shared if not each.is_short and all(each not in one.loops for one in afresh))
    if any(not is_step or _takes_steps(flow, each) for each in growing):
        return True
    return is_step and not afresh and _is_in_self(flow, store)


def _takes_steps(flow: Flow, loop: Loop) -> bool:
    """A loop over the micro-batches of one step has its optimizer's step after it."""
    has_word = flow.program.catalog.has_word
    steps = [each for each in flow.actions.values() if name_of(each.term) in _ENDS_STEP]
    if steps:
        return any(loop in each.context.loops for each in steps)
    sources = terms.ancestors([loop.iterable]) if loop.iterable else ()
    return not sources or any(has_word("loader", terms.called(each)) for each in sources)


def _resets(gradients: Gradients, store: Store) -> Iterator[Context]:
    holders = set(wholes(store.owner))
    for other in gradients.flow.stores:
        is_same = (other.owner, other.name) == (store.owner, store.name) and other.name not in (
            ITEMS,
            IN_PLACE,
        )
        is_around = other.old and any(each in holders for _, each in options_of(other.old))
        if other is not store and (is_same or is_around):
            is_carried = other.old in terms.ancestors([other.new], gradients.operands)
            yield from () if is_carried else (other.context,)
    for action in gradients.flow.actions.values():
        if name_of(action.term) in _EMPTIES and terms.receiver(action.term) in holders:
            yield action.context


def _may_be_bounded(flow: Flow, store: Store) -> bool:
    """Only a plain container is known to keep all that it is given."""
    owner = terms.whole(store.owner)
    if type(owner) is Pending and (owner is store.owner or not terms.class_of(owner)):
        return terms.library_name(owner) not in _KEEP_ALL
    module = store.context.function.outer.module if store.context.function else flow.module
    return "maxlen" in module.outline.masked


def _fault(gradients: Gradients, addition: Addition, *, is_backpropagated: bool) -> Fault:
    """If a callee keeps it, as a meter does, the fault is in the call that passes it."""
    store, made = addition.store, gradients.flow.actions.get(terms.whole(addition.graph.source))
    shared = {each.site for each in made.context.trace} if made else set()
    outer = [each for each in store.context.trace if each.site in shared]
    site, written = store.site, addition.written
    trace = [*outer, Step(made.site, "builds a graph")] if made else outer
    if inner := store.context.trace[len(outer) :]:
        site, written = inner[0].site, _passed(gradients, inner[0].site, addition.graph)
        trace.append(Step(store.site, "keeps it"))
    is_display = isinstance(written, (nodes.Sequence, nodes.Mapping, nodes.Comprehension))
    event = GraphKept(
        site=site,
        trace=tuple(trace),
        tensor=None if is_display else written,
        is_backpropagated=is_backpropagated,
    )
    return Fault(event, site, is_open=not is_backpropagated)


def _passed(gradients: Gradients, call: Site, graph: Graph) -> Site | None:
    graphs = gradients.graphs([graph.source])
    actions = gradients.flow.actions.values()
    given = next(each.term.arguments for each in actions if each.site is call and each.is_followed)
    found = [given.sites.get(at) for at, each in enumerate(given.positional) if each in graphs]
    found += [given.sites.get(key) for key, each in given.keywords.items() if each in graphs]
    return found[0] if len(found) == 1 else None
