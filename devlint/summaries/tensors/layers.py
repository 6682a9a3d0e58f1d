"""Build and call a library's layers, containers and wrappers."""

import re
from functools import partial

from msgspec.structs import replace

from devlint.model.facts import OperationFact
from devlint.model.placements import CUDA
from devlint.model.sites import Site
from devlint.summaries.collectives import entering
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import Given
from devlint.summaries.core.values import (
    NONE,
    Arguments,
    Const,
    Entries,
    Instance,
    Items,
    Layer,
    Place,
    Tensor,
    Unknown,
    Value,
    is_plain,
    new_key,
    usual,
)
from devlint.summaries.python import access, assignment, calls, classes, natives
from devlint.summaries.tensors import beliefs, hooks, meetings, modules, moves, operations, places, types

_WORD = re.compile(r"[a-z0-9]+")
_GROWS = ("append", "extend", "insert", "update")


def has_weights(layer: Layer) -> bool:
    return layer.fact.has_weights or layer.content is not None


def build(f: Frame, fact: OperationFact, name: str, given: Arguments) -> Value:
    if fact.does == "wrap":
        return _wrapper(f, fact, name, given)
    identity = new_key()
    place = moves.default_place(f, given.site, "makes a layer")
    tensors = [each for each in given.values if type(each) is Tensor]
    content = None
    if fact.does == "layer" and not fact.has_weights:  # A loss keeps the weights that it is given.
        content = next((each for each in tensors if each.dims), None)
        place = content.place if content else None
    elif device := given.unless_none(fact.device) or given.keywords.get("device"):
        if device != NONE:
            place = moves.place_named(f, device, given.site, "makes a layer")
            is_one_device = place is not None and (place.kind == "card" or "device" in given.keywords)
            place = place if is_one_device else None
    elif fact.does == "layer" and (given.double_star or tensors):
        place = None
    saved = given.get(fact.checkpoint.position, fact.checkpoint.keyword) if fact.checkpoint else None
    if saved and place and place.is_default:
        is_placed = names_placed_checkpoint(f, saved)
        place = None if is_placed else replace(place, data=saved if saved.is_symbolic else None)
    made = Layer(
        fact,
        place and replace(place, weights=identity, is_made=place.is_made and not fact.has_weights),
        identity,
        content,
    )
    if fact.does == "layer":
        modules.adopt(f, made, [each for each in given.values if type(each) is not Tensor])
        is_plain_call = len(given.positional) < 5 and "track_running_stats" not in given.keywords
        made.has_buffers = is_plain_call and f.catalog.looks_like("has_buffers", name)
        return made
    return replace(made, content=_children(f, made, given)) if fact.does == "chain" or fact.holds else made


def names_placed_checkpoint(f: Frame, name: Value) -> bool:
    """A quantised checkpoint may load onto a card, and only a word of its name shows that."""
    texts = (text for each in guards.leaves(name) if isinstance(text := usual(each), str))
    words = (word for text in texts for word in _WORD.findall(text.lower()))
    return any(f.catalog.looks_like("placed_checkpoint", each) for each in words)


def _children(f: Frame, container: Layer, given: Arguments) -> Value:
    first = given.get(0, "modules") or Items(())
    if type(first) is Entries:
        known = dict(zip(first.known, contained(f, container, list(first.known.values())), strict=True))
        return Entries(known, first.rest and contained(f, container, [first.rest])[0])
    if container.fact.does == "chain":
        more = [access.element(f, given.star, given.site)] if given.star else []
        return Items(tuple(contained(f, container, [*given.positional, *more])), not more)
    if type(first) is Items:
        return Items(tuple(contained(f, container, list(first.values))), first.is_complete)
    return Items(tuple(contained(f, container, [access.element(f, first, given.site)])), False)


def contained(f: Frame, container: Layer, values: list[Value]) -> list[Value]:
    """A container makes parameters of the tensors that it is given."""
    modules.adopt(f, container, values)
    own = places.as_part(places.of_module(f, container))
    return [Tensor(own, each.dims, "parameter") if type(each) is Tensor else each for each in values]


def filled(f: Frame, container: Layer) -> Layer:
    """A container of a summary, once a call has shown what its children are."""
    if container.content is None or container.fact.does not in ("chain", "contain"):
        return container
    own = places.as_part(places.of_module(f, container))
    modules.adopt(f, container, [container.content])
    return replace(container, content=places.rewritten(container.content, lambda each: own))


def _wrapper(f: Frame, fact: OperationFact, name: str, given: Arguments) -> Value:
    model = given.get(0, "module") or given.get(0, "model")
    if model is None or is_plain(model):
        return model or Unknown()
    if fact.to == CUDA:  # It moves the model if there is one card, and needs it there if there are more.
        place = moves.new_place(f, "card", given.site, "puts the model")
        is_sure = not f.path  # Under a test for several cards, it moves nothing.
        model = (
            f.each(model, lambda each: moves.move(f, each, place, Arguments(given.site)))
            if is_sure
            else places.moved(model, place)
        )
    is_given = bool(fact.device) and bool(given.double_star or given.unless_none(fact.device))
    made = Layer(fact, None, new_key(), model, moves_inputs=fact.to == CUDA or is_given)
    made.sends_buffers = entering.may_send_buffers(f, name, given)
    return made


def has_buffers(f: Frame, value: Value) -> bool:
    for each in places.holders_in(value):
        if type(each) is Layer and (each.has_buffers or (each.content and has_buffers(f, each.content))):
            return True
        if type(each) is Instance:
            attributes = classes.built(f.program, each.cls)
            if any(modules.is_buffer(attributes, str(n)) or has_buffers(f, v) for n, v in attributes.items()):
                return True
    return False


def attribute(f: Frame, layer: Layer, name: str, site: Site | None) -> Value:
    if layer.fact.does == "wrap" and layer.content:
        return (
            layer.content if name in layer.fact.attributes else access.attribute(f, layer.content, name, site)
        )
    if type(layer.content) is Entries and name in layer.content.known:
        return layer.content.known[name]
    if name == "device":
        return operations.device_of(f, layer)
    if any(each.gives == "nothing" for each in f.catalog.operation_attribute(name)):
        return Unknown(name, "number")
    if layer.fact.does == "layer" and name.partition("_")[0] == "weight":
        name = "weight"
    found = modules.weight(f, layer, name) if has_weights(layer) else None
    is_run = name in ("__call__", *f.catalog.names("run_by_call"))
    return found or (layer if is_run else modules.child(f, replace(layer, content=None), Unknown()))


def method(f: Frame, layer: Layer, name: str, given: Arguments, written: Site | None) -> Value | None:
    if name in f.catalog.names("run_by_call") or name in layer.fact.run_by:
        result = call(f, layer, given, written)
        is_unsure = type(result) is Tensor and name in layer.fact.run_by
        return Tensor(result.place, 0, "unsure") if type(result) is Tensor and is_unsure else result
    if name in layer.fact.follows_input_in:
        first = next(iter(_inputs(f, layer.fact, given)), None)
        tensor = places.as_tensor(f, first.value) if first else None
        return Tensor(places.fixed(tensor.place) if tensor else None, 0, "unsure")
    if layer.content is None or layer.fact.does == "layer":
        return None
    if layer.fact.does == "wrap":
        is_of_module = f.catalog.operation_method(f"module.{name}") is not None
        result = calls.call_method(f, layer.content, name, given)
        return layer if is_of_module and result == layer.content else result
    if name in _GROWS and given.positional:
        last = given.positional[-1]
        more = last if name in ("append", "insert") else access.item(f, last, Unknown(), None)
        assignment.rebind(f, written, grown := modules.extended(f, layer, [more]), given.site)
        return grown
    return natives.method(f, layer.content, name, given, None) if name in ("items", "values") else None


def with_inputs_on(given: Arguments, place: Place | None) -> Arguments:
    return replace(
        given,
        positional=[places.moved(each, place) for each in given.positional],
        keywords={name: places.moved(each, place) for name, each in given.keywords.items()},
        star=given.star and places.moved(given.star, place),
        double_star=given.double_star and places.moved(given.double_star, place),
    )


def call(f: Frame, layer: Layer, given: Arguments, written: Site | None = None) -> Value:
    return hooks.around(f, layer, given, lambda inputs: _run(f, layer, inputs, written))


def _run(f: Frame, layer: Layer, given: Arguments, written: Site | None) -> Value:
    fact = layer.fact
    if fact.does == "layer":
        return _call_layer(f, layer, fact, given, written)
    if fact.does == "wrap" and layer.content:
        if layer.sends_buffers and has_buffers(f, layer.content):
            entering.forward(f, given.site)
        if layer.moves_inputs:
            given = with_inputs_on(
                given, moves.new_place(f, "card", given.site, "the wrapper puts its inputs")
            )
        return calls.call(f, layer.content, given)
    if fact.does == "chain" and isinstance(layer.content, (Items, Entries)) and given.positional:
        return _call_chain(f, layer.content, given)
    return call_unseen(f, layer, given)


def _call_chain(f: Frame, children: Items | Entries, given: Arguments) -> Value:
    """Where the order is not known, an unknown layer may come first, and move what passes through."""
    is_whole = children.is_complete if isinstance(children, Items) else children.rest is None
    found = [each for child in children.values for each in places.holders_in(child)]
    if not found or not (is_whole or all(types.is_module(f, each) for each in found)):
        return beliefs.result(f, Unknown(), given, is_layer=True)
    value = given.positional[0]
    for child in children.values:
        value = calls.call(f, child, Arguments(given.site, [value], sites=given.sites))
    return value


def _inputs(f: Frame, fact: OperationFact, given: Arguments) -> list[Given]:
    inputs = [Given(each, given.sites.get(at)) for at, each in enumerate(given.positional[: fact.operands])]
    named = [name for name in given.keywords if name in fact.only or not (fact.only or fact.operands)]
    inputs += [Given(given.keywords[name], given.sites.get(name)) for name in named]
    if given.double_star and fact.only and not given.positional:
        first = access.item(f, given.double_star, Const(fact.only[0]), None)
        inputs.append(Given(first, given.sites.get("**")))
    return inputs


def _call_layer(f: Frame, layer: Value, fact: OperationFact, given: Arguments, written: Site | None) -> Value:
    inputs = _inputs(f, fact, given)
    if not fact.has_weights and len(inputs) > 1:
        inputs = [replace(each, value=types.not_scalar(each.value)) for each in inputs]
    callee = written or next(iter(given.site.children), None)
    own = [Given(layer, callee)] if type(layer) is not Layer or has_weights(layer) else []
    own += [Given(part) for name in fact.parts if (part := f.state.get((layer, name)))]
    if inputs:
        places.note_tensor(f, inputs[0].value)
    met = list(inputs)
    if inputs and own and fact.has_weights and fact.dims != "same":  # No scalar crosses into such a layer.
        met[0] = replace(inputs[0], value=guards.mapped(inputs[0].value, _with_dimension))
    meetings.meet(f, [*own, *met], given.site, scalars_cross=fact.scalars_cross)
    weights = places.as_tensor(f, layer) if own else None

    def result(tensors: list[Tensor]) -> Value:
        dims = types.given_operand(fact, tensors[0].dims if tensors else 0)
        candidates = [weights] if weights and weights.place else tensors
        place = places.deciding(f, candidates).place if candidates else None
        return Tensor(places.fixed(place), dims, types.form_of(fact), in_tuple=fact.in_tuple)

    return operations.on_each(f, [each.value for each in inputs], result)


def _with_dimension(value: Value) -> Value:
    return replace(value, dims=1) if type(value) is Tensor and not value.dims else value


def call_unseen(f: Frame, callee: Value, given: Arguments) -> Value:
    """A call of something whose code is not seen, which may be a layer."""
    cls = access.class_of(callee)
    for name in classes.lineage(f.program, cls).libraries if cls else ():
        if (fact := f.catalog.operation(name)) and fact.does == "layer" and fact.has_weights:
            return hooks.around(f, callee, given, partial(_call_layer, f, callee, fact, written=None))
    if made := beliefs.tokens(f, callee, given):
        return made
    beliefs.check_call(f, callee, given)
    calls.unseen(f, given)
    return beliefs.result(f, callee, given, is_layer=types.is_module(f, callee))
