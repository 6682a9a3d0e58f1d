"""The benchmark's own machinery, on tiny inputs. No test here judges a time."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import click
import pytest

import devlint
from tests.benchmark import corpus
from tests.benchmark.measure import Command, peak_mebibytes, seconds
from tests.benchmark.projects import write_call_tree, write_launch_lines, write_long_script, write_scripts
from tests.benchmark.repositories import HOOKED, edit_forward
from tests.benchmark.rows import Benchmark
from tests.benchmark.steps import Steps, count_steps
from tests.benchmark.tools import Tools
from tests.scratch import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")

TWO_HEAVY_PROCESSES = """
import os, time
child = os.fork()
ballast = b"x" * (100 << 20)
time.sleep(1)
if child:
    os.wait()
"""


def test_memory_counts_child_processes(tmp_path: Path) -> None:
    assert 200 < peak_mebibytes(Command([sys.executable, "-c", TWO_HEAVY_PROCESSES], tmp_path)) < 300


def test_a_failed_run_gives_no_figure(tmp_path: Path) -> None:
    with pytest.raises(click.ClickException, match="exited 1: broken"):
        seconds(Command([sys.executable, "-c", "raise SystemExit('bro' + 'ken')"], tmp_path))


def test_flake8_runs_without_the_devlint_plugin(tmp_path: Path) -> None:
    command = Tools(tmp_path).flake8(tmp_path, "--version")
    version = subprocess.check_output(command.arguments, env=command.environment, text=True)
    assert "pyflakes" in version
    assert "devlint" not in version


def test_generated_projects_give_devlint_real_work(tmp_path: Path) -> None:
    scripts = write_scripts(tmp_path / "scripts", 16)
    assert corpus.describe(scripts).startswith("20 files")
    for folder in (scripts, write_long_script(tmp_path / "long", 4)):
        names = {finding.name for finding in devlint.lint([folder])}
        assert {"env-too-late", "fork-after-init", "fork-with-live-device"} <= names
        assert "unreadable-file" not in names


@pytest.mark.parametrize(
    ("shape", "size", "most"),
    [
        (write_scripts, 20, Steps(2_500, 1_500)),
        (write_long_script, 40, Steps(2_300, 2_900)),
        (write_call_tree, 30, Steps(850, 0)),
        (write_launch_lines, 200, Steps(200, 100)),
    ],
)
def test_generated_projects_keep_to_their_steps(
    tmp_path: Path, shape: Callable[[Path, int], Path], size: int, most: Steps
) -> None:
    """Raise a bound only for a change that is worth its cost on every project."""
    steps = count_steps(shape(tmp_path, size))
    assert 0 < steps.walked <= most.walked
    assert bool(most.summarised) <= steps.summarised <= most.summarised


def test_only_the_librarys_own_code_is_copied(tmp_path: Path) -> None:
    library = write(tmp_path / "lib", dict.fromkeys(("json/tool.py", "a.so", "site-packages/pip.py"), ""))
    copy = corpus.copy_library(tmp_path / "copy", library)
    assert sorted(copy.rglob("*")) == [copy / "json", copy / "json/tool.py"]


def test_the_edit_goes_into_a_forward(tmp_path: Path) -> None:
    longer = "def helper(a):\n" + "    a += 1\n" * 9
    model = 'class Net:\n    def forward(self, x):\n        """Doc."""\n        y = x\n        return y\n'
    write(tmp_path, {"a.py": longer, "model.py": model, "old.py": "print 1\n"})
    assert edit_forward(tmp_path) == tmp_path / "model.py"
    assert (tmp_path / "model.py").read_text() == model.replace("y = x", "x = x * 0.5\n        y = x")


def test_repositories_are_timed_on_copies(tmp_path: Path) -> None:
    checkout = write_scripts(tmp_path / "checkouts/large" / HOOKED, 1)
    before = {path: path.is_file() and path.read_bytes() for path in checkout.rglob("*")}
    benchmark = Benchmark(tmp_path, Tools(tmp_path), 1, False, tmp_path / "checkouts")
    rows = [*benchmark.pinned(), *benchmark.hook()]
    assert [row.target for row in rows] == [
        "at most 1.5",
        "at most 4",
        "at most 0.6",
        "none",
        "at most 0.5",
        "",
    ]
    assert all(figure > 0 for row in rows for figure in row.figures.values())
    assert {path: path.is_file() and path.read_bytes() for path in checkout.rglob("*")} == before


def test_the_corpus_is_left_unchanged(tmp_path: Path) -> None:
    folder, scratch = tmp_path / "corpus", tmp_path / "scratch"
    scratch.mkdir()
    for path in (*(Path(name, "__init__.py") for name in corpus.PINS), corpus.EDITED_FILE):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("import os\n")

    def contents() -> dict[Path, bytes | None]:
        return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}

    before = contents()
    benchmark = Benchmark(folder, Tools(scratch), runs=1, flake8_on_corpus=True)
    rows = [*benchmark.cold(), *benchmark.cached(), *benchmark.edited()]

    assert [len(row.figures) for row in rows] == [3, 2, 2]
    assert contents() == before
