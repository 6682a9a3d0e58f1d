"""What is taken out of a result before it is stored, since any value or line of code may hold a secret."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from msgspec import structs

from devlint.ir.fingerprints import short_hash
from devlint.model.findings import Edit, Finding
from devlint.model.project import Analysis
from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Outcome, Plan, Proposal

_WORD = re.compile(r"""(?:(?!["'\\])[!-~]){4,}""")
"""ASCII without quotes or backslashes, which is spelled alike in every encoding and in a notebook's JSON."""
_REFERENCE = re.compile(r"\0([0-9]+):([0-9]+):([0-9]+);")


class Redactor:
    """Statements and edits are stored as references into their files. Launch lines are not stored at all."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._file = lru_cache(maxsize=4)(self._read)

    def redacted(self, value: object) -> object:
        """None for a result that must be worked out again by each run."""
        if isinstance(value, Outcome):
            if value.launched:
                return None
            if value.job and value.job.is_launched:
                value = structs.replace(value, job=None)
        return _with_code(value, self._refer)

    def restored(self, value: object) -> object:
        """Raises ValueError if a file no longer holds what was referred to."""
        return _with_code(value, self._look_up)

    def _read(self, path: Path) -> tuple[str, list[int]]:
        """The text, and where each line starts."""
        text = self._disk.read_if_any(str(path)).decode("latin-1")
        return text, [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def _refer(self, path: Path, code: str) -> str:
        """By line and column, so that it outlasts an edit which moves no line."""
        text, starts = self._file(path)

        def reference(word: re.Match[str]) -> str:
            at = text.find(word[0])
            line = bisect_right(starts, at) - 1
            return word[0] if at < 0 else f"\0{line}:{at - starts[line]}:{len(word[0])};"

        return f"{short_hash(code)} {_WORD.sub(reference, code)}"

    def _look_up(self, path: Path, stored: str) -> str:
        text, starts = self._file(path)

        def word(reference: re.Match[str]) -> str:
            line, column, length = map(int, reference.groups())
            at = starts[min(line, len(starts) - 1)] + column
            return text[at : at + length]

        check, _, rest = stored.partition(" ")
        code = _REFERENCE.sub(word, rest)
        if short_hash(code) != check:
            raise ValueError(f"{path} has changed")
        return code


def _with_code(value: object, change: Callable[[Path, str], str]) -> object:
    def in_edits(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
        return tuple(replace(each, content=change(each.path, each.content)) for each in edits)

    def in_proposal(proposal: Proposal) -> Proposal:
        intents = (each._replace(text=change(each.path, each.text)) for each in proposal.intents)
        return proposal._replace(intents=tuple(intents))

    def in_finding(found: Finding) -> Finding:
        fix = found.fix and replace(found.fix, edits=in_edits(found.fix.edits))
        return replace(found, statement=change(found.path, found.statement), fix=fix)

    if isinstance(value, Plan):
        return replace(value, edits=in_edits(value.edits))
    if isinstance(value, Analysis):
        return replace(value, findings=tuple(map(in_finding, value.findings)))
    if isinstance(value, Outcome) and value.drafts:
        drafts = (
            replace(
                draft, finding=in_finding(draft.finding), proposals=tuple(map(in_proposal, draft.proposals))
            )
            for draft in value.drafts
        )
        return structs.replace(value, drafts=tuple(drafts))
    return value
