"""Note each collective that a rank enters, and the code that may hide one."""

from itertools import takewhile
from typing import TYPE_CHECKING

from devlint.index.effects import RANKS
from devlint.model.facts import RankFact
from devlint.model.placements import CUDA, HOST, Operand
from devlint.model.ranks import HostTensorSent
from devlint.model.sites import Site
from devlint.model.values import Arguments, Cell, Guard, Unknown, Value
from devlint.walk.core.computing import constant
from devlint.walk.core.objects import Frame
from devlint.walk.core.slots import PLACE, Note
from devlint.walk.process import milestones
from devlint.walk.ranks import cards, groups, job, scenarios
from devlint.walk.ranks.job import Entered, Group
from devlint.walk.ranks.sequences import BACKWARD, FORWARD
from devlint.walk.tensors import meetings, modules, places
from devlint.walk.tensors.places import Side

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

SENDS_BUFFERS = Note[bool]("sends its buffers when it is called", RANKS)
_MAX_ENTERED = 1_500


def enter(w: "Walker", fact: RankFact, call: Arguments, made: Cell) -> None:
    if not job.is_judged(w):
        return
    is_whole = groups.is_whole(w, fact, call)
    tensor = groups.given(call, fact.tensor)
    is_switched_off = any(_may_be(w, call, name, value) for name, value in fact.unless_given.items())
    members = _members(w, fact, call)
    is_counted = is_whole and not is_switched_off and members != ()
    found = sorted(job.groups(w), key=lambda each: each.is_rank_fixed)
    if fact.kind and (found or w.process.wanted & RANKS):
        own = found[0] if is_counted and found and not call.may_hide(None) else None
        name = f"{call.method or call.name.rpartition('.')[2]}()"
        _log(
            w,
            Entered(fact.kind, call.site, job.path_of(w), None, own, name, w.trace() if own else (), members),
        )
    if fact.does == "wrap" and is_counted and _sends_buffers(w, fact, call, tensor):
        SENDS_BUFFERS.put(w.store, made, True)
    for group in job.groups(w) if tensor is not None and is_counted else ():
        if group.has_only_nccl:
            _check_host(w, fact, call, group, tensor)
        if "nccl" in group.backends and fact.kind:
            cards.note_sent(w, group, *_places(w, fact, tensor), call.site)
    if is_counted and found:
        w.each(w.store.get(w.process.notes, job.GROUP), lambda _: _use_nccl(w, fact, call, made))


def _use_nccl(w: "Walker", fact: RankFact, call: Arguments, made: Cell) -> None:
    """A group that has nothing else does all through NCCL, on the current card if it is given no tensor."""
    for group in [each for each in job.groups(w) if each.has_only_nccl]:
        for milestone in fact.reaches:
            milestones.reach(w, milestone, call.site, f"{call.name}()", f"{call.name}() starts NCCL")
        if fact.does == "object collective" and "device" not in call.keywords and len(call.positional) < 4:
            place = places.new(w, CUDA, call.site, "sends the objects through the current card")
            place.is_current = True
            cards.note_sent(w, group, [Side((), place, made)], True, call.site)


def _may_be(w: "Walker", call: Arguments, keyword: str, value: object) -> bool:
    given = call.keywords.get(keyword)
    return given is not None and constant(w, given) in (None, value)


def _members(w: "Walker", fact: RankFact, call: Arguments) -> tuple[int, ...] | None:
    """Empty if they are not known."""
    listed = groups.given(call, fact.members)
    if listed is None:
        return None
    known = constant(w, listed)
    return tuple(known) if isinstance(known, (list, tuple, range)) else ()


def _places(w: "Walker", fact: RankFact, value: Value | None) -> tuple[list[Side], bool]:
    """Where a tensor, or a model's first weight, can be, and whether it can be nowhere else."""
    found: list[Side] = []
    is_complete = True
    for guard, option in w.cases(value) if value else ():
        record = modules.record_of(option) if fact.does == "wrap" else None
        cell = next(modules.weights(record), None) if record else option
        if record and cell is None and record.moved_to:
            found.append(Side(guard, record.moved_to, record.cell))
            continue
        own = places.sides(w, cell) if isinstance(cell, Cell) and PLACE in cell.slots else []
        is_complete &= any(scenarios.is_sure(w.store.path, side.guard) for side in own)
        found += [side._replace(guard=guard + side.guard) for side in own]
    return found, is_complete and bool(found)


def _check_host(w: "Walker", fact: RankFact, call: Arguments, group: Group, tensor: Value | None) -> None:
    assert fact.tensor is not None
    records = map(modules.record_of, places.cells_in(w, [tensor] if tensor else []))
    if any(each and each.moved_to and each.moved_to.kind != HOST for each in records):
        return  # On some path the model is moved, and a long walk may have lost which.
    for side in _places(w, fact, tensor)[0]:
        place = side.placement
        if place.kind != HOST or not places.is_known(w, place) or modules.may_have_moved(w, side):
            continue
        if scenarios.taken_by_any(w.formulas, group, (*job.path_of(w), *side.guard)):
            written = call.site_of(fact.tensor.position, fact.tensor.keyword)
            event = HostTensorSent(
                site=call.site,
                trace=w.trace(),
                joined=group.step,
                tensor=Operand(place, written, is_module=fact.does == "wrap"),
                is_backend_named=group.is_backend_named,
            )
            meetings.report(w, event, call.site, places.conditions(w, side.guard), [place.moved_when])


def _sends_buffers(w: "Walker", fact: RankFact, call: Arguments, model: Value | None) -> bool:
    record = modules.record_of(model)
    if record is None or call.may_hide(None) or len(call.positional) > 2:
        return False
    if any(_may_be(w, call, name, False) for name in fact.buffer_switches):
        return False
    return any(each.buffers or _has_own_buffers(w, each.cell) for each in modules.family(record))


def _has_own_buffers(w: "Walker", layer: Cell) -> bool:
    built = layer.made_by if isinstance(layer, Unknown) else None
    if built is None or len(built.positional) > 4 or "track_running_stats" in built.keywords:
        return False  # That option, by name or in fifth place, may turn them off.
    return w.catalog.looks_like("has_buffers", built.name)


def forward(w: "Walker", model: Cell, site: Site) -> None:
    """A wrapped model is called."""
    if job.is_judged(w) and SENDS_BUFFERS.kept(w.store, model):
        own = next(iter(job.groups(w)), None) if w.budget.follows_places else None
        _log(w, Entered(FORWARD, site, job.path_of(w), None, own, "", w.trace()))


def note_backward(w: "Walker", site: Site) -> None:
    if job.is_judged(w):
        _log(w, Entered(BACKWARD, site, job.path_of(w)))


def note_unseen(w: "Walker", site: Site) -> None:
    """Unseen code counts only where the ranks have parted, and once between two collectives."""
    if not job.is_judged(w):
        return
    parting = w.part(scenarios.Parting)
    path = tuple([item for item in w.store.path.log if parting.parts(w.formulas, item)])
    since = takewhile(lambda each: each.kind is None, reversed(job.rank_of(w).entered))
    if path and all(each.path != path for each in since):
        _log(w, Entered(None, site, path))


def _log(w: "Walker", entered: Entered) -> None:
    rank = job.rank_of(w)
    w.store.unrepeatable += 1
    if len(rank.entered) < _MAX_ENTERED:
        rank.entered.append(entered._replace(loop_path=_loop_path(w)))
    else:
        rank.is_log_cut = True


def _loop_path(w: "Walker") -> Guard | None:
    frame: Frame | None = w.frame
    while frame is not None and not frame.in_worker:
        if frame.loop:
            return tuple(w.store.path.log[: frame.loop.breaks.mark[1]])
        frame = frame.parent
    return None
