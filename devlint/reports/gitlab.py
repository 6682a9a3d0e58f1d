"""GitLab's Code Quality report."""

import json

from devlint.model.findings import Severity
from devlint.reports.identity import fingerprints
from devlint.reports.report import Report, with_cell

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor"}


def render(report: Report) -> str:
    issues = []
    for finding, fingerprint in zip(report.findings, fingerprints(report), strict=True):
        begin, end = (finding.line, finding.end_line) if finding.cell is None else (1, 1)
        issues.append(
            {
                "check_name": finding.code,
                "description": f"{finding.code}: {with_cell(finding)}",
                "severity": _SEVERITIES[finding.severity],
                "fingerprint": fingerprint,
                "location": {"path": report.name(finding.path), "lines": {"begin": begin, "end": end}},
            }
        )
    return json.dumps(issues, indent=2) + "\n"
