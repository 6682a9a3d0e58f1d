"""Start child processes, and run the program's code in them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from devlint.index.effects import NAMES_CARD, USES_CONTEXT, USES_DEVICE
from devlint.model.events import ContextOption, Reached, WorkersStarted
from devlint.model.facts import DRIVER, HPU, TPU
from devlint.model.masks import MASK
from devlint.model.sites import Site
from devlint.model.values import MISSING, Const, Value
from devlint.walk.core import containers, inheritance
from devlint.walk.core.objects import Frame, Function, Partial
from devlint.walk.core.process import DEVICES, Process, Program
from devlint.walk.core.slots import Slot
from devlint.walk.core.store import Skipped
from devlint.walk.process import forks, milestones, placement, spawnability, start_methods
from devlint.walk.process.placement import Moves
from devlint.walk.process.start_methods import Spawns
from devlint.walk.python import calls, scripts, skipping

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

LIBRARY_EXECUTOR = "<executor>"
"""The name under which the standard library's executor stands in for another library's pool."""
_SERVER = Slot("the fork server is running")
_MAX_GENERATIONS = 3


class Origin(Struct, frozen=True):
    """What starts some workers."""

    site: Site
    label: str
    context_option: ContextOption | None = None
    data_workers: bool = False
    needs: str | None = None
    cannot_spawn: str | None = None
    start_method_from: Literal["call", "base class", "nowhere"] = "call"


class Birth(Struct, frozen=True):
    """The parent's state at the moment at which its children started."""

    event: WorkersStarted | None
    method: str | None
    milestones: dict[object, Value]
    environment: dict[object, Value]
    notes: dict[object, Value]
    moves: int
    """How many models had been moved in place."""


def snapshot(w: "Walker", event: WorkersStarted | None = None, method: str | None = None) -> Birth:
    w.consult(*DEVICES)
    parent = w.process
    milestones, environment = dict(parent.milestones.slots), dict(parent.environment.slots)
    return Birth(event, method, milestones, environment, dict(parent.notes.slots), len(w.part(Moves).made))


def start(w: "Walker", origin: Origin, method: str | None, site: Site) -> Birth:
    """The process gets children now."""
    event = WorkersStarted(
        site=origin.site,
        trace=w.trace() if site is origin.site else w.trace(site, f"starts the {origin.label}'s workers"),
        label=origin.label,
        method=method,
        data_workers=origin.data_workers,
        needs=origin.needs,
        context_option=origin.context_option,
        cannot_spawn=origin.cannot_spawn,
        start_method_from=origin.start_method_from if origin.context_option else "nowhere",
    )
    event.held = {name: found for name in DEVICES if (found := milestones.seen_reached(w, name))}
    is_judged = w.host.judges(WorkersStarted)
    if is_judged and not origin.data_workers:  # For those, what is held matters only once a child uses it.
        w.ask(*_lost_to_children(method))
    # A queue from another context would be a fault, and an unknown method may be known.
    if is_judged and method != "fork":
        w.ask(effects=USES_CONTEXT)
    if not w.mode.on_other_machine:
        w.defer(event)
    if not origin.data_workers and not (method == "forkserver" and _SERVER in w.process.notes.slots):
        inheritance.note_child(w)
    if method in ("spawn", "forkserver"):
        _note_spawn(w, origin, method, site)
    return snapshot(w, event, method)


def _lost_to_children(method: str | None) -> tuple[str, ...]:
    """The devices that children cannot use once their parent has."""
    return DEVICES if method in ("fork", "forkserver") else (HPU, TPU)


def _note_spawn(w: "Walker", origin: Origin, method: str, site: Site) -> None:
    default = start_methods.fix_default(w, start_methods.STANDARD, site, f"starting the {origin.label}")
    if method == "forkserver":
        w.store.set(w.process.notes, _SERVER, Const(True))
    if w.process.is_worker or w.mode.on_other_machine or not w.mode.is_reported:
        return
    if w.mode.reimports_script:
        start_methods.fail_bootstrap(w, site, f"starts the {origin.label} again", sets_start_method=False)
    if not (spawns := w.part(Spawns)).method:
        spawns.method = start_methods.name_of(w, default) or method
        held = containers.entries(w, w.process.environment)
        spawns.variables = {name: value for name, value in held if type(value) is Const}


@contextmanager
def in_child(w: "Walker", birth: Birth, site: Site, message: str) -> Iterator[Process]:
    """Run code in a child. Nothing that it does reaches the parent."""
    parent, frame = w.process, w.frame
    with w.aside(), w.budget.child():
        child = Process(w.store.epoch, parent.program)
        child.is_worker, child.started_by, child.inherited = True, birth.event, birth.milestones
        child.generation, child.branch_depth = parent.generation + 1, w.branch_depth
        child.wanted = parent.wanted & NAMES_CARD | USES_DEVICE * bool(
            birth.event and _may_hold_device(w, birth)
        )
        child.environment.slots.update(birth.environment)
        child.notes.slots.update(item for item in birth.notes.items() if item[0] is not forks.RAW_FORKS)
        if birth.method == "fork":
            child.shares_driver = True
            child.milestones.slots.update(birth.milestones)
        elif birth.method is not None:
            child.milestones.slots.update(_reached_on_import(w, birth))
            start_methods.pass_on(w, child.notes, birth.method, site)
            # From Python 3.14 the fork server imports the script itself, and its children inherit what that
            # started.
            if birth.method == w.host.project.start_method == "forkserver":
                child.shares_driver = True
                child.inherited = {**birth.milestones, DRIVER: child.milestones.slots.get(DRIVER, MISSING)}
        first = Frame(frame.scope, frame.module, frame, None, message)
        first.function, first.in_worker = frame.function, message
        if birth.method is None:  # It has none of its parent's devices.
            kept = w.store.skipped.effects & ~w.vocabulary.milestones(*DEVICES)
            w.store.set(w.store.skips, Skipped, Skipped(kept))
        with w.in_process(child), w.in_frame(first):
            yield child
            child.last_assumed = tuple(w.store.path.log)


def _may_hold_device(w: "Walker", birth: Birth) -> bool:
    """Whether the parent may have started a device that its children could then not use."""
    if not w.host.judges(WorkersStarted):
        return False
    devices = _lost_to_children(birth.method)
    is_held = any(birth.milestones.get(name, MISSING) is not MISSING for name in devices)
    return is_held or bool(w.store.skipped.effects & w.vocabulary.milestones(*devices))


def _reached_on_import(w: "Walker", birth: Birth) -> Iterator[tuple[object, Value]]:
    for name, value in birth.milestones.items():
        kept = w.map(value, lambda each: each if isinstance(each, Reached) and each.on_import else MISSING)
        if kept is not MISSING:
            yield name, kept


def work(
    w: "Walker",
    birth: Birth,
    site: Site,
    job: Callable[[], object],
    handed: Iterable[Value] = (),
    pickled: bool = False,
) -> Process | None:
    """Run a job in a child that is handed some values, by inheritance unless they are `pickled`."""
    if w.process.generation >= _MAX_GENERATIONS:
        if not any(step.site is site for step in w.trace()):  # Or it would only go round again.
            w.give_up(site, f"processes are nested more than {_MAX_GENERATIONS} deep")
        return None
    handed = list(handed)
    if birth.event and _may_hold_device(w, birth):  # Skipped code may have made something that uses it.
        w.ask_about_calls(skipping.hidden_in(w, handed))
    with in_child(w, birth, site, "in a child process") as child:
        if not pickled:
            placement.undo_moves(w, birth.moves)
        for value in handed:
            if birth.event:
                spawnability.note_handed(w, birth.event, value)
                inheritance.note_jobs(w, () if birth.event.data_workers else (value,))
            if kind := placement.holds_device_value(w, value if pickled else _without_receiver(value)):
                placement.operate(w, kind, site, "receiving a value that lives there")
        job()
    return child


def _without_receiver(value: Value) -> Value:
    """An inherited method is walked, which shows whether it works on its object's device."""
    if isinstance(value, Partial) and isinstance(value.function, Function) and value.function.owner:
        return Partial(value.function, value.positional[1:], value.keywords)
    return value


def hand_over(w: "Walker", birth: Birth, site: Site, handed: Iterable[Value]) -> None:
    work(w, birth, site, lambda: None, handed, pickled=True)


def run_unplaced(w: "Walker", function: Value, site: Site) -> None:
    """Run a function in a worker whose start the walk has not seen."""
    work(w, snapshot(w), site, lambda: calls.call(w, function, calls.with_unknown_arguments(site)))


def run_afresh(
    w: "Walker", site: Site, job: Callable[[], object], mask: Value | None = None, moves: int | None = None
) -> Process | None:
    """Run a job in a new interpreter that a library manages. It inherits only the environment."""
    inheritance.note_child(w)
    birth = snapshot(w) if moves is None else replace(snapshot(w), moves=moves)
    if mask is not None:
        birth.environment[MASK] = mask
    return work(w, birth, site, job)


def run_program(w: "Walker", path: Path, milestone: str) -> Reached | None:
    """Whether a script can reach a milestone when it is started as a program of its own."""
    if not w.mode.is_reported:
        return None
    with w.aside(), w.budget.child():
        child = Process(w.store.epoch, Program(w.store.epoch, path.parent))
        child.wanted = w.vocabulary.milestones(milestone)
        mode = w.mode._replace(is_reported=False, under_main_guard=False)
        with w.in_process(child), w.in_mode(mode), w.in_frame(Frame.outermost()):
            scripts.begin(w, path, as_script=True)
            scripts.run_script(w, path, through_package=False)
    return child.ever_reached.get(milestone)
