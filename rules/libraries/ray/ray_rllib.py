"""The GPUs that Tune reserves for one RLlib trial.

Read in rllib/algorithms (algorithm.py, algorithm_config.py, utils.py, ppo, impala) of Ray 2.9.0 to 2.61.0;
never run.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from devlint.rule_api import Site, Value, model

from .ray_core import Terms, number

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_NEWER_NAMES = {
    "num_workers": "num_env_runners",
    "num_rollout_workers": "num_env_runners",
    "num_gpus_per_worker": "num_gpus_per_env_runner",
    "num_learner_workers": "num_learners",
    "num_gpus_per_learner_worker": "num_gpus_per_learner",
    "evaluation_num_workers": "evaluation_num_env_runners",
    "_enable_new_api_stack": "enable_rl_module_and_learner",
}
_RUNNERS = {"PPO": 2}


class Config(Struct, frozen=True):
    algorithm: str
    settings: Mapping[str, Value]
    site: Site
    """The last call that asked for GPUs."""
    is_known: bool = True


def updated(call: LibraryCall, config: Config, given: Mapping[object, Value] | None) -> Config:
    settings = {_NEWER_NAMES.get(str(name), str(name)): value for name, value in (given or {}).items()}
    asks = any("num_gpus" in name and number(call, value) for name, value in settings.items())
    site = call.site if asks else config.site
    return replace(
        config,
        settings={**config.settings, **settings},
        site=site,
        is_known=config.is_known and given is not None,
    )


@model("ray.rllib.*Config")
def new_config(call: LibraryCall) -> Value:
    return call.make("ray.RLlibConfig", Config(call.method.removesuffix("Config"), {}, call.site))


@model("ray.RLlibConfig.*")
def change_config(call: LibraryCall) -> Value | None:
    config = next(iter(call.kept(Config, call.receiver)), None)
    if config is None or call.method.startswith(("build", "get")):
        return None
    if call.method in ("to_dict", "copy"):
        return call.make("ray.RLlibConfig", _with_assigned(call, config, call.receiver))
    given = dict[object, Value](call.arguments.keywords.items()) if not call.arguments.more_keywords else None
    if call.method in ("update_from_dict", "update"):
        given = call.entries(call.get(0))
    elif call.method in ("training", "environment", "multi_agent", "debugging"):
        given = {}
    call.keep(updated(call, config, given), call.receiver)
    return call.receiver


def _with_assigned(call: LibraryCall, config: Config, holder: Value | None) -> Config:
    """A setting can also be assigned as an attribute or an item, which is not followed."""
    names = call.assigned_names(holder)
    changed = call.has_assigned_items(holder) or any(
        {"gpu", "gpus", "num"} & {*name.split("_")} for name in names
    )
    return replace(config, is_known=False) if changed else config


def trial_demand(
    call: LibraryCall, algorithm: Value | None, given: Value | None
) -> tuple[Site, Terms] | None:
    """A lower bound: an unknown amount counts as none."""
    config = next(iter(call.kept(Config, given)), None) if given else None
    name = str(call.constant(algorithm) or call.name_of(algorithm))
    if config:
        config = _with_assigned(call, config, given)
    elif isinstance(call.constant(algorithm), str) or name.startswith("ray.rllib."):
        config = updated(call, Config(name.rpartition(".")[2], {}, call.site), call.entries(given))
        if not name.startswith("ray.rllib.") and not name.isupper():
            return None
    if config is None or not config.is_known:
        return None
    settings = config.settings

    def amount(key: str, default: float = 0, within: Mapping[str, Value] = settings) -> float:
        return (number(call, within[key]) or 0) if key in within else default

    first_new = "2.39" if config.algorithm == "PPO" else "2.40"
    is_new = amount("enable_rl_module_and_learner", call.release_is("ray", f">={first_new}"))
    each_runner = each_evaluator = amount("num_gpus_per_env_runner")
    if "evaluation_config" in settings:
        override = settings["evaluation_config"]
        built = call.built_with(override, "overrides")
        entries = dict[object, Value](built.keywords.items()) if built else call.entries(override)
        own = updated(call, Config("", {}, call.site), entries)
        each_evaluator = amount("num_gpus_per_env_runner", each_runner, own.settings) if own.is_known else 0
    terms = [
        _term(
            "env runners" if is_new else "rollout workers",
            amount("num_env_runners", _RUNNERS.get(config.algorithm, 0)),
            each_runner,
        ),
        _term("evaluation workers", amount("evaluation_num_env_runners"), each_evaluator),
    ]
    if is_new:
        terms.insert(0, _term("learners", max(1, amount("num_learners")), amount("num_gpus_per_learner")))
        terms.append(
            _term(
                "offline evaluation runners",
                amount("num_offline_eval_runners"),
                amount("num_gpus_per_offline_eval_runner"),
            )
        )
    elif "_fake_gpus" not in settings or call.constant(settings["_fake_gpus"]) is False:
        terms.insert(0, ("num_gpus", amount("num_gpus", config.algorithm.upper() == "IMPALA")))
    return config.site, tuple(terms)


def _term(what: str, count: float, each: float) -> tuple[str, float]:
    return f"{count:g} {what} with {each:g} each", count * each
