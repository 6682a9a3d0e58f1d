"""An edit inside a function costs only the walks that it can change, and never leaves a stale result."""

import pytest

import devlint
from tests.pipeline.test_cache import codes, project, walked
from tests.scratch import WRITE, write

__all__ = ["walked"]

MODEL = """import torch
import torch.nn.functional as F

def start():
    torch.cuda.init()

class Starter:
    def begin(self):
        start()

class Net:
    def warm_up(self):
        start()

    def compute(self, x, other):
        y = x + 1
{}
        return y
"""
# So long a walk asks the index about a call before it follows it.
TRAIN = (
    "import os\nimport torch\nimport model\n\ndef main():\n"
    + "    n = 1\n" * 3000
    + "    model.Net().compute(n, model.Starter())\n"
    + '    os.environ["CUDA_VISIBLE_DEVICES"] = "0"\n\nif __name__ == "__main__":\n    main()\n'
)


def model(*lines, line_end="\n"):
    text = MODEL.format("\n".join(f"        {each}" for each in lines))
    return {"model.py": text.replace("\n", line_end).encode()}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "lines", [["y = y * 0.5"], ["z = F.relu(y)", "y = z.sum()"], ["# Why.", "y = y - x"], []], ids=str
)
def test_plain_arithmetic_walks_nothing_again(tmp_path, walked, lines, line_end):
    devlint.lint(project(tmp_path, {"train.py": TRAIN, **model("y += 2", line_end=line_end)}), fixes=False)
    assert walked
    walked.clear()
    write(tmp_path, model(*lines, line_end=line_end))
    assert [each.code for each in devlint.lint(tmp_path, fixes=False)] == ["DEV101"]
    assert walked == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], ["torch.cuda.init()"]),
        ([], ["start()"]),
        ([], ["self.warm_up()"]),
        ([], ["other.begin()"]),
        ([], ["torch.ones(1).cuda()"]),
        ([], ["from torch import cuda", "cuda.init()"]),
        (['"""', "start()", '"""'], ["start()"]),
        (["return y", "", "start()"], ["start()"]),
    ],
    ids=str,
)
def test_an_edit_that_brings_a_fault(tmp_path, before, after):
    assert codes(project(tmp_path, {"train.py": TRAIN, **model(*before)})) == ["DEV101"]
    write(tmp_path, model(*after))
    assert codes(tmp_path) == ["DEV102"]
    write(tmp_path, model(*before))
    assert codes(tmp_path) == ["DEV101"]


def test_a_removed_header_joins_two_methods(tmp_path):
    text = MODEL.format("        y = 2\n    def other(self):\n        start()")
    assert codes(project(tmp_path, {"train.py": TRAIN, "model.py": text})) == ["DEV101"]
    write(tmp_path, {"model.py": text.replace("    def other(self):\n", "")})
    assert codes(tmp_path) == ["DEV102"]


def test_a_finding_moves_with_its_lines(tmp_path):
    late = f"import os, torch\ndef f(x):\n    return x\ntorch.cuda.init()\n{WRITE}"
    assert devlint.lint(project(tmp_path, {"a.py": late}))[0].line == 5
    write(tmp_path, {"a.py": late.replace("    return", "    x = x + 1\n    return")})
    assert devlint.lint(tmp_path)[0].line == 6
