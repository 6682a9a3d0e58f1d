"""Reuse a costly call. It is the same call again if its arguments, and all that it read, are as they were.

Only a call that left the process as it found it is kept, so reusing it loses no event. Its writes to the
program's objects are made again.
"""

from collections.abc import Callable, Hashable
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from devlint.ir import nodes
from devlint.model.values import (
    MISSING,
    AnyOf,
    Arguments,
    Assumption,
    Cell,
    Choice,
    Const,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
    fresh_key,
)
from devlint.walk.core.assumptions import subjects_of
from devlint.walk.core.objects import Function, Instance, Partial
from devlint.walk.core.store import is_featureless

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_COSTLY = 25
"""Steps. A function is recorded once a call of it has cost this many."""
_KEPT = 4
_MAX_DEPTH = 4
_LOOKED_INTO = (Choice, Items, Partial, Unknown, Sequence, Mapping)
_Run = Callable[[], Value | None]


class _Record(NamedTuple):
    reads: dict[tuple[Cell, object], object]
    """The likeness of what each slot held."""
    relied_on: list[Assumption | AnyOf]
    """The assumptions that ruled out some of its paths."""
    writes: dict[tuple[Cell, object], Value]
    built: dict[object, Value]
    """For a constructor: the new object's slots."""
    result: Value | None
    epoch: int
    only_in: int | None
    """The process, if the call used a device there: that is noted for each child by itself."""


class Memo:
    def __init__(self) -> None:
        self.costly: set[nodes.FunctionDef] = set()
        self.records: dict[Hashable, list[_Record]] = {}


def reused_or_run(w: "Walker", function: Function, arguments: Arguments, run: _Run) -> Value | None:
    memo = w.part(Memo)
    if function.definition not in memo.costly:
        start = w.budget.steps
        result = run()
        if w.budget.steps - start >= _COSTLY:
            memo.costly.add(function.definition)
        return result
    records = memo.records.setdefault(_key(w, function, arguments), [])
    receiver = _new_object(arguments)
    for record in records:
        if _still_holds(w, record):
            return _replay(w, record, receiver)
    return _record(w, records, arguments, run) if len(records) < _KEPT else run()


def _key(w: "Walker", function: Function, arguments: Arguments) -> Hashable:
    given = [_likeness(w, each) for each in (*arguments.positional, *arguments.keywords.values())]
    if (receiver := _new_object(arguments)) is not None:
        given[0] = receiver.cls
    shape = *arguments.keywords, arguments.more_positional, arguments.more_keywords
    catches = tuple(catcher.exceptions for catcher in w.mode.catchers)
    following = w.budget, w.demand.wanted, w.process.wanted
    return function, *given, shape, w.mode._replace(catchers=()), catches, following, w.process.state()


def _new_object(arguments: Arguments) -> Instance | None:
    """One that has no attributes yet is like any other of its class."""
    first = arguments.get(0)
    return first if isinstance(first, Instance) and not first.slots and first.site is arguments.site else None


def _likeness(w: "Walker", value: Value, depth: int = 0) -> object:
    """Equal for values that lead code along the same paths. Unlike a key, it does not tell unknowns apart."""
    if type(value) is Const:
        return type(value.value), repr(value.value), value.assumed
    if depth > _MAX_DEPTH or type(value) not in _LOOKED_INTO:
        return value.alike()
    inner = partial(_likeness, w, depth=depth + 1)
    if isinstance(value, Choice):
        return frozenset([_likeness(w, option, depth) for _, option in w.store.options(value)])
    if isinstance(value, Items):
        return value.complete, *map(inner, value.values)
    if isinstance(value, Partial):
        return (
            inner(value.function),
            *map(inner, (*value.positional, *value.keywords.values())),
            *value.keywords,
        )
    assert isinstance(value, Cell)
    content = *value.slots, *map(inner, value.slots.values())
    if not isinstance(value, Unknown):
        return type(value), content
    assumed = tuple(each[1:] for each in w.store.path.about.get(value.key, ()))
    example = value.example and repr(value.example.value)
    features = value.type, value.name, value.optional, value.answers, value.hidden_effects, example, assumed
    return features, content, *map(inner, (*value.parts, *value.carries))


def _still_holds(w: "Walker", record: _Record) -> bool:
    log = w.store.path.log
    return (
        record.only_in in (None, w.process.id)
        and all(each in log for each in record.relied_on)
        and all(
            _likeness(w, cell.slots.get(slot, MISSING)) == key for (cell, slot), key in record.reads.items()
        )
    )


def _record(w: "Walker", records: list[_Record], arguments: Arguments, run: _Run) -> Value | None:
    receiver = _new_object(arguments)
    store, state, uses = w.store, w.process.state(), len(w.process.uses)
    unrepeatable = store.unrepeatable
    caught = [len(catcher.junction.arms) for catcher in w.mode.catchers]
    epoch, mark, assumed = store.tick(), store.mark(), list(store.path.log)
    with store.watching() as watch:
        result = run()
    has_thrown = caught != [len(catcher.junction.arms) for catcher in w.mode.catchers]
    if has_thrown or w.process.state() != state or store.unrepeatable != unrepeatable:
        return result

    def is_older(cell: Cell) -> bool:
        return cell.birth < epoch and cell is not receiver

    reads = {place: _likeness(w, value) for place, value in watch.reads.items() if is_older(place[0])}
    relied_on = [each for each in assumed if not watch.subjects.isdisjoint(subjects_of([(each,)]))]
    written = ((cell, slot) for cell, slot, _ in store.written_since(mark) if is_older(cell))
    writes = {(cell, slot): cell.slots.get(slot, MISSING) for cell, slot in written}
    given = (*arguments.positional, *arguments.keywords.values())
    if any(type(cell) in _LOOKED_INTO and cell in given for cell in (result, *(cell for cell, _ in writes))):
        return result  # It changed or returned an argument, and the next call's may be another that is alike.
    only_in = w.process.id if len(w.process.uses) > uses else None
    records.append(
        _Record(reads, relied_on, writes, dict(receiver.slots) if receiver else {}, result, epoch, only_in)
    )
    return result


def _replay(w: "Walker", record: _Record, receiver: Instance | None) -> Value | None:
    store = w.store
    w.budget.has_skipped |= w.process.is_worker  # What it reads is not noted for this child.
    if store.watch is not None:  # A call around this one is being recorded.
        for cell, slot in record.reads:
            store.note_read(cell, slot)
        store.watch.subjects |= subjects_of([tuple(record.relied_on)])
    for (cell, slot), value in record.writes.items():
        store.set(cell, slot, value)
    for slot, value in record.built.items() if receiver else ():
        store.set(cast(Instance, receiver), slot, value)
    return record.result and w.map(record.result, lambda each: _anew(w, each, record.epoch))


def _anew(w: "Walker", value: Value, epoch: int) -> Value:
    """What the call made is made again, so that a change to one result does not show in the other."""
    if not isinstance(value, (Unknown, Instance, Sequence, Mapping)) or value.birth < epoch:
        return value
    made = copy(value)
    made.slots, made.birth = dict(value.slots), w.store.epoch
    made.key = value.key if isinstance(value, Unknown) and not is_featureless(value) else fresh_key()
    return made
