"""How ultralytics chooses a card. From `select_device` in 8.3.0, 8.4.86, 8.4.87 and 8.4.190."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import DRIVER, MASK, Trigger, model

from ..common.placing import sees_a_card

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_YOLO = "ultralytics.YOLO()"
_GIVES_DEVICE = Trigger(
    ("ultralytics",), r"\.(?:train|val|predict|track)\([^)]{0,800}?\bdevice\s*=(?!\s*0\b)", ("ultralytics",)
)


class _Chosen(Struct, frozen=True):
    """The last device that was asked for. Later calls that name none may keep to it."""

    device: str


@model(f"{_YOLO}.to", f"{_YOLO}.cpu", only_values=True)
def move(call: LibraryCall) -> None:
    if not str(call.usual(call.get(0, "device"))).startswith("cuda"):
        call.keep(_Chosen("cpu"))


@model(
    _YOLO, *(f"{_YOLO}.{name}" for name in ("predict", "track", "train", "val")), triggers=(_GIVES_DEVICE,)
)
def run(call: LibraryCall) -> None:
    given, before = call.get(None, "device"), call.kept(_Chosen)
    usual = call.usual(given)
    device = "".join(each for each in str(usual).lower().replace("cuda:", "") if each not in "()[]' ")
    if given is None or (usual is None and call.is_constant(given)):
        on_gpu = not call.arguments.more_keywords and _Chosen("cpu") not in before
    else:
        cards = [call.constant(each) for each in call.items(given) or ()]
        on_gpu = (
            device == "cuda" or device.replace(",", "").isdigit() or isinstance(next(iter(cards), None), int)
        )
        call.keep(_Chosen(device if on_gpu else "cpu"))
        # A late mask does no harm for card 0, and several cards are used by processes that inherit it.
        if device.isdigit() and int(device) and _Chosen(device) not in before and _mask_is_late(call):
            call.do.write_variable(MASK, call.new.constant(device))
    built = call.built_with(call.receiver)
    weights = call.usual(built.get(0, "model")) if built else None
    is_exported = isinstance(weights, str) and not weights.endswith((".pt", ".yaml", ".yml"))
    if on_gpu and not is_exported and sees_a_card(call):
        call.act_as(f"{_YOLO}.predictor.setup_model")
    elif call.method != "train":
        call.act_as("ultralytics.nn.autobackend.AutoBackend")


def _mask_is_late(call: LibraryCall) -> bool:
    """A mask that comes in time is the library's own business."""
    if not call.release_is("ultralytics", "<8.4.87") or not call.reached(DRIVER):
        return False
    # The last of these releases use the index instead, once torch is initialised.
    return call.release_is("ultralytics", "<=8.4.60") or not call.reached("torch.init")
