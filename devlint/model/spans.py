"""Places in a file, as the engine counts them."""

from pathlib import Path
from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of a source's text.

    Lines count from 1 and run on through a notebook's code cells. Columns count characters from 0, and the
    end is exclusive, as in libcst. `Source.locate` turns a span into what the user sees.
    """

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int


class Location(NamedTuple):
    """A stretch of a file as the user sees it: cells, lines and columns all count from 1."""

    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
