"""Replace a file's content so that, whatever happens, it is either old or new."""

import contextlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from devlint.model.errors import DevlintError
from devlint.signals import signals_held

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")
"""These signals are held while the temporary file has a name, so that it is not left behind."""
_PAUSES = (0.05, 0.1, 0.2, 0.4)


def write_atomically(path: Path, expected: bytes, content: bytes) -> None:
    """Write `content` if the file still holds `expected`. Raises DevlintError, with the file left whole."""
    target = Path(os.path.realpath(path))
    spare = target.with_name(f".devlint-{os.urandom(6).hex()}.tmp")

    def check_unchanged() -> None:
        if target.read_bytes() != expected:
            raise DevlintError(f"{path}: not fixed: the file changed on disk during the run")

    try:
        status = target.stat()
        if not stat.S_ISREG(status.st_mode):
            raise DevlintError(f"{path}: not fixed: it is not a regular file")
        if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
            raise DevlintError(f"{path}: not fixed: the file is read-only")
        with _unnamed_copy(target.parent, content, status) as descriptor, signals_held(*_STOPS):
            try:
                # Compared first, because a kill that cannot be put off leaves the spare once it has a name.
                check_unchanged()
                if not _give_name(descriptor, spare):
                    with _closing(os.open(spare, _NEW_FILE, 0o600)) as named:
                        _fill(named, content, status)
                replace_file(spare, target, check_unchanged)
            finally:
                spare.unlink(missing_ok=True)
    except OSError as error:
        raise DevlintError(f"{path}: not fixed: {error.strerror or error}") from None


def replace_file(spare: Path, target: Path, after_pause: Callable[[], None] = lambda: None) -> None:
    """Windows will not replace a file that is open, as a virus scanner or an indexer has it for a moment."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            return os.replace(spare, target)
        time.sleep(pause)
        after_pause()
    try:
        os.replace(spare, target)
    except PermissionError as error:
        if sys.platform == "win32":
            error.strerror = "access is denied; another program may have the file open"
        raise


@contextlib.contextmanager
def _unnamed_copy(folder: Path, content: bytes, status: os.stat_result) -> Iterator[int | None]:
    """A filled file with no name, which a killed process cannot leave behind. None where unsupported."""
    try:
        descriptor = os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except (AttributeError, OSError):
        yield None
        return
    with _closing(descriptor):
        _fill(descriptor, content, status)
        yield descriptor


def _give_name(descriptor: int | None, name: Path) -> bool:
    if descriptor is None:
        return False
    try:
        # Passing a folder makes Python call `linkat`, which alone follows the link in /proc.
        with _closing(os.open(name.parent, os.O_RDONLY)) as folder:
            os.link(f"/proc/self/fd/{descriptor}", name.name, dst_dir_fd=folder, follow_symlinks=True)
    except OSError:
        return False
    return True


def _fill(descriptor: int, content: bytes, status: os.stat_result) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
    if hasattr(os, "fchown"):
        for owner in (status.st_uid, -1):  # Without the right to give a file away, keep its group at least.
            with contextlib.suppress(OSError):
                os.fchown(descriptor, owner, status.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
    os.fsync(descriptor)


@contextlib.contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
