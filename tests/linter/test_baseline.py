import hashlib
import json
from dataclasses import replace

import pytest

from devlint.linter.baseline import Baseline
from devlint.linter.plan import ProjectPlan
from devlint.model.errors import DevlintError
from devlint.model.project import Project
from devlint.settings.options import Options
from tests.scratch import WRITE, finding, write


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "project", {".git/": "", "a.py": "", "b.py": ""})


def record(root, checked, findings):
    file = root / "ci/baseline.json"
    baseline = Baseline.for_rewriting(file)
    baseline.record(
        [(ProjectPlan(Project(root, ()), Options(), {root / name for name in checked}, None), findings)]
    )
    baseline.write()
    return file


def test_the_file_is_versioned_sorted_and_counted(root):
    file = record(
        root, ["a.py", "b.py"], [finding(root / "b.py"), finding(root / "a.py", 3), finding(root / "a.py")]
    )
    digest = hashlib.sha256(WRITE.replace(" ", "").encode()).hexdigest()[:32]
    assert json.loads(file.read_text()) == {
        "version": 2,
        "findings": [
            {"path": "a.py", "code": "DEV101", "digest": digest, "count": 2},
            {"path": "b.py", "code": "DEV101", "digest": digest, "count": 1},
        ],
    }


@pytest.mark.parametrize(
    "statement",
    [
        WRITE,
        "os.environ['CUDA_VISIBLE_DEVICES']='1'",
        'os.environ[  # which\n    "CUDA_VISIBLE_DEVICES"\n] = (\n    "1"\n)',
    ],
)
def test_moved_and_reformatted_statements_stay_quiet(root, statement):
    file = record(root, ["a.py"], [finding(root / "a.py")])
    assert Baseline.read(file).new_findings([finding(root / "a.py", 90, statement=statement)], root) == []


def test_copies_and_changes_are_new(root):
    old = finding(root / "a.py")
    new = [
        replace(old, code="DEV102"),
        replace(old, path=root / "b.py"),
        replace(old, statement=WRITE.replace("1", "#2")),
    ]
    copy = replace(old, line=9)
    assert Baseline.read(record(root, ["a.py"], [old])).new_findings([*new, old, copy], root) == [*new, copy]


def test_it_survives_a_move_of_the_checkout(root):
    record(root, ["a.py"], [finding(root / "a.py")])
    moved = root.rename(root.with_name("elsewhere"))
    assert Baseline.read(moved / "ci/baseline.json").new_findings([finding(moved / "a.py")], moved) == []


def test_rewriting_some_paths_keeps_the_others_that_exist(root):
    record(root, [], [finding(root / name) for name in ("a.py", "b.py", "deleted.py")])
    entries = json.loads(record(root, ["a.py"], []).read_text())["findings"]
    assert [entry["path"] for entry in entries] == ["b.py"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_on_windows(root, encoding):
    found = finding(root / "sub/a.py")
    file = record(root, [], [found])
    file.write_bytes(file.read_text().replace("\n", "\r\n").replace("sub/", "sub\\\\").encode(encoding))
    assert Baseline.read(file).new_findings([found], root) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1, "findings": [', "not a baseline: Expecting value: line 1"),
        ("[]", "it has no `version`"),
        ('{"version": 3}', "baseline version 3; this devlint reads 1 to 2"),
        ('{"version": []}', "this devlint reads 1 to 2"),
        ('{"version": 2, "findings": [{"path": "a.py"}]}', "entry 1 needs .* a `digest`"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "entry 1 needs"),
    ],
)
def test_a_bad_baseline_is_named_with_the_cause(root, text, cause):
    with pytest.raises(DevlintError, match=f"known.json: .*{cause}"):
        Baseline.read(write(root, {"known.json": text}) / "known.json")


def test_code_is_never_overwritten(root):
    with pytest.raises(DevlintError, match="would overwrite this code"):
        Baseline.for_rewriting(root / "a.py")
