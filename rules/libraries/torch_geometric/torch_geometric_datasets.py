"""Indexing a dataset runs its `get` and its `transform`. From torch_geometric/data/dataset.py in 2.8.1."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_BASES = ("torch_geometric.data.Dataset", "torch_geometric.data.InMemoryDataset")


@model(*_BASES, only_values=True)
def build(call: LibraryCall) -> None:
    if transform := call.get(1, "transform"):
        call.do.set_attribute(call.result, "transform", transform)


@model(*(f"{base}().__getitem__" for base in _BASES), only_values=True)
def index(call: LibraryCall) -> Value | None:
    key = call.get(0)
    if call.receiver is None or key is None or call.type_of(key) != "int":
        return None  # Any other index may give a part of the dataset.
    get = call.method_of(call.receiver, "get")
    graph = call.call(get, key) if get else call.new.unknown()
    transform = call.assigned(call.receiver, "transform")
    if transform is None:
        return graph
    return call.do.each(transform, lambda each: graph if call.is_constant(each) else call.call(each, graph))
