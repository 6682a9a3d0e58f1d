from dataclasses import dataclass

from devlint.rule_api import (
    MASK,
    Event,
    LibraryCall,
    Problem,
    Severity,
    Trace,
    Trigger,
    Value,
    model,
    rule,
)

TRIGGERS = (Trigger(("acme",), only_with=("acme",)),)


@dataclass(frozen=True)
class Closed:
    trace: Trace


@dataclass(frozen=True)
class Task:
    function: Value


@dataclass(eq=False, kw_only=True)
class Seen(Event):
    text: str


@rule("ACME003", "seen", Severity.WARNING, triggers=TRIGGERS)
def seen(event: Seen):
    """What a model saw."""
    yield Problem(event.site, event.text, "look at it", event.trace)


def report(call: LibraryCall, text: str) -> None:
    call.emit(Seen(site=call.site, trace=call.trace(), text=text))


@model("acme.Engine().close")
def close(call: LibraryCall) -> None:
    call.keep(Closed(call.trace("closes the engine")), on=call.receiver)


@model("acme.Engine().open")
def reopen(call: LibraryCall) -> None:
    call.keep(None, call.receiver, Closed)


@model("acme.Engine().run_*", triggers=TRIGGERS)
def run(call: LibraryCall) -> None:
    for closed in call.kept(Closed, on=call.receiver):
        built = call.built_with(call.receiver, "Engine")
        size, level = built.get(0, "size"), call.assigned(call.receiver, "options", "level")
        where = closed.trace[-1].site.seen_from(call.site)
        report(
            call, f"{call.method} of size {call.constant(size)}, level {call.usual(level)}, closed at {where}"
        )


@model(methods=("acme_describe",))
def describe(call: LibraryCall) -> None:
    items = [call.constant(item) for item in call.items(call.get(0))]
    signature = call.signature(call.get(None, "then"))
    facts = (
        items,
        list(call.entries(call.get(1))),
        [parameter.name for parameter in signature.parameters],
        [shape.text for shape in call.shapes(call.variable(MASK))],
        call.release_is("torch", ">=1"),
    )
    report(call, " ".join(map(str, facts)))


@model("acme.task")
def task(call: LibraryCall) -> Value:
    return call.make("acme.Task", Task(call.get(0)))


@model("acme.Task.submit")
def submit(call: LibraryCall) -> None:
    for kept in call.kept(Task, call.receiver):
        uses = call.run_elsewhere(lambda kept=kept: call.forward_to(kept.function), mask="")
        if any(use.is_certain for use in uses):
            report(call, f"{call.name_of(call.receiver)} needs a card")


@model("acme.sweep")
def sweep(call: LibraryCall) -> None:
    call.fork("acme.sweep()", lambda: call.call(call.get(0)), "Acme only forks")
