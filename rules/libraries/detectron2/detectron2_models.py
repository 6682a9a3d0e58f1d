"""detectron2 builds its models on `cfg.MODEL.DEVICE`, which is "cuda" in config/defaults.py at 012c898."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model("detectron2.config.get_cfg", only_values=True)
def get_cfg(call: LibraryCall) -> None:
    call.do.set_attribute(call.do.attribute(call.result, "MODEL"), "DEVICE", call.new.constant("cuda"))


@model("detectron2.config.get_cfg().merge_from_*", only_values=True)
def merge(call: LibraryCall) -> None:
    """Settings that are seen to name a device make it unknown."""
    given = call.get(0)
    path = call.usual(given)
    words = [call.constant(each) for each in call.items(given) or ()]
    in_file = isinstance(path, str) and "DEVICE" in (call.read_text(path) or "")
    if call.receiver and (in_file or "MODEL.DEVICE" in words):
        call.do.set_attribute(call.do.attribute(call.receiver, "MODEL"), "DEVICE", call.new.unknown("str"))


@model(
    "detectron2.engine.DefaultPredictor",
    "detectron2.engine.DefaultTrainer",
    "detectron2.modeling.build_model",
    only_values=True,
)
def build(call: LibraryCall) -> None:
    if device := call.assigned(call.get(0, "cfg"), "MODEL", "DEVICE"):
        call.act_as("detectron2.engine.DefaultPredictor().model.to", device)
