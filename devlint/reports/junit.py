"""JUnit XML: a suite for each file, and a failed case for each finding."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from devlint.reports import concise
from devlint.reports.report import Report, printable


def render(report: Report) -> str:
    failures = len(report.findings)
    suites = Element("testsuites", _counted("devlint", failures))
    for path, group in groupby(report.findings, lambda finding: finding.path):
        findings, file = list(group), printable(report.name(path))
        suite = SubElement(suites, "testsuite", _counted(file, len(findings)))
        for finding in findings:
            # Readers merge cases of the same name.
            name = f"{finding.code} {finding.name} at {printable(report.place(finding))}:{finding.column}"
            case = SubElement(suite, "testcase", name=name, classname=file, file=file, line=str(finding.line))
            failure = SubElement(
                case, "failure", message=printable(finding.message), type=finding.severity.value
            )
            failure.text = "\n".join([concise.line(report, finding), *report.details(finding)])
    if not failures:  # some readers take a report without cases for a broken run
        suite = SubElement(suites, "testsuite", _counted("devlint", 0))
        SubElement(suite, "testcase", name="no findings", classname="devlint")
    indent(suites)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(suites).decode() + "\n"


def _counted(name: str, failures: int) -> dict[str, str]:
    return {"name": name, "tests": str(max(failures, 1)), "failures": str(failures), "errors": "0"}
