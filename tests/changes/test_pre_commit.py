"""The shipped hooks under the real git and pre-commit, with this devlint in place of an installed one."""

import json

import pytest

from tests.changes.projects import BREAKING, HOOKS, IDLE, OLD, change, commit, must, stage
from tests.scratch import LATE, git, program

FORK = "forks.py:11 DEV201"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))


def install(project, *stages, **keys):
    hook = {**HOOKS["devlint"], "language": "system", "args": ["--jobs", "1"], **keys}
    commit(project, {".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})})
    assert program(project, "pre-commit", "install", *(f"--hook-type={each}" for each in stages)).status == 0


def found(run):
    run.out = "\n".join(line for line in (run.out + run.err).splitlines() if ": DEV" in line)
    assert bool(run.status) == bool(run.found), run.err
    return run.found


@pytest.mark.parametrize("name", ["a line is removed", "a pin", "a module is deleted", "a module is renamed"])
def test_a_commit_is_refused(project, name):
    install(project)
    files, brought = BREAKING[name]
    stage(project, files)
    assert found(git(project, "commit", "--message", "Break it")) == brought


def test_only_what_is_committed_counts(project):
    install(project, "pre-commit", "commit-msg")
    stage(project, {"helper.py": IDLE, "README.md": "staged"})
    assert found(git(project, "commit", "README.md", "--message", "Only this")) == []
    must(project, "reset")
    assert found(git(project, "commit", "--allow-empty", "--message", "Nothing")) == []
    assert found(git(project, "commit", "--all", "--message", "Everything")) == [FORK]


def test_a_hook_that_passes_still_shows_what_was_cut_short(project):
    install(project)
    stage(project, {"run.sh": "if then\n"})
    run = git(project, "commit", "--message", "Add")
    assert run.status == 0
    assert "run.sh was cut short" in run.out + run.err


def test_all_files(project):
    install(project, exclude="^old")
    change(project, {"scratch.py": LATE})
    assert found(program(project, "pre-commit", "run", "--all-files")) == OLD[:1]


def test_a_file_that_pre_commit_excludes_may_be_added_but_may_break_no_other(project):
    install(project, exclude="^(third_party/|helper)")
    stage(project, {"third_party/a.py": LATE, "helper.py": IDLE})
    assert found(git(project, "commit", "--message", "Add")) == [FORK]


def test_a_hook_that_is_passed_no_names_checks_everything(project):
    install(project, pass_filenames=False)
    assert found(program(project, "pre-commit", "run")) == OLD


def test_a_range_of_commits(project):
    install(project, "pre-push")
    must(project, "branch", "base")
    must(project, "clone", "--bare", ".", "../origin.git")
    commit(project, {"shadowed/torch.py": None})
    commit(project, {"README.md": "more"})
    ranged = program(project, "pre-commit", "run", "--from-ref", "base", "--to-ref", "HEAD")
    assert (
        found(ranged) == found(git(project, "push", "../origin.git", "HEAD")) == ["shadowed/run.py:5 DEV101"]
    )


@pytest.mark.parametrize("stops", [False, True])
def test_a_merge_fails_on_what_neither_side_had(project, stops):
    install(project, "pre-push")
    must(project, "checkout", "-b", "side")
    commit(project, {"helper.py": IDLE, "both.py": "import torch\n"})
    must(project, "checkout", "-")
    commit(project, {"user.py": LATE.replace("torch", "both")})
    program(project, "pre-commit", "install", "-t", "pre-commit", "-t", "pre-merge-commit")
    run = git(project, "merge", "side", "--no-commit" if stops else "--no-edit")
    assert found(git(project, "commit", "--no-edit") if stops else run) == ["user.py:5 DEV101"]
