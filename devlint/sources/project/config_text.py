"""Read settings, requirements and baselines, however an editor or a shell saved them."""

import json
import math
from pathlib import Path

from devlint.model.errors import DevlintError
from devlint.tree import tree


def read_config(path: Path) -> str:
    """Raises DevlintError."""
    try:
        if tree().exists(path) and not tree().is_file(path):  # opening a pipe would hang
            raise DevlintError(f"{path}: not a regular file")
        data = tree().read(path)
    except (OSError, ValueError) as error:
        raise DevlintError(f"{path}: {cause_of(error)}") from error
    return decode_config(data)


def decode_config(data: bytes) -> str:
    """The text, with `\\n` line ends and no byte order mark."""
    text = data.decode("ascii") if data.isascii() and b"\0" not in data else _guess_text(data)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _guess_text(data: bytes) -> str:
    from charset_normalizer import from_bytes  # Slow to import, and most of these files are ASCII.

    # PowerShell redirects to UTF-16, which JSON's detection finds with or without a mark.
    encodings = [json.detect_encoding(data).removesuffix("-sig"), "cp1252", "latin_1"]
    # Ranking these short files by their look takes some UTF-8 for cp1252, so nearly nothing is sampled.
    matches = from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings, preemptive_behaviour=False
    )
    return str(matches.best())


def read_config_or_nothing(path: Path) -> str:
    try:
        return read_config(path)
    except DevlintError:
        return ""


def cause_of(error: Exception) -> str:
    """An error's reason, without the number and the path that Python adds."""
    return (error.strerror or str(error)).lower() if isinstance(error, OSError) else str(error)
