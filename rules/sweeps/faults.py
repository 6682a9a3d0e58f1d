"""The faults of one sweep, and the one repair that mends them all.

test-tube swallows a trial's exception, so a call that is half mended exits 0 having trained nothing.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Help, NoRepair, Repair, Shape, Site, intents

from ..libraries.test_tube.test_tube import GPU, OLD_GPU, Given, Sweep
from ..literals import is_called_on_parameter
from ..quoting import device_part

if TYPE_CHECKING:
    from devlint.rule_api import Signature

_RENAMES = {
    "gpus": "gpu_ids",
    "nb_trials": "max_nb_trials",
    "max_nb_trials": "nb_trials",
    "nb_workers": "nb_parallel",
}
_OLD_ORDER = "its arguments are in the order of an older release"
_GROUPING = '["0", "1"] runs two trials at a time, and ["0,1"] one trial on both cards'
_AS_STRINGS = "give the ids as a list of strings"


class Fault(Struct, frozen=True):
    message: str
    """It holds no position, so it serves as the problem's kind too."""
    help: Help
    edits: tuple[intents.Intent, ...] | NoRepair
    safe: bool = False
    """The edits follow from the call's own text."""


def repair(sweep: Sweep, advice: str) -> Repair | NoRepair:
    """One fix for all the faults of the call, described from the side of one of them."""
    edits: list[intents.Intent] = []
    # Only wrong arguments make the call itself raise.
    safe = any(argument_faults(sweep)) and _is_in_view(sweep) and not is_called_on_parameter(sweep.site)
    for fault in (*argument_faults(sweep), *id_faults(sweep), *callback_faults(sweep)):
        if isinstance(fault.edits, NoRepair):
            return fault.edits
        edits += fault.edits
        safe &= fault.safe
    return Repair(advice, tuple(dict.fromkeys(edits)), safe)


def _is_in_view(sweep: Sweep) -> bool:
    """With an unseen callback or unseen ids, a mended keyword could turn a crash into a silent failure."""
    if sweep.name != GPU or sweep.method is OLD_GPU:
        return True
    knows_ids = "gpus" not in sweep.given or all(value.type for value in sweep.given["gpus"].values)
    return knows_ids and bool(sweep.callbacks) and not any(each.is_decorated for each in sweep.callbacks)


def argument_faults(sweep: Sweep) -> Iterator[Fault]:
    parameters, call = sweep.method.parameters, sweep.site.span
    usage = Help(f"call it as {sweep.name}({', '.join(parameters)})")
    supplied = set(sweep.given)
    kept_in_place = 0 if sweep.name == GPU else 2
    for name, given in sweep.given.items():
        new = _RENAMES.get(name)
        misplaced = sweep.in_old_order and isinstance(given.at, int) and given.at > kept_in_place
        message = _OLD_ORDER if misplaced else f"it takes no argument `{name}`"
        if name in parameters:
            if misplaced:
                yield Fault(message, usage, (intents.NameArgument(call, given.at, name),))
        elif new in parameters and new not in sweep.given:
            supplied.add(new)
            yield Fault(message, usage, (intents.NameArgument(call, given.at, new),), given.at == name)
        elif name == "nb_workers" and sweep.name == GPU:
            yield Fault(
                message,
                usage,
                (intents.RemoveArgument(call, given.at),),
                given.at == name and _one_worker_for_each_id(sweep, given),
            )
        else:
            yield Fault(message, usage, NoRepair(f"it is not clear what `{name}` should become"))
    required = ["train_function", *sweep.method.required]
    if sweep.is_random_search and "max_nb_trials" in parameters:
        required.append("max_nb_trials")
    for name in required:
        if name not in supplied and not sweep.may_have_more:
            yield Fault(f"`{name}` is missing", usage, NoRepair(f"a value for `{name}` cannot be guessed"))
    for name in sweep.repeated:
        yield Fault(f"`{name}` is given twice", usage, NoRepair("it is not clear which value is meant"))
    if sweep.surplus:
        yield Fault("it is given too many arguments", usage, NoRepair("it is not clear which to drop"))


def _ids(sweep: Sweep) -> Given | None:
    if "gpu_ids" not in sweep.method.parameters:
        return None
    return sweep.given.get("gpu_ids") or sweep.given.get("gpus")


def _one_worker_for_each_id(sweep: Sweep, workers: Given) -> bool:
    ids = _ids(sweep)
    items = _written_items(ids.site) if ids else ()
    return bool(items and workers.site and workers.site.text == str(len(items)))


def _written_items(site: Site | None) -> tuple[Site, ...]:
    """The items of a list or a tuple that is written out, if all are literals."""
    is_display = site is not None and site.text[0] in "[(" and site.text[-1] in "])"
    return site.children if site and is_display and all(item.is_literal for item in site.children) else ()


def id_faults(sweep: Sweep) -> Iterator[Fault]:
    if ids := _ids(sweep):
        yield from islice(filter(None, (_id_fault(ids, value) for value in ids.values)), 1)


def _id_fault(ids: Given, value: Shape) -> Fault | None:
    usage = Help(_AS_STRINGS, f"; {_GROUPING}")
    site = ids.site if len({each.type for each in ids.values}) == 1 else None
    unwritten = NoRepair("the ids are not written out in the call, or can be of several types")
    if value.type == "range" or any(item.type == "int" for item in value.items):
        message = "the GPU ids are integers, so every trial fails and the sweep still exits 0"
        edits = _as_strings(site, value) if site else unwritten
        return Fault(message, usage, edits, site is value.origin and bool(_written_items(site)))
    if value.type == "iterator":
        message = "the GPU ids have no length, which raises TypeError"
        return Fault(message, usage, (intents.Wrap(site.span, "list(", ")"),) if site else unwritten)
    if value.text is not None and "," in value.text:
        shown = device_part(value.text)
        message = f"{shown!r} is taken one character at a time, so one worker gets ',' as its card"
        return Fault(message, usage, _split(site, value.text) if site else unwritten)
    if value.type == "int":
        message = "the GPU ids are one integer, which raises TypeError"
        return Fault(message, usage, NoRepair("it could be a count or a card"))
    if value.complete and not value.items:
        message = "there are no GPU ids, which raises ValueError"
        return Fault(message, usage, NoRepair("the cards cannot be guessed"))
    return None


def _as_strings(site: Site, value: Shape) -> tuple[intents.Intent, ...]:
    if site is not value.origin or not _written_items(site):
        return (intents.Wrap(site.span, "[str(gpu) for gpu in ", "]"),)
    items = zip(site.children, value.items, strict=True)
    return tuple(intents.ReplaceString(at.span, str(item.value)) for at, item in items if item.type == "int")


def _split(site: Site, text: str) -> tuple[intents.Intent, ...]:
    if not site.is_literal:
        return (intents.Wrap(site.span, "", '.split(",")'),)
    return (intents.Replace(site.span, json.dumps(text.replace(",", " ").split())),)


def callback_faults(sweep: Sweep) -> Iterator[Fault]:
    for callback in sweep.callbacks:
        if callback.is_local and sweep.method.pickles and not callback.is_decorated:
            kind = "a lambda" if callback.name == "<lambda>" else "a nested function"
            help_ = "define it at the top level of a module, and bind other arguments with functools.partial"
            yield Fault(
                f"the callback is {kind}, which cannot be pickled",
                Help(help_),
                NoRepair("the callback must be moved"),
            )
        elif sweep.method.passes and not callback.is_decorated:
            yield from _arity_faults(sweep, callback, sweep.method.passes)


def _arity_faults(sweep: Sweep, callback: Signature, passes: int) -> Iterator[Fault]:
    count = passes + callback.given_positional
    positional = [each for each in callback.parameters if each.kind.startswith("positional")]
    keyword_only = [each for each in callback.parameters if each.kind == "keyword-only"]
    filled, rest = positional[:count], [*positional[count:], *keyword_only]
    too_few = len(positional) < count and all(each.kind != "*" for each in callback.parameters)
    clashes = any(each.name in callback.given_keywords for each in filled)
    needs_more = any(each.default is None and each.name not in callback.given_keywords for each in rest)
    if not (too_few or clashes or needs_more):
        return
    second = _second_argument(sweep)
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
        Help(f"let {callback.name} ({callback.site.seen_from(sweep.site)}) take {arguments}"),
        edits,
    )


def _second_argument(sweep: Sweep) -> str:
    if "gpu_ids" in sweep.method.parameters:
        return "gpu_ids"
    return "cluster" if "cluster" in sweep.name else "slot"
