"""A rule that is off by default runs only when it is selected."""

import pytest
from msgspec.structs import replace

import devlint
from devlint import plugins
from devlint.cli import manual
from devlint.rule_api import EnvWrite, Problem, Severity, rule
from tests.scratch import write

BLOCKING = 'import os\n\nos.environ["CUDA_LAUNCH_BLOCKING"] = "1"\n'


@pytest.fixture
def judged(monkeypatch):
    """Adds such a rule, and gives the events that it has seen."""
    seen = []

    @rule("DEV199", "blocking", Severity.WARNING, on_by_default=False)
    def blocking(write: EnvWrite):
        """Launches block."""
        seen.append(write)
        yield Problem(write.site, "launches block", "unset it")

    extended = replace(plugins.plugins(), rules=(*plugins.all_rules(), blocking))
    monkeypatch.setattr("devlint.pipeline.pool.tasks.plugins", lambda: extended)
    monkeypatch.setattr(plugins, "plugins", lambda: extended)
    return seen


def codes(folder, **settings):
    return [finding.code for finding in devlint.lint([folder], devlint.Settings(jobs=1, **settings))]


@pytest.mark.parametrize(
    ("settings", "is_on"),
    [
        ({}, False),
        ({"ignore": ["DEV2"]}, False),
        ({"extend_select": ["DEV2"]}, False),
        ({"select": ["ALL"], "ignore": ["blocking"]}, False),
        ({"extend_select": ["blocking"]}, True),
        ({"select": ["DEV1"]}, True),
        ({"select": ["ALL"]}, True),
    ],
)
def test_it_runs_only_when_selected(judged, tmp_path, settings, is_on):
    assert codes(write(tmp_path, {"a.py": BLOCKING}), **settings) == ["DEV199"] * is_on
    assert bool(judged) == is_on


def test_a_cached_run_without_it_does_not_hide_it(judged, tmp_path):
    folder, cache = write(tmp_path / "project", {"a.py": BLOCKING}), tmp_path / "cache"
    assert codes(folder, cache_dir=cache) == []
    assert codes(folder, cache_dir=cache, extend_select=["DEV199"]) == ["DEV199"]


def test_its_suppression_is_judged_only_while_it_is_on(judged, tmp_path):
    folder = write(tmp_path, {"a.py": "x = 1  # noqa: DEV199\n"})
    assert codes(folder) == []
    assert codes(folder, extend_select=["DEV199"]) == ["DEV002"]


def test_the_list_and_the_page_say_so(judged):
    marked = [line[:6] for line in manual.list_rules().splitlines() if "(off by default)" in line]
    assert "DEV199" in marked
    assert "DEV101" not in marked
    assert manual.explain("DEV199").startswith("# DEV199 blocking (warning, off by default)\n\nLaunches")
