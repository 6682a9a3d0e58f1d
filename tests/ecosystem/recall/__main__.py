"""python -m tests.ecosystem.recall FOLDER..."""

import shlex
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from devlint.reports.report import printable
from tests.ecosystem.recall.choosing import KINDS
from tests.ecosystem.recall.running import Result, measure

_MISSES = {"warned": "with a warning", "silent": "in silence", "failed": "as devlint failed"}
_INSTALLED = shlex.quote(str(Path(sysconfig.get_path("scripts"), "devlint")))


def totals(results: Sequence[Result]) -> Iterator[str]:
    yield "| Kind | Planted | Found | Missed, warned | Missed, silent | Failed | Masked, not counted |"
    yield "|---" * 7 + "|"
    for kind in (*KINDS, "all"):
        count = Counter(each.verdict for each in results if kind in (each.kind, "all"))
        cells = (count.total() - count["masked"], *(count[each] for each in ("found", *_MISSES, "masked")))
        yield f"| {kind} | {' | '.join(map(str, cells))} |"


def is_enough(results: Sequence[Result], recall: float) -> bool:
    count = Counter(each.verdict for each in results if each.verdict != "masked")
    return bool(count) and count["found"] >= recall * count.total() and not count["silent"] + count["failed"]


@click.command()
@click.argument(
    "folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, resolve_path=True)
)
@click.option("--trials", type=click.IntRange(1), default=5, help="Of each kind in each project. Default: 5.")
@click.option("--seed", default=0, show_default=True)
@click.option("--jobs", type=click.IntRange(1), default=1, help="How many projects at once. Default: 1.")
@click.option("--command", default=_INSTALLED, help="Default: the devlint beside this Python.")
@click.option("--recall", default=0.98, show_default=True, help="The share that must be found.")
@click.option("--verbose", is_flag=True, help="Show the planted lines of each miss.")
def main(
    folders: Sequence[str], trials: int, seed: int, jobs: int, command: str, recall: float, verbose: bool
) -> None:
    """Plant certain faults in real code, and count those that devlint reports with their cause.

    Each FOLDER is one project. It is copied first, and nothing in it is run. Exits 1 if too few are found,
    or if one is missed without a warning that the analysis was cut short.
    """
    results: list[Result] = []
    one_project = partial(measure, command=shlex.split(command), trials=trials, seed=seed)
    with ProcessPoolExecutor(jobs) as pool:
        for found in pool.map(one_project, map(Path, folders)):
            results += found
            for miss in (each for each in found if each.verdict in _MISSES):
                click.echo(printable(f"missed {_MISSES[miss.verdict]}: {miss.kind} in {miss.where}"))
                for line in miss.planted.split("\n") if verbose else ():
                    click.echo(printable(f"    {line}"))
    click.echo("\n".join(totals(results)))
    sys.exit(0 if is_enough(results, recall) else 1)


if __name__ == "__main__":
    main()
