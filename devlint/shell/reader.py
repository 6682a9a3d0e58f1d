"""Read one launch file, or one command that Python hands to a shell."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from devlint.model.shell import FIRST_UNKNOWN, UNKNOWN_PART
from devlint.shell import jobs
from devlint.shell.interpreter import Shell
from devlint.shell.records import Reading, Surroundings
from devlint.shell.script import Script
from devlint.shell.state import State, TooLong, TooManyUnknowns, Unknowns, Variable

_REASONS: dict[type, str] = {
    TooLong: "the budget of shell statements ran out",
    TooManyUnknowns: "this shell has too many unknown values",
    RecursionError: "this shell is nested too deep",
}


def read(
    script: Script,
    around: Surroundings,
    folders: Sequence[Path],
    environment: Mapping[str, str | Variable],
    into: Reading | None = None,
    run: Callable[[Shell], None] | None = None,
) -> Reading:
    """Once as it runs with its defaults and, if it has any, again with unknown values in their place.

    `into` gathers what the several scripts of one file do, each in a shell of its own. `run` follows a
    script that is not shell.
    """
    reading = into or Reading()
    earlier, reading.lost = reading.lost, {}
    given = {
        name: Variable(each, True) if isinstance(each, str) else each for name, each in environment.items()
    }
    marks = UNKNOWN_PART.findall(script.code + "".join(str(each.content) for each in given.values()))
    unknowns = Unknowns(max((ord(each) + 1 - FIRST_UNKNOWN for each in marks), default=0))
    for takes_defaults in (True, False):
        state = State(folders=tuple(folders))
        shell = Shell(script, state, around, reading, unknowns, takes_defaults=takes_defaults)
        for name, variable in given.items():
            shell.put(name, variable)
        try:
            if script.job and script.embedded is None:
                jobs.begin(shell, script.job)
            end = shell.attempt(state, partial(run, shell) if run else partial(shell.enter, script))
            if end and script.path and not reading.starts:  # It is meant for `source`.
                shell.note_passed()
            elif end and script.embedded is not None:
                shell.note_unused()
        except (TooLong, TooManyUnknowns, RecursionError) as error:
            shell.give_up(shell.place, _REASONS[type(error)], is_budget=isinstance(error, TooLong))
            reading.lost.clear()
            break
        reading.lost = {
            each: lost
            for each, lost in reading.lost.items()
            if each not in shell.used and each.name not in shell.exported
        }
        if not shell.took_default:
            break
    reading.lost = earlier | reading.lost
    return reading
