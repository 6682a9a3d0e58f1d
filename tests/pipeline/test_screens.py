"""The rules about wrappers, memory and other machines run only what can lead to a finding, and lose none."""

import gc
from functools import partial
from pathlib import Path

import pytest

import devlint
from devlint.pipeline.pool.tasks import Tasks
from devlint.summaries.flows.recording import Recorder
from devlint.summaries.machines.watching import MachineHooks
from devlint.summaries.python import statements
from devlint.summaries.tracking.tracker import Tracker
from tests.scratch import write

CHOICE = '"cuda" if torch.cuda.is_available() else "cpu"'
HELPERS = f"""
import argparse, torch
DEVICE = {CHOICE}
HAS_CARD = torch.cuda.is_available()
def pick():
    return torch.device({CHOICE})
def pick_device():
    device = pick()
    return device
def parse():
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cpu")
    return parser.parse_args()
class Fields:
    device: str = {CHOICE}
class Built:
    def __init__(self):
        self.device = {CHOICE}
"""
NEEDS_CUDA = "import torch\ndef mask(n):\n    return torch.ones(n).cuda()\n"
WRAPS = """
import torch
from net import Net
def main(x):
    net = Net()
    net.scale = 2
    net(x)
    return torch.nn.DataParallel(net)(x)
"""
NET = """
import torch
class Net(torch.nn.Module):
    def lock(self):
        return self.parameters()
    def forward(self, x):
        {}
        return torch.relu(x) * self.scale
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    """The codes of a project's findings, and the functions that were run for these rules."""
    ran, run = set(), statements.run

    def noting(f, block):
        if f.function and (isinstance(f, Recorder) or isinstance(f.hooks, (MachineHooks, Tracker))):
            ran.add(f.function.name)
        run(f, block)

    monkeypatch.setattr(statements, "run", noting)

    def lint(**files):
        write(tmp_path, {f"{name}.py": text for name, text in files.items()})
        found = devlint.lint([tmp_path], devlint.Settings(jobs=1, no_cache=True), fixes=False)
        return [each.code for each in found], ran

    return lint


def using(device):
    return (
        "import helpers, torch\nfrom helpers import *\nfrom masks import mask\n"
        f"def run(model, args):\n    device = {device}\n    model.to(device)\n    return model(mask(3))\n"
    )


@pytest.mark.parametrize(
    "device",
    [
        "DEVICE",
        "helpers.pick()",
        "pick_device()",
        "parse().device",
        "Fields.device",
        "Built().device",
        '"cuda" if HAS_CARD else "cpu"',
        'dict(device="cpu" if args.gpu < 0 else "cuda")["device"]',
    ],
)
def test_a_choice_of_device_is_found_wherever_it_is_made(check, device):
    assert "DEV901" in check(helpers=HELPERS, masks=NEEDS_CUDA, main=using(device))[0]


def test_a_caller_without_an_offer_is_not_summarised(check):
    assert check(helpers=HELPERS, masks=NEEDS_CUDA, main=using('torch.device("cuda")')) == ([], set())


def test_a_caller_is_not_summarised_if_its_callee_cannot_fail(check):
    guarded = "    if not torch.cuda.is_available():\n        return torch.ones(n)\n    return torch"
    masks = NEEDS_CUDA.replace("    return torch", guarded)
    assert check(helpers=HELPERS, masks=masks, main=using("DEVICE")) == ([], {"mask"})


@pytest.mark.parametrize(
    ("before", "inside", "expected"),
    [
        ("history.append(model(loader))", "history.append(loss.item())", ([], set())),
        ("pass", "history.append(model)", ([], set())),
        ("pass", "history.append(loss)", (["DEV511"], {"train"})),
        ("def keep(loss):\n        history.append(loss)", "keep(loss)", (["DEV511"], {"train", "keep"})),
    ],
)
def test_a_flow_is_made_only_if_a_loop_may_keep_a_graph(check, before, inside, expected):
    train = f"""
import torch
def train(model, loader, optimizer):
    history = []
    {before}
    for batch in loader:
        loss = model(batch)
        loss.backward()
        optimizer.step()
        {inside}
"""
    assert check(train=train) == expected


@pytest.mark.parametrize(("test", "expected"), [("dist.get_rank() == 0", []), ("step % 2", ["DEV809"])])
def test_a_nested_function_writes_only_where_it_is_called(check, test, expected):
    train = f"""
import torch, torch.distributed as dist
def train(model, epoch):
    def keep():
        torch.save(model.state_dict(), "last.pt")
    dist.barrier()
    for step in range(epoch):
        if {test}:
            keep()
"""
    codes, ran = check(train=train)
    assert (codes, bool(ran)) == (expected, bool(expected))


def test_tracking_leaves_nothing_for_the_collector(check):
    gc.disable()
    try:
        copying = WRAPS.replace("net(x)", "[copy.deepcopy(each) for each in (net,)]") + "import copy\n"
        assert "main" in check(main=copying, net=NET.format("pass"))[1]
        assert not any(type(each) is Tracker for each in gc.get_objects())
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("edit", "is_run"),
    [("x = x * 2", False), ("self.lock()", True), ("self.cuda()", True), ("self.scale = 3", True)],
)
def test_tracking_outlasts_an_edit_of_a_model_that_it_cannot_see(tmp_path, monkeypatch, edit, is_run):
    lint = partial(devlint.lint, tmp_path, devlint.Settings(jobs=1), fixes=False)
    write(tmp_path, {"pyproject.toml": "", "main.py": WRAPS, "net.py": NET.format("pass")})
    lint()
    tracked, walk = set(), Tasks.walk

    def noting(self, path, job, *rest):
        tracked.update([Path(path).name] * bool(job.entry.tracking))
        return walk(self, path, job, *rest)

    monkeypatch.setattr(Tasks, "walk", noting)
    write(tmp_path, {"net.py": NET.format(edit)})
    lint()
    assert ("main.py" in tracked) == is_run
