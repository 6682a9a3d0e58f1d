"""Lower the statements of Python's own parser."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from devlint.ir import nodes
from devlint.ir.with_ast.expressions import OPERATORS, ExpressionLowerer, Part
from devlint.sources.text.main_guard import main_test


class Declined(Exception):
    """The text has a statement that is left to libcst."""


class Lowerer(ExpressionLowerer):
    def block(self, statements: Sequence[ast.stmt]) -> nodes.Block:
        lowered: list[nodes.Statement] = []
        for node in statements:
            lower = _LOWER.get(type(node))
            if lower is None:
                raise Declined
            self._statement = node
            if made := lower(self, node):
                self._statement = node
                lowered.append(self.site(made, node))
        return tuple(lowered)

    def _decorators(self, node: ast.FunctionDef | ast.ClassDef) -> tuple[nodes.Expression, ...]:
        lowered = []
        for decorator in node.decorator_list:
            self._statement = decorator
            lowered.append(self.expression(decorator))
        self._statement = node
        return tuple(lowered)

    def _function(self, node: ast.FunctionDef) -> nodes.Statement:
        decorators = self._decorators(node)
        code = self.code(self.parameters(node.args), lambda: self.block(node.body), Part("name", node))
        return nodes.FunctionDef(node.name, decorators, code, code.defaults_call)

    def _class(self, node: ast.ClassDef) -> nodes.Statement:
        decorators = self._decorators(node)
        bases = (base.value if type(base) is ast.Starred else base for base in node.bases)
        return nodes.ClassDef(
            node.name, decorators, tuple(map(self.expression, bases)), self.block(node.body)
        )

    def _evaluate(self, node: ast.Expr) -> nodes.Statement | None:
        is_text = type(node.value) is ast.Constant and isinstance(node.value.value, (str, bytes))
        return None if is_text else nodes.Evaluate(self.expression(node.value))

    def _delete(self, node: ast.Delete) -> nodes.Statement:
        targets = tuple(map(self.expression, node.targets))
        if len(targets) == 1:
            return nodes.Delete(targets[0])
        return nodes.Delete(self.site(nodes.Sequence("tuple", targets), Part("targets", node)))

    def _import(self, node: ast.Import | ast.ImportFrom) -> nodes.Statement:
        names = tuple((alias.name, alias.asname) for alias in node.names)
        if isinstance(node, ast.Import):
            return nodes.Import(None, 0, names)
        return nodes.Import(node.module or "", node.level, names)

    def _for(self, node: ast.For) -> nodes.Statement:
        target, iterable = self.expression(node.target), self.expression(node.iter)
        return nodes.For(target, iterable, self.block(node.body), self.block(node.orelse))

    def _with(self, node: ast.With) -> nodes.Statement:
        items = tuple(
            (self.expression(item.context_expr), self.optional(item.optional_vars)) for item in node.items
        )
        return nodes.With(items, self.block(node.body))

    def _try(self, node: ast.Try) -> nodes.Statement:
        body = self.block(node.body)
        handlers = tuple(
            nodes.Handler(_exceptions(each.type), self.block(each.body)) for each in node.handlers
        )
        return nodes.Try(body, handlers, self.block(node.orelse), self.block(node.finalbody))


def _exceptions(node: ast.expr | None) -> tuple[str, ...]:
    if isinstance(node, ast.Tuple):
        return tuple(name for item in node.elts for name in _exceptions(item))
    while isinstance(node, (ast.Call, ast.Subscript, ast.Starred)):
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Constant) and isinstance(node.value, bool | None):
        return (str(node.value),)
    return () if node is None else (getattr(node, "id", "") or getattr(node, "attr", ""),)


# `match`, `except*` and `type` are rare enough to be left to libcst.
_LOWER: dict[type, Callable[[Lowerer, Any], nodes.Statement | None]] = {
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), Lowerer._function),
    ast.ClassDef: Lowerer._class,
    ast.Expr: Lowerer._evaluate,
    ast.Assign: lambda to, node: nodes.Assign(
        tuple(map(to.expression, node.targets)), to.expression(node.value)
    ),
    ast.AnnAssign: lambda to, node: nodes.Assign(
        (to.expression(node.target),), to.optional(node.value), annotated=True
    ),
    ast.AugAssign: lambda to, node: nodes.AugmentedAssign(
        to.expression(node.target), OPERATORS[type(node.op)], to.expression(node.value)
    ),
    ast.Delete: Lowerer._delete,
    **dict.fromkeys((ast.Import, ast.ImportFrom), Lowerer._import),
    ast.If: lambda to, node: nodes.If(
        to.expression(node.test), to.block(node.body), to.block(node.orelse), main_test(node.test)
    ),
    **dict.fromkeys((ast.For, ast.AsyncFor), Lowerer._for),
    ast.While: lambda to, node: nodes.While(
        to.expression(node.test), to.block(node.body), to.block(node.orelse)
    ),
    **dict.fromkeys((ast.With, ast.AsyncWith), Lowerer._with),
    ast.Try: Lowerer._try,
    ast.Return: lambda to, node: nodes.Return(to.optional(node.value)),
    ast.Raise: lambda _, node: nodes.Raise(next(iter(_exceptions(node.exc)), "")),
    ast.Assert: lambda to, node: nodes.Assert(to.expression(node.test)),
    **dict.fromkeys((ast.Break, ast.Continue), lambda _, node: nodes.Jump(type(node) is ast.Break)),
    **dict.fromkeys(
        (ast.Global, ast.Nonlocal), lambda _, node: nodes.Declare(type(node) is ast.Global, tuple(node.names))
    ),
    ast.Pass: lambda _, node: None,
}
