"""The state of one process: its milestones, its environment and what else the walk notes about it."""

from typing import TYPE_CHECKING, TypeVar

from devlint.flow import forks
from devlint.model.events import DeviceUse, EnvWrite, Reached, WorkersStarted
from devlint.model.facts import CONTEXT, DRIVER
from devlint.model.masks import MASK
from devlint.model.sites import Site
from devlint.model.values import MISSING, Cell, Choice, Const, Held, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_T = TypeVar("_T")


class State(Cell):
    exact = True


class Process:
    def __init__(self, epoch: int) -> None:
        self.milestones = State(epoch)
        self.environment = State(epoch)
        self.writes = State(epoch)
        """The write that each variable's value came from."""
        self.notes = State(epoch)
        self.id = self.notes.key
        self.is_worker = False
        self.generation = 0
        self.branch_depth = 0
        """How many branches were running when it started."""
        self.started_by: WorkersStarted | None = None
        self.inherited: dict[object, Value] = {}
        """The parent's milestones when it started this process."""
        self.shares_driver = False
        self.uses: list[DeviceUse] = []
        self.ever_reached: dict[str, Reached] = {}
        """On any path, even one that has ended."""
        self.assigned_globals: set[tuple[int, str]] = set()


def held(w: "Walker", cell: Cell, slot: object, kind: type[_T]) -> list[_T]:
    """The objects of one kind that a slot can hold on the current path."""
    value = cell.slots.get(slot)
    if value is None:
        return []
    contents = (
        option.content if isinstance(option, Held) else option for _, option in w.store.options(value)
    )
    return [content for content in contents if isinstance(content, kind)]


def earliest(w: "Walker", value: Value) -> Reached | None:
    """The shortest of the ways in which a milestone can have been reached on this path."""
    found = [option for _, option in w.store.options(value) if isinstance(option, Reached)]
    return min(found, key=lambda each: len(each.trace), default=None)


def reached(w: "Walker", milestone: str) -> Reached | None:
    return earliest(w, w.process.milestones.slots.get(milestone, MISSING))


def has_reached(w: "Walker", milestone: str) -> Value:
    return w.map(w.store.get(w.process.milestones, milestone), lambda value: Const(value is not MISSING))


def reach(
    w: "Walker", milestone: str, site: Site, cause: str, message: str, *, is_import: bool = False
) -> bool:
    """Pass a milestone. False if every path to here has already passed it."""
    process = w.process
    if _is_sure(w, milestone):
        return False
    options = w.store.options(process.milestones.slots.get(milestone, MISSING))
    if all(value is not MISSING for _, value in options):
        return False
    trace = w.trace(site, message, is_import=is_import)
    now = Reached(milestone, trace, cause, dict(process.environment.slots), process.id, not w.guarded)
    process.ever_reached.setdefault(milestone, now)
    merged = w.store.merge((guard, now if value is MISSING else value) for guard, value in options)
    w.store.set(process.milestones, milestone, merged)
    for write in standing_writes(w):
        write.used_here |= milestone == DRIVER
        readers = {fact.reader for fact in write.facts if milestone in fact.read_at}
        if (
            write.deadline_fact
            and readers - {write.deadline_fact.reader}
            and not write.deadline_fact.value_pattern
        ):
            write.read_later = True
    return True


def _is_sure(w: "Walker", milestone: str) -> bool:
    """Whether a milestone has been reached on every path. No guard has to be looked at for that."""
    state = w.process.milestones.slots.get(milestone, MISSING)
    return (
        all(each is not MISSING for _, each in state.options)
        if isinstance(state, Choice)
        else state is not MISSING
    )


def standing_writes(w: "Walker") -> list[EnvWrite]:
    writes = w.process.writes
    return [write for name in writes.slots for write in held(w, writes, name, EnvWrite)]


def mask_in_force(w: "Walker") -> Value:
    """The mask that the driver saw, or would see if it started now."""
    current = w.store.get(w.process.environment, MASK)
    return w.map(
        w.store.get(w.process.milestones, DRIVER),
        lambda start: start.environment.get(MASK, MISSING) if isinstance(start, Reached) else current,
    )


def hides_every_card(mask: Value) -> bool:
    return isinstance(mask, Const) and str(mask.value).strip().lower() in ("", "-1", "none", "cpu")


def start_cuda(w: "Walker", milestone: str, site: Site, cause: str, *, is_import: bool = False) -> None:
    """Reach the driver or a context. There is no context without a visible card."""
    message = f"{'importing ' * is_import}{cause} starts CUDA"
    reach(w, DRIVER, site, cause, message, is_import=is_import)
    if milestone == CONTEXT and not _is_sure(w, CONTEXT):
        visible = w.map(mask_in_force(w), lambda mask: Const(not hides_every_card(mask)))
        w.decide(visible, lambda: Const(reach(w, CONTEXT, site, cause, message, is_import=is_import)))


def use_device(
    w: "Walker", site: Site, what: str, device: str = DRIVER, library: str = "", needs_gpu: bool = True
) -> None:
    """Note that the running process works on a device, which fails in a child forked too late."""
    process = w.process
    for write in standing_writes(w):
        write.used_here = True
    if not process.is_worker and forks.RAW_FORKS not in process.notes.slots:
        return
    trace = w.trace(site, f"{what} uses the device in the child")
    if device == DRIVER:
        unconditional = w.branch_depth == process.branch_depth
        process.uses.append(
            DeviceUse(trace, library, needs_gpu and unconditional and hides_every_card(mask_in_force(w)))
        )
    if process.started_by and (device != DRIVER or process.shares_driver):
        forks.note_child_use(w, process.started_by, process.inherited, device, trace)
    forks.note_use_after_raw_forks(w, device, trace)
