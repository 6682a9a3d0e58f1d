"""Pure operations, on values that may be constant, unknown or a choice."""

from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from devlint.model.ranks import Formula
from devlint.model.sites import Site
from devlint.model.values import (
    Assumption,
    Choice,
    Const,
    Example,
    Items,
    Sequence,
    Test,
    Unknown,
    Value,
)
from devlint.walk.core.keys import before_str
from devlint.walk.core.keys import key_of as key_of
from devlint.walk.core.slots import ITEMS

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

MAX_TEXT = 4096
MAX_ITEMS = 64


class NotPlain(Exception):
    """The value has no Python equivalent."""


_ERRORS = (NotPlain, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def refined(w: "Walker", value: Value) -> Value:
    """An unknown that the path has found equal to a constant is that constant."""
    if (
        type(value) is Unknown
        and value.key in w.store.path.about
        and (test := w.store.path.equal_constant(value.key))
    ):
        return Const(test.operand, source=value.source)
    return value


def type_of(value: Value) -> str | None:
    if isinstance(value, Const):
        return type(value.value).__name__
    if isinstance(value, Sequence):
        return value.kind
    return value.type if isinstance(value, Unknown) else None


def sequence(
    w: "Walker", kind: str, values: Iterable[Value], complete: bool = True, origin: Site | None = None
) -> Sequence:
    made = Sequence(w.store.epoch)
    made.kind, made.origin = kind, origin
    made.slots[ITEMS] = bounded(tuple(values), complete)
    return made


def bounded(values: tuple[Value, ...], complete: bool) -> Items:
    return Items(values[:MAX_ITEMS], complete and len(values) <= MAX_ITEMS)


def plain(w: "Walker", value: Value, when: list[Assumption] | None = None, depth: int = 0) -> Any:
    """A value as a Python object.

    With `when`, examples stand in for unknowns, and their conditions are added.
    """
    value = refined(w, value)
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Sequence) and depth < 3:
        items = w.store.get(value, ITEMS)
        if isinstance(items, Items) and items.complete and value.kind != "set":
            values = [plain(w, item, when, depth + 1) for item in items.values]
            return tuple(values) if value.kind == "tuple" else values
    if when is not None and isinstance(value, Unknown) and value.example:
        when += [item for item in value.example.when if item not in when]
        return value.example.value
    raise NotPlain


def constant(w: "Walker", value: Value | None) -> Any:
    """A value's constant, or None if it has none."""
    try:
        return None if value is None else plain(w, value)
    except NotPlain:
        return None


def from_plain(w: "Walker", value: object, origin: Site | None = None) -> Value:
    if isinstance(value, (list, tuple)):
        return sequence(
            w, type(value).__name__, [from_plain(w, item, origin) for item in value], origin=origin
        )
    if isinstance(value, str) and len(value) > MAX_TEXT:
        return w.unknown("str")
    if isinstance(value, int) and value.bit_length() > 128:
        return w.unknown("int")
    if value is None or isinstance(value, (str, int, float, range, PurePosixPath)):
        return Const(value, origin)
    return w.unknown()


def distribute(w: "Walker", operands: list[Value], compute: Callable[[list[Value]], Value]) -> Value:
    """Compute on each combination of choices that can occur together."""
    if Choice not in map(type, operands):
        return compute(operands)
    choices = [index for index, operand in enumerate(operands) if type(operand) is Choice]
    if len(choices) > 3:
        return compute([w.unknown(key=key_of(each)) if type(each) is Choice else each for each in operands])
    at = choices[0]
    return w.map(
        operands[at], lambda option: distribute(w, [*operands[:at], option, *operands[at + 1 :]], compute)
    )


def lift(
    w: "Walker",
    name: str,
    function: Callable[..., object],
    operands: list[Value],
    origin: Site | None,
    type_: str | None = None,
) -> Value:
    """Apply a Python function to constants.

    Otherwise give an unknown that is the same for the same operands.
    """
    first, is_computable, assumed = None, True, w.store.path.about
    for each in operands:
        if type(each) is Choice:
            return distribute(w, operands, lambda values: lift(w, name, function, values, origin, type_))
        if type(each) is Unknown:
            first = first or each
            is_computable = is_computable and (each.example is not None or each.key in assumed)
    when: list[Assumption] = []
    if is_computable:
        try:
            result = function(*[plain(w, value, when) for value in operands])
        except _ERRORS:
            when.clear()
        else:
            if not when:
                made = from_plain(w, result, origin)
                if isinstance(made, Const):
                    made.assumed = any(type(value) is Const and value.assumed for value in operands)
                return made
    unknown = w.unknown(type_, hash(("computed", name, *map(key_of, operands))))
    unknown.origin, unknown.computed_from = origin, first
    _note_formula(w, unknown.key, function, operands)
    if when and (not isinstance(result, str) or len(result) <= MAX_TEXT):
        unknown.example = Example(result, tuple(when))
    return unknown


def formula_of(w: "Walker", value: Value) -> Formula | None:
    """How a single value follows from the rank, if that is known."""
    return w.formulas.get(value.key) if type(value) is Unknown else None


def note_merged(w: "Walker", merged: Unknown, values: list[Value]) -> None:
    """A value that stands for too many alternatives depends on the rank if one of them does."""
    options = [option for value in values for _, option in w.store.options(value)]
    formulas = filter(None, (formula_of(w, option) for option in options))
    if merged not in options and any(each.varies for each in formulas):
        w.formulas.setdefault(merged.key, Formula(varies=True))


def _note_formula(w: "Walker", key: int, function: Callable[..., object], operands: list[Value]) -> None:
    formulas = w.formulas
    for each in operands:
        if type(each) is Unknown and each.key in formulas:
            parts = [formula_of(w, operand) for operand in operands]
            varies = any(part.varies for part in parts if part)
            formulas[key] = Formula(varies, function=function, operands=tuple(operands))
            return


def with_default(w: "Walker", unknown: Unknown, default: Value) -> Unknown:
    """Make a constant one value that an unknown really takes."""
    try:
        value = plain(w, default)
    except NotPlain:
        return unknown
    test = Test("==", value) if isinstance(default, Const) and type(value) is not slice else Test("default")
    unknown.example = Example(value, (Assumption(unknown.key, test, True),))
    return unknown


def convert(w: "Walker", function: type, value: Value, origin: Site | None) -> Value:
    """`str(x)`, `int(x)` and the like, which keep the identity of `x`."""

    def compute(value: Value) -> Value:
        if type_of(value) == function.__name__ and not (isinstance(value, Unknown) and value.optional):
            return value
        made = lift(w, function.__name__, function, [value], origin, function.__name__)
        if isinstance(made, (Const, Unknown)):
            made.source = value
        return made

    return w.map(value, compute)


def concatenate(w: "Walker", parts: list[Value], origin: Site | None) -> Value:
    """The string that the parts make, each converted as by `str`."""

    def compute(values: list[Value]) -> Value:
        values = [value for value in values if not (isinstance(value, Const) and value.value == "")]
        if len(values) == 1:
            return convert(w, str, values[0], origin)
        made = lift(w, "concatenate", lambda *texts: "".join(map(str, texts)), values, origin, "str")
        if isinstance(made, Unknown):
            nested = (
                value.parts if isinstance(value, Unknown) and value.parts else (value,) for value in values
            )
            flat = tuple(part for group in nested for part in group)
            if len(flat) <= MAX_ITEMS:
                made.parts, made.key = flat, _text_key(flat)
        return made

    return distribute(w, parts, compute)


def _text_key(parts: tuple[Value, ...]) -> int:
    """The same for a string, whether an f-string, `format`, `%`, `+` or `join` put it together."""
    pieces: list[object] = []
    for is_known, run in groupby(parts, lambda part: type(part) is Const):
        if is_known:
            pieces.append("".join(str(part.value) for part in run if type(part) is Const))
        else:
            pieces += [key_of(before_str(part)) for part in run]
    return hash(("pieces", *pieces))


def usual_or_other(w: "Walker", value: Value, *kinds: type) -> Value:
    """A value that comes of an option, as a choice between its default and the rest.

    Only where the default is of one of these types.
    """
    example = value.example if isinstance(value, Unknown) else None
    if example is None or len(example.when) != 1 or not isinstance(example.value, kinds):
        return value
    return Choice(((example.when, from_plain(w, example.value)), ((example.when[0].negated(),), value)))
