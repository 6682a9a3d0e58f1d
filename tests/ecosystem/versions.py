"""Install one commit of devlint, and run it on a checkout."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from tests.ecosystem.checkouts import EcosystemError, run

TIME_LIMIT = 600


def install(project: Path, revision: str, folder: Path) -> Path:
    """Put `revision` in an environment of its own, with its own dependencies; return the command."""
    commit = run("git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", cwd=project)
    source, environment = folder / "source", folder / "environment"
    run("git", "clone", "--quiet", "--shared", "--no-checkout", project, source)
    run("git", "checkout", "--quiet", commit, cwd=source)
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    run(sys.executable, "-m", "pip", "--python", environment, "install", "--quiet", source)
    return environment / "bin" / "devlint"


def findings(command: Path, folder: Path) -> list[dict[str, Any]]:
    arguments = [str(command), "--no-cache", "--output-format", "json", "."]
    try:
        done = subprocess.run(arguments, cwd=folder, capture_output=True, timeout=TIME_LIMIT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EcosystemError(str(error)) from error
    # An uncaught exception exits 1 too, but prints no findings.
    if done.returncode not in (0, 1) or not done.stdout.startswith(b"["):
        raise EcosystemError(f"exit {done.returncode}: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return json.loads(done.stdout)
