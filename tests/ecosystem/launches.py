"""Check some projects, and count the Python commands of their launch files that are traced to a file."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from devlint.model.entries import SCRIPT_SUFFIXES
from devlint.shell.records import Reading
from devlint.shell.script import Extent
from devlint.sources.project.config_text import read_config_or_nothing
from devlint.sources.project.discovery import every_file, is_other_launch_file
from devlint.sources.text.launch_files import launch_format
from devlint.walk.launches import reading
from tests.scratch import devlint

_COMMAND = re.compile(
    r"""(?m)^(?![ \t@]*(?:#|echo|printf|log|HEALTHCHECK|test:))(?:[^#\n]|\\\n)*?(?<![\w.-])"""
    r"""(?:python[\d.]*|PY(?:THON)?\w*[)}]?|torchrun|deepspeed|accelerate|[gu]\w*corn|celery|streamlit)"""
    r"""["', \t](?:\\\n|[^\n])*?(?:\.py\b|(?<![\w-])-m\b|\w:app\b|-A\b)(?:\\\n|[^\n])*"""
)
"""What looks like one, so that a command counts even if the reader never comes to it."""
_TOOL = re.compile(r"""(?<![\w-])(?:-c|-V|--version|-(?=\s|$)|vllm|-m["',\s\\-]+(\w+))""")
_RUNS_THE_PROJECT = ("torch", "accelerate", "uvicorn", "gunicorn", "celery", "streamlit", "flask")


def _kind(path: Path, text: str) -> str | None:
    match launch_format(path.name):
        case "shell" if path.name.endswith(SCRIPT_SUFFIXES):
            return "Slurm" if re.search("(?m)^#SBATCH", text) else None
        case "yaml" if is_other_launch_file(path):
            return "manifest" if "apiVersion" in text else "compose"
        case "make" | "dockerfile" as format:
            return format
    return None


def _stretch(at: Extent) -> tuple[Path | None, int, int]:
    while at.script.within:
        at = at.script.within
    start, end = at.offset, at.offset + len(at.text)
    embedded = at.script.embedded
    return (at.script.path, start, end) if embedded is None else (embedded.path, *embedded[start:end].place)


def _commands(path: Path, text: str, readings: list[Reading]) -> Iterator[tuple[str, bool]]:
    """One that runs a script of its own in shell is traced if that leads to a file."""
    seen: dict[tuple[int, int], bool] = {}
    for start in (start for each in readings for start in each.starts):
        steps = [(first, last) for file, first, last in map(_stretch, dict(start.steps)) if file == path]
        for stretch in steps[-1:]:
            seen[stretch] = seen.get(stretch) or start.path is not None
    for found in _COMMAND.finditer(text):
        if not any(start < found.end() and found.start() < end for start, end in seen):
            seen[found.span()] = False
    return ((" ".join(text[start:end].split()), is_traced) for (start, end), is_traced in seen.items())


def _runs_a_tool(command: str, names: set[str]) -> bool:
    """As `python -c` and `python -m pip` do."""
    tool = _TOOL.search(re.split(r"\.py\b", command)[0])
    return tool is not None and tool[1] not in (*names, *_RUNS_THE_PROJECT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path)
    counts: Counter[tuple[str, str]] = Counter()
    for root in map(Path.resolve, parser.parse_args().projects):
        with mock.patch.object(reading, "_report", wraps=reading._report) as report:
            run = devlint(root, "--isolated", "--no-cache", "--jobs", "1", "--output-format", "full", ".")
        print(f"== {root.name}: exit status {run.status}\n{run.out}{run.err}")
        readings = [call.args[1] for call in report.call_args_list]
        paths = [Path(each.path) for each in every_file(root)]
        names = {part for each in paths if each.suffix == ".py" for part in each.with_suffix("").parts}
        for path in filter(lambda each: launch_format(each.name), paths):
            text = read_config_or_nothing(path)
            if kind := _kind(path, text):
                counts[kind, "files"] += 1
                for command, is_traced in _commands(path, text, readings):
                    verdict = (
                        "traced" if is_traced else "tools" if _runs_a_tool(command, names) else "untraced"
                    )
                    counts[kind, verdict] += 1
                    if verdict == "untraced":
                        print(f"untraced: {path.relative_to(root)}: {command[:200]!a}")
    for (kind, what), count in sorted(counts.items()):
        print(f"{kind}\t{what}\t{count}")


if __name__ == "__main__":
    main()
