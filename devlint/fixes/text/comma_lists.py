"""Drop and add items of a comma-separated list, keeping its layout and its comments."""

import re

from devlint.fixes.text.changes import Changes, CommaList, Item
from devlint.fixes.text.document import Document
from devlint.fixes.text.refusal import CannotFix

_COMMA = re.compile(r"[\s#\\]*,")


def item_at(document: Document, start: int, end: int) -> Item:
    comma = _COMMA.match(document.masked, end)
    return Item(start, end, comma.end() - 1 if comma else None)


def finish_list(changes: Changes, listed: CommaList) -> None:
    _check_labels(listed)
    items, removed, added = listed.items, set(listed.removed), listed.added
    if added and len(items) - 1 in removed and not changes.document.comments(*items[-1][:2]):
        changes.replace(items[-1].start, items[-1].end, ", ".join(added))
        removed.remove(len(items) - 1)
        added = []
    kept = [index for index in range(len(items)) if index not in removed]
    if not kept and not added and listed.statement:
        changes.removed.setdefault(listed.statement, False)
        return
    if added and kept:
        append_after(changes, items[kept[-1]], added)
    elif added:
        changes.insert(listed.opening, ", ".join(added))
    if kept and len(items) - 1 in removed:
        tail = items[kept[-1]].end, items[-1].end
        on_own_line = items[-1].comma and changes.document.begins_line(items[-1].start)
        if not on_own_line and not changes.document.comments(*tail):
            changes.replace(*tail, "")
            removed = {index for index in removed if index < kept[-1]}
    for index in sorted(removed):
        _remove(changes, items[index])


def append_after(changes: Changes, item: Item, texts: list[str]) -> None:
    """Where each item has a line of its own, the new ones get theirs."""
    document = changes.document
    rest_start = item.end if item.comma is None else item.comma + 1
    rest = document.masked[rest_start : document.line_end(rest_start)]
    indent = document.indent_at(item.start)
    if not document.begins_line(item.start) or item.comma is None or rest.strip(" \t#"):
        changes.insert(item.end, "".join(f", {text}" for text in texts), rank=1)
    else:
        changes.insert(document.line_end(rest_start), "".join(f"\n{indent}{text}," for text in texts))


def _remove(changes: Changes, item: Item) -> None:
    document = changes.document
    end = item.end if item.comma is None else item.comma + 1
    line_end = document.line_end(end)
    end = line_end - len(document.text[end:line_end].lstrip())
    comments = document.comments(item.start, end)
    if not comments and document.begins_line(item.start) and document.text[end] == "\n":
        changes.replace(document.line_start(document.line_of(item.start)), end + 1, "")
    else:
        indent = document.indent_at(item.start)
        changes.replace(item.start, end, "".join(f"{comment}\n{indent}" for comment in comments))


def _check_labels(listed: CommaList) -> None:
    keywords: set[str] = set()
    for index, label in enumerate(listed.labels):
        if index in listed.removed or label in ("*", "**"):
            continue
        if label is None and keywords:
            raise CannotFix("a positional argument would follow a keyword argument")
        if label in keywords:
            raise CannotFix(f"the call would pass `{label}` twice")
        if label:
            keywords.add(label)
