"""Build intents from snippets of code, and apply them."""

import json
from pathlib import Path
from textwrap import dedent

from devlint.fixes import plan_edits
from devlint.model.spans import Span
from devlint.sources.text.source import load_source


class File:
    def __init__(self, text, name="train.py"):
        self.data = text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
        self.path = Path("/project", name)
        self.source = load_source(self.path, self.data)

    def at(self, snippet, occurrence=0):
        """The span of a snippet of the code that is analysed."""
        code, start = self.source.code, -1
        for _ in range(occurrence + 1):
            start = code.index(snippet, start + 1)
        points = [
            (code.count("\n", 0, n) + 1, n - code.rfind("\n", 0, n) - 1)
            for n in (start, start + len(snippet))
        ]
        return Span(self.path, *points[0], *points[1])

    def fixed_bytes(self, *intents, checkers=()):
        return self.source.edited(plan_edits(intents, lambda _: self.source, frozenset(checkers), self.path))

    def fixed(self, *intents, checkers=()):
        data = self.fixed_bytes(*intents, checkers=checkers)
        if self.source.is_notebook:
            return ["".join(cell["source"]) for cell in json.loads(data)["cells"]]
        return data.decode()


def notebook(*cells):
    body = [{"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": []} for cell in cells]
    return File(json.dumps({"cells": body, "nbformat": 4}, indent=1).encode(), "study.ipynb")


def text(block):
    return dedent(block).lstrip("\n")
