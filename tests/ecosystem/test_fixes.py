"""The count of mended bugs, on a local git repository and with a stand-in for devlint."""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner, Result

from tests.ecosystem.fixes import main, read_fixes
from tests.ecosystem.test_ecosystem import commit

# A line `CODE [FILE]` is a finding, traced through FILE. A line `CODE FILE WORD` needs WORD in that file.
FINDER = """
import json, pathlib
found = []
for file in sorted(pathlib.Path().glob("*.py")):
    for line, text in enumerate(file.read_text().splitlines(), 1):
        code, other, word = (text.split() + ["", ""])[:3]
        if code.startswith("DEV") and (not word or word in pathlib.Path(other).read_text()):
            trace = [{"path": other, "line": 1}] if other else []
            found.append(dict(code=code, path=file.name, line=line, cell=None, message=text, trace=trace))
print(json.dumps(found))
"""


def measure(folder: Path, *commits: str) -> Result:
    finder, table = folder / "finder", folder / "fixes.tsv"
    finder.write_text(f"#!{sys.executable}{FINDER}")
    finder.chmod(0o755)
    rows = [f"lab/net\t{each}\ta.py\t1\t2\ttensor\tfirst\ta bug\n" for each in commits]
    rows.append(f"lab/other\t{'1' * 40}\ta.py\t1\t1\trank\tsecond\tnot asked for\n")
    table.write_text("".join(["repository\tcommit\tpath\tline\tlast\tkind\tset\tbug\n", *rows]))
    options = ["--fixes", str(table), "--devlint", str(finder), "--remote", (folder / "remote").as_uri()]
    return CliRunner().invoke(main, [str(folder / "trees"), "--set", "first", *options])


def test_the_table_pins_each_commit_once_and_three_a_repository_at_most() -> None:
    fixes = read_fixes()
    assert len({fix.commit for fix in fixes}) == len(fixes)
    assert max(Counter(fix.repository for fix in fixes).values()) <= 3
    assert len({(fix.repository, fix.set) for fix in fixes}) == len({fix.repository for fix in fixes})
    for fix in fixes:
        assert re.fullmatch(r"[0-9a-f]{40}", fix.commit)
        assert 0 < int(fix.line) <= int(fix.last)


@pytest.mark.parametrize(
    ("before", "change", "found"),
    [
        pytest.param({"a.py": "DEV701"}, {"a.py": "fine"}, 1, id="mended"),
        pytest.param({"a.py": "DEV701\nDEV701"}, {"a.py": "DEV701"}, 1, id="one-of-two-mended"),
        pytest.param({"b.py": "DEV701 a.py bad", "a.py": "bad"}, {"a.py": "fine"}, 1, id="traced-through"),
        pytest.param({"a.py": "bad\nbad\nDEV701"}, {"a.py": "fine"}, 0, id="at-other-lines"),
        pytest.param({"a.py": "bad", "b.py": "DEV701"}, {"b.py": "fine"}, 0, id="in-another-file"),
        pytest.param({"a.py": "bad"}, {"a.py": "fine"}, 0, id="never-reported"),
        pytest.param({"a.py": "DEV701"}, {"a.py": "new\nDEV701"}, 0, id="only-moved"),
        pytest.param({"a.py": "DEV701"}, {"a.py": "DEV001"}, 0, id="made-unreadable"),
    ],
)
def test_a_commit_counts_when_it_removes_a_finding(
    tmp_path: Path, before: dict[str, str], change: dict[str, str], found: int
) -> None:
    commit(tmp_path / "remote/lab/net", before)
    fixed = commit(tmp_path / "remote/lab/net", change)
    commit(tmp_path / "remote/lab/net", {"a.py": "DEV701\nDEV701\nlater"})

    result = measure(tmp_path, fixed)

    assert result.output.endswith(f"{found} of 1 commits found; 1 checked.\n")
    assert result.exit_code == 0


def test_trees_on_disk_need_no_remote_and_a_lost_commit_is_no_miss(tmp_path: Path) -> None:
    commit(tmp_path / "remote/lab/net", {"a.py": "DEV701"})
    fixed = commit(tmp_path / "remote/lab/net", {"a.py": "fine"})
    measure(tmp_path, fixed)
    shutil.rmtree(tmp_path / "remote")

    result = measure(tmp_path, fixed, "0" * 40)

    assert "\nnot checked lab/net@00000000" in result.output
    assert result.output.endswith("1 of 2 commits found; 1 checked.\n")
    assert result.exit_code == 1
    assert [path.name for path in (tmp_path / "trees").iterdir()] == [f"lab+net@{fixed}"]
