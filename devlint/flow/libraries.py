"""Imports and calls of code outside the project: apply what the facts say, and otherwise do nothing."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from devlint.flow import calls, effects, launchers, models, placement, process, workers
from devlint.flow.computing import key_of
from devlint.flow.objects import Class, Function, Instance, Partial
from devlint.flow.tables import NATIVES
from devlint.model.facts import CONTEXT, DRIVER, ImportFact
from devlint.model.sites import Site
from devlint.model.values import MISSING, Arguments, Const, Unknown, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_STATEFUL = frozenset(
    [
        "get_nowait",
        "pop",
        "popleft",
        "next",
        "recv",
        "read",
        "readline",
        "acquire",
        "input",
        "choice",
        "randint",
        "random",
        "sample",
        "time",
        "step",
        "poll",
    ]
)
"""Calls that give another value each time. Any other gives equal values for equal arguments."""
_HANDS_TO_WORKERS = frozenset(
    ["apply_async", "imap", "imap_unordered", "map", "map_async", "starmap", "starmap_async", "submit"]
)
_HOST_PARTS = re.compile("^get_|tokeniz|process|collat|transform|extractor|dataset|loader|vocab|batchify")
"""A model carries these along to prepare its input, and they stay behind when it moves to a device."""


def import_library(w: "Walker", dotted: str, site: Site) -> Unknown:
    top = dotted.partition(".")[0]
    if w.catalog.knows(top):
        _run_import(w, dotted, site, top)
    return w.library(w.catalog.canonical(dotted))


def _run_import(w: "Walker", dotted: str, site: Site, cause: str) -> None:
    parts = dotted.split(".")
    for length in range(1, len(parts) + 1):
        name = ".".join(parts[:length])
        facts = w.catalog.imports(name)
        if (facts or length == 1) and process.reach(
            w, f"import:{name}", site, cause, _loads(cause, name), is_import=True
        ):
            for fact in facts:
                effects.when_it_applies(w, fact, Arguments(site), partial(_apply, w, fact, site, name, cause))


def _loads(cause: str, name: str) -> str:
    return f"imports {name}" if name.partition(".")[0] == cause else f"imports {cause}, which imports {name}"


def _apply(w: "Walker", fact: ImportFact, site: Site, name: str, cause: str) -> None:
    environment = w.process.environment
    for variable, value in fact.sets.items():
        current = w.store.get(environment, variable)
        w.store.set(environment, variable, w.map(current, partial(_unless_set, Const(value))))
    for other in fact.imports:
        _run_import(w, other, site, cause)
    for milestone in fact.reaches:
        if milestone in (DRIVER, CONTEXT):
            process.start_cuda(w, milestone, site, name, is_import=True)
        else:
            process.reach(w, milestone, site, name, _loads(cause, name), is_import=True)


def _unless_set(new: Value, old: Value) -> Value:
    return new if old is MISSING else old


def call(w: "Walker", callee: Unknown, arguments: Arguments) -> Value:
    receiver = arguments.receiver = callee.receiver if callee.attribute else callee
    name, method = callee.name or "", callee.attribute or ""
    if method == "__init__":
        name, method = _as_construction(name, arguments), ""
    arguments.name, arguments.method = name, method
    if own := name and w.catalog.own_multiprocessing(name):
        arguments.family, name = own
    special = NATIVES.get(name) or NATIVES.get(f"*.{method}")
    if special and (value := special(w, arguments)) is not None:
        return value
    made = arguments.builds or result_of(w, callee, arguments)
    result: Value = made
    facts = (name and w.catalog.calls(name)) or (method and w.catalog.methods(method))
    if facts:
        result = effects.apply_call(w, facts, arguments, made)
    elif receiver and (device := placement.device_of(w, receiver)) and not _HOST_PARTS.search(method):
        result = placement.operate(
            w, device, arguments.site, f"calling {method or 'a model'} on a value that lives there"
        )
    if launcher := (name and w.catalog.launcher(name)) or (method and w.catalog.launcher_method(method)):
        launchers.call(w, launcher, arguments, made)
    elif not facts and not special:
        _run_handed_function(w, method, arguments)
    if (modelled := models.run(w, arguments, made)) is not None:
        return modelled
    delayed = any(fact.result == "carrier" for fact in facts or ())
    if (
        receiver is callee
        and callee.carries
        and not delayed
        and (carried := call_carried(w, callee, arguments))
    ):
        return carried if result is made and placement.LIVES_ON not in made.slots else result
    return result


def _as_construction(name: str, arguments: Arguments) -> str:
    """`super().__init__(...)` and `Base.__init__(self, ...)` call the base to build the instance."""
    if not isinstance(arguments.receiver, Instance) and isinstance(first := arguments.get(0), Instance):
        arguments.receiver, arguments.positional = first, arguments.positional[1:]
        arguments.sites = {
            at - 1 if isinstance(at, int) else at: site for at, site in arguments.sites.items()
        }
    if isinstance(arguments.receiver, Instance):
        arguments.builds = arguments.receiver
    return name.removesuffix(".__init__").removesuffix("()")


def result_of(w: "Walker", callee: Unknown, arguments: Arguments) -> Unknown:
    made = w.unknown()
    made.made_by, made.origin = arguments, arguments.site
    name, method = callee.name, callee.attribute
    given = (*arguments.positional, *arguments.keywords.values())
    if name and ("(" not in name or w.catalog.knows(name.partition(".")[0])):
        made.name = w.catalog.canonical(f"{name}()")
        made.is_notable = w.models.describes_result(made.name, w.catalog)
    reads_whole_file = method == "read" and not given
    if reads_whole_file or (method not in _STATEFUL and (method != "get" or given)):
        made.key = hash((callee.key, *map(key_of, given)))
    if method and method[0].isupper():
        made.optional = False
    if (
        len(arguments.positional) == 1
        and isinstance(given[0], Function)
        and not (method and callee.name is None)
    ):
        made.carries = (given[0],)  # Most likely a decorator, applied by hand.
    return made


def call_carried(w: "Walker", carrier: Unknown | Instance, arguments: Arguments) -> Value | None:
    """Call a library's wrapper: a pipeline of transforms, a compiled function or a delayed call."""
    parts = placement.carried_by(w, carrier)
    if not parts or carrier in w.active:
        return None
    w.active.append(carrier)
    try:
        results = [
            calls.call(w, part, replace(arguments))
            for part in parts
            if isinstance(part, (Function, Partial, Instance, Class))
            or (isinstance(part, Unknown) and part.carries)
            or placement.device_of(w, part)
        ]
    finally:
        w.active.pop()
    return results[-1] if len(parts) == len(results) == 1 else None


def enter(w: "Walker", manager: Unknown) -> None:
    """Enter a library's context manager."""
    built = manager.made_by
    if built and (facts := tuple(fact for fact in w.catalog.calls(built.name) if fact.enters)):
        effects.apply_call(w, facts, built, w.unknown(), entering=True)


def _run_handed_function(w: "Walker", method: str, arguments: Arguments) -> None:
    """A function given to something that looks like a pool or a process runs in a worker of unknown kind."""
    function = arguments.get(0) if method in _HANDS_TO_WORKERS else arguments.keywords.get("target")
    if isinstance(function, (Function, Partial)):
        workers.run_unplaced(w, function, arguments.site)
