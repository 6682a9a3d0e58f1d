"""Apply a `[[rank]]` to a library's call, and judge the job when its walk is over."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from devlint.index.effects import RANKS
from devlint.model.events import Event
from devlint.model.facts import RankFact
from devlint.model.values import Arguments, Cell, Unknown, Value
from devlint.walk.core.objects import Function, Partial
from devlint.walk.core.slots import FORM
from devlint.walk.ranks import cards, checkpoints, collectives, groups, job, sequences
from devlint.walk.ranks.collectives import SENDS_BUFFERS
from devlint.walk.ranks.job import Job
from devlint.walk.tensors import modules

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_QUESTIONS = ("rank", "size", "backend", "is joined")


def apply(w: "Walker", callee: Unknown, call: Arguments, made: Cell) -> Value | None:
    """The call's result, if it asks about the job."""
    fact = (call.name and w.catalog.rank(call.name)) or (call.method and w.catalog.rank_method(call.method))
    if SENDS_BUFFERS in callee.slots:
        collectives.forward(w, callee, call.site)
    elif not fact:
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
        collectives.enter(w, fact, call, made)
    elif fact.does == "backward" and w.process.wanted & RANKS:
        collectives.note_backward(w, call.site)
    elif fact.does == "load":
        checkpoints.load(w, fact, call)
    elif fact.does == "save":
        checkpoints.save(w, fact, call)
    elif fact.does == "restore":
        checkpoints.restore(w, fact, call)


def _unknown_call(w: "Walker", call: Arguments) -> None:
    """Code that is not seen may select a card, or enter a collective."""
    name, receiver = call.name, call.receiver
    if name and (
        name.partition(".")[0] in sys.stdlib_module_names or w.catalog.looks_like("ignores_ranks", name)
    ):
        if w.process.wanted & RANKS and any(
            _is_code(w, each) for each in (*call.positional, *call.keywords.values())
        ):
            collectives.note_unseen(w, call.site)
        return
    if isinstance(receiver, Cell) and (FORM in receiver.slots or getattr(receiver, "type", None) == "str"):
        return
    is_module = modules.record_of(receiver) is not None
    is_function = bool(name) and "(" not in name
    may_select = is_function or w.catalog.looks_like("may_select_card", call.method or _spelled(call))
    if may_select and not is_module:
        cards.lose_track(w)
    if w.process.wanted & RANKS and not (is_module and w.catalog.operation_method(f"module.{call.method}")):
        collectives.note_unseen(w, call.site)


def _is_code(w: "Walker", value: Value) -> bool:
    """What it is handed to may call it."""
    is_described = isinstance(value, Unknown) and bool(value.name and w.catalog.rank(value.name))
    return is_described or isinstance(value, (Function, Partial))


def not_followed(w: "Walker", call: Arguments) -> None:
    """A call of the project's was skipped. It names no collective, but may call what is not seen."""
    if w.catalog.looks_like("may_select_card", _spelled(call)):
        cards.lose_track(w)
    if w.process.wanted & RANKS:
        collectives.note_unseen(w, call.site)
        job.rank_of(w).is_log_cut |= bool(call.hidden_effects & RANKS)


def _spelled(call: Arguments) -> str:
    return str(getattr(next(iter(call.site.children), None), "name", ""))


def settle(w: "Walker") -> Iterator[Event]:
    ranks = w.part(Job).ranks
    for rank in [each for each in ranks.values() if each.groups and not w.mode.in_uncalled_function]:
        lasting = job.path_of(w) if rank.process is w.process else rank.process.last_assumed
        yield from cards.named_by_rank(w, rank, lasting)
        yield from checkpoints.loaded_where_saved(w, rank)
        if not w.cuts:
            yield from cards.shared(w, rank)
        if not w.cuts and not rank.is_log_cut:
            yield from sequences.missed(w.formulas, rank, lasting)
    ranks.clear()
