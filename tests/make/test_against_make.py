"""Real make is given generated Makefiles. The reader must say what it would run, and with which variables."""

import shutil
import subprocess

import pytest

from tests.make.makefiles import Generator
from tests.oracle.make import both_commands, both_variables
from tests.scratch import fuzz, write


def _is_gnu_make_4():
    version = shutil.which("make") and subprocess.run(["make", "-v"], capture_output=True, text=True).stdout
    return bool(version) and version.startswith("GNU Make 4")


pytestmark = pytest.mark.skipif(not _is_gnu_make_4(), reason="needs GNU make 4")

SEEDS = range(fuzz.max_examples)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_commands_are_those_of_a_dry_run(seed, tmp_path):
    files = Generator(seed).files
    for goal in ("first", "third"):
        said, printed = both_commands(write(tmp_path, files) / "Makefile", goal)
        assert said == printed, files


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_the_variables_are_those_that_its_shell_gets(seed, tmp_path):
    files = Generator(seed).files
    said, shown = both_variables(write(tmp_path, files) / "Makefile", "first")
    assert said == shown, files
