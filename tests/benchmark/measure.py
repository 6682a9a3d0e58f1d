"""Time a command, and weigh it with all of its child processes. Weighing needs Linux."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import click

SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    cwd: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    log: Path | None = None
    """Where to keep its standard error."""


Preparation = Callable[[], Command]
"""Sets up one run, off the clock, and says what to run."""


def seconds(command: Command) -> float:
    began = time.perf_counter()
    with _running(command) as process:
        process.wait()
    return time.perf_counter() - began


def processor_seconds(command: Command) -> float:
    """Of the command and all of its children."""
    before = os.times()
    seconds(command)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def peak_mebibytes(command: Command) -> float:
    """The largest sampled sum of resident sizes. Pages that processes share count for each of them.

    Sampling costs time, so a run is either timed or weighed.
    """
    pages = 0
    with _running(command) as process:
        while process.poll() is None:
            pages = max(pages, _resident_pages(process.pid))
            time.sleep(SAMPLE_SECONDS)
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def medians(
    measure: Callable[[Command], float], preparations: Mapping[str, Preparation], runs: int
) -> dict[str, float]:
    """The commands take turns, so that a change in the machine's load meets them all."""
    samples = defaultdict(list)
    for _ in range(runs):
        for name, prepare in preparations.items():
            samples[name].append(measure(prepare()))
    return {name: statistics.median(values) for name, values in samples.items()}


@contextmanager
def _running(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    """Every tool is told to exit 0 on findings, so any other status is a failure and not a figure."""
    environment = {**os.environ, **command.environment}
    with command.log.open("w+b") if command.log else tempfile.TemporaryFile() as errors:
        with subprocess.Popen(
            command.arguments, cwd=command.cwd, env=environment, stdout=subprocess.DEVNULL, stderr=errors
        ) as process:
            yield process
        if process.returncode:
            errors.seek(0)
            cause = errors.read().decode(errors="replace").strip()[-500:]
            raise click.ClickException(
                f"`{' '.join(command.arguments)}` exited {process.returncode}: {cause}"
            )


def _resident_pages(root: int) -> int:
    children, pages = defaultdict(list), {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError, IndexError):  # The process ended meanwhile.
            # After the name come the state, the parent and, 22nd, the resident pages: see proc(5).
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            pages[pid] = int(fields[21])
            children[int(fields[1])].append(pid)
    family = [root]
    for pid in family:
        family.extend(children[pid])
    return sum(pages.get(pid, 0) for pid in family)
