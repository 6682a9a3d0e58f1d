"""Library calls that run the program's code in workers, as the facts describe them."""

from typing import TYPE_CHECKING

from msgspec import Struct, field

from devlint.index.effects import ACTS
from devlint.model.events import ContextOption, Event
from devlint.model.facts import CONTEXT, Argument, LauncherFact
from devlint.model.sites import Site
from devlint.model.values import NONE, Arguments, Cell, Const, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, sequence
from devlint.walk.core.objects import Instance, Partial
from devlint.walk.core.slots import Note
from devlint.walk.external import commands, conditions, workers
from devlint.walk.process import milestones, placement, start_methods
from devlint.walk.process.start_methods import Spawns
from devlint.walk.python import attributes, calls, loops
from devlint.walk.ranks import groups

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


class _Launch(Struct):
    fact: LauncherFact
    call: Arguments
    site: Site
    provisional: list[Event] = field(default_factory=list)
    """The events of starting the workers where it was built. They count only if no iteration is seen."""
    started_in: set[int] = field(default_factory=set)


_WAITING = Note[_Launch]("starts on iteration", ACTS)


def call(w: "Walker", fact: LauncherFact, arguments: Arguments, made: Cell) -> None:
    launch = _Launch(fact, arguments, made.site if isinstance(made, Instance) else arguments.site)
    if fact.starts_on == "call":
        if (
            conditions.when_it_applies(w, fact, arguments, lambda: _start(w, launch, launch.site) or NONE)
            is None
        ):
            workers.run_afresh(w, launch.site, lambda: _job(w, launch, launch.site, in_worker=True))
        return
    _WAITING.put(w.store, made, launch)
    before, spawned = len(w.deferred), w.part(Spawns).method
    if not w.mode.reimports_script:
        with w.aside():
            _start(w, launch, launch.site, provisional=True)
    launch.provisional, w.part(Spawns).method = w.deferred[before:], spawned


def start_on_iteration(w: "Walker", loader: Cell, site: Site) -> None:
    for launch in _WAITING.kept(w.store, loader):
        for event in launch.provisional:
            event.withdrawn = True
        persists = constant(w, _given(w, launch, launch.fact.persistent))
        state = hash(w.process.id if persists else (len(w.process.milestones.slots), w.process.id, site))
        if state not in launch.started_in:
            launch.started_in.add(state)
            _start(w, launch, site)


def _given(w: "Walker", launch: _Launch, where: Argument | None) -> Value | None:
    own = conditions.argument(w, launch.call, where)
    return own if own or launch.fact.methods else conditions.argument_of_receiver(w, launch.call, where)


def _start(w: "Walker", launch: _Launch, site: Site, provisional: bool = False) -> Value | None:
    fact = launch.fact
    if fact.command:
        applies = fact.command_when is None or constant(
            w, conditions.holds(w, fact.command_when, launch.call)
        )
        commands.run_library_command(w, fact.command if applies else fact.label, launch.call, fact.needs)
        return None

    def with_workers() -> None:
        w.each(
            _method(w, launch, site),
            lambda method: _run_workers(w, launch, start_methods.name_of(w, method), site, provisional),
        )

    def with_count(count: Value) -> None:
        if _has_workers(w, fact, count):
            is_zero_possible = isinstance(count, Unknown) and fact.count_default == 0
            w.decide(count if is_zero_possible else Const(True), with_workers)
        elif fact.methods and not launch.call.name.startswith(fact.library) and fact.functions:
            workers.run_unplaced(
                w, _given(w, launch, fact.functions[0]) or NONE, site
            )  # It may be anyone's `map`.
        elif not provisional:
            _job(w, launch, site, in_worker=False)

    return w.each(_given(w, launch, fact.count) or NONE, with_count)


def _has_workers(w: "Walker", fact: LauncherFact, count: Value) -> bool:
    number = constant(w, count)
    if isinstance(count, Const) and number is None:
        number = fact.count_default
        if number is None:
            return True
    if isinstance(count, Unknown) and number is None:
        if not fact.data_workers:
            return True
        # Code that needs its data workers off often takes their number from outside, with a default of none.
        number = count.example.value if count.example else None
        if count.example is None:
            return count.type == "int"
    return isinstance(number, int) and (number < 0 or number >= fact.count_minimum)


def _method(w: "Walker", launch: _Launch, site: Site) -> Value:
    fact = launch.fact
    chosen = _given(w, launch, fact.start_method_argument)
    if chosen is None and fact.start_method_argument and launch.call.more_keywords:
        return w.unknown()
    if fact.start_method != "default" and (
        chosen is None or (isinstance(chosen, Const) and chosen.value is None)
    ):
        default = Const(fact.start_method)
        return start_methods.current(w, fact.start_method_of, default) if fact.start_method_of else default
    return start_methods.of_context(w, chosen, start_methods.STANDARD, site, f"the {fact.label}")


def _run_workers(w: "Walker", launch: _Launch, method: str | None, site: Site, provisional: bool) -> None:
    fact = launch.fact
    keyword = fact.start_method_argument.keyword if fact.start_method_argument else None
    count = launch.call.site_of(fact.count.position, fact.count.keyword) if fact.count else None
    may_be_zero = count if count and fact.count_default == 0 and not count.is_literal else None
    chosen = ContextOption(launch.call.site, None, keyword, "name", count=may_be_zero)
    option = chosen if keyword and fact.spawns_by_argument else None
    refusal = None if option else f"{fact.label} takes no start method"
    origin = workers.Origin(launch.site, fact.label, option, fact.data_workers, fact.needs, refusal)
    birth = workers.start(w, origin, method, site)
    if birth.event:
        follows_default = fact.start_method == "default"
        birth.event.default_set_by = start_methods.STANDARD if follows_default else fact.start_method_of
    places = (*fact.functions, fact.initializer, fact.arguments, fact.keywords, fact.dataset)
    handed = [value for where in places if (value := _given(w, launch, where)) is not None]
    sends_from_card = False

    def job() -> None:
        nonlocal sends_from_card
        batch = _job(w, launch, launch.site, in_worker=True)
        sends_from_card = batch is not None and placement.is_surely_on_card(w, batch)

    workers.work(w, birth, launch.site, job, handed)
    if sends_from_card and not provisional:
        milestones.start_cuda(w, CONTEXT, site, f"receiving a batch from the {fact.label}'s workers")


def _job(w: "Walker", launch: _Launch, site: Site, in_worker: bool) -> Value | None:
    """Returns the batch, if the workers make batches."""
    fact = launch.fact
    if in_worker and (initializer := _given(w, launch, fact.initializer)) is not None:
        calls.call(w, initializer, Arguments(site, [w.unknown("int")]))
    item = None
    if (dataset := _given(w, launch, fact.dataset)) is not None:
        item = w.each(dataset, lambda each: _read_dataset(w, each, site))
    batch = item
    for position, where in enumerate(fact.functions):
        if (function := _given(w, launch, where)) is None:
            continue
        if position == 0 and fact.arguments:
            count = _given(w, launch, fact.count)
            arguments = Arguments(site, [groups.worker_number(w, count)] if fact.passes_index else [])
            calls.spread(w, arguments, _given(w, launch, fact.arguments) or sequence(w, "tuple", ()))
        elif position == 0 and fact.pins:
            arguments = Arguments(site, [sequence(w, "list", [item or w.unknown()], complete=False)])
        else:
            arguments = Arguments(site, [w.unknown()], more_positional=True, more_keywords=True)
        if position == 0 and (keywords := _given(w, launch, fact.keywords)) is not None:
            calls.spread_keywords(w, arguments, keywords)
        if in_worker or not fact.data_workers or position == 0:
            result = calls.call(w, function, arguments)
            batch = result if position == 0 and function is not NONE else batch
    receiver = launch.call.receiver
    if fact.runs_receiver and receiver is not None and (kind := placement.device_of(w, receiver)):
        placement.operate(w, kind, site, fact.label)
    return batch if fact.pins else None


def _read_dataset(w: "Walker", dataset: Value, site: Site) -> Value:
    """One item."""
    if isinstance(dataset, Instance) and not attributes.find_method(w, dataset, "__getitem__"):
        streamed = loops.iterate(w, dataset, site)
        if attributes.find_method(w, dataset, "__iter__"):
            return loops.sample(w, streamed)
    if isinstance(dataset, Sequence):
        for item in containers.known_items(w, dataset).values[:2]:
            if isinstance(item, Unknown) and len(item.carries) == 1 and isinstance(item.carries[0], Partial):
                with w.aside():  # A delayed call, which may get a worker of its own.
                    calls.call(w, item.carries[0], Arguments(site))
        return loops.sample(w, containers.known_items(w, dataset))
    return attributes.item(w, dataset, w.unknown("int"), site)
