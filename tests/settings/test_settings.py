from pathlib import Path

import pytest

from devlint.model.errors import DevlintError
from devlint.settings.files import read_settings
from devlint.settings.globs import Globs
from devlint.settings.keys import check_layer
from devlint.settings.options import merge
from tests.scratch import write

BASE = Path("/p[1]")


def options(*layers):
    return merge(*(check_layer(layer, BASE, "{key}") for layer in layers))


@pytest.mark.parametrize(
    ("file", "flags", "expected"),
    [
        ({}, {}, "101 102 201"),
        ({"select": ["DEV1"]}, {}, "101 102"),
        ({"select": ["env-too-late", "dev2"]}, {}, "102 201"),
        ({"select": []}, {}, ""),
        ({"select": ["DEV101"], "ignore": ["DEV1"]}, {}, "101"),
        ({"select": ["DEV1"], "ignore": ["DEV1"]}, {}, ""),
        ({"select": ["ALL"], "extend-ignore": ["DEV101"]}, {}, "102 201"),
        ({"ignore": ["DEV101"]}, {"select": ["DEV1"]}, "101 102"),
        ({"ignore": ["DEV101"]}, {"ignore": ["DEV2"]}, "102"),
        ({"ignore": ["DEV101"]}, {"extend-select": ["DEV1"]}, "101 102 201"),
        ({"select": ["DEV101"]}, {"extend-select": ["DEV2"]}, "101 201"),
        ({"select": ["DEV101"]}, {"ignore": ["DEV1"]}, ""),
    ],
)
def test_selection_has_ruffs_precedence(file, flags, expected):
    on = [number for number in ("101", "102", "201") if options(file, flags).reports(f"DEV{number}", BASE)]
    assert " ".join(on) == expected


@pytest.mark.parametrize(
    ("pattern", "covered", "others"),
    [
        ("gen", "gen/a.py x/gen/y/a.py", "general/a.py"),
        ("gen/", "x/gen/a.py", "gen.py"),
        ("./gen", "gen/a.py", "x/gen/a.py"),
        ("*_pb2.py", "a_pb2.py x/a_pb2.py", "a.py"),
        ("tests/*.py", "tests/a.py tests/x/a.py", "x/tests/a.py"),
        ("tests/**/a.py", "tests/a.py tests/x/y/a.py", "tests/b.py"),
        ("**/{tests,docs}/*", "tests/a.py x/docs/a.py", "x/a.py"),
        ("old\\runs", "old/runs/a.py", "runs/a.py"),
        ("p*", "pa.py", "a.py"),
    ],
)
def test_patterns(pattern, covered, others):
    globs = Globs([pattern], BASE)
    assert [name for name in f"{covered} {others}".split() if globs.covers(BASE / name)] == covered.split()


def test_per_file_ignores():
    given = options({"per-file-ignores": {"tests/*": ["DEV1"], "!src/**": ["DEV201"]}})
    asked = [("DEV101", "tests/a.py"), ("DEV101", "a.py"), ("DEV201", "a.py"), ("DEV201", "src/x/a.py")]
    assert [given.reports(code, BASE / name) for code, name in asked] == [False, True, False, True]


def test_versions_become_specifiers_and_add_up():
    given = options({"versions": {"Test_Tube": "0.6.7.4", "ray": "1"}}, {"versions": {"torch": ">=2, <3"}})
    assert given.versions == {"test-tube": "==0.6.7.4", "ray": "==1.*", "torch": ">=2,<3"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('selcet = ["DEV1"]', "`selcet`: unknown key; did you mean `select`?"),
        ("source_roots = []", "did you mean `source-roots`?"),
        ('select = ["env-to-late"]', "`select`: unknown rule `env-to-late`; did you mean `env-too-late`?"),
        ('per-file-ignores = { "a.py" = ["DEV1001"] }', "unknown rule `DEV1001`; did you mean `DEV"),
        ('select = "DEV1"', "`select`: expected a list of strings, not 'DEV1'"),
        ('fix = "yes"', "`fix`: expected true or false"),
        ("jobs = true", "`jobs`: expected a number"),
        ('start-method = "spwan"', "did you mean `spawn`?"),
        ("versions = { torch = 2.1 }", "a release in quotes for `torch`"),
        ('versions = { torch = "new" }', "a release in quotes for `torch`"),
        ('extend-facts = ["ours.toml"]', "ours.toml does not exist"),
        ('output-file = "../notes.txt"', "it must be inside"),
        ("add-noqa = true", "a command-line option"),
        ("select = [", "not valid TOML"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(tmp_path, text, cause):
    file = write(tmp_path, {"pyproject.toml": f"[tool.devlint]\n{text}\n"}) / "pyproject.toml"
    with pytest.raises(DevlintError) as error:
        read_settings(file, tmp_path)
    assert str(error.value).startswith(f"{file}: ")
    assert cause in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_saved_on_windows(tmp_path, encoding):
    text = "# für Jörg\r\nbaseline = 'ci\\älter.json'\r\n"
    write(tmp_path, {"devlint.toml": text.encode(encoding)})
    assert read_settings(tmp_path / "devlint.toml", tmp_path) == {"baseline": tmp_path / "ci/älter.json"}
