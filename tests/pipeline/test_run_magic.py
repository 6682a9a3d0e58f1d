"""What `%run` means for entry points, the cache, traces and fixes."""

import json

import pytest

from tests.scratch import WRITE, devlint, notebook, write

START = "import torch\n\ntorch.cuda.init()\n"
LATE = f"import os\n{WRITE}"


def found(folder, *arguments):
    return devlint(folder, "--jobs", "1", "--output-format", "concise", *arguments).found


@pytest.mark.parametrize("name, text", [("a.py", START), ("a.ipynb", notebook(START))])
def test_the_cache_follows_a_file_that_is_run(tmp_path, name, text):
    write(tmp_path, {"devlint.toml": "", "study.ipynb": notebook(f"%run {name}", LATE)})
    late = ["study.ipynb:cell-3:2 DEV102"]
    assert found(tmp_path, "study.ipynb") == []
    for content, expected in ((text, late), (text.replace("torch", "other"), []), (text, late)):
        write(tmp_path, {name: content})
        assert found(tmp_path, "study.ipynb") == expected
    assert found(tmp_path, "--affected", name) == late
    (tmp_path / name).unlink()
    assert found(tmp_path, "study.ipynb") == []


@pytest.mark.parametrize(
    "cell", ["%run tools/a.py", "%cd tools\n%run a", "n = 'a'\n%run tools/{n}.py", "%run -m tools.a"]
)
def test_a_finding_in_the_script_has_the_notebook_in_its_trace(tmp_path, cell):
    write(tmp_path, {"study.ipynb": notebook(START, cell), "tools/a.py": LATE})
    (finding,) = json.loads(devlint(tmp_path, "--output-format", "json", "tools/a.py").out)
    assert finding["code"] == "DEV102"
    assert "runs tools/a.py" in [step["message"] for step in finding["trace"]]


def test_a_script_that_is_run_stays_an_entry_point_of_its_own(tmp_path):
    script = "import multiprocessing as mp\n\nmp.get_context('spawn').Process(target=print).start()\n"
    alone = found(write(tmp_path, {"a.py": script}))
    assert alone
    assert found(write(tmp_path, {"study.ipynb": notebook("%run a.py")})) == alone


@pytest.mark.parametrize(
    "script",
    [
        f"{LATE}\n{START}",
        "import argparse, os\np = argparse.ArgumentParser()\np.add_argument('--gpu', default='0')\n"
        f"os.environ['CUDA_VISIBLE_DEVICES'] = p.parse_args().gpu\n{START}",
        "import multiprocessing as mp\nif __name__ == '__main__':\n"
        "    mp.get_context('spawn').Process(target=print).start()\n",
    ],
)
def test_a_sound_script_may_be_run_twice(tmp_path, script):
    assert found(write(tmp_path, {"a.py": script, "study.ipynb": notebook("%run a.py", "%run a.py")})) == []


def test_notebooks_that_run_each_other_come_to_an_end(tmp_path):
    files = {
        "a.ipynb": notebook("%run a.ipynb", "%run b.ipynb", LATE),
        "b.ipynb": notebook(START, "%run a.ipynb"),
    }
    assert found(write(tmp_path, files)) == ["a.ipynb:cell-4:2 DEV102"]


@pytest.mark.parametrize(
    "line", ["", "'a", ".", "-m", "-m ..", "a\0.py", "{", "$nothing", "-m pip list", "a.ipy"]
)
def test_what_cannot_be_run_is_passed_over(tmp_path, line):
    write(tmp_path, {"study.ipynb": notebook(f"%run {line}", START, LATE), "a.ipy": "!ls"})
    assert found(tmp_path, "--select", "DEV102") == ["study.ipynb:cell-4:2 DEV102"]


def test_a_long_walk_still_follows_a_function_that_came_back(tmp_path):
    work = (
        "def step(n):\n    for _ in range(9):\n        n = n + 1\n    return n\n" + "step(step(1))\n" * 2000
    )
    script = "import torch\n\ndef start():\n    torch.cuda.init()\n"
    cells = "%run a.py", work, "def prepare():\n    start()\nprepare()", LATE
    write(tmp_path, {"a.py": script, "study.ipynb": notebook(*cells)})
    assert found(tmp_path) == ["study.ipynb:cell-5:2 DEV102"]


def test_a_broken_cell_is_named_and_the_rest_is_checked(tmp_path):
    run = devlint(write(tmp_path, {"study.ipynb": notebook(START, "x = (", LATE)}))
    assert "cannot read this cell" in run.out
    assert "the rest of the notebook was checked" in run.out
    assert found(tmp_path) == ["study.ipynb:cell-3:1 DEV001", "study.ipynb:cell-4:2 DEV102"]


@pytest.mark.parametrize(
    "value, fixed",
    [
        ("0,1 # cards 2 and 3", None),
        (" # none", None),
        ('"0,1" # card 1', "# card 1\n%env CUDA_VISIBLE_DEVICES=0,1"),
    ],
)
def test_a_comment_spoils_no_mask_and_hides_no_fault(tmp_path, value, fixed):
    cell = f"%env CUDA_VISIBLE_DEVICES={value}"
    assert bool(found(write(tmp_path, {"study.ipynb": notebook(cell)}))) == bool(fixed)
    assert found(tmp_path, "--fix", "--unsafe-fixes") == []
    assert (tmp_path / "study.ipynb").read_text() == notebook(fixed or cell)


@pytest.mark.parametrize(
    "cells, is_late",
    [
        (("%run a.py --gpu 0", "%run a.py --gpu 1"), True),
        (("%run a.py --gpu 0", "%run a.py"), False),
        (("for card in (0, 1):\n    %run a.py --gpu {card}",), True),
        (("%env CUDA_VISIBLE_DEVICES=1", START, "%run a.py --gpu 1"), False),
        (("card = input()", "%env CUDA_VISIBLE_DEVICES=$card", START, "%run a.py --gpu $card"), False),
    ],
)
def test_options_take_their_values_from_the_line(tmp_path, cells, is_late):
    parser = "import argparse, os\np = argparse.ArgumentParser()\np.add_argument('--gpu', default='0')\n"
    script = f"{parser}os.environ['CUDA_VISIBLE_DEVICES'] = p.parse_args().gpu\n{START}"
    write(tmp_path, {"a.py": script, "study.ipynb": notebook(*cells)})
    assert found(tmp_path) == ["a.py:4 DEV102"] * is_late
