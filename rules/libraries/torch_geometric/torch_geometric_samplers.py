"""Loaders whose workers sample from a host copy of a graph's edges, so that the graph may stay on a GPU.

From loader/node_loader.py, loader/link_loader.py and sampler/base.py in 2.1.0 to 2.4.0 and 2.8.1.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Site, Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_CLASSES = ("NeighborLoader", "LinkNeighborLoader", "HGTLoader", "NodeLoader", "LinkLoader")
_LOADERS = [f"torch_geometric.loader.{name}" for name in _CLASSES]


class _Workers(Struct, frozen=True):
    site: Site
    label: str
    context: Value | None
    indexed: tuple[Value, ...]
    called: tuple[Value, ...]


def _filters_in_workers(call: LibraryCall, graph: Value) -> bool:
    """Whether they also gather the features and run the transform. If not, the parent does."""
    chosen = call.get(None, "filter_per_worker")
    if chosen is not None and not (call.is_constant(chosen) and call.constant(chosen) is None):
        return call.usual(chosen) is True
    if call.release_is("torch_geometric", "<2.4") or call.arguments.more_keywords:
        return False
    return not any(call.constant(each) for each in call.cases(call.do.attribute(graph, "is_cuda")))


@model(*_LOADERS, triggers=(Trigger(_CLASSES, only_with=("torch_geometric",)),))
def build(call: LibraryCall) -> None:
    graph, count = call.get(0, "data"), call.usual(call.get(None, "num_workers"))
    if graph is None or not isinstance(count, int) or count < 1:
        return
    label = call.name.rpartition(".")[2]
    indexed: list[Value | None] = []
    called = [call.get(None, "worker_init_fn")]
    if label in ("NeighborLoader", "NodeLoader") and call.release_is("torch_geometric", ">=2.1,<2.4"):
        indexed.append(call.get(2, "input_nodes"))  # Other releases copy them to the host.
    if _filters_in_workers(call, graph):
        indexed.append(graph)
        called.append(call.get(None, "transform"))
    unseen = call.new.unknown() if call.arguments.more_keywords else None
    context = call.get(None, "multiprocessing_context") or unseen
    workers = _Workers(call.site, label, context, (*filter(None, indexed),), (*filter(None, called),))
    call.keep(workers, call.result)


@model(*(f"{loader}().__iter__" for loader in _LOADERS))
def iterate(call: LibraryCall) -> None:
    def start(workers: _Workers) -> None:
        call.do.start_workers(
            workers.label,
            lambda: [call.call(function, call.new.unknown()) for function in workers.called],
            method=workers.context,
            site=workers.site,
            handed=workers.indexed,
            data_workers=True,
            spawned_by='give it multiprocessing_context="spawn"',
        )

    for workers in call.kept(_Workers, call.receiver) if call.receiver else ():
        start(workers)
