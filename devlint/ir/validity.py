"""Whether a file parses."""

from itertools import pairwise

from devlint.ir.outline import Outline
from devlint.ir.with_ast.parser import is_plainly_valid
from devlint.model.spans import Span
from devlint.sources.text.source import Source
from devlint.sources.text.unreadable import UnreadableFile


def first_fault(source: Source) -> UnreadableFile | None:
    lines = source.code.split("\n")
    for first, last in source.blocks:
        code = "\n".join(lines[first - 1 : last]) + "\n"
        if is_plainly_valid(code):
            continue
        from devlint.ir.with_libcst.parser import syntax_fault

        if fault := syntax_fault(code):
            line = min(first + fault.line - 1, last)
            span = Span(source.path, line, fault.column, line, fault.column + 1)
            return UnreadableFile(fault.cause, source.locate(span))
    return None


def has_valid_statements(outline: Outline, valid_before: Outline | None) -> bool:
    """True if each top-level statement parses by itself, or stands unchanged in a valid earlier text."""
    texts = _statement_texts(outline)
    known = valid_before and _statement_texts(valid_before)
    return texts is not None and all(map(is_plainly_valid, texts - (known or set())))


def _statement_texts(outline: Outline) -> set[str] | None:
    """Together they are the whole text. None where the outline is unsure."""
    if not all(outline.is_sure(*block) for block in outline.blocks):
        return None
    texts = set()
    for start, end in outline.blocks:
        cuts = {start, end, *(statement.start for statement in outline.statements(start, end))}
        texts |= {outline.code[first:last] for first, last in pairwise(sorted(cuts))}
    return texts
