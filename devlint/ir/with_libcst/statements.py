"""A read-only visitor that lowers libcst's statements."""

from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst
from libcst.helpers import get_full_name_for_node

from devlint.ir import nodes
from devlint.ir.with_libcst.expressions import OPERATORS, ExpressionLowerer, adjacent_strings
from devlint.sources.text.main_guard import main_test_of


class Lowerer(ExpressionLowerer):
    def block(self, statements: Sequence[cst.CSTNode]) -> nodes.Block:
        lowered: list[nodes.Statement] = []
        for line in statements:
            for node in line.body if isinstance(line, cst.SimpleStatementLine) else (line,):
                lower = _LOWER.get(type(node).__name__)
                self._statement = node
                if lower and (made := lower(self, node)):
                    self._statement = node
                    lowered.append(self.site(made, node))
        return tuple(lowered)

    def _clause(self, node: cst.Else | cst.Finally | None) -> nodes.Block:
        return self.block(node.body.body) if node else ()

    def _decorators(self, node: cst.FunctionDef | cst.ClassDef) -> tuple[nodes.Expression, ...]:
        lowered = []
        for decorator in node.decorators:
            self._statement = decorator.decorator
            lowered.append(self.expression(decorator.decorator))
        self._statement = node
        return tuple(lowered)

    def _function(self, node: cst.FunctionDef) -> nodes.Statement:
        decorators = self._decorators(node)
        code = self.code(self.parameters(node.params), lambda: self.block(node.body.body), node.name)
        return nodes.FunctionDef(node.name.value, decorators, code, code.defaults_call)

    def _class(self, node: cst.ClassDef) -> nodes.Statement:
        decorators = self._decorators(node)
        bases = tuple(self.expression(base.value) for base in node.bases)
        return nodes.ClassDef(node.name.value, decorators, bases, self.block(node.body.body))

    def _evaluate(self, node: cst.Expr) -> nodes.Statement | None:
        is_text = all(isinstance(each, cst.SimpleString) for each in adjacent_strings(node.value))
        return None if is_text else nodes.Evaluate(self.expression(node.value))

    def _assign(self, node: cst.Assign) -> nodes.Statement:
        return nodes.Assign(
            tuple(self.expression(each.target) for each in node.targets), self.expression(node.value)
        )

    def _annotated(self, node: cst.AnnAssign) -> nodes.Statement:
        return nodes.Assign((self.expression(node.target),), self.optional(node.value), annotated=True)

    def _augmented(self, node: cst.AugAssign) -> nodes.Statement:
        name = type(node.operator).__name__.removesuffix("Assign")
        operator = OPERATORS.get(name, name)
        return nodes.AugmentedAssign(self.expression(node.target), operator, self.expression(node.value))

    def _delete(self, node: cst.Del) -> nodes.Statement:
        target: cst.BaseExpression = node.target
        if isinstance(target, cst.Tuple) and len(target.elements) == 1 and not target.lpar:
            target = target.elements[0].value
        return nodes.Delete(self.expression(target))

    def _import(self, node: cst.Import | cst.ImportFrom) -> nodes.Statement:
        names: tuple[tuple[str, str | None], ...] = (("*", None),)
        if not isinstance(node.names, cst.ImportStar):
            names = tuple((alias.evaluated_name, alias.evaluated_alias) for alias in node.names)
        if not hasattr(node, "relative"):
            return nodes.Import(None, 0, names)
        module = getattr(node, "module", None)
        return nodes.Import((module and get_full_name_for_node(module)) or "", len(node.relative), names)

    def _if(self, node: cst.If) -> nodes.Statement:
        test, then = self.expression(node.test), self.block(node.body.body)
        otherwise = (
            self.block([node.orelse]) if isinstance(node.orelse, cst.If) else self._clause(node.orelse)
        )
        if "__name__" not in nodes.names_in(test):
            return nodes.If(test, then, otherwise)
        header = f"if ({cst.Module([]).code_for_node(node.test)}):"
        return nodes.If(test, then, otherwise, main_test_of(header))

    def _for(self, node: cst.For) -> nodes.Statement:
        target, iterable = self.expression(node.target), self.expression(node.iter)
        return nodes.For(target, iterable, self.block(node.body.body), self._clause(node.orelse))

    def _while(self, node: cst.While) -> nodes.Statement:
        return nodes.While(self.expression(node.test), self.block(node.body.body), self._clause(node.orelse))

    def _with(self, node: cst.With) -> nodes.Statement:
        items = tuple(
            (self.expression(item.item), self.optional(item.asname and item.asname.name))
            for item in node.items
        )
        return nodes.With(items, self.block(node.body.body))

    def _try(self, node: cst.Try | cst.TryStar) -> nodes.Statement:
        body = self.block(node.body.body)
        handlers = tuple(
            nodes.Handler(_exceptions(each.type), self.block(each.body.body)) for each in node.handlers
        )
        return nodes.Try(body, handlers, self._clause(node.orelse), self._clause(node.finalbody))

    def _match(self, node: cst.Match) -> nodes.Statement:
        """A chain of `if`s: literal patterns are comparisons, and any other may or may not match."""
        subject = self.expression(node.subject)
        held = self.site(nodes.Name("<subject>"), node.subject)
        chain: nodes.Block = ()
        for case in reversed(node.cases):
            self._statement = node
            test = self._pattern(case.pattern, held)
            if case.guard is not None:
                test = self.site(nodes.Logical(True, test, self.expression(case.guard)), case.guard)
            chain = (self.site(nodes.If(test, self.block(case.body.body), chain), node),)
        setup = self.site(nodes.Assign((held,), subject), node)
        return nodes.If(self.site(nodes.Constant(True), node.subject), (setup, *chain), ())

    def _pattern(self, node: cst.MatchPattern, subject: nodes.Expression) -> nodes.Expression:
        made: nodes.Expression = nodes.Opaque()
        if isinstance(node, cst.MatchValue | cst.MatchSingleton):
            made = nodes.Binary("==", subject, self.expression(node.value))
        elif isinstance(node, cst.MatchAs) and node.pattern is None:
            made = nodes.Constant(True)
        elif isinstance(node, cst.MatchClass) and not node.patterns and not node.kwds:
            given = (nodes.Argument(None, "", subject), nodes.Argument(None, "", self.expression(node.cls)))
            made = nodes.Call(self.site(nodes.Name("isinstance"), node), given)
        elif isinstance(node, cst.MatchOr):
            made = self._pattern(node.patterns[0].pattern, subject)
            for option in node.patterns[1:]:
                made = self.site(nodes.Logical(False, made, self._pattern(option.pattern, subject)), node)
        return self.site(made, node)

    def _return(self, node: cst.Return) -> nodes.Statement:
        return nodes.Return(self.optional(node.value))

    def _raise(self, node: cst.Raise) -> nodes.Statement:
        return nodes.Raise(next(iter(_exceptions(node.exc)), ""))

    def _assert(self, node: cst.Assert) -> nodes.Statement:
        return nodes.Assert(self.expression(node.test))

    def _jump(self, node: cst.Break | cst.Continue) -> nodes.Statement:
        return nodes.Jump(isinstance(node, cst.Break))

    def _declare(self, node: cst.Global | cst.Nonlocal) -> nodes.Statement:
        return nodes.Declare(isinstance(node, cst.Global), tuple(item.name.value for item in node.names))


def _exceptions(node: cst.BaseExpression | None) -> tuple[str, ...]:
    if isinstance(node, cst.Tuple):
        return tuple(name for item in node.elements for name in _exceptions(item.value))
    return () if node is None else ((get_full_name_for_node(node) or "").rpartition(".")[2],)


_LOWER: dict[str, Callable[[Lowerer, Any], nodes.Statement | None]] = {
    "FunctionDef": Lowerer._function,
    "ClassDef": Lowerer._class,
    "Expr": Lowerer._evaluate,
    "Assign": Lowerer._assign,
    "AnnAssign": Lowerer._annotated,
    "AugAssign": Lowerer._augmented,
    "Del": Lowerer._delete,
    **dict.fromkeys(("Import", "ImportFrom", "LazyImport", "LazyImportFrom"), Lowerer._import),
    "If": Lowerer._if,
    "For": Lowerer._for,
    "While": Lowerer._while,
    "With": Lowerer._with,
    **dict.fromkeys(("Try", "TryStar"), Lowerer._try),
    "Match": Lowerer._match,
    "Return": Lowerer._return,
    "Raise": Lowerer._raise,
    "Assert": Lowerer._assert,
    **dict.fromkeys(("Break", "Continue"), Lowerer._jump),
    **dict.fromkeys(("Global", "Nonlocal"), Lowerer._declare),
}
