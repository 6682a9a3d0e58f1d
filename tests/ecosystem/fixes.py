"""python -m tests.ecosystem.fixes TREES"""

import csv
import sys
import sysconfig
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from tests.ecosystem.checkouts import EcosystemError, run
from tests.ecosystem.versions import findings

FIXES = Path(__file__).with_name("fixes.tsv")
Finding = dict[str, Any]


@dataclass(frozen=True)
class Fix:
    """A public commit that mended a device bug. The lines, the kind and the bug are model-labelled."""

    repository: str
    commit: str
    path: str
    line: str
    last: str
    kind: str
    set: str
    bug: str


def read_fixes(table: Path = FIXES) -> list[Fix]:
    with table.open(encoding="utf-8", newline="") as file:
        return [Fix(**row) for row in csv.DictReader(file, delimiter="\t")]


def trees(fix: Fix, root: Path, remote: str) -> tuple[Path, Path]:
    """The folders `root/owner+name@commit/{before,after}`, exported if they are missing."""
    folder = root / f"{fix.repository.replace('/', '+')}@{fix.commit}"
    if not folder.is_dir():
        _export(f"{remote.rstrip('/')}/{fix.repository}", fix.commit, folder)
    return folder / "before", folder / "after"


def _export(url: str, commit: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Made beside its place and then renamed, so that half an export is never taken for a whole one.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        history, pair = Path(scratch, "history"), Path(scratch, "pair")
        run("git", "init", "--quiet", history)
        run("git", "-C", history, "fetch", "--quiet", "--depth", "2", "--", url, commit)
        for side, revision in (("before", "FETCH_HEAD^"), ("after", "FETCH_HEAD")):
            # An empty `.git` marks the project's root for devlint.
            (pair / side / ".git").mkdir(parents=True)
            run("git", "-C", history, "read-tree", revision)
            run("git", "-C", history, "checkout-index", "--all", f"--prefix={pair / side}/")
        pair.rename(folder)


def at_fault(fix: Fix, found: list[Finding]) -> list[Finding]:
    """The findings in, or traced through, the labelled lines."""
    lines = range(int(fix.line), int(fix.last) + 1)
    return [
        finding
        for finding in found
        if any(place["path"] == fix.path and place["line"] in lines for place in (finding, *finding["trace"]))
    ]


def gone(suspects: list[Finding], old: list[Finding], new: list[Finding]) -> list[Finding]:
    """The suspects that the commit removed.

    They are counted by rule and file, since a commit moves lines and a message may quote them.
    """
    lost = Counter(map(_kind, old)) - Counter(map(_kind, new))
    # A file that the commit broke loses its findings without being mended.
    unreadable = {finding["path"] for finding in new if finding["code"] == "DEV001"}
    return [each for each in suspects if _kind(each) in lost and each["path"] not in unreadable]


def _kind(finding: Finding) -> tuple[str, str]:
    return finding["code"], finding["path"]


@click.command()
@click.argument("root", metavar="TREES", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--fixes", "table", type=click.Path(exists=True, dir_okay=False, path_type=Path), default=FIXES)
@click.option("--set", "sets", multiple=True, help="Only the commits of this set.")
@click.option("--remote", default="https://github.com", show_default=True, help="Where owner/name is cloned.")
@click.option(
    "--devlint",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    default=Path(sysconfig.get_path("scripts"), "devlint"),
    help="The command to run. Default: the installed one.",
)
def main(root: Path, table: Path, sets: tuple[str, ...], remote: str, devlint: Path) -> None:
    """Count the commits whose device bug devlint reports before the commit and not after.

    TREES holds OWNER+NAME@COMMIT/before and /after for each commit; missing pairs are exported. Keep it
    outside this repository. Exits 1 if a commit could not be checked.
    """
    fixes = [fix for fix in read_fixes(table) if not sets or fix.set in sets]
    found = checked = 0
    for fix in fixes:
        label = f"{fix.repository}@{fix.commit[:8]} {fix.path}:{fix.line} {fix.kind}"
        try:
            before, after = trees(fix, root, remote)
            suspects = at_fault(fix, old := findings(devlint, before))
            removed = gone(suspects, old, findings(devlint, after)) if suspects else []
        except EcosystemError as error:
            click.echo(f"not checked {label}: {error}")
            continue
        checked += 1
        found += bool(removed)
        click.echo(f"{'found' if removed else 'missed'} {label}: {fix.bug}")
        for finding in removed:
            click.echo(f"    {finding['path']}:{finding['line']}: {finding['code']} {finding['message']}")
    click.echo(f"{found} of {len(fixes)} commits found; {checked} checked.")
    sys.exit(0 if checked == len(fixes) else 1)


if __name__ == "__main__":
    main()
