"""python -m tests.benchmark CORPUS"""

import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import click

from tests.benchmark.rows import NEED_CHECKOUTS, ROWS, Benchmark, Row, quantity
from tests.benchmark.tools import Tools

LINTERS = ("devlint", "ruff", "flake8")
COLUMNS = ("Run", *LINTERS, "Result", "Target", "Met")


def table_line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def cells(row: Row) -> list[str]:
    figures = [quantity(row.figures[name], row.unit) if name in row.figures else "" for name in LINTERS]
    return [row.run, *figures, row.result, row.target, {True: "yes", False: "**no**", None: ""}[row.met]]


def conditions(runs: int) -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in described if line.startswith("model name"))
    machine = f"{len(os.sched_getaffinity(0))} cores of {next(models, platform.machine())}"
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LINTERS)
    return f"Median of {runs}; {machine}; Python {platform.python_version()}, {versions}."


@click.command()
@click.argument("corpus", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--row", "names", multiple=True, type=click.Choice(list(ROWS)), help="Default: every row.")
@click.option(
    "--checkouts",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Real repositories, at SET/OWNER+NAME as `python -m tests.ecosystem` clones them.",
)
@click.option("--runs", type=click.IntRange(1), default=5, show_default=True, help="Runs behind each median.")
@click.option("--skip-flake8", is_flag=True, help="Do not run flake8 on the corpus, where it takes minutes.")
def main(corpus: Path, names: Sequence[str], checkouts: Path | None, runs: int, skip_flake8: bool) -> None:
    """Measure devlint beside ruff and flake8 on Linux, and print a Markdown table.

    The pinned corpus is unpacked into CORPUS if it is not there, and is never changed. Keep that folder
    outside any repository. Exits 1 if a target is missed.
    """
    click.echo(f"{conditions(runs)}\n\n{table_line(COLUMNS)}\n{'|---' * len(COLUMNS)}|")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(corpus, Tools(Path(scratch)), runs, not skip_flake8, checkouts)
        for name in names or [name for name in ROWS if checkouts or name not in NEED_CHECKOUTS]:
            for row in ROWS[name](benchmark):
                click.echo(table_line(cells(row)))
                missed |= row.met is False
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
