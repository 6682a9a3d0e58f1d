"""The parameters of a function and the fields of a class, for the libraries that make options of them.

Summaries hold no annotations, since so few are ever needed. They are read from the text.
"""

import io
import tokenize
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.values import MISSING, Value
from devlint.walk.core.objects import Class, Frame, Function, Instance, Partial
from devlint.walk.python import attributes, calls

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_MAX_HEADER_LINES = 1000


class Declared(NamedTuple):
    name: str
    annotation: str
    """As it is written, without spaces. Empty if there is none."""
    default: Value | None


def declared_by(w: "Walker", value: Value) -> list[Declared]:
    """An instance's fields have their present values as defaults."""
    if isinstance(value, Function):
        return _parameters(w, value)
    if isinstance(value, Partial) and isinstance(value.function, Function):
        left = _parameters(w, value.function)[len(value.positional) :]
        return [each for each in left if each.name not in value.keywords]
    if isinstance(value, Instance):
        return _fields(w, (value, *value.cls.ancestors), value.cls)
    if not isinstance(value, Class):
        return []
    initializer = attributes.inherited(w, value.ancestors, "__init__")
    if isinstance(initializer, Function):
        return _parameters(w, initializer)[1:]
    return _fields(w, value.ancestors, value)


def _fields(w: "Walker", holders: tuple[Instance | Class, ...], cls: Class) -> list[Declared]:
    statements = {name: site for each in reversed(cls.ancestors) for name, site in each.field_sites}
    found = []
    for name, site in statements.items():
        values = (w.store.present(holder, name) for holder in holders)
        default = next((value for value in values if value is not MISSING), None)
        found.append(Declared(name, _annotations(f"({site.text}\n)").get(name, ""), default))
    return found


def _parameters(w: "Walker", function: Function) -> list[Declared]:
    code = w.files.body_of(function.definition)
    if code is None:
        return []
    annotations = {} if function.definition.name == "<lambda>" else _annotations(_text_from(code))

    def default_of(name: str, default: nodes.Expression) -> Value:
        if function.defaults is not None:
            return function.defaults[name]
        with w.in_frame(Frame(function.scope, function.module, w.frame, None, "")):
            return calls.default_value(w, function, default)

    return [
        Declared(name, annotations.get(name, ""), default_of(name, default) if default else None)
        for name, kind, default in code.parameters
        if kind not in ("*", "**")
    ]


def _text_from(site: Site) -> str:
    first = site.span.line - 1
    last = first + _MAX_HEADER_LINES
    return "\n".join(site.piece.code.split("\n", last)[first:last])


@lru_cache(maxsize=1024)
def _annotations(text: str) -> dict[str, str]:
    """Those in the first pair of parentheses."""
    entries: list[list[str]] = [[]]
    depth = 0
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text[text.find("(") :]).readline):
            word = token.string
            depth -= word in (")", "]", "}")
            if word == ")" and not depth:
                break
            if depth == 1 and word == ",":
                entries.append([])
            elif depth and token.type not in (tokenize.COMMENT, tokenize.NL):
                entries[-1].append("\n" if depth == 1 and word == "=" else word)
            depth += word in ("(", "[", "{")
    return {each[0]: "".join(each[2:]).partition("\n")[0] for each in entries if each[1:2] == [":"]}
