"""Where a tensor or a module lives, and the events in which that matters."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from devlint.model.events import Event
from devlint.model.sites import Site, Step

HOST = "cpu"
CUDA = "cuda"
MPS = "mps"


class Holding(NamedTuple):
    """The attribute in which an object keeps something."""

    statement: Site
    name: str
    container: Literal["list", "dict"] | None = None
    """None if the attribute is the thing itself."""
    is_in_module: bool = False
    """The object is a module, which leaves it behind when it moves."""
    is_in_constructor: bool = False


class Placement(NamedTuple):
    """A place, and how a value came to be there."""

    kind: str | None
    """`HOST` or `CUDA`. None if a caller, an option or the module's own place decides."""
    site: Site
    message: str
    card: int | None = None
    is_current: bool = False
    """It is whichever card was the current one."""
    holding: Holding | None = None
    follows: str = ""
    """What decides, if the kind is None: `its module`, or the name of an argument or an option."""

    @property
    def step(self) -> Step:
        return Step(self.site, self.message)


class Operand(NamedTuple):
    placement: Placement
    expression: Site | None
    """None if it is not written out where it is used."""
    is_module: bool = False
    is_item: bool = False
    """The expression gives a collection that holds it."""
    device: str = ""
    """An expression for its device, if there is one that can be repeated where it is used."""


@dataclass(eq=False, kw_only=True)
class Mix(Event):
    """An operation is given values from two places."""

    stray: Operand
    """The one to move: on the host, unless it is on a fixed card or must be on the host."""
    other: Operand | None
    """None if `stray` fails alone, for not being on the host."""
    how: Literal["operation", "index", "in place", "argument"] = "operation"
    device_where_made: str = ""
    """An expression for the right device, if the factory that made `stray` can be given one."""


@dataclass(eq=False, kw_only=True)
class PlacesMet(Mix):
    """A GPU is known to come, and the operation fails."""


@dataclass(eq=False, kw_only=True)
class DeviceNotFollowed(Mix):
    """The operation fails unless a caller or a module happens to choose the place of `stray`."""


@dataclass(eq=False, kw_only=True)
class MoveDiscarded(Event):
    """A tensor is used after a statement that made a moved copy of it, and dropped the copy."""

    tensor: Site
    used_at: Site
    method: str


@dataclass(eq=False, kw_only=True)
class ConvertedOnDevice(Event):
    """Code that reads only the host's memory is given a tensor that is, or is meant to be, on a card."""

    tensor: Operand
    consumer: str


@dataclass(eq=False, kw_only=True)
class PinnedOnDevice(Event):
    """A loader pins a batch that holds a tensor on a card."""

    tensor: Placement
    keyword: str


@dataclass(eq=False, kw_only=True)
class OnOtherMachine(Event):
    """A fault on a path that the project offers for a machine without CUDA."""

    offer: Step
    """Where the project allows for such a machine."""
    others: tuple[Site, ...] = ()
    """The calls like it on the same path."""


@dataclass(eq=False, kw_only=True)
class CudaNeeded(OnOtherMachine):
    """The first call on such a path that raises there."""

    device: str = ""
    """A variable that holds the chosen device where the call stands."""
    package: str = ""
    """If it lacks no card, but the package that adds another kind of device to the framework."""


@dataclass(eq=False, kw_only=True)
class LoadedOntoMissingCard(OnOtherMachine):
    """A load leaves each tensor on the device that saved it."""


@dataclass(eq=False, kw_only=True)
class Float64OnMps(OnOtherMachine):
    moved: Site | None = None
    """The tensor, if the call moves one and names no data type."""


@dataclass(eq=False, kw_only=True)
class DeviceNeverEqual(Event):
    """A comparison has one outcome, whatever the device."""

    device: Site
    compared: Site
    differs_in: Literal["type", "index"]
    is_negated: bool
    is_whole_type: bool
    """Each string or device that it is compared with names a type of device, and no index."""


@dataclass(eq=False, kw_only=True)
class DeviceIgnored(Event):
    """A function picks a device of its own where its caller has asked for one."""

    asked: str
    """The parameter or the option."""
    asked_at: Site
    is_number: bool = False
    """Only the card's number is ignored."""
