import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click

from devlint.facts.catalog import Catalog
from tests.facts.shipped import LIBRARIES
from tests.oracle.checks import derive
from tests.oracle.findings import PROGRAMS, example_faults, program_fault
from tests.oracle.measure import Measurement, measure
from tests.oracle.rig import HERE, Rig


@click.command()
@click.option(
    "--python",
    "pythons",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python that has frameworks installed; repeatable. By default one is set up under ~/.cache.",
)
@click.option("--library", "libraries", multiple=True, help="Check only this fact file, and no programs.")
def main(pythons: tuple[Path, ...], libraries: tuple[str, ...]) -> None:
    """Check the shipped facts, DEV102 and DEV201 against real frameworks. Needs Linux and gcc, but no GPU."""
    for tool in ("gcc", "unshare"):
        if not shutil.which(tool):
            raise click.ClickException(f"{tool} is not installed")
    measurements, faults = [], []
    for python in pythons or [_installed_python()]:
        with tempfile.TemporaryDirectory() as build:
            rig = Rig(python.absolute(), Path(build))
            measured = _measure_facts(rig, libraries)
            measurements += measured
            faults += _compare_findings(rig, measured, with_programs=rig.has_pretend_gpus and not libraries)
    if not measurements:
        raise click.ClickException("no fact could be run: is the library installed for that Python?")
    _summarise(measurements, libraries)
    sys.exit(bool(faults) or any(each.faults for each in measurements))


def _installed_python() -> Path:
    venv = Path.home() / ".cache/devlint-oracle"
    python = venv / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt"], check=True)
    return python


def _measure_facts(rig: Rig, libraries: tuple[str, ...]) -> list[Measurement]:
    catalog = Catalog(LIBRARIES, {name: f"=={version}" for name, version in rig.versions.items()})
    measured = []
    for each in measure(rig, (c for c in derive(catalog) if not libraries or c.fact.library in libraries)):
        measured.append(each)
        if each.faults:
            click.echo(f"{each.check.fact.library}.toml: `{each.check.code}` {', '.join(each.faults)}")
    return measured


def _compare_findings(rig: Rig, measured: list[Measurement], *, with_programs: bool) -> list[str]:
    faults = list(example_faults(rig, measured))
    summary = f"{rig.python}: devlint is right on {len(measured) - len(faults)} of {len(measured)} examples"
    if with_programs:
        wrong = [f"{program.name}: {fault}" for program in PROGRAMS if (fault := program_fault(rig, program))]
        summary += f" and {len(PROGRAMS) - len(wrong)} of {len(PROGRAMS)} programs"
        faults += wrong
    click.echo("\n".join([*faults, summary]))
    return faults


def _summarise(measurements: list[Measurement], libraries: tuple[str, ...]) -> None:
    checked = {id(each.check.fact) for each in measurements}
    differing = {id(each.check.fact) for each in measurements if each.faults}
    chosen = [library for library in LIBRARIES if not libraries or library.name in libraries]
    facts = [fact for library in chosen for fact in (*library.imports, *library.calls)]
    rest = Counter(any(e.kind == "measured" for e in f.evidence) for f in facts if id(f) not in checked)
    click.echo(
        f"{len(facts)} facts about imports and calls: {len(checked)} checked in {len(measurements)} runs, "
        f"{len(checked - differing)} agree, {len(differing)} differ. "
        f"Of the others, {rest[True]} rest on another measurement and {rest[False]} on source or docs alone."
    )


main()
