"""Tell from text whether a function may offer a path without CUDA. Most that lead to a site do not."""

import re
from collections.abc import Iterable, Iterator

from devlint.ir import nodes
from devlint.ir.layout import mentioned
from devlint.ir.outline import Outline
from devlint.summaries import units
from devlint.summaries.core import guards
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope
from devlint.summaries.core.values import Defined, Entries, Instance, Probe, Value
from devlint.summaries.machines import choices
from devlint.summaries.python import classes, names
from devlint.summaries.tensors import places
from devlint.summaries.units import TOP_LEVEL, Unit

_NAMES_DEVICE = re.compile(
    r"""device|dev\b(?<!\wdev)|torch\.load|cpu\b(?!\()|mps\b(?<!\wmps)|is_available|use_?(?:cuda|gpu)"""
    r"""|args\.(?:no_)?cuda|opt\.(?:no_)?cuda|cuda(?<=[ (]["']cuda)"""
)
"""In lower case."""
_SAVES = re.compile(r"save\w*\(")
_WEIGHTS = re.compile(r"state_dict|torch\.save|save\w*\(\s*(?:\{|dict\()|: [\w.]*(?:model|net)\w*[,}\n]")
_OPTION = re.compile(r"--[\w-]*(?:device|cuda|cpu|gpu)")
_OTHER_DEVICE = re.compile(r"""["'](?:cpu|mps)["':]|-device["']|-target.device|-map.location""")
_IS_ONLY_USED = re.compile(r"(?:[(,]\s*\w+=|\.to\(|[=!]= ?)(?:torch\.device\()?\Z")
"""Before the name of a device, this shows that it is no alternative of a choice."""
_AS_FLAG = r"""{0}\b(?<![\w"']{0})(?![(.])|{0}["']\]"""
"""For a word that is also a method, a module and a type of device."""
_TESTS = r"""== ?["']cuda|!= ?["']cuda|is_available(?<!\.is_available)|device_count"""
_HANDS_ON = re.compile(r"\s*(?:return|\w+\.[\w.]+ =)")
_ONLY_CHECKS = re.compile(r"\s*(?:assert |print\()")
_SHORT = 800
_NEAR = 80
_Next = list[Function] | None
"""The functions that may hand a choice of device to some code. None if it may have one without them."""


def saving(module: Module) -> list[Unit]:
    """Those that may save weights."""
    outline = module.outline
    found = {units.at(module, each.start()) for each in _SAVES.finditer(outline.masked)}
    spans = {each: outline.bodies.get(each) or outline.outside_functions for each in sorted(found)}
    return [unit for unit in spans if any(_WEIGHTS.search(outline.code, *each) for each in spans[unit])]


def names_device(module: Module, unit: Unit) -> bool:
    """It or its constructor does. Any other can neither offer a path nor clear a callee's offer."""
    outline = module.outline
    if unit == TOP_LEVEL:
        texts = (outline.code[start:end] for start, end in outline.outside_functions)
        return bool(_OPTION.search(outline.code)) or any(_NAMES_DEVICE.search(each.lower()) for each in texts)
    return any(_NAMES_DEVICE.search(each.lower()) for each in _texts(module, unit))


def _texts(module: Module, unit: Unit) -> list[str]:
    outline = module.outline
    if unit not in outline.bodies:
        return [outline.code]
    spans = (span for name in (unit, (unit[0], classes.CONSTRUCTOR)) for span in outline.bodies.get(name, ()))
    return [outline.code[outline.masked.rfind("def ", 0, start) : end] for start, end in spans]


def may_offer(program: Program, module: Module, unit: Unit) -> bool:
    """It may take a device, choose one, or be handed a choice by something that it names."""
    outline = module.outline
    if unit == TOP_LEVEL:
        spans = outline.outside_functions
        heads = ((each, each.partition(".")[0]) for each in sorted(mentioned(outline, spans)))
        static = (each for each, head in heads if not _is_variable(module, head))
        pending = (
            None if _may_choose(program, outline, spans, is_own=True) else _next(program, module, static)
        )
    elif function := units.function_called(module, unit):
        spans, pending = function.bodies, [function, *_followed_methods(program, function.owner)]
        constructor = function.owner and classes.method(program, function.owner, classes.CONSTRUCTOR)
        if any(_takes_device(program, each) for each in (function, constructor) if each):
            return True
    else:
        return True
    code = "".join(outline.code[start:end] for start, end in spans)
    if pending is None or ("load(" in code and (".cpu(" in code or _OTHER_DEVICE.search(code))):
        return True
    seen = set(pending)
    for each in pending:  # The list grows.
        if (found := _after(program, each, each.outer.module is module)) is None:
            return True
        pending += [one for one in found if one not in seen]
        seen.update(found)
    return False


def _is_variable(module: Module, name: str) -> bool:
    return any(
        not isinstance(each, (nodes.Import, nodes.Definition)) for each in module.bindings.get(name, ())
    )


def _takes_device(program: Program, function: Function) -> bool:
    """It does, or a function that is nested in it."""
    masked = function.outline.masked
    texts = [masked[masked.rfind("def ", 0, start) : end] for start, end in function.bodies]
    headers = (header for each in texts for header in re.findall(r"(?s)def .*?:\s*\n", each))
    words = (word for each in headers for word in re.findall(r"\w+", each))
    return any(program.catalog.looks_like("requested_device", each) for each in words)


def _after(program: Program, function: Function, is_own: bool) -> _Next:
    def find() -> _Next:
        if not function.bodies or _may_choose(program, function.outline, function.bodies, is_own):
            return None
        scope = function.scope if "import " in function.masked else function.outer
        return _next(program, scope, function.dotted)

    return program.memo(("hands on a choice", function, is_own), find)


def _may_choose(program: Program, outline: Outline, spans: list[tuple[int, int]], is_own: bool) -> bool:
    """A test of the machine can be an offer in a function's own file. Elsewhere only its outcome counts."""
    code = outline.code
    for start, end in spans:
        for at in (each.start() for each in _OTHER_DEVICE.finditer(code, start, end)):
            if not outline.is_prose(at) and not _IS_ONLY_USED.search(code, at - _NEAR, at):
                return True
        for at in (each.start() for each in _test(program).finditer(code, start, end)):
            line = code.rfind("\n", 0, at) + 1
            counts = is_own or end - start < _SHORT or _HANDS_ON.match(code, line)
            if counts and not outline.is_prose(at) and not _ONLY_CHECKS.match(code, line):
                return True
    return False


def _next(program: Program, scope: Scope, dotted: Iterable[str]) -> _Next:
    found: list[Function] = []
    for head, *rest in (each.split(".") for each in dotted):
        bindings = scope.module.bindings
        if head in bindings or "*" in bindings or head in scope.bindings:
            for each in _held(*names.along(program, names.look_up(program, scope, head), rest)):
                named = each.what if type(each) is Defined else each.cls if type(each) is Instance else None
                if _is_choice(each):
                    return None
                if isinstance(named, Class):
                    found += _followed_methods(program, named)
                elif isinstance(named, Function) and program.hooks.follows(named):
                    found.append(named)
    return found


def _test(program: Program) -> re.Pattern[str]:
    """A probe, or a flag such as `use_gpu` or `args.cuda`."""

    def find() -> re.Pattern[str]:
        listed = program.catalog.names
        probes = (each.removeprefix("torch.") for each in (*listed("asks_for_cuda"), *listed("asks_for_mps")))
        flags = (
            _AS_FLAG.format(each) if choices.kind_of(each) else each
            for each in (*listed("wants_gpu"), *listed("wants_host"))
        )
        return re.compile("|".join([_TESTS, *probes, *flags]))

    return program.memo("test of the machine", find)


def _held(value: Value | None, attributes: list[str]) -> Iterator[Value]:
    """Of the options of a program, only the one that is read."""
    if type(value) is Entries and value.is_object:
        value = value.known.get("".join(attributes[:1]))
    if value:
        yield value
        yield from places.holders_in(value)


def _is_choice(value: Value) -> bool:
    kinds = {each.kind for each in choices.alternatives(value)}
    return len(kinds) > 1 or Probe in map(type, guards.leaves(value))


def _followed_methods(program: Program, cls: Class | None) -> list[Function]:
    def find() -> list[Function]:
        methods = classes.methods(program, cls) if cls else ()
        return [each for each in methods if each.name == classes.CONSTRUCTOR or program.hooks.follows(each)]

    return program.memo(("followed methods", cls), find)
