"""Which project each file belongs to, and what that project holds."""

import os
from pathlib import Path

import pytest

from devlint.linter.plan import Notes, Planner, absolute
from devlint.model.errors import DevlintError
from devlint.settings.keys import check_layer
from tests.scratch import write

SETTINGS = "[tool.devlint]\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, **files):
    write(Path.cwd(), dict.fromkeys(names, "") | files)


def plan(*paths, notes=None, isolated=False, **flags):
    layer = check_layer({key.replace("_", "-"): value for key, value in flags.items()}, Path.cwd(), "{key}")
    return Planner(layer, notes or Notes(), isolated=isolated).plan(map(absolute, paths))


def names(paths):
    return sorted(os.path.relpath(path) for path in paths)


def targets(*paths, **flags):
    return names(path for plan in plan(*paths, **flags) for path in plan.targets)


@pytest.mark.parametrize(
    ("markers", "root"),
    [
        ({}, "."),
        ({"a/.git/": "", "a/b/setup.py": ""}, "a"),
        ({"a/.git/": "", "a/b/.git": "gitdir: elsewhere"}, "a/b"),
        ({"a/.git/": "", "a/b/devlint.toml": ""}, "a/b"),
        ({"a/.git/": "", "a/b/pyproject.toml": SETTINGS}, "a/b"),
        ({"a/.git/": "", "a/b/pyproject.toml": '[project]\ndependencies = ["devlint"]'}, "a"),
        ({"a/setup.cfg": "", "a/b/pyproject.toml": ""}, "a"),
        ({"setup.py": "", "a/b/devlint.toml": ""}, "a/b"),
        ({"a/b/setup.py": ""}, "a/b"),
    ],
)
def test_a_file_has_one_project_however_it_is_named(markers, root):
    make("a/b/c/x.py", "a/b/y.py", "z.py", **markers)
    projects = [
        next(plan.project for plan in plan(path) if absolute("a/b/c/x.py") in plan.targets)
        for path in (".", "a", "a/b/c", "a/b/c/x.py")
    ]
    assert names([projects[0].root]) == [root]
    assert all(project == projects[0] for project in projects)


def test_outside_the_working_directory_a_file_has_its_own_folder(tmp_path, monkeypatch):
    make("here/", "there/x.py", "there/pkg/__init__.py")
    monkeypatch.chdir("here")
    outer, inner = plan("../there")
    assert (outer.project.root, outer.project.files) == (tmp_path / "there", (tmp_path / "there/x.py",))
    assert inner.project.source_roots == (tmp_path / "there",)
    assert outer.cache_dir is None


def test_each_project_has_its_own_settings_and_files():
    make("a.py", "gen.py", "sub/b.py", "sub/gen.py", **{"devlint.toml": 'exclude = ["gen.py"]'})
    make(**{"sub/pyproject.toml": SETTINGS + 'start-method = "spawn"'})
    outer, inner = plan(".")
    assert (names(outer.project.files), outer.project.start_method) == (["a.py"], "fork")
    assert (names(inner.project.files), inner.project.start_method) == (["sub/b.py", "sub/gen.py"], "spawn")
    assert names([outer.cache_dir, inner.cache_dir]) == [".devlint_cache", "sub/.devlint_cache"]


def test_walks_skip_environments_and_what_is_not_code():
    make("a.py", "n.ipynb", "notes.txt", "dist/launch.py", "env/real.py", "folder.py/inner.py")
    make("py311/pyvenv.cfg", "py311/x.py", "conda/conda-meta/", "conda/x.py", "lib/site-packages/x.py")
    make("node_modules/x.py", ".ipynb_checkpoints/n.ipynb", ".venv/x.py")
    assert targets(".") == ["a.py", "dist/launch.py", "env/real.py", "folder.py/inner.py", "n.ipynb"]


def test_a_project_with_a_stray_mark_of_an_environment_is_checked():
    make("app/pyvenv.cfg", "app/pyproject.toml", "app/a.py", "app/lib/site-packages/x.py")
    assert targets(".") == targets("app/a.py", force_exclude=True) == ["app/a.py"]


def test_links_and_pipes_neither_loop_nor_hang():
    make("pkg/a.py")
    for link, to in {"pkg/up": "..", "self.py": "self.py", "gone.py": "nowhere", "b.py": "pkg/a.py"}.items():
        os.symlink(to, link)
    for pipe in ("pipe.py", "requirements.txt", ".gitignore", "pyproject.toml"):
        os.mkfifo(pipe)
    assert targets(".") == ["b.py", "pkg/a.py"]
    with pytest.raises(DevlintError, match="neither a file nor a folder"):
        plan("pipe.py")


def test_an_unreadable_folder_costs_a_warning(monkeypatch):
    make("a.py", "locked/b.py")
    scandir = os.scandir

    def refusing(path):  # modes do not stop root, who may be running the tests
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert targets(".", notes=(notes := Notes())) == ["a.py"]
    assert list(notes.warnings) == [f"{absolute('locked')}: skipped this folder: permission denied"]


def test_named_paths_are_checked_unless_exclusion_is_forced():
    make("a.py", "gen/b.py", "out/deep/c.py", "out/deep/c_pb2.py", "run", "e/pyvenv.cfg", "e/d.py")
    make(**{".gitignore": "out/\n*_pb2.py\n", "devlint.toml": 'exclude = ["gen"]'})
    assert targets(".") == ["a.py"]
    assert targets("gen/b.py", "out", "run", "e/d.py") == ["e/d.py", "gen/b.py", "out/deep/c.py", "run"]
    assert targets("gen", "gen/b.py", "e/d.py", "a.py", force_exclude=True) == ["a.py"]
    assert names(plan("gen/b.py")[0].project.files) == ["a.py", "gen/b.py"]


def test_exclude_replaces_and_extend_exclude_adds():
    make("a.py", "b.py", "c.py", "d.py", **{"devlint.toml": 'exclude = ["a.py"]\nextend-exclude = ["b.py"]'})
    assert targets(".", exclude=["c.py"]) == ["a.py", "d.py"]
    assert targets(".", extend_exclude=["c.py"]) == ["d.py"]
    assert targets(".", isolated=True) == ["a.py", "b.py", "c.py", "d.py"]


def test_a_repositorys_gitignore_reaches_a_project_inside_it_but_not_another_repository():
    make(".git/", "p/devlint.toml", "p/a.py", "p/tmp.py", "q/.git/", "q/tmp.py", **{".gitignore": "tmp.py"})
    assert targets(".") == targets("p", "q") == ["p/a.py", "q/tmp.py"]


def test_packaging_files_add_source_roots():
    make(
        ".git/",
        "src/a.py",
        "extra/",
        "one/setup.py",
        "one/src/",
        "two/lib/",
        "pkg/__init__.py",
        "pkg/setup.py",
    )
    make("three/setup.cfg", "three/src/__init__.py", **{"devlint.toml": 'source-roots = ["ext*"]'})
    make(**{"two/pyproject.toml": '[tool.setuptools]\npackage-dir = { "" = "lib" }'})
    roots = plan("src/a.py")[0].project.source_roots
    assert [os.path.relpath(root) for root in roots] == [
        "extra",
        "src",
        "one",
        "one/src",
        "three",
        "two/lib",
        "two",
    ]


@pytest.mark.parametrize(
    ("files", "checkers"),
    [
        ({"pyproject.toml": '[tool.ruff.lint.isort]\n[tool.x]\nneeds = ["flake8"]'}, set()),
        ({"setup.cfg": "[flake8]\n[tool:isort]\n"}, {"flake8", "isort"}),
        ({"pyproject.toml": "[tool.pylint.main]\n[tool.autopep8]\n"}, {"flake8", "pylint"}),
        ({".pylintrc": "", ".isort.cfg": ""}, {"isort", "pylint"}),
        ({".pre-commit-config.yaml": "hooks:\n  - id: flake8\n#  - id: isort\n"}, {"flake8"}),
    ],
)
def test_import_checkers(files, checkers):
    make("a.py", **files)
    assert plan(".")[0].project.import_checkers == checkers


def test_a_missing_path_is_named():
    with pytest.raises(DevlintError, match=r"nowhere\.py: no such file or directory"):
        plan("nowhere.py")


def test_an_environment_is_named_if_nothing_else_is_there():
    make("app/pyvenv.cfg", "app/a.py")
    assert targets(".", notes=(notes := Notes())) == []
    assert "app is taken for a virtual or conda environment" in "".join(notes.all_warnings())
