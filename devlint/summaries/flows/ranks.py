"""What a flow shows of the ranks that run it."""

from collections.abc import Iterable
from functools import cached_property

from devlint.summaries.collectives import scenarios
from devlint.summaries.core import guards
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.values import NONE, Defined, Derived, Either, Guard, Pending, Value, constant
from devlint.summaries.flows import rank_sites, terms
from devlint.summaries.flows.terms import Action, Context, Flow

_JOB_SIZE = 4
_ASKS_FOR_NAME = tuple(f"builtins.{name}()" for name in ("hasattr", "getattr", "locals", "globals", "vars"))


class Ranks:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self._program = flow.program
        self.job = [scenarios.Scenario(flow.program, rank, _JOB_SIZE, _JOB_SIZE) for rank in range(_JOB_SIZE)]

    def tests(self, guard: Guard) -> Guard:
        """Those of its conditions that ask about the rank."""
        return tuple([each for each in guard if scenarios.varies(self._program, each.subject)])

    @cached_property
    def _changed_by_some(self) -> set[Value]:
        """The containers, objects and variables of a loop that only some ranks change."""
        flow = self.flow
        touched = [each.owner for each in flow.stores if self.tests(each.guard)]
        for action in flow.actions.values():
            if self.tests(action.guard):
                touched.append(terms.receiver(action.term) or action.term.callee)
        made = (terms.whole(each) for each in touched)
        objects = {
            each
            for each in made
            if type(each) is Pending and (each.callee is terms.CONTAINER or terms.class_of(each))
        }
        on_all = {
            (each.owner, each.name) for each in flow.stores if each.new != NONE and not self.tests(each.guard)
        }
        return objects.union(value for value, variable in flow.placeholders.items() if variable not in on_all)

    def may_differ(self, values: Iterable[Value]) -> bool:
        """Whether one of them comes of the rank, or has a name that suggests so."""
        has_word = self._program.catalog.has_word
        return any(
            scenarios.varies(self._program, each)
            or has_word("per_rank_option", terms.called(each))
            or each in self._changed_by_some
            or self._returns_by_rank(each)
            for each in values
        )

    def _returns_by_rank(self, callee: Value) -> bool:
        """For a function that was not run in place."""
        function = callee.what if type(callee) is Defined else None
        return isinstance(function, Function) and rank_sites.result_may_differ(self._program, function)

    def may_part(self, guard: Guard, context: Context) -> bool:
        """Whether only some ranks may get past some conditions, and into the loops and blocks around them."""
        tested = _with_arguments(each.subject for each in guard)
        if self.may_differ(tested) or any(terms.library_name(each) in _ASKS_FOR_NAME for each in tested):
            return True
        if any(
            (name, each.outcome) in self.flow.refused
            for each in guard
            if (name := terms.called(each.subject))
        ):
            return True
        looped = _with_arguments(each.iterable for each in context.loops if each.iterable)
        is_chosen = any(type(each) is Either and self.tests(each.options[0][0]) for each in looped)
        may_be_empty = any(terms.library_name(each) == "<container>()" for each in looped)
        if (is_chosen and may_be_empty) or not self._changed_by_some.isdisjoint(looped):
            return True
        has_word = self._program.catalog.has_word
        gates = map(terms.called, context.managers)
        return any(has_word("per_rank_option", each) or has_word("lock", each) for each in gates)

    @cached_property
    def collectives(self) -> list[Action]:
        """The calls that join a group, wrap a model for it or wait for it."""
        catalog, found = self._program.catalog, []
        for action in self.flow.actions.values():
            callee = action.term.callee
            fact = catalog.rank(terms.library_name(callee))
            fact = fact or (catalog.rank_method(callee.name) if type(callee) is Derived else None)
            is_also_for_one = fact and fact.nccl_unless is not None  # As an `Accelerator` is.
            is_for_one = fact and fact.size and constant(action.term.arguments.unless_none(fact.size)) == 1
            if (
                fact
                and fact.does in ("join", "wrap", "collective", "object collective")
                and not (is_also_for_one or is_for_one)
            ):
                found.append(action)
        return found

    @cached_property
    def common_collectives(self) -> list[Action]:
        return [each for each in self.collectives if self.may_all_pass(each.guard)]

    def may_all_pass(self, guard: Guard) -> bool:
        return all(rank.rest(guard) is not None for rank in self.job)

    def joins(self, collective: Action) -> bool:
        fact = self._program.catalog.rank(terms.library_name(collective.term.callee))
        return fact is not None and fact.does == "join"

    def sign_of_all(self, context: Context) -> Action | None:
        """Code that enters a collective or tests the rank is run by every rank, and so is what it calls."""
        guarded = (each for each in self.flow.actions.values() if self.tests(each.guard))
        return next(
            (each for each in (*self.common_collectives, *guarded) if each.context.encloses(context)), None
        )


def _with_arguments(values: Iterable[Value]) -> list[Value]:
    leaves = [each for value in values for each in guards.leaves(value)]
    return leaves + [each for leaf in leaves if type(leaf) is Pending for each in leaf.arguments.values]
