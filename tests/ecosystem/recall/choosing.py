"""Draw the trials of each kind from a project's scripts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from tests.ecosystem.recall import chains, glue
from tests.ecosystem.recall.scripts import Script
from tests.ecosystem.recall.trials import Trial

KINDS = {
    "import": (chains.in_imports,),
    "call": (chains.in_calls,),
    "method": (chains.in_methods, glue.in_methods),
    "callback": (glue.in_callbacks,),
    "loader": (glue.in_real_datasets, glue.in_new_datasets),
}


def draw(kind: str, scripts: Sequence[Script], random: Random) -> Iterator[Trial]:
    """Scripts take turns, and so do the ways to plant a kind, so that no large one has all the trials."""
    shuffled = random.sample(scripts, len(scripts))

    def planted(plant: Callable[[Script, Random], Iterator[Trial]]) -> Iterator[Trial]:
        return _in_turn(plant(script, random) for script in shuffled if script.is_usable)

    return _in_turn(map(planted, KINDS[kind]))


def _in_turn(sources: Iterable[Iterator[Trial]]) -> Iterator[Trial]:
    """A source is made only when its first turn comes, since that parses all that a script imports."""
    new, waiting = iter(sources), deque[Iterator[Trial]]()
    while source := next(new, None) or (waiting and waiting.popleft()):
        if trial := next(source, None):
            waiting.append(source)
            yield trial
