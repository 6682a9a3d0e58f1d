"""Decide which of a function's steps fail on a path that it offers."""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model import sites
from devlint.model.events import Event
from devlint.model.placements import MPS, CudaNeeded, Float64OnMps, LoadedOntoMissingCard
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import path_of, statements_in, targets_of
from devlint.summaries.core.steps import Noted, Summary
from devlint.summaries.core.values import Library, constant, options_of
from devlint.summaries.machines import choices, comparisons, loads, precision, requests
from devlint.summaries.machines.notes import Note, notes_in
from devlint.summaries.machines.offers import Offers, Source
from devlint.summaries.reports import Verdict, position, step_name
from devlint.summaries.tensors import machine


class Judge:
    def __init__(self, f: Frame, summary: Summary, numbers_cards: bool) -> None:
        self._f, self._summary, self._numbers_cards = f, summary, numbers_cards
        self._offers = Offers(f, summary)

    def faults(self) -> Iterator[Verdict]:
        for step in notes_in(self._summary, Note.COMPARISON):
            if event := comparisons.judge(self._f, step, self._summary.tensors):
                yield _verdict(event, step.site)
        own = [each for each in notes_in(self._summary, *Note) if not each.trace]
        chosen = [each for each in own if _is_written_in(self._f, each)]
        by_number = requests.unused_number(self._f) if self._numbers_cards else None
        if ignored := requests.unread_parameter(self._f, chosen) or by_number:
            yield _verdict(ignored, ignored.site)
        yield from self._needs()
        yield from self._loads()
        yield from self._float64()

    def cleared(self) -> Iterator[str]:
        """The questions that this function answers about the sites in its callees."""
        called = [each for each in notes_in(self._summary, Note.MOVE, Note.NEED, Note.LOAD) if each.trace]
        early = {each.site for each in called if each.kind != Note.LOAD or not self._is_preceded(each)}
        reached = {each.site for each in called if choices.is_open_without_cuda(self._f, each.guard)}
        for site in {each.site for each in called}:
            if site not in early:  # It reads this run's own file.
                yield from (_question(site, each) for each in Source)
            if site not in reached or not self._offers.are_any:
                yield _question(site, Source.PARAMETER)
            if site not in reached:
                yield _question(site, Source.FILE)
            if self._f.own and site not in reached:
                yield _question(site, Source.CONSTRUCTOR)

    def _needs(self) -> Iterator[Verdict]:
        steps, reported = self._summary.steps, set[Site]()
        needs = [
            each
            for each in notes_in(self._summary, Note.MOVE, Note.NEED)
            if choices.is_open_without_cuda(self._f, each.guard)
        ]
        for offer in self._offers.for_calls() if needs else ():
            later = (
                each
                for each in needs
                if steps.index(each) > offer.position and not self._offers.is_stopped(each)
            )
            failing = [each for each in later if guards.both(each.guard, offer.guard) is not None]
            if failing and (first := failing[0]).site not in reported:
                reported.add(first.site)
                package = constant(first.values[0]) if first.kind == Note.NEED and first.values else None
                event = CudaNeeded(
                    site=first.site,
                    trace=first.trace,
                    offer=offer.shown,
                    others=tuple(dict.fromkeys(each.site for each in failing if each.site is not first.site)),
                    device="" if first.trace else self._device_at(first.site),
                    package=str(package or ""),
                )
                yield _verdict(event, offer.shown.site, _question(first.site, offer.source))

    def _loads(self) -> Iterator[Verdict]:
        """Each load is found, since only the project's saves can tell which is the first that fails."""
        f = self._f
        steps = (
            each for each in notes_in(self._summary, Note.LOAD) if choices.is_open_without_cuda(f, each.guard)
        )
        read = {
            each: kinds
            for each in steps
            if (kinds := loads.saves_needed(f, each)) and not self._is_preceded(each)
        }
        offers = {
            each: offer
            for each in read
            if (offer := self._offers.for_load(each)) and not self._offers.is_stopped(each)
        }
        for load, offer in offers.items():
            near = (
                each.site
                for each in offers
                if each.site.path == load.site.path and each.site is not load.site
            )
            event = LoadedOntoMissingCard(
                site=load.site, trace=load.trace, offer=offer.shown, others=(*dict.fromkeys(near),)
            )
            cause = f"load {position(offer.shown.site)} {load.site.path}"  # Each file has its own to mend.
            yield Verdict(event, cause, _question(load.site, offer.source), read[load])

    def _is_preceded(self, load: Noted) -> bool:
        """By training or saving in the same run, or by a call at which such a machine fails first."""
        steps, callers = self._summary.steps, [each.site for each in load.trace]
        return any(
            steps.index(each) < steps.index(load)
            and guards.both(each.guard, load.guard) is not None
            and each.site not in callers
            and (each.kind == Note.WRITE or not guards.without(each.guard, load.guard))
            for each in notes_in(self._summary, Note.WRITE, Note.MOVE)
        )

    def _float64(self) -> Iterator[Verdict]:
        f = self._f
        for step in notes_in(self._summary, Note.FLOAT64):
            (device, held), call = step.values, step.site
            found = list(choices.alternatives(guards.narrowed(device, step.guard)))
            chosen = next((each for each in found if each.kind == MPS), None)
            # A test of the machine cannot keep a fixed device away.
            path = step.guard if len(found) > 1 else ()
            wide = (guard for guard, each in options_of(held) if precision.is_float64(f, each))
            if chosen and any(not machine.may_concern(f, path + each) for each in wide):
                offer = sites.Step(chosen.site or call, "chooses MPS")
                moved = None if type(held) is Library else _moved(f, call)
                yield _verdict(Float64OnMps(site=call, trace=step.trace, offer=offer, moved=moved), call)

    def _device_at(self, call: Site) -> str:
        """A variable called `device` that is assigned before a call, or given."""
        f = self._f
        assigned = (
            ".".join(path)
            for statement in statements_in(f.scope.body)
            for path in map(path_of, targets_of(statement))
            if path[-1:] == ("device",) and statement in f.scope.body and statement.span < call.statement
        )
        return next(assigned, "") or next(
            (each.name for _, each, found in self._offers.parameters() if found is self._summary), ""
        )


def _verdict(event: Event, cause: Site, question: str = "") -> Verdict:
    return Verdict(event, f"{type(event).__name__} {position(cause)}", question)


def _question(site: Site, source: Source) -> str:
    return step_name(source.name, site)


def _is_written_in(f: Frame, step: Noted) -> bool:
    """An offer stands where the device is chosen, which may be another function."""
    return step.kind != Note.OFFER or (f.function is not None and step.site.piece is f.scope.body[0].piece)


def _moved(f: Frame, call: Site) -> Site | None:
    method = call.children[0]
    fact = f.catalog.operation_method(method.name) if type(method) is nodes.Attribute else None
    return method.children[0] if fact and fact.does == "move" else None
