"""`learn` runs the program's callbacks. From common/callbacks.py and common/base_class.py in 2.9.2."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

from ..common.placing import run_hook

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_ALGORITHMS = [f"stable_baselines3.{name}" for name in ("A2C", "DDPG", "DQN", "PPO", "SAC", "TD3")]
_HOOKS = (
    "_init_callback",
    "_on_training_start",
    "_on_rollout_start",
    "_on_step",
    "_on_rollout_end",
    "_on_training_end",
)
_ON_EVENTS = {
    "EvalCallback": ((1, "callback_on_new_best"), (2, "callback_after_eval")),
    "EveryNTimesteps": ((1, "callback"),),
}
"""The arguments that are callbacks too. These are told of no rollout."""


def _told_of(
    call: LibraryCall, hook: str, given: Value | None, around: tuple[Value, ...] = ()
) -> Iterator[Value]:
    """The callbacks within lists and wrappers that a hook gets to."""
    if given is None or given in around:
        return
    inner: list[Value | None] = [*(call.items(given) or ())]
    if chain := call.built_with(given, "CallbackList"):
        inner.append(chain.get(0, "callbacks"))
    for name, arguments in _ON_EVENTS.items():
        if (wrapper := call.built_with(given, name)) and hook in ("_init_callback", "_on_step"):
            inner += [wrapper.get(*argument) for argument in arguments]
    if not inner:
        yield given
    for each in inner:
        yield from _told_of(call, hook, each, (*around, given))


@model(*(f"{name}{built}.learn" for name in _ALGORITHMS for built in ("()", ".load()")))
def learn(call: LibraryCall) -> Value | None:
    def run(given: Value) -> None:
        if call.signature(given):
            call.call(given)
            return
        for hook in _HOOKS:
            for callback in _told_of(call, hook, given):
                if hook == "_init_callback" and call.receiver and call.is_project_code(callback):
                    call.do.set_attribute(callback, "model", call.receiver)
                run_hook(call, callback, hook)

    if callbacks := call.get(1, "callback"):
        call.do.each(callbacks, run)
    return call.receiver
