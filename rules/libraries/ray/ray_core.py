"""Ray's cluster, tasks and actors.

Read in Ray 2.9.0 to 2.61.0 (_private/worker.py, _private/utils.py); never run.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from devlint.rule_api import Event, Site, Trace, Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_SWITCHES = ("RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO")
_FALL_BACK_TO_THE_CPU = ("tensorflow", "keras", "jax")
_MAY_BRING_A_GPU = ("resources", "runtime_env", "scheduling_strategy", "placement_group", "accelerator_type")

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


@dataclass(frozen=True)
class _Cluster:
    gpus: float | None
    site: Site
    has_own_environment: bool


@dataclass(frozen=True)
class _Remote:
    target: Value | None
    site: Site
    """The decorator, or the `.options` call that last spoke of GPUs."""
    gpus: float | None = 0
    """None if it is not known."""


@dataclass(frozen=True)
class _Actor:
    remote: _Remote
    build: Callable[[], Value]
    started_by: LibraryCall


@dataclass(frozen=True)
class _LiveActors:
    actors: tuple[tuple[Value, float], ...]


def number(call: LibraryCall, value: Value | None) -> float | None:
    known = call.usual(value)
    return known if isinstance(known, int | float) else None


def check_demand(call: LibraryCall, site: Site, terms: Terms) -> None:
    for cluster in call.kept(_Cluster):
        if cluster.gpus is not None and sum(gpus for _, gpus in terms) > cluster.gpus + 1e-6:
            trace = call.trace(None if site is call.site else "asks for the GPUs")
            asking = tuple(term for term in terms if term[1])
            call.emit(
                Overcommit(site=site, trace=trace, terms=asking, capacity=cluster.gpus, cluster=cluster.site)
            )


def run_in_worker(
    call: LibraryCall,
    job: Callable[[], object],
    gpus: float | None,
    site: Site,
    what: str,
    request: str,
    started_by: LibraryCall | None = None,
) -> None:
    uses = call.run_elsewhere(job, "" if gpus == 0 else None, started_by)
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


@model("ray.Remote.remote")
def submit(call: LibraryCall) -> Value | None:
    for remote in call.kept(_Remote, call.receiver)[:1]:
        target = remote.target
        if target is None:
            break
        is_actor = call.is_class(target)
        live = [
            actor
            for kept in call.kept(_LiveActors)[:1]
            for actor in kept.actors
            if call.is_referenced(actor[0], after_statement=is_actor)
        ]
        if remote.gpus and not (is_actor and call.in_unsure_turn):
            others = (f"{len(live)} live actor{'s' * (len(live) != 1)}", sum(gpus for _, gpus in live))
            check_demand(
                call, remote.site, (others, ("this actor" if is_actor else "this task", remote.gpus))
            )
        actor = _Actor(remote, partial(call.forward_to, target), call)
        run_in_worker(
            call, actor.build, remote.gpus, remote.site, "actor" if is_actor else "task", "num_gpus=1"
        )
        if is_actor:
            handle = call.make("ray.Actor", actor)
            if remote.gpus and not call.in_unsure_turn:
                call.keep(_LiveActors((*live, (handle, remote.gpus))))
            return handle
    return None


@model("ray.Actor.*.remote", "ray.kill")
def use_actor(call: LibraryCall) -> None:
    name = call.name.split(".")[-2]
    handle = call.get(0) if call.name == "ray.kill" else call.owner_of(call.receiver)
    if call.name == "ray.kill" or name == "__ray_terminate__":
        known = bool(handle and call.kept(_Actor, handle))
        actors = (actor for kept in call.kept(_LiveActors)[:1] for actor in kept.actors)
        call.keep(_LiveActors(tuple(actor for actor in actors if known and actor[0] is not handle)))
        return
    for actor in call.kept(_Actor, handle) if handle else ():

        def job(actor: _Actor = actor) -> None:
            if method := call.method_of(actor.build(), name):
                call.forward_to(method)

        run_in_worker(
            call, job, actor.remote.gpus, actor.remote.site, "actor", "num_gpus=1", actor.started_by
        )
