"""Apply a summary at a call: put the arguments in place of its symbols, and replay its steps."""

from collections.abc import Mapping

from msgspec.structs import replace

from devlint.model import sites
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.steps import (
    Call,
    Collective,
    Given,
    Join,
    Meeting,
    Move,
    Noted,
    Observed,
    Pause,
    Raise,
    Step,
    Summary,
)
from devlint.summaries.core.values import (
    AnyOf,
    Arguments,
    Bound,
    Condition,
    Const,
    Defined,
    Derived,
    Device,
    Either,
    Entries,
    Guard,
    Instance,
    Items,
    Layer,
    Loader,
    Moved,
    Pending,
    Place,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_plain,
    name_of,
    new_key,
    options_of,
)
from devlint.summaries.python import access, calls, expressions, natives
from devlint.summaries.tensors import beliefs, layers, meetings, modules, moves, places
from devlint.summaries.tensors.agreeing import Agreement

_MOST_REPLAYED = 100_000
"""Steps of callees, in one function."""


class Substitution:
    """`salt` tells the objects that one call makes from those of another."""

    _site: sites.Site | None = None

    def __init__(
        self, f: Frame, bindings: Mapping[Value, Value], *, salt: int = 0, keeps_symbols: bool = False
    ) -> None:
        self._f = f
        self._done = {each.key: value for each, value in bindings.items()}
        self._copies: dict[int, tuple[Value, Value]] = {}
        """By `id`, since a module keeps its key when it moves. Holding the original keeps its `id` taken."""
        self._guards: dict[Guard, Guard | None] = {}
        self._salt = salt
        self._keeps_symbols = keeps_symbols

    def __call__(self, value: Value) -> Value:
        if not value.is_open:
            return value
        if not value.is_symbolic:
            if id(value) not in self._copies:
                self._copies[id(value)] = value, self._of(value)
            return self._copies[id(value)][1]
        if (found := self._done.get(value.key)) is None:
            found = self._done[value.key] = self._of(value)
        return found

    def _of(self, value: Value) -> Value:
        if type(value) is Derived:
            return self._derived(value, [self(each) for each in value.parts])
        if type(value) is Tensor:
            return self._tensor(value)
        if type(value) is Either:
            ways = [(self.guard(guard), each) for guard, each in value.options]
            return guards.either([(guard, self(each)) for guard, each in ways if guard is not None])
        match value:
            case Items():
                return Items(tuple([self(each) for each in value.values]), value.is_complete, value.kind)
            case Entries():
                known = {key: self(each) for key, each in value.known.items()}
                return Entries(known, value.rest and self(value.rest), value.is_object, value.identity)
            case Moved():
                return places.moved(self(value.inner), self.place(value.place))
            case Device():
                return Device(self.place(value.place), value.named and self(value.named))
            case Instance():
                given = {name: self(each) for name, each in value.built_with.items()}
                return Instance(value.cls, given, self.place(value.place), self._own(value.identity))
            case Layer():
                content = value.content and self(value.content)
                identity = self._own(value.identity)
                made = replace(value, place=self.place(value.place), identity=identity, content=content)
                return layers.filled(self._f, made) if value.content and _is_awaited(value.content) else made
            case Loader():
                return Loader(self(value.batch))
            case Bound():
                keywords = {name: self(each) for name, each in value.keywords.items()}
                return Bound(self(value.callee), tuple(map(self, value.positional)), keywords)
            case Defined():
                return Defined(value.what, {name: self(each) for name, each in value.captured.items()})
            case Pending() | Symbol() if self._keeps_symbols:
                return value
            case Pending():
                return beliefs.result(self._f, self(value.callee), self.arguments(value.arguments))
        return Unknown(name_of(value))

    def _own(self, identity: int) -> int:
        return hash((self._salt, identity)) if self._salt else identity

    def _derived(self, value: Derived, parts: list[Value]) -> Value:
        f, first = self._f, parts[0]
        match value.operator:
            case "attribute" if type(first) is Either:
                return access.setting(f, first, value.name)
            case "attribute":
                return access.attribute(f, first, value.name, None)
            case "item":
                return access.item(f, first, parts[1], None)
            case "element":
                return access.element(f, first, None)
            case "built with" if type(first) is Instance:
                return first.built_with.get(value.name) or Unknown(value.name)
            case "built with" | "method":
                return Derived(value.operator, (first,), value.name)
            case "not":
                return expressions.negation(first)
        if found := natives.again(f, value, parts):
            return found
        return expressions.operate(f, value.operator, first, parts[1], None)

    def _tensor(self, tensor: Tensor) -> Value:
        place = tensor.place
        if place and place.is_believed and place.data and places.is_placed(data := self(place.data)):
            return places.like(self._f, tensor.at(Place("like")), [data])
        if place is None or place.kind != "like" or (place.is_made and self._f.has_default_device):
            return tensor.at(self.place(place))
        return places.like(self._f, tensor, [self(each) for each in place.sources])

    def place(self, place: Place | None) -> Place | None:
        f = self._f
        if place is None or (f.has_default_device and places.obeys_default(place)):
            return None
        if place.data:
            data = self(place.data)
            if place.weights and layers.names_placed_checkpoint(f, data):
                return None
            found_in = [each for _, each in options_of(data)] if place.is_made else places.holders_in(data)
            is_tensor = any(type(each) in (Tensor, Moved) for each in found_in)
            if places.is_placed(data) if place.is_believed else is_tensor:
                return places.of_sources(f, Place("like"), [data])
            if place.is_believed and (is_plain(data) or isinstance(data, (Items, Entries, Instance))):
                return None
            place = replace(place, data=data if _is_awaited(data) else None)
        if place.kind == "like":
            return places.of_sources(f, place, [self(each) for each in place.sources])
        if place.kind == "named" and place.site:
            path, f.path = f.path, ()  # It was moved under its own conditions, and not under these.
            found = moves.renamed(
                f, replace(place, when=self.guard(place.when) or ()), self(place.sources[-1])
            )
            f.path = path
            found = replace(found, chosen_at=self._site) if found and places.is_host(found) else found
        else:
            found = replace(place, when=self.guard(place.when) or ()) if place.when else place
        return replace(found, weights=self._own(place.weights)) if found and place.weights else found

    def guard(self, guard: Guard) -> Guard | None:
        if (found := self._guards.get(guard, guard)) is guard and guard:
            if len(guard) == 1:
                found = self._condition(guard[0])
            elif (found := self.guard(guard[:-1])) is not None:  # The guards of a summary mostly begin alike.
                last = self.guard(guard[-1:])
                found = None if last is None else guards.both(found, last)
            self._guards[guard] = found
        return found

    def _condition(self, condition: Condition) -> Guard | None:
        subject = condition.subject
        if not subject.is_open:
            return (condition,)
        known = self._f.simplified
        if type(subject) is AnyOf:
            if (ways := tuple([self.guard(each) for each in subject.guards])) not in known:
                known[ways] = guards.any_of(ways)
            return known[ways]
        if type(test := self(subject)) is not Either:
            return guards.assuming(test, condition.outcome)
        if (key := (test.key, condition.outcome)) not in known:
            known[key] = guards.assuming(test, condition.outcome)
        return known[key]

    def arguments(self, given: Arguments) -> Arguments:
        return calls.spread(
            Arguments(
                given.site,
                [self(each) for each in given.positional],
                {name: self(each) for name, each in given.keywords.items()},
                given.sites,
                given.star and self(given.star),
                given.double_star and self(given.double_star),
                given.is_statement,
            )
        )


class Application(Substitution):
    _site: sites.Site

    def __init__(
        self,
        f: Frame,
        function: Function,
        summary: Summary,
        bindings: Mapping[Value, Value],
        site: sites.Site,
    ) -> None:
        super().__init__(f, bindings, salt=new_key())
        self._function, self._summary, self._site = function, summary, site
        self._steps = iter(summary.steps)
        self._receiver = next(iter(bindings.values()), None) if function.takes_self else None

    def replay(self, *, until_pause: bool = False) -> None:
        f, summary = self._f, self._summary
        path, trace, depth = f.path, f.trace, f.call_depth
        f.nesting += 1
        called = (*trace, sites.Step(self._site, f"calls {self._function.name}()"))
        answers = not modules.is_self_test(f, self._function, self._receiver)
        is_building = f.stage is Stage.BUILDING and self._receiver is f.own  # That happens on the host.
        agreement = None
        for step in self._steps:
            if type(step) is Pause and until_pause:
                break
            f.replayed += 1
            if f.replayed > _MOST_REPLAYED:
                f.cut = f.cut or (self._site, "its calls lead to too many steps")
                break
            if type(step) is not Meeting:
                agreement = None
            elif not (is_building or step.fault):
                f.path, agreement = path, agreement or Agreement(f, self)
                if f.is_muted or step.is_pending or agreement.holds_for(step):
                    continue
            own = self.guard(step.guard) if step.guard else ()
            if own is None or (joined := guards.both(path, own)) is None:
                if type(step) is Collective and step.fault and entering.on_rank(f, path):
                    f.answered.add((self._function.full_name, step.site))  # Not every rank calls it here.
                continue
            f.path, f.trace = joined, (*called, *step.trace)
            is_judged = answers and step.fault and self.guard(step.fault.options) is not None
            if is_judged or (is_building and type(step) in (Meeting, Call)):
                f.answered.add((self._function.full_name, step.site))
            self._replay(step, path)
            f.call_depth = depth
        f.path, f.trace = path, trace
        f.nesting -= 1
        for each in summary.tensors:
            places.note_tensor(f, self(each))
        if summary.calls_unseen:
            entering.note_unseen(f, self._site)
        f.answered |= summary.answered
        f.cut = f.cut or summary.cut

    def finish(self) -> Value:
        self.replay()
        f = self._f
        f.nesting += 1
        result = self(self._summary.result)
        f.nesting -= 1
        stores = [(self(owner), name, self(value), value) for owner, name, value in self._summary.stores]
        for owner, name, value, before in stores:
            if type(owner) is not Either and not isinstance(owner, (Const, Items)):
                is_new = _is_awaited(before) or not access.class_of(owner)
                f.state[owner, name] = (
                    modules.assigned(f, owner, name, value, self._site) if is_new else value
                )
        return result

    def _replay(self, step: Step, path: Guard) -> None:
        f = self._f
        match step:
            case Meeting() if not step.is_pending:
                meetings.add(f, replace(step, operands=tuple([self._given(each) for each in step.operands])))
            case Move():
                moves.replay(f, step, self(step.target), self.place(step.place), guards.without(f.path, path))
            case Call():
                self._call(step.pending)
            case Noted():
                f.hooks.replay(f, step, [self(each) for each in step.values])
            case Raise():
                entering.note_raise(f, step.site)
            case Join():
                f.emit(Join(site=step.site, size=step.size and self(step.size)))
            case Collective():
                inner = None if step.loop is None else self.guard(step.loop)
                loop = f.loop if inner is None else guards.both(path, inner)
                tensor = step.tensor and self._given(step.tensor)
                is_counted = step.is_counted and not entering.may_be_spared(f, self._function, path)
                entering.add(f, replace(step, loop=loop, tensor=tensor, fault=None, is_counted=is_counted))
            case Observed():
                value = places.settled(f, self(step.value))
                f.emit(replace(step, value=value), (step.site, step.is_assigned, guards.likeness(value)))

    def _given(self, given: Given) -> Given:
        return Given(self(given.value), given.expression, given.device)

    def _call(self, pending: Pending) -> None:
        f, callee, given = self._f, self(pending.callee), self.arguments(pending.arguments)
        f.call_depth = max(f.call_depth, pending.depth) + 1
        if any(each.site is given.site for each in f.trace):  # It has come round to itself.
            self._done[pending.key] = calls.unseen(f, given)
        elif type(callee) is Derived and callee.operator == "method":
            self._done[pending.key] = calls.call_method(f, callee.parts[0], callee.name, given)
        else:
            self._done[pending.key] = calls.call(f, callee, given)


def _is_awaited(value: Value) -> bool:
    """It holds something that only a caller can show to be a module."""
    return any(each.is_symbolic for each in places.holders_in(value))
