"""Iteration.

A short loop over known items is unrolled. Any other gets its first turn exactly, and then one turn that
stands for all the later ones. In a long walk, one turn stands for all of them, unless it changes
what the next would do.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from devlint.index.effects import USES_DEVICE, Effects
from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.values import (
    MISSING,
    Arguments,
    Assumption,
    Cell,
    Choice,
    Const,
    Items,
    Sequence,
    Test,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import sequence, type_of, usual_or_other
from devlint.walk.core.keys import items_key, name_items
from devlint.walk.core.objects import Generator, Instance, Loop, Scope
from devlint.walk.core.process import DEVICES, state_of_slot
from devlint.walk.core.slots import ITEMS, WRAPPED, Slot
from devlint.walk.core.store import Junction, Mark, PathEnd
from devlint.walk.core.tables import Table
from devlint.walk.core.truth import sides
from devlint.walk.python import assignment, attributes, calls

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

executes = Table()
_UNROLLED_TURNS = 16
_UNROLLED_STEPS = 400
_REPEATED_DEPTH = 3
"""Loops nested deeper than this in one function get a single turn."""
_MAX_WRAPPERS = 4
COUNTS_FROM = Slot("counts from")
"""Of an unknown number: its value on a loop's first turn."""
_RESULT = Slot("result")
"""Keeps a comprehension's items referenced while it runs."""


def iterate(w: "Walker", value: Value, site: Site) -> Items:
    """What iterating a value gives, after running whatever that takes."""
    return containers.known_items(w, w.each(value, lambda each: _iterate(w, each, site)))


def _iterate(w: "Walker", value: Value, site: Site) -> Value:
    if isinstance(value, Generator):
        produced = sequence(w, "list", ())
        followed = calls.run(
            w, value.function, value.arguments, lambda items: assignment.extend(w, produced, items)
        )
        return produced if followed is not None else w.unknown()
    if isinstance(value, Instance) and (method := attributes.find_method(w, value, "__iter__")):
        iterator = calls.call(w, method, Arguments(site))
        if not isinstance(iterator, Instance):
            return iterate(w, iterator, site)
        step = attributes.find_method(w, iterator, "__next__")
        with w.aside():
            calls.call(w, step or w.unknown(), Arguments(site))
    if not isinstance(value, (Unknown, Instance)):
        return containers.known_items(w, value)
    if items := w.hooks.iterate(w, value, site):
        return items
    if WRAPPED in value.slots and value not in w.active:
        w.active.append(value)
        try:
            return iterate(w, w.store.present(value, WRAPPED), site)
        finally:
            w.active.pop()
    carried = containers.carried_by(w, value)
    if (
        len(carried) == 1
        and isinstance(carried[0], (Unknown, Generator, Sequence))
        and carried[0] is not value
    ):
        return _iterate(w, carried[0], site)
    if isinstance(value, Unknown):
        _run_wrapped_generators(w, value, site, _MAX_WRAPPERS)
    if isinstance(value, Unknown) and value.name and not value.element:
        return Items((containers.some_item(w, value),), False)
    return containers.known_items(w, value)


def _run_wrapped_generators(w: "Walker", wrapper: Unknown, site: Site, depth: int) -> None:
    """What a call makes of a generator can only get its items by running it."""
    call = wrapper.made_by
    if call is None or not depth:
        return
    given = [*call.positional, *call.keywords.values()]
    if call.method == "from_iterable" and given:
        given += containers.known_items(w, given[0]).values

    def run(each: Value) -> None:
        if isinstance(each, Generator):
            _iterate(w, each, site)
        elif isinstance(each, Unknown):
            _run_wrapped_generators(w, each, site, depth - 1)

    for value in given:
        if type(value) is not Choice or any(type(each) is Generator for _, each in value.options):
            w.each(value, run)


def consume(w: "Walker", value: Value, site: Site) -> None:
    """Run the generators behind a value whose items are all taken, but not looked at."""
    if any(type(each) is Generator for _, each in w.store.options(value)):
        iterate(w, value, site)
    elif isinstance(value, Unknown):
        _run_wrapped_generators(w, value, site, _MAX_WRAPPERS)


def _turn_value(w: "Walker", value: Value, first: bool) -> Value:
    if isinstance(value, Unknown) and isinstance(start := value.slots.get(COUNTS_FROM), Const):
        return start if first else _other_than(w, start)
    if isinstance(value, Sequence) and value.kind == "tuple":
        items = containers.known_items(w, value)
        return sequence(w, "tuple", [_turn_value(w, item, first) for item in items.values], items.complete)
    return containers.any_of(w, (value,))


def _other_than(w: "Walker", start: Const) -> Unknown:
    later = w.unknown(type_of(start))
    w.store.path.assume((Assumption(later.key, Test("==", start.value), False),))
    return later


def _fewest_turns(w: "Walker", items: Items, mark: Mark, born: int) -> Iterator[Value]:
    start, unrepeatable = w.store.mark(), w.store.unrepeatable
    skipped = w.store.skipped
    with w.demand.consulting():
        yield _any_turn(w, items)
        consulted, now = w.demand.consulted, w.store.skipped
    if (
        consulted & (now.effects & ~skipped.effects | now.again & ~skipped.again)
        or w.store.unrepeatable > unrepeatable
        or _has_changed_process(w, start, consulted)
        or _leads_elsewhere(w, start, born, consulted)
    ):
        _blur_changes(w, mark, born, counters_only=True)
        yield _any_turn(w, items)
    _blur_changes(w, mark, born)


def _has_changed_process(w: "Walker", mark: Mark, consulted: Effects) -> bool:
    """A milestone that the turn has passed matters to the next only if the turn went by it."""

    def matters(cell: Cell, slot: object) -> bool:
        bit = w.vocabulary.milestones(slot) if cell is w.process.milestones else 0
        return cell.exact and bit & consulted == bit

    before = {place: old for place, old in w.store.held_at(mark).items() if matters(*place)}
    return w.process.has_changed(w.store, before, or_passed_more=True)


def _any_turn(w: "Walker", items: Items) -> Value:
    value = items.values[0] if len(items.values) == 1 else None
    if isinstance(value, Unknown) and COUNTS_FROM in value.slots:
        return w.unknown("int")
    if isinstance(value, Sequence) and value.kind == "tuple":
        parts = containers.known_items(w, value)
        return sequence(w, "tuple", [_any_turn(w, Items((each,))) for each in parts.values], parts.complete)
    if len(items.values) > containers.SAMPLES:  # A few of them would leave the others' branches out.
        kinds = set(map(type_of, items.values))
        made = w.unknown(kinds.pop() if len(kinds) == 1 else None)
        return made
    return containers.any_of(w, items.values)


def _leads_elsewhere(w: "Walker", mark: Mark, born: int, consulted: Effects) -> bool:
    """Whether a turn has changed a flag or a placeholder, or something that a rule goes by."""
    store = w.store
    ignored = 0 if consulted & w.vocabulary.milestones(*DEVICES) else USES_DEVICE  # It matters to workers.
    for (cell, slot), old in store.held_at(mark).items():
        if cell.birth >= born or cell.exact:
            continue
        was = [option for _, option in old.options] if isinstance(old, Choice) else [old]
        is_flag = all(isinstance(each, Const) and not isinstance(each.value, float) for each in was)
        is_telling = slot.effects & ~ignored if isinstance(slot, Slot) and slot.effects else is_flag
        if is_telling and state_of_slot(store, cell.slots.get(slot, MISSING)) - state_of_slot(store, old):
            return True
    return False


def _forget_counters(w: "Walker", body: nodes.Block) -> None:
    """Make the numbers that a loop counts up unknown, so that its one turn can be any."""
    for statement in body:
        if isinstance(statement, nodes.AugmentedAssign):
            target = statement.target
            owner = target.owner if isinstance(target, nodes.Attribute) else target
            if isinstance(owner, nodes.Name) and isinstance(target, (nodes.Name, nodes.Attribute)):
                holder = w.frame.scope if owner is target else w.evaluate(owner)
                count = w.store.present(holder, target.name) if isinstance(holder, Cell) else MISSING
                if isinstance(holder, Cell) and type(count) is Const and type_of(count) in ("int", "float"):
                    w.store.set(holder, target.name, w.unknown(type_of(count)))
        for nested in nodes.nested_blocks(statement):
            _forget_counters(w, nested)


def _turns(w: "Walker", items: Items, mark: Mark, born: int) -> Iterator[Value]:
    start, always = w.budget.steps, 2 if w.frame.loop_depth <= _REPEATED_DEPTH else 1
    if items.complete:
        for index, value in enumerate(items.values):
            is_costly = index >= _UNROLLED_TURNS or (
                index >= always and w.budget.steps - start > _UNROLLED_STEPS
            )
            if is_costly:
                if w.frame.loop_depth <= _REPEATED_DEPTH:  # One more turn stands for the rest.
                    yield _any_turn(w, Items(items.values[index:]))
                _blur_changes(w, mark, born)
                return
            yield value
        return
    for first in (True, False):
        if len(items.values) == 1:
            yield _turn_value(w, items.values[0], first)
        else:
            yield items.values[0] if first and items.values else containers.any_of(w, items.values[1:])
        if w.frame.loop_depth > (_REPEATED_DEPTH if w.budget.is_short else 1):
            break
        if first:
            _blur_changes(w, mark, born, counters_only=True)
    _blur_changes(w, mark, born)


def _blur_changes(w: "Walker", mark: Mark, born: int, counters_only: bool = False) -> None:
    """What a loop has changed could have changed again on the turns that were not walked."""
    for (cell, slot), old in w.store.held_at(mark).items():
        if cell.birth >= born or cell.exact:
            continue
        now = cell.slots.get(slot, MISSING)
        options = [option for _, option in now.options] if isinstance(now, Choice) else [now]
        if old is MISSING or now is old:
            continue
        if isinstance(cell, Sequence):
            w.store.set(cell, slot, Items(containers.known_items(w, now).values, False))
        elif counters_only:
            if (
                isinstance(old, Const)
                and type_of(old) in ("int", "float")
                and all(type_of(each) in ("int", "float") for each in options)
            ):
                w.store.set(cell, slot, w.unknown(type_of(old)) if len(options) > 1 else _other_than(w, old))
        elif any(isinstance(option, Const) for option in options):
            w.store.set(cell, slot, w.unknown())


def repeat(
    w: "Walker", items: Items, turn: Callable[[Value], None], node: nodes.For | nodes.While | None = None
) -> None:
    is_short = items.complete and len(items.values) < 2
    # Functions and objects are told apart, since each may do something else.
    are_alike = len(items.values) < 2 or (
        node and all(isinstance(each, (Const, Unknown)) for each in items.values)
    )
    turns = _fewest_turns if not w.budget.is_short and are_alike and not is_short else _turns
    if turns is _fewest_turns and node:
        _forget_counters(w, node.body)
    store, frame = w.store, w.frame
    outer, born = frame.loop, store.tick()
    after = Junction(store)
    frame.open += 1
    frame.nesting += 1
    frame.loop_depth += 1
    try:
        try:
            for number, value in enumerate(turns(w, items, after.mark, born)):
                mode = w.mode._replace(in_unsure_turn=True) if number and not items.complete else w.mode
                loop = frame.loop = Loop(after, Junction(store), len(frame.cleanups))
                try:
                    with w.in_mode(mode):
                        turn(value)
                    if not loop.continues.arms:
                        continue
                    loop.continues.arrive()
                except PathEnd:
                    pass
                loop.continues.join()
            frame.loop = outer
            w.execute(node.otherwise if node else ())
            if not after.arms:
                return
            after.arrive()
        except PathEnd:
            if not after.arms and not items.complete:  # Every turn leaves, so only an empty loop goes on.
                store.undo(after.mark)
                return
        after.join()
        if not items.complete:
            _blur_changes(w, after.mark, born)
    finally:
        frame.loop = outer
        frame.open -= 1
        frame.nesting -= 1
        frame.loop_depth -= 1


@executes(nodes.For)
def _for(w: "Walker", node: nodes.For) -> None:
    def turn(value: Value) -> None:
        for each in containers.known_items(w, value).values if type(value) is Sequence else (value,):
            if type(each) is Unknown:
                each.varies = True
        assignment.assign(w, node.target, value, node)
        w.execute(node.body)

    repeat(w, iterate(w, w.evaluate(node.iterable), node.iterable), turn, node)


@executes(nodes.While)
def _while(w: "Walker", node: nodes.While) -> None:
    def turn(_: Value) -> None:
        when_true, _false = sides(w, w.evaluate(node.test))
        if when_true is not None:
            w.execute(node.body)

    repeat(w, Items((), False), turn, node)


def comprehend(w: "Walker", node: nodes.Comprehension) -> Sequence:
    made = sequence(w, "list" if node.kind == "dict" else node.kind, (), origin=node)
    frame = w.frame
    outer = frame.scope
    produced: list[Value] = []
    conversions: set[str | None] = set()

    def clause(at: int) -> None:
        if at == len(node.clauses):
            produced.append(w.evaluate(node.element))
            assignment.extend(w, made, Items((produced[-1],)))
            return
        target, iterable, tests = node.clauses[at]

        def passing(test: int) -> None:
            if test == len(tests):
                clause(at + 1)
            else:
                w.decide(w.evaluate(tests[test]), lambda: passing(test + 1))

        def turn(value: Value) -> None:
            assignment.assign(w, target, value, node)
            passing(0)
            if len(node.clauses) == 1 and not tests and node.kind != "set":
                conversions.add(_conversion(produced[-1], value))

        def over(value: Value) -> None:
            items = iterate(w, value, iterable)
            repeat(w, items, turn)
            if not items.complete:
                w.store.set(made, ITEMS, Items(containers.known_items(w, made).values, False))
                if len(conversions) == 1 and (kind := next(iter(conversions))):
                    name_items(made, hash(("map", w.library(f"builtins.{kind}").key, items_key(value))))

        source = w.evaluate(iterable)
        if isinstance(source, Unknown):
            w.each(usual_or_other(w, source, list, tuple), over)
        else:
            over(source)

    frame.scope = Scope(w.store.epoch)
    frame.scope.parent = outer
    frame.scope.slots[_RESULT] = made
    try:
        clause(0)
    finally:
        frame.scope = outer
    return made


def _conversion(result: Value, item: Value) -> str | None:
    """The type, if a result is only an item converted. Such a comprehension is the same as a `map`."""
    return type_of(result) if result is item or getattr(result, "source", None) is item else None


def sample(w: "Walker", items: Items) -> Value:
    """Any one item."""
    return (
        _turn_value(w, items.values[0], first=False)
        if len(items.values) == 1
        else containers.any_of(w, items.values)
    )
