"""Every setting's key and type. Files, flags and the library's `Settings` all pass through here."""

import glob
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from devlint.model.errors import DevlintError
from devlint.reports import FORMATS
from devlint.settings.globs import Globs
from devlint.settings.selection import code_prefix, suggest
from devlint.sources.project.environments import package_folders
from devlint.tree import tree

Layer = dict[str, Any]
"""The checked values that one source gives, by key. Paths are absolute."""

_COMMAND_ONLY = (
    "write-baseline",
    "add-noqa",
    "stdin-filename",
    "config",
    "isolated",
    "explain",
    "list-rules",
)


class FileIgnore(NamedTuple):
    files: Globs
    negated: bool
    prefixes: tuple[str, ...]


def check_layer(values: Mapping[str, object], base: Path, origin: str) -> Layer:
    """Relative paths start at `base`. Errors start with `origin`, in which `{key}` stands for the key."""
    layer = {}
    for key, value in values.items():
        where = origin.replace("{key}", key)
        if key in _COMMAND_ONLY:
            raise DevlintError(f"{where}: this is a command-line option, not a setting")
        if key not in _KEYS:
            hint = suggest(key, _KEYS) or f"; the keys are {', '.join(sorted(_KEYS))}"
            raise DevlintError(f"{where}: unknown key{hint}")
        try:
            layer[key] = _KEYS[key](value, base)
        except ValueError as error:
            raise DevlintError(f"{where}: {error}") from error
    return layer


def _expected(what: str, value: object) -> ValueError:
    return ValueError(
        f"expected {what}, not {str(value).lower() if isinstance(value, bool) else repr(value)}"
    )


def _flag(value: object, _base: Path) -> bool:
    if not isinstance(value, bool):
        raise _expected("true or false", value)
    return value


def _count(value: object, _base: Path) -> int | None:
    if value == "auto":
        return None
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise _expected("a number of processes, or 0 for one a core", value)
    return value or None


def _one_of(*choices: str) -> Callable[[object, Path], str]:
    def check(value: object, _base: Path) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(
                f"{_expected('one of ' + ', '.join(choices), value)}{suggest(str(value), choices)}"
            )
        return value

    return check


def _strings(value: object) -> list[str]:
    if (
        not isinstance(value, Collection)
        or isinstance(value, (str, bytes, Mapping))
        or not all(isinstance(item, (str, Path)) for item in value)
    ):
        raise _expected("a list of strings", value)
    return [str(item) for item in value]


def _table(value: object, example: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise _expected(f"a table such as {example}", value)
    return {str(key): item for key, item in value.items()}


def _path(value: object, base: Path) -> Path:
    if not isinstance(value, (str, os.PathLike)) or not str(value) or "\0" in str(value):
        raise _expected("a path", value)
    return Path(os.path.normpath(base / os.path.expanduser(value).replace("\\", "/")))


def _paths(value: object, base: Path) -> tuple[Path, ...]:
    paths: list[Path] = []
    for text in _strings(value):
        path = _path(text, base)
        matches = tree().glob(text, base) if glob.has_magic(text) and not tree().exists(path) else []
        paths += [_path(match, base) for match in matches] or [path]
    return tuple(paths)


def _fact_files(value: object, base: Path) -> tuple[Path, ...]:
    files: list[Path] = []
    for path in _paths(value, base):
        if not tree().exists(path):
            raise ValueError(f"{path} does not exist")
        files += tree().glob("*.toml", path) if tree().is_dir(path) else [path]
    return tuple(files)


def _rules(value: object, _base: Path) -> tuple[str, ...]:
    return tuple(map(code_prefix, _strings(value)))


def _globs(value: object, base: Path) -> Globs:
    return Globs(_strings(value), base)


def _file_ignores(value: object, base: Path) -> tuple[FileIgnore, ...]:
    return tuple(
        FileIgnore(Globs([pattern.removeprefix("!")], base), pattern.startswith("!"), _rules(rules, base))
        for pattern, rules in _table(value, '{ "tests/*" = ["DEV101"] }').items()
    )


def _versions(value: object, _base: Path) -> dict[str, str]:
    from devlint.sources.project.requirements import normalise_name, normalise_specifier

    versions = {}
    for name, release in _table(value, '{ torch = "2.1.0" }').items():
        problem = _expected(f'a release in quotes for `{name}`, such as "2.1.0" or ">=2,<3"', release)
        if not isinstance(release, str) or not release.strip():
            raise problem
        text = release.strip() + (".*" if release.isdigit() else "")
        try:
            versions[normalise_name(name)] = normalise_specifier(re.sub(r"^(?=\d)", "==", text))
        except ValueError:
            raise problem from None
    return versions


_KEYS: dict[str, Callable[[object, Path], object]] = {
    "select": _rules,
    "extend-select": _rules,
    "ignore": _rules,
    "extend-ignore": _rules,
    "per-file-ignores": _file_ignores,
    "exclude": _globs,
    "extend-exclude": _globs,
    "force-exclude": _flag,
    "affected": _flag,
    "ignore-noqa": _flag,
    "baseline": _path,
    "fix": _flag,
    "unsafe-fixes": _flag,
    "extend-safe-fixes": _rules,
    "extend-unsafe-fixes": _rules,
    "diff": _flag,
    "output-format": _one_of(*FORMATS),
    "output-file": _path,
    "statistics": _flag,
    "quiet": _flag,
    "fail-on": _one_of("warning", "error"),
    "exit-zero": _flag,
    "exit-non-zero-on-fix": _flag,
    "jobs": _count,
    "no-cache": _flag,
    "cache-dir": _path,
    "thorough": _flag,
    "python": lambda value, base: package_folders(_path(value, base)),
    "source-roots": _paths,
    "start-method": _one_of("fork", "spawn", "forkserver"),
    "versions": _versions,
    "extend-facts": _fact_files,
}
