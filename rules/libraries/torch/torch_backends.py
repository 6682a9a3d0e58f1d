"""The type of device that a plug-in adds to torch. Read in torch 2.14.1 (utils/backend_registration.py)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model(
    "torch.utils.rename_privateuse1_backend",
    "torch.utils.backend_registration.rename_privateuse1_backend",
)
def rename(call: LibraryCall) -> None:
    for value in call.cases(call.get(0, "backend_name")):
        name = call.constant(value)
        call.reach(f"device:{name if isinstance(name, str) else '*'}", "adds a type of device")
