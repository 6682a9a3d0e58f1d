"""Turn edit intents into text edits, apply them in memory, and write or show the result."""

from collections.abc import Callable, Iterable
from pathlib import Path

from devlint.fixes.text.refusal import CannotFix
from devlint.model.findings import Edit
from devlint.model.intents import Intent
from devlint.sources.text.source import Source

__all__ = ["CannotFix", "plan_edits"]


def plan_edits(
    intents: Iterable[Intent],
    source_of: Callable[[Path], Source],
    import_checkers: frozenset[str] = frozenset(),
    unimported: Path | None = None,
) -> tuple[Edit, ...]:
    """The edits of one fix, in order and without overlaps. Raises CannotFix.

    `unimported` is a file that no other takes names from. Only there is an import dropped with its last use.
    Recent files are not analysed again as long as `source_of` returns the same objects.
    """
    from devlint.fixes.planner import plan  # Imports libcst, which a cached run must not.

    return plan(intents, source_of, import_checkers, unimported)
