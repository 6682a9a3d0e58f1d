"""The files in a cache folder: private, sealed, replaced atomically, bounded, and hidden from git."""

import os
import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from devlint.pipeline.disk import digest

SUFFIX = ".devlint-2.json"
_OF_FIRST_RELEASES = re.compile(r"(?:answer|results)-[0-9a-f]+\.devlint\.json(?:\.[0-9a-f]+)?")
"""Old cache files, to be deleted: they hold environments and command lines, and anyone could read them."""
MAX_FILES = 128
"""The limit for each kind of file (its name up to the first dash), so that one kind never evicts another."""
MAX_BYTES = 256 * 2**20
_MARKERS = {
    ".gitignore": "# Made by devlint.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n# devlint's cache: safe to delete.\n",
}


def read(file: Path) -> bytes | None:
    """What `write` put there, if nothing else has touched it."""
    with suppress(OSError):
        if not file.is_symlink() and file.is_file():
            with open(file, "rb") as stream:
                status = os.fstat(stream.fileno())
                if status.st_size <= MAX_BYTES:
                    seal, body = stream.readline(), stream.read()
                    return body if seal == _seal(body, status.st_mtime) else None
    return None


def write(file: Path, body: bytes | memoryview) -> None:
    """Write a cache file, and ignore any failure, which costs only time."""
    scratch = file.with_name(f"{file.name}.{os.urandom(6).hex()}")
    now = time.time() // 2 * 2  # The coarsest file systems count in two seconds.
    try:
        _prepare(file.parent)
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as output:
            output.writelines((_seal(body, now), body))
        os.utime(scratch, (now, now))
        os.replace(scratch, file)
        _trim(file)
    except OSError:
        pass
    finally:
        with suppress(OSError):
            scratch.unlink()


def delete_earlier(folder: Path) -> None:
    with suppress(OSError):
        earlier = list(filter(_OF_FIRST_RELEASES.fullmatch, os.listdir(folder)))
        for name in earlier:
            with suppress(OSError):
                os.unlink(folder / name)
        if earlier and _is_only_cache(folder):
            folder.chmod(0o700)


def _is_only_cache(folder: Path) -> bool:
    return all(name in _MARKERS or SUFFIX in name for name in os.listdir(folder))


def _seal(body: bytes | memoryview, modified: float) -> bytes:
    """Git does not keep modification times, so a cache that came with a clone is not believed."""
    return f"{digest(body)} {modified:.0f}\n".encode()


def _prepare(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if _is_only_cache(folder):
        for name, text in _MARKERS.items():  # Never hide a folder that holds anything of the user's from git.
            with suppress(FileExistsError), open(folder / name, "x", encoding="ascii") as marker:
                marker.write(text)


def _trim(newest: Path) -> None:
    """Delete the oldest files that are over a bound. Another run may be doing the same."""
    files = []
    for name in os.listdir(newest.parent):
        if SUFFIX in name:
            with suppress(OSError):
                status = os.lstat(newest.parent / name)
                files.append((name == newest.name, status.st_ctime_ns, status.st_size, name))
    counts, total = Counter[str](), 0
    for _, _, size, name in sorted(files, reverse=True):
        kind = name.partition("-")[0]
        if counts[kind] < MAX_FILES and total + size <= MAX_BYTES:
            counts[kind] += 1
            total += size
        else:
            with suppress(OSError):
                os.unlink(newest.parent / name)
