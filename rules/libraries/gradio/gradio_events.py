"""Gradio's callbacks, which run in the process that launches it. From `events.py` of 6.34.0."""

from __future__ import annotations

from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

from ..common.web_apps import decorator, register

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_TABLE = "gradio callbacks"
_EVENTS = (
    "apply", "blur", "change", "clear", "click", "collapse", "copy", "delete", "double_click", "download",
    "edit", "end", "example_select", "expand", "focus", "input", "key_up", "like", "load", "option_select",
    "pause", "pause_recording", "play", "release", "retry", "select", "start_recording", "stop",
    "stop_recording", "stream", "submit", "tick", "undo", "upload",
)  # fmt: skip
_CHAINED = ("then", "success", "failure")
_PAGES = ("Blocks", "Interface", "ChatInterface", "TabbedInterface")


@model(*(f"gradio.{page}" for page in _PAGES))
def page(call: LibraryCall) -> None:
    if call.is_project_code(function := call.get(0, "fn")):
        register(call, _TABLE, function, call.do.process)
    call.do.after_start_up(lambda: launch(call), of=call.result)


@model("gradio.on", *(f"gradio.*().{name}" for name in _EVENTS), *(f"<listener>.{name}" for name in _CHAINED))
def listen(call: LibraryCall) -> Value:
    function = call.get(int(call.name == "gradio.on"), "fn")
    if function is None:
        return decorator(call, _TABLE, call.do.process)
    if call.is_project_code(function):
        register(call, _TABLE, function, call.do.process)
    return call.make("<listener>")


@model(*(f"gradio.{page}().queue" for page in _PAGES), only_values=True)
def queue(call: LibraryCall) -> Value | None:
    return call.receiver


@model("gradio.mount_gradio_app")
def mount(call: LibraryCall) -> Value | None:
    app = call.get(0, "app")
    for function in call.stored(_TABLE, call.do.process).values():
        register(call, "routes", function, app)
    return app


def launch(call: LibraryCall) -> None:
    call.do.serve(call.stored(_TABLE, call.do.process).values())


on_launch = model(*(f"gradio.{page}().launch" for page in _PAGES))(launch)
