"""Tell whether a path can be taken with a model wrapped, or not wrapped.

Programs ask whether they are distributed in many ways, which agree when they run. So a path counts only if
each such test on it is the very one that the wrapping depends on.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from devlint.facts.names import words_of
from devlint.ir import nodes
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import Class
from devlint.summaries.core.values import (
    NONE,
    AnyOf,
    Condition,
    Const,
    Defined,
    Derived,
    Guard,
    Instance,
    Items,
    Unknown,
    Value,
    constant,
    name_of,
    new_key,
    options_of,
    wholes,
)
from devlint.summaries.python import expressions
from devlint.summaries.tracking import objects

if TYPE_CHECKING:
    from devlint.summaries.tracking.tracker import Tracker

TEST = "type test"
"""The operator of a test of an object's class or attributes that cannot be decided."""
EACH_IN_TURN = "<each in turn>"
"""Names the condition of an alternative that is no guess: some run has it."""
_TESTED = "<tested>"
_FIRST_RANK = {"==": (0,), "<=": (0,), "<": (1,), "in": ((-1, 0), (0, -1))}


def tested(t: "Tracker", value: Value, test: Callable[[Value], Value]) -> Value:
    """A test of each alternative. A mark says which, and stays even in a condition that grows too long."""
    found = [(guard, each, test(each)) for guard, each in options_of(value)]
    is_telling = any(
        (type(each) is objects.Wrapped or t.is_model(each)) and (type(outcome) is Const or name_of(outcome))
        for _, each, outcome in found
    )
    marks = [Unknown(_TESTED) for _ in found] if is_telling else []
    for at, mark in enumerate(marks):
        guard, each, outcome = found[at]
        t.ruled_out[mark] = set(objects.alternatives(value)) - {each}
        found[at] = (Condition(mark, True), *guard), each, outcome
    return guards.either([(guard, outcome) for guard, _, outcome in found])


def note_name(t: "Tracker", name: str, value: Value | None) -> None:
    """What a value is called says more than how it was computed, as in `use_ddp = len(ids) > 1`."""
    has_word = t.program.catalog.has_word
    for role, known in (("parallel_test", t.about_wrapping), ("machine_test", t.about_machine)):
        if value and has_word(role, name):  # type: ignore[arg-type]
            known.update(term for each in objects.alternatives(value) for term in _terms(each))


def assume(t: "Tracker", f: Frame, test: nodes.Expression) -> None:
    """An assertion may show the class of a variable, or that the program is distributed."""
    if (
        type(test) is nodes.Call
        and nodes.dotted_name(test.callee) == "isinstance"
        and len(test.arguments) == 2
    ):
        subject, tested = test.arguments[0].value, expressions.evaluate(f, test.arguments[1].value)
        listed = tested.values if type(tested) is Items else (tested,)
        found = [each.what for each in listed if type(each) is Defined and isinstance(each.what, Class)]
        is_unknown = type(subject) is nodes.Name and name_of(f.state.get(subject.name))
        if is_unknown and len(found) == len(listed):
            made = [Instance(each, {}, None, new_key()) for each in found]
            for each in made:
                t.note(f, "escape", each, test)
            f.state[nodes.dotted_name(subject)] = guards.one_of(made, EACH_IN_TURN)
    elif (guard := guards.assuming(expressions.evaluate(f, test), False)) and (
        path := guards.both(f.path, guard)
    ):
        t.acts["refuse"].append(objects.Act(NONE, replace(t.now(f, test), path=path)))


def _terms(subject: Value) -> Iterator[Value]:
    """The variables, options and results that a test compares."""
    if type(subject) is AnyOf:
        yield from (term for guard in subject.guards for each in guard for term in _terms(each.subject))
    elif type(subject) is Derived and subject.operator not in (
        "attribute",
        "item",
        "rank",
        objects.RESULT,
        TEST,
    ):
        yield from (term for each in subject.parts for term in _terms(each))
    elif type(subject) is not Const:
        yield subject


def _words(value: Value) -> list[str]:
    return [
        each.value if type(each) is Const and type(each.value) is str else name_of(each)
        for each in guards.leaves(value)
    ]


def _names_rank(value: Value) -> bool:
    return any("rank" in words_of(each) for each in _words(value))


def _is_about_parallel(t: "Tracker", term: Value) -> bool:
    has_word = t.program.catalog.has_word
    is_job = type(term) is Derived and term.operator == "rank"
    return is_job or term in t.about_wrapping or any(has_word("parallel_test", each) for each in _words(term))


def _is_about_machine(t: "Tracker", term: Value) -> bool:
    return (
        _is_about_parallel(t, term)
        or term in t.about_machine
        or t.program.catalog.has_word("machine_test", name_of(term))
    )


def is_choice(t: "Tracker", guard: Guard) -> bool:
    """Whether a user with a GPU can make a guard fail, as by running on one card."""
    return any(_is_choice(t, each) for each in guards.subjects(guard))


def needs_only_gpu(t: "Tracker", guard: Guard) -> bool:
    """Whether it holds on any machine with a GPU, which is the one that the rules judge."""
    is_about_machine = all(any(_is_about_machine(t, term) for term in _terms(each.subject)) for each in guard)
    return is_about_machine and not is_choice(t, guard)


def _is_choice(t: "Tracker", subject: Value) -> bool:
    limit = (
        constant(subject.parts[-1]) if type(subject) is Derived and subject.operator in (">", ">=") else None
    )
    is_count = any(_is_about_machine(t, each) for each in _terms(subject))
    if isinstance(limit, int) and is_count and not _names_rank(subject):
        return limit > (getattr(subject, "operator", "") == ">=")
    return subject is t.several or any(_is_about_parallel(t, each) for each in _terms(subject))


def is_possible(t: "Tracker", path: Guard, model: Value, at: objects.Moment) -> bool:
    """`model` is the wrapper, or the bare model, that is used on the path."""
    is_wrapped = type(model) is objects.Wrapped
    wrappers = [each for inner in objects.bare(model) for each in t.wrappers.get(inner, ())]
    if type(model) is objects.Wrapped and _is_wrapped_again_in_vain(model, wrappers, path):
        return False
    known = {subject for each in wrappers for subject in guards.subjects(each.at.path)}
    tests = (each for each in guards.subjects(path) if type(each) is Derived and each.operator == TEST)
    if not is_wrapped and any(each.parts[0] == model for each in tests):
        return False  # The program asks for its class, so it may have come in a wrapper.
    known_terms = {term for each in known for term in _terms(each)}
    known_names = set(map(name_of, known_terms)) - {""}  # As with `args.split` and `self.split`.

    def is_free(condition: Condition) -> bool:
        subject = condition.subject
        if type(subject) is Unknown and subject.kind == "result" and subject not in known:
            return _is_long_but_free(t, subject, known)
        if subject in t.ruled_out:
            return model not in t.ruled_out[subject]
        if type(subject) is Unknown and subject.name == guards.GUESS:
            return subject.kind == "option" or subject in known
        if subject in known:
            return True
        if at.trace and condition.outcome and _is_computed_none(subject):
            return False
        if t.program.catalog.looks_like("job_test", name_of(subject)):
            return condition.outcome == is_wrapped
        terms = list(_terms(subject))
        if _asks_for_rank(t, condition, is_wrapped):
            return True
        is_about_model = any(_is_test_of_model(t, each, model) for each in terms)
        is_named = any(t.program.catalog.has_word("parallel_test", each) for each in _words(subject))
        return not (
            is_about_model
            or is_named
            or any(
                each in known_terms or name_of(each) in known_names or _is_about_machine(t, each)
                for each in terms
            )
        )

    taken = _extended((), path, is_free)
    refused = (each.at.path for each in t.acts["refuse"] if each.at.order < at.order)
    return taken is not None and not any({*taken, *path}.issuperset(each) for each in refused)


def _is_wrapped_again_in_vain(again: objects.Wrapped, wrappers: list[objects.Wrapped], path: Guard) -> bool:
    """A wrapper for ranks is rebuilt with no test, on a path that had no ranks to build the first one."""
    first = next((each for each in wrappers if each.fact == again.fact), again)
    needs = guards.without(first.at.path, again.at.path)
    is_rebuilt = again.fact.averages and first.at.goes_with(again.at)
    return is_rebuilt and any(guards.both(path, (each,)) is None for each in needs)


def _is_computed_none(subject: Value) -> bool:
    """A callee's test for an argument that was left out, where the caller has worked one out."""
    if type(subject) is not Derived or subject.operator != "is" or subject.parts[1] != NONE:
        return False
    tested = subject.parts[0]
    return type(tested) is Derived and tested.operator != "attribute"


def is_contradictory(path: Guard) -> bool:
    return _extended((), path, lambda each: True) is None


def _extended(chosen: Guard, guard: Guard, is_free: Callable[[Condition], bool]) -> Guard | None:
    """Of the ways in which a condition can hold, the first that fits is taken."""
    simple = tuple([each for each in guard if type(each.subject) is not AnyOf])
    found = chosen if all(map(is_free, simple)) else None
    for each in simple:
        found = None if found is None else guards.both(found, (each,))
    for each in guard:
        if found is not None and type(each.subject) is AnyOf:
            ways = (_extended(found, way, is_free) for way in each.subject.guards)
            found = next((way for way in ways if way is not None), None)
    return found


def _is_long_but_free(t: "Tracker", subject: Unknown, known: set[Value]) -> bool:
    """Of a condition that has grown too long, only the names are left."""
    words = set(subject.name.split())
    new = words.difference(*map(_words, known))
    return _TESTED not in words and not any(t.program.catalog.has_word("parallel_test", each) for each in new)


def _is_test_of_model(t: "Tracker", term: Value, model: Value) -> bool:
    tests = (
        each
        for each in wholes(term)
        if type(each) is Derived and (each.operator == TEST or each.name.startswith("_"))
    )
    found = (layer for each in tests for layer in objects.layers(each.parts[0]))
    return any(each == model or t.is_model(each) for each in found)


def _asks_for_rank(t: "Tracker", condition: Condition, is_wrapped: bool) -> bool:
    """Some rank passes such a test. In a lone process, a rank's number may be 0 or -1."""
    subject = condition.subject
    if t.program.catalog.rank_meaning(name_of(subject)) in ("is first", "is locally first"):
        return condition.outcome or is_wrapped
    if type(subject) is not Derived or len(subject.parts) != 2:
        return False
    tested, value = subject.parts[0], constant(subject.parts[1])
    if not _names_rank(tested) or value not in _FIRST_RANK.get(subject.operator, ()):
        return False
    return is_wrapped or (condition.outcome and subject.operator != "==")
