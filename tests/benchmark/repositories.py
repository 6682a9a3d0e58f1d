"""Time real repositories, cold and after an edit. Each is copied first, and nothing in it is run."""

import ast
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import yaml

from devlint.model.entries import is_test_file
from tests.benchmark.measure import Command, processor_seconds
from tests.benchmark.tools import ONE_JOB, Tools
from tests.scratch import REPOSITORY, commit_all, git

HOOKED = "mlfoundations+open_clip"


class Timing(NamedTuple):
    """Processor seconds, with one job."""

    name: str
    flake8: float
    cold: float
    edited: float
    is_cut_short: bool


def checkouts_in(folder: Path) -> list[Path]:
    """They lie at `set/owner+name`, as `tests.ecosystem` clones them."""
    return sorted(path for path in folder.glob("*/*+*") if path.is_dir())


def time_repository(tools: Tools, checkout: Path) -> Timing:
    with _copy_of(tools, checkout) as copy:
        (copy / ".git").mkdir()
        log = copy.parent / "log"
        command = tools.devlint(copy, *ONE_JOB, ".", cache=copy.parent / "cache")
        flake8 = processor_seconds(tools.flake8(copy, *ONE_JOB, "."))
        cold = processor_seconds(replace(command, log=log))
        edit_forward(copy)
        return Timing(
            checkout.name, flake8, cold, processor_seconds(command), b"cut short" in log.read_bytes()
        )


def time_hook(tools: Tools, checkout: Path) -> dict[str, float]:
    """A one-line commit, after the hook has seen the commit before it, and with an empty cache."""
    _, *flags = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes())[0]["entry"].split()
    with _copy_of(tools, checkout) as copy:
        times = {"flake8": processor_seconds(tools.flake8(commit_all(copy), *ONE_JOB, "."))}
        for name in ("first", "next"):
            edited = str(edit_forward(copy))
            git(copy, "add", "--update")
            hook = tools.devlint(copy, *ONE_JOB, *flags, edited, cache=copy.parent / "cache")
            times[name] = processor_seconds(Command(hook.arguments, copy, {"PRE_COMMIT": "1"}))
            git(copy, "commit", "--message", "Edit")
    return times


def edit_forward(folder: Path) -> Path | None:
    """Scale the input of the longest `forward`, or else of the longest function. Returns the file, if any."""
    found = max(_functions(folder), key=lambda each: each[0], default=None)
    if found is None:
        return None
    _, path, name, statement = found
    lines = path.read_bytes().splitlines(keepends=True)
    indent = lines[statement.lineno - 1][: statement.col_offset]
    lines.insert(statement.lineno - 1, indent + f"{name} = {name} * 0.5\n".encode())
    path.write_bytes(b"".join(lines))
    return path


def _functions(folder: Path) -> Iterator[tuple[tuple[bool, int], Path, str, ast.stmt]]:
    """Each with its rank, its first input, and its first statement that is no docstring."""
    for path in sorted(folder.rglob("*.py")):
        if is_test_file(path.name) or path.is_symlink():
            continue
        with suppress(SyntaxError, ValueError, OSError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef):
                    inputs = [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
                    body = node.body[ast.get_docstring(node) is not None :]
                    if inputs and len(body) > 1 and not getattr(body[0], "decorator_list", ()):
                        rank = node.name == "forward", body[-1].lineno - body[0].lineno
                        yield rank, path, inputs[0], body[0]


@contextmanager
def _copy_of(tools: Tools, checkout: Path) -> Iterator[Path]:
    scratch = tools.new_folder()
    left_out = shutil.ignore_patterns(".git", ".devlint_cache")
    try:
        yield shutil.copytree(checkout, scratch / checkout.name, symlinks=True, ignore=left_out)
    finally:
        shutil.rmtree(scratch)


def time_all(tools: Tools, checkouts: list[Path]) -> list[Timing]:
    """A repository on which a tool fails is named and left out."""
    timings = []
    for checkout in checkouts:
        try:
            timings.append(timing := time_repository(tools, checkout))
        except click.ClickException as error:
            click.echo(f"{checkout.name} is left out: {error.message}", err=True)
        else:
            click.echo("{}: flake8 {:.2f} s, cold {:.2f} s, edited {:.2f} s".format(*timing), err=True)
    return timings
