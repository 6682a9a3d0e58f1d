"""Run a broken program, fix it with the installed command, and run it again."""

import os
import sys
from pathlib import Path
from textwrap import dedent

from tests.scratch import program, write

STAND_INS = Path(__file__).parent / "stand_ins"
UNSAFE = "--unsafe-fixes"


def project(folder, files):
    """`files` is the text of main.py, or several files by name."""
    files = files if isinstance(files, dict) else {"main.py": files}
    texts = {name: t if isinstance(t, bytes) else dedent(t).lstrip("\n") for name, t in files.items()}
    return write(folder, {".git/": "", **texts})


def run(folder):
    unset = [word for name in os.environ if name.startswith("CUDA_") for word in ("-u", name)]
    return program(folder, "env", *unset, sys.executable, "main.py", PYTHONPATH=str(STAND_INS))


def fix(folder, *options):
    return program(folder, "devlint", "--no-cache", "--fix", *options)


def assert_mended(folder, files, *options, symptom, output):
    """The program shows `symptom`, and after the fix prints `output` and nothing else."""
    broken = run(project(folder, files))
    assert symptom in broken.out + broken.err
    fixed = fix(folder, *options)
    assert (fixed.status, fixed.out) == (0, "")
    mended = run(folder)
    assert (mended.status, mended.out, mended.err) == (0, f"{output}\n", "")
