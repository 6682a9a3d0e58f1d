"""What a module holds, what moves with it, and what calling it needs."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from devlint.facts.catalog import Catalog
from devlint.ir import nodes
from devlint.model.facts import Argument
from devlint.model.placements import Holding
from devlint.model.sites import Site
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame, Stage
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, path_of, statements_in, targets_of
from devlint.summaries.core.steps import Move
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Const,
    Derived,
    Device,
    Entries,
    Instance,
    Items,
    Layer,
    Moved,
    Place,
    Symbol,
    Tensor,
    Unknown,
    Value,
    constant,
    is_plain,
    name_of,
    new_key,
    options_of,
)
from devlint.summaries.python import access, applying, assignment, calls, classes
from devlint.summaries.tensors import hooks, layers, moves, places, types

IS_PLACED = "<placed>"
"""An attribute of a module whose constructor has put some of its weights on a device."""
SET_FROM_OUTSIDE = "<set from outside>"
"""An attribute of an object in which its user has put a tensor or a module."""
_KEEPS_GIVEN = "<keeps given>"
"""An attribute of a module whose constructor makes a parameter of one of its arguments."""
_MOVES_ITSELF = "<moves itself>"
"""An attribute of a module whose constructor moves it."""
_IS_SHARED = "<shared>"
"""An attribute of an object whose constructor has left it in another, as with a callback."""
_TRAINS = (".backward(", ".step(")
_CONTAINER_METHODS = ("append", "extend", "insert", "update", "add", "setdefault")


def is_module_class(catalog: Catalog, name: str) -> bool:
    fact = catalog.operation(name)
    return fact is not None and fact.does in ("contain", "chain", "layer")


def changes_receiver(program: Program, method: str) -> bool:
    return method in _CONTAINER_METHODS or moves.is_move(program, method)


def is_self_test(f: Frame, function: Function, receiver: Value | None) -> bool:
    """A file that tries its own module on the host does not show that the module is meant for the host.

    One that trains it there does.
    """
    is_on_host = type(receiver) is Instance and places.is_host(places.of_module(f, receiver))
    if not (is_on_host and function.outer.module is f.scope.module and f.program.setting.is_meant_for_gpu):
        return False
    return not all(each in f.scope.module.outline.masked for each in _TRAINS)


def _buffer_mark(name: object) -> str:
    return f"<buffer {name}>"


def is_buffer(attributes: Mapping[object, Value], name: str) -> bool:
    """One that the constructor does not assign may be among those that it registers under computed names."""
    return _buffer_mark(name) in attributes or (_buffer_mark(None) in attributes and name not in attributes)


def as_buffer(own: Value, value: Value | None) -> Value:
    place = Place("like", sources=(own,), weights=own.key, is_part=True)
    return Tensor(place, types.dims_of_data(value), "buffer")


def read(f: Frame, value: Value) -> Value:
    """A move replaces a buffer, so one that was read earlier stays behind."""
    if type(value) is Tensor and value.form == "buffer":
        return Tensor(places.fixed(places.current(f, value.place)), value.dims)
    return value


def assigned(f: Frame, owner: Value, name: object, value: Value, statement: Site) -> Value:
    """What an attribute holds after an assignment."""
    is_in_place = type(statement) is nodes.AugmentedAssign
    if type(owner) is Tensor and (is_in_place or not f.catalog.operation_attribute(str(name))):
        return value
    if type(owner) is Tensor:  # As in `weight.data = other`.
        if owner.place and owner.place.weights and _is_elsewhere(f, value, owner.place):
            hand_over_weights(f, owner.place, statement)
        places.lose(f, owner)
        return value
    if not value.is_open:
        return value
    is_module = types.is_module(f, owner)
    if is_module:
        is_part = type(owner) is Layer and name in owner.fact.parts
        if not (is_part and not places.is_host(places.of_module(f, owner))):
            value = _registered(f, owner, name, value, statement)
    elif access.class_of(owner) is None and type(owner) is not Entries:
        hand_over(f, [value], statement)
        if value is f.own and f.stage is Stage.BUILDING:
            f.state[value, _IS_SHARED] = NONE
    elif type(owner) is Instance and not f.nesting and isinstance(value, (Moved, places.Holder)):
        f.state[owner, SET_FROM_OUTSIDE] = NONE
        return value
    elif owner is f.own and _is_shared(f, owner):
        return in_doubt(f, value)
    if not isinstance(name, str) or access.class_of(owner) is None:
        return value
    holding = Holding(_first_assignment(f, name, statement), name, None, is_module, f.stage is Stage.BUILDING)
    if isinstance(value, (Items, Entries)):
        holding = holding._replace(container="list" if type(value) is Items else "dict")

    def held(each: places.Holder) -> Place | None:
        place = each.place
        return replace(place, holding=holding) if place and place.kind in ("host", "card") else place

    return places.rewritten(value, held)


def doubt_attributes(f: Frame, owner: Value) -> None:
    """Code that is given an object may move what this function has put in it."""
    if access.class_of(owner) and not types.is_module(f, owner) and f.stage is not Stage.BUILDING:
        for key in [key for key in f.state if type(key) is tuple and key[0] == owner]:
            f.state[key] = in_doubt(f, f.state[key])


def _is_shared(f: Frame, own: Symbol) -> bool:
    return bool(own.cls and f.stage is not Stage.BUILDING and _IS_SHARED in classes.built(f.program, own.cls))


def in_doubt(f: Frame, value: Value) -> Value:
    """An attribute that other code may have assigned since."""
    return Unknown() if value.is_symbolic else places.off_the_host(places.settled(f, value))


def _is_elsewhere(f: Frame, value: Value, place: Place) -> bool:
    tensor, now = places.as_tensor(f, value), places.current(f, place)
    if tensor and f.stage is Stage.BUILDING and now and f.own in now.sources:  # It is built on the host.
        return not (tensor.place and tensor.place.kind in ("host", "like"))
    return not (tensor and tensor.place and now and tensor.place.kind == now.kind)


def _first_assignment(f: Frame, name: str, statement: Site) -> Site:
    if type(statement) is nodes.Assign and type(statement.targets[0]) is nodes.Attribute:
        return statement
    found = (line for line in statements_in(f.scope.body) if type(line) is nodes.Assign)
    return next(
        (line for line in found if any(path_of(t)[1:] == (name,) for t in targets_of(line))), statement
    )


def _registered(f: Frame, module: Value, name: object, value: Value, statement: Site) -> Value:
    is_buffer_already = (module, _buffer_mark(name)) in f.state and f.stage is Stage.BUILDING

    def one(each: Value) -> Value:
        tensor = places.as_tensor(f, each) if module is f.own and f.stage is not Stage.BUILDING else None
        if tensor and _leaves_module(f, tensor, name):
            hand_over(f, [module], statement)
        if tensor and not places.is_host(tensor.place) and tensor.form != "buffer":
            return each  # A method has placed it, and the rest of the module may be anywhere.
        if type(each) is Tensor and (each.form in ("parameter", "buffer") or is_buffer_already):
            if each.form != "parameter":
                f.state[module, _buffer_mark(name)] = NONE
            adopt(f, module, [each])
            if type(module) is Layer and f.stage is not Stage.BUILDING and not places.is_host(each.place):
                _note_placed(f, module)  # As a convolution that is given a fixed kernel.
            return Tensor(places.as_part(places.of_module(f, module)), each.dims, each.form)
        if types.is_module(f, each) or type(each) is Moved:
            adopt(f, module, [each])
        elif type(module) is Layer and not is_plain(each) and not isinstance(each, (Items, Entries)):
            f.state[module.key] = Device(None)  # It has other weights now.
        return each

    return guards.mapped(value, one)


def _leaves_module(f: Frame, tensor: Tensor, name: object) -> bool:
    """Whether a method makes a buffer of a tensor that need not be with the module's other weights."""
    if (
        not (f.own and f.own.cls and tensor.place)
        or places.is_host(tensor.place)
        or f.own in tensor.place.sources
    ):
        return False
    return tensor.form == "buffer" or is_buffer(classes.built(f.program, f.own.cls), str(name))


def adopt(f: Frame, parent: Value, values: Iterable[Value]) -> bool:
    """Make the modules and parameters among some values move with a module. True if there were any."""
    found = False
    held = (_unwrapped(each) for value in values for each in places.holders_in(value))
    for _, each in (option for value in held for option in options_of(value)):
        is_weight = type(each) is Tensor and each.form in ("parameter", "buffer")
        if not (is_weight or types.is_module(f, each) or type(each) is Moved) or each == parent:
            continue
        found = True
        hooks.inherit(f, parent, each)
        place = places.current(f, each.place) if type(each) is Tensor else places.of_module(f, each)
        whole = places.of_module(f, parent)
        if place and whole and place.weights and place.weights == whole.weights:
            continue
        has_weights = type(each) is not Layer or layers.has_weights(each)
        is_unsaid = is_weight and (place is None or place.kind == "like")
        if is_unsaid and place and parent.is_symbolic:
            f.state[parent, _KEEPS_GIVEN] = NONE
        is_placed = not places.is_host(place) and not is_unsaid
        if has_weights and (is_placed or (whole and whole.kind in ("card", "named"))):
            _note_placed(f, parent)
        if place and place.is_part and place.weights and places.is_host(place):
            f.state[place.weights] = parent  # What is under it is known only as a part of the old whole.
        key = place.weights if type(each) is Tensor and place else each.key
        if key and not each.is_symbolic and not (place and place.is_part and is_weight):
            f.state[key] = parent
    return found


def _unwrapped(value: Value) -> Value:
    while type(value) is Layer and value.fact.does == "wrap" and value.content:
        value = value.content
    return value


def _note_placed(f: Frame, module: Value) -> None:
    """Its weights are no longer known to be in one place, until it is moved."""
    if module.is_symbolic:
        f.state[module, IS_PLACED] = NONE
    else:
        f.state[module.key] = Device(None)


def hand_over(f: Frame, values: Iterable[Value], site: Site, *, replaces: Value | None = None) -> None:
    """Code that is not seen may move a module off the host, and replace the tensors in a container."""
    for value in values:
        if value is not replaces:
            forget_members(f, value)
        for each in map(_unwrapped, places.holders_in(value)) if value.is_open else ():
            doubt_attributes(f, each)
            if type(each) is Tensor:
                is_replaceable = each.form in ("tensors", "batch") or isinstance(value, (Items, Entries))
                if is_replaceable and each is not replaces and getattr(value, "kind", "") != "tuple":
                    places.lose(f, each)
            elif each.is_symbolic and not is_plain(each):
                path, f.path = f.path, ()  # Once is enough, whatever the conditions.
                f.emit(Move(site=site, target=each, place=None, is_seen=False), ("hand over", each.key))
                f.path = path
            elif isinstance(each, (Layer, Instance)):
                if place := places.of_module(f, each):
                    hand_over_weights(f, place, site)
                if type(each) is Instance and not types.is_module(f, each):
                    hand_over(f, each.built_with.values(), site)


def forget_members(f: Frame, container: Value) -> None:
    """A variable's list or dict may no longer hold the arguments that were put in it."""
    is_list = type(container) is Items and container.kind != "tuple"
    is_dict = type(container) is Entries and not container.is_object
    if (is_list or is_dict) and any(type(each) is Symbol for each in places.holders_in(container)):
        f.state.update(
            {key: Unknown() for key, each in f.state.items() if each is container and type(key) is str}
        )


def hand_over_weights(f: Frame, place: Place, site: Site) -> None:
    if place.kind == "like":
        hand_over(f, place.sources, site)
    elif places.is_host(places.current(f, place)) and place.weights:
        f.state[place.weights] = Device(None)


def new_instance(f: Frame, cls: Class, given: Mapping[str, Value], site: Site) -> Instance:
    lineage = classes.lineage(f.program, cls)
    if not lineage.is_module:
        if lineage.is_opaque:
            hand_over(f, given.values(), site)
        return Instance(cls, given, None, new_key())
    is_placed = f.hooks.judges_places and (_is_placed(f.program, cls) or _has_given_weights(f, cls, given))
    return _new_module(f, cls, given, site, is_placed)


def _has_given_weights(f: Frame, cls: Class, given: Mapping[str, Value]) -> bool:
    """It may make a parameter of a tensor that is not on the host."""
    tensors = (each for each in given.values() if isinstance(each, (Tensor, Moved)))
    return any(not places.is_host(each.place) for each in tensors) and _KEEPS_GIVEN in classes.built(
        f.program, cls
    )


def new_child(f: Frame, cls: Class, given: Mapping[str, Value], site: Site) -> Instance | None:
    """A module that a module's constructor builds from plain settings. It moves with its parent.

    So its own constructor matters only once a parent is built elsewhere, or one of its attributes is read.
    """
    is_in_constructor = f.stage is Stage.BUILDING and f.own is not None and types.is_module(f, f.own)
    if not is_in_constructor or not classes.lineage(f.program, cls).is_module or entering.on_rank(f, f.path):
        return None
    if not (f.hooks.judges_places and all(map(_is_setting, given.values()))):
        return None
    f.state[f.own, cls] = NONE
    return _new_module(f, cls, given, site, False)


def _is_setting(value: Value) -> bool:
    found = places.holders_in(value)
    return not any(isinstance(each, (Tensor, Moved, Device)) or name_of(each) == "device" for each in found)


def with_weights_attached(own: Symbol, stored: dict[object, Value]) -> dict[object, Value]:
    """A constructor's attributes. If it has moved its module, the weights still go along with later moves."""
    marks: dict[object, Value] = {}

    def attached(each: places.Holder) -> Place | None:
        place = each.place
        if place is None or place.weights != own.key or place.kind not in ("host", "named"):
            return place
        marks[_MOVES_ITSELF] = NONE
        return Place("like", sources=(own,), weights=own.key, is_part=True)

    held = (each for value in stored.values() for each in places.holders_in(value))
    if all(attached(each) is each.place for each in held if isinstance(each, places.Holder)):
        return stored
    return {name: places.rewritten(value, attached) for name, value in stored.items()} | marks


def children(program: Program, cls: Class) -> list[Class]:
    """Those that `new_child` has left unbuilt."""
    return [each for each in classes.built(program, cls) if type(each) is Class]


def _is_placed(program: Program, cls: Class) -> bool:
    def find() -> bool:
        is_own = IS_PLACED in classes.built(program, cls)
        return is_own or any(
            _is_placed(program, each) or _MOVES_ITSELF in classes.built(program, each)
            for each in children(program, cls)
        )

    return bool(program.once(("is placed", cls), find, even_in_cycle=True))


def _new_module(f: Frame, cls: Class, given: Mapping[str, Value], site: Site, is_placed: bool) -> Instance:
    identity = new_key()
    place = None if is_placed else moves.default_place(f, site, "makes a model")
    made = Instance(cls, given, place and replace(place, weights=identity, is_made=False), identity)
    adopt(f, made, [each for each in given.values() if not each.is_symbolic])
    hand_over(f, [each for each in given.values() if each.is_symbolic], site)
    return made


def build_base(f: Frame, own: Symbol, given: Arguments) -> None:
    """The constructor of a library's class, called by a subclass's."""
    if types.is_module(f, own):
        adopt(f, own, given.values)
        if given.keywords.get("device", NONE) != NONE:
            _note_placed(f, own)
    else:
        hand_over(f, given.values, given.site)


def copied(f: Frame, value: Value) -> Value:
    if value.is_symbolic:
        return Unknown()
    return applying.Substitution(f, {}, salt=new_key(), keeps_symbols=True)(places.settled(f, value))


def inherited_attribute(f: Frame, owner: Value, cls: Class, name: str, site: Site | None) -> Value | None:
    """An attribute that a module has from its library's class."""
    if not types.is_module(f, owner):
        return None
    facts = [f.catalog.operation(each) for each in classes.lineage(f.program, cls).libraries]
    if any(fact and fact.does == "contain" and name in fact.attributes for fact in facts):
        if owner is f.own and f.stage is Stage.BUILDING and f.function:  # Nothing has moved it yet.
            return Device(moves.default_place(f, site or f.function.definition, "reads the device, which is"))
        return Device(places.fixed(places.of_module(f, owner)))
    is_layer = any(fact and fact.does == "layer" and fact.has_weights for fact in facts)
    return weight(f, owner, name) if is_layer else None


def weight(f: Frame, module: Value, name: str) -> Value | None:
    if any(each.does == "parameters" for each in f.catalog.operation_attribute(name)):
        return _some_weight(f, module)
    return None


def _some_weight(f: Frame, module: Value) -> Tensor:
    return Tensor(places.as_part(places.of_module(f, module)), 1, "parameter")


def extended(f: Frame, container: Layer, more: list[Value]) -> Value:
    content = container.content
    values = content.values if isinstance(content, (Items, Entries)) else ()
    grown = assignment.sampled([*values, *layers.contained(f, container, more)])
    return replace(container, content=grown)


def child(f: Frame, container: Layer, key: Value) -> Value:
    if container.content is None or container.fact.does == "layer":
        return _some_child(f, container)
    if key is access.SLICE:
        return container
    return access.item(f, container.content, key, None)


def _some_child(f: Frame, module: Value) -> Value:
    fact = f.catalog.operation_method("module.children")
    return Layer(fact, places.as_part(places.of_module(f, module)), new_key()) if fact else Unknown()


def method(f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None) -> Value | None:
    """A method that a module inherits from its library."""
    is_module = types.is_module(f, receiver)
    if type(receiver) is Layer and (found := layers.method(f, receiver, name, given, written)):
        return found
    fact = f.catalog.operation_method(f"module.{name}")
    if fact and fact.needs and not _may_be_true(given, fact.needs):
        fact = None
    if not is_module and (
        fact is None or not (receiver.is_symbolic or type(receiver) is Moved) or fact.does == "register"
    ):
        return None
    if fact is None:
        return Unknown(name) if f.catalog.looks_like("moves_nothing", f".{name}") else None
    first = given.get(0)
    match fact.does:
        case "register":
            _register(f, receiver, fact.registers, given, written)
        case "parameters" | "children":
            part = _some_weight(f, receiver) if fact.does == "parameters" else _some_child(f, receiver)
            named = Items((Unknown(kind="text"), part), True, "tuple")
            return Items((named if fact.in_tuple == "always" else part,), False)
        case "hook" if hooks.may_move(f, given.get(0, "hook")):
            hooks.add(f, receiver, given.site)
        case "relocate":
            moves.move(f, receiver, None, Arguments(given.site))
        case "train" | "evaluate":
            if receiver.is_symbolic and receiver is not f.own:  # Its later calls must see the mode.
                calls.put_off(f, Derived("method", (receiver,), name), given)
            for flag in f.catalog.names("training_flag"):
                f.state[receiver, flag] = first or Const(fact.does == "train")
            return receiver
        case "same":
            if not given.values:  # As `x.float()` is.
                places.note_array(f, receiver)
            if first and is_module and type(first) is not Const:  # It may move what it visits.
                calls.call(f, first, Arguments(given.site, [_some_child(f, receiver)]))
            return receiver
    return Unknown()


def _may_be_true(given: Arguments, where: Argument) -> bool:
    value = given.get(where.position, where.keyword) or given.double_star
    return value is not None and not (type(value) is Const and not value.value)


def _register(f: Frame, module: Value, what: str, given: Arguments, written: Site | None) -> None:
    name = constant(given.get(0, "name"))
    others = (each for key, each in given.keywords.items() if key not in ("name", "persistent"))
    value = given.get(1) or next(others, NONE)
    if what == "child" and type(module) is Layer:
        assignment.rebind(f, written, extended(f, module, [value]), given.site)
    elif not isinstance(name, str):
        adopt(f, module, [value])
        if module is not f.own and not places.is_host(getattr(value, "place", None)):
            hand_over(f, [module], given.site)  # As code that shards a model replaces each of its weights.
        if what == "buffer":
            f.state[module, _buffer_mark(None)] = NONE
    elif what == "buffer":
        tensor = places.as_tensor(f, value)
        buffer = Tensor(tensor.place if tensor else None, types.dims_of_data(value), "buffer")
        assignment.store(f, module, name, buffer, given.site)
    else:
        assignment.store(f, module, name, value, given.site)
