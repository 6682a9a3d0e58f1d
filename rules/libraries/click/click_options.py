"""click's options and arguments. Read in click 8.5.1 (core.py, decorators.py, types.py)."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_TYPES = {
    **dict.fromkeys(("int", "INT", "IntRange()"), int),
    **dict.fromkeys(("float", "FLOAT", "FloatRange()"), float),
    **dict.fromkeys(("str", "STRING"), str),
}
_SCALARS = {kind.__name__: kind for kind in (int, float, str, bool)}


@model("click.option()", "click.argument()", "rich_click.option()", "rich_click.argument()", only_values=True)
def parameter(call: LibraryCall) -> None:
    declared = call.built_with(call.receiver)
    spellings = [call.constant(each) for each in declared.positional] if declared else []
    if declared is None or not spellings or not all(isinstance(each, str) for each in spellings):
        return
    name, given = _name(spellings), declared.keywords
    # A callback or a class may give any value, and several flags may share a name.
    is_open = declared.more_keywords or not given.keys().isdisjoint(
        ("callback", "cls", "flag_value", "nargs")
    )
    is_switch = any("/" in each for each in spellings) or bool(call.constant(given.get("is_flag")))
    if is_open or "count" in given:
        option = call.new.unknown()
    elif is_switch:
        default = given.get("default") or call.new.constant(False)
        option = call.new.option(name, default, type="bool", may_be_none=call.type_of(default) != "bool")
    else:
        is_required = "prompt" in given or bool(call.constant(given.get("required")))
        option = _option(call, name, given, is_required or "argument" in call.name)
    if (line := call.new.command_line()) and not is_open:
        flags = [flag.strip() for each in spellings for flag in each.split("/") if "-" in flag]
        words, kind = line.after(flags), call.type_of(option)
        is_plain = kind in ("int", "float", "str")
        value = None if words is None else call.new.given(words, kind) if is_plain else call.new.unknown(kind)
        is_joined = any(flag[1] != "-" and flag[2:] for flag in line.flags)
        is_sure = bool(flags) and "envvar" not in given and not is_joined
        option = call.new.as_launched(name, option, value, is_sure=is_sure)
    call.do.supply(call.get(0), name, option)


def _name(spellings: list[str]) -> str:
    flags = sorted((each.partition("/")[0].strip() for each in spellings), key=lambda flag: flag[:2] != "--")
    named = next((each for each in spellings if each.isidentifier()), None)
    return named or flags[0].lstrip("-").replace("-", "_").lower()


def _option(call: LibraryCall, name: str, given: dict[str, Value], is_required: bool) -> Value:
    new, default = call.new, given.get("default")
    if "type" in given:
        kind = _TYPES.get(call.name_of(given["type"]).rpartition(".")[2])
    else:
        kind = str if default is None else _SCALARS.get(call.type_of(default) or "")
    if "multiple" in given:
        is_many = call.constant(given["multiple"]) is True
        item_type = kind.__name__ if kind and is_many else None
        return new.option(name, type="tuple" if is_many else None, item_type=item_type, may_be_none=False)
    value = call.constant(default)
    is_none = call.type_of(default) == "NoneType" or (default is None and not is_required)
    converted = new.constant(None) if is_none and not is_required else None
    if kind and value is not None:  # The default passes through the type.
        with suppress(TypeError, ValueError, OverflowError):
            converted = new.constant(kind(value))
    may_be_none = not is_required and value is None
    return new.option(name, converted, type=kind.__name__ if kind else None, may_be_none=may_be_none)
