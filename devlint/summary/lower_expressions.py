"""A read-only visitor that lowers libcst's expressions."""

import ast
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import libcst as cst

from devlint.model.sites import Parsed, Site
from devlint.summary import nodes

_SiteT = TypeVar("_SiteT", bound=Site)
_KEYWORDS = {"None": None, "True": True, "False": False}
OPERATORS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%",
    "BitOr": "|", "BitAnd": "&", "Equal": "==", "NotEqual": "!=", "LessThan": "<", "LessThanEqual": "<=",
    "GreaterThan": ">", "GreaterThanEqual": ">=", "Is": "is", "IsNot": "is not",
    "In": "in", "NotIn": "not in", "Not": "not", "Minus": "-",
}  # fmt: skip


class ExpressionLowerer:
    """Numbers each site in the order in which it is made, which is the same every time for the same text."""

    def __init__(self, piece: Parsed, record: list[tuple[cst.CSTNode, cst.CSTNode]] | None) -> None:
        self._piece = piece
        self._record = record
        self._count = 0
        self._statement: cst.CSTNode | None = None
        self._calls = 0
        self._yields = False

    def site(self, made: _SiteT, node: cst.CSTNode) -> _SiteT:
        made.piece = self._piece
        made.index = self._count
        self._count += 1
        if self._record is not None:
            self._record.append((node, self._statement or node))
        return made

    def expression(self, node: cst.CSTNode) -> nodes.Expression:
        lower = _LOWER.get(type(node).__name__)
        return self.site(lower(self, node) if lower else nodes.Opaque(), node)

    def optional(self, node: cst.CSTNode | None) -> nodes.Expression | None:
        return None if node is None else self.expression(node)

    def code(
        self, parameters: cst.Parameters, body: Callable[[], nodes.Block], name: cst.CSTNode
    ) -> nodes.Code:
        calls, yields = self._calls, self._yields
        lowered = self._parameters(parameters)
        defaults_call, calls = self._calls > calls, self._calls
        statement, self._yields = self._statement, False
        block = body()
        self._statement = statement
        made = self.site(nodes.Code(lowered, block, self._yields, defaults_call), name)
        self._calls, self._yields = calls, yields
        return made

    def _parameters(self, node: cst.Parameters) -> tuple[nodes.Parameter, ...]:
        groups: tuple[tuple[Any, Sequence[object]], ...] = (
            ("positional-only", node.posonly_params),
            ("positional", node.params),
            ("*", [node.star_arg]),
            ("keyword-only", node.kwonly_params),
            ("**", [node.star_kwarg]),
        )
        return tuple(
            nodes.Parameter(parameter.name.value, kind, self.optional(parameter.default))
            for kind, group in groups
            for parameter in group
            if isinstance(parameter, cst.Param)
        )

    def _name(self, node: cst.Name) -> nodes.Expression:
        return nodes.Constant(_KEYWORDS[node.value]) if node.value in _KEYWORDS else nodes.Name(node.value)

    def _literal(self, node: cst.Integer | cst.Float | cst.SimpleString) -> nodes.Expression:
        if isinstance(node, cst.SimpleString) and "\\" not in node.value and "b" not in node.prefix:
            return nodes.Constant(node.raw_value)
        value = _evaluate(node.value)
        return (
            nodes.Opaque()
            if value is None or (isinstance(value, int) and value.bit_length() > 4096)
            else nodes.Constant(value)
        )

    def _text(self, node: cst.FormattedString | cst.ConcatenatedString) -> nodes.Expression:
        parts: list[str | nodes.Expression] = []
        rest: cst.BaseExpression = node
        while isinstance(rest, cst.ConcatenatedString):
            parts += self._text_parts(rest.left)
            rest = rest.right
        parts += self._text_parts(rest)
        plain = [part for part in parts if isinstance(part, str)]
        return (
            nodes.Constant("".join(plain)) if len(plain) == len(parts) else nodes.Interpolation(tuple(parts))
        )

    def _text_parts(self, node: cst.BaseExpression) -> list[str | nodes.Expression]:
        if not isinstance(node, cst.FormattedString):
            part = self.expression(node)
            return [part.value if isinstance(part, nodes.Constant) and isinstance(part.value, str) else part]
        parts: list[str | nodes.Expression] = []
        for content in node.parts:
            if isinstance(content, cst.FormattedStringText):
                parts.append(content.value.replace("{{", "{").replace("}}", "}").replace("\\n", "\n"))
            elif isinstance(content, cst.FormattedStringExpression):
                value = self.expression(content.expression)
                spec = [getattr(piece, "value", None) for piece in content.format_spec or ()]
                plain = spec in ([], ["d"], ["s"]) and content.conversion in (None, "s") and not content.equal
                parts.append(value if plain else self.site(nodes.Opaque((value,)), content))
        return parts

    def _attribute(self, node: cst.Attribute) -> nodes.Expression:
        return nodes.Attribute(self.expression(node.value), node.attr.value)

    def _subscript(self, node: cst.Subscript) -> nodes.Expression:
        owner = self.expression(node.value)
        keys = tuple(
            self.expression(item.slice.value if isinstance(item.slice, cst.Index) else item.slice)
            for item in node.slice
        )
        return nodes.Subscript(owner, keys[0] if len(keys) == 1 else self.site(nodes.Opaque(keys), node))

    def _slice(self, node: cst.Slice) -> nodes.Expression:
        return nodes.Slice((self.optional(node.lower), self.optional(node.upper), self.optional(node.step)))

    def _call(self, node: cst.Call) -> nodes.Expression:
        self._calls += 1
        callee = self.expression(node.func)
        arguments = [
            nodes.Argument(
                argument.keyword.value if argument.keyword else None,
                argument.star,
                self.expression(argument.value),
            )
            for argument in node.args
        ]
        return nodes.Call(callee, tuple(arguments))

    def _sequence(self, node: cst.List | cst.Tuple | cst.Set) -> nodes.Expression:
        kind: Literal["list", "tuple", "set"]
        kind = "list" if isinstance(node, cst.List) else "tuple" if isinstance(node, cst.Tuple) else "set"
        items = [
            self.expression(item if isinstance(item, cst.StarredElement) else item.value)
            for item in node.elements
        ]
        return nodes.Sequence(kind, tuple(items))

    def _starred(self, node: cst.StarredElement) -> nodes.Expression:
        return nodes.Starred(self.expression(node.value))

    def _mapping(self, node: cst.Dict) -> nodes.Expression:
        entries = [
            (
                self.expression(item.key) if isinstance(item, cst.DictElement) else None,
                self.expression(item.value),
            )
            for item in node.elements
        ]
        return nodes.Mapping(tuple(entries))

    def _binary(self, node: cst.BinaryOperation) -> nodes.Expression:
        operator = OPERATORS.get(type(node.operator).__name__, type(node.operator).__name__)
        return nodes.Binary(operator, self.expression(node.left), self.expression(node.right))

    def _unary(self, node: cst.UnaryOperation) -> nodes.Expression:
        return nodes.Unary(OPERATORS.get(type(node.operator).__name__, "~"), self.expression(node.expression))

    def _logical(self, node: cst.BooleanOperation) -> nodes.Expression:
        is_and = isinstance(node.operator, cst.And)
        return nodes.Logical(is_and, self.expression(node.left), self.expression(node.right))

    def _comparison(self, node: cst.Comparison) -> nodes.Expression:
        operands = [
            self.expression(node.left),
            *(self.expression(link.comparator) for link in node.comparisons),
        ]
        if len(operands) > 2:
            return nodes.Opaque(tuple(operands))
        return nodes.Binary(OPERATORS[type(node.comparisons[0].operator).__name__], *operands)

    def _conditional(self, node: cst.IfExp) -> nodes.Expression:
        return nodes.Conditional(
            self.expression(node.test), self.expression(node.body), self.expression(node.orelse)
        )

    def _lambda(self, node: cst.Lambda) -> nodes.Expression:
        code = self.code(
            node.params, lambda: (self.site(nodes.Return(self.expression(node.body)), node),), node
        )
        return nodes.Lambda(self.site(nodes.FunctionDef("<lambda>", (), code, code.defaults_call), node))

    def _comprehension(
        self, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp
    ) -> nodes.Expression:
        clauses = []
        clause: cst.CompFor | None = node.for_in
        while clause is not None:
            tests = tuple(self.expression(condition.test) for condition in clause.ifs)
            clauses.append(nodes.Clause(self.expression(clause.target), self.expression(clause.iter), tests))
            clause = clause.inner_for_in
        if isinstance(node, cst.DictComp):
            pair = nodes.Sequence("tuple", (self.expression(node.key), self.expression(node.value)))
            return nodes.Comprehension("dict", self.site(pair, node), tuple(clauses))
        kind: Literal["list", "set", "iterator"]
        kind = (
            "list"
            if isinstance(node, cst.ListComp)
            else "set"
            if isinstance(node, cst.SetComp)
            else "iterator"
        )
        return nodes.Comprehension(kind, self.expression(node.elt), tuple(clauses))

    def _walrus(self, node: cst.NamedExpr) -> nodes.Expression:
        return nodes.Walrus(self.expression(node.target), self.expression(node.value))

    def _await(self, node: cst.Await) -> nodes.Expression:
        return nodes.Unary("await", self.expression(node.expression))

    def _yield(self, node: cst.Yield) -> nodes.Expression:
        self._yields = True
        if isinstance(node.value, cst.From):
            return nodes.Yield(self.expression(node.value.item), True)
        return nodes.Yield(self.optional(node.value), False)


def _evaluate(literal: str) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Invalid escapes are the checked file's business.
        try:
            return ast.literal_eval(literal)
        except (ValueError, SyntaxError):
            return None


_LOWER: dict[str, Callable[[ExpressionLowerer, Any], nodes.Expression]] = {
    "Name": ExpressionLowerer._name,
    **dict.fromkeys(("Integer", "Float", "SimpleString"), ExpressionLowerer._literal),
    **dict.fromkeys(("FormattedString", "ConcatenatedString"), ExpressionLowerer._text),
    "Attribute": ExpressionLowerer._attribute,
    "Subscript": ExpressionLowerer._subscript,
    "Slice": ExpressionLowerer._slice,
    "Call": ExpressionLowerer._call,
    **dict.fromkeys(("List", "Tuple", "Set"), ExpressionLowerer._sequence),
    "StarredElement": ExpressionLowerer._starred,
    "Dict": ExpressionLowerer._mapping,
    "BinaryOperation": ExpressionLowerer._binary,
    "UnaryOperation": ExpressionLowerer._unary,
    "BooleanOperation": ExpressionLowerer._logical,
    "Comparison": ExpressionLowerer._comparison,
    "IfExp": ExpressionLowerer._conditional,
    "Lambda": ExpressionLowerer._lambda,
    **dict.fromkeys(("ListComp", "SetComp", "GeneratorExp", "DictComp"), ExpressionLowerer._comprehension),
    "NamedExpr": ExpressionLowerer._walrus,
    "Await": ExpressionLowerer._await,
    "Yield": ExpressionLowerer._yield,
}
