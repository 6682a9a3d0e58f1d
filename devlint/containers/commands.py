"""`docker run`, `docker build` and `docker compose run` in shell."""

import csv
import re

from devlint.containers import compose, dockerfile, running
from devlint.containers.cards import Devices, counted, listed
from devlint.containers.running import Command, Layer
from devlint.containers.services import service_of
from devlint.model.masks import Cards
from devlint.model.shell import is_known
from devlint.shell import paths
from devlint.shell.interpreter import Shell
from devlint.shell.options import Options, command_name, is_program
from devlint.shell.records import Recipe
from devlint.shell.script import Extent
from devlint.shell.state import Variable

_SWITCHES = {
    "--detach", "--help", "--init", "--interactive", "--no-healthcheck", "--oom-kill-disable", "--privileged",
    "--publish-all", "--quiet", "--read-only", "--rm", "--sig-proxy", "--tty", "--use-api-socket",
    "--compress", "--force-rm", "--load", "--no-cache", "--push", "--squash",
    "--build", "--no-deps", "--no-tty", "--no-TTY", "--remove-orphans", "--service-ports", "--use-aliases",
}  # fmt: skip
"""Those of `run` in Docker 29.5, then of `build` and of `compose run`. Every other flag takes a value."""
_CHANGE_VARIABLES = ("--env-file", "--project-directory")
_SHORT_FLAGS = re.compile(r"-[diPqtT]*(?:([A-Za-z])=?(.*))?", re.DOTALL)


def run(shell: Shell, words: list[str], at: Extent) -> None:
    shell.note_passed()
    verb, *rest = words[1 + (words[1:2] in (["container"], ["image"], ["buildx"])) :] or [""]
    if command_name(words[0]) == "docker-compose" or verb == "compose":
        _run_service(shell, _options(shell, words[1 + (verb == "compose") :]), at)
    elif verb == "run":
        _run(shell, _options(shell, rest), at, has_runtime=command_name(words[0]) == "nvidia-docker")
    elif verb == "build":
        _build(shell, rest)


def _options(shell: Shell, words: list[str]) -> Options:
    """The rest begins with the image. An unknown word is that if a program follows, or nothing."""
    programs = shell.around.catalog.program_names
    given, is_open, words = [], False, list(words)
    while words and (words[0].startswith("-") or not is_known(words[0][:1])):
        if not words[0].startswith("-"):
            if len(words[0]) > 1 or not words[1:] or is_program(words[1], programs):
                break
            is_open, words = True, words[1:]
            continue
        word = words.pop(0)
        flag, equals, value = word.partition("=")
        if short := _SHORT_FLAGS.fullmatch(word):
            flag, equals, value = f"-{short[1]}", short[2] if short[1] else "=", short[2]
        if not equals and flag not in _SWITCHES:
            value = words.pop(0) if words else ""
        given.append((flag, value or ""))
        is_open |= not is_known(flag)
    return Options(given, words, is_open)


def _run(shell: Shell, options: Options, at: Extent, *, has_runtime: bool) -> None:
    name, *arguments = options.rest or [""]
    own = Layer(command=Command(tuple(arguments), at) if arguments else None)
    devices = Devices(has_runtime=has_runtime)
    _apply(shell, options, own, devices, at)
    recipe = shell.reading.images.get(name.removesuffix(":latest"))
    image = recipe and dockerfile.image_for(shell, recipe, own)
    running.start(shell, image or running.public_image(shell, name), own, devices, at)


def _run_service(shell: Shell, options: Options, at: Extent) -> None:
    """`docker compose run` with a command of its own. The service is also judged in its file."""
    verb, *rest = options.rest or [""]
    inner = _options(shell, rest)
    name, *arguments = inner.rest or [""]
    if verb != "run" or options.is_open or options.last(_CHANGE_VARIABLES) or not arguments:
        return
    files = compose.files_named(shell, options.values(("-f", "--file")))
    if any(name in file.listed for file in files):
        service = service_of(files, name)
        service.own.command = Command(tuple(arguments), at)
        _apply(shell, inner, service.own, service.devices, at)
        compose.start(shell, service, service.build)


def _apply(shell: Shell, options: Options, own: Layer, devices: Devices, at: Extent) -> None:
    own.has_unseen_variables |= options.is_open
    devices.may_see_others |= options.is_open
    for file in options.values(("--env-file",)):  # Unlike compose, it keeps the quotes.
        text = paths.find(shell, file, shell.around.read_text)
        own.has_unseen_variables |= text is None
        for key, value in re.findall(r"(?m)^[ \t]*(\w+)=(.*)", text or ""):
            own.environment[key] = shell.given_in(at, key, value, "exported")
    for flag, value in options.given:
        match flag:
            case "-e" | "--env":
                key, equals, text = value.partition("=")
                held = shell.state.variables.get(key) or Variable(shell.unknowns.input(key), None)
                if equals or held.is_exported is not False:
                    own.environment[key] = shell.given_in(at, key, text, "exported") if equals else held
            case "-v" | "--volume" | "--device" | "--mount":
                source, target = _mounted(value) if flag == "--mount" else (*value.split(":"), "")[:2]
                devices.hand_over(source)
                if target and (source.startswith((".", "/")) or not is_known(source[:1])):
                    own.mount(shell, source, target)
            case "-w" | "--workdir":
                own.folder = Layer().absolute(value)
            case "--entrypoint":
                own.entrypoint = Command((value,) if value else (), at)
            case "--gpus":
                devices.requests.append(_requested(value))
                devices.named = _fields(value).get("device", "")
            case "--runtime":
                devices.has_runtime = value == "nvidia"
            case "--privileged":
                devices.is_privileged = value != "false"


def _fields(option: str) -> dict[str, str]:
    """Such an option is one row of CSV. A field without a name is a count."""
    row = next(csv.reader([re.sub(r"[\0\r\n]", " ", option)]))
    return {name or "count": value for name, _, value in (each.rpartition("=") for each in row)}


def _requested(option: str) -> Cards:
    fields = _fields(option)
    if "device" in fields:
        return () if "count" in fields else listed(fields["device"])
    return counted(fields.get("count", ""))


def _mounted(option: str) -> tuple[str, str]:
    fields = _fields(option)
    target = fields.get("target") or fields.get("dst") or fields.get("destination", "")
    return fields.get("source") or fields.get("src", ""), target


def _build(shell: Shell, words: list[str]) -> None:
    """The Dockerfile is followed only if its image is run."""
    # Of `run`, `-t` is a switch and `--pull` takes a value.
    words = [re.sub("^-t(?=$|=)", "--tag", each) for each in words if each != "--pull"]
    given, context, *_ = _options(shell, words)
    options = Options([*given, *_options(shell, context[1:]).given], [])
    if context:
        _, name = options.last(("-f", "--file")) or ("", f"{context[0]}/Dockerfile")
        _, target = options.last(("--target",)) or ("", "")
        arguments = tuple(
            each.partition("=")[::2] for each in options.values(("--build-arg",)) if "=" in each
        )
        recipe = Recipe(paths.in_project(shell, name), paths.in_project(shell, context[0]), target, arguments)
        for tag in options.values(("--tag",)):
            shell.reading.images[tag.removesuffix(":latest")] = recipe
