"""Imports and calls of code outside the project: apply what the facts say, and otherwise do nothing."""

from functools import partial
from typing import TYPE_CHECKING

from devlint.model.facts import CONTEXT, DRIVER, ImportFact
from devlint.model.sites import Site
from devlint.model.values import NONE, Arguments, Cell, Const, Unknown, Value
from devlint.walk.core import callees, containers, inheritance
from devlint.walk.core.keys import call_key
from devlint.walk.core.objects import Function, Instance, Partial
from devlint.walk.external import carriers, conditions, facts, launchers, library_call, workers
from devlint.walk.process import milestones, placement
from devlint.walk.ranks import calls as ranks

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


def import_library(w: "Walker", dotted: str, site: Site) -> Unknown:
    top = dotted.partition(".")[0]
    if w.catalog.knows(top):
        _run_import(w, dotted, site, top)
    return w.library(w.catalog.canonical(dotted))


def _run_import(w: "Walker", dotted: str, site: Site, cause: str) -> None:
    parts = dotted.split(".")
    for length in range(1, len(parts) + 1):
        name = ".".join(parts[:length])
        known = w.catalog.imports(name)
        if (known or length == 1) and milestones.reach(
            w, f"import:{name}", site, cause, _loads(cause, name), is_import=True
        ):
            for fact in known:
                given, apply = Arguments(site), partial(_apply, w, site, name, cause)
                conditions.when_it_applies(
                    w, fact, given, partial(conditions.as_overridden, w, fact, given, apply)
                )


def _loads(cause: str, name: str) -> str:
    return f"imports {name}" if name.partition(".")[0] == cause else f"imports {cause}, which imports {name}"


def _apply(w: "Walker", site: Site, name: str, cause: str, fact: ImportFact) -> None:
    environment = w.process.environment
    for variable, value in fact.sets.items():
        current = w.store.get(environment, variable)
        w.store.set(environment, variable, w.map(current, partial(containers.present_or, Const(value))))
    for other in fact.imports:
        _run_import(w, other, site, cause)
    for milestone in fact.reaches:
        if milestone in (DRIVER, CONTEXT):
            milestones.start_cuda(w, milestone, site, name, is_import=True)
        else:
            milestones.reach(w, milestone, site, name, _loads(cause, name), is_import=True)


def call(w: "Walker", callee: Unknown, arguments: Arguments) -> Value:
    receiver = arguments.receiver = callee.receiver if callee.attribute else callee
    name, method = callee.name or "", callee.attribute or ""
    if name.startswith(inheritance.CHOSEN_MODULE):
        inheritance.note_run(w, inheritance.CHOSEN_MODULE)
    if method == "__init__":
        name, method = _as_construction(name, arguments), ""
    arguments.name, arguments.method = name, method
    told = callees.described(w.catalog, name, method)
    if told.family:
        arguments.family = told.family
    special = w.language.natives.get(told.name) or w.language.natives.get(f"*.{method}")
    if special and (value := special(w, arguments)) is not None:
        return value
    if told.tests_for_tensor:
        tested = arguments.get(0) or NONE
        if placement.device_of(w, tested) or placement.is_tensor(w, tested):
            return Const(True)
        if isinstance(tested, Unknown) and w.catalog.looks_like("host_data", tested.name or ""):
            return Const(False)
    made = arguments.builds or result_of(w, callee, arguments)
    if (answer := ranks.apply(w, told, arguments, made)) is not None:
        return answer
    result: Value = made
    if known := told.facts:
        result = facts.apply_call(w, known, arguments, made)
    elif (
        receiver
        and (device := placement.device_of(w, receiver))
        and not w.catalog.has_word("host_part", method)
    ):
        what = f"calling {method} on a value that lives there"
        placed = (
            placement.operate(w, device, arguments.site, what)
            if method
            else placement.run_model(w, device, arguments.site)
        )
        result = made if _may_be_getter(w, arguments) else placed
    if told.launcher:
        launchers.call(w, told.launcher, arguments, made)
    elif not known and not special:
        # A function given to something that looks like a pool or a process runs in a worker of unknown kind.
        function = arguments.get(0) if told.gives_task else arguments.keywords.get("target")
        if isinstance(function, (Function, Partial)):
            workers.run_unplaced(w, function, arguments.site)
    if (modelled := library_call.run_model(w, arguments, made)) is not None:
        return modelled
    if (
        receiver is callee
        and callee.carries
        and not any(fact.result == "carrier" for fact in known)
        and (carried := carriers.call(w, callee, arguments))
    ):
        return carried if result is made and placement.LIVES_ON not in made.slots else result
    return result


def _may_be_getter(w: "Walker", call: Arguments) -> bool:
    """A method that is given nothing may only read a setting, unless it is known to give tensors."""
    if not call.method or call.positional or call.keywords or call.more_positional or call.more_keywords:
        return False
    catalog = w.catalog
    is_known = catalog.operation_method(call.method) or catalog.operation_method(f"module.{call.method}")
    return not is_known and not catalog.looks_like("gives_tensors", call.method)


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
    if w.budget.has_skipped:
        for source in (callee, callee.receiver, *arguments.positional):
            if isinstance(source, Cell) and source.hidden_calls:
                made.hidden_calls |= source.hidden_calls
    name, method = callee.name, callee.attribute or ""
    given = (*arguments.positional, *arguments.keywords.values())
    if name and ("(" not in name or w.catalog.knows(name.partition(".")[0])):
        made.name = w.catalog.canonical(f"{name}()")
        made.is_notable = w.host.models.describes_result(made.name, w.catalog, w.language.natives)
    reads_whole_file = method == "read" and not given
    if reads_whole_file or (not w.catalog.looks_like("stateful", method) and (method != "get" or given)):
        made.key = call_key(callee.key, arguments)
    else:
        made.varies = True
    if method and method[0].isupper():
        made.optional = False
    if (
        len(arguments.positional) == 1
        and isinstance(given[0], Function)
        and not (method and callee.name is None)
    ):
        made.carries = (given[0],)  # Most likely a decorator, applied by hand.
    return made


def describes(w: "Walker", name: str) -> bool:
    is_modelled = name in w.host.models.by_name or name == "os.environ"
    return is_modelled or bool(w.catalog.calls(name) or w.catalog.launcher(name) or w.catalog.rank(name))


def modelled_method(w: "Walker", owner: Value, name: str) -> Value | None:
    """A modelled method's name is evidence enough, unless the receiver's class defines or inherits it."""
    if name not in w.host.models.by_method or any(
        isinstance(each, Unknown) or (isinstance(each, Instance) and name not in each.slots)
        for _, each in w.store.options(owner)
    ):
        return None
    stand_in = w.unknown()
    stand_in.receiver, stand_in.attribute = owner, name
    return stand_in
