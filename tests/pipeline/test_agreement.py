"""The outline, the workers and the cache change no finding, and neither does asking for one file."""

from dataclasses import replace

import pytest

import devlint
from tests.ecosystem.agreement import disagreements
from tests.marks import FIXTURES, code_files, copy_project, fixture_projects, project_id
from tests.scratch import TWO_FILES, write

FAMILIES = sorted({project_id(project).partition("/")[0] for project in fixture_projects()})


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_of_fixtures_as_one_project(family, tmp_path):
    folder = copy_project(FIXTURES / family, tmp_path / family)
    for settings in list(folder.rglob("devlint.toml")):
        settings.unlink()
    assert list(disagreements(folder, files=3)) == []


def test_each_file_of_a_project_alone(tmp_path):
    several = [p for p in fixture_projects() if len(code_files(p)) > 1 and p.parent.name == "flow"]
    assert several
    for project in several:
        folder = copy_project(project, tmp_path / project.name)
        alone = [finding for path in code_files(folder) for finding in devlint.lint(path)]
        assert {replace(f, fix=None, help="") for f in alone} == {
            replace(f, fix=None, help="") for f in devlint.lint(folder)
        }, project


def test_a_disagreement_is_noticed(tmp_path, monkeypatch):
    lint = devlint.lint

    def forgetful(path, settings):
        return [replace(f, trace=()) if settings.jobs == 3 else f for f in lint(path, settings)]

    monkeypatch.setattr(devlint, "lint", forgetful)
    lost, gained = disagreements(write(tmp_path, TWO_FILES), ["jobs"])
    assert lost.startswith("cold, 3 jobs: - ")
    assert gained.endswith("(differs in trace)")
