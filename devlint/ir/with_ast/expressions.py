"""Lower the expressions of Python's own parser."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from devlint.ir import nodes
from devlint.ir.lowering import Lowering, literal, text

OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.BitOr: "|", ast.BitAnd: "&", ast.BitXor: "BitXor", ast.Pow: "Power", ast.MatMult: "MatrixMultiply",
    ast.LShift: "LeftShift", ast.RShift: "RightShift", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<",
    ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is", ast.IsNot: "is not", ast.In: "in",
    ast.NotIn: "not in", ast.Not: "not", ast.USub: "-", ast.UAdd: "~", ast.Invert: "~",
}  # fmt: skip
_SEQUENCES: dict[type, Literal["list", "tuple", "set"]] = {
    ast.List: "list",
    ast.Tuple: "tuple",
    ast.Set: "set",
}
_COMPREHENSIONS: dict[type, Literal["list", "set", "iterator"]] = {
    ast.ListComp: "list",
    ast.SetComp: "set",
    ast.GeneratorExp: "iterator",
}


class Part(NamedTuple):
    """A stretch of a node that has no node of its own."""

    kind: Literal["name", "operands", "targets"]
    whole: Any
    last: ast.AST | None = None


Node = ast.AST | Part


class ExpressionLowerer(Lowering[Node]):
    def expression(self, node: ast.AST) -> nodes.Expression:
        lower = _LOWER.get(type(node))
        return self.site(lower(self, node) if lower else nodes.Opaque(), node)

    def optional(self, node: ast.AST | None) -> nodes.Expression | None:
        return None if node is None else self.expression(node)

    def parameters(self, node: ast.arguments) -> Iterator[nodes.Parameter]:
        named = [*node.posonlyargs, *node.args]
        defaults = [*[None] * (len(named) - len(node.defaults)), *node.defaults]
        for at, (parameter, default) in enumerate(zip(named, defaults, strict=True)):
            only = at < len(node.posonlyargs)
            yield nodes.Parameter(
                parameter.arg, "positional-only" if only else "positional", self.optional(default)
            )
        if node.vararg:
            yield nodes.Parameter(node.vararg.arg, "*", None)
        for parameter, default in zip(node.kwonlyargs, node.kw_defaults, strict=True):
            yield nodes.Parameter(parameter.arg, "keyword-only", self.optional(default))
        if node.kwarg:
            yield nodes.Parameter(node.kwarg.arg, "**", None)

    def _text(self, node: ast.JoinedStr) -> nodes.Expression:
        return text([part.value if type(part) is ast.Constant else self._field(part) for part in node.values])  # type: ignore[misc]

    def _field(self, node: Any) -> nodes.Expression:
        value = self.expression(node.value)
        parts = (getattr(part, "value", None) for part in getattr(node.format_spec, "values", ()))
        spec = [part for part in parts if part != ""]
        is_plain = spec in ([], ["d"], ["s"]) and node.conversion in (-1, ord("s"))
        return value if is_plain else self.site(nodes.Opaque((value,)), node.value)

    def _subscript(self, node: ast.Subscript) -> nodes.Expression:
        owner, key = self.expression(node.value), node.slice
        if type(key) is not ast.Tuple:
            return nodes.Subscript(owner, self.expression(key))
        items = tuple(map(self.expression, key.elts))
        return nodes.Subscript(owner, self.site(nodes.Sequence("tuple", items), node))

    def _call(self, node: ast.Call) -> nodes.Expression:
        self._calls += 1
        callee = self.expression(node.func)
        given: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
        if node.keywords and node.args and type(node.args[-1]) is ast.Starred:  # `f(a=1, *b)`
            given.sort(key=lambda each: (each.lineno, each.col_offset))
        return nodes.Call(callee, tuple(map(self._argument, given)))

    def _argument(self, node: ast.expr | ast.keyword) -> nodes.Argument:
        if type(node) is ast.keyword:
            return nodes.Argument(node.arg, "" if node.arg else "**", self.expression(node.value))
        if type(node) is ast.Starred:
            return nodes.Argument(None, "*", self.expression(node.value))
        return nodes.Argument(None, "", self.expression(node))

    def _mapping(self, node: ast.Dict) -> nodes.Expression:
        pairs = zip(node.keys, node.values, strict=True)
        return nodes.Mapping(tuple([(self.optional(key), self.expression(value)) for key, value in pairs]))

    def _logical(self, node: ast.BoolOp) -> nodes.Expression:
        is_and = type(node.op) is ast.And
        first, *middle, last = node.values
        left = self.expression(first)
        for operand in middle:
            joined = nodes.Logical(is_and, left, self.expression(operand))
            left = self.site(joined, Part("operands", node, operand))
        return nodes.Logical(is_and, left, self.expression(last))

    def _comparison(self, node: ast.Compare) -> nodes.Expression:
        operands = [self.expression(node.left), *map(self.expression, node.comparators)]
        if len(operands) > 2:
            return nodes.Opaque(tuple(operands))
        return nodes.Binary(OPERATORS[type(node.ops[0])], *operands)

    def _lambda(self, node: ast.Lambda) -> nodes.Expression:
        code = self.code(
            self.parameters(node.args),
            lambda: (self.site(nodes.Return(self.expression(node.body)), node),),
            node,
        )
        return nodes.Lambda(self.site(nodes.FunctionDef("<lambda>", (), code, code.defaults_call), node))

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> nodes.Expression:
        clauses = []
        for clause in node.generators:
            tests = tuple(map(self.expression, clause.ifs))
            clauses.append(nodes.Clause(self.expression(clause.target), self.expression(clause.iter), tests))
        if isinstance(node, ast.DictComp):
            pair = nodes.Sequence("tuple", (self.expression(node.key), self.expression(node.value)))
            return nodes.Comprehension("dict", self.site(pair, node), tuple(clauses))
        return nodes.Comprehension(_COMPREHENSIONS[type(node)], self.expression(node.elt), tuple(clauses))

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> nodes.Expression:
        self._yields = True
        return nodes.Yield(self.optional(node.value), type(node) is ast.YieldFrom)


_LOWER: dict[type, Callable[[ExpressionLowerer, Any], nodes.Expression]] = {
    ast.Name: lambda _, node: nodes.Name(node.id),
    ast.Constant: lambda _, node: literal(node.value),
    ast.JoinedStr: ExpressionLowerer._text,
    ast.Attribute: lambda to, node: nodes.Attribute(to.expression(node.value), node.attr),
    ast.Subscript: ExpressionLowerer._subscript,
    ast.Slice: lambda to, node: nodes.Slice(
        (to.optional(node.lower), to.optional(node.upper), to.optional(node.step))
    ),
    ast.Call: ExpressionLowerer._call,
    **dict.fromkeys(
        _SEQUENCES,
        lambda to, node: nodes.Sequence(_SEQUENCES[type(node)], tuple(map(to.expression, node.elts))),
    ),
    ast.Starred: lambda to, node: nodes.Starred(to.expression(node.value)),
    ast.Dict: ExpressionLowerer._mapping,
    ast.BinOp: lambda to, node: nodes.Binary(
        OPERATORS[type(node.op)], to.expression(node.left), to.expression(node.right)
    ),
    ast.UnaryOp: lambda to, node: nodes.Unary(OPERATORS[type(node.op)], to.expression(node.operand)),
    ast.BoolOp: ExpressionLowerer._logical,
    ast.Compare: ExpressionLowerer._comparison,
    ast.IfExp: lambda to, node: nodes.Conditional(
        to.expression(node.test), to.expression(node.body), to.expression(node.orelse)
    ),
    ast.Lambda: ExpressionLowerer._lambda,
    **dict.fromkeys((*_COMPREHENSIONS, ast.DictComp), ExpressionLowerer._comprehension),
    ast.NamedExpr: lambda to, node: nodes.Walrus(to.expression(node.target), to.expression(node.value)),
    ast.Await: lambda to, node: nodes.Unary("await", to.expression(node.value)),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), ExpressionLowerer._yield),
}
