"""Holds devlint to the claims that the oracle of releases runs, and tests that oracle without torch."""

import sys

import pytest
from click.testing import CliRunner

import devlint
from tests.oracle.releases import __main__ as command
from tests.oracle.releases import ask, questions
from tests.scratch import write

PLACED = {title: claim for title, claim in questions.CLAIMS.items() if "lives" in claim}
FAILS_UNLESS_ON = {"host": "result.numpy()", "card": 'torch.stack([result, torch.ones(3, device="cuda")])'}


@pytest.mark.parametrize("title", PLACED)
def test_devlint_agrees_with_a_claim(tmp_path, title):
    claim = PLACED[title]
    uses = {f"{place}.py": f"{claim['program']}{use}\n" for place, use in FAILS_UNLESS_ON.items()}
    write(tmp_path, {".git/": "", **uses})
    ruled_out = {each.path.stem for each in devlint.lint([tmp_path], devlint.Settings(select=("DEV7",)))}
    assert ruled_out == (set() if claim.get("unknown") else FAILS_UNLESS_ON.keys() - {claim["lives"]})


@pytest.mark.parametrize(
    ("name", "arguments", "answer"),
    [
        ("shutil.copy", [(1, "dst")], ask.HOLDS),
        ("shutil.copy", [(0, "dst")], "no longer takes `dst` at position 0"),
        ("pathlib.Path().rename", [(0, "target")], ask.HOLDS),
        ("shutil.teleport", [], "is gone"),
        ("library_that_is_not_installed.call", [], ask.NOT_CHECKED),
    ],
)
def test_a_name_is_looked_up_with_its_arguments(name, arguments, answer):
    assert ask.check_name(name, arguments).startswith(answer)


def test_the_command_names_a_claim_that_no_longer_holds(monkeypatch):
    claims = {
        "json: keys stay numbers": {"needs": ["json"], "program": "assert 1 in {'1': 0}"},
        "json: it can be imported": {"needs": ["json"], "program": "import json"},
    }
    monkeypatch.setattr(questions, "CLAIMS", claims)
    monkeypatch.setattr(questions, "names", lambda catalog: ())
    result = CliRunner().invoke(command.main, ["--python", sys.executable])
    assert "json: keys stay numbers: raises AssertionError" in result.output
    assert "claims: 1 hold, 1 do not, 0 not checked" in result.output
    assert result.exit_code == 1
