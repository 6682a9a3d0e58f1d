"""Which values of a flow need gradients, where autograd is off, and what reaches `backward`."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from devlint.model.facts import NamingRole
from devlint.summaries.core.values import (
    FALSE,
    PARTS,
    TRUE,
    Const,
    Defined,
    Derived,
    Either,
    Items,
    Library,
    Pending,
    Unknown,
    Value,
    constant,
    name_of,
    options_of,
    wholes,
)
from devlint.summaries.flows import terms
from devlint.summaries.flows.terms import IN_PLACE, ITEMS, UNBOUND, Action, Context, Flow

_PASS_ALL = (terms.ARITHMETIC, terms.CONTAINER, terms.MERGE)


class Graph(NamedTuple):
    """That a value holds on to one."""

    source: Value
    is_sure: bool = True
    """Otherwise it is a part of a model's result, which may be a plain number."""


class Gradients:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self._catalog = flow.program.catalog

    def is_named(self, role: NamingRole, value: Value) -> bool:
        """A library's function by its whole name, and a method or an attribute by a dot and its own."""
        is_member = type(value) is Derived and value.operator == "attribute"
        return self._catalog.looks_like(
            role, f".{name_of(value)}" if is_member else terms.library_name(value)
        )

    def is_off(self, context: Context) -> bool | None:
        """Whether autograd is off. None under a manager or a switch that may turn it off."""
        found: bool | None = False
        for manager in context.managers:
            callee, setting = (
                (manager.callee, manager.arguments.values) if type(manager) is Pending else (manager, [])
            )
            if self.is_named("turns_off_autograd", callee):
                found = True if setting in ([], [TRUE]) else None
            elif self.is_named("sets_autograd", callee):
                found = False if setting in ([], [TRUE]) else True if setting == [FALSE] else None
            elif not terms.library_name(callee) and found is False:
                found = None
        return found

    @cached_property
    def backwards(self) -> dict[Action, list[Value]]:
        """The calls that differentiate, each with its losses."""
        found = {}
        for action in self.flow.actions.values():
            if self.is_named("differentiates", action.term.callee):
                given, owner = action.term.arguments.values[:1], terms.receiver(action.term)
                is_tensor = owner is not None and (
                    not action.term.arguments.positional or self.operands(owner)
                )
                found[action] = [owner] if owner and is_tensor else given
        return found

    @cached_property
    def losses(self) -> list[Value]:
        """What is differentiated here, or by the library that calls this method."""
        function = self.flow.function
        is_step = function and function.owner and self._catalog.looks_like("gives_loss", function.name)
        result = self.flow.result
        if is_step and type(result) is Pending and result.callee is terms.CONTAINER:
            result = result.arguments.keywords.get("loss") or result
        return [each for found in self.backwards.values() for each in found] + ([result] if is_step else [])

    @cached_property
    def differentiated(self) -> dict[Value, None]:
        """All that may reach `backward`."""
        receivers = (terms.receiver(each.term) for each in self.backwards)
        return self.feeding([*self.losses, *filter(None, receivers)])

    @cached_property
    def returned(self) -> dict[Value, None]:
        return self.feeding([self.flow.result])

    def feeding(self, values: Iterable[Value]) -> dict[Value, None]:
        """All whose graph may be part of that of these."""

        def step(value: Value) -> Iterable[Value]:
            return () if self._cuts(value) else (*terms.parts(value), *self._put_in.get(value, ()))

        return terms.ancestors(values, step)

    @cached_property
    def _put_in(self) -> dict[Value, list[Value]]:
        """A loop's body is run once, so what it stores late counts for what it reads early."""
        found = defaultdict(list)
        for store in self.flow.stores:
            if store.name in (ITEMS, IN_PLACE) or isinstance(store.name, Value):
                found[store.owner].append(store.new)
            elif type(store.old) is Unknown and store.old is not UNBOUND:
                found[store.old].append(store.new)
        return found

    def _cuts(self, value: Value) -> bool:
        if type(value) is Derived:
            return value.operator not in PARTS or self.is_named("drops_graph", value)
        if type(value) is not Pending:
            return False
        if self._gives_no_float(value):
            return True
        action = self.flow.actions.get(value)
        is_computed = value.callee not in (terms.CONTAINER, terms.MERGE)
        return self.is_named("drops_graph", value.callee) or bool(
            action and is_computed and self.is_off(action.context)
        )

    def _gives_no_float(self, term: Pending) -> bool:
        """As `"%f" % loss` and `scores.to(torch.int64)`."""
        if term.callee is terms.ARITHMETIC:
            return getattr(term.arguments.site, "operator", "") == "%"
        types = (each.name for each in term.arguments.values if type(each) is Library)
        return any(
            not each.startswith("builtins.") and self._catalog.looks_like("drops_graph", each)
            for each in types
        )

    def operands(self, value: Value) -> list[Value]:
        """Those whose graph surely is part of its own."""
        if isinstance(value, (Either, Items)):
            return list(terms.parts(value))
        if type(value) is not Pending or self._cuts(value):
            return []
        owner, given, name = terms.receiver(value), value.arguments.values, name_of(value.callee)
        if value.callee in _PASS_ALL or self.is_named("keeps_graph", value.callee):
            return given
        if owner is None:
            fact = self._catalog.operation(terms.library_name(value.callee))
        else:
            fact = self._catalog.operation_method(name) or self._catalog.operation_method(
                name.removesuffix("_")
            )
        if (
            fact is None
            or fact.gives in ("nothing", "parameter")
            or fact.does not in ("follow", "move", "combine")
        ):
            return []
        return [*([owner] if owner else []), *given][
            : None if fact.does == "combine" and name != "gather" else 1
        ]

    def is_call_of(self, role: NamingRole, value: Value) -> bool:
        """Of an object that is called a model, or a loss. A function of the project may return anything."""
        if type(value) is not Pending or type(value.callee) is Defined:
            return False
        written = next(iter(value.arguments.site.children), None)
        while written and not getattr(written, "name", "") and written.children:
            written = written.children[0]
        return self._catalog.has_word(role, getattr(written, "name", ""))

    @cached_property
    def trained(self) -> dict[Value, None]:
        """The values that surely need gradients, since a loss is made of them."""
        found = {each: None for loss in self.losses for _, each in options_of(loss)}
        for loss in self.losses:
            leaves = [each for each in terms.ancestors([loss], self.operands) if not self.operands(each)]
            computed = [each for each in leaves if self._is_computed(each)]
            for each in computed:
                call = terms.whole(each)
                is_loss = self.is_call_of("loss", call)
                if is_loss or len(computed) == 1 or self.is_call_of("model", call):
                    found[each] = None
                if is_loss and type(call) is Pending:
                    found.update(dict.fromkeys(self._results_in(call.arguments.values[:1])))
            found.update(dict.fromkeys(self._results_in(self._first_operands(loss))))
        return {each: None for each in found if type(each) is not Const}

    def _first_operands(self, loss: Value) -> list[Value]:
        return list(terms.ancestors([loss], lambda each: self.operands(each)[:1]))

    def _results_in(self, values: list[Value]) -> list[Value]:
        found = terms.ancestors(values, self.operands)
        return [
            each for each in found if self.is_call_of("model", terms.whole(each)) and self._is_computed(each)
        ]

    def _is_computed(self, value: Value) -> bool:
        """It is the result of a call that autograd may have recorded, or a part of that."""
        found = wholes(value)
        call = found[-1]
        is_call = (
            type(call) is Pending
            and call in self.flow.actions
            and not terms.library_name(call).startswith(("builtins.", "<"))
        )
        return is_call and not any(
            self._cuts(each) or getattr(each, "operator", "") == "element" for each in found
        )

    def graphs(self, sources: Iterable[Value]) -> dict[Value, Graph]:
        """All that holds on to the graph of one of these."""
        found = {each: Graph(each) for each in sources if each not in self._detached}
        users = self._users
        pending = list(found)
        for value in pending:  # The list grows.
            for user in users.get(value, ()):
                graph = self._through(user, value, found[value])
                if graph and (user not in found or graph.is_sure > found[user].is_sure):
                    found[user] = graph
                    pending.append(user)
        return found

    @cached_property
    def _detached(self) -> set[Value]:
        """The tensors that drop their graph in place, and the containers whose entries drop theirs."""
        calls = (each for each in self.flow.actions if name_of(each).endswith("_") and self._cuts(each))
        owners = [terms.receiver(each) for each in calls if type(each) is Pending]
        for store in self.flow.stores:
            if isinstance(store.name, Value) and self._cuts(store.new):
                sources = terms.ancestors([store.new])
                owners += [store.owner] * (store.old in sources or store.owner in sources)
        return {each for owner in filter(None, owners) for _, each in options_of(owner)}

    @cached_property
    def _users(self) -> dict[Value, list[Value]]:
        found = defaultdict(list)
        for value in terms.ancestors(
            [*self.flow.actions, *[each.new for each in self.flow.stores], self.flow.result]
        ):
            owner = terms.receiver(value) if type(value) is Pending else None
            for part in (*terms.parts(value), *([owner] if owner else [])):
                found[part].append(value)
        return found

    def _through(self, user: Value, value: Value, graph: Graph) -> Graph | None:
        # As after `if torch.is_tensor(loss): loss = loss.item()`, where the other branch has a number.
        if user in self._detached or (type(user) is Either and any(map(self._cuts, terms.parts(user)))):
            return None
        if type(user) is Derived:
            return self._part(user, graph) if user.parts[0] == value and not self._cuts(user) else None
        if value in self.operands(user):
            is_operation = type(user) is Pending and user.callee not in _PASS_ALL
            return graph._replace(is_sure=graph.is_sure or is_operation)
        if type(user) is Pending and value in user.arguments.values[:2] and not self._cuts(user):
            is_layer = self._catalog.operation(terms.library_name(user.callee).removesuffix("()"))
            if (is_layer and is_layer.does == "layer") or self.is_call_of("loss", user):
                return Graph(graph.source)
        return None

    def _part(self, part: Derived, graph: Graph) -> Graph | None:
        owner = part.parts[0]
        is_first = part.operator == "item" and constant(part.parts[1]) == 0
        if type(owner) is Pending and owner.callee is terms.CONTAINER:
            return None
        key = constant(part.parts[-1])
        if self.is_named("keeps_graph", part) or self._catalog.looks_like("keeps_graph", f".{key}"):
            return Graph(graph.source)
        if part.operator == "attribute":
            return None
        if type(owner) is Pending and self.is_named("gives_indices", owner.callee):
            return graph if is_first else None
        is_sliced = part.operator == "item" and type(part.parts[1]) is Items
        if is_sliced or (self.operands(owner) and not isinstance(owner, (Items, Either))):
            return graph
        # The rest of a model's result may be masks, indices and counts.
        return graph._replace(is_sure=False) if is_first else None
