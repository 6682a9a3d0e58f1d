"""Flags, streams and exit statuses."""

import json
import shlex

import pytest

from devlint import __version__
from devlint.model.project import Analysis
from devlint.pipeline import analyse as engine
from devlint.reports import FORMATS
from tests.scratch import LATE, TWO_FILES, WRITE, WRONG_ORDER, commit_all, devlint, write

LATE_FOUND, ORDER_FOUND = "late.py:5 DEV101", "sub/order.py:3 DEV103"


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, {".git/": "", "late.py": LATE, "sub/order.py": WRONG_ORDER, "clean.py": "x = 1\n"})


@pytest.mark.parametrize(
    ("arguments", "found", "status"),
    [
        ("", [LATE_FOUND, ORDER_FOUND], 1),
        ("sub late.py ./late.py", [LATE_FOUND, ORDER_FOUND], 1),
        ("clean.py", [], 0),
        ("--select DEV101,DEV2", [LATE_FOUND], 1),
        ("--ignore env-after-import", [ORDER_FOUND], 1),
        ("--select DEV2 --extend-select DEV103 -j 1", [ORDER_FOUND], 1),
        ("--exclude sub,x.py", [LATE_FOUND], 1),
        ("--exclude sub sub/order.py", [ORDER_FOUND], 1),
        ("--exclude sub --force-exclude sub/order.py", [], 0),
        ("--per-file-ignores late.py:DEV2,DEV101,sub/*:DEV2", [ORDER_FOUND], 1),
        ("--fail-on error late.py", [LATE_FOUND], 0),
        ("--fail-on error", [LATE_FOUND, ORDER_FOUND], 1),
        ("--exit-zero", [LATE_FOUND, ORDER_FOUND], 0),
    ],
)
def test_flags(project, arguments, found, status):
    run = devlint(project, *arguments.split())
    assert (run.found, run.status) == (found, status)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere.py --exit-zero", "nowhere.py: no such file or directory"),
        ("--selct DEV1", "--select"),
        ("--select env-to-late", "--select: unknown rule `env-to-late`; did you mean `env-too-late`?"),
        ("--explain DEV9999", "unknown rule `DEV9999`"),
        ("--output-format jsno", "did you mean `json`?"),
        ("--jobs many", "--jobs: expected a number"),
        ("--per-file-ignores DEV101", "expected PATTERN:RULE"),
        ("--config nowhere.toml", "nowhere.toml: no such file"),
        ("--baseline nowhere.json", "nowhere.json: no such baseline"),
        ("--fix --add-noqa", "--fix and --add-noqa exclude each other"),
        ("- late.py", "standard input cannot be checked together"),
        ("--output-file sub", "sub: cannot write the report"),
        ("--output-file late.py", "would overwrite this code"),
    ],
)
def test_bad_usage_is_one_plain_line(project, arguments, cause):
    run = devlint(project, *arguments.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_the_summary_goes_to_standard_error(project):
    summary = "Found 1 error and 1 warning.\n[*] 1 fixable with --fix, up to 1 more with --unsafe-fixes.\n"
    assert devlint(project).err.partition("\n")[2] == summary
    assert devlint(project, "--quiet").err == ""
    assert devlint(project, "clean.py").err.splitlines()[1:] == ["All checks passed!"]


def test_paths_are_relative_only_inside_the_working_directory(project):
    findings = json.loads(devlint(project / "sub", "..", "--output-format", "json").out)
    assert [finding["path"] for finding in findings] == [(project / "late.py").as_posix(), "order.py"]


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_can_go_to_a_file(project, name):
    run = devlint(project, "--output-format", name, "--output-file", "out/report")
    assert (run.status, run.out) == (1, "")
    assert (project / "out/report").read_text() == devlint(project, "--output-format", name).out
    assert "DEV103" in (project / "out/report").read_text()


def test_statistics(project):
    write(project, {"again.py": WRONG_ORDER})
    table = "2\tDEV103\t[ ] invalid-device-order\n1\tDEV101\t[*] env-after-import\n"
    assert devlint(project, "--statistics").out == table
    assert json.loads(devlint(project, "--statistics", "--output-format", "json").out)[0]["count"] == 2


def test_settings_apply_and_flags_win(project):
    write(project, {"pyproject.toml": '[tool.devlint]\nignore = ["DEV103"]\nfail-on = "error"\n'})
    write(project, {"other.toml": 'select = ["DEV103"]'})
    assert (devlint(project).found, devlint(project).status) == ([LATE_FOUND], 0)
    assert devlint(project, "--fail-on", "warning").status == 1
    assert devlint(project, "--isolated").found == [LATE_FOUND, ORDER_FOUND]
    assert devlint(project, "--config", "other.toml").found == [ORDER_FOUND]


def test_broken_settings_stop_the_run_and_broken_pins_do_not(project):
    write(project, {"requirements.txt": "torch===>\n"})
    run = devlint(project)
    assert run.found == [LATE_FOUND, ORDER_FOUND]
    assert run.err.startswith("devlint: warning: requirements.txt: skipped the malformed requirement")
    write(project, {"pyproject.toml": "[tool.devlint\n"})
    run = devlint(project)
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("devlint: error: pyproject.toml: not valid TOML")


def test_the_start_method_setting_and_requires_python_reach_the_analysis(tmp_path):
    script = (
        "import multiprocessing\nimport torch\n\ndef work():\n    torch.zeros(1).cuda()\n\n"
        'if __name__ == "__main__":\n    work()\n    multiprocessing.Process(target=work).start()\n'
    )
    write(tmp_path, {"a.py": script})
    assert devlint(tmp_path).found == ["a.py:9 DEV201"]
    write(tmp_path, {"pyproject.toml": '[project]\nrequires-python = ">=3.14"\n'})
    assert devlint(tmp_path).found == []
    write(tmp_path, {"devlint.toml": 'start-method = "fork"'})
    assert devlint(tmp_path).found == ["a.py:9 DEV201"]


def test_an_excluded_helper_is_still_followed(tmp_path):
    assert devlint(write(tmp_path, TWO_FILES), "--exclude", "config.py").found == ["train.py:5 DEV102"]


def test_affected_reports_the_script_that_a_helper_broke(tmp_path):
    write(tmp_path, {**TWO_FILES, "late.py": LATE})
    assert devlint(tmp_path, "config.py").found == []
    assert devlint(tmp_path, "config.py", "--affected").found == ["train.py:5 DEV102"]
    assert devlint(tmp_path, "config.py", "--affected", "--exclude", "train.py").found == []


def test_standard_input(tmp_path):
    write(tmp_path, {"config.py": TWO_FILES["config.py"], "train.py": "x = 1\n"})
    assert devlint(tmp_path, "-", stdin=LATE).found == ["-:5 DEV101"]
    for name in ("train.py", "new.py"):
        run = devlint(tmp_path, "--stdin-filename", name, "-", stdin=TWO_FILES["train.py"])
        assert run.found == [f"{name}:5 DEV102"]


def test_a_baseline_lets_only_new_findings_through(project):
    assert devlint(project, "--write-baseline", "known.json").status == 0
    write(project, {"devlint.toml": 'baseline = "known.json"', "late.py": "# moved\n" + LATE})
    assert devlint(project / "sub", "..").status == 0
    write(project, {"late.py": f"{LATE}{WRITE.replace('1', '2')}\n"})
    assert devlint(project).found == ["late.py:6 DEV101"]


def test_writing_a_baseline_for_some_rules_keeps_the_others(project):
    devlint(project, "--write-baseline", "known.json")
    devlint(project, "--write-baseline", "known.json", "--select", "DEV101")
    assert devlint(project, "--baseline", "known.json").found == []


def test_the_cache_goes_where_it_is_told(project):
    devlint(project, "--no-cache")
    devlint(project, "--cache-dir", "elsewhere")
    assert [(project / name).exists() for name in ("elsewhere", ".devlint_cache")] == [True, False]
    devlint(project / "sub")
    assert (project / ".devlint_cache").is_dir()


def test_an_internal_error_is_exit_2_and_hides_no_other_finding(project, monkeypatch):
    write(project, {"a/.git/": "", "a/x.py": "", "clean.py": "x = 1  # noqa: DEV101\n"})
    analyse = engine.analyse

    def failing(project, *arguments, **keywords):
        if project.root.name == "a":
            raise KeyError("oops")
        return Analysis(analyse(project, *arguments, **keywords).findings, errors=("clean.py: bug",))

    monkeypatch.setattr(engine, "analyse", failing)
    run = devlint(project, "--exit-zero")
    assert (run.status, run.found) == (2, [LATE_FOUND, ORDER_FOUND])
    for line in (
        "error: clean.py: bug",
        "error: a: internal error: KeyError('oops')",
    ):
        assert f"devlint: {line}\n" in run.err


def test_the_manual(tmp_path):
    assert devlint(tmp_path, "--version").out == f"devlint {__version__}\n"
    assert "DEV002  unused-suppression" in devlint(tmp_path, "--list-rules").out
    page = devlint(tmp_path, "--explain", "DEV103").out
    assert page.startswith("# DEV103 invalid-device-order (error)\n")
    assert "PCI_BUS_ID" in page
    assert devlint(tmp_path, "--explain", "invalid-device-order").out == page


@pytest.mark.parametrize(
    ("files", "file", "header"),
    [
        ({}, "devlint.toml", ""),
        ({"devlint.toml": ""}, "devlint.toml", ""),
        ({"devlint.toml": 'baseline = "other.json"'}, "devlint.toml", ""),
        ({"pyproject.toml": ""}, "pyproject.toml", "[tool.devlint]"),
    ],
)
def test_the_advice_for_a_new_baseline_works_and_is_then_dropped(project, files, file, header):
    below, writing = write(project, files) / "sub", ("..", "--write-baseline", "old faults.json")
    _, advice = devlint(below, *writing).err.splitlines()
    assert f"{header} in {project / file}, " in advice
    flag = shlex.split(advice.partition(", or pass ")[2].removesuffix("."))
    assert devlint(below, "..", *flag).status == 0
    write(project, {file: f"{header}\n{advice.split('`')[1]}"})
    assert devlint(project).status == 0
    assert devlint(below, *writing).err == "Recorded 2 findings.\n"


def test_a_new_baseline_that_git_would_not_commit_is_pointed_out(tmp_path):
    commit_all(write(tmp_path, {"late.py": LATE, "tracked.json": "{}"}))
    write(tmp_path, {".gitignore": "data\n*.json\n"})
    said = devlint(tmp_path, "--write-baseline", "known.json").err
    assert "git ignores it, because of .gitignore:2. Add it with `git add --force`." in said
    for name in ("tracked.json", "known.txt"):
        assert "git ignores" not in devlint(tmp_path, "--write-baseline", name).err


def test_the_advice_for_a_new_baseline_follows_the_flags(project):
    def advice(*flags):
        return devlint(project, "--write-baseline", "known.json", *flags).err.splitlines()[1:]

    write(project, {"ci/plain.toml": "", "ci/named.toml": 'baseline = "known.json"'})
    assert advice("--isolated") == ["To use it, pass --baseline known.json."]
    assert '`baseline = "known.json"` in ci/plain.toml' in advice("--config", "ci/plain.toml")[0]
    assert advice("--config", "ci/named.toml") == advice("--quiet") == []
