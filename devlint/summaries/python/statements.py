"""Run statements. Each branch and each loop's body runs once, and the states are then joined."""

from collections.abc import Callable, Iterator
from itertools import chain, compress, count
from operator import is_not, or_
from typing import Any

from devlint.ir import nodes
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage, State
from devlint.summaries.core.scopes import Function, bound_by, path_of, statements_in, targets_of
from devlint.summaries.core.steps import Raise
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Condition,
    Const,
    Defined,
    Entries,
    Guard,
    Instance,
    Items,
    Library,
    Unknown,
    Value,
)
from devlint.summaries.python import access, assignment, calls, expressions, names
from devlint.summaries.tensors import places

_WRONG_PLACE_ERRORS = {"RuntimeError", "TypeError", "ValueError", "Exception", "BaseException"}
_SHORT_TRY = 3
"""In statements. A handler around so few is probably their fallback."""


def run(f: Frame, block: nodes.Block) -> None:
    for statement in block:
        if not f.is_live:
            return
        if execute := (f.hooks.handlers or EXECUTORS).get(type(statement)):
            execute(f, statement)


def join(f: Frame, ends: list[tuple[Guard, State]], *, only_objects: bool = False) -> None:
    """Go on from several paths. Each guard is what its path has assumed beyond `f.path`."""
    f.is_live = bool(ends)
    if len(ends) < 2:
        f.state = ends[0][1] if ends else f.state
        return
    joined: State = {}
    for _, state in ends:
        joined.update(state)
    f.state, keys = {}, list(joined)
    for at in sorted({at for _, state in ends for at in _differences(joined, state)}):
        value = joined[key := keys[at]]
        if all(state.get(key) is value for _, state in ends):
            continue
        if type(key) is int:
            joined[key] = places.joined_moves(f, [(guard, state.get(key)) for guard, state in ends])
        elif type(key) is tuple:
            before = None if all(key in state for _, state in ends) else access.unassigned(f, *key)
            joined[key] = guards.either([(guard, state.get(key) or before or value) for guard, state in ends])
        elif not only_objects:
            joined[key] = _joined_variable([(guard, state[key]) for guard, state in ends if key in state])
    f.state = joined


def _differences(whole: State, part: State) -> Iterator[int]:
    """The positions at which they may differ. Copies keep their order, so no key has to be hashed."""
    differs = map(or_, map(is_not, whole, part), map(is_not, whole.values(), part.values()))
    return chain(compress(count(), differs), range(len(part), len(whole)))


def _joined_variable(found: list[tuple[Guard, Value]]) -> Value:
    """A list that has grown on one path is one list with more samples."""
    lists = [each for _, each in found if type(each) is Items and each.kind == "list"]
    if len(lists) == len(found) and len({(len(each.values), each.is_complete) for each in lists}) > 1:
        return assignment.sampled([value for each in lists for value in each.values])
    return guards.either(found)


def _if(f: Frame, node: nodes.If) -> None:
    test = expressions.evaluate(f, node.test)
    sides = [(guards.assuming(test, True), node.then), (guards.assuming(test, False), node.otherwise)]
    _branch(f, sides)


def _branch(f: Frame, sides: list[tuple[Guard | None, nodes.Block]]) -> None:
    path, state = f.path, f.state
    leavers = len(f.exits) + len(f.jumps)
    ends: list[tuple[Guard, State]] = []
    for guard, block in sides:
        if guard is not None and (joined := guards.both(path, guard)) is not None:
            f.path, f.state, f.is_live = joined, dict(state) if block else state, True
            run(f, block)
            if f.is_live:
                ends.append((guards.without(f.path, path), f.state))
    f.path, f.state = path, state
    join(f, ends)
    if len(f.exits) + len(f.jumps) > leavers:  # A path that raises ends the program, and says nothing here.
        f.path = guards.both(path, guards.any_of([guard for guard, _ in ends]) or ()) or path


def _loop(f: Frame, node: nodes.For | nodes.While) -> None:
    item = (
        access.element(f, expressions.evaluate(f, node.iterable), node) if type(node) is nodes.For else None
    )
    repeat(f, node, item)
    if type(node) is nodes.For:
        _forget_replaced_entries(f, node)
    run(f, node.otherwise)


def _forget_replaced_entries(f: Frame, loop: nodes.For) -> None:
    """After `for key in d: d[key] = ...`, no entry is known to hold what was put there before."""
    for name in set(nodes.names_in(loop.iterable)).intersection(f.state):
        holder = f.state[name]
        if any(
            type(each) is nodes.Subscript
            and nodes.dotted_name(each.owner) == name
            and type(each.key) is nodes.Name
            for statement in statements_in(loop.body)
            for each in targets_of(statement)
        ):
            stale = [
                key for key in f.state if type(key) is tuple and key[0] == holder and type(key[1]) is Const
            ]
            f.state.update({key: Unknown() for key in stale})


def repeat(f: Frame, node: nodes.For | nodes.While, item: Value | None) -> None:
    _forget_first_turn(f, node)
    outer, path, before = (f.loop, f.jumps), f.path, f.state
    f.loop, f.jumps, f.state = path, [], dict(before)
    if isinstance(node, nodes.For):
        assignment.assign(f, node.target, item or Unknown(), node)
    else:
        expressions.evaluate(f, node.test)
    run(f, node.body)
    ends = [*f.jumps, *([(f.path, f.state)] if f.is_live else [])]
    (f.loop, f.jumps), f.path = outer, path
    join(f, [(guards.without(guard, path), state) for guard, state in ends] or [((), before)])


def _forget_first_turn(f: Frame, loop: nodes.For | nodes.While) -> None:
    """A variable that the loop assigns may hold a placeholder that only its first turn sees."""
    inside = list(statements_in(loop.body))
    assigned = {name for statement in inside for name in bound_by(statement)}
    for name in sorted(assigned.intersection(f.state)):
        value = f.state[name]
        if type(value) is Const:
            f.state[name] = Unknown(name, "number" if type(value.value) in (int, float) else "")
        elif places.has_host_tensor(value) and _is_read_on_some_turns(loop, name, assigned):
            f.state[name] = places.off_the_host(value)
    for statement in inside:
        for path in map(path_of, targets_of(statement)):
            key = (f.state.get(path[0]), path[1]) if len(path) == 2 else None
            if type(f.state.get(key)) is Const:
                f.state[key] = Unknown(path[1])


def _is_read_on_some_turns(loop: nodes.For | nodes.While, name: str, assigned: set[str]) -> bool:
    varying = assigned.union(bound_by(loop))
    tests = (each for each in nodes.walk(loop.body) if isinstance(each, (nodes.If, nodes.Conditional)))
    return any(
        not varying.isdisjoint(nodes.names_in(each.test)) and name in nodes.names_in(each) for each in tests
    )


def _with(f: Frame, node: nodes.With) -> None:
    outer = f.is_muted, f.has_default_device, f.is_shadowed
    closers: list[Callable[[], object]] = []
    for expression, target in node.items:
        value, close = calls.enter(f, expression)
        closers += [close] if close else []
        if type(value) is Instance:
            closers.append(_method_call(f, value, "__exit__", expression))
            value = _method_call(f, value, "__enter__", expression)()
        elif type(value) is Library:
            f.is_muted |= f.catalog.looks_like("expects_failure", value.name.removesuffix("()"))
        f.has_default_device |= places.sets_default_device(f, value)
        f.is_shadowed |= entering.shadows(f, value)
        if target:
            assignment.assign(f, target, value, node)
    path = f.path
    run(f, node.body)
    f.is_muted, f.has_default_device, f.is_shadowed = outer
    _on_every_way_out(f, path, lambda: [close() for close in reversed(closers)])


def _method_call(f: Frame, owner: Value, name: str, site: nodes.Expression) -> Callable[[], Value]:
    return lambda: calls.call_method(f, owner, name, Arguments(site, star=Unknown()))


def _on_every_way_out(f: Frame, path: Guard, finish: Callable[[], object]) -> None:
    after = f.path, f.is_live
    f.path, f.is_live = path, True
    finish()
    f.path, f.is_live = after[0], after[1] and f.is_live


def _try(f: Frame, node: nodes.Try) -> None:
    """The body is taken to succeed. A handler may still be what moves a tensor."""
    path, was_muted = f.path, f.is_muted
    catches = any(
        not each.catches or _WRONG_PLACE_ERRORS.intersection(each.catches) for each in node.handlers
    )
    inside = list(statements_in(node.body))
    f.is_muted |= catches and len(inside) <= _SHORT_TRY and nodes.For not in map(type, inside)
    first_step = len(f.steps)
    run(f, node.body)
    f.is_muted = was_muted
    if node.handlers:
        f.steps[first_step:] = [each for each in f.steps[first_step:] if type(each) is not Raise]
    run(f, node.otherwise)
    if node.handlers and (not f.is_live or any(each.body for each in node.handlers)):
        kept = f.path, f.state, f.is_live, len(f.exits), len(f.jumps)
        always_raises = not f.is_live and not f.exits and not f.jumps
        for handler in node.handlers:
            f.path, f.state, f.is_live = (*path, Condition(Unknown(kind="result"), True)), dict(kept[1]), True
            f.is_muted = True
            run(f, handler.body)
        f.is_muted = was_muted
        if not always_raises:
            f.path, f.state, f.is_live = kept[:3]
            del f.exits[kept[3] :], f.jumps[kept[4] :]
    _on_every_way_out(f, path, lambda: run(f, node.final))


def _assign(f: Frame, node: nodes.Assign) -> None:
    if node.value is not None:
        value = expressions.evaluate(f, node.value)
        for target in node.targets:
            assignment.assign(f, target, value, node)


def _augment(f: Frame, node: nodes.AugmentedAssign) -> None:
    left, right = expressions.evaluate(f, node.target), expressions.evaluate(f, node.value)
    assignment.assign(f, node.target, expressions.operate(f, node.operator, left, right, node), node)


def _evaluate(f: Frame, node: nodes.Evaluate) -> None:
    if f.stage is Stage.BUILT and _runs_own_method(f, node.value):
        return  # Only this method's own assignments are wanted.
    if type(node.value) is nodes.Call:
        calls.evaluate(f, node.value, is_statement=True)
    else:
        expressions.evaluate(f, node.value)


def _runs_own_method(f: Frame, node: nodes.Expression) -> bool:
    path = path_of(node)
    is_on_self = len(path) == 2 and f.own is not None and f.state.get(path[0]) is f.own
    return is_on_self and not f.catalog.operation_method(f"module.{path[1]}")


def _import(f: Frame, node: nodes.Import) -> None:
    for name in bound_by(node):  # It is looked up when it is used, so unused modules are never read.
        f.state.pop(name, None)
        if f.function and name in f.symbols:
            f.state[name] = names.imported(f.program, f.scope.module, node, name)


def _define(f: Frame, node: nodes.Definition) -> None:
    f.state[node.name] = definition(f, node)


def definition(f: Frame, node: nodes.Definition) -> Value:
    made = f.scope.defined(node)
    free = made.free_names if isinstance(made, Function) else ()
    return Defined(made, {name: f.state[name] for name in free if name in f.state})


def _return(f: Frame, node: nodes.Return) -> None:
    value = expressions.evaluate(f, node.value) if node.value else NONE
    f.exits.append((f.path, value, f.state))
    f.state, f.is_live = dict(f.state), False


def _jump(f: Frame, node: nodes.Jump) -> None:
    f.jumps.append((f.path, f.state))
    f.state, f.is_live = dict(f.state), False


def _delete(f: Frame, node: nodes.Delete) -> None:
    if type(target := node.target) is nodes.Subscript:
        holder = expressions.evaluate(f, target.owner)
        if isinstance(holder, (Items, Entries)):
            assignment.rebind(f, target.owner, assignment.shrunk(holder), node)


def _raise(f: Frame, node: nodes.Raise) -> None:
    entering.note_raise(f, node)
    f.is_live = False


EXECUTORS: dict[type, Callable[[Frame, Any], object]] = {
    nodes.Assign: _assign,
    nodes.LongAssign: lambda f, node: run(f, node.load()),
    nodes.AugmentedAssign: _augment,
    nodes.Evaluate: _evaluate,
    nodes.Import: _import,
    nodes.FunctionDef: _define,
    nodes.ClassDef: _define,
    nodes.If: _if,
    nodes.For: _loop,
    nodes.While: _loop,
    nodes.With: _with,
    nodes.Try: _try,
    nodes.Return: _return,
    nodes.Jump: _jump,
    nodes.Delete: _delete,
    nodes.Raise: _raise,
    nodes.Assert: lambda f, node: None,
}
