"""The import graph is kept in the cache until an import, or a folder that one looked in, changes."""

import pytest

import devlint
from devlint.pipeline import run
from devlint.pipeline.records import Imported, import_line, read_import_line
from tests.scratch import TWO_FILES, write

HARMLESS = "HAS_GPU = False\n"


@pytest.fixture
def linkings(monkeypatch):
    calls, link = [], run.link
    monkeypatch.setattr(run, "link", lambda *arguments: calls.append(1) or link(*arguments))
    return calls


def codes(folder, **settings):
    return [finding.code for finding in devlint.lint(folder, devlint.Settings(**settings), fixes=False)]


def test_an_edit_that_leaves_the_imports_alone_reuses_it(tmp_path, linkings):
    assert codes(write(tmp_path, {".git/": "", **TWO_FILES})) == ["DEV102"]
    assert codes(write(tmp_path, {"config.py": f"import torch\n\n{HARMLESS}"})) == ["DEV101"]
    assert len(linkings) == 1


def test_a_new_import_in_an_excluded_file_is_seen(tmp_path, linkings):
    files = {".git/": "", **TWO_FILES, "config.py": HARMLESS, "probe.py": TWO_FILES["config.py"]}
    settings = {"exclude": ["config.py", "probe.py"]}
    assert codes(write(tmp_path, files), **settings) == []
    assert codes(write(tmp_path, {"config.py": "from probe import HAS_GPU\n"}), **settings) == ["DEV102"]
    assert len(linkings) == 2


def test_an_excluded_file_that_appears_is_seen(tmp_path, linkings):
    assert (
        codes(write(tmp_path, {".git/": "", "train.py": TWO_FILES["train.py"]}), exclude=["config.py"]) == []
    )
    assert codes(write(tmp_path, TWO_FILES), exclude=["config.py"]) == ["DEV102"]
    assert len(linkings) == 2


def test_an_import_survives_as_text():
    line = import_line(2, "", [("a", None), ("b", "c")])
    assert read_import_line(line) == Imported(2, "", ("a", "b"), (("b", "c"),))
    assert read_import_line(import_line(0, "a.b")) == Imported(0, "a.b")
