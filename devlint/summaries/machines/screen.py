"""Tell from text which functions are worth a summary. Most that lead to a site offer no other machine."""

import re
from collections.abc import Iterable, Iterator

from devlint.ir import nodes
from devlint.ir.layout import mentioned
from devlint.ir.outline import Outline, header_start
from devlint.summaries import units
from devlint.summaries.core import guards
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Class, Function, Module, Scope
from devlint.summaries.core.values import Defined, Entries, Instance, Probe, Value
from devlint.summaries.machines import choices
from devlint.summaries.python import classes, names
from devlint.summaries.tensors import places
from devlint.summaries.units import TOP_LEVEL, Unit

_SAVES = re.compile(r"save\w*\(")
_WEIGHTS = re.compile(r"state_dict|torch\.save|save\w*\(\s*(?:\{|dict\()|: [\w.]*(?:model|net)\w*[,}\n]")
_NAMES_DEVICE = re.compile(
    r"""(?ix) (?=[dtcmiuao"']) (?: device | \bdev\b | torch\.load | cpu\b(?!\() | \bmps\b | is_available
    | use_?(?:cuda|gpu) | (?:args|opt)\.(?:no_)?cuda | (?<=[ (])["']cuda )"""
)
_OPTION = re.compile(r"--[\w-]*(?:device|cuda|cpu|gpu)")
_OTHER_DEVICE = re.compile(r"""["'](?:cpu|mps)["':](\)?\s+if )?|-device["']|-target.device|-map.location""")
_IS_ONLY_USED = re.compile(r"(?:[(,]\s*\w+=|\.to\(|[=!]= ?)(?:torch\.device\()?\Z")
"""Before the name of a device, this shows that it is no alternative of a choice."""
_TESTS = r"""== ?["']cuda|!= ?["']cuda|is_available(?<!\.is_available)|device_count"""
_AS_FLAG = r"""{0}\b(?<![\w"']{0})(?![(.])|{0}["'][\],)](?<=[\[(].{0}..)(?<!to\(.{0}..)(?<!ice\(.{0}..)"""
"""For a word that is also a method, a module and a type of device."""
_HANDS_ON = re.compile(r"\s*(?:return|\w+\.[\w.]+ =)")
_ONLY_CHECKS = re.compile(r"\s*(?:assert |print\()")
SHORT = 800
"""In characters. Such a function that names the machine or the ranks may be a test of them."""
_NEAR = 80
_Spans = list[tuple[int, int]]
_Sources = list[Function | Class] | None
"""What may hand some code a choice of device. None if the code may have one anyway."""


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
        found = (
            each for span in outline.outside_functions for each in _NAMES_DEVICE.finditer(outline.code, *span)
        )
        return bool(_OPTION.search(outline.code)) or any(not outline.is_prose(each.start()) for each in found)
    own = outline.bodies.get(unit)
    spans = (
        _with_headers(outline, own + outline.bodies.get((unit[0], classes.CONSTRUCTOR), []))
        if own
        else outline.blocks
    )
    return any(_NAMES_DEVICE.search(outline.code, *each) for each in spans)


def _with_headers(outline: Outline, bodies: _Spans) -> _Spans:
    return [(header_start(outline.masked, start), end) for start, end in bodies]


def may_offer(program: Program, module: Module, unit: Unit) -> bool:
    """It may take a device, choose one, or be handed a choice by something that it names."""
    pending = _of_top_level(program, module) if unit == TOP_LEVEL else _of_root(program, module, unit)
    if pending is None:
        return True
    seen = set(pending)
    for each in pending:  # The list grows.
        if isinstance(each, Class):
            found = _of_class(program, each)
        else:
            found = _of_function(program, each, is_own=each.outer.module is module)
        if found is None:
            return True
        pending += [one for one in found if one not in seen]
        seen.update(found)
    return False


def _of_top_level(program: Program, module: Module) -> _Sources:
    def is_variable(dotted: str) -> bool:
        bound = module.bindings.get(dotted.partition(".")[0], ())
        return any(not isinstance(each, (nodes.Import, nodes.Definition)) for each in bound)

    outline, spans = module.outline, module.outline.outside_functions
    if _may_choose(program, outline, spans, is_own=True):
        return None
    return _named(
        program, module, (each for each in sorted(mentioned(outline, spans)) if not is_variable(each))
    )


def _of_root(program: Program, module: Module, unit: Unit) -> _Sources:
    if (function := units.function_called(module, unit)) is None:
        return None
    cls = function.owner
    constructor = cls and classes.method(program, cls, classes.CONSTRUCTOR)
    if any(_takes_device(program, each) for each in (function, constructor) if each):
        return None
    return [function, cls] if cls else [function]


def _takes_device(program: Program, function: Function) -> bool:
    """It does, or a function that is nested in it."""
    outline, header = function.outline, re.compile(r"(?s)def .*?:\s*\n")
    headers = (
        each
        for span in _with_headers(outline, function.bodies)
        for each in header.findall(outline.masked, *span)
    )
    return any(
        program.catalog.looks_like("requested_device", each) for each in re.findall(r"\w+", " ".join(headers))
    )


def _of_class(program: Program, cls: Class) -> _Sources:
    def find() -> _Sources:
        bound = (
            item for each in classes.lineage(program, cls).classes for item in each.scope.bindings.items()
        )
        fields = (name for name, found in bound if type(found[-1]) is not nodes.FunctionDef)
        held = _sources_in(program, (classes.class_attribute(program, cls, name) for name in fields))
        methods = classes.methods(program, cls)
        followed = (
            each for each in methods if each.name == classes.CONSTRUCTOR or program.hooks.follows(each)
        )
        return None if held is None else [*held, *followed]

    return program.memo(("sources of a choice", cls), find)


def _of_function(program: Program, function: Function, *, is_own: bool) -> _Sources:
    def find() -> _Sources:
        spans = _with_headers(function.outline, function.bodies)
        if not spans or _may_choose(program, function.outline, spans, is_own=is_own):
            return None
        return _named(
            program, function.scope if "import " in function.masked else function.outer, function.dotted
        )

    return program.memo(("sources of a choice", function, is_own), find)


def _may_choose(program: Program, outline: Outline, spans: _Spans, *, is_own: bool) -> bool:
    """A test of the machine can be an offer in the root's own file. Elsewhere only its outcome counts."""
    code = outline.code
    for start, end in spans:
        for each in _OTHER_DEVICE.finditer(code, start, end):
            at = each.start()
            if not outline.is_prose(at) and (each[1] or not _IS_ONLY_USED.search(code, at - _NEAR, at)):
                return True
        for at in (each.start() for each in _test(program).finditer(code, start, end)):
            line = code.rfind("\n", 0, at) + 1
            counts = is_own or end - start < SHORT or _HANDS_ON.match(code, line)
            if counts and not outline.is_prose(at) and not _ONLY_CHECKS.match(code, line):
                return True
    return False


def _test(program: Program) -> re.Pattern[str]:
    """A probe, or a flag such as `use_gpu` or `args.cuda`."""

    def find() -> re.Pattern[str]:
        listed = program.catalog.names
        probes = (each.removeprefix("torch.") for each in (*listed("asks_for_cuda"), *listed("asks_for_mps")))
        flags = (*listed("wants_gpu"), *listed("wants_host"))
        spelled = (_AS_FLAG.format(each) if choices.kind_of(each) else re.escape(each) for each in flags)
        return re.compile("|".join([_TESTS, *map(re.escape, probes), *spelled]))

    return program.memo("test of the machine", find)


def _named(program: Program, scope: Scope, dotted: Iterable[str]) -> _Sources:
    def values() -> Iterator[Value | None]:
        outer = scope.module.bindings
        for head, *rest in (each.split(".") for each in dotted):
            if head in outer or "*" in outer or head in scope.bindings:
                value, rest = names.along(program, names.look_up(program, scope, head), rest)
                if type(value) is Entries and value.is_object:  # Of the options, only the one that is read.
                    value = value.known.get("".join(rest[:1]))
                yield value

    return _sources_in(program, values())


def _sources_in(program: Program, values: Iterable[Value | None]) -> _Sources:
    found: list[Function | Class] = []
    for each in (part for value in values if value for part in (value, *places.holders_in(value))):
        if len({one.kind for one in choices.alternatives(each)}) > 1 or Probe in map(
            type, guards.leaves(each)
        ):
            return None
        named = each.what if type(each) is Defined else each.cls if type(each) is Instance else None
        if isinstance(named, Class) or (isinstance(named, Function) and program.hooks.follows(named)):
            found.append(named)
    return found
