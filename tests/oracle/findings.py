"""Compares devlint's findings with what really happens when the program runs."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.oracle.measure import Measurement
from tests.oracle.rig import HERE, MASK, Rig, Run

PROGRAMS = sorted((HERE / "programs").glob("*.py"))
_ASSIGNED = "1"
_FORK_ERROR = "Cannot re-initialize CUDA in forked subprocess"


def example_faults(rig: Rig, measurements: Sequence[Measurement]) -> Iterator[str]:
    """A mask that is written after an example must get DEV102 exactly if the example started the driver."""
    with tempfile.TemporaryDirectory() as scratch:
        project = _project(rig, Path(scratch))
        for number, each in enumerate(measurements):
            write = f"os.environ[{MASK!r}] = {_ASSIGNED!r}"
            (project / f"example_{number}.py").write_text(
                f"{each.check.prelude}\n{each.check.code}\n{write}\n"
            )
        reported = {Path(found["path"]).stem for found in _lint(project, "--select", "DEV102")}
    for number, each in enumerate(measurements):
        if each.started != (f"example_{number}" in reported):
            yield f"{'no ' if each.started else 'a false '}DEV102 after `{each.check.code}`"


def program_fault(rig: Rig, program: Path) -> str | None:
    """A `mask_` program assigns the mask "1". A `fork_` program fails if its worker does."""
    code, is_broken = (
        ("DEV102", _mask_ignored) if program.stem.startswith("mask_") else ("DEV201", _child_failed)
    )
    for_torch = "import torch" in program.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        project = _project(rig, Path(scratch))
        shutil.copy(program, project)
        for stage in ("as written", "after --fix"):
            run = rig.run(program.name, cwd=project, for_torch=for_torch, timeout=300)
            broken = is_broken(run)
            reported = any(found["code"] == code for found in _lint(project))
            if broken is None:
                return f"{stage}, it did not run as meant: {run.output[-500:]}"
            if broken != reported:
                return f"{stage}, it {'is broken without' if broken else 'works but has'} {code}"
            if not broken:
                return None
            _lint(project, "--fix", "--unsafe-fixes")
    return "--fix did not cure it"


def _mask_ignored(run: Run) -> bool | None:
    logged = run.mask_at_start()
    return None if logged is None else logged != _ASSIGNED


def _child_failed(run: Run) -> bool | None:
    if run.status == 0:
        return False
    return True if _FORK_ERROR in run.output or any("cuInit-after-fork" in line for line in run.log) else None


def _project(rig: Rig, folder: Path) -> Path:
    pins = "".join(f"{name}=={version}\n" for name, version in rig.versions.items())
    (folder / "requirements.txt").write_text(pins)
    (folder / "devlint.toml").touch()
    return folder


def _lint(project: Path, *options: str) -> list[dict]:
    command = [Path(sys.executable).with_name("devlint"), "--no-cache", "--output-format=json", *options, "."]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"devlint failed: {done.stderr}")
    return json.loads(done.stdout)
