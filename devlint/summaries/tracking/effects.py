"""Apply the `[[training]]` facts: make the tracked objects, and note what is done with them."""

import sys
from typing import TYPE_CHECKING

from devlint.facts.names import top_level
from devlint.ir import nodes
from devlint.model.facts import RankFact, TrainingFact
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Const,
    Instance,
    Library,
    Unknown,
    Value,
    constant,
    name_of,
    usual,
    wholes,
)
from devlint.summaries.python import access, calls, classes
from devlint.summaries.tensors import moves, places
from devlint.summaries.tracking import objects, wrapping
from devlint.summaries.tracking.objects import (
    Batches,
    LibraryModel,
    Loaded,
    Optimizer,
    Output,
    Sampler,
    StateDict,
    Weights,
    Wrapped,
)

if TYPE_CHECKING:
    from devlint.summaries.tracking.tracker import Tracker

TO_CARD = "to a card"
LENIENT = "lenient"
KEEP_RECEIVER = ("same", "train", "evaluate")
_ONLY_READ = ("builtins.", "inspect.", "logging.", "math.", "os.", "pprint.", "time.", "warnings.")


def _note_read(
    t: "Tracker", f: Frame, verb: objects.Verb, owner: Value, name: str, site: Site | None
) -> None:
    read = site.callee if type(site) is nodes.Call else site
    if type(read) is nodes.Attribute and read.name == name:
        t.note(f, verb, owner, read, name, written=read.owner)
    elif site:
        t.note(f, verb, owner, site, name)


def attribute(t: "Tracker", f: Frame, owner: Value, name: str, site: Site | None) -> Value | None:
    """After a read that fails, the program goes on as if it were mended."""
    if type(owner) is Wrapped:
        if name == owner.fact.holds_in:
            return guards.narrowed(owner.inner, f.path)
        if wrapping.is_own(f, owner, name) and not wrapping.holds_model(f, name):
            return None
        # What prepares a model may also compile it, which puts another wrapper around this one.
        if not (wrapping.forwards(f, owner) or (owner.prepared_by and wrapping.holds_model(f, name))):
            _note_read(t, f, "miss", owner, name, site)
        return access.attribute(f, owner.inner, name, site)
    if wrapping.holds_model(f, name):
        _note_read(t, f, "take out", owner, name, site)
        return owner if wrapping.is_surely_bare(t, owner) else None
    if type(owner) is Batches and name in f.catalog.training_attributes("loader"):
        return owner
    if site:
        _note_look(t, f, owner, name, site)
    if f.catalog.looks_like("drops_graph", f".{name}") and Output in map(type, objects.ingredients([owner])):
        return Unknown(name)
    return None


def _note_look(t: "Tracker", f: Frame, owner: Value, name: str, site: Site) -> None:
    if type(owner) is Optimizer and name in ("__dict__", *f.catalog.training_attributes("optimizer")):
        t.note(f, "look inside", owner, site)


def assigned(t: "Tracker", f: Frame, owner: Value, name: str, value: Value, site: Site) -> None:
    _note_look(t, f, owner, name, site)
    if type(owner) is Wrapped or wrapping.holds_model(f, name):
        t.note(f, "assign", owner, site, name)
    if name in f.catalog.training_attributes("freeze"):
        _freeze(t, f, owner, value, site)
    if type(owner) is Sampler or type(owner) is Batches:
        t.note(f, "escape", getattr(owner, "sampler", owner), site)


def _freeze(t: "Tracker", f: Frame, target: Value, flag: Value, site: Site) -> None:
    models = [each.model for each in objects.ingredients([target]) if type(each) is Weights] or [target]
    for model in (each for found in models for each in objects.bare(found)):
        t.note(f, "thaw" if flag == TRUE else "freeze", model, site)


def output(t: "Tracker", f: Frame, callee: Value, site: Site) -> Output | None:
    """What stands for the result, if this runs all or part of the model inside a wrapper."""
    for each in wholes(callee) if t.keeps_gradients else ():
        if any(wrapper.fact.averages for wrapper in t.wrappers.get(each, ())):
            return t.computing or Output(each, t.now(f, site))
    return None


def call_method(t: "Tracker", f: Frame, receiver: Value, name: str, given: Arguments) -> Value:
    """One that the project does not define."""
    catalog = f.catalog
    is_run = name in ("__call__", *catalog.names("run_by_call")[:1])
    if type(receiver) is Wrapped and not is_run and not wrapping.is_own(f, receiver, name):
        if receiver.cls and classes.method(f.program, receiver.cls, name):
            return t.unseen(f, given, name, receiver)
        if name != receiver.fact.holds_in:
            attribute(t, f, receiver, name, given.site)
            return calls.call_method(f, guards.narrowed(receiver.inner, f.path), name, given)
    if wrapping.holds_model(f, name):
        return calls.call(f, attribute(t, f, receiver, name, given.site) or Unknown(name), given)
    if type(receiver) is Wrapped and is_run:
        return _run_wrapper(t, f, receiver, given)
    owner = getattr(getattr(getattr(given.site, "callee", None), "owner", None), "name", "")
    fact = catalog.training_method(f"{owner}.{name}") or catalog.training_method(name)
    if fact and (made := _apply(t, f, fact, receiver, given)):
        return made
    if (rank := catalog.rank_method(name)) and (made := _transfer(t, f, rank, receiver, given)):
        return made
    if made := _autograd(t, f, f".{name}", [receiver, *given.values], given.site):
        return made
    if moves.is_move(f.program, name):
        return _move(t, f, receiver, name, given)
    if (usage := catalog.operation_method(f"module.{name}")) and usage.does in KEEP_RECEIVER:
        return receiver
    if type(wholes(receiver)[-1]) in (Loaded, StateDict):
        if name == "get" and given.positional:
            return access.item(f, receiver, given.positional[0], None)
        t.note(f, "edit", wholes(receiver)[-1], given.site)
    if type(receiver) is Batches and name in ("next", "__next__"):
        t.note(f, "draw", receiver.sampler, given.site)
    if made := _optimizer(t, f, None, given):
        return made
    if type(receiver) is Instance and not t.is_model(receiver):
        t.unseen(f, given, name, receiver)
    called = name_of(receiver) if is_run else name
    made = objects.result(
        called, [t.unseen(f, given, called), receiver, output(t, f, receiver, given.site) or NONE]
    )
    if names_device(f, given) or not (is_run or name[:1].isupper()):
        t.note(f, "escape", made, given.site, objects.MAY_BE_PLACED)
    return made


def _autograd(t: "Tracker", f: Frame, name: str, inputs: list[Value], site: Site) -> Value | None:
    looks_like = f.catalog.looks_like
    if looks_like("turns_off_autograd", name):
        t.keeps_gradients = False
    elif looks_like("sets_autograd", name):
        t.keeps_gradients = not inputs or inputs[0] == TRUE
    elif looks_like("differentiates", name) and name.endswith("backward"):  # `grad` fills no `.grad`.
        t.note(f, "backward", objects.result("", inputs), site)
    elif not (looks_like("drops_graph", name) and Output in map(type, objects.ingredients(inputs))):
        return None
    return Unknown()


def _run_wrapper(t: "Tracker", f: Frame, wrapper: Wrapped, given: Arguments) -> Value:
    t.note(f, "run", wrapper, given.site)
    if wrapper.fact.forwards:
        return calls.call(f, guards.narrowed(wrapper.inner, f.path), given)
    return t.unseen(f, given, "")


def _move(t: "Tracker", f: Frame, receiver: Value, name: str, given: Arguments) -> Value:
    fact = f.catalog.operation_method(name)
    device = given.unless_none(fact.device) if fact else None
    if fact and (fact.to or (device and not moves.is_data_type(f, device))):
        blank = Frame(f.program, f.scope)  # The conditions of the path do not matter, and are slow to read.
        is_host = all(
            places.is_host(moves.place_named(blank, each, given.site, "", fact.to))
            for each in objects.alternatives(device or NONE)
        )
        is_named = fact.to or (fact.device and fact.device.keyword == "device")
        for each in objects.bare(receiver):
            t.note(f, "move", each, given.site, TO_CARD if is_named and not is_host else "")
    return receiver


def names_device(f: Frame, given: Arguments) -> bool:
    words = [*given.keywords, *map(name_of, given.values), *(str(constant(each)) for each in given.values)]
    return any(f.catalog.has_word("machine_test", each) for each in words)


def call_library(t: "Tracker", f: Frame, callee: Library, given: Arguments) -> Value:
    catalog, name = f.catalog, callee.name
    last = name.rpartition(".")[2]
    fact = catalog.training(name) or (catalog.training_method(last) if "()." in name else None)
    if fact and (made := _apply(t, f, fact, callee, given)):
        return made
    rank = catalog.rank(name) or (catalog.rank_method(last) if "()." in name else None)
    if rank and (made := _transfer(t, f, rank, callee, given)):
        return made
    if made := _autograd(t, f, f".{last}" if "()." in name else name, given.values, given.site):
        return made
    for call in catalog.calls(name):
        if call.returns is not None:
            return Const(call.returns)
        if call.returns_card_count:
            return t.unknown(name, "gpus")
    if not given.values and last.startswith(("is_", "get_")):
        return t.unknown(name, name)
    operation = catalog.operation(name)
    if operation and operation.does == "same" and given.positional:
        return given.positional[0]
    if operation and operation.does in ("layer", "chain") and operation.has_weights:
        made = LibraryModel(
            name if operation.does == "layer" else given.site, operation.checkpoint is not None
        )
        t.note(f, "make", made, given.site)
        is_plain_call = not given.double_star and operation.checkpoint is None
        if (
            names_device(f, given)
            or not is_plain_call
            or any(map(t.is_model, t.held(f, given.values))) > (operation.does == "chain")
        ):
            t.note(f, "escape", made, given.site, objects.MAY_BE_PLACED)
        for child in filter(t.is_model, given.positional):
            t.note(f, "make", child, given.site, other=made)
        return made
    if name.startswith(_ONLY_READ):
        return objects.result(last, given.values)
    if last[:1].isupper() and (optimizer := _optimizer(t, f, None, given)):
        return optimizer
    made = t.unseen(f, given, last)
    if objects.ingredients([made]) or not (catalog.knows(top_level(name)) and last[:1].isupper()):
        if names_device(f, given) or top_level(name) in sys.stdlib_module_names or rank:
            t.note(f, "escape", made, given.site, objects.MAY_BE_PLACED)
        return made
    return Library(f"{name}()", given.keywords)


def _optimizer(t: "Tracker", f: Frame, fact: TrainingFact | None, given: Arguments) -> Value | None:
    """Without a fact, the callee is unknown, and is one only if it is later used as one."""
    found = objects.ingredients(given.values[:1])
    found = objects.ingredients([given.keywords["params"]]) if "params" in given.keywords else found
    if not found or not all(type(each) is Weights for each in found):
        return None
    if fact is None and not (given.keywords or given.double_star):
        return None
    has_state = True
    if fact and fact.needs and not given.double_star:
        has_state = constant(given.at(fact.needs) or Const(0)) != 0
    models = [model for each in found if type(each) is Weights for model in objects.bare(each.model)]
    made = Optimizer(tuple(models), has_state, bool(fact and fact.starts_with_state))
    t.note(f, "make", made, given.site)
    return made


def _apply(t: "Tracker", f: Frame, fact: TrainingFact, receiver: Value, given: Arguments) -> Value | None:
    site, taken = given.site, given.at(fact.takes)
    match fact.does:
        case "wrap":
            return wrapping.wrap(t, f, fact, given)
        case "prepare":
            return wrapping.prepare(t, f, fact, receiver, given)
        case "unwrap" if taken:
            for each in objects.bare(taken):
                t.note(f, "use as model", each, site)
            return guards.narrowed(guards.mapped(taken, wrapping.unwrapped), f.path)
        case "weights":
            for each in objects.bare(receiver):
                t.note(f, "use as model", each, site)
            return Weights(receiver)
        case "freeze":
            _freeze(t, f, receiver, taken or TRUE, site)
            return receiver
        case "state dict" if type(receiver) is Optimizer:
            t.note(f, "look inside", receiver, site)  # It holds the optimizer's own dicts.
            return Unknown()
        case "state dict":
            is_usual = given.keywords.keys().isdisjoint(("prefix", "destination")) and not given.positional
            return StateDict(receiver, t.now(f, site)) if is_usual else Unknown()
        case "reduce":
            for each in objects.ingredients(given.values):
                t.note(f, "reduce", each, site)
            return Unknown()
        case "sampler" if _may_shuffle(fact, given):
            made = Sampler(t.now(f, site), taken, given.at(fact.seed))
            t.note(f, "make", made, site)
            return made
        case "loader":
            return _loader(t, f, given)
        case "set epoch":
            t.note(
                f, "set epoch", receiver.sampler if type(receiver) is Batches else receiver, site, other=taken
            )
            return NONE
        case "optimizer":
            return _optimizer(t, f, fact, given)
        case "step":
            stepped: list[Value] = [
                each for each in objects.ingredients(given.values) if type(each) is Optimizer
            ]
            for each in stepped or [receiver] * (not given.positional):
                t.note(f, "step", each, site)
            return Unknown()
    return None


def _may_shuffle(fact: TrainingFact, given: Arguments) -> bool:
    flag = given.at(fact.needs) or TRUE
    is_off = all(usual(each) is not None and not usual(each) for each in objects.alternatives(flag))
    return not (given.star or given.double_star or is_off)


def _loader(t: "Tracker", f: Frame, given: Arguments) -> Value:
    def of(each: Value) -> Value:
        return Batches(getattr(each, "sampler", each)) if isinstance(each, (Sampler, Batches)) else Unknown()

    values = [*given.values, *getattr(given.double_star, "values", ())]
    found = (
        each for each in values if {Sampler, Batches}.intersection(map(type, objects.alternatives(each)))
    )
    return guards.mapped(next(found, NONE), of)


def _transfer(t: "Tracker", f: Frame, fact: RankFact, receiver: Value, given: Arguments) -> Value | None:
    value, file = given.at(fact.tensor), given.at(fact.file)
    if fact.does == "load":
        return Loaded(file or Unknown())
    elif fact.does == "save" and value:
        t.note(f, "save", value, given.site, other=file)
    elif fact.does == "restore" and value and fact.tensor:
        is_strict = given.get(1, "strict") in (None, TRUE)
        written = given.site_of(fact.tensor.position, fact.tensor.keyword)
        if given.get(2, "assign") not in (None, FALSE):
            t.note(f, "escape", receiver, given.site, objects.MAY_BE_PLACED)
        t.note(f, "restore", receiver, given.site, "" if is_strict else LENIENT, value, written)
    else:
        return None
    return Unknown()
