"""The planting itself, on tiny projects."""

import ast
import pickle
import subprocess
import sys
from random import Random

import pytest

from tests.ecosystem.recall import chains
from tests.ecosystem.recall.__main__ import is_enough
from tests.ecosystem.recall.choosing import KINDS, draw
from tests.ecosystem.recall.running import Result, measure, planted
from tests.ecosystem.recall.scripts import find_scripts
from tests.scratch import REPOSITORY, SCRIPTS, program, write

GUARD = 'if __name__ == "__main__":\n'
PROJECT = {
    "train.py": f"from pkg.core import Rows, load\n{GUARD}    load(1)\n    rows = Rows(2)\n    rows.show()\n",
    "pkg/__init__.py": "from .core import load\n",
    "pkg/core.py": """\
def load(name, *, strict=False):
    return 1 / name
class Rows:
    def __init__(self, size):
        self.size = size
    def show(self):
        self.count()
    def count(self):
        return self.size
    def __getitem__(self, index):
        return index
""",
}
# It prints the mask at the first start, or that a worker used the device after it.
TORCH = """\
import os, sys
cuda = utils = data = sys.modules[__name__]
started, in_worker = [], False
def init():
    started.append(os.environ.get("CUDA_VISIBLE_DEVICES"))
def ones(size):
    if started and in_worker:
        print("DEV201")
    elif started and started[0] != os.environ.get("CUDA_VISIBLE_DEVICES"):
        print("DEV102")
    sys.stdout.flush()
    os._exit(0)
def DataLoader(dataset, **options):
    global in_worker
    in_worker = True
    return [dataset[0]]
"""


@pytest.mark.parametrize("kind", KINDS)
def test_every_planted_fault_happens_when_the_script_is_run(tmp_path, kind):
    root, library = write(tmp_path / "project", PROJECT), write(tmp_path / "library", {"torch.py": TORCH})
    trials = list(draw(kind, list(find_scripts(root)), Random(0)))
    assert trials
    for trial in trials:
        with planted(trial):
            output = subprocess.check_output(
                [sys.executable, "-B", trial.place("site").path],
                input=pickle.dumps([0]),
                env={"PYTHONPATH": str(library)},
            )
        assert output.decode().strip() == trial.code
    assert {name: (root / name).read_text() for name in PROJECT} == PROJECT


@pytest.mark.parametrize(
    ("helper", "entered"),
    [
        ("def run():\n    inner()", {"run", "inner"}),
        ("def run():\n    if x:\n        raise E\n    return inner()", {"run", "inner"}),
        ("def run():\n    if x:\n        return\n    inner()", {"run"}),
        ("def run():\n    if x:\n        inner()", {"run"}),
        ("def run(inner=print):\n    inner()", {"run"}),
        ("def run():\n    inner()\n    stop()\ndef stop():\n    sys.exit()", set()),
        ("def run():\n    if x:\n        exit()\n    else:\n        raise E", set()),
        ("def run():\n    while True:\n        inner()", set()),
        ("def run():\n    yield inner()", set()),
        ("def run():\n    inner()\nif x:\n    run = print", set()),
        ("def run():\n    inner()\nraise ImportError", set()),
    ],
)
def test_nothing_is_planted_where_a_path_may_end_or_turn_off(tmp_path, helper, entered):
    files = {
        "train.py": f"from helper import run\n{GUARD}    run()\n",
        "helper.py": f"def inner():\n    pass\n{helper}\n",
    }
    scripts = [script for script in find_scripts(write(tmp_path, files)) if script.is_usable]
    causes = [trial.insertions[0] for script in scripts for trial in chains.in_calls(script, Random(0))]
    names = {each.lineno: getattr(each, "name", "") for each in ast.parse(files["helper.py"]).body}
    assert {names[cause.after] for cause in causes} == entered


@pytest.mark.parametrize(
    ("stand_in", "verdict"),
    [
        ("print([])", "silent"),
        ("import sys; print([]); print('try --thorough', file=sys.stderr)", "warned"),
        ("raise SystemExit(2)", "failed"),
    ],
)
def test_a_miss_says_whether_devlint_warned(tmp_path, stand_in, verdict):
    results = measure(write(tmp_path, PROJECT), [sys.executable, "-c", stand_in], trials=1, seed=0)
    assert [(each.kind, each.verdict) for each in results] == [(kind, verdict) for kind in KINDS]


def test_a_fault_with_an_earlier_real_cause_does_not_count(tmp_path):
    files = {"a.py": f"import b\n{GUARD}    pass\n", "b.py": "import torch\ntorch.cuda.init()\n"}
    results = measure(write(tmp_path, files), [str(SCRIPTS / "devlint")], trials=1, seed=0)
    assert [each.verdict for each in results] == ["masked"]
    assert not is_enough(results, 0)


def test_a_silent_miss_fails_whatever_the_share():
    found = [Result("call", "found", "", "")] * 99
    assert is_enough([*found, Result("call", "warned", "", "")], 0.98)
    assert not is_enough([*found, Result("call", "silent", "", "")], 0.98)


def test_the_command_finds_every_kind_in_a_small_project(tmp_path):
    arguments = (write(tmp_path, PROJECT), "--trials", "1", "--seed", "3", "--jobs", "2", "--verbose")
    run = program(REPOSITORY, sys.executable, "-m", "tests.ecosystem.recall", *arguments)
    assert (run.status, run.out.splitlines()[-1]) == (0, "| all | 5 | 5 | 0 | 0 | 0 | 0 |"), run.out + run.err
    assert len(list(tmp_path.rglob("*.*"))) == len(PROJECT)
