"""A planted fault, as the lines that are added to a project."""

import ast
from pathlib import Path
from typing import NamedTuple

from tests.ecosystem.recall import reading

START = "import torch as _planted_torch; _planted_torch.cuda.init()  # planted cause"
USE = "import torch as _planted_torch; _planted_torch.ones(1).cuda()  # planted cause"
# The device is used after the write, so that the write cannot be meant for a child.
WRITE = (
    "import os as _planted_os, torch as _planted_torch; "
    '_planted_os.environ["CUDA_VISIBLE_DEVICES"] = "7"; _planted_torch.ones(1).cuda()  # planted site'
)


class Insertion(NamedTuple):
    path: Path
    after: int
    """How many of the file's lines come before it."""
    text: str


class Place(NamedTuple):
    path: Path
    line: int


class Trial(NamedTuple):
    code: str
    """Of the rule that must report the site."""
    insertions: tuple[Insertion, ...]

    def texts(self) -> dict[Path, str]:
        """The changed files. Insertions at one place keep their order."""
        lines = {each.path: reading.text(each.path).split("\n") for each in self.insertions}
        in_order = sorted(self.insertions, key=lambda each: each.after)
        for path, after, text in reversed(in_order):
            lines[path].insert(after, text)
        return {path: "\n".join(each) + "\n" for path, each in lines.items()}

    def place(self, mark: str) -> Place:
        """Where the `cause` or the `site` comes to be."""
        return next(
            Place(path, number)
            for path, text in self.texts().items()
            for number, line in enumerate(text.split("\n"), 1)
            if line.endswith(f"# planted {mark}")
        )


def at_end(path: Path, text: str) -> Insertion:
    return Insertion(path, reading.text(path).count("\n") + 1, text)


def before(path: Path, statement: ast.stmt, line: str) -> Insertion | None:
    """None unless the statement begins its line."""
    indent = reading.text(path).split("\n")[statement.lineno - 1][: statement.col_offset]
    if indent.strip() or getattr(statement, "decorator_list", None):
        return None
    return Insertion(path, statement.lineno - 1, indent + line)


def after(path: Path, statement: ast.stmt, line: str) -> Insertion | None:
    """None unless the statement has its lines to itself."""
    rest = reading.text(path).split("\n")[statement.end_lineno - 1].encode()[statement.end_col_offset :]
    insertion = None if rest.lstrip().startswith(b";") else before(path, statement, line)
    return insertion and insertion._replace(after=statement.end_lineno)
