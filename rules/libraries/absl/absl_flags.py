"""absl's flags, which TensorFlow 1 also exports. Read in absl-py 2.5.1 (absl/flags/)."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_MODULES = (
    "absl.flags",
    *(f"tensorflow{version}{app}.flags" for version in ("", ".compat.v1") for app in ("", ".app")),
)
_TYPES = {"string": str, "enum": str, "integer": int, "float": float, "bool": bool, "boolean": bool}
_KINDS = (*_TYPES, "list", "multi_integer", "multi_string")
_FLAGS = "absl flags"


def _names(*functions: str) -> list[str]:
    return [f"{module}.{function}" for module in _MODULES for function in functions]


def _publish(call: LibraryCall, name: str, option: Value) -> None:
    call.store(_FLAGS, name, option, call.do.import_module("absl"))
    for module in _MODULES:
        call.do.provide(f"{module}.FLAGS.{name}", option)


@model(*_names(*(f"DEFINE_{kind}" for kind in _KINDS)), only_values=True)
def define(call: LibraryCall) -> Value | None:
    name = call.constant(call.get(0, "name") or call.get(None, "flag_name"))
    if not isinstance(name, str) or call.get(None, "flag_values"):
        return None
    kind, given = (
        call.name.rpartition("DEFINE_")[2],
        call.get(1, "default") or call.get(None, "default_value"),
    )
    converter, value = _TYPES.get(kind), call.constant(given)
    is_required = bool(call.constant(call.get(None, "required")))
    default = given if call.type_of(given) == "NoneType" and not is_required else None
    if converter and value is not None and (converter is not bool or isinstance(value, bool)):
        with suppress(TypeError, ValueError, OverflowError):
            default = call.new.constant(converter(value))
    elif kind == "list" and isinstance(value, str):
        default = call.new.constant([item.strip() for item in value.split(",")] if value else [])
    elif not converter and isinstance(value, list):
        default = given
    option = call.new.option(
        name,
        default,
        type=converter.__name__ if converter else "list",
        item_type={"multi_integer": "int", "multi_string": "str"}.get(kind),
        may_be_none=value is None and not is_required,
        flags=(f"--{name}", f"-{name}") if converter else (),
    )
    _publish(call, name, option)
    holder = call.make("absl.flags.FlagHolder()")
    call.do.set_attribute(holder, "value", option)
    return holder


@model(*_names("mark_flag_as_required", "mark_flags_as_required", "FLAGS.set_default"), only_values=True)
def drop_default(call: LibraryCall) -> None:
    flags, given = call.stored(_FLAGS, call.do.import_module("absl")), call.get(0)
    for each in call.items(given) or ([given] if given else []):
        if isinstance(name := call.constant(each), str) and name in flags:
            _publish(call, name, call.new.option(name, type=call.type_of(flags[name]), may_be_none=False))
        elif held := call.assigned(each, "value"):
            call.do.set_attribute(each, "value", call.new.unknown(call.type_of(held)))
