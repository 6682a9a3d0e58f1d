"""The frame of a flow, which runs in place the callees that matter."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from devlint.ir import nodes
from devlint.model.sites import Step
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.hooks import Hooks
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope, statements_in
from devlint.summaries.core.values import Arguments, Defined, Pending, Symbol, Unknown, Value
from devlint.summaries.flows import rank_sites
from devlint.summaries.flows.terms import UNBOUND, Action, Context, Flow
from devlint.summaries.python import calls, classes, expressions, functions, statements

Follows = Callable[["Recorder", Function, Arguments], bool]
"""Whether a callee matters to the question."""
_DEEPEST = 5
_MOST_STATEMENTS = 4_000
"""Past either, a call stays a term, as one of code that is not seen does."""
_HANDLERS: dict[type, Callable[[Any, Any], Any]] = {**expressions.EVALUATORS, **statements.EXECUTORS}
_HOOKS = Hooks(_HANDLERS)
_Handler = TypeVar("_Handler", bound=Callable[[Any, Any], Any])


def handles(*kinds: type) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


class Recorder(Frame):
    def __init__(
        self, flow: Flow, scope: Scope, function: Function | None, context: Context, follows: Follows
    ) -> None:
        super().__init__(flow.program, scope, function)
        self.flow, self.context, self.follows = flow, context, follows
        self.hooks, self.is_alone, self.stage, self.own = _HOOKS, True, Stage.BUILDING, flow.own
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
    return rank_sites.may_tell_rank(function.masked)


def of(program: Program, module: Module, function: Function | None, follows: Follows = only_getters) -> Flow:
    """The flow of a function, or of a file's top level."""
    return _record(program, module, function, function.owner if function else None, follows, Stage.WHOLE)


def of_method(program: Program, cls: Class, method: Function) -> Flow | None:
    """For the sake of the attributes that it assigns."""
    module = method.outer.module
    return program.once(
        ("flow", cls, method), lambda: _record(program, module, method, cls, only_getters, Stage.BUILT)
    )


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
            managers=(*f.context.managers, *[expressions.evaluate(outer, each) for each in decorators])
        )
        f.path = guards.both(f.path, functions.decoration(f.program, function).guard) or f.path
    return functions.run(f, code) if (code := function.definition.code) else Unknown()


def is_followed(f: Recorder, function: Function, given: Arguments) -> bool:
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


def follow(f: Recorder, closure: Defined, function: Function, given: Arguments) -> Value:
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
