"""pebble's pool and its `process` decorator, from the source of 5.2.3."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_POOL = "pebble.ProcessPool"


class Decorated(Struct, frozen=True):
    function: Value | None
    context: Value | None


@model(_POOL)
def pool(call: LibraryCall) -> None:
    """Like an executor, it starts its workers for the first task."""
    context = call.get(4, "context") or (call.new.unknown() if call.arguments.more_keywords else None)
    executor = call.do.executor("context", context, call.get(2, "initializer"), call.get(3, "initargs"))
    call.store("pebble", "executor", executor, call.result)


@model(*(f"{_POOL}().{method}" for method in ("schedule", "submit", "map")))
def give_task(call: LibraryCall) -> None:
    executor, function = call.stored("pebble", call.receiver).get("executor"), call.get(0, "function")
    if executor is None or function is None:
        return
    method = call.do.attribute(executor, "map" if call.method == "map" else "submit")
    if call.method == "map":
        call.call_with(method, [function, *call.arguments.positional[1:]])
    elif call.method == "submit":  # Its second argument is the timeout.
        call.call(method, function, *call.arguments.positional[2:])
    else:
        call.call(method, function, *(call.items(call.get(1, "args")) or ()))


@model(
    "pebble.concurrent.process",
    "pebble.asynchronous.process",
    triggers=(Trigger(("pebble",), r"(?:concurrent|asynchronous)\.process\b", ("pebble",)),),
)
def process(call: LibraryCall) -> Value | None:
    if call.get(None, "pool") or call.arguments.more_keywords:
        return None
    context = call.get(None, "mp_context") or call.get(None, "context")
    return call.make("<pebble process>", Decorated(call.get(0), context))


@model("<pebble process>")
def call_decorated(call: LibraryCall) -> Value | None:
    for each in call.kept(Decorated, on=call.receiver)[:1]:
        if (function := each.function) is None:
            return call.make("<pebble process>", Decorated(call.get(0), each.context))
        _start(call, function, each.context)
    return None


def _start(call: LibraryCall, function: Value, context: Value | None) -> None:
    call.do.start_workers("pebble's process", lambda: call.forward_to(function), method=context)
