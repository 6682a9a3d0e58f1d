"""GPUtil asks `nvidia-smi`, so it starts nothing here. Read in GPUtil/GPUtil.py at commit 116088e."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall


@model("GPUtil.getAvailable", "GPUtil.getFirstAvailable", only_values=True)
def available(call: LibraryCall) -> Value:
    """A list of card numbers, even for the first."""
    return call.new.sequence([call.new.unknown("int")], complete=call.name.endswith("FirstAvailable"))


@model("GPUtil.getGPUs", only_values=True)
def cards(call: LibraryCall) -> Value:
    card = call.make("GPUtil.GPU()")
    call.do.set_attribute(card, "id", call.new.unknown("int"))
    return call.new.sequence([card], complete=False)
