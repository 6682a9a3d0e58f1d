"""Whether any file of the project reads a name, rather than only writing it."""

import os
import re
from pathlib import Path

from devlint.ir.outline import STRINGS, Outline
from devlint.model.entries import Proviso
from devlint.model.findings import Finding
from devlint.pipeline.disk import Disk
from devlint.sources.text.source import load_or_salvage
from devlint.sources.text.unreadable import UnreadableFile

_WRITTEN_AFTER = re.compile(r"""(?:["']\s*\]\s*|\s*(?::[^=\n]*)?)=(?!=)|["']\s*:""")
_WRITTEN_BEFORE = re.compile(r"""(?:setdefault|putenv|setenv)\(\s*["']$""")
_OF_THE_ENVIRONMENT = re.compile(r"(?:environ|getenv)\b.*$")
_GOES_THROUGH_NAMES = re.compile(r"\b(?:globals|locals)\(\)")
_TAKES_A_MODULE = ("vars", "dir", "getattr", "from_object")


class ProjectReads:
    def __init__(self, disk: Disk, code_files: list[str], launch_files: list[str]) -> None:
        self._disk = disk
        self._files = [*code_files, *launch_files]
        self._launch_files = launch_files
        self._known: dict[tuple[str, Path | None], bool] = {}

    def holds(self, proviso: Proviso, finding: Finding) -> bool:
        name, path = proviso.name, finding.path
        if proviso.kind == "not launched with":
            return not any(self._names(file, name) for file in self._launch_files)
        if proviso.kind != "unread":
            return True
        is_variable = re.match(rf"{re.escape(name)}\b", finding.statement) and finding.code != "DEV106"
        variable_in = path if is_variable else None
        if (name, variable_in) not in self._known:
            self._known[name, variable_in] = any(self._reads(file, name, variable_in) for file in self._files)
        return not self._known[name, variable_in]

    def _names(self, file: str, variable: str) -> bool:
        mention = rf"(?m)^[^#\n]*\b{re.escape(variable)}\b"
        try:
            return re.search(mention.encode(), self._disk.consult(file)) is not None
        except UnreadableFile:
            return False

    def _reads(self, file: str, name: str, variable_in: Path | None) -> bool:
        """`variable_in` is the file that assigns the name, if it is a Python variable."""
        try:
            data = self._disk.consult(file)
            if name.encode() not in data and not (variable_in and _may_take_module(data, variable_in)):
                return False
            source = load_or_salvage(Path(file), data)
        except UnreadableFile:
            return False
        if source.launch_format:
            mention = rf"^(?!\s*#).*?(?<![\w-])(?<!export )(?<!unset ){re.escape(name)}(?![\w=])"
            if source.launch_format != "shell":  # These have other ways to set a variable.
                mention = rf"\$[({{]?{re.escape(name)}\b"
            return variable_in is None and re.search(mention, source.code, re.MULTILINE) is not None
        code, masked = source.code, Outline(source.code, source.blocks).masked
        if variable_in and _reads_every_variable(masked, variable_in, source.path):
            return True
        for found in re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code):
            start = found.start()
            before = code[max(0, start - 40) : start]
            is_written = _WRITTEN_AFTER.match(code, found.end()) or _WRITTEN_BEFORE.search(before)
            # A read of the environment does not see a Python variable of the same name.
            is_other = variable_in and masked[start] in STRINGS and _OF_THE_ENVIRONMENT.search(before)
            if masked[start] != " " and not is_written and not is_other:
                return True
        return False


def _may_take_module(data: bytes, home: Path) -> bool:
    """A test on bytes that spares most files from being outlined."""
    module = os.fsencode(home.stem)
    spellings = (module + b".__dict__", *(f"{name}(".encode() + module for name in _TAKES_A_MODULE))
    return module in data and any(spelling in data for spelling in spellings)


def _reads_every_variable(masked: str, home: Path, here: Path) -> bool:
    """`globals()` in a variable's own file, or `vars(settings)` and the like in another."""
    if here == home:
        return _GOES_THROUGH_NAMES.search(masked) is not None
    module, takers = re.escape(home.stem), "|".join(_TAKES_A_MODULE)
    whole = rf"\b(?:{takers})\({module}\b(?!\s*,\s*[{STRINGS}])|\b{module}\.__dict__"
    return re.search(whole, masked) is not None
