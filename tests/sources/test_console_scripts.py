"""The commands that packaging files declare."""

from dataclasses import replace

import pytest

from devlint.linter.plan import Notes, Planner
from devlint.pipeline.analyse import _context
from tests.scratch import write

PACKAGE = {".git/": "", "pkg/__init__.py": "", "pkg/cli.py": ""}


def project(folder, files):
    (plan,) = Planner({}, Notes()).plan([write(folder, PACKAGE | files)])
    return plan.project


def scripts(folder, files):
    found = project(folder, files).console_scripts
    return [(path.relative_to(folder).as_posix(), function) for path, function, _ in found]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[project.scripts]\na = "pkg.cli:main"\nb = "pkg.cli : main [gpu, x]"'),
        ("pyproject.toml", '[project.gui-scripts]\na = "pkg.cli:main"'),
        ("pyproject.toml", '[project.entry-points]\nconsole_scripts.a = "pkg.cli:main"\nother.b = "pkg:b"'),
        ("pyproject.toml", '[tool.poetry.scripts]\na = "pkg.cli:main"'),
        ("pyproject.toml", '[tool.poetry.scripts]\na = { callable = "pkg.cli:main", extras = ["gpu"] }'),
        ("pyproject.toml", '[tool.poetry.scripts]\na = { reference = "pkg.cli:main", type = "console" }'),
        ("pyproject.toml", '[tool.poetry.plugins.console_scripts]\na = "pkg.cli:main"'),
        ("pyproject.toml", '[tool.flit.scripts]\na = "pkg.cli:main"'),
        ("pyproject.toml", '[tool.flit.entrypoints.console_scripts]\na = "pkg.cli:main"'),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n  a = pkg.cli:main\nother =\n  b = pkg:b"),
        ("setup.cfg", "[entry_points]\ngui-scripts = a = pkg.cli:main  # why"),
        ("setup.py", 'setup(entry_points={"console_scripts": ["a=pkg.cli:main", f()], "x": ["b=pkg:b"]})'),
        ("setup.py", 'setup(entry_points=dict(console_scripts="a = pkg.cli:main"))'),
        ("setup.py", 'A = [f"{n}=pkg.cli:main"]\nB = A + B\nsetup(entry_points={"gui_scripts": B, **more})'),
        ("setup.py", 'points["console_scripts"] += ["a=pkg.cli:main"]'),
        ("setup.py", 'setup(entry_points="""\n  [console_scripts]\n  a=pkg.cli:main\n  [x]\n  b=pkg:b""")'),
    ],
)
def test_each_form(tmp_path, name, text):
    assert scripts(tmp_path, {name: text}) == [("pkg/cli.py", ("main",))]


def test_a_package_and_an_attribute(tmp_path):
    found = scripts(tmp_path, {"pyproject.toml": 'project.scripts.a = "pkg:app.run"'})
    assert found == [("pkg/__init__.py", ("app", "run"))]


@pytest.mark.parametrize("inner", ["lib/pkg/cli.py", "lib/src/pkg/cli.py"])
def test_a_packaging_file_further_down_means_its_own_module(tmp_path, inner):
    files = {"lib/pyproject.toml": 'project.scripts.a = "pkg.cli:main"', inner: ""}
    assert scripts(tmp_path, files) == [(inner, ("main",))]


def test_a_module_in_a_source_root(tmp_path):
    text = 'project.scripts.a = "tool:main"\ntool.devlint.source-roots = ["code"]'
    assert scripts(tmp_path, {"pyproject.toml": text, "code/tool.py": ""}) == [("code/tool.py", ("main",))]


@pytest.mark.parametrize("value", ['"gone:main"', '"pkg.cli"', '"../pkg:main"', '":"', "3", "[{}]"])
def test_what_names_no_function_of_the_project_is_dropped(tmp_path, value):
    assert scripts(tmp_path, {"pyproject.toml": f"project.scripts.a = {value}"}) == []


def test_they_are_part_of_the_cache_context(tmp_path):
    declared = project(tmp_path, {"pyproject.toml": 'project.scripts.a = "pkg:main"'})
    assert _context(declared, True) != _context(replace(declared, console_scripts=()), True)
