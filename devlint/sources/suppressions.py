"""Read `# noqa` and `# devlint: ignore` comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from devlint.model.findings import Finding
from devlint.model.spans import Span
from devlint.sources.lexing import strings_and_comments
from devlint.sources.magics import split_comment
from devlint.sources.source import Source

_DIRECTIVE = re.compile(
    r"#\s*(?:(?P<noqa>noqa)\b(?:\s*:\s*(?P<codes>[A-Z]+[0-9]+\b(?:[,\s]+[A-Z]+[0-9]+\b)*))?"
    r"|devlint\s*:\s*ignore(?P<file>-file)?(?:\s*\[(?P<rules>[^\]#]*)\]|(?![\w-]|\s*\[)))",
    re.IGNORECASE,
)


class Selector(NamedTuple):
    """A rule's code, a prefix of codes or a rule's name, as written."""

    text: str
    column: int

    def matches(self, code: str, name: str) -> bool:
        return code.startswith(self.text.upper()) or name == self.text


@dataclass(frozen=True)
class Suppression:
    span: Span
    """From the `#` to the last code or the closing bracket."""
    selectors: tuple[Selector, ...] | None
    """None if it covers every rule."""
    is_noqa: bool
    covers: tuple[int | None, int, int] | None
    """The cell and the first and last line that it applies to; None for the whole file."""

    def reaches(self, finding: Finding) -> bool:
        if self.covers is None:
            return True
        cell, first, last = self.covers
        extents = (finding.statement_lines, (finding.line, finding.line))
        return cell == finding.cell and any(start <= last and first <= end for start, end in extents)

    def suppresses(self, finding: Finding) -> bool:
        return self.reaches(finding) and (
            self.selectors is None or any(each.matches(finding.code, finding.name) for each in self.selectors)
        )


class LineEnds(NamedTuple):
    """How the lines of a source end. They are numbered as in a `Span`."""

    comments: dict[int, int]
    """The column at which a line's comment starts."""
    in_string: set[int]


def line_ends(source: Source) -> LineEnds:
    code = source.code.split("\n")
    found = LineEnds({}, set())
    for first, last in source.blocks:
        text = "\n".join(code[first - 1 : last])
        line, counted = first, 0
        for start, end in strings_and_comments(text):
            line, counted = line + text.count("\n", counted, start), start
            if text[start] == "#":
                found.comments[line] = start - text.rfind("\n", 0, start) - 1
            else:
                found.in_string.update(range(line, line + text.count("\n", start, end)))
    for line in source.magic_lines - found.in_string:
        found.comments.pop(line, None)
        if comment := split_comment(source.lines[line - 1])[1].lstrip():
            found.comments[line] = len(source.lines[line - 1]) - len(comment)
    return found


def read_suppressions(source: Source) -> list[Suppression]:
    comments = sorted(line_ends(source).comments.items())
    return [found for line, column in comments for found in _in_comment(source, line, column)]


def _in_comment(source: Source, line: int, column: int) -> Iterator[Suppression]:
    text = source.lines[line - 1]
    for directive in _DIRECTIVE.finditer(text, column):
        span = Span(source.path, line, directive.start(), line, directive.end())
        group = "rules" if directive["codes"] is None else "codes"
        selectors = None
        if directive[group] is not None:
            words = re.finditer(r"[^,\s]+", directive[group])
            selectors = tuple(Selector(word[0], directive.start(group) + word.start()) for word in words)
        place = source.locate(span)
        # `%env` takes a comment for part of the value, so a magic's suppression may stand on the line above.
        above_magic = not text[:column].strip() and source.magic_end(line + 1) is not None
        covers = None if directive["file"] else (place.cell, place.line, place.line + above_magic)
        yield Suppression(span, selectors, bool(directive["noqa"]), covers)
