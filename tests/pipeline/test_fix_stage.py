"""Fixes are worked out after the findings, and only as far as the run needs them."""

import json
import sys
from collections import Counter

import pytest

import devlint as api
from devlint.pipeline.pool.tasks import Tasks
from tests.scratch import LATE, WRONG_ORDER, devlint, program, write

PAST_A_CONDITION = LATE.replace("import torch\n", "import torch\n\nif len(os.listdir()):\n    print(1)\n")
"""Its hoist is safe by its rule, and fails the proof."""


@pytest.fixture
def tasks(monkeypatch):
    """Counts the tasks that are not answered by the cache. A walk of edited files is a trial."""
    counts = Counter()

    def count(name, original):
        def counted(self, path, *arguments):
            counts["trial" if name == "walk" and arguments[1] else name] += 1
            return original(self, path, *arguments)

        monkeypatch.setattr(Tasks, name, counted)

    for name in ("survey", "walk", "prove", "plan"):
        count(name, getattr(Tasks, name))
    return counts


@pytest.mark.parametrize(
    ("code", "flags", "expected"),
    [
        (WRONG_ORDER, (), set()),
        (WRONG_ORDER, ("--fix",), set()),
        (WRONG_ORDER, ("--output-format", "full"), set()),
        (WRONG_ORDER, ("--output-format", "json"), {"plan", "trial"}),
        (WRONG_ORDER, ("--output-format", "sarif"), {"plan", "trial"}),
        (WRONG_ORDER, ("--unsafe-fixes",), {"plan", "trial"}),
        (PAST_A_CONDITION, (), {"prove"}),
        (LATE, (), {"prove", "plan", "trial"}),
        (LATE, ("--ignore", "DEV101", "--output-format", "json"), set()),
        (LATE, ("--extend-unsafe-fixes", "DEV101"), set()),
        (LATE, ("--write-baseline", "known.json"), set()),
        (LATE.rstrip() + "  # noqa: DEV101\n", (), set()),
    ],
)
def test_a_run_works_out_only_what_it_prints(tmp_path, tasks, code, flags, expected):
    devlint(write(tmp_path, {"a.py": code}), "--jobs", "1", *flags)
    assert tasks["walk"]
    assert tasks.keys() - {"survey", "walk"} == expected


def test_the_marked_findings_are_those_that_json_calls_safe_and_that_fix_mends(tmp_path):
    files = {"late.py": LATE, "order.py": WRONG_ORDER, "doubt.py": PAST_A_CONDITION}
    plain = devlint(write(tmp_path, files))
    assert [line.partition(":")[0] for line in plain.out.splitlines() if "[*]" in line] == ["late.py"]
    assert "[*] 1 fixable with --fix, up to 2 more with --unsafe-fixes." in plain.err
    listed = json.loads(devlint(tmp_path, "--output-format", "json").out)
    assert [each["fix"]["applicability"] for each in listed] == ["unsafe", "safe", "unsafe"]
    devlint(tmp_path, "--fix")
    assert [name for name, text in files.items() if (tmp_path / name).read_text() != text] == ["late.py"]


def test_the_help_does_not_promise_an_untried_fix(tmp_path):
    run = devlint(write(tmp_path, {"a.py": PAST_A_CONDITION}), "--output-format", "full")
    assert "(--fix --unsafe-fixes may do this)" in run.out
    assert "Check first: " in run.out
    assert "Up to 1 fixable with --fix --unsafe-fixes." in run.err


def test_fixes_start_from_the_cached_findings(tmp_path, tasks):
    devlint(write(tmp_path, {".git/": "", "a.py": WRONG_ORDER}), "--jobs", "1")
    tasks.clear()
    assert json.loads(devlint(tmp_path, "--jobs", "1", "--output-format", "json").out)[0]["fix"]
    assert tasks == {"plan": 1, "trial": 1}
    assert "+os.environ" in devlint(tmp_path, "--jobs", "1", "--diff", "--unsafe-fixes").out
    assert tasks["plan"] == tasks["trial"] == 1


def test_the_api_can_leave_fixes_out(tmp_path):
    write(tmp_path, {"a.py": LATE})
    assert [bool(api.lint(tmp_path, fixes=fixes)[0].fix) for fixes in (False, True)] == [False, True]


def test_a_run_that_plans_no_fix_does_not_import_libcst(tmp_path):
    script = (
        "import atexit, sys, devlint.cli; atexit.register(lambda: print(*sys.modules)); devlint.cli.main()"
    )
    run = program(write(tmp_path, {"a.py": WRONG_ORDER}), sys.executable, "-c", script)
    assert "DEV103" in run.out
    assert "libcst" not in run.out.split()
