from collections.abc import Iterator

from devlint.rule_api import Help, MoveDiscarded, NoRepair, Problem, Repair, Severity, Step, intents, rule


@rule("DEV702", "move-discarded", Severity.ERROR)
def move_discarded(move: MoveDiscarded) -> Iterator[Problem]:
    """A tensor's `.to()`, `.cuda()` or `.cpu()` is a statement of its own, so nothing moves.

    These return a copy. Only modules and a tokenizer's output move in place. A bare call is reported if the
    tensor is used later, unless it is known to be there already. What then fails is not reported.

    ## Bad

    ```python
    import torch

    model = torch.nn.Linear(4, 2).cuda()
    rows = torch.ones(3, 4)
    rows.cuda()
    print(model(rows))
    ```

    ## Good

    ```python
    import torch

    model = torch.nn.Linear(4, 2).cuda()
    rows = torch.ones(3, 4)
    rows = rows.cuda()
    print(model(rows))
    ```

    ## Fix

    Unsafe: it assigns the copy to the tensor's name. A parameter or a tensor that others share needs more.
    """
    name = move.tensor.text
    is_target = "\n" not in name and not name.endswith(")")
    shown = move.tensor.brief
    action = f"assign it: `{shown} = {shown}.{move.method}(...)`" if is_target else "assign the result"
    fix: Repair | NoRepair = NoRepair("the tensor has no name")
    if is_target:
        fix = Repair(action, (intents.Wrap(move.site.span, f"{name} = ", ""),), False)
    message = f".{move.method}() returns a moved copy, which is dropped: the tensor stays where it was"
    trace = (Step(move.used_at, "uses the tensor that was not moved"),)
    yield Problem(move.site, message, Help(action), trace, fix, kind="dropped")
