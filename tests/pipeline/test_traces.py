"""Which entry point's trace a finding gets."""

import pytest

import devlint
from tests.scratch import write

CARDS = """
import os, torch
def choose():
    torch.cuda.init()
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
"""
SHORT = "import cards\ncards.choose()\n"
LONG = "import cards\ndef prepare():\n    cards.choose()\ndef main():\n    prepare()\nmain()\n"


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"test_cards.py": SHORT, "train.py": LONG}, "train.py"),
        ({"cards_test.py": SHORT, "train.py": LONG}, "train.py"),
        ({"quick.py": SHORT, "train.py": LONG}, "quick.py"),
        ({"test_long.py": LONG, "test_short.py": SHORT}, "test_short.py"),
    ],
)
def test_a_script_wins_over_a_test_and_then_the_shortest_trace(tmp_path, files, start):
    write(tmp_path, {"cards.py": CARDS, **files})
    [finding] = devlint.lint([tmp_path])
    assert finding.trace[0].path.name == start
