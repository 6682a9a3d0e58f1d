"""OmegaConf and its interpolations. Read in omegaconf 2.4.0 (omegaconf.py, basecontainer.py, nodes.py)."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any

from devlint.rule_api import Config, Setting, Value, model

from ..common.config_files import merged, opened_path, path_of

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_REFERENCE = r"\$\{(\.*\w[\w.]*)\}"
_MAX_REFERENCES = 32
"""For one read. References can form a circle, or double at each step."""
_MAX_NESTING = 4
_CONVERTERS: dict[str, type] = {"str": str, "int": int, "float": float}


class _Interpolating:
    """References are followed at each read, so they see what the program has assigned since."""

    def __init__(self, call: LibraryCall, content: Config) -> None:
        self._call = call
        self._depth = self._followed = 0
        self.root = call.new.config(content, self._read, self._read_copy)

    def _read_copy(self, name: str, setting: Setting) -> Value:
        """A copy's references lead into the copy, which may differ from this root by now."""
        return self._read(name, setting._replace(value=...) if "${" in repr(setting.value) else setting)

    def _read(self, name: str, setting: Setting) -> Value:
        new, text = self._call.new, setting.value
        if setting.declared and text != "???":
            return self._read_declared(name, setting)
        if text == "???" or (isinstance(text, list) and "${" in repr(text)):
            return new.setting(name, setting._replace(value=...))
        if not isinstance(text, str) or "${" not in text:
            made = new.setting(name, setting)
            return new.instance_of(made, "ListConfig") if isinstance(text, (list, tuple)) else made
        pieces = re.split(_REFERENCE, text)
        self._followed = self._followed * bool(self._depth) + len(pieces) // 2
        if self._followed > _MAX_REFERENCES or any("${" in each or "\\" in each for each in pieces[::2]):
            return new.setting(name, setting._replace(value=...))  # A resolver may give anything.
        self._depth += 1
        try:
            parts = [
                self._find(name, each) if at % 2 else new.constant(each)
                for at, each in enumerate(pieces)
                if each
            ]
        finally:
            self._depth -= 1
        return parts[0] if len(parts) == 1 else new.text(parts)

    def _read_declared(self, name: str, setting: Setting) -> Value:
        """A schema converts a value to the type that it declares."""
        call, plain = self._call, setting._replace(declared="")
        if isinstance(setting.value, (str, int, float, list, tuple)) and "${" not in repr(setting.value):
            return self._read(name, plain._replace(value=_converted(setting.value, setting.declared)))
        found = self._read(name, plain)
        if call.type_of(found) in (setting.declared, "NoneType") or setting.value in (None, ...):
            return found
        if setting.declared == "str":
            return call.new.text([found]) if call.type_of(found) else call.new.unknown(same_as=found)
        return call.new.unknown(same_as=found)

    def _find(self, name: str, reference: str) -> Value:
        dots = len(reference) - len(reference.lstrip("."))
        found: Value | None = self.root
        for key in (*(name.split(".")[:-dots] if dots else ()), *reference[dots:].split(".")):
            found = self._call.setting_of(found, key)
        return found or self._call.new.unknown()


def _converted(value: object, annotation: str) -> object:
    """`...` where it is not known what the schema makes of it."""
    if listed := re.fullmatch(r"(?i)(?:list|tuple)(?:\[(\w+)(?:,\.\.\.)?\])?", annotation):
        if not isinstance(value, (list, tuple)):
            return ...
        items = [_converted(each, listed[1] or "Any") for each in value]
        return ... if ... in items else type(value)(items)
    if annotation in ("Any", type(value).__name__):
        return value
    if annotation in _CONVERTERS and isinstance(value, (str, int, float)):
        with suppress(ValueError, OverflowError):
            return _CONVERTERS[annotation](value)
    return ...


def _plain_annotation(annotation: str) -> str:
    """Empty for one that converts nothing."""
    text = re.sub(r"typing\.|[\"']|\|None|None\|", "", annotation)
    text = re.sub(r"^Optional\[(.*)\]$", r"\1", text)
    return "" if re.fullmatch(r"Any|[Dd]ict(\[\w+,Any\])?|Union\[.*|\w+\|.*", text) else text


def new_config(call: LibraryCall, content: Config | None) -> Value | None:
    return None if content is None else _Interpolating(call, content).root


def content_of(call: LibraryCall, value: Value, depth: int = 0) -> Config | None:
    """The settings of a configuration, a dict or a dataclass."""
    if (content := call.config_of(value)) is not None or depth > _MAX_NESTING:
        return content
    entries: Mapping[Any, Value | None] | None = call.entries(value)
    annotations: dict[object, str] = {}
    if entries is None and call.is_project_code(value) and not call.signature(value):
        fields = call.declared_by(value)
        entries = {name: default for name, _, default in fields}
        annotations = {name: _plain_annotation(annotation) for name, annotation, _ in fields}
    if entries is None:
        return None
    content = {}
    for key, each in entries.items():
        inner = content_of(call, each, depth + 1) if each else None
        known = call.constant(each) if call.is_constant(each) else ...
        content[key] = Setting(known, declared=annotations.get(key, "")) if inner is None else inner
    return content


@model("omegaconf.OmegaConf.load", only_values=True)
def load(call: LibraryCall) -> Value | None:
    source = call.get(0, "file_")
    path = opened_path(call, source) or path_of(call, source)
    return new_config(call, call.read_config(path, "yaml")) if path else None


@model("omegaconf.OmegaConf.from_cli", only_values=True)
def from_command_line(call: LibraryCall) -> Value | None:
    line = call.new.command_line()
    return None if call.get(0, "args_list") else new_config(call, line.overrides if line else {})


@model(
    *(
        f"omegaconf.OmegaConf.{name}"
        for name in ("create", "structured", "merge", "unsafe_merge", "to_container")
    ),
    only_values=True,
)
def combine(call: LibraryCall) -> Value | None:
    given = call.arguments.positional if "merge" in call.name else call.arguments.positional[:1]
    contents = [content for each in given if (content := content_of(call, each)) is not None]
    if not given or len(contents) < len(given) or call.arguments.more_positional:
        return None
    return new_config(call, reduce(merged, contents))


@model("omegaconf.OmegaConf.select", only_values=True)
def select(call: LibraryCall) -> Value | None:
    found, key = call.get(0, "cfg"), call.constant(call.get(1, "key"))
    if not isinstance(key, str):
        return None
    return reduce(call.setting_of, key.split("."), found)


@model("omegaconf.OmegaConf.is_list", only_values=True)
def is_list(call: LibraryCall) -> Value | None:
    kind = call.type_of(call.get(0, "obj"))
    return None if kind is None else call.new.constant(kind in ("list", "tuple"))


@model("omegaconf.OmegaConf.update", only_values=True)
def update(call: LibraryCall) -> None:
    call.do.forget(call.get(0, "cfg"))
