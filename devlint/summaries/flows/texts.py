"""The text of a file's functions, without strings and comments, and with every bracket round."""

import re
from collections.abc import Iterator
from functools import cached_property

from devlint.ir import nodes
from devlint.model.entries import QualifiedName
from devlint.summaries import units
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function, Module
from devlint.summaries.core.values import Defined
from devlint.summaries.python import classes, names

REST_OF_BLOCK = r".*(?:\n(?:\1[ \t)].*|[ \t]*(?=\n)))*"
"""Follows a pattern for the start of a header, whose first group is the indent."""
NESTED = rf"\n([ \t]*)def (\w+){REST_OF_BLOCK}"
_CALLED = re.compile(r"(?<![\w.])(?:(\w+)\.)?(\w+)\(")
_SHORT = 400
"""Characters, without white space: a getter, a meter, a wrapper."""


def is_short(text: str) -> bool:
    return len("".join(text.split())) <= _SHORT


class Texts:
    def __init__(self, program: Program, module: Module) -> None:
        self.program, self.module, self.outline = program, module, module.outline

    @cached_property
    def texts(self) -> dict[QualifiedName, str]:
        """Under an empty name, that of the top level."""
        masked, bodies = self.outline.masked, self.outline.bodies
        found = {name: "".join(f"\n{masked[start:end]}" for start, end in bodies[name]) for name in bodies}
        top_level = "".join(f"\n{masked[start:end]}" for start, end in self.outline.outside_functions)
        return {**found, (): top_level}

    def constructor_of(self, name: QualifiedName) -> str:
        return self.texts.get((name[0], classes.CONSTRUCTOR), "") if name[1:] else ""

    def with_callers(self, callees: set[QualifiedName]) -> set[QualifiedName]:
        found, pending = set(callees), list(callees)
        for callee in pending:  # The list grows.
            calls = self.outline.uses(callee[-1], "(") if callee else ()
            callers = {self._holder(self.outline.function_at(at)) for at in calls}
            pending += callers - found
            found |= callers
        return found

    def _holder(self, name: QualifiedName) -> QualifiedName:
        """The function whose text has that of a nested one."""
        return next((name[:end] for end in range(1, len(name) + 1) if name[:end] in self.texts), ())

    def callees(self, caller: QualifiedName, code: str) -> Iterator[Function]:
        """The functions of the project that a part of a function calls by name."""
        program, module = self.program, self.module
        for owner, called in sorted(set(_CALLED.findall(code))):
            if owner == "self":
                method = units.function_called(module, caller) if caller[1:] else None
                if method and method.owner and (found := classes.method(program, method.owner, called)):
                    yield found
            elif isinstance(
                module.bindings.get(owner or called, [None])[0], (nodes.Import, nodes.FunctionDef)
            ):
                value = names.of_module(program, module, owner or called)
                value = names.member(program, value, called) if value and owner else value
                if type(value) is Defined and isinstance(value.what, Function):
                    yield value.what
