"""What one packaging, requirements or lock file says about a project."""

import ast
import configparser
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli
from msgspec import Struct, field

from devlint.model.errors import DevlintError
from devlint.sources.project.config_text import read_config
from devlint.sources.project.formats import conda, poetry
from devlint.sources.project.formats.locks import locked_requirements
from devlint.sources.project.formats.tables import items, strings, values
from devlint.sources.project.pythons import from_version_file

_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")


class Manifest(Struct):
    path: Path
    requirements: list[str] = field(default_factory=list)
    """In pip's or conda's syntax, the more important first."""
    python: str = ""
    """The Python releases that the project supports, as a specifier."""
    interpreter: str = ""
    """Those that it is run with, in the same form."""
    package_folders: list[str] = field(default_factory=list)
    """Where its packages are, relative to the file."""
    scripts: list[tuple[str, str]] = field(default_factory=list)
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
    except configparser.Error:  # Its message quotes whole lines.
        manifest.warnings.append(f"{path}: cannot read its pins: it is not a valid INI file")
    except (ValueError, RecursionError) as error:
        manifest.warnings.append(f"{path}: cannot read its pins: {' '.join(str(error).split())}")
    asked = {line: conda.python_asked_for(line) for line in manifest.requirements}
    manifest.interpreter = next(filter(None, asked.values()), manifest.interpreter)
    manifest.requirements = [line for line, python in asked.items() if python is None]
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
    manifest.requirements += strings(data, "project", "dependencies")
    manifest.requirements += poetry.requirements_in(data, "tool", "poetry", "dependencies")
    for table in values(data, "tool", "pixi"):
        manifest.requirements += conda.pixi_requirements(table)
    manifest.requirements += strings(data, "project", "optional-dependencies", "*")
    manifest.requirements += strings(data, "dependency-groups", "*")
    manifest.requirements += poetry.requirements_in(data, "tool", "poetry", "group", "*", "dependencies")
    manifest.requirements += poetry.requirements_in(data, "tool", "poetry", "dev-dependencies")
    # Where both are given, Poetry's must lie within the other.
    for_poetry = map(poetry.python_constraint, strings(data, "tool", "poetry", "dependencies", "python"))
    manifest.python = next(for_poetry, "") or next(strings(data, "project", "requires-python"), "")
    for keys in (
        ("setuptools", "package-dir", ""),
        ("setuptools", "packages", "find", "where"),
        ("poetry", "packages", "from"),
        ("pdm", "build", "package-dir"),
        ("maturin", "python-source"),
        ("pytest", "pythonpath"),
        ("pytest", "ini_options", "pythonpath"),
    ):
        manifest.package_folders += strings(data, "tool", *keys)
    packages = strings(data, "tool", "hatch", "build", "targets", "wheel", "packages")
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
            manifest.scripts += (
                (name, each) for name, given in items(data, *where) for each in strings(given, *within)
            )


def _pipfile(text: str, manifest: Manifest) -> None:
    data = tomli.loads(text)
    manifest.interpreter = _pipfile_python(data, "requires")
    for section in ("packages", "dev-packages"):
        manifest.requirements += poetry.requirements_in(data, section)


def _pipfile_lock(text: str, manifest: Manifest) -> None:
    data = json.loads(text)
    manifest.interpreter = _pipfile_python(data, "_meta", "requires")
    for section in ("default", "develop"):
        manifest.requirements += poetry.requirements_in(data, section)


def _pipfile_python(data: Any, *keys: str) -> str:
    named = (each for key in ("python_full_version", "python_version") for each in strings(data, *keys, key))
    return from_version_file(next(named, ""))


def _toml_lock(text: str, manifest: Manifest) -> None:
    manifest.requirements += locked_requirements(text)


def _version_file(text: str, manifest: Manifest) -> None:
    manifest.interpreter = from_version_file(text)


def _conda_environment(text: str, manifest: Manifest) -> None:
    manifest.requirements += conda.environment_requirements(text)


def _pixi(text: str, manifest: Manifest) -> None:
    manifest.requirements += conda.pixi_requirements(tomli.loads(text))


def _pixi_lock(text: str, manifest: Manifest) -> None:
    manifest.requirements += conda.pixi_lock_requirements(text)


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
    manifest.requirements += strings(keywords, "install_requires")
    manifest.python = next(strings(keywords, "python_requires"), "")
    manifest.package_folders += strings(keywords, "package_dir", "")
    manifest.scripts += _setup_py_scripts(nodes, assigned)


def _setup_py_scripts(nodes: list[ast.AST], assigned: Mapping[str, ast.expr]) -> Iterator[tuple[str, str]]:
    """The table of entry points is often built in steps, so a group counts wherever it is named."""
    tables: list[ast.AST] = []
    for node in nodes:
        if isinstance(node, ast.Dict):
            tables += (value for key, value in zip(node.keys, node.values, strict=True) if _is_group(key))
        elif isinstance(node, ast.keyword) and node.arg in _SCRIPT_GROUPS:
            tables.append(node.value)
        elif isinstance(node, (ast.Assign, ast.AugAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Subscript) and _is_group(target.slice):
                tables.append(node.value)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            _, *sections = re.split(r"^[ \t]*\[([\w.]+)\]", node.value, flags=re.MULTILINE)
            for group, lines in zip(sections[::2], sections[1::2], strict=True):
                yield from _references(lines) if group in _SCRIPT_GROUPS else ()
    unused = dict(assigned)
    while tables:
        for node in ast.walk(tables.pop()):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from _references(node.value)
            elif isinstance(node, ast.Name) and node.id in unused:
                tables.append(unused.pop(node.id))


def _is_group(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value in _SCRIPT_GROUPS


def _references(lines: str) -> list[tuple[str, str]]:
    """The two sides of lines such as `train = pkg.cli:main`."""
    return [line.partition("#")[0].rpartition("=")[::2] for line in lines.splitlines()]


_BY_NAME = {
    "pyproject.toml": _pyproject,
    "pylock.toml": _toml_lock,
    ".python-version": _version_file,
    "pixi.toml": _pixi,
    "pixi.lock": _pixi_lock,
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
