"""What one packaging, requirements or lock file says about a project."""

import ast
import configparser
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli

from devlint.model.errors import DevlintError
from devlint.sources.project.config_text import read_config

_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")


@dataclass
class Manifest:
    path: Path
    requirements: list[str] = field(default_factory=list)
    """In pip's or conda's syntax, the more important first."""
    python: str = ""
    """The Python releases that the project supports, as a specifier."""
    package_folders: list[str] = field(default_factory=list)
    """Where its packages are, relative to the file."""
    scripts: list[str] = field(default_factory=list)
    """What its commands call, as written: `module:object.attribute [extra]`."""
    warnings: list[str] = field(default_factory=list)


def read_manifest(path: Path) -> Manifest:
    """A file that is broken gives a warning, and what could be read before the fault."""
    manifest = Manifest(path)
    read = _BY_NAME.get(path.name) or _BY_SUFFIX["." + path.name.rpartition(".")[2].lower()]
    try:
        read(read_config(path), manifest)
    except DevlintError as error:
        manifest.warnings.append(f"{error}; its pins are not used")
    except (ValueError, RecursionError, configparser.Error) as error:
        manifest.warnings.append(f"{path}: cannot read its pins: {' '.join(str(error).split())}")
    return manifest


def _requirements(text: str, manifest: Manifest) -> None:
    seen = {manifest.path.resolve()}

    def read(path: Path, content: str) -> None:
        for raw in content.replace("\\\n", " ").split("\n"):
            line = re.split(r"(?:^|\s)#", raw, maxsplit=1)[0].strip()
            if include := re.match(r"(?:-[rc]|--requirement|--constraint)[\s=]*(.+)", line):
                other = path.parent / include[1].strip("\"'").replace("\\", "/")
                try:
                    if "://" not in line and other.resolve() not in seen:
                        seen.add(other.resolve())
                        read(other, read_config(other))
                except (DevlintError, OSError, RuntimeError, ValueError) as error:
                    manifest.warnings.append(f"{path}: cannot follow `{line}`: {error}")
            elif line and not line.startswith("-"):
                manifest.requirements.append(re.split(r"\s-[-f]", line, maxsplit=1)[0])

    read(manifest.path, text)


def _pyproject(text: str, manifest: Manifest) -> None:
    data = tomli.loads(text)
    manifest.requirements += _strings(data, "project", "dependencies")
    for table in _values(data, "tool", "poetry", "dependencies"):
        _poetry_table(table, manifest)
    manifest.requirements += _strings(data, "project", "optional-dependencies", "*")
    manifest.requirements += _strings(data, "dependency-groups", "*")
    for table in _values(data, "tool", "poetry", "group", "*", "dependencies"):
        _poetry_table(table, manifest)
    for table in _values(data, "tool", "poetry", "dev-dependencies"):
        _poetry_table(table, manifest)
    manifest.python = next(_strings(data, "project", "requires-python"), manifest.python)
    for keys in (
        ("setuptools", "package-dir", ""),
        ("setuptools", "packages", "find", "where"),
        ("poetry", "packages", "from"),
        ("pdm", "build", "package-dir"),
        ("maturin", "python-source"),
        ("pytest", "pythonpath"),
        ("pytest", "ini_options", "pythonpath"),
    ):
        manifest.package_folders += _strings(data, "tool", *keys)
    packages = _strings(data, "tool", "hatch", "build", "targets", "wheel", "packages")
    manifest.package_folders += [str(Path(package).parent) for package in packages]
    for where in (
        ("project", "scripts"),
        ("project", "gui-scripts"),
        ("tool", "poetry", "scripts"),
        ("tool", "flit", "scripts"),
        *(("project", "entry-points", group) for group in _SCRIPT_GROUPS),
        *(("tool", "poetry", "plugins", group) for group in _SCRIPT_GROUPS),
        *(("tool", "flit", "entrypoints", group) for group in _SCRIPT_GROUPS),
    ):
        for within in ((), ("callable",), ("reference",)):  # Poetry also takes a table.
            manifest.scripts += _strings(data, *where, "*", *within)


def _poetry_table(table: Any, manifest: Manifest) -> None:
    for name in table if isinstance(table, dict) else ():
        for constraint in (*_strings(table, name), *_strings(table, name, "version")):
            specifier = _from_poetry(constraint)
            if name == "python":
                manifest.python = specifier
            else:
                manifest.requirements.append(name + specifier)


def _from_poetry(constraint: str) -> str:
    """Poetry's `^1.2`, `~1.2` and `1.2` as a PEP 440 specifier. Alternatives have none."""
    if "|" in constraint:
        return ""
    clauses = []
    for operator, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!-]*)", constraint):
        numbers = [int(number) for number in re.split(r"[^\d.]", version)[0].split(".") if number]
        if operator == "^":
            bump = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
        elif operator == "~":
            bump = min(1, len(numbers) - 1)
        else:
            clauses.append(("==" if operator in ("", "=") else operator) + version)
            continue
        ceiling = ".".join(map(str, [*numbers[:bump], numbers[bump] + 1]))
        clauses.append(f">={version.partition('+')[0].removesuffix('.*')},<{ceiling}")
    return ",".join(clauses)


def _pipfile(text: str, manifest: Manifest) -> None:
    data = tomli.loads(text)
    for section in ("packages", "dev-packages"):
        _poetry_table(data.get(section), manifest)


def _pipfile_lock(text: str, manifest: Manifest) -> None:
    data = json.loads(text)
    for section in ("default", "develop"):
        for table in _values(data, section):
            _poetry_table(table, manifest)


def _toml_lock(text: str, manifest: Manifest) -> None:
    # Lock files run to megabytes of hashes; parsing them as TOML would cost more than a cached run.
    packages = []
    for block in re.split(r"\n\[\[packages?\]\]", "\n" + text)[1:]:
        name, version = (re.search(rf'\n{key} *= *"([^"]+)"', block) for key in ("name", "version"))
        if name and version:
            packages.append(f"{name[1]}=={version[1]}")
    # Where a lock holds several releases of a package, the last is the newest.
    manifest.requirements += reversed(packages)


def _conda_environment(text: str, manifest: Manifest) -> None:
    items = re.findall(r"^[ \t]*- +(?:[\w/-]+::)?([^#\n]*)", text.replace('"', "").replace("'", ""), re.M)
    manifest.requirements += [item.strip() for item in items if re.match(r"[\w.\[\],-]+ *[<>=~!\d]", item)]


def _setup_cfg(text: str, manifest: Manifest) -> None:
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    parser.read_string(text, manifest.path.name)
    manifest.requirements += parser.get("options", "install_requires", fallback="").strip().splitlines()
    manifest.python = parser.get("options", "python_requires", fallback="")
    folders = parser.get("options", "package_dir", fallback="")
    manifest.package_folders += re.findall(r"^ *= *(\S+)", folders, re.MULTILINE)
    for section in filter(
        parser.has_section, ("options.entry_points", "entry_points")
    ):  # The second is pbr's.
        for group, lines in parser.items(section):
            if group.replace("-", "_") in _SCRIPT_GROUPS:
                manifest.scripts += _references(lines)


def _setup_py(text: str, manifest: Manifest) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, MemoryError):
        return  # it is code, so DEV001 speaks for it if it matters
    assigned = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    keywords = {}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg in (
            "install_requires",
            "python_requires",
            "package_dir",
        ):
            value = (
                assigned.get(node.value.id, node.value) if isinstance(node.value, ast.Name) else node.value
            )
            try:
                keywords[node.arg] = ast.literal_eval(value)
            except (ValueError, TypeError):
                continue
    manifest.requirements += _strings(keywords, "install_requires")
    manifest.python = next(_strings(keywords, "python_requires"), "")
    manifest.package_folders += _strings(keywords, "package_dir", "")
    manifest.scripts += _setup_py_scripts(nodes, assigned)


def _setup_py_scripts(nodes: list[ast.AST], assigned: Mapping[str, ast.expr]) -> Iterator[str]:
    """The table of entry points is often built in steps, so a group counts wherever it is named."""
    values: list[ast.AST] = []
    for node in nodes:
        if isinstance(node, ast.Dict):
            values += (value for key, value in zip(node.keys, node.values, strict=True) if _is_group(key))
        elif isinstance(node, ast.keyword) and node.arg in _SCRIPT_GROUPS:
            values.append(node.value)
        elif isinstance(node, (ast.Assign, ast.AugAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Subscript) and _is_group(target.slice):
                values.append(node.value)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            _, *sections = re.split(r"^[ \t]*\[([\w.]+)\]", node.value, flags=re.MULTILINE)
            for group, lines in zip(sections[::2], sections[1::2], strict=True):
                yield from _references(lines) if group in _SCRIPT_GROUPS else ()
    unused = dict(assigned)
    while values:
        for node in ast.walk(values.pop()):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from _references(node.value)
            elif isinstance(node, ast.Name) and node.id in unused:
                values.append(unused.pop(node.id))


def _is_group(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value in _SCRIPT_GROUPS


def _references(lines: str) -> list[str]:
    """The right sides of lines such as `train = pkg.cli:main`."""
    return [line.partition("#")[0].rpartition("=")[2] for line in lines.splitlines()]


def _values(data: Any, *keys: str) -> Iterator[Any]:
    """What lies under `keys`, where `*` is every key and a list stands for its items."""
    if isinstance(data, (list, tuple)):
        for item in data:
            yield from _values(item, *keys)
    elif not keys:
        yield data
    elif isinstance(data, dict):
        for key in data if keys[0] == "*" else data.keys() & keys[:1]:
            yield from _values(data[key], *keys[1:])


def _strings(data: Any, *keys: str) -> Iterator[str]:
    return (value for value in _values(data, *keys) if isinstance(value, str))


_BY_NAME = {
    "pyproject.toml": _pyproject,
    "pylock.toml": _toml_lock,
    "Pipfile": _pipfile,
    "Pipfile.lock": _pipfile_lock,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
}
_BY_SUFFIX = {
    ".txt": _requirements,
    ".in": _requirements,
    ".lock": _toml_lock,
    ".yml": _conda_environment,
    ".yaml": _conda_environment,
}
