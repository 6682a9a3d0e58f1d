"""Celery's tasks, signals and worker, from the source of 5.7.0 (`apps/worker.py`, `concurrency/`)."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from devlint.rule_api import Trigger, Value, model

from ..common.web_apps import decorator, register

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_IN_MAIN = ("celeryd_init", "worker_init", "celeryd_after_setup")
_IN_CHILD = "worker_process_init"
_APP = "celery.Celery()"
_POOL = re.compile(r" (?:--pool[= ]|-P ?)(\S+)")


@model("celery.Celery")
def application(call: LibraryCall) -> None:
    """The pool of a worker that is started elsewhere is not known, so no fork is assumed."""
    app = call.result
    call.do.after_start_up(lambda: _run_tasks(call, app, "", is_child=False), of=app)


@model(
    f"{_APP}.task",
    "celery.shared_task",
    *(f"celery.signals.{name}.connect" for name in (*_IN_MAIN, _IN_CHILD)),
)
def task_or_handler(call: LibraryCall) -> Value | None:
    table = call.name.split(".")[2] if call.method == "connect" else "celery tasks"
    if call.get(0) is None:
        return decorator(call, table, call.do.process)
    register(call, table, call.get(0), call.do.process)
    return None


@model(f"{_APP}.register_task", f"{_APP}.tasks.register")
def task_object(call: LibraryCall) -> Value | None:
    given = call.get(0, "task")
    task = call.call_with(given) if given and call.is_class(given) else given
    register(call, "celery tasks", task and call.method_of(task, "run"), call.do.process)
    return task


@model(f"{_APP}.conf.update", f"{_APP}.config_from_object", f"{_APP}.config_from_envvar")
def configure(call: LibraryCall) -> None:
    is_update, given = call.method == "update", call.arguments
    app = call.owner_of(call.receiver) if is_update else call.receiver
    entries = call.entries(given.positional[0]) if given.positional else {}
    if entries is None or given.more_keywords:
        call.store("settings", "unseen", call.result, app)
    for name, value in (*(entries or {}).items(), *given.keywords.items()):
        call.store("settings", str(name), value, app)


def _setting(call: LibraryCall, app: Value, name: str, old_name: str, default: object) -> object:
    """None if it is not known."""
    stored, built = call.stored("settings", app), call.built_with(app)
    for each in (name, old_name):
        if value := call.assigned(app, "conf", each) or stored.get(each) or (built and built.get(None, each)):
            return call.usual(value)
    return None if "unseen" in stored or (built and built.get(None, "config_source")) else default


def _send(call: LibraryCall, *signals: str) -> None:
    for signal in signals:
        for handler in call.stored(signal, call.do.process).values():
            call.call(handler)


def _run_tasks(call: LibraryCall, app: Value, line: str, *, is_child: bool) -> None:
    _send(call, *[_IN_CHILD] * is_child)
    limit = _setting(call, app, "worker_max_tasks_per_child", "CELERYD_MAX_TASKS_PER_CHILD", 0)
    tasks = call.stored("celery tasks", call.do.process).values()
    if limit in (None, 1) or "--max-tasks-per-child" in line:  # Each task may get a new child.
        for task in tasks:
            call.do.serve([task], times=1)
    else:
        call.do.serve(tasks)


@model(
    f"{_APP}.worker_main",
    f"{_APP}.start",
    triggers=(Trigger(("worker",), r"""\.(?:worker_main\(|start\((?:argv=)?\[)""", ("celery",)),),
)
def worker(call: LibraryCall) -> None:
    app, items = call.receiver or call.result, call.items(call.get(0, "argv")) or ()
    words = [call.usual(item) for item in items]
    if "worker" not in words:
        return
    line = "".join(f" {'?' if word is None else word}" for word in words)
    pool = _setting(call, app, "worker_pool", "CELERYD_POOL", "prefork")
    if chosen := _POOL.search(line):
        pool = chosen[1]
    elif re.search(r"(?: worker|=\S*| [^-\s]\S*) \?", line):  # An unknown word that may choose the pool.
        pool = None
    _work(call, app, pool, line)


@model("program:celery")
def launch_line(call: LibraryCall) -> None:
    line = call.new.command_line()
    named = line.after(("-A", "--app")) if line else None
    if line is None or line.is_open or not named or "worker" not in line.words:
        return
    module, _, attribute = named[0].partition(":")
    places = [(module, attribute)] if attribute else [(module, ""), (f"{module}.celery", "")]
    for dotted, name in places:
        loaded = call.do.import_module(dotted)
        held = (call.assigned(loaded, each) for each in ([name] if name else call.assigned_names(loaded)))
        if app := next((each for each in held if call.built_with(each, "celery.Celery")), None):
            text = "".join(f" {word}" for word in line.words)
            chosen = _POOL.search(text)
            _work(
                call,
                app,
                chosen[1] if chosen else _setting(call, app, "worker_pool", "CELERYD_POOL", "prefork"),
                text,
            )
            return


@model(f"{_APP}.Worker", triggers=(Trigger(("Worker",), r"\.Worker\(", ("celery",)),))
def build_worker(call: LibraryCall) -> Value:
    return call.make("<celery worker>")


@model("<celery worker>.start")
def start_worker(call: LibraryCall) -> None:
    built = call.built_with(call.receiver)
    if built is None or (app := built.receiver) is None or built.more_keywords:
        return
    chosen = built.get(None, "pool") or built.get(None, "pool_cls")
    pool = call.usual(chosen) if chosen else _setting(call, app, "worker_pool", "CELERYD_POOL", "prefork")
    line = "".join(f" --{name.replace('_', '-')}" for name in built.keywords)
    _work(call, app, pool, line)


def _work(call: LibraryCall, app: Value, pool: object, line: str) -> None:
    """`line` has the worker's options, as they are spelled in a shell."""
    built = call.built_with(app)
    for module in call.items(built.get(None, "include") if built else None) or ():
        if isinstance(name := call.constant(module), str):
            call.do.import_module(name)
    _send(call, *_IN_MAIN)
    method = _setting(call, app, "worker_pool_start_method", "", "fork")
    if pool in ("prefork", "processes") and method == "fork" and "--pool-start-method" not in line:
        call.do.start_workers(
            "Celery's worker", lambda: _run_tasks(call, app, line, is_child=True), method="fork"
        )
    else:
        _run_tasks(call, app, line, is_child=pool == "solo")
