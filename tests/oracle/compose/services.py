"""What compose and devlint each say about the services of a project, in one form."""

import hashlib
import json
import posixpath
import subprocess
from pathlib import Path

from devlint.containers import compose
from devlint.containers.documents import parse
from devlint.containers.services import Service, service_of
from devlint.model.configs import ConfigFile
from devlint.model.shell import UNKNOWN_PART
from devlint.shell import reader
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Surroundings
from devlint.shell.script import Script
from devlint.sources.project.config_files import parse_config
from devlint.sources.project.config_text import read_config_or_nothing
from tests.shell.scripts import CATALOG

OUTCOMES = Path(__file__).with_name("outcomes.txt")


def by_compose(program: str, root: Path, files: list[Path]) -> dict | None:
    """None if compose rejects the files."""
    command = [program, *(f"--file={each}" for each in files), "--profile=*", "config", "--format=json"]
    done = subprocess.run(command, env={"HOME": "/nowhere"}, capture_output=True, cwd=root, timeout=60)
    if done.returncode:
        return None
    services = json.loads(done.stdout.replace(b"$$", b"$"))["services"]
    return {name: _without_empty(_from_config(each, root)) for name, each in services.items()}


def _from_config(service: dict, root: Path) -> dict:
    def inside(path: str) -> str | None:
        return Path(path).relative_to(root).as_posix() if Path(path).is_relative_to(root) else None

    build = service.get("build", {})
    reserved = service.get("deploy", {}).get("resources", {}).get("reservations", {}).get("devices", [])
    cards = [
        ",".join(each["device_ids"]).split(",") if each.get("device_ids") else [""] * each.get("count", 0)
        for each in (*reserved, *service.get("gpus", ()))
    ]
    binds = (each for each in service.get("volumes", ()) if each["type"] == "bind" and inside(each["source"]))
    return {
        "image": service.get("image"),
        "build": build
        and [
            inside(build["context"]),
            posixpath.normpath(build.get("dockerfile", "")),
            build.get("target", ""),
        ],
        "arguments": _without_empty(build.get("args", {})),
        "environment": _without_empty(service.get("environment", {})),
        **{
            key: service.get(key) is not None and [list(filter(None, service[key]))]
            for key in ("entrypoint", "command")
        },
        "folder": service.get("working_dir") and posixpath.normpath(service["working_dir"]),
        "mounts": {posixpath.normpath(each["target"]): inside(each["source"]) for each in binds},
        "cards": sorted(map(list, set(map(tuple, cards)))),
        "runtime": service.get("runtime") == "nvidia",
        "privileged": service.get("privileged"),
    }


def by_devlint(root: Path, file: Path) -> dict:
    """Compose takes a variable that is not set for empty, where devlint takes it for unknown."""

    def read_as(path: Path, _: str) -> Embedded | None:
        return Embedded.whole(path, read_config_or_nothing(path)) if path.is_file() else None

    def read_variables(path: Path):
        return parse_config(ConfigFile(path, path.name, read_config_or_nothing(path)), "env")

    readings, text = [], read_as(file, "yaml")
    around = Surroundings(
        CATALOG, root, lambda _: None, Path.is_file, read_as=read_as, read_variables=read_variables
    )

    def run(shell: Shell) -> None:
        files, names = compose.files_of(shell, parse(text))
        readings.append({name: service_of(files, name) for name in names})

    reader.read(Script(text), around, [file.parent], {}, run=run)
    return {name: _without_empty(_from_service(each, root)) for name, each in readings[0].items()}


def _from_service(service: Service, root: Path) -> dict:
    def known(text: str) -> str:
        return UNKNOWN_PART.sub("", text)

    def inside(path: Path | None) -> str | None:
        return path and path.relative_to(root).as_posix()

    own, build = service.own, service.build
    commands = {"entrypoint": own.entrypoint, "command": own.command}
    return {
        "image": known(service.image),
        "build": build
        and [inside(build.context), posixpath.normpath(known(build.dockerfile)), known(build.target)],
        "arguments": build and _without_empty({name: known(each) for name, each in build.arguments.items()}),
        "environment": _without_empty({name: known(each) for name, each in own.values().items()}),
        **{
            key: each and [list(filter(None, (known(word.text) for word in each.words)))]
            for key, each in commands.items()
        },
        "folder": own.folder,
        "mounts": {each.inside: inside(each.place) for each in own.mounts},
        "cards": sorted(map(list, set(service.devices.requests))),
        "runtime": service.devices.has_runtime,
        "privileged": service.devices.is_privileged,
    }


def _without_empty(table: dict) -> dict:
    return {key: value for key, value in sorted(table.items()) if value}


def digest_of(services: dict) -> str:
    return hashlib.sha256(json.dumps(services, sort_keys=True).encode()).hexdigest()[:16]
