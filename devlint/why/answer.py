"""Put a question to both analyses, and write the answer as printable lines."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from devlint.api import as_bytes
from devlint.ir import nodes
from devlint.linter.given_files import is_code
from devlint.linter.plan import Notes, Planner, absolute
from devlint.model.errors import DevlintError
from devlint.model.sites import Site
from devlint.model.spans import Location, Span
from devlint.pipeline.pool.deep_stack import on_deep_stack
from devlint.pipeline.records import Job
from devlint.reports.report import printable
from devlint.sources.text.launch_files import launch_format
from devlint.summaries import units
from devlint.why import sections
from devlint.why.inquiry import Inquiry, at, place_of
from devlint.why.observer import Observer
from devlint.why.wording import UNKNOWN, is_open_name, whereabouts

_PLACE = re.compile(r"(.+?):(?:cell (\d{1,9}):)?(\d{1,9})(?::\d+)?:?", re.DOTALL)
_MOST_WALKS = 6
_MOST_FOR_HOVER = 2


def about_line(given: str, planner: Planner) -> list[str]:
    """`given` may be the start of a line of the concise format."""
    if not (parts := _PLACE.fullmatch(given)):
        raise DevlintError(f"--why expects PATH:LINE, or PATH:cell N:LINE in a notebook, not {given!r}")
    path, cell, line = absolute(parts[1]), int(parts[2]) if parts[2] else None, int(parts[3])
    plans = [] if path.is_dir() else planner.plan([path])
    if not plans or not is_code(path):
        raise DevlintError(f"{path}: --why needs a script, a notebook or a launch file that is not excluded")
    inquiry = Inquiry(plans[0], path, {})
    source = inquiry.file.source
    if source.is_notebook != (cell is not None):
        form = "PATH:cell N:LINE in a notebook" if source.is_notebook else "no cell outside a notebook"
        raise DevlintError(f"{path}: --why expects {form}")
    spans = (Span(path, number, 0, number, 0) for number in range(1, len(source.line_starts)))
    if all(source.locate(each)[:2] != (cell, line) for each in spans):
        raise DevlintError(f"{place_of(path, cell, line)}: there is no such line of code")
    answer = _about_launch_line(inquiry, line) if source.launch_format else _about(inquiry, cell, line, None)
    return on_deep_stack(lambda: list(map(printable, answer)))


def inquiry_into(path: Path, unsaved: Mapping[Path, str]) -> Inquiry | None:
    """For an editor. None if the file is excluded, or is no Python."""
    plans = Planner({"force-exclude": True, "jobs": 1}, Notes()).plan([path], unsaved)
    contents = {each: as_bytes(text) for each, text in unsaved.items()}
    return (
        Inquiry(plans[0], path, contents) if plans and not launch_format(path.name, contents[path]) else None
    )


def hover(inquiry: Inquiry, cell: int | None, line: int, column: int) -> list[str]:
    """Nothing unless there may be a tensor or a module at that column."""
    return on_deep_stack(lambda: list(map(printable, _about(inquiry, cell, line, column))))


def hints(inquiry: Inquiry, cell: int | None, lines: range) -> list[tuple[Location, str]]:
    """The known places of what is assigned on some lines."""

    def find() -> list[tuple[Location, str]]:
        starts = ((each, inquiry.file.source.locate(each.statement)) for each in inquiry.statements())
        chosen = [each for each, start in starts if start.cell == cell and start.line in lines]
        seen, _ = _seen(inquiry, _observer(inquiry, chosen), chosen, [])
        found = (
            (site, dict.fromkeys(each.hint for each in where))
            for (site, is_assigned), where in seen.items()
            if is_assigned
        )
        return [
            (site.location, printable(" | ".join(words))) for site, words in found if words and all(words)
        ]

    return on_deep_stack(find)


def _about(inquiry: Inquiry, cell: int | None, line: int, column: int | None) -> Iterator[str]:
    source = inquiry.file.source
    extents = ((each, source.locate(each.statement)) for each in inquiry.statements())
    later = (pair for pair in extents if (pair[1].cell or 0, pair[1].end_line) >= (cell or 0, line))
    statement, extent = next(later, (None, None))
    if statement is None or extent is None or (extent.cell, min(line, extent.line)) != (cell, extent.line):
        if column is not None:
            return
        fault = inquiry.file.fault
        yield f"devlint follows no statement at {place_of(inquiry.path, cell, line)}." + (
            f" The file has a fault: {fault.cause}." if fault else ""
        )
        if statement is None:
            return
        yield "The next one is:"
    inquiry.statement = statement
    if column is not None and not _names_something(statement, line, column):
        return
    jobs = inquiry.candidates()
    walked = jobs[:_MOST_FOR_HOVER] if column else jobs if inquiry.project.thorough else jobs[:_MOST_WALKS]
    observer = _observer(inquiry, [statement])
    seen, calling = _seen(inquiry, observer, [statement], walked)
    if column is not None:
        seen = {key: where for key, where in seen.items() if where and _is_named_at(key[0], line, column)}
        if not seen:
            return
    name = inquiry.file.outline.function_at(inquiry.offset(statement))
    function = ".".join(name)
    strangers = [each.stranger for where in seen.values() for each in where if each.stranger]
    yield f"{at(statement)}, " + (f"in {function}()" if function else "at the top level")
    yield from ("", "Tensors and modules")
    yield from list(sections.tensors(seen)) or ["  None is seen here."]
    yield from sections.undecided(observer.undecided(inquiry.path, name[:2]) if name else ())
    yield from ("", "Entry points")
    yield from sections.entry_points(inquiry, statement, walked, calling, imported := set[str]())
    if more := len(jobs) - len(walked):
        yield f"  {more} more may reach it; `devlint --thorough --why` tries them all."
    yield from sections.teaching(strangers, sorted(imported))


def _names_something(statement: nodes.Statement, line: int, column: int) -> bool:
    return any(_is_named_at(each, line, column) for each in nodes.walk(statement))


def _is_named_at(site: Site, line: int, column: int) -> bool:
    """Whether it is a variable or an attribute whose own name stands there."""
    if not isinstance(site, (nodes.Name, nodes.Attribute)):
        return False
    end = site.location
    return end.end_line == line and end.end_column - len(site.name) <= column < end.end_column


def _observer(inquiry: Inquiry, statements: Sequence[nodes.Statement]) -> Observer:
    return Observer(inquiry.program(inquiry.path), inquiry.path, {each.statement for each in statements})


def _seen(
    inquiry: Inquiry, observer: Observer, statements: Sequence[nodes.Statement], callers: Sequence[Job]
) -> tuple[sections.Seen, set[Path]]:
    """What the statements' own functions show, and then what each caller's top level adds to that.

    Also returns the callers that are seen to come there.
    """
    own = {inquiry.file.outline.function_at(inquiry.offset(each))[:2] for each in statements}
    roots = [(inquiry.path, unit) for unit in sorted(own)]
    outer = [(Path(job.path), (*job.entry.functions, units.TOP_LEVEL)[0]) for job in callers]
    seen: sections.Seen = defaultdict(dict)
    calling = set[Path]()
    for root in dict.fromkeys((*roots, *outer)):
        for summary, step in observer.observed(*root):
            calling.update(root[:1] if step.trace and root in outer else ())
            if bool(step.trace) != (root in roots):
                if not step.trace and is_open_name(step):
                    seen.setdefault((step.site, step.is_assigned), {})
                for each in whereabouts(observer, summary, step):
                    known = seen[step.site, step.is_assigned]
                    if known.get(each) != [] and not (each == UNKNOWN and [] in known.values()):
                        known.setdefault(each, []).extend(at(call.site) for call in step.trace[-1:])
    return seen, calling


def _about_launch_line(inquiry: Inquiry, line: int) -> Iterator[str]:
    started = dict.fromkeys(
        place_of(entry.path)
        for entry in inquiry.launched()
        for step in (entry.launch.steps if entry.launch else ())
        if step.path == str(inquiry.path) and step.location.line <= line <= step.location.end_line
    )
    what = f"starts {', '.join(started)}" if started else "is not seen to start any of the project's Python"
    yield f"{place_of(inquiry.path, None, line)} {what}."
