"""Find the running statistics that a module updates from its input, which may need gradients."""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model.training import GraphKept
from devlint.summaries.core.scopes import Class
from devlint.summaries.core.values import Derived, Value
from devlint.summaries.flows import attributes
from devlint.summaries.flows.faults import graphs
from devlint.summaries.flows.gradients import Gradients
from devlint.summaries.flows.terms import IN_PLACE, Fault, Store
from devlint.summaries.python import classes
from devlint.summaries.tracking import reach


def faults(gradients: Gradients) -> Iterator[Fault]:
    flow = gradients.flow
    cls, function = flow.own.cls if flow.own else None, flow.function
    if not (cls and function and function.name in flow.program.catalog.names("run_by_call")[:1]):
        return
    if not reach.has_weights(flow.program, cls):  # One without may only ever see data, as a normaliser does.
        return
    parameters: list[Value] = [*flow.parameters.values()]
    for store, _, written in graphs.additions(gradients, parameters[1:2]):
        if store.name == IN_PLACE and type(store.owner) is Derived:
            store = store._replace(owner=store.owner.parts[0], name=store.owner.name)
        if any(each.site is store.site and gradients.is_off(each.context) for each in flow.stores):
            continue  # Its caller can choose to have autograd off.
        is_own = (
            store.owner is flow.own
            and isinstance(store.name, str)
            and gradients.is_off(store.context) is False
        )
        if is_own and _is_statistic(gradients, cls, store) and not _may_be_reset(gradients, cls, store):
            event = GraphKept(site=store.site, trace=store.context.trace, tensor=written, is_statistic=True)
            yield Fault(event, store.site)


def _is_statistic(gradients: Gradients, cls: Class, store: Store) -> bool:
    """A buffer, or a weighted average that the result does not use. Other state may be recurrent."""
    is_registered = type(store.site) is nodes.Call and str(store.name).startswith("<")
    if is_registered or store.name in attributes.buffers(gradients.flow.program, cls):
        return True
    total = store.written
    sides = (total.left, total.right) if type(total) is nodes.Binary and total.operator == "+" else (None,)
    return all(getattr(each, "operator", "") == "*" for each in sides) and store.new not in gradients.returned


def _may_be_reset(gradients: Gradients, cls: Class, store: Store) -> bool:
    writers = attributes.writers(gradients.flow.program, cls, str(store.name))
    others = (each for each in (*writers.setting, *writers.clearing) if each is not store.context.function)
    return any(each.name != classes.CONSTRUCTOR for each in others)
