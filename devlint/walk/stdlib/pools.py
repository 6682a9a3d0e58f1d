"""Processes, pools and executors."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace

from devlint.index.effects import ACTS
from devlint.model.events import ContextOption, Event
from devlint.model.sites import Site
from devlint.model.values import MISSING, NONE, Arguments, Cell, Const, Held, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import sequence
from devlint.walk.core.objects import Instance
from devlint.walk.core.slots import Note
from devlint.walk.core.tables import Table
from devlint.walk.external import workers
from devlint.walk.process import start_methods
from devlint.walk.python import attributes, calls, loops
from devlint.walk.stdlib.concurrency import context_of

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_PROCESS, _POOL, _EXECUTOR = (
    "multiprocessing.Process",
    "multiprocessing.Pool",
    "concurrent.futures.ProcessPoolExecutor",
)
_POOL_NAMES = (_POOL, "multiprocessing.pool.Pool")
_EXECUTOR_NAMES = (_EXECUTOR, "concurrent.futures.process.ProcessPoolExecutor")
_PROCESS_NAMES = (_PROCESS, "multiprocessing.context.Process")
_POOL_METHODS = [
    "map",
    "map_async",
    "imap",
    "imap_unordered",
    "starmap",
    "starmap_async",
    "apply",
    "apply_async",
    "amap",
    "uimap",
    "pipe",
    "apipe",
]


class _Built(Struct):
    call: Arguments
    origin: workers.Origin
    method: Value | None
    """The start method. None if the default context decides it."""
    initializer: Value | None = None
    initargs: Value | None = None
    provisional: list[Event] = field(default_factory=list)


_BUILT = Note[_Built]("built", ACTS)
_BIRTH = Note[workers.Birth]("birth")


def _build(
    w: "Walker", call: Arguments, name: str, label: str, option: ContextOption, method: Value | None
) -> tuple[Cell, _Built]:
    made = call.builds
    if made is None:
        made = w.unknown("object")
        made.name = f"{name}()"
    site = made.site if isinstance(made, Instance) else call.site
    origin = workers.Origin(site, label, replace(option, module=call.family))
    if call.family != start_methods.STANDARD and not call.name.startswith(call.family):
        origin = replace(origin, cannot_spawn="this pool takes no start method", start_method_from="nowhere")
    elif isinstance(made, Instance) and option.constructor:
        refusal = "its class takes the start method from its base class"
        origin = replace(origin, cannot_spawn=refusal, start_method_from="base class")
    built = _Built(call, origin, method)
    _BUILT.put(w.store, made, built)
    return made, built


def _start(w: "Walker", owner: Cell, built: _Built, site: Site) -> None:
    """Start the workers, unless they are running."""

    def with_method(method: Value) -> None:
        birth = workers.start(w, built.origin, start_methods.name_of(w, method), site)
        _BIRTH.put(w.store, owner, birth)
        if built.initializer is not None:
            workers.work(w, birth, built.call.site, lambda: _initialize(w, built), _initializer_values(built))

    if w.store.get(owner, _BIRTH) is MISSING:
        label = f"starting the {built.origin.label}"
        w.each(built.method or start_methods.fix_default(w, built.call.family, site, label), with_method)


def _births(w: "Walker", owner: Cell) -> Iterator[workers.Birth]:
    """Each way in which the workers can have started, with its path assumed while the caller looks at it."""
    for _, state in w.cases(owner.slots.get(_BIRTH, MISSING)):
        if isinstance(state, Held) and isinstance(state.content, workers.Birth):
            yield state.content


def _initializer_values(built: _Built) -> list[Value]:
    return [value for value in (built.initializer, built.initargs) if value is not None]


def _initialize(w: "Walker", built: _Built) -> None:
    if built.initializer is not None:
        arguments = Arguments(built.call.site)
        if built.initargs is not None:
            calls.spread(w, arguments, built.initargs)
        calls.call(w, built.initializer, arguments)


@native(*_POOL_NAMES)
def _pool(w: "Walker", call: Arguments) -> Value:
    context = context_of(call) or call.get(4, "context")
    is_hidden = context is None and call.more_keywords and call.builds is not None
    method = (
        w.unknown() if is_hidden else start_methods.of_context(w, context, call.family, call.site, "Pool()")
    )
    option = ContextOption(call.site, keyword="context") if call.builds else ContextOption(call.site, "Pool")
    made, built = _build(w, call, _POOL, "pool", option, method)
    built.initializer, built.initargs = call.get(1, "initializer"), call.get(2, "initargs")
    _start(w, made, built, built.origin.site)
    return made


@native(*_EXECUTOR_NAMES)
def _executor(w: "Walker", call: Arguments) -> Value:
    context = call.get(1, "mp_context")
    limit = call.keywords.get("max_tasks_per_child")
    if context is None and limit is not None and not (isinstance(limit, Const) and limit.value is None):
        context = Const("spawn")
    elif context is None and call.may_hide(1):
        context = w.unknown()
    method = start_methods.of_context(w, context, call.family, call.site, "ProcessPoolExecutor()")
    made, built = _build(
        w, call, _EXECUTOR, "executor", ContextOption(call.site, keyword="mp_context"), method
    )
    built.initializer, built.initargs = call.get(2, "initializer"), call.get(3, "initargs")
    return made


@native(workers.LIBRARY_EXECUTOR)
def _library_executor(w: "Walker", call: Arguments) -> Value:
    """It takes an initializer and its arguments, and then one keyword: the library's own for a context."""
    ((keyword, context),) = call.keywords.items()
    method = start_methods.of_context(w, context, call.family, call.site, "the pool")
    made, built = _build(w, call, _EXECUTOR, "pool", ContextOption(call.site, keyword=keyword), method)
    built.initializer, built.initargs = (None if each is NONE else each for each in call.positional)
    return made


@native(
    *(f"{pool}().{method}" for pool in _POOL_NAMES for method in _POOL_METHODS),
    *(f"{executor}().{method}" for executor in _EXECUTOR_NAMES for method in ("map", "submit")),
)
def _give_task(w: "Walker", call: Arguments) -> Value | None:
    pool, function = call.receiver, call.get(0, "func") or call.keywords.get("fn")
    built = next(iter(_BUILT.kept(w.store, pool)), None) if isinstance(pool, Cell) else None
    if built is None or function is None or not isinstance(pool, Cell):
        return None
    task = task_arguments(w, replace(call, family=built.call.family))
    _start(w, pool, built, call.site)

    def job() -> None:
        _initialize(w, built)
        calls.call(w, function, task)

    for birth in _births(w, pool):
        workers.hand_over(w, birth, call.site, [function, *task.positional, *task.keywords.values()])
        workers.work(w, birth, call.site, job)
    return w.unknown()


def task_arguments(w: "Walker", call: Arguments) -> Arguments:
    """The arguments that one task gets from a pool's or an executor's method."""
    method = call.name.rpartition(".")[2]
    task = Arguments(call.site)
    if method == "submit":
        return Arguments(
            call.site, call.positional[1:], call.keywords, {}, call.more_positional, call.more_keywords
        )
    if "apply" in method:
        calls.spread(w, task, call.get(1, "args") or sequence(w, "tuple", ()))
        calls.spread_keywords(w, task, call.get(2, "kwds") or containers.new_mapping(w, None))
        return task
    several = "Executor" in call.name or method in ("amap", "uimap")
    iterables = call.positional[1:] if several else [call.get(1, "iterable") or w.unknown()]
    for iterable in iterables:
        item = loops.sample(w, loops.iterate(w, iterable, call.site))
        if method.startswith("starmap"):
            calls.spread(w, task, item)
        else:
            task.positional.append(item)
    task.more_positional |= call.more_positional or call.family != start_methods.STANDARD
    return task


@native("*.run_in_executor")
def _run_in_executor(w: "Walker", call: Arguments) -> Value | None:
    if len(call.positional) < 2:
        return None
    submit = attributes.get(w, call.positional[0], "submit", call.site)
    return calls.call(w, submit, Arguments(call.site, call.positional[1:]))


@native(*_PROCESS_NAMES)
def _process(w: "Walker", call: Arguments) -> Value:
    context = context_of(call) or _context_of_base(call)
    method = context and start_methods.of_context(w, context, call.family, call.site, "Process()")
    made, built = _build(w, call, _PROCESS, "process", ContextOption(call.site, "Process"), method)
    if call.get(1, "target") is not None:  # The target counts as called even if no start is seen.
        before = len(w.deferred)
        workers.work(w, workers.snapshot(w), call.site, lambda: _call_target(w, call, call.site))
        built.provisional = w.deferred[before:]
    return made


def _context_of_base(call: Arguments) -> Value | None:
    base = call.builds.cls.library_base if isinstance(call.builds, Instance) else None
    return context_of(Arguments(call.site, receiver=base.receiver)) if base else None


@native(*(f"{name}().start" for name in _PROCESS_NAMES))
def _start_process(w: "Walker", call: Arguments) -> Value:
    child = call.receiver
    if isinstance(child, Instance) and _BUILT not in child.slots:
        _process(w, Arguments(child.site, builds=child, family=call.family))
    if not isinstance(child, Cell) or w.store.get(child, _BIRTH) is not MISSING:
        return NONE
    for built in _BUILT.kept(w.store, child)[:1]:
        for event in built.provisional:
            event.withdrawn = True
        _start(w, child, built, call.site)
        given = (built.call.get(1, "target"), built.call.get(3, "args"), built.call.get(4, "kwargs"))
        handed = [
            value for value in (*given, child if isinstance(child, Instance) else None) if value is not None
        ]
        for birth in _births(w, child):
            workers.work(w, birth, call.site, partial(run_target, w, child, built.call, call.site), handed)
    return NONE


def run_target(w: "Walker", owner: Cell, built: Arguments | None, site: Site) -> None:
    """What a process or a thread does when it is started."""
    if isinstance(owner, Instance) and (run := attributes.find_method(w, owner, "run")):
        calls.call(w, run, Arguments(site))
    elif built is not None:
        _call_target(w, built, site)


def _call_target(w: "Walker", built: Arguments, site: Site) -> None:
    arguments = Arguments(site, more_positional=built.more_keywords)
    if (positional := built.get(3, "args")) is not None:
        calls.spread(w, arguments, positional)
    calls.spread_keywords(w, arguments, built.get(4, "kwargs") or containers.new_mapping(w, None))
    calls.call(w, built.get(1, "target") or NONE, arguments)
