"""The backend that joblib's `parallel_backend` and `parallel_config` choose. From `parallel.py` of 1.6.0."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_BLOCKS = ("joblib.parallel_backend", "joblib.parallel_config")
_OPTIONS = ("backend", "n_jobs", "require")
_TABLE = "joblib"


@model(*_BLOCKS)
def choose(call: LibraryCall) -> None:
    """The choice holds from the call on, with or without a `with`."""
    before = call.stored(_TABLE, call.do.process)
    every_core = call.new.constant(-1) if call.name == _BLOCKS[0] else None
    given = (call.get(0, "backend"), call.get(1, "n_jobs") or every_core, call.get(None, "require"))
    for name, value in zip(_OPTIONS, given, strict=True):
        call.store(_TABLE, name, before.get(name) or call.new.constant(None), call.result)
        if value is not None:
            call.store(_TABLE, name, value, call.do.process)


@model(*(f"{block}().{method}" for block in _BLOCKS for method in ("__exit__", "unregister")))
def restore(call: LibraryCall) -> None:
    for name, value in call.stored(_TABLE, call.receiver).items():
        call.store(_TABLE, name, value, call.do.process)


@model("joblib.Parallel", only_values=True)
def parallel(call: LibraryCall) -> Value | None:
    """Spell the choice out as keywords, which is how the facts know it."""
    given = call.arguments
    if "backend" in given.keywords or given.more_keywords or given.builds:
        return None
    options = call.stored(_TABLE, call.do.process) | given.keywords
    options.update(zip(("n_jobs", "backend"), given.positional, strict=False))
    if "backend" not in options or call.constant(options.get("require")):
        return None
    return call.do.call_library("joblib.Parallel", keywords=options)
