"""No valid program, however odd, brings an internal error or a fix that breaks its syntax."""

import ast

import pytest

import devlint
from devlint import Settings
from tests.marks import FIXTURES
from tests.robustness.programs import mutated, program
from tests.scratch import WRITE, write
from tests.sources.fuzz import generators

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")


def assert_survives(folder, files):
    result = devlint.fix(write(folder, files), Settings(no_cache=True, unsafe_fixes=True), write=False)
    assert [finding for finding in result.remaining if finding.code == "DEV001"] == []
    for content in result.contents.values():
        ast.parse(content)
    return len(result.fixed) + len(result.remaining)


def generated(chance):
    return {"main.py": f"{program(chance)}{WRITE}\n", "helper.py": program(chance, 4)}


def mutant(chance):
    scripts = [path for path in sorted(FIXTURES.glob("*/**/*.py")) if b"# expect:" in path.read_bytes()]
    while True:
        try:
            return {"main.py": mutated(chance, chance.choice(scripts).read_text("utf-8"))}
        except (SyntaxError, ValueError):  # A few fixtures are broken on purpose.
            continue


@pytest.mark.parametrize("make", [generated, mutant])
def test_odd_programs(tmp_path, make):
    assert sum(assert_survives(tmp_path, make(chance)) for chance in generators(15)) > 0


@pytest.mark.parametrize(
    "code",
    [f"x = 0x{'f' * 5000}\nprint(x == unknown, {{x: 1}}, str(x))", "import ray\nray.tune.Tuner(1, unknown)"],
    ids=["a number too long to print", "a trainable that is a number"],
)
def test_programs_that_once_crashed(tmp_path, code):
    assert assert_survives(tmp_path, {"main.py": f"import os, torch\n{code}\n{WRITE}\n"}) > 0
