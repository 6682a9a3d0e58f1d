"""Walk one entry point."""

from contextlib import closing
from copy import copy
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from devlint.model.cuts import Cut
from devlint.model.entries import Entry, Followed, QualifiedName, is_among_tests, is_test_file
from devlint.model.events import Event, FailsInSpawnedChild
from devlint.model.values import Const
from devlint.walk.core.budget import (
    FUNCTION,
    LIBRARY_TEST,
    MODULE,
    ONE_OF_MANY,
    PROGRAM,
    TEST_SCRIPT,
    Allowance,
)
from devlint.walk.core.demand import Demand, StartOver
from devlint.walk.core.host import Host
from devlint.walk.core.mode import Mode
from devlint.walk.core.process import FixedMethod
from devlint.walk.core.tables import Language
from devlint.walk.core.walker import Walker
from devlint.walk.entries import hooks, launched, prospects, pytest_run, settings_files, uncalled
from devlint.walk.external import callbacks
from devlint.walk.launches import command_line
from devlint.walk.process import allocators, environment, start_methods
from devlint.walk.process.start_methods import Spawns
from devlint.walk.python import scripts
from devlint.walk.python.language import EVALUATORS, EXECUTORS
from devlint.walk.ranks import calls as ranks
from devlint.walk.ranks import groups
from devlint.walk.stdlib.natives import NATIVES

LANGUAGE = Language(EVALUATORS, EXECUTORS, NATIVES)


class WalkReport(NamedTuple):
    visited: set[tuple[Path, QualifiedName]]
    cuts: dict[str, Cut]
    """For each reason why code that could matter was given up, the first place."""
    followed: Followed
    launched: tuple[Entry, ...]


def walk(entry: Entry, host: Host, followed: Followed = (), language: Language = LANGUAGE) -> WalkReport:
    """`host.judge` is given each event. `followed`, from a like walk, spares this one its first passes."""
    vocabulary = host.indexes.vocabulary
    demand = prospects.foreseen(entry, host)
    if followed:
        demand.wanted, demand.insists = map(vocabulary.read, followed)
    if entry.kind == "tests":  # It is walked for their sake.
        demand.wanted |= vocabulary.exclusive
    while True:
        try:
            with closing(_begin(entry, host, demand, language)) as w:
                _walk_entry(w, entry)
                demand.finish()
                host.indexes.note_dependencies()
                learned = (demand.wanted, demand.insists) if demand.wanted else ()
                started = tuple(w.part(command_line.Launched).entries)
                return WalkReport(w.visited, w.cuts, tuple(map(vocabulary.spelled, learned)), started)
        except StartOver as again:
            demand = again.demand
            host.start_over()


def _walk_entry(w: Walker, entry: Entry) -> None:
    if entry.kind == "functions":
        _walk_functions(w, entry)
    elif entry.kind == "launch file":
        launched.read_file(w, entry)
    elif entry.kind == "tests":
        pytest_run.run(w, entry.test_files)
        _judge_deferred(w)
    else:
        _walk_program(w, entry)


def _begin(entry: Entry, host: Host, demand: Demand, language: Language = LANGUAGE) -> Walker:
    w = Walker(host, language, hooks, demand)
    prepare(w, entry)
    return w


def prepare(w: Walker, entry: Entry) -> None:
    """Give a new walker the folder, the environment and the arguments that an entry point starts with."""
    scripts.begin(w, Path(entry.path), as_script=entry.is_run_from_its_folder)
    w.program.launch = entry.launch
    command_line.begin(w, entry)
    groups.begin(w, entry.launch)


def _walk_program(w: Walker, entry: Entry) -> None:
    path = Path(entry.path)
    module = None
    allowance = MODULE if entry.kind == "module" else _allowance_of(path, w.host)
    with w.on_budget(allowance):
        if entry.kind == "module":
            module = scripts.import_file(w, path)
        elif entry.kind == "served":
            launched.serve(w, entry)
        elif entry.kind == "console script":
            scripts.run_console_script(w, path, entry.functions[0])
        else:
            scripts.run_script(w, path, entry.kind == "package script")
            module = w.program.script
        spawns = copy(w.part(Spawns))  # What follows has a server's main module, and not this script.
        if module is not None:
            settings_files.read(w, module)
        callbacks.finish(w, module)
        _judge_deferred(w)
    is_reimported = entry.kind in ("script", "package script") and path.suffix == ".py"
    is_collected = not entry.launch and allowance is not PROGRAM  # pytest is the script.
    if spawns.method and is_reimported and not is_collected and path.name != "__main__.py":
        _reimport_in_spawned_child(entry, w.host, spawns)


def _allowance_of(script: Path, host: Host) -> Allowance:
    root = host.project.root
    if not (is_test_file(script.name) and is_among_tests(script, root)):
        return PROGRAM
    is_in_library = not all(is_among_tests(each, root) for each in scripts.packages_around(host, script))
    return LIBRARY_TEST if is_in_library else TEST_SCRIPT


def _reimport_in_spawned_child(entry: Entry, host: Host, spawns: Spawns) -> None:
    """Only what fails there is news: the rest was judged in the parent."""

    def judge(event: Event) -> None:
        if isinstance(event, FailsInSpawnedChild):
            host.judge(event)

    with (
        closing(_begin(entry, replace(host, judge=judge), Demand())) as w,
        w.in_mode(Mode(reimports_script=True)),
    ):
        fixed = FixedMethod(Const(spawns.method), ())
        w.process.environment.slots.update(spawns.variables)
        start_methods.DEFAULT.put(w.store, w.process.notes, fixed, start_methods.STANDARD)
        scripts.run_script(w, Path(entry.path), entry.kind == "package script")


def _walk_functions(w: Walker, entry: Entry) -> None:
    path = Path(entry.path)
    allowance = ONE_OF_MANY if scripts.packages_around(w.host, path) else FUNCTION
    # What the import does by itself is judged at its own entry points.
    with w.on_budget(allowance), w.in_mode(Mode(is_reported=False)):
        module = scripts.import_file(w, path)
    summary = w.files.summary(path)
    if module is None or summary is None:
        return
    for function in entry.functions:
        for chain in summary.functions(function):
            with w.on_budget(allowance), w.in_mode(uncalled.MODE):
                with w.aside():
                    uncalled.call(w, module, chain)
                _judge_deferred(w)


def _judge_deferred(w: Walker) -> None:
    """Give the rules the events that had to wait for the end of the walk."""
    events = [event for event in w.deferred if not event.withdrawn]
    w.deferred.clear()
    environment.settle(w, events)
    allocators.settle(w, events)
    for event in (*events, *ranks.settle(w)):
        w.host.judge(event)
