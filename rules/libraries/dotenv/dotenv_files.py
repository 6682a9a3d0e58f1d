"""`.env` files. Read in python-dotenv 1.2.4 (main.py)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from devlint.rule_api import Setting, Trigger, Value, model

from ..common.config_files import opened_path, path_of

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_LOADS = Trigger(("load_dotenv", "dotenv_values"), r"(?:load_dotenv|dotenv_values)\(", only_with=("dotenv",))


def _find(call: LibraryCall, name: str) -> str | None:
    """The nearest such file, from the folder of the calling code upwards."""
    paths = (str(folder / name) for folder in call.site.path.parents)
    return next((path for path in paths if _is_there(call, path)), None)


def _is_there(call: LibraryCall, path: str) -> bool:
    return call.read_config(path, "env") is not None or call.read_text(path) is not None


@model("dotenv.find_dotenv", "dotenv.main.find_dotenv", only_values=True)
def find_dotenv(call: LibraryCall) -> Value | None:
    given = call.get(0, "filename")
    name = path_of(call, given) if given else ".env"
    path = name if call.get(2, "usecwd") else name and _find(call, name)
    return call.new.option(".env file", call.new.constant(path), type="str") if path else None


def _variables(call: LibraryCall) -> dict[str, Value] | None:
    given, stream = call.get(0, "dotenv_path"), call.get(1, "stream")
    if given and call.type_of(given) != "NoneType":
        path = path_of(call, given)
    elif stream or call.arguments.may_hide(0):
        path = opened_path(call, stream)
    else:
        path = _find(call, ".env")
    content = call.read_config(path, "env") if path else None
    if content is None:
        return None
    found = {}
    for name, setting in content.items():
        if isinstance(setting, Setting) and isinstance(setting.value, str):  # A bare name sets nothing.
            known = setting._replace(value=...) if "${" in setting.value else setting
            found[str(name)] = call.new.setting(str(name), known)
    return found


@model("dotenv.load_dotenv", "dotenv.main.load_dotenv", triggers=(_LOADS,))
def load_dotenv(call: LibraryCall) -> None:
    def write(variables: dict[str, Value], overwrite: bool) -> None:
        for name, value in variables.items():
            current = call.constant(call.variable(name))
            if current is None or current != call.usual(value):
                call.do.write_variable(name, value, overwrite=overwrite)

    if variables := _variables(call):
        override = call.get(3, "override") or call.new.constant(False)
        call.do.decide(override, partial(write, variables, True), partial(write, variables, False))


@model("dotenv.dotenv_values", "dotenv.main.dotenv_values", only_values=True)
def dotenv_values(call: LibraryCall) -> Value | None:
    variables = _variables(call)
    return None if variables is None else call.new.mapping(dict(variables.items()), complete=False)
