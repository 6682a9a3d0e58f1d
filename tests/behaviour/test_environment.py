"""After a hoist or a value fix, the work lands on the card that the program asks for."""

import json

import pytest

from tests.behaviour.programs import UNSAFE, assert_mended, fix, project, run
from tests.scratch import notebook, program

MASK = 'os.environ["CUDA_VISIBLE_DEVICES"]'
REPORT = 'print("card", torch.ones(1).cuda().card)\n'
CONFIG = "import torch\n\nHAS_GPU = torch.cuda.is_available()\n"


def test_a_write_after_a_local_module_that_starts_the_driver(tmp_path):
    main = f'import config\nimport torch\nimport os\n\n{MASK} = "2"\n{REPORT}'
    assert_mended(tmp_path, {"main.py": main, "config.py": CONFIG}, symptom="card 0", output="card 2")


def test_several_writes_and_their_constant(tmp_path):
    main = f"""
        import os
        import torch

        torch.cuda.is_available()
        CARD = 3
        os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
        {MASK} = str(CARD)
        print(torch.cuda.settings.get("CUDA_DEVICE_ORDER"), torch.ones(1).cuda().card)
    """
    assert_mended(tmp_path, main, symptom="None 0", output="PCI_BUS_ID 3")


def test_a_write_that_is_late_and_no_string(tmp_path):
    main = f"import os\nimport torch\ntorch.cuda.is_available()\n{MASK} = 2\n{REPORT}"
    assert_mended(tmp_path, main, symptom="TypeError", output="card 2")


def test_a_write_in_a_main_guard_needs_unsafe_fixes(tmp_path):
    main = f'import os\n{CONFIG}if __name__ == "__main__":\n    {MASK} = "2"\n    {REPORT}'
    assert fix(project(tmp_path, main)).status == 1
    assert (tmp_path / "main.py").read_text() == main
    assert_mended(tmp_path, main, UNSAFE, symptom="card 0", output="card 2")


def test_an_option_passes_the_starting_call(tmp_path):
    main = f"""
        import os
        import sys

        def main(card):
            import torch
            torch.cuda.is_available()
            {MASK} = card
            {REPORT}
        main(sys.argv[1] if sys.argv[1:] else "2")
    """
    assert_mended(tmp_path, main, UNSAFE, symptom="card 0", output="card 2")


@pytest.mark.parametrize(
    ("setting", "options", "symptom"),
    [
        ('os.environ["CUDA_DEVICE_ORDER"] = "2"', [UNSAFE], "card 0"),
        (f'{MASK} = "cuda:2"', [UNSAFE], "invalid device ordinal"),
        (f"{MASK} = str([2, 3])", [UNSAFE], "invalid device ordinal"),
        (f"{MASK} = [2, 3]", [], "TypeError"),
        ('os.environ["CUDA_VISIBLE_DEVICE"] = "2"', [UNSAFE], "card 0"),
        ('os.system("export CUDA_VISIBLE_DEVICES=2")', [UNSAFE], "card 0"),
        ("CUDA_VISIBLE_DEVICES = 2", [UNSAFE], "card 0"),
    ],
)
def test_value_fixes(tmp_path, setting, options, symptom):
    main = f"import os\n{setting}\nimport torch\n{REPORT}"
    assert_mended(tmp_path, main, *options, symptom=symptom, output="card 2")


def test_a_misspelled_ordering(tmp_path):
    main = """
        import os
        os.environ["CUDA_DEVICE_ORDER"] = "pci-bus-id"
        import torch
        torch.cuda.is_available()
        print(torch.cuda.settings["CUDA_DEVICE_ORDER"])
    """
    assert_mended(tmp_path, main, "--unsafe-fixes", symptom="pci-bus-id", output="PCI_BUS_ID")


@pytest.mark.parametrize(
    ("device", "options", "symptom"),
    [("cuda:3", [UNSAFE], "invalid device ordinal"), ("gpu:1", [], "Invalid device string")],
)
def test_placement_fixes(tmp_path, device, options, symptom):
    main = f'import os\n{MASK} = "2,3"\nimport torch\nprint(torch.ones(1).to("{device}").card)\n'
    assert_mended(tmp_path, main, *options, symptom=symptom, output="3")


@pytest.mark.parametrize(
    ("head", "encoding", "end"),
    [
        ("", "utf-8", "\r\n"),
        ("", "utf-8", "\r"),
        ("", "utf-8-sig", "\n"),
        ("#!/usr/bin/env python\n# coding: latin-1\n", "latin-1", "\r\n"),
    ],
)
def test_every_other_byte_is_kept(tmp_path, head, encoding, end):
    write = f'# café\n{MASK} = "2"  # née\n'
    start = "import torch\nif torch.cuda.is_available() :\n\tname = 'é'\n"

    def encoded(text):
        return (head + text + REPORT.rstrip()).replace("\n", end).encode(encoding)

    assert_mended(tmp_path, encoded(f"import os\n{start}{write}"), UNSAFE, symptom="card 0", output="card 2")
    assert (tmp_path / "main.py").read_bytes() == encoded(f"import os\n\n{write}\n{start}")


def test_a_notebook(tmp_path):
    def run_cells():
        cells = json.loads((tmp_path / "study.ipynb").read_text())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        return run(project(tmp_path, code)).out

    project(tmp_path, {"study.ipynb": notebook(CONFIG, f'import os\n{MASK} = "2"', REPORT)})
    assert run_cells() == "card 0\n"
    assert fix(tmp_path, "study.ipynb").status == 0
    assert run_cells() == "card 2\n"


TOOLS = {
    "setup.cfg": "[flake8]\nmax-line-length = 88\n",
    "pyproject.toml": '[tool.isort]\nprofile = "black"\nfloat_to_top = true\n',
}


@pytest.mark.parametrize("settings", [{}, TOOLS], ids=["plain", "configured"])
def test_a_hoist_survives_other_tools(tmp_path, settings):
    main = f'import os\n\nimport torch\n\nimport config\n\n{MASK} = "2"\nassert config.HAS_GPU\n{REPORT}'
    assert_mended(
        tmp_path, {"main.py": main, "config.py": CONFIG, **settings}, symptom="card 0", output="card 2"
    )
    assert ("noqa" in (tmp_path / "main.py").read_text()) == bool(settings)
    for command in (
        "ruff check --no-cache --fix --select E,F,I,RUF100",
        "ruff format --no-cache",
        "black",
        "isort",
    ):
        done = program(tmp_path, *command.split(), "main.py")
        assert done.status == 0, done.out + done.err
        assert run(tmp_path).out == "card 2\n", command
    if settings:
        assert program(tmp_path, "flake8", "main.py").out == ""
