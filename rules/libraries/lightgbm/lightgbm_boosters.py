"""How long a LightGBM booster keeps its OpenCL context. Run on lightgbm 4.7.0 with a CPU OpenCL driver."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Event, Site, Trace, Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


class KeptBooster(Struct, frozen=True):
    booster: Value
    card: object
    site: Site
    trace: Trace


class _Kept(Struct, frozen=True):
    boosters: tuple[KeptBooster, ...]


@dataclass(eq=False, kw_only=True)
class TrainingBesideBooster(Event):
    kept: KeptBooster


@model(
    "lightgbm.train",
    "lightgbm.cv",
    "lightgbm.Booster",
    "lightgbm.LGBM*().fit",
    triggers=(Trigger(("keep_training_booster", "Booster"), only_with=("lightgbm",)),),
)
def train(call: LibraryCall) -> None:
    estimator = call.built_with(call.receiver) if call.method == "fit" else None
    params = (
        dict[object, Value](estimator.keywords.items())
        if estimator
        else call.entries(call.get(0, "params")) or {}
    )
    device = call.usual(params.get("device_type") or params.get("device"))
    is_booster = call.name.endswith("Booster")
    if str(device).lower() != "gpu" or (is_booster and call.get(1, "train_set") is None):
        return
    card = call.constant(params["gpu_device_id"]) if "gpu_device_id" in params else -1
    alive = [each for kept in call.kept(_Kept) for each in kept.boosters if call.is_referenced(each.booster)]
    for kept in alive:
        if card is not None and kept.card == card:
            call.emit(TrainingBesideBooster(site=call.site, trace=call.trace(), kept=kept))
    if is_booster or call.constant(call.get(None, "keep_training_booster")) is True:
        alive.append(KeptBooster(call.result, card, call.site, call.trace("keeps a booster on the GPU")))
    call.keep(_Kept(tuple(alive)))


@model("lightgbm.train().model_from_string", "lightgbm.Booster().model_from_string")
def reload(call: LibraryCall) -> None:
    others = (
        each for kept in call.kept(_Kept) for each in kept.boosters if each.booster is not call.receiver
    )
    call.keep(_Kept(tuple(others)))
