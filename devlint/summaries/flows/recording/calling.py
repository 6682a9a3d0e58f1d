"""Calls. One that is neither run in place nor worked out becomes a term."""

from devlint.ir import nodes
from devlint.summaries.collectives import entering, scenarios
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Bound,
    Const,
    Defined,
    Items,
    Library,
    Pending,
    Unknown,
    Value,
    constant,
    name_of,
)
from devlint.summaries.flows import terms
from devlint.summaries.flows.recording.operands import attribute_of, present
from devlint.summaries.flows.recording.recorder import Recorder, follow, handles, is_followed
from devlint.summaries.flows.recording.stores import store
from devlint.summaries.flows.terms import IN_PLACE, ITEMS, Store
from devlint.summaries.python import access, calls, classes, expressions, natives

_GROWS = ("append", "appendleft", "extend", "insert")
_EXITS = ("builtins.exit", "builtins.quit", "sys.exit", "os._exit")
_REJECT_NONE = ("builtins.len", "builtins.enumerate", "builtins.float", "builtins.open", "os.path.join")
_READ_THE_JOB = ("builtins.int", "builtins.bool", "os.getenv", "os.environ.get")


@handles(nodes.Call)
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
        callee = present(f, expressions.evaluate(f, written), written)
    return _apply(f, callee, calls.arguments(f, node, is_statement=False))


def _apply(f: Recorder, callee: Value, given: Arguments) -> Value:
    if type(callee) is Bound:
        return _apply(f, callee.callee, calls.with_first(given, *callee.positional))
    if type(callee) is Defined and isinstance(callee.what, Function) and is_followed(f, callee.what, given):
        return follow(f, callee, callee.what, given)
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
        _set_named(f, holder, given, 0)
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


def _set_named(f: Recorder, owner: Value, given: Arguments, at: int) -> None:
    """The argument at that position names the attribute, and the next is its value."""
    name, value = given.positional[at : at + 2]
    store(f, owner, _attribute_name(name), value, given.site, given.sites.get(at + 1))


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
        present(f, first, given.sites.get(0) or given.site)
    elif name in _READ_THE_JOB:
        found = natives.call(f, callee, given)
        return found if found and scenarios.varies(f.program, found) else None
    elif name == "builtins.getattr" and len(given.values) == 2:
        return attribute_of(f, first, _attribute_name(given.values[1]), given.site)
    elif name == "builtins.setattr" and len(given.positional) == 3:
        _set_named(f, first, given, 1)
    elif name == "builtins.map" and type(listed := given.get(1)) is Items and listed.is_complete:
        return Items(tuple([_apply(f, first, Arguments(given.site, [each])) for each in listed.values]))
    return None
