"""Flask and FastAPI applications: their routes, and the servers that run them.

From the source of Flask 3.1.3 (`Flask.run`), Werkzeug 3.1.9 (`make_server`), Flask-RESTful 0.3.10, FastAPI
0.168.4 and uvicorn 0.58.0 (`run`, `_subprocess.py`).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from devlint.rule_api import APPLICATION, Trigger, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_APPS = ("flask.Flask", "fastapi.FastAPI")
_OWNERS = (*_APPS, "flask.Blueprint", "fastapi.APIRouter")
_VERBS = ("get", "post", "put", "patch", "delete")
_DECORATORS = ("route", "api_route", "websocket", "on_event", *_VERBS)
_ADDERS = {
    "add_url_rule": (2, "view_func"),
    "add_api_route": (1, "endpoint"),
    "before_request": (0, "f"),
    "include_router": (0, "router"),
    "register_blueprint": (0, "blueprint"),
    "mount": (1, "app"),
}


class Registers(Struct, frozen=True):
    table: str
    owner: Value | None


def register(call: LibraryCall, table: str, value: Value | None, owner: Value | None) -> None:
    if value is not None:
        call.store(table, str(call.identity(value)), value, owner)


def decorator(call: LibraryCall, table: str, owner: Value | None) -> Value:
    """A decorator that registers its function."""
    return call.make("<registering decorator>", Registers(table, owner))


@model("<registering decorator>")
def decorate(call: LibraryCall) -> None:
    for each in call.kept(Registers, on=call.receiver):
        register(call, each.table, call.get(0), each.owner)


@model(*_APPS)
def application(call: LibraryCall) -> None:
    register(call, "lifespan", call.get(None, "lifespan"), call.result)
    call.do.after_start_up(lambda: serve(call, call.result), of=call.result)


@model(*(f"{owner}().{method}" for owner in _OWNERS for method in _DECORATORS))
def route(call: LibraryCall) -> Value:
    event = str(call.constant(call.get(0, "event_type")))
    return decorator(call, event if call.method == "on_event" else "routes", call.receiver)


@model(*(f"{owner}().{method}" for owner in _OWNERS for method in _ADDERS))
def add(call: LibraryCall) -> None:
    given = call.get(*_ADDERS[call.name.rpartition(".")[2]])
    is_route = call.is_project_code(given) and not call.stored("routes", given)
    register(call, "routes" if is_route else "parts", given, call.receiver)


@model("flask_restful.Api", "flask_restful.Api().init_app")
def attach_resources(call: LibraryCall) -> None:
    api = call.receiver if call.method == "init_app" else call.result
    register(call, "parts", api, call.get(0, "app"))


@model("flask_restful.Api().add_resource")
def add_resource(call: LibraryCall) -> None:
    if call.is_class(kind := call.get(0, "resource")):
        register(call, "views", kind, call.receiver)


def _routes(call: LibraryCall, app: Value) -> list[Value]:
    """The server builds a view class for each request, so this belongs in the process that serves."""
    views = [call.call(kind) for kind in _gathered(call, "views", app)]
    methods = (call.method_of(view, name) for view in views for name in _VERBS)
    return [*_gathered(call, "routes", app), *filter(None, methods)]


def _gathered(call: LibraryCall, table: str, app: Value, around: tuple[Value, ...] = ()) -> list[Value]:
    if app in around:
        return []
    parts = call.stored("parts", app).values()
    inner = (each for part in parts for each in _gathered(call, table, part, (*around, app)))
    return [*call.stored(table, app).values(), *inner]


def serve(call: LibraryCall, app: Value) -> None:
    """Start an application in this process, and send it requests."""
    routes = _routes(call, app)
    if lifespans := list(call.stored("lifespan", app).values()):  # It replaces the start-up handlers.
        call.do.within(call.call_with(lifespans[0], [app]), lambda: call.do.serve(routes))
        return
    for handler in _gathered(call, "startup", app):
        call.call(handler)
    call.do.serve(routes or ([app] if call.signature(app) else []))


def load(call: LibraryCall, app: Value) -> Value:
    """An application, given as itself, as `module:name` or as `module:factory()`."""
    text = call.usual(app)
    if not isinstance(text, str):
        return app
    module, _, path = text.partition(":")
    if not all(part.isidentifier() for part in module.split(".")):
        return call.new.unknown()
    found = call.do.import_module(module)
    for name in (path.partition("(")[0] or "application").split("."):
        found = call.do.attribute(found, name)
    return call.call_with(found) if path.endswith("()") else call.call(found) if "(" in path else found


def _is_several(call: LibraryCall, count: Value | None) -> bool:
    number = call.usual(count)
    return isinstance(number, int) and number > 1


@model("uvicorn.run", triggers=(Trigger(("uvicorn",), r"""uvicorn\.run\(\s*(?:app=)?["']""", ("uvicorn",)),))
def uvicorn(call: LibraryCall) -> None:
    app = call.get(0, "app") or call.new.unknown()

    def run() -> None:
        loaded = load(call, app)
        serve(call, call.call_with(loaded) if call.constant(call.get(None, "factory")) else loaded)

    def spawn() -> None:
        call.do.start_workers("uvicorn", run, method="spawn")

    if not isinstance(call.usual(app), str) and call.type_of(app) != "str":
        run()
    elif _is_several(call, call.get(None, "workers")):
        spawn()
    else:
        call.do.decide(call.get(None, "reload") or call.new.constant(False), spawn, run)


@model("program:uvicorn")
def uvicorn_line(call: LibraryCall) -> None:
    line = call.new.command_line()
    if line and (named := [word for word in line.words if APPLICATION.fullmatch(word)]):
        loaded = load(call, call.new.constant(named[0]))
        serve(call, call.call_with(loaded) if "--factory" in line.flags else loaded)


@model("uvicorn.Server().run", "uvicorn.Server().serve")
def uvicorn_server(call: LibraryCall) -> None:
    """It stays in this process, whatever its `workers` and `reload` say."""
    server = call.built_with(call.receiver)
    config = server and call.built_with(server.get(0, "config"))
    if config and (app := config.get(0, "app")):
        loaded = load(call, app)
        serve(call, call.call_with(loaded) if call.constant(config.get(None, "factory")) else loaded)


@model(
    "flask.Flask().run",
    "werkzeug.run_simple",
    "werkzeug.serving.run_simple",
    triggers=(Trigger(("threaded", "run_simple"), r"processes\s*=\s*(?!1\b)", ("flask", "werkzeug")),),
)
def development_server(call: LibraryCall) -> None:
    is_flask = call.method == "run"
    app = (call.receiver if is_flask else call.get(2, "application")) or call.new.unknown()
    threaded = call.get(None, "threaded") or call.new.constant(is_flask)
    if not _is_several(call, call.get(None, "processes")):
        serve(call, app)
    elif call.usual(threaded) is False:  # With threads as well, it refuses to start.

        def children() -> None:  # Each request gets one of its own.
            for function in _routes(call, app) or [app]:
                call.do.serve([function], times=1)

        call.do.start_workers("the server", children, method="fork")
