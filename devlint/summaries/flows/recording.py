"""Run a function for its flow. Branches, guards and names are the interpreter's; the rest becomes terms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from devlint.ir import nodes
from devlint.model.sites import Site, Step
from devlint.summaries.collectives import entering, scenarios
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.hooks import Hooks
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope, bound_by, statements_in
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Bound,
    Const,
    Defined,
    Derived,
    Either,
    Entries,
    Items,
    Library,
    Pending,
    Symbol,
    Unknown,
    Value,
    constant,
    name_of,
    options_of,
)
from devlint.summaries.flows import attributes, rank_sites, terms, texts
from devlint.summaries.flows.terms import (
    IN_PLACE,
    ITEMS,
    UNBOUND,
    Action,
    Break,
    Context,
    Flow,
    Loop,
    Store,
    Use,
)
from devlint.summaries.python import (
    access,
    assignment,
    calls,
    classes,
    expressions,
    functions,
    names,
    natives,
    statements,
)

Follows = Callable[["Recorder", Function, Arguments], bool]
"""Whether a callee matters to the question."""
_DEEPEST = 5
_MOST_STATEMENTS = 4_000
"""Past either, a call stays a term, as one of code that is not seen does."""
_MOST_OPTIONS = 4
"""A variable with more becomes one term, which keeps its sources and forgets its conditions."""
_COMPARISONS = ("==", "!=", "is", "is not", "in", "not in", "<", "<=", ">", ">=")
_GROWS = ("append", "appendleft", "extend", "insert")
_EXITS = ("builtins.exit", "builtins.quit", "sys.exit", "os._exit")
_REJECT_NONE = ("builtins.len", "builtins.enumerate", "builtins.float", "builtins.open", "os.path.join")
_READ_THE_JOB = ("builtins.int", "builtins.bool", "os.getenv", "os.environ.get")


class Recorder(Frame):
    def __init__(
        self, flow: Flow, scope: Scope, function: Function | None, context: Context, follows: Follows
    ) -> None:
        super().__init__(flow.program, scope, function)
        self.flow, self.context, self.follows = flow, context, follows
        self.hooks, self.is_alone, self.stage, self.own = Hooks(_HANDLERS), True, Stage.BUILDING, flow.own
        self.knows = Stage.WHOLE
        """Which attributes it looks up in the methods that assign them."""
        self.variables = Unknown()
        flow.runs[self.variables] = context
        self.state = dict.fromkeys(_variables_of(scope), UNBOUND)

    @contextmanager
    def inside(self, **changes: Any) -> Iterator[None]:
        outer = self.context
        self.context = outer._replace(**changes)
        yield
        self.context = outer

    def note(self, callee: Value, given: Arguments, *, is_followed: bool = False) -> Pending:
        term = Pending(callee, given)
        self.flow.actions[term] = Action(term, self.path, self.context, is_followed)
        return term


def _variables_of(scope: Scope) -> list[str]:
    declared = {
        name for each in statements_in(scope.body) if type(each) is nodes.Declare for name in each.names
    }
    plain = (nodes.Assign, nodes.AugmentedAssign, nodes.With)
    return [
        name
        for name, found in scope.bindings.items()
        if name not in declared and all(isinstance(each, plain) for each in found)
    ]


def only_getters(f: Recorder, function: Function, given: Arguments) -> bool:
    return rank_sites.may_tell_rank(texts.text_of(function))


def of(program: Program, module: Module, function: Function | None, follows: Follows = only_getters) -> Flow:
    """The flow of a function, or of a file's top level."""
    return _record(program, module, function, function.owner if function else None, follows, Stage.WHOLE)


def _record(
    program: Program,
    module: Module,
    function: Function | None,
    cls: Class | None,
    follows: Follows,
    knows: Stage,
) -> Flow:
    flow = Flow(program, module, function)
    if function is None:
        f = Recorder(flow, module, None, Context(), follows)
        statements.run(f, module.body)
        return flow
    flow.parameters = {each.name: Symbol(each.name) for each in function.parameters}
    if cls and function.takes_self:
        flow.own = flow.parameters[function.parameters[0].name] = classes.own_symbol(program, cls)
    f = Recorder(flow, function.scope, function, Context(function=function), follows)
    f.knows = Stage.BUILDING if function.name == classes.CONSTRUCTOR else knows
    f.state.update(flow.parameters)
    flow.result = _run(f, function)
    flow.attributes = {
        key[1]: value for key, value in f.state.items() if type(key) is tuple and key[0] is f.own
    }
    return flow


def _run(f: Recorder, function: Function) -> Value:
    if decorators := function.definition.decorators:
        outer = Recorder(f.flow, function.outer, None, f.context, only_getters)
        outer.state.clear()
        f.context = f.context._replace(
            managers=(*f.context.managers, *[_value(outer, each) for each in decorators])
        )
        f.path = guards.both(f.path, functions.decoration(f.program, function).guard) or f.path
    return functions.run(f, code) if (code := function.definition.code) else Unknown()


def _value(f: Recorder, node: nodes.Expression) -> Value:
    return expressions.evaluate(f, node)


def _present(f: Recorder, value: Value, site: Site) -> Value:
    """A value that is used as None cannot be."""
    if type(value) is not Either:
        return value
    f.flow.uses.append(Use(site, value, f.path, f.context, rejects_none=True))
    return guards.present(value)


def _name(f: Recorder, node: nodes.Name) -> Value:
    value = expressions.EVALUATORS[nodes.Name](f, node)
    options = options_of(value)
    bound = [option for option in options if option[1] is not UNBOUND]
    if len(bound) == len(options):
        return value
    if type(value) is Either:
        f.flow.uses.append(Use(node, value, f.path, f.context, rejects_none=False))
    return guards.either(bound) if bound else Unknown(node.name)


def _attribute(f: Recorder, node: nodes.Attribute) -> Value:
    value = _attribute_of(f, _present(f, _value(f, node.owner), node.owner), node.name, node)
    if type(value) is Either:
        f.flow.uses.append(Use(node, value, f.path, f.context, rejects_none=False))
    return value


def _attribute_of(f: Recorder, owner: Value, name: str, site: Site | None) -> Value:
    """Without a `site`, no property is run."""
    if (stored := f.state.get((owner, name))) is not None:
        return guards.narrowed(stored, f.path)
    if type(owner) is Library:
        return names.member(f.program, owner, name)
    if isinstance(owner, (Defined, Entries)):
        return access.attribute(f, owner, name, None)
    cls = terms.class_of(owner)
    if cls and site and (method := classes.method(f.program, cls, name)):
        if not method.is_property:
            return access.bound(method, owner, cls)
        if _is_followed(f, method, given := Arguments(site, [owner])):
            return _follow(f, Defined(method), method, given)
    assigned = _assigned_elsewhere(f, cls, name) if cls and owner is f.own else None
    return guards.narrowed(assigned, f.path) if assigned else Derived("attribute", (owner,), name)


def _assigned_elsewhere(f: Recorder, cls: Class, name: str) -> Value | None:
    """What the only method that assigns it leaves there. A constant is there for other code to change."""
    writer = attributes.only_writer(f.program, cls, name) if f.knows > Stage.BUILDING else None
    if (
        writer is None
        or writer is f.flow.function
        or (f.knows is Stage.BUILT and writer.name != classes.CONSTRUCTOR)
    ):
        return None
    if (other := of_method(f.program, cls, writer)) is None:
        return None
    f.flow.consulted += [other] * (other not in f.flow.consulted)
    value = other.attributes.get(name)
    return None if value is None or isinstance(value, (Const, Symbol)) else value


def of_method(program: Program, cls: Class, method: Function) -> Flow | None:
    """For the sake of the attributes that it assigns."""
    module = method.outer.module
    return program.once(
        ("flow", cls, method), lambda: _record(program, module, method, cls, only_getters, Stage.BUILT)
    )


def _subscript(f: Recorder, node: nodes.Subscript) -> Value:
    return _item(f, _present(f, _value(f, node.owner), node.owner), _value(f, node.key))


def _item(f: Recorder, owner: Value, key: Value) -> Value:
    if (stored := f.state.get((owner, key))) is not None:
        return guards.narrowed(stored, f.path)
    if type(owner) is Library and (found := entering.variable(f, owner, key)):
        return found
    if type(owner) is Items and owner.is_complete and type(key) is Const:
        return access.item(f, owner, key, None)
    if type(owner) is Either and any(type(each) is Items for _, each in owner.options):
        return guards.mapped(owner, lambda each: _item(f, each, key))
    if type(owner) is Pending and owner.callee is terms.CONTAINER and isinstance(name := constant(key), str):
        return owner.arguments.keywords.get(name) or Derived("item", (owner, key))
    return Derived("item", (owner, key))


def _term(f: Recorder, callee: Value, site: Site, *operands: nodes.Expression) -> Pending:
    values = [
        _present(f, _value(f, each), each) if callee is terms.ARITHMETIC else _value(f, each)
        for each in operands
    ]
    return f.note(callee, Arguments(site, values, sites=dict(enumerate(operands))))


def _binary(f: Recorder, node: nodes.Binary) -> Value:
    if node.operator in _COMPARISONS:
        left = _value(f, node.left)
        right = (
            expressions.EVALUATORS[nodes.Sequence](f, node.right)
            if type(node.right) is nodes.Sequence
            else _value(f, node.right)
        )
        if node.operator[0] in "<>":
            left, right = _present(f, left, node.left), _present(f, right, node.right)
        return expressions.operate(f, node.operator, left, right, None)
    term = _term(f, terms.ARITHMETIC, node, node.left, node.right)
    left, right = term.arguments.positional
    is_worked_out = type(left) is type(right) is Const or (
        node.operator == "%" and scenarios.meaning(f.program, left)
    )
    return expressions.operate(f, node.operator, left, right, None) if is_worked_out else term


def _unary(f: Recorder, node: nodes.Unary) -> Value:
    if node.operator in ("not", "await") or type(node.operand) is nodes.Constant:
        return expressions.EVALUATORS[nodes.Unary](f, node)
    return _term(f, terms.ARITHMETIC, node, node.operand)


def _logical(f: Recorder, node: nodes.Logical) -> Value:
    value = expressions.EVALUATORS[nodes.Logical](f, node)
    is_default = not node.is_and and type(node.right) is not nodes.Constant and type(value) is Either
    return guards.present(value) if type(value) is Either and is_default else value


def _sequence(f: Recorder, node: nodes.Sequence) -> Value:
    """A list or a dict has an identity, since code adds to it."""
    if node.kind == "tuple":
        return expressions.EVALUATORS[nodes.Sequence](f, node)
    return _term(
        f,
        terms.CONTAINER,
        node,
        *[each.value if type(each) is nodes.Starred else each for each in node.items],
    )


def _mapping(f: Recorder, node: nodes.Mapping) -> Value:
    given = Arguments(node)
    for key, value in node.entries:
        if type(key) is nodes.Constant and isinstance(key.value, str):
            given.keywords[key.value] = _value(f, value)
        else:
            given.positional.append(_value(f, value))
    return f.note(terms.CONTAINER, given)


def _comprehension(f: Recorder, node: nodes.Comprehension) -> Value:
    """That of a list is a loop which fills a new one."""
    if node.kind != "list" or len(node.clauses) > 1:
        return expressions.EVALUATORS[nodes.Comprehension](f, node)
    (clause,), path, state = node.clauses, f.path, dict(f.state)
    source, made = _value(f, clause.iterable), f.note(terms.CONTAINER, Arguments(node))
    with f.inside(loops=(*f.context.loops, Loop(None, source))):
        assignment.assign(f, clause.target, Derived("element", (source,)), node)
        for test in clause.tests:
            f.path = guards.both(f.path, guards.assuming(_value(f, test), True) or ()) or f.path
        item = made.arguments.star = _value(f, node.element)
        f.flow.stores.append(Store(node, made, ITEMS, None, item, f.path, f.context, node.element))
    f.path, f.state = path, state
    return made


def _interpolation(f: Recorder, node: nodes.Interpolation) -> Value:
    return _term(f, terms.TEXT, node, *[each for each in node.parts if not isinstance(each, str)])


def _call(f: Recorder, node: nodes.Call) -> Value:
    written, cls = node.callee, f.own and f.own.cls
    is_super = (
        type(written) is nodes.Attribute
        and getattr(getattr(written.owner, "callee", None), "name", "") == "super"
    )
    if is_super and cls and f.own and f.function:
        method = classes.method(f.program, cls, nodes.dotted_name(written)[1:], after=f.function.owner)
        callee = access.bound(method, f.own, cls) if method else Unknown()
    else:
        callee = _present(f, _value(f, written), written)
    return _apply(f, callee, calls.arguments(f, node, is_statement=False))


def _apply(f: Recorder, callee: Value, given: Arguments) -> Value:
    if type(callee) is Bound:
        return _apply(f, callee.callee, calls.with_first(given, *callee.positional))
    if type(callee) is Defined and isinstance(callee.what, Function) and _is_followed(f, callee.what, given):
        return _follow(f, callee, callee.what, given)
    if type(callee) is Library and (known := _call_library(f, callee, given)):
        return known
    term = f.note(callee, given)
    holder, name = terms.receiver(term), getattr(callee, "name", "")
    fact = f.catalog.operation_method(f"module.{name}") if holder else None
    if holder and fact and fact.does == "evaluate":
        f.flow.evaluations.append(term)
    if holder is None or not given.positional:
        return term
    if name in _GROWS or name.endswith("_"):
        _note_addition(f, holder, name, given)
    elif fact and fact.does == "register" and given.get(1):
        _store(
            f,
            holder,
            _attribute_name(given.positional[0]),
            given.positional[1],
            given.site,
            given.sites.get(1),
        )
    return term


def _note_addition(f: Recorder, holder: Value, method: str, given: Arguments) -> None:
    """As in `losses.append(loss)` and `mean.mul_(decay).add_(new)`."""
    at, name = (len(given.positional) - 1, ITEMS) if method in _GROWS else (0, IN_PLACE)
    while type(holder) is Pending and name_of(holder).endswith("_") and (changed := terms.receiver(holder)):
        holder = changed
    added = Store(
        given.site, holder, name, None, given.positional[at], f.path, f.context, given.sites.get(at)
    )
    f.flow.stores.append(added)


def _attribute_name(name: Value) -> str:
    return str(constant(name) or f"<{name.key}>")


def _call_library(f: Recorder, callee: Library, given: Arguments) -> Value | None:
    """Only the calls that tell the rank, and the builtins that pass a value along, are worked out."""
    name, first = callee.name, given.get(0)
    if (fact := f.catalog.rank(name)) and fact.does in ("rank", "size", "is joined", "join"):
        told = entering.call(f, callee, given)  # Joining shows which variable is the rank.
        return None if fact.does == "join" else told
    if name in _EXITS:
        f.exits.append((f.path, NONE, f.state))
        f.state, f.is_live = dict(f.state), False
    elif first is None:
        return next((Const(each.returns) for each in f.catalog.calls(name) if each.returns is not None), None)
    elif name in _REJECT_NONE:
        _present(f, first, given.sites.get(0) or given.site)
    elif name in _READ_THE_JOB:
        found = natives.call(f, callee, given)
        return found if found and scenarios.varies(f.program, found) else None
    elif name == "builtins.getattr" and len(given.values) == 2:
        return _attribute_of(f, first, _attribute_name(given.values[1]), given.site)
    elif name == "builtins.setattr" and len(given.positional) == 3:
        _store(
            f,
            first,
            _attribute_name(given.positional[1]),
            given.positional[2],
            given.site,
            given.sites.get(2),
        )
    elif name == "builtins.map" and type(listed := given.get(1)) is Items and listed.is_complete:
        return Items(tuple([_apply(f, first, Arguments(given.site, [each])) for each in listed.values]))
    return None


def _is_followed(f: Recorder, function: Function, given: Arguments) -> bool:
    trace = f.context.trace
    if (
        len(trace) >= _DEEPEST
        or f.flow.statements > _MOST_STATEMENTS
        or any(each.site is given.site for each in trace)
    ):
        return False
    if function is f.flow.function or not (function.outer.outer or f.follows(f, function, given)):
        return False
    return function.definition.code is not None and not function.definition.code.is_generator


def _follow(f: Recorder, closure: Defined, function: Function, given: Arguments) -> Value:
    f.note(closure, given, is_followed=True)
    trace = (*f.context.trace, Step(given.site, f"calls {function.name}()"))
    inner = Recorder(
        f.flow, function.scope, function, f.context._replace(trace=trace, function=function), f.follows
    )
    inner.path, inner.knows = f.path, f.knows
    inner.state.update(closure.captured)
    if function.outer is f.scope:  # It sees the variables as they are now.
        inner.state.update(
            {name: value for name, value in f.state.items() if name not in function.scope.bindings}
        )
    inner.state.update({key: value for key, value in f.state.items() if type(key) is tuple})
    inner.state.update(calls.bind(f, function, given))
    result = _run(inner, function)
    f.state.update({key: value for key, value in inner.state.items() if type(key) is tuple})
    return result


def _store(
    f: Recorder, owner: Value, name: str | Value, value: Value, site: Site, written: Site | None
) -> None:
    if isinstance(name, Value):
        old: Value | None = _item(f, owner, name)
    else:
        old = f.state.get(name) if owner is f.variables else _attribute_of(f, owner, name, None)
        is_worked_out = (
            type(value) is Const
            or name not in f.catalog.rank_attributes
            or scenarios.varies(f.program, value)
        )
        value = value if is_worked_out else Unknown(name)  # Its name says more than its source.
    f.flow.stores.append(Store(site, owner, name, old, value, f.path, f.context, written))
    if not isinstance(name, Value) or type(name) is Const:
        f.state[name if owner is f.variables else (owner, name)] = value


def _assign_to(f: Recorder, target: nodes.Expression, value: Value, site: Site, written: Site | None) -> None:
    match target:
        case nodes.Name():
            _store(f, f.variables, target.name, value, site, written)
        case nodes.Attribute():
            _store(f, _present(f, _value(f, target.owner), target.owner), target.name, value, site, written)
        case nodes.Subscript():
            owner = _present(f, _value(f, target.owner), target.owner)
            _store(f, owner, _value(f, target.key), value, site, written)
        case nodes.Starred():
            _assign_to(f, target.value, value, site, None)
        case nodes.Sequence():
            value = _present(f, value, written or site)
            is_exact = nodes.Starred not in map(type, target.items)
            for at, each in enumerate(target.items):
                _assign_to(
                    f, each, _item(f, value, Const(at) if is_exact or not at else Unknown()), site, None
                )


def _assign(f: Recorder, node: nodes.Assign) -> None:
    f.flow.statements += 1
    if node.value is not None:
        value = _value(f, node.value)
        for target in node.targets:
            _assign_to(f, target, value, node, node.value)


def _augment(f: Recorder, node: nodes.AugmentedAssign) -> None:
    _assign_to(f, node.target, _term(f, terms.ARITHMETIC, node, node.target, node.value), node, None)


def _evaluate(f: Recorder, node: nodes.Evaluate) -> None:
    f.flow.statements += 1
    _value(f, node.value)


def _if(f: Recorder, node: nodes.If) -> None:
    statements.EXECUTORS[nodes.If](f, node)
    for key, value in f.state.items():
        if type(value) is Either and len(value.options) > _MOST_OPTIONS:
            f.state[key] = f.note(terms.MERGE, Arguments(node, [each for _, each in value.options]))


def _loop(f: Recorder, node: nodes.For | nodes.While) -> None:
    loop = Loop(
        node, _present(f, _value(f, node.iterable), node.iterable) if type(node) is nodes.For else None
    )
    for name in {name for each in statements_in(node.body) for name in bound_by(each)}:
        if f.state.get(name) == NONE:
            f.state[name] = Unknown(name)
            f.flow.placeholders[f.state[name]] = f.variables, name
    with f.inside(loops=(*f.context.loops, loop)):
        statements.repeat(f, node, loop.iterable and Derived("element", (loop.iterable,)))
    statements.run(f, node.otherwise)


def _with(f: Recorder, node: nodes.With) -> None:
    managers = list(f.context.managers)
    for expression, target in node.items:
        managers.append(_present(f, _value(f, expression), expression))
        if target:
            _assign_to(f, target, managers[-1], node, None)
    with f.inside(managers=tuple(managers)):
        statements.run(f, node.body)


def _try(f: Recorder, node: nodes.Try) -> None:
    swallows = any(nodes.Raise not in map(type, each.body) for each in node.handlers)
    with f.inside(is_caught=f.context.is_caught or swallows):
        statements.EXECUTORS[nodes.Try](f, node)


def _assert(f: Recorder, node: nodes.Assert) -> None:
    """The other ranks are not meant to come here."""
    test = _value(f, node.test)
    if entering.on_rank(f, f.path):
        f.flow.refused.update(
            (terms.called(each.subject), each.outcome) for each in guards.assuming(test, False) or ()
        )
    if scenarios.varies(f.program, test):
        f.path = guards.both(f.path, guards.assuming(test, True) or ()) or f.path


def _jump(f: Recorder, node: nodes.Jump) -> None:
    if node.is_break:
        f.flow.breaks.append(Break(node, f.path, f.context))
    statements.EXECUTORS[nodes.Jump](f, node)


def _delete(f: Recorder, node: nodes.Delete) -> None:
    if type(node.target) is nodes.Subscript:
        f.note(Derived("attribute", (_value(f, node.target.owner),), "pop"), Arguments(node))


_HANDLERS: dict[type, Callable[[Any, Any], Any]] = {
    **expressions.EVALUATORS,
    **statements.EXECUTORS,
    nodes.Name: _name,
    nodes.Attribute: _attribute,
    nodes.Subscript: _subscript,
    nodes.Binary: _binary,
    nodes.Unary: _unary,
    nodes.Logical: _logical,
    nodes.Sequence: _sequence,
    nodes.Mapping: _mapping,
    nodes.Comprehension: _comprehension,
    nodes.Interpolation: _interpolation,
    nodes.Call: _call,
    nodes.Assign: _assign,
    nodes.AugmentedAssign: _augment,
    nodes.Evaluate: _evaluate,
    nodes.If: _if,
    nodes.For: _loop,
    nodes.While: _loop,
    nodes.With: _with,
    nodes.Try: _try,
    nodes.Assert: _assert,
    nodes.Jump: _jump,
    nodes.Delete: _delete,
}
