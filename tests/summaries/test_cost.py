"""Work that the summaries leave out, and the findings that must not go with it."""

import pytest

import devlint
from devlint.pipeline.judge import checkers
from devlint.summaries.python import applying, functions
from tests.scratch import write

MODEL = """\
import torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2)
    def forward(self, x):
        return self.layer(x)
"""


def codes(folder, files):
    found = devlint.lint([write(folder, files)], devlint.Settings(jobs=1), fixes=False)
    return [each.code for each in found]


def calls_of(monkeypatch, owner, name):
    """The arguments of each call from here on."""
    found, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: found.append(given) or original(*given))
    return found


@pytest.mark.parametrize(("move", "found"), [(".cuda()", []), ("", ["DEV701"])])
def test_only_a_meeting_of_two_places_is_filled_in(tmp_path, monkeypatch, move, found):
    filled = calls_of(monkeypatch, applying.Application, "_given")
    assert codes(tmp_path, {"a.py": f"{MODEL}Net().cuda()(torch.ones(2){move})\n"}) == found
    assert bool(filled) == bool(found)


@pytest.mark.parametrize(("flag", "found"), [(False, []), (True, ["DEV701"])])
def test_a_property_runs_only_under_the_guard_of_its_meeting(tmp_path, flag, found):
    text = f"""\
import torch
class Pair:
    def __init__(self, a, b):
        self.a, self.b = a, b
    @property
    def total(self):
        return self.a + self.b
def add(x, pair, flag):
    if flag:
        torch.add(x, pair.total)
add(torch.ones(2).cuda(), Pair(torch.ones(2).cuda(), torch.ones(2)), {flag})
"""
    assert codes(tmp_path, {"a.py": text}) == found


@pytest.mark.parametrize(
    ("more", "other", "runs"),
    [("", "", 1), ("def use():\n    return out\n", "", 2), ("", "from a import out\n", 2)],
)
def test_a_variable_is_worked_out_again_only_for_a_user(tmp_path, monkeypatch, more, other, runs):
    finished = calls_of(monkeypatch, applying.Application, "finish")
    text = f"import torch\ndef make(x):\n    return x * 2\nout = make(torch.ones(2).cuda())\n{more}"
    assert codes(tmp_path, {"a.py": text, "b.py": other}) == []
    assert len(finished) == runs


def test_what_large_jobs_share_outlasts_the_small_ones_between_them(tmp_path, monkeypatch):
    monkeypatch.setattr(checkers, "_KEPT", 800_000)
    made = calls_of(monkeypatch, functions, "_of_function")
    chain = "".join(f"def step{at}(x):\n    return step{at + 1}(x).relu()\n" for at in range(20))
    small = "import torch\ndef run(x):\n    return x.cuda() + torch.ones(2).cuda()\n"
    large = f"from loop import step0\n{small.replace('x.cuda()', 'step0(x.cuda())')}"
    files = {f"job{at:02}.py": small if at % 20 else large for at in range(41)}
    assert codes(tmp_path, files | {"loop.py": chain}) == []
    assert len(made) == len(files) + chain.count("def ")


@pytest.mark.parametrize(("change", "found"), [("", []), ("settings.adds = 1", ["DEV701"])])
def test_a_setting_that_changes_between_two_calls_is_read_again(tmp_path, change, found):
    text = f"""\
import sys
import torch
class Settings:
    def __init__(self, adds):
        self.adds = adds
def run(settings, x, y):
    if settings.adds == 1:
        torch.add(x, y)
settings = Settings(2) if sys.argv[1:] else Settings(3)
run(settings, torch.ones(2).cuda(), torch.ones(2))
{change}
run(settings, torch.ones(2).cuda(), torch.ones(2))
"""
    assert codes(tmp_path, {"a.py": text}) == found


def test_a_child_that_was_read_before_a_move_follows_it(tmp_path):
    text = f"{MODEL}net = Net()\nnet.layer(torch.ones(2))\nnet.cuda()\nnet.layer(torch.ones(2))\n"
    found = devlint.lint([write(tmp_path, {"a.py": text})], fixes=False)
    assert [(each.code, each.line) for each in found] == [("DEV701", text.count("\n"))]


@pytest.mark.parametrize(("base", "found"), [("", []), ("(dict)", ["DEV701"])])
def test_only_a_class_with_another_base_may_be_a_dict(tmp_path, base, found):
    text = f"""\
import torch
class Settings{base}:
    pass
if isinstance(Settings(), dict):
    torch.ones(2).cuda() + torch.ones(2)
"""
    assert codes(tmp_path, {"a.py": text}) == found
