"""However a path leads into the repository, the last commit is judged by its own version of the file."""

import json
import os

import pytest

from tests.changes.projects import ACME, COUNTS, KNOWN, PICKS, PLAIN, PROBES, READS, commit, hook, must, stage
from tests.scratch import LATE, TWO_FILES, commit_all, devlint, write

TRAIN = TWO_FILES["train.py"]
GOOD_MASK, BAD_MASK = "export CUDA_VISIBLE_DEVICES=1,2,3\n", "export CUDA_VISIBLE_DEVICES=2\n"
PROBING = ("lib/config.py", PLAIN, PROBES)
MASKING = ("lib/cards.sh", GOOD_MASK, BAD_MASK)


def launched(line):
    return {"picks.py": PICKS, "lib/run.sh": line}


SHAPES = {
    "sys.path": ({"train.py": f"import sys; sys.path.insert(0, 'TOP/lib')\n{TRAIN}"}, *PROBING),
    "chdir": ({"train.py": f"import os; os.chdir('TOP/lib')\n{TRAIN}"}, *PROBING),
    "source-roots": ({"train.py": TRAIN, "devlint.toml": "source-roots = ['TOP/lib']"}, *PROBING),
    "a pattern": (
        {"train.py": TRAIN, "devlint.toml": "source-roots = ['TOP/l*']"},
        "lib/config.py",
        None,
        PROBES,
    ),
    "pytest's path": (
        {"train.py": TRAIN, "pyproject.toml": "tool.pytest.ini_options.pythonpath = ['TOP/lib']"},
        *PROBING,
    ),
    "a linked file": ({"train.py": TRAIN, "config.py": "-> TOP/lib/config.py"}, *PROBING),
    "a linked folder": ({"train.py": TRAIN.replace("config", "own.config"), "own": "-> TOP/lib"}, *PROBING),
    "a link that moves": (
        {"train.py": TRAIN, "lib/plain.py": PLAIN, "lib/probes.py": PROBES},
        "config.py",
        "-> TOP/lib/plain.py",
        "-> TOP/lib/probes.py",
    ),
    "a deleted module": (
        {"train.py": f"import sys; sys.path.insert(0, 'TOP/lib')\n{TRAIN}", "config.py": PROBES},
        "lib/config.py",
        PLAIN,
        None,
    ),
    "configuration": (
        {"reads.py": READS.replace("run.json", "TOP/run.json")},
        "run.json",
        '{"card": "1"}',
        '{"card": 1}',
    ),
    "a launch line": (launched(". ./cards.sh\npython TOP/picks.py 2"), *MASKING),
    "source": (launched("source TOP/lib/cards.sh\npython picks.py 2"), *MASKING),
    "cd": (launched("cd TOP/lib\n. ./cards.sh\ncd TOP\npython picks.py 2"), *MASKING),
    "a launch from Python": (
        {"picks.py": PICKS},
        "go.py",
        None,
        "import os\nos.system('CUDA_VISIBLE_DEVICES=2 python TOP/picks.py 2')",
    ),
    "facts": (
        {
            "a.py": LATE.replace("torch", "acme"),
            "devlint.toml": "extend-facts = ['TOP/facts']",
            "facts/x": "",
        },
        "facts/acme.toml",
        None,
        ACME.format("torch"),
    ),
    "a baseline": (
        {"known.py": LATE, "devlint.toml": "baseline = 'TOP/known.json'"},
        "known.json",
        json.dumps({"version": 1, "findings": [KNOWN]}),
        '{"version": 2, "findings": []}',
    ),
    "an included pin": (
        {"counts.py": COUNTS, "requirements.txt": "-r TOP/gpu.txt", "devlint.toml": "select = ['DEV102']"},
        "gpu.txt",
        "torch==2.4.0",
        "torch==1.12.1",
    ),
}
"""Some files, and then one more with a good and a faulty content. None is no file, and `->` makes a link."""


@pytest.mark.parametrize("way", ["direct", "through a link"])
@pytest.mark.parametrize(("files", "name", "good", "faulty"), SHAPES.values(), ids=SHAPES)
def test_a_new_fault_is_stopped_and_an_old_one_passes(tmp_path, way, files, name, good, faulty):
    project = commit_all(write(tmp_path / "project", {"notes.txt": ""}))
    top = project if way == "direct" else tmp_path / "home"
    (tmp_path / "home").symlink_to(project)

    def put(name, content):
        (project / name).unlink(missing_ok=True)
        if content is not None and content.startswith("-> "):
            (project / name).symlink_to(content[3:].replace("TOP", str(top)))
        elif content is not None:
            write(project, {name: content.replace("TOP", top.as_posix())})

    for each in (*files.items(), (name, good)):
        put(*each)
    commit(project, {})
    assert devlint(project, "--jobs", "1").status == 0
    put(name, faulty)
    stage(project, {})
    brought = devlint(project, "--jobs", "1").found
    assert brought
    assert hook(project).found == brought
    commit(project, {})
    stage(project, {"notes.txt": "more"})
    run = hook(project)
    assert (run.status, run.found) == (0, [])
    assert "warning" not in run.err


def test_absolute_flags_and_workers(project):
    commit(project, {"ci.toml": f"exclude = ['{(project / 'legacy').as_posix()}']"})
    stage(project, {"ci.toml": "", "config.py": PROBES})
    found = hook(project, "--config", str(project / "ci.toml"), "--jobs", "2", "--no-cache").found
    assert {"legacy/a.py:5 DEV101", "train.py:5 DEV102"} <= set(found)
    assert "old.py:5 DEV101" not in found


def test_files_that_are_named_through_a_link_to_the_checkout(project):
    (home := project.with_name("home")).symlink_to(project)
    write(project, {"config.py": PROBES})
    found = devlint(project.parent, "--affected", str(home / "config.py")).found
    assert found == ["home/study.ipynb:cell-2:5 DEV102", "home/train.py:5 DEV102"]


def test_links_that_lead_nowhere(project):
    for name, target in {"loop.py": "loop.py", "a": "b/c", "b": "a/c", "gone.py": "/no/such/file"}.items():
        os.symlink(target, project / name)
    commit(project, {})
    must(project, "rm", "loop.py", "a")
    run = hook(project)
    assert (run.status, run.found) == (0, [])
