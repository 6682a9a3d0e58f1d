"""Writes to the environment, and what each one comes after."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Literal, NamedTuple

from devlint.facts.near_misses import near_miss
from devlint.index.effects import LAUNCHES, NAMES_CARD, USES_DEVICE
from devlint.ir import nodes
from devlint.model.events import EnvWrite, Event, Reached, VariableAssigned
from devlint.model.facts import DRIVER, FRAMEWORK, VariableFact
from devlint.model.intents import DeclaredOption
from devlint.model.masks import MASK, Cards
from devlint.model.shell import MaskInContainer
from devlint.model.values import MISSING, Const, Mapping, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, formula_of, refined
from devlint.walk.core.containers import EntrySites
from devlint.walk.core.keys import before_str, key_of
from devlint.walk.core.keys import inherited_key as inherited_key
from devlint.walk.core.objects import Class, Instance, Module
from devlint.walk.core.process import WRITE, History
from devlint.walk.core.shapes import shapes
from devlint.walk.core.slots import Note
from devlint.walk.process import forks, milestones
from devlint.walk.process.placement import NamedCards

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

PATCHED = Note[bool]("a test has patched the environment")
_PURE_CALLS = ("str", "map", "join", "range", "list", "dict", "format")


class _Saved(NamedTuple):
    """What the program read from a variable, and the state of its write then."""

    value: Value
    write: Value | None


_SAVED = History[_Saved]("saved")


def note_read(w: "Walker", name: str, value: Value) -> None:
    if name in w.catalog.distinctive_variables:
        _SAVED.put(w.store, w.process.notes, _Saved(value, w.process.writes.slots.get(WRITE.at(name))), name)


def write(w: "Walker", name: str, value: Value, sites: EntrySites, is_statement: bool = True) -> None:
    current = w.process
    if (event := _describe(w, name, value, sites)) is not None:
        event.restores = _restores(w, name, value)
        event.in_worker = current.is_worker or forks.in_raw_child(w)
        event.in_uncalled_function = w.mode.in_uncalled_function
        event.position = _position(w) if is_statement else "conditional"
        event.is_constant = isinstance(refined(w, value), Const) and _is_static(w, sites.statement)
        event.is_only_write = (
            _SAVED.at(name) not in current.notes.slots and WRITE.at(name) not in current.writes.slots
        )
        if w.host.judges(EnvWrite):
            _find_deadline(w, event, value)
            current.wanted |= NAMES_CARD * (name == MASK)
        if event.deadline or event.framework:  # It may yet turn out to be meant for a child.
            current.wanted |= LAUNCHES
            event.options, event.under_main_guard = _options_in_view(w), w.mode.under_main_guard
            event.differs_by_rank = _differs_by_rank(w, value)
            if w.program.launch and len(w.program.launch.local_rank_variables) == 1:
                event.local_rank_variable = w.program.launch.local_rank_variables[0]
            event.has_plain_callers = is_statement and _has_plain_callers(w)
        if name == MASK and w.program.launch and w.program.launch.cards:
            _note_in_container(w, event, w.program.launch.cards)
        if any(fact.read_at for fact in event.facts):  # With another unknown value, it could be late.
            w.store.unrepeatable += not (
                type(value) is Const or event.deadline or event.framework or event.restores
            )
        w.store.get(current.writes, WRITE.at(name))  # A call that makes a write depends on the one before.
        event.overwrites = tuple(WRITE.kept(w.store, current.writes, name))
        WRITE.put(w.store, current.writes, event, name)
    w.store.set(current.environment, name, value)


def _note_in_container(w: "Walker", write: EnvWrite, cards: Cards) -> None:
    """A condition may count the cards in a way that is not seen."""
    for each in write.values if write.position != "conditional" and not write.deadline else ():
        if each.text is not None:
            w.emit(
                MaskInContainer(
                    site=write.site, trace=write.trace, mask=each.text, cards=cards, value_site=None
                )
            )


def hand_to_child(w: "Walker", env: Mapping) -> None:
    for name, value in containers.entries(w, env):
        for sites in containers.ENTRY_SITES.kept(w.store, env, name):
            if event := _describe(w, str(name), value, sites):
                event.inherited = True


def _describe(w: "Walker", name: str, value: Value, sites: EntrySites) -> EnvWrite | None:
    facts = w.catalog.variable(name)
    is_listed = any(name in fact.names or fact.foreign for fact in facts)
    meant = None if is_listed else near_miss(name, w.catalog.variable_names)
    if not meant and all(fact.foreign for fact in facts):
        return None
    event = EnvWrite(
        site=sites.statement,
        trace=w.trace(),
        name=name,
        values=shapes(w, value),
        name_site=sites.key,
        value_site=sites.value,
        facts=facts,
        near_miss_of=meant,
    )
    is_cuda_only = name.startswith("CUDA") or not facts
    if not (w.mode.on_other_machine and is_cuda_only and facts) and not PATCHED.kept(
        w.store, w.process.notes
    ):
        w.defer(event)
    return event


def _restores(w: "Walker", name: str, value: Value) -> bool:
    options = [option for _, option in w.store.options(value)]
    if any(key_of(before_str(option)) == inherited_key(name) for option in options):
        return (
            not any(getattr(option, "example", None) for option in options)
            or WRITE.at(name) in w.process.writes.slots
        )
    for saved, write_then in _SAVED.kept(w.store, w.process.notes, name):
        was = [option for _, option in w.store.options(saved)]
        if write_then is not w.process.writes.slots.get(WRITE.at(name)) and all(
            option in was or before_str(option) in was for option in options
        ):
            return True
    return False


def _find_deadline(w: "Walker", event: EnvWrite, value: Value) -> None:
    """Set the read that the write comes after, or else the framework import, if either saw another value."""
    was_read = False
    if readings := [milestone for fact in event.facts for milestone in fact.read_at]:
        w.ask(*readings, *([] if event.in_worker else [FRAMEWORK]))
    elif any(fact.driver for fact in event.facts):
        w.ask(FRAMEWORK)
    else:
        return
    if (event.in_worker and not _started_own_driver(w)) or _is_written_again(w, event, value):
        return
    for fact in event.facts:
        if not _value_counts(fact, event):
            continue
        for milestone in fact.read_at:
            was_read |= isinstance(w.store.get(w.process.milestones, milestone), Reached)
            late = _saw_another_value(w, milestone, event.name, value)
            if late and (event.deadline is None or len(late.trace) < len(event.deadline.trace)):
                event.deadline, event.deadline_fact = late, fact
    if any(fact.driver for fact in event.facts) and not (was_read and event.deadline is None):
        event.framework = _saw_another_value(w, FRAMEWORK, event.name, value)
    elif event.deadline:
        event.framework = milestones.reached(w, FRAMEWORK)


def _is_written_again(w: "Walker", event: EnvWrite, value: Value) -> bool:
    """A loop repeats the write, with an unknown value that nothing shows to be another."""
    if not any(each.site is event.site for each in WRITE.kept(w.store, w.process.writes, event.name)):
        return False
    frame = w.frame
    while not frame.loop_depth and frame.parent:
        frame = frame.parent
    old = w.store.get(w.process.environment, event.name)
    sources = [each for held in (old, value) for _, each in w.cases(held) if each is not MISSING]
    if not (frame.loop_depth and all(type(each) is Unknown for each in sources)):
        return False
    for each in sources:  # The list grows.
        if type(each) is Unknown:
            if each.varies:
                return False
            given = (*each.made_by.positional, *each.made_by.keywords.values()) if each.made_by else ()
            found = (each.source, each.computed_from, each.receiver, *each.parts, *given)
            sources += [one for one in found if one is not None and one not in sources]
    return True


def _started_own_driver(w: "Walker") -> bool:
    start = milestones.reached(w, DRIVER)
    if start is None:
        return False
    if forks.in_raw_child(w):
        return not any(DRIVER in fork.inherited for fork in forks.raw_forks(w))
    return start.process == w.process.id or not w.process.shares_driver


def _value_counts(fact: VariableFact, event: EnvWrite) -> bool:
    if fact.value_pattern is None:
        return True
    texts = (
        "".join(str(part.value) for part in each.parts or (each,) if part.known) for each in event.values
    )
    return any(re.search(fact.value_pattern, text) for text in texts)


def _saw_another_value(w: "Walker", milestone: str, name: str, value: Value) -> Reached | None:
    found = [
        start
        for _, start in w.cases(w.process.milestones.slots.get(milestone, MISSING))
        if isinstance(start, Reached) and _can_differ(w, start.environment.get(name, MISSING), value)
    ]
    return min(found, key=lambda start: len(start.trace), default=None)


def _can_differ(w: "Walker", seen: Value, value: Value) -> bool:
    if seen is value:
        return False
    pairs = [_text_key(w, old) != _text_key(w, new) for _, old in w.cases(seen) for _, new in w.cases(value)]
    return any(pairs)


def _text_key(w: "Walker", value: Value) -> int:
    """Only a string gets into the environment, so there `x` and `str(x)` are the same."""
    if type(text := refined(w, value)) is not Const:
        text = refined(w, before_str(text))
    return key_of(Const(str(text.value)) if type(text) is Const and type(value) is Unknown else text)


def _position(w: "Walker") -> Literal["module", "block", "conditional"]:
    frame = w.frame
    at_module_level = frame.is_import and not (w.mode.under_main_guard and frame.module is w.program.script)
    while True:
        if frame.nesting or frame.in_worker or (frame.exits and frame.exits.arms):
            return "conditional"
        if frame.is_import or frame.parent is None:
            return "module" if at_module_level else "block"
        frame = frame.parent


def _differs_by_rank(w: "Walker", value: Value) -> bool:
    for _, each in w.cases(value):
        formulas = (
            formula_of(w, each),
            *(w.formulas.get(key) for key, tests in w.store.path.about.items() if tests),
        )
        if any(formula and formula.varies for formula in formulas):
            return True
    return False


def _has_plain_callers(w: "Walker") -> bool:
    frame = w.frame
    while not (frame.in_worker or (frame.exits and frame.exits.arms)):
        if frame.parent is None or frame.is_import:
            return True
        frame = frame.parent
        if frame.nesting:
            break
    return False


def _options_in_view(w: "Walker") -> dict[str, DeclaredOption]:
    """Each variable, and each attribute as deep as `self.args.card`, that holds an option."""
    found = {}
    holders: list[tuple[str, dict[object, Value]]] = [("", w.frame.module.slots | w.frame.scope.slots)]
    for prefix, slots in holders:  # The list grows.
        for name, held in slots.items():
            options = w.store.options(held)
            value = options[0][1] if len(options) == 1 and isinstance(name, str) else None
            if isinstance(value, Unknown) and value.declaration and value.declaration.parser:
                found[f"{prefix}{name}"] = value.declaration
            elif isinstance(value, (Unknown, Instance)) and prefix.count(".") < 2:
                holders.append((f"{prefix}{name}.", value.slots))
    return found


def _is_static(w: "Walker", node: object) -> bool:
    """Whether an expression, or the values in a write, would mean the same at the top of the file."""
    if isinstance(node, nodes.Name):
        scope = w.frame.scope
        while not isinstance(scope, Module) and scope.parent is not None:
            if node.name in scope.slots:
                return False
            scope = scope.parent
        return node.name not in w.frame.module.late_names
    parts: tuple[object, ...]
    if isinstance(node, nodes.Assign):
        target = node.targets[0]
        parts = (
            (target.key, node.value)
            if len(node.targets) == 1 and isinstance(target, nodes.Subscript)
            else (None,)
        )
    elif isinstance(node, nodes.Call):
        callee = getattr(node.callee, "name", "")
        known = callee in (*_PURE_CALLS, "update", "setdefault", "putenv")
        parts = tuple(argument.value for argument in node.arguments) if known else (None,)
    elif isinstance(node, nodes.AugmentedAssign):
        parts = (node.value,) if node.operator == "|" else (None,)
    elif isinstance(node, nodes.Mapping):
        parts = tuple(part for entry in node.entries for part in entry)
    elif isinstance(node, (nodes.Interpolation, nodes.Sequence)):
        parts = node.parts if isinstance(node, nodes.Interpolation) else node.items
    elif isinstance(node, nodes.Binary):
        parts = node.left, node.right
    elif isinstance(node, nodes.Unary):
        parts = (node.operand,)
    else:
        return isinstance(node, (nodes.Constant, str))
    return all(_is_static(w, part) for part in parts)


def settle(w: "Walker", events: list[Event]) -> None:
    """Tell each write about the others of its walk."""
    writes = [event for event in events if isinstance(event, EnvWrite)]
    sites = defaultdict(set)
    for event in writes:
        sites[event.name].add(event.site)
    # One finding stands for all the runs of a write, so the others need no closer look.
    unexcused = {
        each.alike() for each in writes if not (each.restores or each.read_later or each.is_for_child)
    }
    for event in writes:
        event.is_only_write &= len(sites[event.name]) == 1
        if (event.deadline or event.framework) and not event.restores:  # What came later may excuse it.
            later = USES_DEVICE * (event.is_for_child and event.alike() not in unexcused)
            readers = [
                fact
                for fact in event.facts
                if event.deadline_fact and fact.reader != event.deadline_fact.reader
            ]
            w.ask(*(milestone for fact in readers for milestone in fact.read_at), effects=later)
        event.card_named_at = w.part(NamedCards).first
        event.other_names = frozenset(sites) - {event.name}


def note_assigned(w: "Walker", node: nodes.Assign, name: str, value: Value) -> None:
    """Tell the rules of a Python variable that has a device variable's name, and a value for it."""
    if name not in w.catalog.distinctive_variables or isinstance(w.frame.scope, Class):
        return
    is_constant = constant(w, value) not in (None, name) and len(node.targets) == 1
    if is_constant or (isinstance(value, Unknown) and value.example and value.attribute != "environ"):
        w.emit(VariableAssigned(site=node, trace=w.trace(), name=name))
