"""The builtins, the methods of lists and dicts, and library calls that only pass values along."""

import sys
from collections.abc import Callable
from contextlib import suppress

from devlint.facts.names import top_level
from devlint.model.sites import Site
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    HIDDEN_OPTIONS,
    NONE,
    Arguments,
    Bound,
    Const,
    Derived,
    Either,
    Entries,
    Items,
    Library,
    Moved,
    Tensor,
    Unknown,
    Value,
    constant,
    name_of,
    usual,
)
from devlint.summaries.python import access, assignment, calls, expressions, names, options
from devlint.summaries.tensors import beliefs, loaders, modules, moves, operations, places, types

LONGEST_NAME = 120
"""In characters. The result of a chain of library calls with a longer dotted name is unknown."""
_ONLY_READ = (
    "builtins.",
    "inspect.",
    "logging.",
    "os.",
    "pickle.",
    "pprint.",
    "sys.",
    "typing.",
    "warnings.",
)
"""These only read their arguments. The rest of Python's library may keep a model, or pass it on."""
_SHRINK = ("pop", "popitem", "popleft", "remove", "clear", "sort", "reverse")
"""Methods that remove or reorder a container's items, and add none."""
_VIEWS = ("items", "values")


def call(f: Frame, callee: Library, given: Arguments) -> Value | None:
    if given.positional and f.catalog.looks_like("tensor_test", name_of(callee)):
        return _isinstance(f, given.positional[0], Library(f"{top_level(callee.name)}.Tensor"))
    native = _NATIVES.get(callee.name)
    return native(f, given) if native and (given.positional or callee.name in _NEED_NO_ARGUMENT) else None


def call_by_facts(f: Frame, callee: Library, given: Arguments) -> Value:
    catalog, name = f.catalog, callee.name
    if launcher := catalog.launcher(name):
        if launcher.dataset:
            return loaders.loader(f, callee, launcher, given)
        if launcher.passes_index:
            entering.spawn(f, launcher, given)
            return Unknown()
    for fact in catalog.calls(name):
        if fact.returns is not None:
            return Const(fact.returns)
        if fact.returns_card_count:
            return Derived("rank", (), "cards")
        if fact.iterates and (source := given.get(fact.iterates.position, fact.iterates.keyword)):
            return source
    if made := options.new_parser(f, name):
        return made
    from_layer = beliefs.call_layer(f, callee, given)
    is_standard = name.partition(".")[0] in sys.stdlib_module_names
    is_data = catalog.looks_like("host_data", name)
    if not is_data and _may_move(f, name):
        modules.hand_over(f, given.values, given.site)
    may_have_collectives = not is_standard and not catalog.looks_like("ignores_ranks", name)
    if may_have_collectives or any(entering.is_code(f, each) for each in given.values):
        entering.note_unseen(f, given.site)
    if from_layer:
        return from_layer
    if is_data and not name.rpartition(".")[2][:1].isupper() and not catalog.operation(f"{name}()"):
        return types.host_data(f, name, given)
    if len(name) > LONGEST_NAME:
        return Unknown(kind="result")
    passed = {
        **callee.options,
        **given.keywords,
        **{str(at): each for at, each in enumerate(given.positional)},
    }
    return Library(f"{name}()", passed | {HIDDEN_OPTIONS: given.double_star} if given.double_star else passed)


def _may_move(f: Frame, name: str) -> bool:
    """Whether a library's call may move what it is given."""
    if name.startswith(_ONLY_READ):
        return False
    last = name.rpartition(".")[2]
    is_harmless = f.catalog.looks_like("moves_nothing", name) or f.catalog.looks_like("logs", last)
    return not is_harmless or moves.is_move(f.program, last)  # As `Module.to(model, card)` is.


def method(f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None) -> Value | None:
    first = given.get(0)
    is_object = type(receiver) is Entries and receiver.is_object
    if (
        type(receiver) is Entries
        and is_object
        and (found := options.method(f, receiver, name, given, written))
    ):
        return found
    if type(receiver) is Entries and is_object and name in receiver.known:
        return calls.call(f, receiver.known[name], given)
    if type(receiver) is Const and isinstance(receiver.value, str) and name == "format" and first:
        return Derived("str", (Const(receiver.value.partition("{")[0]), first), "joined")
    if type(receiver) is Items and name in ("append", "appendleft", "extend", "insert", "add") and first:
        more = access.element(f, first, given.site) if name == "extend" else given.positional[-1]
        assignment.rebind(f, written, assignment.extended(f, receiver, [more]), given.site)
        return NONE
    if isinstance(receiver, (Items, Entries)) and name in _SHRINK and not is_object:
        assignment.rebind(f, written, assignment.shrunk(receiver, name == "clear"), given.site)
    if name in ("__next__", "next") or (type(receiver) is Items and name in ("pop", "popleft")):
        return access.element(f, receiver, given.site)
    is_mapping = type(receiver) is Entries or (type(receiver) is Tensor and receiver.form != "tensor")
    if not is_mapping and not receiver.is_symbolic and type(receiver) is not Moved:
        return None
    if name in _VIEWS and not first:
        value = access.item(f, receiver, Unknown(kind="text"), None)
        return Items((Items((Unknown(kind="text"), value)) if name == "items" else value,), False)
    if name in ("get", "pop") and first:
        value = access.item(f, receiver, first, None)
        return value if len(given.positional) == 1 else guards.one_of([value, given.positional[1]])
    if name in ("update", "setdefault") and not access.class_of(receiver) and is_mapping:
        places.lose(f, receiver)
        modules.forget_members(f, receiver)
        assignment.rebind(f, written, Unknown(), given.site)
        return Unknown()
    return receiver if name == "copy" else None


def again(f: Frame, value: Derived, parts: list[Value]) -> Value | None:
    """Work out a builtin's result once more, for other operands."""
    if value.operator == "isinstance":
        return _isinstance(f, parts[0], parts[1])
    if value.operator == "hasattr":
        return types.has_attribute(f, parts[0], value.name)
    if value.name == "joined" or value.operator == "len":
        return Derived(value.operator, tuple(parts), value.name)
    return _converted(value.operator, parts[0]) if value.operator in ("int", "str", "float") else None


def _isinstance(f: Frame, value: Value, tested: Value) -> Value:
    return guards.mapped(value, lambda each: types.is_instance(f, each, tested))


def _converted(name: str, value: Value) -> Value:
    if type(value) is Either:
        return guards.mapped(value, lambda each: _converted(name, each))
    if type(value) is Const:
        with suppress(TypeError, ValueError, OverflowError):
            return Const(expressions.OPERATORS[name](value.value))
    return Unknown(kind="number") if type(value) is Tensor else access.derived(name, (value,))


def _each(f: Frame, given: Arguments) -> list[Value]:
    return [access.element(f, each, given.site) for each in given.positional]


def _repeated(*sample: Value) -> Value:
    return Items((sample[0] if len(sample) == 1 else Items(sample, True, "tuple"),), False)


def _zip(f: Frame, given: Arguments) -> Value:
    if given.star and not given.positional:  # It turns rows into columns.
        row = access.element(f, given.star, given.site)
        return (
            Items(tuple(map(_repeated, row.values))) if type(row) is Items and row.is_complete else Unknown()
        )
    return Unknown() if given.star else Items((Items(tuple(_each(f, given)), True, "tuple"),), False)


def _list(f: Frame, given: Arguments) -> Value:
    source = given.get(0) or Items(())
    return Items(source.values, source.is_complete) if type(source) is Items else _repeated(*_each(f, given))


def _map(f: Frame, given: Arguments) -> Value:
    items = [access.element(f, each, given.site) for each in given.positional[1:]]
    return _repeated(calls.call(f, given.positional[0], Arguments(given.site, items)))


def _dict(f: Frame, given: Arguments) -> Value:
    first = given.get(0) or Entries({})
    if type(first) is Items and (pairs := [each.values for each in first.values if type(each) is Items]):
        return Entries({}, guards.one_of(each[-1] for each in pairs if each))
    if type(first) is not Entries:
        return Unknown() if given.keywords else first
    return Entries({**first.known, **given.keywords}, first.rest or (given.double_star and Unknown()))


def _default_dict(f: Frame, given: Arguments) -> Value:
    if len(given.values) > 1:
        return Unknown()
    missing = calls.call(f, given.positional[0], Arguments(given.site))
    return Entries({}, missing if isinstance(missing, (Items, Entries, Tensor)) else Unknown(kind="number"))


def _getattr(f: Frame, given: Arguments) -> Value:
    owner = given.positional[0]
    name = usual(given.get(1)) or operations.usual_factory(f, owner, given.get(1))
    if isinstance(name, str) and name.isidentifier():
        return access.attribute(f, owner, name, given.site)
    modules.hand_over(f, [owner], given.site)  # A method that is chosen by name may move it.
    return Unknown()


def _setattr(f: Frame, given: Arguments) -> Value:
    name, value = constant(given.get(1)), given.get(2) or Unknown()
    if isinstance(name, str):
        assignment.store(f, given.positional[0], name, value, given.site)
    elif not (modules.adopt(f, given.positional[0], [value]) and types.is_module(f, given.positional[0])):
        assignment.expose(f, given.positional[0])
    return NONE


def _vars(f: Frame, given: Arguments) -> Value:
    if types.is_module(f, owner := given.positional[0]):
        assignment.expose(f, owner)
    return Unknown(kind="result")


def _import_module(f: Frame, given: Arguments) -> Value:
    name = usual(given.get(0))
    is_absolute = isinstance(name, str) and all(part.isidentifier() for part in name.split("."))
    return names.by_name(f.program, f.scope.module, str(name)) if is_absolute else Unknown()


def _thread(f: Frame, given: Arguments) -> Value:
    """Its function is taken to run to its end where the thread starts."""
    target, more, keywords = given.get(1, "target"), given.get(3, "args"), given.get(4, "kwargs")
    passed = calls.spread(Arguments(given.site, star=more, double_star=keywords))
    if target is None or passed.star or passed.double_star:
        return calls.unseen(f, given)
    entering.note_unseen(f, given.site)
    return Entries({"start": Bound(target, tuple(passed.positional), passed.keywords)}, None, True)


def _first(f: Frame, given: Arguments) -> Value:
    return given.positional[0]


def _environment(f: Frame, given: Arguments) -> Value:
    found = entering.variable(f, Library(entering.ENVIRONMENT), given.positional[0])
    return found or Unknown(str(constant(given.get(0)) or ""), "text")


_NATIVES: dict[str, Callable[[Frame, Arguments], Value]] = {
    "builtins.range": lambda f, given: _repeated(Unknown(kind="number")),
    "builtins.len": lambda f, given: Unknown("len", "number"),
    "builtins.enumerate": lambda f, given: _repeated(Unknown(kind="number"), _each(f, given)[0]),
    "builtins.zip": _zip,
    "itertools.chain": lambda f, given: assignment.sampled(_each(f, given) + [Unknown()] * bool(given.star)),
    "builtins.map": _map,
    "builtins.next": lambda f, given: _each(f, given)[0],
    "builtins.getattr": _getattr,
    "builtins.setattr": _setattr,
    "builtins.bool": _first,
    "builtins.int": lambda f, given: _converted("int", given.positional[0]),
    "builtins.str": lambda f, given: _converted("str", given.positional[0]),
    "builtins.float": lambda f, given: _converted("float", given.positional[0]),
    "builtins.isinstance": lambda f, given: _isinstance(f, given.positional[0], given.get(1) or Unknown()),
    "builtins.hasattr": lambda f, given: types.has_attribute(
        f, given.positional[0], str(constant(given.get(1)) or "")
    ),
    "builtins.vars": _vars,
    "builtins.print": lambda f, given: NONE,
    **dict.fromkeys(("builtins.list", "builtins.tuple", "collections.deque"), _list),
    "collections.defaultdict": _default_dict,
    **dict.fromkeys(("builtins.reversed", "builtins.sorted"), lambda f, given: _repeated(_each(f, given)[0])),
    **dict.fromkeys(("builtins.iter", "itertools.cycle", "itertools.islice"), _first),
    **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), _dict),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), lambda f, given: modules.copied(f, given.positional[0])),
    **dict.fromkeys(("os.getenv", "os.environ.get"), _environment),
    **dict.fromkeys(
        ("types.SimpleNamespace", "argparse.Namespace"), lambda f, given: Entries(given.keywords, None, True)
    ),
    "functools.partial": lambda f, given: Bound(
        given.positional[0], (*given.positional[1:],), given.keywords
    ),
    "importlib.import_module": _import_module,
    "threading.Thread": _thread,
}
_NEED_NO_ARGUMENT = (
    "builtins.zip", "builtins.list", "builtins.dict", "collections.OrderedDict", "types.SimpleNamespace",
    "argparse.Namespace", "threading.Thread", "collections.deque",
)  # fmt: skip
