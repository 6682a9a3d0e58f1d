"""devlint as users get it: from a git URL, a wheel and pre-commit. These reach the package index."""

import shutil
import sys
import venv
import zipfile

import pytest

from tests.scratch import REPOSITORY, TWO_FILES, commit_all, git, program, write

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


@pytest.fixture
def repository(tmp_path):
    """The working tree's package, committed to a repository of its own."""
    copy = tmp_path / "repository"
    for name in ("devlint", "rules"):
        shutil.copytree(REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, copy)
    return commit_all(copy)


def test_the_wheel_from_a_git_url_is_whole_and_runs(tmp_path, repository):
    built = program(tmp_path, *PIP, "wheel", "--no-deps", f"git+{repository.as_uri()}")
    assert built.status == 0, built.err
    (wheel,) = tmp_path.glob("devlint-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = git(repository, "ls-files", "devlint", "rules").out.split()
    assert packed == {f"devlint_{name}" if name.startswith("rules/") else name for name in sources}
    assert {"devlint/py.typed", "devlint_rules/libraries/torch/torch.toml"} <= packed

    venv.create(tmp_path / "env", symlinks=True)
    installed = program(tmp_path, *PIP, "--python", "env/bin/python", "install", "--no-compile", wheel)
    assert installed.status == 0, installed.err
    project = write(tmp_path / "project", TWO_FILES)
    assert program(project, tmp_path / "env/bin/devlint").found == ["train.py:5 DEV102"]


def test_pre_commit_stops_a_commit_that_breaks_another_file(tmp_path, repository):
    revision = git(repository, "rev-parse", "HEAD").out.strip()
    hooks = "[{id: devlint}, {id: devlint-fix, stages: [manual]}]"
    config = f"repos: [{{repo: '{repository.as_uri()}', rev: '{revision}', hooks: {hooks}}}]"
    files = {**TWO_FILES, "config.py": "HAS_GPU = True\n", ".pre-commit-config.yaml": config}
    project = commit_all(write(tmp_path / "project", files))
    home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    assert program(project, "pre-commit", "install", **home).status == 0

    write(project, {"config.py": TWO_FILES["config.py"]})
    refused = git(project, "commit", "--all", "--message", "Probe the GPU", **home)
    assert refused.status == 1
    assert "train.py:5:1: DEV102" in refused.err

    fixing = program(
        project, "pre-commit", "run", "devlint-fix", "--hook-stage=manual", "--all-files", **home
    )
    assert "files were modified by this hook" in fixing.out
    assert git(project, "commit", "--all", "--message", "Probe the GPU", **home).status == 0
    assert git(project, "status", "--short").out == ""
