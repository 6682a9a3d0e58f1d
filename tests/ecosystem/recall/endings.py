"""Whether code may keep every run from getting past it. A fault behind such code would not be certain."""

import ast
import re
from pathlib import Path

from tests.ecosystem.recall import reading
from tests.ecosystem.recall.reading import Function, Roots

_NEVER_RETURNS = re.compile(
    r"(.*\.)?(_?exit|quit|abort|exec[lv]p?e?|\w+_forever|app\.run|\w*test\.main|\w*parser\.error)"
)


class Endings:
    """An exit under a condition leaves a way past, unless the condition is a constant."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._known: dict[Function | Path, bool] = {}

    def of_function(self, function: Function) -> bool:
        return self._once(function, function.node.body, function.path, function.owner)

    def of_module(self, path: Path) -> bool:
        block = [each for each in reading.body(path) if not reading.is_main_guard(each)]
        return self._once(path, block, path, None)

    def of_block(self, block: list[ast.stmt], path: Path, owner: ast.ClassDef | None = None) -> bool:
        return any(self._ends(statement, path, owner) for statement in block)

    def _once(
        self, key: Function | Path, block: list[ast.stmt], path: Path, owner: ast.ClassDef | None
    ) -> bool:
        if key not in self._known:
            self._known[key] = False  # For recursion.
            self._known[key] = self.of_block(block, path, owner)
        return self._known[key]

    def _ends(self, statement: ast.stmt, path: Path, owner: ast.ClassDef | None) -> bool:
        if isinstance(statement, ast.If):
            arms = (self.of_block(arm, path, owner) for arm in (statement.body, statement.orelse))
            return any(arms) if isinstance(statement.test, ast.Constant) else all(arms)
        if isinstance(statement, ast.While) and isinstance(statement.test, ast.Constant):
            return True
        if isinstance(statement, ast.While | ast.For | ast.With | ast.Try):
            blocks = (getattr(statement, part, []) for part in ("body", "orelse", "finalbody"))
            return any(self.of_block(block, path, owner) for block in blocks)
        if isinstance(statement, ast.Assert):
            return isinstance(statement.test, ast.Constant)
        calls = (node for node in reading.own_nodes([statement]) if isinstance(node, ast.Call))
        return isinstance(statement, ast.Raise) or any(self._call_ends(call, path, owner) for call in calls)

    def _call_ends(self, call: ast.Call, path: Path, owner: ast.ClassDef | None) -> bool:
        name = ast.unparse(call.func)
        if owner and name.startswith("self."):
            callee = reading.method(path, owner, name.removeprefix("self."))
        else:
            callee = reading.called(name, path, self._roots) if name.isidentifier() else None
        return self.of_function(callee) if callee else bool(_NEVER_RETURNS.fullmatch(name))
