"""Hoists over generated layouts, and under the real formatters."""

import ast
import re
import subprocess
import sys

import pytest

from devlint.model.intents import Hoist
from tests.fixes.support import File
from tests.sources.fuzz import generators

ALL = ("flake8", "pylint", "isort")
IMPORTS = [
    "import sys",
    "import numpy as np",
    "import json, re",
    "from a import (\n    b,  # {c}\n    c,\n)",
    "from d import e, \\\n    f",
    "from some.quite.long.package.name import first_function, second_function",
]
FRAMEWORKS = [
    "import torch",
    "import io; import torch",
    "import os, torch",
    "try:\n    import torch\nexcept ImportError :\n    pass",
    "if True: import torch",
]
OS_IMPORTS = ["import os", "import os, time", "import os.path", "import time; import os"]
WRITES = [
    'os.environ["V{n}"] = "1"',
    'os.environ["V{n}"] = "1"; x = "#"',
    'x = 1; os.environ["V{n}"] = "é"',
    'os.environ.update(  # {c}\n    {{"V{n}": """a\n  b"""}},\n)',
    'K{n} = "0"  # {c}\nos.environ["V{n}"] = K{n}',
    'if __name__ == "__main__":\n    # {c}\n    os.environ["V{n}"] = "1"',
    'if __name__ == "__main__": os.environ["V{n}"] = "1"',
    'def f{n}():\n\timport os  # {c}\n\n\tos.environ["V{n}"] = \\\n\t\t"1"',
    'def f{n}():\n  x = 1\n\n  os.environ["V{n}"] = "1"\n\n  # {c}\n  return x',
]
HEADS = [
    "",
    "#!/usr/bin/env python\n",
    "# coding: utf-8\n",
    '"""Doc."""\n',
    "from __future__ import division\n",
]


def generate(rng):
    imports = [*rng.sample(IMPORTS, rng.randint(0, 3)), rng.choice(OS_IMPORTS), rng.choice(FRAMEWORKS)]
    rng.shuffle(imports)
    writes = [rng.choice(WRITES).replace("{n}", str(n)) for n in range(rng.randint(1, 3))]
    head = "".join(part for part in HEADS if rng.random() < 0.4)
    code = head
    for piece in [*imports, *writes, *rng.sample(["run()", "import late"], rng.randint(0, 2))]:
        code += rng.choice(["", "", "\n", "\n\n", "# {c}\n", "\n# {c}\n\n", "\f\n"])
        code += piece.replace("{{", "{").replace("}}", "}") + rng.choice(["\n", "\n", "  # {c}\n"])
    code = re.sub(r"\{c\}", lambda found: f"note{found.start()}.", code)
    return head, code.rstrip("\n") if rng.random() < 0.2 else code, len(writes)


def hoist_all(data, count, checkers):
    for number in range(count):
        file = File(data)
        data = file.fixed_bytes(Hoist(file.at(f'"V{number}"'), file.at("torch")), checkers=checkers)
    return data


def other_statements(code):
    simple = (ast.Assign, ast.Expr, ast.Return)
    return sorted(ast.dump(node) for node in ast.walk(ast.parse(code)) if isinstance(node, simple))


def assert_writes_come_first(code, count):
    top = [ast.unparse(statement) for statement in ast.parse(code).body]

    def first(pattern):
        return next(index for index, statement in enumerate(top) if re.search(pattern, statement))

    places = [first(r"^import (\w+, )*os\b"), *(first(f"^os.*'V{n}'") for n in range(count)), first("torch")]
    assert places == sorted(set(places)), code


def test_generated_layouts():
    for rng in generators(150):
        head, code, count = generate(rng)
        checkers = [checker for checker in ALL if rng.random() < 0.5]
        fixed = hoist_all(code.encode(), count, checkers).decode()
        compile(fixed, "fixed.py", "exec")
        assert_writes_come_first(fixed, count)
        assert fixed.startswith(head)
        assert fixed.endswith("\n") == code.endswith("\n")
        assert sorted(re.findall(r"note\d+\.", fixed)) == sorted(re.findall(r"note\d+\.", code))
        assert other_statements(fixed) == other_statements(code)
        assert max(fixed.count("isort:"), fixed.count("pylint:")) <= 1
        assert not re.search("noqa.*noqa", fixed)
        crlf = hoist_all(code.replace("\n", "\r\n").encode(), count, checkers)
        assert crlf == fixed.replace("\n", "\r\n").encode()


TIDY = '''\
"""Train."""

import argparse
import os

import torch
from transformers.models.auto.modeling_auto import AutoModel, AutoModelForMLM

# The order first.
os.environ["V0"] = "PCI_BUS_ID"


def main():
    os.environ["V1"] = "1"
    print(argparse, torch, AutoModel, AutoModelForMLM)
'''
RUFF_CHECK = ["ruff", "check", "--isolated", "--no-cache", "--fix", "--exit-zero", "--select", "E,F,I,RUF100"]
FORMATTERS = [
    RUFF_CHECK,
    ["ruff", "format", "--isolated", "--no-cache"],
    ["black", "-q"],
    ["isort", "-q", "--profile", "black"],
]


def run_tool(command, folder):
    done = subprocess.run([sys.executable, "-m", *command, "."], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("checkers", [(), ALL])
def test_a_tidy_file_stays_tidy(tmp_path, checkers):
    fixed = hoist_all(TIDY.encode(), 2, checkers)
    (tmp_path / "train.py").write_bytes(fixed)
    for command in [*FORMATTERS, *([["flake8", "--isolated"]] if checkers else [])]:
        run_tool(command, tmp_path)
        assert (tmp_path / "train.py").read_text() == fixed.decode(), command


def test_generated_layouts_stay_right_under_formatters(tmp_path):
    counts = {}
    for number, rng in enumerate(generators(20)):
        _, code, count = generate(rng)
        code += "\nprint(torch)\n"
        path = tmp_path / f"case{number}.py"
        path.write_bytes(hoist_all(code.encode(), count, ALL))
        counts[path] = count
    run_tool(["flake8", "--isolated", "--select", "E402"], tmp_path)
    for command in [*FORMATTERS, ["isort", "-q", "--float-to-top"]]:
        run_tool(command, tmp_path)
        for path, count in counts.items():
            assert_writes_come_first(path.read_text(), count)


def test_flake8_passes_after_isort_has_rewrapped_in_its_own_style(tmp_path):
    (tmp_path / "train.py").write_bytes(hoist_all(TIDY.encode(), 2, ALL))
    run_tool(["isort", "-q"], tmp_path)
    assert run_tool(["flake8", "--isolated"], tmp_path) == ""
    assert_writes_come_first((tmp_path / "train.py").read_text(), 2)
