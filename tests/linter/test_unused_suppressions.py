"""Removing or adding a comment changes no program, and plain `--fix` removes none that may be needed."""

import json

import pytest

from tests.scratch import devlint, notebook, write

NOQA = "# noqa: DEV104"
IDLE = f"print(1)  {NOQA}\n"
BAD = "CUDA_VISIBLE_DEVICES=0-1 python train.py"


def fixed(folder, name, text, *flags):
    devlint(write(folder, {name: text, "train.py": "import torch\n"}), *flags)
    return (folder / name).read_text()


def test_a_complete_run_removes_it(tmp_path):
    assert fixed(tmp_path, "a.py", IDLE, "--fix") == "print(1)\n"


@pytest.mark.parametrize(
    ("files", "flags", "gap"),
    [
        ({"jobs/run.sh": "ls"}, ("--extend-exclude", "jobs"), "jobs/run.sh was not checked"),
        ({"run.sh": "ls", ".gitignore": "run.sh", ".git/": ""}, (), "run.sh was not checked"),
        ({"launch": "#!/bin/sh\nls"}, ("a.py",), "launch was not checked"),
        ({"b.py": ""}, ("a.py",), "b.py was not checked"),
        ({"b.py": "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = (\n"}, (), "b.py could not be read"),
    ],
)
def test_a_run_with_a_gap_keeps_it_and_names_the_gap(tmp_path, files, flags, gap):
    run = devlint(write(tmp_path, files | {"a.py": IDLE}), "--fix", "--output-format", "full", *flags)
    assert (tmp_path / "a.py").read_text() == IDLE
    assert gap in " ".join(run.out.split())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.sh", f"ls  {NOQA}\n"),
        ("a.ipynb", notebook(f"%env NAME=1  {NOQA}")),
        ("a.py", "print(1)  # devlint: ignore[env-too-lat]\n"),
    ],
)
def test_outside_python_and_for_an_unknown_rule_it_is_unsafe(tmp_path, name, text):
    assert fixed(tmp_path, name, text, "--fix") == text
    assert fixed(tmp_path, name, text, "--fix", "--unsafe-fixes") != text


SHELL_TEXT = [
    f"cat <<'END-OF-JOB'\nx = 1  {NOQA}\nEND-OF-JOB\n",
    f"cat <<EOF | sort\n$(ls)  {NOQA}\nEOF\n",
    f'echo "found: $(grep -c " {NOQA}" job.py)"\n',
    f"echo $'it\\'s  {NOQA}'\n",
    f"echo ${{NAME:- {NOQA}}}\n",
    f"echo a\\ {NOQA}\n",
]


@pytest.mark.parametrize("text", SHELL_TEXT)
def test_what_the_shell_reads_as_text_is_no_suppression(tmp_path, text):
    write(tmp_path, {"run.sh": text, "a.ipynb": notebook(f"%%bash\n{text}")})
    assert devlint(tmp_path).found == []


def test_nor_is_a_shell_line_s_text_or_a_file_that_a_cell_writes(tmp_path):
    cells = notebook(f"%%writefile job.py\n{IDLE}", f"!{SHELL_TEXT[2]}")
    assert devlint(write(tmp_path, {"a.ipynb": cells})).found == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("run.sh", f"ls \\\n  -l \\\n  {NOQA}\necho done\n", "ls \\\n  -l \\\n\necho done\n"),
        ("run.sh", f"echo a\\  {NOQA}\necho done\n", "echo a\\ \necho done\n"),
        ("a.py", f"#!/bin/python\n{NOQA}\n# coding: latin-1\n", "#!/bin/python\n\n# coding: latin-1\n"),
    ],
)
def test_a_removal_leaves_the_lines_around_it_their_meaning(tmp_path, name, text, expected):
    assert fixed(tmp_path, name, text, "--fix", "--unsafe-fixes") == expected


@pytest.mark.parametrize(
    "text",
    [
        f'{BAD} --note "$(echo "one\ntwo")"<>\n',
        f"{BAD} --note $'it\\'s\nlong'<>\n",
        f"{BAD} --note `echo one\necho two`<>\n",
        f"cat <<'A-B'\nit's\nA-B\n{BAD}<>\necho 'done'\n",
        f"{BAD} <<EOF<>\ntext\nEOF\n",
    ],
)
def test_a_new_comment_is_never_put_into_text(tmp_path, text):
    assert fixed(tmp_path, "run.sh", text.replace("<>", ""), "--add-noqa") == text.replace("<>", f"  {NOQA}")
    assert devlint(tmp_path).found == []


def test_nor_into_the_text_of_a_shell_cell(tmp_path):
    cell = f'%%bash\n{BAD} --note "one\ntwo"'
    book = json.loads(fixed(tmp_path, "a.ipynb", notebook(cell), "--add-noqa"))
    assert '"one\ntwo"' in "".join(book["cells"][1]["source"])
    assert devlint(tmp_path).found == []
