"""The card that a rank uses."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from devlint.model.events import Event
from devlint.model.facts import LOCAL_RANK, RankFact
from devlint.model.masks import MASK
from devlint.model.placements import CUDA, HOST, Placement
from devlint.model.ranks import CardShared, RankNamesCard
from devlint.model.shell import CardsAsked, site_of
from devlint.model.sites import Site
from devlint.model.values import MISSING, AnyOf, Assumption, Cell, Const, Guard, Test, Value
from devlint.walk.core.assumptions import subjects_of
from devlint.walk.core.computing import constant
from devlint.walk.core.keys import inherited_key
from devlint.walk.core.process import WRITE
from devlint.walk.core.shapes import shapes
from devlint.walk.core.slots import Slot
from devlint.walk.process import milestones, placement
from devlint.walk.process.placement import Device
from devlint.walk.ranks import job, scenarios
from devlint.walk.ranks.job import Group, Job, Rank, Sent

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MAX_PATHS = 16
_ON_OWN_CARD = Slot("on a card that follows from the rank")


def select(w: "Walker", device: Value | None, site: Site) -> None:
    """Make a card the current one."""
    named = placement.described(device) if device else None
    if named is None and device and isinstance(constant(w, device), str):
        read = (placement.read_device(w, device, syntax) for syntax in w.catalog.tensor_syntaxes)
        named = next((each for each in read if each.index), None)
    card = named.index.value if named and named.index else constant(w, device)
    if type(card) is int and not scenarios.varies(w.formulas, job.path_of(w)):
        job.rank_of(w).fixed_cards.setdefault(card, site)
    else:
        select_own(w)


def select_own(w: "Walker") -> None:
    lose_track(w)
    _note_own(w)


def _note_own(w: "Walker") -> None:
    paths = job.rank_of(w).own_card_when
    if len(paths) < _MAX_PATHS and (path := job.path_of(w)) not in paths:
        paths.append(path)


def lose_track(w: "Walker") -> None:
    """From here on, the current card may differ between ranks."""
    job.record_of(w).may_have_selected = True
    if w.store.watch is not None:
        w.store.watch.runs_unseen_code = True


def note_placing(w: "Walker", site: Site) -> None:
    rank = job.record_of(w)
    rank.placed_before[site] = not rank.may_have_selected


def note_placed(w: "Walker", value: Value, device: Device) -> None:
    formula = w.formulas.get(device.index.root.key) if device.index and not device.index.known else None
    is_by_rank = bool(formula and formula.varies)
    for _, each in w.store.options(value):
        if isinstance(each, Cell) and (is_by_rank or _ON_OWN_CARD in each.slots):
            w.store.set(each, _ON_OWN_CARD, Const(is_by_rank))


def may_share(w: "Walker", fact: RankFact) -> bool:
    return any(w.store.present(w.process.environment, name) is not MISSING for name in fact.sharing_variables)


def need_own(w: "Walker", reason: Literal["nccl", "local rank"], site: Site) -> None:
    """Each rank on the machine needs a card of its own, unless the program has written the mask itself."""
    launch = w.part(Job).launch
    if not (launch and launch.asked_at and launch.ranks) or w.process.is_worker:
        return
    if launch.has_own_masks and not (launch.has_job_mask and reason == "local rank"):
        return
    size = launch.ranks * (1 if launch.machines == "one" else 2)
    rest = scenarios.Scenario(w.formulas, launch.ranks - 1, size, launch.ranks).rest(job.path_of(w))
    if rest is None or not _is_open_once_launched(w, rest) or WRITE.kept(w.store, w.process.writes, MASK):
        return
    step = "joins a group that uses NCCL" if reason == "nccl" else "takes the card of its local rank"
    for mask in filter(None, (each.text for each in shapes(w, milestones.mask_in_force(w)))):
        w.emit(
            CardsAsked(
                site=site_of(launch.asked_at),
                trace=w.trace(site, step),
                asker=f"{launch.launcher} starts {launch.ranks} ranks on a machine",
                count=launch.ranks,
                mask=mask,
                setting=launch.asked_at.message or "the number of tasks",
                starts_ranks=LOCAL_RANK in launch.local_rank_variables,
            )
        )


def communicate(w: "Walker", site: Site) -> None:
    """A library that has chosen the backend itself uses the group. Until then, ranks may share a card."""
    for group in list(job.groups(w)):
        if group.has_chosen_nccl:
            need_own(w, "nccl", site)


def _is_open_once_launched(w: "Walker", path: Guard) -> bool:
    """Whether some way along a path asks only that a launcher has set the rank's variables."""
    names = (name for name in w.catalog.rank_variables if name in w.catalog.variable_names)
    are_set = {Assumption(inherited_key(name), Test("==", None), False) for name in names}
    return all(
        any(_is_open_once_launched(w, option) for option in each.options)
        if isinstance(each, AnyOf)
        else each in are_set or not scenarios.varies(w.formulas, (each,))
        for each in path
    )


def note_named(w: "Walker", device: Device, site: Site, written: Site | None) -> None:
    """A library is handed a card's number."""
    index = device.index
    formula = w.formulas.get(index.root.key) if index and not index.known else None
    if device.kind == CUDA or index:
        is_bare = not index and device.named_by is not None and device.named_by.known
        calls = job.record_of(w).names_no_number
        calls[site] = calls.get(site, True) and is_bare
    if (
        device.kind != HOST
        and device.named_by
        and (index or device.kind is None or not device.named_by.known)
    ):
        card = index.value if index and isinstance(index.value, int) else None
        is_fixed = card is not None and not scenarios.varies(w.formulas, job.path_of(w))
        rank = job.record_of(w)
        rank.named_cards.setdefault(card if is_fixed else None, site)
        rank.may_name_fixed_card |= not (formula and formula.varies)
    if formula is None or not job.is_judged(w) or device.first_site or index is None:
        return
    if formula.varies:
        _note_own(w)
    if index.type == "str" and device.named_by is index:
        return
    if formula.quantity == "local rank":
        need_own(w, "local rank", site)
    elif formula.quantity == "rank":
        is_text = device.named_by is not index
        event = RankNamesCard(
            site=site,
            trace=w.trace(),
            written=device.named_by.origin if is_text and device.named_by else written,
            is_text=is_text,
            has_several_machines=False,
        )
        job.rank_of(w).card_by_rank.append((job.path_of(w), event))


def place_by_default(w: "Walker", tensor: Value | None) -> Placement | None:
    """A tensor's card, if the local rank has kept its default and the process names no card but one."""
    rank = job.rank_of(w)
    if not w.part(Job).fallback or rank.may_have_selected or len(rank.named_cards) != 1:
        return None
    ((card, site),) = rank.named_cards.items()
    is_only = card is not None and (rank.fixed_cards.keys() or {0}) == {card}
    is_there = is_only and tensor is not None and placement.device_of(w, tensor) == CUDA
    return Placement(CUDA, site, f"names card {card}", card=card) if is_there else None


def place_by_option(w: "Walker", group: Group, place: Placement | None) -> Placement | None:
    """An option that says `cuda` means the current card, unless each rank has a command line of its own."""
    numbers = w.store.options(group.rank) if group.rank else ()
    has_one_command = all(getattr(each, "key", None) in w.formulas for _, each in numbers)
    is_current = place and has_one_command and _noted_for(job.rank_of(w).names_no_number, place.site)
    return place._replace(is_current=True) if place and is_current else place


def is_on_own_card(w: "Walker", tensor: Value) -> bool:
    """Whether a tensor can be on a card whose number follows from the rank, or every card so far may."""
    cells = (each for _, each in w.store.options(tensor) if isinstance(each, Cell))
    notes = (note for each in cells for _, note in w.store.options(each.slots.get(_ON_OWN_CARD, MISSING)))
    rank = job.rank_of(w)
    has_chosen = rank.may_have_selected and not (rank.may_name_fixed_card or any(rank.placed_before.values()))
    return (has_chosen or any(constant(w, each) for each in notes)) and placement.device_of(w, tensor) == CUDA


def note_sent(w: "Walker", group: Group, place: Placement | None, site: Site) -> None:
    """A tensor is given to NCCL. `place` is None unless it has the same one on every path."""
    rank = job.rank_of(w)
    masks = [each for _, each in w.store.options(milestones.mask_in_force(w))]
    has_one_mask = len(masks) == 1 and (masks[0] is MISSING or isinstance(masks[0], Const))
    is_shared = place is not None and has_one_mask and _is_fixed(rank, group, place)
    rank.sent.append(Sent(site, w.trace(), job.path_of(w), group, place if is_shared else None))


def _is_fixed(rank: Rank, group: Group, place: Placement) -> bool:
    """Whether it is the same card in every rank."""
    if place.kind != CUDA:
        return False
    if not place.is_current:
        return not group.is_rank_fixed and place.card is not None
    if rank.may_have_selected and not _noted_for(rank.placed_before, place.site):
        return False
    return not rank.fixed_cards or (not group.is_rank_fixed and len(rank.fixed_cards) == 1)


def _noted_for(notes: dict[Site, bool], site: Site) -> bool:
    """A summary's site may be of another parse. Positions are slow to work out, so they come last."""
    return any(note and each.path == site.path and each.span == site.span for each, note in notes.items())


def shared(w: "Walker", rank: Rank) -> Iterator[Event]:
    """Only the first collective fails. Where a branch has another, that must agree."""
    for group in rank.groups:
        sent = [each for each in rank.sent if each.group is group]
        sent = [each for each in sent if scenarios.taken_by_any(w.formulas, group, each.path)]
        are_apart = group.has_own_masks or group.may_have_own_masks or group.per_machine == 1
        if are_apart or not sent or (place := sent[0].shared) is None:
            continue
        known = scenarios.assuming(sent[0].path)
        others = [each.shared for each in sent if not known.possible(each.path)]
        if scenarios.taken_by_all(w.formulas, group, sent[0].path) and all(
            each and each.card == place.card for each in others
        ):
            yield CardShared(
                site=sent[0].site,
                trace=sent[0].trace,
                joined=group.step,
                placement=place,
                selected_at=next(iter(rank.fixed_cards.values()), None),
                is_launched=bool(group.spawned_as) or not (rank.process.is_worker or group.rank),
                spawned_as=group.spawned_as,
                variable=group.local_rank_variable,
                fallback=w.part(Job).fallback,
            )


def named_by_rank(w: "Walker", rank: Rank, lasting: Guard) -> Iterator[Event]:
    """The first such card is enough: the program stops there."""
    for path, event in rank.card_by_rank:
        for group in rank.groups:
            is_counted = _compares_with_cards(w, (*path, *group.path, *lasting))
            if group.is_on_one_machine or group.rank is not None or is_counted:
                continue
            if isinstance(event, RankNamesCard) and scenarios.taken_by_all(w.formulas, group, path):
                event.has_several_machines = group.has_several_machines
                event.variable = group.local_rank_variable
                yield event
                return


def _compares_with_cards(w: "Walker", guard: Guard) -> bool:
    """The program has compared the job with its machine, as in `assert world_size <= device_count()`."""
    for key in subjects_of([guard]):
        formula = w.formulas.get(key)
        operands = [getattr(each, "source", None) or each for each in formula.operands] if formula else []
        found = [w.formulas.get(getattr(each, "key", 0)) for each in operands]
        meanings = {each.quantity for each in found if each}
        if "local size" in meanings and meanings & {"size", "rank"}:
            return True
    return False
