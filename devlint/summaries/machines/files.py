"""What a program shows of a file that it saves or loads.

A *kind* of file is a text: its name, one of its keys, or that it holds a bare state dict or a whole model.
A load is a fault only if the project saves each of its kinds from a GPU.
"""

import re
import sys
from collections.abc import Iterable, Iterator

from devlint.facts.names import top_level
from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import path_of, statements_in, targets_of
from devlint.summaries.core.values import Derived, Library, Pending, Value, constant, name_of, options_of

STATE_DICT, OPTIMIZER, MODEL = "state dict", "optimizer", "model"
_FILE_NAME = re.compile(r"(?:^|[/\\])(\w[\w.+=-]*\.[a-z]\w*)$")


def key(name: object) -> str:
    return f"key {name}"


def is_common(f: Frame, kinds: Iterable[str]) -> bool:
    """Weights from anywhere are of these kinds."""
    return {STATE_DICT, OPTIMIZER, *map(key, f.catalog.names("common_key"))}.issuperset(kinds)


def is_of_optimizer(f: Frame, state: Site | None) -> bool:
    return any(f.catalog.has_word("optimizer", getattr(each, "name", "")) for each in nodes.walk(state))


def names(texts: Iterable[object]) -> list[str]:
    found = (_FILE_NAME.search(each) for each in texts if isinstance(each, str))
    return list(dict.fromkeys(f"file {each[1]}" for each in found if each))


def parts(path: Value) -> Iterator[Value]:
    """It, and what it was put together from."""
    for _, each in options_of(path):
        yield each
        inner = (
            each.options.values() if type(each) is Library else each.parts if type(each) is Derived else ()
        )
        is_key = type(each) is Derived and each.operator == "item"
        yield from (found for part in list(inner)[: 1 if is_key else None] for found in parts(part))


def texts(f: Frame, path: Value, written: Site | None) -> list[object]:
    """The strings in a path, or in the assignments of the variable that holds it."""
    variable = path_of(written) if isinstance(written, (nodes.Name, nodes.Attribute)) else ()
    statements = (
        (each for each in statements_in(f.scope.body) if type(each) is nodes.Assign) if variable else ()
    )
    assigned = [each.value for each in statements if variable in map(path_of, targets_of(each))]
    found = list(map(constant, parts(path)))
    for node in nodes.walk((written, *assigned)):
        if type(node) is nodes.Constant:
            found.append(node.value)
        elif type(node) is nodes.Interpolation:
            found += node.parts[-1:]
    return found


def defaults(f: Frame, path: Value) -> list[object]:
    """Those of the options that give a path, and of the function's parameters."""
    parameters = f.function.parameters if f.function else ()
    found = [constant(getattr(each, "default", None)) for each in parts(path)]
    return found + [getattr(each.default, "value", None) for each in parameters]


def _is_setting(value: Library) -> bool:
    """It is looked up in what a call gave, as in parsed options."""
    return "()" in value.name and not value.name.endswith(")")


def is_foreign(f: Frame, path: Value, more: Iterable[object]) -> bool:
    """A library provides it, or it is named like weights from elsewhere."""
    found = list(parts(path))
    libraries = (top_level(each.name) for each in found if type(each) is Library and not _is_setting(each))
    words = (*map(name_of, found), *map(constant, found), *more)
    return (
        Pending in map(type, found)
        or not sys.stdlib_module_names.issuperset(libraries)
        or any(f.catalog.has_word("foreign_weights", each) for each in words if isinstance(each, str))
    )
