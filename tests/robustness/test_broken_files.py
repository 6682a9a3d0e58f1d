"""A broken file gets DEV001, with the place and the cause, if it is needed. It hides nothing else."""

import builtins
import os

import pytest

import devlint
from tests.robustness.test_ordinary_files import PROGRAM
from tests.scratch import LATE, TWO_FILES, WRITE, notebook, write
from tests.sources.fuzz import generators

STUDY = notebook("import os\nimport torch", WRITE)
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"

# The file's name and content; DEV001's cell, line and cause; whether its late write is still found.
BROKEN = {
    "a syntax error": ("bad.py", f"{LATE}x = = 1\ny = 2\n", (None, 6, "syntax error"), True),
    "one in a function": ("bad.py", f"{LATE}def f():\n    x = = 1\n", (None, 7, "syntax error"), True),
    "an open bracket": ("bad.py", f"{LATE}x = f(1,\n", (None, 6, "syntax error"), True),
    "an open string": ("bad.py", f"{LATE}x = 'a\n", (None, 6, "string"), True),
    "bad indentation": ("bad.py", f"{LATE}if a:\n    b\n  c\nd\n", (None, 8, "syntax error"), True),
    "a merge conflict": ("bad.py", f"{LATE}<<<<<<< HEAD\na = 1\n=======\n", (None, 6, "syntax error"), True),
    "Python 2": ("bad.py", f"{LATE}print 'a'\nb = 1\n", (None, 6, "Python 2"), True),
    "async as a keyword": ("bad.py", f"{LATE}x.cuda(async=True)\n", (None, 6, "async"), True),
    "a GBK comment": ("bad.py", f"{LATE}# 训练\n".encode("gbk"), (None, 6, "not valid UTF-8"), True),
    "an unknown encoding": ("bad.py", f"# coding: utf-9\n{LATE}", (None, 1, "utf-9"), True),
    "UTF-16": ("bad.py", LATE.encode("utf-16"), (None, 1, "UTF-16"), False),
    "binary": ("bad.py", bytes(range(256)), (None, 1, "binary"), False),
    "a pointer": ("bad.ipynb", POINTER, (None, 1, "Git LFS"), False),
    "a cut notebook": ("bad.ipynb", STUDY[:40], (None, 4, "JSON"), False),
    "a broken cell": ("bad.ipynb", notebook("import os, torch", "a\nb = = 1", WRITE), (3, 2, "syntax"), True),
}


def found(folder):
    return [(finding.path.name, finding.code) for finding in devlint.lint(folder)]


@pytest.mark.parametrize("kind", BROKEN)
def test_a_needed_file(tmp_path, kind):
    name, content, (cell, line, cause), is_analysed = BROKEN[kind]
    write(tmp_path, {name: content, "good.py": LATE})
    assert sorted(found(tmp_path)) == [
        (name, "DEV001"),
        *[(name, "DEV101")] * is_analysed,
        ("good.py", "DEV101"),
    ]
    (fault,) = devlint.lint(tmp_path, devlint.Settings(select=["DEV001"]))
    assert (fault.cell, fault.line) == (cell, line)
    assert cause in fault.message


@pytest.mark.parametrize(
    "content", ["x = = 1\n", "print 'a'\n", "# 训练\n".encode("gbk"), "{{ template }} {%\n"]
)
def test_a_file_is_needed_only_once_code_that_matters_imports_it(tmp_path, content):
    assert found(write(tmp_path, {"bad.py": content, "good.py": LATE})) == [("good.py", "DEV101")]
    write(tmp_path, {"good.py": f"import bad\n{LATE}"})
    assert found(tmp_path) == [("bad.py", "DEV001"), ("good.py", "DEV101")]


def test_what_a_python_2_module_does_on_import_still_counts(tmp_path):
    write(tmp_path, {**TWO_FILES, "config.py": "import torch\nprint 'GPU:', torch.cuda.is_available()\n"})
    assert found(tmp_path) == [("config.py", "DEV001"), ("train.py", "DEV102")]


def test_a_file_without_permission(tmp_path, monkeypatch):
    real_open = open

    def refusing(path, *arguments, **keywords):  # File modes would not stop root.
        if str(path).endswith("config.py"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **keywords)

    write(tmp_path, {**TWO_FILES, "good.py": LATE})
    monkeypatch.setattr(builtins, "open", refusing)
    assert found(tmp_path) == [("config.py", "DEV001"), ("good.py", "DEV101")]
    assert devlint.lint(tmp_path)[0].message.endswith("permission denied")


def test_a_pipe_or_a_folder_with_a_modules_name_is_no_module(tmp_path):
    write(tmp_path, {"good.py": LATE, "torch.py/": ""})
    os.mkfifo(tmp_path / "os.py")
    assert found(tmp_path) == [("good.py", "DEV101")]


def test_random_damage_stops_nothing(tmp_path):
    debris = [
        b"(",
        b")",
        b'"',
        b'"""',
        b"\n",
        b"\n ",
        b"\t",
        b"\\",
        b":",
        b"\xff",
        b"\f",
        b"@",
        b"def ",
        b"#",
        b"",
    ]
    for chance in generators(50):
        name, text = chance.choice([("bad.py", PROGRAM), ("bad.py", PROGRAM), ("bad.ipynb", STUDY)])
        content = bytearray(text.encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content))
            content[at : at + chance.choice([0, 1, 20])] = chance.choice(debris)
        write(tmp_path, {name: bytes(content), "good.py": LATE})
        assert ("good.py", "DEV101") in found(tmp_path)
        (tmp_path / name).unlink()
