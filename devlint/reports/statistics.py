"""How many findings each rule has, the commonest first."""

import json
from collections import Counter

from devlint.reports.report import Report, has_safe_fix


def render(report: Report, *, as_json: bool = False) -> str:
    counts = Counter((finding.code, finding.name) for finding in report.findings)
    fixable = Counter(finding.code for finding in report.findings if has_safe_fix(finding))
    rows = sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    if as_json:
        listed = [
            {"code": c, "name": name, "count": count, "fixable": fixable[c]} for (c, name), count in rows
        ]
        return json.dumps(listed, indent=2) + "\n"
    width = len(str(max(counts.values(), default=0)))
    return "".join(
        f"{count:>{width}}\t{code}\t[{'*' if fixable[code] else ' '}] {name}\n"
        for (code, name), count in rows
    )
