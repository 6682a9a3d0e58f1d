"""Faults along the imports and calls that a script already makes."""

import ast
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tests.ecosystem.recall import reading
from tests.ecosystem.recall.reading import Function
from tests.ecosystem.recall.scripts import Script
from tests.ecosystem.recall.trials import START, WRITE, Insertion, Trial, after, at_end, before


def in_imports(script: Script, random: Random) -> Iterator[Trial]:
    """CUDA starts at the end of a module."""
    for path in filter(reading.body, random.sample(script.modules, len(script.modules))):
        yield Trial("DEV102", (at_end(path, START), script.before_guard(WRITE)))


def in_calls(script: Script, random: Random) -> Iterator[Trial]:
    """CUDA starts at the top of a function or a constructor."""
    return _in_functions(script, random, methods=False)


def in_methods(script: Script, random: Random) -> Iterator[Trial]:
    return _in_functions(script, random, methods=True)


def _in_functions(script: Script, random: Random, *, methods: bool) -> Iterator[Trial]:
    found = list(_sure_calls(script, None, None, set()))
    for (path, node, owner), write in random.sample(found, len(found)):
        is_method = owner is not None and node.name != "__init__"
        if is_method == methods and (cause := before(path, node.body[0], START)):
            yield Trial("DEV102", (cause, write))


def _sure_calls(
    script: Script, caller: Function | None, write: Insertion | None, seen: set[Function]
) -> Iterator[tuple[Function, Insertion]]:
    """Each function that has surely been entered by some place in the script, with a write at that place.

    Without a `caller` this is the main guard, and without a `write` still the script's own code.
    """
    path, block = (caller.path, caller.node.body) if caller else (script.path, script.guard.body)
    bound = reading.bindings([caller.node.args, *block] if caller else block)
    owner = caller and caller.owner
    instances = {"self": (path, owner)} if owner and bound.count("self") == 1 else {}
    for statement in block:
        call = statement.value if isinstance(statement, ast.Expr | ast.Assign | ast.Return) else None
        callee = isinstance(call, ast.Call) and _callee(call.func, path, script, bound, instances)
        ends = script.endings.of_block([statement], path, owner)
        if callee and callee not in seen:
            seen.add(callee)
            if not write and callee.path == script.path:
                yield from _sure_calls(script, callee, None, seen)
            elif not ends:
                here = None if isinstance(statement, ast.Return) else after(path, statement, WRITE)
                if place := write or here:
                    yield callee, place
                    yield from _sure_calls(script, callee, place, seen)
        if callee and callee.node.name == "__init__" and isinstance(statement, ast.Assign):
            names = (each.id for each in statement.targets if isinstance(each, ast.Name))
            instances |= {name: (callee.path, callee.owner) for name in names if bound.count(name) == 1}
        # After an early return, the write would be reached without the calls that follow.
        may_return = any(isinstance(node, ast.Return) for node in reading.own_nodes([statement]))
        if ends or isinstance(statement, ast.Return) or (write and may_return):
            return


def _callee(
    target: ast.expr,
    path: Path,
    script: Script,
    bound: list[str],
    instances: dict[str, tuple[Path, ast.ClassDef]],
) -> Function | None:
    if isinstance(target, ast.Name) and target.id not in bound:
        return reading.called(target.id, path, script.roots)
    if isinstance(target, ast.Attribute) and (instance := instances.get(ast.unparse(target.value))):
        return reading.method(*instance, target.attr)
    return None
