"""Workflow commands, which GitHub Actions shows as annotations."""

from devlint.model.findings import Finding
from devlint.reports import concise
from devlint.reports.report import Report, printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    return "".join(_command(report, finding) + "\n" for finding in report.findings)


def _command(report: Report, finding: Finding) -> str:
    properties: dict[str, object] = {"title": f"devlint ({finding.code})", "file": report.name(finding.path)}
    if finding.cell is None:
        properties |= {"line": finding.line, "endLine": finding.end_line}
        if finding.line == finding.end_line:  # GitHub takes columns only within one line
            properties |= {"col": finding.column, "endColumn": finding.end_column}
    listed = ",".join(
        f"{key}={printable(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items()
    )
    message = "\n".join([concise.line(report, finding), *report.details(finding)])
    return f"::{finding.severity.value} {listed}::{message.translate(_IN_MESSAGE)}"
