"""One array. Fields may be added, never removed."""

import json
from dataclasses import fields

from devlint.model.findings import Edit, Finding, TraceStep
from devlint.reports.report import Report


def render(report: Report) -> str:
    return json.dumps([_finding(report, finding) for finding in report.findings], indent=2) + "\n"


def _finding(report: Report, finding: Finding) -> dict[str, object]:
    fix = finding.fix and {
        "applicability": finding.fix.applicability.value,
        "message": finding.fix.message,
        "edits": [_located(report, edit) for edit in finding.fix.edits],
    }
    return {
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity.value,
        "message": finding.message,
        "help": finding.help,
        "path": report.name(finding.path),
        "cell": finding.cell,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "trace": [_located(report, step) for step in finding.trace],
        "fix": fix,
    }


def _located(report: Report, item: TraceStep | Edit) -> dict[str, object]:
    return {field.name: getattr(item, field.name) for field in fields(item)} | {
        "path": report.name(item.path)
    }
