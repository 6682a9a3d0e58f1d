"""yacs: defaults in code, which a file and the command line override. Read in yacs 0.1.8 (config.py)."""

from __future__ import annotations

import ast
from contextlib import suppress
from typing import TYPE_CHECKING

from devlint.rule_api import Config, Setting, Value, model

from ..common.config_files import path_of

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_NODE = "yacs.config.CfgNode()"
_MAX_NESTING = 6


def _entries(call: LibraryCall, node: Value) -> list[tuple[str, Value]]:
    return [(name, value) for name in call.assigned_names(node) if (value := call.assigned(node, name))]


def _copy(call: LibraryCall, node: Value, depth: int) -> Value:
    made = call.make(_NODE)
    for name, value in _entries(call, node) if depth < _MAX_NESTING else ():
        call.do.set_attribute(
            made, name, _copy(call, value, depth + 1) if call.name_of(value) == _NODE else value
        )
    return made


@model(f"{_NODE}.clone", only_values=True)
def clone(call: LibraryCall) -> Value | None:
    return call.receiver and _copy(call, call.receiver, 0)


@model(*(f"{_NODE}.merge_from_{source}" for source in ("file", "list", "other_cfg")), only_values=True)
def merge(call: LibraryCall) -> None:
    content: Config | None = None
    if call.method == "merge_from_file" and (path := path_of(call, call.get(0, "cfg_filename"))):
        content = None if path.endswith(".py") else call.read_config(path, "yaml")
    elif call.method == "merge_from_list" and not call.items(call.get(0, "cfg_list")):
        content = {}  # The command line, which may be empty.
    if call.receiver:
        _merge(call, call.receiver, content, "")


def _merge(call: LibraryCall, node: Value, content: Config | None, prefix: str) -> None:
    """An override keeps the type, so that much is known even where the `content` is not."""
    for name, value in _entries(call, node):
        entry, kind = None if content is None else content.get(name, {}), call.type_of(value)
        if call.name_of(value) == _NODE:
            if prefix.count(".") < _MAX_NESTING:
                _merge(call, value, entry if isinstance(entry, dict) else None, f"{prefix}{name}.")
        elif isinstance(entry, Setting):
            call.do.set_attribute(node, name, call.new.setting(prefix + name, _decoded(entry, kind)))
        elif entry is None:
            call.do.set_attribute(node, name, call.new.unknown(None if kind == "NoneType" else kind))
        elif call.is_constant(value):
            call.do.set_attribute(node, name, call.new.setting(prefix + name, Setting(call.constant(value))))


def _decoded(setting: Setting, kind: str | None) -> Setting:
    """yacs reads a string as a literal if it can, and turns lists and tuples into the default's kind."""
    value = setting.value
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = ast.literal_eval(value)
    if isinstance(value, (list, tuple)):
        value = tuple(value) if kind == "tuple" else list(value)
    return setting._replace(value=value)
