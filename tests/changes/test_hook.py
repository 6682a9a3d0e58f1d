"""A commit fails on what it brings about and on what is in its own files, and on nothing else."""

import shutil

import pytest

from devlint.pipeline.run import Run
from tests.changes.projects import (
    BREAKING,
    IDLE,
    OLD,
    PLAIN,
    PROBES,
    SETTINGS,
    START,
    change,
    commit,
    hook,
    must,
    stage,
    staged_names,
)
from tests.scratch import LATE, TWO_FILES, commit_all, devlint, write
from tests.sources.fuzz import generators

FORK = ["forks.py:11 DEV201"]


@pytest.mark.parametrize(("files", "brought"), BREAKING.values(), ids=BREAKING)
def test_each_kind_of_change(project, files, brought):
    stage(project, files)
    run = hook(project)
    assert (run.found, run.status) == (brought, 1)
    assert "warning: " not in run.err


def test_the_commit_before_is_answered_by_the_hooks_last_run(project, monkeypatch):
    stage(project, {"first.py": "x = 1\n"})
    assert hook(project).status == 0
    must(project, "commit", "--message", "First")
    analyses, analyse = [], Run.analyse
    monkeypatch.setattr(Run, "analyse", lambda *arguments: analyses.append(1) or analyse(*arguments))
    stage(project, {"first.py": "x = 2\n"})
    assert (hook(project).status, len(analyses)) == (0, 1)
    assert devlint(project).found, "old findings are what makes the hook ask about the commit before"


def random_change(random, folder):
    edits = [files for files, _ in BREAKING.values()]
    files = {}
    for _ in range(random.randint(1, 3)):
        present = [
            name for name in must(folder, "ls-files").split() if name not in ("known.json", "facts/keep.toml")
        ]
        name, other = random.choice(present), random.choice(sorted(START))
        text = (folder / name).read_text()
        lines = text.splitlines(True) if name.endswith((".py", ".sh", ".txt")) else []
        if lines:
            del lines[random.randrange(len(lines))]
        files |= random.choice(
            [
                random.choice(edits),
                random.choice(edits),
                {key: START.get(key) for key in random.choice(edits)},
                {other: START[other]},
                {name: None},
                {name: None, f"moved/{name}": text},
                {name: "".join(lines)} if lines else {},
                {name: f"# moved down\n{text}"} if lines else {},
            ]
        )
    return files


def test_random_commits_against_full_runs(tmp_path):
    def full_run():
        run = devlint(folder, "--jobs", "1", "--cache-dir", str(tmp_path / "cache"))
        return None if run.status == 2 else set(run.found)

    brought = passed_over = 0
    for number, random in enumerate(generators(30)):
        if number % 10 == 0:
            folder = commit_all(write(tmp_path / str(number), START))
            before = full_run()
        stage(folder, files := random_change(random, folder))
        if (after := full_run()) is None:  # the settings are broken
            assert hook(folder).status == 2, files
            must(folder, "reset", "--hard")
            continue
        names = staged_names(folder)
        own = {each for each in after if each.partition(":")[0] in names}
        run = hook(folder)
        assert set(run.found) == own | (after - before), files
        assert run.status == bool(run.found)
        brought += len(after - before - own)
        passed_over += len(after - set(run.found))
        commit(folder, {})
        before = after
    assert min(brought, passed_over) >= 5


@pytest.mark.parametrize(
    "files",
    [
        {},
        {
            "README.md": "(",
            "Makefile": "all:\n\ttrue\n",
            "Pipfile": "[packages]\n",
            "tool": "#!/bin/perl\n$x;",
        },
        {"README.md": None},
        {"gpu.txt": "torch==2.4.1\n"},
        {"devlint.toml": f"{SETTINGS}statistics = false\n"},
        {"config.py": f"# moved down\n{PROBES}"},
    ],
)
def test_old_findings_do_not_stop_a_commit(project, files):
    commit(project, {"config.py": PROBES})
    stage(project, files)
    run = hook(project)
    assert (run.found, run.status) == ([], 0)


def test_old_findings_in_a_changed_file_do(project):
    stage(project, {"old.py": f"{LATE}x = 1\n", "bin/a": f"#!/usr/bin/env python3\n{LATE}", "bin/b": LATE})
    stage(project, {"bin/c": "#!/bin/sh\nexport CUDA_DEVICE_ORDER=1\n"})
    assert hook(project).found == ["bin/a:6 DEV101", "bin/b:5 DEV101", "bin/c:2 DEV103", "old.py:5 DEV101"]


def test_warnings_are_new_to_a_commit_that_makes_them_fail(project):
    commit(project, {"devlint.toml": f'{SETTINGS}fail-on = "error"\n'})
    stage(project, {"devlint.toml": SETTINGS})
    assert hook(project).found == OLD


def test_a_finding_that_needs_a_launch_from_python_is_old_too(project):
    command = "CUDA_VISIBLE_DEVICES=2 python picks.py 2"
    commit(project, {"sweep.py": f"import os\nos.system({command!r})\n"})
    assert "picks.py:4 DEV401" in devlint(project).found
    stage(project, {"helper.py": IDLE})
    assert hook(project).found == FORK


def test_the_first_commit(tmp_path):
    must(tmp_path, "init")
    stage(tmp_path, TWO_FILES)
    assert hook(tmp_path).found == ["train.py:5 DEV102"]


def test_untracked_files_are_context_but_no_part_of_the_commit(project):
    commit(project, {".gitignore": "local/\nrun.json\n", "a.py": LATE.replace("torch", "local.heavy")})
    must(project, "rm", "--cached", "run.json")
    commit(project, {"local/heavy.py": "import torch\n", "run.json": '{"card": 1}'})
    stage(project, {"vendored.py": "import torch\n"})
    change(project, {"scratch.py": START["uses.py"]})
    assert {"a.py:5 DEV101", "reads.py:2 DEV105", "scratch.py:5 DEV101"} <= set(devlint(project).found)
    assert hook(project).found == ["uses.py:5 DEV101"]


def test_flags_and_folders_beside_the_repository_hold_for_the_last_commit_too(project):
    write(project.parent, {"lib/outer.py": "import torch\n"})
    commit(
        project, {"ci.toml": f'{SETTINGS}source-roots = ["../lib"]', "a.py": LATE.replace("torch", "outer")}
    )
    flags = ("--config", "ci.toml", "--exclude", "./shadowed")
    assert {"a.py:5 DEV101", "legacy/a.py:5 DEV101"} <= set(devlint(project, *flags).found)
    stage(project, {"helper.py": IDLE})
    assert hook(project, *flags).found == FORK


def test_a_commit_that_mends_the_settings_is_told_everything(project):
    commit(project, {"devlint.toml": "selekt = []"})
    stage(project, {"devlint.toml": SETTINGS})
    run = hook(project)
    assert run.found == OLD
    assert "every finding counts as new, since the last commit cannot be checked: devlint.toml:" in run.err


def test_fixes_stay_in_the_changed_files(project):
    stage(project, {"config.py": PROBES, "new.py": LATE})
    run = hook(project, name="devlint-fix")
    assert run.found == BREAKING["a line is added"][1]
    assert "[*]" not in run.out
    assert must(project, "diff", "--name-only").split() == ["new.py"]


def test_a_new_commit_of_a_submodule(project):
    library = commit_all(
        write(project / "lib", {"probe.py": PLAIN, "heavy.py": "import torch\n", "own.py": LATE})
    )
    users = {name: LATE.replace("torch", f"lib.{name[:5]}") for name in ("probe_user.py", "heavy_user.py")}
    commit(project, users)
    commit(library, {"probe.py": PROBES})
    stage(project, {})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_INDEX_FILE", str(project / ".git/index"))  # as in a hook
        assert hook(project).found == ["probe_user.py:5 DEV102"]


def test_a_linked_work_tree(project):
    must(project, "worktree", "add", "../other")
    stage(project.parent / "other", {"helper.py": IDLE})
    assert hook(project.parent / "other").found == FORK


def test_a_folder_becomes_a_link_and_back(project):
    data = write(project.parent / "data", {"keep.py": "kept"})
    commit(project, {"data/keep.py": "", "data/gone.py": ""})
    shutil.rmtree(project / "data")
    (project / "data").symlink_to(data)
    stage(project, {"helper.py": IDLE})
    assert hook(project).found == FORK
    commit(project, {})
    (project / "data").unlink()
    stage(project, {"data/new.py": "", ".gitignore": "*.log\n", "data/a.log": ""})
    assert hook(project).found == []
    assert {file.name: file.read_text() for file in data.iterdir()} == {"keep.py": "kept"}


def test_ignore_rules_are_those_of_each_commit(project):
    change(project, {".gitignore": "runs/\nscratch.py\n", "runs/kept.py": LATE, "scratch.py": LATE})
    must(project, "add", "--force", "runs/kept.py")
    commit(project, {})
    assert "runs/kept.py:5 DEV101" in devlint(project).found
    stage(project, {"helper.py": IDLE})
    assert hook(project).found == FORK
