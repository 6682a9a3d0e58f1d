"""The calls of models that build a graph which nothing differentiates."""

import re
from typing import NamedTuple

from devlint.summaries.core.scopes import Class, Function
from devlint.summaries.core.values import (
    FALSE,
    TRUE,
    Const,
    Defined,
    Derived,
    Pending,
    Value,
    constant,
    name_of,
    options_of,
)
from devlint.summaries.flows import terms
from devlint.summaries.flows.gradients import Gradients
from devlint.summaries.flows.terms import Action, Flow
from devlint.summaries.python import classes

_FREEZES = re.compile(r"requires_grad(?:\s*=\s*|_?\((?:[^()\n]*[,=]\s*)?)(?!\s*True|\))|freeze(?![a-z])\w*\(")
_MANAGES_AUTOGRAD = re.compile(r"requires_grad|no_grad|inference_mode|grad_enabled|freeze")
_SWITCHES_OFF = re.compile(r"\n[ \t]*[\w.]*(?:set_grad_enabled\(|(?:no_grad|inference_mode)\(\)\.__enter__)")


class Run(NamedTuple):
    action: Action
    evaluated_at: Pending | None
    """The call that put the model in eval mode."""


def may_be_switched_off(flow: Flow) -> bool:
    """A statement of the file sets the mode for all that follows, or a library calls the function so."""
    is_hook = flow.function and flow.program.catalog.looks_like("runs_without_autograd", flow.function.name)
    return bool(is_hook or _SWITCHES_OFF.search(flow.module.outline.masked))


def idle_runs(gradients: Gradients) -> dict[Value, Run]:
    """A model is known by its `eval()`, or by being trained in the same flow."""
    flow = gradients.flow
    if may_be_switched_off(flow):
        return {}
    sources = (terms.whole(each) for each in gradients.trained)
    trained = {
        bare(flow, each.callee)
        for each in sources
        if type(each) is Pending and gradients.is_call_of("model", each)
    }
    found: dict[Value, Run] = {}
    modes = _modes_when_built(flow)
    for action in flow.actions.values():
        term = action.term
        owner = terms.receiver(term)
        fact = flow.program.catalog.operation_method(f"module.{name_of(term)}") if owner else None
        if owner and fact and fact.does in ("train", "evaluate"):
            is_eval = term.arguments.values == ([] if fact.does == "evaluate" else [FALSE])
            modes[bare(flow, owner)] = term if is_eval else None
        elif (modes or trained) and not action.is_followed:
            model = bare(flow, term.callee)
            is_idle = (modes.get(model) or model in trained) and term not in gradients.differentiated
            if is_idle and gradients.is_off(action.context) is False and not _may_be_frozen(flow, model):
                found[term] = Run(action, modes.get(model))
    # The same line may also be run for a result that is differentiated.
    needed = {flow.actions[each].site for each in gradients.differentiated if each in flow.actions}
    return {
        term: run for term, run in found.items() if run.evaluated_at is None or run.action.site not in needed
    }


def _modes_when_built(flow: Flow) -> dict[Value, Pending | None]:
    """What a constructor puts in eval mode stays so, if no method of the file trains anything."""
    found: dict[Value, Pending | None] = {}
    for other in flow.consulted if ".train(" not in flow.module.outline.masked else ():
        for call in other.evaluations:
            found[model := bare(other, call)] = call
            held = (name for name, value in other.attributes.items() if bare(other, value) == model)
            found.update((Derived("attribute", (flow.own,), str(name)), call) for name in held if flow.own)
    return found


def bare(flow: Flow, value: Value) -> Value:
    """Without its moves and wrappers. The models in one container count as one."""
    catalog = flow.program.catalog
    while True:
        if type(value) is Derived and _stands_for_whole(flow, value):
            value = value.parts[0]
            continue
        if type(value) is not Pending:
            return value
        owner, name = terms.receiver(value), name_of(value)
        fact = catalog.operation(terms.library_name(value.callee))
        if owner and (fact := catalog.operation_method(f"module.{name}") or catalog.operation_method(name)):
            inner = owner if fact.does in ("move", "same", "train", "evaluate") else None
        else:
            inner = value.arguments.get(0) if fact and fact.does == "wrap" else None
        if inner is None:
            return value
        value = inner


def _stands_for_whole(flow: Flow, part: Derived) -> bool:
    """Not so for one of the things that a call returns, such as a model and its tokenizer."""
    if part.operator == "attribute":
        return part.name in ("module", flow.program.catalog.names("run_by_call")[0])
    if part.operator != "item":
        return part.operator == "element"
    return not (type(part.parts[0]) is Pending and type(constant(part.parts[1])) is int)


def freezing(flow: Flow) -> list[Value]:
    """What is told that it needs no gradients."""
    looks_like = flow.program.catalog.looks_like
    named = (each for each in flow.stores if isinstance(each.name, str) and each.new != TRUE)
    found = [each.owner for each in named if looks_like("freezes", f".{each.name}")]
    for action in flow.actions.values():
        owner = terms.receiver(action.term)
        if (
            owner
            and looks_like("freezes", f".{name_of(action.term)}")
            and action.term.arguments.values != [TRUE]
        ):
            found.append(owner)
    return found


def _may_be_frozen(flow: Flow, model: Value) -> bool:
    if model in terms.ancestors(freezing(flow)):
        return True
    options = [bare(flow, each) for _, each in options_of(model) if type(each) is not Const]
    return all(_may_come_frozen(flow, each) for each in options)


def _may_come_frozen(flow: Flow, model: Value) -> bool:
    maker = (
        model.callee.what
        if type(model) is Pending and type(model.callee) is Defined
        else terms.class_of(model)
    )
    if isinstance(maker, Class):
        names = (classes.CONSTRUCTOR, *flow.program.catalog.names("run_by_call"))
        makers = [each for each in classes.methods(flow.program, maker) if each.name in names]
    else:
        makers = [maker] if isinstance(maker, Function) else []
    if any(_MANAGES_AUTOGRAD.search(f"{each.masked} {each.decorators}") for each in makers):
        return True
    return model not in flow.actions and _FREEZES.search(flow.module.outline.masked) is not None


def reads_data(run: Run) -> bool:
    """Each turn gives it another input. Repeated runs on one input are often averaged for a gradient."""
    sources = terms.ancestors(run.action.term.arguments.values)
    looped = (loop.iterable for loop in run.action.context.loops if loop.iterable)
    return any(Derived("element", (each,)) in sources and not _is_count(each) for each in looped)


def _is_count(iterable: Value) -> bool:
    return (
        terms.library_name(iterable) == "builtins.range()"
        and type(iterable) is Pending
        and len(iterable.arguments.values) == 1
    )
