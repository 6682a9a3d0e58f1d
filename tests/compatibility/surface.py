"""The public surface, as a table from each name to a description of it.

`released.json` pins what the user docs of a release show, and nothing else. A change to one of its lines
needs an upgrade step in CHANGELOG.md.
"""

import ast
import inspect
import json
import re
from enum import Enum
from pathlib import Path

import devlint
from devlint import rule_api
from devlint.walk.external.actions import Actions
from devlint.walk.external.new_values import NewValues
from tests.scratch import LATE, write
from tests.scratch import devlint as run_command

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))

PARTS = {"new": NewValues, "do": Actions}


def register(folder: Path, module: str) -> Path:
    """Make a module a rule package wherever `folder` is on the path."""
    files = {
        "METADATA": "Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n",
        "entry_points.txt": f"[devlint.rules]\nextra = {module}\n",
    }
    return write(folder / "extra-1.0.dist-info", files).parent


def breaks(released: dict[str, str], present: dict[str, str]) -> list[str]:
    """Each released name that is gone, or that can no longer be used as it was."""
    return [
        f"{name}: was {old}, is {present.get(name, 'gone')}"
        for name, old in released.items()
        if name not in present or not _serves(old, present[name])
    ]


def _serves(old: str, new: str) -> bool:
    if not (old.startswith("(") and new.startswith("(")):
        return old == new
    before, after = _parse(old), _parse(new)
    return (
        all(name in after and after[name][0] == place for name, (place, _) in before.items())
        and all(after[name][1] for name, (_, optional) in before.items() if optional)
        and all(optional for name, (_, optional) in after.items() if name not in before)
    )


def _parse(signature: str) -> dict[str, tuple[object, bool]]:
    """Each parameter's kind and position, and whether a call may leave it out."""
    given = ast.parse(f"def f{signature}: ...").body[0].args
    positional = given.posonlyargs + given.args
    required = len(positional) - len(given.defaults)
    found = {
        each.arg: ((index, each in given.posonlyargs), index >= required)
        for index, each in enumerate(positional)
    }
    for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        found[each.arg] = ("keyword", default is not None)
    if given.vararg:
        found["*"] = (len(positional), True)
    if given.kwarg:
        found["**"] = ("keyword", True)
    return found


def _signature(function) -> str:
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def library(names):
    """Those of these dotted names that exist. A constructor is described under `name()`."""
    roots = {"devlint": devlint, "rule_api": rule_api, "call": rule_api.LibraryCall, **PARTS}
    for name in names:
        root, *path = name.removesuffix("()").split(".")
        if root not in roots:
            continue
        thing = roots[root]
        for part in path:
            is_field = part in getattr(thing, "__dataclass_fields__", ())
            thing = property() if is_field else getattr(thing, part, None)
        if inspect.isfunction(thing) or (thing and name.endswith("()")):
            yield name, _signature(thing)
        elif thing is not None:
            yield name, ascii(thing.value) if isinstance(thing, Enum) else "defined"


def command(folder: Path):
    write(folder / "project", {"late.py": LATE})

    def run(*arguments):
        return run_command(folder / "project", *arguments)

    for spellings, value in re.findall(r"(?m)^  (-[\w-]+(?:(?:,| /) -[\w-]+)*)( [A-Z])?", run("--help").out):
        for flag in re.findall(r"-[\w-]+", spellings):
            yield f"flag {flag}", "takes a value" if value else "switch"
    # The errors for an unknown key and an unknown format list the valid ones.
    write(folder, {"unknown.toml": "zzzzzz = 1\n"})
    for what, refusal in (
        ("setting", run("--config", "../unknown.toml")),
        ("format", run("--output-format", "zzzzzz")),
    ):
        listed = re.search(r"(?:[\w-]+, ){3,}(?!not )[\w-]+", refusal.err)
        yield from ((f"{what} {name}", "accepted") for name in listed[0].split(", "))
    for code, name, severity in re.findall(r"(?m)^([A-Z]+\d+) +(\S+) +(\S+)", run("--list-rules").out):
        yield f"rule {code}", f"{name}, {severity}"
    finding = json.loads(run("--output-format", "json", "late.py").out)[0]
    fix = finding["fix"]
    parts = {"finding": finding, "step": finding["trace"][0], "fix": fix, "edit": fix["edits"][0]}
    for part, fields in parts.items():
        yield from ((f"json {part}.{field}", type(value).__name__) for field, value in fields.items())
