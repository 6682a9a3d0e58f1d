"""After a fix, real workers start and can use the device."""

import sys

import pytest

from tests.behaviour.programs import UNSAFE, assert_mended, fix, project, run

FORKED = "Cannot re-initialize CUDA in forked subprocess"


def script(imports, definitions, *main):
    lines = "".join(f"    {line}\n" for line in ("torch.cuda.is_available()", *main))
    return f'{imports}\n\nimport torch\n\n{definitions}\n\nif __name__ == "__main__":\n{lines}'


WORK = "def work(index):\n    return torch.ones(1).cuda(index).card"


@pytest.mark.parametrize(
    ("imports", "pool"),
    [
        ("import multiprocessing as mp", "mp.Pool(2)"),
        ("from multiprocessing import Pool", "Pool(2)"),
        ("from concurrent.futures import ProcessPoolExecutor", "ProcessPoolExecutor(2)"),
        ("import concurrent.futures", "concurrent.futures.ProcessPoolExecutor(max_workers=2)"),
    ],
)
def test_pools_and_executors(tmp_path, imports, pool):
    main = script(imports, WORK, f"with {pool} as pool:", "    print(list(pool.map(work, range(2))))")
    assert_mended(tmp_path, main, UNSAFE, symptom=FORKED, output="[0, 1]")


def test_a_process_with_queues_and_a_lock(tmp_path):
    main = script(
        "from multiprocessing import Lock, Process, Queue",
        "def work(tasks, results, lock):\n"
        "    with lock:\n"
        "        results.put(torch.ones(1).cuda(tasks.get()).card)",
        "tasks, results, lock = Queue(), Queue(), Lock()",
        "tasks.put(3)",
        "child = Process(target=work, args=(tasks, results, lock))",
        "child.start()",
        "child.join()",
        "print(child.exitcode or results.get())",
    )
    assert_mended(tmp_path, main, UNSAFE, symptom=FORKED, output="3")


def test_a_loader(tmp_path):
    main = script(
        "from torch.utils.data import DataLoader, Dataset",
        "class Cards(Dataset):\n"
        "    def __len__(self):\n"
        "        return 2\n"
        "    def __getitem__(self, index):\n"
        "        return torch.ones(1).cuda(index).card",
        "print(list(DataLoader(Cards(), num_workers=2)))",
    )
    assert_mended(tmp_path, main, UNSAFE, symptom=FORKED, output="[0, 1]")


def test_an_unguarded_script_gets_a_guard_too(tmp_path):
    main = f"import multiprocessing as mp\nimport torch\n{WORK}\ntorch.cuda.is_available()\n"
    main += "with mp.Pool(2) as pool:\n    cards = pool.map(work, range(2))\nprint(cards)\n"
    assert fix(project(tmp_path, main)).status == 1
    assert (tmp_path / "main.py").read_text() == main
    assert_mended(tmp_path, main, UNSAFE, symptom=FORKED, output="[0, 1]")


def test_a_working_pool_is_left_alone_and_still_works_if_it_is_spawned(tmp_path):
    main = script(
        "import multiprocessing as mp", "", "torch.ones(1).cuda()", "print(mp.Pool(1).apply(abs, [-1]))"
    )
    assert fix(project(tmp_path, main)).found == ["main.py:10 DEV202"]
    assert fix(tmp_path, UNSAFE).status == 0
    assert run(tmp_path).out == "1\n"


REPORT = 'def report(results):\n    results.put("done")'
START = ("child.start()", "child.join()", 'print("failed" if child.exitcode else results.get())')


def test_a_start_method_that_comes_too_late(tmp_path):
    main = script(
        "import multiprocessing as mp",
        REPORT,
        "results = mp.Queue()",
        'mp.set_start_method("spawn")',
        "child = mp.Process(target=report, args=(results,))",
        *START,
    )
    assert_mended(tmp_path, main, UNSAFE, symptom="context has already been set", output="done")


def test_an_unguarded_spawn(tmp_path):
    lines = (
        'ctx = mp.get_context("spawn")',
        "results = ctx.Queue()",
        "child = ctx.Process(target=report, args=(results,))",
    )
    main = "\n".join(("import multiprocessing as mp", REPORT, *lines, *START, ""))
    assert_mended(tmp_path, main, UNSAFE, symptom="bootstrapping phase", output="done")


def test_a_queue_from_another_context(tmp_path):
    main = script(
        "import multiprocessing as mp",
        REPORT,
        "results = mp.Queue()",
        'child = mp.get_context("spawn").Process(target=report, args=(results,))',
        *START,
    )
    # Python 3.11.5 and later raise in the parent. Before that, the child crashes.
    symptom = "A SemLock created in a fork context" if sys.version_info >= (3, 11, 5) else "failed"
    assert_mended(tmp_path, main, UNSAFE, symptom=symptom, output="done")
