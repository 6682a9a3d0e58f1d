"""What a folder walk leaves out because git does."""

import os
import shutil
from pathlib import Path

from devlint.sources.project.gitignore import IgnoreFile, ignore_files_in, ignoring_line
from devlint.sources.project.projects import repository_of
from devlint.sources.project.spelling import folded
from devlint.tree import tree

_SECONDS_FOR_GIT = 60
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
"""git sets these for its hooks. They are wrong for another repository, or from another folder."""


class Ignoring:
    """Git is asked where it can be: only it knows what is tracked, and the user's own ignore file."""

    def __init__(self, start: Path, project_root: Path, skipped_folders: frozenset[str]) -> None:
        self._repository = repository_of(start)
        self._top = self._repository or project_root
        self._files: dict[Path, tuple[IgnoreFile, ...]] = {}
        self._prefix = len(os.path.join(start, ""))
        unwanted = (f"--exclude={name}/" for name in sorted(skipped_folders))
        listed = self._git(start, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *unwanted)
        self._listed = _with_their_folders(listed or "")
        # An ignored folder that is named is walked all the same, which git will not do.
        self._git_decides = listed is not None and (start == self._top or not self._gits_reason(start))

    def ignores(self, folder: Path, path: str, is_folder: bool) -> bool:
        """Whether to leave out an entry of `folder`."""
        if self._listed and folded(path[self._prefix :].replace(os.sep, "/")) in self._listed:
            return False
        if tree().is_restored(path):  # git tracked it then.
            return False
        return self._git_decides or bool(ignoring_line(self._files_for(folder), path, is_folder))

    def reason(self, path: Path) -> str | None:
        """The `file:line` that ignores a path."""
        if self._git_decides:
            return self._gits_reason(path)
        return ignoring_line(self._files_for(path.parent), str(path), os.path.isdir(path))

    def _files_for(self, folder: Path) -> tuple[IgnoreFile, ...]:
        if folder not in self._files:
            is_inner = folder != self._top and folder != folder.parent
            self._files[folder] = (
                *(self._files_for(folder.parent) if is_inner else ()),
                *ignore_files_in(folder),
            )
        return self._files[folder]

    def _gits_reason(self, path: Path) -> str | None:
        name = f"./{path.relative_to(self._top).as_posix()}\0"
        answer = self._git(self._top, "check-ignore", "--no-index", "--verbose", "-z", "--stdin", given=name)
        if not answer:
            return None
        file, line, pattern, *_ = answer.split("\0")
        return None if pattern.startswith("!") else f"{self._top / file}:{line}"

    def _git(self, folder: Path, *arguments: str, given: str = "") -> str | None:
        """None if git is missing or refuses, as it does for another user's repository."""
        program = shutil.which("git") if self._repository else None
        if not program or not os.path.isabs(program):  # Windows looks in the working directory first.
            return None
        import subprocess

        environment = {name: value for name, value in os.environ.items() if name not in GIT_LOCATIONS}
        try:
            done = subprocess.run(
                [program, "-c", "core.fsmonitor=", *arguments],  # That setting names a program to run.
                cwd=folder,
                env=environment | {"GIT_CEILING_DIRECTORIES": str(self._top.parent)},
                input=os.fsencode(given),
                capture_output=True,
                timeout=_SECONDS_FOR_GIT,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return os.fsdecode(done.stdout)


def _with_their_folders(listed: str) -> set[str]:
    """On Windows and macOS, git's index may spell a name otherwise than the disk does."""
    found: set[str] = set()
    for name in folded(listed).split("\0"):
        while name and name not in found:
            found.add(name)
            name = name.rpartition("/")[0]
    return found
