"""Where a file uses a name."""

import re

from devlint.ir.outline import Outline
from devlint.model.entries import QualifiedName

_MAY_RUN = re.compile(r"\.?\w+\s*[(.]")
_DEFINED = re.compile(r"(?:def|class)[ \t]+$")


def mentions(outline: Outline, name: str) -> tuple[QualifiedName, ...]:
    """The functions of a file that use a name, and its top level if that calls, applies or inherits it.

    `.name` stands for an attribute.
    """
    masked = outline.masked
    uses = (
        found.start()
        for found in re.finditer(rf"{re.escape(name)}\b", masked)
        if name[0] == "." or not (masked[found.start() - 1].isalnum() or masked[found.start() - 1] == "_")
        if not _DEFINED.search(masked, max(0, found.start() - 12), found.start())
    )
    found = ((outline.function_at(offset), offset) for offset in uses)
    return tuple(sorted({function for function, offset in found if function or _may_run(masked, offset)}))


def _may_run(masked: str, offset: int) -> bool:
    before = masked[masked.rfind("\n", 0, offset) + 1 : offset].lstrip()
    return before.startswith(("class ", "@")) or _MAY_RUN.match(masked, offset) is not None
