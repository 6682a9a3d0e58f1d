"""The closing lines on standard error."""

from collections.abc import Iterator

from devlint.linter.fixing import Result
from devlint.linter.plan import Notes
from devlint.model.findings import Severity
from devlint.reports.report import has_safe_fix
from devlint.settings.options import Options


def lines(result: Result, options: Options, notes: Notes, *, add_noqa: bool) -> Iterator[str]:
    if result.contents:
        done, proposed = ("Suppressed", "Would suppress") if add_noqa else ("Fixed", "Would fix")
        what = f"{counted(len(result.fixed), 'finding')} in {counted(len(result.contents), 'file')}"
        yield f"{proposed if options.diff else done} {what}."
    if result.remaining:
        yield from _remaining(result)
    if notes.cuts:
        yield cut_short(notes)
    elif not (result.remaining or result.contents or notes.errors):
        yield "All checks passed!"


def cut_short(notes: Notes) -> str:
    verb = "was" if len(notes.cuts) == 1 else "were"
    return f"{counted(len(notes.cuts), 'entry point')} {verb} cut short, so faults may have been missed."


def _remaining(result: Result) -> Iterator[str]:
    errors = sum(finding.severity is Severity.ERROR for finding in result.remaining)
    levels = ((errors, "error"), (len(result.remaining) - errors, "warning"))
    tally = " and ".join(counted(count, level) for count, level in levels if count)
    yield f"{tally} left." if result.contents else f"Found {tally}."
    safe = sum(map(has_safe_fix, result.remaining))
    unsafe = sum(finding.fix is not None for finding in result.remaining) - safe
    untried = sum(finding.untried_fix is not None for finding in result.remaining)
    more = f"up to {unsafe + untried}" if untried else str(unsafe or "")
    if safe:
        yield f"[*] {safe} fixable with --fix" + (f", {more} more with --unsafe-fixes." if more else ".")
    elif more:
        yield f"{more.capitalize()} fixable with --fix --unsafe-fixes."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)
