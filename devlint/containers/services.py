"""What a compose file says about each service, once its variables are filled in and its parts are merged."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from devlint.containers import running
from devlint.containers.cards import Devices, counted, listed, may_be_true
from devlint.containers.documents import Item, parse
from devlint.containers.interpolation import Variables, unquoted, words
from devlint.containers.running import Command, Layer
from devlint.model.configs import Setting, UnreadableConfig
from devlint.model.masks import Cards
from devlint.model.paths import is_within
from devlint.model.shell import is_known
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Recipe
from devlint.shell.script import Extent, extent_of
from devlint.shell.state import State

_BEFORE_OPERATOR = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?!(?<!\S)[0-9]+>)[^;&|<>])*""", re.DOTALL)
"""No shell runs a command, and compose drops whatever follows one of a shell's operators."""


class Build(NamedTuple):
    """A service's `build`."""

    context: Path | None
    dockerfile: str
    target: str
    arguments: dict[str, str]

    def recipe(self) -> Recipe:
        contexts = (self.context,) if self.context and self.dockerfile else ()
        files = tuple(Path(os.path.normpath(each / self.dockerfile)) for each in contexts)
        return Recipe(files, contexts, self.target, tuple(self.arguments.items()))


@dataclass
class Service:
    at: Extent
    image: str = ""
    build: Build | None = None
    own: Layer = field(default_factory=Layer)
    devices: Devices = field(default_factory=Devices)
    env_files: dict[Path, Embedded] = field(default_factory=dict)


def parsed(
    shell: Shell, text: Embedded | None, project: Path, folder: Path | None = None
) -> "ComposeFile | None":
    if text is None:
        return None
    try:
        return ComposeFile(shell, parse(text), project, folder or text.path.parent)
    except UnreadableConfig as fault:
        shell.give_up(extent_of(text[:1]), str(fault))
        return None


class ComposeFile:
    def __init__(self, shell: Shell, document: Item, project: Path, folder: Path) -> None:
        """`project` is the folder whose `.env` fills in the variables. Paths count from `folder`."""
        self._shell, self._services, self._project = shell, document["services"], project
        self.listed = self._services.entries
        self._path, self._folder = document.whole.path, folder
        given = self._variables_in([(project / ".env", document.whole)], {})
        self.known = {name: value.text for name, value in given.items()}
        self.known |= {name: str(each.content) for name, each in shell.environment().items()}
        self._variables = Variables(shell, self.known)

    def _text(self, item: Item) -> Embedded:
        return self._variables.expanded(running.without_template(self._shell, item.text))

    def _place(self, item: Item) -> Path | None:
        """A file or folder of the project."""
        name = self._text(item).text
        if not is_known(name) or "\0" in name or "://" in name:
            return None
        place = Path(os.path.normpath(self._folder / name))
        return place if is_within(place, self._shell.around.root) else None

    def _variables_in(
        self, files: Iterable[tuple[Path, Embedded]], known: Mapping[str, str]
    ) -> dict[str, Embedded]:
        """Each value stands where its file is named, so that no report shows a line of such a file."""
        found: dict[str, Embedded] = {}
        values: dict[str, str] = {}
        variables = Variables(self._shell, ChainMap(dict(known), values))
        for path, at in files:
            for key, each in (self._shell.around.read_variables(path) or {}).items():
                if isinstance(each, Setting) and isinstance(each.value, str):
                    name, value = str(key), at.replaced(each.value)
                    is_literal = "$" not in each.value or (
                        each.file and re.search(rf"\b{re.escape(name)}\s*=\s*'", each.file.code)
                    )
                    found[name] = value if is_literal else variables.expanded(value)
                    values[name] = found[name].text
        return found

    def apply(self, service: Service, name: str, extending: tuple[tuple[Path, str], ...]) -> None:
        item, own = self._services[name], service.own
        if item["extends"] and (self._path, name) not in extending:
            self._extend(service, item["extends"], (*extending, (self._path, name)))
        service.image = self._text(item["image"]).text or service.image
        if item["build"]:
            service.build = self._build(item["build"], service.build)
        self._set_variables(service, item)
        own.entrypoint = self._command(item["entrypoint"]) if "entrypoint" in item.entries else own.entrypoint
        own.command = self._command(item["command"]) if "command" in item.entries else own.command
        if item["working_dir"]:
            own.folder = own.absolute(self._text(item["working_dir"]).text)
        self._mount(service, item)
        self._give_devices(service, item)

    def _extend(self, service: Service, extends: Item, extending: tuple[tuple[Path, str], ...]) -> None:
        path = self._place(extends["file"]) if extends["file"] else self._path
        text = self._shell.around.read_as(path, "yaml") if path and path != self._path else None
        file = self if path == self._path else parsed(self._shell, text, self._project)
        if file:
            file.apply(service, (extends["service"] or extends).plain, extending)
        else:
            service.devices.may_see_others = True

    def _build(self, build: Item, earlier: Build | None) -> Build:
        context, name, target, arguments = earlier or Build(self._project, "Dockerfile", "", {})
        if given := build if build.is_scalar else build["context"]:
            context = self._place(given)
        name = "" if build["dockerfile_inline"] else self._text(build["dockerfile"]).text or name
        pairs = {key: value.text for key, value, _ in self._pairs(build["args"])}
        return Build(context, name, self._text(build["target"]).text or target, arguments | pairs)

    def _pairs(self, item: Item) -> Iterator[tuple[str, Embedded, Item]]:
        """From a mapping, or from a list of `NAME=value`. A name alone takes its value from outside."""
        for name, each in item.entries.items():
            value = self._text(each) if each else each.name.replaced(self._variables.get(name))
            is_boolean = value.written.lower() in ("true", "false") and not each.is_quoted
            yield name, value.replaced(value.text.lower()) if is_boolean else value, each
        for each in item:
            text = self._text(each)
            name, equals, _ = text.text.partition("=")
            yield name, text[len(name) + 1 :] if equals else text.replaced(self._variables.get(name)), each

    def _set_variables(self, service: Service, item: Item) -> None:
        if item.replaces("environment"):
            service.own.environment.clear()
        for name, value, each in self._pairs(item["environment"]):
            at = each.whole if item["environment"].entries else each.text
            service.own.assign(self._shell, name, value, at, each.whole, is_editable=each.may_hold_commas)
        if item.replaces("env_file"):
            service.env_files.clear()
        for each in (item["env_file"],) if item["env_file"].is_scalar else item["env_file"]:
            if path := self._place(each["path"] or each):
                service.env_files.setdefault(path, each.whole)
            service.own.has_unseen_variables |= not path or self._shell.around.read_variables(path) is None

    def with_env_files(self, service: Service) -> Service:
        """A variable under `environment` beats one in an `env_file`, whichever file has it."""
        known = {name: value for name, value in service.own.values().items() if is_known(value)} | self.known
        for name, value in self._variables_in(service.env_files.items(), known).items():
            if name not in service.own.environment:
                at = value.replaced(value.written)
                service.own.assign(self._shell, name, value, at, at, is_editable=False)
        return service

    def _command(self, item: Item) -> Command | None:
        if not item.is_scalar:
            return Command(tuple(map(self._text, item)), extent_of(item.whole)) if item else None
        text = self._text(item)
        kept = _BEFORE_OPERATOR.match(text.text)
        return Command(tuple(map(unquoted, words(text[: kept.end() if kept else 0]))), extent_of(item.whole))

    def _mount(self, service: Service, item: Item) -> None:
        for each in (*item["volumes"], *item["devices"]):
            source, target = self._text(each["source"]).text, self._text(each["target"]).text
            if each.is_scalar:
                source, target, *_ = (*self._text(each).text.split(":"), "")
            service.devices.hand_over(source)
            is_path = source.startswith(".") or not is_known(source[:1]) or each["type"].plain == "bind"
            if target and is_path and not source.startswith("~"):  # Any other is the name of a volume.
                with self._shell.scoped(state=State(folders=(self._folder,))):
                    service.own.mount(self._shell, source, target)

    def _give_devices(self, service: Service, item: Item) -> None:
        devices = service.devices
        if item["privileged"]:
            devices.is_privileged = may_be_true(self._text(item["privileged"]).text)
        if item["runtime"]:
            devices.has_runtime = self._text(item["runtime"]).text == "nvidia"
        reservations = item["deploy"]["resources"]["reservations"]
        if item.replaces("deploy") or item.replaces("gpus") or reservations.replaces("devices"):
            devices.requests.clear()
        for given in filter(None, (reservations["devices"], item["gpus"])):
            cards, devices.named = self._cards(given)
            devices.requests.append(cards)
            service.at = extent_of(given.name)

    def _cards(self, requests: Item) -> tuple[Cards, str]:
        """With the list that names them. Several requests may name one card twice, so they are not added."""
        request, *others = list(requests) or [requests]
        if others or self._text(request["driver"]).text not in ("", "nvidia", "cdi"):
            return (), ""
        names = ",".join(self._text(each).text for each in request["device_ids"])
        return listed(names) if names else counted(self._text(request["count"]).text), names


def service_of(files: Sequence[ComposeFile], name: str) -> Service:
    """One of the files has it."""
    having = [file for file in files if name in file.listed]
    service = Service(extent_of(having[0].listed[name].name))
    for file in having:
        file.apply(service, name, ())
    return files[0].with_env_files(service)
