"""A walk leaves out exactly what git does."""

import os
import random
import shutil

import pytest

from devlint.linter.plan import Notes, Planner
from tests.scratch import LATE, commit_all, devlint, fuzz, git, write

NAMES = ("a", "b", "runs", "a b", "é", "#c", "!d", "[x]", "A1", "d.py")
STEMS = ("x", "y", "train", "x1", "#c", "!d", "a b", "é", "[x]")
# Not `a**/`: git 2.39 lets those stars cross folders, and the walk without git does not.
GLOBS = (
    *(
        "*",
        "*",
        "**",
        "**",
        "***",
        "*.py",
        "?.py",
        "a*",
        "[xy].py",
        "[!x].py",
        "[^x]*",
        "[a-r]*",
        "**.py",
    ),
    *("x[[:digit:]].py", "\\#c*", "\\!d*", "\\[x]*", "a\\ b", "[", "\\", ".", "..", ""),
)


@pytest.fixture(autouse=True)
def no_settings_of_the_user(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user"))


def random_tree(folder, choose):
    folders = [""]
    for _ in range(6):
        folders.append(f"{choose.choice(folders)}{choose.choice(NAMES)}/")
    files = sorted({f"{choose.choice(folders)}{choose.choice(STEMS)}.py" for _ in range(16)})
    write(folder, dict.fromkeys(files, ""))
    git(folder, "init")

    def pattern(home):
        """Part of a real path, with some of its names blurred, so that most patterns match something."""
        names = choose.choice([file for file in files if file.startswith(home)] or files)[len(home) :].split(
            "/"
        )
        start = choose.choice([0, choose.randrange(len(names))])
        chosen = names[start : choose.randint(start + 1, len(names))]
        body = "/".join(choose.choice(GLOBS) if choose.random() < 0.4 else name for name in chosen)
        before, after = ("", "", "", "/", "**/"), ("", "", "", "/", "/**", "/*", "/**/", "  ")
        return choose.choice(("", "", "!")) + choose.choice(before) + body + choose.choice(after)

    for home, name in (("", ".git/info/exclude"), *((each, ".gitignore") for each in ("", *folders[1:3]))):
        text = choose.choice(["\n", "\r\n"]).join(pattern(home) for _ in range(choose.randint(0, 4)))
        write(folder, {home + name: choose.choice(["", "\ufeff"]) + text})
    return files


def listed_by_git(folder):
    names = git(folder, "ls-files", "-z", "-co", "--exclude-standard").out.split("\0")
    return sorted(name for name in names if name.endswith(".py"))


def walked(folder):
    plans = Planner({}, Notes()).plan([folder])
    return sorted(path.relative_to(folder).as_posix() for plan in plans for path in plan.targets)


def without_git(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)


@pytest.mark.parametrize("seed", range(fuzz.max_examples // 2))
def test_agrees_with_git(tmp_path, monkeypatch, seed):
    choose = random.Random(seed)
    files = random_tree(tmp_path, choose)
    with monkeypatch.context() as patch:
        without_git(patch)
        assert walked(tmp_path) == listed_by_git(tmp_path)
    git(tmp_path, "--literal-pathspecs", "add", "--force", *choose.sample(files, 3))
    assert walked(tmp_path) == listed_by_git(tmp_path)


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("runs/**\n!runs/train.py", ["a.py", "runs/train.py"]),
        ("runs/\n!runs/train.py", ["a.py"]),
        ("*\n!*/\n!b.py", ["runs/old/b.py"]),
        ("*.py\n!**/old", []),
        ("[/a].py\n[/b].py", ["runs/old/b.py", "runs/train.py"]),
        ("runs\\/old", ["a.py", "runs/train.py"]),
    ],
)
def test_a_file_is_let_back_in(tmp_path, monkeypatch, has_git, rules, expected):
    git(write(tmp_path, {"a.py": "", "runs/train.py": "", "runs/old/b.py": "", ".gitignore": rules}), "init")
    if not has_git:
        without_git(monkeypatch)
    assert walked(tmp_path) == expected


def test_tracked_files_and_named_folders_are_checked_though_ignored(tmp_path):
    commit_all(write(tmp_path, {"runs/kept.py": "", "runs/gone.py": ""}))
    write(tmp_path, {".gitignore": "runs/", "runs/new/b.py": ""})
    (tmp_path / "runs/gone.py").unlink()
    assert walked(tmp_path) == ["runs/kept.py"]
    assert walked(tmp_path / "runs") == ["kept.py", "new/b.py"]
    assert walked(tmp_path / "runs/new") == ["b.py"]


def test_an_inner_repository_has_its_own_rules_even_in_a_hook(tmp_path, monkeypatch):
    commit_all(write(tmp_path / "inner", {"tmp.py": ""}))
    git(write(tmp_path, {"tmp.py": "", ".gitignore": "tmp.py", "inner/.gitignore": "*.py"}), "init")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / ".git/index"))
    assert walked(tmp_path) == ["inner/tmp.py"]


def test_git_starts_no_program_that_the_repository_names(tmp_path):
    commit_all(write(tmp_path, {"a.py": ""}))
    git(tmp_path, "config", "core.fsmonitor", "touch started")
    assert walked(tmp_path) == ["a.py"]
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(
    ("file", "rule", "has_git"),
    [
        *(
            ("project/.gitignore", rule, has_git)
            for rule in ("*", "src/", "*.py")
            for has_git in (True, False)
        ),
        ("project/.git/info/exclude", "*.py", True),
        ("user/git/ignore", "src", True),
    ],
)
def test_the_rule_that_leaves_nothing_is_named(tmp_path, monkeypatch, file, rule, has_git):
    project = write(tmp_path / "project", {"data/a.csv": "", "src/a.py": LATE})
    git(project, "init")
    write(tmp_path, {file: f"data/\n{rule}\n"})
    if not has_git:
        without_git(monkeypatch)
    assert f"{file.removeprefix('project/')}:2 ignores src/a.py" in devlint(project).err
    write(project, {".gitignore": "*.py\n!b.py", "b.py": ""})
    assert "ignores" not in devlint(project).err
