"""gunicorn's master, from a settings file or a `BaseApplication`.

The order is that of `Arbiter` and `Worker.init_process` in the source of 27.0.1.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from devlint.rule_api import APPLICATION, DRIVER, Trigger, Value, model

from ..common import web_apps

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_CLASSES = ("base.BaseApplication", "base.Application", "wsgiapp.WSGIApplication")
_MASTER_HOOKS = ("on_starting", "when_ready", "pre_fork")
_WORKER_HOOKS = ("post_fork", "post_worker_init")
_SETTINGS = ("preload_app", "wsgi_app", *_MASTER_HOOKS, *_WORKER_HOOKS, "worker_class", "raw_env")
"""A finding with no better line points at the first of these that the file has."""


def _run(call: LibraryCall, settings: dict[str, Value], load: Callable[[], Value], is_file: bool) -> None:
    def hook(name: str) -> None:
        if name in settings:
            call.call(settings[name])

    def master(preloaded: Value | None) -> None:
        def worker() -> None:
            hook("post_fork")
            app = preloaded or load()
            hook("post_worker_init")
            web_apps.serve(call, app)

        for name in _MASTER_HOOKS:
            hook(name)
        start = call.reached(DRIVER) if is_file else None
        lines = [step.site for step in start.trace if step.site.path == call.site.path] if start else []
        call.do.start_workers("gunicorn", worker, method="fork", site=lines[-1] if lines else None)

    for item in call.items(settings.get("raw_env")) or ():
        if isinstance(text := call.constant(item), str) and "=" in text:
            name, _, value = text.partition("=")
            call.do.write_variable(name, call.new.constant(value))
    # A switch that is read from outside may be meant for machines without a GPU, so its default counts.
    preloads = settings.get("preload_app") or call.new.constant(False)
    call.do.each(preloads, lambda each: master(load() if call.usual(each) else None))


@model(
    *(f"global:{name}" for name in _SETTINGS),
    triggers=(Trigger(_SETTINGS, r"^(?:preload_app|wsgi_app|worker_class|workers|bind) *="),),
)
def settings_file(call: LibraryCall) -> None:
    module = call.receiver or call.result
    names = set(call.assigned_names(module))
    settings = {name: call.do.attribute(module, name) for name in _SETTINGS if name in names}
    app = settings.get("wsgi_app") or call.new.unknown()
    is_named = isinstance(call.usual(app), str)
    if is_named or "preload_app" in names or "gunicorn" in call.site.path.name:
        _run(call, settings, lambda: web_apps.load(call, app), is_file=True)


@model("program:gunicorn")
def launch_line(call: LibraryCall) -> None:
    line = call.new.command_line()
    if line is None or line.is_open:
        return
    settings: dict[str, Value] = {}
    if file := (line.after(("-c", "--config")) or [""])[0]:
        module = call.do.import_module(
            file.removeprefix("python:").removesuffix(".py").strip("./").replace("/", ".")
        )
        if not (names := call.assigned_names(module)):
            return
        settings = {name: call.do.attribute(module, name) for name in _SETTINGS if name in names}
    in_file = "preload_app" in settings
    if "--preload" in line.flags:
        settings["preload_app"] = call.new.constant(True)
    named = [word for word in line.words if APPLICATION.fullmatch(word) and word != file]
    app = call.new.constant(named[-1]) if named else settings.get("wsgi_app")
    if app is not None and not (in_file and "wsgi_app" in settings):  # Such a file is judged by itself.
        _run(call, settings, lambda: web_apps.load(call, app), is_file=False)


@model(*(f"gunicorn.app.{name}().cfg.set" for name in _CLASSES))
def set_setting(call: LibraryCall) -> None:
    name, value = call.constant(call.get(0, "name")), call.get(1, "value")
    if name in _SETTINGS and value is not None:
        call.store("settings", name, value, call.owner_of(call.receiver))


@model(
    *(f"gunicorn.app.{name}().run" for name in _CLASSES),
    triggers=(Trigger(("gunicorn",), r"\)\.run\(\)|(?:app|application|server)\.run\(\)", ("gunicorn",)),),
)
def run_application(call: LibraryCall) -> None:
    own = call.receiver or call.result
    if configure := call.method_of(own, "load_config"):
        known = call.new.mapping({name: call.new.unknown() for name in _SETTINGS})
        call.do.set_attribute(call.do.attribute(own, "cfg"), "settings", known)
        call.call_with(configure)

    def load() -> Value:
        method = call.method_of(own, "load")
        return call.call_with(method) if method else web_apps.load(call, call.do.attribute(own, "app_uri"))

    _run(call, call.stored("settings", own), load, is_file=False)
