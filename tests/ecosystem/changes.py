"""Compare two lists of findings, as the `json` format prints them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, order=True)
class Entry:
    """What is compared of a finding. The trace and the help are left out: they are reworded often."""

    path: str
    cell: int
    line: int
    column: int
    code: str
    message: str
    fix: str

    def __str__(self) -> str:
        cell = f"cell {self.cell}:" if self.cell else ""
        fix = f" [{self.fix} fix]" if self.fix else ""
        return f"{self.path}:{cell}{self.line}:{self.column}: {self.code}{fix} {self.message}"


@dataclass(frozen=True)
class Change:
    entry: Entry
    added: bool

    def __str__(self) -> str:
        return f"{'+' if self.added else '-'} {self.entry}"


def changes(base: Iterable[dict[str, Any]], head: Iterable[dict[str, Any]]) -> list[Change]:
    """In the order of the files. A finding whose message or fix changed is removed and added."""
    old, new = Counter(map(_entry, base)), Counter(map(_entry, head))
    found = [Change(entry, added=False) for entry in (old - new).elements()]
    found += [Change(entry, added=True) for entry in (new - old).elements()]
    return sorted(found, key=lambda c: (c.entry.path, c.entry.cell, c.entry.line, c.added, c.entry))


def totals_table(found: Iterable[Change]) -> str:
    counts = Counter((change.entry.code, change.added) for change in found)
    codes = sorted({code for code, _ in counts})
    rows = [f"| {code} | {counts[code, True]} | {counts[code, False]} |" for code in codes]
    return "\n".join(["| Rule | Added | Removed |", "|---|---|---|", *rows])


def _entry(finding: dict[str, Any]) -> Entry:
    fix = finding["fix"]["applicability"] if finding["fix"] else ""
    place = finding["path"], finding["cell"] or 0, finding["line"], finding["column"]
    return Entry(*place, finding["code"], finding["message"], fix)
