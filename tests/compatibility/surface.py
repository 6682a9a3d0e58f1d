"""The public surface, as a table from each name to a description of it.

`python -m tests.compatibility.surface` prints it. `released.json` is what that printed for 0.1.0
(3b53dda): a release may add lines to it, and nothing may change or remove one.
"""

import ast
import inspect
import json
import re
import sys
import tempfile
from enum import Enum
from pathlib import Path
from typing import get_origin

import devlint
from devlint import rule_api
from tests.scratch import LATE, SCRIPTS, program, write

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))

PROBED = """\
import multiprocessing
import torch
import probed

def work(queue): ...

probed.call(work)
torch.device("cuda:0")
multiprocessing.Process(target=work, args=(multiprocessing.Queue(),)).start()
"""
# Their constructors take devlint's own state, so no other package can call them.
BUILT_BY_DEVLINT = ("LibraryCall", "Arguments", "VariableFact", "DeviceSyntax")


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


def _describe(name: str, thing: object, instance: object = None):
    if inspect.isfunction(thing):
        yield name, _signature(thing)
    elif isinstance(thing, str):
        yield name, ascii(thing)
    elif not inspect.isclass(thing) or get_origin(thing):
        yield name, "defined"
    elif issubclass(thing, Enum):
        yield from ((f"{name}.{each.name}", ascii(each.value)) for each in thing)
    else:
        yield from _describe_class(name, thing, instance)
    for base in (str, tuple, Exception, devlint.DevlintError, rule_api.Event, rule_api.Value):
        if thing is not base and base in getattr(thing, "__mro__", ())[1:]:
            yield f"{name} extends {base.__name__}", "yes"


def _describe_class(name: str, kind: type, instance: object):
    has_constructor = inspect.isfunction(kind.__init__) or inspect.isfunction(kind.__new__)
    is_buildable = has_constructor and name.split(".")[-1] not in BUILT_BY_DEVLINT
    yield name, _signature(kind) if is_buildable else "defined" if has_constructor else "()"
    members = {*dir(kind), *getattr(kind, "__dataclass_fields__", ()), *getattr(instance, "__dict__", ())}
    inherited = {each for base in (tuple, Exception) if issubclass(kind, base) for each in dir(base)}
    for member in sorted(members - inherited):
        if not member.startswith("_"):
            # A field may become a property, or the reverse: both are read in the same way.
            found = getattr(kind, member, None)
            yield f"{name}.{member}", _signature(found) if inspect.isroutine(found) else "attribute"


def _library(folder: Path):
    from tests.compatibility import probe

    # Types that have no public name, and attributes set in `__init__`, show only on live objects.
    sys.path.insert(0, str(register(folder / "site", probe.__name__)))
    findings = devlint.lint(folder / "project", devlint.Settings(jobs=1, no_cache=True, isolated=True))
    late = next(finding for finding in findings if finding.code == "DEV101")
    live = probe.SEEN | {
        "TraceStep": late.trace[0],
        "Fix": late.fix,
        "Applicability": late.fix.applicability,
        "Edit": late.fix.edits[0],
        "IncompleteRun": devlint.IncompleteRun("failed"),
    }
    intents = [
        name
        for name, thing in vars(rule_api.intents).items()
        if name == "Intent" or getattr(thing, "__module__", "").startswith("devlint")
    ]
    for prefix, module, names in (
        ("devlint", devlint, devlint.__all__),
        ("rule_api", rule_api, rule_api.__all__),
        ("rule_api.intents", rule_api.intents, intents),
    ):
        for name in sorted(names):
            yield from _describe(f"{prefix}.{name}", getattr(module, name), live.pop(name, None))
    for name, instance in sorted(live.items()):
        yield from _describe(f"returned.{name}", type(instance), instance)


def _command(folder: Path):
    def run(*arguments):
        return program(folder / "project", SCRIPTS / "devlint", *arguments)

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "project"), {"late.py": LATE, "main.py": PROBED})
        print(json.dumps(dict([*_library(Path(scratch)), *_command(Path(scratch))]), indent=1))
