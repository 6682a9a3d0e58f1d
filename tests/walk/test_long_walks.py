"""A cause is found however much inert code comes before it, and however the code leads to it."""

import pytest

import devlint
from tests.benchmark.steps import count_steps
from tests.scratch import WRITE, write

START = "import torch; torch.cuda.init()"
LONG = "def long(x):\n" + "    x = step(x)\n" * 3_000 + "def step(x):\n    return x + 1\n"
"""Calling it uses up the steps for which every call is followed."""


def codes(folder, files):
    return [finding.code for finding in devlint.lint(write(folder, files))]


def after_a_long_walk(code):
    return {"long.py": LONG, "main.py": f"import os, long, helper\nlong.long(1)\n{code}\n{WRITE}\n"}


ROUTES = {
    "function": ("def go():\n    {}", "helper.go()"),
    "method": ("class A:\n    def go(self):\n        {}", "helper.A().go()"),
    "inherited method": ("class A:\n    def go(self):\n        {}\nclass B(A):\n    pass", "helper.B().go()"),
    "constructor": ("class A:\n    def __init__(self):\n        {}", "helper.A()"),
    "callback": ("def go():\n    {}\ndef call(f):\n    f()", "helper.call(helper.go)"),
    "default of a parameter": ("def go():\n    {}\ndef call(go=go):\n    go()", "helper.call()"),
    "global beside a lambda": (
        "def go():\n    {}\ndef call(key=lambda a, go: 0):\n    go()",
        "helper.call()",
    ),
    "table": ("def go():\n    {}\nJOBS = dict(a=go)\ndef run(name):\n    JOBS[name]()", "helper.run('a')"),
    "closure": ("def make():\n    def go():\n        {}\n    return go", "helper.make()()"),
    "context manager": (
        "class A:\n    def __enter__(self):\n        {}\n    def __exit__(self, *_):\n        pass",
        "with helper.A():\n    pass",
    ),
    "wrapper": (
        "def wrap(f):\n    def inner(*a):\n        {}\n        return f(*a)\n    return inner\n"
        "@wrap\ndef go():\n    pass",
        "helper.go()",
    ),
    "later turn of a loop": (
        "def go(n):\n    if n == 3:\n        {}",
        "for n in (1, 2, 3):\n    helper.go(n)",
    ),
    "fifth call": (
        "def go(gpu=False):\n    if gpu:\n        {}",
        "helper.go()\n" * 4 + "helper.go(gpu=True)",
    ),
}


@pytest.mark.parametrize(("helper", "use"), ROUTES.values(), ids=ROUTES)
@pytest.mark.parametrize(("statement", "found"), [(START, ["DEV102"]), ("pass", [])])
def test_a_start_after_a_long_walk(tmp_path, helper, use, statement, found):
    files = {"helper.py": helper.format(statement) + "\n", **after_a_long_walk(use)}
    assert codes(tmp_path, files) == found


def test_a_module_that_only_a_function_imports(tmp_path):
    files = {"helper.py": "def go():\n    import card\n", "card.py": f"{START}\n"}
    assert codes(tmp_path, {**files, **after_a_long_walk("helper.go()")}) == ["DEV102"]


def test_an_object_that_the_main_guard_has_made(tmp_path):
    helper = f"class A:\n    def go(self):\n        {START}\n"
    code = "def call(): made.go()\nif __name__ == '__main__':\n    made = helper.A()\n    call()"
    assert codes(tmp_path, {"helper.py": helper, **after_a_long_walk(code)}) == ["DEV102"]


def test_a_test_script_that_is_a_whole_program_is_followed_to_its_end(tmp_path, caplog):
    main = "def main():\n" + "    x\n" * 9_100 + f"    start()\n    {WRITE}\n"
    script = f"import os\ndef start(): {START}\n{main}if __name__ == '__main__':\n    main()\n"
    files = {".git/": "", "pyproject.toml": "", "tests/__init__.py": "", "tests/test_all.py": script}
    assert [each.code for each in devlint.lint(write(tmp_path, files), fixes=False)] == ["DEV102"]
    assert not caplog.messages


def test_a_method_that_is_never_called_starts_nothing(tmp_path):
    helper = f"class A:\n    def go(self):\n        {START}\n    def stay(self):\n        pass\n"
    assert codes(tmp_path, {"helper.py": helper, **after_a_long_walk("helper.A().stay()")}) == []


def test_the_last_of_many_modules(tmp_path):
    files = {f"m{n}.py": f"VALUE = {n}\n" for n in range(300)} | {"m300.py": f"{START}\n"}
    imports = "".join(f"import m{n}\n" for n in range(301))
    assert codes(tmp_path, {**files, "main.py": f"import os\n{imports}{WRITE}\n"}) == ["DEV102"]


def test_a_console_script_runs_its_package_first(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "app"\n[project.scripts]\napp = "app.cli:main"\n',
        "app/__init__.py": "".join(f"from . import m{n}\n" for n in range(12)),
        **{f"app/m{n}.py": "" for n in range(11)},
        "app/m11.py": f"{START}\n",
        "app/cli.py": f"import os\ndef main():\n    {WRITE}\n",
    }
    assert codes(tmp_path, files) == ["DEV102"]


@pytest.mark.parametrize("name", ["Pool", "Pool as Workers"])
def test_a_worker_that_reaches_the_device_after_a_long_helper(tmp_path, name):
    main = (
        f"from multiprocessing import {name}\nimport long, torch\n"
        "def work(x):\n    long.long(x)\n    return torch.ones(1).cuda()\n"
        f"if __name__ == '__main__':\n    torch.cuda.init()\n    {name.split()[-1]}(2).map(work, [1])\n"
    )
    assert codes(tmp_path, {"long.py": LONG, "main.py": main}) == ["DEV201"]


@pytest.mark.parametrize(("last", "found"), [("True", ["DEV102"]), ("False", [])])
def test_a_handler_that_many_paths_reach_still_sees_the_odd_one(tmp_path, last, found):
    raises = "".join(f"    if sys.argv[{n}]:\n        raise ValueError\n" for n in range(60))
    main = (
        f"import os, sys\ngpu = False\ntry:\n{raises}    gpu = {last}\n    raise ValueError\n"
        f"except ValueError:\n    if gpu:\n        {START}\n{WRITE}\n"
    )
    assert codes(tmp_path, {"main.py": main}) == found


EDITS = {
    "at a top level": "import sys; sys.path.append('lib'); import card",
    "in its own function": "import sys\ndef add(p):\n    sys.path.append(p)\nadd('lib')\nimport card",
}


@pytest.mark.parametrize("last", EDITS.values(), ids=EDITS)
def test_a_path_edit_in_the_last_of_many_modules(tmp_path, last):
    files = {f"m{n}.py": f"VALUE = {n}\n" for n in range(300)} | {"m300.py": last, "lib/card.py": START}
    imports = "".join(f"import m{n}\n" for n in range(301))
    assert codes(tmp_path, {**files, ".git/": "", "main.py": f"import os\n{imports}{WRITE}\n"}) == ["DEV102"]


def test_a_skipped_path_edit_is_followed_once_an_import_depends_on_it(tmp_path):
    files = {
        "helper.py": "import sys\ndef go():\n    sys.path.append('lib')\n",
        "lib/card.py": START,
        ".git/": "",
    }
    assert codes(tmp_path, {**files, **after_a_long_walk("helper.go()\nimport card")}) == ["DEV102"]


@pytest.mark.parametrize(
    ("test", "found"),
    [
        ("args.train and (args.local_rank == -1 or dist.get_rank() == 0)", []),
        ("args.a or args.b or args.c or args.d or args.train", ["DEV805"]),
    ],
)
def test_a_long_condition_still_depends_on_the_rank(tmp_path, test, found):
    code = f"""\
import argparse, long, torch, torch.distributed as dist
parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=-1)
args = parser.parse_args()
long.long(1)
if not (args.local_rank == -1 or args.no_cuda):
    torch.cuda.set_device(args.local_rank)
    dist.init_process_group("nccl")
if {test}:
    torch.nn.Linear(2, 2).load_state_dict(torch.load("last.pt"))
"""
    assert codes(tmp_path, {"long.py": LONG, "main.py": code}) == found


def test_a_walk_starts_over_soon_after_a_worker_is_given_what_a_skipped_call_made(tmp_path):
    """The rest is walked once, and a second such worker far beyond is still judged."""
    made = "".join(f"def make{n}():\n    return torch.ones(1).cuda()\n" for n in (1, 2))
    pool = "multiprocessing.Process(target=work, args=(make{}(),)).start()\n"
    main = (
        f"import long, multiprocessing, torch\n{made}def work(x):\n    return x + 1\n"
        f"long.long(1)\ntorch.ones(1).cuda()\n{pool.format(1)}" + "long.step(1)\n" * 5_000 + pool.format(2)
    )
    assert codes(tmp_path, {"long.py": LONG, "main.py": main}) == ["DEV201", "DEV201"]
    only_first = write(tmp_path, {"main.py": main.removesuffix(pool.format(2))})
    assert count_steps(only_first).walked < 2 * 3_000 + 5_000 + 500
