"""Whether any file of the project reads a name, rather than only writing it."""

import os
import re
from pathlib import Path

from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Draft
from devlint.sources.outline import STRING, Outline
from devlint.sources.source import UnreadableFile, load_source

_WRITTEN_AFTER = re.compile(r"""(?:["']\s*\]\s*|\s*(?::[^=\n]*)?)=(?!=)|["']\s*:""")
_WRITTEN_BEFORE = re.compile(r"""(?:setdefault|putenv|setenv)\(\s*["']$""")
_GOES_THROUGH_NAMES = re.compile(r"\b(?:globals|locals)\(\)")


class ProjectReads:
    def __init__(self, disk: Disk, files: list[str]) -> None:
        self._disk = disk
        self._files = files
        self._known: dict[tuple[str, Path], bool] = {}

    def clears(self, draft: Draft) -> bool:
        name, home = draft.unless_read, draft.finding.path
        if name is None:
            return False
        if (name, home) not in self._known:
            is_variable = draft.finding.statement.startswith(name)
            self._known[name, home] = any(
                self._reads(file, name, home if is_variable else None) for file in self._files
            )
        return self._known[name, home]

    def _reads(self, file: str, name: str, variable_in: Path | None) -> bool:
        try:
            data = self._disk.consult(file)
            if name.encode() not in data and not (
                variable_in and (file == str(variable_in) or os.fsencode(variable_in.stem) in data)
            ):
                return False
            source = load_source(Path(file), data)
        except UnreadableFile as fault:
            if fault.salvaged is None:
                return False
            source = fault.salvaged
        code = source.code
        outline = Outline(code, source.blocks)
        if variable_in and _reads_every_variable(outline.masked, variable_in, source.path):
            return True
        for found in re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code):
            start = found.start()
            before = code[max(0, start - 40) : start]
            if (
                outline.masked[start] == " "
                or _WRITTEN_AFTER.match(code, found.end())
                or _WRITTEN_BEFORE.search(before)
            ):
                continue
            if (
                variable_in is None
                or outline.masked[start] not in (STRING, "\x01")
                or not re.search(r"(?:environ|getenv)\b.*$", before)
            ):
                return True
        return False


def _reads_every_variable(masked: str, home: Path, here: Path) -> bool:
    """`globals()` in a variable's own file, or `vars(settings)` and the like in another."""
    if here == home:
        return _GOES_THROUGH_NAMES.search(masked) is not None
    module = re.escape(home.stem)
    return (
        re.search(
            rf"\b(?:vars|dir|getattr|from_object)\(\s*{module}\b(?!\s*,\s*{STRING})|\b{module}\.__dict__",
            masked,
        )
        is not None
    )
