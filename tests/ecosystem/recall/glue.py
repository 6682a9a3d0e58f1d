"""Faults that need a few lines of glue, since real code seldom has such a chain for certain.

The glue goes at the end of a real module, and first calls that module's longest functions with unknown
arguments. Whatever those raise is caught, so the fault does not depend on the arguments.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.ecosystem.recall import reading
from tests.ecosystem.recall.reading import Function
from tests.ecosystem.recall.scripts import Script
from tests.ecosystem.recall.trials import START, USE, WRITE, Insertion, Trial, at_end, before

_REAL_CALLS = 3
_PLAIN_BASES = (
    "object",
    "Dataset",
    "data.Dataset",
    "torch.utils.data.Dataset",
    "nn.Module",
    "torch.nn.Module",
)
_INPUTS = """\
import pickle as _planted_pickle, sys as _planted_sys
_planted_inputs = _planted_pickle.load(_planted_sys.stdin.buffer)"""
# The context is named, because the project may have chosen another default.
_LOADER = """\
import torch as _planted_torch
_planted_torch.cuda.init()
for _ in _planted_torch.utils.data.DataLoader(_Planted(_planted_inputs), num_workers=2, \
multiprocessing_context="fork"):  # planted site
    pass"""
_SUBCLASS = """\
class _Planted({base}):
    def __init__(self, inputs):
        _planted_work(inputs)
    def __len__(self):
        return 8"""
_DATASET = f"""\
class _Planted:
    def __init__(self, inputs):
        self.inputs = inputs
    def __len__(self):
        return 8
    def __getitem__(self, index):
        _planted_work(self.inputs)
        {USE}
        return index"""
_CALLERS = (
    """\
def _planted_run(inputs, callback):
    _planted_work(inputs)
    callback()""",
    """\
class _PlantedHooks:
    def __init__(self):
        self.hooks = []
    def fire(self):
        for hook in self.hooks:
            hook()
def _planted_run(inputs, callback):
    hooks = _PlantedHooks()
    hooks.hooks.append(callback)
    _planted_work(inputs)
    hooks.fire()""",
)


class _Host(NamedTuple):
    """A real module that takes glue."""

    path: Path
    name: str
    work: str
    """The glue's function that calls the module's own code."""

    def glue(self, text: str) -> Insertion:
        return at_end(self.path, f"{self.work}\n{text}")


def in_methods(script: Script, random: Random) -> Iterator[Trial]:
    """CUDA starts at the top of a real method. A subclass spares the script the real constructor."""
    for host in _hosts(script, script.modules, random):
        methods = [each for each in _methods(script, host.path) if not each.node.name.startswith("__")]
        for method in random.sample(methods, min(1, len(methods))):
            if cause := before(host.path, method.node.body[0], START):
                call = _guarded(f"_planted.{method.node.name}({_arguments(method, '_planted_inputs')})")
                lines = f"from {host.name} import _Planted", "_planted = _Planted(_planted_inputs)", *call
                subclass = host.glue(_SUBCLASS.format(base=method.owner.name))
                yield Trial("DEV102", (cause, subclass, script.before_guard(_INPUTS, *lines, WRITE)))


def in_callbacks(script: Script, random: Random) -> Iterator[Trial]:
    """CUDA starts in a function of one module, which the script hands to a function of another."""
    named = [(path, name) for path in script.modules if (name := reading.module_name(path, script.roots))]
    homes = [(path, name) for path, name in named if reading.body(path)]
    for host in _hosts(script, script.modules, random):
        path, name = random.choice(homes)
        lines = (
            f"from {host.name} import _planted_run",
            f"from {name} import _planted_callback",
            "_planted_run(_planted_inputs, _planted_callback)",
        )
        callback = at_end(path, f"def _planted_callback():\n    {START}")
        caller = host.glue(random.choice(_CALLERS))
        yield Trial("DEV102", (callback, caller, script.before_guard(_INPUTS, *lines, WRITE)))


def in_new_datasets(script: Script, random: Random) -> Iterator[Trial]:
    """A forked worker runs real code, and then uses the device."""
    for host in _hosts(script, script.modules, random):
        yield Trial("DEV201", (host.glue(_DATASET), _loader(script, host)))


def in_real_datasets(script: Script, random: Random) -> Iterator[Trial]:
    """A forked worker uses the device at the top of a real `__getitem__`."""
    paths = [path for path in _with_items(script.roots[-1]) if path != script.path]
    for host in _hosts(script, paths, random):
        for method in _methods(script, host.path):
            if method.node.name == "__getitem__" and (use := before(host.path, method.node.body[0], USE)):
                subclass = host.glue(_SUBCLASS.format(base=method.owner.name))
                yield Trial("DEV201", (use, subclass, _loader(script, host)))


def _loader(script: Script, host: _Host) -> Insertion:
    return script.before_guard(_INPUTS, f"from {host.name} import _Planted", _LOADER)


@cache
def _with_items(root: Path) -> list[Path]:
    return [path for path in sorted(root.rglob("*.py")) if b"def __getitem__" in path.read_bytes()]


def _hosts(script: Script, paths: list[Path], random: Random) -> Iterator[_Host]:
    for path in random.sample(paths, len(paths)):
        name = reading.module_name(path, script.roots)
        if name and (path in script.modules or _can_import(script, name)) and (work := _work(script, path)):
            yield _Host(path, name, work)


def _can_import(script: Script, name: str) -> bool:
    files = reading.surely_imported(script.path, ast.parse(f"import {name}").body, script.roots)
    return not any(map(script.endings.of_module, files))


def _work(script: Script, path: Path) -> str:
    """Empty if the module has nothing to call."""
    names = (each.name for each in reading.body(path) if isinstance(each, ast.FunctionDef | ast.ClassDef))
    callees = filter(None, (reading.called(name, path, script.roots) for name in names))
    returning = [each for each in callees if not script.endings.of_function(each)]
    returning.sort(key=lambda each: each.node.lineno - each.node.end_lineno)
    calls = [f"{(each.owner or each.node).name}({_arguments(each, 'inputs')})" for each in returning]
    lines = [line for call in calls[:_REAL_CALLS] for line in _guarded(call)]
    return "\n    ".join(["def _planted_work(inputs):", *lines]) if lines else ""


def _methods(script: Script, path: Path) -> Iterator[Function]:
    """Those that return, of the classes that can surely be subclassed and built."""
    for owner in reading.body(path):
        if isinstance(owner, ast.ClassDef) and _is_plain_class(owner.name, path, script):
            for name in reading.bindings(owner.body):
                method = reading.method(path, owner, name)
                if method and method.node.args.args and not script.endings.of_function(method):
                    yield method


def _is_plain_class(name: str, path: Path, script: Script, depth: int = 8) -> bool:
    file, node = reading.definition(name, path, script.roots) or (path, None)
    if not isinstance(node, ast.ClassDef):
        return name in _PLAIN_BASES
    bases = (_is_plain_class(ast.unparse(base), file, script, depth - 1) for base in node.bases)
    return depth > 0 and not reading.has_hooks(node) and all(bases)


def _arguments(function: Function, inputs: str) -> str:
    """An unknown value for each parameter that needs one."""
    given = function.node.args
    count = len(given.posonlyargs) + len(given.args) - len(given.defaults) - bool(function.owner)
    named = [
        each.arg for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default
    ]
    prefixes = [""] * count + [f"{name}=" for name in named]
    return ", ".join(f"{prefix}{inputs}[{at}]" for at, prefix in enumerate(prefixes))


def _guarded(call: str) -> list[str]:
    return ["try:", f"    {call}", "except Exception:", "    pass"]
