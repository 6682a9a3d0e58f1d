import errno
import os
import signal
import subprocess
import sys

import pytest

from devlint.linter.write import write_atomically
from devlint.model.errors import DevlintError

CHILD = """
import os, resource, signal, sys
from pathlib import Path
from devlint.linter.write import write_atomically
{setup}
write_atomically(Path(sys.argv[1]), b"old", b"new" * 5000)
"""
STOP_BEFORE = "real = os.{0}\nos.{0} = lambda *a, **k: (os.kill(os.getpid(), signal.{1}), real(*a, **k))[1]"


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "train.py"
    path.write_bytes(b"old")
    return path


@pytest.fixture(params=["unnamed", "named"])
def either_way(request, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


def folder_of(path):
    return {entry.name: entry.read_bytes() for entry in path.parent.iterdir()}


def run_child(script, setup):
    return subprocess.run(
        [sys.executable, "-B", "-c", CHILD.format(setup=setup), script], capture_output=True
    )


def has_unnamed_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        return False
    return True


def test_mode_and_symlink_are_kept(script, either_way):
    script.chmod(0o751)
    link = script.with_name("link.py")
    link.symlink_to(script.name)
    write_atomically(link, b"old", b"new")
    assert link.is_symlink()
    assert script.stat().st_mode & 0o777 == 0o751
    assert folder_of(script) == {"train.py": b"new", "link.py": b"new"}


def test_a_changed_file_is_left_alone(script, either_way):
    with pytest.raises(DevlintError, match=r"train\.py.*changed on disk"):
        write_atomically(script, b"older", b"new")
    assert folder_of(script) == {"train.py": b"old"}


def test_a_read_only_file_is_left_alone(script):
    script.chmod(0o444)
    with pytest.raises(DevlintError, match=r"train\.py.*read-only"):
        write_atomically(script, b"old", b"new")
    assert folder_of(script) == {"train.py": b"old"}


def test_a_deleted_file_stays_deleted(tmp_path):
    with pytest.raises(DevlintError, match=r"gone\.py.*No such file"):
        write_atomically(tmp_path / "gone.py", b"old", b"new")
    assert not list(tmp_path.iterdir())


def test_full_disk(script, either_way, monkeypatch):
    def fill_up(descriptor, data, write=os.write):
        write(descriptor, data[:1])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(DevlintError, match="No space left"):
        patch.setattr(os, "write", fill_up)
        write_atomically(script, b"old", b"new")
    assert folder_of(script) == {"train.py": b"old"}


def test_the_system_cuts_a_write_short(script):
    done = run_child(script, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert b"not fixed: File too large" in done.stderr
    assert folder_of(script) == {"train.py": b"old"}


@pytest.mark.parametrize("step", ["write", "fsync", "replace"])
def test_killed_midway(script, step):
    assert run_child(script, STOP_BEFORE.format(step, "SIGKILL")).returncode == -signal.SIGKILL
    assert script.read_bytes() == b"old"
    if step != "replace" and has_unnamed_files(script.parent):
        assert folder_of(script) == {"train.py": b"old"}


def test_a_request_to_stop_waits_for_the_rename(script):
    assert run_child(script, STOP_BEFORE.format("replace", "SIGTERM")).returncode == -signal.SIGTERM
    assert folder_of(script) == {"train.py": b"new" * 5000}
