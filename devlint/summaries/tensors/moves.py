"""Read the device that a call names, and move a tensor or a module there."""

import re

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.placements import CUDA, HOST, MoveDiscarded
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import path_of, statements_in
from devlint.summaries.core.steps import Fault, Move
from devlint.summaries.core.values import (
    NONE,
    ONE_TENSOR,
    Arguments,
    Const,
    Derived,
    Device,
    Either,
    Guard,
    Instance,
    Layer,
    Library,
    Moved,
    Place,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_plain,
    name_of,
    options_of,
)
from devlint.summaries.python import access, assignment, classes
from devlint.summaries.tensors import beliefs, hooks, machine, modules, places, types

_HOST_TYPE = re.compile(r"torch\.[A-Z]\w+Tensor")
_WHERE = {"host": "on the host", "card": "on a GPU", "named": "on the chosen device"}


def new_place(f: Frame, kind: str, site: Site, verb: str, **more: object) -> Place:
    when = machine.conditions(f, f.path)
    return Place(kind, site, f"{verb} {_WHERE[kind]}", when=when, **more)  # type: ignore[arg-type]


def default_place(f: Frame, site: Site, verb: str) -> Place | None:
    return None if f.has_default_device else new_place(f, "host", site, verb, is_made=True, is_default=True)


def is_move(program: Program, method: str) -> bool:
    fact = program.catalog.operation_method(method)
    return fact is not None and fact.does == "move"


def is_data_type(f: Frame, value: Value) -> bool:
    if type(value) is Either:
        return all(is_data_type(f, each) or each == NONE for _, each in value.options)
    name = value.name.removesuffix("()") if type(value) is Library else name_of(value)
    return f.catalog.looks_like("data_type", name)


def place_named(f: Frame, device: Value | None, site: Site, verb: str, to: str | None = None) -> Place | None:
    """Where a device argument points. `to` is the kind of device that the call itself stands for."""
    if device is None or device == NONE:
        return (
            new_place(f, "card" if to == CUDA else "host", site, verb, is_current=to == CUDA) if to else None
        )
    if type(device) is Either:
        return _of_alternatives(f, device, site, verb, to)
    place = _read(f, device, site, verb)
    if to == CUDA and (place is None or place.kind != "card"):
        is_copied = name_of(device) in ("device", "get_device") and type(device) is not Unknown
        is_followed = place and (is_copied or type(device) is Device)
        return place if is_followed else new_place(f, "card", site, verb)
    return place


def _of_alternatives(f: Frame, device: Either, site: Site, verb: str, to: str | None) -> Place | None:
    place = _one_for_all(f, [(guard, place_named(f, each, site, verb, to)) for guard, each in device.options])
    if place and place.kind == "named":  # A caller decides between them.
        return replace(place, sources=(place.sources[0], device))
    is_copied = any(type(each) is Device and each.place and each.place.is_made for _, each in device.options)
    return None if is_copied and not places.is_host(place) else place


def _one_for_all(f: Frame, options: list[tuple[Guard, Place | None]]) -> Place | None:
    """The host, as one of several devices, is the fallback for a machine without a card."""
    away = [(guard, place) for guard, place in options if place and not places.is_host(place)]
    if not away:
        return options[0][1] if all(place for _, place in options) else None
    guard, place = max(away, key=lambda option: option[1].kind == "card")
    if len({(each.card, each.is_current) for _, each in away}) > 1:
        place = replace(place, card=None, is_current=False)
    return replace(place, when=guards.both(place.when, guard) or ()) if len(away) == 1 else place


def _read(f: Frame, device: Value, site: Site, verb: str) -> Place | None:
    if type(device) is Device:
        place = device.place
        if place is None or place.kind == "like":
            return place
        again = new_place(f, place.kind, site, verb, card=place.card, is_current=place.is_current)
        when = guards.both(again.when, place.when) or ()
        return replace(again, sources=place.sources, when=when, is_default=place.is_default)
    if isinstance(device, (Tensor, Moved)):
        return places.fixed(places.current(f, device.place))
    if type(device) is Unknown and device.kind == "option" and device.default:
        usual = place_named(f, device.default, site, verb)
        if usual and usual.kind == "card":
            return replace(usual, card=None, is_current=False)
    elif (text := _text_of(device)) is not None:
        return _of_text(f, text, type(device) is Const, site, verb)
    elif type(device) is Derived and device.operator in ("int", "rank", "%"):
        return new_place(f, "card", site, verb)
    elif type(device) is Library and f.catalog.looks_like("gives_card", device.name):
        return new_place(f, "card", site, verb, is_current=True)
    elif type(device) is Derived and device.operator == "str":
        return place_named(f, device.parts[0], site, verb)
    is_named = device.is_symbolic or f.catalog.has_word("machine_test", name_of(device))
    return new_place(f, "named", site, verb, sources=(device,)) if is_named else None


def _text_of(device: Value) -> str | None:
    """How a device is spelled, with 0 for a number that is not known."""
    if type(device) is Const:
        return f"{CUDA}:{device.value}" if type(device.value) is int else str(device.value)
    if type(device) is Library and "(" not in device.name and "Tensor" in device.name:
        return device.name
    is_joined = type(device) is Derived and (device.name == "joined" or device.operator in ("+", "%"))
    start = device.parts[0] if type(device) is Derived and is_joined else None
    return f"{start.value.partition('%')[0]}0" if type(start) is Const and type(start.value) is str else None


def _of_text(f: Frame, text: str, is_whole: bool, site: Site, verb: str) -> Place | None:
    for syntax in f.catalog.tensor_syntaxes:
        if found := re.fullmatch(syntax.kinds.get(CUDA, CUDA), text):
            number = found.groupdict().get("index") if is_whole else None
            card = int(number) if number and len(number) < 10 else None
            return new_place(f, "card", site, verb, card=card, is_current=is_whole and card is None)
    if _HOST_TYPE.fullmatch(text):  # It is mostly meant for a data type, so it shows no wish for the host.
        return new_place(f, "host", site, verb, is_made=True)
    return new_place(f, "host", site, verb) if text == HOST else None


def renamed(f: Frame, place: Place, device: Value) -> Place | None:
    """A named place of a summary, given what names it at one call."""
    assert place.site is not None
    verb = place.message.removesuffix(f" {_WHERE['named']}")
    if device == NONE and place.is_made:
        return default_place(f, place.site, verb)
    found = None if is_data_type(f, device) else place_named(f, device, place.site, verb)
    if found is None or found.kind == "like":
        return found
    is_made = place.is_made and found.kind != "card"
    return replace(
        found, holding=place.holding, is_made=is_made, when=guards.both(found.when, place.when) or ()
    )


def method(f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None) -> Value | None:
    fact = f.catalog.operation_method(name)
    if fact is None or fact.does != "move" or is_plain(receiver):
        return None
    device = given.unless_none(fact.device)
    is_hidden = given.star or given.double_star
    if device is None and not fact.to and not is_hidden:
        asks = not given.keywords and (tensor := places.as_tensor(f, receiver))  # As in `x.type()`.
        return Device(places.fixed(tensor.place)) if asks and tensor else _converted(receiver)
    if (
        device
        and is_data_type(f, device)
        and ((fact.device and fact.device.keyword == "device") or _is_plain_type(f, device, given))
    ):
        return _converted(receiver)
    place = place_named(f, device, given.site, "puts it", fact.to)
    if device and fact.device and fact.device.keyword != "device" and place and place.kind == "named":
        tensor = places.as_tensor(f, device) if fact.syntax is None else None  # It takes a tensor, or a type.
        place = tensor.place if tensor else None
    elif place and place.is_made and places.is_host(place) and not types.is_module(f, receiver):
        return _of_host_type(f, receiver, place)
    return move(f, receiver, place, given, written, name)


def _of_host_type(f: Frame, value: Value, host: Place) -> Value:
    """A model can be given a type of tensor too, so that does not show the value to be a tensor."""
    tensor = places.as_tensor(f, value) or Tensor(None, 0, "unsure")
    dims = tensor.dims or int(not types.may_be_scalar(tensor))
    return Tensor(host, dims, "tensor" if tensor.form in ONE_TENSOR else "unsure")


def _is_plain_type(f: Frame, value: Value, given: Arguments) -> bool:
    """A variable called `dtype` may hold a type of tensor, which names a device too. `x.dtype` does not."""
    written = next(iter(given.sites.values()), None)
    owner = (
        f.state.get(path_of(written)[0]) if type(written) is nodes.Attribute and path_of(written) else None
    )
    return type(value) is Library or (owner is not None and (type(owner) is Tensor or owner in f.tensors))


def is_spelled_out(given: Arguments) -> bool:
    """The call names its device itself, and takes it from no variable."""
    written = given.site_of(None, "device") or (
        given.site_of(0) if not given.sites.keys() - {0, "non_blocking"} else None
    )
    while type(written) is nodes.Call and written.arguments:
        written = written.arguments[0].value
    return written is None or type(written) is nodes.Constant


def _converted(value: Value) -> Value:
    is_parameter = type(value) is Tensor and value.form == "parameter"
    return Tensor(places.fixed(value.place), value.dims) if type(value) is Tensor and is_parameter else value


def move(
    f: Frame, value: Value, place: Place | None, given: Arguments, written: Site | None = None, name: str = ""
) -> Value:
    """A module moves in place, and so does a batch of some libraries. A tensor is copied."""
    is_tensor = type(value) is Tensor and value.form in ONE_TENSOR
    if type(value) is Tensor and place and value.place and value.place.is_made and place.kind == "card":
        place = replace(place, is_made=bool(name) and is_spelled_out(given))
    elif type(value) is Tensor and place and value.place and value.place.is_made and place.kind == "named":
        place = replace(place, is_made=True)
    if (tensor := places.as_tensor(f, value)) and tensor.place and place and not places.is_host(place):
        f.on_host.update(tensor.place.sources if tensor.place.kind == "like" else ())
    beliefs.note_move(f, value, place, given.site)
    step = Move(site=given.site, target=value, place=place)
    if given.is_statement and written and (is_tensor or value.is_symbolic):
        used_at = _next_use(f, written, given.site)
        step.dropped = (written, used_at, name) if used_at else None
    _apply(f, step, value, place)
    result = value if types.is_module(f, value) and not _is_wrapper(value) else places.moved(value, place)
    if given.is_statement and is_tensor:  # That is the fault, and its later uses are not judged.
        assignment.rebind(f, written, places.moved(value, None), given.site)
    elif given.is_statement or getattr(value, "form", "") == "tensors":
        assignment.rebind(f, written, places.settled(f, result), given.site)
    return result


def _is_wrapper(value: Value) -> bool:
    return type(value) is Layer and value.fact.does == "wrap"


def replay(f: Frame, step: Move, target: Value, place: Place | None, guard: Guard) -> None:
    """`guard` is what the callee still has to assume to get there."""
    for _, each in options_of(target):
        if step.adds_hook:
            hooks.add(f, each, step.site)
            continue
        if not step.is_seen:
            modules.hand_over(f, [each], step.site)
            continue
        before = f.state.get(each.key)
        _apply(f, Move(site=step.site, target=each, place=place, dropped=step.dropped), each, place)
        if guard and (after := f.state.get(each.key)) is not before:
            f.state[each.key] = places.joined_moves(f, [(guard, after), ((), before)])


def innermost(value: Value) -> Value:
    """What is under any wrappers and earlier moves."""
    while _is_wrapper(value) or type(value) is Moved:
        value = value.inner if type(value) is Moved else value.content or NONE  # type: ignore[attr-defined]
    return value


def _apply(f: Frame, step: Move, value: Value, place: Place | None) -> None:
    step.target = value = innermost(value)
    if type(value) is Either:
        for _, each in value.options:
            _apply(f, Move(site=step.site, target=each, place=place), each, place)
    elif types.is_module(f, value):
        _move_module(f, step, value, place)
        children = places.holders_in(value.content) if type(value) is Layer and value.content else ()
        for each in (each for each in children if type(each) is Symbol):  # They are the caller's.
            _apply(f, Move(site=step.site, target=each, place=place), each, place)
    elif type(value) is Instance:
        modules.hand_over(f, [value], step.site)
        _move_behind_proxy(f, value)
    elif type(value) is Tensor and value.form == "tensors":
        places.lose(f, value)
    elif type(value) is Tensor and value.form in ONE_TENSOR and step.dropped:
        _drop_copy(f, step, value, place)
    elif value.is_symbolic:
        f.emit(step, ("move", value.key, place and place.identity, step.dropped))


def _move_behind_proxy(f: Frame, proxy: Instance) -> None:
    """An object that looks up what it lacks on another may have passed a move on to any module in it."""
    names = classes.built(f.program, proxy.cls) if classes.method(f.program, proxy.cls, "__getattr__") else ()
    held = (
        access.attribute(f, proxy, name, None) for name in names if type(name) is str and name.isidentifier()
    )
    for each in [each for value in held for each in places.holders_in(value) if types.is_module(f, each)]:
        f.state[each.key] = Device(None)


def _move_module(f: Frame, step: Move, module: Value, place: Place | None) -> None:
    before = places.of_module(f, module)
    if before and before.is_part:  # The rest of the whole may now be somewhere else.
        if f.own in before.sources:
            _note_own_move(f, Move(site=step.site, target=f.own or module, place=None))
        elif not (place and place.kind == before.kind == "card"):
            f.state[before.weights] = Device(None)
            for whole in before.sources if before.kind == "like" else ():
                f.emit(Move(site=step.site, target=whole, place=None), ("move", whole.key, None, None))
    f.state[module.key] = Device(places.fixed(place))
    if module is f.own:
        _note_own_move(f, step)


def _note_own_move(f: Frame, step: Move) -> None:
    if f.stage is Stage.BUILDING and step.place is None:
        f.state[step.target, modules.IS_PLACED] = NONE
    f.emit(step, ("move", step.target.key, step.place and step.place.identity))


def _drop_copy(f: Frame, step: Move, tensor: Tensor, place: Place | None) -> None:
    """A move that would leave a tensor where it is does no harm."""
    before = places.current(f, tensor.place)
    is_anywhere = before is None or before.kind == "like"
    is_moved = is_anywhere or places.is_host(before) != places.is_host(place)
    if step.dropped and place and is_moved and not f.is_muted:
        written, used_at, name = step.dropped
        event = MoveDiscarded(site=step.site, trace=(), tensor=written, used_at=used_at, method=name)
        step.fault = Fault(event, (step.site, "dropped"))
        f.emit(step, step.site)


def _next_use(f: Frame, written: Site, call: Site) -> Site | None:
    """Without one, the move may be a warm-up."""
    path = path_of(written) if isinstance(written, (nodes.Name, nodes.Attribute, nodes.Subscript)) else ()
    is_past = False
    for statement in statements_in(f.scope.body) if path else ():
        if is_past and not nodes.nested_blocks(statement):
            found = (each for each in nodes.walk(statement) if type(each) is type(written))
            if use := next((each for each in found if path_of(each) == path), None):  # type: ignore[arg-type]
                return use
        is_past |= getattr(statement, "value", None) is call
    return written if len(path) > 1 and access.class_of(f.state.get(path[0], NONE)) else None
