"""Choose which launch lines to walk. Of many like lines, the first stands for the rest."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Literal

from devlint.facts.catalog import Catalog
from devlint.model.cuts import Cut
from devlint.model.entries import Entry, Launch
from devlint.model.masks import MASK, mask_within, visible_cards
from devlint.model.shell import APPLICATION, CommandLine, is_known
from devlint.pipeline.disk import Disk
from devlint.pipeline.records import Job, Outcome
from devlint.pipeline.survey.import_graph import ImportGraph
from devlint.sources.text.unreadable import UnreadableFile

_MOST_WALKS = 32
"""For one script."""
_COMPARED = re.compile(
    r"[=!cis](?:(?<=[=!])=|(?<=\bc)ase|(?<=\bi)n|(?<=s)with)"  # A set to begin with is four times quicker.
    r"""\s*([\[({][^\[\](){}]*|["'][\w.-]+["'])"""
)
_COMPARED_NUMBER = re.compile(r"\.(\w+)\s*(?:[=!]=|\bin\b)\s*[\[({]?([0-9][0-9, ]*)")
_KEY = re.compile(r"""["']([A-Za-z][\w.-]*)["']\s*:""")
_QUOTED = re.compile(r"""["']([\w.-]+)["']""")
_PLAIN_NAME = re.compile(r"[A-Za-z]+(?::[0-9]+)?")
_SETTINGS = (".yaml", ".yml", ".json", ".toml", ".py")


def outermost(outcomes: Mapping[Job, Outcome]) -> dict[Job, Outcome]:
    """A launch file that another runs or reads is judged there, with what it is given."""
    inner = {path for job, outcome in outcomes.items() for path, _ in outcome.visited if path != job.path}
    found = {job: outcome for job, outcome in outcomes.items() if job.path not in inner}
    covered = {path for outcome in found.values() for path, _ in outcome.visited}
    return found | {job: outcome for job, outcome in outcomes.items() if job.path not in covered}


def read_with(paths: Set[str], outcomes: Mapping[Job, Outcome]) -> set[str]:
    """The launch files that are read together with any of these, and so may take values from them."""
    groups = ({path for path, _ in outcome.visited} for outcome in outcomes.values())
    return {path for group in groups if not group.isdisjoint(paths) for path in group}


def usual_launches(entries: Iterable[Entry], catalog: Catalog) -> dict[str, Launch]:
    """For each script that a launcher of ranks runs: what all those lines say about it."""
    by_script = defaultdict(list)
    by_hand = {}
    for entry in entries:
        if entry.launch and entry.launch.asked_at:
            by_script[entry.path].append(entry.launch)
        elif entry.launch and MASK in dict(entry.environment):  # Each such line may start one rank.
            by_hand[entry.path] = Launch(machines="unknown")
    return by_hand | {path: _agreed(found, catalog) for path, found in by_script.items()}


def _agreed(launches: list[Launch], catalog: Catalog) -> Launch:
    ranks = launches[0].ranks if len({each.ranks for each in launches}) == 1 else None
    variables = {name for each in launches for name in each.local_rank_variables}
    return Launch(
        launches[0].launcher,
        ranks,
        _machines(launches),
        any(each.has_own_masks for each in launches),
        local_rank_variables=tuple(sorted(variables)),
        lacks_variable=all(each.lacks_variable for each in launches),
        lacks_argument=all(each.lacks_argument for each in launches),
        is_sharded=all(
            each.is_sharded or (each.steps and catalog.has_word("sharded", each.steps[-1].text))
            for each in launches
        ),
    )


def _machines(launches: list[Launch]) -> Literal["one", "several", "unknown"]:
    said = {each.machines for each in launches}
    return "several" if "several" in said else "one" if said == {"one"} else "unknown"


class LikeLines:
    def __init__(self, catalog: Catalog, disk: Disk, graph: ImportGraph, *, is_thorough: bool) -> None:
        self._catalog, self._disk, self._graph = catalog, disk, graph
        self._is_thorough = is_thorough
        self._compared: dict[str, set[str]] = {}
        self._told_apart: dict[str, set[str]] = {}

    def chosen(self, entries: Iterable[Entry]) -> tuple[list[Entry], dict[Entry, Cut]]:
        """The lines to walk, and the first of each script for which there is no room.

        A line that says nothing about devices is left to its script's own entry point.
        """
        found: dict[Hashable, Entry] = {}
        dropped: dict[str, Entry] = {}
        walks: Counter[str] = Counter()
        for entry in entries:
            if (devices := self._about_devices(entry)) is None:
                continue
            key = devices, None if _telling_mask(entry) is None else self._about_work(entry)
            if key in found:
                continue
            if self._is_thorough or walks[entry.path] < _MOST_WALKS or _asks_too_much(entry):
                found[key] = entry
                walks[entry.path] += 1
            else:
                dropped.setdefault(entry.path, entry)
        return list(found.values()), {entry: _no_room(entry) for entry in dropped.values()}

    def _about_devices(self, entry: Entry) -> Hashable:
        """Of a mask only its length counts, and of a number only whether the mask has such a card."""
        environment, line = dict(entry.environment), CommandLine(entry.argv or ())
        mask = _telling_mask(entry)
        environment.pop(MASK, None)
        cards = len(visible_cards(mask)) if mask is not None and is_known(mask) else None
        named = [*environment.items(), *line.settings]
        named += ((flag, " ".join(line.after([flag]) or ())) for flag in line.flags)
        named += ((word, word) for word in line.words if _PLAIN_NAME.fullmatch(word))  # As in `-d gpu`.
        operands = takewhile(lambda word: not word.startswith("-"), line.words)
        named += (("card", word) for word in operands if word == mask)
        told = frozenset(
            (name, text if self._readers(name) else _clamped(text, cards or 2))
            for name, text in named
            if self._catalog.has_word("launch_option", name) or self._catalog.variable(name)
            if not (readers := self._readers(name)) or not readers.isdisjoint(self._graph.libraries)
            if mask is not None or (text and is_known(text) and not self._is_amount(name))
        )
        launch = entry.launch or Launch()
        server = self._catalog.programs.get(launch.launcher) if entry.kind == "served" else None
        forks = server is not None and (
            server.loads_early is None
            or line.is_open
            or any(each in line.flags for each in server.loads_early)
        )
        if not forks and not told and (mask is None or not mask.strip()):
            return None
        how = launch._replace(ranks=min(launch.ranks or 0, 2), steps=(), asked_at=None)
        own_line = launch.asked_at if _asks_too_much(entry) else None
        return (
            entry.path,
            entry.kind,
            mask is None,
            cards,
            told,
            how,
            own_line,
            entry.argv if forks else server and tuple(filter(APPLICATION.fullmatch, line.words)),
        )

    def _readers(self, name: str) -> set[str]:
        """The libraries that compare a scheduler's variable with more than the mask."""
        return {module for fact in self._catalog.variable(name) for module in fact.read_by}

    def _is_amount(self, name: str) -> bool:
        """Without a mask to compare it with, an amount shows no fault."""
        return self._catalog.has_word("amount", name)

    def _about_work(self, entry: Entry) -> Hashable:
        """Switches, files of settings, and the words that the program tells apart."""
        line, telling = CommandLine(entry.argv or ()), self._telling_words(entry.path)
        values = (word.rpartition("=")[2] for word in line.words)
        given = ((flag.lstrip("-").replace("-", "_"), line.after([flag]) or []) for flag in line.flags)
        options = (f"{name}={words[0]}" if words else f"--{name}" for name, words in given)
        return frozenset(each for each in options if each in telling or each.startswith("--")), frozenset(
            each for each in values if each in telling or os.path.splitext(each)[1] in _SETTINGS
        )

    def _telling_words(self, script: str) -> set[str]:
        """The keys of the script's tables, and what it or a module behind it compares something with."""
        if script not in self._told_apart:
            found = set(_KEY.findall(self._text(script)))
            for path in self._graph.reached_from(script):
                found |= self._compared_in(path)
            self._told_apart[script] = found
        return self._told_apart[script]

    def _compared_in(self, path: str) -> set[str]:
        """A number goes with the name of its option, as in `stage=2`."""
        if path not in self._compared:
            text = self._text(path)
            self._compared[path] = set(_QUOTED.findall(" ".join(_COMPARED.findall(text)))).union(
                f"{name}={number}"
                for name, numbers in _COMPARED_NUMBER.findall(text)
                for number in re.findall("[0-9]+", numbers)
            )
        return self._compared[path]

    def _text(self, path: str) -> str:
        with suppress(UnreadableFile):
            return self._disk.consult(path).decode(errors="replace")
        return ""


def _clamped(text: str, most: int) -> str:
    return re.sub(r"[0-9]{1,9}", lambda number: str(min(int(number[0]), most)), text)


def _no_room(entry: Entry) -> Cut:
    reason = f"more than {_MOST_WALKS} different launch lines run it"
    if entry.launch is None or not entry.launch.steps:
        return Cut(Path(entry.path), None, 1, reason, is_budget=True)
    step = entry.launch.steps[-1]
    return Cut(Path(step.path), step.location.cell, step.location.line, reason, is_budget=True)


def _mask(entry: Entry) -> str | None:
    return mask_within(dict(entry.environment).get(MASK), entry.launch.cards if entry.launch else ())


def _telling_mask(entry: Entry) -> str | None:
    """An unknown mask shows nothing, unless an argument has the same value."""
    mask = _mask(entry)
    return mask if mask is None or is_known(mask) or any(mask in word for word in entry.argv or ()) else None


def _asks_too_much(entry: Entry) -> bool:
    """Such a line may get a finding of its own."""
    mask = _mask(entry) or ""
    return is_known(mask) and 0 < len(visible_cards(mask)) < ((entry.launch and entry.launch.ranks) or 0)
