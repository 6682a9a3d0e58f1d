"""An image, what a container adds to it, and the command that the two make."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from packaging.version import Version

from devlint.containers.cards import Devices
from devlint.facts.releases import admits
from devlint.model.masks import MASK
from devlint.model.shell import is_known
from devlint.shell import paths, programs
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Contained, Mount, Ranks
from devlint.shell.script import Extent, Script, extent_of
from devlint.shell.state import Assignment, State, Variable

TEMPLATE_ACTION = re.compile(r"\{[{%]")
"""Of Helm or Jinja."""
_TEMPLATE_PART = re.compile(r"\{\{[^{}\n]*\}\}")
_RELEASE = re.compile(r"v([0-9]{1,4}(?:\.[0-9]{1,4}){1,2})")
_CHARACTERS_A_STEP = 20
_CHOSEN_CARDS = "NVIDIA_VISIBLE_DEVICES"


class Command(NamedTuple):
    words: tuple[str | Embedded, ...]
    at: Extent | None


@dataclass
class Layer:
    """What an image or a container sets. None leaves it to the image."""

    environment: dict[str, Variable] = field(default_factory=dict)
    entrypoint: Command | None = None
    command: Command | None = None
    folder: str | None = None
    mounts: list[Mount] = field(default_factory=list)
    may_span_machines: bool = False
    """So its program may use more cards than its own."""
    has_unseen_variables: bool = False
    """From a ConfigMap, a Secret or a file that is not in the project."""

    def copy(self) -> "Layer":
        return replace(self, environment=dict(self.environment), mounts=list(self.mounts))

    def values(self) -> dict[str, str]:
        return {
            name: each.content for name, each in self.environment.items() if isinstance(each.content, str)
        }

    def over(self, image: "Layer") -> "Layer":
        """An entry point of its own also drops the image's command."""
        return Layer(
            image.environment | self.environment,
            self.entrypoint or image.entrypoint,
            self.command or (None if self.entrypoint else image.command),
            self.folder or image.folder,
            [*image.mounts, *self.mounts],
            image.may_span_machines or self.may_span_machines,
            self.has_unseen_variables,
        )

    def assign(
        self,
        shell: Shell,
        name: str,
        value: Embedded,
        at: Embedded,
        statement: Embedded,
        *,
        is_editable: bool,
    ) -> None:
        """A finding points to `at`."""
        if not shell.is_watched(name):
            self.environment[name] = exported(value.text)
            return
        literal = extent_of(value) if is_editable and value.text == value.written else None
        assignment = Assignment(name, "exported", extent_of(at), extent_of(statement), literal)
        shell.reading.assigned[assignment] = shell.reading.passed[assignment, value.text] = None
        self.environment[name] = Variable(value.text, True, assignment)

    def mount(self, shell: Shell, source: str, target: str) -> None:
        """`source` is a path on the host, from the shell's working directory."""
        for place in reversed(paths.in_project(shell, source)):
            self.mounts.append(Mount(self.absolute(target), place))

    def absolute(self, path: str) -> str:
        base = (is_known(path[:1]) and self.folder) or "/"
        return posixpath.normpath(posixpath.join(base, path))


def exported(value: str) -> Variable:
    return Variable(value, True)


def without_template(shell: Shell, text: Embedded) -> Embedded:
    shell.spend(len(text) // _CHARACTERS_A_STEP)  # Aliases can repeat a long text many times.
    return text.sub(_TEMPLATE_PART, lambda found: shell.unknowns.input(found[0]))


def public_image(shell: Shell, name: str) -> Layer:
    """What a fact says that an image runs. Any other is taken to run the command that it is given.

    Where the tag names a release that the fact does not hold for, it is not known where its cards come from.
    """
    repository, tag, *_ = *re.split(r":(?!.*/)", name.partition("@")[0]), ""
    for fact in shell.around.catalog.programs.values():
        if any(f"/{repository}".endswith(f"/{each}") for each in fact.images):
            release = _RELEASE.match(tag)
            is_unlike = release is not None and not admits(fact.releases or "", Version(release[1]))
            return Layer(entrypoint=Command(tuple(fact.names[0].split()), None), may_span_machines=is_unlike)
    return Layer()


def start(
    shell: Shell, image: Layer, own: Layer, devices: Devices, at: Extent, ranks: Ranks | None = None
) -> None:
    """`at` is what starts the container."""
    whole = own.over(image)
    cards = devices.cards(own.values().get(_CHOSEN_CARDS), image.values().get(_CHOSEN_CARDS))
    parts = [each for each in (whole.entrypoint, whole.command) if each and each.words]
    given = [word for part in parts for word in part.words]
    places = (each.at for each in (own.entrypoint, own.command, *parts) if each and each.words)
    command_at = next(filter(None, places), at)
    step = at, "starts a container" + f" with {len(cards)} card{'s' * (len(cards) > 1)}" * bool(cards)

    def run() -> None:
        shell.note_passed()
        if given:
            programs.start(
                shell, [each if isinstance(each, str) else each.text for each in given], command_at
            )

    reading = shell.reading
    earlier, reading.passed = reading.passed, {}
    try:
        with shell.scoped(
            cards=() if whole.may_span_machines else cards,
            ranks=(ranks or Ranks())._replace(has_unseen_variables=whole.has_unseen_variables),
            takes_defaults=shell.takes_defaults and not whole.has_unseen_variables,
            steps=shell.steps if at == command_at else (*shell.steps, step),
            origins={each.text: each for each in given if isinstance(each, Embedded)},
        ):
            _inside(shell, whole, run)
    finally:
        for assignment, value in reading.passed:
            if assignment.name == MASK:
                reading.contained[Contained(assignment, value, cards, at, devices.are_named_by(value))] = None
        reading.passed = earlier | reading.passed


def run_while_building(shell: Shell, image: Layer, script: Embedded) -> None:
    def run() -> None:
        shell.enter(Script(script))
        shell.note_unused()

    _inside(shell, image, run)


def _inside(shell: Shell, layer: Layer, run: Callable[[], None]) -> None:
    def begin() -> None:
        for name, variable in layer.environment.items():
            shell.put(name, variable)
        run()

    folder = shell.around.root / layer.absolute(".")  # On Windows, the root gives the drive.
    # Of an image that is not seen, the working directory is as unknown as a script's.
    folders = (folder,) if layer.folder or layer.mounts else shell.first_folders
    with shell.scoped(mounts=(*layer.mounts,), assigned_last=[], output=None, loop_depth=0, name=None):
        shell.aside(begin, State(folders=folders))
