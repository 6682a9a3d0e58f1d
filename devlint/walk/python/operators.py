"""Arithmetic, comparison and string formatting."""

import operator
import re
import string
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from devlint.model.sites import Site
from devlint.model.values import (
    TRUTH,
    Arguments,
    Assumption,
    Choice,
    Const,
    Items,
    Mapping,
    Sequence,
    Test,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import concatenate, constant, distribute, lift, refined, sequence, type_of
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Class, Instance
from devlint.walk.core.slots import Slot
from devlint.walk.core.truth import claim, sides

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_PLACEHOLDER = re.compile(r"(%[^a-zA-Z%]*[a-zA-Z%])")
_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in", "<": ">=", "<=": ">"}
_MIRRORS = {">": "<", ">=": "<="}
ENUM_MEMBER = Slot("enumeration member")
"""Marks an unknown value as an enum's member, which equals no other member."""
_NUMBERS = ("int", "float", "bool")


def _multiply(left: Any, right: Any) -> Any:
    if any(isinstance(each, int) and each > 256 for each in (left, right)) and not all(
        isinstance(each, (int, float)) for each in (left, right)
    ):
        raise ValueError  # Repeating a string or a list that often would only waste memory.
    return left * right


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise TypeError
    return left % right


_FUNCTIONS: dict[str, Callable[[Any, Any], object]] = {
    "+": operator.add, "-": operator.sub, "*": _multiply, "/": operator.truediv, "//": operator.floordiv,
    "%": _remainder, "|": operator.or_, "&": operator.and_, "==": operator.eq, "is": operator.eq,
    ">": operator.gt, ">=": operator.ge, "in": lambda item, container: item in container,
}  # fmt: skip


def binary(w: "Walker", symbol: str, left: Value, right: Value, site: Site) -> Value:
    if symbol in _NEGATIONS:
        return negate(w, binary(w, _NEGATIONS[symbol], left, right, site))
    is_plain = symbol in ("is", "in") or type_of(left) == "str"
    if not is_plain and (result := w.hooks.operation(w, symbol, (left, right), site)):
        return result
    compute = _compare if symbol in ("==", "is", ">", ">=", "in") else _arithmetic
    if type(left) is not Choice and type(right) is not Choice:
        return compute(w, symbol, refined(w, left), refined(w, right), site)
    return distribute(
        w, [left, right], lambda both: compute(w, symbol, refined(w, both[0]), refined(w, both[1]), site)
    )


def negate(w: "Walker", value: Value) -> Value:
    def compute(value: Value) -> Value:
        if isinstance(value, Unknown) and value.type != "object":
            made = lift(w, "not", operator.not_, [value], None, "bool")
            if isinstance(made, Unknown):
                made.answers = claim(value).negated()
            return made
        when_true, when_false = sides(w, value)
        if when_true is None or when_false is None:
            return Const(when_true is None, assumed=isinstance(value, Const) and value.assumed)
        return w.store.merge([(when_true, Const(False)), (when_false, Const(True))])

    return compute(w.store.narrow(value) if isinstance(value, Choice) else value)


def _compare(w: "Walker", symbol: str, left: Value, right: Value, site: Site) -> Value:
    if symbol in ("==", "is", "in") and (found := _type_test(w, left, right, site)) is not None:
        return found
    if symbol == "in" and isinstance(right, Sequence) and right.kind == "set":
        members = containers.known_items(w, right)
        right = sequence(w, "tuple", members.values) if members.complete else right
    if symbol == "in" and (found := containers.contains(w, right, left, site)) is not None:
        return found
    if symbol in ("==", "is"):
        if isinstance(left, Const) and not isinstance(right, Const):
            left, right = right, left
        if left is right or (isinstance(left, Unknown) and key_of(left) == key_of(right)):
            return Const(True)
        if (_is_member(left) and _is_member(right)) or _lacks_a_part(right, left):
            return Const(False)
        may_be_none = isinstance(left, Const) or (isinstance(left, Unknown) and left.optional)
        if isinstance(right, Const) and right.value is None and not may_be_none:
            return Const(False)
        if equal := w.hooks.equals(w, left, right):
            return equal
    elif symbol in _MIRRORS and getattr(left, "name", None) == "sys.version_info" and _is_old(w, right):
        return Const(True)
    elif symbol in _MIRRORS and isinstance(left, Const) and isinstance(right, Unknown):
        return binary(w, _MIRRORS[symbol], right, left, site)
    made = lift(w, symbol, _FUNCTIONS[symbol], [left, right], site, "bool")
    if isinstance(made, Unknown) and isinstance(left, Unknown):
        made.answers = _question(w, symbol, left, right)
    return made


def _is_member(value: Value) -> bool:
    return isinstance(value, Unknown) and ENUM_MEMBER in value.slots


def _lacks_a_part(text: Value, pieced: Value) -> bool:
    """As "gpu" lacks the known part of f"cuda:{number}"."""
    if not (isinstance(text, Const) and isinstance(text.value, str) and isinstance(pieced, Unknown)):
        return False
    return any(str(each.value) not in text.value for each in pieced.parts if isinstance(each, Const))


def _is_old(w: "Walker", release: Value) -> bool:
    """Whether a release of Python is older than any that can run the code."""
    numbers = constant(w, release)
    return isinstance(numbers, tuple) and all(type(each) is int for each in numbers) and numbers < (3, 7)


def _type_test(w: "Walker", left: Value, right: Value, site: Site) -> Value | None:
    """`type(x) == int` asks what `isinstance` does, except of the project's own objects."""
    if not isinstance(left, Unknown) or left.name != "builtins.type()" or left.made_by is None:
        return None
    given = left.made_by.positional
    if len(given) != 1 or isinstance(given[0], Instance):
        return None
    return w.language.natives["builtins.isinstance"](w, Arguments(site, [given[0], right]))


def _question(w: "Walker", symbol: str, left: Unknown, right: Value) -> Assumption | None:
    """A comparison as a test on its unknown side, so that other tests of the same value bear on it."""
    if symbol == "in":
        options = constant(w, right)
        plain = isinstance(options, (list, tuple)) and not any(
            isinstance(each, (list, tuple, slice)) for each in options
        )
        return Assumption(left.key, Test("in", tuple(options)), True) if plain else None
    if symbol in ("==", "is") and _is_member(right):
        return Assumption(left.key, Test("in", ((ENUM_MEMBER, key_of(right)),)), True)
    if not isinstance(right, Const) or isinstance(right.value, slice):  # No slice has a hash before 3.12.
        return None
    if symbol in ("==", "is") and isinstance(right.value, bool) and left.type == "bool":
        return claim(left) if right.value else claim(left).negated()
    asks_if_empty = (symbol, right.value) in ((">", 0), (">=", 1), ("==", 0))
    if asks_if_empty and left.answers and left.answers.test == TRUTH and left.type == "int":  # A length.
        return left.answers.negated() if symbol == "==" else left.answers
    return Assumption(left.key, Test("==" if symbol == "is" else symbol, right.value), True)


def _arithmetic(w: "Walker", symbol: str, left: Value, right: Value, site: Site) -> Value:
    kinds = type_of(left), type_of(right)
    if symbol == "+" and "str" in kinds:
        return concatenate(w, [left, right], site)
    if symbol == "%" and isinstance(left, Const) and isinstance(left.value, str):
        return _percent_format(w, left.value, right, site)
    if (
        symbol == "+"
        and (isinstance(left, Sequence) or isinstance(right, Sequence))
        and {*kinds} <= {"list", "tuple", None}
    ):
        first, second = containers.known_items(w, left), containers.known_items(w, right)
        if None not in kinds or isinstance(left, Sequence):
            return sequence(
                w, kinds[0] or "list", first.values + second.values, first.complete and second.complete, site
            )
    if symbol == "*" and isinstance(left, Sequence):
        items, times = containers.known_items(w, left), constant(w, right)
        exact = isinstance(times, int) and times <= 64
        return sequence(w, left.kind, items.values * (times if exact else 1), exact and items.complete, site)
    if symbol == "|" and (isinstance(left, Mapping) or isinstance(right, Mapping)):
        merged = containers.new_mapping(w, site)
        containers.update(w, merged, left)
        containers.update(w, merged, right)
        return merged
    if symbol == "|" and all(
        isinstance(each, Class)
        or str(getattr(each, "name", "")).startswith("builtins.")
        or type_of(each) == "union"
        for each in (left, right)
    ):
        members = (
            containers.known_items(w, each).values if isinstance(each, Sequence) else (each,)
            for each in (left, right)
        )
        return sequence(w, "union", [member for group in members for member in group])
    numeric = kinds[0] in _NUMBERS and kinds[1] in _NUMBERS
    result = ("float" if symbol == "/" or "float" in kinds else "int") if numeric else None
    if symbol not in _FUNCTIONS:
        return w.unknown(result, hash((symbol, key_of(left), key_of(right))))
    return lift(w, symbol, _FUNCTIONS[symbol], [left, right], site, result)


def _percent_format(w: "Walker", template: str, operand: Value, site: Site) -> Value:
    items = Items((operand,))
    if isinstance(operand, Sequence) and operand.kind == "tuple":
        items = containers.known_items(w, operand)
    pieces, values = _PLACEHOLDER.split(template), list(items.values)
    if not items.complete or sum(piece != "%%" for piece in pieces[1::2]) != len(values):
        return w.unknown("str")
    parts: list[Value] = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0 or piece == "%%":
            parts.append(Const(piece if index % 2 == 0 else "%"))
            continue
        value = values.pop(0)
        exact = piece == "%s" or (piece in ("%d", "%i") and type_of(value) in ("int", None))
        parts.append(value if exact else w.unknown("str", hash((piece, key_of(value)))))
    return concatenate(w, parts, site)


def brace_format(w: "Walker", template: str, call: Arguments) -> Value:
    parts: list[Value] = []
    automatic = 0
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError:
        return w.unknown("str")
    for text, name, spec, conversion in fields:
        parts.append(Const(text))
        if name is None:
            continue
        position = (
            automatic
            if name == ""
            else int(name)
            if name.isascii() and name.isdigit() and len(name) < 4
            else None
        )
        automatic += name == ""
        value = call.get(position, name)
        exact = spec in ("", "d", "s") and conversion in (None, "s")
        if value is None or "{" in (spec or ""):
            parts.append(w.unknown("str"))
        else:
            parts.append(
                value if exact else w.unknown("str", hash(("format", spec, conversion, key_of(value))))
            )
    return concatenate(w, parts, call.site)
