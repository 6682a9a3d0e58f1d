"""However a file was saved or laid out, it gets the findings and the fixes of a clean one."""

import codecs
import json

import pytest

import devlint
from devlint import Settings
from tests.scratch import LATE, TWO_FILES, WRITE, notebook, write

PROGRAM = f"""\
#!/usr/bin/env python
# coding: utf-8
import multiprocessing
import os

import torch

# Größe
{WRITE}


def work(größe):
    return torch.ones(größe).cuda()


class Trainer:
    def search(self, params):
        näme = "é"; params.optimize_parallel_gpu(trial, gpu_ids=[0, 1])


def trial(options, ids):
    print(options, "é", torch.device("cuda: 0"))


if __name__ == "__main__":
    work(1)
    with multiprocessing.Pool(2) as pool:
        pool.map(work, [1])
"""


def declared(encoding):
    return lambda text: text.replace("utf-8", encoding).encode(encoding)


def mixed_line_ends(text):
    return text.replace("cuda()\n", "cuda()\r\n").replace("Trainer:\n", "Trainer:\r").encode()


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": mixed_line_ends,
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "latin-1": declared("latin-1"),
    "cp1252": declared("cp1252"),
    "gb18030": declared("gb18030"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feeds": lambda text: text.replace("\n\n\ndef trial", "\n\f\n\n\fdef trial").encode(),
    "separators that end no line": lambda text: text.replace("Größe", "a\u2028b\x85c\x0bd").encode(),
    "astral characters": lambda text: text.replace('"é"', '"🚀"').encode(),
}


def outcome(folder, name, content):
    fixed = devlint.fix(write(folder, {name: content}), Settings(unsafe_fixes=True), write=False)
    assert fixed.remaining == []
    return devlint.lint(folder), fixed.contents[folder / name]


def places(findings):
    return [(f.code, f.cell, f.line, f.end_line, f.end_column - f.column, f.message) for f in findings]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    findings, fixed = outcome(tmp_path_factory.mktemp("clean"), "train.py", PROGRAM)
    assert [finding.code for finding in findings] == ["DEV101", "DEV302", "DEV402", "DEV201"]
    assert findings[1].column == len('        näme = "é"; ') + 1
    return findings, fixed.decode()


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(tmp_path, clean, form):
    findings, fixed = outcome(tmp_path, "train.py", SAVED[form](PROGRAM))
    assert places(findings) == places(clean[0])
    assert form == "tabs" or [f.column for f in findings] == [f.column for f in clean[0]]
    assert fixed == SAVED[form](clean[1])


UNUSUAL = {
    "400 elifs": "if a == 0:\n    b = 0\n" + "".join(f"elif a == {n}:\n    b = {n}\n" for n in range(1, 400)),
    "400 terms": "a = " + " + ".join(["b"] * 400) + "\n",
    "500 adjacent strings": "a = (\n" + '    "text"\n' * 500 + ")\n",
    "type parameters": "type Pair[T = int] = tuple[T, T]\nclass Box[T]:\n    def get[U](self) -> T: ...\n",
    "nested quotes in an f-string": 'a = f"{b["key"]} {"#"} {f"{"("}"}"\n',
    "template strings": 'a = t"{b}"\n',
    "exception groups": "try:\n    pass\nexcept* OSError:\n    pass\n",
    "exceptions without brackets": "try:\n    pass\nexcept OSError, KeyError:\n    pass\n",
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_code_before_the_fault(tmp_path, clean, name):
    def with_it(text):
        return text.replace("def work", f"{UNUSUAL[name]}def work")

    findings, fixed = outcome(tmp_path, "train.py", with_it(PROGRAM))
    assert [finding.code for finding in findings] == [finding.code for finding in clean[0]]
    assert fixed.decode() == with_it(clean[1])


def codes(folder):
    return [f"{finding.path.relative_to(folder)} {finding.code}" for finding in devlint.lint(folder)]


def test_names_of_files_and_modules_need_not_be_ascii(tmp_path):
    train = TWO_FILES["train.py"].replace("config", "配置")
    write(tmp_path, {".git/": "", "my 实验/配置.py": TWO_FILES["config.py"], "my 实验/tr\udcffain.py": train})
    assert codes(tmp_path) == codes(tmp_path) == ["my 实验/tr\udcffain.py DEV102"]


def test_an_import_cycle(tmp_path):
    files = {
        "train.py": TWO_FILES["train.py"] + 'if __name__ == "__main__":\n    pass\n',
        "config.py": "from other import *\nimport config\n",
        "other.py": "from config import *\n" + TWO_FILES["config.py"],
    }
    assert codes(write(tmp_path, files)) == ["train.py DEV102"]


def test_links_that_loop_or_dangle(tmp_path):
    write(tmp_path, {".git/": "", **TWO_FILES, "a.py": "import again.again.again.config\n" + LATE})
    links = {"again": ".", "itself.py": "itself.py", "os": "os", "torch.py": "missing.py"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    assert codes(tmp_path) == ["a.py DEV102", "train.py DEV102"]


def test_a_namespace_package_in_two_folders(tmp_path):
    files = {
        "devlint.toml": 'source-roots = ["one", "two"]',
        "one/space/first.py": "from space.deep import second\n",
        "two/space/deep/second.py": TWO_FILES["config.py"],
        "train.py": f"import os\nimport space.first\n{WRITE}\n",
    }
    assert codes(write(tmp_path, files)) == ["train.py DEV102"]


def colab(study):
    study["metadata"] = {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}, "accelerator": "GPU"}
    cells = [{**cell, "metadata": {"id": "a1"}} for cell in study.pop("cells")]
    return json.dumps({**study, "nbformat_minor": 0, "cells": cells}, indent=2, ensure_ascii=False)


def kaggle(study):
    cells = [{**cell, "source": "".join(cell["source"])} for cell in study["cells"]]
    metadata = {"kaggle": {"isGpuEnabled": True}, "language_info": {"name": "python"}}
    return json.dumps({"metadata": metadata, "nbformat": 4, "cells": cells}, separators=(",", ":"))


def vs_code_on_windows(study):
    for cell in study["cells"]:
        cell["source"] = [line.replace("\n", "\r\n") for line in cell["source"]]
    study["cells"].append(
        {**study["cells"][-1], "metadata": {"vscode": {"languageId": "sql"}}, "source": ["?("]}
    )
    return json.dumps(study, indent=1, ensure_ascii=False).replace("\n", "\r\n") + "\r\n"


@pytest.mark.parametrize("save", [colab, kaggle, vs_code_on_windows])
def test_notebooks(tmp_path, save):
    def sources(content):
        return ["".join(cell["source"]).replace("\r", "") for cell in json.loads(content)["cells"][:3]]

    plain = notebook("#@title Größe\n!pip install -q timm\nimport os\nimport torch", f"%time a = 1\n{WRITE}")
    expected, expected_fix = outcome(tmp_path / "plain", "study.ipynb", plain)
    findings, fixed = outcome(tmp_path / "saved", "study.ipynb", save(json.loads(plain)))
    assert places(findings) == places(expected)
    assert sources(fixed) == sources(expected_fix) != sources(plain)
    assert fixed.decode() == save(json.loads(expected_fix))


@pytest.mark.parametrize("name", ["run", "TRAIN.PY", "my-model.v2.py", "study.ipynb"])
def test_a_file_need_not_be_importable(tmp_path, name):
    code = 'import torch\n\ndef uncalled():\n    torch.device("cuda: 0")\n'
    write(tmp_path, {name: notebook(code) if name.endswith(".ipynb") else code})
    assert [finding.code for finding in devlint.lint(tmp_path / name)] == ["DEV402"]
