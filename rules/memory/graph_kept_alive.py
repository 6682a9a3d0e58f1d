from collections.abc import Iterator

from devlint.rule_api import GraphKept, Help, Problem, Repair, Severity, intents, rule


@rule("DEV511", "graph-kept-alive", Severity.WARNING)
def graph_kept_alive(kept: GraphKept) -> Iterator[Problem]:
    """A tensor that needs gradients is summed or kept across steps, so memory grows with each.

    The total, the list, the meter or the buffer holds on to every step's graph; `.cpu()` and `.clone()` do
    not cut it. After `backward` only the graph's nodes are left, in host memory. Without one, as in an
    evaluation that lacks `torch.no_grad()`, each batch's activations stay on the card too.

    A tensor counts if it is a loss that is backpropagated, the result of a model that is trained or put in
    eval mode, or the input of a module with weights that is added to a buffer or a running average. Not
    reported if the total reaches `backward`, is started afresh within the loop, or grows only over the parts
    of one step; nor for a frozen model, or where a caller turns autograd off.

    ## Bad

    ```python
    def train(model, optimizer, loader):
        total = 0.0
        for batch in loader:
            loss = model(batch).mean()
            loss.backward()
            optimizer.step()
            total += loss
        return total / len(loader)
    ```

    ## Good

    ```python
    def train(model, optimizer, loader):
        total = 0.0
        for batch in loader:
            loss = model(batch).mean()
            loss.backward()
            optimizer.step()
            total += loss.detach()
        return total / len(loader)
    ```

    ## Fix

    Unsafe: it adds `.detach()`, though code that devlint does not see may differentiate the total.
    """
    name = f"`{kept.tensor.brief}`" if kept.tensor and kept.tensor.brief != "..." else "this tensor"
    action = "detach it first, with `.detach()`"
    if kept.is_statistic:
        message = f"where {name} needs gradients, this statistic keeps every step's graph, and memory grows"
        help_ = Help(action, ", or update it under `torch.no_grad()`")
    elif kept.is_backpropagated:
        message = f"{name} needs gradients, so this keeps every step's graph, and host memory grows"
        help_ = Help(action, ", or keep its `.item()`")
    else:
        message = f"{name} needs gradients, so this keeps every batch's activations, and memory grows"
        help_ = Help(action, ", or run the loop under `torch.no_grad()`")
    edits = (intents.Wrap(kept.tensor.span, "", ".detach()"),) if kept.tensor else ()
    fix = Repair(action, edits, safe=False) if edits else ()
    yield Problem(kept.site, message, help_, kept.trace, fix)
