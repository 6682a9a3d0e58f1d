"""Where values live, and how devices are named."""

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.index.effects import USES_DEVICE
from devlint.model.events import DeviceNamed
from devlint.model.facts import DRIVER, DeviceSyntax
from devlint.model.masks import MASK
from devlint.model.placements import CUDA, HOST
from devlint.model.sites import Site
from devlint.model.values import MISSING, Cell, Choice, Const, Held, Mapping, Sequence, Shape, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import refined
from devlint.walk.core.keys import inherited_key, key_of
from devlint.walk.core.objects import Partial
from devlint.walk.core.process import WRITE, History
from devlint.walk.core.shapes import default_shape, shape, shapes
from devlint.walk.core.slots import FIRST_PART_ONLY, Note, Slot
from devlint.walk.process import milestones

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

LIVES_ON = Slot("lives on", USES_DEVICE)
KEPT_ON_HOST = Note[bool]("kept on the host")
"""A note on a process, by library: it has been told to work on the host only."""
_HANDED_AT = History[Site]("handed at")
"""By a device's value and the mask in force: where a library was first given it."""
_STAND_IN_INDEX = "987654"
"""Put in place of the unknown end of `f"cuda:{n}"`, to see whether a syntax reads that end as the index."""


class Device(Struct, frozen=True):
    """A device, as far as it is known."""

    kind: str | None
    """`cuda`, `cpu`, another vendor's name, or None if it is unknown."""
    named_by: Shape | None = None
    index: Shape | None = None
    is_valid: bool = True
    first_site: Site | None = None
    """Where a description of it was made."""
    is_copied: bool = False
    """The device was taken from another value, as in `x.device`."""


_DESCRIBES = Note[Device]("describes")


class Moves:
    def __init__(self) -> None:
        self.made: list[tuple[Cell, Value]] = []
        """Each model that was moved in place, and where it lived before."""


class NamedCards:
    def __init__(self) -> None:
        self.first: Site | None = None
        """Where a card is first picked by a number that is not known to be 0."""


def device_of(w: "Walker", value: Value) -> str | None:
    """The accelerator that a value can live on, on the current path."""
    if type(value) is not Choice and not (isinstance(value, Cell) and LIVES_ON in value.slots):
        return None
    for _, option in w.store.options(value):
        if isinstance(option, Cell) and LIVES_ON in option.slots:
            for _, place in w.store.options(option.slots[LIVES_ON]):
                if isinstance(place, Const) and place.value != HOST:
                    return str(place.value)
    return None


def is_tensor(w: "Walker", value: Value | None) -> bool:
    """Whether the value comes straight from a tensor factory, such as `torch.zeros`."""
    return _built_by(w, value) == "make"


def is_module(w: "Walker", value: Value | None) -> bool:
    return _built_by(w, value) in ("layer", "chain", "contain", "wrap")


def _built_by(w: "Walker", value: Value | None) -> str | None:
    fact = isinstance(value, Unknown) and value.made_by and w.catalog.operation(value.made_by.name)
    return fact.does if fact else None


def placed(w: "Walker", kind: str) -> Unknown:
    made = w.unknown()
    made.optional = False
    made.slots[LIVES_ON] = Const(kind)
    return made


def move_in_place(w: "Walker", model: Cell, kind: str) -> None:
    if not w.process.is_worker:
        w.part(Moves).made.append((model, model.slots.get(LIVES_ON, Const(HOST))))
    w.change(model, LIVES_ON, Const(kind))


def undo_moves(w: "Walker", since: int) -> None:
    """A child's copy of a model stays where it was when the child got it."""
    for model, place in reversed(w.part(Moves).made[since:]):
        w.store.set(model, LIVES_ON, place)


def operate(w: "Walker", kind: str, site: Site, what: str) -> Unknown:
    """Work on a value that lives on a device, which gives another."""
    # If this process placed it, the call that did so has already shown whether a GPU is always needed.
    milestones.use_device(w, site, what, DRIVER if kind == CUDA else kind, needs_gpu=not w.process.uses)
    return placed(w, kind)


def run_model(w: "Walker", kind: str, site: Site) -> Unknown:
    """Its output may be a tuple, with arrays for plots after its tensors."""
    output = operate(w, kind, site, "calling a model that lives there")
    output.slots[FIRST_PART_ONLY] = Held(True)
    return output


def holds_device_value(w: "Walker", value: Value, depth: int = 0) -> str | None:
    """Like `device_of`, looking inside containers too."""
    if kind := device_of(w, value):
        return kind
    for _, option in w.store.options(value) if depth < 3 else ():
        inner = _parts(w, option)
        if kind := next(filter(None, (holds_device_value(w, each, depth + 1) for each in inner)), None):
            return kind
    return None


def is_surely_on_card(w: "Walker", value: Value, depth: int = 0) -> bool:
    """Whether a value is, or holds, something on a CUDA card on every path."""

    def holds(each: Value) -> bool:
        if isinstance(each, Cell) and LIVES_ON in each.slots:
            places = w.store.options(each.slots[LIVES_ON])
            return all(isinstance(place, Const) and place.value == CUDA for _, place in places)
        return depth < 3 and any(is_surely_on_card(w, part, depth + 1) for part in _parts(w, each))

    return all(holds(each) for _, each in w.store.options(value))


def _parts(w: "Walker", value: Value) -> tuple[Value, ...]:
    if isinstance(value, Sequence):
        return containers.known_items(w, value).values
    if isinstance(value, Mapping):
        return tuple(entry for _, entry in containers.entries(w, value))
    return (*value.positional, *value.keywords.values()) if isinstance(value, Partial) else ()


def description(w: "Walker", device: Device, key: int) -> Unknown:
    made = w.unknown("object", key)
    made.slots[_DESCRIBES] = Held(device)
    if device.kind:
        made.slots["type"] = Const(device.kind)
    return made


def described(value: Value) -> Device | None:
    held = value.slots.get(_DESCRIBES) if isinstance(value, Unknown) else None
    return held.content if isinstance(held, Held) and isinstance(held.content, Device) else None


def as_written(value: Value) -> Value:
    """The string that a description of a device was made from, if known. Any other value is kept."""
    device = described(value)
    named = device.named_by if device else None
    return Const(named.text) if named and named.text else value


def equals(w: "Walker", left: Value, right: Value) -> Value | None:
    """Compare a description of a device with another, or with a constant."""
    first = described(left)
    if first is None:
        return None
    if isinstance(right, Const):
        other = right.value.partition(":")[0] if isinstance(right.value, str) else None
    else:
        other = second.kind if (second := described(right)) else None
    if first.kind and other is not None and (first.kind != other or other == HOST):
        return Const(first.kind == other)
    # Equal kinds may be different cards, and the answer says nothing of what the description is.
    return w.unknown("bool", hash(("==", key_of(left), key_of(right)))) if isinstance(right, Const) else None


def is_among_types(w: "Walker", classes: tuple[Value, ...]) -> bool | None:
    """What `isinstance` says of a value on a device: it is a framework's tensor, and no host type."""
    names = [each.name or "" for each in classes if isinstance(each, Unknown)]
    if any(w.catalog.looks_like("tensor_type", name) for name in names):
        return True
    on_host = len(names) == len(classes) and all(w.catalog.looks_like("host_type", name) for name in names)
    return False if on_host else None


def attribute(w: "Walker", value: Cell, name: str) -> Value | None:
    """The attributes that say where a value lives, if it is known to live on an accelerator."""
    if name == "device" and (kind := device_of(w, value)):
        return description(w, Device(kind, is_copied=True), hash((value.key, "device")))
    if name in w.catalog.tensor_attributes and device_of(w, value):
        part = w.unknown(key=hash((value.key, name)))
        part.slots[LIVES_ON] = value.slots[LIVES_ON]
        return part
    is_on_cuda = name == "is_cuda" and isinstance(value, Unknown) and device_of(w, value) == CUDA
    return Const(True) if is_on_cuda else None


def operation(w: "Walker", operands: tuple[Value, ...], site: Site) -> Value | None:
    kind = device_of(w, operands[0]) or device_of(w, operands[-1])
    return operate(w, kind, site, "this operation") if kind else None


def read_device(w: "Walker", value: Value, syntax: DeviceSyntax | None) -> Device:
    """What a single value says when it is given as a device."""
    value = refined(w, value)
    if isinstance(value, Unknown):
        if device := described(value):
            return device
        if kind := device_of(w, value):
            return Device(kind, is_copied=True)
        if (test := w.store.path.equal_constant(hash((value.key, "type")))) and test.operand == CUDA:
            return Device(CUDA)  # The path has asked for `device.type == "cuda"`.
    if syntax is None or not isinstance(value, (Const, Unknown)):
        return Device(None)
    if (
        isinstance(value, Unknown) and value.name and "(" not in value.name
    ):  # A class, named in place of a string.
        return Device(
            next((kind for kind, pattern in syntax.kinds.items() if re.fullmatch(pattern, value.name)), None)
        )
    formula = w.formulas.get(value.key) if isinstance(value, Unknown) else None
    if formula and formula.is_text and _variable_of(w, key_of(value)) and not re.fullmatch(syntax.valid, "0"):
        return Device(None, shape(w, value), is_valid=False)
    return _read_shape(shape(w, value), syntax)


def _variable_of(w: "Walker", key: int) -> str | None:
    """The variable in which a launcher passes this number, as a string."""
    return next((name for name in w.catalog.rank_variables if inherited_key(name) == key), None)


def read_default(w: "Walker", value: Value, syntax: DeviceSyntax | None) -> Device | None:
    """The device that an option's default names."""
    default = default_shape(w, value)
    return _read_shape(default, syntax) if default and syntax else None


def _read_shape(named: Shape, syntax: DeviceSyntax) -> Device:
    if named.type == "int":
        if syntax.integers == "cuda":
            negative = isinstance(named.value, int) and named.value < 0
            return Device(HOST) if negative else Device(CUDA, named, named)
        return Device(None, named, is_valid=syntax.integers != "invalid")
    if named.type is None and syntax.integers == "cuda":
        return Device(None, named, named)
    unknown = [part for part in named.parts if not part.known]
    text = named.text
    if len(unknown) == 1 and named.parts[-1] is unknown[0] and len(named.parts) > 1:
        text = "".join(str(part.value) for part in named.parts[:-1]) + _STAND_IN_INDEX
    if text is None:
        return Device(None)
    for kind, pattern in syntax.kinds.items():
        if found := re.fullmatch(pattern, text):
            number = found.groupdict().get("index")
            index = (
                number
                and number.isdigit()
                and len(number) < 10
                and Shape(True, int(number), "int", origin=named.origin)
            )
            if unknown:
                index = unknown[0] if number == _STAND_IN_INDEX else None
            return Device(kind, named, index or None)
    if unknown:
        return Device(None)
    valid = re.fullmatch(syntax.valid, text) is not None
    return Device(HOST if valid else None, named, is_valid=valid)


def announce(
    w: "Walker",
    device: Device,
    syntax: DeviceSyntax,
    site: Site,
    argument: Site | None,
    among: tuple[Shape, ...],
) -> None:
    """Tell the rules about a device, unless this same value was handed over before under the same mask."""
    named = device.named_by
    if named is None or (device.is_valid and device.index is None):
        return
    if device.index and device.index.value != 0 and device.index.type == "int":
        w.part(NamedCards).first = w.part(NamedCards).first or site
    if device.is_valid and syntax.renumbered_at and milestones.reached(w, syntax.renumbered_at):
        return
    for _, mask in w.cases(milestones.mask_in_force(w)):
        handed = (named.origin or named.key, named.key, key_of(mask))
        first = device.first_site or next(iter(_HANDED_AT.kept(w.store, w.process.notes, handed)), site)
        if first is site:
            _HANDED_AT.put(w.store, w.process.notes, site, handed)
        writes = WRITE.kept(w.store, w.process.writes, MASK)
        for value in shapes(w, mask) if mask is not MISSING else (None,):
            write = next(
                (each for each in writes if value and value.key in {one.key for one in each.values}), None
            )
            w.emit(
                DeviceNamed(
                    site=first,
                    trace=w.trace() if first is site else (),
                    syntax=syntax,
                    device=named,
                    is_valid=device.is_valid,
                    index=device.index,
                    mask=value,
                    mask_site=write.site if write else None,
                    argument_site=argument if first is site else None,
                    among=among,
                    variable=None if device.is_valid else _variable_of(w, named.key),
                )
            )
