"""Every project under fixtures/ gives exactly its marked findings, and its fixes settle."""

import ast
import json
from pathlib import Path

import pytest

import devlint
from devlint.model.findings import Finding, Severity
from devlint.shell.script import Script
from tests.marks import (
    code_files,
    copy_project,
    fixed_files,
    fixture_projects,
    mismatches,
    project_id,
    read_marks,
)

every_project = pytest.mark.parametrize("project", fixture_projects(), ids=project_id)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in code_files(folder)}


def assert_parses(path: Path, content: bytes) -> None:
    if path.suffix == ".py":
        ast.parse(content, str(path))
    elif path.suffix != ".ipynb":
        assert not Script(content.decode()).root.has_error
    else:
        assert json.loads(content)["cells"]


@every_project
def test_findings_match_the_marks_and_fixes_settle(project: Path, tmp_path: Path) -> None:
    folder = copy_project(project, tmp_path / "project")
    found = devlint.lint([folder])
    faults = mismatches(read_marks(project), found, folder)
    assert not faults, "\n".join(faults)
    assert_fixes_settle(project, folder, found)


def assert_fixes_settle(project: Path, folder: Path, before: list[Finding]) -> None:
    original = contents(folder)
    devlint.fix([folder], devlint.Settings(unsafe_fixes=True))
    fixed = contents(folder)
    for path, expected in fixed_files(project).items():
        assert fixed[path] == expected
    if not any(finding.fix for finding in before):
        assert fixed == original, "files were changed although no fix was offered"
        return

    for path, content in fixed.items():
        if content != original[path]:
            assert_parses(path, content)
    after = devlint.lint([folder])
    assert {f.name for f in after} <= {f.name for f in before}, "fixing brought a new finding"
    assert [f.name for f in after if f.fix] == [], "an offered fix was not applied"

    devlint.fix([folder], devlint.Settings(unsafe_fixes=True))
    assert contents(folder) == fixed, "a second run changed the files again"


def test_clean_projects_and_only_they_are_called_ok_or_good() -> None:
    """A mistyped mark would otherwise turn a faulty project into a clean one that nobody notices."""
    projects = fixture_projects()
    called_clean = [each for each in projects if each.name == "good" or each.name.startswith("ok-")]
    assert [each for each in projects if not read_marks(each)] == called_clean


def finding_at(path: Path, line: int, name: str) -> Finding:
    return Finding("DEV000", name, Severity.ERROR, "text", "help", path, None, line, 1, line, 2)


def test_the_harness_tells_hits_from_misses_false_alarms_and_repeats(tmp_path: Path) -> None:
    project = tmp_path / "marked"
    project.mkdir()
    (project / "a.py").write_bytes(b"f(  # expect: one, two\r\n    1,\r\n)\r\ng()\r\n")
    (project / "a.py.fixed").write_bytes(b"f()  # expect: two\r\n")

    folder = copy_project(project, tmp_path / "copy")
    hit, alarm = finding_at(folder / "a.py", 2, "one"), finding_at(folder / "a.py", 4, "two")

    assert {path.name for path in folder.iterdir()} == {".git", "a.py"}
    assert contents(folder) == {Path("a.py"): b"f(\r\n    1,\r\n)\r\ng()\r\n"}
    assert fixed_files(project) == {Path("a.py"): b"f()\r\n"}
    assert mismatches(read_marks(project), [hit, hit, alarm], folder) == [
        "reported twice: one at a.py:2",
        "false alarm: two at a.py:4: text",
        "missed: two at a.py:1",
    ]
