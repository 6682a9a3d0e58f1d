"""Find the files that every rank writes or removes under one name."""

from collections.abc import Iterable, Iterator

from devlint.model.ranks import FileShared
from devlint.model.sites import Step
from devlint.summaries.core import guards
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.values import Defined, Derived, Pending, Symbol, Unknown, Value, constant
from devlint.summaries.flows import attributes, rank_sites, recording, terms
from devlint.summaries.flows.gradients import Gradients
from devlint.summaries.flows.ranks import Ranks
from devlint.summaries.flows.terms import Action, Fault, Flow
from devlint.summaries.python import classes

_TRUNCATES = ("w", "wb", "wt", "w+")
_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_UNIQUE = ("tempfile.", "uuid.")
_ASK_FOR_FILE = ("exists", "is_file", "isfile")
_LOCKS = ("flock", "lockf")
_FORGIVES = ("ignore_errors", "missing_ok", "onerror", "onexc")


def faults(ranks: Ranks) -> Iterator[Fault]:
    flow = ranks.flow
    for action in flow.actions.values():
        name, removes = _file(flow, action)
        if name is None or _is_no_file(name) or (removes and action.context.is_caught):
            continue
        if ranks.may_part(action.guard, action.context) or _may_be_switched_off(flow, action):
            continue
        if not ranks.may_all_pass(action.guard):  # As under `if not args.distributed`.
            continue
        if (
            _is_only_held(flow, action.term)
            or _has_own_folder(ranks, action)
            or _is_made_first(ranks, action)
        ):
            continue
        if _is_shared(ranks, name) and (sign := _sign_of_job(ranks, action)):
            trace = (Step(sign.site, "shows that every rank runs this code"), *action.context.trace)
            yield Fault(FileShared(site=action.site, trace=trace, removes=removes), action.site, is_open=True)


def _sign_of_job(ranks: Ranks, write: Action) -> Action | None:
    """What shows that several ranks come to a write.

    A test of the rank, or a join under an option, is not enough: evaluation scripts inherit both unused.
    """
    flow = ranks.flow
    for action in ranks.common_collectives:
        is_around = action.term.key < write.term.key or action.context.encloses(write.context)
        is_meant = not (ranks.joins(action) and guards.without(action.guard, write.guard))
        if is_around and is_meant and guards.both(action.guard, write.guard) is not None:
            return action
    sign = ranks.sign_of_all(write.context)
    if sign and Gradients(flow).backwards:
        return sign
    return _wrapped_by_class(flow) if sign or write.context.loops else None


def _wrapped_by_class(flow: Flow) -> Action | None:
    cls = flow.own.cls if flow.own else None
    if cls is None:
        return None
    for method in (each for each in classes.methods(flow.program, cls) if rank_sites.may_join(each.masked)):
        other = recording.of_method(flow.program, cls, method)
        if other and (found := Ranks(other).common_collectives):
            return found[0]
    return None


def _file(flow: Flow, action: Action) -> tuple[Value | None, bool]:
    """The name that a call writes or removes, and whether it removes it."""
    catalog, given, owner = flow.program.catalog, action.term.arguments, terms.receiver(action.term)
    name = f".{terms.called(action.term)}" if owner else terms.library_name(action.term.callee)
    if name in ("builtins.open", ".open"):
        truncates = constant(given.get(0 if owner else 1, "mode")) in _TRUNCATES
        return (owner or given.get(0, "file")) if truncates else None, False
    if (fact := catalog.rank(name)) and fact.does == "save" and fact.file:
        return given.get(fact.file.position, fact.file.keyword), False
    removes = catalog.looks_like("removes_file", name) and given.keywords.keys().isdisjoint(_FORGIVES)
    return (owner or given.get(0)) if removes or catalog.looks_like("writes_file", name) else None, removes


def _is_no_file(name: Value) -> bool:
    return terms.library_name(name) == "os.devnull" or constant(name) in _STREAMS


def _is_only_held(flow: Flow, file: Pending) -> bool:
    """A marker or a lock has no content to lose."""
    calls = [each.term for each in flow.actions.values()]
    uses = {terms.called(each) for each in calls if file in (terms.receiver(each), *each.arguments.values)}
    return bool(uses) and (uses == {"close"} or not uses.isdisjoint(_LOCKS))


def _has_own_folder(ranks: Ranks, write: Action) -> bool:
    moves = (each.term for each in ranks.flow.actions.values() if each.term.key < write.term.key)
    return ranks.may_differ(terms.ancestors(each for each in moves if terms.called(each) == "chdir"))


def _is_made_first(ranks: Ranks, write: Action) -> bool:
    """The file is written only if it is missing, and one rank has gone ahead of the others."""
    if not any(terms.called(each) in _ASK_FOR_FILE for each in guards.subjects(write.guard)):
        return False
    actions = ranks.flow.actions.values()
    callers = [each.site for each in write.context.trace]
    writers = [each.term.callee for each in actions if each.site in callers]
    for action in (each for each in actions if each.term.key < write.term.key and ranks.tests(each.guard)):
        callee = action.term.callee
        function = callee.what if type(callee) is Defined else None
        waits = isinstance(function, Function) and rank_sites.may_join(function.masked)
        if waits or callee in writers or action in ranks.collectives:
            return True
    return False


def _is_shared(ranks: Ranks, name: Value) -> bool:
    """It is made of text, options and counters. A bare parameter is judged with the caller that passes it."""
    flow, catalog = ranks.flow, ranks.flow.program.catalog
    looks_like, has_word = catalog.looks_like, catalog.has_word
    joins = any(map(ranks.joins, ranks.common_collectives))  # Its caller knows no rank yet.
    sources = terms.ancestors([name], lambda each: _made_of(ranks, each))

    def is_known(value: Value) -> bool:
        if type(value) is Pending:
            callee = terms.library_name(value.callee)
            builds_path = looks_like("builds_path", callee) or looks_like("builds_path", terms.called(value))
            return builds_path or callee.startswith("<") or terms.receiver(value) is not None
        if type(value) is Symbol and value in flow.parameters.values():
            return looks_like("counter", value.name) or (joins and has_word("folder", value.name))
        return type(value) is not Unknown or value.kind != "result"

    return all(map(is_known, sources)) and not ranks.may_differ(sources)


def _made_of(ranks: Ranks, value: Value) -> Iterable[Value]:
    """An attribute or an entry counts as an option, unless it is the object's own or a loop's."""
    flow, name = ranks.flow, terms.library_name(value)
    if type(value) is Pending and name == "builtins.range()":
        starts = terms.ancestors(value.arguments.positional[:-1][:1])
        return [each for each in starts if ranks.may_differ([each])]
    if name.startswith(_UNIQUE):
        return [Unknown(kind="result")]
    if type(value) is Pending:
        return [*filter(None, [terms.receiver(value)]), *value.arguments.values]
    if type(value) is not Derived or value.operator not in ("attribute", "item"):
        return terms.parts(value)
    if value.parts[0] is flow.own and flow.own.cls:
        writers = attributes.writers(flow.program, flow.own.cls, value.name).setting
        flows = (recording.of_method(flow.program, flow.own.cls, each) for each in writers)
        return [each.attributes[value.name] for each in flows if each and value.name in each.attributes] or [
            Unknown(kind="result")
        ]
    is_of_loop = any(getattr(each, "operator", "") == "element" for each in terms.ancestors([value]))
    is_option = value.operator == "attribute" or isinstance(constant(value.parts[1]), str)
    return () if is_option and not is_of_loop else value.parts


def _may_be_switched_off(flow: Flow, write: Action) -> bool:
    """The other ranks are often given None or False, by code that is not part of this flow."""
    for subject in guards.subjects(write.guard):
        tested = subject.parts[0] if type(subject) is Derived and subject.operator == "is" else subject
        is_own = type(tested) is Derived and tested.operator == "attribute" and tested.parts[0] is flow.own
        if is_own or type(tested) is Symbol or (type(tested) is Pending and type(tested.callee) is Defined):
            return True
    return False
