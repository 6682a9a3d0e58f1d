"""python -m tests.oracle.releases [--python PYTHON]"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click
from packaging.utils import canonicalize_name

from devlint.facts.catalog import Catalog
from tests.facts.shipped import LIBRARIES
from tests.oracle.releases import ask, questions

HERE = Path(__file__).parent


def answers(python: Path, asked: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:  # The claims save small models there.
        given, taken = Path(scratch, "questions.json"), Path(scratch, "answers.json")
        given.write_text(json.dumps(asked), "utf-8")
        done = subprocess.run(
            [python, HERE / "ask.py", given, taken], cwd=scratch, capture_output=True, text=True
        )
        if done.returncode:
            raise click.ClickException(f"{python} failed: {done.stderr[-500:]}")
        return json.loads(taken.read_text("utf-8"))


def _with_newest_releases() -> Path:
    venv = Path.home() / ".cache/devlint-newest"
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run(
        [venv / "bin/pip", "install", "-q", "--upgrade", "-r", HERE / "requirements.txt"], check=True
    )
    return venv / "bin/python"


@click.command()
@click.option(
    "--python",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python that has the libraries. By default the newest releases are installed under ~/.cache.",
)
def main(python: Path | None) -> None:
    """Name the facts that no longer hold. Exits 1 if there are any."""
    python = python.absolute() if python else _with_newest_releases()
    installed = answers(python, {})["versions"]
    catalog = Catalog(LIBRARIES, {canonicalize_name(name): f"=={each}" for name, each in installed.items()})
    names = list(questions.names(catalog))
    found = answers(python, {"names": names, "claims": list(questions.CLAIMS.values())})
    labels = {"names": [f"{each['library']}: {each['name']}" for each in names], "claims": questions.CLAIMS}
    stale = 0
    for group, titles in labels.items():
        counts = Counter(found[group])
        for title, answer in zip(titles, found[group], strict=True):
            if answer not in (ask.HOLDS, ask.NOT_CHECKED):
                click.echo(f"{title}: {answer}")
        holding, unchecked = counts.pop(ask.HOLDS, 0), counts.pop(ask.NOT_CHECKED, 0)
        click.echo(f"{group}: {holding} hold, {counts.total()} do not, {unchecked} not checked")
        stale += counts.total()
    sys.exit(bool(stale))


if __name__ == "__main__":
    main()
