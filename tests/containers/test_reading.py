"""The readers against compose's stored answers, and on damaged files."""

from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devlint.containers import commands, dockerfile, instructions, manifests
from devlint.shell import reader
from devlint.shell.embedded import Embedded
from devlint.shell.records import Surroundings
from devlint.shell.script import Script
from devlint.sources.text.launch_files import launch_format
from tests.containers.projects import spelled_out
from tests.containers.test_findings import CASES
from tests.oracle.compose.projects import SEEDS, Generator
from tests.oracle.compose.services import OUTCOMES, by_devlint, digest_of
from tests.scratch import devlint, fuzz, write
from tests.shell.scripts import CATALOG, MASK

ROOT = Path("/project").absolute()
SAMPLES = [each for case in CASES.values() for each in spelled_out(case)[0].items() if launch_format(each[0])]
PIECES = (*"\n\\\"'$-:,={}[]#&*!|>`é\t /", "${", "$(", "<<", "{{", "\n---\n", "\n  ", "null", "\U000f0001")


def read(name, text):
    file = Embedded.whole(ROOT / name, text)
    around = Surroundings(CATALOG, ROOT, lambda _: None, lambda _: True, run_docker=commands.run)
    if launch_format(file.path.name) == "shell":
        return reader.read(Script(text, file.path), around, [ROOT], {})
    return (manifests if launch_format(name) == "yaml" else dockerfile).read(file, around)


def test_the_seeded_projects_are_read_as_compose_reads_them(tmp_path):
    found = []
    for seed in SEEDS:
        root = write(tmp_path / str(seed), Generator(seed).files)
        found.append(digest_of(by_devlint(root, min(root.glob("compose*")))))
    assert found == OUTCOMES.read_text().split(), "python -m tests.oracle.compose shows what differs"


@fuzz
@given(st.sampled_from(SAMPLES), st.integers().map(Random))
def test_what_is_found_in_a_damaged_file_lies_in_it(sample, random):
    name, text = sample
    for _ in range(3):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice(PIECES) + text[at + random.choice((0, 0, 1, 9)) :]
    for assignment in read(name, text).assigned:
        if (place := assignment.at.script.embedded) is not None:
            assert 0 <= place.place[0] <= place.place[1] <= len(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Dockerfile", "FROM a\nENV A=0\n" + "ENV A=$A$A\n" * 60 + f"ENV {MASK}=$A\n"),
        (
            "Dockerfile",
            "FROM a\nCOPY . .\n"
            + "".join(f"FROM a\nCOPY --from={n} / /a\nCOPY --from={n} / /b\n" for n in range(20))
            + f"ENV {MASK}=0\n",
        ),
        (
            "a.yaml",
            "apiVersion: v1\ncontainers:\n- env:\n  - {name: A, value: x}\n"
            + "  - {name: A, value: $(A)$(A)}\n" * 60
            + f"  - {{name: {MASK}, value: $(A)}}",
        ),
        ("a.yaml", f"services:\n  a: {{extends: b}}\n  b: {{extends: a, environment: [{MASK}=0]}}\n"),
    ],
    ids=["variables", "copies", "references", "extends"],
)
def test_what_doubles_or_goes_round_comes_to_an_end(name, text):
    assert MASK in {each.name for each in read(name, text).assigned}


def test_a_dockerfile_is_cut_up_once_however_many_services_build_it(tmp_path):
    services = "services:\n  a:\n    build: ..\n  b:\n    build: ..\n"
    files = {f"{name}/compose.yaml": services for name in "xyz"}
    write(tmp_path, files | {"Dockerfile": f"FROM x\nENV {MASK}=all\nCMD python a.py\n"})
    instructions.instructions.cache_clear()
    assert "DEV104" in devlint(tmp_path, "--jobs", "1").out
    assert instructions.instructions.cache_info().misses == 1
