"""The methods that pandarallel adds to pandas. They always fork (`core.py` of 1.6.5)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Trigger, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_METHODS = ("parallel_apply", "parallel_applymap", "parallel_map")


@model("pandarallel.pandarallel.initialize")
def initialize(call: LibraryCall) -> None:
    call.store("pandarallel", "ready", call.result, call.do.process)


@model(methods=_METHODS, triggers=(Trigger(_METHODS, only_with=("pandarallel",)),))
def apply(call: LibraryCall) -> None:
    """Other libraries have functions of these names, so it has to be initialized."""
    function = call.get(0)
    if function and call.stored("pandarallel", call.do.process) and not call.name.startswith("torch."):
        call.do.start_workers(call.method, lambda: call.call(function), method="fork", data_workers=True)
