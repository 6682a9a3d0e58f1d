"""What counts as the project reading a name that would otherwise be reported."""

import pytest

import devlint
from tests.scratch import write

MISSPELLED = 'import os\n\nos.environ["CUDA_VISIBLE_DEVICE"] = "0"\n'
VARIABLE = 'CUDA_VISIBLE_DEVICES = "0"\n'


@pytest.mark.parametrize(
    ("settings", "other", "is_read"),
    [
        (MISSPELLED, 'import os\ncard = os.getenv("CUDA_VISIBLE_DEVICE")\n', True),
        (MISSPELLED, 'import os\nif os.environ["CUDA_VISIBLE_DEVICE"] == "0": n = 1\n', True),
        (MISSPELLED, 'import os\nif os.environ["CUDA_VISIBLE_DEVICE"]: n = 1\n', True),
        (MISSPELLED, b'import os  # \xb5\nos.getenv("CUDA_VISIBLE_DEVICE")\n', True),
        (MISSPELLED, "# CUDA_VISIBLE_DEVICE\n", False),
        (MISSPELLED, 'table = {"CUDA_VISIBLE_DEVICE": "1"}\n', False),
        (VARIABLE, "import settings\nprint(settings.CUDA_VISIBLE_DEVICES)\n", True),
        (VARIABLE, "import settings\nprint(vars(settings))\n", True),
        (VARIABLE + "print(globals())\n", "", True),
        (VARIABLE, 'import os\nprint(os.environ["CUDA_VISIBLE_DEVICES"])\n', False),
    ],
)
def test_reads(tmp_path, settings, other, is_read):
    write(tmp_path, {"settings.py": settings, "other.py": other})
    assert bool(devlint.lint(tmp_path / "settings.py")) != is_read
