"""Call a function that nothing is seen to call, with unknown arguments."""

from functools import partial
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.ir.nodes import Definition
from devlint.model.values import MISSING, Const, Value
from devlint.walk.core.budget import SET_UP
from devlint.walk.core.mode import Mode
from devlint.walk.core.objects import Class, Frame, Function, Generator, Instance, Lazy, Module, Scope
from devlint.walk.core.slots import SUPPLIED
from devlint.walk.python import attributes, calls, definitions, loops

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


MODE = Mode(under_main_guard=True, in_uncalled_function=True)


def call(w: "Walker", module: Module, chain: tuple[Definition, ...]) -> None:
    """`chain` is the function, after the definitions that it is nested in. It runs in `MODE`."""
    with w.in_frame(Frame(module, module, w.frame, None, "")):
        function, receiver = _function_of(w, module, chain)
        arguments = calls.with_unknown_arguments(chain[-1])
        arguments.positional += [receiver] if receiver else []
        w.frame.is_entry = True
        result = calls.call(w, function, arguments)
        if isinstance(result, Generator):
            loops.iterate(w, result, chain[-1])


def _function_of(w: "Walker", module: Module, chain: tuple[Definition, ...]) -> tuple[Function, Value | None]:
    *outer, definition = chain
    assert isinstance(definition, nodes.FunctionDef)
    frame, holder = w.frame, _class_of(w, module, outer)
    for enclosing in outer:
        if isinstance(enclosing, nodes.FunctionDef):
            _stand_in_for_closure(w, enclosing)
    frame.qualified_name = tuple(each.name for each in outer)
    function = definitions.make_function(w, definition)
    decorated = w.store.present(module, definition.name) if definition.decorators else None
    if isinstance(decorated, Function) and decorated.qualified_name == function.qualified_name:
        function.slots.update(
            (at, decorated.slots[at]) for at in map(SUPPLIED.at, SUPPLIED.keys_in(decorated))
        )
    decorators = {getattr(decorator, "name", "") for decorator in definition.decorators}
    if holder is None or "staticmethod" in decorators:
        return function, None
    function.owner = holder
    if "classmethod" in decorators or definition.name == "__new__":
        return function, holder
    instance = Instance(w.store.epoch, holder, definition)
    if definition.name != "__init__":
        frame.is_entry = True
        with w.on_budget(SET_UP):
            set_up = w.budget
            for name in ("__init__", "setUp"):
                if prepare := attributes.find_method(w, instance, name):
                    w.survive(partial(calls.call, w, prepare, calls.with_unknown_arguments(definition)))
        w.budget.has_skipped |= set_up.has_skipped
    _forget_constants(w, instance)
    return function, instance


def _forget_constants(w: "Walker", instance: Instance) -> None:
    """Other methods may have run since the constructor, and filled in its placeholders."""
    for name, value in list(instance.slots.items()):
        if isinstance(name, str) and (isinstance(value, Const) and not value.value):
            w.store.set(instance, name, w.unknown())


def _class_of(w: "Walker", module: Module, outer: list[Definition]) -> Class | None:
    holder: Value = module
    for definition in outer:
        holder = w.store.present(holder, definition.name) if isinstance(holder, (Module, Class)) else MISSING
        holder = holder.load() if isinstance(holder, Lazy) else holder
    return holder if isinstance(holder, Class) else None


def _stand_in_for_closure(w: "Walker", enclosing: nodes.FunctionDef) -> None:
    """An enclosing function's parameters are unknown, and only its imports and definitions are run."""
    code = w.files.body_of(enclosing)
    scope = Scope(w.store.epoch)
    scope.parent, w.frame.scope = w.frame.scope, scope
    if code is not None:
        scope.slots.update((parameter.name, w.unknown()) for parameter in code.parameters)
        w.execute(tuple(each for each in code.body if isinstance(each, nodes.Import) and _is_standard(each)))


def _is_standard(statement: nodes.Import) -> bool:
    names = [statement.module] if statement.module is not None else [name for name, _ in statement.names]
    return all(
        name.partition(".")[0] in ("os", "sys", "subprocess", "multiprocessing", "concurrent")
        for name in names
    )
