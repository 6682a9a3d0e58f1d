"""What makes a finding the same one after its file was edited or formatted."""

import re
from collections import Counter

from devlint.reports.report import Report

_STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?<!\A)#.*""")


def plain_statement(statement: str) -> str:
    """On one line, without its comments."""
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", statement)
    return " ".join(bare.replace("\\\n", " ").split())


def statement_key(statement: str) -> str:
    """Without what a formatter changes: spaces, the kind of quote, trailing commas, added parentheses."""
    packed = plain_statement(statement).replace(" ", "").replace("'", '"')
    packed = re.sub(r",(?=[)\]}])", "", packed)
    return re.sub(r"=\((.*)\)$", r"=\1", packed)


def fingerprints(report: Report) -> list[str]:
    """One for each finding. Copies of a fault are told apart by their order."""
    import hashlib

    seen: Counter[tuple[str, ...]] = Counter()
    prints = []
    for finding in report.findings:
        key = (finding.code, report.name(finding.path), statement_key(finding.statement))
        seen[key] += 1
        prints.append(hashlib.sha256(ascii((*key, seen[key])).encode()).hexdigest()[:32])
    return prints
