"""The workers of a local cluster. Read in dask-cuda 26.10.0 (local_cuda_cluster.py); never run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Trigger, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model(
    "dask_cuda.LocalCUDACluster",
    "dask_cuda.local_cuda_cluster.LocalCUDACluster",
    triggers=(Trigger(("LocalCUDACluster",)),),
)
def start_cluster(call: LibraryCall) -> None:
    call.do.write_variable("RAPIDS_NO_INITIALIZE", call.new.constant("True"))
    if call.constant(call.get(None, "processes")) is False or call.constant(call.get(1, "n_workers")) == 0:
        return
    # Dask spawns by default, and each worker's mask is cut from the variable as it stands now.
    call.do.start_workers("LocalCUDACluster", lambda: None, method="spawn")
    call.do.leave_late_writes_to_child()
