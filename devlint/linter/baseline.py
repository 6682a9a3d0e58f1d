"""Known findings, counted by rule, path and statement, so that moving a line changes nothing.

The file is committed and a statement may hold a secret, so only its digest is kept.
"""

import contextlib
import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from devlint.linter.plan import ProjectPlan
from devlint.linter.write import replace_file
from devlint.model.errors import DevlintError
from devlint.model.findings import Finding
from devlint.model.paths import label_of
from devlint.reports.identity import plain_statement, statement_key
from devlint.sources.project.config_text import cause_of, read_config
from devlint.sources.project.discovery import CODE_SUFFIXES
from devlint.sources.project.projects import Roots
from devlint.tree import tree

VERSION = 2
_STATEMENT_KEYS = {1: "statement", 2: "digest"}
"""What an entry has of its statement, in each version."""


class _Entry(NamedTuple):
    path: str
    code: str
    digest: str


class Baseline:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._root = Roots().of(file.parent).path
        self._counts: Counter[_Entry] = Counter()

    @classmethod
    def read(cls, file: Path) -> "Baseline":
        if not tree().exists(file):
            raise DevlintError(f"{file}: no such baseline; make it with --write-baseline")
        try:
            data = json.loads(read_config(file))
        except (ValueError, RecursionError) as error:
            raise DevlintError(
                f"{file}: not a baseline: {error}; make it again with --write-baseline"
            ) from error
        if not isinstance(data, dict) or "version" not in data:
            raise DevlintError(f"{file}: not a baseline: it has no `version`; make one with --write-baseline")
        version = data["version"]
        if version not in tuple(_STATEMENT_KEYS):
            raise DevlintError(f"{file}: baseline version {version!r}; this devlint reads 1 to {VERSION}")
        if not isinstance(data.get("findings"), list):
            raise DevlintError(f"{file}: not a baseline: `findings` is not a list")
        baseline, key = cls(file), _STATEMENT_KEYS[version]
        for number, item in enumerate(data["findings"], 1):
            if not _is_entry(item, key):
                raise DevlintError(
                    f"{file}: entry {number} needs a `path`, a `code`, a `{key}` and a `count`"
                )
            digest = _digest(item[key]) if version == 1 else item[key]
            baseline._counts[_Entry(item["path"], item["code"], digest)] += item["count"]
        return baseline

    @classmethod
    def for_rewriting(cls, file: Path) -> "Baseline":
        """The file's entries for files that still exist, so that a run on some paths loses no others."""
        if file.suffix in CODE_SUFFIXES:
            raise DevlintError(
                f"{file}: a baseline would overwrite this code; name a file such as baseline.json"
            )
        try:
            baseline = cls.read(file)
        except DevlintError:
            return cls(file)
        for entry in list(baseline._counts):
            if not os.path.exists(baseline._root / entry.path):
                del baseline._counts[entry]
        return baseline

    def new_findings(self, findings: Iterable[Finding], root: Path) -> list[Finding]:
        """Where a fault now has more copies than were recorded, the last ones are new."""
        allowed: Counter[_Entry] = Counter()
        for entry, count in self._counts.items():
            allowed[_comparable(entry)] += count
        new = []
        for finding in findings:
            key = _comparable(self._entry(finding, root))
            allowed[key] -= 1
            if allowed[key] < 0:
                new.append(finding)
        return new

    def record(self, checked: Sequence[tuple[ProjectPlan, Sequence[Finding]]]) -> None:
        """Put each plan's findings in place of the entries for its targets and its rules."""
        targets = {
            self._name(path, plan.project.root): (plan, path) for plan, _ in checked for path in plan.targets
        }
        for entry in [entry for entry in self._counts if entry.path in targets]:
            plan, path = targets[entry.path]
            if plan.options.reports(entry.code, path):
                del self._counts[entry]
        self._counts.update(self._entry(f, plan.project.root) for plan, findings in checked for f in findings)

    def write(self) -> None:
        entries = [{**entry._asdict(), "count": count} for entry, count in sorted(self._counts.items())]
        text = json.dumps({"version": VERSION, "findings": entries}, indent=2) + "\n"
        target = Path(os.path.realpath(self.file))
        if target.exists() and not target.is_file():
            raise DevlintError(f"{self.file}: cannot write the baseline: not a regular file")
        scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(text.encode())
            replace_file(scratch, target)
        except OSError as error:
            raise DevlintError(f"{self.file}: cannot write the baseline: {cause_of(error)}") from error
        finally:
            with contextlib.suppress(OSError):
                scratch.unlink()

    def _entry(self, finding: Finding, root: Path) -> _Entry:
        return _Entry(
            self._name(finding.path, root), finding.code, _digest(plain_statement(finding.statement))
        )

    def _name(self, path: Path, root: Path) -> str:
        """From the root of the baseline's project; for a file outside that, from its own project's."""
        return label_of(path, self._root if path.is_relative_to(self._root) else root)


def _comparable(entry: _Entry) -> _Entry:
    return entry._replace(path=entry.path.replace("\\", "/"))


def _digest(statement: str) -> str:
    """Any change to this, or to `statement_key`, is a new version of the file."""
    return hashlib.sha256(statement_key(statement).encode(errors="surrogatepass")).hexdigest()[:32]


def _is_entry(item: Any, statement_in: str) -> bool:
    return (
        isinstance(item, dict)
        and all(isinstance(item.get(key), str) for key in ("path", "code", statement_in))
        and type(item.get("count")) is int
        and item["count"] >= 0
    )
