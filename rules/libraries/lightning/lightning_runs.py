"""Where Lightning's `Trainer` and `Fabric` start the GPU, and which of the program's hooks they run.

From trainer.py, accelerator_connector.py, strategies/ddp.py and fabric.py in 2.6.6, and trainer.py in 1.8.0.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import Trigger, Value, model

from ..common.placing import FABRIC_LOADER, ask_for_cards, place, run_hook, sees_a_card, set_device
from .lightning_slurm import HIDES_SLURM, note_job

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_PACKAGES = ("lightning", "pytorch_lightning", "lightning_fabric")
_SUFFIXES = ("", "_find_unused_parameters_true", "_find_unused_parameters_false")
_START_METHODS = {
    f"ddp_{name}{suffix}": method
    for name, method in (("fork", "fork"), ("notebook", "fork"), ("spawn", "spawn"))
    for suffix in _SUFFIXES
}
_LOOPS = {
    "train": ("train", "training_step"),
    "val": ("validation", "validation_step"),
    "test": ("test", "test_step"),
    "predict": ("predict", "predict_step"),
}
"""By a loader's prefix: the word in the names of its hooks, and its step."""
_STAGES = {"fit": ("train", "val"), "validate": ("val",), "test": ("test",), "predict": ("predict",)}


class _Setup(Struct, frozen=True):
    on_gpu: bool = False
    start_method: str | None = None
    """None if this process does the work."""


@model(
    "lightning.Trainer",
    "lightning.Fabric",
    triggers=(Trigger(tuple(_START_METHODS), None, _PACKAGES), HIDES_SLURM),
)
def build(call: LibraryCall) -> None:
    is_old = call.get(None, "gpus") is not None or call.release_is("lightning", "<2")
    keyword = "gpus" if call.get(None, "gpus") else "devices"
    devices = call.get(None, keyword)
    on_gpu = _wants_gpu(call, is_old) and sees_a_card(call)
    if call.in_worker and not sees_a_card(call) and _insists_on_gpu(call):
        call.act_as("lightning.Trainer().strategy.setup_environment")
    cards = call.items(devices)
    if on_gpu and devices and cards and not call.release_is("lightning", "<1.7"):
        call.act_as("torch.device", devices, written=call.arguments.site_of(None, keyword))
    count = len(cards) if cards else call.usual(devices)
    if on_gpu and not cards and isinstance(count, int) and not call.arguments.more_keywords:
        ask_for_cards(call, f"Lightning is asked for {count} cards", count, keyword, starts_ranks=True)
    note_job(call, on_gpu)
    strategy = call.get(None, "strategy")
    built = call.built_with(strategy, "DDPStrategy")
    method = (
        call.usual(built.get(None, "start_method"))
        if built
        else _START_METHODS.get(str(call.usual(strategy)))
    )
    if (
        (strategy is None or call.usual(strategy) == "auto")
        and isinstance(count, int)
        and count not in (0, 1)
    ):
        if is_old:
            on_gpu = False  # Which process gets the cards differs between these releases.
        elif count > 1 and call.site.path.suffix == ".ipynb":
            method = "fork"
    call.keep(_Setup(on_gpu, method if method in ("fork", "spawn") else None), call.result)
    if callbacks := call.get(None, "callbacks"):
        call.store("given", "callbacks", callbacks, call.result)
    if on_gpu and call.name == "lightning.Fabric":
        set_device(call)


def _wants_gpu(call: LibraryCall, is_old: bool) -> bool:
    accelerator = call.get(None, "accelerator")
    if accelerator is not None:
        return call.usual(accelerator) in ("auto", "cuda", "gpu")
    return _names_gpus(call) if is_old else not call.arguments.more_keywords


def _insists_on_gpu(call: LibraryCall) -> bool:
    """Then it raises where it sees no card. With "auto" it falls back on the CPU."""
    accelerator, gpus = call.get(None, "accelerator"), call.get(None, "gpus")
    if accelerator is not None:
        return call.usual(accelerator) in ("cuda", "gpu")
    return _names_gpus(call) and call.usual(gpus) not in (-1, "-1")  # That means all, which may be none.


def _names_gpus(call: LibraryCall) -> bool:
    gpus = call.get(None, "gpus")
    return bool(call.items(gpus)) or call.usual(gpus) not in (None, 0, "0", "", (), [])


def _setup(call: LibraryCall) -> _Setup:
    found = set(call.kept(_Setup, call.receiver))
    return found.pop() if len(found) == 1 else _Setup()


def _launch(call: LibraryCall, work: Callable[[], object]) -> None:
    setup = _setup(call)

    def job() -> None:
        if setup.on_gpu:
            call.act_as("lightning.Trainer().strategy.setup_environment")
        work()

    if setup.start_method:
        call.do.start_workers(f"Lightning's {setup.start_method} strategy", job, method=setup.start_method)
    else:
        job()


@model(*(f"lightning.Trainer().{stage}" for stage in _STAGES))
def run(call: LibraryCall) -> None:
    module, stage, on_gpu = call.get(0, "model"), call.method, _setup(call).on_gpu
    first = call.get(1, "train_dataloaders" if stage == "fit" else "dataloaders")
    data = call.get(None, "datamodule")
    if first and any(
        call.method_of(each, f"{split}_dataloader") for each in call.cases(first) for split in _LOOPS
    ):
        data, first = first, None
    given = (first, call.get(2, "val_dataloaders"))
    listed = call.stored("given", call.receiver).get("callbacks")
    callbacks = call.items(listed) or ((listed,) if listed else ())

    def hook(name: str, *more: Value) -> None:
        for callback in callbacks:
            run_hook(call, callback, name, call.receiver or call.result, module or call.new.unknown(), *more)
        run_hook(call, module, name, *more)

    def loop(split: str, loaders: Value | None) -> None:
        word, step = _LOOPS[split]
        if split == "val" and not any(call.method_of(each, step) for each in call.cases(module)):
            return
        name = f"{split}_dataloader"
        loaders = loaders or run_hook(call, data, name) or run_hook(call, module, name)
        hook(f"on_{word}_start")
        hook(f"on_{word}_epoch_start")
        if loaders:
            call.do.each(loaders, lambda each: _iterate(call, each))
        run_hook(call, module, step, call.new.unknown())  # Lightning has placed the batch.
        hook(f"on_{word}_epoch_end")
        hook(f"on_{word}_end")

    def work() -> None:
        run_hook(call, data, "setup", call.new.constant(stage))
        hook("setup", call.new.constant(stage))
        run_hook(call, module, "configure_model")
        if module and on_gpu:
            call.do.move(module, "cuda")
        if stage == "fit":
            run_hook(call, module, "configure_optimizers")
            hook("on_fit_start")
        for split, loaders in zip(_STAGES[stage], given, strict=False):
            loop(split, loaders)
        if module and on_gpu:
            call.do.move(module, "cpu")
        if stage == "fit":
            hook("on_fit_end")

    for owner in (data, module):
        run_hook(call, owner, "prepare_data")  # Older releases run it before they start the device.
    _launch(call, work)


def _iterate(call: LibraryCall, loaders: Value) -> None:
    for loader in call.items(loaders) or (call.entries(loaders) or {}).values() or (loaders,):
        call.do.iterate(loader)


@model("lightning.Fabric().launch")
def launch(call: LibraryCall) -> None:
    function, rest = call.get(0, "function"), call.arguments.positional[1:]
    _launch(call, lambda: function and call.call(function, call.receiver or call.result, *rest))


@model(*(f"lightning.Fabric().{name}" for name in ("setup", "setup_module", "setup_dataloaders")))
def setup(call: LibraryCall) -> Value | None:
    moves = call.get(None, "move_to_device")
    on_gpu = _setup(call).on_gpu and (moves is None or call.usual(moves) is True)
    if on_gpu and call.method != "setup_dataloaders":
        call.act_as("lightning.Fabric().strategy.setup_environment")
    given = call.arguments.positional
    # A scheduler comes back as one more item.
    return (
        place(call, given, FABRIC_LOADER, on_gpu=on_gpu)
        if given and not call.get(None, "scheduler")
        else None
    )
