"""Read the devices that a call's argument can name, and tell the rules of each."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.index.effects import MODELLED
from devlint.model.facts import (
    CallFact,
)
from devlint.model.placements import CUDA, HOST
from devlint.model.values import (
    NONE,
    Arguments,
    Choice,
    Const,
    Sequence,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, from_plain
from devlint.walk.core.objects import Instance
from devlint.walk.core.shapes import shape
from devlint.walk.external import conditions
from devlint.walk.process import milestones, placement
from devlint.walk.process.placement import Device
from devlint.walk.ranks import cards

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_DEVICE_TYPE = re.compile(r"([A-Za-z_]+)(?::\d+)?")
_LOOKS_LIKE_A_DEVICE = re.compile(r"(?i)\W*(?:cuda|gpu|cpu)(?![a-z])|\d[\d, ]*$")


def on_each_device(
    w: "Walker", fact: CallFact, call: Arguments, act: Callable[[Device], Value | None]
) -> Value:
    syntax = w.catalog.syntax(fact.syntax) if fact.syntax else None

    def with_value(value: Value) -> Value | None:
        if isinstance(value, Const) and value.value is None:
            return with_default()
        if isinstance(value, Sequence):
            devices = [each for item in containers.known_items(w, value).values for each in read_all(item)]
            has_card = fact.default_device == CUDA or any(each.kind == CUDA for each in devices)
            return act(Device(CUDA if has_card else None))
        device, default = read(value), placement.read_default(w, value, syntax)
        if default and isinstance(value, Unknown) and value.example:
            when = value.example.when
            if device.kind is None and default.kind and len(when) == 1:
                usual = from_plain(w, value.example.value)
                return w.branch(
                    [(when, lambda: act(read(usual))), ((when[0].negated(),), lambda: act(device))]
                )
            if default.is_valid or not _is_registered(w, default):
                announce(default)
        if (
            device.kind is None
            and device.is_valid
            and fact.default_device == CUDA
            and fact.result != "placed"
        ):
            device = replace(device, kind=CUDA)
        return act(device)

    def with_default() -> Value | None:
        if fact.default_device in (HOST, CUDA):
            return act(
                Device(fact.default_device if fact.default_device == CUDA or fact.result != "moved" else None)
            )
        conditions.note_dependence(w, fact, fact.default_device)
        return w.decide(
            milestones.has_reached(w, fact.default_device),
            lambda: act(Device(CUDA)),
            lambda: act(Device(HOST)),
        )

    def read_all(value: Value) -> list[Device]:
        return [read(_without_options(w, option)) for _, option in w.cases(value)]

    def read(value: Value) -> Device:
        device = placement.read_device(w, value, syntax)
        number = call.get(1, "index") if fact.result == "device" and device.kind == CUDA else None
        if number is not None and constant(w, number) is not False:
            index = shape(w, number)
            device = replace(device, named_by=index, index=index if index.type in ("int", None) else None)
        if not device.is_valid and _is_registered(w, device):
            return Device(None)
        announce(device)
        return device

    def announce(device: Device) -> None:
        # A method's receiver may be anything, so its argument is invalid only if the library is there.
        named = device.named_by
        is_rank = named is not None and not named.known and not device.is_valid and named.key in w.formulas
        if is_rank and named and named.type != "str" and isinstance(given, Choice):
            return  # The program may have converted it wherever it was a string.
        meant = is_rank or _LOOKS_LIKE_A_DEVICE.match(str(named and named.value))
        if syntax and (
            device.is_valid or not fact.methods or (meant and _may_be_of(w, call.receiver, syntax.library))
        ):
            written = call.site_of(fact.device.position, fact.device.keyword) if fact.device else None
            if fact.result == "device" and device.index is device.named_by:
                written = call.site_of(1, "index") or written
            cards.note_named(w, device, call.site, written)
            placement.announce(
                w,
                device,
                syntax,
                call.site,
                written,
                shape(w, given).items if isinstance(given, Sequence) else (),
            )

    given = conditions.argument(w, call, fact.device)
    if given is None and fact.device and call.more_keywords and fact.result == "placed":
        return act(Device(None)) or NONE
    return w.each(NONE if given is None else given, with_value)


def _without_options(w: "Walker", item: Value) -> Value:
    """In a list of devices, an item may be a pair of a device and its options."""
    values = containers.known_items(w, item).values if isinstance(item, Sequence) else ()
    return values[0] if len(values) == 2 and not isinstance(values[1], Const) else item


def _is_registered(w: "Walker", device: Device) -> bool:
    """Whether a plug-in has added this type of device."""
    found = _DEVICE_TYPE.fullmatch((device.named_by and device.named_by.text) or "")
    if found:
        w.ask(effects=MODELLED)
    return bool(found and any(milestones.reached(w, f"device:{name}") for name in (found[1], "*")))


def _may_be_of(w: "Walker", receiver: Value | None, library: str) -> bool:
    origin = receiver.cls.library_base if isinstance(receiver, Instance) else receiver
    name = (isinstance(origin, Unknown) and origin.name) or ""
    return not w.catalog.looks_like("own_device_names", name.partition(".")[0]) and bool(
        milestones.reached(w, f"import:{library}")
    )
