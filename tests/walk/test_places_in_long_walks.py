"""Once calls on tensors are skipped, what they may have moved is no longer known to be on the host."""

import pytest

import devlint
from devlint.walk.core.budget import Allowance, Budget
from tests.scratch import write

SCRIPT = """
import torch

class Positions(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.ones(8)

    def follow(self, rows):
        {follow}

first, second = Positions().cuda(), Positions().cuda()
rows = torch.ones(8).cuda()
def main():
    first.follow(rows)
    if rows is not None:
        {filler}
    second.follow(rows)
    print(rows + second.table)
    print(rows + torch.ones(8))
main()
"""


@pytest.fixture
def short_budget(monkeypatch):
    monkeypatch.setattr("devlint.walk.entries.start.PROGRAM", Allowance(20, 0, 60, places=40))
    monkeypatch.setattr(Budget, "is_of_program", True)


def test_a_skipped_repeat_may_have_moved_a_cache(tmp_path, short_budget):
    source = SCRIPT.format(
        follow="self.table = self.table.to(rows.device)", filler="; ".join(["len('')"] * 60)
    )
    write(tmp_path, {"train.py": source})
    lines = source.split("\n")
    assert [lines[each.line - 1].strip() for each in devlint.lint([tmp_path])] == [
        "print(rows + torch.ones(8))"
    ]


def test_a_function_that_was_never_followed_is_told(tmp_path, short_budget, caplog):
    source = SCRIPT.format(follow="pass", filler="; ".join(["len('')"] * 90) + "; (lambda: rows.cpu())()")
    write(tmp_path, {"train.py": source})
    devlint.lint([tmp_path])
    assert "the budget for tensors ran out" in caplog.text
