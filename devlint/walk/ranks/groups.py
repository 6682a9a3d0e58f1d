"""Join the group of all ranks, and say what the program can ask of it."""

import re
from functools import partial
from typing import TYPE_CHECKING

from devlint.index.effects import RANKS, TAKES_CARD
from devlint.model.entries import Launch
from devlint.model.facts import Argument, Quantity, RankFact
from devlint.model.masks import MASK
from devlint.model.ranks import quantity
from devlint.model.sites import Step
from devlint.model.values import MISSING, NONE, Arguments, Cell, Choice, Const, Held, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, formula_of
from devlint.walk.core.keys import inherited_key, key_of
from devlint.walk.core.objects import Frame
from devlint.walk.core.process import WRITE
from devlint.walk.core.shapes import shape
from devlint.walk.process import milestones
from devlint.walk.ranks import cards, job, local_rank
from devlint.walk.ranks.job import GROUP, Group, Job

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_THIS_MACHINE = re.compile(r"(?:tcp://)?(?:localhost|127\.[\d.]+|0\.0\.0\.0)(?::.*)?")


def begin(w: "Walker", launch: Launch | None) -> None:
    w.part(Job).launch = launch
    w.formulas[milestones.CARD_COUNT] = quantity("local size")
    for name, meaning in w.catalog.rank_variables.items():
        w.formulas[inherited_key(name)] = quantity(meaning, is_text=True)


def number(w: "Walker", meaning: Quantity, key: int | None = None) -> Unknown:
    made = w.unknown("bool" if meaning.startswith("is ") else "int", key or hash(("of the job", meaning)))
    made.is_notable = True
    w.formulas[made.key] = quantity(meaning)
    return made


def worker_number(w: "Walker", count: Value | None) -> Unknown:
    """What a launcher passes to each of its workers."""
    made = number(w, "local rank", w.unknown().key)
    known = 1 if count is None else constant(w, count)
    w.part(Job).spawned[made.key] = known if isinstance(known, int) else None
    return made


def given(call: Arguments, where: Argument | None) -> Value | None:
    value = call.get(where.position, where.keyword) if where else None
    return None if isinstance(value, Const) and value.value is None else value


def join(w: "Walker", fact: RankFact, call: Arguments, made: Cell) -> None:
    for name, meaning in fact.attributes.items():
        made.slots[name] = number(w, meaning)
    if fact.sets_local_rank or fact.selects:
        local_rank.may_be_set(w)
    if not job.is_judged(w):
        return
    if job.compares_ranks(w):
        w.ask(effects=TAKES_CARD)
        w.process.wanted |= TAKES_CARD
        w.process.is_rank = True
    if fact.selects:
        cards.select_own(w)
    if fact.backend is None and any(True for _ in job.groups(w)):
        return  # A library takes the group that it finds.
    backend = given(call, fact.backend)
    if backend is None and fact.backend and call.may_hide(fact.backend.position):
        backend = w.unknown()

    def with_backend(value: Value) -> None:
        name = fact.default_backend if value is NONE else constant(w, value)
        if isinstance(name, str):
            is_named, rank = value is not NONE, given(call, fact.rank)
            varying = [each for _, each in w.store.options(rank) if _varies(w, each)] if rank else []
            if rank and 0 < len(varying) < len(w.store.options(rank)):  # It has a fallback for one process.
                is_launched = w.map(rank, lambda each: Const(_varies(w, each)))
                member = partial(_become_member, w, fact, call, name.lower(), is_named=is_named)
                w.decide(is_launched, member, member)
            else:
                _become_member(w, fact, call, name.lower(), is_named=is_named)
        elif isinstance(value, Unknown) and value.example and isinstance(usual := value.example.value, str):
            if w.store.path.possible(when := value.example.when):
                w.branch(
                    [(when, lambda: with_backend(Const(usual))), ((when[0].negated(),), lambda: leave(w))]
                )
        else:
            leave(w)

    w.each(backend or NONE, with_backend)


def _varies(w: "Walker", value: Value) -> bool:
    formula = formula_of(w, value)
    return formula is not None and formula.varies


def leave(w: "Walker") -> None:
    w.store.set(w.process.notes, GROUP, MISSING)


def _become_member(w: "Walker", fact: RankFact, call: Arguments, backend: str, *, is_named: bool) -> None:
    state = w.part(Job)
    launch = state.launch or Launch(ranks=None, machines="unknown")
    size = constant(w, given(call, fact.size))
    group = Group(
        Step(call.site, "joins the group of all ranks"),
        w.process.id,
        job.path_of(w),
        frozenset(each.rpartition(":")[2] for each in backend.split(",") if each),
        is_named,
        size if isinstance(size, int) and size > 0 else None,
        launch.ranks,
        launch.machines == "one",
        launch.machines == "several",
        launch.has_own_masks,
    )
    group.has_chosen_nccl = _chooses_nccl(w, fact, call)
    group.local_rank_variable = local_rank.variable(w, given(call, fact.rank) or _written_rank(w))
    if w.process.is_worker:
        _place_worker(w, group)
    _read_rank(
        w, group, given(call, fact.rank), fact.rank and call.site_of(fact.rank.position, fact.rank.keyword)
    )
    addresses = [given(call, fact.address), *map(w.process.environment.slots.get, fact.address_variables)]
    if any(_is_this_machine(w, each) for each in addresses if each):
        group.is_on_one_machine, group.has_several_machines = True, False
    if size_value := given(call, fact.size):
        group.is_on_one_machine |= key_of(size_value) == milestones.CARD_COUNT
    w.store.set(w.process.notes, GROUP, Held(group))
    job.rank_of(w).groups.append(group)
    if job.compares_ranks(w) and ("nccl" in group.backends or (group.has_chosen_nccl and launch.asked_at)):
        w.process.wanted |= RANKS  # No rule here objects to a collective in any other group.
    if "nccl" in group.backends and not cards.may_share(w, fact):
        cards.need_own(w, "nccl", call.site)
    elif "nccl" in group.backends:
        group.has_own_masks = True


def _chooses_nccl(w: "Walker", fact: RankFact, call: Arguments) -> bool:
    if fact.nccl_unless is None or call.more_keywords or cards.may_share(w, fact):
        return False
    keywords = fact.nccl_unless

    def leaves_choice(value: Value) -> bool:
        """It is false, or holds only the library's own settings, built without any of those keywords."""
        if isinstance(value, Sequence):
            items = containers.known_items(w, value)
            return items.complete and all(map(leaves_choice, items.values))
        built = value.made_by if isinstance(value, Unknown) else None
        if built is None or not built.name.startswith(f"{fact.library}."):
            return isinstance(value, Const) and not value.value
        return not (built.positional or built.more_keywords) and built.keywords.keys().isdisjoint(keywords)

    return all(leaves_choice(call.keywords[name]) for name in keywords if name in call.keywords)


def _written_rank(w: "Walker") -> Value | None:
    names = (name for name, meaning in w.catalog.rank_variables.items() if meaning == "rank")
    written = (w.store.present(w.process.environment, name) for name in names)
    return next((each for each in written if each is not MISSING), None)


def _place_worker(w: "Walker", group: Group) -> None:
    """The launch line tells nothing of how many workers the program starts."""
    spawned = w.part(Job).spawned
    group.per_machine, group.is_on_one_machine = next(reversed(spawned.values()), None), False
    if w.process.started_by is None:  # A library places it.
        group.has_own_masks = True


def _read_rank(w: "Walker", group: Group, rank: Value | None, written: object) -> None:
    """What the program gives as its rank shows who starts the ranks."""
    for name, meaning in w.catalog.rank_variables.items():
        for _, value in w.store.options(w.store.get(w.process.environment, name)):
            if meaning == "rank" and rank is None and value is not MISSING:
                rank = value.source if isinstance(value, Unknown) and value.source else value
            if meaning == "size" and name in w.catalog.variable_names and str(constant(w, value)) == "1":
                group.size = 1
            if meaning == "local rank" and isinstance(value, Const) and not w.process.is_worker:
                group.size = 1  # A stand-in for a launcher that may not be there.
    if rank is None or constant(w, rank) == -1:
        return
    options = [each for _, each in w.store.options(rank)]
    scheduled = [
        inherited_key(name) for name in w.catalog.rank_variables if name not in w.catalog.variable_names
    ]
    is_scheduled = any(shape(w, each).root.key in scheduled for each in options)
    group.may_have_own_masks = is_scheduled and w.part(Job).launch is None
    if len(options) == 1 and key_of(options[0]) in w.part(Job).spawned:
        group.rank, group.spawned_as = options[0], getattr(written, "text", None)
        group.is_on_one_machine, group.has_several_machines = True, False
    elif not all(_varies(w, each) for each in options):
        _take_given_rank(w, group, rank)


def _take_given_rank(w: "Walker", group: Group, rank: Value) -> None:
    """Each rank is started by hand, or by a loop."""
    is_free = isinstance(rank, Unknown) and rank.key not in w.store.path.about and not w.process.is_worker
    group.is_rank_fixed = not is_free
    group.rank = rank
    if isinstance(rank, Unknown) and is_free:
        w.formulas[rank.key] = quantity("rank")
        group.per_machine, group.is_on_one_machine, group.has_several_machines = None, False, False
    is_looped = w.process.is_worker and _is_started_in_loop(w.frame) and not w.part(Job).spawned
    if is_looped:
        group.is_on_one_machine = True
    group.has_own_masks |= not is_looped or bool(WRITE.kept(w.store, w.process.writes, MASK))


def _is_started_in_loop(frame: Frame) -> bool:
    while frame.parent is not None and not frame.in_worker:
        frame = frame.parent
    return frame.parent is not None and frame.parent.loop_depth > 0


def _is_this_machine(w: "Walker", address: Value) -> bool:
    for _, each in w.store.options(address):
        if isinstance(each, Unknown) and each.parts:
            each = each.parts[0]
        example = each.example.value if isinstance(each, Unknown) and each.example else None
        if _THIS_MACHINE.fullmatch(str(constant(w, each) or example)):
            return True
    return False


def answer(w: "Walker", fact: RankFact, call: Arguments, otherwise: Value) -> Value:
    """A question about the group of all ranks. Of any other group, nothing is known."""

    def of_group(held: Value) -> Value:
        group = held.content if isinstance(held, Held) else None
        if not isinstance(group, Group):
            # A path without the group cannot come back from the call, and must not hide what the others test.
            return number(w, "rank") if fact.does == "rank" and isinstance(joined, Choice) else otherwise
        if fact.does == "is joined":
            return Const(True)
        if fact.does == "backend":
            return Const(next(iter(group.backends))) if len(group.backends) == 1 else otherwise
        if fact.does == "rank":
            return group.rank or number(w, "rank")
        return number(w, "size")

    joined = w.store.get(w.process.notes, GROUP)
    return w.map(joined, of_group) if is_whole(w, fact, call) else otherwise


def is_whole(w: "Walker", fact: RankFact, call: Arguments) -> bool:
    """Whether a call is known to be about the group of all ranks."""
    group = given(call, fact.group)
    if group is None:
        return not (fact.group and call.may_hide(fact.group.position))
    return isinstance(group, Unknown) and w.catalog.looks_like("all_ranks", group.name or "")
