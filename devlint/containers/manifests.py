"""Read a YAML launch file: a compose file, or any number of Kubernetes objects."""

import re
from collections.abc import Iterator

from devlint.containers import compose, kubernetes
from devlint.containers.documents import parse
from devlint.containers.running import TEMPLATE_ACTION
from devlint.model.configs import UnreadableConfig
from devlint.model.cuts import TEMPLATE
from devlint.shell import paths, reader
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Gap, Reading, Surroundings
from devlint.shell.script import Script, extent_of
from devlint.sources.text.launch_files import describes_containers

_DOCUMENT_START = re.compile(r"(?m)^---(?!\S)")
_FIELD = re.compile(r"\{\w+\}")
"""Of `str.format` or envsubst. In a compose file it is an ordinary variable."""


def read(file: Embedded, around: Surroundings) -> Reading:
    reading, documents = Reading(), []
    for text in _documents(file):
        try:
            documents.append(parse(text))
        except UnreadableConfig as fault:
            reading.gaps.setdefault(*_gap(text, str(fault)))
        else:
            if "{{" in text.text and documents[-1].holds_template:
                reading.gaps.setdefault(*_gap(text, TEMPLATE))
                documents.pop()

    def run(shell: Shell) -> None:
        for document in documents:
            if document["apiVersion"]:
                kubernetes.start_all(shell, document)
            else:
                compose.start_all(shell, document)

    return reader.read(Script(file), around, paths.first_folders(file.path, around.root), {}, reading, run)


def _gap(text: Embedded, fault: str) -> tuple[str, Gap]:
    action = TEMPLATE_ACTION.search(text.text) or _FIELD.search(text.text * ("apiVersion" in text.text))
    return TEMPLATE if action else fault, Gap(extent_of(text[action.start() if action else 0 :][:1]), False)


def _documents(file: Embedded) -> Iterator[Embedded]:
    """Those that may start a container. Each is parsed alone, since the others may be large or broken."""
    starts = [found.start() for found in _DOCUMENT_START.finditer(file.text)]
    for start, end in zip((0, *starts), (*starts, len(file)), strict=True):
        if describes_containers(file.text[start:end].encode()):
            yield file[start:end]
