"""Ask git what a repository holds. Only its plumbing is used, and nothing of the user's is written."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from devlint.model.errors import DevlintError
from devlint.sources.project.ignoring import GIT_LOCATIONS
from devlint.sources.project.projects import repository_of

LINK, SUBMODULE = b"120000", b"160000"


class GitError(DevlintError):
    pass


class Stored(NamedTuple):
    mode: bytes
    hash: str


Tree = dict[Path, Stored]


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top
        self._trees: dict[str | None, Tree] = {None: {}}

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        foreign = () if self.top == repository_of(Path.cwd()) else GIT_LOCATIONS
        inherited = {name: value for name, value in os.environ.items() if name not in foreign}
        program = shutil.which("git")
        if not program or not os.path.isabs(program):  # Windows looks in the working directory first.
            raise GitError("cannot find git")
        try:
            done = subprocess.run(
                [program, "-c", "core.fsmonitor=", *arguments],  # That setting names a program to run.
                cwd=self.top,
                env=inherited | {"GIT_CEILING_DIRECTORIES": str(self.top.parent)},
                input=stdin,
                capture_output=True,
            )
        except OSError as error:
            raise GitError(f"cannot run git: {error.strerror}") from error
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"{self.top}: git {arguments[0]} failed: {cause}")
        return done.stdout

    def commit(self, revision: str) -> str | None:
        """None if there is no such commit, as with HEAD before the first."""
        answer = self.git("cat-file", "--batch-check", stdin=os.fsencode(f"{revision}^{{commit}}\n")).split()
        return answer[0].decode() if answer[1] == b"commit" else None

    def fork_point(self, old: str, new: str) -> str | None:
        try:
            return self.git("merge-base", "--", old, new).decode().strip()
        except GitError:  # They share no history.
            return self.commit(old)

    def tree(self, commit: str | None) -> Tree:
        if commit not in self._trees:
            rows = self._rows("ls-tree", "-r", "-z", str(commit))
            self._trees[commit] = {path: Stored(mode, hash_.decode()) for path, (mode, _, hash_) in rows}
        return self._trees[commit]

    @cached_property
    def index(self) -> Tree:
        rows = self._rows("ls-files", "--stage", "-z")
        return {path: Stored(mode, hash_.decode()) for path, (mode, hash_, _) in rows}

    @cached_property
    def untracked(self) -> frozenset[Path]:
        return self._listed("--others", "--exclude-standard")

    def staged(self, commit: str | None) -> set[Path]:
        return {path for path, _ in self.tree(commit).items() ^ self.index.items()}

    def deleted(self, commit: str | None) -> set[Path]:
        """What a sparse checkout leaves out is not among them."""
        gone = self._listed("--deleted").union(self.tree(commit).keys() - self.index.keys())
        return {path for path in gone if not os.path.lexists(path)}

    def contents(self, hashes: Sequence[str]) -> list[bytes]:
        output = self.git("cat-file", "--batch", stdin="".join(f"{each}\n" for each in hashes).encode())
        found, at = [], 0
        for each in hashes:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if not size.isdigit():
                raise GitError(f"{self.top}: git does not have the object {each}")
            found.append(output[start : start + int(size)])
            at = start + int(size) + 1
        return found

    def is_as_committed(self, path: Path, commit: str | None) -> bool:
        """Line ends aside, since git may convert them."""
        if (stored := self.tree(commit).get(path)) is None:
            return False
        try:
            data = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
        except OSError:
            return False
        algorithm = "sha1" if len(stored.hash) == 40 else "sha256"
        blobs = (b"blob %d\0%b" % (len(each), each) for each in (data, data.replace(b"\r\n", b"\n")))
        return any(hashlib.new(algorithm, b, usedforsecurity=False).hexdigest() == stored.hash for b in blobs)

    def _listed(self, *options: str) -> frozenset[Path]:
        names = self.git("ls-files", "-z", *options).split(b"\0")[:-1]
        return frozenset(self.top / os.fsdecode(name) for name in names)

    def _rows(self, *command: str) -> list[tuple[Path, list[bytes]]]:
        rows = (row.partition(b"\t") for row in self.git(*command).split(b"\0")[:-1])
        return [(self.top / os.fsdecode(name), fields.split()) for fields, _, name in rows]
