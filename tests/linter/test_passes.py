import re
import subprocess
import sys
from pathlib import Path

import pytest

from devlint.fixes import plan_edits
from devlint.linter.passes import fix_in_memory
from devlint.model.findings import Applicability, Edit, Finding, Fix, Severity
from devlint.model.intents import Hoist, ReplaceString
from tests.fixes.support import File

A, B = Path("/project/a.py"), Path("/project/b.py")


def finding(edits, place, code="DEV101", applicability=Applicability.SAFE):
    fix = Fix(applicability, "fix", tuple(edits)) if edits else None
    path, line, column = place
    return Finding(code, "name", Severity.ERROR, "", "", path, None, line, column, line, column, fix=fix)


def replacing(rules, applicability=Applicability.SAFE):
    """A linter of one-line files that offers to replace each key with its value."""

    def check(files):
        for path, data in files.items():
            for old, new in rules.items():
                for found in re.finditer(old, data.decode()):
                    edit = Edit(path, None, 1, found.start() + 1, 1, found.end() + 1, new)
                    yield finding([edit], (path, 1, edit.column), applicability=applicability)
            if b"poison" in data:
                yield finding([], (path, 1, 1), "DEV001")

    return check


def run(check, disk, unsafe=False, writable=lambda _: True):
    return fix_in_memory(
        lambda overlay: list(check({**disk, **overlay})), disk.get, unsafe=unsafe, writable=writable
    )


def test_passes_repeat_and_overlaps_wait():
    outcome = run(replacing({"ab": "xb", "bc": "bd", "xbd": "done"}), {A: b"abc\n", B: b"clean\n"})
    assert (outcome.originals, outcome.contents) == ({A: b"abc\n"}, {A: b"done\n"})
    assert (len(outcome.fixed), outcome.remaining) == (3, [])


@pytest.mark.parametrize("unsafe, contents", [(False, {}), (True, {A: b"b\n"})])
def test_unsafe_fixes_are_opt_in(unsafe, contents):
    assert run(replacing({"a": "b"}, Applicability.UNSAFE), {A: b"a\n"}, unsafe).contents == contents


@pytest.mark.parametrize("writable, contents", [({A, B}, {A: b"xa\n", B: b"xb\n"}), ({A}, {})])
def test_a_shared_fix_applies_once_or_not_at_all(writable, contents):
    def check(files):
        edits = [Edit(path, None, 1, 1, 1, 1, "x") for path in (A, B)]
        return [finding(edits, (A, 1, 1), code) for code in ("DEV301", "DEV302") if files[A] == b"a\n"]

    outcome = run(check, {A: b"a\n", B: b"b\n"}, writable=writable.__contains__)
    assert outcome.contents == contents
    assert (len(outcome.fixed), len(outcome.remaining)) == ((2, 0) if contents else (0, 2))


@pytest.mark.parametrize("damage", ["(", "\0", "poison"])
def test_a_damaging_fix_is_dropped_and_the_others_stand(damage):
    outcome = run(replacing({"a": "x", "b": damage, "c": "z"}), {A: b"a, b, c\n"})
    assert outcome.contents == {A: b"x, b, z\n"}
    assert [left.column for left in outcome.remaining] == [4]


@pytest.mark.parametrize("rules", [{"a": "b", "b": "a"}, {"a": "a"}, {"^a": "aa"}])
def test_fixes_that_never_settle_come_to_an_end(rules):
    assert len(run(replacing(rules), {A: b"a\n"}).remaining) == 1


def test_a_file_saved_after_the_first_lint_is_edited_at_its_new_positions():
    disk = {A: b"a\n"}

    def lint(overlay):
        findings = list(replacing({"a": "b"})({**disk, **overlay}))
        disk[A] = b"x = a\n"
        return findings

    assert fix_in_memory(lint, disk.get, unsafe=False, writable=lambda _: True).contents == {A: b"x = b\n"}


def test_thirty_late_and_ill_typed_writes_in_one_run():
    def check(files):
        file = File(files[A], A.name)
        for found in re.finditer(r'("V\d+")\] = (\d)?', file.source.code):
            write = file.at(found[1])
            intents = [Hoist(write, file.at("torch"))] * (write.line > file.at("torch").line)
            if found[2]:
                intents.append(
                    ReplaceString(
                        write._replace(column=write.end_column + 4, end_column=write.end_column + 5), "1"
                    )
                )
            for intent in intents:
                edits = plan_edits([intent], lambda _: file.source, frozenset())
                yield finding(edits, (A, write.line, 1))

    writes = "".join(f'os.environ["V{number}"] = 1\n' for number in range(30))
    outcome = run(check, {A: f"import torch\nimport os\n{writes}".encode()})
    assert (
        outcome.contents[A].decode() == "import os\n\n" + writes.replace("= 1", '= "1"') + "\nimport torch\n"
    )
    assert (len(outcome.fixed), outcome.remaining) == (60, [])


def test_applying_fixes_does_not_import_libcst():
    modules = "devlint.linter.passes, devlint.linter.write, devlint.linter.diff"
    code = f"import sys, {modules}; print('libcst' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
