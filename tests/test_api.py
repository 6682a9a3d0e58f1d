import json
import sys

import pytest

import devlint
from tests import scratch
from tests.scratch import LATE, TWO_FILES, WRONG_ORDER, program, write


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, {".git/": "", **TWO_FILES, "sub/order.py": WRONG_ORDER})


def codes(findings):
    return [finding.code for finding in findings]


def test_paths_may_be_one_or_many_strings_or_paths(project):
    findings = devlint.lint(project)
    assert [(f.path, f.code) for f in findings] == [
        (project / "sub/order.py", "DEV103"),
        (project / "train.py", "DEV102"),
    ]
    assert (
        devlint.lint(str(project)) == devlint.lint(iter([project / "train.py", f"{project}/sub"])) == findings
    )
    assert devlint.lint([]) == []


def test_settings_lie_over_the_projects_own(project):
    write(project, {"devlint.toml": 'ignore = ["DEV103"]'})
    assert codes(devlint.lint(project)) == ["DEV102"]
    assert codes(devlint.lint(project, devlint.Settings(ignore=["DEV102"]))) == []
    assert codes(devlint.lint(project, devlint.Settings(isolated=True))) == ["DEV103", "DEV102"]
    with pytest.raises(devlint.DevlintError, match="did you mean `env-too-late`"):
        devlint.lint(project, devlint.Settings(select=["env-to-late"]))


def test_lint_source(project, monkeypatch):
    monkeypatch.chdir(project)
    assert codes(devlint.lint_source(LATE)) == ["DEV101"]
    assert codes(devlint.lint_source(TWO_FILES["train.py"], path="new.py")) == ["DEV102"]
    assert devlint.lint_source("x = 1\n", path="train.py") == []
    declared = "# coding: latin-1\n" + LATE.replace("os.environ", "é = 1; os.environ")
    assert [finding.column for finding in devlint.lint_source(declared)] == [8]


def test_fix(project):
    preview = devlint.fix(project, write=False)
    assert (codes(preview.fixed), codes(preview.remaining)) == (["DEV102"], ["DEV103"])
    assert (project / "train.py").read_text() == TWO_FILES["train.py"]
    assert devlint.fix(project, devlint.Settings(unsafe_fixes=True)).remaining == []
    assert (project / "train.py").read_bytes() == preview.contents[project / "train.py"]


def test_warnings_are_logged(project, caplog):
    devlint.lint(write(project, {"requirements.txt": "-r missing.txt"}))
    assert [(record.name, "missing.txt" in record.message) for record in caplog.records] == [
        ("devlint", True)
    ]


def test_every_front_end_agrees(project):
    text = TWO_FILES["train.py"] + 'os.environ["CUDA_VISIBLE_DEVICE"] = "0"  # noqa: DEV103\n'
    write(project, {"train.py": text + 'os.environ["CUDA_DEVICE_ORDER"] = 3  # devlint: ignore\n'})
    text = (project / "train.py").read_text()

    def command(*arguments):
        findings = json.loads(scratch.devlint(project, "--output-format", "json", *arguments, stdin=text).out)
        # Only a run on the whole project may call the removal of a suppression safe.
        unjudged = {"DEV002": {"help": "", "fix": None}}
        return [each | unjudged.get(each["code"], {}) for each in findings if each["path"] == "train.py"]

    expected = command(".")
    assert {"DEV002", "DEV102", "DEV106"} == {finding["code"] for finding in expected}
    assert command("train.py") == command("--stdin-filename", "train.py", "-") == expected

    lines = [f"train.py:{f['line']}:{f['column']}: {f['code']} {f['message']}" for f in expected]
    for findings in (devlint.lint(project / "train.py"), devlint.lint_source(text, project / "train.py")):
        assert [f"train.py:{f.line}:{f.column}: {f.code} {f.message}" for f in findings] == lines
    flake8 = (sys.executable, "-m", "flake8", "--select=DEV")
    assert program(project, *flake8, "train.py").out.splitlines() == lines
    assert (
        program(project, *flake8, "--stdin-display-name=train.py", "-", stdin=text).out.splitlines() == lines
    )
