"""Read shell text for a walk. Only this file and those that it imports need tree-sitter."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.facts.near_misses import near_miss
from devlint.model.entries import Entry, Launch, LaunchFormat, may_start_anywhere
from devlint.model.events import EnvWrite
from devlint.model.masks import MASK, JobMask
from devlint.model.shell import (
    FIRST_UNKNOWN,
    UNKNOWN_PART,
    CardsAsked,
    LauncherInJob,
    MaskInContainer,
    MaskNotPassed,
    MaskSplit,
    SetInOwnShell,
    is_known,
    step_at,
)
from devlint.model.sites import Site, Step
from devlint.model.values import Shape
from devlint.shell import paths, reader
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Contained, Lost, Reading, Start, Surroundings
from devlint.shell.script import Extent, Script
from devlint.shell.state import Assignment
from devlint.walk.launches.command_line import Launched
from devlint.walk.launches.places import Places

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_READERS: dict[LaunchFormat, str] = {
    "dockerfile": "devlint.containers.dockerfile",
    "make": "devlint.make.running",
    "yaml": "devlint.containers.manifests",
}
"""The module for each format, with `read(file: Embedded, around: Surroundings) -> Reading`."""
_MAY_MATTER = re.compile(r"(?i)\.(?:py|sh)\b|python|\s-m\s|cuda|visible")
"""Most commands that Python puts together only move files, and many are not whole until they run."""
_ASKS_SLURM = "asks Slurm for the cards"
_WELL_FORMED = re.compile(r"-1|[0-9]+(?:, ?[0-9]+)*|(?:GPU|MIG)-\S+|")


def read_file(w: "Walker", path: Path) -> None:
    around = _surroundings(w)
    if (file := around.read_as(path, format := w.files.launch_format(path))) is None:
        return
    if may_start_anywhere(file.text.encode(errors="replace")):
        around = around._replace(files_named=cache(partial(_files_named, w)))
    if format == "shell":
        reading = reader.read(Script(file.text, path), around, paths.first_folders(path, around.root), {})
    else:
        reading = import_module(_READERS[format]).read(file, around)
    _report(w, reading, None)


def read_command(
    w: "Walker", text: str, call: Site, folders: Sequence[Path], environment: Mapping[str, str]
) -> Reading:
    reading = reader.read(Script(text), _surroundings(w), folders, environment)
    if w.mode.is_reported and not w.mode.on_other_machine:
        _report(w, reading, call)
    return reading


def _surroundings(w: "Walker") -> Surroundings:
    def read(path: Path, format: LaunchFormat = "shell") -> str | None:
        text = w.files.launch_file(path, format)
        if text is not None:
            w.visit(path, ())
        return text

    def read_as(path: Path, format: LaunchFormat) -> Embedded | None:
        text = read(path, format)
        return None if text is None else Embedded.whole(path, text)

    def consult(path: Path, format: LaunchFormat) -> Embedded | None:
        text = w.files.launch_file(path, format)
        return None if text is None else Embedded.whole(path, text)

    project, read_settings = w.host.project, partial(w.files.config, syntax="yaml")
    return Surroundings(
        w.catalog,
        project.root,
        read,
        w.files.is_file,
        project.thorough,
        read_settings,
        w.files.text,
        read_as,
        partial(w.files.config, syntax="env"),
        _run_docker,
        _run_make,
        consult,
        w.files.names_in,
        {name: each for each in project.console_scripts for name in each.names},
    )


def _files_named(w: "Walker", name: str) -> list[Path]:
    return [each for each in w.host.project.files if each.name == name]


def _run_docker(shell: Shell, words: list[str], at: Extent) -> None:
    from devlint.containers import commands  # Few scripts need it.

    commands.run(shell, words, at)


def _run_make(shell: Shell, words: list[str], at: Extent) -> None:
    from devlint.make import running

    running.run_command(shell, words, at)


def _report(w: "Walker", reading: Reading, call: Site | None) -> None:
    places = Places(w, call)
    for reason, (at, is_budget) in reading.gaps.items():
        if call is None or at.script.path or _MAY_MATTER.search(at.script.code):
            w.give_up(places.shown(at, at), reason, is_budget=is_budget)
    values: dict[Assignment, list[str]] = {each: [] for each in reading.assigned}
    for assignment, value in reading.passed:
        values[assignment].append(value)
    names = frozenset(each.name for each in values if each.name in w.catalog.variable_names)
    for assignment, texts in values.items():
        _report_write(w, places, assignment, texts, names)
    for lost in reading.lost.values():
        _report_lost(w, places, lost)
    for name, _, at, statement, _ in reading.unused:
        site = places.shown(at, statement)
        w.emit(SetInOwnShell(site=site, trace=w.trace(), name=name, format=w.files.launch_format(site.path)))
    _report_contained(w, places, reading.contained)
    for assignment, extent in reading.splits:
        w.emit(
            MaskSplit(
                site=places.shown(assignment.at, assignment.statement),
                trace=w.trace(),
                name=assignment.name,
                text=extent.text,
                value_site=places.written(extent, assignment.statement),
                is_prefix=assignment.form == "prefix",
            )
        )
    for at, name, flags, cards, mask, starts_ranks in reading.demands:
        w.emit(
            CardsAsked(
                site=places.shown(at, at),
                trace=w.trace(),
                asker=f"{name} starts {cards} ranks on a machine"
                if starts_ranks
                else f"{name} is asked for {cards} cards",
                count=cards,
                mask=mask,
                setting=" or ".join(flags),
                starts_ranks=starts_ranks,
            )
        )
    for at, allocated_at, numbers in reading.in_jobs:
        steps = [Step(places.shown(allocated_at, allocated_at), _ASKS_SLURM)] * (at != allocated_at)
        w.emit(LauncherInJob(site=places.shown(at, at), trace=(*w.trace(), *steps), numbers=numbers))
    launched = w.part(Launched).entries
    for start in reading.starts:
        if start.path is not None:
            launched[_entry(w, places, start)] = None


def _report_contained(w: "Walker", places: Places, masks: Iterable[Contained]) -> None:
    """A mask that containers with different cards share has no one right value, so no fix may edit it."""
    by_site = defaultdict(list)
    for each in masks:
        by_site[places.shown(each.assignment.at, each.assignment.statement)].append(each)
    for site, sharing in by_site.items():
        is_editable = len({each.cards for each in sharing}) == 1
        for (*_, statement, literal), mask, cards, given_at, chooses_cards in sharing:
            if cards if is_known(mask) else chooses_cards and not cards:
                origin = (
                    places.written(literal, statement, is_literal=True) if literal and is_editable else None
                )
                step = Step(places.shown(given_at, given_at), "gives the container its cards")
                trace = (*w.trace(), step)
                w.emit(MaskInContainer(site=site, trace=trace, mask=mask, cards=cards, value_site=origin))


def _report_write(
    w: "Walker", places: Places, assignment: Assignment, texts: list[str], names: frozenset[str]
) -> None:
    """A value counts once a program gets it: until then, the variable may be the script's own."""
    name, form, at, statement, literal = assignment
    facts = w.catalog.variable(name)
    is_meant_for_programs = name.isupper() or form in ("prefix", "exported")
    meant = near_miss(name, w.catalog.variable_names) if is_meant_for_programs and not facts else None
    if not meant and (not texts or all(fact.foreign for fact in facts)):
        return
    spelled = at._replace(end=at.start + len(name.encode()))
    origin = literal and places.written(literal, statement, is_literal=True)
    texts = texts or ([literal.text.strip("\"'")] if literal else [])
    w.emit(
        EnvWrite(
            site=places.shown(at, statement),
            trace=w.trace(),
            name=name,
            values=tuple(_shape(text, origin) for text in texts),
            name_site=places.written(spelled, statement) if spelled.text == name else None,
            value_site=origin,
            facts=facts,
            near_miss_of=meant,
            inherited=True,
            position="module",
            other_names=names - {name},
        )
    )


def _shape(text: str, origin: Site | None = None) -> Shape:
    if is_known(text):
        return Shape(True, text, "str", hash(text), origin)
    parts = tuple(_shape(part) for part in UNKNOWN_PART.split(text) if part) if text[1:] else ()
    return Shape(type="str", key=hash(text), parts=parts)


def _report_lost(w: "Walker", places: Places, lost: Lost) -> None:
    name, form, at, statement, _ = lost.assignment
    edited, exported = at, None
    if form == "plain":
        edited, exported = statement, f"export {statement.text}"
    elif form == "prefix" and at.start == statement.start:
        exported = f"export {at.text} &&"
    elif form == "set" and len(at.text.split()) == 2:
        exported = at.text.replace("set", "export", 1)
    if form != "exported":
        w.emit(
            MaskNotPassed(
                site=places.shown(at, statement),
                trace=w.trace(),
                name=name,
                form=form,
                launch=places.shown(lost.launch, lost.launch),
                written=places.written(edited, statement),
                exported=exported,
            )
        )


def _entry(w: "Walker", places: Places, start: Start) -> Entry:
    numbers: dict[str, str] = {}

    def renumbered(word: str) -> str:
        """So that like lines are equal."""
        return UNKNOWN_PART.sub(
            lambda mark: numbers.setdefault(mark[0], chr(FIRST_UNKNOWN + len(numbers))), word
        )

    steps = [step_at(step.site, step.message) for step in w.trace()]
    environment = {name: str(each.content) for name, each in start.environment.items()}
    cards = start.cards
    if (mask := start.environment.get(MASK)) is not None:
        if is_known(environment[MASK]) and not _WELL_FORMED.fullmatch(environment[MASK]):
            del environment[MASK]  # That is reported where it is written.
            cards = ()
        elif mask.assignment and all(mask.assignment.statement != at for at, _ in start.steps):
            steps.append(step_at(places.shown(mask.assignment.at, mask.assignment.statement), f"sets {MASK}"))
    has_job_mask = mask is not None and isinstance(mask.content, JobMask)
    if has_job_mask and (asked := start.ranks.allocated_at):
        steps.append(step_at(places.shown(asked, asked), _ASKS_SLURM))
    steps += (step_at(places.shown(at, at), message) for at, message in start.steps)
    by_line = {(step.path, step.location[:2]): step for step in steps}
    ranks = start.ranks
    asked_at = ranks.asked_at and step_at(places.shown(ranks.asked_at, ranks.asked_at), ranks.flag)
    return Entry(
        start.kind,
        str(start.path),
        (start.function,) if start.function else (),
        environment=tuple((name, renumbered(environment[name])) for name in sorted(environment)),
        argv=tuple(map(renumbered, start.arguments)),
        launch=Launch(
            ranks.launcher,
            ranks.each_machine,
            ranks.machines,
            ranks.has_own_masks,
            (*by_line.values(),),
            asked_at,
            (ranks.local_rank_variable,) if ranks.local_rank_variable else (),
            ranks.lacks_variable,
            ranks.lacks_argument,
            cards,
            has_job_mask,
            ranks.has_unseen_variables,
            ranks.is_sharded,
        ),
    )
