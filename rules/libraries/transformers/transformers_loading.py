"""Where `from_pretrained` puts a model that has a dict for its `device_map`, or is quantized.

From modeling_utils.py in 4.30.0, and quantizers/quantizer_bnb_4bit.py in 4.46.3 and 5.27.1.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

from ..common.placing import sees_a_card

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model("transformers.*.from_pretrained", only_values=True)
def load(call: LibraryCall) -> None:
    device_map = call.get(None, "device_map")
    if device_map is not None:
        call.do.each(device_map, lambda each: _follow_map(call, each))
    elif not call.arguments.more_keywords and _is_quantized(call) and sees_a_card(call):
        call.act_as(call.name, device_map=call.new.constant("cuda"))


def _follow_map(call: LibraryCall, device_map: Value) -> None:
    entries = call.entries(device_map) or {}
    # A map of the whole model means the same as its one device, so a fix may write that instead.
    written = call.arguments.site_of(None, "device_map") if list(entries) == [""] else None
    # The model is on the host only if no part of it is elsewhere.
    cards = [each for each in entries.values() if call.constant(each) not in ("cpu", "disk")]
    for device in cards or entries.values():
        call.act_as(call.name, written=written, device_map=device)


def _is_quantized(call: LibraryCall) -> bool:
    config = call.built_with(call.get(None, "quantization_config"), "BitsAndBytesConfig") or call.arguments
    return any(call.usual(config.get(None, name)) is True for name in ("load_in_4bit", "load_in_8bit"))
