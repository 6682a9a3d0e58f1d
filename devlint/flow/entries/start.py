"""Walk one entry point."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from devlint.flow.core.budget import DISTANT_PROGRAM, FUNCTION, PROGRAM, Budget
from devlint.flow.core.computing import from_plain
from devlint.flow.core.host import Host
from devlint.flow.core.mode import Mode
from devlint.flow.core.tables import Language
from devlint.flow.core.walker import Walker
from devlint.flow.devices import environment, start_methods
from devlint.flow.devices.start_methods import Spawns
from devlint.flow.entries import hooks, pytest_run, uncalled
from devlint.flow.python import scripts
from devlint.flow.python.language import EVALUATORS, EXECUTORS
from devlint.flow.stdlib.natives import NATIVES
from devlint.model.entries import Entry
from devlint.model.events import Event, FailsInSpawnedChild
from devlint.model.sites import Site
from devlint.model.values import Const

_LANGUAGE = Language(EVALUATORS, EXECUTORS, NATIVES)


@dataclass
class WalkReport:
    visited: set[tuple[Path, tuple[str, ...]]] = field(default_factory=set)
    """Each function that was run. An empty name is a file's top level."""
    ran_out_at: list[Site] = field(default_factory=list)


def walk(entry: Entry, host: Host) -> WalkReport:
    """`host.judge` is given each event."""
    report = WalkReport()
    with closing(_begin(entry, host)) as w:
        if entry.kind == "functions":
            _walk_functions(w, entry, report)
        elif entry.kind == "tests":
            pytest_run.run(w, entry.test_files)
            _judge_deferred(w)
        else:
            _walk_program(w, entry, report)
    return report


def _begin(entry: Entry, host: Host) -> Walker:
    w = Walker(host, _LANGUAGE, hooks)
    scripts.begin(w, Path(entry.path), as_script=entry.kind == "script" or not entry.path.endswith(".py"))
    w.process.environment.slots.update((name, Const(value)) for name, value in entry.environment)
    if entry.argv is not None:
        w.library("sys").slots["argv"] = from_plain(w, [entry.path, *entry.argv])
    return w


def _walk_program(w: Walker, entry: Entry, report: WalkReport) -> None:
    path = Path(entry.path)
    allowance = PROGRAM if w.host.is_near_site else DISTANT_PROGRAM
    if entry.kind == "module":
        with w.on_budget(Budget(allowance._replace(modules=FUNCTION.modules))):
            scripts.import_file(w, path)
            _finish(w, report)
        return
    with w.on_budget(Budget(allowance)):
        scripts.run_script(w, path, entry.kind == "package script")
        _finish(w, report)
    if (method := w.part(Spawns).method) and path.suffix == ".py" and path.name != "__main__.py":
        _reimport_in_spawned_child(entry, w.host, method)


def _reimport_in_spawned_child(entry: Entry, host: Host, method: str) -> None:
    """Only what fails there is news: the rest was judged in the parent."""

    def judge(event: Event) -> None:
        if isinstance(event, FailsInSpawnedChild):
            host.judge(event)

    with closing(_begin(entry, replace(host, judge=judge))) as w, w.in_mode(Mode(reimports_script=True)):
        fixed = start_methods.Fixed(Const(method), ())
        start_methods.DEFAULT.put(w.store, w.process.notes, fixed, start_methods.STANDARD)
        scripts.run_script(w, Path(entry.path), entry.kind == "package script")


def _walk_functions(w: Walker, entry: Entry, report: WalkReport) -> None:
    path = Path(entry.path)
    # What the import does by itself is judged at its own entry points.
    with w.on_budget(Budget(FUNCTION)), w.in_mode(Mode(is_reported=False)):
        module = scripts.import_file(w, path)
    summary = w.files.summary(path)
    if module is None or summary is None:
        return
    for function in entry.functions:
        for chain in summary.functions(function):
            with w.on_budget(Budget(FUNCTION)), w.in_mode(uncalled.MODE):
                with w.aside():
                    uncalled.call(w, module, chain)
                _finish(w, report)


def _judge_deferred(w: Walker) -> None:
    """Give the rules the events that had to wait for the end of the walk."""
    events = [event for event in w.deferred if not event.withdrawn]
    w.deferred.clear()
    environment.settle(events)
    for event in events:
        w.host.judge(event)


def _finish(w: Walker, report: WalkReport) -> None:
    _judge_deferred(w)
    report.visited |= w.visited
    report.ran_out_at += filter(None, [w.budget.ran_out_at])
