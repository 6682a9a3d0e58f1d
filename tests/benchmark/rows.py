"""What is measured, and the target that each figure is held to."""

import itertools
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import click

from tests.benchmark import corpus, repositories
from tests.benchmark.measure import Command, Preparation, medians, peak_mebibytes, processor_seconds, seconds
from tests.benchmark.projects import write_call_tree, write_launch_lines, write_long_script, write_scripts
from tests.benchmark.steps import count_steps
from tests.benchmark.tools import ONE_JOB, Tools

SCALED_LAUNCHES = 200
DENSE_SCRIPTS = 400
SCALED_SCRIPTS = 160
SCALED_EXPERIMENTS = 50
SCALED_DEPTH = 3


@dataclass(frozen=True)
class Row:
    run: str
    figures: dict[str, float]
    """By tool."""
    unit: str
    result: str
    target: str = ""
    met: bool | None = None


@dataclass
class Benchmark:
    corpus_folder: Path
    tools: Tools
    runs: int
    flake8_on_corpus: bool
    checkouts: Path | None = None

    @cached_property
    def corpus(self) -> Path:
        corpus.unpack_missing(self.corpus_folder)
        return self.corpus_folder

    def pinned(self) -> Iterator[Row]:
        """Processor time with one job, from a single run of each."""
        timings = repositories.time_all(self.tools, self._checkouts("*"))
        flake8 = sum(each.flake8 for each in timings)
        worst = max(timings, key=lambda each: each.cold / max(each.flake8, 1))
        run = f"{len(timings)} repositories"
        yield _against_flake8(f"{run}, cold, in all", sum(each.cold for each in timings), flake8, 1.5)
        yield _against_flake8(
            f"The worst, {worst.name}; flake8 counts as at least 1 s", worst.cold, max(worst.flake8, 1), 4
        )
        yield _against_flake8(
            f"{run}, after an edit in a `forward`, in all", sum(each.edited for each in timings), flake8, 0.6
        )
        cut = [each.name for each in timings if each.is_cut_short]
        yield Row(f"{run}, cut short", {}, "", ", ".join(cut) or "none", "none", not cut)

    def hook(self) -> Iterator[Row]:
        times = repositories.time_hook(self.tools, self._checkouts(repositories.HOOKED)[0])
        run = f"The hook, on a one-line commit in {repositories.HOOKED}"
        yield _against_flake8(run, times["next"], times["flake8"], 0.5)
        yield _against_flake8("The same, with an empty cache", times["first"], times["flake8"])

    def cold(self) -> Iterator[Row]:
        run = f"Corpus ({corpus.describe(self.corpus)}), cold"
        yield self._against_ruff(run, self._linters(self.corpus, flake8=self.flake8_on_corpus), 15)

    def stdlib(self) -> Iterator[Row]:
        """Much code that uses no device."""
        folder = corpus.copy_library(self.tools.new_folder())
        run = f"Python's own library ({corpus.describe(folder)}), cold"
        yield self._against_ruff(run, self._linters(folder, flake8=False), 10)

    def cached(self) -> Iterator[Row]:
        command = self.tools.devlint(self.corpus)
        seconds(command)
        linters = {"devlint": lambda: command, "ruff": partial(self.tools.ruff, self.corpus)}
        yield self._against_ruff("Corpus, cached, nothing changed", linters, 0.3)

    def edited(self) -> Iterator[Row]:
        copy = shutil.copytree(self.corpus, self.tools.new_folder() / "corpus")
        cache, edits = self.tools.new_folder(), itertools.count()
        seconds(self.tools.devlint(copy, cache=cache))

        def edit() -> Command:
            with (copy / corpus.EDITED_FILE).open("a", encoding="utf-8") as file:
                file.write(f"\nEDIT_NUMBER = {next(edits)}\n")
            return self.tools.devlint(copy, "--affected", str(corpus.EDITED_FILE), cache=cache)

        linters = {"devlint": edit, "ruff": partial(self.tools.ruff, copy)}
        yield self._against_ruff(f"Corpus, `{corpus.EDITED_FILE.name}` edited, `--affected`", linters, 0.75)

    def memory(self) -> Iterator[Row]:
        sizes = medians(peak_mebibytes, self._linters(self.corpus, flake8=self.flake8_on_corpus), self.runs)
        result, met = f"{sizes['devlint']:.0f} MiB", sizes["devlint"] <= 500
        yield Row("Corpus, cold, peak memory of all processes", sizes, "MiB", result, "at most 500 MiB", met)

    def copies(self) -> Iterator[Row]:
        def write_copies(folder: Path, count: int) -> Path:
            for number in range(count):
                shutil.copytree(self.corpus / corpus.COPIED_PACKAGE, folder / f"copy_{number}")
            (folder / ".git").mkdir()
            return folder

        yield from self._tenfold(f"copies of {corpus.COPIED_PACKAGE}", write_copies, 1)

    def files(self) -> Iterator[Row]:
        yield from self._tenfold("scripts", write_scripts, SCALED_SCRIPTS)

    def length(self) -> Iterator[Row]:
        yield from self._tenfold("length of one script", write_long_script, SCALED_EXPERIMENTS)

    def launches(self) -> Iterator[Row]:
        yield from self._tenfold("launch lines", write_launch_lines, SCALED_LAUNCHES)

    def dense(self) -> Iterator[Row]:
        folder = write_scripts(self.tools.new_folder(), DENSE_SCRIPTS)
        yield self._against_ruff(
            f"Site-dense scripts ({corpus.describe(folder)}), cold", self._linters(folder)
        )

    def small(self) -> Iterator[Row]:
        folder = write_scripts(self.tools.new_folder(), 16)
        tools = {"devlint": self.tools.devlint, "flake8": self.tools.flake8}
        linters = {name: partial(tool, folder, *ONE_JOB, ".") for name, tool in tools.items()}
        times = medians(processor_seconds, linters, self.runs)
        yield _against_flake8(
            f"Small project ({corpus.describe(folder)}), cold", times["devlint"], times["flake8"], 2
        )

    def steps(self) -> Iterator[Row]:
        """Statements that are walked or summarised."""
        for what, write, size in (
            ("scripts", write_scripts, 16),
            ("length of one script", write_long_script, SCALED_EXPERIMENTS),
            ("launch lines", write_launch_lines, SCALED_LAUNCHES),
            ("depth of calls", write_call_tree, SCALED_DEPTH),
        ):
            small, large = (
                sum(count_steps(write(self.tools.new_folder(), each))) for each in (size, 10 * size)
            )
            result = f"{large / small:.1f} times {quantity(small, 'steps')}"
            yield Row(
                f"Ten times the {what}, steps",
                {"devlint": large},
                "steps",
                result,
                "at most 12",
                large <= 12 * small,
            )

    def _checkouts(self, pattern: str) -> list[Path]:
        found = repositories.checkouts_in(self.checkouts) if self.checkouts else []
        if not (found := [path for path in found if path.match(pattern)]):
            raise click.ClickException(f"this row needs --checkouts, a folder that holds SET/{pattern}")
        return found

    def _linters(self, folder: Path, *, flake8: bool = True) -> dict[str, Preparation]:
        tools = {"devlint": self.tools.devlint, "ruff": self.tools.ruff}
        if flake8:
            tools["flake8"] = self.tools.flake8
        return {name: partial(tool, folder) for name, tool in tools.items()}

    def _against_ruff(self, run: str, linters: dict[str, Preparation], limit: float | None = None) -> Row:
        times = medians(seconds, linters, self.runs)
        ratio = times["devlint"] / times["ruff"]
        verdict = (f"at most {limit}", ratio <= limit) if limit else ()
        return Row(run, times, "s", f"{ratio:.2f} times ruff", *verdict)

    def _tenfold(self, what: str, write: Callable[[Path, int], Path], size: int) -> Iterator[Row]:
        small, large = write(self.tools.new_folder(), size), write(self.tools.new_folder(), 10 * size)
        sizes = {"small": partial(self.tools.devlint, small), "large": partial(self.tools.devlint, large)}
        run = f"Ten times the {what} ({corpus.describe(large)})"
        for name, measure, unit, limit in (("time", seconds, "s", 12), ("memory", peak_mebibytes, "MiB", 10)):
            found = medians(measure, sizes, self.runs)
            ratio = found["large"] / found["small"]
            result = f"{ratio:.1f} times {quantity(found['small'], unit)}"
            yield Row(
                f"{run}, {name}",
                {"devlint": found["large"]},
                unit,
                result,
                f"at most {limit}",
                ratio <= limit,
            )


def _against_flake8(run: str, devlint: float, flake8: float, limit: float | None = None) -> Row:
    ratio = devlint / flake8
    verdict = (f"at most {limit}", ratio <= limit) if limit else ()
    figures = {"devlint": devlint, "flake8": flake8}
    return Row(f"{run}; processor time", figures, "s", f"{ratio:.2f} times flake8", *verdict)


def quantity(value: float, unit: str) -> str:
    return f"{value:.2f} s" if unit == "s" else f"{value:,.0f} {unit}"


ROWS = {
    row.__name__: row
    for row in (
        Benchmark.pinned,
        Benchmark.hook,
        Benchmark.cold,
        Benchmark.stdlib,
        Benchmark.cached,
        Benchmark.edited,
        Benchmark.memory,
        Benchmark.copies,
        Benchmark.files,
        Benchmark.length,
        Benchmark.launches,
        Benchmark.dense,
        Benchmark.small,
        Benchmark.steps,
    )
}
NEED_CHECKOUTS = ("pinned", "hook")
