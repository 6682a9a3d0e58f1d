"""No limit is silent: `limits.toml` says of each what happens past it."""

from pathlib import Path

import pytest
import tomli

from tests.limits.scan import numbers_in
from tests.scratch import REPOSITORY, write

KINDS = ("reported", "widens", "speed", "fix", "shown", "other")
DECLARED = [
    (f"{file}: {name}", kind, text)
    for file, table in tomli.loads(Path(__file__).with_name("limits.toml").read_text("utf-8")).items()
    for names, account in table.items()
    for name in names.split()
    for kind, text in account.items()
]


def test_every_limit_is_declared_once_and_none_that_has_gone():
    files = (file for folder in ("devlint", "rules") for file in (REPOSITORY / folder).rglob("*.py"))
    found = {
        f"{file.relative_to(REPOSITORY).as_posix()}: {name}" for file in files for name in numbers_in(file)
    }
    names = [name for name, _, _ in DECLARED]
    undeclared = sorted(found.difference(names))
    assert not undeclared, f"say in tests/limits/limits.toml what happens past {undeclared}"
    assert [name for name in names if name not in found or names.count(name) > 1] == []


def test_each_has_a_reason_or_a_test_of_its_report():
    for name, kind, text in DECLARED:
        assert kind in KINDS, name
        assert text.strip(), name
        if kind == "reported":
            file, _, test = text.partition("::")
            assert f"\ndef {test}(" in (REPOSITORY / file).read_text("utf-8"), name


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("MOST = 2", "MOST"),
        ("MOST: int = 2**20", "MOST"),
        ("MOST = Allowance(steps=50)", "MOST"),
        ("class A:\n    most = 50", "most"),
        ("def f(x):\n    return len(x) > 50", "f()"),
        ("def f(x):\n    return x[-50:]", "f()"),
        ("def f(x):\n    return itertools.islice(x, 50)", "f()"),
        ("def f(x, most=50):\n    pass", "f()"),
    ],
)
def test_a_new_limit_is_noticed(code, name, tmp_path):
    assert numbers_in(write(tmp_path, {"new.py": code}) / "new.py") == {name}
