"""The moves that working code needs, at the commits in repositories.tsv. The list is model-labelled.

A move is needed if a training or evaluation script raises a device error without it, on one GPU or with its
documented options. A repository gives the first five such moves among its first twelve candidates. Buffers
are rare, so it also gives up to two of its first five buffers.

Repositories alternate between two sets. The misses of both have been studied, so neither is unseen.
"""

import csv
from pathlib import Path
from typing import NamedTuple

PLACES = Path(__file__).with_name("places.tsv")


class Place(NamedTuple):
    repository: str
    path: str
    line: int
    column: int
    kind: str
    entry: str
    """The script that fails without the move."""
    set: str


def read_places(table: Path = PLACES) -> list[Place]:
    with table.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [Place(**row | {"line": int(row["line"]), "column": int(row["column"])}) for row in rows]
