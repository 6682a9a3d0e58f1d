"""A spawn context is an unsafe fix, and is withheld where the workers need what only a fork gives them."""

import pytest

from tests.fixes.verdicts import Project

POOL = "with mp.Pool(2) as pool:\n        pool.map(work, range(4))"


def script(top="", work="pass", before="pass", start=POOL):
    return (
        f"import multiprocessing as mp\nimport os, shutil, tempfile, time\n\nimport torch\n\n{top}\n\n"
        f"def work(item):\n    {work}\n    return torch.ones(1).cuda()\n\n"
        f'if __name__ == "__main__":\n    torch.cuda.init()\n    {before}\n    {start}\n'
    )


def test_a_spawn_is_unsafe_and_the_help_says_what_changes(tmp_path):
    project = Project(tmp_path, script())
    assert project.verdicts == "DEV201 unsafe"
    assert "imports the script again" in project.help


QUEUE = """
    from multiprocessing import Queue, get_context

    def report(results):
        results.put("done")

    if __name__ == "__main__":
        get_context("spawn").Process(target=report, args=(Queue(),)).start()
"""


@pytest.mark.parametrize(
    ("other", "imported"),
    [
        ("", "get_context"),
        ("from workers import Queue", "Queue, get_context"),
        ("from workers import *", "Queue, get_context"),
        ("import workers\nworkers.Queue()", "Queue, get_context"),
        ('import importlib\nimportlib.import_module("workers").Queue()', "Queue, get_context"),
    ],
)
def test_an_import_that_another_file_may_take_stays(tmp_path, other, imported):
    fixed = Project(tmp_path, {"workers.py": QUEUE, "main.py": other}).fixed("workers.py", unsafe=True)
    assert fixed.startswith(f"from multiprocessing import {imported}\n")
    assert 'get_context("spawn").Queue()' in fixed


@pytest.mark.parametrize(
    "text",
    [
        script(work="print(scale)", before="scale = 2"),
        script("scale = 1", "print(scale)", "scale = 2"),
        script("scale = 1\ndef tune():\n    global scale\n    scale = 2", "print(scale)", "tune()"),
        script("def scaled():\n    return scale", "scaled()", "scale = 2"),
        script("LOCK = mp.Lock()", "LOCK.acquire()"),
        script(start="mp.Process(target=lambda: work(1)).start()"),
        script(start="mp.Process(target=work, args=(lambda: 1,)).start()"),
        script(before="def inner():\n        work(1)", start="mp.Process(target=inner).start()"),
    ],
)
def test_workers_that_cannot_be_spawned_get_advice(tmp_path, text):
    project = Project(tmp_path, text)
    assert project.verdicts == "DEV201 none"
    assert project.help.startswith("start them before main.py:")


LIBRARY = """
    import multiprocessing as mp

    import torch

    def on_gpu(item):
        return torch.ones(item).cuda()

    def run(function):
        with mp.Pool(2) as pool:
            return pool.map(function, range(4))
"""
BROKEN_CALLER = """
    import torch
    import jobs

    if __name__ == "__main__":
        torch.cuda.init()
        jobs.run(jobs.on_gpu)
"""


@pytest.mark.parametrize(
    ("caller", "verdict"),
    [
        ("print(jobs.on_gpu(1))", "unsafe"),
        ('def job(x):\n    return x\nif __name__ == "__main__":\n    jobs.run(job)', "unsafe"),
        ("def job(x):\n    return x\njobs.run(job)", "unsafe"),
        ('def job(x):\n    return y\nif __name__ == "__main__":\n    y = 1\n    jobs.run(job)', "none"),
    ],
)
def test_a_second_caller_that_works_must_go_on_working(tmp_path, caller, verdict):
    files = {"jobs.py": LIBRARY, "main.py": BROKEN_CALLER, "other.py": f"import jobs\n{caller}\n"}
    assert Project(tmp_path, files).verdicts == f"DEV201 {verdict}"


def test_a_subclass_is_told_to_change_its_base(tmp_path):
    text = script("class Actor(mp.Process):\n    def run(self):\n        work(1)", start="Actor().start()")
    assert Project(tmp_path, text).help.startswith(
        'derive the class from multiprocessing.get_context("spawn")'
    )


def test_a_loader_that_may_have_no_workers_gets_no_context_then(tmp_path):
    rows = "class Rows:\n    def __getitem__(self, at):\n        return torch.ones(1).cuda()"
    start = "list(torch.utils.data.DataLoader(Rows(), num_workers=int(sys.argv[1])))"
    fixed = Project(tmp_path, script(f"import sys\n{rows}", start=start)).fixed(unsafe=True)
    assert 'multiprocessing_context="spawn" if int(sys.argv[1]) else None' in fixed


@pytest.mark.parametrize(
    ("top", "start", "remedy"),
    [
        ("from tqdm.contrib.concurrent import process_map", "process_map(work, [1])", "multiprocessing"),
        ("import datasets", "datasets.load_dataset('a').map(work, num_proc=2)", "multiprocess"),
    ],
)
def test_the_help_names_the_remedy_that_works_for_the_library(tmp_path, top, start, remedy):
    project = Project(tmp_path, script(top, start=start))
    assert project.verdicts == "DEV201 none"
    assert project.help.startswith(f'call {remedy}.set_start_method("spawn") first')
