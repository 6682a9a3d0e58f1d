"""The card in a provider's options. Read in onnxruntime 1.32.0 (onnxruntime_inference_collection.py)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_ON_CUDA = ("CUDAExecutionProvider", "TensorrtExecutionProvider")


@model("onnxruntime.InferenceSession", only_values=True)
def name_card(call: LibraryCall) -> None:
    providers = call.items(call.get(2, "providers")) or ()
    apart = call.items(call.get(3, "provider_options"))
    pairs = zip(providers, apart, strict=False) if apart else (call.items(each) or () for each in providers)
    for name, options in (pair for pair in pairs if len(pair) == 2):
        card = (call.entries(options) or {}).get("device_id")
        if card is not None and call.constant(name) in _ON_CUDA:
            call.act_as("onnxruntime.OrtDevice.make", call.new.constant("cuda"), card)
