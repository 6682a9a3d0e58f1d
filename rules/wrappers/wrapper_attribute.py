import re
from collections.abc import Iterator

from devlint.rule_api import (
    Help,
    NoRepair,
    Problem,
    ReadOnWrapper,
    ReadWithoutWrapper,
    Repair,
    Severity,
    Site,
    Step,
    intents,
    rule,
)


@rule("DEV811", "wrapper-attribute", Severity.ERROR)
def wrapper_attribute(read: ReadOnWrapper | ReadWithoutWrapper) -> Iterator[Problem]:
    """A model's own attribute is read on its wrapper, or `.module` is read where nothing wrapped it.

    `DataParallel` and `DistributedDataParallel` pass on no attribute of the model, so the read raises
    `AttributeError`, often at the first checkpoint. One path is enough: most programs wrap only with several
    cards, and accelerate's `prepare` only with several processes. There is one finding for each wrapped model
    and file, with the other reads in its trace.

    Not reported for a wrapper that forwards reads (`torch.compile`, a subclass with `__getattr__`, or an
    `Accelerator` with a DeepSpeed or FSDP plugin or in a file that imports `deepspeed`), for a frozen model
    that was prepared, or under a test that may ask whether the model is wrapped.

    ## Bad

    ```python
    import torch

    model = torch.nn.Linear(4, 2).cuda()
    model = torch.nn.DataParallel(model)
    print(model.out_features)
    ```

    ## Good

    ```python
    import torch

    model = torch.nn.Linear(4, 2).cuda()
    model = torch.nn.DataParallel(model)
    print(model.module.out_features)
    ```

    ## Fix

    Unsafe: it reads through `.module`, or through `getattr(model, "module", model)` where the model is not
    always wrapped. A method that is called so runs on one card.
    """
    first, wrapper = read.reads[0], read.wrapper
    shown = first.owner.brief if first.owner else "model"
    either = f'getattr({shown}, "{wrapper.holds_in if wrapper else first.name}", {shown})'
    trace = [Step(each.site, f"also reads .{each.name}") for each in read.reads[1:]]
    if isinstance(read, ReadOnWrapper):
        inner = read.wrapper.holds_in
        when = " when it runs in several processes" if read.wrapper.prepared_by else ""
        why = f"the model is in a {read.wrapper.name}, which has no `{first.name}`"
        way = f"{shown}.{inner}" if read.is_always_wrapped else either
        action = f"read it on the model inside: `{way}.{first.name}`"
        made = "wraps the model" + when
        edits = [
            intents.Wrap(each.owner.span, "", f".{inner}")
            if read.is_always_wrapped and each.owner
            else _either_way(each.owner, each.owner, inner)
            for each in read.reads
        ]
    else:
        when = " when it runs in one process" if wrapper and wrapper.prepared_by else ""
        state = f"is not always in a {wrapper.name}" if wrapper and not when else "is not wrapped"
        why = f"the model {state}, and has no `{first.name}` itself"
        action = f"take it out only if it is wrapped: `{either}`" if wrapper else f"drop `.{first.name}`"
        made = "wraps the model only on some paths"
        edits = [
            intents.Replace(each.site.span, each.owner.text)
            if each.owner and not wrapper
            else _either_way(each.site, each.owner, each.name)
            for each in read.reads
        ]
    fix: Repair | NoRepair = NoRepair("the model's expression cannot be repeated there")
    if all(edits):
        fix = Repair(action, tuple(filter(None, edits)), False)
    message = f"this raises AttributeError{when}: {why}"
    cause = [Step(wrapper.site, made)] if wrapper else []
    yield Problem(read.site, message, Help(action), (*cause, *read.trace, *trace), fix, kind=first.name)


def _either_way(replaced: Site | None, model: Site | None, inner: str) -> intents.Replace | None:
    if replaced is None or model is None or re.search(r"[(\n]", model.text):
        return None
    statement = model.piece.text(model.statement)
    # Before Python 3.12, a field of an f-string cannot hold that string's quote.
    free = [each for each in "\"'" if not re.search(rf"(?i)\b(?:f|rf|fr){each}", statement)]
    text = f"getattr({model.text}, {free[0]}{inner}{free[0]}, {model.text})" if free else ""
    return intents.Replace(replaced.span, text) if text else None
