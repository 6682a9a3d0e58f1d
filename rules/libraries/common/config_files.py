"""YAML, JSON and TOML files that the program loads, and the objects that it wraps them in."""

from __future__ import annotations

import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from devlint.rule_api import Config, Setting, Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_LOADERS = {
    **{f"yaml.{name}": "yaml" for name in ("load", "safe_load", "full_load", "unsafe_load")},
    **dict.fromkeys(("json.load", "json.loads"), "json"),
    **{f"{module}.{name}": "toml" for module in ("tomllib", "tomli", "toml") for name in ("load", "loads")},
}
_MAX_LISTED = 64
_CHANGES = (
    "update",
    "clear",
    "merge_with",
    "merge_with_dotlist",
    "merge_with_cli",
    "__setitem__",
    "__setattr__",
)


def path_of(call: LibraryCall, value: Value | None) -> str | None:
    """A path that is known, or that is an option's default."""
    path = call.usual(value) if len(list(call.cases(value))) == 1 else None
    return str(path) if isinstance(path, (str, PurePath)) else None


def opened_path(call: LibraryCall, value: Value | None) -> str | None:
    """The file that a stream, or its whole text, comes from."""
    made = call.built_with(value)
    if made and made.method == "read" and not made.positional:
        made = call.built_with(made.receiver)
    if made and made.name in ("builtins.open", "io.open", "codecs.open"):
        return path_of(call, made.get(0, "file"))
    return (
        path_of(call, made.receiver) if made and made.method in ("open", "read_text", "read_bytes") else None
    )


def merged(base: Config, other: Config) -> Config:
    """Tables are merged, and anything else is replaced. What a schema declares stays."""
    found = dict(base)
    for key, entry in other.items():
        old = found.get(key)
        if isinstance(old, dict) and isinstance(entry, dict):
            found[key] = merged(old, entry)
        elif old is None or isinstance(entry, dict) or entry.value != "???":  # OmegaConf's missing value.
            found[key] = (
                _declared_as(old.declared, entry) if isinstance(old, Setting) and old.declared else entry
            )
    return found


def _declared_as(annotation: str, entry: Setting | Config) -> Setting | Config:
    if isinstance(entry, Setting):
        return entry._replace(declared=annotation)
    mapping = re.fullmatch(r"(?i)dict\[\w+,(.*)\]", annotation)
    return {key: _declared_as(mapping[1] if mapping else annotation, each) for key, each in entry.items()}


@model(*_LOADERS, only_values=True)
def load(call: LibraryCall) -> Value | None:
    source = call.get(0, "stream") or call.get(None, "fp")
    path = opened_path(call, source) or (path_of(call, source) if call.name == "toml.load" else None)
    loader = call.get(1, "Loader")
    keeps_types = not loader or call.name_of(loader).endswith(
        ("SafeLoader", "FullLoader", ".Loader", ".CLoader")
    )
    if path is None or not keeps_types or not call.arguments.keywords.keys() <= {"stream", "fp", "Loader"}:
        return None
    content = call.read_config(path, _LOADERS[call.name])
    return None if content is None else call.new.config(content)


@model(
    "easydict.EasyDict",
    "munch.Munch",
    "munch.munchify",
    "munch.Munch.fromDict",
    "addict.Dict",
    "box.Box",
    "ml_collections.ConfigDict",
    only_values=True,
)
def wrap(call: LibraryCall) -> Value | None:
    content = call.config_of(call.get(0))
    is_plain = len(call.arguments.positional) == 1 and not call.arguments.keywords
    return call.new.config(content) if content is not None and is_plain else None


@model("configuration().copy", only_values=True)
def copy(call: LibraryCall) -> Value | None:
    is_plain = not call.arguments.positional and not call.arguments.keywords
    return call.do.call_library("copy.copy", [call.receiver]) if call.receiver and is_plain else None


@model("configuration().get", "configuration().pop", only_values=True)
def get(call: LibraryCall) -> Value | None:
    key = call.constant(call.get(0, "key"))
    found = call.setting_of(call.receiver, key)
    if found and call.method == "pop" and call.receiver and isinstance(key, str):
        call.do.set_attribute(call.receiver, key, call.new.unknown())
    return found


@model("configuration().items", "configuration().values", only_values=True)
def items(call: LibraryCall) -> Value | None:
    content, new = call.config_of(call.receiver), call.new
    if content is None or len(content) > _MAX_LISTED:
        return None
    values = [call.setting_of(call.receiver, key) or new.unknown() for key in content]
    if call.method == "values":
        return new.sequence(values)
    keys = (new.constant(key) if isinstance(key, (str, int)) else new.unknown() for key in content)
    return new.sequence([new.sequence(pair, kind="tuple") for pair in zip(keys, values, strict=True)])


@model(*(f"configuration().{method}" for method in _CHANGES), only_values=True)
def change(call: LibraryCall) -> None:
    call.do.forget(call.receiver)
