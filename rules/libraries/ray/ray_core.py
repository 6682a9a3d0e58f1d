"""Ray's cluster, tasks and actors.

Read in Ray 2.9.0 to 2.61.0 (_private/worker.py, _private/utils.py); never run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from devlint.rule_api import Event, Site, Trace, Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_SWITCHES = ("RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO")
_FALL_BACK_TO_THE_CPU = ("tensorflow", "keras", "jax")
_MAY_BRING_A_GPU = ("resources", "runtime_env", "scheduling_strategy", "placement_group", "accelerator_type")
_ROUNDING = 1e-6

Terms = tuple[tuple[str, float], ...]
"""A sum of GPUs: what asks, and for how many."""


@dataclass(eq=False, kw_only=True)
class Overcommit(Event):
    terms: Terms
    capacity: float
    cluster: Site


@dataclass(eq=False, kw_only=True)
class UnrequestedGpu(Event):
    what: str
    use: Trace
    request: str
    """How this kind of work asks for a GPU."""
    is_hidden: bool
    """This release hides every card from it."""


class _Cluster(Struct, frozen=True):
    gpus: float | None
    site: Site
    has_own_environment: bool


class _Remote(Struct, frozen=True):
    target: Value | None
    site: Site
    """The decorator, or the `.options` call that last spoke of GPUs."""
    gpus: float | None = 0
    """None if it is not known."""


class _Actor(Struct, frozen=True):
    remote: _Remote
    build: Callable[[], Value]
    started_by: LibraryCall


class _LiveActors(Struct, frozen=True):
    actors: tuple[tuple[Value, float], ...]


class _Queued(Struct, frozen=True):
    """Work that fits the cluster, but not beside the actors that were live. It runs once enough end."""

    event: Overcommit
    gpus: float
    actors: tuple[tuple[Value, float], ...]


class _Queue(Struct, frozen=True):
    """The work that the program has not yet waited for."""

    work: tuple[_Queued, ...]


def number(call: LibraryCall, value: Value | None) -> float | None:
    known = call.usual(value)
    return known if isinstance(known, int | float) else None


def check_demand(call: LibraryCall, site: Site, terms: Terms) -> None:
    for event in _overcommits(call, site, terms):
        call.emit(event)


def _overcommits(call: LibraryCall, site: Site, terms: Terms) -> Iterator[Overcommit]:
    for cluster in call.kept(_Cluster):
        if cluster.gpus is not None and sum(gpus for _, gpus in terms) > cluster.gpus + _ROUNDING:
            trace = call.trace(None if site is call.site else "asks for the GPUs")
            asking = tuple(term for term in terms if term[1])
            yield Overcommit(
                site=site, trace=trace, terms=asking, capacity=cluster.gpus, cluster=cluster.site
            )


def _queue(call: LibraryCall) -> list[_Queued]:
    return [each for queue in call.kept(_Queue) for each in queue.work]


def _live_actors(call: LibraryCall, *, after_statement: bool = False) -> list[tuple[Value, float]]:
    actors = (actor for kept in call.kept(_LiveActors)[:1] for actor in kept.actors)
    return [actor for actor in actors if call.is_referenced(actor[0], after_statement=after_statement)]


def _schedule(call: LibraryCall) -> None:
    """Start the queued work for which there is room by now."""
    if queue := _queue(call):
        live = [handle for handle, _ in _live_actors(call)]
        for work in queue:
            taken = sum(gpus for handle, gpus in work.actors if any(handle is each for each in live))
            work.event.withdrawn |= taken + work.gpus <= work.event.capacity + _ROUNDING


def _end_actor(call: LibraryCall, handle: Value | None) -> None:
    """A handle that is not known may be any actor's."""
    known = bool(handle and call.kept(_Actor, handle))
    actors = (actor for kept in call.kept(_LiveActors)[:1] for actor in kept.actors)
    call.keep(_LiveActors(tuple(actor for actor in actors if known and actor[0] is not handle)))
    _schedule(call)


def run_in_worker(
    call: LibraryCall,
    job: Callable[[], object],
    gpus: float | None,
    site: Site,
    what: str,
    request: str,
    started_by: LibraryCall | None = None,
) -> None:
    gets_tensor = gpus == 0 and call.method == "remote" and _sends_tensor(call)
    uses = call.run_elsewhere(job, "" if gpus == 0 else None, started_by, gets_tensor=gets_tensor)
    if any(map(call.variable, _SWITCHES)) or any(
        cluster.has_own_environment for cluster in call.kept(_Cluster)
    ):
        return
    use = next((each for each in uses if each.is_certain and each.library not in _FALL_BACK_TO_THE_CPU), None)
    if use and gpus == 0:
        hidden = call.release_is("ray", "<2.56")
        call.emit(
            UnrequestedGpu(site=site, trace=(), what=what, use=use.trace, request=request, is_hidden=hidden)
        )


@model("ray.init", "ray.shutdown")
def cluster(call: LibraryCall) -> None:
    if call.name == "ray.shutdown":
        call.keep(None, kind=_Cluster)
        call.keep(None, kind=_LiveActors)
        call.keep(None, kind=_Queue)
    elif not call.kept(_Cluster):
        address = call.get(0, "address")
        is_local = (
            address is None
            or call.constant(address) == "local"
            or all(each.type == "NoneType" for each in call.shapes(address))
        )
        capacity = (
            call.constant(call.get(None, "num_gpus"))
            if is_local and not call.variable("RAY_ADDRESS")
            else None
        )
        custom = call.get(None, "runtime_env") is not None or bool(
            call.constant(call.get(None, "local_mode"))
        )
        if is_local:  # The cluster's processes inherit the environment.
            call.run_elsewhere(lambda: None)
        call.keep(_Cluster(capacity if isinstance(capacity, int | float) else None, call.site, custom))


@model(
    "ray.remote",
    "ray.Remote",
    "ray.Remote.options",
    triggers=(Trigger(("ray",), r"\.remote\(|@[\w.]*remote\b"),),
)
def declare(call: LibraryCall) -> Value:
    remote = next(iter(call.kept(_Remote, call.receiver)), None) if call.name != "ray.remote" else None
    remote = remote or _Remote(None, call.site)
    given = call.arguments
    if "get_if_exists" in given.keywords:
        remote = replace(remote, gpus=None)
    elif "num_gpus" in given.keywords:
        remote = replace(remote, gpus=number(call, given.keywords["num_gpus"]), site=call.site)
    elif given.more_keywords or (
        remote.gpus == 0 and any(name in given.keywords for name in _MAY_BRING_A_GPU)
    ):
        remote = replace(remote, gpus=None)
    return call.make("ray.Remote", replace(remote, target=remote.target or call.get(0)))


def _sends_tensor(call: LibraryCall) -> bool:
    """Only torch's tensors count: those of TensorFlow and JAX are pickled as arrays on the host."""
    given = [*call.arguments.positional, *call.arguments.keywords.values()]
    stored = (call.built_with(each, "ray.put") for each in given)
    values = [*given, *(each for put in stored if put for each in put.positional)]
    return any(map(call.is_on_card, values)) and call.reached("torch.init") is not None


@model("ray.Remote.remote")
def submit(call: LibraryCall) -> Value | None:
    remote = next(iter(call.kept(_Remote, call.receiver)), None)
    if remote is None or remote.target is None:
        return None
    is_actor = call.is_class(remote.target)
    what = "actor" if is_actor else "task"
    actor = _Actor(remote, partial(call.forward_to, remote.target), call)
    result = call.make("ray.Actor", actor) if is_actor else call.result
    live = _live_actors(call, after_statement=is_actor)
    _schedule(call)
    if remote.gpus and not (is_actor and call.in_unsure_turn):
        others = (f"{len(live)} live actor{'s' * (len(live) != 1)}", sum(gpus for _, gpus in live))
        for event in _overcommits(call, remote.site, (others, (f"this {what}", remote.gpus))):
            queued = _Queued(event, remote.gpus, tuple(live))
            call.defer(event)
            call.keep(queued, result)
            call.keep(_Queue((*_queue(call), queued)))
    run_in_worker(call, actor.build, remote.gpus, remote.site, what, "num_gpus=1")
    if is_actor and remote.gpus and not call.in_unsure_turn:
        call.keep(_LiveActors((*live, (result, remote.gpus))))
    return result if is_actor else None


@model("ray.get", "ray.wait")
def wait(call: LibraryCall) -> None:
    """Once the program waits for queued work, it never gets to end an actor."""
    _schedule(call)
    if call.name == "ray.get" and call.get(None, "timeout") is None and (queue := _queue(call)):
        references = call.items(call.get(0, "object_refs")) or [call.get(0, "object_refs") or call.result]
        awaited = [work for each in references for work in call.kept(_Queued, each)]
        call.keep(_Queue(tuple(work for work in queue if work not in awaited)))


class _Exited(Struct, frozen=True):
    """The actor that this process runs has ended itself."""


@model("ray.actor.exit_actor")
def exit_actor(call: LibraryCall) -> None:
    call.keep(_Exited())


@model("ray.kill")
def kill(call: LibraryCall) -> None:
    _end_actor(call, call.get(0, "actor"))


@model("ray.Actor.*.remote")
def use_actor(call: LibraryCall) -> None:
    name, handle = call.name.split(".")[-2], call.owner_of(call.receiver)
    has_ended = name == "__ray_terminate__"
    for queued in call.kept(_Queued, handle) if handle else ():
        call.keep(queued, call.result)
    for actor in call.kept(_Actor, handle) if handle and not has_ended else ():

        def job(actor: _Actor = actor) -> None:
            nonlocal has_ended
            if method := call.method_of(actor.build(), name):
                call.forward_to(method)
            has_ended |= bool(actor.remote.gpus and call.kept(_Exited))

        remote = actor.remote
        run_in_worker(call, job, remote.gpus, remote.site, "actor", "num_gpus=1", actor.started_by)
    if has_ended:
        _end_actor(call, handle)
