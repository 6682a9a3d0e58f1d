"""Apply a `[[rank]]` to a library's call, and judge the job when its walk is over."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from devlint.model.events import Event
from devlint.model.facts import RankFact
from devlint.model.placements import CUDA
from devlint.model.values import Arguments, Cell, Value
from devlint.walk.core.callees import Callee
from devlint.walk.process import placement
from devlint.walk.ranks import cards, checkpoints, collectives, groups, job
from devlint.walk.ranks.job import Job

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


_QUESTIONS = ("rank", "size", "backend", "is joined")


def apply(w: "Walker", callee: Callee, call: Arguments, made: Cell) -> Value | None:
    """The call's result, if it asks about the job."""
    fact = callee.rank
    if call.method in ("to", CUDA) or "device" in call.keywords:
        cards.note_placing(w, call.site)
    if not fact:
        if not callee.ignores_ranks:
            _unknown_call(w, call)
    elif fact.does in _QUESTIONS:
        return groups.answer(w, fact, call, made)
    else:
        _act(w, fact, call, made)
    return None


def _act(w: "Walker", fact: RankFact, call: Arguments, made: Cell) -> None:
    if fact.does == "join":
        groups.join(w, fact, call, made)
    elif fact.does == "leave" and groups.is_whole(w, fact, call):
        groups.leave(w)
    elif fact.does == "select":
        cards.select(w, groups.given(call, fact.device), call.site)
    elif fact.does in ("collective", "object collective", "wrap"):
        collectives.enter(w, fact, call)
    elif fact.does == "load":
        checkpoints.load(w, fact, call)
    elif fact.does == "save":
        checkpoints.save(w, fact, call)
    elif fact.does == "restore":
        checkpoints.restore(w, fact, call)


def _unknown_call(w: "Walker", call: Arguments) -> None:
    """Code that is not seen may select a card."""
    name, receiver = call.name, call.receiver
    is_function = bool(name) and "(" not in name
    if not is_function and not _may_select(w, call.method or _spelled(call)):
        return
    if not placement.is_module(w, receiver) and getattr(receiver, "type", None) != "str":
        cards.lose_track(w)


def not_followed(w: "Walker", call: Arguments) -> None:
    """A call of the project's was skipped. It selects no card itself, but may call what is not seen."""
    if _may_select(w, _spelled(call)):
        cards.lose_track(w)


def _may_select(w: "Walker", name: str) -> bool:
    return w.catalog.has_word("may_select_card", name) and not w.catalog.looks_like("ignores_ranks", name)


def _spelled(call: Arguments) -> str:
    return str(getattr(next(iter(call.site.children), None), "name", ""))


def settle(w: "Walker") -> Iterator[Event]:
    ranks = w.part(Job).ranks
    for rank in [each for each in ranks.values() if each.groups and not w.mode.in_uncalled_function]:
        lasting = job.path_of(w) if rank.process is w.process else rank.process.last_assumed
        yield from cards.named_by_rank(w, rank, lasting)
        yield from rank.host_tensors
        yield from checkpoints.loaded_where_saved(w, rank)
        if not w.cuts:
            yield from cards.shared(w, rank)
    ranks.clear()
