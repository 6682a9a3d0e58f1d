"""Count the statements that the two analyses run. Unlike time, a count is the same on every machine."""

from collections import Counter
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import devlint
from devlint.summaries.python import statements
from devlint.walk.core.walker import Walker


class Steps(NamedTuple):
    walked: int
    summarised: int


def count_steps(folder: Path) -> Steps:
    """Of a cold run that works out no fix."""
    counts = Counter[str]()

    def counting(name: str, run: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
        def counted(state: object, block: Sized) -> None:
            counts[name] += len(block)
            run(state, block)

        return counted

    with (
        mock.patch.object(Walker, "execute", counting("walked", Walker.execute)),
        mock.patch.object(statements, "run", counting("summarised", statements.run)),
    ):
        devlint.lint(folder, devlint.Settings(isolated=True, no_cache=True, jobs=1), fixes=False)
    return Steps(counts["walked"], counts["summarised"])
