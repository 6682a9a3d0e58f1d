"""Start the services of a compose file."""

from collections.abc import Sequence
from functools import partial

from devlint.containers import dockerfile, running
from devlint.containers.documents import Item
from devlint.containers.services import Build, ComposeFile, Service, parsed
from devlint.shell import paths
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell

_DEFAULT_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")


def start_all(shell: Shell, document: Item) -> None:
    services = services_of(shell, document)
    built = {each.image: each.build for each in services.values() if each.image and each.build}
    for name, service in services.items():
        build, own = service.build or built.get(service.image), service.own
        commands = [each and each.texts() for each in (own.entrypoint, own.command)]
        said = repr((service.image, build, service.devices, own.values(), commands, own.folder, own.mounts))
        shell.once((document, name, said, own.has_unseen_variables), partial(start, shell, service, build))


def start(shell: Shell, service: Service, build: Build | None) -> None:
    image = build and dockerfile.image_for(shell, build.recipe(), service.own)
    image = image or running.public_image(shell, service.image)
    running.start(shell, image, service.own, service.devices, service.at)


def services_in(shell: Shell, names: Sequence[str]) -> dict[str, Service]:
    """Those of the files that a command line names, or else of the default file and its override."""

    def find(name: str) -> Embedded | None:
        return paths.find(shell, name, lambda path: shell.around.consult(path, "yaml"))

    files = [find(name) for name in names] or [next(filter(None, map(find, _DEFAULT_NAMES)), None)]
    if files[0] is None or (not names and "COMPOSE_FILE" in shell.state.variables):
        return {}
    path = files[0].path
    if not names and (override := shell.around.consult(path.with_stem(f"{path.stem}.override"), "yaml")):
        files.append(override)
    read = [each for file in files if (each := parsed(shell, file, path.parent, path.parent))]
    return read[0].services(*read[1:]) if len(read) == len(files) else {}


def services_of(shell: Shell, document: Item) -> dict[str, Service]:
    """Compose always adds an override to the default file beside it, so that one is judged only here."""
    path = document.whole.path
    own = ComposeFile(shell, document, path.parent, path.parent)
    for name in _DEFAULT_NAMES if path.stem.endswith(".override") else ():
        if base := parsed(shell, shell.around.read_as(path.with_name(name), "yaml"), path.parent):
            return base.services(own)
    return _on_default_file(shell, document) or own.services()


def _on_default_file(shell: Shell, document: Item) -> dict[str, Service]:
    """Services without an image are meant for a second `-f`. Their paths count from the first file."""
    listed, own_path = document["services"].entries, document.whole.path
    partial = {
        name for name, each in listed.items() if not (each["image"] or each["build"] or each["extends"])
    }
    for path in (folder / name for folder in shell.first_folders for name in _DEFAULT_NAMES if partial):
        if path != own_path and (text := shell.around.read_text(path)):
            base = parsed(shell, Embedded.whole(path, text), path.parent)
            if base and partial <= base.listed.keys():
                return base.services(ComposeFile(shell, document, path.parent, path.parent), only=listed)
    return {}
