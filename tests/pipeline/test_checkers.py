"""Summaries that are dropped give their memory back."""

import gc
import weakref

from devlint.facts.catalog import Catalog
from devlint.model.entries import Entry, Setting
from devlint.model.project import Project
from devlint.pipeline.judge import checkers
from devlint.pipeline.pool.tasks import Tasks
from tests.facts.shipped import LIBRARIES
from tests.scratch import write


def test_dropped_summaries_are_collected(tmp_path, monkeypatch):
    monkeypatch.setattr(checkers, "_KEPT_BESIDE_WALKS", 0)
    path = write(tmp_path, {"a.py": "import torch\ndef f(x):\n    return x + torch.ones(3)\n"}) / "a.py"
    project = Project(tmp_path, (path,))
    kept = checkers.Checkers(project, Tasks(project, {}, use_outline=True)._workspace)
    checker = kept.get(Catalog(LIBRARIES, {}), Setting())
    assert checker.check(Entry("definitions", str(path))).checked == [("f",)]
    module = weakref.ref(checker._module(path))
    del checker
    gc.collect(0)  # As each job does, which leaves them to an older generation.
    kept.start_job((), is_walk=True)
    assert module() is None
