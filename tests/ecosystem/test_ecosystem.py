"""The ecosystem run's own machinery, on local git repositories."""

import csv
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from devlint.model.findings import Severity
from devlint.plugins import all_rules
from tests.ecosystem import __main__ as command
from tests.ecosystem.checkouts import PINS, EcosystemError, Repository, checkout, read_repositories, run
from tests.ecosystem.versions import findings

PACKAGING = """
[project]
name = "word-finder"
version = "1"
scripts = { devlint = "finder:main" }
"""
FINDER = """
import json, pathlib
def main():
    lines = enumerate(pathlib.Path("train.py").read_text().splitlines(), 1)
    same = dict(path="train.py", cell=None, column=1, code="DEV101", fix=None)
    print(json.dumps([dict(same, line=n, message=text) for n, text in lines if text in WORDS]))
"""


def commit(folder: Path, files: dict[str, str]) -> str:
    run("git", "init", "--quiet", folder)
    for name, text in files.items():
        (folder / name).write_text(text)
    run("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "--quiet", "--message", "Change", cwd=folder)
    return run("git", "rev-parse", "HEAD", cwd=folder)


def test_each_repository_is_pinned_once() -> None:
    repositories = read_repositories()
    assert len({repository.name for repository in repositories}) == len(repositories)
    assert all(re.fullmatch(r"[0-9a-f]{40}|v\d+\.\d+\.\d+", repository.commit) for repository in repositories)
    assert {repository.set for repository in repositories} == {
        "labelled",
        "wide",
        "large",
        "heldout",
        "launched",
        "unseen",
        "examples",
        "fresh1",
        "fresh2",
        "fresh3",
        "fresh4",
        "fresh5",
    }


def test_the_figures_of_precision_add_up_the_verdicts() -> None:
    sets = {repository.name: repository.set for repository in read_repositories()}
    with PINS.with_name("verdicts.tsv").open(encoding="utf-8", newline="") as file:
        verdicts = list(csv.DictReader(file, delimiter="\t"))
    page = (command.PROJECT / "docs/reference/figures.md").read_text(encoding="utf-8")
    severities = {rule.code: rule.severity for rule in all_rules()}
    for name in ("fresh1", "fresh2", "fresh3", "fresh4", "fresh5"):
        row = next(line for line in page.splitlines() if line.startswith(f"| `{name}` |") and "%" in line)
        own = [each for each in verdicts if sets[each["repository"]] == name]
        for severity in (Severity.ERROR, Severity.WARNING):
            found = [each["is_true"] for each in own if severities[each["code"]] is severity]
            assert f"| {found.count('true')} of {len(found)} (" in row


def test_the_pinned_commit_is_cloned_once_and_checked_later(tmp_path: Path) -> None:
    remote, checkouts = tmp_path / "remote", tmp_path / "checkouts"
    pinned = commit(remote / "lab/net", {"train.py": "old"})
    newest = commit(remote / "lab/net", {"train.py": "new"})

    folder = checkout(Repository("lab/net", pinned, "wide"), checkouts, remote.as_uri())

    assert (folder / "train.py").read_text() == "old"
    assert checkout(Repository("lab/net", pinned, "wide"), checkouts, str(tmp_path / "gone")) == folder
    with pytest.raises(EcosystemError, match=f"{newest} is pinned"):
        checkout(Repository("lab/net", newest, "wide"), checkouts, remote.as_uri())


def test_only_the_pinned_folders_of_a_release_are_checked_out(tmp_path: Path) -> None:
    remote, checkouts = tmp_path / "remote", tmp_path / "checkouts"
    (remote / "lab/net/examples").mkdir(parents=True)
    commit(remote / "lab/net", {"setup.py": "", "examples/train.py": "old"})
    run("git", "update-ref", "refs/tags/v1.0.0", "HEAD", cwd=remote / "lab/net")
    commit(remote / "lab/net", {"examples/train.py": "new"})
    pinned = Repository("lab/net", "v1.0.0", "examples", ("examples",))

    folder = checkout(pinned, checkouts, remote.as_uri())

    assert {path.name: path.read_text() for path in folder.rglob("*.py")} == {"train.py": "old"}
    assert checkout(pinned, checkouts, str(tmp_path / "gone")) == folder
    with pytest.raises(EcosystemError, match=r"v2\.0\.0 is pinned"):
        checkout(Repository("lab/net", "v2.0.0", "examples"), checkouts, remote.as_uri())


def test_a_crash_is_not_taken_for_a_clean_run(tmp_path: Path) -> None:
    crasher = tmp_path / "devlint"
    crasher.write_text(f"#!{sys.executable}\nraise KeyError('lost')\n")
    crasher.chmod(0o755)
    with pytest.raises(EcosystemError, match="lost"):
        findings(crasher, tmp_path)


def test_two_commits_are_compared(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    linter, remote, checkouts = tmp_path / "linter", tmp_path / "remote", tmp_path / "checkouts"
    commit(linter, {"pyproject.toml": PACKAGING, "finder.py": FINDER + "WORDS = ['kept', 'dropped']"})
    commit(linter, {"finder.py": FINDER + "WORDS = ['kept', 'gained']"})
    pinned = commit(remote / "lab/net", {"train.py": "kept\ndropped\ngained\n"})
    pins = tmp_path / "pins.tsv"
    pins.write_text(f"repository\tcommit\tset\nlab/gone\t{pinned}\twide\nlab/net\t{pinned}\twide\n")
    monkeypatch.setattr(command, "PROJECT", linter)

    options = ["--pins", str(pins), "--remote", remote.as_uri()]
    result = CliRunner().invoke(command.main, [str(checkouts), "HEAD~1", "HEAD", *options])

    assert "```diff\n- train.py:2:1: DEV101 dropped\n+ train.py:3:1: DEV101 gained\n```" in result.output
    assert "| DEV101 | 1 | 1 |" in result.output
    assert "## lab/gone\n\nNot compared" in result.output
    assert [path.name for path in (checkouts / "wide").iterdir()] == ["lab+net"]
    assert result.exit_code == 1
