"""Past its allowance for values, a walk skips the code that the effect index shows to do nothing wanted."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import structs

from devlint.index.closure import Reach, attribute_bit
from devlint.index.effects import (
    ASKS_RANK,
    HAS_DATASET,
    JOINS,
    NAMES_CARD,
    PLACES_DATA,
    RANKS,
    REFLECTS,
    RESTORES,
    TAKES_CARD,
    USES_DEVICE,
    Effects,
)
from devlint.index.texts import Part
from devlint.ir import nodes
from devlint.ir.outline_imports import ImportLine
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Choice, Unknown, Value
from devlint.walk.core.objects import Class, Function, Instance, Lazy
from devlint.walk.python.finder import search_path
from devlint.walk.python.value_effects import EffectSearch

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def skips_call(w: "Walker", function: Function, arguments: Arguments) -> bool:
    w.demand.count_call()
    budget = w.budget
    has_values = budget.is_unlimited or w.hooks.may_give_settings(w, function, arguments)
    if has_values and not budget.is_past_values:
        return False
    if w.mode.names_only:
        return True
    search = EffectSearch(w)
    search.add_call(function, arguments)
    if w.demand.methods and not arguments.discarded:
        search.add(Reach(attributes=w.demand.methods))
    for_values = (USES_DEVICE | REFLECTS) * (has_values and not budget.is_past_devices)
    if not arguments.discarded and w.process.is_rank:
        for_values |= ASKS_RANK
    effects = search.finish(_decisive(w) | for_values)
    objects = [each for each in arguments.positional if isinstance(each, Instance)]
    if arguments.discarded and not objects:
        effects &= ~PLACES_DATA
    if effects & for_values or not skips(w, effects, arguments.site):
        return False
    arguments.effects_of_method = search.effects_of_method
    if effects & (USES_DEVICE | HAS_DATASET):  # A dataset keeps what other skipped calls have made.
        own = w.demand.bit_of(function.definition) if effects & USES_DEVICE else 0
        arguments.hidden_calls = search.hidden | own
        for given in objects:
            if not w.process.is_worker or given.birth >= w.process.notes.birth:  # Not a parent's.
                given.hidden_calls |= arguments.hidden_calls
    return True


class _ForgottenMethods:
    """Those of the alternatives that coarse merges have lost."""

    def __init__(self) -> None:
        self._by_name: dict[object, set[Function]] = {}

    def of(self, w: "Walker", name: str) -> set[Function] | None:
        while w.store.forgotten:
            lost = w.store.forgotten.pop()
            lost = lost.cls if isinstance(lost, Instance) else lost
            for cls in lost.ancestors if isinstance(lost, Class) else ():
                for key, member in cls.slots.items():
                    if isinstance(member, Function):
                        self._by_name.setdefault(key, set()).add(member)
        return self._by_name.get(name)


def ask_about_method(w: "Walker", owner: Unknown, name: str) -> None:
    """The owner may be an object that the walk has lost, such as a model that a registry builds by name."""
    effects = owner.effects_of_method(name) if owner.effects_of_method else 0
    if methods := w.part(_ForgottenMethods).of(w, name):
        search = EffectSearch(w)
        search.add_values(methods)
        effects |= search.finish(0)
    if effects and effects & (w.always_wanted & w.vocabulary.sites() | _wanted(w) & (JOINS | TAKES_CARD)):
        w.ask_about_method(attribute_bit(name))


def makes_for_worker(w: "Walker", function: Function, arguments: Arguments) -> bool:
    """Whether a call is followed, with all that it calls, for what it puts on a device."""
    if function.definition in w.demand.makers:
        return True
    built = arguments.get(0) if function.definition.name == "__init__" else None
    base = built.cls.library_base if isinstance(built, Instance) else None
    return bool(
        base and base.name and w.vocabulary.of_name(base.name) & HAS_DATASET and _wanted(w) & PLACES_DATA
    )


def effects_of(w: "Walker", function: Function, arguments: Arguments) -> Effects:
    """All that a call may do."""
    search = EffectSearch(w)
    search.add_call(function, arguments)
    return search.finish(0)


def holds_site(w: "Walker", function: Function) -> bool:
    file = w.host.indexes.shared.file(function.definition.path)
    return bool(file.sites_of(function.qualified_name) & w.always_wanted)


def skips_import(w: "Walker", node: nodes.Import) -> bool:
    search, line = EffectSearch(w), ImportLine(node.module, node.level, node.names)
    search.add(w.host.indexes.on(search_path(w)).imported_by(node.path, line))
    return skips(w, search.finish(_decisive(w)), node)


def skips_definition(w: "Walker", node: nodes.Definition) -> bool:
    """Whether a top-level `def` or `class` statement can wait until its name is used."""
    search = EffectSearch(w)
    search.add(w.host.indexes.on(search_path(w)).part(node.path, Part("defining", (node.name,))))
    return skips(w, search.finish(_decisive(w)), node)


def skips_top_level(w: "Walker", statement: nodes.Statement) -> bool:
    """Whether the calls that the running module makes on import can all be skipped, with their arguments."""
    search = EffectSearch(w)
    top_level = w.host.indexes.on(search_path(w)).part(statement.path, Part("on import"))
    search.add(structs.replace(top_level, imports=0))
    return skips(w, search.finish(_decisive(w)), statement)


def skips_decorator(w: "Walker", decorator: Lazy, site: nodes.Expression) -> bool:
    if w.mode.names_only:
        return True
    if isinstance(site, nodes.Call) and not all(argument.value.is_literal for argument in site.arguments):
        return False
    search = EffectSearch(w)
    search.add_values([decorator])
    return skips(w, search.finish(_decisive(w)), site)


def hidden_in(w: "Walker", values: Iterable[Value]) -> int:
    """The skipped calls that may have put any of some values, or what those hold, on a device."""
    if not w.budget.has_skipped and not w.store.skipped.effects:
        return 0
    search = EffectSearch(w)
    search.add_values(values)
    search.finish(0, to_all=True)
    return search.hidden


def _decisive(w: "Walker") -> Effects:
    """The effects of which any one has code followed, so that the search for more can stop."""
    return _wanted(w) & ~w.vocabulary.milestones(*w.process.milestones.slots) | w.always_wanted


def _wanted(w: "Walker") -> Effects:
    demand = w.demand
    wanted = demand.wanted | w.process.wanted | JOINS * w.budget.is_of_program
    wanted |= 0 if w.budget.is_importing else demand.likely
    if w.process.is_worker and not w.process.started_by and w.branch_depth > w.process.branch_depth:
        wanted &= ~USES_DEVICE | demand.wanted  # A model asks only about uses under no condition.
    wanted |= USES_DEVICE * w.mode.follows_devices
    if w.process.is_worker or w.mode.on_other_machine:
        wanted &= ~PLACES_DATA
    if w.mode.on_other_machine:  # Only its variables are judged there.
        wanted &= ~(JOINS | RANKS | TAKES_CARD | RESTORES | NAMES_CARD)
    for milestone, bit in w.vocabulary.leaving.items():
        wanted |= bit * (milestone in w.process.milestones.slots)
    return wanted


def skips(w: "Walker", effects: Effects, site: Site) -> bool:
    demand, wanted, again, every = w.demand, _wanted(w), 0, effects
    if not effects & w.always_wanted and effects & (wanted | ~w.store.skipped.effects):
        on_every_path, on_some = passed(w, effects)
        again = effects & on_some & ~demand.insists
        effects &= ~on_every_path & ~again
    if not effects & (wanted | w.always_wanted):
        w.store.note_skipped(effects, again)
        w.store.note_effects(every)
    elif w.budget.is_spent:
        w.give_up(site, "the budget of steps ran out", is_budget=True)
    else:
        return False
    w.budget.has_skipped = True
    return True


def passed(w: "Walker", among: Effects = -1) -> tuple[Effects, Effects]:
    """The milestones that every path to here has reached, and those that only some have."""
    every = some = 0
    for name, state in w.process.milestones.slots.items():
        bit = w.vocabulary.milestones(name) & among
        if type(state) is not Choice:
            every |= 0 if state is MISSING else bit
        elif bit:
            reached = {option is not MISSING for _, option in w.store.options(state)}
            every |= bit if reached == {True} else 0
            some |= bit if len(reached) == 2 else 0
    return every, some
