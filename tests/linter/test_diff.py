import os
import subprocess

import pytest

from devlint.linter.diff import unified_diff
from tests.sources.fuzz import generators


def assert_applies(folder, changes):
    """`changes` maps file names to their old and new bytes."""
    for name, (old, _) in changes.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(old)
    patch = b"".join(unified_diff(name, *pair) for name, pair in changes.items())
    environment = {"PATH": os.environ["PATH"], "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    done = subprocess.run(["git", "apply"], input=patch, cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert {name: (folder / name).read_bytes() for name in changes} == {n: p[1] for n, p in changes.items()}


@pytest.mark.parametrize(
    "old, new",
    [
        (b"a\r\nb\r\n", b"a\r\nc\r\nb\r\n"),
        (b"a\rb\r", b"a\rc\rb\r"),
        (b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfb\na\n"),
        (b"# \xd6\xd0\n\x0c\na\n", b"# \xd6\xd0\n\x0c\nb\n"),
        (b"a\nb", b"c\nb"),
        (b"a\nb", b"a"),
        (b"-- a\n", b""),
    ],
)
def test_contents(tmp_path, old, new):
    assert_applies(tmp_path, {"a.py": (old, new)})


def test_names(tmp_path):
    names = ["my dir/a b.py", "训练.py", 'q"\\.py', "tab\t.py", "line\n.py", "-x.py", os.fsdecode(b"\xff.py")]
    assert_applies(tmp_path, dict.fromkeys(names, (b"a\n", b"b\n")))


def test_generated_changes(tmp_path):
    changes = {}
    for number, rng in enumerate(generators(100)):
        lines = [b"a\n", b"a\n", b"\n", b"b\r\n", b"c"]
        old = rng.choices(lines, k=rng.choice([3, 30, 400]))
        new = list(old)
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(new))
            new[at : at + rng.randint(0, 2)] = rng.choices(lines, k=rng.randint(0, 2))
        changes[f"{number}.py"] = (b"".join(old), b"".join(new))
    assert_applies(tmp_path, changes)


def test_only_the_neighbourhood_is_shown():
    assert unified_diff("a.py", b"x\n", b"x\n") == b""
    assert unified_diff(
        "a.py", b"x\n" * 500 + b"a\n" + b"x\n" * 500, b"x\n" * 500 + b"b\n" + b"x\n" * 500
    ) == (b"--- a/a.py\n+++ b/a.py\n@@ -498,7 +498,7 @@\n x\n x\n x\n-a\n+b\n x\n x\n x\n")
