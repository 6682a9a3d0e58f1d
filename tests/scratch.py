"""Scratch projects, and the command run on them."""

import io
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from devlint.cli import main
from devlint.model.findings import Finding, Severity

REPOSITORY = Path(__file__).resolve().parent.parent
SCRIPTS = Path(sys.executable).parent

fuzz = settings(
    max_examples=int(os.environ.get("DEVLINT_FUZZ_EXAMPLES", "100")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

WRITE = 'os.environ["CUDA_VISIBLE_DEVICES"] = "1"'
LATE = f"import os\n\nimport torch\n\n{WRITE}\n"
"""A DEV101 on line 5, with a safe fix."""
WRONG_ORDER = 'import os\n\nos.environ["CUDA_DEVICE_ORDER"] = "1"\n'
"""A DEV103 on line 3, with an unsafe fix."""
TWO_FILES = {
    "config.py": "import torch\n\nHAS_GPU = torch.cuda.is_available()\n",
    "train.py": f"import os\n\nimport config\n\n{WRITE}\nprint(config.HAS_GPU)\n",
}
"""A DEV102 on line 5 of train.py, caused by line 3 of config.py."""


def write(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    """A name that ends in a slash is an empty folder."""
    for name, content in files.items():
        path = folder / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def notebook(*cells: str) -> str:
    """A Markdown cell, then these code cells."""
    code = [
        {
            "cell_type": "code",
            "execution_count": None,
            "metadata": {},
            "outputs": [],
            "source": cell.splitlines(True),
        }
        for cell in cells
    ]
    title = {"cell_type": "markdown", "metadata": {}, "source": ["# Study"]}
    return json.dumps({"cells": [title, *code], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


def finding(path: Path, line: int = 1, **changes: object) -> Finding:
    plain = Finding(
        "DEV101",
        "env-after-import",
        Severity.WARNING,
        "set too late",
        "set it sooner",
        path,
        None,
        line,
        1,
        line,
        41,
    )
    return replace(plain, **{"statement": WRITE, "statement_lines": (line, line), **changes})


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def found(self) -> list[str]:
        """Each line of the concise format as `path:line code`."""
        words = (line.split() for line in self.out.replace(":cell ", ":cell-").splitlines())
        return [f"{place.rsplit(':', 2)[0]} {code}" for place, code, *_ in words]


def devlint(folder: Path, *arguments: str, stdin: str = "") -> Run:
    """Run the command in this process, which is quicker than starting one."""
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdout", "stderr")}
    given = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with (
            mock.patch.multiple(sys, argv=["devlint", *arguments], stdin=given, **streams),
            mock.patch("devlint.cli.gc"),  # The command gives up collecting, since its process ends with it.
            pytest.raises(SystemExit) as stop,
        ):
            main()
    for stream in streams.values():
        stream.flush()
    return Run(stop.value.code, *(stream.buffer.getvalue().decode() for stream in streams.values()))


def program(folder: Path, *command: str | Path, stdin: str = "", **environment: str) -> Run:
    """Run an installed program, such as flake8."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    search = os.pathsep.join([str(SCRIPTS), os.environ["PATH"]])
    done = subprocess.run(
        command,
        cwd=folder,
        input=stdin,
        capture_output=True,
        text=True,
        env=inherited | {"PATH": search} | environment,
        timeout=300,
    )
    return Run(done.returncode, done.stdout, done.stderr)


def git(folder: Path, *arguments: str, **environment: str) -> Run:
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return program(folder, "git", *identity, *arguments, GIT_CONFIG_GLOBAL=os.devnull, **environment)


def commit_all(folder: Path) -> Path:
    for arguments in (("init",), ("add", "."), ("commit", "--message", "Start")):
        assert git(folder, *arguments).status == 0
    return folder
