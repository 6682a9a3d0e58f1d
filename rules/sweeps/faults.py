"""The faults of one sweep, and the one repair that mends them all.

test-tube swallows a trial's exception, so a call that is half mended exits 0 having trained nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.rule_api import NoRepair, Repair, Shape, Signature, intents

from ..frameworks.test_tube import GPU, Given, Sweep

_RENAMES = {
    "gpus": "gpu_ids",
    "nb_trials": "max_nb_trials",
    "max_nb_trials": "nb_trials",
    "nb_workers": "nb_parallel",
}


@dataclass(frozen=True)
class Fault:
    message: str
    help: str
    edits: tuple[intents.Intent, ...] | NoRepair
    safe: bool = True


def repair(sweep: Sweep) -> Repair | NoRepair:
    faults = [*argument_faults(sweep), *id_faults(sweep), *callback_faults(sweep)]
    edits: list[intents.Intent] = []
    for fault in faults:
        if isinstance(fault.edits, NoRepair):
            return fault.edits
        edits += fault.edits
    return Repair(
        "mend the call and its callback together",
        tuple(dict.fromkeys(edits)),
        all(fault.safe for fault in faults),
    )


def argument_faults(sweep: Sweep) -> Iterator[Fault]:
    parameters, call = sweep.method.parameters, sweep.site.span
    usage = f"call it as {sweep.name}({', '.join(parameters)})"
    supplied = set(sweep.given)
    for name, given in sweep.given.items():
        new = _RENAMES.get(name)
        misplaced = (
            sweep.in_old_order and isinstance(given.at, int) and given.at > (0 if sweep.name == GPU else 2)
        )
        message = (
            "its arguments are in the order of an older release"
            if misplaced
            else f"it takes no argument `{name}`"
        )
        if name in parameters:
            if misplaced:
                yield Fault(message, usage, (intents.NameArgument(call, given.at, name),))
        elif new in parameters and new not in sweep.given:
            supplied.add(new)
            yield Fault(message, usage, (intents.NameArgument(call, given.at, new),))
        elif name == "nb_workers" and sweep.name == GPU:
            yield Fault(
                message,
                usage,
                (intents.RemoveArgument(call, given.at),),
                _one_worker_for_each_id(sweep, given),
            )
        else:
            yield Fault(message, usage, NoRepair(f"it is not clear what `{name}` should become"))
    required = ("train_function", *sweep.method.required)
    required += ("max_nb_trials",) * (sweep.is_random_search and "max_nb_trials" in parameters)
    for name in () if sweep.may_have_more else (name for name in required if name not in supplied):
        yield Fault(f"`{name}` is missing", usage, NoRepair(f"a value for `{name}` cannot be guessed"))
    for name in sweep.repeated:
        yield Fault(f"`{name}` is given twice", usage, NoRepair("it is not clear which value is meant"))
    if sweep.surplus:
        yield Fault("it is given too many arguments", usage, NoRepair("it is not clear which to drop"))


def _ids(sweep: Sweep) -> Given | None:
    return (
        sweep.given.get("gpu_ids") or sweep.given.get("gpus")
        if "gpu_ids" in sweep.method.parameters
        else None
    )


def _one_worker_for_each_id(sweep: Sweep, workers: Given) -> bool:
    ids = _ids(sweep)
    counts = {len(value.items) if value.complete else None for value in ids.values} if ids else {None}
    return None not in counts and counts == {value.value for value in workers.values}


def id_faults(sweep: Sweep) -> Iterator[Fault]:
    ids = _ids(sweep)
    for value in ids.values if ids else ():
        if ids and (fault := _id_fault(ids, value)):
            yield fault
            return


def _id_fault(ids: Given, value: Shape) -> Fault | None:
    usage = (
        'give a list of strings: ["0", "1"] for two trials at a time, or ["0,1"] for one trial on both cards'
    )
    site, alike = ids.site, len({each.type for each in ids.values}) == 1
    unwritten = NoRepair("the ids are not written out in the call")
    if value.type == "range" or any(item.type == "int" for item in value.items):
        message = "the GPU ids are integers, so every trial fails and the sweep still exits 0"
        if site is None or not alike:
            return Fault(message, usage, unwritten)
        if (
            site is value.origin
            and site.text[0] in "[("
            and all(item.is_literal for item in site.children)
            and site.children
        ):
            numbers = zip(site.children, value.items, strict=True)
            return Fault(
                message,
                usage,
                tuple(
                    intents.ReplaceString(at.span, str(item.value))
                    for at, item in numbers
                    if item.type == "int"
                ),
            )
        return Fault(message, usage, (intents.Wrap(site.span, "[str(gpu) for gpu in ", "]"),))
    if value.type == "iterator":
        return Fault(
            "the GPU ids have no length, which raises TypeError",
            usage,
            (intents.Wrap(site.span, "list(", ")"),) if site and alike else unwritten,
        )
    if value.text is not None and "," in value.text:
        message = f"{value.text!r} is taken one character at a time, so one worker gets ',' as its card"
        return Fault(
            message,
            usage,
            (intents.Wrap(site.span, "", '.split(",")'),) if site and alike else unwritten,
            safe=False,
        )
    if value.type == "int":
        return Fault(
            "the GPU ids are one integer, which raises TypeError",
            usage,
            NoRepair("it could be a count or a card"),
        )
    if value.complete and not value.items:
        return Fault(
            "there are no GPU ids, which raises ValueError", usage, NoRepair("the cards cannot be guessed")
        )
    return None


def callback_faults(sweep: Sweep) -> Iterator[Fault]:
    for callback in sweep.callbacks:
        if callback.is_local and sweep.method.pickles and not callback.is_decorated:
            kind = "a lambda" if callback.name == "<lambda>" else "a nested function"
            help_ = "define it at the top level of a module, and bind other arguments with functools.partial"
            yield Fault(
                f"the callback is {kind}, which cannot be pickled",
                help_,
                NoRepair("the callback must be moved"),
            )
        elif sweep.method.passes and not callback.is_decorated:
            yield from _arity_faults(sweep, callback, sweep.method.passes)


def _arity_faults(sweep: Sweep, callback: Signature, passes: int) -> Iterator[Fault]:
    count = passes + callback.given_positional
    positional = [each for each in callback.parameters if each.kind.startswith("positional")]
    filled, rest = (
        positional[:count],
        [*positional[count:], *(each for each in callback.parameters if each.kind == "keyword-only")],
    )
    too_few = len(positional) < count and all(each.kind != "*" for each in callback.parameters)
    clashes = any(each.name in callback.given_keywords for each in filled)
    needs_more = any(each.default is None and each.name not in callback.given_keywords for each in rest)
    if not (too_few or clashes or needs_more):
        return
    second = (
        "gpu_ids"
        if "gpu_ids" in sweep.method.parameters
        else "cluster"
        if "cluster" in sweep.name
        else "slot"
    )
    arguments = "(params)" if passes == 1 else f"(params, {second})"
    edits: tuple[intents.Intent, ...] | NoRepair = NoRepair("the callback's parameters must be rearranged")
    if (
        len(positional) == count - 1
        and passes == 2
        and not (clashes or needs_more or callback.name == "<lambda>")
    ):
        edits = (intents.AddParameter(callback.site.span, second),)
    yield Fault(
        f"{callback.name} cannot be called as {callback.name}{arguments}, so every trial fails",
        f"let it take {arguments}: see {callback.site.seen_from(sweep.site)}",
        edits,
    )
