"""Start the services of a compose file."""

from collections.abc import Sequence
from functools import partial

from devlint.containers import dockerfile, running
from devlint.containers.documents import Item
from devlint.containers.services import Build, ComposeFile, Service, parsed, service_of
from devlint.shell import paths
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell

_DEFAULT_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")


def start_all(shell: Shell, document: Item) -> None:
    files, names = files_of(shell, document)

    def may_name_an_image(name: str) -> bool:
        items = [file.listed[name] for file in files if name in file.listed]
        return any(each["extends"] for each in items) or all(
            any(each[key] for each in items) for key in ("image", "build")
        )

    def run(name: str) -> None:
        service = service_of(files, name)
        start(shell, service, service.build or built.get(service.image))

    naming = (service_of(files, name) for name in names if may_name_an_image(name))
    built = {each.image: each.build for each in naming if each.image and each.build}
    shared = repr((built, files[0].known))
    for name in names:
        shell.once((document, name, shared), partial(run, name))


def start(shell: Shell, service: Service, build: Build | None) -> None:
    image = build and dockerfile.image_for(shell, build.recipe(), service.own)
    image = image or running.public_image(shell, service.image)
    running.start(shell, image, service.own, service.devices, service.at)


def files_named(shell: Shell, names: Sequence[str]) -> list[ComposeFile]:
    """Those that a command line names, or else the default file and its override."""

    def find(name: str) -> Embedded | None:
        return paths.find(shell, name, lambda path: shell.around.consult(path, "yaml"))

    files = [find(name) for name in names] or [next(filter(None, map(find, _DEFAULT_NAMES)), None)]
    if files[0] is None or (not names and "COMPOSE_FILE" in shell.state.variables):
        return []
    path = files[0].path
    if not names and (override := shell.around.consult(path.with_stem(f"{path.stem}.override"), "yaml")):
        files.append(override)
    read = [each for file in files if (each := parsed(shell, file, path.parent, path.parent))]
    return read if len(read) == len(files) else []


def files_of(shell: Shell, document: Item) -> tuple[list[ComposeFile], list[str]]:
    """The files that are merged with this one, in order, and the services that are judged here.

    Compose always adds an override to the default file beside it, so that one is judged only here.
    """
    path, listed = document.whole.path, document["services"].entries
    for name in _DEFAULT_NAMES if path.stem.endswith(".override") else ():
        if base := parsed(shell, shell.around.read_as(path.with_name(name), "yaml"), path.parent):
            return [base, ComposeFile(shell, document, path.parent, path.parent)], list(base.listed | listed)
    # Services without an image are meant for a second `-f`. Their paths count from the first file.
    bare = {name for name, each in listed.items() if not (each["image"] or each["build"] or each["extends"])}
    for other in (folder / name for folder in shell.first_folders for name in _DEFAULT_NAMES if bare):
        base = parsed(shell, shell.around.consult(other, "yaml"), other.parent) if other != path else None
        if base and bare <= base.listed.keys():
            return [base, ComposeFile(shell, document, other.parent, other.parent)], list(listed)
    return [ComposeFile(shell, document, path.parent, path.parent)], list(listed)
