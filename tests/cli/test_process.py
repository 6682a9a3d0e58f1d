"""What only a real process shows: terminals, pipes, signals and imports."""

import contextlib
import io
import os
import pty
import signal
import subprocess
import sys

import pytest

from devlint.cli.progress import progress_bar
from tests.scratch import LATE, SCRIPTS, program, write

DEVLINT = SCRIPTS / "devlint"


def on_a_terminal(folder, *arguments, **environment):
    screen, terminal = pty.openpty()
    plain = {name: value for name, value in os.environ.items() if "COLOR" not in name} | {"TERM": "xterm"}
    process = subprocess.Popen([DEVLINT, *arguments], cwd=folder, stdout=terminal, env=plain | environment)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    process.wait()
    return shown.decode()


def test_a_terminal_gets_the_full_format_and_no_escape_from_the_file(tmp_path):
    write(tmp_path, {"a.py": LATE.rstrip() + "  # \x1b[2J\n"})
    assert "\x1b[1;33mwarning[DEV101]" in on_a_terminal(tmp_path)
    for shown in (on_a_terminal(tmp_path, NO_COLOR="1"), on_a_terminal(tmp_path, "--diff")):
        assert "# \\x1b[2J" in shown
        assert "\x1b" not in shown


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_progress_bar_is_for_terminals(monkeypatch, is_terminal):
    stream = io.TextIOWrapper(io.BytesIO())
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar(quiet=False, delay=0) as draw:
        if draw:
            draw(1, 2)
    assert stream.buffer.getvalue().endswith(b"] 1/2\r\x1b[K") == is_terminal


@pytest.mark.parametrize(("flag", "status"), [("--quiet", 1), ("--help", 0)])
def test_a_reader_that_has_left_is_no_error(tmp_path, flag, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [DEVLINT, flag], cwd=write(tmp_path, {"a.py": LATE}), stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_ctrl_c_ends_quietly(tmp_path):
    process = subprocess.Popen(
        [DEVLINT, "-"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(b"#" * 2**21)  # more than a pipe holds, so devlint is reading when this returns
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_a_narrow_output_encoding_loses_no_finding(tmp_path):
    run = program(write(tmp_path, {"训练.py": LATE}), DEVLINT, PYTHONIOENCODING="ascii")
    assert run.found == ["\\u8bad\\u7ec3.py:5 DEV101"]


def test_python_dash_m_runs_none_of_the_checked_code(tmp_path):
    write(tmp_path, {"a.py": LATE, "click.py": "raise SystemExit(7)\n"})
    assert program(tmp_path, sys.executable, "-m", "devlint").found == ["a.py:5 DEV101"]


def test_a_cached_run_loads_no_parser(tmp_path):
    write(tmp_path, {"a.py": LATE, "b.py": "x = 1  # noqa: DEV101\n"})
    cold, cached = (program(tmp_path, DEVLINT, "--select", "DEV1", PYTHONPROFILEIMPORTTIME="1") for _ in "12")
    assert ("libcst" in cold.err, "libcst" in cached.err) == (True, False)
