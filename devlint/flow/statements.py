"""Conditions, `with`, `try`, and the statements that end a path."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.flow import (
    assignment,
    attributes,
    calls,
    expressions,
    lazy_imports,
    libraries,
    models,
    narrowing,
)
from devlint.flow.objects import Frame, Generator, Instance
from devlint.flow.store import Junction, PathEnd
from devlint.flow.tables import EXECUTORS, NATIVES, executes
from devlint.flow.truth import sides
from devlint.ir import nodes
from devlint.model.values import NONE, Arguments, Choice, Const, Items, Unknown, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker


@executes(nodes.Evaluate)
def _evaluate(w: "Walker", node: nodes.Evaluate) -> None:
    if isinstance(node.value, nodes.Call):
        expressions.evaluate_call(w, node.value, discarded=True)
    else:
        w.evaluate(node.value)


@executes(nodes.LongAssign)
def _long_assign(w: "Walker", node: nodes.LongAssign) -> None:
    for statement in node.load():
        EXECUTORS[type(statement)](w, statement)


@executes(nodes.Unreadable)
def _unreadable(w: "Walker", node: nodes.Unreadable) -> None:
    w.files.note_unreadable(node.path)


@executes(nodes.Declare)
def _declare(w: "Walker", node: nodes.Declare) -> None:
    if node.is_global:
        w.frame.global_names |= set(node.names)
    else:
        w.frame.nonlocal_names |= set(node.names)


@executes(nodes.If)
def _if(w: "Walker", node: nodes.If) -> None:
    if _is_type_checking(node.test):
        lazy_imports.bind_for_type_checkers(w, node.then)
        w.execute(node.otherwise)
        return
    frame, guarded = w.frame, w.guarded
    is_guard = _is_main_guard(node.test)
    nesting = int(not is_guard or isinstance(node.test, nodes.Logical))
    w.guarded |= is_guard and w.script is frame.module and not w.bootstrapping
    frame.nesting += nesting
    try:
        test = w.evaluate(node.test)
        if isinstance(test, Const) and test.assumed and not w.other_machine:
            _on_another_machine(w, node.otherwise if test.value else node.then)
        w.decide(test, lambda: _take(w, node, test, True), lambda: _take(w, node, test, False))
    finally:
        frame.nesting -= nesting
        w.guarded = guarded


def _take(w: "Walker", node: nodes.If, test: Value, outcome: bool) -> None:
    if type(test) is Choice:
        narrowing.after(w, node.test, outcome)
    w.execute(node.then if outcome else node.otherwise)


def _on_another_machine(w: "Walker", block: nodes.Block) -> None:
    """Code for another platform changes nothing here, but its own vendor's variables are still judged."""
    if block:
        w.other_machine = True
        with w.aside():
            w.execute(block)
        w.other_machine = False


def _is_type_checking(test: nodes.Expression) -> bool:
    return isinstance(test, (nodes.Name, nodes.Attribute)) and test.name == "TYPE_CHECKING"


def _is_main_guard(test: nodes.Expression) -> bool:
    if isinstance(test, nodes.Logical):
        return test.is_and and (_is_main_guard(test.left) or _is_main_guard(test.right))
    return (
        isinstance(test, nodes.Binary)
        and test.operator in ("==", "in", "is")
        and any(isinstance(side, nodes.Name) and side.name == "__name__" for side in (test.left, test.right))
    )


@executes(nodes.Assert)
def _assert(w: "Walker", node: nodes.Assert) -> None:
    test = w.evaluate(node.test)
    when_true, _ = sides(w, test)
    if when_true is not None and not w.would_catch("AssertionError"):
        w.store.path.assume(when_true)
        return

    def fail() -> None:
        raise w.throw("AssertionError")

    w.decide(test, lambda: None, fail)


@executes(nodes.Raise)
def _raise(w: "Walker", node: nodes.Raise) -> None:
    raise w.throw(node.exception)


@executes(nodes.Return)
def _return(w: "Walker", node: nodes.Return) -> None:
    value = w.evaluate(node.value) if node.value else NONE
    frame = w.frame
    clean_up(frame, 0)
    if frame.exits is not None:
        if not frame.open and not frame.exits.arms:
            raise calls.Returned(value)
        frame.exits.arrive(value)
    raise PathEnd


def clean_up(frame: Frame, outer: int) -> None:
    """Run the `finally` blocks and exits that a jump leaves, innermost first."""
    cleanups = frame.cleanups
    try:
        for index in reversed(range(outer, len(cleanups))):
            frame.cleanups = cleanups[:index]
            cleanups[index]()
    finally:
        frame.cleanups = cleanups


@executes(nodes.Jump)
def _jump(w: "Walker", node: nodes.Jump) -> None:
    if loop := w.frame.loop:
        clean_up(w.frame, loop.cleanups)
        (loop.breaks if node.is_break else loop.continues).arrive()
    raise PathEnd


def _protected(w: "Walker", body: Callable[[], None], cleanup: Callable[[], object]) -> None:
    frame = w.frame
    outer = frame.cleanups
    frame.cleanups = (*outer, cleanup)
    frame.nesting += 1
    try:
        body()
    finally:
        frame.cleanups = outer
        frame.nesting -= 1
    cleanup()


@executes(nodes.Try)
def _try(w: "Walker", node: nodes.Try) -> None:
    def body() -> None:
        _catching(w, lambda: w.execute(node.body), node.handlers, lambda: w.execute(node.otherwise))

    _protected(w, body, lambda: w.execute(node.final))


def _catching(
    w: "Walker", body: Callable[[], None], handlers: tuple[nodes.Handler, ...], otherwise: Callable[[], None]
) -> None:
    """A handler runs only on the paths that are seen to raise what it catches."""
    store, frame, outer = w.store, w.frame, w.handlers
    after = Junction(store)
    caught = [(handler.catches, Junction(store)) for handler in handlers]
    frame.open += 1
    try:
        try:
            w.handlers = [*outer, *reversed(caught)]
            try:
                body()
            finally:
                w.handlers = outer
            otherwise()
            if not any(junction.arms for _, junction in caught):
                return
            after.arrive()
        except PathEnd:
            pass
        for handler, (_, junction) in zip(handlers, caught, strict=True):
            try:
                junction.join(exact=True)
                w.execute(handler.body)
                after.arrive()
            except PathEnd:
                pass
        after.join()
    finally:
        frame.open -= 1


@executes(nodes.With)
def _with(w: "Walker", node: nodes.With) -> None:
    _enter(w, node, 0)


def _enter(w: "Walker", node: nodes.With, at: int) -> None:
    if at == len(node.items):
        w.execute(node.body)
        return
    expression, target = node.items[at]
    manager = w.evaluate(expression)

    def body(entered: Value) -> None:
        if target is not None:
            assignment.assign(w, target, entered, node)
        _enter(w, node, at + 1)

    if isinstance(manager, Generator):
        _enter_generator(w, manager, body)
    elif isinstance(manager, Instance) and (enter := attributes.find_method(w, manager, "__enter__")):
        leave = attributes.find_method(w, manager, "__exit__") or w.unknown()
        entered = calls.call(w, enter, Arguments(expression))
        _protected(w, lambda: body(entered), lambda: calls.call(w, leave, Arguments(expression, [NONE] * 3)))
    elif isinstance(manager, Unknown) and manager.name == "contextlib.suppress()" and manager.made_by:
        catches = tuple(_last_name(site) for site in manager.made_by.sites.values())
        _catching(w, lambda: body(NONE), (nodes.Handler(catches, ()),), lambda: None)
    elif isinstance(manager, Unknown) and manager.made_by and _expects_failure(manager.made_by):
        muted, w.muted = w.muted, True
        try:
            w.survive(lambda: body(manager))
        finally:
            w.muted = muted
    else:
        w.each(manager, lambda each: _special(w, each, "__enter__", expression))
        _protected(
            w,
            lambda: body(manager),
            lambda: w.each(manager, lambda each: _special(w, each, "__exit__", expression)),
        )


def _expects_failure(call: Arguments) -> bool:
    """A test that provokes an error on purpose gets no finding for it."""
    return call.name == "pytest.raises" or call.method.startswith("assertRaises")


def _last_name(site: object) -> str:
    return site.name if isinstance(site, (nodes.Name, nodes.Attribute)) else ""


def _special(w: "Walker", manager: Value, method: str, site: nodes.Expression) -> None:
    if not isinstance(manager, Unknown) or manager.name is None:
        return
    call = Arguments(site, receiver=manager, name=f"{manager.name}.{method}")
    if special := NATIVES.get(call.name):
        special(w, call)
    elif method == "__enter__":
        libraries.enter(w, manager)
    models.run(w, call, w.unknown())


def _enter_generator(w: "Walker", manager: Generator, body: Callable[[Value], None]) -> None:
    """Run a `contextmanager` function, with the block of the `with` in place of its `yield`."""
    frame = w.frame
    ran = False

    def run_in(target: Frame, run: Callable[[], None]) -> None:
        current, w.frame = w.frame, target
        try:
            run()
        finally:
            w.frame = current

    def on_yield(items: Items) -> None:
        nonlocal ran
        ran, inner, outer = True, w.frame, frame.cleanups
        frame.cleanups = (*outer, lambda: run_in(inner, lambda: clean_up(inner, 0)))
        try:
            run_in(frame, lambda: body(items.values[0] if items.values else NONE))
        finally:
            frame.cleanups = outer

    frame.open += 1
    frame.nesting += 1
    try:
        calls.run(w, manager.function, manager.arguments, on_yield)
        if not ran:
            body(w.unknown())
    finally:
        frame.open -= 1
        frame.nesting -= 1
