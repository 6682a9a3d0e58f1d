"""The cache is never stale, and nothing that is done to it changes a result."""

import json
import multiprocessing
import os
import pickle
import shutil
from pathlib import Path

import pytest

import devlint
from devlint import Settings
from devlint.pipeline.cache import files as cache_files
from devlint.pipeline.pool.tasks import Tasks
from devlint.pipeline.run import Run
from tests.scratch import LATE, TWO_FILES, WRITE, commit_all, git, write
from tests.sources.fuzz import generators

HARMLESS_CONFIG = TWO_FILES["config.py"].replace("is_available", "device_count")
FORKS = (
    "import multiprocessing\nimport torch\n\ndef work(n):\n    return torch.ones(n).cuda()\n\n"
    "def main():\n    work(1)\n    multiprocessing.Pool(2).map(work, [1])\n\n"
    'if __name__ == "__main__":\n    main()\n'
)
ACME = 'format = 1\n[[import]]\nmodules = ["acme"]\nimports = ["{}"]\n'


def project(folder, files=TWO_FILES):
    return write(folder, {"devlint.toml": "", **files})


def codes(folder, **settings):
    """Of a run with the cache, which must equal a run without."""
    found = devlint.lint(folder, Settings(**settings))
    assert found == devlint.lint(folder, Settings(no_cache=True, **settings))
    return [finding.code for finding in found]


def stored(folder):
    return sorted((folder / ".devlint_cache").glob(f"*{cache_files.SUFFIX}"))


@pytest.fixture
def walked(monkeypatch):
    """The name of each file that is walked from."""
    names, walk = [], Tasks.walk

    def counting(self, path, job, *rest):
        names.extend([Path(path).name] * (job.entry.kind != "definitions"))
        return walk(self, path, job, *rest)

    monkeypatch.setattr(Tasks, "walk", counting)
    return names


def test_only_what_an_edit_reaches_is_done_again(tmp_path, walked):
    first = devlint.lint(project(tmp_path, {**TWO_FILES, "other.py": LATE}))
    assert set(walked) == {"train.py", "other.py"}
    walked.clear()
    assert (devlint.lint(tmp_path), walked) == (first, [])
    write(tmp_path, {"config.py": HARMLESS_CONFIG})
    devlint.lint(tmp_path)
    assert set(walked) == {"train.py"}


def test_an_edit_that_ends_the_last_line(tmp_path):
    assert codes(project(tmp_path, {"main.py": f"{LATE}def show():\n    print(1)"})) == ["DEV101"]
    write(tmp_path, {"main.py": f"{LATE}def show():\n    print(2)\n"})
    assert codes(tmp_path) == ["DEV101"]


@pytest.fixture
def walked_anywhere(tmp_path_factory, monkeypatch):
    """Reads and forgets the log of the walks in all processes, without trials and summaries."""
    log, walk = tmp_path_factory.mktemp("log") / "walks", Tasks.walk

    def logging(self, path, job, edits, *rest):
        with log.open("a") as file:
            place = "worker" if multiprocessing.parent_process() else "here"
            file.write("" if edits or job.entry.kind == "definitions" else f"{Path(path).name} {place}\n")
        return walk(self, path, job, edits, *rest)

    def read():
        lines = log.read_text().splitlines()
        log.unlink()
        return lines

    monkeypatch.setattr(Tasks, "walk", logging)
    return read


def test_an_outdated_walk_is_begun_ahead_and_done_once(tmp_path, walked_anywhere):
    devlint.lint(project(tmp_path), Settings(jobs=2))
    assert walked_anywhere() == ["train.py here"]
    write(tmp_path, {"config.py": HARMLESS_CONFIG})
    assert [finding.code for finding in devlint.lint(tmp_path, Settings(jobs=2))] == ["DEV101"]
    assert walked_anywhere() == ["train.py worker"]
    assert multiprocessing.active_children() == []


def test_a_walk_that_was_begun_ahead_in_vain(tmp_path):
    assert codes(project(tmp_path, {**TWO_FILES, "other.py": LATE}), jobs=2) == ["DEV101", "DEV102"]
    (tmp_path / "train.py").unlink()
    assert codes(tmp_path, jobs=2) == ["DEV101"]
    assert multiprocessing.active_children() == []


def test_an_edit_that_keeps_size_and_time(tmp_path):
    assert codes(project(tmp_path)) == ["DEV102"]
    config = tmp_path / "config.py"
    before = config.stat()
    config.write_text(HARMLESS_CONFIG)
    os.utime(config, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert config.stat().st_size == before.st_size
    assert codes(tmp_path) == ["DEV101"]


CHANGES = {
    "a file shadows a library": ({"a.py": LATE}, {"torch.py": ""}, ["DEV101"], []),
    "an ignored package shadows a library": (
        {"a.py": LATE, ".gitignore": "torch/", "torch/notes.txt": ""},
        {"torch/__init__.py": ""},
        ["DEV101"],
        [],
    ),
    "a new caller": (
        {"pick.py": f"import os\n\ndef pick():\n    {WRITE}\n"},
        {"main.py": "import torch\nimport pick\n\ntorch.ones(1).cuda()\npick.pick()\n"},
        [],
        ["DEV102"],
    ),
    "a new reader": (
        {"a.py": 'import os\n\nos.environ["CUDA_VISIBLE_DEVICE"] = "0"\n', "b.py": ""},
        {"b.py": 'import os\n\nprint(os.environ["CUDA_VISIBLE_DEVICE"])\n'},
        ["DEV106"],
        [],
    ),
    "a deleted file": (TWO_FILES, {"config.py": None}, ["DEV102"], []),
    "an excluded file that is imported": (
        {**TWO_FILES, "devlint.toml": 'exclude = ["config.py"]'},
        {"config.py": HARMLESS_CONFIG},
        ["DEV102"],
        ["DEV101"],
    ),
    "a mended file": ({"a.py": b"\0"}, {"a.py": ""}, ["DEV001"], []),
    "the start method": ({"a.py": FORKS}, {"devlint.toml": 'start-method = "spawn"'}, ["DEV201"], []),
    "the source roots": (
        {"train.py": TWO_FILES["train.py"], "lib/config.py": TWO_FILES["config.py"]},
        {"devlint.toml": 'source-roots = ["lib"]'},
        [],
        ["DEV102"],
    ),
    "a pin": (
        {**TWO_FILES, "config.py": HARMLESS_CONFIG},
        {"requirements.txt": "torch==1.10.0"},
        ["DEV101"],
        ["DEV102"],
    ),
    "a fact file": (
        {
            "a.py": LATE.replace("torch", "acme"),
            "acme.toml": ACME.format("numpy"),
            "devlint.toml": 'extend-facts = ["acme.toml"]',
        },
        {"acme.toml": ACME.format("torch")},
        [],
        ["DEV101"],
    ),
    "an import checker": ({"a.py": LATE}, {".flake8": "[flake8]"}, ["DEV101"], ["DEV101"]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_seen(tmp_path, name):
    files, changes, before, after = CHANGES[name]
    assert codes(project(tmp_path, files)) == before
    for path, content in changes.items():
        (tmp_path / path).unlink() if content is None else write(tmp_path, {path: content})
    assert codes(tmp_path) == after


def test_unsaved_text_is_not_taken_for_the_file(tmp_path):
    project(tmp_path)
    unsaved = {tmp_path / "config.py": HARMLESS_CONFIG}
    for _ in range(2):
        assert [finding.code for finding in devlint.lint(tmp_path, unsaved=unsaved)] == ["DEV101"]
        assert codes(tmp_path) == ["DEV102"]


def test_an_unsaved_module_in_a_folder_that_does_not_exist_yet(tmp_path):
    project(tmp_path, {"train.py": TWO_FILES["train.py"].replace("import config", "from new import config")})
    found = devlint.lint(tmp_path, unsaved={tmp_path / "new/config.py": TWO_FILES["config.py"]})
    assert [finding.code for finding in found] == ["DEV102"]


@pytest.mark.parametrize("is_undone", [False, True])
@pytest.mark.parametrize(
    ("owner", "stage", "name"),
    [
        (Run, "analyse", "a fact file"),
        (Tasks, "walk", "an excluded file that is imported"),
        (Tasks, "walk", "a new reader"),
        (Tasks, "walk", "an ignored package shadows a library"),
    ],
)
def test_a_file_changes_during_the_run(tmp_path, monkeypatch, owner, stage, name, is_undone):
    files, changes, before, after = CHANGES[name]
    project(tmp_path, files)
    original = getattr(owner, stage)
    with monkeypatch.context() as patch:
        patch.setattr(owner, stage, lambda *arguments: write(tmp_path, changes) and original(*arguments))
        devlint.lint(tmp_path)
    if is_undone:
        for path in changes:
            (tmp_path / path).unlink()
        project(tmp_path, files)
    assert codes(tmp_path) == (before if is_undone else after)


PARTS = [
    "import torch",
    "import a",
    "import b",
    "from pkg import c",
    "from a import act",
    "from .c import *",
    "torch.cuda.is_available()",
    "act()",
    "b.act()",
    WRITE,
    'os.environ["CUDA_VISIBLE_DEVICE"] = "1"',
    'print(os.environ["CUDA_VISIBLE_DEVICE"])',
    f"def act():\n    {WRITE}",
    "def act():\n    import torch\n    torch.ones(1).cuda()",
    'if __name__ == "__main__":\n    act()',
    "import sys; sys.path.insert(0, 'hidden')",
    "print 'old'",
]
MODULES = [
    "main.py",
    "a.py",
    "b.py",
    "torch.py",
    "pkg/__init__.py",
    "pkg/c.py",
    "hidden/b.py",
    "a/__init__.py",
]


def test_random_edits(tmp_path):
    seen = set()
    for number, random in enumerate(generators(4)):
        folder = project(tmp_path / str(number), {"devlint.toml": 'exclude = ["hidden"]', "main.py": LATE})
        for _ in range(20):
            name = random.choice(MODULES)
            if random.random() < (0.8 if name == "torch.py" else 0.15):
                (folder / name).unlink(missing_ok=True)
            else:
                write(folder, {name: "\n".join(["import os", *random.choices(PARTS, k=4), ""])})
            target = folder / name if (folder / name).exists() and random.random() < 0.3 else folder
            seen.update(codes(target, affected=random.random() < 0.5, jobs=1 + number % 2))
    assert seen >= {"DEV001", "DEV101", "DEV106"}


def test_git_ignores_it_and_it_is_plain_data(tmp_path):
    codes(commit_all(project(tmp_path)))
    assert git(tmp_path, "status", "--porcelain").out == ""
    assert [len(json.loads(cache_files.read(file))) for file in stored(tmp_path)] == [3, 3]


def test_a_folder_of_the_users_is_neither_hidden_nor_emptied(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_files, "MAX_FILES", 0)
    names = set(os.listdir(project(tmp_path)))
    codes(tmp_path, cache_dir=tmp_path)
    assert set(os.listdir(tmp_path)) == names


def test_it_is_bounded_and_answers_push_out_no_results(tmp_path, monkeypatch, walked):
    monkeypatch.setattr(cache_files, "MAX_FILES", 2)
    devlint.lint(project(tmp_path, {f"s{n}.py": LATE for n in range(5)}))
    walked.clear()
    for n in range(5):
        assert devlint.lint(tmp_path / f"s{n}.py")
    assert (len(stored(tmp_path)), walked) == (3, [])
    monkeypatch.setattr(cache_files, "MAX_BYTES", 3000)
    devlint.lint(tmp_path / "s0.py")
    assert 0 < sum(file.stat().st_size for file in stored(tmp_path)) <= 3000


def _replace_with(make):
    return lambda file: (file.unlink(), make(file))


def _sealed(change):
    """As a faulty devlint might have written it."""
    return lambda file: cache_files.write(
        file, json.dumps(change(*json.loads(cache_files.read(file)))).encode()
    )


DAMAGE = {
    "empty": lambda file: file.write_bytes(b""),
    "cut": lambda file: file.write_bytes(file.read_bytes()[:-20]),
    "altered": lambda file: file.write_bytes(file.read_bytes().replace(b"DEV102", b"DEV103")),
    "a pickle": lambda file: file.write_bytes(pickle.dumps(["DEV103"])),
    "a folder": _replace_with(Path.mkdir),
    "a pipe": _replace_with(os.mkfifo),
    "a link to itself": _replace_with(lambda file: file.symlink_to(file)),
    "deeply nested": lambda file: cache_files.write(file, b"[" * 100_000),
    "of another shape": _sealed(lambda *parts: {"a": 1, "b": 2, "c": 3}),
    "with an odd table": _sealed(lambda table, *rest: [json.dumps([["\0", []]]), *rest]),
    "without its table": _sealed(lambda table, *rest: ["[]", *rest]),
    "with odd fingerprints": _sealed(
        lambda table, prints, entries: [table, dict.fromkeys(prints, 1), entries]
    ),
    "with odd values": _sealed(lambda *parts: [*parts[:2], [[*each[:4], "text"] for each in parts[2]]]),
    "with odd bits": _sealed(lambda *parts: [*parts[:2], [[e[0], 10**30, "-1", *e[3:]] for e in parts[2]]]),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_cache_costs_only_time(tmp_path, name):
    devlint.lint(project(tmp_path))
    for file in stored(tmp_path):
        DAMAGE[name](file)
    assert codes(tmp_path) == ["DEV102"]


def test_a_forged_cache_that_comes_with_a_clone_is_not_believed(tmp_path):
    devlint.lint(project(tmp_path))
    for file in stored(tmp_path):
        cache_files.write(file, cache_files.read(file).replace(b"DEV102", b"DEV103"))
    assert [finding.code for finding in devlint.lint(tmp_path)] == ["DEV103"]
    for file in stored(tmp_path):
        checked_out = file.stat().st_mtime + 60
        os.utime(file, (checked_out, checked_out))
    assert codes(tmp_path) == ["DEV102"]


def test_a_cache_that_is_restored_into_a_new_checkout_serves(tmp_path, walked):
    devlint.lint(root := project(tmp_path / "project"))
    archive = shutil.make_archive(tmp_path / "saved", "tar", root, ".devlint_cache")
    shutil.rmtree(root)
    shutil.unpack_archive(archive, project(root))
    walked.clear()
    assert (len(devlint.lint(root)), walked) == (1, [])


def test_a_cache_that_was_archived_and_restored_still_serves(tmp_path, walked):
    devlint.lint(project(tmp_path / "project"))
    archive = shutil.make_archive(tmp_path / "saved", "tar", tmp_path / "project")
    shutil.rmtree(tmp_path / "project")
    shutil.unpack_archive(archive, tmp_path / "project")
    walked.clear()
    assert (len(devlint.lint(tmp_path / "project")), walked) == (1, [])


@pytest.mark.parametrize("refused", ["mkdir", "utime", "replace"])
def test_a_read_only_tree_or_a_full_disk(tmp_path, monkeypatch, refused):
    def refuse(*arguments, **keywords):
        raise PermissionError("read-only")  # File modes would not stop root.

    project(tmp_path)
    monkeypatch.setattr(*((Path, "mkdir") if refused == "mkdir" else (os, refused)), refuse)
    assert codes(tmp_path) == ["DEV102"]
    assert list(tmp_path.rglob(f"*{cache_files.SUFFIX}*")) == []


def test_a_file_in_place_of_the_folder(tmp_path):
    assert codes(project(tmp_path, {**TWO_FILES, ".devlint_cache": "mine"})) == ["DEV102"]
    assert (tmp_path / ".devlint_cache").read_text() == "mine"


def _lint_a_version(folder, number):
    unsaved = {folder / "config.py": HARMLESS_CONFIG} if number % 2 else {}
    return [finding.code for finding in devlint.lint(folder, unsaved=unsaved)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_overlapping_runs(tmp_path):
    codes(project(tmp_path), cache_dir=tmp_path / "warm-up")
    with multiprocessing.get_context("fork").Pool(3) as pool:
        found = pool.starmap(_lint_a_version, [(tmp_path, number) for number in range(40)], chunksize=1)
    assert found == [["DEV102"], ["DEV101"]] * 20
    assert len(os.listdir(tmp_path / ".devlint_cache")) == 5  # Two markers, the results, and two answers.
