"""python -m tests.ecosystem CHECKOUTS BASE [HEAD]"""

import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from tests.ecosystem.changes import Change, changes, totals_table
from tests.ecosystem.checkouts import PINS, EcosystemError, Repository, checkout, read_repositories
from tests.ecosystem.versions import findings, install

PROJECT = Path(__file__).resolve().parents[2]


def compare(repositories: Sequence[Repository], checkouts: Path, remote: str, base: Path, head: Path) -> bool:
    """Print the changes as Markdown. False if some repository could not be compared."""
    everything: list[Change] = []
    compared = 0
    for repository in repositories:
        click.echo(f"checking {repository.name}", err=True)
        try:
            folder = checkout(repository, checkouts, remote)
            found = changes(findings(base, folder), findings(head, folder))
        except EcosystemError as error:
            click.echo(f"## {repository.name}\n\nNot compared: {error}\n")
            continue
        compared += 1
        everything += found
        if found:
            click.echo("\n".join([f"## {repository.name}\n", "```diff", *map(str, found), "```\n"]))
    click.echo(f"{len(everything)} changes; {compared} of {len(repositories)} repositories compared.")
    if everything:
        click.echo("\n" + totals_table(everything))
    return compared == len(repositories)


@click.command()
@click.argument("checkouts", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("base")
@click.argument("head", required=False)
@click.option(
    "--set",
    "sets",
    multiple=True,
    type=click.Choice(sorted({repository.set for repository in read_repositories()})),
    default=["labelled", "wide"],
    help="Default: labelled and wide.",
)
@click.option("--pins", type=click.Path(exists=True, dir_okay=False, path_type=Path), default=PINS)
@click.option("--remote", default="https://github.com", show_default=True, help="Where owner/name is cloned.")
def main(checkouts: Path, base: str, head: str | None, sets: Sequence[str], pins: Path, remote: str) -> None:
    """Show how findings change between the commits BASE and HEAD (default: the installed work tree).

    CHECKOUTS holds one SET/OWNER+NAME folder a repository; missing ones are cloned. Keep it outside this
    repository. Exits 1 if a repository could not be compared.
    """
    repositories = [repository for repository in read_repositories(pins) if repository.set in sets]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            old = install(PROJECT, base, Path(scratch, "base"))
            installed = Path(sysconfig.get_path("scripts"), "devlint")
            new = install(PROJECT, head, Path(scratch, "head")) if head else installed
        except EcosystemError as error:
            raise click.ClickException(str(error)) from error
        sys.exit(0 if compare(repositories, checkouts, remote, old, new) else 1)


if __name__ == "__main__":
    main()
