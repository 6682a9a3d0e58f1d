"""Find the paths that a function offers for a machine without CUDA, and what ends them."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from devlint.ir import nodes
from devlint.model import sites
from devlint.model.placements import CUDA
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.scopes import Function, path_of
from devlint.summaries.core.steps import Noted, Summary
from devlint.summaries.core.values import TRUE, AnyOf, Derived, Guard, Probe, name_of
from devlint.summaries.machines import choices, loads
from devlint.summaries.machines.notes import Note, notes_in
from devlint.summaries.machines.shelter import SHELTERED
from devlint.summaries.python import classes, functions, names
from devlint.summaries.tensors import machine

_TAKES = "takes any device"
_ALLOWS = "allows for a machine without CUDA"


class Source(Enum):
    """Of an offer."""

    FUNCTION = auto()
    PARAMETER = auto()
    """A caller that is meant for CUDA clears it."""
    CONSTRUCTOR = auto()
    """A method that calls this one only under a test of the machine clears it."""
    FILE = auto()
    """So does any caller."""


class Offer(NamedTuple):
    shown: sites.Step
    guard: Guard = ()
    position: int = -1
    """Among the function's steps. Only the later ones are on its path."""
    source: Source = Source.FUNCTION


class Offers:
    def __init__(self, f: Frame, summary: Summary) -> None:
        self._f, self._summary = f, summary

    @property
    def are_any(self) -> bool:
        return bool(self._choices or notes_in(self._summary, Note.TAKE) or any(self.parameters()))

    def for_calls(self) -> list[Offer]:
        return [*self._choices, *(() if self._is_among_kernels else self._placing_parameters)]

    @property
    def _is_among_kernels(self) -> bool:
        """In a file that always imports a library of GPU kernels, a `device` parameter only picks a card."""
        imports = (
            each for each in self._f.scope.module.body if type(each) is nodes.Import and not each.level
        )
        return any(
            self._f.catalog.looks_like("gpu_kernels", (each.module or name).partition(".")[0])
            for each in imports
            for name, _ in each.names
        )

    def for_load(self, load: Noted) -> Offer | None:
        offers = [each for each in self._choices if guards.both(load.guard, each.guard) is not None]
        offers += (Offer(sites.Step(each.site, _TAKES)) for each in notes_in(self._summary, Note.TAKE))
        if moved := loads.moved_to_host(load):
            offers.append(Offer(sites.Step(moved, "wants it on the host")))
        offers += (
            Offer(sites.Step(each, _TAKES), source=Source.PARAMETER)
            for each, _, _ in self.parameters()
            if not load.trace
        )
        return next(chain(offers, self._set_devices, self._of_file()), None)

    @property
    def _set_devices(self) -> Iterator[Offer]:
        """A model goes to a device that an object of settings names, as in `model.to(config.device)`."""
        for use in (each for found in (self._summary, self._built) for each in notes_in(found, Note.USE)):
            device, is_model = use.values
            device = getattr(device, "named", None) or device
            is_set = type(device) is Derived and device.operator in ("attribute", "item")
            if (
                is_set
                and is_model == TRUE
                and self._f.catalog.looks_like("requested_device", name_of(device))
            ):
                yield Offer(sites.Step(use.site, _TAKES), source=Source.PARAMETER)

    def _of_file(self) -> Iterator[Offer]:
        """A global that a probe decides, such as `use_cuda`, speaks for every load in its file."""
        f, module = self._f, self._f.scope.module
        for name, bound in module.bindings.items():
            if type(bound[0]) is nodes.Assign and f.catalog.has_word("machine_test", name):
                value = names.of_module(f.program, module, name)
                fallback = choices.fallback(f, value) if value else None
                probe = value.site if type(value) is Probe else fallback and choices.probe_in(fallback.guard)
                yield from (Offer(sites.Step(probe, _ALLOWS), source=Source.FILE),) if probe else ()

    def is_stopped(self, step: Noted) -> bool:
        return any(self._ends(stop.guard, step.guard) for stop in self._stops)

    def _ends(self, stop: Guard, path: Guard) -> bool:
        """Whether every machine without CUDA that takes a path may have been stopped."""
        f, own = self._f, [each for each in guards.without(stop, path) if each != SHELTERED]
        wants = [choices.wants_cuda(f, each) for each in own]
        is_one_test = len(own) == 1 and wants == [None] and type(own[0].subject) is not AnyOf
        is_one_test = is_one_test and bool(machine.conditions(f, (own[0],)))
        return is_one_test or (bool(own) and all(each is False for each in wants))

    @cached_property
    def _stops(self) -> list[Noted]:
        top_level = functions.of_top_level(self._f.program, self._f.scope.module)
        return [
            each for found in (self._summary, self._built, top_level) for each in notes_in(found, Note.STOP)
        ]

    @cached_property
    def _constructor(self) -> Function | None:
        """For another method. What it chooses holds for the whole object."""
        f = self._f
        found = classes.method(f.program, f.own.cls, classes.CONSTRUCTOR) if f.own and f.own.cls else None
        return None if found is f.function else found

    @cached_property
    def _built(self) -> Summary | None:
        f, found = self._f, self._constructor
        return functions.summary(f.program, found, f.own.cls, Stage.BUILDING) if found and f.own else None

    @cached_property
    def _choices(self) -> list[Offer]:
        return [
            *(Offer(each.shown, source=Source.CONSTRUCTOR) for each in self._choices_in(self._built)),
            *self._choices_in(self._summary),
        ]

    def _choices_in(self, summary: Summary | None) -> Iterator[Offer]:
        """A flag may be about one part of the work. So it must move a model, and precede any fault."""
        has_failed = False
        for at, step in enumerate(summary.steps if summary else ()):
            if type(step) is not Noted or step.kind not in (Note.OFFER, Note.MOVE, Note.NEED):
                continue
            asks = tuple([each for each in step.guard if choices.wants_cuda(self._f, each)])
            if step.kind == Note.OFFER:
                site, is_probed = None if asks else step.site, step.values[0] == TRUE
            elif step.kind == Note.NEED and not asks:
                lacking = tuple([each for each in step.guard if choices.wants_cuda(self._f, each) is False])
                site, is_probed = choices.probe_in(lacking), True  # It stands in the fallback itself.
            else:
                probe = choices.probe_in(asks) if step.kind == Note.MOVE else None
                site, is_probed = probe or (step.site if asks and TRUE in step.values else None), bool(probe)
            has_failed |= step.kind != Note.OFFER and choices.is_open_without_cuda(self._f, step.guard)
            if site and (is_probed or not has_failed) and self._is_own(step) and not self._is_replaced(site):
                rest = tuple([each for each in step.guard if each not in asks and each != SHELTERED])
                yield Offer(sites.Step(site, _ALLOWS), rest, at if step.trace or not is_probed else -1)

    def _is_replaced(self, choice: Site) -> bool:
        """The next assignment gives its variable a fixed device."""
        body = (each for each in self._f.scope.body if type(each) is not nodes.Evaluate)
        for first, second in pairwise(body):
            is_there = first.piece is choice.piece and first.statement == choice.statement
            if is_there and type(first) is nodes.Assign and type(second) is nodes.Assign:
                value = second.value
                given = value.arguments[0].value if type(value) is nodes.Call and value.arguments else value
                is_same = path_of(first.targets[0]) == path_of(second.targets[0])
                return is_same and bool(choices.kind_of(getattr(given, "value", None)))
        return False

    def _is_own(self, offer: Noted) -> bool:
        """A callee's choice is its own business, unless it is a base's constructor or a helper nearby."""
        is_near = offer.kind == Note.MOVE and offer.site.path == self._f.scope.module.found.path
        return is_near or all(path_of(each.site)[-1:] == (classes.CONSTRUCTOR,) for each in offer.trace)  # type: ignore[arg-type]

    def parameters(self) -> Iterator[tuple[Site, nodes.Parameter, Summary | None]]:
        """Those that take a device, each with its function's name and summary."""
        for function, summary in ((self._f.function, self._summary), (self._constructor, self._built)):
            code = function.definition.code if function else None
            for each in code.parameters if code else ():
                if code and self._f.catalog.looks_like("requested_device", each.name):
                    yield code, each, summary

    @property
    def _placing_parameters(self) -> Iterator[Offer]:
        """A parameter may be a card's number. One that is spelled as a device, and places a model, is not.

        A class may keep some methods for CUDA, so only such a parameter of its constructor speaks for them.
        """
        for site, (name, _, default), summary in self.parameters():
            uses = [each for found in (summary, self._summary) for each in notes_in(found, Note.USE)]
            placed = [each.values[1] for each in uses if name_of(each.values[0]) == name]
            is_own = summary is self._summary
            if TRUE in placed and choices.kind_of(getattr(default, "value", None)):
                source = Source.FUNCTION if is_own else Source.CONSTRUCTOR
                yield Offer(sites.Step(site, _TAKES), source=source)
            elif placed and is_own and not self._is_taken_for_a_card(name):
                yield Offer(sites.Step(site, _TAKES), source=Source.PARAMETER)

    def _is_taken_for_a_card(self, name: str) -> bool:
        """As in `.cuda(device)` and `torch.cuda.set_device(device)`, here or in a callee."""
        own = (each for each in nodes.walk(self._f.scope.body) if type(each) is nodes.Call)
        calls: list[Site] = [each for each in own if CUDA in path_of(each.callee)]
        calls += (each.site for each in notes_in(self._summary, Note.MOVE) if ".cuda(" in each.site.brief)
        return any(getattr(each, "name", "") == name for call in calls for each in call.children[1:])
