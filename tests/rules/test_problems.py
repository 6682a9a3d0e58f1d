"""What devlint does with a problem's help and its kind."""

import json

import pytest

from tests.scratch import SCRIPTS, program, write

RULE = """\
from devlint.rule_api import EnvWrite, Help, Problem, Repair, Severity, intents, rule

@rule("ACME001", "blocking", Severity.ERROR)
def blocking(write: EnvWrite):
    value, site = write.values[0].text, write.value_site
    if value != "0":
        edit = intents.Replace(site.span, repr(str(int(value) - 1)))
        yield Problem(write.site, {message}, {help}, (), Repair("lower it", (edit,), True), kind={kind})
"""
ENTRY_POINTS = "[devlint.rules]\nacme = acme_rules\n"
OFFERED = "lower it (--fix does this)"
WITHHELD = "lower it. There is no automatic fix: it would not be enough"


def help_of(folder, value, *, message='"waits"', help='"lower it"', kind="None"):
    files = {
        "site/acme_rules/__init__.py": "",
        "site/acme_rules/blocking.py": RULE.format(message=message, help=help, kind=kind),
        "site/acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "site/acme-1.dist-info/entry_points.txt": ENTRY_POINTS,
        "project/a.py": f'import os\nos.environ["CUDA_LAUNCH_BLOCKING"] = {value}\n',
    }
    write(folder, files)
    command = SCRIPTS / "devlint", "--output-format", "json"
    [finding] = json.loads(program(folder / "project", *command, PYTHONPATH=str(folder / "site")).out)
    return finding["help"]


@pytest.mark.parametrize(
    ("help_", "rest"),
    [
        ('Help("lower it", ", or wait")', ", or wait"),
        ('Help("wait", " a while")', "; or wait a while"),
        ('"lower it"', ""),
        ('"lower its value"', "; or lower its value"),
    ],
)
def test_only_the_repair_is_said_to_be_what_the_fix_does(tmp_path, help_, rest):
    assert help_of(tmp_path, '"1"', help=help_) == OFFERED + rest


@pytest.mark.parametrize(
    ("value", "message", "kind", "expected"),
    [
        ('"2"', '"waits"', "value", OFFERED),
        ('"2"', "value", '"on"', WITHHELD),
        ('"2"', "value", "None", WITHHELD),
    ],
    ids=["another kind", "same kind", "no kind"],
)
def test_a_fix_may_uncover_another_fault(tmp_path, value, message, kind, expected):
    assert help_of(tmp_path, value, message=message, kind=kind) == expected
