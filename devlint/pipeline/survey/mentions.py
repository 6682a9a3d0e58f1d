"""Where a file uses a name."""

import re

from devlint.ir.outline import Outline
from devlint.model.entries import QualifiedName

_DEFINED = re.compile(r"(?:def|class)[ \t]+$")


def mentions(outline: Outline, name: str) -> tuple[QualifiedName, ...]:
    """The functions of a file that use a name.

    `.name` stands for an attribute.
    """
    masked = outline.masked
    uses = (
        found.start()
        for found in re.finditer(rf"{re.escape(name)}\b", masked)
        if name[0] == "." or not (masked[found.start() - 1].isalnum() or masked[found.start() - 1] == "_")
        if not _DEFINED.search(masked, max(0, found.start() - 12), found.start())
    )
    return tuple(sorted(set(filter(None, map(outline.function_at, uses)))))
