"""Comments that keep flake8, pylint and isort from objecting to a hoist, or undoing it."""

import re

from devlint.fixes.text.changes import Changes
from devlint.fixes.text.names import imported, is_import
from devlint.fixes.text.statements import Statement

_MAX_LINE = 79  # flake8's default. Formatters keep an import that is wrapped with a trailing comma.
_ISORT_SPLIT = re.compile(r"#\s*isort:\s*split")
_PYLINT_OFF = re.compile(r"^#\s*pylint:\s*disable\s*=.*\b(?:wrong-import-position|C0413|all)\b", re.MULTILINE)
_FILE_NOQA = re.compile(
    r"^#\s*flake8[:=]\s*noqa(?!:)|^#\s*flake8[:=]\s*noqa:.*\bE402\b", re.MULTILINE | re.IGNORECASE
)
_NOQA = re.compile(r"#\s*noqa(?::\s?(?P<codes>[A-Z]+[0-9]+(?:[,\s]+[A-Z]+[0-9]+)*))?", re.IGNORECASE)
_UNCONTINUED_END = re.compile(r"(?<!\\)\n")


def add_import_guards(changes: Changes, target: Statement, checkers: frozenset[str]) -> None:
    """Guard the imports from the top-level statement `target` on, which now follow a write."""
    document = changes.document
    later = [
        statement
        for statement in document.statements
        if statement.start >= target.start and is_import(document, statement) and not statement.scope
    ]
    if not later:
        return
    lines = []
    between = document.text[target.previous.end if target.previous else target.start : target.start]
    if "isort" in checkers and not _ISORT_SPLIT.search(between):
        lines.append("# isort: split")
    if "pylint" in checkers and not _PYLINT_OFF.search(document.text, 0, target.start):
        lines.append("# pylint: disable=wrong-import-position")
    changes.insert_lines(document.comment_top(target), lines)
    if "flake8" in checkers and not _FILE_NOQA.search(document.text):
        for statement in later:
            staying = [other for other in statement.line if not _is_leaving(changes, other)]
            if not statement.parent and staying[:1] == [statement]:
                _add_noqa(changes, statement)


def _is_leaving(changes: Changes, statement: Statement) -> bool:
    listed = changes.lists.get(statement.start)
    return statement in changes.removed or bool(listed and len(listed.removed) == len(listed.items))


def _add_noqa(changes: Changes, statement: Statement) -> None:
    """RUF100 goes with E402 because ruff allows these imports, and would delete the comment as unused."""
    document = changes.document
    found = _UNCONTINUED_END.search(document.masked, statement.start)
    end = found.start() if found else statement.end
    start = document.line_start(document.line_of(end))
    comment = "".join(document.comments(start, end))
    noqa = _NOQA.search(comment)
    codes = re.split(r"[,\s]+", noqa["codes"].upper()) if noqa and noqa["codes"] else []
    if noqa and (not codes or any("E402".startswith(code) for code in codes)):
        return
    missing = [code for code in ("E402", "RUF100") if code not in codes]
    lead = ", " if noqa else "  # noqa: "
    length = len(document.text[start:end].rstrip())
    if length + len(lead + ", ".join(missing)) > _MAX_LINE:
        if head := _wrap(changes, statement):
            end = statement.end + len(document.text[statement.end : end].rstrip())
            length = len(head) + end - statement.end
        if length + len(lead + ", ".join(missing)) > _MAX_LINE and "E501" not in codes:
            missing.insert(1, "E501")
    if noqa:
        changes.insert(document.line_end(end) - len(comment) + noqa.end(), lead + ", ".join(missing))
    else:
        changes.replace(
            start + len(document.text[start:end].rstrip()), document.line_end(end), lead + ", ".join(missing)
        )


def _wrap(changes: Changes, statement: Statement) -> str:
    """Give each name of a one-line from-import its own line, below the comment. Returns the first line."""
    document = changes.document
    code = document.code_of(statement)
    items = imported(document, statement)
    if not code.startswith("from") or "\n" in code or not items or len(statement.line) > 1:
        return ""
    if (
        statement.start in changes.lists
        or ";" in document.masked[statement.end : document.line_end(statement.end)]
    ):
        return ""
    head = items[0].text.partition(" import ")[0] + " import ("
    step = document.indent_step(statement)
    changes.replace(statement.start, statement.end, head)
    names = [f"{step}{item.text.partition(' import ')[2]}," for item in items]
    changes.insert(document.line_end(statement.end), "\n" + "\n".join([*names, ")"]), rank=1)
    return head
