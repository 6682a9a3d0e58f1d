"""`extend-safe-fixes` and `extend-unsafe-fixes`."""

import pytest

from tests.scratch import LATE, WRONG_ORDER, devlint, write


@pytest.mark.parametrize(
    ("settings", "flags", "changed"),
    [
        ("", (), ["late.py"]),
        ('extend-safe-fixes = ["invalid-device-order"]', (), ["late.py", "order.py"]),
        ('extend-unsafe-fixes = ["DEV1"]', (), []),
        ('extend-unsafe-fixes = ["ALL"]', ("--unsafe-fixes",), ["late.py", "order.py"]),
        ('extend-unsafe-fixes = ["DEV1"]\nextend-safe-fixes = ["DEV103"]', (), ["order.py"]),
        ('extend-unsafe-fixes = ["DEV101"]\nextend-safe-fixes = ["DEV101"]', (), []),
        ('extend-unsafe-fixes = ["DEV101"]', ("--extend-safe-fixes", "DEV1"), ["order.py"]),
    ],
)
def test_the_settings_choose_what_is_fixed(tmp_path, settings, flags, changed):
    files = {"late.py": LATE, "order.py": WRONG_ORDER}
    devlint(write(tmp_path, files | {"devlint.toml": settings}), "--fix", *flags)
    assert [name for name, text in files.items() if (tmp_path / name).read_text() != text] == changed


def test_the_mark_and_the_help_follow_the_choice(tmp_path):
    write(tmp_path, {"order.py": WRONG_ORDER, "devlint.toml": 'extend-safe-fixes = ["DEV103"]'})
    assert "DEV103 [*]" in devlint(tmp_path).out
    assert "(--fix does this)" in devlint(tmp_path, "--output-format", "full").out
