"""Choose the pieces of a program, from a seed."""

from dataclasses import dataclass
from random import Random

from tests.behaviour.differential.assembly import Piece, groups

# A recipe takes one piece from each group. It holds one risk at most, since a risk that devlint sees would
# hide one that it misses. The first recipe of a family holds none.
RECIPES = {
    "hoist": (
        "script write",
        "script write passed",
        "script write on-the-way carrier reader",
        "script write on-the-way reader carrier",
        "script constant",
    ),
    "spelling": ("plain dormant", "plain relied-on"),
}


@dataclass(frozen=True)
class Program:
    needed: tuple[Piece, ...]
    padding: tuple[Piece, ...]

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return self.padding + self.needed


def generate(family: str, seed: int) -> Program:
    """Successive seeds take the recipes in turn, and each piece of a recipe's last group in turn."""
    random = Random(f"{family} {seed}")
    turn, index = divmod(seed, len(RECIPES[family]))
    *others, last = (groups()[name] for name in RECIPES[family][index].split())
    shuffled = Random(f"{family} {index}").sample(last, len(last))
    needed = (*map(random.choice, others), shuffled[turn % len(last)])
    harmless = groups()["harmless"] + groups().get(f"harmless-{family}", [])
    count = random.choice((0, 0, 1, 2) if index else (0, 1, 2, 3, 4))
    return Program(needed, tuple(random.sample(harmless, count)))
