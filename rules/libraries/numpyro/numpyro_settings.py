"""NumPyro's setters of JAX's settings. Read in NumPyro 0.15.0 to 0.22.0 (numpyro/util.py); never run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Trigger, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model("numpyro.set_host_device_count", triggers=(Trigger(("set_host_device_count",)),))
def set_host_device_count(call: LibraryCall) -> None:
    count = call.get(0, "n")
    known = call.constant(count)
    flag = f"--xla_force_host_platform_device_count={known}"
    if flag not in str(call.constant(call.variable("XLA_FLAGS"))).split():
        flags = call.new.unknown("str", same_as=count) if known is None else call.new.constant(flag)
        call.do.write_variable("XLA_FLAGS", flags)


@model("numpyro.set_platform", triggers=(Trigger(("set_platform",), only_with=("numpyro",)),))
def set_platform(call: LibraryCall) -> None:
    option = "jax_platforms" if call.release_is("numpyro", ">=0.20") else "jax_platform_name"
    platform = call.get(0, "platform") or call.new.constant("cpu")
    call.do.call_library("jax.config.update", [call.new.constant(option), platform])
