"""Which methods of a class assign an attribute, told from their text."""

import re
from collections import defaultdict
from typing import NamedTuple

from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function
from devlint.summaries.flows.graph_sites import BUFFER
from devlint.summaries.python import classes

_ASSIGNMENT = re.compile(
    r"(?m)^[ \t]*(?:(?:el)?if [^:\n]*: *)?(?!(?:el)?if )"
    r"((?=[\w(])[\w., ()]*self\.[\w., ]*?)(?::[^=\n]+)?(?: ?[-+*/]?= ?)(?!=)(None\s*$)?"
)
_BOUND = re.compile(r"\b(?:for|as) ([\w., ]*self\.[\w., ]*?)(?: in |:)")
_ATTRIBUTE = re.compile(r"(?<![\w.])self\.(\w+)(?![\w.(])")


class Writers(NamedTuple):
    setting: list[Function]
    clearing: list[Function]
    """Those that assign None."""


def writers(program: Program, cls: Class, name: str) -> Writers:
    def find() -> dict[str, Writers]:
        found: defaultdict[str, Writers] = defaultdict(lambda: Writers([], []))
        for method in classes.methods(program, cls):
            text = method.masked
            lines = _ASSIGNMENT.findall(text) + [(each, "") for each in _BOUND.findall(text)]
            assigned = {
                (name, bool(none))
                for targets, none in lines
                if "(" not in targets[1:]
                for name in _ATTRIBUTE.findall(targets)
            }
            for attribute, is_none in assigned:
                found[attribute][is_none].append(method)
        return dict(found)

    return (program.once(("writers", cls), find) or {}).get(name) or Writers([], [])


def only_writer(program: Program, cls: Class, name: str) -> Function | None:
    """Without it, the attribute is None or missing."""
    setting = writers(program, cls, name).setting
    is_inherited = any(name in each.scope.bindings for each in classes.lineage(program, cls).classes)
    return setting[0] if len(setting) == 1 and not is_inherited else None


def buffers(program: Program, cls: Class) -> set[str]:
    return {name for each in classes.methods(program, cls) for name in BUFFER.findall(each.code)}
