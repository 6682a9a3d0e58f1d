"""Intents that move, add and nest statements."""

import subprocess
import sys

import pytest

from devlint.fixes import CannotFix
from devlint.model.intents import GuardMain, InsertBefore, LoopOver, MoveAbove
from tests.fixes.support import File

GUARD = 'if __name__ == "__main__":\n'


def test_move_above():
    file = File("def f(g):\n\t# probe\n\tif start():\n\t\tpass\n\t# pin\n\tenv[K] = g  # here\n\trun()\n")
    assert file.fixed(MoveAbove(file.at("env"), file.at("start"))) == (
        "def f(g):\n\t# pin\n\tenv[K] = g  # here\n\t# probe\n\tif start():\n\t\tpass\n\trun()\n"
    )


@pytest.mark.parametrize(
    "code", ["g = start()\nenv[K] = g", "start()\ng.x = 1\nenv[K] = g.x", "start()\nif a: env"]
)
def test_move_above_is_refused(code):
    file = File(code)
    with pytest.raises(CannotFix):
        file.fixed(MoveAbove(file.at("env"), file.at("start")))


@pytest.mark.parametrize(
    "before, after",
    [
        ("if a:\n\t# c\n\tb = f(\n\t\ttrain())\n", "if a:\n\tfree()\n\t# c\n\tb = f(\n\t\ttrain())\n"),
        ("if a: train()\n", "if a: free(); train()\n"),
        ("with train():\n  pass\n", "free()\nwith train():\n  pass\n"),
    ],
)
def test_insert_before(before, after):
    file = File(before)
    assert file.fixed(InsertBefore(file.at("train"), "free()")) == after


def test_loop_over():
    file = File("gpu = 1\nif gpus:\n\tgrow(\n\t\tgpus[0], '''a\nb''')  # c\n")
    assert file.fixed(LoopOver(file.at("gpus[0]"), "gpu")) == (
        "gpu = 1\nif gpus:\n\tfor gpu_ in gpus:\n\t\tgrow(\n\t\t\tgpu_, '''a\nb''')  # c\n"
    )


def test_loop_over_is_refused_where_the_result_is_used():
    file = File("x = grow(gpus[0])\n")
    with pytest.raises(CannotFix):
        file.fixed(LoopOver(file.at("gpus[0]"), "gpu"))


WORK = "def work(row):\n    return row * SCALE\n"


@pytest.mark.parametrize(
    "before, after",
    [
        (
            f'{WORK}# go\nfor row in rows:\n    launch(work, """a\nb""")\n\nprint(row)\n',
            f'{WORK}{GUARD}    # go\n    for row in rows:\n        launch(work, """a\nb""")\n'
            "\n    print(row)\n",
        ),
        (
            f"launch()\nBASE = 1\nSCALE = BASE\n{WORK}print(work)\n",
            f"{GUARD}    launch()\nBASE = 1\nSCALE = BASE\n{WORK}{GUARD}    print(work)\n",
        ),
        (
            f"launch()\nseed(0)\n{GUARD}\tmain()\n",
            f"{GUARD}\tlaunch()\nseed(0)\n{GUARD}\tmain()\n",
        ),
        (
            "p = launch()\nimport json\ndef report():\n  print(p)\nreport()\n",
            f"{GUARD}  p = launch()\nimport json\ndef report():\n  print(p)\n{GUARD}  report()\n",
        ),
        (
            "def report():\n  print(p)\np = launch()\nreport()\nimport json\n",
            f"def report():\n  print(p)\n{GUARD}  p = launch()\n  report()\nimport json\n",
        ),
        (
            f"launch()\nstate = load()\nSCALE = Net()\nSCALE.restore(state)\n{WORK}",
            f"{GUARD}    launch()\nstate = load()\nSCALE = Net()\nSCALE.restore(state)\n{WORK}",
        ),
    ],
)
def test_guard_main(before, after):
    file = File(before)
    assert file.fixed(GuardMain(file.at("launch"))) == after


@pytest.mark.parametrize(
    "code",
    [
        f"SCALE = launch()\n{WORK}",
        f"p = launch()\nSCALE = p.size\n{WORK}",
        "p = launch()\ndef report(pool=p): pass\nreport()\n",
        "class A:\n    p = launch()\n",
    ],
)
def test_guard_main_is_refused(code):
    file = File(code)
    with pytest.raises(CannotFix):
        file.fixed(GuardMain(file.at("launch")))


def test_a_guarded_program_runs(tmp_path):
    file = File("""
        import multiprocessing as mp
        mp.set_start_method("spawn")
        SCALE = 3
        def work(n):
            return n * SCALE
        with mp.Pool(1) as pool:
            result = pool.map(work, [1, 2])
        print(result)
        """)
    script = tmp_path / "run.py"
    script.write_text(file.fixed(GuardMain(file.at("set_start_method"))))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("[3, 6]\n", "")
