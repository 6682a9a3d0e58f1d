"""Read the options of a launcher."""

import posixpath
import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from devlint.model.configs import Config, Setting
from devlint.model.entries import SCRIPT_SUFFIXES
from devlint.model.facts import ProgramFact
from devlint.model.shell import is_known

SHELLS = ("bash", "sh", "dash", "zsh")


class Options(NamedTuple):
    given: list[tuple[str, str]]
    """Each flag as it was written, with its value."""
    rest: list[str]
    is_open: bool = False
    """An unknown word may hold any of them."""
    has_wrapper: bool = False
    """A command that is not known stands between them and the rest."""

    def last(self, flags: Container[str]) -> tuple[str, str] | None:
        return next((each for each in reversed(self.given) if _spelling(each[0]) in flags), None)

    def values(self, flags: Container[str]) -> list[str]:
        return [value for flag, value in self.given if _spelling(flag) in flags]


def _spelling(flag: str) -> str:
    return flag.replace("_", "-")


def command_name(word: str) -> str:
    """Without its folder, or the release in `python3.11`."""
    return re.sub(r"(?<=[a-z])[23](?:\.[0-9]+)?$", "", posixpath.basename(word))


def read_options(fact: ProgramFact, words: Sequence[str], programs: Container[str]) -> Options:
    """A flag that the fact does not list takes the next word, unless that is plainly what is to be run."""
    given, is_open, has_wrapper, at = [], False, False, 0
    switches = (*fact.switches, *fact.module, *fact.command, *fact.other_work)
    while at < len(words):
        word, after = words[at], words[at + 1] if words[at + 1 :] else "-"
        at += 1
        flag, equals, value = word.partition("=")
        if word.startswith("-"):
            is_open |= not is_known(flag)
            if attached := re.fullmatch(r"(-[A-Za-z])([0-9][0-9-]*)", word):
                flag, value = attached[1], attached[2]
            elif not equals and _spelling(flag) not in switches and word != "--":
                is_operand = after.startswith("-") or is_program(after, programs)
                has_others = fact.starts_ranks or fact.runs != "script" or not fact.valued
                if _spelling(flag) in fact.valued or (has_others and not is_operand):
                    value, at = after, at + 1
            given += _respelled(fact, flag, value)
            if _spelling(flag) in fact.other_work or (flag in fact.module and not fact.starts_ranks):
                break
        elif len(word) == 1 and not is_known(word) and (fact.starts_ranks or fact.slurm):
            is_open = True
        elif fact.runs == "command" and not is_program(word, programs) and (given or word[:1].isdigit()):
            is_open |= not is_known(word)  # The second value of a flag, or the time in `timeout 1h`.
            if given and not fact.starts_ranks and not word[:1].isdigit():
                return Options(given, list(words[at - 1 :]), is_open)
            has_wrapper = True
        else:
            return Options(given, list(words[at - 1 :]), is_open, has_wrapper)
    return Options(given, list(words[at:]), is_open)


def with_settings(fact: ProgramFact, options: Options, settings: Config) -> Options:
    """Each key of the launcher's file stands for its flag, unless the line gives that."""
    stated = [
        pair
        for key, entry in settings.items()
        if isinstance(entry, Setting) and isinstance(entry.value, (str, int)) and entry.value is not False
        for pair in _respelled(fact, f"--{key}", str(entry.value))
    ]
    given = [each for each in options.given if _spelling(each[0]) not in fact.settings_file]
    return options._replace(given=[*stated, *given])


def _respelled(fact: ProgramFact, flag: str, value: str) -> list[tuple[str, str]]:
    for pattern, replacement in fact.respell:
        if found := re.fullmatch(pattern, f"{_spelling(flag)} {value}".rstrip()):
            flag, _, value = found.expand(replacement).partition(" ")
            return [(flag, value)] if flag else []
    return [(flag, value)]


def is_program(word: str, programs: Container[str]) -> bool:
    name = command_name(word)
    return word.endswith((".py", *SCRIPT_SUFFIXES)) or name in (*SHELLS, "env") or name in programs
