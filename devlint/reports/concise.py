"""flake8's line."""

from devlint.model.findings import Finding
from devlint.reports.report import Report, has_safe_fix, printable


def render(report: Report) -> str:
    return "".join(line(report, finding) + "\n" for finding in report.findings)


def line(report: Report, finding: Finding) -> str:
    mark = "[*] " if has_safe_fix(finding) else ""
    return printable(f"{report.place(finding)}:{finding.column}: {finding.code} {mark}{finding.message}")
