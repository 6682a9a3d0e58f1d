"""Call something: apply the summary of the project's code, or the facts of a library's."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.scopes import Class, Function
from devlint.summaries.core.steps import Call
from devlint.summaries.core.values import (
    Arguments,
    Bound,
    Const,
    Defined,
    Derived,
    Either,
    Entries,
    Instance,
    Items,
    Layer,
    Library,
    Moved,
    Pending,
    Tensor,
    Unknown,
    Value,
    is_plain,
    name_of,
)
from devlint.summaries.python import access, applying, classes, expressions, functions, natives, relevance
from devlint.summaries.tensors import (
    beliefs,
    hooks,
    layers,
    loaders,
    modules,
    moves,
    operations,
    places,
    types,
)

_DEEPEST_NESTING = 8
"""Past that, an application has come round to itself, through a property or an index."""
_MOST_NESTED_CALLS = 16
"""Of one function, by the callees of another. Alternatives of objects multiply such calls."""
DEEPEST_PENDING = 4
"""A call whose callee is still symbolic after so many callers is taken for code that is not seen."""


def evaluate(f: Frame, node: nodes.Call, *, is_statement: bool = False) -> Value:
    callee = node.callee
    if type(callee) is not nodes.Attribute:
        return call(f, expressions.evaluate(f, callee), arguments(f, node, is_statement))
    owner = callee.owner
    if type(owner) is nodes.Call and type(owner.callee) is nodes.Name and owner.callee.name == "super":
        return _call_super(f, callee.name, arguments(f, node, is_statement))
    receiver = expressions.evaluate(f, owner)
    return call_method(f, receiver, callee.name, arguments(f, node, is_statement), owner)


def arguments(f: Frame, node: nodes.Call, is_statement: bool) -> Arguments:
    made = Arguments(node, is_statement=is_statement)
    sites: dict[int | str, Site] = {}
    for keyword, star, written in node.arguments:
        value = expressions.evaluate(f, written)
        if keyword:
            made.keywords[keyword], sites[keyword] = value, written
        elif star == "**":
            made.double_star, sites[star] = value if made.double_star is None else Unknown(), written
        elif star or made.star:
            made.star = value if made.star is None else Unknown()
        else:
            sites[len(made.positional)] = written
            made.positional.append(value)
    made.sites = sites
    f.hooks.passed(f, made)
    return spread(made)


def spread(given: Arguments) -> Arguments:
    if type(given.star) is Items and given.star.is_complete:
        given.positional, given.star = [*given.positional, *given.star.values], None
    if type(given.double_star) is Entries:
        known, rest = given.double_star.known, given.double_star.rest
        given.keywords |= {name: value for name, value in known.items() if isinstance(name, str)}
        given.double_star = rest and Entries({}, rest)
    return given


def with_first(given: Arguments, *first: Value, written: Site | None = None) -> Arguments:
    sites = {(key + len(first) if type(key) is int else key): site for key, site in given.sites.items()}
    sites |= {0: written} if written else {}
    return replace(given, positional=[*first, *given.positional], sites=sites)


def call(f: Frame, callee: Value, given: Arguments) -> Value:
    if hooked := f.hooks.call(f, callee, given):
        return hooked
    if type(callee) is Library:
        return _call_library(f, callee, given)
    if type(callee) is Bound:
        given = with_first(given, *callee.positional)
        given.keywords = {**callee.keywords, **given.keywords}
        return call(f, callee.callee, given)
    if type(callee) is Defined and isinstance(callee.what, Function):
        return call_function(f, callee.what, given, callee)
    if type(callee) is Defined and isinstance(callee.what, Class):
        return _construct(f, callee.what, given)
    if type(callee) is Either:
        result = f.each(guards.present(callee), lambda each: call(f, each, given))
        is_lost = type(result) is Unknown and all(types.is_module(f, each) for _, each in callee.options)
        return beliefs.result(f, callee, given, is_layer=True) if is_lost else result
    if type(callee) is Layer:
        return layers.call(f, callee, given)
    if cls := access.class_of(callee):
        for name in ("__call__", *f.catalog.names("run_by_call")):
            access.note_own(f, callee, name)
            if method := classes.method(f.program, cls, name):
                run = partial(_call_on, f, method, callee)
                return hooks.around(f, callee, given, run) if types.is_module(f, callee) else run(given)
        return layers.call_unseen(f, callee, given)
    if callee.is_symbolic and f.call_depth < DEEPEST_PENDING:
        if made := beliefs.tokens(f, callee, given):
            return made
        beliefs.check_call(f, callee, given, is_pending=True)
        return put_off(f, callee, given)
    return layers.call_unseen(f, callee, given)


def _call_on(f: Frame, method: Function, receiver: Value, given: Arguments) -> Value:
    return call_function(f, method, with_first(given, receiver))


def call_method(f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None = None) -> Value:
    if hooked := f.hooks.call_method(f, receiver, name, given, written):
        return hooked
    receiver = guards.present(receiver) if type(receiver) is Either else receiver
    if type(receiver) is Either and operations.is_operation_on_all(f, receiver, name):
        return operations.method(f, receiver, name, given, written) or Unknown(name)
    if type(receiver) is Either:
        return f.each(receiver, lambda each: _call_on_alternative(f, each, name, given, written))
    cls = access.class_of(receiver)
    access.note_own(f, receiver, name)
    is_object = type(receiver) is Library and receiver.name.endswith(")")
    if is_object and (made := moves.method(f, receiver, name, given, written)):
        return made
    if isinstance(receiver, (Library, Defined)) or (receiver, name) in f.state:
        return call(f, access.attribute(f, receiver, name, given.site), given)
    if cls and (own := classes.method(f.program, cls, name)) and not own.is_property:
        return call(f, access.bound(own, receiver, cls), given)
    if cls and (
        classes.method(f.program, cls, name)
        or classes.attribute(f.program, cls, name, f.stage if receiver is f.own else Stage.WHOLE)
    ):
        return call(f, access.attribute(f, receiver, name, given.site), given)
    return _call_inherited(f, receiver, name, given, written)


def _call_on_alternative(
    f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None
) -> Value:
    """A change to one alternative is not the new value of the whole expression."""
    before = f.state.get(written.name) if type(written) is nodes.Name else None
    result = call_method(f, receiver, name, given, written)
    if type(written) is nodes.Name and before is not None and f.state[written.name] is not before:
        f.state[written.name] = places.off_the_host(f.state[written.name])
    return result


def _call_inherited(f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None) -> Value:
    """A method that the project does not define for this receiver."""
    if name == "__call__" or (
        not access.class_of(receiver)
        and type(receiver) is not Layer
        and name in f.catalog.names("run_by_call")[:1]
    ):
        return call(f, receiver, given)
    found = (
        moves.method(f, receiver, name, given, written)
        or modules.method(f, receiver, name, given, written)
        or entering.method(f, receiver, name, given)
        or natives.method(f, receiver, name, given, written)
        or operations.method(f, receiver, name, given, written)
    )
    if found:
        return found
    if beliefs.runs_model(f, name) and not access.class_of(receiver):
        beliefs.check_call(f, receiver, given, is_pending=receiver.is_symbolic)
    if type(receiver) is Moved or (receiver.is_symbolic and not is_plain(receiver)):
        is_own = access.class_of(receiver) is not None
        if receiver.is_symbolic and f.call_depth < DEEPEST_PENDING and (not is_own or f.stage < Stage.WHOLE):
            return put_off(f, Derived("method", (receiver,), name), given)
    if is_plain(receiver):
        return Unknown(name, "data" if getattr(receiver, "kind", "") in ("array", "data") else "text")
    if isinstance(receiver, Layer) or (type(receiver) is Instance and types.is_module(f, receiver)):
        modules.hand_over(f, [receiver], given.site)
    result = unseen(f, given, name)
    is_model = receiver is f.own and f.hooks.judges_places and f.catalog.has_word("model", name)
    return beliefs.result(f, result, given) if is_model else result


def _call_super(f: Frame, name: str, given: Arguments) -> Value:
    if hooked := f.hooks.call_super(f, name, given):
        return hooked
    owner = f.function.owner if f.function else None
    if f.own is None or f.own.cls is None or owner is None:
        return unseen(f, given, name)
    if method := classes.method(f.program, f.own.cls, name, after=owner):
        return call_function(f, method, with_first(given, f.own))
    if name == classes.CONSTRUCTOR:
        modules.build_base(f, f.own, given)
        return Unknown()
    if name in ("__call__", *f.catalog.names("run_by_call")):
        return layers.call_unseen(f, f.own, given)
    return moves.method(f, f.own, name, given, None) or unseen(f, given, name)


def _call_library(f: Frame, callee: Library, given: Arguments) -> Value:
    return (
        natives.call(f, callee, given)
        or entering.call(f, callee, given)
        or operations.call(f, callee, given)
        or natives.call_by_facts(f, callee, given)
    )


def unseen(f: Frame, given: Arguments, name: str = "") -> Value:
    """Code that is not seen may move the modules that it is given, and enter any collective."""
    modules.hand_over(f, _received(f, name, given), given.site)
    if not f.catalog.looks_like("ignores_ranks", name):
        entering.note_unseen(f, given.site)
    return Unknown(name, "result")


def _received(f: Frame, name: str, given: Arguments) -> list[Value]:
    """What a callee may move. It gets only a copy of what follows `**`."""
    if f.catalog.looks_like("logs", name):
        return []
    return [each for each in given.values if each is not given.double_star or type(each) is not Tensor]


def put_off(f: Frame, callee: Value, given: Arguments) -> Value:
    def settled(value: Value) -> Value:
        return places.settled(f, beliefs.with_members(f, value))

    kept = replace(
        given,
        positional=list(map(settled, given.positional)),
        keywords={name: settled(value) for name, value in given.keywords.items()},
        star=given.star and settled(given.star),
        double_star=given.double_star and settled(given.double_star),
    )
    pending = Pending(callee, kept, f.call_depth)
    f.emit(Call(site=given.site, pending=pending))
    received = _received(f, name_of(callee), given)
    modules.hand_over(f, [each for each in received if not each.is_symbolic], given.site)
    if f.own and f.own in given.values:
        modules.doubt_attributes(f, f.own)
    if not f.catalog.looks_like("ignores_ranks", name_of(callee)):
        entering.note_unseen(f, given.site, is_pending=True)
    return pending


def call_function(f: Frame, function: Function, given: Arguments, closure: Defined | None = None) -> Value:
    if f.is_alone:
        return put_off(f, Defined(function), given)
    is_needed = not (f.hooks.judges_places and relevance.can_be_passed_over(f, function, given))
    application = _application(f, function, given, closure) if is_needed else None
    return application.finish() if application else unseen(f, given, function.name)


def _application(
    f: Frame, function: Function, given: Arguments, closure: Defined | None
) -> "applying.Application | None":
    if f.is_alone or f.nesting > _DEEPEST_NESTING:
        return None
    if "singledispatch" in function.decorators or _lacks_argument(function, given):
        return None  # The body is only the fallback, or never runs.
    first = given.positional[0] if given.positional and function.takes_self else None
    cls = access.class_of(first) if first else None
    if function.owner and not (cls and function.owner in classes.lineage(f.program, cls).classes):
        cls = None
    is_building = function.name == classes.CONSTRUCTOR
    if not ((is_building and first is f.own) or f.hooks.follows(function)):
        return None
    stage = Stage.BUILDING if is_building else f.stage if first is f.own else Stage.WHOLE
    stage = Stage.OPEN if cls and (first, modules.SET_FROM_OUTSIDE) in f.state else stage
    summary = functions.summary(f.program, function, cls, stage)
    f.nested_calls[function] += bool(f.nesting)
    if summary is None or (f.nesting and f.nested_calls[function] > _MOST_NESTED_CALLS):
        return None
    access.note_own(f, first or Unknown(), *summary.own_names)
    values = bind(f, function, given)
    is_here = function.outer is f.scope
    for name in function.free_names:
        captured = closure.captured.get(name) if closure else None
        values[name] = (is_here and f.state.get(name)) or captured or Unknown(name)
    if function.definition.decorators and functions.decoration(f.program, function).changes_arguments:
        values = {name: each if each is first else places.off_the_host(each) for name, each in values.items()}
    bindings: dict[Value, Value] = {symbol: values[name] for name, symbol in summary.symbols.items()}
    return applying.Application(f, function, summary, bindings, given.site)


def _lacks_argument(function: Function, given: Arguments) -> bool:
    if given.star or given.double_star or function.decorators or function.owner:
        return False
    rest = function.parameters[len(given.positional) :]
    return any(
        default is None and kind not in ("*", "**") and name not in given.keywords
        for name, kind, default in rest
    )


def bind(f: Frame, function: Function, given: Arguments) -> dict[str, Value]:
    positional, keywords, found = list(given.positional), dict(given.keywords), {}
    for name, kind, default in function.parameters:
        if kind == "*":
            more = (access.element(f, given.star, None),) if given.star else ()
            is_whole = given.star and not positional
            found[name] = given.star if is_whole else Items((*positional, *more), not more, "tuple")
            positional = []
        elif kind == "**":
            found[name] = Entries(keywords, Unknown() if given.double_star else None)
        elif positional and kind != "keyword-only":
            found[name] = positional.pop(0)
        elif name in keywords:
            found[name] = keywords.pop(name)
        elif given.double_star and (default is None or f.catalog.operation_attribute(name)):
            found[name] = access.item(f, given.double_star, Const(name), None)
        elif default is None or given.star or given.double_star:
            found[name] = Unknown(name)
        else:
            found[name] = expressions.evaluate(Frame(f.program, function.outer), default)
    return found  # type: ignore[return-value]


def _construct(f: Frame, cls: Class, given: Arguments) -> Value:
    if f.is_alone:
        return put_off(f, Defined(cls), given)
    if loader := loaders.of_subclass(f, cls, given):
        return loader
    constructor = classes.method(f.program, cls, classes.CONSTRUCTOR)
    if constructor is None and (factory := classes.method(f.program, cls, "__new__")):
        return call_function(f, factory, with_first(given, Defined(cls)))
    if constructor is None:
        values = dict(zip(classes.fields(f.program, cls), given.positional, strict=False)) | given.keywords
    else:
        values = bind(f, constructor, with_first(given, Unknown()))
    if child := modules.new_child(f, cls, values, given.site):
        return child
    made = modules.new_instance(f, cls, values, given.site)
    if constructor and (application := _application(f, constructor, with_first(given, made), None)):
        application.replay()  # Its attributes come from the class's summary.
        for part in modules.children(f.program, cls) if entering.on_rank(f, f.path) else ():
            f.nesting += 1  # A child that was not built with it may enter a collective.
            _construct(f, part, Arguments(given.site, star=Unknown()))
            f.nesting -= 1
    elif constructor is None and (hook := classes.method(f.program, cls, "__post_init__")):
        call_function(f, hook, Arguments(given.site, [made]))
    return made


def enter(f: Frame, node: nodes.Expression) -> tuple[Value, Callable[[], object] | None]:
    """The subject of a `with`. A generator's summary is applied up to its `yield`, and the rest later."""
    callee = node.callee if type(node) is nodes.Call else None
    if type(node) is nodes.Call and callee and nodes.Call not in map(type, nodes.walk(callee)):
        value = expressions.evaluate(f, callee)
        target = value.callee if type(value) is Bound else value
        function = target.what if type(target) is Defined else None
        if isinstance(function, Function) and "contextmanager" in function.decorators:
            given = with_first(arguments(f, node, False), *(value.positional if type(value) is Bound else ()))
            if application := _application(f, function, given, None):
                application.replay(until_pause=True)
                return Unknown(name_of(value)), application.finish
    return expressions.evaluate(f, node), None
