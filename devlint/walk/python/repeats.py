"""Walk a function again only for something new, so that the cost follows distinct code and not calls.

In each state of the process, a walk notes the traits that a run of a function met in each argument, and in
each attribute, item or global that it read. A call that meets the same has nothing new for the rules.
Unless an effect of the earlier calls is wanted, it gets a copy of what that run returned and wrote.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from devlint.index.effects import Effects
from devlint.ir import nodes
from devlint.model.values import (
    MISSING,
    AnyOf,
    Arguments,
    Assumption,
    Cell,
    Value,
)
from devlint.walk.core.assumptions import subjects_of
from devlint.walk.core.objects import Function
from devlint.walk.core.process import Process
from devlint.walk.python import skipping
from devlint.walk.python.traits import Copier, Traits

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_COSTLY = 12
"""Steps. A call of fewer is quicker to walk again than to look up."""
_KEPT = 16


class _Read(NamedTuple):
    cell: Cell
    slot: object
    traits: Traits


class _Run(NamedTuple):
    given: dict[Hashable, Traits]
    process: tuple[Cell, ...]
    owner: Process | None
    """Its process, if the run tells nothing of any other."""
    reads: list[_Read]
    relied_on: list[Assumption | AnyOf]
    """The assumptions that ruled out some of its paths."""
    writes: list[tuple[Cell, object, Value]]
    result: Value | None
    since: int
    runs_unseen_code: bool


class _History:
    """Of one function in one state."""

    def __init__(self) -> None:
        self.runs: list[_Run] = []
        self.possible: Effects = 0
        """What the index has said of the calls, and of the objects within their reach."""
        self.had: Effects = 0
        self.asked: Effects = 0
        self.consulted: Effects = 0


class _Match(NamedTuple):
    run: _Run
    others: dict[Cell, list[Cell]]
    """The objects that stand in the place of the run's own."""
    reads: list[tuple[Cell, object]]


class Repeats:
    def __init__(self) -> None:
        self.costly: set[nodes.FunctionDef] = set()
        """Those that have had a costly run. Most are never called again, so that run is not recorded."""
        self.histories: defaultdict[Hashable, _History] = defaultdict(_History)


def run_if_new(
    w: "Walker", function: Function, arguments: Arguments, run: Callable[[], Value | None]
) -> Value | None:
    repeats, start = w.part(Repeats), w.budget.steps
    # What one child runs, the next mostly runs too.
    if function.definition not in repeats.costly and not w.frame.in_worker:
        result = run()
        if w.budget.steps - start >= _COSTLY:
            repeats.costly.add(function.definition)
        return result
    store = w.store
    history = repeats.histories[
        function.definition,
        w.mode.is_reported,
        w.mode.on_other_machine,
        w.budget.is_past_values,
        w.process.state(store),
    ]
    given = _given(w, function, arguments)
    if match := _repeated(w, history, given, function, arguments):
        return _replay(w, history, match)
    unrepeatable = store.unrepeatable
    mark, assumed = store.mark(), list(store.path.log)
    with store.watching() as watch, w.demand.consulting():
        result = run()
        history.consulted |= w.demand.consulted
    if w.budget.steps - start < _COSTLY and not history.runs:
        repeats.costly.discard(function.definition)
        return result
    before = {place: old for place, old in store.held_at(mark).items() if place[0].birth < watch.since}
    if store.unrepeatable != unrepeatable or w.process.has_changed(store, before):
        return result
    history.had |= watch.effects
    history.asked |= watch.asked
    history.possible |= skipping.effects_of(w, function, arguments)
    copier = Copier(w, watch.since, {})
    latest = _Run(
        given,
        w.process.cells,
        w.process if watch.is_of_process else None,
        [
            _Read(cell, slot, Traits(w, before.get((cell, slot), value), cell.exact))
            for (cell, slot), value in watch.reads.items()
            if cell is not w.program.modules
        ],
        [each for each in assumed if not watch.subjects.isdisjoint(subjects_of([(each,)]))],
        [(cell, slot, copier.of(cell.slots.get(slot, MISSING))) for cell, slot in before if not cell.exact],
        result and copier.of(result),
        watch.since,
        watch.runs_unseen_code,
    )
    history.runs[:] = latest, *history.runs[: _KEPT - 1]
    return result


def _given(w: "Walker", function: Function, arguments: Arguments) -> dict[Hashable, Traits]:
    named = (*enumerate((function, *arguments.positional)), *arguments.keywords.items())
    given: dict[Hashable, Traits] = {name: Traits(w, value) for name, value in named}
    shape = arguments.more_positional, arguments.more_keywords
    given[0].found |= {shape, ("caught", w.may_be_caught()), ("guarded", w.mode.under_main_guard)}
    return given


def _repeated(
    w: "Walker", history: _History, given: dict[Hashable, Traits], function: Function, arguments: Arguments
) -> _Match | None:
    """An earlier run, if the call need not be walked."""
    if history.asked & w.store.skipped.effects:
        return None
    log = w.store.path.log
    runs = (run for run in history.runs if run.owner in (None, w.process) and _are_alike(run.given, given))
    matches = (_match(w, run, given) for run in runs if all(each in log for each in run.relied_on))
    match = next(filter(None, matches), None)
    if match is None or skipping.effects_of(w, function, arguments) & ~history.possible:
        return None
    return match if skipping.skips(w, history.had, arguments.site) else None


def _are_alike(old: dict[Hashable, Traits], new: dict[Hashable, Traits]) -> bool:
    return old.keys() == new.keys() and all(each.found == new[name].found for name, each in old.items())


def _match(w: "Walker", run: _Run, given: dict[Hashable, Traits]) -> _Match | None:
    """Make an earlier run's reads again. None if one of them gives something else."""
    match = _Match(run, {old: [new] for old, new in zip(run.process, w.process.cells, strict=True)}, [])

    def pair(old: Traits, cells: list[Cell]) -> None:
        for cell in old.cells:
            if cell not in match.others:
                match.others[cell] = (
                    [cell] if cell in cells else [each for each in cells if type(each) is type(cell)]
                )

    for name, old in run.given.items():
        pair(old, given[name].cells)
    for owner, slot, old in run.reads:
        found, cells = set[object](), list[Cell]()
        for cell in match.others.get(owner, (owner,)):
            traits = Traits(w, cell.slots.get(slot, MISSING), cell.exact)
            found |= traits.found
            cells += traits.cells
            match.reads.append((cell, slot))
        if found != old.found:
            return None
        pair(old, cells)
    return match


def _replay(w: "Walker", history: _History, match: _Match) -> Value | None:
    store, run = w.store, match.run
    w.budget.has_skipped |= w.process.is_worker  # What it reads is not noted for this child.
    if store.watch is not None:  # A call around this one is being watched.
        for cell, slot in match.reads:
            store.note_read(cell, slot)
        store.watch.subjects |= subjects_of([tuple(run.relied_on)])
        store.watch.asked |= history.asked
        store.watch.is_of_process |= run.owner is not None
    w.demand.consulted |= history.consulted
    if run.runs_unseen_code:
        w.hooks.ran_unseen_code(w)
    others = {old: new[0] if len(new) == 1 else w.unknown() for old, new in match.others.items()}
    copier = Copier(w, run.since, others)
    for cell, slot, value in run.writes:
        store.set(others.get(cell, cell), slot, copier.of(value))
    return run.result and copier.of(run.result)
