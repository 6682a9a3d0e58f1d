"""Files of tensors that every rank loads."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from devlint.index.effects import RESTORES
from devlint.ir import nodes
from devlint.model.events import Event
from devlint.model.facts import CONTEXT, RankFact
from devlint.model.placements import HOST
from devlint.model.ranks import LoadedWhereSaved
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Cell, Const, Mapping, Sequence, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import formula_of
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Instance
from devlint.walk.process import milestones, placement
from devlint.walk.ranks import groups, job, scenarios
from devlint.walk.ranks.job import Job, Load, Rank

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MAX_STEPS = 8
_MAX_DEPTH = 3


def load(w: "Walker", fact: RankFact, call: Arguments) -> None:
    file = groups.given(call, fact.file)
    if file is None or groups.given(call, fact.device) or call.may_hide(0) or not job.is_judged(w):
        return
    if _is_per_rank(w, file) or _is_foreign(w, file, call.site):
        return
    masks = [each for _, each in w.store.options(milestones.mask_in_force(w))]
    if all(each is MISSING or isinstance(each, Const) for each in masks):
        job.rank_of(w).loads.setdefault(call.site, Load(call.site, w.trace(), job.path_of(w), key_of(file)))
        w.process.wanted |= RESTORES


def _parts(w: "Walker", file: Value, depth: int = 0) -> Iterator[Value]:
    """A path, and what it was put together from."""
    for _, each in w.store.options(file) if depth < _MAX_STEPS else ():
        yield each
        if isinstance(each, Unknown):
            made = each.made_by
            inner = (*each.parts, *((*made.positional, *made.keywords.values()) if made else ()))
            yield from (found for part in inner for found in _parts(w, part, depth + 2))


def _is_per_rank(w: "Walker", file: Value) -> bool:
    """A rank's own file was saved from its own card."""
    return any((formula := formula_of(w, each)) and formula.varies for each in _parts(w, file))


def _is_foreign(w: "Walker", file: Value, load: Site) -> bool:
    """It is named like weights from elsewhere, which are mostly published from the host."""
    named = (*nodes.walk(load), *_parts(w, file))
    texts = (getattr(each, field, None) for each in named for field in ("name", "attribute", "value"))
    return any(w.catalog.has_word("foreign_weights", each) for each in texts if isinstance(each, str))


def _contents(w: "Walker", value: Value, depth: int = 0) -> Iterator[Cell]:
    """The objects that a value can be or hold, under keys that are not known too."""
    for _, each in w.store.options(value):
        if isinstance(each, Mapping) and depth < _MAX_DEPTH:
            yield from (cell for inner in each.slots.values() for cell in _contents(w, inner, depth + 1))
        elif isinstance(each, Sequence) and depth < _MAX_DEPTH:
            items = containers.known_items(w, each).values
            yield from (cell for inner in items for cell in _contents(w, inner, depth + 1))
        elif isinstance(each, (Unknown, Instance)):
            yield each


def save(w: "Walker", fact: RankFact, call: Arguments) -> None:
    file, content = groups.given(call, fact.file), groups.given(call, fact.tensor)
    if file is None or content is None:
        return
    found = list(_contents(w, content))
    if any(map(_is_host_copy, found)) and not any(placement.device_of(w, each) for each in found):
        w.part(Job).host_files.add(key_of(file))


def _is_host_copy(value: Value | None) -> bool:
    """Whether the value is the result of `.cpu()`, or of a method called on such a result."""
    call = value.made_by if isinstance(value, Unknown) else None
    return call is not None and (call.method == HOST or _is_host_copy(call.receiver))


def restore(w: "Walker", fact: RankFact, call: Arguments) -> None:
    callee = call.site.callee if type(call.site) is nodes.Call else None
    receiver = getattr(callee.owner, "name", "") if type(callee) is nodes.Attribute else ""
    if w.catalog.has_word("holds_numbers", receiver):
        return
    loads, state = job.rank_of(w).loads, groups.given(call, fact.tensor)
    for cell in _contents(w, state) if state and loads else ():
        value: Value | None = cell
        for _ in range(_MAX_STEPS):
            if not isinstance(value, Unknown):
                break
            if value.made_by and (found := loads.get(value.made_by.site)):
                found.restored_at = found.restored_at or call.site
                w.store.unrepeatable += 1
                break
            value = value.receiver or (value.made_by and value.made_by.receiver) or value.computed_from


def loaded_where_saved(w: "Walker", rank: Rank) -> Iterator[Event]:
    for each in rank.loads.values():
        for group in rank.groups if each.restored_at and each.file not in w.part(Job).host_files else ():
            has_cards = group.backends != {"gloo"} or CONTEXT in rank.process.ever_reached
            if not has_cards or group.has_own_masks or group.per_machine == 1:
                continue
            # Ranks that are not seen to take different cards lose nothing by it.
            known = scenarios.assuming(each.path, group.path)
            if any(map(known.possible, rank.own_card_when)) and scenarios.taken_by_all(
                w.formulas, group, each.path
            ):
                yield LoadedWhereSaved(
                    site=each.site,
                    trace=each.trace,
                    joined=group.step,
                    restored_at=each.restored_at or each.site,
                )
                break
