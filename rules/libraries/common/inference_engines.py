"""Engines that serve a model from processes of their own. None was run.

Read in vLLM 0.7.3 to 0.35.0 (`get_mp_context`, engine/arg_utils.py, v1/engine/utils.py) and in SGLang 0.4.0,
0.4.6 and 1.0.1 (srt/entrypoints/engine.py, lang/backend/runtime_endpoint.py).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Trigger, Value, model

from .placing import ask_for_cards

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_VLLM_METHOD = "VLLM_WORKER_MULTIPROC_METHOD"
_SIZE = "tensor_parallel_size"
_ELSEWHERE = frozenset({"nnodes", "worker_use_ray", "data_parallel_backend", "device"})
_MAY_NEED_THE_OLD_ENGINE = frozenset(
    {
        "device",
        "disable_async_output_proc",
        "enable_prompt_adapter",
        "kv_cache_dtype",
        "load_format",
        "num_scheduler_steps",
        "pipeline_parallel_size",
        "preemption_mode",
        "scheduling_policy",
        "speculative_config",
        "speculative_model",
        "task",
    }
)


def _spawn(call: LibraryCall, label: str) -> None:
    call.do.start_workers(label, lambda: None, method="spawn")
    call.do.leave_late_writes_to_child()


def _start_somehow(call: LibraryCall) -> None:
    """The engine gets the environment, but nothing is claimed about how it starts."""
    call.run_elsewhere(lambda: None)
    call.do.leave_late_writes_to_child()


def _may_fall_back(call: LibraryCall) -> bool:
    """While vLLM had two engines, some arguments made it choose the one that runs in this process."""
    given = call.built_with(call.get(0, "engine_args"), "EngineArgs") or call.arguments
    return call.release_is("vllm", "<0.11") and not _MAY_NEED_THE_OLD_ENGINE.isdisjoint(given.keywords)


def _ask_for_cards(call: LibraryCall) -> None:
    """Over Ray or several machines, the cards need not be this process's."""
    given = call.built_with(call.get(0, "engine_args"), "EngineArgs") or call.arguments
    count, backend = call.usual(given.get(None, _SIZE)), given.get(None, "distributed_executor_backend")
    is_here = backend is None or call.constant(backend) == "mp"
    is_here &= not given.more_keywords and _ELSEWHERE.isdisjoint(given.keywords) and not call.in_worker
    if (
        is_here
        and isinstance(count, int)
        and not call.reached("import:ray")
        and not call.variable("RAY_ADDRESS")
    ):
        ask_for_cards(call, f"vLLM is asked for {count} cards", count, _SIZE)


@model(
    "vllm.LLM",
    "vllm.LLMEngine.from_engine_args",
    "vllm.AsyncLLMEngine.from_engine_args",
    "vllm.AsyncLLMEngine.from_vllm_config",
    "vllm.v1.engine.async_llm.AsyncLLM.from_engine_args",
    "vllm.v1.engine.async_llm.AsyncLLM.from_vllm_config",
    triggers=(Trigger(("LLM", "from_engine_args", "from_vllm_config"), only_with=("vllm",)),),
)
def start_vllm(call: LibraryCall) -> None:
    _ask_for_cards(call)
    if call.reached("vllm.in_process"):
        return
    if (
        call.release_is("vllm", "<0.8")
        or _may_fall_back(call)
        or call.variable("VLLM_ENABLE_V1_MULTIPROCESSING") is not None
    ):
        return _start_somehow(call)

    def start(method: Value) -> None:
        chosen = call.constant(method)
        if chosen == "spawn" or call.reached("torch.init"):
            _spawn(call, "vLLM engine")
        elif chosen != "fork" or call.in_worker or call.reached("cuda.context"):
            # Ray's actors spawn, and the library that made a context may have made it through torch.
            _start_somehow(call)
        else:
            call.do.start_workers(
                "vLLM engine",
                lambda: call.do.call_library("vllm.v1.engine.core.EngineCore"),
                method="fork",
                spawned_by=f'set {_VLLM_METHOD} to "spawn" first, and build the engine under a main guard',
            )

    call.do.each(call.variable(_VLLM_METHOD) or call.new.constant("fork"), start)


@model(
    "sglang.Engine",
    "sglang.Runtime",
    "sglang.srt.entrypoints.http_server.launch_server",
    triggers=(Trigger(("Engine", "Runtime", "launch_server"), only_with=("sglang",)),),
)
def start_sglang(call: LibraryCall) -> None:
    is_server_in_child = call.name == "sglang.Runtime"
    if call.release_is("sglang", "<1" if is_server_in_child else "<0.4"):
        return _start_somehow(call)
    if not is_server_in_child:
        spawn, force = call.new.constant("spawn"), call.new.constant(True)
        call.do.call_library("multiprocessing.set_start_method", [spawn], {"force": force})
    _spawn(call, "SGLang engine")
