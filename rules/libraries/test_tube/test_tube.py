"""test-tube's sweeps, by release.

Read in argparse_hopt.py and hpc.py from 0.6.6 to 0.7.5; run on 0.7.5 and 0.6.7.4.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Event, Shape, Site, Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall, Signature


class Method(Struct, frozen=True):
    required: tuple[str, ...]
    optional: tuple[str, ...]
    passes: int | None
    """How many arguments the callback gets."""
    pickles: bool = True

    @property
    def parameters(self) -> tuple[str, ...]:
        return "train_function", *self.required, *self.optional


GPU = "optimize_parallel_gpu"
OLD_GPU = Method(("nb_trials", "gpu_ids"), ("nb_workers",), 1)
_CLUSTER = (
    ("<0.7.1", Method(("nb_trials", "job_name"), ("job_display_name",), None, False)),
    ("<0.7.5", Method(("nb_trials", "job_name"), ("enable_auto_resubmit", "job_display_name"), None, False)),
    ("", Method(("nb_trials", "job_name"), ("enable_auto_resubmit", "job_display_name"), 2, False)),
)
_METHODS: dict[str, tuple[tuple[str, Method], ...]] = {
    GPU: (("<0.6.7.5", OLD_GPU), ("", Method(("gpu_ids",), ("max_nb_trials",), 2))),
    "optimize_trials_parallel_gpu": (
        ("<0.6.7.5", Method(("nb_trials", "trials", "gpu_ids"), ("nb_workers",), 1)),
        ("", Method(("nb_trials", "trials", "gpu_ids"), ("nb_workers",), 2)),
    ),
    "optimize_parallel_cpu": (("", Method(("nb_trials",), ("nb_workers",), 1)),),
    "optimize_parallel": (("", Method(("nb_trials",), ("nb_parallel",), 2, False)),),
    "optimize_parallel_cluster_gpu": _CLUSTER,
    "optimize_parallel_cluster_cpu": _CLUSTER,
}


class Given(Struct, frozen=True):
    """One argument of the call."""

    at: int | str
    values: tuple[Shape, ...]
    site: Site | None


@dataclass(eq=False, kw_only=True)
class Sweep(Event):
    name: str
    method: Method
    given: dict[str, Given] = field(default_factory=dict)
    """By the name that the caller meant, which the method may not have."""
    surplus: int = 0
    """Positional arguments that have no parameter."""
    repeated: list[str] = field(default_factory=list)
    in_old_order: bool = False
    may_have_more: bool = False
    is_random_search: bool = False
    callbacks: tuple[Signature, ...] = ()


@model(methods=tuple(_METHODS), triggers=(Trigger(tuple(_METHODS)),))
def sweep(call: LibraryCall) -> None:
    method = next(each for releases, each in _METHODS[call.method] if call.release_is("test_tube", releases))
    arguments = call.arguments
    event = Sweep(site=call.site, trace=call.trace(), name=call.method, method=method)
    event.may_have_more = arguments.more_keywords or arguments.more_positional
    event.in_old_order = _in_old_order(call, method)
    older = OLD_GPU if call.method == GPU else _CLUSTER[0][1]
    names = (older if event.in_old_order else method).parameters
    event.surplus = max(0, len(arguments.positional) - len(names))
    places: list[tuple[str, int | str, Value]] = [
        *(
            (name, at, value)
            for at, (name, value) in enumerate(zip(names, arguments.positional, strict=False))
        ),
        *((name, name, value) for name, value in arguments.keywords.items()),
    ]
    for name, at, value in places:
        event.repeated += [name] * (name in event.given)
        event.given[name] = Given(at, call.shapes(value), arguments.sites.get(at))
    parser = call.built_with(call.receiver, "HyperOptArgumentParser")
    event.is_random_search = (
        parser is not None and call.constant(parser.get(0, "strategy")) == "random_search"
    )
    callback = call.get(0, "train_function")
    event.callbacks = tuple(filter(None, map(call.signature, call.cases(callback))))
    call.emit(event)
    if callback is not None and "cluster" in call.method:
        call.run_elsewhere(lambda: call.call(callback))
    elif callback is not None:
        call.fork(f"{call.method}()", lambda: call.call(callback), "test-tube's sweeps work only with fork")


def _in_old_order(call: LibraryCall, method: Method) -> bool:
    positional = call.arguments.positional
    types = [{shape.type for shape in call.shapes(value)} for value in positional]
    if "enable_auto_resubmit" in method.optional:
        return len(positional) == 4 and types[3] == {"str"}
    if call.method != GPU or method is OLD_GPU or len(positional) < 2:
        return False
    count_first = "int" in types[1] and (len(positional) > 2 or "gpu_ids" in call.arguments.keywords)
    return (
        count_first or len(positional) == 4 or (len(positional) == 3 and bool(types[2] & {"list", "tuple"}))
    )
