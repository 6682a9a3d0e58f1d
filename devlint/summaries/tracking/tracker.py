"""What the interpreter does otherwise while objects are tracked: it runs callees, and notes each act."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypeVar

from devlint.ir import nodes
from devlint.model.sites import Site, Trace
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.hooks import Handlers, Hooks
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Scope, statements_in
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Bound,
    Const,
    Defined,
    Derived,
    Either,
    Entries,
    Guard,
    Instance,
    Items,
    Library,
    Unknown,
    Value,
    is_plain,
    new_key,
    options_of,
    wholes,
)
from devlint.summaries.python import access, calls, classes, expressions, names, statements
from devlint.summaries.tracking import builtins, callees, conditions, effects, objects, reach, wrapping
from devlint.summaries.tracking.objects import Act, Batches, Loop, Moment, Verb, Wrapped

_Kind = TypeVar("_Kind", bound=Value)
_MOST_STATEMENTS = 30_000


class Tracker(Hooks):
    def __init__(self, program: Program, closed: set[Function], is_sharded: bool) -> None:
        super().__init__(_HANDLERS)
        self.program = program
        self.is_sharded = is_sharded
        self.acts: defaultdict[Verb, list[Act]] = defaultdict(list)
        self.wrappers: defaultdict[Value, list[Wrapped]] = defaultdict(list)
        """For each model, the wrappers around it."""
        self.stack: list[Frame] = []
        self.scopes: tuple[Scope, ...] = ()
        """Those of the stack."""
        self.entered: list[Guard] = [()]
        """The path on which each function of the stack was called."""
        self.trace: Trace = ()
        self.loops: tuple[Loop, ...] = ()
        self.keeps_gradients = True
        self.computing: objects.Output | None = None
        """Set while a method of the model inside a wrapper runs."""
        self.about_wrapping: set[Value] = set()
        self.about_machine: set[Value] = set()
        """The values that a name shows to be about those."""
        self.ruled_out: dict[Value, set[Value]] = {}
        """For the mark of each alternative that was tested, the other alternatives."""
        self.several = Unknown()
        """The condition that a library which prepares models has several processes."""
        self.runs = Counter[object]()
        """Of each function, and of each with the site of its call."""
        self.closed = closed
        """Functions that have been checked already, and leave nothing to their callers."""
        self.own: Instance | None = None
        """The object of a class that is run by itself."""
        self.cut: tuple[Site, str] | None = None
        self._assigned: defaultdict[int, dict[object, None]] = defaultdict(dict)
        self._by_subject: defaultdict[tuple[Verb, int], list[Act]] = defaultdict(list)
        self._unknown: dict[object, Value] = {}
        self._statements = 0

    def now(self, f: Frame, site: Site) -> Moment:
        return Moment(
            site,
            self.scopes,
            f.path,
            self.trace,
            self.loops,
            new_key(),
            self.keeps_gradients,
            f.is_muted,
        )

    def note(
        self,
        f: Frame,
        verb: Verb,
        subject: Value,
        site: Site,
        name: str = "",
        other: Value | None = None,
        written: Site | None = None,
    ) -> None:
        act = Act(subject, self.now(f, site), name, other, written)
        self.acts[verb].append(act)
        self._by_subject[verb, subject.key].append(act)

    def about(self, verb: Verb, subjects: Iterable[Value]) -> list[Act]:
        return [act for each in dict.fromkeys(subjects) for act in self._by_subject.get((verb, each.key), ())]

    def subjects(self, verb: Verb, kind: type[_Kind]) -> list[_Kind]:
        return [each.subject for each in self.acts[verb] if isinstance(each.subject, kind)]

    @property
    def ran(self) -> set[Function]:
        return {each for each in self.runs if type(each) is Function}

    def has_early_state(self, optimizer: objects.Optimizer) -> bool:
        """It has state before its first step, and its models may not have moved yet."""
        filled = self.about("restore", [optimizer]) or self.about(
            "make", [optimizer] * optimizer.starts_with_state
        )
        placed = [*self.about("move", optimizer.models), *self.about("escape", optimizer.models)]
        return bool(filled) and not any(each.at.order < filled[0].at.order for each in placed)

    def unknown(self, key: object, name: str) -> Value:
        """The same each time, so that two tests of it agree."""
        return self._unknown.setdefault(key, Unknown(name))

    def held(self, f: Frame, values: Iterable[Value]) -> Iterator[Value]:
        """Some values, and all that can be reached from them."""
        pending = list(values)
        seen: set[int] = set()
        for each in pending:  # The list grows.
            if each.key in seen or type(each) is Const:
                continue
            seen.add(each.key)
            yield each
            if each.key in self._assigned:
                pending += filter(None, [f.state.get((each, name)) for name in self._assigned[each.key]])
            if type(each) is Either:
                pending += objects.alternatives(each)
            elif isinstance(each, (Items, Entries)):
                pending += each.values
            elif type(each) is Bound:
                pending += each.callee, *each.positional, *each.keywords.values()
            elif type(each) is Defined:
                pending += (value for name, value in each.captured.items() if not _only_measures(each, name))
            elif type(each) is Batches:
                pending.append(each.sampler)
            elif type(each) is Derived and type(whole := wholes(each)[-1]) is objects.Loaded:
                pending.append(whole)

    def assigned(self, owner: Value) -> frozenset[str]:
        return frozenset(each for each in self._assigned.get(owner.key, ()) if type(each) is str)

    def is_model(self, value: Value) -> bool:
        """It is known to be one, and to be in no wrapper."""
        if type(value) is Instance:
            return classes.lineage(self.program, value.cls).is_module
        return type(value) is objects.LibraryModel or value in self.wrappers

    def unseen(self, f: Frame, given: Arguments, name: str, *receivers: Value) -> Value:
        """Code that is not run may do anything with what it is given."""
        values = given.values
        made = objects.result(name, [*receivers, *values])
        if values and any(map(self.is_model, objects.bare(values[0]))):
            self.about_wrapping.add(made)  # It may say whether the model is wrapped.
        for each in list(self.held(f, [*receivers, *values])):
            if not is_plain(each):
                self.note(f, "escape", each, given.site)
            if each.key in self._assigned:
                self._forget_constants(f, each)
        return made

    def _forget_constants(self, f: Frame, owner: Value) -> None:
        for name in self._assigned[owner.key]:
            found = options_of(f.state.get((owner, name)) or owner)
            if any(type(each) is Const for _, each in found):
                unknown = Unknown(str(name))
                f.state[owner, name] = guards.either(
                    [(guard, unknown if type(each) is Const else each) for guard, each in found]
                )

    def execute(self, f: Frame, node: nodes.Statement) -> None:
        self._statements += 1
        if self._statements > _MOST_STATEMENTS:
            self.cut = self.cut or (node, "its models and loaders are used in too many places")
        elif type(node) is nodes.While and _unwraps(node):
            for _ in reach.search(self.program).holding:  # One turn for each kind of wrapper.
                statements.run(f, (nodes.If(test=node.test, then=node.body, otherwise=()),))
        elif isinstance(node, (nodes.For, nodes.While)):
            self._loop(f, node)
        elif type(node) is nodes.Assert:
            conditions.assume(self, f, node.test)
        elif type(node) is nodes.Raise:
            self.leave(f, node)
        else:
            before = self.keeps_gradients, f.is_muted
            if type(node) is nodes.Try:
                f.is_muted |= any("AttributeError" in each.catches for each in node.handlers)
            statements.EXECUTORS[type(node)](f, node)
            if isinstance(node, (nodes.With, nodes.Try)):
                self.keeps_gradients, f.is_muted = before
            elif type(node) is nodes.Assign and type(target := node.targets[0]) is nodes.Name:
                conditions.note_name(self, target.name, f.state.get(target.name))

    def leave(self, f: Frame, site: Site) -> None:
        """A function that always raises is abstract. Any other refuses the conditions of this path."""
        if len(f.path) > len(self.entered[-1]):
            self.note(f, "refuse", NONE, site)
        f.is_live = False

    def _loop(self, f: Frame, node: nodes.For | nodes.While) -> None:
        outer, item, loop = self.loops, None, Loop(node, new_key())
        source = expressions.evaluate(f, node.iterable) if type(node) is nodes.For else None
        started = source and builtins.started(self, f, source, node)
        self.loops = (*outer, loop)
        if started:
            item = builtins.drawn(self, f, started, node)
        statements.repeat(f, node, item)
        self.loops = outer
        statements.run(f, node.otherwise)

    def element(self, f: Frame, source: Value, site: Site) -> Value | None:
        """What `yield from`, a comprehension or a builtin takes from a loader."""
        is_loader = type(source) is Batches
        return builtins.drawn(self, f, builtins.started(self, f, source, site), site) if is_loader else None

    def store(self, f: Frame, owner: Value, name: object, value: Value, statement: Site) -> bool:
        for each in objects.alternatives(owner):
            if type(name) is str:
                conditions.note_name(self, name, value)
                effects.assigned(self, f, each, name, value, statement)
            elif type(name) is not Const:
                self.note(f, "edit", wholes(each)[-1], statement)
            if not is_plain(each) and not (type(each) is Library and not each.name.endswith(")")):
                f.state[each, name] = value
                self._assigned[each.key][name] = None
        return True

    def attribute(self, f: Frame, owner: Value, name: str, site: Site | None) -> Value:
        if type(owner) is Library:
            return names.member(f.program, owner, name)
        if type(owner) is Defined:
            return access.of_definition(f, owner, name)
        if type(owner) is Entries:
            return owner.known.get(name) or self.unknown((owner, name), name)
        cls = owner.cls if isinstance(owner, (Instance, Wrapped)) else None
        if cls and name == "__class__":
            return Defined(cls)
        if cls and (method := classes.method(f.program, cls, name)):
            if not method.is_property:
                return access.bound(method, owner, cls)
            return callees.call(self, f, method, Arguments(site or method.definition, [owner]))
        return effects.attribute(self, f, owner, name, site) or access.derived("attribute", (owner,), name)

    def call(self, f: Frame, callee: Value, given: Arguments) -> Value | None:
        if type(callee) is Bound:
            return None
        if type(callee) is Either:
            return f.each(guards.present(callee), lambda each: calls.call(f, each, given))
        if type(callee) is Library:
            return builtins.call(self, f, callee, given) or effects.call_library(self, f, callee, given)
        if type(callee) is Defined and isinstance(callee.what, Function):
            return callees.call(self, f, callee.what, given, callee)
        if type(callee) is Defined and isinstance(callee.what, Class):
            return self._construct(f, callee.what, given)
        if type(callee) is Derived and callee.operator == "attribute":
            return effects.call_method(self, f, callee.parts[0], callee.name, given)
        return self.call_method(f, callee, "__call__", given, None)

    def call_method(
        self, f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None
    ) -> Value | None:
        receiver = guards.present(receiver) if type(receiver) is Either else receiver
        if type(receiver) is Either:
            return None
        if isinstance(receiver, (Library, Defined)) or (receiver, name) in f.state:
            return calls.call(f, access.attribute(f, receiver, name, given.site), given)
        cls = receiver.cls if type(receiver) is Instance else None
        for each in (name, *f.catalog.names("run_by_call")) if name == "__call__" else (name,):
            if cls and classes.method(f.program, cls, each):
                return calls.call(f, self.attribute(f, receiver, each, given.site), given)
        if isinstance(receiver, (Items, Entries, Const)):
            return builtins.method(self, f, receiver, name, given, written)
        return effects.call_method(self, f, receiver, name, given)

    def call_super(self, f: Frame, name: str, given: Arguments) -> Value:
        function = f.function
        own = f.state.get(function.parameters[0].name) if function and function.takes_self else None
        if type(own) is not Instance or function is None:
            return self.unseen(f, given, name)
        if method := classes.method(f.program, own.cls, name, after=function.owner):
            is_needed = name == classes.CONSTRUCTOR and not self.is_model(own)  # It stores the settings.
            return callees.call(self, f, method, calls.with_first(given, own), is_needed=is_needed)
        is_opaque = classes.lineage(f.program, own.cls).is_opaque
        return self.unseen(f, given, name, *[own] * is_opaque)

    def _construct(self, f: Frame, cls: Class, given: Arguments) -> Value:
        if made := wrapping.of_subclass(self, f, cls, given):
            return made
        made = Instance(cls, {}, None, new_key())
        self.note(f, "make", made, given.site)
        if self.is_model(made) and (effects.names_device(f, given) or reach.builds_on_device(f.program, cls)):
            self.note(f, "escape", made, given.site, objects.MAY_BE_PLACED)
        if constructor := classes.method(f.program, cls, classes.CONSTRUCTOR):
            callees.call(self, f, constructor, calls.with_first(given, made))
        elif fields := classes.fields(f.program, cls):
            for name, value in (dict(zip(fields, given.positional, strict=False)) | given.keywords).items():
                self.store(f, made, name, value, given.site)
            if hook := classes.method(f.program, cls, "__post_init__"):
                callees.call(self, f, hook, Arguments(given.site, [made]))
        else:
            self.unseen(f, given, cls.name)
        return made


def _only_measures(closure: Defined, name: str) -> bool:
    """As a schedule does with the `len` of a loader."""
    if Batches not in map(type, objects.alternatives(closure.captured[name])):
        return False
    body = list(nodes.walk(closure.what.scope.body)) if isinstance(closure.what, Function) else []
    lengths = (each for each in body if type(each) is nodes.Call and nodes.dotted_name(each.callee) == "len")
    measured = [argument.value for each in lengths for argument in each.arguments]
    return all(each in measured for each in body if type(each) is nodes.Name and each.name == name)


def _unwraps(loop: nodes.While) -> bool:
    """As `while hasattr(model, "module")` does."""
    is_test = not {"hasattr", "isinstance"}.isdisjoint(nodes.names_in(loop.test))
    return is_test and nodes.Jump not in map(type, statements_in(loop.body))


_HANDLERS: Handlers = {
    **expressions.EVALUATORS,
    nodes.Interpolation: partial(expressions.interpolation, keeps_parts=True),  # They may name a file.
    **dict.fromkeys(statements.EXECUTORS, lambda f, node: f.hooks.execute(f, node)),
}
