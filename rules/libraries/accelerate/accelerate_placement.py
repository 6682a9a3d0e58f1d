"""An `Accelerator`'s device, and what `prepare` gives back. From accelerate/accelerator.py in 1.16.0."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

from ..common.placing import ACCELERATE_LOADER, is_model, place, sees_a_card, set_device

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_CHOOSE_DEVICE = ("ACCELERATE_USE_CPU", "ACCELERATE_TORCH_DEVICE")


_PLACES = "places"
"""A table with one entry, on an accelerator that moves what it prepares to a GPU."""


@model("accelerate.Accelerator", "accelerate.PartialState", only_values=True)
def build(call: LibraryCall) -> None:
    cpu, placement = call.get(None, "cpu"), call.get(0, "device_placement")
    may_want_cpu = (cpu is not None and call.usual(cpu) is not False) or any(
        map(call.variable, _CHOOSE_DEVICE)
    )
    if not may_want_cpu and not call.reached("accelerate.cpu") and sees_a_card(call):
        set_device(call)
        if placement is None or call.usual(placement):
            call.store(_PLACES, _PLACES, call.new.constant(True), call.result)


@model(*(f"accelerate.Accelerator().{name}" for name in ("prepare", "prepare_model", "prepare_data_loader")))
def prepare(call: LibraryCall) -> Value | None:
    given = call.arguments.positional if call.method == "prepare" else call.arguments.positional[:1]
    on_gpu = bool(call.stored(_PLACES, call.receiver)) and call.get(None, "device_placement") is None
    if on_gpu and any(map(partial(is_model, call), given)):
        call.do.communicate()  # It wraps the model, which sends its weights to the other ranks.
    return place(call, given, ACCELERATE_LOADER, on_gpu=on_gpu) if given else None
