"""What a process keeps between tasks, and when it collects."""

import gc

import pytest

import devlint
from devlint.index import indexes
from devlint.index.texts import FileText
from devlint.pipeline.pool import garbage
from tests.scratch import WRITE, write

SCRIPT = f"import os, torch\n{{}}\n{WRITE}\n"
LIBRARY = f"import os\ndef select():\n    {WRITE}\n"


@pytest.mark.parametrize(
    "files",
    [
        {
            "one/kit/__init__.py": SCRIPT.format("from . import library"),
            "one/kit/library.py": LIBRARY,
            "two/run.py": SCRIPT.format("import helper"),
            "two/helper.py": "",
        },
        {
            "lab/library.py": LIBRARY,
            "lab/one/run.py": SCRIPT.format("import library\nlibrary.select()"),
            "lab/two/run.py": SCRIPT.format("import library\nlibrary.select()"),
        },
    ],
    ids=["beside a program that could spoil it", "for scripts in two folders"],
)
def test_a_library_is_indexed_once(tmp_path, monkeypatch, files):
    reads, read = [], FileText.read
    monkeypatch.setattr(indexes, "_LARGE", 2)
    monkeypatch.setattr(FileText, "read", lambda file, part: reads.append((file, part)) or read(file, part))
    write(tmp_path, {"devlint.toml": "", **files})
    devlint.lint(tmp_path, devlint.Settings(jobs=1, no_cache=True), fixes=False)
    assert [part.kind for file, part in reads if file.path.stem == "library"].count("on import") == 1


def test_only_what_tasks_have_made_leads_to_a_collection(monkeypatch):
    collections, blocks = [], [1]
    monkeypatch.setattr(gc, "collect", lambda *generation: collections.append(generation))
    monkeypatch.setattr(gc, "get_count", lambda: blocks)
    monkeypatch.setattr(garbage.sys, "getallocatedblocks", lambda: blocks[0])
    collector = garbage._Collector()
    collector.after_task()
    blocks[0] += 2 * garbage._FIRST_GROWTH
    collector.before_tasks()
    collector.after_task()
    assert not collections
    blocks[0] += 2 * garbage._FIRST_GROWTH
    collector.after_task()
    assert collections
