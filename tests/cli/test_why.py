"""`devlint --why PATH:LINE`."""

import textwrap

import pytest

from tests.scratch import TWO_FILES, devlint, notebook, write

MODEL = """import torch
import acme

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = torch.nn.Linear(3, 3)

    def forward(self, x):
        h = self.fc(x)
        z = acme.blend(h).sum() + 1
        return z + h

def spare(x, count):
    return torch.zeros(count, device=x.device)
"""
TRAIN = """import torch, acme
from model import Net

def main():
    net = Net().cuda()
    for x in torch.ones(4, 3):
        y = net(x.to("cuda:1"))
    other = Net()
    acme.prepare(other)
    print(other)

if __name__ == "__main__":
    main()
"""


@pytest.fixture
def project(tmp_path):
    return write(
        tmp_path,
        {"model.py": MODEL, "train.py": TRAIN, "run.sh": "ls\npython train.py\n", "devlint.toml": ""},
    )


def why(folder, place, *flags):
    run = devlint(folder, "--why", place, *flags)
    assert (run.status, run.err) == (0, "")
    return run.out


def test_a_line_that_no_rule_would_walk_to_is_explained_from_its_script(project):
    said = why(project, "model.py:10")
    assert said.startswith("model.py:10, in Net.forward()\n")
    assert "called at train.py:7: on cuda:1: train.py:7 puts it on a GPU" in said
    assert "  train.py, launched at run.sh:2\n    through train.py:13 > train.py:7\n" in said
    assert "CUDA has started and has a context, since train.py:5: .cuda()" in said
    devlint(project)
    assert why(project, "model.py:10:9:") == said


def test_cuda_before_and_after_its_start_and_on_some_paths(tmp_path):
    maybe = "import sys, torch\nif sys.argv[1]:\n    torch.cuda.init()\nprint(1)\n"
    write(tmp_path, TWO_FILES | {"maybe.py": maybe})
    assert "CUDA has not started" in why(tmp_path, "train.py:3")
    assert "CUDA has started, since config.py:3: torch.cuda.is_available()" in why(tmp_path, "train.py:6")
    assert "on some paths, since maybe.py:3" in why(tmp_path, "maybe.py:4")


def test_a_function_that_nothing_calls(project):
    said = why(project, "model.py:15")
    assert "None is seen to reach this line" in said
    assert "  count\n    nothing is known of it\n" in said


@pytest.mark.parametrize(
    ("place", "cause", "known"),
    [
        (
            "model.py:12",
            "it comes from `acme.blend(...)` at model.py:11",
            "z, h\n    with the module's weights",
        ),
        ("train.py:10", "`acme.prepare(...)` at train.py:9 may have moved it", "other\n    on the host"),
    ],
)
def test_the_offered_fact_file_makes_the_place_known(project, place, cause, known):
    said = why(project, place)
    assert cause in said
    facts = textwrap.dedent(said[said.index("  format = 1") :])
    write(project, {"acme.toml": facts, "devlint.toml": 'extend-facts = ["acme.toml"]'})
    assert known in why(project, place)


def test_a_script_counts_even_if_only_the_summaries_follow_it_there(project):
    write(
        project,
        {
            "model.py": MODEL.replace("import acme", "import transformers").replace(
                "torch.nn.Module", "transformers.PreTrainedModel"
            )
        },
    )
    assert "Entry points\n  train.py" in why(project, "model.py:10")


def test_each_call_of_a_function_is_its_own_cause(tmp_path):
    code = "def get(a):\n    return missing\nx = get(1)\ny = get(2)\nprint(x, y)\n"
    said = why(write(tmp_path, {"a.py": code}), "a.py:5")
    assert "  y\n    not known to be a tensor: it comes from `get(...)` at a.py:4" in said


def test_notebooks_launch_files_and_blank_lines(project):
    write(project, {"a.ipynb": notebook("import torch\nx = torch.ones(3).cuda()", "x + 1")})
    assert "on cuda: a.ipynb:cell 2:2" in why(project, "a.ipynb:cell 3:1")
    assert why(project, "run.sh:2") == "run.sh:2 starts train.py.\n"
    assert "not seen to start" in why(project, "run.sh:1")
    assert "The next one is:\ntrain.py:5, in main()" in why(project, "train.py:3")


def test_entry_points_that_are_not_tried_are_counted(project):
    write(project, {f"t{n}.py": TRAIN for n in range(7)})
    assert "2 more may reach it" in why(project, "model.py:10")
    assert why(project, "model.py:10", "--thorough").count("CUDA has started") == 8


def test_no_secret_and_no_escape_is_shown(tmp_path):
    code = """import argparse, os, torch, acme
parser = argparse.ArgumentParser()
parser.add_argument("--device", default="s3cret")
device = parser.parse_args().device
x = torch.ones(3).to(device) + acme.get("s3cret", key="s3cret")["s3cret!"].to(os.getenv("D", "s3cret"))
print(x, {"s3cret!": x}["s3cret!"], "s3cret".join(x))
"""
    name = "\x1b[31m.py"
    write(tmp_path, {name: code, "run.sh": f"D=cuda:77 T=s3cret python '{name}' --device cuda:77\n"})
    said = "".join(why(tmp_path, place) for place in (f"{name}:5", f"{name}:6", "run.sh:1"))
    assert "\\x1b[31m.py, launched at run.sh:1" in said
    assert [each for each in ("s3cret", "77", "\x1b") if each in said] == []


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["train.py"], "expects PATH:LINE"),
        (["train.py:0"], "no such line"),
        (["train.py:14"], "no such line"),
        (["train.py:cell 1:1"], "no cell outside a notebook"),
        (["gone.py:1"], "gone.py: "),
        ([".:1"], "needs a script"),
        (["devlint.toml:1"], "needs a script"),
        (["bad.ipynb:cell 1:1"], "cannot read this file"),
        (["train.py:1", "model.py"], "no other path"),
    ],
)
def test_a_bad_argument_gets_a_clear_error(project, arguments, error):
    run = devlint(write(project, {"bad.ipynb": "{"}), "--why", *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert error in run.err


def test_a_fault_that_is_left_to_the_callers_is_owned_up_to(tmp_path):
    code = """import torch
def shifted(rows):
    return rows.float() + torch.ones(3)
def exported(rows):
    return rows.numpy()
def placed(rows, device):
    return rows.to(device) + torch.ones(3)
"""
    write(tmp_path, {"rows.py": code})
    assert "This line works on one device only" in why(tmp_path, "rows.py:3")
    assert "DEV703 is reported only if a caller shows one" in why(tmp_path, "rows.py:5")
    assert "This line" not in why(tmp_path, "rows.py:7")
