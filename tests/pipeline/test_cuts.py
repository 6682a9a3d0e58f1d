"""A walk that gives up is told of, and nothing is concluded from its silence."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import devlint as library
from devlint.model.cuts import Cut
from devlint.pipeline.judge.jobs import JobRunner
from tests.cutting import cut_before
from tests.scratch import LATE, WRITE, devlint, notebook, write

DEEP = f"import os\n{cut_before()}{WRITE}\n"
"""Its DEV102 is lost to the cut."""
ONE_CUT = "1 entry point was cut short, so faults may have been missed.\n"
IDLE = "x = 1  # noqa: DEV102\n"


def findings(folder, *arguments):
    return json.loads(devlint(folder, "--output-format", "json", *arguments).out)


def cut_walks(monkeypatch, is_cut):
    """Report a cut in the walks that `is_cut(project, edits)` chooses, whatever the budgets are."""
    run = JobRunner.run

    def cutting(self, job, edits, followed):
        cuts = (Cut(Path(job.path), None, 1, "it was told to"),) * is_cut(self._project, edits)
        return replace(run(self, job, edits, followed), cuts=cuts)

    monkeypatch.setattr(JobRunner, "run", cutting)


def test_a_cut_is_told_in_place_of_all_checks_passed(tmp_path):
    write(tmp_path, {"deep.py": DEEP, "other.py": ""})
    cold, cached = devlint(tmp_path), devlint(tmp_path)
    write(tmp_path, {"other.py": "x = 1\n"})
    assert cold == cached == devlint(tmp_path)
    warning, _, summary = cold.err.splitlines(True)
    assert (cold.status, cold.out, summary) == (0, "", ONE_CUT)
    assert warning.startswith("devlint: warning: deep.py:")
    assert "the analysis of deep.py was cut short" in warning
    assert "--thorough" not in warning  # It would not help.
    assert devlint(tmp_path, "--quiet").err == ""
    assert devlint(tmp_path, "--write-baseline", "known.json").err.endswith(ONE_CUT)


def test_only_the_first_few_are_named(tmp_path, monkeypatch):
    cut_walks(monkeypatch, lambda project, edits: True)
    run = devlint(write(tmp_path, {f"train{n}.py": LATE for n in range(7)}), "--jobs", "1")
    assert run.err.count("the analysis of") == 5
    assert "2 more entry points were cut short" in run.err
    assert "Found 7 warnings." in run.err
    assert "7 entry points were cut short" in run.err


@pytest.mark.parametrize(
    ("files", "flags"), [({}, ["--thorough"]), ({"devlint.toml": "thorough = true"}, [])]
)
def test_thorough_reaches_the_walk_past_the_cache(tmp_path, monkeypatch, files, flags):
    cut_walks(monkeypatch, lambda project, edits: not project.thorough)
    assert "cut short" in devlint(write(tmp_path, {"train.py": LATE})).err
    assert "cut short" not in devlint(write(tmp_path, files), *flags).err
    assert "cut short" in devlint(tmp_path, "--no-thorough").err


def test_a_cut_counts_for_the_files_that_its_entry_point_leads_to(tmp_path):
    write(tmp_path, {"deep.py": f"{DEEP}import helper\n", "helper.py": "", "apart.py": ""})
    assert devlint(tmp_path, "helper.py").err.endswith(ONE_CUT)
    assert devlint(tmp_path, "apart.py").err.endswith("All checks passed!\n")


def test_a_cut_in_a_notebook_has_its_cell(tmp_path):
    assert "study.ipynb:cell 2:" in devlint(write(tmp_path, {"study.ipynb": notebook(DEEP)})).err


def test_sarif_has_a_notification_in_which_a_name_stays_text(tmp_path):
    write(tmp_path, {"[a](b){0}.py": DEEP})
    (run,) = json.loads(devlint(tmp_path, "--output-format", "sarif", "--quiet").out)["runs"]
    (invocation,) = run["invocations"]
    (notification,) = invocation["toolExecutionNotifications"]
    assert (run["results"], invocation["executionSuccessful"], notification["level"]) == ([], True, "warning")
    assert r"\[a\](b){{0}}.py was cut short" in notification["message"]["text"]
    assert notification["locations"][0]["physicalLocation"]["region"]["startLine"] > 1


def test_the_library_logs_a_cut(tmp_path, monkeypatch, caplog):
    cut_walks(monkeypatch, lambda project, edits: not project.thorough)
    write(tmp_path, {"a\x1b.py": LATE})
    library.lint(tmp_path, library.Settings(thorough=True))
    assert caplog.messages == []
    library.lint(tmp_path)
    (message,) = caplog.messages
    assert r"a\x1b.py was cut short" in message


@pytest.mark.parametrize(
    "files",
    [
        {"train.py": LATE + cut_before()},
        {
            "train.py": f'{LATE}if __name__ == "__main__":\n    pass\n',
            "deep.py": cut_before("import torch; torch.cuda.init(); import train"),
        },
    ],
    ids=["it has the finding", "it would have come to the file"],
)
def test_a_fix_that_rests_on_a_cut_walk_is_unsafe(tmp_path, files):
    (finding,) = findings(write(tmp_path, files), "train.py")
    assert finding["fix"]["applicability"] == "unsafe"
    assert "was cut short" in finding["help"]
    devlint(tmp_path, "--fix")
    assert (tmp_path / "train.py").read_text() == files["train.py"]


@pytest.mark.parametrize("count", [1, 5], ids=["alone", "together"])
def test_a_fix_whose_trial_was_cut_is_unsafe(tmp_path, monkeypatch, count):
    write(tmp_path, {"train.py": "import torch\n" + 'torch.device("cuda: 0")\n' * count})
    assert [each["fix"]["applicability"] for each in findings(tmp_path, "--no-cache")] == ["safe"] * count
    cut_walks(monkeypatch, lambda project, edits: bool(edits))
    found = findings(tmp_path)
    assert [each["fix"]["applicability"] for each in found] == ["unsafe"] * count
    assert all("was cut short" in each["help"] for each in found)


def test_a_cut_elsewhere_leaves_a_fix_safe(tmp_path):
    (finding,) = findings(write(tmp_path, {"train.py": LATE, "deep.py": DEEP}))
    assert finding["fix"]["applicability"] == "safe"


def test_fixing_tells_each_cut_once(tmp_path):
    run = devlint(write(tmp_path, {"train.py": LATE + cut_before()}), "--fix", "--unsafe-fixes")
    assert run.err.count("the analysis of") == 1
    assert run.err.endswith(f"Fixed 1 finding in 1 file.\n{ONE_CUT}")


def test_suppressions_within_reach_of_a_cut_walk_are_kept(tmp_path):
    lost = cut_before("import torch; torch.cuda.init(); import a.b")
    files = {
        "deep.py": f"import os\n{lost}{WRITE}  # noqa: DEV102\n",
        "a/__init__.py": IDLE,
        "a/b.py": f"import c\n{IDLE}",
        "c.py": IDLE,
    }
    write(tmp_path, files | {"apart.py": IDLE})
    assert devlint(tmp_path).found == ["apart.py:1 DEV002"]
    assert devlint(tmp_path, "c.py").found == []
    devlint(tmp_path, "--fix")
    assert {name: (tmp_path / name).read_text() for name in files} == files
