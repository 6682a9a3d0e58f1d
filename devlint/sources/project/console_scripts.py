"""The functions that installing a project turns into commands."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from devlint.model.project import ConsoleScript
from devlint.sources.project.manifests import Manifest

_DOTTED = r"\w+(?:\.\w+)*"
_REFERENCE = re.compile(rf"({_DOTTED})\s*:\s*({_DOTTED})\s*(?:\[[^]]*\])?")


def console_scripts(
    manifests: Sequence[Manifest], roots: Sequence[Path], files: Set[Path]
) -> tuple[ConsoleScript, ...]:
    """Those whose module is among `files`. A packaging file's own folders come before `roots`."""
    found = defaultdict(set)
    for manifest in manifests:
        own = (*manifest.package_folders, ".", "src")
        for command, reference in manifest.scripts:
            if match := _REFERENCE.fullmatch(reference.strip()):
                folders = (*(Path(os.path.normpath(manifest.path.parent / name)) for name in own), *roots)
                if path := next((each for each in _candidates(match[1], folders) if each in files), None):
                    found[path, tuple(match[2].split("."))].add(command.strip())
    return tuple(ConsoleScript(*each, tuple(sorted(found[each]))) for each in sorted(found))


def _candidates(module: str, folders: Sequence[Path]) -> Iterator[Path]:
    for folder in folders:
        place = folder.joinpath(*module.split("."))
        yield place / "__init__.py"
        yield place.with_suffix(".py")
