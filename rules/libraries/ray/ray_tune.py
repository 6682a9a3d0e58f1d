"""Ray Tune and Ray Train.

Read in Ray 2.61.0 (air/config.py, tune/trainable/util.py, tune/experiment/trial.py); never run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from devlint.rule_api import Site, Trigger, Value, model

from .ray_core import Terms, check_demand, number, run_in_worker
from .ray_rllib import trial_demand

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_TUNERS = ("ray.tune.Tuner", "ray.tune.tuner.Tuner")


class _Trainable(Struct, frozen=True):
    target: Value | None
    gpus: float | None = 0
    site: Site | None = None


class _Demand(Struct, frozen=True):
    site: Site
    terms: Terms


def _gpus(call: LibraryCall, resources: Value | None) -> float | None:
    entries = call.entries(resources)
    if entries is None:
        return None
    asked = entries.get("gpu") or entries.get("GPU")
    return 0 if asked is None else number(call, asked)


def _trainable(call: LibraryCall, value: Value | None) -> _Trainable:
    return next(iter(call.kept(_Trainable, value) if value else ()), _Trainable(value))


@model("ray.*.ScalingConfig", triggers=(Trigger(("ScalingConfig",)),))
def scaling_config(call: LibraryCall) -> None:
    workers, per_worker = call.get(None, "num_workers"), call.get(None, "resources_per_worker")
    bounds = call.items(workers)
    count = 1 if workers is None else number(call, bounds[0] if bounds else workers) or 0
    entries = {} if per_worker is None else call.entries(per_worker)
    if entries is None or not call.usual(call.get(None, "use_gpu")) or call.arguments.more_keywords:
        return
    each = (number(call, entries["GPU"]) or 0) if "GPU" in entries else 1
    call.keep(_Demand(call.site, ((f"{count:g} workers with {each:g} each", count * each),)), call.result)


@model("ray.train.*Trainer")
def trainer(call: LibraryCall) -> None:
    scaling, loop = call.get(None, "scaling_config"), call.get(0, "train_loop_per_worker")
    for demand in call.kept(_Demand, scaling) if scaling else ():
        call.keep(demand, call.result)
    if loop is not None:
        call.run_elsewhere(lambda: call.call(loop))


@model("ray.train.*Trainer().fit", *(f"{tuner}().fit" for tuner in _TUNERS))
def fit(call: LibraryCall) -> None:
    for demand in call.kept(_Demand, call.receiver):
        check_demand(call, demand.site, demand.terms)


@model("ray.tune.with_resources", "ray.tune.with_parameters")
def wrap(call: LibraryCall) -> Value:
    trainable = _trainable(call, call.get(0, "trainable"))
    if call.name.endswith("resources"):
        trainable = replace(trainable, gpus=_gpus(call, call.get(1, "resources")), site=call.site)
    return call.make("ray.Trainable", trainable)


@model("ray.tune.run", *_TUNERS, triggers=(Trigger(("ray",), r"\b(?:tune\.run|Tuner)\("),))
def tune(call: LibraryCall) -> None:
    given = call.get(0, "trainable") or call.get(0, "run_or_experiment")
    trainable = _trainable(call, given)
    if (resources := call.get(None, "resources_per_trial")) is not None:
        trainable = replace(trainable, gpus=_gpus(call, resources), site=call.site)
    elif call.arguments.more_keywords:
        trainable = replace(trainable, gpus=None)
    demands = call.kept(_Demand, given) if given and call.get(None, "param_space") is None else []
    if trainable.site:
        demands = [_Demand(trainable.site, (("one trial", trainable.gpus or 0),))]
    elif found := trial_demand(
        call, trainable.target, call.get(None, "config") or call.get(None, "param_space")
    ):
        demands = [_Demand(*found)]
    for demand in demands:
        check_demand(call, demand.site, demand.terms)
        call.keep(demand, call.result)
    target = trainable.target
    if target is not None and call.is_project_code(target):
        asks_itself = call.is_class(target) and (
            call.assigned(target, "default_resource_request") or "rllib" in call.base_of(target)
        )
        request = (
            'resources_per_trial={"gpu": 1}'
            if call.name.endswith("run")
            else 'tune.with_resources(trainable, {"gpu": 1})'
        )
        run_in_worker(
            call,
            lambda: _run_trial(call, target),
            None if asks_itself else trainable.gpus,
            call.site,
            "trainable",
            request,
        )


def _run_trial(call: LibraryCall, target: Value) -> None:
    instance = call.call(target)
    for name in ("setup", "step") if call.is_class(target) else ():
        if method := call.method_of(instance, name):
            call.call(method)
