"""`deepspeed.initialize` moves the model and returns its engine first. From 0.19.6's source."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

from ..common.placing import sees_a_card

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model("deepspeed.initialize", only_values=True)
def initialize(call: LibraryCall) -> Value | None:
    module = call.get(1, "model")
    if module is None or call.variable("DS_ACCELERATOR") or not sees_a_card(call):
        return None
    parts = [call.new.unknown() for _ in range(4)]
    for each in (module, parts[0]):
        call.do.move(each, "cuda")
    return call.new.sequence(parts, kind="tuple")
