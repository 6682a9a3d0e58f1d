"""TensorFlow 1's sessions, savers and device blocks. Run on tensorflow 1.15.5."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Event, Reached, Site, Trace, Trigger, Value, model

from ..common.locked_settings import LateSetting

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_SESSIONS = ("tensorflow.Session", "tensorflow.InteractiveSession")
_GPU_OPTIONS = ("allow_growth", "per_process_gpu_memory_fraction", "visible_device_list")


@dataclass(eq=False, kw_only=True)
class SaverOnGpu(Event):
    block: Site
    session: Trace


class _DeviceBlocks(Struct, frozen=True):
    blocks: tuple[tuple[Site, bool], ...]
    """Each open `tf.device`, and whether it names a GPU."""
    on_host: tuple[bool, ...] = ()
    """Whether each surely names the CPU."""


class _PinnedSaver(Struct, frozen=True):
    site: Site
    trace: Trace
    block: Site


class _StrictSession(Struct, frozen=True):
    """One that has no soft placement."""

    trace: Trace
    has_own_graph: bool


class _FirstCards(Struct, frozen=True):
    cards: str
    session: Reached


@model("tensorflow.device().__enter__", "tensorflow.device().__exit__")
def device_block(call: LibraryCall) -> None:
    outer = next(iter(call.kept(_DeviceBlocks)), _DeviceBlocks(()))
    built = call.built_with(call.receiver)
    if call.name.endswith("__exit__") or built is None:
        now = _DeviceBlocks(outer.blocks[:-1], outer.on_host[:-1])
    else:
        shapes = call.shapes(built.get(0))
        texts = ["".join(part.text or "" for part in shape.parts or (shape,)).lower() for shape in shapes]
        block = built.site, any("gpu" in text for text in texts)
        now = _DeviceBlocks((*outer.blocks, block), (*outer.on_host, all("cpu" in text for text in texts)))
    call.keep(now)
    call.do.keep_on_host("tensorflow", now.on_host[-1:] == (True,))


@model("tensorflow.train.Saver", triggers=(Trigger(("Saver",), r"Saver\("),))
def saver(call: LibraryCall) -> None:
    for kept in call.kept(_DeviceBlocks):
        if kept.blocks and kept.blocks[-1][1]:
            pinned = _PinnedSaver(call.site, call.trace(), kept.blocks[-1][0])
            call.keep(pinned, call.result)
            call.keep(pinned)


@model(*_SESSIONS, triggers=(Trigger(_GPU_OPTIONS),))
def session(call: LibraryCall) -> None:
    config = call.get(2, "config")
    if (config or call.arguments.may_hide(2)) and not call.built_with(config, "ConfigProto"):
        call.reach("tensorflow.limited", "may limit TensorFlow's memory")
    if config is None and call.arguments.may_hide(2):
        return
    for each in call.cases(config) if config else (None,):
        proto = call.built_with(each, "ConfigProto")
        absent = each is None or any(shape.type == "NoneType" for shape in call.shapes(each))
        if not absent and (proto is None or proto.more_keywords):
            continue
        soft = call.assigned(each, "allow_soft_placement") or (
            proto.get(None, "allow_soft_placement") if proto else None
        )
        if soft is None or call.constant(soft) is False:
            call.keep(
                _StrictSession(
                    call.trace("opens a session without soft placement"), call.get(1, "graph") is not None
                ),
                call.result,
            )
        if proto:
            _check_gpu_options(call, each, proto.get(None, "gpu_options"))


def _check_gpu_options(call: LibraryCall, config: Value | None, options: Value | None) -> None:
    built = call.built_with(options, "GPUOptions")
    given = {
        name: call.assigned(config, "gpu_options", name) or (built.get(None, name) if built else None)
        for name in _GPU_OPTIONS
    }
    chosen = [
        name for name, value in given.items() if value is not None and call.constant(value) not in (False, "")
    ]
    if chosen or (options and not built):
        call.reach("tensorflow.limited", "chooses TensorFlow's cards or memory")
    locked, outcome = call.reached("tensorflow.devices"), "is ignored"
    cards = call.constant(given["visible_device_list"])
    first = next(iter(call.kept(_FirstCards)), None)
    if first and cards and cards.split(",")[0] != first.cards.split(",")[0]:
        chosen, locked, outcome = ["visible_device_list"], first.session, "fails"
    elif isinstance(cards, str) and not first and (opened := call.reached("tensorflow.session")):
        call.keep(_FirstCards(cards, opened))
    if chosen and locked:
        setting = f"this session's {chosen[0]}"
        call.emit(
            LateSetting(
                site=call.site,
                trace=call.trace(),
                setting=setting,
                framework="TensorFlow",
                locked_by=locked,
                outcome=outcome,
            )
        )


@model(
    "tensorflow.train.Saver().save",
    "tensorflow.train.Saver().restore",
    *(f"{name}().run" for name in _SESSIONS),
)
def run_saver(call: LibraryCall) -> None:
    """The whole graph is placed on its first run, whichever operation is asked for."""
    runs_graph = call.method == "run"
    for strict in call.kept(
        _StrictSession, call.receiver if runs_graph else call.get(0, "sess") or call.result
    ):
        if runs_graph and strict.has_own_graph:
            continue
        for pinned in call.kept(_PinnedSaver, None if runs_graph else call.receiver):
            call.emit(
                SaverOnGpu(site=pinned.site, trace=pinned.trace, block=pinned.block, session=strict.trace)
            )
