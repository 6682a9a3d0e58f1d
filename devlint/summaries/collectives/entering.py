"""Note each collective that a function enters, and the code that may hide one."""

from msgspec.structs import replace

from devlint.model.facts import LauncherFact, RankFact
from devlint.model.sites import Site
from devlint.summaries.collectives import scenarios
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.steps import BACKWARD, FORWARD, Collective, Given, Join, Raise
from devlint.summaries.core.values import (
    Arguments,
    Bound,
    Condition,
    Const,
    Defined,
    Derived,
    Entries,
    Guard,
    Items,
    Library,
    Symbol,
    Unknown,
    Value,
    constant,
    is_plain,
    name_of,
    options_of,
    usual,
)
from devlint.summaries.python import assignment, calls
from devlint.summaries.tensors import places

ENVIRONMENT = "os.environ"
_PENDING = "pending"
_RUN_ONCE = ("cache", "cached_property", "lru_cache")
_MOST_COLLECTIVES = 1_500


def quantity(name: str) -> Value:
    return Derived("rank", (), name)


def variable(f: Frame, owner: Library, key: Value) -> Value | None:
    """An environment variable in which a launcher passes a number."""
    meaning = f.catalog.rank_variables.get(str(constant(key))) if owner.name == ENVIRONMENT else None
    return Derived("str", (quantity(meaning),)) if meaning else None


def _is_whole(f: Frame, fact: RankFact, given: Arguments) -> bool:
    """Whether a call is known to be about the group of all ranks."""
    group = given.unless_none(fact.group)
    if group is None:
        return not (fact.group and (given.star or given.double_star))
    return type(group) is Library and f.catalog.looks_like("all_ranks", group.name)


def call(f: Frame, callee: Library, given: Arguments) -> Value | None:
    """The result, if the call is about the ranks and nothing else."""
    fact = f.catalog.rank(callee.name)
    if fact is None:
        return None
    name = callee.name.rpartition(".")[2]
    if fact.does in ("rank", "size", "is joined"):
        return quantity(fact.does) if _is_whole(f, fact, given) else Unknown(name, "result")
    if fact.does == "join":
        f.emit(Join(site=given.site, size=given.unless_none(fact.size)))
        if fact.rank and type(given.unless_none(fact.rank)) is Symbol:
            written = given.site_of(fact.rank.position, fact.rank.keyword)
            assignment.rebind(f, written, quantity("rank"), given.site)
        return Unknown() if fact.backend else None
    if fact.does in ("collective", "object collective", "wrap"):
        _enter(f, fact, name, given)
        return None if fact.does == "wrap" else Unknown(kind="result")
    if fact.does == "backend":
        return Unknown(name)
    return Unknown() if fact.does in ("select", "leave") else None


def method(f: Frame, receiver: Value, name: str, given: Arguments) -> Value | None:
    """A method that is a collective on any object, or on one with a certain name."""
    owner = "self" if receiver is f.own else name_of(receiver)
    fact = f.catalog.rank_method(f"{owner}.{name}") or f.catalog.rank_method(name)
    if fact and fact.does == "backward":
        add(f, Collective(site=given.site, kind=BACKWARD))
    elif fact and fact.does == "collective":
        _enter(f, fact, name, given)
        return Unknown(kind="result")
    return None


def _enter(f: Frame, fact: RankFact, name: str, given: Arguments) -> None:
    if fact.needs and not usual(given.unless_none(fact.needs)):
        return
    is_off = any(_may_be(given, keyword, value) for keyword, value in fact.unless_given.items())
    listed = given.unless_none(fact.members)
    ranks = (
        [constant(each) for each in listed.values] if type(listed) is Items and listed.is_complete else [None]
    )
    members = None if listed is None else tuple([each for each in ranks if type(each) is int])
    is_counted = _is_whole(f, fact, given) and not is_off and (members is None or len(members) == len(ranks))
    tensor = given.unless_none(fact.tensor)
    written = given.site_of(fact.tensor.position, fact.tensor.keyword) if fact.tensor else None
    step = Collective(
        site=given.site,
        kind=fact.kind or "",
        name=f"{name}()",
        is_counted=is_counted and bool(fact.kind) and not given.double_star,
        loop=f.loop,
        members=members,
        tensor=Given(tensor, written) if tensor else None,
    )
    add(f, step)
    refilled = given.get(0, "object_list") if step.kind in ("broadcast", "scatter") else None
    if refilled and any(type(each) is Items for _, each in options_of(refilled)):
        assignment.rebind(f, given.site_of(0, "object_list"), Unknown(kind="result"), given.site)


def _may_be(given: Arguments, keyword: str, value: object) -> bool:
    return keyword in given.keywords and constant(given.keywords[keyword]) in (None, value)


def may_send_buffers(f: Frame, name: str, given: Arguments) -> bool:
    fact = f.catalog.rank(name)
    if fact is None or fact.does != "wrap" or given.double_star or len(given.positional) > 2:
        return False
    return _is_whole(f, fact, given) and not any(_may_be(given, each, False) for each in fact.buffer_switches)


def forward(f: Frame, site: Site) -> None:
    add(f, Collective(site=site, kind=FORWARD, is_counted=True, loop=f.loop))


def add(f: Frame, step: Collective) -> None:
    if f.stage is Stage.BUILT:
        return
    if step.kind is None:
        if step.name != _PENDING:  # That call has just been replayed.
            note_unseen(f, step.site)
    elif step.kind == BACKWARD:
        f.emit(step, (BACKWARD, f.collectives))
    elif f.collectives < _MOST_COLLECTIVES:
        step.is_counted &= not f.is_shadowed
        f.collectives += 1
        if step.tensor:
            step.tensor = replace(step.tensor, value=places.settled(f, step.tensor.value))
        f.emit(step)
    else:
        f.cut = f.cut or (step.site, "it enters more collectives than can be compared")


def may_be_spared(f: Frame, callee: Function, called_on: Guard) -> bool:
    """Whether a callee that only some ranks run may have been set up to skip its collective."""
    if not on_rank(f, called_on):
        return False
    own = guards.subjects(guards.without(f.path, called_on))
    return not callee.decorators.isdisjoint(_RUN_ONCE) or any(_is_lost(f, each) for each in own)


def _is_lost(f: Frame, tested: Value) -> bool:
    """The program has settled it, in a way that is not followed. Options, counters and results are open."""
    if type(tested) is Unknown:
        is_of_job = f.catalog.has_word("parallel_test", tested.name) or scenarios.meaning(f.program, tested)
        return tested.kind in ("", "text") and not is_of_job
    if type(tested) is Derived and tested.operator == "isinstance":
        wanted = getattr(tested.parts[1], "name", "")
        return is_plain(tested.parts[0]) or not f.catalog.looks_like("tensor_type", wanted)
    if type(tested) is Derived and tested.operator not in ("attribute", "item", "built with"):
        return any(_is_lost(f, each) for each in tested.parts)
    return type(tested) is Entries or (type(tested) is Library and tested.name.startswith("enum."))


def shadows(f: Frame, manager: Value) -> bool:
    """Whether it is a block in which the ranks may take different numbers of steps."""
    for _, each in options_of(manager):
        fact = f.catalog.rank(each.name.removesuffix("()")) if type(each) is Library else None
        fact = fact or f.catalog.rank_method(name_of(each))
        if fact and fact.does == "shadow":
            return True
    return False


def note_raise(f: Frame, site: Site) -> None:
    if not f.is_muted and scenarios.is_about_real_rank(f.program, on_rank(f, f.path)):
        f.emit(Raise(site=site), site)


def note_unseen(f: Frame, site: Site, *, is_pending: bool = False) -> None:
    """Unseen code counts only where the ranks may have parted, and once between two collectives."""
    f.calls_unseen |= not is_pending
    parting = tuple([each for each in f.path if scenarios.may_part(f.program, each.subject)])
    if parting and (parting, f.collectives, is_pending) not in f.unseen:
        f.unseen.add((parting, f.collectives, is_pending))
        f.steps.append(Collective(site=site, guard=parting, kind=None, name=_PENDING * is_pending))


def is_code(f: Frame, value: Value) -> bool:
    """What it is handed to may call it."""
    return isinstance(value, (Defined, Bound)) or (
        type(value) is Library and bool(f.catalog.rank(value.name))
    )


def on_rank(f: Frame, guard: Guard) -> Guard:
    return tuple([each for each in guard if scenarios.varies(f.program, each.subject)])


def gate(f: Frame, decorator: str) -> Guard:
    """The condition under which a library's decorator runs its function."""
    fact = f.catalog.rank(decorator)
    return (Condition(quantity("is first"), True),) if fact and fact.does == "first rank only" else ()


def spawn(f: Frame, fact: LauncherFact, given: Arguments) -> None:
    """Each worker is given its number, which is its local rank."""
    function, more = given.unless_none(next(iter(fact.functions), None)), given.unless_none(fact.arguments)
    if function is not None:
        f.emit(Join(site=given.site, size=given.unless_none(fact.count) or Const(fact.count_default)))
        calls.call(f, function, calls.spread(Arguments(given.site, [quantity("local rank")], star=more)))
