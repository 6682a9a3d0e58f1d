from tests.scratch import WRITE, devlint, write

SUBCLASS = f"""\
import os
from dataclasses import dataclass

from transformers import TrainingArguments

@dataclass
class Settings(TrainingArguments):
    rounds: int = 1

Settings()
{WRITE}
"""


def test_a_step_names_the_base_that_finishes_a_dataclass(tmp_path):
    run = devlint(write(tmp_path, {"train.py": SUBCLASS}), "--no-cache", "--output-format=full")
    assert "transformers.TrainingArguments() starts CUDA" in run.out
