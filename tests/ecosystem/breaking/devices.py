"""python -m tests.ecosystem.breaking.devices CORPUS

Remove `device=` from calls in model code, drawn at random, and count how many bring a DEV7xx finding.
"""

import ast
import csv
import json
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click

from tests.ecosystem.breaking.removals import Removal, removals
from tests.ecosystem.recall.running import copy_project

COUNT = 150
NOT_NEEDED = Path(__file__).with_name("devices_not_needed.tsv")
"""The draws without which the code still works on a GPU, or which cannot be left out. Model-labelled."""


def in_model_code(source: bytes) -> Iterator[tuple[Removal, range]]:
    """The removals in a class with a `forward`, outside its set-up, each with its statement's lines."""
    tree = ast.parse(source)
    classes = [node.body for node in tree.body if isinstance(node, ast.ClassDef)]
    methods = [
        each
        for body in classes
        if any(getattr(each, "name", "") == "forward" for each in body)
        for each in body
        if isinstance(each, ast.FunctionDef) and "init" not in each.name
    ]
    simple = [
        range(node.lineno, node.end_lineno + 1)
        for method in methods
        for node in ast.walk(method)
        if isinstance(node, ast.stmt) and not hasattr(node, "body")
    ]
    for removal in removals(source) if simple else ():
        lines = next((each for each in simple if removal.line in each), None)
        if removal.kind == "device=" and lines:
            yield removal, lines


def draws(corpus: Path, seed: int) -> Iterator[tuple[Path, Removal, range]]:
    """At most one in a file, so that all can be removed at once."""
    draw = Random(seed)
    files = sorted(corpus.rglob("*.py"))
    for path in draw.sample(files, len(files)):
        source = path.read_bytes()
        if b"def forward" in source and b"device=" in source and (found := list(in_model_code(source))):
            yield path.relative_to(corpus), *draw.choice(found)


def findings(root: Path, files: list[str]) -> list[dict]:
    command = [Path(sysconfig.get_path("scripts"), "devlint"), "--isolated", "--select", "DEV7"]
    run = subprocess.run([*command, "--output-format", "json", *files], cwd=root, capture_output=True)
    return json.loads(run.stdout)


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="The labels are for the default.")
def main(corpus: Path, seed: int) -> None:
    """A removal is found if a finding is at its statement, or is traced through it."""
    with NOT_NEEDED.open(encoding="utf-8", newline="") as file:
        spare = {row["place"] for row in csv.DictReader(file, delimiter="\t")}
    needed = (each for each in draws(corpus, seed) if f"{each[0].as_posix()}:{each[1].line}" not in spare)
    chosen = [each for _, each in zip(range(COUNT), needed, strict=False)]
    found = 0
    for package in sorted({path.parts[0] for path, *_ in chosen}):
        own = [(Path(*path.parts[1:]), *rest) for path, *rest in chosen if path.parts[0] == package]
        with tempfile.TemporaryDirectory() as scratch:
            root = copy_project(corpus / package, Path(scratch).resolve() / package)
            for path, removal, _ in own:
                (root / path).write_bytes(removal.apply((root / path).read_bytes()))
            reported = findings(root, ["."])
        places = {(step["path"], step["line"]) for each in reported for step in (each, *each["trace"])}
        for path, removal, lines in own:
            is_found = any((path.as_posix(), line) in places for line in lines)
            found += is_found
            click.echo(f"{'found' if is_found else 'missed'}: {package}/{path.as_posix()}:{removal.line}")
    click.echo(f"{found} of {len(chosen)} found")


if __name__ == "__main__":
    main()
