"""Hydra's defaults lists.

Read in hydra-core 1.3.8 (_internal/defaults_list.py, main.py) and 1.0.7 (_internal/config_loader_impl.py,
plugins/config_source.py).
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from devlint.rule_api import CommandLine, Config, Setting, Value, model

from ..common.config_files import merged, path_of
from ..omegaconf.omegaconf_configs import content_of, new_config

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_STORED, _FOLDER = "hydra's config store", "hydra's folder"
_MAX_FILES = 200
_MAX_DEPTH = 16
_MAX_HEADER = 10_000


class _Unknown(Exception):
    """A part cannot be read, and it might override any other."""


class _Composer:
    def __init__(self, call: LibraryCall, folder: str) -> None:
        self._call, self._folder = call, folder
        self._stored = call.stored(_STORED, call.do.import_module("hydra"))
        self._overrides: dict[str, object] = {}
        self._files = 0
        self._is_old = call.release_is("hydra", "<1.1")

    def compose(self, name: str) -> Config | None:
        try:
            # From last to first, so that an override is met before the choice that it replaces.
            parts = list(self._parts(name, "", False, 0))
        except _Unknown:
            return None
        content: Config = {}
        for package, part in reversed(parts):
            for key in reversed(package.split(".")) if package else ():
                part = {key: part}
            content = merged(content, part)
        return content

    def launched(self, name: str, line: CommandLine) -> Config | None:
        """An override chooses a file of a group if there is one, and otherwise sets a value."""
        values = []
        for key, text in line.settings:
            if self._call.read_text(posixpath.join(self._folder, key.lstrip("+"), f"{text}.yaml")) is None:
                values.append(f"{key}={text}")
            elif key.startswith("+"):
                return None
            else:
                self._overrides[key] = text
        content, overrides = self.compose(name), CommandLine(tuple(values)).overrides
        replaces_table = any(
            isinstance((content or {}).get(key), dict) for key, _ in CommandLine(tuple(values)).settings
        )
        return None if content is None or replaces_table else merged(content, overrides)

    def _load(self, name: str) -> tuple[Config | None, str | None]:
        """A file's content, and the package in its header."""
        stem = re.sub(r"\.ya?ml$", "", name)
        path = posixpath.join(self._folder, name if name.endswith(".yml") else f"{stem}.yaml")
        content, text = self._call.read_config(path, "yaml"), self._call.read_text(path)
        if text is None:
            return content_of(self._call, self._stored[stem]) if stem in self._stored else None, None
        if content is None:
            raise _Unknown
        if stem in self._stored:  # A stored schema of the same name gives the file its types.
            if (schema := content_of(self._call, self._stored[stem])) is None:
                raise _Unknown
            content = merged(schema, content)
        header = re.match(r"(?:[ \t]*(?:#.*)?\n)*?[ \t]*#[ \t]*@package[ \t]+(\S+)", text[:_MAX_HEADER])
        return content, header and header[1]

    def _parts(
        self, name: str, package: str, is_placed: bool, depth: int, is_optional: bool = False
    ) -> Iterator[tuple[str, Config]]:
        self._files += 1
        content, header = self._load(name)
        if content is None and is_optional:
            return
        if content is None or self._files > _MAX_FILES or depth > _MAX_DEPTH:
            raise _Unknown
        group = posixpath.dirname(name)
        if self._is_old:
            header = header or "_global_"
        if header and not is_placed:
            header = header.replace("_name_", posixpath.basename(name))
            package = _within("", header.replace("_group_", group.replace("/", ".")))
        listed = content.get("defaults", Setting([]))
        if not isinstance(listed, Setting) or not isinstance(listed.value, list):
            raise _Unknown
        others = [entry for entry in listed.value if entry != "_self_"]
        if self._is_old:  # The list overrides the file that holds it.
            order = ["_self_", *others]
        else:
            order = listed.value if "_self_" in listed.value else [*others, "_self_"]
        for entry in reversed(order):
            if entry == "_self_":
                yield (
                    package,
                    {key: each for key, each in content.items() if key not in ("defaults", "hydra")},
                )
            else:
                yield from self._entry(entry, group, package, depth + 1)

    def _entry(self, entry: object, parent: str, package: str, depth: int) -> Iterator[tuple[str, Config]]:
        if isinstance(entry, str):
            path, at, place = entry.partition("@")
            own = place if at else posixpath.dirname(path).strip("/").replace("/", ".")
            yield from self._parts(
                posixpath.join(parent, path).lstrip("/"), _within(package, own), bool(at), depth
            )
            return
        if not isinstance(entry, dict) or len(entry) != 1:
            raise _Unknown
        ((key, choice),) = entry.items()
        *keywords, spelled = str(key).split() or [""]
        path, at, place = spelled.partition("@")
        group = posixpath.join(parent, path).lstrip("/")
        if "override" in keywords:
            self._overrides.setdefault(group + at + place, choice)
            return
        choice = self._overrides.get(group + at + place, choice)
        if choice is None or group.startswith("hydra/"):
            return
        inner = _within(package, place if at else path.strip("/").replace("/", "."))
        for option in reversed(choice if isinstance(choice, list) else [choice]):
            if "${" in str(option):
                raise _Unknown
            yield from self._parts(f"{group}/{option}", inner, bool(at), depth, "optional" in keywords)


def _within(parent: str, package: str) -> str:
    if package.startswith("_global_"):
        parent, package = "", package.removeprefix("_global_").lstrip(".")
    return ".".join(part for part in (parent, package) if part and part != "_here_")


def _folder(call: LibraryCall, given: Value | None) -> str | None:
    """It is relative to the file that names it."""
    path = "." if given is None or call.type_of(given) == "NoneType" else path_of(call, given)
    return None if path is None else posixpath.join(call.site.path.parent.as_posix(), path)


@model("hydra.main()", only_values=True)
def main(call: LibraryCall) -> None:
    made, function = call.built_with(call.receiver), call.get(0)
    signature = call.signature(function) if function else None
    if made is None or made.more_keywords or signature is None or not signature.parameters:
        return
    folder, name = _folder(call, made.get(0, "config_path")), path_of(call, made.get(1, "config_name"))
    line = call.new.command_line() or CommandLine(())
    if line.after(("--config-path", "-cp", "--config-dir", "-cd")) is not None:
        return
    name = (line.after(("--config-name", "-cn")) or [name or ""])[0]
    if folder and name and (config := new_config(call, _Composer(call, folder).launched(name, line))):
        call.do.supply(function, signature.parameters[0].name, config)


@model("hydra.initialize", "hydra.initialize_config_dir", "hydra.initialize_config_module", only_values=True)
def initialize(call: LibraryCall) -> None:
    given = call.get(0, "config_path") or call.get(None, "config_dir")
    folder = None if call.name.endswith("module") else _folder(call, given)
    call.store(_FOLDER, "", call.new.constant(folder), call.do.import_module("hydra"))


@model("hydra.compose", only_values=True)
def compose(call: LibraryCall) -> Value | None:
    folder = call.constant(call.stored(_FOLDER, call.do.import_module("hydra")).get(""))
    name, overrides = path_of(call, call.get(0, "config_name")), call.get(1, "overrides")
    if not folder or not name or (overrides and call.items(overrides) != ()):
        return None
    return new_config(call, _Composer(call, folder).compose(name))


@model("hydra.core.config_store.ConfigStore.instance().store", only_values=True)
def store(call: LibraryCall) -> None:
    name, node = call.constant(call.get(0, "name")), call.get(1, "node")
    group = call.constant(call.get(2, "group")) or ""
    if isinstance(name, str) and isinstance(group, str) and node and not call.get(3, "package"):
        call.store(_STORED, posixpath.join(group, name), node, call.do.import_module("hydra"))
