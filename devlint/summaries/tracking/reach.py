"""Tell from text where the tracking starts, and which functions it has to run."""

import re
from collections.abc import Iterator, Set

from msgspec import Struct

from devlint.facts.names import words_of
from devlint.facts.training_sites import FOLLOWED, TrainingSites, sites, word_of
from devlint.ir import nodes
from devlint.ir.outline import Outline
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module
from devlint.summaries.core.values import Defined, Library, Value
from devlint.summaries.python import classes, names

_DEEPEST_SEARCH = 2
"""How many functions of other classes lie between a call and a site, at most."""
_WORD = re.compile(r"\w+")
_DECLARES_GLOBAL = r"global (?<!\wglobal )\w+ *[,;#\n]"
_FILE_NAME = re.compile(r"""\.\w{2,4}["']|\.join\(""")
_IS_TARGET = r"(?=(?:\s*,\s*[\w.]+)*,?\s*\)?\s*(?::[^=\n]+)?[-+*|]?=(?!=))"
_ASSIGNED = re.compile(rf"self\.(\w+){_IS_TARGET}")


class Text(Struct):
    """What a function's text shows. Empty for a nested one, which is part of a function that is run."""

    kinds: frozenset[str]
    """Those of its own sites."""
    own_names: set[str]
    """What it looks up on `self`."""
    assigned: set[str]
    """The attributes of `self`."""
    size: int
    """In words."""


def search(program: Program) -> TrainingSites:
    return program.memo("training sites", lambda: TrainingSites(program.catalog.libraries))


def starts(program: Program, module: Module) -> Iterator[tuple[int, str]]:
    return sites(module.outline.masked, _spellings(program, module, module.outline))


def _spellings(program: Program, module: Module, outline: Outline) -> dict[str, str]:
    def find() -> dict[str, str]:
        for word in search(program).context:
            module.note_reading(word=word)
        return search(program).spellings(outline.masked)

    return program.memo(("spellings", module), find)


def text(program: Program, function: Function) -> Text:
    def read() -> Text:
        code, outline = function.masked, function.outline
        kinds = (kind for _, kind in sites(code, _spellings(program, function.outer.module, outline)))
        own = {each.split(".")[1] for each in function.dotted if each.startswith("self.")}
        assigned = set(_ASSIGNED.findall(code) if own else ())
        return Text(frozenset(kinds), own, assigned, len(_WORD.findall(code)))

    return program.memo(("tracked text", function), read)


def outer_names(program: Program, function: Function) -> list[str]:
    """The names in it that may be variables of its module."""

    def find() -> list[str]:
        module, heads = function.outer.module, sorted({each.partition(".")[0] for each in function.dotted})
        if program.memo(("has globals", module), lambda: module.has_match("global", _DECLARES_GLOBAL)):
            return heads
        return [
            each for each in heads if type(module.bindings.get(each, [None])[0]) in (nodes.Assign, nodes.For)
        ]

    return program.memo(("outer names", function), find)


def may_matter(program: Program, function: Function) -> bool:
    """Whether it may answer a question about the machine or the job, or give the name of a file."""

    def find() -> bool:
        code, has_word = function.code, program.catalog.has_word
        words = (function.name, *function.dotted, *re.findall(r"""["'](\w+)["']""", code))
        is_asking = any(has_word("parallel_test", each) or has_word("machine_test", each) for each in words)
        return is_asking or not function.bodies or _FILE_NAME.search(code) is not None

    return program.memo(("may matter", function), find)


def used_attributes(program: Program, method: Function, cls: Class) -> list[str] | None:
    """What a call may look up on `self`. None if it may hand on `self` itself."""
    methods = with_own_methods(program, method, cls)
    if any("self" in each.dotted for each in methods):
        return None
    return sorted({name for each in methods for name in text(program, each).own_names})


def with_own_methods(program: Program, function: Function, cls: Class | None) -> list[Function]:
    """A function, and the methods that it may call on `self`, at any depth."""

    if cls is None:
        return [function]

    def find() -> list[Function]:
        found = [function]
        for each in found:  # The list grows.
            called = [classes.method(program, cls, name) for name in sorted(text(program, each).own_names)]
            if "super" in each.dotted:
                called.append(classes.method(program, cls, each.name, each.owner))
            found += [method for method in called if method and method not in found]
        return found

    return program.memo(("own methods", function, cls), find)


def kinds(
    program: Program, function: Function, cls: Class | None, depth: int = _DEEPEST_SEARCH
) -> frozenset[str]:
    """Those of the sites that a call may reach."""

    def find() -> frozenset[str]:
        found: set[str] = set()
        for each in with_own_methods(program, function, cls):
            found |= text(program, each).kinds
            for value, rest in _globals(program, each) if depth else ():
                found |= _kinds_of(program, value, "".join(rest[:1]), depth - 1)
        return frozenset(found)

    return program.once(("reached sites", function, cls, depth), find) or frozenset()


def _kinds_of(program: Program, value: Value, member: str, depth: int) -> frozenset[str]:
    named = value.what if type(value) is Defined else None
    if isinstance(named, Function):
        return kinds(program, named, None, depth)
    if not isinstance(named, Class):
        fact = program.catalog.operation(value.name) if type(value) is Library else None
        return frozenset([FOLLOWED] if fact and fact.does in ("chain", "layer") and fact.has_weights else [])
    lineage = classes.lineage(program, named)
    if lineage.is_module or any(map(program.catalog.training, lineage.libraries)):
        return frozenset([FOLLOWED])
    method = classes.method(program, named, member or classes.CONSTRUCTOR)
    return kinds(program, method, named, depth) if method else frozenset()


def _globals(program: Program, function: Function) -> Iterator[tuple[Value, list[str]]]:
    """The imports and definitions that it names, each with the attributes that follow."""
    module = function.outer.module
    for name in function.dotted:
        head, *rest = name.split(".")
        first = module.bindings.get(head, [None])[0]
        is_defined = isinstance(first, (nodes.Import, nodes.Definition)) or (
            not first and "*" in module.bindings
        )
        value = names.of_module(program, module, head) if is_defined else None
        value, rest = names.along(program, value, rest)
        while rest and type(value) is Library:
            value, rest = names.member(program, value, rest[0]), rest[1:]
        if value:
            yield value, rest


def has_weights(program: Program, cls: Class) -> bool:
    """Whether it is a module whose constructor, or that of a child, names a layer with parameters."""

    def has_any(value: Value) -> bool:
        if type(value) is Defined and isinstance(value.what, Class):
            return has_weights(program, value.what)
        fact = program.catalog.operation(value.name) if type(value) is Library else None
        return fact is not None and (fact.gives == "parameter" or (fact.does == "layer" and fact.has_weights))

    def find() -> bool:
        constructor = classes.method(program, cls, classes.CONSTRUCTOR)
        methods = with_own_methods(program, constructor, cls) if constructor else ()
        return any(has_any(value) for each in methods for value, _ in _globals(program, each))

    return classes.lineage(program, cls).is_module and bool(
        program.once(("has weights", cls), find, even_in_cycle=True)
    )


def may_name(program: Program, cls: Class, method: str, words: frozenset[str], pattern: str = "") -> bool:
    """By itself or through `self`. Only words are read, so the answer outlasts most edits of a model."""

    def find() -> set[str]:
        methods = classes.methods(program, cls)
        found = _naming(methods, words, pattern)
        while more := _naming(methods, found) - found:
            found |= more
        return found

    return method in program.memo(("naming", cls, words, pattern), find)


def may_assign(program: Program, cls: Class, method: str, attributes: frozenset[str]) -> bool:
    pattern = rf"self\.(?:{'|'.join(map(re.escape, sorted(attributes)))})\b{_IS_TARGET}"
    return may_name(program, cls, method, attributes, pattern)


def site_words(program: Program, cls: Class) -> frozenset[str]:
    def find() -> frozenset[str]:
        outlines = {each.outer.module: each.outline for each in classes.methods(program, cls)}
        spelled = (each for module in outlines for each in _spellings(program, module, outlines[module]))
        return frozenset([*search(program).words, *map(word_of, spelled)])

    return program.memo(("site words", cls), find)


def _naming(methods: list[Function], words: Set[str], pattern: str = "") -> set[str]:
    for module in {each.outer.module for each in methods}:
        for word in words:
            module.note_reading(word=word)
    return {each.name for each in methods if each.holds(words, pattern)}


def class_has(program: Program, cls: Class, pattern: str, words: set[str], method: str = "") -> bool:
    """Whether the methods of a class and its bases, or those of one name, hold a pattern with such a word."""
    methods = [each for each in classes.methods(program, cls) if method in ("", each.name)]
    return bool(_naming(methods, words, pattern))


def builds_on_device(program: Program, cls: Class) -> bool:
    constructors = (each for each in classes.methods(program, cls) if each.name == classes.CONSTRUCTOR)
    texts = (each.code or each.outer.module.outline.code for each in constructors)
    return any(not {"cuda", "device", "devices"}.isdisjoint(words_of(each)) for each in texts)
