"""Words of shell, places in shell text, and what the rules are told about them.

An unknown part of a word is one character of the two private planes of Unicode. Equal characters stand for
equal text, so `CUDA_VISIBLE_DEVICES=$1 python train.py --gpu $1` is seen to use one number twice.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from devlint.model.configs import Config, Setting
from devlint.model.entries import LaunchFormat, LaunchStep
from devlint.model.events import Event
from devlint.model.masks import Cards
from devlint.model.sites import Place, Site
from devlint.model.spans import Location, Span

FIRST_UNKNOWN, LAST_UNKNOWN = 0xF0000, 0x10FFFD
APPLICATION = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_].*")
"""As a server is told of one."""
UNKNOWN_PART = re.compile(f"([{chr(FIRST_UNKNOWN)}-{chr(LAST_UNKNOWN)}])")
_FLAG = re.compile(r"--?[A-Za-z]")


def is_known(word: str) -> bool:
    return word.isascii() or UNKNOWN_PART.search(word) is None


@dataclass(frozen=True)
class GivenWord:
    """The value of a setting that comes from the command line."""

    text: str


class CommandLine(NamedTuple):
    """The arguments that a launch line gives to a program."""

    words: tuple[str, ...]

    @property
    def is_open(self) -> bool:
        """Whether a file of arguments, or an unknown word, stands where it could hold any option."""
        return any(word.startswith(("@", "--flagfile")) for word in self.words) or any(
            not is_known(word.lstrip("-")[:1])
            and not (_FLAG.match(before) and "=" not in before and not word.startswith("-"))
            for before, word in zip(("", *self.words), self.words, strict=False)
        )

    @property
    def flags(self) -> list[str]:
        return [word.partition("=")[0] for word in self.words if _FLAG.match(word)]

    @property
    def settings(self) -> list[tuple[str, str]]:
        """The words of the form `name=value` that are no flags."""
        pairs = (word.partition("=") for word in self.words if not word.startswith("-"))
        return [(name, value) for name, equals, value in pairs if equals]

    @property
    def overrides(self) -> Config:
        """The same, as a configuration in which `a.b=1` is the setting `b` of the table `a`."""
        found: Config = {}
        for name, text in self.settings:
            *tables, last = name.lstrip("+~").split(".")
            table = found
            for key in tables:
                inner = table.get(key)
                table[key] = inner = inner if isinstance(inner, dict) else {}
                table = inner
            table[last] = Setting(GivenWord(text))
        return found

    def after(self, flags: Iterable[str]) -> list[str] | None:
        """The words between the last of these flags and the next flag. None if none of them is given."""
        wanted, found, is_taking = set(flags), None, False
        for word in self.words:
            flag, equals, value = word.partition("=")
            if flag in wanted:
                found, is_taking = [value] if equals else [], not equals
            elif _FLAG.match(word):
                is_taking = False
            elif is_taking and found is not None:
                found.append(word)
        return found

    def may_set(self, name: str) -> bool:
        """Whether any word could be about the option of this name, in any library's spelling."""
        wanted = name.rpartition(".")[2].replace("-", "_").lower()
        keys = (word.partition("=")[0] for word in self.words if not word.isalpha() or word.isupper())
        names = (re.split(r"[./]", key.lstrip("-+~"))[-1] for key in keys)
        spelled = {each.replace("-", "_").lower() for each in names}
        return self.is_open or not spelled.isdisjoint((wanted, f"no{wanted}", f"no_{wanted}"))


class ShellSpan(Span):
    """A stretch of shell text, in a launch file or inside Python. A fix edits it as plain text."""

    __slots__ = ()


@dataclass(frozen=True)
class _Excerpt:
    """What a site in shell text was parsed from: its statement alone."""

    path: Path
    label: str
    code: str
    at: Place
    shown: str
    cell: int | None
    lines_before: int

    def place(self, index: int) -> Place:
        return self.at

    def locate(self, span: Span) -> Location:
        first, last = span.line - self.lines_before, span.end_line - self.lines_before
        return Location(self.cell, first, span.column + 1, last, span.end_column + 1)

    def text(self, span: Span) -> str:
        return self.code if span == self.at.statement else self.shown


class ShellSite(Site):
    """Two are equal if they are the same stretch of text, however often it was read."""

    __slots__ = ("_is_literal",)

    def __init__(
        self,
        label: str,
        at: Place,
        text: str,
        statement: str,
        cell: int | None = None,
        lines_before: int = 0,
        is_literal: bool = False,
    ) -> None:
        self.piece, self.index = _Excerpt(at.span.path, label, statement, at, text, cell, lines_before), 0
        self._is_literal = is_literal

    @property
    def is_literal(self) -> bool:
        return self._is_literal

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShellSite) and self.piece == other.piece

    def __hash__(self) -> int:
        return hash(self.piece)


def step_at(site: Site, message: str) -> LaunchStep:
    return LaunchStep(str(site.path), site.piece.label, site.location, site.text, message)


def site_of(step: LaunchStep) -> Site:
    cell, line, column, end_line, end_column = step.location
    span = ShellSpan(Path(step.path), line, column - 1, end_line, end_column - 1)
    return ShellSite(step.label, Place(span, span, span), step.text, step.text, cell)


@dataclass(eq=False, kw_only=True)
class MaskNotPassed(Event):
    """The shell assigns a mask, and the Python that it then starts does not get it."""

    name: str
    form: Literal["plain", "local", "prefix", "array", "set"]
    launch: Site
    written: Site | None
    exported: str | None
    """What `written` would have to be, if that is plain."""


@dataclass(eq=False, kw_only=True)
class SetInOwnShell(Event):
    """A recipe's line or a `RUN` sets a device variable, and its shell ends before anything runs."""

    name: str
    format: LaunchFormat


@dataclass(eq=False, kw_only=True)
class MaskSplit(Event):
    """A space cuts a mask in the shell, as in `export CUDA_VISIBLE_DEVICES=0, 1`."""

    name: str
    text: str
    """The value with the words that fell off it."""
    value_site: Site | None
    is_prefix: bool
    """The shell takes the first of those words for the command."""


@dataclass(eq=False, kw_only=True)
class MaskInContainer(Event):
    """A known mask is set for a container, or by its program, and the container's cards are known.

    Or there are no `cards`, and the mask is the unknown value that also chooses them on the host.
    """

    mask: str
    cards: Cards
    value_site: Site | None


@dataclass(eq=False, kw_only=True)
class CardsAsked(Event):
    """A launcher or a library is asked for a number of cards, under a known mask."""

    asker: str
    """As a message begins: `torchrun starts 4 ranks`."""
    count: int
    mask: str
    setting: str
    """What the number is given as: `--nproc_per_node`."""
    starts_ranks: bool = False
    """The asker is torchrun, Lightning or the like, whose ranks a Slurm job has to match."""


class JobNumbers(NamedTuple):
    """Those of a Slurm job and of its launcher. None is not known."""

    launcher: str
    ranks: int | None
    """On each node."""
    names_cards: bool
    """That number is given as one of cards, so its ranks cannot share them."""
    machines: tuple[int, int] | None
    """The least and the most that it waits for."""
    tasks_per_node: int | None
    """Those that start it on the same cards."""
    cards: int | None
    started: int | None
    """How often the whole job starts it."""
    nodes: int | None
    is_under_srun: bool


@dataclass(eq=False, kw_only=True)
class LauncherInJob(Event):
    """A Slurm job runs torchrun, or another launcher of one node's ranks."""

    numbers: JobNumbers
