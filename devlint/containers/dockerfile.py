"""Follow a Dockerfile's stages to the images that they make."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from devlint.containers import running
from devlint.containers.cards import Devices
from devlint.containers.instructions import Instruction, instructions
from devlint.containers.interpolation import Variables, unquoted, words
from devlint.containers.running import Command, Layer
from devlint.facts.near_misses import near_miss
from devlint.model.cuts import TEMPLATE
from devlint.shell import paths, reader
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Mount, Reading, Recipe, Surroundings
from devlint.shell.script import Script, extent_of
from devlint.shell.state import State
from devlint.sources.text.launch_files import is_bash

_RUNS_A_FILE = re.compile(r"\.(?:py|sh|bash)\b|\s-m\s")
_ASSIGNED = re.compile(r"\b([A-Z_]+)=")
_ONLY_A_HEREDOC = re.compile(r"(?:\S*\b(?:ba)?sh\s+)?<<\S+(?:\s+\S*\b(?:ba)?sh)?")
_GLOB = re.compile(r"[^/]*[*?\[].*")
_MAX_COPIED = 1000


def read(file: Embedded, around: Surroundings) -> Reading:
    def run(shell: Shell) -> None:
        stages = _Build(shell, file, shell.first_folders, {}).stages
        for stage in stages:  # Any stage can be the target.
            if stage.has_own_command or stage is stages[-1]:
                _start_alone(shell, stage.image)

    return reader.read(Script(file), around, paths.first_folders(file.path, around.root), {}, run=run)


def image_for(shell: Shell, recipe: Recipe, container: Layer) -> Layer | None:
    """The Dockerfile is judged only here, so a command that the container replaces is followed too."""
    file = next(filter(None, (shell.around.read_as(path, "dockerfile") for path in recipe.files)), None)
    if file is None:
        return None
    image = _Build(shell, file, recipe.contexts, dict(recipe.arguments)).image(recipe.target)
    if image.command and (container.command or container.entrypoint):
        _start_alone(shell, image)
    return image


def _start_alone(shell: Shell, image: Layer) -> None:
    """As by `docker run IMAGE`, with or without arguments if the image has none of its own."""
    first = image.entrypoint or image.command
    if first and first.at:
        arguments = shell.unknowns.input("1")
        is_given = not image.command and shell.is_set(arguments) is not False
        own = Layer(command=Command((arguments,), None) if is_given else None)
        running.start(shell, image, own, Devices(), first.at)


@dataclass
class _Stage:
    image: Layer = field(default_factory=Layer)
    arguments: dict[str, str] = field(default_factory=dict)
    has_own_command: bool = False


class _Build:
    def __init__(self, shell: Shell, file: Embedded, contexts: Sequence[Path], given: Mapping[str, str]):
        """`contexts` are the folders that files may be copied from, and `given` the build arguments."""
        self._shell, self._given = shell, given
        self.stages: list[_Stage] = []
        self._named: dict[str, _Stage] = {}
        self._stage = self._preamble = _Stage()
        unused_before = dict(shell.reading.unused)
        with shell.scoped(state=State(folders=tuple(contexts))):
            for each in instructions(file.path, file.code):
                if running.TEMPLATE_ACTION.match(each.whole.text):
                    shell.give_up(extent_of(each.whole), TEMPLATE)
                    break
                self._follow(each)
        lasting = {name for stage in self.stages for name in stage.image.environment}
        unused = (each for each in shell.reading.unused if each.name not in lasting)
        shell.reading.unused = unused_before | dict.fromkeys(unused)

    def image(self, target: str) -> Layer:
        return (self._named.get(target.lower(), _Stage()) if target else self._stage).image

    def _follow(self, instruction: Instruction) -> None:
        stage, image = self._stage, self._stage.image
        match instruction.keyword:
            case "FROM":
                self._begin_stage(instruction)
            case "ARG":
                self._declare(instruction)
            case "ENV":
                self._set(instruction)
            case "WORKDIR":
                image.folder = image.absolute(unquoted(instruction.arguments, self._variables()).text)
            case "COPY" | "ADD" if not instruction.heredocs:
                self._copy(instruction)
            case "RUN":
                self._run(instruction)
            case "CMD":
                image.command, stage.has_own_command = _command(instruction), True
            case "ENTRYPOINT":  # It drops the base image's command.
                image.command = image.command if stage.has_own_command else None
                image.entrypoint, stage.has_own_command = _command(instruction), True

    def _variables(self) -> Variables:
        return Variables(self._shell, self._stage.arguments | self._stage.image.values())

    def _begin_stage(self, instruction: Instruction) -> None:
        variables = Variables(self._shell, self._preamble.arguments)
        given = [unquoted(each, variables).text.lower() for each in words(instruction.arguments)]
        name = given[0] if given else ""
        base = self._named.get(name) or _Stage(running.public_image(self._shell, name))
        self._stage = _Stage(base.image.copy(), dict(base.arguments))
        self._named |= dict.fromkeys((str(len(self.stages)), *given[2:]), self._stage)
        self.stages.append(self._stage)

    def _declare(self, instruction: Instruction) -> None:
        for word in words(instruction.arguments):
            name, equals, default = unquoted(word, self._variables()).text.partition("=")
            value = self._given.get(name, default if equals else self._preamble.arguments.get(name))
            if value is not None:
                self._stage.arguments[name] = value

    def _set(self, instruction: Instruction) -> None:
        """Every value is expanded before any is set."""
        variables, text = self._variables(), instruction.arguments
        if old_form := re.match(r"([^\s=]+)\s+", text.text):
            pairs = [(old_form[1], text[old_form.end() :], text)]
        else:
            pairs = [
                (name, word[len(name) + 1 :], word)
                for word in words(text)
                if (name := word.text.partition("=")[0]) != word.text
            ]
        for name, written, at in pairs:
            value = unquoted(written, variables)[:]
            self._stage.image.assign(self._shell, name.strip("\"'"), value, at, at, is_editable=True)

    def _copy(self, instruction: Instruction) -> None:
        image, variables = self._stage.image, self._variables()
        written = instruction.as_list() or words(instruction.arguments)
        given = [unquoted(each, variables).text for each in written]
        origin = dict(each.lower().partition("=")[::2] for each in instruction.flags).get("--from")
        for source in (_GLOB.sub("", each) or "." for each in given[:-1]):
            name = posixpath.basename(source)
            # A folder's content lands at the target. A file lands there or, if that is a folder, in it.
            for target in (given[-1], *[posixpath.join(given[-1], name)] * ("." in name.strip("."))):
                if origin is None:
                    image.mount(self._shell, "." + posixpath.normpath(f"/{source.lstrip('/')}"), target)
                elif origin in self._named:
                    self._shell.spend(len(self._named[origin].image.mounts))
                    image.mounts += _copied(self._named[origin].image, source, image.absolute(target))
        del image.mounts[:-_MAX_COPIED]

    def _run(self, instruction: Instruction) -> None:
        script = instruction.arguments
        if instruction.heredocs:
            is_the_script, script = _ONLY_A_HEREDOC.fullmatch(script.text), instruction.heredocs[0]
            if not (is_the_script and is_bash(script.text)):
                return
        if not self._may_matter(script.text):
            return
        given = Layer({name: running.exported(value) for name, value in self._stage.arguments.items()})
        image = self._stage.image.over(given)
        if instruction.as_list() is None:
            running.run_while_building(self._shell, image, script)
        else:
            own = Layer(entrypoint=_command(instruction))
            running.start(self._shell, image, own, Devices(), extent_of(instruction.whole))

    def _may_matter(self, script: str) -> bool:
        """A build has no cards, and mostly installs packages. Only a device variable can show a fault."""
        given = self._stage.image.environment if _RUNS_A_FILE.search(script) else ()
        names = self._shell.around.catalog.variable_names
        return any(each in names or near_miss(each, names) for each in (*_ASSIGNED.findall(script), *given))


def _command(instruction: Instruction) -> Command:
    listed = instruction.as_list()
    return Command(
        ("/bin/sh", "-c", instruction.arguments) if listed is None else tuple(listed),
        extent_of(instruction.whole),
    )


def _copied(stage: Layer, source: str, target: str) -> list[Mount]:
    """The project's files that another stage holds at `source`."""
    origin = PurePosixPath(posixpath.normpath(posixpath.join("/", source)))
    found = []
    for inside, place in stage.mounts:
        if origin.is_relative_to(inside):
            found.append(Mount(target, place / origin.relative_to(inside)))
        elif PurePosixPath(inside).is_relative_to(origin):
            found.append(Mount(str(target / PurePosixPath(inside).relative_to(origin)), place))
    return found
