"""`--affected` is handed changed files of every kind. Which are code, and which bear on all of a project?"""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from devlint.model.entries import BATCH_SUFFIXES
from devlint.sources.project.config_text import read_config_or_nothing
from devlint.sources.project.discovery import CODE_SUFFIXES, is_other_launch_file
from devlint.sources.text.launch_files import launch_format

_OTHER_PYTHON_SUFFIXES = (".pyw", ".wsgi", ".tac")
_PYTHON_SHEBANG = re.compile(rb"#!.*\b(?:python|pypy|uv run)")
_IMPORT = re.compile(rb"(?m)^(?:from [\w.]+ )?import \w")
_MAX_SCRIPT_BYTES = 2**20


def common_inputs(
    given: Iterable[Path], manifests: Sequence[Path], settings: Sequence[Path | None]
) -> frozenset[Path]:
    """Those of the given files that hold pins or settings, or say which files are checked."""

    def is_included(path: Path) -> bool:  # as by `-r gpu.txt`
        return path.suffix in (".txt", ".in") and any(
            path.name in read_config_or_nothing(each) for each in manifests if each.suffix != ".lock"
        )

    known = {*manifests, *settings}
    return frozenset(
        path
        for path in given
        if path in known or path.name in ("devlint.toml", ".gitignore") or is_included(path)
    )


def is_code(path: Path) -> bool:
    """A file without a suffix is, if its first line says so, or if it parses and imports something."""
    if path.suffix in (*CODE_SUFFIXES, *_OTHER_PYTHON_SUFFIXES) or is_other_launch_file(path):
        return True
    if path.suffix and path.suffix not in BATCH_SUFFIXES:
        return launch_format(path.name) == "shell"
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_SCRIPT_BYTES)
        if data.startswith(b"#!"):
            return bool(_PYTHON_SHEBANG.match(data)) or launch_format(path.name, data) is not None
        if len(data) == _MAX_SCRIPT_BYTES:  # Its start alone would not parse.
            return _IMPORT.search(data) is not None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return any(isinstance(each, (ast.Import, ast.ImportFrom)) for each in ast.parse(data).body)
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return False
