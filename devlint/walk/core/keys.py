"""Keys of values. Values with equal keys are taken to be equal, so a key tells apart whatever can differ.

A tuple that is hashed for a key starts with a word for its kind, unless it is an attribute's: `(key, name)`.
"""

from devlint.model.values import (
    Arguments,
    Cell,
    Choice,
    Const,
    Items,
    Mapping,
    Sequence,
    Unknown,
    Value,
    fresh_key,
)
from devlint.walk.core.assumptions import guard_key
from devlint.walk.core.objects import Generator, Partial, Super
from devlint.walk.core.slots import ITEMS

_MAX_DEPTH = 3
"""Containers that are nested deeper are not looked into. That also ends a cycle."""
_MAX_WIDTH = 16
"""In a larger container, the next level is the last, so that a key stays cheap."""


def key_of(value: Value, depth: int = 0) -> int:
    """Equal for values that are known to be equal. It follows a container's content, but not an object's."""
    if type(value) is Unknown:
        return value.key
    if type(value) is Const:
        # A number is not hashed as it is, since `hash(-1) == hash(-2)`.
        own = value.value
        return hash(("text", own) if type(own) is str else ("constant", repr(own)))
    if type(value) is Sequence:
        return hash(("sequence", value.kind, key_of(value.slots[ITEMS], depth)))
    if type(value) is Items:
        if value.complete and depth < _MAX_DEPTH:
            inner = _inside(depth, len(value.values))
            return hash(("items", *[key_of(item, inner) for item in value.values]))
        value.key = value.key or fresh_key()
        return value.key
    if type(value) is Choice:
        return hash(("choice", *[(guard_key(guard), key_of(each, depth)) for guard, each in value.options]))
    if type(value) is Mapping and depth < _MAX_DEPTH:
        inner = _inside(depth, len(value.slots))
        return hash(
            ("dict", value.key, *value.slots, *[key_of(each, inner) for each in value.slots.values()])
        )
    if isinstance(value, Cell):
        return value.key
    if depth > _MAX_DEPTH and isinstance(value, (Partial, Generator)):
        return fresh_key()
    if type(value) is Partial:
        if value.more_keywords and not value.key:
            value.key = fresh_key()
        given = [key_of(each, depth + 1) for each in (value.function, *value.positional)]
        return hash(("partial", value.key, *given, *_named(value.keywords, depth + 1)))
    if type(value) is Generator:
        return call_key(value.function.key, value.arguments, depth + 1)
    if type(value) is Super:
        return hash(("super", value.after.key, key_of(value.instance, depth)))
    return hash(type(value))  # The walk's own notes, which the program cannot compare.


def _inside(depth: int, width: int) -> int:
    return depth + 1 if width <= _MAX_WIDTH else max(depth + 1, _MAX_DEPTH - 1)


def call_key(callee: int, call: Arguments, depth: int = 0) -> int:
    """The key of what a call returns, if that depends on its arguments alone."""
    if (call.more_positional or call.more_keywords) and not call.hidden:
        call.hidden = (fresh_key(),)
    given = [key_of(each, depth) for each in call.positional]
    return hash(("call", callee, call.hidden, *given, *_named(call.keywords, depth)))


def _named(keywords: dict[str, Value], depth: int) -> list[tuple[str, int]]:
    return sorted([(name, key_of(each, depth)) for name, each in keywords.items()]) if keywords else []


def items_key(value: Value) -> int:
    """Equal for values that give the same items in the same order, whatever holds them."""
    return key_of(value.slots[ITEMS]) if type(value) is Sequence else hash(("items of", key_of(value)))


def name_items(made: Sequence, key: int) -> None:
    """Say what a new sequence's unseen content is. The key holds until the sequence is changed."""
    if type(items := made.slots[ITEMS]) is Items:
        items.key = key


def before_str(value: Value) -> Value:
    """The value that a string is the `str()` of, or else itself."""
    while type(value) is Unknown and value.type == "str" and value.source is not None:
        value = value.source
    return value


def inherited_key(name: str) -> int:
    """The identity of the value that a variable had when the process started."""
    return hash(("os.environ", name))
