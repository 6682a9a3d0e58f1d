"""The pinned repositories, and their checkouts on disk."""

import csv
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PINS = Path(__file__).with_name("repositories.tsv")


class EcosystemError(Exception):
    """A step failed, for a reason that the message gives."""


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    """Or the tag of a release."""
    set: str
    folders: tuple[str, ...] = ()
    """The only ones that are checked out, if any."""


def read_repositories(pins: Path = PINS) -> list[Repository]:
    with pins.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [
            Repository(row["repository"], row["commit"], row["set"], (*(row.get("folders") or "").split(),))
            for row in rows
        ]


def run(*command: str | Path, cwd: Path | None = None) -> str:
    # A repository that was deleted must fail, not ask for a password.
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise EcosystemError(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()[-500:]}")
    return done.stdout.strip()


def checkout(repository: Repository, checkouts: Path, remote: str) -> Path:
    """The folder `checkouts/set/owner+name`, cloned at the pinned commit if it is missing."""
    folder = checkouts / repository.set / repository.name.replace("/", "+")
    if not folder.is_dir():
        _clone(f"{remote.rstrip('/')}/{repository.name}", repository, folder)
    elif (head := _head(folder)) not in (None, repository.commit, _head(folder, repository.commit)):
        raise EcosystemError(f"{folder} is at {head}, but {repository.commit} is pinned")
    return folder


def _head(folder: Path, revision: str = "HEAD") -> str | None:
    """None for exported files, which have no history to check."""
    try:
        return run("git", "--git-dir", folder / ".git", "rev-parse", "--verify", f"{revision}^{{commit}}")
    except EcosystemError:
        return None


def _clone(url: str, repository: Repository, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Cloned beside its place and then renamed, so that a broken clone is never taken for a checkout.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        clone = Path(scratch, "clone")
        run("git", "init", "--quiet", clone)
        run("git", "-C", clone, "fetch", "--quiet", "--depth", "1", "--", url, repository.commit)
        if repository.folders:
            patterns = (f"/{each}/" for each in repository.folders)
            run("git", "-C", clone, "sparse-checkout", "set", "--no-cone", *patterns)
        run("git", "-C", clone, "checkout", "--quiet", "FETCH_HEAD")
        if repository.commit != _head(clone):
            run("git", "-C", clone, "update-ref", f"refs/tags/{repository.commit}", "HEAD")
        clone.rename(folder)
