"""Notebooks are run by IPython itself, and devlint must agree with what happened."""

import json
import sys

import pytest

from tests.scratch import WRITE, devlint, notebook, program, write

pytest.importorskip("IPython")

START = "import torch\ntorch.cuda.init()\n"
DEFINES = "def start():\n    import torch\n    torch.cuda.init()\n"
TORCH = "import os, types\ncuda = types.SimpleNamespace(init=lambda: os.environ.update(STARTED='1'))\n"
KERNEL = """
import json, os, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
sys.path.append("")
environment, search, modules = dict(os.environ), list(sys.path), set(sys.modules)
for folder in sys.argv[1:]:
    os.chdir(folder)
    for cell in json.load(open("study.ipynb"))["cells"][1:]:
        shell.run_cell("".join(cell["source"]))
    with open(os.path.join(folder, "environment.json"), "w") as file:
        json.dump(dict(os.environ), file)
    shell.reset()
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = search
    sys.path_importer_cache.clear()
    for name in set(sys.modules) - modules:
        if name == "torch" or folder in (getattr(sys.modules[name], "__file__", None) or ""):
            del sys.modules[name]
"""


def under(test):
    return f"import sys, torch\nif {test}:\n    torch.cuda.init()\n"


MAIN = under('__name__ == "__main__"')
ARGUMENT = under('sys.argv[1] == "a b"')
PARSER = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--on', default='cpu')\n"
OPTION = PARSER + under('p.parse_args().on == "gpu"')
RUNS = {
    "script": (True, ["%run a.py"], {"a.py": START}),
    "no suffix": (True, ["%run a"], {"a.py": START}),
    "automagic": (True, ["run a.py"], {"a.py": START}),
    "timed": (True, ["%time %run -t -N 1 ./a.py"], {"a.py": START}),
    "quoted": (True, ['%run "my tools/a-1.py"'], {"my tools/a-1.py": START}),
    "exported": (True, ["get_ipython().run_line_magic('run', 'a.py')"], {"a.py": START}),
    "variable": (True, ["name = 'a'", "%run {name}.py"], {"a.py": START}),
    "loop": (True, ["for name in ['b.py', 'a.py']:\n    %run $name"], {"a.py": START, "b.py": "x = 1"}),
    "missing": (False, ["%run b.py"], {"a.py": START}),
    "bad option": (False, ["%run -z a.py"], {"a.py": START}),
    "in a shell": (False, ["!true a.py"], {"a.py": START}),
    "main": (True, ["%run a.py"], {"a.py": MAIN}),
    "not main": (False, ["%run -n a.py"], {"a.py": MAIN}),
    "name restored": (True, ["%run -n -i a.py", MAIN], {"a.py": "x = 1"}),
    "argument": (True, ["%run a.py 'a b'"], {"a.py": ARGUMENT}),
    "other argument": (False, ["%run a.py a b"], {"a.py": ARGUMENT}),
    "option": (True, ["%run a.py --on gpu"], {"a.py": OPTION}),
    "default": (False, ["%run a.py"], {"a.py": OPTION}),
    "option after the file": (True, ["%run a.py -n"], {"a.py": MAIN}),
    "exit": (True, ["%run a.py"], {"a.py": f"{START}import sys\nsys.exit(0)"}),
    "exit first": (False, ["%run a.py"], {"a.py": f"import sys\nsys.exit(0)\n{START}"}),
    "error": (True, ["%run a.py"], {"a.py": f"{START}raise ValueError"}),
    "names come back": (True, ["%run a.py", "start()"], {"a.py": DEFINES}),
    "names after an exit": (True, ["%run a.py", "start()"], {"a.py": f"{DEFINES}raise SystemExit"}),
    "never called": (False, ["%run a.py"], {"a.py": DEFINES}),
    "names are replaced": (False, ["on = True", "%run a.py", under("on")], {"a.py": "on = False"}),
    "own globals": (
        False,
        ["%run a.py", "on = True\nf()"],
        {"a.py": "import torch\non = False\ndef f():\n    if on:\n        torch.cuda.init()"},
    ),
    "shared names": (True, [DEFINES, "%run -i a.py"], {"a.py": "start()"}),
    "unshared names": (False, [DEFINES, "%run a.py"], {"a.py": "start()"}),
    "sibling": (True, ["%run tools/a.py"], {"tools/a.py": "import b", "tools/b.py": START}),
    "cd": (True, ["%cd tools", "%run a.py"], {"tools/a.py": START, "a.py": "x = 1"}),
    "cd away": (False, ["%cd tools", "%run a.py"], {"tools/a.py": "x = 1", "a.py": START}),
    "module": (True, ["%run -m p.a -n"], {"p/__init__.py": "", "p/a.py": MAIN}),
    "package": (True, ["%run -m p"], {"p/__init__.py": "", "p/__main__.py": START}),
    "bare folder": (False, ["%run -m p"], {"p/__main__.py": START}),
    "package first": (True, ["%run -m p.a"], {"p/__init__.py": START, "p/a.py": "x = 1"}),
    "notebook": (True, ["%run a.ipynb"], {"a.ipynb": notebook("x = 1", START)}),
    "notebook shares names": (True, [DEFINES, "%run a.ipynb"], {"a.ipynb": notebook("start()")}),
    "notebook stops": (False, ["%run a.ipynb"], {"a.ipynb": notebook("raise ValueError", START)}),
    "nested keeps the folder": (
        True,
        ["%run tools/a.ipynb"],
        {"tools/a.ipynb": notebook("%run b.py"), "b.py": START, "tools/b.py": "x = 1"},
    ),
    "numbered prompt": (True, ["In [1]: import torch\nIn [2]: if True:\n   ...:     torch.cuda.init()"], {}),
    "prompt on the second line": (True, ["# pasted\nIn [1]: import torch; torch.cuda.init()"], {}),
    "prompt before a magic": (True, ["\n[ins] In [12]: %run a.py"], {"a.py": START}),
    "late classic prompt": (True, ["import torch\n\n>>> torch.cuda.init()"], {}),
    "prompt in a docstring": (False, ['import torch\n"""\n>>> torch.cuda.init()\n"""'], {}),
}  # fmt: skip
ORDER = "CUDA_DEVICE_ORDER"
SETTINGS = [
    f"%env {ORDER}=PCI_BUS_ID",
    f"%env {ORDER}=PCI_BUS_ID # note",
    f"%env {ORDER} PCI_BUS_ID  # note",
    f"%set_env {ORDER} = FASTEST_FIRST\t# note",
    f"# note\n%env {ORDER}=PCI_BUS_ID  ",
    f"x = 'PCI_BUS_ID'\n%env {ORDER}=$x # note",
    f"if True:\n    %env {ORDER}=PCI_BUS_ID # note",
    f"%env {ORDER} # show it",
    f"%env {ORDER} PCI_BUS_ID # a=b",
    f"In [1]: %env {ORDER}=PCI_BUS_ID # note",
]


def environments_after(root, folders):
    """One kernel runs them all, since it is slow to start."""
    write(root, {"site/torch.py": TORCH, "kernel.py": KERNEL})
    search = f"import sys; sys.path.append({str(root / 'site')!r}); exec(open('kernel.py').read())"
    run = program(root, sys.executable, "-c", search, *folders, IPYTHONDIR=str(root / "profile"))
    assert run.status == 0, run.err
    return [json.loads((folder / "environment.json").read_text()) for folder in folders]


def found_in(folder, *arguments):
    return devlint(folder, "--no-cache", "--jobs", "1", "--output-format", "concise", *arguments).found


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    folders = [
        write(root / f"case-{at}-", {"study.ipynb": notebook(*cells, f"import os\n{WRITE}"), **files})
        for at, (_, cells, files) in enumerate(RUNS.values())
    ]
    return dict(zip(RUNS, zip(folders, environments_after(root, folders), strict=True), strict=True))


@pytest.mark.parametrize("name", RUNS)
def test_a_write_is_late_exactly_when_the_kernel_has_started_the_device(runs, name):
    (folder, environment), (starts, cells, _) = runs[name], RUNS[name]
    assert ("STARTED" in environment) == starts
    late = [f"study.ipynb:cell-{len(cells) + 2}:2 DEV102"]
    assert found_in(folder, "--select", "DEV102,DEV001") == late * starts


def test_an_order_is_reported_exactly_when_env_sets_a_wrong_one_and_the_fix_sets_a_right_one(tmp_path):
    folders = [write(tmp_path / str(at), {"study.ipynb": notebook(cell)}) for at, cell in enumerate(SETTINGS)]

    def agree():
        orders = [each.get(ORDER) for each in environments_after(tmp_path, folders)]
        wrong = [order not in (None, "PCI_BUS_ID", "FASTEST_FIRST") for order in orders]
        assert [any("DEV103" in each for each in found_in(folder)) for folder in folders] == wrong
        return sum(wrong)

    assert agree() == 7
    for folder, cell in zip(folders, SETTINGS, strict=True):
        found_in(folder, "--fix", "--unsafe-fixes")
        assert (folder / "study.ipynb").read_text().count("# note") == cell.count("# note")
    assert agree() == 3
