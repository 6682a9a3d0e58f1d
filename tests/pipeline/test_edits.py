"""An edit costs only the work that it can change, and never leaves a stale result."""

from functools import partial
from pathlib import Path

import pytest

import devlint
from devlint.pipeline.pool.tasks import Tasks
from tests.pipeline.test_cache import codes, project, walked
from tests.scratch import LATE, WRITE, write
from tests.sources.fuzz import generators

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


def test_nor_does_it_beside_an_import_or_a_site(tmp_path, walked):
    lines = ["import math", "y.to('cuda:1') if math.e < 0 else None"]
    devlint.lint(project(tmp_path, {"train.py": TRAIN.replace(".compute(", ".other("), **model(*lines)}))
    walked.clear()
    write(tmp_path, model(*lines, "y = y * 0.5"))
    devlint.lint(tmp_path, fixes=False)
    assert "train.py" not in walked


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
        (["from torch import cuda as c", "y = 1"], ["from torch import cuda as c", "y = 1", "c.init()"]),
        (["n = x", "y = 1", "getattr(other, n)()"], ["n = 'begin'", "y = 1", "getattr(other, n)()"]),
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


@pytest.mark.parametrize("lines_above", [0, 3, 4, 28, 60])
def test_a_finding_outlasts_only_an_edit_below_it(tmp_path, walked, lines_above):
    fork = "torch.ones(1).cuda()\nos.fork()"  # It has no fix, which would rest on the whole file.

    def text(first="", last=""):
        above = "def first(x):\n" + "    x += 1\n" * lines_above + f"{first}    return x\n"
        return {"a.py": f"import os, torch\n{above}{fork}\ndef last(x):\n    x += 1\n{last}    return x\n"}

    (before,) = devlint.lint(project(tmp_path, text()), fixes=False)
    walked.clear()
    assert devlint.lint(write(tmp_path, text(last="    x *= 2\n")), fixes=False) == [before]
    assert walked == []
    assert devlint.lint(write(tmp_path, text("    x *= 2\n")), fixes=False)[0].line == before.line + 1


def test_a_walk_does_not_rest_on_a_function_that_only_another_has_read(tmp_path, walked):
    def helper(line):
        return {"helper.py": f"def use(x):\n    x += 1\n    {line}\n    return x\n"}

    scripts = {"a.py": f"import helper, os\nhelper.use(1)\n{WRITE}", "b.py": f"import helper, os\n{WRITE}"}
    devlint.lint(project(tmp_path, scripts | helper("pass")), devlint.Settings(jobs=1), fixes=False)
    walked.clear()
    devlint.lint(write(tmp_path, helper("x *= 2")), devlint.Settings(jobs=1), fixes=False)
    assert len(walked) == 1


LIBRARY = """import torch

TABLE = torch.zeros(3)

def unrelated(x):
    {unrelated}
    return x

def offsets(x):
    y = torch.arange(3)
    {offsets}
    return y

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.ones(3)

    def forward(self, x):
        {forward}
        x = x + 1
        return x * self.scale

    class Inner:
        def ones(self):
            {inner}
            return torch.ones(3)
"""
USERS = {
    "by_call.py": "offsets(x)",
    "by_attribute.py": "Net().scale",
    "by_global.py": "TABLE",
    "by_inner.py": "Net.Inner().ones()",
}


def library(text=LIBRARY, **lines):
    parts = dict.fromkeys(("unrelated", "offsets", "forward", "inner"), "pass")
    return {"library.py": text.format(**parts | lines)}


def users():
    start = "import torch\nfrom library import TABLE, Net, offsets\nx = torch.ones(3).cuda()\n"
    return {name: f"{start}print(x + {value})\n" for name, value in USERS.items()}


@pytest.fixture
def summarised(monkeypatch):
    names, walk = set(), Tasks.walk

    def counting(self, path, job, *rest):
        names.update([Path(path).name] * (job.kind == "definitions"))
        return walk(self, path, job, *rest)

    monkeypatch.setattr(Tasks, "walk", counting)
    return names


def test_summaries_outlast_an_edit_of_a_function_that_they_did_not_read(tmp_path, summarised):
    working = {name: text.replace("x + ", "x.cpu() + ") for name, text in users().items()}
    lint = partial(
        devlint.lint, project(tmp_path, working | library()), devlint.Settings(jobs=1), fixes=False
    )
    lint()
    assert summarised == {"library.py", *USERS}
    summarised.clear()
    write(tmp_path, library(unrelated="x = x.to('cuda')\n    x = x + 1"))
    lint()
    assert summarised == {"library.py"}
    write(tmp_path, library(unrelated="x = x.to('cuda')\n    x = x + 1", forward="x = x * 2"))
    lint()
    assert summarised == {"library.py"}


@pytest.mark.parametrize(
    ("user", "edit"),
    [
        ("by_call.py", {"offsets": "y = y.cuda()"}),
        ("by_attribute.py", {"forward": "self.scale = self.scale.cuda()"}),
        ("by_attribute.py", {"forward": "setattr(self, x, None)"}),
        ("by_global.py", {"unrelated": "global TABLE"}),
        ("by_inner.py", {"inner": "return torch.ones(3).cuda()"}),
    ],
    ids=str,
)
def test_an_edit_that_brings_or_mends_a_fault_of_a_caller(tmp_path, user, edit):
    """The first edit is the one that brings it: a result with a finding is outdated by any."""

    def is_reported():
        return user in {each.path.name for each in devlint.lint(tmp_path, fixes=False)}

    project(tmp_path, {user: users()[user]} | library(**edit))
    assert not is_reported()
    write(tmp_path, library())
    assert is_reported()
    write(tmp_path, library(**edit))
    assert not is_reported()


@pytest.mark.parametrize(
    ("before", "after"),
    [("pass", "self.scale = self.scale.cuda()"), ("print(self.scale)", "self.scale = torch.ones(3).cuda()")],
    ids=str,
)
def test_a_method_that_comes_to_change_an_attribute(tmp_path, before, after):
    text = LIBRARY.replace("self.scale = torch.ones(3)", "self.other = 1").replace("x * self.scale", "x")
    user = "import torch\nfrom library import Net\nprint(Net().scale + torch.ones(3))\n"

    def found(line):
        write(tmp_path, library(text, forward=line))
        return devlint.lint(tmp_path, fixes=False)

    project(tmp_path, {"user.py": user})
    assert not found(before)
    assert [each.path.name for each in found(after)] == ["user.py"]


SETTINGS = "LR = 0.1\n\ndef rate():\n    return 1\n"
READER = "import torch\nimport settings\nx = torch.ones(3).cuda()\nprint(x + settings.rate())\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{SETTINGS}\nEPOCHS = 3\n",
        f"# Why.\nSIZES = {{\n    'a': [1, 2e-3],\n}}\n{SETTINGS}",
        SETTINGS.replace("0.1", "0.2  # Larger."),
        f"{SETTINGS}\ndef fresh(x, n=1):\n    return x.reshape(n)\n",
    ],
)
def test_an_edit_between_functions_outdates_only_what_looks_up_its_names(tmp_path, walked, summarised, text):
    files = {"settings.py": SETTINGS, "user.py": READER, "train.py": f"import settings\n{LATE}"}
    lint = partial(devlint.lint, project(tmp_path, files), devlint.Settings(jobs=1), fixes=False)
    before = lint()
    assert "train.py" in walked and "user.py" in summarised
    walked.clear(), summarised.clear()
    write(tmp_path, {"settings.py": text})
    assert (lint(), walked, summarised) == (before, [], set())


LOOK_UPS = {
    "an attribute": "import settings\nif settings.IS_ON is True:",
    "an import": "from settings import IS_ON\nif IS_ON is True:",
    "a star import": "from settings import *\nif IS_ON is True:",
    "a computed name": "import settings\nif getattr(settings, 'IS' + '_ON') is True:",
    "its own function": "import settings\nif settings.is_on() is True:",
    "its globals": "import settings\nif settings.look_up('IS' + '_ON') is True:",
}


@pytest.mark.parametrize("way", LOOK_UPS)
def test_a_constant_that_decides_a_fault(tmp_path, way):
    own = "def is_on():\n    return IS_ON\ndef look_up(name):\n    return globals()[name]\n"
    project(tmp_path, {"a.py": f"import os, torch\n{LOOK_UPS[way]}\n    torch.cuda.init()\n{WRITE}"})
    for value, found in ((False, "DEV101"), (True, "DEV102")):
        write(tmp_path, {"settings.py": f"IS_ON = {value}\n{own}"})
        assert codes(tmp_path) == [found]


@pytest.mark.parametrize(
    "taken", ["import settings\nplace = settings.PLACE", "from settings import *\nplace = PLACE"]
)
def test_a_constant_that_names_a_device(tmp_path, taken):
    project(
        tmp_path, {"a.py": f"import torch\n{taken}\nprint(torch.ones(3) + torch.ones(3, device=place))\n"}
    )
    for value, found in (("cpu", []), ("cuda", ["DEV701"])):
        write(tmp_path, {"settings.py": f"PLACE = '{value}'\n"})
        assert codes(tmp_path) == found


def test_a_new_function_that_was_called_before(tmp_path):
    train = TRAIN.replace("model.Net().compute(n, model.Starter())", "model.fresh()")
    assert codes(project(tmp_path, {"train.py": train, **model()})) == ["DEV101"]
    write(tmp_path, {"model.py": model()["model.py"] + b"def fresh():\n    start()\n"})
    assert codes(tmp_path) == ["DEV102"]


LINES = [
    *("", "# A comment.", "IS_ON = True", "IS_ON = False", "IS_ON = (", ")", '"""', "@act", "else:"),
    *("def act():\n    torch.cuda.init()", "def act():\n    pass", "def other():", "    act()", "act()"),
    *("def act():\n    if IS_ON is True:\n        torch.cuda.init()", "if IS_ON is True:", "act = None"),
]


def test_random_edits_between_functions(tmp_path):
    main = (
        f"import os, torch, helper\nhelper.act()\nif helper.IS_ON is False:\n    torch.cuda.init()\n{WRITE}"
    )
    seen = set()
    for number, random in enumerate(generators(1)):
        folder, parts = (
            project(tmp_path / str(number), {"main.py": main}),
            ["IS_ON = True", "def act():\n    pass"],
        )
        for _ in range(30):
            edited, at = list(parts), random.randrange(len(parts) + 1)
            edited[at : at + random.randrange(2)] = random.choices(LINES, k=random.randrange(2))
            write(folder, {"helper.py": "\n".join(["import torch", *parts, ""])})
            devlint.lint(folder, fixes=False)
            write(folder, {"helper.py": "\n".join(["import torch", *edited, ""])})
            seen.update(found := codes(folder))
            parts = parts if "DEV001" in found else edited
    assert seen >= {"DEV001", "DEV101", "DEV102"}


def test_a_file_is_summarised_again_only_for_a_number_that_its_checked_code_reads(tmp_path, summarised):
    text = "import torch\nLR = 0.1\nSIZE = 3\nTABLE = torch.ones(3).cuda()\n"
    text += "def show(x):\n    return x.cuda() + torch.ones(SIZE).cuda()\n"
    codes(project(tmp_path, {"a.py": text}), jobs=1)
    for old, new, again in (
        ("0.1", "1e-3", set()),
        ("SIZE).cuda()\n", "SIZE).cuda()\n\nN = 2\n", set()),
        ("= 3", "= 4", {"a.py"}),
    ):
        summarised.clear()
        write(tmp_path, {"a.py": (text := text.replace(old, new))})
        devlint.lint(tmp_path, devlint.Settings(jobs=1))
        assert summarised == again


def test_changes_that_lie_far_apart_leave_no_stale_result(tmp_path):
    gap = ["y += 1"] * 500
    assert codes(project(tmp_path, {"train.py": TRAIN, **model("y = 1", *gap, "y = 2")})) == ["DEV101"]
    assert codes(write(tmp_path, model("start()", *gap, "y = 3"))) == ["DEV102"]


def test_a_finding_outlasts_an_edit_to_a_number_above_it(tmp_path, walked):
    assert codes(project(tmp_path, {"a.py": f"import os\nN = 1\nN = 2\n{LATE}"}), jobs=1) == ["DEV101"]
    write(tmp_path, {"a.py": f"import os\nN = 1\nN = 2000\n{LATE}"})
    walked.clear()
    found = devlint.lint(tmp_path, fixes=False)
    assert walked == []
    assert found == devlint.lint(tmp_path, devlint.Settings(no_cache=True), fixes=False)


def test_a_variable_that_gains_its_first_importer(tmp_path):
    project(tmp_path, {"rows.py": "import torch\nROWS = torch.ones(3)\n", "user.py": ""})
    assert not devlint.lint(tmp_path, fixes=False)
    write(tmp_path, {"user.py": "from rows import ROWS\ndef add(x):\n    return x.cuda() + ROWS\n"})
    assert [each.code for each in devlint.lint(tmp_path, fixes=False)] == ["DEV701"]
