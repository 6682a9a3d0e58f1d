"""A read-only visitor that lowers libcst's expressions."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import libcst as cst

from devlint.ir import nodes
from devlint.ir.lowering import Lowering, literal, text

_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|x..|u.{4}|U.{8}|[0-7]{1,3}|[^{}])")
_KEYWORDS = {"None": None, "True": True, "False": False}
OPERATORS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%",
    "BitOr": "|", "BitAnd": "&", "Equal": "==", "NotEqual": "!=", "LessThan": "<", "LessThanEqual": "<=",
    "GreaterThan": ">", "GreaterThanEqual": ">=", "Is": "is", "IsNot": "is not",
    "In": "in", "NotIn": "not in", "Not": "not", "Minus": "-",
}  # fmt: skip


class ExpressionLowerer(Lowering[cst.CSTNode]):
    def expression(self, node: cst.CSTNode) -> nodes.Expression:
        lower = _LOWER.get(type(node).__name__)
        return self.site(lower(self, node) if lower else nodes.Opaque(), node)

    def optional(self, node: cst.CSTNode | None) -> nodes.Expression | None:
        return None if node is None else self.expression(node)

    def parameters(self, node: cst.Parameters) -> Iterator[nodes.Parameter]:
        groups: tuple[tuple[Any, Sequence[object]], ...] = (
            ("positional-only", node.posonly_params),
            ("positional", node.params),
            ("*", [node.star_arg]),
            ("keyword-only", node.kwonly_params),
            ("**", [node.star_kwarg]),
        )
        return (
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
        return nodes.Opaque() if value is None else literal(value)

    def _text(self, node: cst.FormattedString | cst.ConcatenatedString) -> nodes.Expression:
        strings = adjacent_strings(node)
        values = [_evaluate(each.value) for each in strings if isinstance(each, cst.SimpleString)]
        if values and isinstance(values[0], bytes):
            return nodes.Constant(b"".join(each for each in values if isinstance(each, bytes)))
        return text([part for each in strings for part in self._text_parts(each)])

    def _text_parts(self, node: cst.BaseExpression) -> Iterator[str | nodes.Expression]:
        if not isinstance(node, cst.FormattedString):
            value = _evaluate(node.value) if isinstance(node, cst.SimpleString) else None
            yield value if isinstance(value, str) else self.expression(node)
            return
        for content in node.parts:
            if isinstance(content, cst.FormattedStringText):
                written = content.value.replace("{{", "{").replace("}}", "}")
                yield written if "r" in node.prefix else _ESCAPE.sub(_unescaped, written)
            elif isinstance(content, cst.FormattedStringExpression):
                yield from self._field(content)

    def _field(self, node: cst.FormattedStringExpression) -> Iterator[str | nodes.Expression]:
        conversion = node.conversion
        if node.equal:
            echoed = (node.whitespace_before_expression, node.expression, node.whitespace_after_expression)
            yield from map(cst.Module(()).code_for_node, (*echoed, node.equal))
            conversion = conversion or ("r" if node.format_spec is None else None)
        value = self.expression(node.expression)
        spec = [getattr(piece, "value", None) for piece in node.format_spec or ()]
        is_plain = spec in ([], ["d"], ["s"]) and conversion in (None, "s")
        yield value if is_plain else self.site(nodes.Opaque((value,)), node.expression)

    def _attribute(self, node: cst.Attribute) -> nodes.Expression:
        return nodes.Attribute(self.expression(node.value), node.attr.value)

    def _subscript(self, node: cst.Subscript) -> nodes.Expression:
        owner = self.expression(node.value)
        first = node.slice[0]
        is_one = len(node.slice) == 1 and not isinstance(first.comma, cst.Comma)
        key = first.slice.value if isinstance(first.slice, cst.Index) else first.slice
        if is_one and not getattr(first.slice, "star", None):
            lowered = self._sequence(key) if isinstance(key, cst.Tuple) else None
            return nodes.Subscript(owner, self.site(lowered, node) if lowered else self.expression(key))
        keys = tuple(self._key(item.slice) for item in node.slice)
        return nodes.Subscript(owner, self.site(nodes.Sequence("tuple", keys), node))

    def _key(self, node: cst.BaseSlice) -> nodes.Expression:
        if not isinstance(node, cst.Index):
            return self.expression(node)
        key = self.expression(node.value)
        return self.site(nodes.Starred(key), node) if node.star else key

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
            self.parameters(node.params),
            lambda: (self.site(nodes.Return(self.expression(node.body)), node),),
            node,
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


def adjacent_strings(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    strings: list[cst.BaseExpression] = []
    while isinstance(node, cst.ConcatenatedString):
        strings.append(node.left)
        node = node.right
    return [*strings, node]


def _unescaped(escape: re.Match[str]) -> str:
    value = _evaluate(f'"{escape[0]}"')
    return value if isinstance(value, str) else escape[0]


def _evaluate(written: str) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Invalid escapes are the checked file's business.
        try:
            return ast.literal_eval(written)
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
