"""Environments that step in workers, under gym's, gymnasium's and Stable-Baselines3's names.

From the source of gym 0.26.2, gymnasium 0.29.1 and 1.4.0, and Stable-Baselines3 2.9.2.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_GYMS = ("gym", "gymnasium")
_COMMON = "stable_baselines3.common"
_SUBPROCESSES = (f"{_COMMON}.vec_env.SubprocVecEnv", f"{_COMMON}.vec_env.subproc_vec_env.SubprocVecEnv")


def _makers(call: LibraryCall) -> list[Value]:
    given = call.get(0, "env_fns") or call.new.unknown()
    return list(call.items(given) or [call.do.iterate(given)])[:2]


def _step(call: LibraryCall, maker: Value) -> None:
    environment = call.call_with(maker) if call.signature(maker) else call.call(maker)
    for name in ("reset", "step"):
        if method := call.method_of(environment, name):
            call.call(method)


def _start(call: LibraryCall, label: str, makers: list[Value], method: Value | None, keyword: str) -> None:
    # Environments are routinely forked beside a policy on the GPU.
    forks = call.usual(method) not in ("spawn", "forkserver")

    def start(maker: Value) -> None:
        call.do.start_workers(
            label, lambda: _step(call, maker), method=method, data_workers=forks, keyword=keyword or None
        )

    for maker in makers:
        start(maker)


def _or_fork_server(call: LibraryCall, method: Value | None) -> Value:
    is_unset = method is None or (call.is_constant(method) and call.constant(method) is None)
    return call.new.constant("forkserver") if method is None or is_unset else method


@model(*_SUBPROCESSES, triggers=(Trigger(("SubprocVecEnv",), only_with=("stable_baselines3",)),))
def subprocess_environments(call: LibraryCall) -> None:
    method = call.get(1, "start_method") or (call.new.unknown() if call.arguments.more_keywords else None)
    keyword = "" if call.get(1) else "start_method"
    _start(call, "SubprocVecEnv", _makers(call), _or_fork_server(call, method), keyword)


@model(f"{_COMMON}.env_util.make_vec_env", f"{_COMMON}.env_util.make_atari_env")
def make_environments(call: LibraryCall) -> None:
    def with_class(kind: Value) -> None:
        if call.name_of(kind) in _SUBPROCESSES:
            given = call.get(None, "vec_env_kwargs")
            options = call.entries(given) if given else {}
            method = call.new.unknown() if options is None else options.get("start_method")
            maker = call.get(0, "env_id") or call.new.unknown()
            _start(call, "SubprocVecEnv", [maker], _or_fork_server(call, method), "")

    call.do.each(call.get(None, "vec_env_cls") or call.result, with_class)


@model(
    *(f"{gym}.vector.{inner}AsyncVectorEnv" for gym in _GYMS for inner in ("", "async_vector_env.")),
    triggers=(Trigger(("AsyncVectorEnv",), only_with=_GYMS),),
)
def asynchronous_environments(call: LibraryCall) -> None:
    makers = _makers(call)
    call.call_with(makers[0])  # The parent builds one first, to read its spaces.
    # The context's position depends on the release, so one that may be given by position is not known.
    is_hidden = call.arguments.more_keywords or call.get(3) is not None
    method = call.get(None, "context") or (call.new.unknown() if is_hidden else None)
    _start(call, "AsyncVectorEnv", makers, method, "" if call.get(3) else "context")


@model("gymnasium.make_vec", triggers=(Trigger(("make_vec",), only_with=("gymnasium",)),))
def make_vector(call: LibraryCall) -> None:
    if call.usual(call.get(2, "vectorization_mode")) == "async":
        given = call.get(3, "vector_kwargs")
        options = call.entries(given) if given else {}
        method = call.new.unknown() if options is None else options.get("context")
        _start(call, "AsyncVectorEnv", [call.new.unknown()], method, "")


@model(*(f"{gym}.vector.make" for gym in _GYMS), triggers=(Trigger(("vector",), r"vector\.make\(", _GYMS),))
def make_before_1_0(call: LibraryCall) -> None:
    given = call.get(2, "asynchronous")
    if call.usual(given) if given else not call.arguments.more_keywords:
        _start(call, "AsyncVectorEnv", [call.new.unknown()], None, "")
