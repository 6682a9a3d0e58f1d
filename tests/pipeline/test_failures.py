"""An internal error, a dying worker or Ctrl-C loses as little as it can."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import devlint as library
from devlint.pipeline.pool.parallel import Runner
from devlint.pipeline.pool.tasks import Tasks
from tests.scratch import LATE, devlint, write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
FILES = {"a.py": LATE, "bad.py": LATE, "c.py": LATE, **{f"empty{n}.py": "" for n in range(70)}}
OTHERS = ["a.py:5 DEV101", "c.py:5 DEV101"]


class Panic(BaseException):
    """As libcst's parser raises."""


def sabotage(monkeypatch, task, act):
    original = getattr(Tasks, task)

    def sabotaged(self, path, *rest):
        if Path(path).name == "bad.py":
            act()
        return original(self, path, *rest)

    monkeypatch.delenv("DEVLINT_TRACEBACK", raising=False)
    monkeypatch.setattr(Tasks, task, sabotaged)


def die():
    assert multiprocessing.parent_process(), "this was to run in a worker"
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(("task", "error"), [("survey", KeyError), ("walk", MemoryError), ("walk", Panic)])
def test_an_internal_error_names_its_file_and_is_not_cached(tmp_path, monkeypatch, task, error, jobs):
    def fail():
        raise error("why")

    write(tmp_path, FILES)
    with monkeypatch.context() as patch:
        sabotage(patch, task, fail)
        run = devlint(tmp_path, "--jobs", jobs)
    assert (run.status, run.found) == (2, OTHERS)
    assert f"bad.py: internal error: {error.__name__}" in run.err
    assert len(devlint(tmp_path).found) == 3


@pytest.mark.parametrize("task", ["survey", "walk"])
def test_a_dying_worker_loses_only_the_file_that_killed_it(tmp_path, monkeypatch, task):
    sabotage(monkeypatch, task, die)
    run = devlint(write(tmp_path, FILES), "--jobs", "2")
    assert (run.status, run.found) == (2, OTHERS)
    assert run.err.count("internal error") == 1
    assert "bad.py: internal error: a worker process died (Killed" in run.err
    assert multiprocessing.active_children() == []


def test_a_worker_that_dies_while_idle_does_not_end_the_run(tmp_path, monkeypatch):
    run_tasks, killed = Runner.run, []

    def killing(self, kind, calls, receive):
        if kind == "walk" and not killed:
            killed.append(multiprocessing.active_children()[0])
            killed[0].kill()
            killed[0].join()
        run_tasks(self, kind, calls, receive)

    monkeypatch.setattr(Runner, "run", killing)
    run = devlint(write(tmp_path, FILES), "--jobs", "2")
    assert (run.status, len(run.found)) == (1, 3)


def test_a_worker_that_dies_while_it_walks_ahead_loses_nothing(tmp_path, monkeypatch):
    devlint(write(tmp_path, {"bad.py": LATE}))
    write(tmp_path, {"bad.py": f"\n{LATE}"})
    sabotage(monkeypatch, "walk", lambda: multiprocessing.parent_process() and die())
    run = devlint(tmp_path, "--jobs", "2")
    assert (run.status, run.found) == (1, ["bad.py:6 DEV101"])


def test_a_system_that_allows_no_more_processes(tmp_path, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    run = devlint(write(tmp_path, FILES), "--jobs", "2")
    assert (run.status, len(run.found)) == (1, 3)


def test_an_interrupted_library_call_leaves_the_process_as_it_was(tmp_path, monkeypatch):
    def interrupt_and_spin(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        while True:
            walk(*arguments)

    def state():
        return sys.getrecursionlimit(), threading.stack_size(), sys._current_frames().keys()

    walk = Tasks.walk
    monkeypatch.setattr(Tasks, "walk", interrupt_and_spin)
    before, handler = state(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            library.lint(write(tmp_path, FILES), library.Settings(jobs=1))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert state() == before


ENDLESS = """
import signal
from devlint.cli import main
from devlint.pipeline.pool.tasks import Tasks

def walk(*arguments, once=Tasks.walk):
    import libcst
    print("walking", flush=True)
    while True:
        libcst.parse_module("x = f(1)\\n" * 200)
        once(*arguments)

signal.signal(signal.SIGINT, signal.default_int_handler)
Tasks.walk = walk
main()
"""


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_inside_the_parser_ends_quietly_and_leaves_no_process(tmp_path, jobs):
    process = subprocess.Popen(
        [sys.executable, "-c", ENDLESS, "--jobs", jobs],
        cwd=write(tmp_path, {"a.py": LATE, "b.py": LATE}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        assert process.stdout.readline().startswith(b"walking")
        os.killpg(process.pid, signal.SIGINT)  # A terminal signals the workers too.
        _, errors = process.communicate(timeout=120)  # A worker that lived on would hold the pipes open.
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert (process.returncode, errors) == (130, b"")
