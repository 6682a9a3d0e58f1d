"""Settings that TensorFlow and JAX accept only before their runtime starts.

Run on tensorflow 2.20.0 and 1.15.5 and on jax 0.10.2; read in tensorflow/python/eager/context.py (2.20.0).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Event, Reached, Site, Trigger, Value, model, visible_cards

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_SETTERS = (
    "set_visible_devices",
    "set_memory_growth",
    "set_logical_device_configuration",
    "set_virtual_device_configuration",
)
_PLATFORM_OPTIONS = ("jax_platforms", "jax_platform_name")


@dataclass(eq=False, kw_only=True)
class LateSetting(Event):
    setting: str
    framework: str
    locked_by: Reached
    outcome: str


@dataclass(eq=False, kw_only=True)
class GrowthOnOneCard(Event):
    visible: int
    item: Site | None
    """The `cards[0]` that is passed."""


class _InTime(Struct, frozen=True):
    """The settings that were made before the lock, which may be repeated after it."""

    settings: frozenset[tuple[str, object]]


class _Growing(Struct, frozen=True):
    cards: frozenset[object]
    event: GrowthOnOneCard | None


def _check(
    call: LibraryCall, setting: str, value: object, milestone: str, framework: str, outcome: str
) -> None:
    earlier = frozenset(each for kept in call.kept(_InTime) for each in kept.settings)
    if (setting, value) in earlier:
        return
    if locked := call.reached(milestone):
        call.emit(
            LateSetting(
                site=call.site,
                trace=call.trace(),
                setting=setting,
                framework=framework,
                locked_by=locked,
                outcome=outcome,
            )
        )
    if not locked or call.in_unsure_turn:
        call.keep(_InTime(earlier | {(setting, value)}))


@model(
    *(f"tensorflow.config.{part}{setter}" for setter in _SETTERS for part in ("", "experimental.")),
    triggers=(Trigger(_SETTERS),),
)
def configure_tensorflow(call: LibraryCall) -> None:
    setter = call.name.rpartition(".")[2]
    call.reach("tensorflow.limited", "chooses TensorFlow's cards or memory")
    if setter == "set_visible_devices":
        devices = call.get(0, "devices")
        value: object = devices and call.identity(devices)
        _note_growth(call, None)
        if _hides_gpus(call, devices):
            call.reach("tensorflow.no_gpus", "hides every GPU from TensorFlow")
    else:
        given = call.get(1, "enable") or call.get(1, "logical_devices")
        value = given and call.identity(given)
        if setter != "set_memory_growth" and len(call.items(given) or ()) != 1:
            call.reach("tensorflow.split", "may split a card into several devices")
    if setter == "set_memory_growth" and call.constant(call.get(1, "enable")) is True:
        index = call.built_with(call.get(0, "device"))
        _note_growth(call, call.constant(index.get(0)) if index and not index.name else None)
    _check(call, setter, value, "tensorflow.locked", "TensorFlow", "raises RuntimeError")


def _hides_gpus(call: LibraryCall, devices: Value | None) -> bool:
    """Without a type of device, the call hides all that it is not given."""
    kind = call.get(1, "device_type")
    if kind is not None and call.constant(kind) != "GPU":
        return False
    listed = call.built_with(devices, "list_physical_devices")
    return call.items(devices) == () or bool(listed and call.constant(listed.get(0, "device_type")) == "CPU")


def _note_growth(call: LibraryCall, card: object) -> None:
    """Growth is uneven until every visible card has it. None stands for any change that may even it out."""
    before = next(iter(call.kept(_Growing)), _Growing(frozenset(), None))
    cards, event = before.cards | {card}, before.event
    masks = call.visible_cards()
    visible = max((len(visible_cards(mask.text or "")) for mask in masks), default=0)
    if None in cards or len(cards) >= visible or not isinstance(card, int):
        if event:
            event.withdrawn = True
    elif event is None:
        event = GrowthOnOneCard(
            site=call.site, trace=call.trace(), visible=visible, item=call.arguments.site_of(0, "device")
        )
        call.defer(event)
    call.keep(_Growing(cards, event))


@model("jax.config.update", "jax.config.config.update", triggers=(Trigger(_PLATFORM_OPTIONS),))
def configure_jax(call: LibraryCall) -> None:
    option, value = call.constant(call.get(0, "name")), call.get(1, "val")
    if option in _PLATFORM_OPTIONS and value is not None:
        _check(
            call,
            f'jax.config.update("{option}")',
            call.identity(value),
            "jax.backend",
            "JAX",
            "has no effect",
        )


@model("jax.distributed.initialize", triggers=(Trigger(("jax",), r"distributed\.initialize\("),))
def distribute_jax(call: LibraryCall) -> None:
    _check(call, "jax.distributed.initialize", None, "jax.backend", "JAX", "raises RuntimeError")
