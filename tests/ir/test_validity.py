"""Checking a file statement by statement accepts nothing that checking it whole rejects."""

from pathlib import Path

import pytest

from devlint.ir.module import ModuleSummary
from devlint.sources.text.source import load_source
from tests.robustness.programs import program
from tests.sources.fuzz import generators

VALID = "import os\n\n@wraps\ndef f():\n    return 1\n\nif a:\n    b\nelse:\n    c\n"


def fault_after_edit(before, after):
    original, edited = (ModuleSummary(load_source(Path("a.py"), t.encode()), "") for t in (before, after))
    edited.original = original
    return edited.fault


def fault_of(code):
    return ModuleSummary(load_source(Path("a.py"), code.encode()), "", use_outline=False).fault


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    return 1\n", ""),
        ("def f", "x = 1\ndef f"),
        ("else:", "x = 1\nelse:"),
        ("import", " import"),
        ("b", "(b"),
    ],
)
def test_an_edit_that_breaks_the_file(old, new):
    assert fault_after_edit(VALID, VALID.replace(old, new))


def test_an_edit_that_does_not():
    assert fault_after_edit(VALID, VALID.replace("return 1", "return 2")) is None


def test_a_fault_that_was_there_before_stays():
    assert fault_after_edit(VALID + "1 1\n", VALID + "1 1\nx = 1\n")


def test_a_fault_late_in_a_long_file():
    code = VALID * 1000 + "def (): pass\n"
    assert ModuleSummary(load_source(Path("a.py"), code.encode()), "").fault.location.line == 10_001


def test_random_edits():
    verdicts = set()
    for chance in generators(40):
        before = program(chance)
        lines = before.splitlines(keepends=True)
        lines.insert(chance.randrange(len(lines)), lines.pop(chance.randrange(len(lines))))
        is_broken = fault_of("".join(lines)) is not None
        assert (fault_after_edit(before, "".join(lines)) is not None) == is_broken
        verdicts.add(is_broken)
    assert verdicts == {True, False}
