"""Calling, indexing, iterating and entering an object that a library made, or that has a library's base."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.model.placements import CUDA
from devlint.model.sites import Site
from devlint.model.values import Arguments, Cell, Choice, Const, Items, Unknown, Value
from devlint.walk.core.objects import Function, Instance
from devlint.walk.external import carriers, facts, launchers, library_call
from devlint.walk.process import environment, milestones, placement
from devlint.walk.python import attributes, calls
from devlint.walk.ranks import calls as ranks
from devlint.walk.ranks import cards

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MODELS = ("module", "layer", "chain", "contain")


def call_instance(
    w: "Walker", instance: Instance, arguments: Arguments, run: Callable[[str], Value | None]
) -> Value:
    device = placement.device_of(w, instance)
    placed = device and placement.run_model(w, device, arguments.site)
    conventional = w.catalog.names("run_by_call") if instance.cls.library_base else ()
    for name in ("__call__", *conventional):
        if result := run(name):
            return placed if placed and isinstance(result, Unknown) and not result.slots else result
    return placed or carriers.call(w, instance, arguments) or w.unknown()


def may_give_settings(w: "Walker", function: Function, arguments: Arguments) -> bool:
    """A model computes tensors, and a loader's worker samples. Neither chooses a card or a start method."""
    if w.frame.in_worker and w.process.started_by and w.process.started_by.data_workers:
        return False
    if not _is_of_model(w, function, arguments.get(0)):
        return True
    if function.definition.name != "__init__":
        return function.definition.name not in w.catalog.names("run_by_call") and not _is_of_model(
            w, w.frame.function, w.frame.first_argument
        )
    # A layer may keep the device that it is given, and put something there later.
    given = (*arguments.positional[1:], *arguments.keywords.values())
    is_layer = _is_of_model(
        w, w.frame.function, w.frame.first_argument
    ) and w.frame.first_argument is not arguments.get(0)
    return not is_layer or "device" in arguments.keywords or any(map(_is_device, given))


def _is_of_model(w: "Walker", function: Function | None, receiver: Value | None) -> bool:
    base = (
        receiver.cls.library_base if function and function.owner and isinstance(receiver, Instance) else None
    )
    fact = base and base.name and w.catalog.operation(base.name)
    return bool(fact and fact.does in _MODELS)


def _is_device(value: Value) -> bool:
    if isinstance(value, Choice):
        return any(_is_device(each) for _, each in value.options)
    text = (
        value.value
        if isinstance(value, Const)
        else isinstance(value, Unknown) and value.example and value.example.value
    )
    return bool(placement.described(value)) or (isinstance(text, str) and text.startswith(CUDA))


def not_followed(w: "Walker", function: Function, arguments: Arguments) -> None:
    ranks.not_followed(w, arguments)


def ran_unseen_code(w: "Walker") -> None:
    cards.lose_track(w)


def operation(w: "Walker", symbol: str, operands: tuple[Value, ...], site: Site) -> Value | None:
    return placement.operation(w, operands, site)


def attribute(w: "Walker", owner: Cell, name: str) -> Value | None:
    return placement.attribute(w, owner, name)


def set_attribute(w: "Walker", owner: Unknown | Instance, name: str | None, value: Value, site: Site) -> None:
    if isinstance(owner, Unknown) and name:
        milestones.set_attribute(w, owner, name, value, site)


def item(w: "Walker", owner: Unknown | Instance, key: Value, site: Site) -> Value | None:
    if isinstance(owner, Unknown):
        if device := placement.device_of(w, owner):
            return placement.operate(w, device, site, "indexing a value that lives there")
        if not owner.carries or w.catalog.calls(f"{owner.name}[]"):
            return None
    elif (base := owner.cls.library_base) and f"{base.name}().__getitem__" in w.host.models.by_name:
        return calls.call(w, attributes.library_member(w, owner, "__getitem__"), Arguments(site, [key]))
    return carriers.index(w, owner, key, site)


def iterate(w: "Walker", value: Unknown | Instance, site: Site) -> Value | None:
    if isinstance(value, Unknown) and value.is_notable and w.catalog.calls(f"{value.name}.__iter__"):
        calls.call(w, attributes.library_member(w, value, "__iter__"), Arguments(site))
    launchers.start_on_iteration(w, value, site)
    if device := placement.device_of(w, value):
        return Items((placement.operate(w, device, site, "iterating a value that lives there"),), False)
    return None


def enter(w: "Walker", manager: Unknown, method: str, site: Site) -> None:
    call, built = Arguments(site, receiver=manager, name=f"{manager.name}.{method}"), manager.made_by
    if native := w.language.natives.get(call.name):
        native(w, call)
    elif built and w.catalog.looks_like("patches_environment", built.name):
        environment.PATCHED.put(w.store, w.process.notes, True if method == "__enter__" else None)
    elif built and method == "__enter__":
        on_entry = tuple(fact for fact in w.catalog.calls(built.name) if fact.enters)
        facts.apply_call(w, on_entry, built, w.unknown(), entering=True)
    library_call.run_model(w, call, w.unknown())
